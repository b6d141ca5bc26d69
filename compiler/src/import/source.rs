//! One document as an importer has given it.

use std::sync::{Arc, OnceLock};

use scenebake_core::Limits;
use twox_hash::XxHash3_128;

use super::data::DataPart;
use super::inline::Site;
use super::{DocumentKind, Importer};
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{DocumentId, Location, Span};
use crate::syntax::{self, Syntax, Tree};

/// A document's text and its nodes. A `With` shares both with the document that it is written in.
#[derive(Clone)]
pub struct Source {
    /// The asset's name.
    pub name: String,
    pub kind: DocumentKind,
    /// Empty, and with a diagnostic elsewhere, if the file could not be read.
    pub text: Arc<SourceText>,
    pub is_readable: bool,
    pub hash: u128,
    pub importer: &'static dyn Importer,
    /// Where it is written, if it is a `With`.
    pub site: Option<Site>,
    /// Which part of the text it is, if it is data.
    pub data: Option<DataPart>,
    tree: Arc<OnceLock<Tree>>,
    pub limits: Limits,
}

impl Source {
    pub(crate) fn new(
        name: &str,
        kind: DocumentKind,
        text: SourceText,
        built: Option<Tree>,
        importer: &'static dyn Importer,
        limits: Limits,
    ) -> Self {
        // A kept warning names its file and its node, so those count as well.
        let mut hash = XxHash3_128::oneshot(text.text.as_bytes());
        let file = text.path.file_name().unwrap_or_default();
        hash = hash.rotate_left(1) ^ XxHash3_128::oneshot(file.as_encoded_bytes());
        for region in &text.regions {
            let owner = &region.owner;
            hash = hash.rotate_left(1)
                ^ XxHash3_128::oneshot_with_seed(owner.number as u64, owner.name.as_bytes());
        }
        let tree = Arc::new(built.map_or_else(OnceLock::new, OnceLock::from));
        Self {
            name: name.to_owned(),
            kind,
            text: text.into(),
            is_readable: true,
            hash,
            importer,
            site: None,
            data: None,
            tree,
            limits,
        }
    }

    /// Whether its text is that of a file which has other documents too.
    pub fn shares_text(&self) -> bool {
        self.site.is_some() || self.data.as_ref().is_some_and(DataPart::is_row)
    }

    /// This is the only place where a document is parsed.
    pub fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| {
            if self.is_readable {
                syntax::parse(&self.text.text, self.limits.nesting)
            } else {
                Tree::default()
            }
        })
    }

    /// Its nodes, as those of a document with an id. `None` if it has no structure.
    pub fn syntax(&self, id: DocumentId) -> Option<Syntax<'_>> {
        self.tree().syntax(&self.text.text, id)
    }

    /// Where some of its bytes are in a file.
    pub fn locate(&self, span: Span) -> Location {
        self.text.locate(span.start as usize, span.end as usize)
    }
}
