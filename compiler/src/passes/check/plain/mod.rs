//! Plain values from an importer. Each is translated into the nodes that its type takes, which are
//! then checked as any other.

mod translate;

use scenebake_core::TypeIndex;

use super::Checker;

use crate::syntax::plain::{LOOSE, OFFERED};
use crate::syntax::{Kind, Node};
use translate::Translator;

impl<'a> Checker<'a> {
    /// Whether the document can have plain values.
    pub fn is_imported(&self) -> bool {
        !self.context.source.text.regions.is_empty()
    }

    /// Whether an item of `components` may be another tool's property, and names no type of the game's.
    pub fn is_foreign(&self, item: Node<'_>) -> bool {
        let name = item.items().next().and_then(Node::string);
        matches!(item.name(), LOOSE | OFFERED)
            && name.is_some_and(|name| self.context.types.named(&name).len() == 0)
    }

    /// What a value of type `ty` stands for, if it is a plain one.
    pub fn translated(&mut self, node: Node<'a>, ty: TypeIndex) -> Node<'a> {
        let Some(content) = node
            .only_item()
            .filter(|_| self.is_imported() && node.is_plain())
        else {
            return node;
        };
        let mut translator = Translator::new(self.context.types, node.span());
        translator.value(content, ty);
        translator.finish(self.arena)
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
            if let Some((name, value)) = item.pairs().next() {
                translated.extend(self.plain_component(item, name, value, &mut written));
            }
        }
        written.into_iter().map(Some).chain(translated).collect()
    }

    /// `None` if it is left out or `written` has the whole component, and `Some(None)` after a fault.
    fn plain_component(
        &mut self,
        item: Node<'a>,
        name: Node<'a>,
        value: Node<'a>,
        written: &mut Vec<Node<'a>>,
    ) -> Option<Option<Node<'a>>> {
        let types = self.context.types;
        let text = self.string(name)?;
        if item.name() == OFFERED && self.is_foreign(item) {
            return None;
        }
        let problems_before = self.problems.list.len();
        let Some(ty) = self.component_type(text, name) else {
            if !self.is_foreign(item) {
                return Some(None);
            }
            self.problems.leave_out(problems_before);
            return None;
        };
        if translate::is_switched_off(types, value, ty) {
            return None;
        }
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
        Some(Some(translator.finish(self.arena)))
    }
}
