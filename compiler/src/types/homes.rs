//! The crates that generated code is included in, and by which path each can name a type.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::escape;
use super::modules::{ItemKind, Modules, Visibility};
use super::resolve::{Meaning, Namespace, Search};
use crate::input::crates::Role;

/// A crate that generated code is made for.
#[derive(Default)]
pub struct Home {
    /// What rustc calls it. Empty if only loose files are scanned.
    pub name: String,
    /// `None` if only loose files are scanned.
    pub(super) krate: Option<usize>,
    /// Whether the scan has seen its `include_assets!`.
    pub includes_assets: bool,
    /// Whether others may use its pack, with components of their own.
    pub is_library: bool,
    /// For each library that it can link, the path of the dependency to name for that.
    pub(super) links: HashMap<usize, String>,
}

impl Home {
    /// Whether the types of a crate are in the same program.
    pub fn has(&self, krate: usize) -> bool {
        self.krate == Some(krate) || self.links.contains_key(&krate)
    }

    /// The dependency that it must name so that a crate is linked.
    pub fn link_to(&self, krate: usize) -> Option<&str> {
        self.links.get(&krate).map(String::as_str)
    }
}

/// The modules that a home can name, each with its shortest path.
pub(super) struct Reach {
    paths: HashMap<usize, String>,
}

impl Modules {
    /// First the game's: the library or binary with the `include_assets!`, or else the last of
    /// those. Then each other crate of the package that has one.
    pub fn homes(&self) -> Vec<Home> {
        let role = |krate: usize| self.crates[krate].description.role;
        let includes = |krate: &usize| self.crates[*krate].includes_assets;
        let all = 0..self.crates.len();
        let mut games = all
            .clone()
            .filter(|&it| matches!(role(it), Role::Library | Role::Binary));
        let Some(first) = games.clone().find(includes).or(games.next_back()) else {
            return vec![Home::default()];
        };
        let mut homes = vec![self.home(first)];
        for krate in all.filter(includes) {
            let name = &self.crates[krate].description.name;
            // Generated code tells crates apart by their names.
            let is_new = homes.iter().all(|home| home.name != *name);
            if is_new && matches!(role(krate), Role::Binary | Role::Example) {
                homes.push(self.home(krate));
            }
        }
        homes
    }

    fn home(&self, krate: usize) -> Home {
        let description = &self.crates[krate].description;
        let mut pending = VecDeque::new();
        for library in &description.dependencies {
            pending.push_back((&library.file, format!("::{}", escape(&library.name))));
        }
        let mut links = HashMap::default();
        while let Some((file, path)) = pending.pop_front() {
            if let Some(&linked) = self.crate_at.get(file)
                && !links.contains_key(&linked)
            {
                for library in &self.crates[linked].description.dependencies {
                    pending.push_back((&library.file, path.clone()));
                }
                links.insert(linked, path);
            }
        }
        Home {
            name: description.name.clone(),
            krate: Some(krate),
            includes_assets: self.crates[krate].includes_assets,
            is_library: description.role == Role::Library,
            links,
        }
    }

    /// What a home calls a crate's root, if it can name it.
    pub fn crate_path(&self, home: &Home, krate: usize) -> Option<String> {
        let description = &self.crates[krate].description;
        if let Some(module) = &description.module {
            return Some(module.clone());
        }
        if home.krate? == krate {
            return Some("crate".to_owned());
        }
        let mut dependencies = self.crates[home.krate?].description.dependencies.iter();
        let library = dependencies.find(|library| library.file == description.file)?;
        Some(format!("::{}", escape(&library.name)))
    }

    pub fn reach(&self, home: &Home) -> Reach {
        let mut pending = VecDeque::new();
        for (index, krate) in self.crates.iter().enumerate() {
            pending.extend(self.crate_path(home, index).map(|path| (krate.top, path)));
        }
        let mut paths = HashMap::default();
        while let Some((module, path)) = pending.pop_front() {
            for &child in &self.modules[module].children {
                let child = &self.items[child];
                if let ItemKind::Module(inner) = child.kind
                    && self.is_seen(child.visibility, module, &path)
                {
                    pending.push_back((inner, format!("{path}::{}", escape(&child.name))));
                }
            }
            paths.insert(module, path);
        }
        Reach { paths }
    }

    /// Whether generated code sees something in the module at `path`.
    fn is_seen(&self, visibility: Visibility, module: usize, path: &str) -> bool {
        let krate = self.crate_of(module);
        self.is_visible(visibility, path.starts_with("crate").then_some(krate.root))
    }

    /// A path to a type that is visible from a home, through re-exports too.
    pub fn public_path(&self, reach: &Reach, item: usize) -> Option<String> {
        let name = &self.items[item].name;
        let mut pending = VecDeque::from([self.items[item].module]);
        let mut declarers = self.declarers[name].iter();
        let mut seen = HashSet::default();
        while let Some(module) = pending.pop_front().or_else(|| declarers.next().copied()) {
            if !seen.insert(module) {
                continue;
            }
            let binding = self.lookup(module, name, Namespace::Types, &mut Search::default());
            let Some(binding) = binding.filter(|it| it.meaning == Meaning::Item(item)) else {
                continue;
            };
            if let Some(path) = reach.paths.get(&module)
                && self.is_seen(binding.visibility, module, path)
            {
                return Some(format!("{path}::{}", escape(name)));
            }
            pending.extend(&self.modules[module].globs.importers);
        }
        None
    }
}
