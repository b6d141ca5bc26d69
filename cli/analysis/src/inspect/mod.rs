//! All that the inspector shows of an entry: each value with the text that set it, and each
//! reference with its targets.

mod elsewhere;
mod sizes;
mod spelling;
mod values;

use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use serde::Serialize;

use crate::Outline;
use crate::analysis::{Analysis, analyse};
use crate::editor::describe::{Describer, Foreign};
use crate::tree::Tree;
use elsewhere::{Mentions, ShownMention};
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

/// The details of some entries, or of all if none is named.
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
    let mut mentions = Mentions::of(analysis);
    let mut inspect = |tree| InspectedEntry::of(analysis, tree, describer, &mut mentions);
    if names.is_empty() {
        return Ok(analysis.trees().map(inspect).collect());
    }
    names
        .iter()
        .map(|name| analysis.entry(name).map(&mut inspect))
        .collect()
}

impl InspectedEntry {
    fn of<'a>(
        analysis: &Analysis<'a>,
        tree: &Tree<'a>,
        describer: Describer<'_>,
        mentions: &mut Mentions,
    ) -> Self {
        let mut lister = Lister::new(analysis, tree, describer);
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
        let compiled = analysis.session.compiled(tree.fragment.document);
        let layers = compiled
            .iter()
            .flat_map(|(compiled, _)| &compiled.outcome().layers);
        Self {
            advice,
            resource_values: (!tree.fragment.resources.is_empty()).then(|| lister.list_resources()),
            mentions: mentions.take(tree, None),
            layers: layers
                .map(|&layer| analysis.sources[layer].name.clone())
                .collect(),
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
