//! The texts that mean an entry or its objects, beside the references in its own components.

use foldhash::HashMap;
use scenebake_compiler::Location;
use scenebake_compiler::diagnostics::{DocumentId, Span};
use scenebake_compiler::model::document::{Field, Role};
use scenebake_compiler::model::lookups::{Binding, Purpose};
use scenebake_core::index::Row;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::late::{Late, Naming};
use crate::tree::Tree;

/// How many are kept for one object, and how many of a list's objects get one.
const MOST_MENTIONS: usize = 1000;

#[derive(Serialize)]
pub(super) struct ShownMention {
    /// As `refs` has it.
    kind: &'static str,
    entry: String,
    /// The object of that entry which it is written on.
    holder: Option<u32>,
    location: Location,
}

/// By document, and by row unless the document itself is meant.
#[derive(Default)]
pub(super) struct Mentions(HashMap<(DocumentId, Option<Row>), Vec<ShownMention>>);

impl Mentions {
    pub fn of<'a>(analysis: &'a Analysis<'a>, late: &Late<'_, 'a>) -> Self {
        let mut all = Self::default();
        for tree in analysis.trees() {
            let placements = tree.fragment.instances.iter();
            let placers: HashMap<_, _> = placements
                .filter_map(|it| Some((it.site?, it.row)))
                .collect();
            for named in &tree.meanings.documents {
                let kind = match Naming::of(named) {
                    Naming::Instance => "instance",
                    Naming::Layer => "layer",
                    Naming::Value => "value",
                };
                let statement = tree.statement_around(named.span).map(|it| it.node().head());
                let holder = placers
                    .get(&named.span)
                    .or(statement.and_then(|head| placers.get(&head)));
                all.add(
                    analysis,
                    (named.document, None),
                    kind,
                    (tree, holder.copied()),
                    named.span,
                );
            }
            for binding in &tree.meanings.bindings {
                let (kind, holder) = match binding.purpose {
                    Purpose::Reference => ("reference", binding.holder),
                    Purpose::Override => ("override", None),
                    Purpose::Carrier => ("carrier", None),
                };
                all.add_targets(analysis, binding, kind, (tree, holder));
            }
            all.add_patches(analysis, tree);
        }
        for binding in late.bindings() {
            for bound in late.foresee(binding) {
                all.add_targets(
                    analysis,
                    &bound,
                    "late",
                    (&analysis[binding.tree], binding.holder),
                );
            }
        }
        all
    }

    /// An `at` finds a row of the prefab, and so means that row's copy in its own entry too.
    fn add_patches<'a>(&mut self, analysis: &Analysis<'a>, tree: &Tree<'a>) {
        if tree.fragment.placements.is_empty() {
            return;
        }
        for row in tree.fragment.rows() {
            let patches = analysis
                .statements(tree, row)
                .filter(|it| it.written.role == Role::Patch);
            for at in patches.filter_map(|patch| patch.get(Field::At)) {
                self.add(
                    analysis,
                    (tree.fragment.document, Some(row)),
                    "override",
                    (tree, None),
                    at.span(),
                );
            }
        }
    }

    fn add_targets<'a>(
        &mut self,
        analysis: &Analysis<'a>,
        binding: &Binding<'a>,
        kind: &'static str,
        from: (&Tree<'a>, Option<Row>),
    ) {
        let searched = &analysis[binding.tree];
        for &target in searched.targets(&binding.target).iter().take(MOST_MENTIONS) {
            for (owner, row) in analysis.originals(searched, target) {
                if kind != "reference" || !std::ptr::eq(owner, from.0) {
                    self.add(
                        analysis,
                        (owner.fragment.document, Some(row)),
                        kind,
                        from,
                        binding.reference.span,
                    );
                }
            }
        }
    }

    fn add(
        &mut self,
        analysis: &Analysis<'_>,
        meant: (DocumentId, Option<Row>),
        kind: &'static str,
        (tree, holder): (&Tree<'_>, Option<Row>),
        span: Span,
    ) {
        let list = self.0.entry(meant).or_default();
        if list.len() < MOST_MENTIONS {
            list.push(ShownMention {
                kind,
                entry: tree.name.to_owned(),
                holder: holder.map(|row| tree.index(row)),
                location: analysis.sources.locate(span),
            });
        }
    }

    pub fn take(&mut self, tree: &Tree<'_>, row: Option<Row>) -> Vec<ShownMention> {
        self.0
            .remove(&(tree.fragment.document, row))
            .unwrap_or_default()
    }
}
