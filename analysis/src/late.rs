//! References that only the running game binds, and what can be told of them beforehand.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::model::lookups::Binding;
use scenebake_compiler::model::value::Target;
use scenebake_core::index::Row;
use scenebake_core::rules::path::Path;

use crate::analysis::{Analysis, Tree};

pub(super) struct Late<'s, 'a> {
    analysis: &'s Analysis<'a>,
    /// The references that are open in a document, each once for it, with whether the game is taken to bind them there.
    pub open: Vec<(Binding<'a>, bool)>,
    /// Each scene that has layers, with them.
    families: Vec<Vec<DocumentId>>,
    hosts: RefCell<HashMap<(DocumentId, String), Vec<DocumentId>>>,
}

impl<'s, 'a> Late<'s, 'a> {
    /// A prefab is taken to be spawned if a `PrefabRef` names it, or nothing places it.
    pub fn new(analysis: &'s Analysis<'a>) -> Self {
        let named = |tree: &'s Tree<'a>, kind| {
            tree.meanings
                .documents
                .iter()
                .filter(move |it| it.is_scene == kind)
                .map(|it| it.document)
        };
        let [placed, by_value] = [Some(false), None]
            .map(|kind| HashSet::from_iter(analysis.trees().flat_map(|it| named(it, kind))));
        let is_open = |it: &Binding<'_>| matches!(it.target, Target::Open);
        let all = || analysis.trees().flat_map(|tree| &tree.meanings.bindings);
        let settled = HashSet::from_iter(
            all()
                .filter(|it| analysis[it.tree].is_scene || !is_open(it))
                .map(|it| it.reference.span),
        );
        let is_spawned = |it: &Binding<'_>| {
            by_value.contains(&it.tree)
                || !placed.contains(&it.tree)
                || !settled.contains(&it.reference.span)
        };
        let mut seen = HashSet::default();
        let open = all()
            .filter(|it| is_open(it) && seen.insert((it.tree, it.reference.span)))
            .map(|it| (*it, is_spawned(it)))
            .collect();
        let family = |scene: &'s Tree<'a>| {
            Vec::from_iter(named(scene, Some(true)).chain([scene.fragment.document]))
        };
        let families = analysis
            .trees()
            .map(family)
            .filter(|it| it.len() > 1)
            .collect();
        Self {
            analysis,
            open,
            families,
            hosts: RefCell::default(),
        }
    }

    pub fn bindings(&self) -> impl Iterator<Item = Binding<'a>> {
        self.open.iter().filter(|it| it.1).map(|it| it.0)
    }

    /// Where a document finds a key from outside: in the scenes that load with it, else in any scene, else in a prefab.
    pub fn hosts(&self, document: DocumentId, key: &str) -> Vec<DocumentId> {
        let find = || {
            let holders = self
                .analysis
                .trees()
                .filter(|it| it.fragment.keys.contains_key(key));
            let mut hosts = Vec::from_iter(
                holders
                    .map(|it| it.fragment.document)
                    .filter(|&it| it != document),
            );
            let loads_with = |host: &DocumentId| {
                self.families
                    .iter()
                    .any(|it| it.contains(host) && it.contains(&document))
            };
            for prefers in [
                &(|host: &DocumentId| self.analysis[*host].is_scene)
                    as &dyn Fn(&DocumentId) -> bool,
                &loads_with,
            ] {
                if hosts.iter().any(prefers) {
                    hosts.retain(prefers);
                }
            }
            hosts
        };
        self.hosts
            .borrow_mut()
            .entry((document, key.to_owned()))
            .or_insert_with(find)
            .clone()
    }

    /// A late path from a key, in each host of the key. It stays open where the rest of the path finds nothing yet.
    pub fn foresee(&self, late: Binding<'a>) -> Vec<Binding<'a>> {
        let Some(path @ Path { key: Some(key), .. }) = late.reference.path() else {
            return Vec::new();
        };
        let search = |host: DocumentId| {
            let (fragment, types) = (self.analysis[host].fragment, self.analysis.types);
            let found = path.search(fragment, None, &|row| {
                fragment.header(row).has(types, late.reference.component)
            });
            Binding {
                tree: host,
                holder: Row::FIRST,
                target: found.map_or(Target::Open, |hit| Target::Row(hit.target)),
                ..late
            }
        };
        self.hosts(late.tree, key).into_iter().map(search).collect()
    }
}
