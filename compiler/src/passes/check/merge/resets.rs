//! Warns where a value that is replaced whole loses a field that the prefab had stated.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{Style, Type};

use super::{Filled, Merger};
use crate::diagnostics::Code;
use crate::model::value::{Body, Splice};
use crate::syntax::{Kind, Node};

/// A hint repeats at most so many bytes of a patch.
const LONGEST_SHOWN: usize = 100;

impl<'a> Merger<'_, 'a> {
    pub(super) fn warn_of_reset(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: Filled<'a>,
        new: &Filled<'a>,
    ) {
        let span = old.value.span;
        let Some(field) = self.reset_field(ty, old, new) else {
            return;
        };

        let mut inner = node;
        while let Some(content) = inner.only_item()
            && matches!(content.kind(), Kind::Struct | Kind::Tuple)
        {
            inner = content;
        }
        let fields = inner
            .text()
            .find('(')
            .map_or("()", |start| &inner.text()[start..]);
        let is_shown = (inner.kind() != Kind::Tuple || inner.is_empty_tuple())
            && fields.len() <= LONGEST_SHOWN
            && !fields.contains('\n');
        let merge = format!("Merge{}", if is_shown { fields } else { "(…)" });
        self.check
            .problems
            .add(
                Code::ResetField,
                node.head(),
                format!("this replaces the whole value, and so resets `{field}`"),
            )
            .note(span, "the inherited value is here")
            .hint(format!("to keep the other fields, write `{merge}`"));
    }

    /// The first field that `old` has and `new` lacks, where both are of one variant.
    fn reset_field(&self, ty: TypeIndex, old: Filled<'a>, new: &Filled<'a>) -> Option<String> {
        let schema = &self.check.context.types.schema;
        if !matches!(
            schema[ty],
            Type::Named(_) | Type::Option(_) | Type::Any | Type::Tuple(_)
        ) {
            return None;
        }
        let old = self.unpatched(old, ty);
        if self.lone_fill(&old, ty).is_some() || self.lone_fill(new, ty).is_some() {
            return None;
        }

        if let Type::Tuple(items) = &schema[ty] {
            let (mut old, mut new) = (self.check.splitter(&old)?, self.check.splitter(new)?);
            return items
                .iter()
                .find_map(|&ty| self.reset_field(ty, old.part(ty)?, &new.part(ty)?));
        }
        let Type::Named(definition) = &schema[ty] else {
            let [(old_type, old), (new_type, new)] =
                [self.content(&old, ty)?, self.content(new, ty)?];
            return (old_type == new_type).then(|| self.reset_field(old_type, old, &new))?;
        };
        let old = self.check.named_parts(&old, definition)?;
        let mut new = self
            .check
            .named_parts(new, definition)
            .filter(|new| new.variant == old.variant)?;
        for (number, stated) in old.present {
            let field = &old.fields.list[number];
            let name = &field.names.name;
            match new.take(number) {
                Some(new) => match self.reset_field(field.ty, stated, &new) {
                    Some(inner) if old.fields.style == Style::Tuple => return Some(inner),
                    Some(inner) => return Some(format!("{name}.{inner}")),
                    None => {}
                },
                None => {
                    let is_none = matches!(
                        (&schema[field.ty], stated.value.body),
                        (Type::Option(_), Body::Encoded([0], []))
                    );
                    if !is_none || field.has_default {
                        return Some(name.clone());
                    }
                }
            }
        }
        None
    }

    /// What a full `Option` or an inline asset holds, with its type.
    fn content(&self, whole: &Filled<'a>, ty: TypeIndex) -> Option<(TypeIndex, Filled<'a>)> {
        let mut splitter = self.check.splitter(whole)?;
        let inner = match self.check.context.types.schema[ty] {
            Type::Option(inner) => (splitter.number()? > 0).then_some(inner)?,
            _ if let Splice::Type(inner) = splitter.take_splice()? => inner,
            _ => return None,
        };
        Some((inner, splitter.part(inner)?))
    }
}
