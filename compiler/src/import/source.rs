//! One document as an importer has given it.

use std::sync::{Arc, OnceLock};

use scenebake_core::{Guid, Limits};
use twox_hash::XxHash3_128;

use super::data::DataPart;
use super::inline::Site;
use super::{DocumentKind, Importer};
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{DocumentId, Location, Span};
use crate::input::mods::Mod;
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
    /// The mod that it comes with.
    pub owner: Option<Arc<Mod>>,
    /// What it patches, if it is an `Amend`.
    pub amends: Option<Amends>,
    /// The name that it had until an `Amend` took that over. Such a document gets no entry.
    pub former_name: Option<String>,
    tree: Arc<OnceLock<Tree>>,
    pub limits: Limits,
}

/// An `Amend` is a variant that takes the place of its base, with the name and the GUIDs of that.
#[derive(Clone, Debug, Default)]
pub struct Amends {
    /// The name that its base has now. A constant keeps its own.
    pub earlier: String,
    /// Those of the document.
    pub id: Option<Guid>,
    pub is_mixin: bool,
    /// What sets the GUIDs of the objects that it adds without an id apart from those of any other `Amend`.
    pub namespace: String,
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
            owner: None,
            amends: None,
            former_name: None,
            tree,
            limits,
        }
    }

    /// Has a kept result count only while something else is the same too.
    pub(crate) fn hash_also(&mut self, what: &dyn std::fmt::Debug) {
        self.hash = self.hash.rotate_left(1) ^ XxHash3_128::oneshot(format!("{what:?}").as_bytes());
    }

    /// The same document with another text.
    pub(crate) fn with_text(&self, text: String, built: Option<Tree>) -> Self {
        let text = SourceText::new(&self.text.path, text);
        Self {
            owner: self.owner.clone(),
            amends: self.amends.clone(),
            former_name: self.former_name.clone(),
            ..Self::new(
                &self.name,
                self.kind,
                text,
                built,
                self.importer,
                self.limits,
            )
        }
    }

    /// The name of the entry that it makes, or is an earlier state of.
    pub fn entry_name(&self) -> &str {
        self.former_name.as_ref().unwrap_or(&self.name)
    }

    /// Whether it gets an entry only if another document names it, if at all.
    pub fn waits_to_be_named(&self) -> bool {
        self.kind.waits_to_be_named() || self.former_name.is_some()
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
