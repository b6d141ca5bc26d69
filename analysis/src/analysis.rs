//! The flattened project, with the ways back from a row to the text that made it.

use std::path::Path;

use scenebake_compiler::diagnostics::{DocumentId, Problems, Span, display};
use scenebake_compiler::import::FileName;
use scenebake_compiler::import::source::Source;
use scenebake_compiler::import::sources::Sources;
use scenebake_compiler::model::catalog::Catalog;
use scenebake_compiler::model::constants::Constant;
use scenebake_compiler::model::document::{Field, Statement};
use scenebake_compiler::session::Session;
use scenebake_compiler::syntax::Node;
use scenebake_compiler::types::Types;
use scenebake_compiler::{Code, Diagnostic, Error};
use scenebake_core::index::Row;

use crate::tree::Tree;

/// An answer, and how the bake behind it went.
pub(crate) struct Analysed<T> {
    pub answer: T,
    /// Those of the whole project.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if the project has errors.
    pub pack: Option<Vec<u8>>,
}

/// Bakes what has changed, and asks a question of the result. The session must be one
/// [for the tools](Session::for_tools).
pub(crate) fn analyse<T: Send>(
    session: &mut Session,
    ask: impl for<'a> FnOnce(&'a Analysis<'a>) -> Result<T, Error> + Send,
) -> Result<Analysed<T>, Error> {
    let baked = session.bake();
    let answer = session.with_deep_stack(|| ask(&Analysis::new(session)));
    match (answer, baked) {
        (Ok(answer), Ok(baked)) => Ok(Analysed {
            answer,
            diagnostics: baked.warnings,
            pack: Some(baked.pack),
        }),
        (Ok(answer), Err(error)) => Ok(Analysed {
            answer,
            diagnostics: error.diagnostics,
            pack: None,
        }),
        (Err(failure), Ok(_)) => Err(failure),
        // The bake's errors may be why the question failed.
        (Err(failure), Err(error)) => Err([error.diagnostics, failure.diagnostics].concat().into()),
    }
}

/// What was asked for does not exist.
pub(crate) fn unknown(message: String, hint: Option<String>) -> Error {
    let mut diagnostic = Diagnostic::new(Code::Selection, message);
    diagnostic.hints.extend(hint);
    diagnostic.into()
}

/// A session as its last bake left it.
pub(crate) struct Analysis<'a> {
    pub session: &'a Session,
    pub sources: &'a Sources,
    pub types: &'a Types,
    pub catalog: &'a Catalog,
    /// By document; `None` for one that could not be flattened.
    trees: Vec<Option<Tree<'a>>>,
}

impl<'a> Analysis<'a> {
    pub fn new(session: &'a Session) -> Self {
        let sources = session.sources();
        let trees = DocumentId::all(sources.documents.len())
            .map(|document| Tree::new(session, document))
            .collect();
        Self {
            session,
            sources,
            types: session.types(),
            catalog: session.catalog(),
            trees,
        }
    }

    pub fn trees(&self) -> impl Iterator<Item = &Tree<'a>> + Clone {
        self.trees.iter().flatten()
    }

    /// `None` for a constant, and for a document that could not be flattened.
    pub fn tree(&self, document: DocumentId) -> Option<&Tree<'a>> {
        self.trees.get(document.place())?.as_ref()
    }

    /// The document with an asset name, which may be given as its file.
    pub fn document(&self, name: &str) -> Result<DocumentId, Error> {
        let listing = &self.catalog.listing;
        if let Some(document) = listing.named(name).or_else(|| self.in_file(name)) {
            return Ok(document);
        }
        let problems = Problems::default();
        let all = self.sources.documents.iter().map(|source| &*source.name);
        let hint = listing
            .suggest(&problems, name)
            .or_else(|| problems.suggest_or_list("", "entries", all));
        Err(unknown(
            format!("no prefab or scene is named `{name}`"),
            hint,
        ))
    }

    /// The path may start with the asset root, or below it.
    fn in_file(&self, path: &str) -> Option<DocumentId> {
        self.catalog
            .listing
            .named(FileName::parse(&self.under_root(path))?.asset)
    }

    fn under_root(&self, path: &str) -> String {
        Path::new(path)
            .strip_prefix(&self.sources.root)
            .map_or(path.to_owned(), display)
    }

    pub fn entry(&self, name: &str) -> Result<&Tree<'a>, Error> {
        let Some(tree) = &self.trees[self.document(name)?.place()] else {
            let message = format!("`{name}` cannot be shown until its errors are mended");
            return Err(unknown(message, None));
        };
        Ok(tree)
    }

    /// A row, then the row of the prefab that it is a copy of, and so on.
    pub fn originals<'s>(
        &'s self,
        tree: &'s Tree<'a>,
        row: Row,
    ) -> impl Iterator<Item = (&'s Tree<'a>, Row)> {
        std::iter::successors(Some((tree, row)), |&(tree, row)| {
            let original = tree.original(row)?;
            Some((&self[original.placement.prefab.document], original.row))
        })
    }

    /// The objects and patches that state something of a row, outermost first.
    pub fn statements<'s>(
        &'s self,
        tree: &'s Tree<'a>,
        row: Row,
    ) -> impl Iterator<Item = Statement<'a>> + 's {
        self.originals(tree, row)
            .filter_map(|(tree, row)| tree.statement_around(tree.fragment.header(row).span))
    }

    /// Like [`statements`](Self::statements), for one field. A replacement has its name and its
    /// transform from what it replaces.
    pub fn statements_for<'s>(
        &'s self,
        tree: &'s Tree<'a>,
        row: Row,
        field: Field,
    ) -> impl Iterator<Item = Statement<'a>> + 's {
        let is_taken_over = matches!(
            field,
            Field::Name | Field::Position | Field::Rotation | Field::Scale
        );
        let originals = std::iter::successors(Some((tree, row)), move |&(tree, row)| {
            let original = tree
                .replaced(row)
                .filter(|_| is_taken_over)
                .or(tree.original(row))?;
            Some((&self[original.placement.prefab.document], original.row))
        });
        originals.filter_map(|(tree, row)| tree.statement_around(tree.fragment.header(row).span))
    }

    /// What starts at a span of a document or of a constant.
    pub fn node(&self, span: Span) -> Node<'a> {
        match self
            .catalog
            .constants
            .get(span.file)
            .and_then(Constant::syntax)
        {
            Some(syntax) => syntax.node_at(span.start),
            None => self[span.file].document.node_at(span.start),
        }
    }

    /// The nodes in files that a span stands for: one, or for a part of a `With` one in each of the
    /// equal ones.
    pub fn written(&self, span: Span) -> Vec<Node<'a>> {
        let node = self.node(span);
        let source = &self.sources[span.file];
        let Some(own) = &source.site else {
            return vec![node];
        };

        let variants = &self.sources.variants;
        let first = variants.partition_point(|variant| variant.name < source.name);
        let equal = variants[first..]
            .iter()
            .take_while(|variant| variant.name == source.name);
        let mut nodes = Vec::new();
        for site in equal.filter_map(|variant| variant.site.as_ref()) {
            let Some(file) = self.id_of(&site.host) else {
                continue;
            };
            let first = self.node(Span {
                file,
                start: 0,
                end: 0,
            });
            nodes.push(first.syntax.node(site.node + (node.index - own.node)));
        }
        nodes
    }

    /// `None` unless a document or a constant could be read.
    fn id_of(&self, source: &Source) -> Option<DocumentId> {
        let constant = self.catalog.constants.named(&source.name);
        match constant.filter(|constant| constant.source().text.path == source.text.path) {
            Some(constant) => constant.syntax().map(|_| constant.id),
            None => self
                .catalog
                .listing
                .named(&source.name)
                .filter(|document| self.trees[document.place()].is_some()),
        }
    }

    /// The constant or else the document with a name, which may be given as its file. Where they
    /// have one name, that of the constant ends in `.value.ron`.
    pub fn document_or_constant(&self, name: &str) -> Result<DocumentId, Error> {
        let file = self.under_root(name);
        let bare = FileName::of_constant(&file).map_or(name, |file| file.asset);
        match (self.document(name), self.catalog.constants.named(bare)) {
            (Err(_), Some(constant)) => Ok(constant.id),
            (found, _) => found,
        }
    }

    /// Each `Const` that names a constant, with the entry that it is read for, if there is one.
    pub fn uses_of(&self, constant: DocumentId) -> Vec<(Option<&Tree<'a>>, Span)> {
        let mut uses = Vec::new();
        for tree in self.trees() {
            let own = tree
                .meanings
                .constants
                .iter()
                .filter(|(span, _)| span.file == tree.fragment.document);
            uses.extend(
                own.filter(|(_, used)| *used == constant)
                    .map(|&(span, _)| (Some(tree), span)),
            );
        }
        let constants = &self.catalog.constants;
        for user in constants.iter() {
            uses.extend(
                constants
                    .uses_in(user.id)
                    .filter(|(_, used)| used.id == constant)
                    .map(|(node, _)| (None, node.span())),
            );
        }
        uses
    }
}

/// For a document that is known to be flattened: one that is placed, or that a binding names.
impl<'a> std::ops::Index<DocumentId> for Analysis<'a> {
    type Output = Tree<'a>;

    fn index(&self, document: DocumentId) -> &Tree<'a> {
        self.trees[document.place()]
            .as_ref()
            .expect("rows come only from flattened documents")
    }
}
