//! How the references in values are stored when those leave a world.

use std::collections::BTreeSet;

use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::Outside;

use super::places::Places;
use super::survey::Extent;
use crate::merge::Lasting;
use crate::{Guid, ObjectHandle, PrefabRef, SceneId, Stage, View};

/// Stores references to captured objects as rows.
pub(super) struct CaptureLinks<'a, H> {
    pub rows: Places,
    stage: &'a Stage<H>,
    /// In a save of scenes: those.
    scenes: Option<Vec<SceneId>>,
    /// For a clone, this takes the other references, which need not last.
    pub outside: Option<Outside>,
    /// The targets that are in other scenes, loaded or not.
    pub awaited: BTreeSet<Guid>,
    /// The tokens of the assets that the game has made, in the order in which they were met.
    pub made_assets: Vec<Guid>,
}

impl<'a, H: View> CaptureLinks<'a, H> {
    pub fn new(stage: &'a Stage<H>, rows: Places, extent: Extent, scenes: &[SceneId]) -> Self {
        Self {
            rows,
            stage,
            scenes: (extent == Extent::Scenes).then(|| scenes.to_vec()),
            outside: (extent == Extent::Clone).then(Outside::default),
            awaited: BTreeSet::new(),
            made_assets: Vec::new(),
        }
    }

    fn is_in_other_scene(&self, target: ObjectHandle) -> bool {
        if !self.stage.contains(target) {
            return self.stage.ledger().awaited.guid_of(target).is_some();
        }
        // A persistent object may yet be left in one.
        let is_other = |scenes: &Vec<SceneId>| {
            let top = self.stage.top_details(target);
            top.is_some_and(|top| {
                top.persistent || top.scene.is_none_or(|scene| !scenes.contains(&scene))
            })
        };
        self.scenes.as_ref().is_some_and(is_other) && self.stage.ledger().knows(target)
    }
}

impl<H: View> WriteLinks for CaptureLinks<'_, H> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        if let Some(row) = self.rows.get(handle) {
            return StoredObject::Row(row as u32);
        }
        if let Some(outside) = &mut self.outside {
            return outside.object(handle);
        }
        let stored = Lasting { stage: self.stage }.object(handle);
        if let StoredObject::Guid(guid) = stored
            && self.is_in_other_scene(handle)
        {
            self.awaited.insert(guid);
        }
        stored
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        match &mut self.outside {
            Some(outside) => outside.prefab(prefab),
            None => Lasting { stage: self.stage }.prefab(prefab),
        }
    }

    fn note_made_asset(&mut self, token: Guid) {
        self.made_assets.push(token);
    }
}
