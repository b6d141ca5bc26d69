//! The files as a session sees them: those on disk, with unsaved changes laid over them.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use scenebake_core::Limits;
use scenebake_core::sorting;

use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};

/// The disk, and the changes that are to be seen as if they were on it.
#[derive(Clone, Default)]
pub struct Files {
    /// By [`identity`], so that each link to a file sees its change.
    unsaved: HashMap<PathBuf, Unsaved>,
    changes_made: u64,
}

#[derive(Clone)]
struct Unsaved {
    /// The path as it was given.
    path: PathBuf,
    /// `None` hides the file.
    bytes: Option<Vec<u8>>,
    change: u64,
}

/// Tells whether a file or a folder may have changed, without reading it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stamp {
    Missing,
    Unsaved {
        change: u64,
    },
    Saved {
        modified: SystemTime,
        length: u64,
        inode: u64,
    },
    /// Too recent to be trusted.
    Unsettled,
}

/// What tells files apart, however they are reached. The file need not exist.
pub fn identity(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    };
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => identity(folder).join(name),
        _ => path.to_owned(),
    }
}

/// The way from `base` to `path`. On Windows there is none to another drive.
pub fn relative(path: &Path, base: &Path) -> Option<PathBuf> {
    let mut up = PathBuf::new();
    for ancestor in base.ancestors() {
        if let Ok(down) = path.strip_prefix(ancestor) {
            return Some(up.join(down));
        }
        up.push("..");
    }
    None
}

impl Files {
    /// A file that was written this recently may be written again without its time changing. Some
    /// file systems count in steps of two seconds.
    pub const SETTLING_TIME: Duration = Duration::from_secs(3);

    /// Lays bytes over a file, which need not exist. `None` hides the file.
    pub fn lay_over(&mut self, path: &Path, bytes: Option<Vec<u8>>) {
        self.changes_made += 1;
        let unsaved = Unsaved {
            path: path.to_owned(),
            bytes,
            change: self.changes_made,
        };
        self.unsaved.insert(identity(path), unsaved);
    }

    /// Shows a file as it is on disk again.
    pub fn uncover(&mut self, path: &Path) {
        self.unsaved.remove(&identity(path));
    }

    /// Takes the unsaved files of an earlier copy, and returns those that were changed since.
    pub fn restore(&mut self, earlier: Files) -> Vec<PathBuf> {
        // The count of changes goes on, so that no stamp comes up twice for different bytes.
        let later = std::mem::replace(&mut self.unsaved, earlier.unsaved);
        let changed = later
            .into_values()
            .filter(|unsaved| unsaved.change > earlier.changes_made);
        changed.map(|unsaved| unsaved.path).collect()
    }

    fn unsaved(&self, path: &Path) -> Option<&Unsaved> {
        // Finding a path's identity takes system calls, which a plain bake should not pay for.
        if self.unsaved.is_empty() {
            return None;
        }
        self.unsaved.get(&identity(path))
    }

    /// The unsaved files under a folder, relative to it, each with whether it is there or hidden.
    pub fn unsaved_under(&self, folder: &Path) -> Vec<(&Path, bool)> {
        let real_folder = identity(folder);
        let mut found = Vec::new();
        for (real, unsaved) in &self.unsaved {
            let relative = unsaved
                .path
                .strip_prefix(folder)
                .or(real.strip_prefix(&real_folder));
            if let Ok(relative) = relative {
                found.push((relative, unsaved.bytes.is_some()));
            }
        }
        found
    }

    pub fn is_file(&self, path: &Path) -> bool {
        match self.unsaved(path) {
            Some(unsaved) => unsaved.bytes.is_some(),
            None => path.is_file(),
        }
    }

    /// Take it before reading, so that a change during the read is seen the next time.
    pub fn stamp(&self, path: &Path) -> Stamp {
        if let Some(unsaved) = self.unsaved(path) {
            return Stamp::Unsaved {
                change: unsaved.change,
            };
        }
        let Ok(metadata) = std::fs::metadata(path) else {
            return Stamp::Missing;
        };
        match metadata.modified() {
            Ok(modified)
                if modified
                    .elapsed()
                    .is_ok_and(|age| age > Self::SETTLING_TIME) =>
            {
                Stamp::Saved {
                    modified,
                    length: metadata.len(),
                    inode: inode(&metadata),
                }
            }
            _ => Stamp::Unsettled,
        }
    }

    /// Whether each file is certain to be as it was when it was stamped.
    pub fn are_unchanged(&self, stamps: &[(PathBuf, Stamp)]) -> bool {
        stamps
            .iter()
            .all(|(path, stamp)| *stamp != Stamp::Unsettled && self.stamp(path) == *stamp)
    }

    pub fn read(&self, path: &Path, limits: &Limits) -> Result<Vec<u8>, Box<Diagnostic>> {
        let unreadable = |cause: std::io::Error| {
            Diagnostic::in_file(Code::Io, path, format!("cannot read this: {cause}"))
        };
        // Spans are 32 bits.
        let limit = limits.file_size.min(u64::from(u32::MAX) - 1);
        let check_size = |size: u64| {
            if size <= limit {
                return Ok(());
            }
            let message = format!("the file is over the `file_size` limit of {limit} bytes");
            Err(Box::new(Diagnostic::in_file(Code::Limit, path, message)))
        };

        if let Some(unsaved) = self.unsaved(path) {
            let bytes = unsaved.bytes.as_ref();
            let bytes = bytes.ok_or_else(|| unreadable(std::io::ErrorKind::NotFound.into()))?;
            check_size(bytes.len() as u64)?;
            return Ok(bytes.clone());
        }
        let file = std::fs::File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        check_size(size)?;
        let mut bytes = Vec::with_capacity(size as usize + 1);
        file.take(limit)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        Ok(bytes)
    }

    pub fn read_text(&self, path: &Path, limits: &Limits) -> Result<SourceText, Box<Diagnostic>> {
        SourceText::decode(path, self.read(path, limits)?)
    }
}

/// Files that were written in one moment and then swapped differ in nothing else.
#[cfg(unix)]
fn inode(metadata: &std::fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
fn inode(_: &std::fs::Metadata) -> u64 {
    0
}

/// Some paths in order, without repeats.
pub fn each_once(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    sorting::ascending(&mut paths);
    paths.dedup();
    paths
}
