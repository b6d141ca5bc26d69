//! Importers turn files into documents, which are nodes with their origins. No later pass knows a file's
//! format.
//!
//! A new format is one more [`Importer`] in `IMPORTERS`.

#[cfg(feature = "mods")]
mod amends;
pub mod data;
#[cfg(feature = "gltf")]
mod gltf;
#[cfg(not(feature = "gltf"))]
#[path = "no_gltf.rs"]
mod gltf;
pub mod inline;
mod levels;
#[cfg(feature = "mods")]
pub mod mod_files;

mod ron;
pub mod source;
pub mod sources;

pub use levels::Lattice;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use scenebake_core::SceneValue;
use scenebake_core::format::EntryKind;
use scenebake_core::sorting;

use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Diagnostic, DocumentId, Location};
use crate::input::budget::Budget;
use crate::input::config::Config;
use crate::input::files::{Files, Stamp};
use crate::input::mods::Kit;
use crate::input::roots::Roots;
use crate::input::unicode::find_in;
use crate::syntax::Tree;
use source::Source;

const IMPORTERS: [&dyn Importer; 2] = [&ron::Ron, &gltf::Gltf];

/// The labels by which Bevy names the parts of a model, and what its loader would not find.
pub use gltf::ModelFile;

/// Reads one kind of file.
pub trait Importer: Sync {
    /// What follows `.prefab.` or `.scene.` in the names of its files.
    fn extensions(&self) -> &'static [&'static str];

    /// Adds the file's documents to `import`, and reports its faults there.
    fn import(&self, import: &mut Import<'_>);

    /// Carries edits of a document's text back into its file. `None` if that cannot be done.
    fn rewrite(&self, file: &[u8], text: &SourceText, edits: &[Edit<'_>]) -> Option<Rewritten>;

    /// The program that writes such files, if people do not. Its next export undoes an edit.
    fn exporter(&self) -> Option<&'static str> {
        None
    }

    /// Whether a file names others by their place beside it, so that it cannot move alone.
    fn has_companions(&self, _file: &str) -> bool {
        false
    }
}

/// A change of a document's text.
pub struct Edit<'e> {
    pub range: Range<usize>,
    pub text: &'e str,
    /// The field and its string, if this adds one to an object.
    pub addition: Option<(&'static str, &'e str)>,
}

/// A file after some edits.
pub struct Rewritten {
    pub bytes: Vec<u8>,
    /// Text before and after, for a person to compare.
    pub shown: [String; 2],
}

/// What a document is.
#[derive(SceneValue, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DocumentKind {
    #[default]
    Prefab,
    Scene,
    /// The variant that a `With` in another document writes.
    With,
    /// A glTF file that is placed as it is.
    Model,
    /// A value that `Const` names. It gets no entry.
    Constant,
    /// A value that is an entry: a whole `NAME.data.ron`, or one row of its table.
    Data,
    /// A prefab that can only be mixed in. Its text says so, and so its source is a `Prefab`.
    Mixin,
    /// A mod's patch of another document. Once that is found, it takes its kind and its name.
    Amend,
}

impl DocumentKind {
    /// Whether it is baked only if another document places or names it.
    pub fn waits_to_be_named(self) -> bool {
        matches!(self, Self::With | Self::Model)
    }

    pub fn is_scene(self) -> bool {
        self == Self::Scene
    }

    pub fn in_pack(self) -> EntryKind {
        match self {
            Self::Scene => EntryKind::Scene,
            Self::With => EntryKind::With,
            Self::Data => EntryKind::Data,
            Self::Mixin => EntryKind::Mixin,
            _ => EntryKind::Prefab,
        }
    }

    /// What messages call it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Scene => "scene",
            Self::Data => "data entry",
            Self::Mixin => "mixin",
            _ => "prefab",
        }
    }
}

/// What a file's name says of it.
#[derive(Clone, Copy)]
pub struct FileName<'a> {
    /// The file under the asset root.
    pub file: &'a str,
    /// The asset name of its document, or of its main one.
    pub asset: &'a str,
    pub kind: DocumentKind,
    pub importer: &'static dyn Importer,
}

/// What the file of a constant has after its name.
pub const CONSTANT_ENDING: &str = ".value.ron";

impl<'a> FileName<'a> {
    /// `None` if the file is no constant's.
    pub fn of_constant(file: &'a str) -> Option<Self> {
        Some(Self {
            file,
            asset: file.strip_suffix(CONSTANT_ENDING)?,
            kind: DocumentKind::Constant,
            importer: &ron::Ron,
        })
    }

    /// `None` unless it is a `NAME.levels.ron`.
    pub fn of_levels(file: &'a str) -> Option<Self> {
        Some(Self {
            file,
            asset: file.strip_suffix(".levels.ron")?,
            kind: DocumentKind::Data,
            importer: &levels::Levels,
        })
    }

    /// `None` unless it is a glTF file that is no document. A model's name has its extension.
    pub fn of_model(file: &'a str) -> Option<Self> {
        let (_, extension) = file.rsplit_once('.')?;
        let is_model = gltf::Gltf.extensions().contains(&extension) && Self::parse(file).is_none();
        is_model.then_some(Self {
            file,
            asset: file,
            kind: DocumentKind::Model,
            importer: &gltf::Gltf,
        })
    }

    /// `None` if no importer takes the file.
    pub fn parse(file: &'a str) -> Option<Self> {
        let (stem, extension) = file.rsplit_once('.')?;
        let (asset, kind) = stem.rsplit_once('.')?;
        let kind = match kind {
            "scene" => DocumentKind::Scene,
            "prefab" => DocumentKind::Prefab,
            "data" if extension == "ron" => DocumentKind::Data,
            "amend" if extension == "ron" => DocumentKind::Amend,
            _ => return None,
        };
        let importer = IMPORTERS
            .into_iter()
            .find(|it| it.extensions().contains(&extension))?;
        Some(Self {
            file,
            asset,
            kind,
            importer,
        })
    }
}

/// The file and the label in the name of a model or of one of its parts. The label is empty for the whole.
pub fn split_part(name: &str) -> Option<(&str, &str)> {
    if name.ends_with(".glb") || name.ends_with(".gltf") {
        return Some((name, ""));
    }
    let end = [".glb#", ".gltf#"]
        .iter()
        .find_map(|mark| Some(name.find(mark)? + mark.len()))?;
    Some((&name[..end - 1], &name[end..]))
}

/// The inverse of [`split_part`].
pub fn part_name(file: &str, label: &str) -> String {
    if label.is_empty() {
        file.to_owned()
    } else {
        format!("{file}#{label}")
    }
}

/// The import of one file.
pub struct Import<'a> {
    pub name: FileName<'a>,
    pub path: &'a Path,
    pub config: &'a Config,
    /// The labels of the parts that are wanted. The empty one is the whole file.
    pub labels: &'a [String],
    /// Every file under the asset root, sorted.
    listing: &'a [String],
    roots: &'a Roots,
    files: &'a Files,
    budget: &'a Budget,
    /// Whether there is a cache, which may have its entries.
    may_be_cached: bool,
    result: Imported,
}

/// What a file gave. It holds until one of the files that were read changes.
#[derive(Default)]
struct Imported {
    documents: Vec<Arc<Source>>,
    /// Those that the `With`s in them are.
    variants: Vec<Arc<Source>>,
    /// The strings in them that may name a model.
    models: Vec<String>,
    labels: Vec<String>,
    entity_types: Vec<EntityType>,
    /// The parts that were wanted and cannot be placed, each with why.
    refused: Vec<(String, String)>,
    diagnostics: Vec<Diagnostic>,
    read: Vec<(PathBuf, Stamp)>,
    /// A hash of the listing, if that was looked at.
    listing: Option<u64>,
}

/// A type of entity that a level editor's project defines, and that places a prefab.
pub struct EntityType {
    pub prefab: String,
    pub fields: Vec<String>,
    /// Those of them that no entity has a value for.
    pub untried: Vec<String>,
    pub is_placed: bool,
    pub location: Location,
}

fn hash_of_listing(listing: &[String]) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), listing)
}

impl<'a> Import<'a> {
    /// Every file under the asset root, sorted. The import is done again when one comes or goes.
    pub fn listing(&mut self) -> &'a [String] {
        self.result
            .listing
            .get_or_insert_with(|| hash_of_listing(self.listing));
        self.listing
    }

    /// Reads the file itself, or another that it names. A failure is reported.
    pub fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        self.depend_on(path);
        if self.budget.is_spent() {
            return None;
        }
        match self.files.read(path, &self.config.limits) {
            Ok(bytes) => Some(bytes),
            Err(failure) => {
                self.report(*failure);
                None
            }
        }
    }

    /// Whether a file exists that this one names, and that only the game reads.
    pub fn finds(&mut self, file: &str) -> bool {
        let path = self.path_of(file);
        self.depend_on(&path);
        let is_left_out_of = |kit: &Arc<Kit>| find_in(&kit.absent_files, file).is_some();
        self.files.is_file(&path) || self.config.kit.as_ref().is_some_and(is_left_out_of)
    }

    pub fn path_of(&self, file: &str) -> PathBuf {
        self.roots.path_of(file)
    }

    /// Has the import done again when a file changes.
    fn depend_on(&mut self, path: &Path) {
        let stamp = self.files.stamp(path);
        self.result.read.push((path.to_owned(), stamp));
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.result.diagnostics.push(diagnostic);
    }

    /// Says why there is no document for a label. That is an error only where something places it.
    pub fn refuse(&mut self, name: String, why: String) {
        self.result.refused.push((name, why));
    }

    /// Adds a document, with the nodes that were built with its text. RON has none, and is parsed when it
    /// is first needed. One that could not be read has no text, and is added all the same, so that what names
    /// it gets no second error.
    pub fn add(
        &mut self,
        asset: &str,
        kind: DocumentKind,
        text: Option<SourceText>,
        built: Option<Tree>,
    ) {
        let composed = crate::input::unicode::composed(asset);
        // The game opens a model by its name.
        let asset = if kind == DocumentKind::Model {
            asset
        } else {
            &composed
        };
        let is_readable = text.is_some();
        let text = text.unwrap_or_else(|| SourceText::new(self.path, String::new()));
        let mut source = Source::new(
            asset,
            kind,
            text,
            built,
            self.name.importer,
            self.config.limits,
        );
        source.is_readable = is_readable;
        source.owner = self.roots.owner_of(self.name.file).cloned();
        if let Some(owner) = source.owner.clone() {
            source.hash_also(&owner);
        }
        let source = Arc::new(source);
        if self.budget.spend(source.text.text.len()) && kind != DocumentKind::Model {
            self.note_mentions(&source);
        }
        self.result.documents.push(source);
    }

    /// Finds the `With`s of a document, and the strings that may name a model, as those are documents too.
    fn note_mentions(&mut self, source: &Arc<Source>) {
        // Any other text need not be parsed at all if the cache has its entry.
        let text = &source.text.text;
        if self.may_be_cached && !has(text, "With", 'W') && !has(text, ".gl", 'g') {
            return;
        }
        let Some(syntax) = source.syntax(DocumentId::FIRST) else {
            return;
        };
        let (mut withs, mut models) = (Vec::new(), Vec::new());
        for node in syntax
            .mentions(text.contains('#') && (has(text, ".glb#", '#') || has(text, ".gltf#", '#')))
        {
            if inline::is_with(node) {
                withs.push(node.index);
            } else if let Some(name) = node.string()
                && split_part(&name).is_some_and(|(_, label)| !is_label_of_asset(label))
            {
                models.push(name);
            }
        }
        sorting::ascending(&mut models);
        models.dedup();
        self.result
            .variants
            .extend(inline::variants_in(source, syntax.node(0), &withs));
        self.result
            .models
            .extend(models.into_iter().map(String::from));
    }
}

/// Whether a text has a word, which is looked for by its `rarest` character. Unoptimised, `str::contains` takes longer
/// than parsing the text does.
fn has(text: &str, word: &str, rarest: char) -> bool {
    let offset = word.find(rarest).expect("the word has the character");
    text.match_indices(rarest)
        .any(|(at, _)| at >= offset && text.as_bytes()[at - offset..].starts_with(word.as_bytes()))
}

/// Whether Bevy gives a label to something that only a handle can name.
fn is_label_of_asset(label: &str) -> bool {
    let is_numbered = |kind: &&str| {
        label
            .strip_prefix(kind)
            .is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
    };
    ["Mesh", "Material", "Animation", "Texture", "Skin"]
        .iter()
        .any(is_numbered)
        || label.starts_with("DefaultMaterial")
}
