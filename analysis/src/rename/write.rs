//! Writes all of a rename's files, or none.

use std::path::Path;
use std::{fs, io};

use scenebake_compiler::Error;
use scenebake_compiler::output::baked::cannot_write;
use scenebake_core::file::{Durability, Replacement};

use super::{FileEdit, Renaming};

/// A file's new contents, and its old ones to undo with.
struct Staged<'r> {
    path: &'r Path,
    new: Replacement,
    old: Replacement,
}

pub(super) fn all_or_none(renaming: &Renaming) -> Result<(), Error> {
    // Everything is on disk before any file changes, so that undoing needs no more room.
    let mut staged = Vec::new();
    for edit in &renaming.edits {
        staged.push(stage(edit).map_err(|cause| cannot_write(&edit.path, cause))?);
    }

    let mut undo = Vec::new();
    for Staged { path, new, old } in staged {
        if let Err(cause) = new.commit() {
            return Err(roll_back(undo, cannot_write(path, cause)));
        }
        undo.push((path, old));
    }
    // The file that moves may be among the edited ones, so it goes last.
    if let Some((from, to)) = &renaming.moved
        && let Err(cause) = relocate(from, to)
    {
        return Err(roll_back(undo, cannot_write(to, cause)));
    }
    Ok(())
}

fn stage(edit: &FileEdit) -> io::Result<Staged<'_>> {
    let path = &edit.path;
    if fs::read(path)? != edit.old_bytes {
        return Err(io::Error::other("it changed during the rename"));
    }
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    Ok(Staged {
        path,
        new: Replacement::stage(path, &edit.new_bytes, Durability::Synced)?,
        old: Replacement::stage(path, &edit.old_bytes, Durability::Synced)?,
    })
}

fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::rename(from, to)
}

/// Puts the old contents back. Returns the failure, with each file for which that fails too.
fn roll_back(undo: Vec<(&Path, Replacement)>, mut failure: Error) -> Error {
    for (path, old) in undo {
        if let Err(cause) = old.commit() {
            failure
                .diagnostics
                .extend(cannot_write(path, cause).diagnostics);
        }
    }
    failure
}
