//! How the references in values are stored when those leave a world.

use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::Outside;

use super::places::Places;
use crate::{AnyComponent, ObjectHandle, PrefabRef, Stage, View, Writer};

/// Stores references by GUID and by name, which mean the same in another process.
pub(super) struct Lasting<'a, H> {
    pub stage: &'a Stage<H>,
}

impl<H: View> WriteLinks for Lasting<'_, H> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        if !self.stage.contains(handle) {
            return StoredObject::Dead;
        }
        // An entity without a GUID gets one that finds nothing, so that the loss is reported.
        StoredObject::Guid(self.stage.guid(handle).unwrap_or_default())
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        let name = self.stage.ledger().packs.lasting_name(prefab);
        StoredPrefab::Named(name.unwrap_or_default())
    }
}

/// Stores references to captured objects as rows.
pub(super) struct CaptureLinks<'a, H> {
    pub rows: Places,
    pub lasting: Lasting<'a, H>,
    /// For a clone, this takes the other references in place of `lasting`.
    pub outside: Option<Outside>,
}

impl<H: View> WriteLinks for CaptureLinks<'_, H> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        match (self.rows.get(handle), &mut self.outside) {
            (Some(row), _) => StoredObject::Row(row as u32),
            (None, Some(outside)) => outside.object(handle),
            (None, None) => self.lasting.object(handle),
        }
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        match &mut self.outside {
            Some(outside) => outside.prefab(prefab),
            None => self.lasting.prefab(prefab),
        }
    }
}

impl<H: View> Stage<H> {
    /// Whether a save would hold other bytes for two components. To it, all dead handles are alike.
    pub(crate) fn is_stored_differently(&self, a: &dyn AnyComponent, b: &dyn AnyComponent) -> bool {
        let stored = |component: &dyn AnyComponent| {
            let mut bytes = Vec::new();
            let mut links = Lasting { stage: self };
            let mut writer = Writer::new(&mut bytes, &mut links);
            component.write_erased(&mut writer);
            writer.finish().ok().map(|()| bytes)
        };
        a.differs(b) && stored(a).is_none_or(|a| Some(a) != stored(b))
    }
}
