//! Reads the structure of a document, and keeps it together with the text that it points into.

use std::sync::Arc;

use crate::diagnostics::{DocumentId, Problems};
use crate::import::source::Source;
use crate::model::document::Document;

self_cell::self_cell!(
    struct DocumentCell {
        owner: Arc<Source>,
        #[covariant]
        dependent: Document,
    }
);

/// A document as it is written.
pub struct Parsed {
    cell: DocumentCell,
    pub problems: Problems,
}

impl Parsed {
    pub fn new(source: Arc<Source>, id: DocumentId) -> Self {
        let mut problems = source.tree().problems_in(id);
        let cell = DocumentCell::new(source, |source| {
            Document::read(source, id, &mut problems).unwrap_or_default()
        });
        Self { cell, problems }
    }

    pub fn source(&self) -> &Source {
        self.cell.borrow_owner()
    }

    pub fn document(&self) -> &Document<'_> {
        self.cell.borrow_dependent()
    }
}
