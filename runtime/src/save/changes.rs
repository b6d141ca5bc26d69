//! Saves that hold only what the game did to what was baked.

use std::ops::Range;

use foldhash::HashSet;
use scenebake_core::codec::Rolls;
use scenebake_core::format::{Aspects, History, Late};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::sorting;

use super::capture::capture_surveyed;
use super::history::{history_of, note_variant};
use super::rules::{is_saved_type, note_unwatched};
use super::scan::Scans;
use super::scan_values::compare_values;
use super::survey::{ChangedValue, Extent, Follower, Survey, by_parent, take_survey};
use super::walk::Anchors;
use crate::merge;
use crate::merge::{Baseline, Ranker, Unforeseen};
use crate::query::Occurrence;
use crate::registry::Registration;
use crate::state::SavedLayer;
use crate::{Error, Host, ObjectHandle, Save, SceneId, Stage};

pub(crate) fn save_changes<H: Host>(stage: &mut Stage<H>) -> Result<Save, Error> {
    let survey = scanned(stage, Extent::World, stage.scenes())?;
    let tops = survey
        .scans
        .tops_among(stage, stage.ledger().objects.handles());
    save_changes_of(stage, &tops, survey)
}

pub(crate) fn save_scene_changes<H: Host>(
    stage: &mut Stage<H>,
    scene: SceneId,
) -> Result<Save, Error> {
    let loaded = stage.loaded_scene(scene)?;
    if loaded.placement.parent.is_some() {
        return Err(Error::NestedScene);
    }
    let scene_name = loaded.name.clone();
    let scenes = stage.ledger().scenes.with_layers(loaded);
    let save = save_scenes(stage, scenes.clone())?;

    // A layer may stay while this scene is away, and the save must not take it back in time then.
    let ledger = stage.ledger_mut();
    let layers = &mut ledger.saving.layers;
    layers
        .retain(|saved| saved.scene_name != scene_name && ledger.scenes.get(saved.layer).is_some());
    for layer in scenes.into_iter().filter(|&layer| layer != scene) {
        layers.push(SavedLayer {
            layer,
            scene,
            scene_name: scene_name.clone(),
            mark: save.mark(),
        });
    }
    Ok(save)
}

/// The changes of some scenes, none of which was loaded under an object.
pub(crate) fn save_scenes<H: Host>(
    stage: &mut Stage<H>,
    scenes: Vec<SceneId>,
) -> Result<Save, Error> {
    let survey = scanned(stage, Extent::Scenes, scenes)?;
    let objects = stage.ledger().objects.of_scenes(&survey.scenes);
    let mut tops = survey.scans.tops_among(stage, objects.into_iter());
    tops.retain(|&top| !stage.is_persistent(top));
    save_changes_of(stage, &tops, survey)
}

/// A survey that knows which objects of the scenes are untouched.
fn scanned<H: Host>(
    stage: &mut Stage<H>,
    extent: Extent,
    scenes: Vec<SceneId>,
) -> Result<Survey, Error> {
    let mut survey = Survey::new(extent, scenes);
    survey.is_changes = true;
    survey.scans = Scans::of(stage, &survey.scenes);
    for scan in &mut survey.scans.all {
        compare_values(stage, scan)?;
    }
    Ok(survey)
}

fn save_changes_of<H: Host>(
    stage: &mut Stage<H>,
    tops: &[ObjectHandle],
    survey: Survey,
) -> Result<Save, Error> {
    let mut survey = take_survey(stage, tops, survey)?;
    survey.history = history_of(stage, &survey);
    let origins = std::mem::take(&mut survey.origins);
    let mut compared = vec![Vec::new(); origins.len()];
    for (place, follower) in survey.followers.iter().enumerate() {
        if let Some(follower) = follower
            && let Some(origin) = follower.changes.origin
        {
            compared[origin as usize].push((follower.row, place));
        }
    }

    for ((number, (occurrence, _)), compared) in (0..).zip(&origins).zip(compared) {
        // An untouched scene need not be decoded.
        if compared.is_empty() && occurrence.provenance.root_guid.is_none() {
            continue;
        }
        let awaited = awaited_rows(stage, occurrence, &mut survey.history);
        let extent = survey.extent;
        let mut rolled = |rolls| baseline(stage, occurrence, &compared, &awaited, extent, rolls);
        let mut given = rolled(Rolls::First)?;
        let rerolled = given.has_rolled.then(|| rolled(Rolls::Second));
        let mut rerolled = rerolled.transpose()?;
        let arguments = note_variant(&mut survey.history, number, occurrence, &given);
        survey.variant_arguments.extend(arguments);
        for (_, place) in compared {
            let follower = survey.followers[place]
                .as_mut()
                .expect("it was listed as one");
            compare_components(
                stage,
                &mut given,
                rerolled.as_mut(),
                follower,
                &mut survey.unwatched,
            )?;
            compare_properties(stage, &given, follower)?;
        }
        given.recycle(stage);
    }
    survey.origins = origins;

    let needed = needed_objects(stage, &survey);
    survey.retain(&needed);
    capture_surveyed(stage, survey)?.into_save()
}

/// The rows whose objects are gone and waited for, each with a handle that waits. A load has all of the
/// source's references to such a row wait, so one that is simply dead must count as a change.
fn awaited_rows<H: Host>(
    stage: &Stage<H>,
    occurrence: &Occurrence,
    history: &mut History,
) -> Vec<(Row, ObjectHandle)> {
    let (awaited, entry) = (&stage.ledger().awaited, occurrence.entry());
    let mut rows = Vec::new();
    if awaited.iter().next().is_none() {
        return rows;
    }
    for row in entry.rows() {
        if stage.contains(occurrence.handle(row)) {
            continue;
        }
        let guid = entry.guid(row, occurrence.provenance.root_guid);
        if let Some(handle) = awaited.waiting_for(guid) {
            history.awaited.push(guid);
            rows.push((row, handle));
        }
    }
    rows
}

/// What an occurrence's source gives to some rows, each of which has its place in the survey.
fn baseline<H: Host>(
    stage: &mut Stage<H>,
    occurrence: &Occurrence,
    compared: &[(Row, usize)],
    awaited: &[(Row, ObjectHandle)],
    extent: Extent,
    rolls: Rolls,
) -> Result<Baseline, Error> {
    Baseline::of(stage, occurrence, |stage, plan| {
        let mut is_compared = vec![false; plan.row_count()];
        for (row, _) in compared {
            is_compared[row.place()] = true;
        }
        for &(row, handle) in awaited {
            plan.keep(row, handle);
        }
        plan.decode_only(is_compared);
        plan.rolls = rolls;
        plan.fill_lates_with(|index, late| {
            // A scene may come back beside the one that has what it did not find.
            let waits =
                extent == Extent::Scenes && has_found_nothing(stage, occurrence, index, late);
            (!waits).then(|| Unforeseen::handle(index as u32))
        });
        Ok(())
    })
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

/// Finds the components that the game has changed, added and removed. One with a rolled default counts
/// as changed, as its source would not give that again.
fn compare_components<H: Host>(
    stage: &Stage<H>,
    given: &mut Baseline,
    rerolled: Option<&mut Baseline>,
    follower: &mut Follower,
    unwatched: &mut Vec<&'static Registration>,
) -> Result<(), Error> {
    let (row, object) = (follower.row, given.handle(follower.row));
    let mut bases = merge::by_rank(given.take_components(row));
    let rerolled = rerolled.map(|rerolled| rerolled.take_components(row));
    let mut rerolled = merge::by_rank(rerolled.unwrap_or_default());
    let mut ranker = Ranker::default();
    stage.try_each_component(object, |live| {
        let rank = ranker.next(live);
        note_unwatched(stage, object, live.component_type(), unwatched);
        let given = bases.remove(&rank);
        let rerolled = rerolled.remove(&rank).filter(|rerolled| {
            given
                .as_ref()
                .is_some_and(|given| given.differs(&**rerolled))
        });
        let is_changed = rerolled.is_some()
            || given
                .as_ref()
                .is_none_or(|given| merge::is_changed(stage, object, &**given, live));
        if is_changed && is_saved_type(stage, live.component_type()) {
            follower.values.push(ChangedValue {
                nth: rank.nth as u32,
                given,
                rerolled,
                live: live.duplicate()?,
            });
        }
        Ok(())
    })?;

    let removed = bases
        .values()
        .filter(|base| is_saved_type(stage, base.component_type()));
    follower.changes.removed = removed.map(|base| base.type_name().to_owned()).collect();
    sorting::ascending(&mut follower.changes.removed);
    Ok(())
}

fn compare_properties<H: Host>(
    stage: &Stage<H>,
    given: &Baseline,
    follower: &mut Follower,
) -> Result<(), Error> {
    if let Some(instance) = stage.instantiating(given.handle(follower.row)) {
        let given = given.properties(follower.row).unwrap_or_default();
        follower.properties = instance.properties()?;
        follower
            .properties
            .retain(|property| !given.contains(property));
    }
    Ok(())
}

/// The objects that the game has made or changed, with the ancestors and the neighbours that say
/// where those are.
fn needed_objects<H: Host>(stage: &Stage<H>, survey: &Survey) -> HashSet<ObjectHandle> {
    let mut changed = Vec::new();
    for (parent, siblings) in by_parent(stage, survey.objects.all()) {
        let mut anchors = Anchors::new();
        for object in siblings {
            let follower = survey.follower(object);
            let scene = parent.is_none().then(|| stage.scene_of(object));
            if anchors.is_wanted(scene)
                || follower.is_none_or(|follower| has_state(stage, object, follower))
            {
                changed.push(object);
            }
            if follower.is_none_or(|follower| follower.changes.aspects.has(Aspects::ORDER)) {
                anchors.note_displaced();
            } else {
                anchors.note_found(scene);
            }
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
    // The top of a scene has to wait for the object that it is under, which a hook may spawn.
    (follower.is_top && stage.host.parent(object).is_some())
        || follower.needs_saving
        || follower.has_outlived_origin
        || !follower.changes.is_empty()
        || !follower.values.is_empty()
        || !follower.properties.is_empty()
        || details.owner.is_some()
        || details.prefab_type.is_some()
}
