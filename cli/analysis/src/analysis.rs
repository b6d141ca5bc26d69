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

use crate::tree::{Original, Tree};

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
            format!("no prefab, scene or data is named `{name}`"),
            hint,
        ))
    }

    /// The path may start with the asset root, or below it.
    fn in_file(&self, path: &str) -> Option<DocumentId> {
        let file = self.under_root(path);
        let name = FileName::parse(&file).or(FileName::of_levels(&file))?;
        self.catalog.listing.named(name.asset)
    }

    pub fn under_root(&self, path: &str) -> String {
        Path::new(path)
            .strip_prefix(&self.sources.roots.assets)
            .map_or(path.to_owned(), display)
    }

    pub fn entry(&self, name: &str) -> Result<&Tree<'a>, Error> {
        let Some(tree) = &self.trees[self.document(name)?.place()] else {
            let message = format!("`{name}` cannot be shown until its errors are mended");
            return Err(unknown(message, None));
        };
        Ok(tree)
    }

    /// A row, then the row of the prefab that it is a copy of, and so on. The roots of mixins come before that of the prefab.
    pub fn originals<'s>(
        &'s self,
        tree: &'s Tree<'a>,
        row: Row,
    ) -> impl Iterator<Item = (&'s Tree<'a>, Row)> {
        self.originals_for(tree, row, None)
    }

    /// Those that have a say in one field, if one is given.
    fn originals_for<'s>(
        &'s self,
        tree: &'s Tree<'a>,
        row: Row,
        field: Option<Field>,
    ) -> impl Iterator<Item = (&'s Tree<'a>, Row)> {
        let is_taken_over = matches!(
            field,
            Some(Field::Name | Field::Position | Field::Rotation | Field::Scale)
        );
        let (mut next, mut waiting) = (Some((tree, row)), Vec::new());
        std::iter::from_fn(move || {
            let (tree, row) = next.take().or_else(|| waiting.pop())?;
            let Some(original) = tree
                .replaced(row)
                .filter(|_| is_taken_over)
                .or(tree.original(row))
            else {
                return Some((tree, row));
            };
            let placed = original.placement.prefab;
            if original.row != Row::FIRST || placed.parts.is_empty() {
                next = self.source_of(original);
                return Some((tree, row));
            }
            let mixins = if field == Some(Field::Name) {
                placed.mixed_in.len()
            } else {
                0
            };
            let roots = placed.parts[..placed.parts.len() - mixins]
                .iter()
                .filter(|part| !part.prefab.is_placed_scene);
            waiting.extend(roots.map(|part| (&self[part.prefab.document], Row::FIRST)));
            Some((tree, row))
        })
    }

    /// The document that has what a row is a copy of, and its row there. The root of a placed scene is in none.
    pub fn source_of(&self, original: Original<'a>) -> Option<(&Tree<'a>, Row)> {
        let (document, row) = original.placement.prefab.in_document(original.row);
        Some((&self[document], row?))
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
        self.originals_for(tree, row, Some(field))
            .filter_map(|(tree, row)| tree.statement_around(tree.fragment.header(row).span))
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.sources[span.file].text.text[span.start as usize..span.end as usize]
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
            None => {
                let first_row = || self.entries_of_table(&source.name).next();
                self.catalog
                    .listing
                    .named(&source.name)
                    .or_else(first_row)
                    .filter(|document| self.trees[document.place()].is_some())
            }
        }
    }

    /// The rows of the table of data with an asset name, in order of name.
    pub fn entries_of_table<'s>(
        &'s self,
        table: &'s str,
    ) -> impl Iterator<Item = DocumentId> + use<'s, 'a> {
        let (documents, prefix) = (&self.sources.documents, format!("{table}/"));
        let inside = documents.partition_point(|it| it.name < prefix)..documents.len();
        let inside = inside.take_while(move |&place| documents[place].name.starts_with(&prefix));
        inside.map(DocumentId::at).filter(move |&entry| {
            let source = &self.sources[entry];
            source
                .data
                .as_ref()
                .is_some_and(|part| part.is_row() && part.file_of(source) == table)
        })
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

    /// Each `Const` that names the file of a constant or one of its rows, with the entry that it is read for, if there is one.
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
        for user in constants.iter().filter(|user| !user.is_row()) {
            uses.extend(
                constants
                    .uses_in(user)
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
