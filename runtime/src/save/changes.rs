//! Saves that hold only what the game did to what was baked.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;
use scenebake_core::format::{Aspects, ChangedComponent, Late};
use scenebake_core::rules::Hierarchy;

use super::capture::capture_surveyed;
use super::history::{history_of, note_variant};
use super::rules::{is_saved_type, note_unwatched};
use super::survey::by_parent;
use super::survey::take_survey;
use super::survey::{Extent, Follower, Survey};
use crate::merge;
use crate::merge::{Baseline, Unforeseen, ranked};
use crate::query::Occurrence;
use crate::{Error, Host, ObjectHandle, Save, SceneId, Stage};

pub(crate) fn save_changes<H: Host>(stage: &mut Stage<H>) -> Result<Save, Error> {
    save_changes_of(
        stage,
        &stage.roots(),
        Survey::new(Extent::World, stage.scenes()),
    )
}

pub(crate) fn save_scene_changes<H: Host>(
    stage: &mut Stage<H>,
    scene: SceneId,
) -> Result<Save, Error> {
    let loaded = &stage.ledger().scenes;
    let scenes = loaded.with_layers(stage.loaded_scene(scene)?);
    if loaded
        .get(scene)
        .is_some_and(|scene| scene.placement.parent.is_some())
    {
        return Err(Error::NestedScene);
    }
    let is_saved = |scene: Option<SceneId>| scene.is_some_and(|scene| scenes.contains(&scene));
    let mut tops = stage.ledger().objects.of_scenes(&is_saved);
    tops.retain(|&top| stage.contains(top) && stage.is_top(top) && !stage.is_persistent(top));
    tops.sort_by_cached_key(|&top| stage.details(top).map(|details| details.order));
    save_changes_of(stage, &tops, Survey::new(Extent::Scenes, scenes))
}

fn save_changes_of<H: Host>(
    stage: &mut Stage<H>,
    tops: &[ObjectHandle],
    mut survey: Survey,
) -> Result<Save, Error> {
    survey.is_changes = true;
    let mut survey = take_survey(stage, tops, survey)?;
    survey.history = history_of(stage, &survey);
    let origins = std::mem::take(&mut survey.origins);
    for (number, (occurrence, _)) in (0..).zip(&origins) {
        let mut given = Baseline::of(stage, occurrence, |stage, plan| {
            plan.fill_lates_with(|index, late| {
                // A scene may come back beside the one that has what it did not find.
                let waits = survey.extent == Extent::Scenes
                    && has_found_nothing(stage, occurrence, index, late);
                (!waits).then(|| Unforeseen::handle(index as u32))
            });
            Ok(())
        })?;
        let arguments = note_variant(&mut survey.history, number, occurrence, &given);
        survey.variant_arguments.extend(arguments);
        compare_with(stage, &mut given, number, &mut survey)?;
        given.recycle(stage);
    }
    survey.origins = origins;

    let needed = needed_objects(stage, &survey);
    survey.retain(&needed);
    Save::new(capture_surveyed(stage, survey)?)
}

/// Whether a late reference was left empty when its holder was made.
fn has_found_nothing<H: Host>(
    stage: &Stage<H>,
    occurrence: &Occurrence,
    index: usize,
    late: &Late,
) -> bool {
    let Some(holder) = stage
        .ledger()
        .objects
        .row_of(occurrence.handle(late.holder))
    else {
        return false;
    };
    let source = holder.cohort.provenance().source;
    let fills = holder.cohort.fills();
    let is_empty = |range: &Range<usize>| fills.bytes[range.clone()] == [0];
    source == occurrence.provenance.source
        && (late.optional || late.search.is_list())
        && fills
            .lates
            .get(index)
            .and_then(Option::as_ref)
            .is_some_and(is_empty)
}

/// Finds the changed components and properties of the objects that follow one origin.
fn compare_with<H: Host>(
    stage: &Stage<H>,
    given: &mut Baseline,
    origin: u32,
    survey: &mut Survey,
) -> Result<(), Error> {
    for row in given.rows() {
        let object = given.handle(row);
        let Some(follower) = survey
            .objects
            .get(object)
            .and_then(|place| survey.followers[place].as_mut())
            .filter(|follower| follower.changes.origin == Some(origin))
        else {
            continue;
        };

        let mut bases: BTreeMap<_, _> = ranked(given.take_components(row)).collect();
        for (rank, live) in ranked(merge::copy_components(stage, object)?) {
            note_unwatched(stage, object, live.component_type(), &mut survey.unwatched);
            let base = bases.remove(&rank);
            let is_changed = base
                .as_ref()
                .is_none_or(|base| merge::is_changed(stage, object, &**base, &*live));
            if is_changed && is_saved_type(stage, live.component_type()) {
                let changed = ChangedComponent {
                    nth: rank.nth as u32,
                    has_base: base.is_some(),
                };
                follower.changes.components.push(changed);
                follower.values.extend(base.into_iter().chain([live]));
            }
        }
        for removed in bases
            .values()
            .filter(|base| is_saved_type(stage, base.component_type()))
        {
            follower
                .changes
                .removed
                .push(removed.type_name().to_owned());
        }
        follower.changes.removed.sort();

        if let Some(instance) = stage.instantiating(object) {
            let given = given.properties(row).unwrap_or_default();
            follower.properties = instance.properties()?;
            follower
                .properties
                .retain(|property| !given.contains(property));
        }
    }
    Ok(())
}

/// The objects that the game has made or changed, with the ancestors and the neighbours that say
/// where those are.
fn needed_objects<H: Host>(stage: &Stage<H>, survey: &Survey) -> HashSet<ObjectHandle> {
    let mut changed = Vec::new();
    for siblings in by_parent(stage, survey.objects.all()).into_values() {
        let mut follows_displaced = false;
        for object in siblings {
            let follower = survey.follower(object);
            if follows_displaced
                || follower.is_none_or(|follower| has_state(stage, object, follower))
            {
                changed.push(object);
            }
            follows_displaced =
                follower.is_none_or(|follower| follower.changes.aspects.has(Aspects::ORDER));
        }
    }

    let mut needed = HashSet::default();
    for object in changed {
        for above in stage.live().lineage(object) {
            if !needed.insert(above) {
                break;
            }
        }
    }
    needed
}

fn has_state<H: Host>(stage: &Stage<H>, object: ObjectHandle, follower: &Follower) -> bool {
    let details = stage.details(object).expect("it is alive");
    follower.is_stray
        || follower.is_remnant
        || !follower.changes.is_empty()
        || !follower.properties.is_empty()
        || details.owner.is_some()
        || details.prefab_type.is_some()
}
