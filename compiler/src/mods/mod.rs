//! Mods: their manifests and their order, the kit that stands in for the game's Rust, and the bakes of a running game.
//!
//! What a mod's documents mean is the business of the passes, as it is for any other.

mod kit;
mod lenient;
mod manifest;
mod order;
mod remembered;

use std::path::{Path, PathBuf};

pub use kit::{KitFile, kit_for_build, write_kit};
pub use lenient::{Baker, LeftOut, Verdict};
use manifest::Manifest;

use crate::diagnostics::{Code, Diagnostic};
pub use crate::import::mod_files::is_kit;
use crate::input::files::identity;
pub use crate::input::mods::{MANIFEST, Mod};
use crate::session::Session;
use crate::{Config, Error};

/// The mods directly in a folder, in order of name. There are none if it cannot be read.
pub fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| path.join(MANIFEST).exists())
        .collect();
    folders.sort();
    folders
}

impl Config {
    /// Adds mods, any fault of which fails the bake. Without a kit, it bakes the game alone first.
    #[doc(hidden)]
    pub fn with_mods(mut self, folders: &[PathBuf]) -> Result<Self, Error> {
        if folders.is_empty() {
            return Ok(self);
        }
        if self.kit.is_none() {
            let mut session = Session::new(self.clone());
            let baked = session.bake()?;
            let mut kit = session.kit(&baked);
            kit.inputs.clone_from(&session.types().inputs);
            (self.kit, self.generates_code) = (Some(kit.into()), false);
        }
        let mut left_out = Vec::new();
        let manifests = Manifest::read_all(folders, &mut left_out);
        self.mods = order::arrange(&manifests, &self.version, &mut left_out);
        if left_out.is_empty() {
            return Ok(self);
        }
        let diagnostics: Vec<_> = left_out.into_iter().flat_map(|it| it.why).collect();
        Err(Error {
            denied: diagnostics.len(),
            diagnostics,
            inputs: folders.iter().map(|folder| folder.join(MANIFEST)).collect(),
        })
    }

    /// The settings of the game whose kit is in a folder.
    #[doc(hidden)]
    pub fn for_kit(folder: &Path) -> Result<Self, Error> {
        KitFile::open(folder)?.config(None)
    }
}

/// The folders of `others`, of a mod, and of the mods beside it that any of those needs.
pub fn with_needed(folder: &Path, others: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = others.to_vec();
    folders.retain(|other| identity(other) != identity(folder));
    folders.push(folder.to_owned());
    let beside = Manifest::read_all(&folders_in(&above(folder)), &mut Vec::new());
    let mut wanted = Manifest::read_all(&folders, &mut Vec::new());
    let mut next = 0;
    while let Some(manifest) = wanted.get(next).cloned() {
        for name in manifest.needed() {
            if wanted.iter().all(|known| known.name != name)
                && let Some(found) = beside.iter().find(|other| other.name == name)
            {
                folders.push(found.folder.clone());
                wanted.push(found.clone());
            }
        }
        next += 1;
    }
    folders
}

/// The folder named `kit` in a mod's folder, or else in the nearest one around that.
pub fn nearest_kit(start: &Path) -> Result<PathBuf, Error> {
    let around = std::iter::successors(Some(start.to_owned()), |folder| Some(above(folder)));
    let mut kits = around
        .take(identity(start).ancestors().count())
        .map(|folder| folder.join("kit"));
    kits.find(|kit| is_kit(kit)).ok_or_else(|| {
        let hint = "put the game's kit beside this mod's folder as `kit`, or name it with `--kit`";
        Diagnostic::in_file(
            Code::Settings,
            &start.join(MANIFEST),
            "there is no kit to check this mod with",
        )
        .hint(hint)
        .into()
    })
}

/// It stays relative, as messages show it.
fn above(folder: &Path) -> PathBuf {
    match folder.parent() {
        _ if folder == Path::new(".") => "..".into(),
        Some(parent) if folder.file_name().is_some() && parent != Path::new("") => {
            parent.to_owned()
        }
        _ => folder.join(".."),
    }
}
