//! Who refers to an object, or names a prefab or a scene.

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::{DocumentId, Span};
use scenebake_compiler::model::document::{Field, Role};
use scenebake_compiler::model::fragment::{Attach, Fragment};
use scenebake_compiler::model::lookups::{Binding, Purpose};
use scenebake_compiler::model::value::{Fill, Target};
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error, Location};
use scenebake_core::index::Row;
use serde::Serialize;

use crate::analysis::{Analysis, analyse};
use crate::late::{Late, Naming};
use crate::levels::{LevelsFile, mentions_of};
use crate::tree::{Identity, Tree};

/// A text that means an object or a document.
#[derive(Serialize)]
pub struct Mention {
    /// `reference`, `late`, `override` or `carrier` for an object; `instance`, `layer`, `value`
    /// or `levels` for a document; `constant` for a constant.
    pub kind: &'static str,
    /// The entry in which it has this meaning.
    pub entry: String,
    pub holder: Option<Identity>,
    /// As it is written.
    pub text: String,
    pub location: Location,
}

/// The mentions of one of an entry's objects, or of the entry itself.
pub fn mentions(
    session: &mut Session,
    entry: &str,
    object: Option<&str>,
) -> Result<(Vec<Mention>, Vec<Diagnostic>), Error> {
    let analysed = analyse(session, |analysis| {
        let mut collector = Collector {
            analysis,
            found: Vec::new(),
        };
        match object {
            Some(object) => collector.add_those_of_object(entry, object)?,
            None => collector.add_those_of_document(analysis.document_or_constant(entry)?, entry),
        }
        Ok(collector.found)
    })?;
    let mut mentions = analysed.answer;
    mentions.sort_by(|a, b| (&a.entry, &a.location).cmp(&(&b.entry, &b.location)));
    // A `Repeat` reads one text once for each copy.
    mentions.dedup_by(|a, b| {
        a.holder.is_none()
            && b.holder.is_none()
            && (&a.entry, &a.location) == (&b.entry, &b.location)
    });
    Ok((mentions, analysed.diagnostics))
}

struct Collector<'s, 'a> {
    analysis: &'s Analysis<'a>,
    found: Vec<Mention>,
}

impl<'a> Collector<'_, 'a> {
    fn add(&mut self, kind: &'static str, tree: &Tree<'a>, holder: Option<Row>, span: Span) {
        for node in self.analysis.written(span) {
            self.found.push(Mention {
                kind,
                entry: tree.name.to_owned(),
                holder: holder.map(|row| tree.identity(row)),
                text: node.text().to_owned(),
                location: self.analysis.sources.locate(node.span()),
            });
        }
    }

    /// `name` is how it was asked for, which may be as one row of a constant.
    fn add_those_of_document(&mut self, document: DocumentId, name: &str) {
        let analysis = self.analysis;
        let is_row = analysis
            .catalog
            .constants
            .named(name)
            .is_some_and(|constant| constant.is_row());
        let is_meant = |span| {
            !is_row
                || analysis
                    .node(span)
                    .only_item()
                    .and_then(|text| text.string())
                    .is_some_and(|text| text == name)
        };
        for (tree, span) in analysis
            .uses_of(document)
            .into_iter()
            .filter(|&(_, span)| is_meant(span))
        {
            match tree {
                Some(tree) => self.add("constant", tree, None, span),
                None => self.found.push(Mention {
                    kind: "constant",
                    entry: analysis.sources[span.file].name.clone(),
                    holder: None,
                    text: analysis.node(span).text().to_owned(),
                    location: analysis.sources.locate(span),
                }),
            }
        }

        for tree in self.analysis.trees() {
            for named in &tree.meanings.documents {
                if named.document != document {
                    continue;
                }
                let kind = match Naming::of(named) {
                    Naming::Instance if analysis.sources[named.span.file].site.is_some() => "value",
                    Naming::Instance => "instance",
                    Naming::Layer => "layer",
                    Naming::Value => "value",
                };
                self.add(kind, tree, None, named.span);
            }
        }
        if analysis.catalog.constants.get(document).is_none() {
            self.add_those_in_levels_files(&analysis.sources[document].name);
        }
    }

    fn add_those_in_levels_files(&mut self, prefab: &str) {
        for file in LevelsFile::all(self.analysis) {
            let Some(syntax) = file.syntax() else {
                continue;
            };
            for node in mentions_of(syntax.node(0), prefab) {
                self.found.push(Mention {
                    kind: "levels",
                    entry: file.name.asset.to_owned(),
                    holder: None,
                    text: node.text().to_owned(),
                    location: file.locate(node),
                });
            }
        }
    }

    fn add_those_of_object(&mut self, entry: &str, object: &str) -> Result<(), Error> {
        let tree = self.analysis.entry(entry)?;
        let row = self.analysis.select(tree, object)?;
        self.add_those_in_its_entry(tree, row);
        self.add_those_in_other_entries(tree, row);
        self.add_late_ones(tree, row);
        Ok(())
    }

    /// These are what is left after all patches.
    fn add_those_in_its_entry(&mut self, tree: &Tree<'a>, row: Row) {
        let mut seen = HashSet::default();
        for fill in live_fills(tree.fragment) {
            if let Fill::Reference {
                reference,
                holder,
                target,
            } = fill
                && tree.targets(&target).binary_search(&row).is_ok()
                && seen.insert((reference.span, holder))
            {
                self.add("reference", tree, Some(holder), reference.span);
            }
        }
        for fill in tree.fragment.resources.iter().flat_map(|(_, fills)| fills) {
            if let Fill::Reference {
                reference, target, ..
            } = fill
                && tree.targets(target).contains(&row)
            {
                self.add("reference", tree, None, reference.span);
            }
        }
        self.add_overrides_in_its_entry(tree, row);
    }

    fn add_overrides_in_its_entry(&mut self, tree: &Tree<'a>, row: Row) {
        for statement in self.analysis.statements(tree, row) {
            if statement.written.role == Role::Patch
                && let Some(at) = statement.get(Field::At)
            {
                self.add("override", tree, None, at.span());
            }
        }
        for binding in &tree.meanings.bindings {
            // A patch has its `at` among the row's statements, above.
            let statement = tree.statement_around(binding.reference.span);
            let is_listed = statement.is_some_and(|statement| {
                statement.written.role == Role::Patch
                    && statement
                        .get(Field::At)
                        .is_some_and(|at| at.span() == binding.reference.span)
            });
            if binding.purpose == Purpose::Override
                && !is_listed
                && Self::means_copy(tree, binding, row)
            {
                self.add("override", tree, None, binding.reference.span);
            }
        }
        for instance in &tree.fragment.instances {
            if instance.attach == Attach::CarriedBy(row) {
                self.add("carrier", tree, Some(instance.row), instance.attach_span);
            }
        }
    }

    /// Whether an override of `tree` has found the member that one of its rows stands for.
    fn means_copy(tree: &Tree<'a>, binding: &Binding<'a>, row: Row) -> bool {
        let Some(original) = tree.replaced(row).or(tree.original(row)) else {
            return false;
        };
        let instantiator = tree.statement_around(tree.fragment.header(original.placement.row).span);
        let (document, meant) = if binding.tree == tree.fragment.document {
            (binding.tree, Some(row))
        } else {
            original.placement.prefab.in_document(original.row)
        };
        instantiator
            .is_some_and(|instantiator| instantiator.node().span().contains(binding.reference.span))
            && binding.tree == document
            && matches!(binding.target, Target::Row(target) if Some(target) == meant)
    }

    fn add_those_in_other_entries(&mut self, tree: &Tree<'a>, row: Row) {
        // Many holders can share one long list, which is searched once.
        let mut lists = HashMap::default();
        for other in self.analysis.trees() {
            if std::ptr::eq(other, tree) {
                continue;
            }
            for binding in &other.meanings.bindings {
                let is_mention = match binding.target {
                    Target::List(list) => *lists
                        .entry((binding.tree, list))
                        .or_insert_with(|| self.finds_copy(binding, tree, row)),
                    Target::Row(_) | Target::Open => self.finds_copy(binding, tree, row),
                };
                if !is_mention {
                    continue;
                }
                let span = binding.reference.span;
                match binding.purpose {
                    Purpose::Reference => self.add("reference", other, binding.holder, span),
                    Purpose::Override => self.add("override", other, None, span),
                    Purpose::Carrier => self.add("carrier", other, None, span),
                }
            }
        }
    }

    fn add_late_ones(&mut self, tree: &Tree<'a>, row: Row) {
        let late = Late::new(self.analysis);
        for binding in late.bindings() {
            let foreseen = late.foresee(binding);
            if foreseen
                .iter()
                .any(|bound| self.finds_copy(bound, tree, row))
            {
                let other = &self.analysis[binding.tree];
                self.add("late", other, binding.holder, binding.reference.span);
            }
        }
    }

    /// Whether one of a binding's targets is this row of `tree`, or a copy of it.
    fn finds_copy(&self, binding: &Binding<'a>, tree: &Tree<'a>, row: Row) -> bool {
        let other = &self.analysis[binding.tree];
        other
            .targets(&binding.target)
            .iter()
            .flat_map(|&target| self.analysis.originals(other, target))
            .any(|(owner, original)| std::ptr::eq(owner, tree) && original == row)
    }
}

/// The fills of components and instance properties, with those of the arguments and defaults that
/// they use.
fn live_fills<'a>(fragment: &Fragment<'a>) -> Vec<Fill<'a>> {
    let mut fills = fragment.fills.clone();
    let mut seen = HashSet::default();
    let mut next = 0;
    while let Some(&fill) = fills.get(next) {
        if let Some(argument) = fragment.argument_of(fill)
            && seen.insert(argument)
        {
            fills.extend(fragment.fills_of(fragment.arguments[argument.place()]));
        }
        next += 1;
    }
    fills
}
