//! The next piece of a reference, by what the bake's own search reaches from its holder.

use std::collections::BTreeSet;

use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::fragment::{Fragment, Id};
use scenebake_compiler::model::value::Reference;
use scenebake_compiler::passes::bind::search::{Finding, Searcher};
use scenebake_compiler::passes::check::form;
use scenebake_compiler::types::Types;
use scenebake_core::index::Row;
use scenebake_core::rules::decide::Decision;
use scenebake_core::rules::{Hierarchy, Search};
use scenebake_core::schema::NameRule;

use super::expect::Guide;

/// How many candidates are tried. An editor asks again as more is typed.
const MOST_CANDIDATES: usize = 300;

/// A reference that is being typed.
#[derive(Clone, Copy)]
pub struct Seeker<'s> {
    pub types: &'s Types,
    pub fragment: &'s Fragment<'s>,
    pub holder: Row,
    /// `None` is an `Id`.
    pub search: Option<Search>,
    pub rule: NameRule,
    pub component: Option<&'s str>,
}

/// The member of a prefab that the reference `piece` means.
pub fn member(guide: &Guide<'_>, prefab: &Fragment<'_>, piece: usize) -> Option<Row> {
    let sketch = guide.sketch;
    let (search, text) = match sketch.pieces[piece].items.first() {
        Some(item) => (form(sketch.name(piece))?, item.value?),
        None => (Some(Search::Path), piece),
    };
    Seeker::of_member(guide.session.types(), prefab, search).find(&sketch.string(text)?)
}

impl<'s> Seeker<'s> {
    pub fn of_member(types: &'s Types, fragment: &'s Fragment<'s>, search: Option<Search>) -> Self {
        Self {
            types,
            fragment,
            holder: Row::FIRST,
            search,
            rule: NameRule::default(),
            component: None,
        }
    }

    /// The object that a text finds, or the first of those.
    pub fn find(self, text: &str) -> Option<Row> {
        let reference = Reference {
            span: Span::default(),
            search: self.search.map(|search| {
                if search.is_list() {
                    Search::First
                } else {
                    search
                }
            }),
            text: text.trim(),
            rule: self.rule,
            component: self.component,
        };
        let mut searcher = Searcher::new(self.types, true, foldhash::HashSet::default());
        match searcher.find(self.fragment, &reference, Some(self.holder)) {
            Finding::Decided(Decision::Bound(row) | Decision::Tied { target: row, .. }) => {
                Some(row)
            }
            _ => None,
        }
    }

    /// The pieces that can follow `done`, which ends in `/` unless it is empty, and that contain
    /// `typed`. One that only leads on to a fitting object ends in `/`.
    pub fn pieces(self, done: &str, typed: &str, goes_up: bool) -> Vec<(String, Row)> {
        let any = Self {
            component: None,
            ..self
        };
        let base = match done.strip_suffix('/') {
            Some(base) => any.find(base),
            None => Some(self.holder),
        };
        let Some(base) = base else {
            return Vec::new();
        };
        let candidates = match self.search {
            None => self.ids(done, base),
            Some(Search::Path) => self.steps(done, base, goes_up),
            Some(_) => self.names(self.fragment.rows()),
        };
        let typed = typed.to_lowercase();
        let matching = candidates
            .into_iter()
            .filter(|piece| piece.to_lowercase().contains(&typed));
        let mut found = Vec::new();
        for piece in matching.take(MOST_CANDIDATES) {
            let text = format!("{done}{piece}");
            if let Some(row) = self.find(&text) {
                found.push((piece, row));
            } else if let Some(row) = any.find(&text).filter(|&row| self.leads_on(&piece, row)) {
                found.push((piece + "/", row));
            }
        }
        found
    }

    fn leads_on(self, piece: &str, row: Row) -> bool {
        let fits = |below| self.fragment.header(below).has(self.types, self.component);
        matches!(self.search, None | Some(Search::Path))
            && (piece == ".." || self.below(row).any(fits))
    }

    fn below(self, row: Row) -> impl Iterator<Item = Row> {
        (row.place() + 1..self.fragment.object(row).end.place()).map(Row::at)
    }

    fn names(self, rows: impl Iterator<Item = Row>) -> BTreeSet<String> {
        let names: foldhash::HashSet<_> = rows.map(|row| self.fragment.header(row).name).collect();
        names
            .into_iter()
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    }

    fn steps(self, done: &str, base: Row, goes_up: bool) -> BTreeSet<String> {
        let mut steps = self.names(self.below(base));
        if !goes_up {
            return steps;
        }
        // The grammar, which the search knows, leaves out those that come too late in a path.
        steps.insert("..".to_owned());
        for name in self.names(self.fragment.lineage(base).skip(1)) {
            steps.insert(format!("P:{name}"));
        }
        if done.is_empty() {
            steps.extend(self.fragment.keys.keys().map(|key| format!("G:{key}")));
        }
        steps
    }

    /// Those of the document, or of the prefab that `base` is an instance of, and of their bases.
    fn ids(self, done: &str, base: Row) -> BTreeSet<String> {
        let mut fragment = self.fragment;
        if !done.is_empty() {
            let mut row = base;
            loop {
                let started = fragment
                    .placements
                    .partition_point(|placement| placement.row <= row);
                let mut around = fragment.placements[..started].iter().rev();
                let inner = around.find_map(|it| {
                    Some((it, it.prefab.rows().find(|&own| it.map(own) == Some(row))?))
                });
                let Some((placement, original)) = inner else {
                    return BTreeSet::new();
                };
                (fragment, row) = (placement.prefab, original);
                if row == Row::FIRST {
                    break;
                }
            }
        }
        let spell = |id: &Id<'_>| match id {
            Id::Label(label) => (*label).to_owned(),
            Id::Uuid(guid) => guid.to_string(),
        };
        fragment.ids.all().iter().map(spell).collect()
    }
}
