//! `Const`, which stands for the value of another file as if that were written in its place.

use std::mem::take;

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Location, Note, Span};
use crate::import::CONSTANT_ENDING;
use crate::model::constants::Constant;
use crate::model::value::Body;
use crate::syntax::Node;
use crate::types::Form;

/// A collection with more bytes of text is checked only once for a type.
const LARGE: usize = 256;

impl<'a> Checker<'a> {
    /// Whether a node is a `Const`. `ty` is the type that it stands for, unless that is the
    /// language's own.
    pub fn is_constant(&self, node: Node<'a>, ty: Option<TypeIndex>) -> bool {
        node.argument_of("Const").is_some() && ty.is_none_or(|ty| self.is_free_word(node, ty))
    }

    /// Reads what has none of the game's types, from a node or from the constant that it names.
    pub fn plainly<T>(
        &mut self,
        node: Node<'a>,
        read: impl FnOnce(&mut Self, Node<'a>) -> Option<T>,
    ) -> Option<T> {
        let problems_before = self.problems.list.len();
        let mut content = node;
        while self.is_constant(content, None) {
            content = self.content_of(content)?;
        }
        let result = read(self, content);
        if content.span().file != node.span().file {
            self.note_use(node, problems_before);
        }
        result
    }

    /// Reads the value of a `Const`. Its faults say where it was used.
    pub(super) fn in_constant<T>(
        &mut self,
        node: Node<'a>,
        read: impl FnOnce(&mut Self, Node<'a>) -> Option<T>,
    ) -> Option<T> {
        let content = self.content_of(node)?;
        let problems_before = self.problems.list.len();
        let result = read(self, content);
        self.note_use(node, problems_before);
        result
    }

    /// Has the problems from the `first` on say that they came through a `Const`.
    pub(super) fn note_use(&mut self, node: Node<'a>, first: usize) {
        for problem in &mut self.problems.list[first..] {
            problem.note(node.span(), "in the constant that is used here");
        }
    }

    /// The value that a `Const` names.
    pub(super) fn content_of(&mut self, node: Node<'a>) -> Option<Node<'a>> {
        let constants = &self.context.catalog.constants;
        self.lookups.asks_for_constant = true;
        let name = self.string(node.only_item()?)?;
        let span = node.span();
        // A file of the game's own `Table` has no rows.
        let is_there =
            |constant: &&Constant| !(constant.is_row() && self.context.types.own_words().table);
        let Some(constant) = constants.named(name).filter(is_there) else {
            let names = constants
                .iter()
                .filter(is_there)
                .map(|constant| constant.name.as_str());
            let hint = match name.strip_suffix(CONSTANT_ENDING) {
                Some(bare) => Some(format!("its name has no extension: `{bare}`")),
                None => self.problems.suggest(name, names),
            };
            let table = name
                .rsplit_once('/')
                .filter(|(table, _)| constants.named(table).is_some());
            let message = match table {
                Some((table, row)) => {
                    format!("`{table}{CONSTANT_ENDING}` is no `Table` with the row `{row}`")
                }
                None => format!("there is no file `{name}{CONSTANT_ENDING}` under the asset root"),
            };
            self.problems
                .add(Code::Constant, span, message)
                .maybe_hint(hint);
            return None;
        };
        self.lookups.constants.insert(&constant.name);
        self.record(|meanings| meanings.constants.push((span, constant.id)));

        if let Some(first) = constant.faults.first() {
            if !self
                .problems
                .located
                .iter()
                .any(|known| known.location == first.location)
            {
                let note = Note {
                    message: "it is used here".to_owned(),
                    location: self.locate(span),
                };
                for mut fault in constant.faults.clone() {
                    fault.notes.push(note.clone());
                    self.problems.located.push(fault);
                }
            }
            return None;
        }
        self.count_constant(span, constant.size)
            .filter(|()| self.is_within_budget())?;
        constant.value()
    }

    /// Whether a node is a large collection in a constant. That is encoded alike wherever it is used.
    pub(super) fn is_large_constant(&self, node: Node<'a>, ty: TypeIndex) -> bool {
        let is_collection = match &self.context.types.schema[ty] {
            Type::List(_) | Type::Map(..) => true,
            Type::Array(item, _) => self.context.types.traits(*item).is_none(),
            _ => self.context.types.form(ty) == Some(&Form::Set),
        };
        is_collection
            && node.bytes_in_text().len() > LARGE
            && self.is_in_constant(node.span())
            && self.open_key.is_none()
            && !self.is_in_stated_key
    }

    pub(super) fn encode_once(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        let key = (node.span(), ty, around.depth);
        if !self.constants.contains_key(&key) {
            let outer = (take(&mut self.bytes), take(&mut self.splices), self.deepest);
            let value = self.encoded(node, around, |check| check.encode_typed(node, ty, around));
            (self.bytes, self.splices, self.deepest) = outer;
            // Each use of a faulty one gets its note.
            if matches!(value.body, Body::Flawed) {
                return None;
            }
            self.constants.insert(key, value);
        }
        let value = self.constants[&key];
        value.append_to(&mut self.bytes, &mut self.splices);
        self.deepest = self.deepest.max(around.depth + value.depth);
        Some(())
    }

    /// Constants can nest to exponentially many bytes, so that is known before any is read.
    fn count_constant(&mut self, span: Span, size: u64) -> Option<()> {
        if self.is_in_constant(span) {
            return Some(());
        }
        let limit = self.context.config.limits.file_size;
        let was_within = self.constant_bytes <= limit;
        self.constant_bytes = self.constant_bytes.saturating_add(size);
        if self.constant_bytes > limit && was_within {
            let message = format!(
                "with its constants written out, this document is over the `file_size` limit of {limit} bytes"
            );
            self.problems.add(Code::Limit, span, message);
        }
        (self.constant_bytes <= limit).then_some(())
    }

    fn is_in_constant(&self, span: Span) -> bool {
        span.file != self.context.id && self.context.catalog.constants.get(span.file).is_some()
    }

    /// Reports what means something else at each use, if it stands in a constant.
    pub(super) fn refuse_in_constant(&mut self, node: Node<'a>, what: &str) -> Option<()> {
        if self.is_in_constant(node.span()) {
            self.problems.add(
                Code::Constant,
                node.span(),
                format!("a constant cannot hold {what}"),
            );
            return None;
        }
        Some(())
    }

    /// Where a part of the document or of a constant is.
    pub(super) fn locate(&self, span: Span) -> Location {
        let constant = self.context.catalog.constants.get(span.file);
        constant
            .map_or(self.context.source, |constant| constant.source())
            .locate(span)
    }
}
