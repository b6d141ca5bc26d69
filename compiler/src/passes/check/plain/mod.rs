//! Plain values from an importer. Each is translated into the RON that its type takes, which is
//! then checked as any other.

mod translate;

use scenebake_core::TypeIndex;

use super::Checker;
use crate::diagnostics::{Code, Problems};
use crate::syntax::{self, Kind, Node};
use translate::Translator;

impl<'a> Checker<'a> {
    /// Whether the document can have plain values.
    pub fn is_imported(&self) -> bool {
        !self.context.source.text.regions.is_empty()
    }

    /// Whether a loose value was found not to fit.
    pub fn is_left_out(&self, node: Node<'_>) -> bool {
        self.context.left_out.binary_search(&node.span()).is_ok()
    }

    /// What a value of type `ty` stands for, if it is a plain one.
    pub fn translated(&mut self, node: Node<'a>, ty: TypeIndex) -> Option<Node<'a>> {
        if !self.is_imported() || !node.is_plain() {
            return Some(node);
        }
        let mut translator = Translator::new(self.context.types, node.span());
        translator.value(node.items().next()?, ty);
        self.parsed(translator, node)
    }

    fn parsed(&mut self, translator: Translator<'_>, plain: Node<'a>) -> Option<Node<'a>> {
        let text = self.arena.alloc_str(&translator.text);
        let mut problems = Problems::default();
        let syntax = syntax::parse(text, 0, self.context.config.limits.nesting, &mut problems);
        if let Some(problem) = problems.list.first() {
            let started = translator
                .origins
                .partition_point(|(at, _)| *at <= problem.span.start);
            let span = translator.origins[..started]
                .last()
                .map_or(plain.span(), |(_, span)| *span);
            self.problems.add(
                Code::WrongType,
                span,
                "this is no value of the field's type",
            );
            return None;
        }
        let origins = self.arena.alloc_slice_copy(&translator.origins);
        Some(syntax?.keep_in(self.arena, origins).node(0))
    }

    /// The items of a list of components, with the plain ones translated and last. What an author
    /// has written in RON wins over those, field by field.
    pub fn with_plain_components(
        &mut self,
        items: impl Iterator<Item = Node<'a>>,
    ) -> Vec<Option<Node<'a>>> {
        let (plain, mut written): (Vec<_>, Vec<_>) = items.partition(|item| item.is_plain());
        let mut translated = Vec::new();
        for item in plain {
            if let Some((name, value)) = item.pairs().next().filter(|_| !self.is_left_out(item)) {
                translated.extend(self.plain_component(item, name, value, &mut written));
            }
        }
        written.into_iter().map(Some).chain(translated).collect()
    }

    /// `None` if `written` has the whole component, and `Some(None)` after a fault.
    fn plain_component(
        &mut self,
        item: Node<'a>,
        name: Node<'a>,
        value: Node<'a>,
        written: &mut Vec<Node<'a>>,
    ) -> Option<Option<Node<'a>>> {
        let types = self.context.types;
        let text = self.string(name)?;
        let Some(ty) = self.component_type(text, name) else {
            return Some(None);
        };
        let is_same = |other: &Node<'_>| {
            types
                .named(other.name())
                .any(|it| it.ty.as_ref().ok() == Some(&ty))
        };
        let mut stated = None;
        if let Some(place) = written.iter().position(is_same) {
            let is_by_name = matches!(written[place].kind(), Kind::Struct | Kind::Word)
                || written[place].is_empty_tuple();
            if !is_by_name || self.named_fields(ty).is_none() {
                return None;
            }
            stated = Some(written.remove(place));
        }
        let mut translator = Translator::new(types, name.span());
        translator.component(text, value, ty, stated);
        Some(self.parsed(translator, item))
    }
}
