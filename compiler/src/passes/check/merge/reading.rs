//! Looks into checked values, for the checks that span several fields or objects.

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::{Filled, PatchedFill};
use crate::diagnostics::Span;
use crate::model::fragment::Fragment;
use crate::model::value::{Body, Fill, Splice};
use crate::passes::check::Checker;

/// A value of a flattened document. Its methods give `None` for what no document states.
#[derive(Clone)]
pub struct Stated<'s, 'a> {
    check: &'s Checker<'a>,
    tree: &'s Fragment<'a>,
    pub ty: TypeIndex,
    filled: Filled<'a>,
}

impl<'s, 'a> Stated<'s, 'a> {
    /// Sees through arguments, the defaults of parameters, `Some`, and the type that an inline asset brings.
    pub fn new(
        check: &'s Checker<'a>,
        tree: &'s Fragment<'a>,
        mut ty: TypeIndex,
        mut filled: Filled<'a>,
    ) -> Option<Self> {
        loop {
            if let (true, [PatchedFill::Inherited(fill)]) =
                (filled.value.is_hole(), &filled.fills[..])
            {
                let Some(argument) = tree.argument_of(*fill) else {
                    break;
                };
                let argument = tree.arguments[argument.place()];
                (ty, filled) = (
                    argument.ty,
                    Filled::inherited(argument.value(), tree.fills_of(argument)),
                );
                continue;
            }
            let Some(mut splitter) = check.splitter(&filled) else {
                break;
            };
            ty = match check.context.types.schema[ty] {
                Type::Option(content) => splitter
                    .number()
                    .filter(|&is_full| is_full > 0)
                    .map(|_| content)?,
                Type::Any if let Splice::Type(content) = splitter.take_splice()? => content,
                _ => break,
            };
            filled = splitter.part(ty)?;
        }
        Some(Self {
            check,
            tree,
            ty,
            filled,
        })
    }

    /// Where it, or a value around it, is written.
    pub fn span(&self) -> Span {
        self.filled.value.span
    }

    /// A field of a struct, or of the variant that it is, by its name or position.
    pub fn field(&self, name: &str) -> Option<Self> {
        let Type::Named(definition) = &self.check.context.types.schema[self.ty] else {
            return None;
        };
        let mut parts = self.check.named_parts(&self.filled, definition)?;
        let number = parts
            .fields
            .list
            .iter()
            .position(|field| field.names.name == name)?;
        Self::new(
            self.check,
            self.tree,
            parts.fields.list[number].ty,
            parts.take(number)?,
        )
    }

    /// An unsigned number, or the length of a list.
    pub fn number(&self) -> Option<usize> {
        self.check.splitter(&self.filled)?.number()
    }

    /// The items of a list of unsigned numbers.
    pub fn numbers(&self) -> Option<Vec<usize>> {
        let mut splitter = self.check.splitter(&self.filled)?;
        (0..splitter.number()?).map(|_| splitter.number()).collect()
    }

    pub fn text(&self) -> Option<&'a str> {
        match self.filled.value.body {
            Body::Encoded([], [(_, Splice::Text(text))]) => Some(text),
            _ => None,
        }
    }

    /// The keys of a map of texts, each with where it is written.
    pub fn keys(&self) -> Option<Vec<(&'a str, Span)>> {
        let Type::Map(key, value) = self.check.context.types.schema[self.ty] else {
            return None;
        };
        let mut splitter = self.check.splitter(&self.filled)?;
        let count = splitter.number()?;
        let entries = splitter.entries(count, key, Some(value), &|_, _| true)?;
        let keys = entries
            .open
            .into_values()
            .filter_map(|(filled, _)| Self::new(self.check, self.tree, key, filled));
        keys.map(|key| Some((key.text()?, key.span()))).collect()
    }

    /// The references that are anywhere in it.
    pub fn references(&self) -> Vec<Fill<'a>> {
        let fills = self.filled.fills.iter();
        let mut pending: Vec<_> = fills
            .map(|(PatchedFill::Inherited(fill) | PatchedFill::Stated(fill))| *fill)
            .collect();
        let mut references = Vec::new();
        while let Some(fill) = pending.pop() {
            match self.tree.argument_of(fill) {
                Some(argument) => {
                    pending.extend(self.tree.fills_of(self.tree.arguments[argument.place()]));
                }
                None => references.push(fill),
            }
        }
        references
    }
}
