//! Decides what a reference means in a fragment, for the binder and for `find`.

use foldhash::{HashMap, HashSet};
use scenebake_core::glam::DVec3;
use scenebake_core::index::Row;
use scenebake_core::rules::Scope;
use scenebake_core::rules::decide::{self, Absence, Decision, Seeker, decide};
use scenebake_core::rules::names::Selection;
use scenebake_core::rules::path::{Hit, Miss, Path};

use super::matches::{FEW, Matches, Memory};
use crate::model::fragment::{Fragment, IdMiss};
use crate::model::value::Reference;
use crate::types::Types;

/// What a reference means, or why it means nothing.
pub enum Finding<'f, 'a> {
    /// Any but a path that only a component keeps from its object.
    Decided(Decision<'a, Row>),
    /// It finds this object, which lacks the component that its field asks for.
    LacksComponent(Row),
    NoSuchId(IdMiss<'f, 'a>),
}

/// The names of a path, where they start, and the component that is asked for.
#[derive(PartialEq, Eq, Hash)]
struct Descent<'a> {
    start: Option<Row>,
    names: &'a str,
    component: Option<&'a str>,
}

/// Searches one fragment. It remembers the searches with many candidates, so that many holders of
/// one text cost little more than one.
pub struct Searcher<'a> {
    types: &'a Types,
    is_scene: bool,
    extern_keys: HashSet<&'a str>,
    names: Memory<'a>,
    paths: HashMap<Descent<'a>, Result<Hit<Row>, Miss<Row>>>,
    /// What the name rule left in the last search, if it came that far.
    pub last_selection: Option<Selection<'a, Row>>,
}

impl<'a> Searcher<'a> {
    pub fn new(types: &'a Types, is_scene: bool, extern_keys: HashSet<&'a str>) -> Self {
        Self {
            types,
            is_scene,
            extern_keys,
            names: Memory::default(),
            paths: HashMap::default(),
            last_selection: None,
        }
    }

    /// What a reference means to a holder, or from the top.
    pub fn find<'f>(
        &mut self,
        tree: &'f Fragment<'a>,
        reference: &Reference<'a>,
        holder: Option<Row>,
    ) -> Finding<'f, 'a> {
        self.last_selection = None;
        let Some(search) = reference.search else {
            return match tree.by_id(reference.text) {
                // In a large scene, a look at the header mostly misses the cache.
                Ok(row)
                    if reference.component.is_none()
                        || tree.header(row).has(self.types, reference.component) =>
                {
                    Finding::Decided(Decision::Bound(row))
                }
                Ok(row) => Finding::LacksComponent(row),
                Err(miss) => Finding::NoSuchId(miss),
            };
        };

        let asked = decide::Reference {
            search,
            text: reference.text,
            rule: reference.rule,
        };
        let mut query = Query {
            searcher: self,
            tree,
            component: reference.component,
        };
        let decision = decide(tree, asked, holder, &mut query);
        if let Decision::Missing(Absence::Path(miss)) = decision
            && !tree.may_hide(miss)
            && let Some(path) = reference.path()
            && let Ok(hit) = path.search(tree, holder, &|_| true)
        {
            return Finding::LacksComponent(hit.target);
        }
        Finding::Decided(decision)
    }

    /// The rows of a selection that have a component, with no holder left out.
    pub fn matches(
        &mut self,
        tree: &Fragment<'a>,
        selection: &Selection<'a, Row>,
        component: Option<&'a str>,
    ) -> &mut Matches {
        let types = self.types;
        self.names.get(tree, selection, component, &|row| {
            tree.header(row).has(types, component)
        })
    }
}

/// One search.
struct Query<'q, 'a> {
    searcher: &'q mut Searcher<'a>,
    tree: &'q Fragment<'a>,
    component: Option<&'a str>,
}

impl<'a> Seeker<'a, Fragment<'a>> for Query<'_, 'a> {
    fn accepts(&self, row: Row) -> bool {
        self.tree
            .header(row)
            .has(self.searcher.types, self.component)
    }

    fn is_open(&self) -> bool {
        !self.searcher.is_scene
    }

    fn is_extern(&self, key: &str) -> bool {
        self.searcher.extern_keys.contains(key)
    }

    fn observe(&mut self, selection: &Selection<'a, Row>) {
        self.searcher.last_selection = Some(*selection);
    }

    fn descend(
        &mut self,
        tree: &Fragment<'a>,
        path: Path<'a>,
        start: Option<Row>,
    ) -> Result<Hit<Row>, Miss<Row>> {
        let types = self.searcher.types;
        let component = self.component;
        let descend = || path.descend(tree, start, &|row| tree.header(row).has(types, component));

        let last = path.names.rsplit('/').next().unwrap_or_default().trim();
        let scope = start.map_or(Scope::Everywhere, Scope::Subtree);
        if last.is_empty() || tree.named(last, scope).len() <= FEW {
            return descend();
        }
        let descent = Descent {
            start,
            names: path.names,
            component,
        };
        *self.searcher.paths.entry(descent).or_insert_with(descend)
    }

    fn has_any(&mut self, tree: &Fragment<'a>, selection: &Selection<'a, Row>) -> bool {
        // A bake knows no players.
        !selection.local && self.pick(tree, selection, None).is_some()
    }

    fn has_several(&mut self, tree: &Fragment<'a>, selection: &Selection<'a, Row>) -> bool {
        let matches = self.searcher.matches(tree, selection, self.component);
        matches.without(selection.except).nth(1).is_some()
    }

    fn pick(
        &mut self,
        tree: &Fragment<'a>,
        selection: &Selection<'a, Row>,
        near: Option<DVec3>,
    ) -> Option<Row> {
        let matches = self.searcher.matches(tree, selection, self.component);
        match near {
            Some(point) => matches.nearest(tree, point, selection.except),
            None => matches.without(selection.except).next(),
        }
    }
}
