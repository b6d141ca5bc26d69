//! What a Rust path means, through `mod`, `use` and globs.

use foldhash::HashMap;
use syn::ext::IdentExt;

use super::modules::{ItemKind, Modules, Visibility};

/// How many imports a name is followed through.
const MAX_DEPTH: usize = 512;

/// One name can mean something in each of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    /// Types and modules.
    Types,
    Values,
    Macros,
}

/// What a path leads to.
#[derive(Clone, PartialEq)]
pub(super) enum Meaning {
    /// A type, an alias or a constant.
    Item(usize),
    Module(usize),
    /// Something in no scanned crate, by its path.
    External(Vec<String>),
    /// One of several things, between which a `cfg` chooses that cannot be decided.
    Undecided,
}

/// What a name stands for in a module.
#[derive(Clone)]
pub(super) struct Binding {
    pub meaning: Meaning,
    pub visibility: Visibility,
}

/// One resolution.
#[derive(Default)]
pub(super) struct Search {
    /// The lookups that are done. One that is under way has found nothing, which ends cycles.
    found: HashMap<(usize, String, Namespace), Option<Binding>>,
    depth: usize,
}

/// A path's names, without `r#`. An empty first one is a leading `::`.
pub(super) fn segments(path: &syn::Path) -> Vec<String> {
    let mut names = Vec::new();
    names.extend(path.leading_colon.map(|_| String::new()));
    for segment in &path.segments {
        names.push(segment.ident.unraw().to_string());
    }
    names
}

impl Modules {
    /// What a path means when it is written in a module.
    pub fn resolve(&self, module: usize, path: &[String], namespace: Namespace) -> Meaning {
        self.follow(module, path, namespace, &mut Search::default())
            .unwrap_or_else(Meaning::External)
    }

    /// Fails, with the best path that is known, if a scanned module lacks a name. A macro may have
    /// made it, or a glob from a crate that is not scanned may bring it.
    fn follow(
        &self,
        module: usize,
        path: &[String],
        namespace: Namespace,
        search: &mut Search,
    ) -> Result<Meaning, Vec<String>> {
        let is_absolute = path.first().is_some_and(String::is_empty);
        let path = if is_absolute { &path[1..] } else { path };
        let mut meaning = Meaning::Module(module);
        for (position, name) in path.iter().enumerate() {
            let rest = &path[position..];
            let inner = match meaning {
                Meaning::Module(inner) => inner,
                Meaning::External(known) => return Ok(Meaning::External([&known, rest].concat())),
                Meaning::Undecided => break,
                Meaning::Item(_) => return Err(path.to_vec()),
            };
            let namespace = if rest.len() > 1 {
                Namespace::Types
            } else {
                namespace
            };
            let found = match name.as_str() {
                "crate" => Some(Meaning::Module(self.crate_of(module).root)),
                // `extern crate self as name`
                "self" if is_absolute => Some(Meaning::Module(self.crate_of(module).root)),
                "self" => Some(Meaning::Module(inner)),
                "super" => self.modules[inner].parent.map(Meaning::Module),
                _ if is_absolute && position == 0 => None,
                _ => self
                    .lookup(inner, name, namespace, search)
                    .map(|it| it.meaning),
            };
            meaning = match found {
                Some(found) => found,
                None if position == 0 => self.in_extern_prelude(module, name, namespace, search),
                None => {
                    return Err(match self.bevy_glob(inner, name) {
                        Some(glob) => [glob, rest].concat(),
                        None => path.to_vec(),
                    });
                }
            };
        }
        Ok(meaning)
    }

    /// A name that no module gives: a dependency, or a crate that the root has renamed.
    fn in_extern_prelude(
        &self,
        module: usize,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Meaning {
        let krate = self.crate_of(module);
        let external = Meaning::External(vec![name.to_owned()]);
        if namespace != Namespace::Types {
            return external;
        }
        let mut dependencies = krate.description.dependencies.iter();
        if let Some(library) = dependencies.find(|library| library.name == name)
            && let Some(&found) = self.crate_at.get(&library.file)
        {
            return Meaning::Module(self.crates[found].root);
        }
        let mut imports = self.modules[krate.root]
            .uses
            .get(name)
            .into_iter()
            .flatten();
        let is_renamed_crate =
            imports.any(|it| matches!(&it.leaf.path[..], [start, _] if start.is_empty()));
        match is_renamed_crate.then(|| self.lookup(krate.root, name, namespace, search)) {
            Some(Some(binding)) => binding.meaning,
            _ => external,
        }
    }

    /// What a name stands for in a module, however visible.
    pub fn lookup(
        &self,
        module: usize,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Binding> {
        if !self.declarers.contains_key(name) || search.depth > MAX_DEPTH {
            return None;
        }
        let key = (module, name.to_owned(), namespace);
        if let Some(known) = search.found.get(&key) {
            return known.clone();
        }
        search.found.insert(key.clone(), None);
        search.depth += 1;
        let (mut named, unseen) = self.imported(module, name, namespace, search);
        named.extend(self.defined(module, name, namespace));
        // What is there by name hides what a glob brings.
        let found = self
            .only_one(named)
            .or_else(|| self.globbed(module, name, namespace, search))
            .or(unseen);
        search.depth -= 1;
        search.found.insert(key, found.clone());
        found
    }

    fn defined(&self, module: usize, name: &str, namespace: Namespace) -> Option<Binding> {
        // Twins under `cfg` are each refused where they are used, so the first stands for all.
        for &index in self.modules[module].items.get(name)? {
            let item = &self.items[index];
            let meaning = match (item.kind, namespace) {
                (ItemKind::Module(inner), Namespace::Types) => Meaning::Module(inner),
                (ItemKind::Type | ItemKind::Alias, Namespace::Types)
                | (ItemKind::Const, Namespace::Values) => Meaning::Item(index),
                _ => continue,
            };
            return Some(Binding {
                meaning,
                visibility: item.visibility,
            });
        }
        None
    }

    /// What the imports of a name find; and one that finds nothing, as it may be of another namespace.
    fn imported(
        &self,
        module: usize,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> (Vec<Binding>, Option<Binding>) {
        let mut found = Vec::new();
        let mut unseen = None;
        for import in self.modules[module].uses.get(name).into_iter().flatten() {
            let bind = |meaning| Binding {
                meaning,
                visibility: import.visibility,
            };
            match self.follow(module, &import.leaf.path, namespace, search) {
                // Beside a definition, that can only be a macro or a function.
                Ok(Meaning::External(_)) if self.defined(module, name, namespace).is_some() => {}
                Ok(meaning) => found.push(bind(meaning)),
                Err(path) => unseen = Some(bind(Meaning::External(path))),
            }
        }
        (found, unseen)
    }

    fn globbed(
        &self,
        module: usize,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Binding> {
        let mut found = Vec::new();
        for source in self.glob_sources(module, name) {
            let Some(mut binding) = self.lookup(source, name, namespace, search) else {
                continue;
            };
            if self.is_visible(binding.visibility, Some(module)) {
                // A glob makes nothing more visible than it is.
                let visibility = self.modules[module].globs.sources[&source];
                if self.covers(binding.visibility, visibility) {
                    binding.visibility = visibility;
                }
                found.push(binding);
            }
        }
        // What is not scanned may be of another namespace.
        if found
            .iter()
            .any(|it| !matches!(it.meaning, Meaning::External(_)))
        {
            found.retain(|it| !matches!(it.meaning, Meaning::External(_)));
        }
        self.only_one(found)
    }

    /// Rust allows one binding, so `cfg` has left out all that differ from it.
    fn only_one(&self, bindings: Vec<Binding>) -> Option<Binding> {
        let mut bindings = bindings.into_iter();
        let mut first = bindings.next()?;
        for other in bindings {
            let is_same = match (&first.meaning, &other.meaning) {
                // Such as Bevy's and glam's `Vec3`.
                (Meaning::External(one), Meaning::External(two)) => one.last() == two.last(),
                (one, two) => one == two,
            };
            if !is_same {
                first.meaning = Meaning::Undecided;
            }
            if self.covers(other.visibility, first.visibility) {
                first.visibility = other.visibility;
            }
        }
        Some(first)
    }
}
