//! Adds the files of mods to those under the asset root.

use std::path::Path;
use std::sync::Arc;

use walkdir::DirEntry;

use super::sources::is_document;
use super::{FileName, ModelFile};
use crate::diagnostics::{Code, Diagnostic, Location, Note};
use crate::input::config::Config;
use crate::input::files::{Files, identity};
use crate::input::mods::{MANIFEST, Mod};
use crate::input::roots::Roots;
use crate::input::unicode::{composed, find_in};
use crate::input::walk::{Contents, walk};

/// The file that makes a folder a kit.
pub const KIT: &str = "scenebake.kit";

pub(super) fn with_mods(
    mut all: Contents,
    mut roots: Roots,
    config: &Config,
    files: &Files,
) -> (Contents, Roots) {
    if let Some(kit) = &config.kit {
        all.files.extend_from_slice(&kit.absent_files);
        all.files.sort_unstable();
        all.files.dedup();
    }
    for owner in &config.mods {
        check_name_is_free(owner, &mut all);
    }
    for owner in &config.mods {
        let own = walk_mod(&owner.folder, files);
        all.folders.extend(own.folders);
        all.diagnostics.extend(own.diagnostics);
        let mut added = Vec::new();
        for file in own.files.iter().filter(|file| *file != MANIFEST) {
            let path = owner.folder.join(file);
            let name = match file.strip_prefix("replace/") {
                Some(replaced) => replace(replaced, &path, owner, &roots, &mut all),
                None => Some(added.push_mut(format!("{}/{file}", owner.name)).clone()),
            };
            roots
                .in_mods
                .extend(name.map(|name| (name, (path, owner.clone()))));
        }
        all.files.extend(added);
        all.files.sort();
        all.files.dedup();
    }
    check_models(&roots, config, files, &mut all);
    (all, roots)
}

pub fn is_kit(folder: &Path) -> bool {
    folder.join(KIT).is_file()
}

/// Whether a path leads to something in a folder, whatever links there are.
pub fn stays_within(path: &Path, folder: &Path) -> bool {
    identity(path).starts_with(identity(folder))
}

fn walk_mod(folder: &Path, files: &Files) -> Contents {
    let mut escapes = Vec::new();
    let mut admits = |entry: &DirEntry| {
        if entry.path_is_symlink() && !stays_within(entry.path(), folder) {
            let message = "this link leads out of the mod's folder";
            escapes.push(Diagnostic::in_file(Code::Mod, entry.path(), message));
            return false;
        }
        // A modder may keep the kit at hand.
        entry.depth() == 0 || !(entry.file_type().is_dir() && is_kit(entry.path()))
    };
    let mut contents = walk(folder, files, is_document, &mut admits);
    contents.diagnostics.extend(escapes);
    contents
}

/// Else a mod could pass its documents off as the game's.
fn check_name_is_free(owner: &Mod, base: &mut Contents) {
    let name = composed(&owner.name).to_lowercase();
    let starts_alike = |file: &&String| {
        let first = file.split(['/', '.']).next().unwrap_or(file);
        let has_names_below =
            file.contains('/') || file.ends_with(".data.ron") || file.ends_with(".levels.ron");
        has_names_below && first.len() <= 4 * name.len() && composed(first).to_lowercase() == name
    };
    if let Some(file) = base.files.iter().find(starts_alike) {
        let message = format!(
            "a mod cannot be named `{}`, as the game has `{file}`",
            owner.name
        );
        base.diagnostics.push(Diagnostic::in_file(
            Code::Mod,
            &owner.folder.join(MANIFEST),
            message,
        ));
    }
}

/// The name of the file that the one at `path` takes the place of.
fn replace(
    file: &str,
    path: &Path,
    owner: &Arc<Mod>,
    roots: &Roots,
    all: &mut Contents,
) -> Option<String> {
    let Some(found) = find_in(&all.files, file).cloned() else {
        let hints = crate::diagnostics::Problems::default();
        let mut fault = Diagnostic::in_file(
            Code::Amend,
            path,
            format!("there is no file `{file}` to replace"),
        );
        fault
            .hints
            .extend(hints.suggest_path(file, all.files.iter().map(String::as_str)));
        all.diagnostics.push(fault);
        return None;
    };
    if let Some((other_path, other)) = roots.in_mods.get(&found)
        && !owner.follows.contains(&other.name)
    {
        let message = format!(
            "the mod `{}` replaces `{file}`, which comes from the mod `{}`",
            owner.name, other.name
        );
        let mut warning = Diagnostic::in_file(Code::ModConflict, path, message);
        warning.notes.push(Note {
            message: "this file is not used".to_owned(),
            location: Location::of_file(other_path),
        });
        all.diagnostics.push(warning);
    }
    Some(found)
}

/// An engine follows the paths in a model, also in one that only a handle names.
fn check_models(roots: &Roots, config: &Config, files: &Files, all: &mut Contents) {
    for (file, (path, _)) in &roots.in_mods {
        let lower = file.to_lowercase();
        if FileName::of_model(&lower).is_none() {
            continue;
        }
        match files
            .read(path, &config.limits)
            .and_then(|bytes| ModelFile::read(path, &bytes))
        {
            Ok(model) => {
                for message in
                    model.missing_companions(file, |other| find_in(&all.files, other).is_some())
                {
                    all.diagnostics
                        .push(Diagnostic::in_file(Code::MissingFile, path, message));
                }
            }
            Err(failure) => all.diagnostics.push(*failure),
        }
    }
}
