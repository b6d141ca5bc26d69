//! Where the files of a bake are. Each has one name, whether it is under the asset root or comes with a mod.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::identity;
use super::mods::Mod;
use crate::diagnostics::display;

#[derive(Clone, Default, PartialEq)]
pub struct Roots {
    pub assets: PathBuf,
    /// What mods add, and what they replace.
    pub in_mods: BTreeMap<String, (PathBuf, Arc<Mod>)>,
}

impl Roots {
    pub fn path_of(&self, file: &str) -> PathBuf {
        match self.in_mods.get(file) {
            Some((path, _)) => path.clone(),
            None => self.assets.join(file),
        }
    }

    /// The mod that a file comes with.
    pub fn owner_of(&self, file: &str) -> Option<&Arc<Mod>> {
        self.in_mods.get(file).map(|(_, owner)| owner)
    }

    /// The inverse of [`path_of`](Self::path_of), however the path is spelled.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let mut namesakes = self
            .in_mods
            .iter()
            .filter(|(_, (known, _))| known.file_name() == path.file_name());
        if let Some((file, _)) =
            namesakes.find(|(_, (known, _))| known == path || identity(known) == identity(path))
        {
            return Some(file.clone());
        }
        match path.strip_prefix(&self.assets) {
            Ok(relative) => Some(display(relative)),
            Err(_) => identity(path)
                .strip_prefix(identity(&self.assets))
                .ok()
                .map(display),
        }
    }
}
