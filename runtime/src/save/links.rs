//! How the references in values are stored when those leave a world.

use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::Outside;

use super::places::Places;
use crate::merge::Lasting;
use crate::{ObjectHandle, PrefabRef, View};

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
