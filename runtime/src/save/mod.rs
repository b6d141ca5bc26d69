//! Saves, clones and the wire format: objects that leave a world as data, and come back.

mod assembly;
mod capture;
mod changes;
mod history;
mod links;
mod places;
mod restore;
mod rules;
mod survey;
mod unchanged;
mod values;
mod wire;

pub(crate) use capture::{save_objects, save_world};
pub(crate) use changes::{save_changes, save_scene_changes};
pub(crate) use restore::{apply_save, clone_subtree, load_save};
pub(crate) use rules::{is_saved, unsaved};
use std::path::Path;
use std::sync::Arc;
pub(crate) use values::build_component;
pub(crate) use wire::{deserialize, serialize};

use scenebake_core::file::{Durability, Replacement};
use scenebake_core::format::{Snapshot, SnapshotParts};

use crate::{Error, Limits, Report};

/// A saved world, or a part of one. It holds every field by name and every object by GUID, so it
/// outlives new versions of the game and of its packs.
#[derive(Clone)]
pub struct Save {
    bytes: Vec<u8>,
    snapshot: Arc<Snapshot>,
}

impl Save {
    fn new(parts: SnapshotParts) -> Result<Self, Error> {
        let (bytes, snapshot) = Snapshot::seal(parts)?;
        Ok(Self {
            bytes,
            snapshot: snapshot.into(),
        })
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Checks the bytes of a save.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::with_limits(bytes, Limits::default())
    }

    /// Like [`from_bytes`](Self::from_bytes), with other limits than the default ones.
    pub fn with_limits(bytes: impl Into<Vec<u8>>, limits: Limits) -> Result<Self, Error> {
        let bytes = bytes.into();
        let snapshot = Snapshot::open(&bytes, &limits)?.into();
        Ok(Self { bytes, snapshot })
    }

    /// Reads a save file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_bytes(std::fs::read(path).map_err(|cause| Error::io(path, cause))?)
    }

    /// Writes a save file. Whatever happens meanwhile, the file is either the old save or the new
    /// one.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let staged = Replacement::stage(path, &self.bytes, Durability::Synced);
        staged
            .and_then(Replacement::commit)
            .map_err(|cause| Error::io(path, cause))
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The changes of the game's that it could not hold. Loading it reports them too.
    pub fn report(&self) -> Report {
        restore::Losses::of(&self.snapshot).report
    }

    /// The names of the scenes and layers that its objects were in, in the order in which they were
    /// loaded.
    pub fn scenes(&self) -> impl Iterator<Item = &str> {
        self.snapshot
            .head
            .scenes
            .iter()
            .map(|scene| scene.name.as_str())
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Save")
            .field("objects", &self.snapshot.entry.row_count())
            .field("bytes", &self.bytes.len())
            .finish()
    }
}
