//! Which fields may be left out.
//!
//! A derived type says so for each field. A field of a reflected type comes from the `Default` of
//! the nearest type around it that holds a value there, or else from that of its own type.

use scenebake_core::TypeIndex;
use scenebake_core::schema::reflected::Held;
use scenebake_core::schema::{Field, Fields, Type};

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Span};
use crate::model::value::{Body, Value};

/// A struct or a variant whose fields are being checked.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub name: &'a str,
    pub ty: TypeIndex,
    pub fields: &'a Fields,
}

impl<'a> Checker<'a> {
    /// The surroundings inside a value of a named type. `variant` is empty for a struct.
    pub(super) fn entering(
        &self,
        ty: TypeIndex,
        variant: &str,
        around: Surroundings<'a>,
    ) -> Surroundings<'a> {
        let Some(traits) = self.context.types.traits(ty) else {
            return around.holding(None);
        };
        let mut defaults = around.held.into_iter().chain(&traits.default);
        around.holding(defaults.find(|held| held.variant == variant))
    }

    /// Reports the fields that a value, with all that was merged into it, still lacks.
    pub fn require_complete(&mut self, value: &Value<'a>) {
        self.require_complete_in(value, Surroundings::default());
    }

    pub(super) fn require_complete_in(&mut self, value: &Value<'a>, around: Surroundings<'a>) {
        let Body::Fields(ty, given) = value.body else {
            return;
        };
        let (definition, fields) = self
            .named_fields(ty)
            .expect("only a named struct is kept as fields");
        let inside = self.entering(ty, "", around);
        let owner = Owner {
            name: &definition.names.name,
            ty,
            fields,
        };
        self.require_fields(value.span, owner, given, inside.held);
        for (number, field) in given {
            self.require_complete_in(field, inside.within(&fields.list[*number]));
        }
    }

    fn may_omit(&self, owner: TypeIndex, field: &Field, held: Option<&Held>) -> bool {
        let types = self.context.types;
        let has_value = || {
            held.is_some()
                || types
                    .shorthands(owner)
                    .iter()
                    .any(|it| it.name == field.names.name)
                || matches!(types.schema[field.ty], Type::Option(_))
                || types
                    .traits(field.ty)
                    .is_some_and(|traits| traits.default.is_some())
        };
        types.schema.may_omit(field) && (types.traits(owner).is_none() || has_value())
    }

    /// `given` has the numbers of the fields that are there.
    pub(super) fn require_fields<T>(
        &mut self,
        span: Span,
        owner: Owner<'a>,
        given: &[(usize, T)],
        held: Option<&Held>,
    ) {
        // A constructor gives every field.
        let shorthands = self.context.types.shorthands(owner.ty);
        let is_constructor = |number: usize| {
            shorthands
                .iter()
                .any(|it| it.name == owner.fields.list[number].names.name)
        };
        if !shorthands.is_empty() && given.iter().any(|&(number, _)| is_constructor(number)) {
            return;
        }
        let mut missing = Vec::new();
        for (number, field) in owner.fields.list.iter().enumerate() {
            if !self.may_omit(owner.ty, field, held)
                && !given.iter().any(|(other, _)| *other == number)
            {
                missing.push(field);
            }
        }
        if missing.is_empty() || !self.problems.is_first(Code::MissingField, span) {
            return;
        }

        let names: Vec<_> = missing
            .iter()
            .map(|field| format!("`{}`", field.names.name))
            .collect();
        let noun = if names.len() == 1 { "field" } else { "fields" };
        let message = format!("`{}` lacks the {noun} {}", owner.name, names.join(", "));
        let problem = self.problems.add(Code::MissingField, span, message);
        let schema = &self.context.types.schema;
        if missing
            .iter()
            .any(|field| field.has_default && !schema.may_omit(field))
        {
            problem.hint("a bare reference must always be given; an `Option` need not");
        } else if self.context.types.traits(owner.ty).is_some() {
            problem.hint("no reflected `Default` has a value for this place");
        }
    }
}
