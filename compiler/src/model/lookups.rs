//! What each text of a document was found to mean. A bake keeps this only when a tool asks.

use foldhash::HashSet;
use scenebake_core::Guid;

use crate::diagnostics::DocumentId;
use crate::diagnostics::Span;
use crate::model::value::{Link, Target};

/// What a document has looked up outside itself, which a kept bake of it depends on.
#[derive(Default)]
pub struct Lookups<'a> {
    /// Each with its id, if it was named by that.
    pub documents: HashSet<(DocumentId, Option<Guid>)>,
    pub files: HashSet<&'a str>,
    /// Whether it has asked for a document by id, found or not.
    pub asks_by_id: bool,
    pub trail: Trail<'a>,
}

/// What flattening one document looked up.
#[derive(Default)]
pub struct Trail<'a> {
    pub bindings: Vec<Binding<'a>>,
    /// Where documents are named, each with whether it had to be a scene or a prefab.
    pub documents: Vec<(Span, DocumentId, Option<bool>)>,
    pub files: Vec<(Span, &'a str)>,
    /// The references that have a problem, each with its holder.
    pub faults: Vec<(Span, u32)>,
}

/// One search. A reference that leaves its prefab has another for each instance.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub link: &'a Link<'a>,
    pub purpose: Purpose,
    /// The document whose rows the holder and the target are.
    pub tree: DocumentId,
    pub holder: u32,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Reference,
    /// An override's `at`.
    Override,
    Carrier,
}
