//! Binds a fragment's open references, by the rules that the running game uses.
//!
//! It needs every object to have its fields. It leaves each reference bound, open because it leaves
//! a prefab or names one of `extern_keys`, or reported.

mod assumptions;
mod matches;
pub mod search;

use foldhash::{HashMap, HashSet};
use scenebake_core::index::Row;
use scenebake_core::rules::decide::{Absence, Decision};
use scenebake_core::rules::names::Selection;

use super::check::Checker;
use crate::diagnostics::{Code, Problem};
use crate::model::explain::{self, Explanation};
use crate::model::fragment::{Fragment, IdMiss};
use crate::model::lookups::{Binding, Purpose};
use crate::model::value::{Fill, ListIndex, Reference, Target};
use crate::threads;
use search::{Finding, Searcher};

/// With fewer references than this, threads cost more than they save.
const MANY_REFERENCES: usize = 4096;

/// How many candidates an ambiguous reference's error shows.
const CANDIDATES_SHOWN: usize = 5;

/// A reference that found nothing, which another layer may explain.
pub struct Unresolved<'a> {
    /// Its place among the document's problems.
    pub problem: usize,
    pub reference: &'a Reference<'a>,
}

struct Binder<'b, 'a> {
    check: &'b mut Checker<'a>,
    searcher: Searcher<'a>,
    lists: Lists,
    unresolved: Vec<Unresolved<'a>>,
}

/// The results of `All` and `Every`. Equal ones are stored once.
struct Lists {
    all: Vec<Vec<Row>>,
    numbers: HashMap<Vec<Row>, ListIndex>,
    rows_stored: u64,
}

/// Which references are bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    All,
    /// A search has to see what all mods have made of a document, but an id means what it did where it was written.
    Ids,
}

pub fn bind<'a>(
    tree: &mut Fragment<'a>,
    check: &mut Checker<'a>,
    extent: Extent,
) -> Vec<Unresolved<'a>> {
    let context = check.context;
    let extern_keys = HashSet::from_iter(tree.extern_keys.iter().copied());
    let new_searcher = || Searcher::new(context.types, context.is_scene, extern_keys.clone());
    let is_due = |reference: &Reference<'_>| extent == Extent::All || reference.search.is_none();
    // The tools want a note of each search, which threads would not take.
    if !context.config.keeps_meanings && extent == Extent::All {
        bind_plain_ones(tree, new_searcher);
    }

    let searcher = new_searcher();
    let lists = Lists {
        all: std::mem::take(&mut tree.lists),
        numbers: HashMap::default(),
        rows_stored: 0,
    };
    let mut binder = Binder {
        check,
        searcher,
        lists,
        unresolved: Vec::new(),
    };

    for index in 0..tree.fills.len() + tree.argument_fills.len() {
        if let Fill::Reference {
            reference,
            holder,
            target: Target::Open,
        } = *tree.fill_mut(index)
            && is_due(reference)
        {
            *tree.fill_mut(index) = binder.bind(tree, reference, Some(holder));
        }
    }
    let mut resources = std::mem::take(&mut tree.resources);
    for fill in resources.iter_mut().flat_map(|(_, fills)| fills) {
        if let Fill::Reference {
            reference,
            target: Target::Open,
            ..
        } = *fill
            && is_due(reference)
        {
            *fill = binder.bind_in_resource(tree, reference);
        }
    }
    tree.resources = resources;
    tree.lists = binder.lists.all;
    if extent == Extent::All {
        assumptions::check(tree, &mut binder.check.problems);
    }
    binder.unresolved
}

/// Binds the references that simply find their object, on all threads. The rest are left to the binder.
fn bind_plain_ones<'a>(tree: &mut Fragment<'a>, new_searcher: impl Fn() -> Searcher<'a> + Sync) {
    let mut all = [
        std::mem::take(&mut tree.fills),
        std::mem::take(&mut tree.argument_fills),
    ];
    for fills in all.iter_mut().filter(|fills| fills.len() > MANY_REFERENCES) {
        // Each searcher has to learn what the others know, so there are few.
        let share = fills.len().div_ceil(2 * threads::count());
        threads::map(fills.chunks_mut(share), |fills| {
            let mut searcher = new_searcher();
            for fill in fills {
                if let Fill::Reference {
                    reference,
                    holder,
                    target: target @ Target::Open,
                } = fill
                    && let Finding::Decided(Decision::Bound(row)) =
                        searcher.find(tree, reference, Some(*holder))
                {
                    *target = Target::Row(row);
                }
            }
        });
    }
    [tree.fills, tree.argument_fills] = all;
}

impl<'a> Binder<'_, 'a> {
    fn bind(
        &mut self,
        tree: &Fragment<'a>,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
    ) -> Fill<'a> {
        let Some(target) = self.target(tree, reference, holder) else {
            self.check.record(|meanings| {
                meanings
                    .faults
                    .extend(holder.map(|holder| (reference.span, holder)));
            });
            return Fill::Missing;
        };
        let binding = Binding {
            reference,
            purpose: Purpose::Reference,
            tree: tree.document,
            holder,
            target,
        };
        self.check
            .record(|meanings| meanings.bindings.push(binding));
        Fill::Reference {
            reference,
            holder: holder.unwrap_or(Row::FIRST),
            target,
        }
    }

    /// A resource is on no object, so its references are searched for from the top, and none is bound late.
    fn bind_in_resource(&mut self, tree: &Fragment<'a>, reference: &'a Reference<'a>) -> Fill<'a> {
        let fill = self.bind(tree, reference, None);
        if matches!(
            fill,
            Fill::Reference {
                target: Target::Open,
                ..
            }
        ) {
            self.check.problems.add(
                Code::Resource,
                reference.span,
                "a resource can refer only to objects of its own scene",
            );
            return Fill::Missing;
        }
        fill
    }

    /// `None` after an error, here or earlier.
    fn target(
        &mut self,
        tree: &Fragment<'a>,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
    ) -> Option<Target> {
        match self.searcher.find(tree, reference, holder) {
            Finding::Decided(Decision::Bound(row)) => return Some(Target::Row(row)),
            Finding::Decided(Decision::Late) => return Some(Target::Open),
            Finding::Decided(Decision::List(selection)) => {
                return Some(Target::List(self.list(tree, reference, holder, selection)));
            }
            Finding::Decided(Decision::Tied { target, other }) => {
                self.report_tie(tree, reference, holder, [target, other]);
                return Some(Target::Row(target));
            }
            Finding::Decided(Decision::Ambiguous(selection)) => {
                self.report_ambiguity(tree, reference, holder, &selection);
            }
            Finding::Decided(Decision::Missing(absence)) => {
                self.report_absence(tree, reference, holder, absence);
            }
            Finding::LacksComponent(row) => self.check.lacks_component(reference, tree.header(row)),
            Finding::NoSuchId(IdMiss::Opaque) => {}
            Finding::NoSuchId(IdMiss::Removed) => {
                let message = "the object with this id is removed".to_owned();
                self.report(tree, Code::RemovedTarget, reference, holder, message);
            }
            Finding::NoSuchId(miss) => {
                let why = explain::id_miss(&self.check.problems, &miss);
                self.report_unresolved(tree, reference, holder, why);
            }
        }
        None
    }

    /// The number of the list that has a selection's rows.
    fn list(
        &mut self,
        tree: &Fragment<'a>,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
        selection: Option<Selection<'a, Row>>,
    ) -> ListIndex {
        let limit = self.check.context.config.limits.objects;
        // Past the limit the bake has failed, and more rows would only take memory.
        let (Some(selection), true) = (selection, self.lists.rows_stored <= limit) else {
            return self.lists.store(Vec::new());
        };
        let matches = self.searcher.matches(tree, &selection, reference.component);
        let is_shared = selection
            .except
            .is_none_or(|holder| matches.rows.binary_search(&holder).is_err());
        if is_shared && let Some(list) = matches.list {
            return list;
        }

        let list = self
            .lists
            .store(matches.without(selection.except).collect());
        if is_shared {
            matches.list = Some(list);
        }
        if self.lists.rows_stored > limit {
            let message =
                format!("lists like this one hold more than the `objects` limit of {limit}");
            self.report(tree, Code::Limit, reference, holder, message);
        }
        list
    }

    /// Reports a fault of a reference, once however often its prefab is placed.
    fn report(
        &mut self,
        tree: &Fragment<'a>,
        code: Code,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
        message: String,
    ) -> Option<&mut Problem> {
        self.check.record(|meanings| {
            meanings
                .faults
                .extend(holder.map(|holder| (reference.span, holder)));
        });
        let problems = &mut self.check.problems;
        if !problems.is_first(code, reference.span) {
            return None;
        }
        if code == Code::Unresolved {
            self.unresolved.push(Unresolved {
                problem: problems.list.len(),
                reference,
            });
        }
        let wants_trace = problems.wants_hints() && reference.span.file != tree.document;
        let problem = problems.add(code, reference.span, message);
        if let Some(holder) = holder.filter(|_| wants_trace) {
            tree.trace(problem, holder, reference.span.file);
        }
        Some(problem)
    }

    fn report_tie(
        &mut self,
        tree: &Fragment<'a>,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
        [used, other]: [Row; 2],
    ) {
        let message = format!(
            "`{}` matches several objects at the same depth",
            reference.text
        );
        if let Some(problem) = self.report(tree, Code::Tie, reference, holder, message) {
            problem
                .note(tree.header(used).span, "this one is used")
                .note(tree.header(other).span, "this one matches too")
                .hint("lengthen the path, or use an `Id`");
        }
    }

    fn report_ambiguity(
        &mut self,
        tree: &Fragment<'a>,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
        selection: &Selection<'a, Row>,
    ) {
        let matches = self.searcher.matches(tree, selection, reference.component);
        let candidates: Vec<_> = matches
            .without(selection.except)
            .take(CANDIDATES_SHOWN)
            .collect();
        let message = format!("several objects answer to `{}`", reference.text);
        if let Some(problem) = self.report(tree, Code::Ambiguous, reference, holder, message) {
            problem.hint(explain::AMBIGUOUS);
            for row in candidates {
                problem.note(
                    tree.header(row).span,
                    format!("it could be `{}`", tree.path_of(row)),
                );
            }
        }
    }

    /// Says nothing where an earlier error may have cost the tree the very object.
    fn report_absence(
        &mut self,
        tree: &Fragment<'a>,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
        absence: Absence<Row>,
    ) {
        let is_explained = match absence {
            Absence::Path(miss) => tree.may_hide(miss),
            Absence::Name => tree.hides_objects(holder.filter(|_| reference.rule.inside_only)),
            Absence::Syntax(_) => unreachable!("the checker lets no wrong path through"),
        };
        if !is_explained {
            let why = explain::absence(&self.check.problems, tree, reference, holder, absence);
            self.report_unresolved(tree, reference, holder, why);
        }
    }

    fn report_unresolved(
        &mut self,
        tree: &Fragment<'a>,
        reference: &'a Reference<'a>,
        holder: Option<Row>,
        Explanation { message, hint }: Explanation,
    ) {
        if let Some(problem) = self.report(tree, Code::Unresolved, reference, holder, message) {
            problem.maybe_hint(hint);
        }
    }
}

impl Lists {
    fn store(&mut self, rows: Vec<Row>) -> ListIndex {
        *self.numbers.entry(rows).or_insert_with_key(|rows| {
            self.rows_stored += rows.len() as u64;
            self.all.push(rows.clone());
            ListIndex::at(self.all.len() - 1)
        })
    }
}
