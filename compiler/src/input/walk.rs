//! Lists what is under the asset root.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use walkdir::{DirEntry, WalkDir};

use scenebake_core::sorting;

use super::files::Files;
use crate::diagnostics::{Code, Diagnostic, display};

/// Links can lead to one folder in exponentially many ways, so only so many are followed.
const MOST_LINKS_TO_A_FOLDER: u32 = 17;

/// The visible contents of the asset root.
#[derive(Default)]
pub struct Contents {
    /// Relative to the root, with `/`, sorted.
    pub files: Vec<String>,
    pub folders: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Hidden files, and those that editors and archivers leave behind.
pub fn is_ignored(name: &str) -> bool {
    name.starts_with(['.', '#', '~']) || name.ends_with('~') || name == "__MACOSX"
}

/// Walks the asset root or a mod, but for what `admits` turns away. What cannot be listed is an error if `is_document`
/// says so of its name.
pub fn walk(
    root: &Path,
    files: &Files,
    is_document: fn(&str) -> bool,
    admits: &mut dyn FnMut(&DirEntry) -> bool,
) -> Contents {
    let mut contents = Contents::default();
    if !root.is_dir() {
        contents.diagnostics.push(missing_root(root));
        return contents;
    }

    let mut links = HashMap::default();
    let entries = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    for entry in entries.filter_entry(|entry| is_visited(entry, &mut links) && admits(entry)) {
        match entry {
            Ok(entry) => contents.add(entry, root, is_document),
            Err(error) => contents.report(&error, root, is_document),
        }
    }

    for (relative, is_there) in files.unsaved_under(root) {
        let file = display(relative);
        if !is_there {
            contents.files.retain(|listed| *listed != file);
        } else if !file.split('/').any(is_ignored) {
            contents.files.push(file);
        }
    }
    sorting::ascending(&mut contents.files);
    contents.files.dedup();
    contents
}

fn missing_root(root: &Path) -> Diagnostic {
    let problem = if root.exists() {
        "is not a folder"
    } else {
        "does not exist"
    };
    Diagnostic::new(
        Code::Io,
        format!("the asset folder `{}` {problem}", display(root)),
    )
    .hint("name it on the command line, or as `assets` under `[package.metadata.scenebake]`")
}

fn is_visited(entry: &DirEntry, links: &mut HashMap<PathBuf, u32>) -> bool {
    if entry.path_is_symlink() && entry.file_type().is_dir() {
        let count = links
            .entry(entry.path().canonicalize().unwrap_or_default())
            .or_default();
        *count += 1;
        if *count > MOST_LINKS_TO_A_FOLDER {
            return false;
        }
    }
    entry.depth() == 0 || !is_ignored(&entry.file_name().to_string_lossy())
}

impl Contents {
    fn add(&mut self, entry: DirEntry, root: &Path, is_document: fn(&str) -> bool) {
        let relative = entry
            .path()
            .strip_prefix(root)
            .expect("the walk stays under its root");
        if entry.file_type().is_dir() {
            self.folders.push(entry.into_path());
        } else if entry.file_type().is_file() && relative.to_str().is_some() {
            self.files.push(display(relative));
        } else if is_document(&display(relative)) {
            let message = "this is not a regular file with a UTF-8 name";
            self.diagnostics
                .push(Diagnostic::in_file(Code::FileName, entry.path(), message));
        }
    }

    /// A loop of links and a dangling link that is no document lose nothing, so they are no errors.
    fn report(&mut self, error: &walkdir::Error, root: &Path, is_document: fn(&str) -> bool) {
        let Some(cause) = error.io_error() else {
            return;
        };
        let path = error.path().unwrap_or(root);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_symlink() && (is_ignored(&name) || !is_document(&name)) {
            return;
        }
        let message = format!("cannot read this: {cause}");
        self.diagnostics
            .push(Diagnostic::in_file(Code::Io, path, message));
    }
}
