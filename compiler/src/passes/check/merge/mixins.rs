//! Lays the components of a mixin's root over those of an object, as if they were its patch.
//!
//! The mixin has checked them, but for its `Merge`s: what those may state depends on what they edit, so they wait.

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::{Filled, Inheritance, Merger};
use crate::diagnostics::{Code, Span};
use crate::model::value::{Body, Value};
use crate::passes::check::{Checker, Surroundings};
use crate::syntax::Node;

impl<'a> Checker<'a> {
    /// What a mixin's component makes of the object's of that type, if it has one.
    pub fn mixed(
        &mut self,
        old: Option<Filled<'a>>,
        new: Filled<'a>,
        ty: TypeIndex,
        from: Inheritance<'_, 'a>,
    ) -> Filled<'a> {
        self.merger(from)
            .lay_over(old, new, ty, Surroundings::default())
    }

    /// A `Merge` that waits, after `earlier` ones.
    pub(in crate::passes::check) fn deferred(
        &mut self,
        earlier: &[Node<'a>],
        merge: Node<'a>,
    ) -> Value<'a> {
        let problems_before = self.problems.list.len();
        for node in merge.with_all_inside() {
            if node.argument_of("Const").is_some() {
                self.content_of(node);
            } else if node
                .argument_of("Param")
                .or(node.argument_of("Id"))
                .is_some()
            {
                let message = format!(
                    "a `Merge` in a mixin is carried out in another document, and so cannot hold `{}(…)`",
                    node.name()
                );
                self.problems
                    .add(Code::Mixin, node.head(), message)
                    .hint("state the whole value, or refer by a path or a name");
            }
        }
        let mut value = Value::flawed(merge.span());
        if self.problems.list.len() == problems_before && self.problems.located.is_empty() {
            value.body = Body::Edits(self.arena.alloc_slice_copy(&[earlier, &[merge]].concat()));
        }
        value
    }
}

impl<'a> Merger<'_, 'a> {
    /// What a mixin's patch makes of a value that it does not know; `None` if it does.
    pub(super) fn patch_waiting(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: Option<&Filled<'a>>,
    ) -> Option<Filled<'a>> {
        let earlier = match old.map(|old| old.value.body) {
            Some(Body::Edits(earlier)) => earlier,
            None if self.check.defers_merges => &[],
            _ => return None,
        };
        if self.check.is_merge(node, ty) {
            return Some(Filled {
                value: self.check.deferred(earlier, node),
                fills: Vec::new(),
            });
        }
        let content = self.check.context.catalog.constants.end_of(node);
        self.check.written_struct(content, ty)?;
        Some(self.report_fields_over_edits(node.head(), earlier.first()?.head()))
    }

    fn report_fields_over_edits(&mut self, span: Span, merge: Span) -> Filled<'a> {
        self.check
            .problems
            .add(
                Code::Mixin,
                span,
                "these fields would go over a `Merge` that has nothing to edit yet",
            )
            .note(merge, "that is here")
            .hint("write `Merge(…)` here too");
        Filled::flawed(span)
    }

    fn lay_over(
        &mut self,
        old: Option<Filled<'a>>,
        new: Filled<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        let span = new.value.span;
        match (new.value.body, old.as_ref().map(|old| old.value.body)) {
            (Body::Edits(edits), _) => {
                let edited = edits
                    .iter()
                    .fold(old, |old, &edit| Some(self.patch(edit, ty, old, around)));
                edited.unwrap_or(new)
            }
            (Body::Fields(..), Some(Body::Edits([first, ..]))) => {
                self.report_fields_over_edits(span, first.head())
            }
            (Body::Fields(..), _) => self
                .lay_fields_over(old, &new, ty, around)
                .unwrap_or(Filled::flawed(span)),
            _ => new,
        }
    }

    fn lay_fields_over(
        &mut self,
        old: Option<Filled<'a>>,
        new: &Filled<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let Type::Named(definition) = &self.check.context.types.schema[ty] else {
            return None;
        };
        let mut parts = self.check.named_parts(new, definition)?;
        let stated = std::mem::take(&mut parts.present);
        match old.map(|old| self.opened(old, ty, around)) {
            Some(old) if matches!(old.value.body, Body::Fields(..)) => {
                parts = self.check.named_parts(&old, definition)?;
            }
            Some(old) if matches!(old.value.body, Body::Flawed) => return None,
            // As under a patch, a short form or an open parameter is replaced whole.
            _ => {}
        }
        let inside = self.check.entering(
            ty,
            "",
            Surroundings {
                depth: around.depth + 1,
                ..around
            },
        );
        for (number, value) in stated {
            let (field, old) = (&parts.fields.list[number], parts.take(number));
            parts.put(
                number,
                self.lay_over(old, value, field.ty, inside.within(field)),
            );
        }
        Some(Filled::of_fields(
            self.check.arena,
            new.value.span,
            ty,
            parts.present,
        ))
    }
}
