//! The scanned crates as a tree of modules and their items.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::PathBuf;

use foldhash::HashMap;

use super::resolve::Use;
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::input::crates::CrateRoot;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    Private,
    /// `pub(super)`, and also `pub(in …)` of any module but the root.
    Super,
    Crate,
    Public,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemKind {
    /// A struct or an enum.
    Type,
    Alias,
    Const,
    Module(usize),
    Use,
}

/// An item that can matter to a type. It is kept as a range of text, and parsed only if it does.
pub(super) struct Item {
    pub kind: ItemKind,
    pub name: String,
    pub module: usize,
    pub file: usize,
    pub range: Range<usize>,
    pub visibility: Visibility,
    /// Whether it, or a module around it, is under `cfg`.
    pub is_conditional: bool,
}

#[derive(Default)]
pub(super) struct Module {
    pub parent: Option<usize>,
    pub krate: usize,
    /// Its items by name, but for `use` items.
    pub items: HashMap<String, Vec<usize>>,
    /// Its `use` items, which are parsed when first needed.
    pub uses: Vec<usize>,
    /// What `uses` were parsed to.
    pub imports: OnceCell<Vec<Use>>,
    /// Its `mod` items, in source order.
    pub children: Vec<usize>,
}

pub(super) struct Crate {
    pub root: usize,
    pub description: CrateRoot,
    /// Whether it has the `include_assets!`.
    pub includes_assets: bool,
}

/// All the scanned source. A `file`, `module`, `item` or `krate` is an index into its lists.
#[derive(Default)]
pub(super) struct Modules {
    pub files: Vec<SourceText>,
    pub modules: Vec<Module>,
    pub items: Vec<Item>,
    pub crates: Vec<Crate>,
    /// The files and folders that were read.
    pub inputs: Vec<PathBuf>,
}

impl Modules {
    /// An item's source, with its attributes.
    pub fn text(&self, item: usize) -> &str {
        let Item { file, range, .. } = &self.items[item];
        &self.files[*file].text[range.clone()]
    }

    /// The crate that a module is in.
    pub fn crate_of(&self, module: usize) -> &Crate {
        &self.crates[self.modules[module].krate]
    }

    /// Where a span of an item's text is in its file.
    pub fn locate(&self, item: usize, span: proc_macro2::Span) -> Location {
        let Item { file, range, .. } = &self.items[item];
        let within = span.byte_range();
        self.files[*file].locate(range.start + within.start, range.start + within.end)
    }

    /// A fault at a span of an item's text.
    pub fn error(
        &self,
        item: usize,
        span: proc_macro2::Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(Code::UnreadableType, message).at(Some(self.locate(item, span)))
    }
}
