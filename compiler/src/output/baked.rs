//! What a bake gives.

use std::path::{Path, PathBuf};

use scenebake_core::file::{Durability, Replacement};

use crate::diagnostics::{Code, Diagnostic, Error, display};

/// A bake that succeeded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The pack's bytes.
    pub pack: Vec<u8>,
    /// The generated Rust, if that was asked for.
    pub code: Option<String>,
    pub(crate) for_other_crates: Vec<ForCrate>,
    /// In order of place.
    pub warnings: Vec<Diagnostic>,
    /// The files that the pack depends on, and the folders in which a new file could change it.
    /// Sorted.
    pub inputs: Vec<PathBuf>,
    /// How many prefabs and scenes the pack has.
    pub entries: usize,
    /// How many objects those have, flattened.
    pub objects: u64,
    /// How many of the entries came from the cache.
    pub reused: usize,
}

/// What a bake gives an example, a test or a second binary.
#[derive(Clone, Debug)]
pub(crate) struct ForCrate {
    pub name: String,
    pub pack: Vec<u8>,
    pub code: String,
}

impl Baked {
    /// Writes the pack by renaming, so the file is always whole. Returns false if it had these
    /// bytes, and was left alone.
    pub fn write_pack(&self, path: impl AsRef<Path>) -> Result<bool, Error> {
        write_if_changed(path.as_ref(), &self.pack)
    }

    /// Writes a depfile for Ninja or Make, which says that `target` depends on
    /// [`inputs`](Self::inputs).
    pub fn write_depfile(
        &self,
        path: impl AsRef<Path>,
        target: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let inputs = super::depfile::names(path.as_ref(), &self.inputs);
        let text = super::depfile::text(&display(target.as_ref()), &inputs);
        write_if_changed(path.as_ref(), text.as_bytes())?;
        Ok(())
    }
}

/// Writes a file by renaming. Returns false if it had these bytes.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<bool, Error> {
    let has_length =
        std::fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() == bytes.len() as u64);
    if has_length && std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    replace(path, bytes).map_err(|cause| cannot_write(path, cause))?;
    Ok(true)
}

/// Writes a file that can be made again, and the folders that it needs.
pub fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    Replacement::stage(path, bytes, Durability::Unsynced)?.commit()
}

/// The error for an output that cannot be written.
pub fn cannot_write(path: &Path, cause: std::io::Error) -> Error {
    let message = format!("cannot write `{}`: {cause}", display(path));
    Diagnostic::new(Code::Io, message).into()
}
