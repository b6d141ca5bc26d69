//! What a document's texts were found to mean.

use foldhash::HashSet;
use scenebake_core::Guid;
use scenebake_core::index::Row;

use crate::diagnostics::{DocumentId, Span};
use crate::import::DocumentKind;
use crate::model::fragment::Fragment;
use crate::model::value::{Reference, Target};

/// What a document has looked up outside itself, which a kept bake of it depends on.
#[derive(Default)]
pub struct Lookups<'a> {
    /// Each with its id, if it was named by that.
    pub documents: HashSet<(DocumentId, Option<Guid>)>,
    pub files: HashSet<&'a str>,
    pub labels: Vec<Label<'a>>,
    /// Whether it has asked for a document by id, found or not.
    pub asks_by_id: bool,
    pub constants: HashSet<&'a str>,
    /// Whether it has asked for a constant, found or not.
    pub asks_for_constant: bool,
    /// Empty unless a tool has asked for them.
    pub meanings: Meanings<'a>,
}

impl Lookups<'_> {
    /// Adds those of another piece of the document.
    pub fn absorb(&mut self, other: Self) {
        self.documents.extend(other.documents);
        self.files.extend(other.files);
        self.labels.extend(other.labels);
        self.constants.extend(other.constants);
        self.asks_by_id |= other.asks_by_id;
        self.asks_for_constant |= other.asks_for_constant;
        let (own, other) = (&mut self.meanings, other.meanings);
        own.bindings.extend(other.bindings);
        own.documents.extend(other.documents);
        own.files.extend(other.files);
        own.constants.extend(other.constants);
    }
}

/// A place where a part of a file is named.
pub struct Label<'a> {
    pub span: Span,
    pub file: &'a str,
    pub label: &'a str,
    /// Unless it is empty, the label is the name of a material at or below a node: these are its scene and its route.
    pub material_at: Vec<usize>,
}

/// Each text that flattening one document looked up, with where it is and what it found.
#[derive(Default)]
pub struct Meanings<'a> {
    pub bindings: Vec<Binding<'a>>,
    pub documents: Vec<NamedDocument>,
    pub files: Vec<(Span, &'a str)>,
    pub constants: Vec<(Span, DocumentId)>,
    /// The references that have a problem, each with its holder.
    pub faults: Vec<(Span, Row)>,
}

/// A place where a document is named.
#[derive(Clone, Copy)]
pub struct NamedDocument {
    pub span: Span,
    pub document: DocumentId,
    /// The kind that it had to be, if only one would do: a scene for a layer, data for a `DataRef`
    /// or a base, a mixin for one of `mixins`, and a prefab for an instance, though that may place a scene too.
    pub wanted: Option<DocumentKind>,
}

/// One search. A reference that leaves its prefab has another for each instance.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub reference: &'a Reference<'a>,
    pub purpose: Purpose,
    /// The document whose rows the holder and the target are.
    pub tree: DocumentId,
    /// `None` for a search from the top of a scene.
    pub holder: Option<Row>,
    pub target: Target,
}

impl<'a> Binding<'a> {
    /// That of a search in a fragment that is placed, by the rows of the document that has its target.
    pub fn in_placed(
        placed: &Fragment<'_>,
        reference: &'a Reference<'a>,
        purpose: Purpose,
        holder: Row,
        target: Option<Row>,
    ) -> Self {
        let (tree, target) = match target.map(|target| placed.in_document(target)) {
            Some((tree, row)) => (tree, row.map_or(Target::Open, Target::Row)),
            None => (placed.in_document(holder).0, Target::Open),
        };
        // The parts of a fragment have only their root in common.
        let holder = match placed.in_document(holder) {
            (document, row) if document == tree => row,
            _ => Some(Row::FIRST),
        };
        Self {
            reference,
            purpose,
            tree,
            holder,
            target,
        }
    }
}

/// What a search was for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A reference in a value.
    Reference,
    /// An override's `at`, a `before`, or a key that a `Merge` finds.
    Override,
    /// The member in a `CarriedBy`.
    Carrier,
}
