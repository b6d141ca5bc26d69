//! Writing files so that a crash loses nothing.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// Whether a file's bytes must reach the disk before it takes the old one's place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// For what cannot be made again.
    Synced,
    /// For what can.
    Unsynced,
}

/// New contents for a file, complete on disk beside it. Dropping it leaves the file as it was.
pub struct Replacement {
    temporary: PathBuf,
    destination: PathBuf,
}

/// Whether a file's name is one that a [`Replacement`] has until it is committed.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(".scenebake-") && name.ends_with(".tmp")
}

impl Replacement {
    /// Writes `bytes` to a hidden file beside `path`.
    pub fn stage(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        // Following a link keeps it a link.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(&destination).ok();
        if let Some(existing) = &existing
            && !existing.is_file()
        {
            return Err(io::Error::other("it is not a regular file"));
        }
        // Asking for the process's number would panic there.
        if cfg!(all(target_family = "wasm", target_os = "unknown")) {
            let message = "this platform has no files; keep the bytes elsewhere";
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
        let name = format!(
            ".scenebake-{}-{}.tmp",
            std::process::id(),
            NEXT.fetch_add(1, Ordering::Relaxed)
        );
        // Made before the file, so that its `Drop` cleans up after a failure below.
        let staged = Self {
            temporary: destination.with_file_name(name),
            destination,
        };
        let mut file = File::create(&staged.temporary)?;
        file.write_all(bytes)?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        Ok(staged)
    }

    /// Puts the new contents in place, in one step.
    pub fn commit(self) -> io::Result<()> {
        fs::rename(&self.temporary, &self.destination)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        // After a commit there is nothing left to remove.
        let _ = fs::remove_file(&self.temporary);
    }
}
