//! What a document can know of the others without reading them: their names, kinds and ids.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use scenebake_core::Guid;

use crate::diagnostics::{DocumentId, Problems, Span};
use crate::import::data::WrittenType;
use crate::import::sources::Sources;
use crate::import::{DocumentKind, FileName, part_name, split_part};
use crate::input::mods::Mod;
use crate::input::unicode::{composed, find_in};
use crate::model::constants::Constants;
use crate::syntax::Node;

/// Finds documents by name and by id, and files by name.
#[derive(Clone, Default)]
pub struct Catalog {
    pub listing: Arc<Listing>,
    pub constants: Arc<Constants>,
    pub ids: HashMap<Guid, DocumentId>,
    /// The prefabs that can only be mixed in, in order.
    pub mixins: Vec<DocumentId>,
    /// Whether a document could not be read, which may have any id.
    pub has_unreadable: bool,
}

/// The part of a catalog that only adding, removing or renaming a file or data changes, or giving data another type.
#[derive(Default)]
pub struct Listing {
    /// In order of name.
    pub documents: Vec<Listed>,
    /// It is made when it is first needed, as most listings are only compared with the last.
    by_name: OnceLock<HashMap<String, DocumentId>>,
    /// Every file under the asset root, sorted.
    pub files: Vec<String>,
    /// See [`Sources::refused`].
    refused: Vec<(String, String)>,
}

#[derive(PartialEq)]
pub struct Listed {
    /// The asset's name.
    pub name: String,
    pub kind: DocumentKind,
    pub data_type: WrittenType,
    /// The mod that it comes with.
    pub owner: Option<Arc<Mod>>,
    /// The name of its base, if it is an `Amend`.
    earlier: Option<String>,
}

impl PartialEq for Listing {
    fn eq(&self, other: &Self) -> bool {
        self.documents == other.documents
            && self.files == other.files
            && self.refused == other.refused
    }
}

impl Listing {
    pub fn of(sources: &Sources) -> Self {
        let mut documents = Vec::with_capacity(sources.documents.len());
        for source in &sources.documents {
            documents.push(Listed {
                name: source.name.clone(),
                kind: source.kind,
                owner: source.owner.clone(),
                earlier: source.amends.as_ref().map(|amends| amends.earlier.clone()),
                data_type: source
                    .data
                    .as_ref()
                    .map(|part| part.ty.clone())
                    .unwrap_or_default(),
            });
        }
        Self {
            by_name: OnceLock::new(),
            documents,
            files: sources.files.clone(),
            refused: sources.refused.clone(),
        }
    }

    pub fn named(&self, name: &str) -> Option<DocumentId> {
        let by_name = self.by_name.get_or_init(|| {
            let names = self.documents.iter().map(|document| document.name.clone());
            names.zip(DocumentId::all(self.documents.len())).collect()
        });
        let find = |name: &str| by_name.get(name).copied();
        // A model has the name of its file.
        find(name).or_else(|| find(&composed(name))).or_else(|| {
            split_part(name).and_then(|(file, label)| find(&part_name(self.file(file)?, label)))
        })
    }

    /// A file's name as the disk has it.
    pub fn file(&self, name: &str) -> Option<&str> {
        find_in(&self.files, name).map(String::as_str)
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.files
            .binary_search_by(|known| known.as_str().cmp(file))
            .is_ok()
    }

    /// A hint for a name that no document has.
    pub fn suggest(&self, problems: &Problems, wrong: &str) -> Option<String> {
        if !problems.wants_hints() {
            return None;
        }
        if wrong.contains('\\') {
            return Some("an asset name has `/`, never a backslash".to_owned());
        }
        if let Some(file) = FileName::parse(wrong) {
            return Some(format!("an asset name has no extension: `{}`", file.asset));
        }
        if let Some((_, why)) = self.refused.iter().find(|(name, _)| name == wrong) {
            return Some(why.clone());
        }
        if let Some((wrong, label)) =
            split_part(wrong).filter(|(file, _)| FileName::of_model(file).is_some())
        {
            if self.has_file(wrong) && !label.is_empty() {
                return Some(
                    "a label places a scene or a node: `#Scene1`, `#Node3`, or a node's name"
                        .to_owned(),
                );
            }
            if self.has_file(wrong) {
                return Some("a model is read only once a document places it".to_owned());
            }
            let files = self.files.iter().map(String::as_str);
            return problems.suggest(
                wrong,
                files.filter(|file| FileName::of_model(file).is_some()),
            );
        }
        let with_extension = [".glb", ".gltf"].map(|extension| format!("{wrong}{extension}"));
        if let Some(file) = with_extension.iter().find(|file| self.has_file(file)) {
            return Some(format!("a model is named with its extension: `{file}`"));
        }
        let with_files = self
            .documents
            .iter()
            .filter(|document| document.kind != DocumentKind::With);
        problems.suggest_path(wrong, with_files.map(|document| document.name.as_str()))
    }
}

impl Catalog {
    /// Unlike a [`Listed`], it tells mixins from other prefabs.
    pub fn kind(&self, document: DocumentId) -> DocumentKind {
        if self.mixins.binary_search(&document).is_ok() {
            DocumentKind::Mixin
        } else {
            self[document].kind
        }
    }

    /// The document as it was before an `Amend`.
    pub fn earlier(&self, amend: DocumentId) -> Option<DocumentId> {
        self.listing.named(self[amend].earlier.as_ref()?)
    }

    /// The mod whose document or constant has a span.
    pub fn owner_of(&self, span: Span) -> Option<&Arc<Mod>> {
        match self.constants.get(span.file) {
            Some(constant) => constant.source().owner.as_ref(),
            None => self[span.file].owner.as_ref(),
        }
    }

    /// The name that data writes for its type. It is empty for any other document, and after an error.
    pub fn data_type(&self, document: DocumentId) -> &str {
        match &self[document].data_type {
            WrittenType::Unknown => "",
            WrittenType::Named(name) => name,
            WrittenType::Constant(name) => {
                let value = self
                    .constants
                    .named(name)
                    .and_then(|constant| constant.value());
                value.map_or("", |value| self.constants.end_of(value).name())
            }
        }
    }

    /// The document that `"name"` or `Id("uuid")` means.
    pub fn find(&self, node: Node<'_>) -> Option<DocumentId> {
        match node.argument_of("Id") {
            Some(id) => self.ids.get(&Guid::parse(id.string()?.trim())?).copied(),
            None => self.listing.named(&node.string()?),
        }
    }
}

impl std::ops::Index<DocumentId> for Catalog {
    type Output = Listed;

    fn index(&self, document: DocumentId) -> &Listed {
        &self.listing.documents[document.place()]
    }
}
