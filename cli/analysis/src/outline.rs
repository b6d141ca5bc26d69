//! An entry's hierarchy as it is baked, with each diagnostic on the objects that it is about.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_compiler::diagnostics::{Code, DocumentId, Problem, Span, display};
use scenebake_compiler::model::document::Field;
use scenebake_compiler::model::fragment::Fragment;
use scenebake_compiler::model::graph::depth_first;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use serde::Serialize;

use crate::analysis::{Analysis, analyse};
use crate::inherited::has_value_at;
use crate::tree::Tree;

/// An entry's objects, without their values.
#[derive(Serialize)]
pub struct Outline {
    pub entry: String,
    pub is_scene: bool,
    /// Data is shown as the one component of one object.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_data: bool,
    /// The names of a scene's resources.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    /// In scene order, after `attach`.
    pub objects: Vec<OutlineObject>,
    /// Those of the entry and of the prefabs in it.
    pub diagnostics: Vec<Diagnostic>,
    /// The objects whose prefab could not be flattened, by that prefab's file.
    #[serde(skip)]
    unplaced: BTreeMap<String, Vec<usize>>,
}

/// What is empty or false is left out of the JSON.
#[derive(Serialize)]
pub struct OutlineObject {
    pub name: String,
    pub guid: String,
    pub parent: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefab: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instantiator: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub part: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inactive: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<String>,
    /// Indices of [`Outline::diagnostics`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<usize>,
}

/// An entry's outline, and the diagnostics of the whole project.
pub fn outline(session: &mut Session, entry: &str) -> Result<(Outline, Vec<Diagnostic>), Error> {
    let analysed = analyse(session, |analysis| {
        Ok(Outline::of(analysis, analysis.entry(entry)?))
    })?;
    let mut outline = analysed.answer;
    outline.flag_unplaced(&analysed.diagnostics);
    Ok((outline, analysed.diagnostics))
}

impl Outline {
    pub(crate) fn of<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>) -> Self {
        let mut prefabs = placed_prefabs(tree.fragment);
        let mut unplaced = BTreeMap::<_, Vec<_>>::new();
        for row in tree.fragment.rows() {
            if let Some(prefab) = unplaced_prefab(analysis, tree, row) {
                prefabs.entry(row).or_insert(prefab);
                let file = display(&analysis.sources[prefab].text.path);
                unplaced
                    .entry(file)
                    .or_default()
                    .push(tree.index(row) as usize);
            }
        }

        let flags = Flags::of(analysis, tree);
        let mut objects = Vec::with_capacity(tree.fragment.objects.len());
        for row in tree.rows() {
            // An `Amend` places nothing: it is the document.
            let prefab = prefabs
                .get(&row)
                .copied()
                .filter(|&it| analysis.sources[it].former_name.is_none());
            objects.push(OutlineObject::of(analysis, tree, row, prefab, &flags));
        }
        Self {
            entry: tree.name.to_owned(),
            is_scene: tree.is_scene,
            is_data: tree.is_data,
            resources: tree
                .fragment
                .resources
                .iter()
                .map(|(resource, _)| analysis.types.name(resource.ty).to_owned())
                .collect(),
            objects,
            diagnostics: flags.diagnostics,
            unplaced,
        }
    }

    /// Why a prefab could not be flattened is known only when the bake has ended.
    pub(crate) fn flag_unplaced(&mut self, all: &[Diagnostic]) {
        for error in all
            .iter()
            .filter(|diagnostic| !diagnostic.code.is_warning())
        {
            let mut locations = Vec::from_iter(&error.location);
            // A cycle is reported once, with a note at each of its other documents.
            if error.code == Code::Cycle {
                locations.extend(error.notes.iter().map(|note| &note.location));
            }
            let mut files = locations.iter().map(|location| &location.file);
            let Some(objects) = files.find_map(|file| self.unplaced.get(file)) else {
                continue;
            };
            for &object in objects {
                self.objects[object]
                    .diagnostics
                    .push(self.diagnostics.len());
            }
            self.diagnostics.push(error.clone());
        }
    }
}

impl OutlineObject {
    fn of<'a>(
        analysis: &Analysis<'a>,
        tree: &Tree<'a>,
        row: Row,
        prefab: Option<DocumentId>,
        flags: &Flags,
    ) -> Self {
        let header = tree.fragment.header(row);
        let parent = tree.arrangement().parent(tree.fragment, row);
        let components = header.components.iter();
        Self {
            name: header.name.to_owned(),
            guid: tree.guids()[row.place()].to_string(),
            parent: parent.map(|row| tree.index(row)),
            id: tree.id(row).map(str::to_owned),
            key: header.key.to_owned(),
            prefab: prefab.map(|prefab| analysis.sources[prefab].name.clone()),
            instantiator: tree.fragment.instantiator(row).map(|row| tree.index(row)),
            part: header.part,
            inactive: header.inactive,
            components: components
                .map(|component| analysis.types.name(component.ty).to_owned())
                .collect(),
            diagnostics: flags.on(analysis, tree, row),
        }
    }
}

/// The prefab of each instantiator. For a variant's root, that is its base.
fn placed_prefabs(fragment: &Fragment<'_>) -> HashMap<Row, DocumentId> {
    let mut prefabs = HashMap::default();
    for instance in &fragment.instances {
        if instance.site.is_some() {
            prefabs.insert(instance.row, instance.prefab);
        }
    }
    if fragment.is_variant
        && let Some(base) = fragment.placements.first()
    {
        prefabs.insert(Row::FIRST, base.prefab.document);
    }
    prefabs
}

/// The prefab that a row names, if that exists and could not be flattened.
fn unplaced_prefab<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>, row: Row) -> Option<DocumentId> {
    if !tree.fragment.header(row).is_opaque {
        return None;
    }
    let innermost = analysis.statements(tree, row).last()?;
    analysis.catalog.find(innermost.get(Field::Prefab)?)
}

/// The diagnostics of an entry and of the prefabs in it.
#[derive(Default)]
struct Flags {
    diagnostics: Vec<Diagnostic>,
    /// Indices of `diagnostics`, each with the text that it is about.
    by_row: HashMap<(DocumentId, Row), Vec<(usize, Span)>>,
}

impl Flags {
    fn of<'a>(analysis: &Analysis<'a>, entry: &Tree<'a>) -> Self {
        let placed = |document: DocumentId| {
            let placements = analysis[document].fragment.placements.iter();
            let parts = placements
                .clone()
                .flat_map(|placement| &placement.prefab.parts);
            placements
                .chain(parts)
                .map(|placement| placement.prefab.document)
                .collect()
        };
        let count = analysis.sources.documents.len();
        let mut flags = Self::default();
        for document in depth_first(count, [entry.fragment.document], placed).order {
            flags.add(analysis, &analysis[document]);
        }
        flags
    }

    fn add<'a>(&mut self, analysis: &Analysis<'a>, tree: &Tree<'a>) {
        if tree.problems.is_empty() {
            return;
        }
        let blame = Blame::new(tree);
        let config = analysis.session.config();
        for problem in tree
            .problems
            .iter()
            .filter(|problem| !config.allows(problem.code))
        {
            for row in blame.rows(problem) {
                let numbers = self.by_row.entry((tree.fragment.document, row));
                numbers
                    .or_default()
                    .push((self.diagnostics.len(), problem.span));
            }
            self.diagnostics
                .push(analysis.sources.diagnose(problem.clone()));
        }
    }

    /// Those that are about a row, or about what it is a copy of, unless it has replaced the faulty value.
    fn on<'a>(&self, analysis: &Analysis<'a>, tree: &Tree<'a>, row: Row) -> Vec<usize> {
        let mut numbers = Vec::new();
        for (owner, original) in analysis.originals(tree, row) {
            let flags = self.by_row.get(&(owner.fragment.document, original));
            for &(number, span) in flags.into_iter().flatten() {
                let is_overridden = has_value_at(owner.fragment, original, span)
                    && !has_value_at(tree.fragment, row, span);
                if !is_overridden {
                    numbers.push(number);
                }
            }
        }
        numbers
    }
}

/// Tells which rows of a document a problem is about.
struct Blame<'s, 'a> {
    tree: &'s Tree<'a>,
    /// Those of each reference that has a problem.
    holders: HashMap<Span, Vec<Row>>,
    /// By the head of the statement that made or last patched them.
    rows: HashMap<Span, Row>,
}

impl<'s, 'a> Blame<'s, 'a> {
    fn new(tree: &'s Tree<'a>) -> Self {
        let mut holders = HashMap::<Span, Vec<Row>>::default();
        for &(span, holder) in &tree.meanings.faults {
            holders.entry(span).or_default().push(holder);
        }
        let fragment = tree.fragment;
        let rows = fragment.rows().map(|row| (fragment.header(row).span, row));
        Self {
            tree,
            holders,
            rows: rows.collect(),
        }
    }

    fn rows(&self, problem: &Problem) -> Vec<Row> {
        if let Some(holders) = self.holders.get(&problem.span) {
            let mut rows = holders.clone();
            rows.dedup();
            return rows;
        }
        let noted = problem.notes.iter().map(|&(span, _)| span);
        let mut spans = std::iter::once(problem.span).chain(noted);
        Vec::from_iter(spans.find_map(|span| self.row_around(span)))
    }

    fn row_around(&self, span: Span) -> Option<Row> {
        let statement = self.tree.statement_around(span)?.node();
        if let Some(&row) = self.rows.get(&statement.head()) {
            return Some(row);
        }
        // An override that found no target made no row, so its instantiator stands for it.
        let slightly_wider = Span {
            start: statement.span().start.checked_sub(1)?,
            ..statement.span()
        };
        let instantiator = self.tree.statement_around(slightly_wider)?.node();
        self.rows.get(&instantiator.head()).copied()
    }
}
