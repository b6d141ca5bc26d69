//! All that the inspector shows of an entry: each value with the text that set it, and each
//! reference with its targets.

mod decoded;
mod drawing;
mod elsewhere;
mod picture;
mod plane;
mod shown;
mod sizes;
mod spelling;
mod values;

use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use serde::Serialize;

use crate::Outline;
use crate::analysis::{Analysis, analyse};
use crate::editor::describe::{Describer, Foreign};
use crate::late::Late;
use crate::levels::{LevelsFile, is_from_levels};
use crate::tree::Tree;
use drawing::Drawing;
use elsewhere::{Mentions, ShownMention};
use plane::Plane;
pub use sizes::{PackSize, pack_size};
use spelling::{Speller, Spelling};
use values::{Lister, Listing, Shared, ShownReference};

/// Some entries in full, and how their project's bake went.
pub struct Inspection {
    pub entries: Vec<InspectedEntry>,
    /// Those of the whole project.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if the project has errors.
    pub pack: Option<Vec<u8>>,
}

/// An entry's outline, with its objects' values and references.
#[derive(Serialize)]
pub struct InspectedEntry {
    #[serde(flatten)]
    pub outline: Outline,
    /// One for each object.
    details: Vec<Details>,
    #[serde(flatten)]
    shared: Shared,
    /// Lists of objects.
    target_lists: Vec<Vec<u32>>,
    /// Lists of the objects that lack an `id`, in words.
    advice: Vec<String>,
    /// What places, lists or names the entry.
    mentions: Vec<ShownMention>,
    /// The scenes that load with it.
    layers: Vec<String>,
    /// The scenes of a `LevelMap`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    levels: Vec<String>,
    /// The two axes that a map of it should show.
    plane: Plane,
    #[serde(flatten)]
    drawing: Drawing,
    /// A scene's resources: one of `value_lists`, and their references.
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_values: Option<Listing>,
}

#[derive(Serialize)]
struct Details {
    /// In the world.
    position: [f32; 3],
    /// One of `value_lists`.
    values: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    references: Vec<ShownReference>,
    /// What means the object anywhere in the document.
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    /// The parent that paths see, if `attach` has moved the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    written_parent: Option<Option<u32>>,
    /// Bit n is set if the names from its n-th ancestor down find just this object.
    reach: u32,
    /// Without a `reference`, one of `advice`.
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mentions: Vec<ShownMention>,
}

/// The details of some entries and then of their layers, or of all if none is named.
pub fn inspect(session: &mut Session, entries: &[String]) -> Result<Inspection, Error> {
    let analysed = analyse(session, |analysis| inspect_named(analysis, entries))?;
    let mut entries = analysed.answer;
    for entry in &mut entries {
        entry.outline.flag_unplaced(&analysed.diagnostics);
    }
    Ok(Inspection {
        entries,
        diagnostics: analysed.diagnostics,
        pack: analysed.pack,
    })
}

fn inspect_named<'a>(
    analysis: &'a Analysis<'a>,
    names: &[String],
) -> Result<Vec<InspectedEntry>, Error> {
    let describer = Describer {
        session: analysis.session,
        foreign: &Foreign::default(),
    };
    let mut trees = Vec::new();
    for name in names {
        trees.push(analysis.entry(name)?);
    }
    add_layers(analysis, &mut trees);
    if names.is_empty() {
        // What a document was before a mod amended it is no entry.
        let is_entry = |tree: &&Tree<'_>| {
            analysis.sources[tree.fragment.document]
                .former_name
                .is_none()
        };
        trees.extend(analysis.trees().filter(is_entry));
    }
    let late = Late::new(analysis);
    let mut mentions = Mentions::of(analysis, &late);
    let planes = plane::planes(analysis);
    let mut entries = Vec::new();
    for tree in trees {
        let plane = planes[&tree.fragment.document];
        entries.push(InspectedEntry::of(
            analysis,
            tree,
            describer,
            &late,
            &mut mentions,
            plane,
        ));
    }
    Ok(entries)
}

/// The page shows an entry together with its layers or its levels, and with theirs.
fn add_layers<'a>(analysis: &'a Analysis<'a>, trees: &mut Vec<&'a Tree<'a>>) {
    let mut listed = foldhash::HashSet::from_iter(trees.iter().map(|it| it.fragment.document));
    let mut next = 0;
    while let Some(&tree) = trees.get(next) {
        for document in [layers(analysis, tree), levels(analysis, tree)].concat() {
            if listed.insert(document) {
                trees.extend(analysis.tree(document));
            }
        }
        next += 1;
    }
}

fn layers(analysis: &Analysis<'_>, tree: &Tree<'_>) -> Vec<DocumentId> {
    let compiled = analysis.session.compiled(tree.fragment.document);
    compiled.map_or(Vec::new(), |(compiled, _)| {
        compiled.flattened().layers.clone()
    })
}

fn levels(analysis: &Analysis<'_>, tree: &Tree<'_>) -> Vec<DocumentId> {
    let source = &analysis.sources[tree.fragment.document];
    if !tree.is_data || !is_from_levels(source) {
        return Vec::new();
    }
    let files = LevelsFile::all(analysis);
    let own = files.iter().find(|file| file.text.path == source.text.path);
    own.map_or(Vec::new(), |file| file.scenes(analysis))
}

impl InspectedEntry {
    /// The images that its tiles and sprites show, by their paths under the asset root.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.drawing.pictures.iter().flat_map(|it| it.images())
    }

    fn of<'a>(
        analysis: &Analysis<'a>,
        tree: &Tree<'a>,
        describer: Describer<'_>,
        late: &Late<'_, 'a>,
        mentions: &mut Mentions,
        plane: Plane,
    ) -> Self {
        let mut lister = Lister::new(analysis, tree, describer, late);
        let mut advice = Vec::new();
        let mut known_advice = foldhash::HashMap::default();
        let mut speller = Speller::new(analysis, tree);
        let mut details = Vec::with_capacity(tree.fragment.objects.len());
        for row in tree.rows() {
            let Listing { values, references } = lister.list(row);
            let Spelling { absolute, reach } = speller.spell(row);
            let lacking = absolute
                .is_none()
                .then(|| speller.lacking_ids(tree, row).join(" and "));
            details.push(Details {
                advice: lacking.map(|text| {
                    *known_advice.entry(text).or_insert_with_key(|text| {
                        advice.push(text.clone());
                        advice.len() - 1
                    })
                }),
                mentions: mentions.take(tree, Some(row)),
                position: tree.fragment.position(row).as_vec3().to_array(),
                values,
                references,
                reference: absolute,
                written_parent: written_parent(tree, row),
                reach,
            });
        }
        let mut target_lists = Vec::new();
        for rows in &tree.fragment.lists {
            target_lists.push(rows.iter().map(|&row| tree.index(row)).collect());
        }
        let names = |documents: Vec<DocumentId>| {
            Vec::from_iter(
                documents
                    .iter()
                    .map(|&it| analysis.sources[it].name.clone()),
            )
        };
        Self {
            advice,
            resource_values: (!tree.fragment.resources.is_empty()).then(|| lister.list_resources()),
            mentions: mentions.take(tree, None),
            layers: names(layers(analysis, tree)),
            levels: names(levels(analysis, tree)),
            plane,
            drawing: Drawing::of(analysis, tree),
            outline: Outline::of(analysis, tree),
            details,
            shared: lister.finish(),
            target_lists,
        }
    }
}

fn written_parent(tree: &Tree<'_>, row: Row) -> Option<Option<u32>> {
    if !tree.arrangement().moved.contains_key(&row) {
        return None;
    }
    Some(tree.fragment.parent(row).map(|parent| tree.index(parent)))
}
