//! Plans the rename of a name, a key, a label or a document, with all that meant it, and the pinning of GUIDs.

mod edits;
mod file;
mod levels;
mod object;
mod pieces;
mod pin;
mod verify;
mod write;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use scenebake_compiler::{Code, Diagnostic, Error, Location};

pub use file::rename_file;
pub use object::{Subject, rename_object};
pub use pin::pin;
pub use write::recover;

/// A rename that was checked, and is not written yet.
#[derive(Default)]
pub struct Renaming {
    pub edits: Vec<FileEdit>,
    /// A file that moves, from and to.
    pub moved: Option<(PathBuf, PathBuf)>,
    pub guids: Vec<GuidChange>,
    pub warnings: Vec<Diagnostic>,
}

/// What a rename does to one file.
pub struct FileEdit {
    pub path: PathBuf,
    /// The text before and after. For a glTF file, the names and properties that change.
    pub texts: [String; 2],
    /// How many places change.
    pub count: usize,
    old_bytes: Vec<u8>,
    new_bytes: Vec<u8>,
}

/// An object whose GUID a rename changes.
#[derive(serde::Serialize)]
pub struct GuidChange {
    pub entry: String,
    pub path: String,
    pub old: String,
    pub new: String,
}

impl Renaming {
    /// Changes all the files under the asset root, or none. It ends with none once `stop` is set.
    pub fn write(&self, root: &Path, stop: &AtomicBool) -> Result<(), Error> {
        write::all_or_none(self, root, stop)
    }
}

fn refusal(message: impl Into<String>, location: Option<Location>) -> Diagnostic {
    Diagnostic::new(Code::Rename, message).at(location)
}
