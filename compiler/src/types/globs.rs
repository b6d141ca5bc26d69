//! Where each glob import leads. That is worked out once, and indexed so that a prelude of
//! thousands of modules costs a lookup no more than one of a few.

use foldhash::HashMap;

use scenebake_core::sorting;

use super::modules::{Modules, Visibility};
use super::resolve::{Meaning, Namespace};

/// A module's glob imports.
#[derive(Default, PartialEq)]
pub(super) struct Globs {
    /// The scanned modules that they import from, each with the widest of their visibilities.
    pub sources: HashMap<usize, Visibility>,
    /// The sources that pass on globs of their own.
    pub relays: Vec<usize>,
    /// The paths of those from crates that are not scanned.
    pub external: Vec<Vec<String>>,
    /// The modules that import from this one so.
    pub importers: Vec<usize>,
}

/// Each round follows one more glob in the path of another, which real code does once or twice.
const MOST_ROUNDS: usize = 16;

impl Modules {
    pub fn resolve_globs(&mut self) {
        for _ in 0..MOST_ROUNDS {
            let mut all: Vec<_> = (0..self.modules.len())
                .map(|it| self.globs_of(it))
                .collect();
            for module in 0..all.len() {
                let mut sources: Vec<_> = all[module].sources.keys().copied().collect();
                sorting::ascending(&mut sources);
                for source in sources {
                    all[source].importers.push(module);
                    let mut globs = self.modules[source].uses.get("").into_iter().flatten();
                    if globs.any(|glob| self.is_visible(glob.visibility, Some(module))) {
                        all[module].relays.push(source);
                    }
                }
            }
            let mut has_changed = false;
            for (module, globs) in self.modules.iter_mut().zip(all) {
                has_changed |= module.globs != globs;
                module.globs = globs;
            }
            if !has_changed {
                return;
            }
        }
    }

    fn globs_of(&self, module: usize) -> Globs {
        let mut globs = Globs::default();
        for glob in self.modules[module].uses.get("").into_iter().flatten() {
            match self.resolve(module, &glob.leaf.path, Namespace::Types) {
                Meaning::Module(source) => {
                    let widest = globs.sources.entry(source).or_insert(glob.visibility);
                    if self.covers(glob.visibility, *widest) {
                        *widest = glob.visibility;
                    }
                }
                Meaning::External(path) => globs.external.push(path),
                Meaning::Item(_) | Meaning::Undecided => {}
            }
        }
        globs
    }

    /// The sources of a module's globs that may bring a name.
    pub fn glob_sources(&self, module: usize, name: &str) -> Vec<usize> {
        let Some(declarers) = self.declarers.get(name) else {
            return Vec::new();
        };
        let globs = &self.modules[module].globs;
        let mut sources = globs.relays.clone();
        if declarers.len() < globs.sources.len() {
            sources.extend(declarers.iter().filter(|it| globs.sources.contains_key(it)));
        } else {
            sources.extend(globs.sources.keys());
        }
        sorting::ascending(&mut sources);
        sources.dedup();
        sources
    }

    /// The first glob from a crate that is not scanned which reaches a module, directly or through
    /// the game's own preludes, and whose path `fits`.
    pub fn external_glob(
        &self,
        module: usize,
        fits: impl Fn(&[String]) -> bool,
    ) -> Option<&[String]> {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![module];
        while let Some(module) = pending.pop() {
            if !seen.insert(module) {
                continue;
            }
            let globs = &self.modules[module].globs;
            if let Some(path) = globs.external.iter().find(|path| fits(path)) {
                return Some(path);
            }
            pending.extend(&globs.relays);
        }
        None
    }

    /// The glob from Bevy that can bring a name into a module. Its prelude has no maps or sets.
    pub fn bevy_glob(&self, module: usize, name: &str) -> Option<&[String]> {
        let is_collection = matches!(name, "HashMap" | "HashSet");
        self.external_glob(module, |path| {
            let has_collections = path.iter().any(|segment| segment == "collections");
            path[0].starts_with("bevy") && has_collections == is_collection
        })
    }
}
