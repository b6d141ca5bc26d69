//! Unloads scenes, and keeps what will be needed when they are back.

use foldhash::HashSet;

use scenebake_core::sorting;

use crate::state::Remembered;
use crate::{Error, Host, ObjectHandle, SceneId, Stage, merge, save};

pub(crate) fn unload_scene<H: Host>(stage: &mut Stage<H>, scene: SceneId) -> Result<(), Error> {
    let scenes = &stage.ledger().scenes;
    let all = scenes.with_layers(stage.loaded_scene(scene)?);
    let is_needed = |layer| scenes.listing(layer).any(|other| !all.contains(&other.id));
    // The scene itself goes even if another lists it.
    let goes = |&other: &SceneId| other == scene || !scenes.get(other).is_some_and(is_needed);
    let leaving: Vec<_> = all.iter().copied().filter(goes).collect();
    unload(stage, &leaving)
}

pub(crate) fn unload_layer<H: Host>(stage: &mut Stage<H>, layer: SceneId) -> Result<(), Error> {
    stage.loaded_scene(layer)?;
    unload(stage, &[layer])
}

fn unload<H: Host>(stage: &mut Stage<H>, scenes: &[SceneId]) -> Result<(), Error> {
    remember(stage, scenes)?;
    // Every reference in the world is asked about, and most of the world stays.
    let mut leaving = HashSet::default();
    for top in stage.tops_of(scenes) {
        leaving.extend(stage.subtree(top));
    }
    merge::await_leaving(stage, |_, object| leaving.contains(&object));
    stage.unload(scenes);
    Ok(())
}

/// Prepares for a change of scene, which may yet fail.
pub(super) fn prepare_change<H: Host>(stage: &mut Stage<H>) -> Result<(), Error> {
    remember(stage, &stage.scenes())?;
    let goes = |stage: &Stage<H>, object: ObjectHandle| {
        let top = stage
            .existing(object)
            .and_then(|object| stage.top_details(object));
        top.is_some_and(|top| !top.persistent)
    };
    merge::await_leaving(stage, goes);
    Ok(())
}

/// Keeps scenes that are about to go, if the game wants that.
fn remember<H: Host>(stage: &mut Stage<H>, scenes: &[SceneId]) -> Result<(), Error> {
    let mut all = Vec::new();
    if stage.ledger().memory.is_on {
        for group in groups_to_remember(stage, scenes) {
            let save = save::save_scenes(stage, group)?;
            all.push(Remembered {
                scenes: save.sources().collect(),
                save,
            });
        }
    }
    let ledger = stage.ledger_mut();
    for kept in all {
        ledger.memory.add(&ledger.packs, kept);
    }
    Ok(())
}

/// Each scene with its layers. One that the game made cannot come back, and the objects of one that
/// is under an object belong to the scene of that.
fn groups_to_remember<H: Host>(stage: &Stage<H>, leaving: &[SceneId]) -> Vec<Vec<SceneId>> {
    let scenes = &stage.ledger().scenes;
    let mut all: Vec<_> = leaving
        .iter()
        .filter_map(|&scene| scenes.get(scene))
        .collect();
    all.retain(|scene| scene.source.is_some() && scene.placement.parent.is_none());
    let mut left: HashSet<_> = all.iter().map(|scene| scene.id).collect();
    // A layer may have been loaded before the scene that lists it.
    sorting::by_key(&mut all, |scene| {
        scenes
            .listing(scene)
            .any(|lister| left.contains(&lister.id))
    });

    let mut groups = Vec::new();
    for scene in all {
        if left.contains(&scene.id) {
            let mut group = scenes.with_layers(scene);
            group.retain(|layer| left.remove(layer));
            groups.push(group);
        }
    }
    groups
}
