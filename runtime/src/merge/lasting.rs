//! Values as another process would see them.

use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};

use crate::{AnyComponent, ObjectHandle, PrefabRef, Stage, View, Writer};

/// Stores references by GUID and by name, which mean the same in another process.
pub(crate) struct Lasting<'a, H> {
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

/// Whether a save would hold other bytes for two components. To it, all dead handles are alike.
pub(crate) fn is_stored_differently<H: View>(
    stage: &Stage<H>,
    a: &dyn AnyComponent,
    b: &dyn AnyComponent,
) -> bool {
    let stored = |component: &dyn AnyComponent| {
        let mut bytes = Vec::new();
        let mut links = Lasting { stage };
        let mut writer = Writer::new(&mut bytes, &mut links);
        component.write_erased(&mut writer);
        writer.finish().ok().map(|()| bytes)
    };
    a.differs(b) && stored(a).is_none_or(|a| Some(a) != stored(b))
}
