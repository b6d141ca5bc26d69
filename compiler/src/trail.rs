//! What each text of a document was found to mean. A bake keeps this only when a tool asks.
#![cfg_attr(
    not(feature = "tools"),
    expect(dead_code, reason = "only the tools read it")
)]

use crate::context::Context;
use crate::diagnostics::{Problem, Span};
use crate::sources::DocumentId;
use crate::value::{Link, Target};

/// What flattening one document looked up.
#[derive(Default)]
pub(crate) struct Trail<'a> {
    pub bindings: Vec<Binding<'a>>,
    /// Where documents are named, each with whether it had to be a scene or a prefab.
    pub documents: Vec<(Span, DocumentId, Option<bool>)>,
    pub files: Vec<(Span, &'a str)>,
    /// The references that have a problem, each with its holder.
    pub faults: Vec<(Span, u32)>,
    pub problems: Vec<Problem>,
}

/// One search. A reference that leaves its prefab has another for each instance.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub link: &'a Link<'a>,
    pub purpose: Purpose,
    /// The document whose rows the holder and the target are.
    pub tree: DocumentId,
    pub holder: u32,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Reference,
    /// An override's `at`.
    Override,
    Carrier,
}

/// Looks at the flattened documents, with the trail of each, before they are dropped.
pub(crate) type Observer<'o> = &'o mut (dyn for<'a> FnMut(&'a Context<'a>, Vec<Trail<'a>>) + Send);
