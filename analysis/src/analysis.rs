//! The flattened project, with the ways back from a row to the text that made it.

use std::cell::OnceCell;

use foldhash::HashMap;
use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::diagnostics::{Problem, Problems, Span};
use scenebake_compiler::import::FileName;
use scenebake_compiler::import::sources::Sources;
use scenebake_compiler::model::catalog::Catalog;
use scenebake_compiler::model::document::{Document, Statement};
use scenebake_compiler::model::fragment::{Fragment, Id, Placement};
use scenebake_compiler::model::lookups::Meanings;
use scenebake_compiler::model::value::Target;
use scenebake_compiler::passes::attach::{Arrangement, EntryRow};
use scenebake_compiler::session::Session;
use scenebake_compiler::syntax::Node;
use scenebake_compiler::types::Types;
use scenebake_core::Guid;
use scenebake_core::index::Row;

use crate::{Identity, unknown};

pub(super) struct Analysis<'a> {
    pub session: &'a Session,
    pub sources: &'a Sources,
    pub types: &'a Types,
    pub catalog: &'a Catalog,
    /// By document; `None` for one that could not be flattened.
    trees: Vec<Option<Tree<'a>>>,
}

/// One flattened document.
pub(super) struct Tree<'a> {
    pub name: &'a str,
    pub is_scene: bool,
    pub fragment: &'a Fragment<'a>,
    pub document: &'a Document<'a>,
    pub meanings: &'a Meanings<'a>,
    pub problems: &'a [Problem],
    /// For each row that an instance made: the placement, and the prefab's row.
    origins: OnceCell<Vec<Option<(&'a Placement<'a>, Row)>>>,
    /// Its objects and overrides, in the order of the text, each with the one that it is in.
    statements: OnceCell<Vec<(Statement<'a>, Option<usize>)>>,
    arrangement: OnceCell<Arrangement>,
    guids: OnceCell<Vec<Guid>>,
    ids: OnceCell<HashMap<Row, String>>,
}

impl<'a> Analysis<'a> {
    pub fn new(session: &'a Session) -> Self {
        let sources = session.sources();
        let documents = DocumentId::all(sources.documents.len());
        let trees = documents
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

    /// The document with an asset name, which may be given as its file.
    pub fn document(&self, name: &str) -> Result<DocumentId, Error> {
        let sources = self.sources;
        let file = std::path::Path::new(name)
            .strip_prefix(&sources.root)
            .map_or(name.to_owned(), scenebake_compiler::diagnostics::display);
        let listing = &self.catalog.listing;
        listing
            .named(name)
            .or_else(|| listing.named(FileName::parse(&file)?.asset))
            .ok_or_else(|| {
                let hint = listing.suggest(&Problems::default(), name);
                let all = || {
                    Problems::default().suggest_or_list(
                        "",
                        "entries",
                        sources.documents.iter().map(|it| &*it.name),
                    )
                };
                unknown(
                    format!("no prefab or scene is named `{name}`"),
                    hint.or_else(all),
                )
            })
    }

    pub fn entry(&self, name: &str) -> Result<&Tree<'a>, Error> {
        let tree = self.trees[self.document(name)?.place()].as_ref();
        tree.ok_or_else(|| {
            unknown(
                format!("`{name}` cannot be shown until its errors are mended"),
                None,
            )
        })
    }

    /// A row, then the row of the prefab that it is a copy of, and so on.
    pub fn origins<'s>(
        &'s self,
        tree: &'s Tree<'a>,
        row: Row,
    ) -> impl Iterator<Item = (&'s Tree<'a>, Row)> {
        std::iter::successors(Some((tree, row)), |&(tree, row)| {
            tree.origin(row)
                .map(|(placement, row)| (&self[placement.prefab.document], row))
        })
    }

    /// The objects and patches that state something of a row, outermost first.
    pub fn statements<'s>(
        &'s self,
        tree: &'s Tree<'a>,
        row: Row,
    ) -> impl Iterator<Item = Statement<'a>> + 's {
        self.origins(tree, row)
            .filter_map(|(tree, row)| tree.statement_around(tree.fragment.header(row).span))
    }

    pub fn node(&self, span: Span) -> Node<'a> {
        self[span.file].document.node_at(span.start)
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

impl<'a> Tree<'a> {
    fn new(session: &'a Session, document: DocumentId) -> Option<Self> {
        let (compiled, problems) = session.compiled(document)?;
        let source = &session.sources()[document];
        Some(Self {
            name: &source.name,
            is_scene: source.is_scene,
            fragment: &compiled.outcome().fragment,
            document: compiled.ingredients().parsed.document(),
            meanings: &compiled.outcome().lookups.meanings,
            problems,
            origins: OnceCell::new(),
            statements: OnceCell::new(),
            arrangement: OnceCell::new(),
            guids: OnceCell::new(),
            ids: OnceCell::new(),
        })
    }

    pub fn origin(&self, row: Row) -> Option<(&'a Placement<'a>, Row)> {
        self.origins.get_or_init(|| {
            let mut origins = vec![None; self.fragment.objects.len()];
            for placement in &self.fragment.placements {
                for source in placement.prefab.rows() {
                    placement
                        .map(source)
                        .into_iter()
                        .for_each(|row| origins[row.place()] = Some((placement, source)));
                }
            }
            origins
        })[row.place()]
    }

    /// The innermost object or override of this document that a span is in.
    pub fn statement_around(&self, span: Span) -> Option<Statement<'a>> {
        if span.file != self.fragment.document {
            return None;
        }
        let statements = self.statements.get_or_init(|| {
            let mut all: Vec<_> = self.document.all().collect();
            all.sort_unstable_by_key(|it| it.node().index);
            let mut open = Vec::<(usize, Span)>::new();
            let nest = |(number, statement): (usize, Statement<'a>)| {
                while open
                    .pop_if(|outer| !outer.1.contains(statement.node().span()))
                    .is_some()
                {}
                let outer = open.last().map(|outer| outer.0);
                open.push((number, statement.node().span()));
                (statement, outer)
            };
            all.into_iter().enumerate().map(nest).collect()
        });
        let last = statements
            .partition_point(|it| it.0.node().span().start <= span.start)
            .checked_sub(1);
        let outward = std::iter::successors(last, |&number| statements[number].1);
        outward
            .map(|number| statements[number].0)
            .find(|it| it.node().span().contains(span))
    }

    /// Its problems were reported by the bake.
    pub fn arrangement(&self) -> &Arrangement {
        self.arrangement
            .get_or_init(|| Arrangement::of(self.fragment, &mut Problems::default()))
    }

    /// Its rows, in the order of the entry.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        EntryRow::all(self.fragment.objects.len()).map(|place| self.arrangement().row_at(place))
    }

    pub fn guids(&self) -> &[Guid] {
        self.guids.get_or_init(|| self.fragment.guids())
    }

    /// The id that this document knows a row by. A variant's root can have its base's too.
    pub fn id(&self, row: Row) -> Option<&str> {
        let ids = self.ids.get_or_init(|| {
            let mut ids = Vec::from_iter(&self.fragment.ids);
            ids.sort_unstable_by_key(|(_, (_, span))| (span.file == self.fragment.document, *span));
            let spell = |id: &Id<'_>| match id {
                Id::Uuid(guid) => guid.to_string(),
                Id::Label(label) => (*label).to_owned(),
            };
            ids.into_iter()
                .filter_map(|(id, &(row, _))| Some((row?, spell(id))))
                .collect()
        });
        ids.get(&row).map(String::as_str)
    }

    pub fn identity(&self, row: Row) -> Identity {
        let (index, guid) = (
            self.arrangement().entry_row(row).get(),
            self.guids()[row.place()].to_string(),
        );
        Identity {
            index,
            path: self.fragment.path_of(row),
            guid,
        }
    }

    /// A row for a message, with what selects it on the command line.
    pub fn describe(&self, row: Row) -> String {
        format!(
            "`{}` (@{})",
            self.fragment.path_of(row),
            self.arrangement().entry_row(row).get()
        )
    }

    pub fn targets<'t>(&'t self, target: &'t Target) -> &'t [Row] {
        match target {
            Target::Open => &[],
            Target::Row(row) => std::slice::from_ref(row),
            Target::List(list) => &self.fragment.lists[list.place()],
        }
    }

    /// A scene's `extern_keys`.
    pub fn extern_keys(&self) -> impl Iterator<Item = Node<'a>> {
        self.document
            .properties_or_keys()
            .filter(|_| self.is_scene)
            .into_iter()
            .flat_map(Node::items)
    }
}
