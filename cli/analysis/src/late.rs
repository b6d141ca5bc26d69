//! References that only the running game binds, and what can be told of them beforehand.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::{DocumentId, Span};
use scenebake_compiler::model::lookups::{Binding, NamedDocument};
use scenebake_compiler::model::value::Target;
use scenebake_core::index::Row;
use scenebake_core::rules::path::Path;

use crate::analysis::Analysis;
use scenebake_compiler::import::DocumentKind;

/// What a document is named as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Instance,
    Layer,
    /// A `PrefabRef`, a `DataRef` or the base of data.
    Value,
}

impl Naming {
    pub fn of(named: &NamedDocument) -> Self {
        match named.wanted {
            Some(DocumentKind::Scene) => Naming::Layer,
            Some(DocumentKind::Data) | None => Naming::Value,
            Some(_) => Naming::Instance,
        }
    }
}

/// A reference that has no target in a document.
pub(crate) struct Open<'a> {
    pub binding: Binding<'a>,
    /// Whether the game is taken to bind it there, rather than a document that places this one.
    pub is_spawned: bool,
}

pub(crate) struct Late<'s, 'a> {
    analysis: &'s Analysis<'a>,
    /// Each reference once for each document in which it is open.
    pub open: Vec<Open<'a>>,
    /// Each scene that has layers, with them.
    families: Vec<Vec<DocumentId>>,
    hosts: RefCell<HashMap<(DocumentId, String), Vec<DocumentId>>>,
}

impl<'s, 'a> Late<'s, 'a> {
    pub fn new(analysis: &'s Analysis<'a>) -> Self {
        Self {
            analysis,
            open: open_references(analysis),
            families: families(analysis),
            hosts: RefCell::default(),
        }
    }

    /// Those that the game is taken to bind.
    pub fn bindings(&self) -> impl Iterator<Item = Binding<'a>> {
        let spawned = self.open.iter().filter(|open| open.is_spawned);
        spawned.map(|open| open.binding)
    }

    /// Where a document finds a key from outside: in the scenes that load with it, else in any
    /// scene, else in a prefab.
    pub fn hosts(&self, document: DocumentId, key: &str) -> Vec<DocumentId> {
        let mut known = self.hosts.borrow_mut();
        let hosts = known
            .entry((document, key.to_owned()))
            .or_insert_with(|| self.find_hosts(document, key));
        hosts.clone()
    }

    fn find_hosts(&self, document: DocumentId, key: &str) -> Vec<DocumentId> {
        let mut hosts = Vec::new();
        for tree in self.analysis.trees() {
            if tree.fragment.document != document && tree.fragment.keys.contains_key(key) {
                hosts.push(tree.fragment.document);
            }
        }
        prefer(&mut hosts, |&host| self.analysis[host].is_scene);
        prefer(&mut hosts, |&host| self.load_together(host, document));
        hosts
    }

    fn load_together(&self, one: DocumentId, other: DocumentId) -> bool {
        let mut families = self.families.iter();
        families.any(|family| family.contains(&one) && family.contains(&other))
    }

    /// A late path from a key, in each host of the key. It stays open where the rest of the path
    /// finds nothing yet.
    pub fn foresee(&self, late: Binding<'a>) -> Vec<Binding<'a>> {
        let Some(path @ Path { key: Some(key), .. }) = late.reference.path() else {
            return Vec::new();
        };
        let types = self.analysis.types;
        let mut foreseen = Vec::new();
        for host in self.hosts(late.tree, key) {
            let fragment = self.analysis[host].fragment;
            let accepts = |row| fragment.header(row).has(types, late.reference.component);
            let found = path.search(fragment, None, &accepts);
            foreseen.push(Binding {
                tree: host,
                // A path from a key is the same from any holder.
                holder: Some(Row::FIRST),
                target: found.map_or(Target::Open, |hit| Target::Row(hit.target)),
                ..late
            });
        }
        foreseen
    }
}

/// Keeps only the preferred ones, if there are any.
fn prefer(hosts: &mut Vec<DocumentId>, is_preferred: impl Fn(&DocumentId) -> bool) {
    if hosts.iter().any(&is_preferred) {
        hosts.retain(is_preferred);
    }
}

pub(crate) fn is_open(binding: &Binding<'_>) -> bool {
    matches!(binding.target, Target::Open)
}

fn open_references<'a>(analysis: &Analysis<'a>) -> Vec<Open<'a>> {
    let placed = named_as(analysis, Naming::Instance);
    let named_by_value = named_as(analysis, Naming::Value);
    let bindings = analysis.trees().flat_map(|tree| &tree.meanings.bindings);
    // The references that some document binds, or that reach a scene.
    let settled: HashSet<Span> = bindings
        .clone()
        .filter(|binding| analysis[binding.tree].is_scene || !is_open(binding))
        .map(|binding| binding.reference.span)
        .collect();

    let mut seen = HashSet::default();
    let mut open = Vec::new();
    for &binding in bindings {
        let span = binding.reference.span;
        if is_open(&binding) && seen.insert((binding.tree, span)) {
            // A prefab is taken to be spawned if a `PrefabRef` names it, or nothing places it.
            let is_spawned = named_by_value.contains(&binding.tree)
                || !placed.contains(&binding.tree)
                || !settled.contains(&span);
            open.push(Open {
                binding,
                is_spawned,
            });
        }
    }
    open
}

fn named_as(analysis: &Analysis<'_>, naming: Naming) -> HashSet<DocumentId> {
    analysis
        .trees()
        .flat_map(|tree| &tree.meanings.documents)
        .filter(|named| Naming::of(named) == naming)
        .map(|named| named.document)
        .collect()
}

fn families(analysis: &Analysis<'_>) -> Vec<Vec<DocumentId>> {
    let mut families = Vec::new();
    for scene in analysis.trees() {
        let mut family = vec![scene.fragment.document];
        for named in &scene.meanings.documents {
            if Naming::of(named) == Naming::Layer {
                family.push(named.document);
            }
        }
        if family.len() > 1 {
            families.push(family);
        }
    }
    families
}
