//! Writes all of a rename's files, or none, even if the process is killed.
//!
//! A journal in the asset root lists every change before the first is made. The change counts as
//! done when the journal is removed, and whoever finds one that no process holds undoes it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use scenebake_compiler::output::baked::cannot_write;
use scenebake_compiler::{Code, Diagnostic, Error};
use scenebake_core::SceneValue;
use scenebake_core::codec::{Bytes, decode, encode};
use scenebake_core::file::{Durability, Replacement, is_temporary};

use super::Renaming;

const JOURNAL: &str = ".scenebake-journal";

/// Its paths are relative to the asset root.
#[derive(SceneValue)]
struct Journal {
    edits: Vec<Change>,
    moved: Option<(PathBuf, PathBuf)>,
}

#[derive(SceneValue)]
struct Change {
    path: PathBuf,
    old: Bytes,
    new: Bytes,
}

pub(super) fn all_or_none(
    renaming: &Renaming,
    root: &Path,
    stop: &AtomicBool,
) -> Result<(), Error> {
    let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    let mut journal = Journal {
        edits: Vec::new(),
        moved: renaming
            .moved
            .as_ref()
            .map(|(from, to)| (relative(from), relative(to))),
    };
    for edit in &renaming.edits {
        check(&edit.path, &edit.old_bytes).map_err(|cause| cannot_write(&edit.path, cause))?;
        journal.edits.push(Change {
            path: relative(&edit.path),
            old: Bytes(edit.old_bytes.clone()),
            new: Bytes(edit.new_bytes.clone()),
        });
    }

    let path = root.join(JOURNAL);
    let _held = journal
        .store(&path)
        .map_err(|cause| cannot_write(&path, cause))?;
    if let Err(mut failure) = journal.carry_out(root, stop) {
        if let Err(second) = journal.undo(root) {
            failure.diagnostics.extend(second.diagnostics);
        }
        return Err(failure);
    }
    fs::remove_file(&path).map_err(|cause| cannot_write(&path, cause))
}

/// Undoes the change that a killed process has left half done. Returns whether there was one.
pub fn recover(root: &Path) -> Result<bool, Error> {
    let path = root.join(JOURNAL);
    let Ok(mut file) = File::open(&path) else {
        return Ok(false);
    };
    // This waits for a process that is still at work, which then removes the journal.
    file.lock().map_err(|cause| cannot_write(&path, cause))?;
    if !path.exists() {
        return Ok(false);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .map_err(|cause| cannot_write(&path, cause))?;
    match decode::<Journal>(&bytes) {
        Ok(journal) => journal.undo(root)?,
        // It was cut short, and so no file has changed.
        Err(_) => fs::remove_file(&path).map_err(|cause| cannot_write(&path, cause))?,
    }
    Ok(true)
}

fn check(path: &Path, expected: &[u8]) -> io::Result<()> {
    if fs::read(path)? != expected {
        return Err(io::Error::other("it changed during the rename"));
    }
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    Ok(())
}

fn replace(path: &Path, bytes: &Bytes) -> Result<(), Error> {
    Replacement::stage(path, &bytes.0, Durability::Synced)
        .and_then(Replacement::commit)
        .map_err(|cause| cannot_write(path, cause))
}

fn relocate(from: &Path, to: &Path) -> Result<(), Error> {
    fs::create_dir_all(to.parent().unwrap_or(to))
        .and_then(|()| fs::rename(from, to))
        .map_err(|cause| cannot_write(to, cause))
}

impl Journal {
    /// Returns the file, which is locked for as long as it is open.
    fn store(&self, path: &Path) -> io::Result<File> {
        let mut file = File::create_new(path)?;
        let written = file
            .lock()
            .and_then(|()| io::Write::write_all(&mut file, &encode(self)))
            .and_then(|()| file.sync_all());
        if let Err(cause) = written {
            fs::remove_file(path)?;
            return Err(cause);
        }
        Ok(file)
    }

    fn carry_out(&self, root: &Path, stop: &AtomicBool) -> Result<(), Error> {
        for change in &self.edits {
            if stop.load(Ordering::Relaxed) {
                let message = "the command was interrupted, and no file has changed";
                return Err(Diagnostic::new(Code::Rename, message).into());
            }
            replace(&root.join(&change.path), &change.new)?;
        }
        // The file that moves may be among the edited ones, so it goes last.
        match &self.moved {
            Some((from, to)) => relocate(&root.join(from), &root.join(to)),
            None => Ok(()),
        }
    }

    /// Puts back what was there, and then removes the journal. It can be done again if it is cut short.
    fn undo(&self, root: &Path) -> Result<(), Error> {
        if let Some((from, to)) = &self.moved
            && !root.join(from).exists()
            && root.join(to).exists()
        {
            relocate(&root.join(to), &root.join(from))?;
        }
        let mut folders = std::collections::BTreeSet::new();
        for change in &self.edits {
            let path = root.join(&change.path);
            // A file that somebody has edited since keeps that work.
            if fs::read(&path).is_ok_and(|bytes| bytes == change.new.0) {
                replace(&path, &change.old)?;
            }
            folders.extend(path.parent().map(Path::to_owned));
        }
        for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
            if is_temporary(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path())
                    .map_err(|cause| cannot_write(&entry.path(), cause))?;
            }
        }
        let path = root.join(JOURNAL);
        fs::remove_file(&path).map_err(|cause| cannot_write(&path, cause))
    }
}
