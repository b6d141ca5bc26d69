//! Works out which layers a new bake adds to the loaded scenes, and which it takes from them.

use foldhash::HashSet;

use super::Succession;
use crate::state::Scene;
use crate::{Host, Pack, Placement, PrefabRef, SceneId, Stage};

#[derive(Default)]
pub(super) struct LayerChanges {
    pub added: Vec<Scene>,
    /// Each with a scene that had listed it.
    pub dropped: Vec<(SceneId, SceneId)>,
}

impl LayerChanges {
    pub fn of<H: Host>(stage: &mut Stage<H>, succession: &Succession, new: &Pack) -> Self {
        let ledger = stage.ledger();
        let now = |source: PrefabRef| succession.of(source).unwrap_or(source).place();
        let loaded = ledger.scenes.all();
        let mut known: HashSet<_> = loaded
            .clone()
            .filter_map(|scene| scene.source.map(now))
            .collect();
        // What a scene lists from now on. One that the new bake lacks goes on as it was.
        let layers_of = |scene: &Scene| match scene.source.and_then(|source| succession.of(source))
        {
            Some(successor) => new
                .file()
                .with_layers(successor.index)
                .into_iter()
                .skip(1)
                .map(|layer| new.file().reference(layer))
                .collect(),
            None => scene.layers().to_vec(),
        };

        // The layers of a dropped layer go too, so only the scenes that nothing lists have a say.
        let is_outermost = |scene: &&Scene| ledger.scenes.listing(scene).next().is_none();
        let listed: HashSet<_> = loaded
            .clone()
            .filter(is_outermost)
            .flat_map(&layers_of)
            .map(PrefabRef::place)
            .collect();
        let mut changes = Self::default();
        for layer in loaded.clone().filter(|layer| {
            layer
                .source
                .is_some_and(|source| !listed.contains(&now(source)))
        }) {
            changes.dropped.extend(
                ledger
                    .scenes
                    .listing(layer)
                    .find(is_outermost)
                    .map(|lister| (layer.id, lister.id)),
            );
        }

        let mut added = Vec::new();
        for scene in loaded.filter(|scene| !changes.is_dropped(Some(scene.id))) {
            // The game may have unloaded an old one, and a remembered one comes with its scene's return.
            let had: HashSet<_> = scene.layers().iter().copied().map(now).collect();
            let is_new =
                |layer: &PrefabRef| !had.contains(&layer.place()) && known.insert(layer.place());
            added.extend(
                layers_of(scene)
                    .into_iter()
                    .filter(is_new)
                    .map(|layer| (layer, scene.placement)),
            );
        }
        changes.added = scenes_to_add(stage, new, added);
        changes
    }

    pub fn is_dropped(&self, scene: Option<SceneId>) -> bool {
        self.dropped.iter().any(|&(layer, _)| Some(layer) == scene)
    }

    /// Ends the dropped layers. What the game had put into one goes to the scene that listed it.
    pub fn close_dropped<H: Host>(&self, stage: &mut Stage<H>) {
        for &(layer, successor) in &self.dropped {
            for top in stage.tops_of(&[layer]) {
                stage.ledger_mut().details_mut(top).scene = Some(successor);
            }
            stage.ledger_mut().scenes.remove(&[layer]);
        }
    }
}

/// The new layers, but for those that are remembered.
fn scenes_to_add<H: Host>(
    stage: &mut Stage<H>,
    new: &Pack,
    added: Vec<(PrefabRef, Placement)>,
) -> Vec<Scene> {
    let mut scenes = Vec::new();
    let ledger = stage.ledger_mut();
    for (layer, placement) in added {
        let name = new.file().lasting_name(layer.index);
        let is_remembered = ledger
            .packs
            .recall(&name)
            .is_some_and(|old| ledger.memory.has(&ledger.packs, old));
        if !is_remembered {
            scenes.push(Scene::of(
                ledger.scenes.new_id(),
                new.listed(layer.index),
                placement,
            ));
        }
    }
    scenes
}
