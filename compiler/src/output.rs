//! What a bake gives.

use std::fmt;
use std::path::{Path, PathBuf};

use scenebake_core::file::{Durability, Replacement};

use crate::diagnostics::{Code, Diagnostic};

/// A bake that succeeded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The pack's bytes.
    pub pack: Vec<u8>,
    /// The generated Rust, if that was asked for.
    pub code: Option<String>,
    /// In order of place.
    pub warnings: Vec<Diagnostic>,
    /// The files that the pack depends on, and the folders in which a new file could change it. Sorted.
    pub inputs: Vec<PathBuf>,
    /// How many prefabs and scenes the pack has.
    pub entries: usize,
    /// How many objects those have, flattened.
    pub objects: u64,
    /// How many of the entries came from the cache.
    pub reused: usize,
}

/// A bake that failed. It displays as all its diagnostics.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// The errors and the warnings, in order of place.
    pub diagnostics: Vec<Diagnostic>,
    /// What was read, as in [`Baked::inputs`].
    pub inputs: Vec<PathBuf>,
}

impl Baked {
    /// Writes the pack by renaming, so the file is always whole. Returns false if it had these bytes, and was left alone.
    pub fn write_pack(&self, path: impl AsRef<Path>) -> Result<bool, Error> {
        write_if_changed(path.as_ref(), &self.pack)
    }

    /// Writes a depfile for Ninja or Make, which says that `target` depends on [`inputs`](Self::inputs).
    pub fn write_depfile(
        &self,
        path: impl AsRef<Path>,
        target: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let escape = |path: &Path| {
            crate::sources::display(path)
                .replace('$', "$$")
                .replace(' ', "\\ ")
                .replace('#', "\\#")
                .replace(':', "\\:")
        };
        // A depfile has no escape for these. The file's folder is listed too, and stands in for it.
        let is_plain = |path: &&PathBuf| {
            !path
                .to_string_lossy()
                .contains(|c: char| c.is_control() || "\"*;<>?^`|".contains(c))
        };
        let inputs: String = self
            .inputs
            .iter()
            .filter(is_plain)
            .map(|input| format!(" \\\n  {}", escape(input)))
            .collect();
        write_if_changed(
            path.as_ref(),
            format!("{}:{inputs}\n", escape(target.as_ref())).as_bytes(),
        )
        .map(drop)
    }
}

/// Writes a file by renaming. Returns false if it had these bytes.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<bool, Error> {
    let has_length =
        std::fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() == bytes.len() as u64);
    if has_length && std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    replace(path, bytes)
        .map(|()| true)
        .map_err(|cause| cannot_write(path, cause))
}

/// Writes a file that can be made again, and the folders that it needs.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    Replacement::stage(path, bytes, Durability::Unsynced)?.commit()
}

pub(crate) fn cannot_write(path: &Path, cause: std::io::Error) -> Error {
    Diagnostic::new(
        Code::Io,
        format!("cannot write `{}`: {cause}", crate::sources::display(path)),
    )
    .into()
}

/// The last line of what an error displays.
pub fn summary(error: &Error) -> String {
    let errors = error
        .diagnostics
        .iter()
        .filter(|it| !it.code.is_warning())
        .count();
    let (count, noun) = if errors == 0 {
        (error.diagnostics.len(), "denied warning")
    } else {
        (errors, "error")
    };
    format!(
        "the bake failed with {count} {noun}{}",
        if count == 1 { "" } else { "s" }
    )
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostics: vec![diagnostic],
            inputs: Vec::new(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics
            .iter()
            .try_for_each(|diagnostic| writeln!(f, "{diagnostic}\n"))?;
        f.write_str(&summary(self))
    }
}

/// So that `unwrap` and `?` in `main` show what a person can read.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
