//! What a Rust path means, through `mod`, `use` and globs.

use foldhash::HashSet;
use syn::ext::IdentExt;

use super::modules::{ItemKind, Modules, Visibility};

/// What a path leads to.
#[derive(Clone, PartialEq)]
pub(super) enum Meaning {
    /// A type, an alias or a constant.
    Item(usize),
    Module(usize),
    /// Something in no scanned crate, by its path.
    External(Vec<String>),
}

/// One leaf of a `use` item, or an `extern crate`.
pub(super) struct Use {
    /// Empty for a glob.
    name: String,
    /// An empty first segment is a leading `::`.
    path: Vec<String>,
    visibility: Visibility,
}

impl Use {
    fn is_glob(&self) -> bool {
        self.name.is_empty()
    }
}

/// The searches for a name in a module that are under way or have failed, which ends cycles of
/// globs.
pub(super) type Visited = HashSet<(usize, String)>;

/// A path's names, without `r#`. An empty first one is a leading `::`.
pub(super) fn segments(path: &syn::Path) -> Vec<String> {
    let mut names = path_start(path.leading_colon.is_some());
    for segment in &path.segments {
        names.push(segment.ident.unraw().to_string());
    }
    names
}

fn path_start(is_absolute: bool) -> Vec<String> {
    if is_absolute {
        vec![String::new()]
    } else {
        Vec::new()
    }
}

/// Adds the leaves of a tree, which has `path` before it.
fn add_leaves(
    tree: &syn::UseTree,
    mut path: Vec<String>,
    visibility: Visibility,
    imports: &mut Vec<Use>,
) {
    let (ident, rename) = match tree {
        syn::UseTree::Path(step) => {
            path.push(step.ident.unraw().to_string());
            add_leaves(&step.tree, path, visibility, imports);
            return;
        }
        syn::UseTree::Group(group) => {
            for branch in &group.items {
                add_leaves(branch, path.clone(), visibility, imports);
            }
            return;
        }
        syn::UseTree::Glob(_) => {
            imports.push(Use {
                name: String::new(),
                path,
                visibility,
            });
            return;
        }
        syn::UseTree::Name(leaf) => (&leaf.ident, None),
        syn::UseTree::Rename(leaf) => (&leaf.ident, Some(&leaf.rename)),
    };
    // `a::{self}` is `a`.
    if ident != "self" || path.is_empty() {
        path.push(ident.unraw().to_string());
    }
    let name = match rename {
        Some(rename) => rename.unraw().to_string(),
        None => path.last().expect("it has a segment by now").clone(),
    };
    imports.push(Use {
        name,
        path,
        visibility,
    });
}

impl Modules {
    fn imports(&self, module: usize) -> &[Use] {
        self.modules[module]
            .imports
            .get_or_init(|| self.parse_imports(module))
    }

    fn parse_imports(&self, module: usize) -> Vec<Use> {
        let mut imports = Vec::new();
        for &item in &self.modules[module].uses {
            let visibility = self.items[item].visibility;
            match syn::parse_str(self.text(item)) {
                Ok(syn::Item::Use(parsed)) => {
                    let start = path_start(parsed.leading_colon.is_some());
                    add_leaves(&parsed.tree, start, visibility, &mut imports);
                }
                Ok(syn::Item::ExternCrate(parsed)) => {
                    let name = match &parsed.rename {
                        Some((_, rename)) => rename,
                        None => &parsed.ident,
                    };
                    imports.push(Use {
                        name: name.to_string(),
                        path: vec![String::new(), parsed.ident.to_string()],
                        visibility,
                    });
                }
                // It is rustc's to report.
                _ => {}
            }
        }
        imports
    }

    /// Whether a module has a glob import from a crate whose name starts so.
    pub fn has_glob_from(&self, module: usize, prefix: &str) -> bool {
        self.imports(module)
            .iter()
            .filter(|import| import.is_glob())
            .filter_map(|glob| glob.path.iter().find(|segment| !segment.is_empty()))
            .any(|krate| krate.starts_with(prefix))
    }

    /// Whether a glob from Bevy reaches a module, directly or through the game's own preludes.
    pub fn sees_bevy(&self, module: usize) -> bool {
        let mut seen = vec![module];
        let mut next = 0;
        while let Some(&module) = seen.get(next) {
            next += 1;
            for glob in self
                .imports(module)
                .iter()
                .filter(|import| import.is_glob())
            {
                match self.resolve(module, &glob.path) {
                    Meaning::External(path) if path[0].starts_with("bevy") => return true,
                    Meaning::Module(source) if !seen.contains(&source) => seen.push(source),
                    _ => {}
                }
            }
        }
        false
    }

    /// What a path means when it is written in a module.
    pub fn resolve(&self, module: usize, path: &[String]) -> Meaning {
        self.resolve_from(module, path, &mut Visited::default())
    }

    fn resolve_from(&self, module: usize, path: &[String], visited: &mut Visited) -> Meaning {
        let is_absolute = path.first().is_some_and(String::is_empty);
        let path = if is_absolute { &path[1..] } else { path };
        let Some((first, rest)) = path.split_first() else {
            return Meaning::Module(module);
        };
        let mut meaning = match first.as_str() {
            "crate" => Some(Meaning::Module(self.crate_of(module).root)),
            "self" => Some(Meaning::Module(module)),
            "super" => self.modules[module].parent.map(Meaning::Module),
            _ if is_absolute => self.dependency(module, first),
            _ => self
                .lookup(module, first, Some(module), visited)
                .or_else(|| self.dependency(module, first)),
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

    /// The root of the scanned crate that a module's crate knows by a name.
    fn dependency(&self, module: usize, name: &str) -> Option<Meaning> {
        let dependencies = &self.crate_of(module).description.dependencies;
        let library = dependencies.iter().find(|library| library.name == name)?;
        let krate = self
            .crates
            .iter()
            .find(|krate| krate.description.file == library.file)?;
        Some(Meaning::Module(krate.root))
    }

    /// A name in a module, as the module `viewer` sees it. `None` views from another crate.
    pub fn lookup(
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
        let found = self
            .lookup_defined(module, name, viewer)
            .or_else(|| self.lookup_imported(module, name, viewer, visited))?;
        visited.remove(&key);
        Some(found)
    }

    fn lookup_defined(&self, module: usize, name: &str, viewer: Option<usize>) -> Option<Meaning> {
        let named = self.modules[module].items.get(name)?;
        let item = *named
            .iter()
            .find(|&&item| self.is_item_visible(item, viewer))?;
        Some(match self.items[item].kind {
            ItemKind::Module(inner) => Meaning::Module(inner),
            _ => Meaning::Item(item),
        })
    }

    fn lookup_imported(
        &self,
        module: usize,
        name: &str,
        viewer: Option<usize>,
        visited: &mut Visited,
    ) -> Option<Meaning> {
        let imports = self
            .imports(module)
            .iter()
            .filter(|import| self.is_visible(import.visibility, module, viewer));
        // An import by name hides what a glob brings.
        if let Some(import) = imports.clone().find(|import| import.name == name) {
            return Some(self.resolve_from(module, &import.path, visited));
        }
        // A glob brings what its own module sees, but to another crate only what is public.
        let importer = viewer.and(Some(module));
        for glob in imports.filter(|import| import.is_glob()) {
            let Meaning::Module(source) = self.resolve_from(module, &glob.path, visited) else {
                continue;
            };
            match self.lookup(source, name, importer, visited) {
                // A glob makes nothing more visible than it is.
                Some(Meaning::Item(item)) if !self.is_item_visible(item, viewer) => {}
                Some(found) => return Some(found),
                None => {}
            }
        }
        None
    }

    /// Whether the module `viewer` can see an item. `None` views from another crate.
    pub fn is_item_visible(&self, item: usize, viewer: Option<usize>) -> bool {
        let item = &self.items[item];
        self.is_visible(item.visibility, item.module, viewer)
    }

    fn is_visible(&self, visibility: Visibility, module: usize, viewer: Option<usize>) -> bool {
        let Some(viewer) = viewer else {
            return visibility == Visibility::Public;
        };
        match visibility {
            Visibility::Public => true,
            Visibility::Crate => self.modules[viewer].krate == self.modules[module].krate,
            Visibility::Super => self.modules[module]
                .parent
                .is_some_and(|parent| self.is_within(viewer, parent)),
            Visibility::Private => self.is_within(viewer, module),
        }
    }

    fn is_within(&self, inner: usize, outer: usize) -> bool {
        std::iter::successors(Some(inner), |&module| self.modules[module].parent)
            .any(|module| module == outer)
    }
}
