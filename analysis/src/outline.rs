//! An entry's hierarchy as it is baked, with each diagnostic on the objects that it is about.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_compiler::diagnostics::{Code, Span};
use scenebake_compiler::diagnostics::{DocumentId, display};
use scenebake_compiler::model::document::Field;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use serde::Serialize;

use crate::analysis::{Analysis, Tree};
use crate::{analyse, diagnostics};

#[derive(Serialize)]
pub struct Outline {
    pub entry: String,
    pub is_scene: bool,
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
    let (mut outline, baked) = analyse(session, |analysis| {
        Ok(Outline::of(analysis, analysis.entry(entry)?))
    })?;
    outline.flag_unplaced(diagnostics(&baked));
    Ok((outline, diagnostics(&baked).to_vec()))
}

impl Outline {
    pub(super) fn of<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>) -> Self {
        let fragment = tree.fragment;
        let arrangement = tree.arrangement();
        let place = |row: Row| arrangement.entry_row(row).get();
        let placed = fragment
            .instances
            .iter()
            .filter(|it| it.site.is_some())
            .map(|it| (it.row, it.prefab));
        let base = fragment
            .placements
            .first()
            .filter(|_| fragment.is_variant)
            .map(|it| (Row::FIRST, it.prefab.document));
        let (mut prefabs, mut unplaced): (HashMap<_, _>, BTreeMap<_, Vec<_>>) =
            (placed.chain(base).collect(), BTreeMap::new());
        for row in tree
            .fragment
            .rows()
            .filter(|&row| fragment.header(row).is_opaque)
        {
            let named = analysis
                .statements(tree, row)
                .last()
                .and_then(|it| analysis.catalog.find(it.get(Field::Prefab)?));
            if let Some(prefab) = named.filter(|&it| !analysis.sources[it].is_scene) {
                prefabs.entry(row).or_insert(prefab);
                unplaced
                    .entry(display(&analysis.sources[prefab].text.path))
                    .or_default()
                    .push(arrangement.entry_row(row).get() as usize);
            }
        }
        let Flags {
            diagnostics,
            by_row,
        } = Flags::of(analysis, tree);
        let object = |row: Row| {
            let fields = fragment.header(row);
            let flags = analysis
                .origins(tree, row)
                .filter_map(|(tree, row)| by_row.get(&(tree.fragment.document, row)));
            OutlineObject {
                name: fields.name.to_owned(),
                guid: tree.guids()[row.place()].to_string(),
                parent: arrangement.parent(fragment, row).map(place),
                id: tree.id(row).map(str::to_owned),
                key: fields.key.to_owned(),
                prefab: prefabs
                    .get(&row)
                    .map(|&prefab| analysis.sources[prefab].name.clone()),
                instantiator: fragment.instantiator(row).map(place),
                part: fields.part,
                inactive: fields.inactive,
                components: fields
                    .components
                    .iter()
                    .map(|it| analysis.types.name(it.ty).to_owned())
                    .collect(),
                diagnostics: flags.flatten().copied().collect(),
            }
        };
        Self {
            entry: tree.name.to_owned(),
            is_scene: tree.is_scene,
            objects: tree.rows().map(object).collect(),
            diagnostics,
            unplaced,
        }
    }

    /// Why a prefab could not be flattened is known only when the bake has ended.
    pub(super) fn flag_unplaced(&mut self, all: &[Diagnostic]) {
        for error in all.iter().filter(|it| !it.code.is_warning()) {
            let mut places = error.location.iter().chain(
                error
                    .notes
                    .iter()
                    .filter(|_| error.code == Code::Cycle)
                    .map(|it| &it.location),
            );
            if let Some(objects) = places.find_map(|it| self.unplaced.get(&it.file)) {
                objects
                    .iter()
                    .for_each(|&it| self.objects[it].diagnostics.push(self.diagnostics.len()));
                self.diagnostics.push(error.clone());
            }
        }
    }
}

#[derive(Default)]
struct Flags {
    diagnostics: Vec<Diagnostic>,
    by_row: HashMap<(DocumentId, Row), Vec<usize>>,
}

impl Flags {
    fn of<'a>(analysis: &Analysis<'a>, entry: &Tree<'a>) -> Self {
        let placed = |it: DocumentId| {
            analysis[it]
                .fragment
                .placements
                .iter()
                .map(|it| it.prefab.document)
                .collect()
        };
        let (count, mut flags) = (analysis.sources.documents.len(), Self::default());
        for document in
            scenebake_compiler::passes::graph::depth_first(count, [entry.fragment.document], placed)
                .order
        {
            let tree = &analysis[document];
            if tree.problems.is_empty() {
                continue;
            }
            let mut holders = HashMap::<Span, Vec<Row>>::default();
            tree.meanings
                .faults
                .iter()
                .for_each(|&(span, holder)| holders.entry(span).or_default().push(holder));
            let rows: HashMap<_, _> = tree
                .fragment
                .rows()
                .map(|row| (tree.fragment.header(row).span, row))
                .collect();
            // An override that found no target made no row, so its instantiator stands for it.
            let row_around = |span: Span| {
                let statement = tree.statement_around(span)?.node();
                rows.get(&statement.head()).copied().or_else(|| {
                    let list = Span {
                        start: statement.span().start - 1,
                        ..statement.span()
                    };
                    rows.get(&tree.statement_around(list)?.node().head())
                        .copied()
                })
            };
            for problem in tree.problems {
                let mut spans = [problem.span]
                    .into_iter()
                    .chain(problem.notes.iter().map(|note| note.0));
                let mut rows = holders
                    .get(&problem.span)
                    .cloned()
                    .unwrap_or_else(|| Vec::from_iter(spans.find_map(row_around)));
                rows.dedup();
                rows.into_iter().for_each(|row| {
                    flags
                        .by_row
                        .entry((document, row))
                        .or_default()
                        .push(flags.diagnostics.len())
                });
                flags
                    .diagnostics
                    .push(analysis.sources.diagnose(problem.clone()));
            }
        }
        flags
    }
}
