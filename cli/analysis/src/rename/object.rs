//! Plans the rename of an object's name, key or label.

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::document::{Field, Role, Statement};
use scenebake_compiler::model::lookups::Binding;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Code, Diagnostic, Error};
use scenebake_core::index::Row;

use super::edits::Edits;
use super::pieces::{Meaning, Piece, pieces};
use super::verify::checked;
use super::{Renaming, refusal};
use crate::analysis::Analysis;
use crate::late::{Late, Open, is_open};
use crate::tree::Tree;

/// What of an object is renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Name,
    Key,
    Label,
}

impl Subject {
    fn field(self) -> Field {
        match self {
            Subject::Name => Field::Name,
            Subject::Key => Field::Key,
            Subject::Label => Field::Id,
        }
    }
}

/// Renames an object where that is stated, so a prefab's member changes in all its instances.
pub fn rename_object(
    session: &mut Session,
    subject: Subject,
    entry: &str,
    object: &str,
    new: &str,
) -> Result<Renaming, Error> {
    let new = new.trim();
    if new.is_empty() {
        return Err(refusal("the new name is empty", None).into());
    }
    checked(session, |analysis, late| {
        let tree = analysis.entry(entry)?;
        let row = analysis.select(tree, object)?;
        let Some(source) = source_of(analysis, tree, row, subject) else {
            return Err(refusal("the object has errors", None).into());
        };
        let old = match subject {
            Subject::Key => tree.fragment.header(row).key,
            Subject::Name | Subject::Label => tree.fragment.header(row).name,
        };
        let rename = ObjectRename {
            analysis,
            late,
            subject,
            source,
            old,
            new,
        };
        rename.plan()
    })
}

/// The outermost statement of a row that states the subject, or that makes or places the object.
fn source_of<'a>(
    analysis: &Analysis<'a>,
    tree: &Tree<'a>,
    row: Row,
    subject: Subject,
) -> Option<Statement<'a>> {
    // A key that a prefab states, and a label that a variant inherits, change where they are
    // stated.
    let must_be_stated = match subject {
        Subject::Name => false,
        Subject::Key => !tree.fragment.header(row).key.is_empty(),
        Subject::Label => tree.id(row).is_some(),
    };
    analysis
        .statements_for(tree, row, subject.field())
        .find(|statement| {
            statement.get(subject.field()).is_some()
                || (statement.written.role == Role::Object && !must_be_stated)
        })
}

struct ObjectRename<'s, 'a> {
    analysis: &'s Analysis<'a>,
    late: &'s Late<'s, 'a>,
    subject: Subject,
    /// Where the new value is stated.
    source: Statement<'a>,
    /// The object's key if that changes, and else its name.
    old: &'a str,
    new: &'s str,
}

impl<'a> ObjectRename<'_, 'a> {
    fn plan(&self) -> Result<Renaming, Error> {
        let mut edits = Edits::default();
        let field = self.subject.field();
        match self.source.get(field) {
            Some(node) if node.string().is_none() => {
                let location = self.analysis.sources.locate(node.span());
                return Err(refusal(
                    "the key comes from a parameter or a constant, so change it there",
                    Some(location),
                )
                .into());
            }
            Some(node) => edits.set_string(node, self.new),
            None => edits.insert_field(self.source.node(), field.name(), self.new),
        }
        let changing = self.changing_pieces();
        for (&span, pieces) in &changing {
            let node = self.analysis.node(span);
            let text = node
                .only_item()
                .unwrap_or(node)
                .string()
                .unwrap_or_default();
            edits.set_string(node, &self.respell(&text, pieces));
        }
        self.edit_extern_keys(&mut edits);

        let mut renaming = edits.into_renaming(self.analysis)?;
        for open in &self.late.open {
            let span = open.binding.reference.span;
            if self.is_unsure(open, changing.contains_key(&span)) {
                let message =
                    "when the game binds this, it may find something else after the rename";
                let location = Some(self.analysis.sources.locate(span));
                renaming
                    .warnings
                    .push(Diagnostic::new(Code::RenameEffect, message).at(location));
            }
        }
        Ok(renaming)
    }

    /// For each reference that meant the subject, the pieces of its text that did.
    fn changing_pieces(&self) -> HashMap<Span, HashSet<Piece>> {
        let trees = self.analysis.trees();
        let bound = trees.flat_map(|tree| tree.meanings.bindings.iter().copied());
        let foreseen = self
            .late
            .bindings()
            .flat_map(|late| self.late.foresee(late));
        let mut changing = HashMap::<Span, HashSet<Piece>>::default();
        for binding in bound.chain(foreseen) {
            for (piece, meaning) in pieces(self.analysis, &binding) {
                if self.changes(&self.analysis[binding.tree], meaning) {
                    changing
                        .entry(binding.reference.span)
                        .or_default()
                        .insert(piece);
                }
            }
        }
        changing
    }

    fn edit_extern_keys(&self, edits: &mut Edits) {
        for tree in self.analysis.trees() {
            for node in tree.extern_keys() {
                let key = node.string().unwrap_or_default();
                let key = key.trim();
                let hosts = self.late.hosts(tree.fragment.document, key);
                if hosts
                    .iter()
                    .any(|&host| self.changes_key(&self.analysis[host], key))
                {
                    edits.set_string(node, self.new);
                }
            }
        }
    }

    fn changes(&self, tree: &Tree<'a>, meaning: Meaning) -> bool {
        match (meaning, self.subject) {
            (Meaning::Id(span), Subject::Label) => self
                .source
                .get(Field::Id)
                .is_some_and(|id| id.span() == span),
            (Meaning::Name(row), Subject::Name) | (Meaning::Key(row), Subject::Key) => {
                self.reaches(tree, row)
            }
            _ => false,
        }
    }

    /// Whether a row would get the new value: no statement further out gives it another.
    fn reaches(&self, tree: &Tree<'a>, row: Row) -> bool {
        for statement in self
            .analysis
            .statements_for(tree, row, self.subject.field())
        {
            if statement.node().span() == self.source.node().span() {
                return true;
            }
            if statement.get(self.subject.field()).is_some() {
                return false;
            }
        }
        false
    }

    fn changes_key(&self, tree: &Tree<'a>, key: &str) -> bool {
        let keyed = tree.fragment.keys.get(key);
        keyed.is_some_and(|&row| self.changes(tree, Meaning::Key(row)))
    }

    /// Whether the rename may matter to an open reference in a way that no bake can check.
    fn is_unsure(&self, open: &Open<'a>, is_rewritten: bool) -> bool {
        let binding = open.binding;
        match self.subject {
            Subject::Key => {
                self.has_either_key(&binding) && (!is_rewritten || self.is_old_key_kept())
            }
            Subject::Name => {
                open.is_spawned && self.has_either_name(&binding) && !self.is_foreseen(binding)
            }
            Subject::Label => false,
        }
    }

    fn is_old_or_new(&self, text: &str) -> bool {
        !text.is_empty() && [self.old, self.new].contains(&text.trim())
    }

    fn has_either_key(&self, binding: &Binding<'a>) -> bool {
        let key = binding.reference.path().and_then(|path| path.key);
        key.is_some_and(|key| self.is_old_or_new(key))
    }

    fn has_either_name(&self, binding: &Binding<'a>) -> bool {
        let Some(path) = binding.reference.path() else {
            return self.is_old_or_new(binding.reference.text);
        };
        let mut names = path.names.split('/').chain(path.ancestor);
        names.any(|name| self.is_old_or_new(name))
    }

    /// Whether another object, in any document, goes on having the old key.
    fn is_old_key_kept(&self) -> bool {
        self.analysis.trees().any(|tree| {
            tree.fragment.keys.contains_key(self.old) && !self.changes_key(tree, self.old)
        })
    }

    fn is_foreseen(&self, late: Binding<'a>) -> bool {
        let foreseen = self.late.foresee(late);
        !foreseen.is_empty() && !foreseen.iter().any(is_open)
    }

    fn respell(&self, text: &str, changing: &HashSet<Piece>) -> String {
        if changing.contains(&Piece::Whole) {
            return self.new.to_owned();
        }
        let mut pieces = Vec::new();
        for (number, old) in text.split('/').enumerate() {
            if changing.contains(&Piece::Number(number)) {
                pieces.push(format!("{}{}", self.prefix_of(old), self.new));
            } else {
                pieces.push(old.to_owned());
            }
        }
        pieces.join("/")
    }

    /// The `G:` or `P:` of a path's piece. In an id, those are plain text.
    fn prefix_of(&self, piece: &str) -> &'static str {
        if self.subject == Subject::Label {
            return "";
        }
        let mut prefixes = ["G:", "P:"].into_iter();
        let found = prefixes.find(|prefix| piece.trim_start().starts_with(prefix));
        found.unwrap_or("")
    }
}
