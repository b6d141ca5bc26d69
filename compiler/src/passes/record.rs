//! A baked entry with what it was made from: all that outlives the process, in the cache.

use scenebake_core::codec::{Bytes, encode};
use scenebake_core::sorting;
use scenebake_core::{Guid, SceneValue, TypeIndex};
use twox_hash::XxHash3_128;

use super::compile::{Compiled, Flattened};
use super::emit::Emitted;
use crate::diagnostics::{Diagnostic, DocumentId, Location};
use crate::import::DocumentKind;
use crate::import::sources::Sources;
use crate::input::config::Config;
use crate::model::catalog::Catalog;
use crate::model::fragment::Fragment;
use crate::model::lookups::Label;

/// With more labels than this, an entry gets one lookup by label in place of a field for each.
const MOST_LABELS: usize = 256;

/// One document, baked. It names other documents by name, as their numbers change.
#[derive(SceneValue, Default)]
pub struct Record {
    pub name: String,
    pub kind: DocumentKind,
    pub text_hash: u128,
    pub id: Option<Guid>,
    /// A hash of its text and of the keys of what it needs.
    pub key: u128,
    /// The prefabs that it places, and its layers.
    pub needs: Vec<Need>,
    /// Every document that it names.
    pub named: Vec<Named>,
    pub files: Vec<String>,
    /// The constants that it uses, each with the hash of its text.
    pub constants: Vec<(String, u128)>,
    /// The parts of files that it names, which each bake looks for.
    pub labels: Vec<NamedLabel>,
    /// What it counts for against the `objects` limit, which includes removed objects.
    pub size: u64,
    pub objects: u64,
    pub warnings: Vec<Diagnostic>,
    pub block: Bytes,
    pub types: Vec<TypeIndex>,
    /// Data has its type here.
    pub components: Vec<TypeIndex>,
    pub resources: Vec<TypeIndex>,
    /// That of data. It is known even after a dry run, whose code the game has to compile with.
    pub data_type: Option<TypeIndex>,
    pub prefabs: Vec<String>,
    pub layers: Vec<String>,
    pub interface: Interface,
    /// The global keys of its objects, sorted.
    pub keys: Vec<String>,
    pub extern_keys: Vec<Declared>,
}

#[derive(SceneValue)]
pub struct Need {
    pub name: String,
    /// The key of its record at the time. Without one, the need is never met.
    pub key: Option<u128>,
}

#[derive(SceneValue, PartialEq, Eq, PartialOrd, Ord)]
pub struct Named {
    pub name: String,
    pub kind: DocumentKind,
    /// See [`Catalog::data_type`].
    pub data_type: String,
    /// If it was named by that.
    pub id: Option<Guid>,
}

#[derive(SceneValue)]
pub struct NamedLabel {
    pub file: String,
    pub label: String,
    /// See [`Label::material_at`].
    pub material_at: Vec<usize>,
    pub location: Location,
}

/// What generated code shows of an entry.
#[derive(SceneValue, Default)]
pub struct Interface {
    pub parameters: Vec<DeclaredParameter>,
    /// `None` if there are too many.
    pub labels: Option<Vec<Declared>>,
}

#[derive(SceneValue)]
pub struct DeclaredParameter {
    pub declared: Declared,
    pub ty: TypeIndex,
    pub is_required: bool,
}

/// A name, and where it is given.
#[derive(SceneValue, Clone)]
pub struct Declared {
    pub name: String,
    pub location: Location,
}

impl Record {
    /// The record of a document, but for its `needs`, `key`, `size` and `warnings`.
    pub fn new(compiled: &Compiled, emitted: Emitted, sources: &Sources) -> Self {
        let ingredients = compiled.ingredients();
        let flattened = compiled.flattened();
        let catalog = &*ingredients.catalog;
        let source = ingredients.parsed.source();
        let names = |documents: &[DocumentId]| {
            documents
                .iter()
                .map(|&id| catalog[id].name.clone())
                .collect()
        };

        let mut named = Vec::new();
        for &(document, id) in &flattened.lookups.documents {
            let listed = &catalog[document];
            named.push(Named {
                name: listed.name.clone(),
                kind: catalog.kind(document),
                data_type: catalog.data_type(document).to_owned(),
                id,
            });
        }
        sorting::ascending(&mut named);
        let interface = Interface::of(sources, &flattened.fragment, &ingredients.config);

        Self {
            keys: sorted(flattened.fragment.keys.keys()),
            extern_keys: extern_keys(compiled, sources),
            name: source.name.clone(),
            kind: catalog.kind(ingredients.id),
            text_hash: source.hash,
            id: ingredients.parsed.document().id,
            named,
            files: sorted(flattened.lookups.files.iter()),
            labels: flattened
                .lookups
                .labels
                .iter()
                .map(|named| NamedLabel::new(named, sources))
                .collect(),
            objects: flattened.fragment.objects.len() as u64,
            block: Bytes(emitted.block),
            constants: used_constants(flattened, catalog),
            data_type: ingredients
                .types
                .value_types(catalog.data_type(ingredients.id))
                .first()
                .and_then(|found| found.ty.clone().ok()),
            types: emitted.types,
            components: emitted.components,
            resources: emitted.resources,
            prefabs: names(&emitted.prefabs),
            layers: names(&flattened.layers),
            interface,
            ..Self::default()
        }
    }

    /// Notes what it was made from, which gives it its key.
    pub fn seal(&mut self, needs: Vec<Need>) {
        self.needs = needs;
        let parts = [
            encode(&self.text_hash),
            encode(&self.needs),
            encode(&self.named),
            encode(&self.constants),
        ];
        self.key = XxHash3_128::oneshot(&parts.concat());
    }

    /// Whether each document, file and constant that it names is still what it was.
    pub fn names_hold(&self, catalog: &Catalog) -> bool {
        for named in &self.named {
            let Some(found) = catalog.listing.named(&named.name) else {
                return false;
            };
            let has_id = named
                .id
                .is_none_or(|id| catalog.ids.get(&id) == Some(&found));
            if catalog.kind(found) != named.kind
                || catalog.data_type(found) != named.data_type
                || !has_id
            {
                return false;
            }
        }
        let is_unchanged = |(name, hash): &(String, u128)| {
            catalog
                .constants
                .named(name)
                .is_some_and(|constant| constant.source().hash == *hash)
        };
        self.files.iter().all(|file| catalog.listing.has_file(file))
            && self.constants.iter().all(is_unchanged)
    }
}

fn extern_keys(compiled: &Compiled, sources: &Sources) -> Vec<Declared> {
    let parsed = &compiled.ingredients().parsed;
    let list = parsed
        .document()
        .properties_or_keys()
        .filter(|_| parsed.source().kind.is_scene());
    let mut keys = Vec::new();
    for node in list.into_iter().flat_map(|list| list.items()) {
        keys.extend(node.string().map(|key| Declared {
            name: key.trim().to_owned(),
            location: sources.locate(node.span()),
        }));
    }
    keys
}

fn used_constants(flattened: &Flattened<'_>, catalog: &Catalog) -> Vec<(String, u128)> {
    let mut used = Vec::new();
    for constant in flattened
        .lookups
        .constants
        .iter()
        .filter_map(|name| catalog.constants.named(name))
    {
        used.push((constant.name.clone(), constant.source().hash));
    }
    sorting::ascending(&mut used);
    used
}

impl NamedLabel {
    fn new(named: &Label<'_>, sources: &Sources) -> Self {
        Self {
            file: named.file.to_owned(),
            label: named.label.to_owned(),
            material_at: named.material_at.clone(),
            location: sources.locate(named.span),
        }
    }
}

impl Interface {
    fn of(sources: &Sources, fragment: &Fragment<'_>, config: &Config) -> Self {
        let declared = |name: &str, span| Declared {
            name: name.to_owned(),
            location: sources.locate(span),
        };
        let mut interface = Self::default();
        for parameter in &fragment.parameters {
            interface.parameters.push(DeclaredParameter {
                declared: declared(parameter.name, parameter.span),
                ty: parameter.ty,
                is_required: parameter.default.is_none(),
            });
        }
        if !config.generates_code && config.kit.is_none() {
            return interface;
        }
        // The game's labels have to be found among however many a mod has added.
        let most = if sources[fragment.document].owner.is_some() {
            usize::MAX - 1
        } else {
            MOST_LABELS
        };
        let mut labels: Vec<_> = fragment.labels().take(most + 1).collect();
        if labels.len() <= most {
            sorting::ascending(&mut labels);
            interface.labels = Some(
                labels
                    .into_iter()
                    .map(|label| declared(label.name, label.span))
                    .collect(),
            );
        }
        interface
    }
}

fn sorted<'a>(texts: impl Iterator<Item = &'a &'a str>) -> Vec<String> {
    let mut texts: Vec<_> = texts.map(|&text| text.to_owned()).collect();
    sorting::ascending(&mut texts);
    texts
}
