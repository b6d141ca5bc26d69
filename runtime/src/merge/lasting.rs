//! Values as another process would see them.

use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};

use crate::{AnyComponent, Guid, ObjectHandle, PrefabRef, Stage, View, Writer};

/// Stores references by GUID and by name, which mean the same in another process.
pub(crate) struct Lasting<'a, H> {
    pub stage: &'a Stage<H>,
}

impl<H: View> WriteLinks for Lasting<'_, H> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        if let Some(guid) = Unforeseen::guid_of(handle) {
            return StoredObject::Guid(guid);
        }
        if !self.stage.contains(handle) {
            let awaited = self.stage.ledger().awaited.guid_of(handle);
            return awaited.map_or(StoredObject::Dead, StoredObject::Guid);
        }
        // An entity without a GUID gets one that finds nothing, so that the loss is reported.
        StoredObject::Guid(self.stage.guid(handle).unwrap_or_default())
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        let name = self.stage.ledger().packs.lasting_name(prefab);
        StoredPrefab::Named(name.unwrap_or_default())
    }
}

/// Stands for what a late reference finds, where a save compares an object with its source. That
/// depends on the moment, so whatever the reference has now is to count as a change: this is unlike
/// every object, and unlike nothing.
pub(crate) struct Unforeseen;

impl Unforeseen {
    /// No other handle that is gone has so high a number.
    const FIRST: u32 = u32::MAX / 2;
    /// The bits that the GUIDs of all have set. The others are the number of the reference.
    const MARK: u128 = u128::MAX << 24;

    /// They differ, in case they are the keys of a map.
    pub fn handle(late: u32) -> ObjectHandle {
        ObjectHandle::gone(Self::FIRST + late % (1 << 24))
    }

    fn guid_of(handle: ObjectHandle) -> Option<Guid> {
        let late = Self::handle(0).index.wrapping_sub(handle.index);
        let guid = || Guid::from_bytes((Self::MARK | u128::from(late)).to_be_bytes());
        (Self::handle(late) == handle).then(guid)
    }

    /// The one that a saved GUID stands for, if any.
    pub fn with_guid(guid: Guid) -> Option<ObjectHandle> {
        let bits = u128::from_be_bytes(guid.to_bytes());
        (bits >= Self::MARK).then(|| Self::handle((bits - Self::MARK) as u32))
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
