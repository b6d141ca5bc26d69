//! Importers turn files into documents, which are RON text. No later pass reads another format.
//!
//! A new format is one more [`Importer`] in `IMPORTERS`.

#[cfg(feature = "gltf")]
mod gltf;
#[cfg(not(feature = "gltf"))]
#[path = "no_gltf.rs"]
mod gltf;
pub mod inline;
mod models;
mod ron;
pub mod sources;

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::diagnostics::Diagnostic;
use crate::diagnostics::text::SourceText;
use crate::input::config::Config;
use crate::input::files::{Files, Stamp};
use sources::Source;

const IMPORTERS: [&dyn Importer; 2] = [&ron::Ron, &gltf::Gltf];

/// The labels by which Bevy names the parts of a model.
pub use gltf::labels_in;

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

    /// Whether its files are baked only if a document places or names them.
    fn reads_models(&self) -> bool {
        false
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

/// What a file's name says of it.
#[derive(Clone, Copy)]
pub struct FileName<'a> {
    /// The file under the asset root.
    pub file: &'a str,
    /// The asset name of its document, or of its main one.
    pub asset: &'a str,
    pub is_scene: bool,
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
            is_scene: false,
            importer: &ron::Ron,
        })
    }

    /// `None` unless it is a glTF file that is no document. A model's name has its extension.
    pub fn of_model(file: &'a str) -> Option<Self> {
        let (_, extension) = file.rsplit_once('.')?;
        let is_model = gltf::Gltf.extensions().contains(&extension) && Self::parse(file).is_none();
        is_model.then_some(Self {
            file,
            asset: file,
            is_scene: false,
            importer: &models::Model,
        })
    }

    /// `None` if no importer takes the file.
    pub fn parse(file: &'a str) -> Option<Self> {
        let (stem, extension) = file.rsplit_once('.')?;
        let (asset, kind) = stem.rsplit_once('.')?;
        let is_scene = match kind {
            "scene" => true,
            "prefab" => false,
            _ => return None,
        };
        let importer = IMPORTERS
            .into_iter()
            .find(|it| it.extensions().contains(&extension))?;
        Some(Self {
            file,
            asset,
            is_scene,
            importer,
        })
    }
}

/// The import of one file.
pub struct Import<'a> {
    pub name: FileName<'a>,
    pub path: &'a Path,
    pub config: &'a Config,
    files: &'a Files,
    result: Imported,
}

/// What a file gave. It holds until one of the files that were read changes.
#[derive(Default)]
struct Imported {
    documents: Vec<std::sync::Arc<Source>>,
    /// Those that the `With`s in them are.
    variants: Vec<std::sync::Arc<Source>>,
    /// The strings in them that may name a model.
    models: Vec<String>,
    diagnostics: Vec<Diagnostic>,
    read: Vec<(PathBuf, Stamp)>,
}

impl Import<'_> {
    /// Reads the file itself, or another that it names. A failure is reported.
    pub fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        self.depend_on(path);
        match self.files.read(path, &self.config.limits) {
            Ok(bytes) => Some(bytes),
            Err(failure) => {
                self.report(*failure);
                None
            }
        }
    }

    /// Whether a file exists that this one names, and that only the game reads.
    pub fn finds(&mut self, path: &Path) -> bool {
        self.depend_on(path);
        self.files.is_file(path)
    }

    /// Has the import done again when a file changes.
    fn depend_on(&mut self, path: &Path) {
        let stamp = self.files.stamp(path);
        self.result.read.push((path.to_owned(), stamp));
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.result.diagnostics.push(diagnostic);
    }

    /// Adds a document. One that could not be read has no text, and is added all the same, so that
    /// what names it gets no second error.
    pub fn add(&mut self, asset: &str, is_scene: bool, text: Option<SourceText>) {
        let composed = crate::input::unicode::composed(asset);
        // The game opens a model by its name.
        let asset = if self.name.importer.reads_models() {
            asset
        } else {
            &composed
        };
        let source = Source::new(asset, is_scene, text, self.path, self.name.importer);
        let source = source.into();
        if !self.name.importer.reads_models() {
            let nesting = self.config.limits.nesting;
            self.result
                .variants
                .extend(inline::variants_in(&source, nesting));
            self.result
                .models
                .extend(models::named_in(&source, nesting));
        }
        self.result.documents.push(source);
    }
}
