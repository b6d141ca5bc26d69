//! Saves, clones and the wire format: objects that leave a world as data, and come back.

mod assembly;
mod capture;
mod changes;
mod history;
mod links;
mod places;
mod restore;
mod rules;
mod scan;
mod scan_values;
mod survey;
mod unchanged;
mod values;
mod walk;
mod wire;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use capture::{save_objects, save_settings, save_world};
pub(crate) use changes::{save_changes, save_scene_changes, save_scenes};
pub(crate) use restore::{Arrival, apply_save, bring_back, clone_subtree, load_save};
pub(crate) use rules::{is_saved, unsaved};
use scenebake_core::codec::PrefabName;
use scenebake_core::file::{Durability, Replacement};
use scenebake_core::format::{SaveHead, Scope, Snapshot, SnapshotParts};
pub(crate) use values::build_component;
pub(crate) use wire::{deserialize, serialize};

use crate::{Error, Guid, Limits, Report};

/// A saved world, or a part of one. It holds every field by name and every object by GUID, so it
/// outlives new versions of the game and of its packs. A clone shares its bytes.
#[derive(Clone)]
pub struct Save(Arc<Contents>);

struct Contents {
    bytes: Vec<u8>,
    /// Most saves are only written, so one that a world has made is read when it is first loaded.
    snapshot: OnceLock<Result<Snapshot, Error>>,
    report: Report,
    scenes: Vec<(String, Option<PrefabName>)>,
    is_of_scenes: bool,
    mods: Vec<(String, String)>,
}

impl Contents {
    /// Without its bytes.
    fn of(head: &SaveHead, report: Report) -> Self {
        Self {
            bytes: Vec::new(),
            snapshot: OnceLock::new(),
            report,
            scenes: head
                .scenes
                .iter()
                .map(|scene| (scene.name.clone(), scene.source.clone()))
                .collect(),
            is_of_scenes: head.scope == Scope::Scenes,
            mods: head.history.mods.clone(),
        }
    }
}

impl Save {
    fn seal(parts: SnapshotParts, report: Report) -> Result<Self, Error> {
        let mut contents = Contents::of(&parts.head, report);
        contents.bytes = Snapshot::seal(parts)?;
        Ok(Self(contents.into()))
    }

    pub(crate) fn snapshot(&self) -> Result<&Snapshot, Error> {
        let open = || Snapshot::open(&self.0.bytes, &Limits::default());
        self.0
            .snapshot
            .get_or_init(open)
            .as_ref()
            .map_err(Error::clone)
    }

    /// Tells it from other saves.
    pub(crate) fn mark(&self) -> Guid {
        Guid::of_bytes(&self.0.bytes)
    }

    /// The sources of its scenes, each with the number of its scene.
    pub(crate) fn sources(&self) -> impl Iterator<Item = (u32, PrefabName)> {
        (0..)
            .zip(&self.0.scenes)
            .filter_map(|(number, (_, source))| Some((number, source.clone()?)))
    }

    /// Fails unless it is one that [`save_scene_changes`](crate::Stage::save_scene_changes) made.
    pub(crate) fn expect_scenes(&self) -> Result<(), Error> {
        if self.0.is_of_scenes {
            Ok(())
        } else {
            Err(Error::NotASceneSave)
        }
    }

    /// Checks the bytes of a save.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::with_limits(bytes, Limits::default())
    }

    /// Like [`from_bytes`](Self::from_bytes), with other limits than the default ones.
    pub fn with_limits(bytes: impl Into<Vec<u8>>, limits: Limits) -> Result<Self, Error> {
        let bytes = bytes.into();
        let snapshot = Snapshot::open(&bytes, &limits)?;
        let mut contents = Contents::of(&snapshot.head, restore::Losses::of(&snapshot).report);
        (contents.bytes, contents.snapshot) = (bytes, Ok(snapshot).into());
        Ok(Self(contents.into()))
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
        let staged = Replacement::stage(path, self.as_bytes(), Durability::Synced);
        staged
            .and_then(Replacement::commit)
            .map_err(|cause| Error::io(path, cause))
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The changes of the game's that it could not hold. Loading it reports them too.
    pub fn report(&self) -> Report {
        self.0.report.clone()
    }

    /// The name and the version of each mod that was on when it was made.
    pub fn mods(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0
            .mods
            .iter()
            .map(|(name, version)| (name.as_str(), version.as_str()))
    }

    /// The names of the scenes and layers that its objects were in, in the order in which they were
    /// loaded.
    pub fn scenes(&self) -> impl Iterator<Item = &str> {
        self.0.scenes.iter().map(|(name, _)| name.as_str())
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Save")
            .field("scenes", &self.scenes().collect::<Vec<_>>())
            .field("bytes", &self.0.bytes.len())
            .finish()
    }
}
