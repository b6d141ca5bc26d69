//! By which path generated code can name a crate or a type.

use std::collections::VecDeque;

use super::escape;
use super::modules::{ItemKind, Modules, Visibility};
use super::resolve::{Meaning, Visited};

impl Modules {
    /// The crate that the generated code is in: the package's that has the `include_assets!`, or
    /// else its last.
    fn home_crate(&self) -> Option<usize> {
        let mut last = None;
        for (index, krate) in self.crates.iter().enumerate() {
            if krate.description.is_own {
                last = Some(index);
                if krate.includes_assets {
                    break;
                }
            }
        }
        last
    }

    /// What the generated code calls a crate's root, if it can name it.
    pub fn crate_path(&self, krate: usize) -> Option<String> {
        let description = &self.crates[krate].description;
        if let Some(module) = &description.module {
            return Some(module.clone());
        }
        let home = self.home_crate()?;
        if home == krate {
            return Some("crate".to_owned());
        }
        let dependencies = &self.crates[home].description.dependencies;
        let library = dependencies
            .iter()
            .find(|library| library.file == description.file)?;
        Some(format!("::{}", library.name))
    }

    /// The shortest path to a type that is visible from the generated code, through re-exports too.
    pub fn public_path(&self, item: usize) -> Option<String> {
        let name = &self.items[item].name;
        // Modules with their paths, breadth first.
        let mut pending: VecDeque<_> = (0..self.crates.len())
            .filter_map(|krate| Some((self.crates[krate].root, self.crate_path(krate)?)))
            .collect();
        while let Some((module, path)) = pending.pop_front() {
            let krate = self.crate_of(module);
            let viewer = path.starts_with("crate").then_some(krate.root);
            // The private items of a loose file are not those of the crate's root.
            let stated_module = krate.description.module.as_deref();
            let is_below_root = stated_module.is_some_and(|stated| stated != "crate");
            let is_hidden =
                |item: usize| is_below_root && self.items[item].visibility == Visibility::Private;

            if !is_hidden(item)
                && self.lookup(module, name, viewer, &mut Visited::default())
                    == Some(Meaning::Item(item))
            {
                return Some(format!("{path}::{}", escape(name)));
            }
            for &child in &self.modules[module].children {
                if let ItemKind::Module(inner) = self.items[child].kind
                    && self.is_item_visible(child, viewer)
                    && !is_hidden(child)
                {
                    let name = escape(&self.items[child].name);
                    pending.push_back((inner, format!("{path}::{name}")));
                }
            }
        }
        None
    }
}
