//! What a Rust path means, through `mod`, `use` and globs; and by which path generated code can name a type.

use std::collections::VecDeque;

use foldhash::HashSet;
use syn::ext::IdentExt;

use super::escape;
use super::modules::{ItemKind, Modules, Visibility};

#[derive(Clone, PartialEq)]
pub(super) enum Meaning {
    /// A type, an alias or a constant.
    Item(usize),
    Module(usize),
    /// Something in no scanned crate, by its path.
    External(Vec<String>),
}

pub(super) struct Import {
    /// Empty for a glob.
    name: String,
    /// An empty first segment is a leading `::`.
    path: Vec<String>,
    visibility: Visibility,
}

/// The lookups that are under way or have failed, which ends cycles of globs.
type Visited = HashSet<(usize, String)>;

pub(super) fn segments(path: &syn::Path) -> Vec<String> {
    let leading = path.leading_colon.map(|_| String::new());
    leading
        .into_iter()
        .chain(
            path.segments
                .iter()
                .map(|segment| segment.ident.unraw().to_string()),
        )
        .collect()
}

fn flatten(
    tree: &syn::UseTree,
    mut path: Vec<String>,
    visibility: Visibility,
    imports: &mut Vec<Import>,
) {
    let (ident, name) = match tree {
        syn::UseTree::Path(step) => {
            path.push(step.ident.unraw().to_string());
            return flatten(&step.tree, path, visibility, imports);
        }
        syn::UseTree::Group(group) => {
            return group
                .items
                .iter()
                .for_each(|tree| flatten(tree, path.clone(), visibility, imports));
        }
        syn::UseTree::Glob(_) => {
            return imports.push(Import {
                name: String::new(),
                path,
                visibility,
            });
        }
        syn::UseTree::Name(leaf) => (&leaf.ident, None),
        syn::UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.unraw().to_string())),
    };
    if ident != "self" || path.is_empty() {
        path.push(ident.unraw().to_string());
    }
    imports.push(Import {
        name: name.or(path.last().cloned()).unwrap_or_default(),
        path,
        visibility,
    });
}

impl Modules {
    fn imports(&self, module: usize) -> &[Import] {
        self.modules[module].imports.get_or_init(|| {
            let mut imports = Vec::new();
            for &item in &self.modules[module].uses {
                let visibility = self.items[item].visibility;
                match syn::parse_str(self.text(item)) {
                    Ok(syn::Item::Use(it)) => flatten(
                        &it.tree,
                        Vec::from_iter(it.leading_colon.map(|_| String::new())),
                        visibility,
                        &mut imports,
                    ),
                    Ok(syn::Item::ExternCrate(it)) => {
                        let name = it
                            .rename
                            .as_ref()
                            .map_or(&it.ident, |(_, name)| name)
                            .to_string();
                        imports.push(Import {
                            name,
                            path: vec![String::new(), it.ident.to_string()],
                            visibility,
                        });
                    }
                    _ => {}
                }
            }
            imports
        })
    }

    /// Whether a module has a glob import from a crate whose name starts so.
    pub fn has_glob_from(&self, module: usize, krate: &str) -> bool {
        let is_from = |glob: &Import| {
            glob.path
                .iter()
                .find(|it| !it.is_empty())
                .is_some_and(|it| it.starts_with(krate))
        };
        self.imports(module)
            .iter()
            .any(|import| import.name.is_empty() && is_from(import))
    }

    pub fn resolve(&self, module: usize, path: &[String]) -> Meaning {
        self.resolve_from(module, path, &mut Visited::default())
    }

    fn resolve_from(&self, module: usize, path: &[String], visited: &mut Visited) -> Meaning {
        let krate = &self.crates[self.modules[module].krate];
        let (is_absolute, path) = if path.first().is_some_and(String::is_empty) {
            (true, &path[1..])
        } else {
            (false, path)
        };
        let Some((first, rest)) = path.split_first() else {
            return Meaning::Module(module);
        };
        let dependency = || {
            let (_, file) = krate
                .description
                .dependencies
                .iter()
                .find(|(name, _)| name == first)?;
            self.crates
                .iter()
                .find(|other| other.description.file == *file)
                .map(|other| Meaning::Module(other.root))
        };
        let mut meaning = match first.as_str() {
            "crate" => Some(Meaning::Module(krate.root)),
            "self" => Some(Meaning::Module(module)),
            "super" => self.modules[module].parent.map(Meaning::Module),
            _ if is_absolute => dependency(),
            _ => self
                .lookup(module, first, Some(module), visited)
                .or_else(dependency),
        };
        for (position, segment) in rest.iter().enumerate() {
            meaning = match meaning {
                Some(Meaning::Module(inner)) if segment == "super" => {
                    self.modules[inner].parent.map(Meaning::Module)
                }
                Some(Meaning::Module(inner)) => self.lookup(inner, segment, Some(module), visited),
                Some(Meaning::External(known)) => {
                    return Meaning::External([&known, &rest[position..]].concat());
                }
                _ => None,
            };
        }
        meaning.unwrap_or_else(|| Meaning::External(path.to_vec()))
    }

    /// A name in a module, as `viewer` sees it. `None` views from another crate.
    fn lookup(
        &self,
        module: usize,
        name: &str,
        viewer: Option<usize>,
        visited: &mut Visited,
    ) -> Option<Meaning> {
        let key = (module, name.to_owned());
        if !visited.insert(key.clone()) {
            return None;
        }
        let is_visible = |visibility| self.is_visible(visibility, module, viewer);
        let own = self.modules[module]
            .items
            .get(name)
            .into_iter()
            .flatten()
            .find(|&&item| is_visible(self.items[item].visibility));
        let own = own.map(|&item| {
            if let ItemKind::Module(inner) = self.items[item].kind {
                Meaning::Module(inner)
            } else {
                Meaning::Item(item)
            }
        });
        let found = own.or_else(|| {
            let imports = self
                .imports(module)
                .iter()
                .filter(|import| is_visible(import.visibility));
            if let Some(import) = imports.clone().find(|import| import.name == name) {
                return Some(self.resolve_from(module, &import.path, visited));
            }
            imports
                .filter(|import| import.name.is_empty())
                .find_map(
                    |glob| match self.resolve_from(module, &glob.path, visited) {
                        Meaning::Module(source) => self
                            .lookup(source, name, viewer.map(|_| module), visited)
                            .filter(|found| self.passes_glob(found, viewer)),
                        _ => None,
                    },
                )
        });
        if found.is_some() {
            visited.remove(&key);
        }
        found
    }

    /// A glob makes nothing more visible than it is.
    fn passes_glob(&self, meaning: &Meaning, viewer: Option<usize>) -> bool {
        !matches!(*meaning, Meaning::Item(item) if !self.is_visible(self.items[item].visibility, self.items[item].module, viewer))
    }

    fn is_visible(&self, visibility: Visibility, module: usize, viewer: Option<usize>) -> bool {
        let Some(viewer) = viewer else {
            return visibility == Visibility::Public;
        };
        let is_within = |scope| {
            std::iter::successors(Some(viewer), |&it| self.modules[it].parent)
                .any(|it| Some(it) == scope)
        };
        match visibility {
            Visibility::Public => true,
            Visibility::Crate => self.modules[viewer].krate == self.modules[module].krate,
            Visibility::Super => is_within(self.modules[module].parent),
            Visibility::Private => is_within(Some(module)),
        }
    }

    /// What the generated code calls a crate's root, if it can name it. That code is in the package's crate that has
    /// the `include_assets!`, or else in its last.
    pub fn crate_path(&self, krate: usize) -> Option<String> {
        let own = || {
            self.crates
                .iter()
                .enumerate()
                .filter(|(_, it)| it.description.is_own)
        };
        let home = own()
            .find(|(_, it)| it.includes_assets)
            .or_else(|| own().next_back());
        let description = &self.crates[krate].description;
        description.module.clone().or_else(|| match home? {
            (home, _) if home == krate => Some("crate".to_owned()),
            (_, home) => home
                .description
                .dependencies
                .iter()
                .find(|(_, file)| *file == description.file)
                .map(|(name, _)| format!("::{name}")),
        })
    }

    /// The shortest path to a type that is visible from the generated code, through re-exports too.
    pub fn public_path(&self, item: usize) -> Option<String> {
        let name = &self.items[item].name;
        let mut pending: VecDeque<_> = (0..self.crates.len())
            .filter_map(|it| Some((self.crates[it].root, self.crate_path(it)?)))
            .collect();
        while let Some((module, path)) = pending.pop_front() {
            let krate = &self.crates[self.modules[module].krate];
            let viewer = path.starts_with("crate").then_some(krate.root);
            // The private items of a loose file are not those of the crate's root.
            let is_hidden = |visibility| {
                visibility == Visibility::Private
                    && krate
                        .description
                        .module
                        .as_ref()
                        .is_some_and(|it| it != "crate")
            };
            if !is_hidden(self.items[item].visibility)
                && self.lookup(module, name, viewer, &mut Visited::default())
                    == Some(Meaning::Item(item))
            {
                return Some(format!("{path}::{}", escape(name)));
            }
            for child in self.modules[module]
                .children
                .iter()
                .map(|&child| &self.items[child])
            {
                if let (ItemKind::Module(inner), true) = (
                    child.kind,
                    self.is_visible(child.visibility, module, viewer)
                        && !is_hidden(child.visibility),
                ) {
                    pending.push_back((inner, format!("{path}::{}", escape(&child.name))));
                }
            }
        }
        None
    }
}
