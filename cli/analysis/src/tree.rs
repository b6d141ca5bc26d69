//! One flattened document, with the tables that the tools need of it. Each is made on first use.

use std::cell::OnceCell;

use foldhash::HashMap;
use scenebake_compiler::diagnostics::{DocumentId, Problem, Problems, Span};
use scenebake_compiler::model::document::{Document, Statement};
use scenebake_compiler::model::fragment::{Fragment, Id, Placement};
use scenebake_compiler::model::lookups::Meanings;
use scenebake_compiler::model::value::Target;
use scenebake_compiler::passes::attach::{Arrangement, EntryRow};
use scenebake_compiler::session::Session;
use scenebake_compiler::syntax::Node;
use scenebake_core::Guid;
use scenebake_core::index::Row;

/// An object of an entry.
#[derive(serde::Serialize)]
pub struct Identity {
    /// Its place in the entry, as in a dump.
    pub index: u32,
    /// Its names from the top, before `attach`.
    pub path: String,
    pub guid: String,
}

pub(crate) struct Tree<'a> {
    pub name: &'a str,
    pub is_scene: bool,
    /// Data is the one component of one row.
    pub is_data: bool,
    pub fragment: &'a Fragment<'a>,
    pub document: &'a Document<'a>,
    pub meanings: &'a Meanings<'a>,
    pub problems: &'a [Problem],
    /// By row.
    originals: OnceCell<Vec<Option<Original<'a>>>>,
    replaced: OnceCell<HashMap<Row, Original<'a>>>,
    /// Its objects and overrides, in the order of the text.
    statements: OnceCell<Vec<Nested<'a>>>,
    arrangement: OnceCell<Arrangement>,
    guids: OnceCell<Vec<Guid>>,
    ids: OnceCell<HashMap<Row, String>>,
}

/// What a row that an instance made is a copy of.
#[derive(Clone, Copy)]
pub(crate) struct Original<'a> {
    pub placement: &'a Placement<'a>,
    /// In the prefab.
    pub row: Row,
}

struct Nested<'a> {
    statement: Statement<'a>,
    span: Span,
    /// The number of the statement that it is in.
    outer: Option<usize>,
}

impl<'a> Tree<'a> {
    /// `None` if the document could not be flattened.
    pub fn new(session: &'a Session, document: DocumentId) -> Option<Self> {
        let (compiled, problems) = session.compiled(document)?;
        let source = &session.sources()[document];
        Some(Self {
            name: &source.name,
            is_scene: source.kind.is_scene(),
            is_data: source.data.is_some(),
            fragment: &compiled.flattened().fragment,
            document: compiled.ingredients().parsed.document(),
            meanings: &compiled.flattened().lookups.meanings,
            problems,
            originals: OnceCell::new(),
            replaced: OnceCell::new(),
            statements: OnceCell::new(),
            arrangement: OnceCell::new(),
            guids: OnceCell::new(),
            ids: OnceCell::new(),
        })
    }

    pub fn original(&self, row: Row) -> Option<Original<'a>> {
        self.originals.get_or_init(|| originals(self.fragment))[row.place()]
    }

    /// The member in whose place a row stands.
    pub fn replaced(&self, row: Row) -> Option<Original<'a>> {
        let all = self.replaced.get_or_init(|| {
            let mut all = HashMap::default();
            for placement in &self.fragment.placements {
                for &row in placement.replaced() {
                    all.extend(
                        placement
                            .map(row)
                            .map(|new| (new, Original { placement, row })),
                    );
                }
            }
            all
        });
        all.get(&row).copied()
    }

    /// The innermost object or override of this document that a span is in.
    pub fn statement_around(&self, span: Span) -> Option<Statement<'a>> {
        if span.file != self.fragment.document {
            return None;
        }
        let statements = self.statements.get_or_init(|| nest(self.document));
        // It is the last one that starts no later, or one around that.
        let started = statements.partition_point(|nested| nested.span.start <= span.start);
        let mut nested = statements[..started].last()?;
        while !nested.span.contains(span) {
            nested = &statements[nested.outer?];
        }
        Some(nested.statement)
    }

    /// Its problems were reported by the bake.
    pub fn arrangement(&self) -> &Arrangement {
        self.arrangement
            .get_or_init(|| Arrangement::of(self.fragment, &mut Problems::default()))
    }

    /// A row's place in the entry, as in a dump.
    pub fn index(&self, row: Row) -> u32 {
        self.arrangement().entry_row(row).get()
    }

    /// Its rows, in the order of the entry.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        EntryRow::all(self.fragment.objects.len()).map(|row| self.arrangement().row_at(row))
    }

    pub fn guids(&self) -> &[Guid] {
        self.guids.get_or_init(|| self.fragment.guids())
    }

    /// The id that this document knows a row by.
    pub fn id(&self, row: Row) -> Option<&str> {
        let ids = self.ids.get_or_init(|| ids_by_row(self.fragment));
        ids.get(&row).map(String::as_str)
    }

    pub fn identity(&self, row: Row) -> Identity {
        Identity {
            index: self.index(row),
            path: self.fragment.path_of(row),
            guid: self.guids()[row.place()].to_string(),
        }
    }

    /// A row for a message, with what selects it on the command line.
    pub fn describe(&self, row: Row) -> String {
        format!("`{}` (@{})", self.fragment.path_of(row), self.index(row))
    }

    pub fn targets<'t>(&'t self, target: &'t Target) -> &'t [Row] {
        match target {
            Target::Open => &[],
            Target::Row(row) => std::slice::from_ref(row),
            Target::List(list) => self.fragment.list(*list),
        }
    }

    /// A scene's `extern_keys`.
    pub fn extern_keys(&self) -> impl Iterator<Item = Node<'a>> {
        let list = if self.is_scene {
            self.document.properties_or_keys()
        } else {
            None
        };
        list.into_iter().flat_map(Node::items)
    }
}

fn originals<'a>(fragment: &'a Fragment<'a>) -> Vec<Option<Original<'a>>> {
    let mut originals = vec![None; fragment.objects.len()];
    for placement in &fragment.placements {
        for row in placement.prefab.rows() {
            if let Some(copy) = placement.map(row)
                && !placement.replaces(row)
            {
                originals[copy.place()] = Some(Original { placement, row });
            }
        }
    }
    originals
}

fn nest<'a>(document: &'a Document<'a>) -> Vec<Nested<'a>> {
    let mut statements: Vec<_> = document.all().collect();
    statements.sort_unstable_by_key(|statement| statement.node().index);
    let mut all: Vec<Nested<'a>> = Vec::with_capacity(statements.len());
    for statement in statements {
        let span = statement.node().span();
        let mut outer = all.len().checked_sub(1);
        while let Some(number) = outer
            && !all[number].span.contains(span)
        {
            outer = all[number].outer;
        }
        all.push(Nested {
            statement,
            span,
            outer,
        });
    }
    all
}

fn ids_by_row(fragment: &Fragment<'_>) -> HashMap<Row, String> {
    // A variant's root can have its base's id too. Its own comes later here, and so replaces that.
    let mut ids = Vec::from_iter(fragment.ids.iter());
    ids.sort_unstable_by_key(|(_, (_, span))| (span.file == fragment.document, *span));
    let mut by_row = HashMap::default();
    for (id, (row, _)) in ids {
        let Some(row) = row else { continue };
        let text = match id {
            Id::Uuid(guid) => guid.to_string(),
            Id::Label(label) => label.to_owned(),
        };
        by_row.insert(row, text);
    }
    by_row
}
