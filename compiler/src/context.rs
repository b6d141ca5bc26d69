//! What all passes of one bake share. None of them reads a file or prints.

use std::sync::OnceLock;

use foldhash::HashMap;
use scenebake_core::Guid;

use crate::config::Config;
use crate::document::Document;
use crate::fragment::Fragment;
use crate::sources::{DocumentId, Sources};
use crate::syntax::Node;
use crate::types::Types;

pub(crate) struct Context<'a> {
    pub config: &'a Config,
    pub sources: &'a Sources,
    pub types: &'a Types,
    pub catalog: &'a Catalog<'a>,
    pub documents: &'a [Document<'a>],
    /// Set when a document has been flattened, which one that cannot be read never is.
    pub fragments: &'a [OnceLock<Fragment<'a>>],
}

impl<'a> Context<'a> {
    pub fn fragment(&self, document: DocumentId) -> Option<&'a Fragment<'a>> {
        self.fragments[document as usize].get()
    }
}

/// Finds documents by name and by id.
pub(crate) struct Catalog<'a> {
    pub sources: &'a Sources,
    pub ids: HashMap<Guid, DocumentId>,
    pub has_unreadable: bool,
}

impl Catalog<'_> {
    /// The document that `"name"` or `Id("uuid")` means.
    pub fn find(&self, node: Node<'_>) -> Option<DocumentId> {
        match node.argument_of("Id") {
            Some(id) => self.ids.get(&Guid::parse(id.string()?.trim())?).copied(),
            None => self.sources.find(&node.string()?),
        }
    }
}
