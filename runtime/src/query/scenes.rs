//! The scenes that are loaded, and which objects are theirs.

use scenebake_core::rules::Hierarchy;

use crate::state::Details;
use crate::{ObjectHandle, SceneId, Spawnable, Spawned, Stage, View};

impl<H: View> Stage<H> {
    /// The scenes and layers that are loaded, in the order in which they were.
    pub fn scenes(&self) -> Vec<SceneId> {
        self.ledger().scenes.all().map(|scene| scene.id).collect()
    }

    /// A loaded scene's name.
    pub fn scene_name(&self, scene: SceneId) -> Option<&str> {
        Some(&self.ledger().scenes.get(scene)?.name)
    }

    /// The loaded scene or layer that comes from an asset.
    pub fn loaded(&self, asset: impl Spawnable) -> Option<SceneId> {
        self.ledger()
            .scenes
            .with_source(self.prefab_ref(asset).ok()?)
    }

    /// The scene that new objects go into: the first that was loaded, unless another was chosen.
    pub fn active_scene(&self) -> Option<SceneId> {
        self.ledger().scenes.active()
    }

    /// The scene that an object is unloaded with: that of its top-level ancestor. A persistent
    /// object has none once its own scene is gone.
    pub fn scene_of(&self, object: impl Into<ObjectHandle>) -> Option<SceneId> {
        let scene = self.top_details(self.existing(object)?)?.scene?;
        Some(self.ledger().scenes.get(scene)?.id)
    }

    /// The object with a label `id` in what a spawn made. Generated code has fields for these,
    /// which need no lookup.
    pub fn labelled(&self, spawned: Spawned, label: &str) -> Option<ObjectHandle> {
        let (source, root_guid) = if spawned.is_scene {
            (self.ledger().scenes.get(spawned.scene)?.source?, None)
        } else {
            let prefab = self.instantiating(spawned.root)?.group().prefab()?;
            (prefab, self.guid(spawned.root))
        };
        let entry = self.ledger().packs.source(source)?.entry().ok()?;
        self.by_guid(entry.guid(entry.labelled(label)?, root_guid))
    }

    /// The objects that have no ancestor that scenebake knows of, in no order.
    pub(crate) fn tops(&self) -> impl Iterator<Item = ObjectHandle> {
        self.recorded().filter(|&object| self.is_top(object))
    }

    /// Those of them that go with some scenes, in the order of their indices.
    pub(crate) fn tops_of(&self, scenes: &[SceneId]) -> Vec<ObjectHandle> {
        let mut tops = self.ledger().objects.of_scenes(scenes);
        tops.retain(|&object| {
            self.contains(object) && self.is_top(object) && !self.is_persistent(object)
        });
        tops
    }

    /// Puts top-level objects into scene order.
    pub(crate) fn sort_tops(&self, tops: &mut [ObjectHandle]) {
        let objects = &self.ledger().objects;
        tops.sort_by_cached_key(|&top| objects.details(top).map(|details| details.order));
    }

    /// Whether a save or a remembered scene has made an object again, rather than its first spawn.
    /// It is for hooks, and may be either after a later load or hot reload.
    pub fn is_restored(&self, object: impl Into<ObjectHandle>) -> bool {
        let row = self
            .existing(object)
            .and_then(|object| self.ledger().objects.row_of(object));
        row.is_some_and(|row| row.cohort.provenance().is_restored)
    }

    /// Whether a scene is unloaded, and will come back as it was left.
    pub fn is_remembered(&self, scene: impl Spawnable) -> bool {
        let ledger = self.ledger();
        self.prefab_ref(scene)
            .is_ok_and(|scene| ledger.memory.has(&ledger.packs, scene))
    }

    /// Whether a live object is one of the [tops](Self::tops).
    pub(crate) fn is_top(&self, object: ObjectHandle) -> bool {
        let ledger = self.ledger();
        self.live()
            .lineage(object)
            .skip(1)
            .all(|above| !ledger.knows(above))
    }

    /// The details of the topmost that has any, of a live object and its ancestors.
    pub(crate) fn top_details(&self, object: ObjectHandle) -> Option<Details<&str>> {
        self.live().top_details(object)
    }
}
