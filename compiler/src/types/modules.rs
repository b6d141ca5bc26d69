//! The scanned crates as a tree of modules and their items.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::cfg::Cfg;
use super::globs::Globs;
use super::source_file::{Leaf, SourceFile};
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::input::crates::CrateRoot;
use crate::input::target::Conditions;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    /// In a module, and in all below it.
    Within(usize),
    Public,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemKind {
    /// A struct or an enum.
    Type,
    Alias,
    Const,
    Observer,
    Module(usize),
}

/// An item that can matter to a type. It is kept as a range of text, and parsed only if it does.
pub(super) struct Item {
    pub kind: ItemKind,
    pub name: String,
    pub module: usize,
    pub file: usize,
    pub range: Range<usize>,
    pub visibility: Visibility,
    /// Whether it, or a module around it, is under a `cfg` that cannot be decided.
    pub is_conditional: bool,
}

pub(super) struct Use {
    pub leaf: Leaf,
    pub visibility: Visibility,
}

#[derive(Default)]
pub(super) struct Module {
    pub parent: Option<usize>,
    pub krate: usize,
    /// As `module_path!` gives it.
    pub path: String,
    /// By name.
    pub items: HashMap<String, Vec<usize>>,
    /// By name, which is empty for globs.
    pub uses: HashMap<String, Vec<Use>>,
    /// Its `mod` items, in source order.
    pub children: Vec<usize>,
    pub globs: Globs,
}

pub(super) struct Crate {
    pub root: usize,
    /// The module of its first file, which for a loose one may be below the root.
    pub top: usize,
    pub description: CrateRoot,
    /// Whether it is certain to have an `include_assets!`.
    pub includes_assets: bool,
}

/// All the scanned source. A `file`, `module`, `item` or `krate` is an index into its lists.
pub(super) struct Modules {
    pub conditions: Conditions,
    pub files: Vec<Arc<SourceFile>>,
    pub modules: Vec<Module>,
    pub items: Vec<Item>,
    /// The items that are constants in an `impl`, each after the path that is written for its type.
    pub associated: Vec<(Vec<String>, usize)>,
    pub crates: Vec<Crate>,
    /// By root file.
    pub crate_at: HashMap<PathBuf, usize>,
    /// For each name, the modules that define it or import it by name.
    pub declarers: HashMap<String, Vec<usize>>,
    /// The files and folders that were read.
    pub inputs: Vec<PathBuf>,
}

impl Modules {
    /// An item's source, with its attributes.
    pub fn text(&self, item: usize) -> &str {
        let Item { file, range, .. } = &self.items[item];
        &self.files[*file].source.text[range.clone()]
    }

    /// The crate that a module is in.
    pub fn crate_of(&self, module: usize) -> &Crate {
        &self.crates[self.modules[module].krate]
    }

    /// The crate that an item is in.
    pub fn krate(&self, item: usize) -> usize {
        self.modules[self.items[item].module].krate
    }

    pub fn cfg(&self, module: usize) -> Cfg<'_> {
        Cfg {
            conditions: &self.conditions,
            features: self.crate_of(module).description.features.as_deref(),
        }
    }

    /// Where a span of an item's text is in its file.
    pub fn locate(&self, item: usize, span: proc_macro2::Span) -> Location {
        let Item { file, range, .. } = &self.items[item];
        let within = span.byte_range();
        let source = &self.files[*file].source;
        source.locate(range.start + within.start, range.start + within.end)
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

    /// A module and those around it, innermost first.
    pub fn ancestors(&self, module: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(module), |&module| self.modules[module].parent)
    }

    /// Whether the module `viewer` can see something. `None` views from another crate.
    pub fn is_visible(&self, visibility: Visibility, viewer: Option<usize>) -> bool {
        match (visibility, viewer) {
            (Visibility::Public, _) => true,
            (Visibility::Within(outer), Some(viewer)) => {
                self.ancestors(viewer).any(|it| it == outer)
            }
            (Visibility::Within(_), None) => false,
        }
    }

    /// Whether `outer` reaches wherever `inner` does.
    pub fn covers(&self, outer: Visibility, inner: Visibility) -> bool {
        match inner {
            Visibility::Public => outer == Visibility::Public,
            Visibility::Within(module) => self.is_visible(outer, Some(module)),
        }
    }
}
