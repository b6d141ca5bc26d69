//! Notes what a save must know of the game's past, beside its origins and their objects.

use foldhash::HashSet;
use scenebake_core::format::{
    History, HookSpawns, Listing, NestedScene, Properties, RememberedScenes, SavedVariant,
};
use scenebake_core::rules::Hierarchy;
use scenebake_core::sorting;

use super::survey::{Extent, Survey};
use crate::merge::Baseline;
use crate::query::Occurrence;
use crate::state::Scene;
use crate::{Guid, ObjectHandle, Stage, Transform, View, merge};

/// All but the variants, which are noted as their sources are decoded, and most awaited objects, which
/// are noted as the references to them are written.
pub(super) fn history_of<H: View>(stage: &Stage<H>, survey: &Survey) -> History {
    let mut history = History {
        hook_spawns: hook_spawns(stage, survey),
        relationships: reordered_relationships(stage, survey),
        ..History::default()
    };
    if survey.is_changes {
        note_scenes(stage, survey, &mut history);
    }
    if survey.extent == Extent::Scenes {
        note_absent_objects(stage, survey, &mut history);
    }
    for kept in stage
        .ledger()
        .memory
        .all()
        .iter()
        .filter(|_| survey.extent == Extent::World)
    {
        history.remembered.push(RememberedScenes {
            file: kept.save.as_bytes().to_vec(),
            scenes: kept.scenes.iter().map(|&(number, _)| number).collect(),
        });
    }
    history
}

fn hook_spawns<H: View>(stage: &Stage<H>, survey: &Survey) -> Vec<HookSpawns> {
    let makers = &stage.ledger().objects.makers;
    let is_saved = |&(_, guid): &(u32, _)| {
        stage
            .by_guid(guid)
            .is_some_and(|object| survey.holds(stage, object))
    };
    let mut all = Vec::new();
    for maker in makers
        .all()
        .filter(|&maker| stage.contains(maker) && survey.holds(stage, maker))
    {
        for brood in makers.of(maker) {
            all.push(HookSpawns {
                maker: stage.guid(maker).expect("it is saved"),
                kind: brood.kind,
                objects: brood.objects.iter().copied().filter(is_saved).collect(),
            });
        }
    }
    sorting::by_key(&mut all, |spawns| (spawns.maker, spawns.kind));
    all
}

fn reordered_relationships<H: View>(stage: &Stage<H>, survey: &Survey) -> Vec<(String, Vec<Guid>)> {
    let mut all = Vec::new();
    stage.host.each_relationship(&mut |component, members| {
        let saved: Vec<_> = members
            .iter()
            .copied()
            .filter(|&member| survey.holds(stage, member))
            .collect();
        if !saved.is_sorted_by(|&a, &b| stage.live().scene_order(a, b).is_le()) {
            all.push((
                component.name.to_owned(),
                saved
                    .into_iter()
                    .filter_map(|member| stage.guid(member))
                    .collect(),
            ));
        }
    });
    sorting::ascending(&mut all);
    all
}

fn note_scenes<H: View>(stage: &Stage<H>, survey: &Survey, history: &mut History) {
    let ledger = stage.ledger();
    let absent_layers = history.absent_layers.insert(Vec::new());
    let scenes = || survey.scenes.iter().filter_map(|&id| ledger.scenes.get(id));
    let mut known: HashSet<_> = scenes().filter_map(|scene| scene.source).collect();
    for (number, scene) in (0..).zip(scenes()) {
        if let Some(source) = scene.source.and_then(|source| ledger.packs.source(source)) {
            let file = source.pack.file();
            for &layer in &file.listing(source.index).layers {
                if known.insert(file.reference(layer)) {
                    absent_layers.push(file.lasting_name(layer));
                }
            }
        }
        if let Some((parent, frame)) = nesting_of(stage, survey, scene) {
            history.nested_scenes.push(NestedScene {
                scene: number,
                parent: stage.guid(parent).expect("it is saved"),
                frame,
            });
        }
    }
}

/// A save of scenes says of each object that has left them that it is not there, as of a dead one.
fn note_absent_objects<H: View>(stage: &Stage<H>, survey: &Survey, history: &mut History) {
    for (occurrence, origin) in &survey.origins {
        let is_elsewhere = |guid: &&Guid| stage.by_guid(**guid).is_some();
        history
            .awaited
            .extend(origin.despawned.iter().filter(is_elsewhere));

        // What has been carried here may refer, as its source does, to what has stayed behind.
        for &carried in occurrence
            .handles()
            .iter()
            .filter(|&&object| !origin.is_whole && survey.objects.contains(object))
        {
            stage.host.each_component(carried, &mut |value| {
                merge::each_handle(value, &mut Vec::new(), |target| {
                    history
                        .awaited
                        .extend(stage.guid(target).filter(|_| !survey.holds(stage, target)));
                });
            });
        }

        let entry = occurrence.entry();
        for row in entry
            .rows()
            .filter(|_| origin.is_whole && entry.has_persistent())
        {
            let top = entry.lineage(row).last().unwrap_or(row);
            if entry.header(top).persistent && !stage.contains(occurrence.handle(row)) {
                history.dead_persistent.push(entry.guid(row, origin.root));
            }
        }
    }
}

/// The object that a scene was loaded under and its frame there, if a load can put it there again.
pub(super) fn nesting_of<H: View>(
    stage: &Stage<H>,
    survey: &Survey,
    scene: &Scene,
) -> Option<(ObjectHandle, Transform)> {
    let parent = scene.placement.parent?;
    let is_saved = survey.is_changes
        && survey.extent == Extent::World
        && stage.contains(parent)
        && survey.holds(stage, parent);
    is_saved.then(|| (parent, scene.placement.over(Transform::IDENTITY)))
}

/// For a spawn of a `With`: notes its prefab, and returns the arguments that the `With` gives that.
pub(super) fn note_variant(
    history: &mut History,
    origin: u32,
    occurrence: &Occurrence,
    given: &Baseline,
) -> Option<Properties> {
    let source = occurrence.source();
    let (file, name) = (source.pack.file(), source.name());
    let base = file.base_of(name)?;
    let root = occurrence.entry().tables.root;
    let mut arguments = given.properties(root)?;
    // The others have the prefab's defaults, and go on following those.
    arguments.retain(|(parameter, _)| name.contains(&format!("\"{parameter}\": ")));

    history.variants.push(SavedVariant {
        origin,
        base: file.lasting_name(base.index),
        identity: occurrence.entry().tables.identity,
    });
    if !history.variant_names.iter().any(|known| known == name) {
        let rivals = file.listings().iter().map(|listing| &listing.name);
        let rivals = rivals.filter(|rival| Listing::have_one_base(rival, name));
        history.variant_names.extend(rivals.cloned());
    }
    Some(arguments)
}
