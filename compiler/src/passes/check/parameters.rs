//! Uses of parameters, which give those their types; and values that nothing gives a type.

use scenebake_core::TypeIndex;
use scenebake_core::schema::NameRule;

use super::references::form_of;
use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Span};
use crate::model::fragment::VectorForm;
use crate::model::value::{Fill, ParameterIndex, Splice};
use crate::syntax::{Node, Number};
use crate::types::literal;

impl<'a> Checker<'a> {
    /// A `Param` that stands for a `ty`. It leaves a hole.
    pub(super) fn parameter(
        &mut self,
        name: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        self.refuse_in_constant(name, "a `Param`")?;
        let index = self.parameter_named(name)?;
        // What fills the hole may be put into `Some`s, or get its type before it.
        let (_, options) = self.context.types.schema.without_options(ty);
        let mut inside = around;
        for _ in 0..options + u32::from(ty == literal::ANY) {
            inside = self.deeper(name, inside)?;
        }
        self.fills.push(Fill::Parameter(index));
        self.splice(Splice::Hole(ty, around.depth));
        let known = &mut self.parameters[index.place()].vector;
        if *known == VectorForm::Plain {
            *known = around.vector;
        } else if ![*known, VectorForm::Plain].contains(&around.vector) {
            *known = VectorForm::Both;
        }
        if ty != literal::ANY {
            self.settle_type(index, ty, around.rule, name.span());
        }
        Some(())
    }

    fn parameter_named(&mut self, node: Node<'a>) -> Option<ParameterIndex> {
        let name = self.string(node)?;
        if let Some(reason) = self.no_parameters {
            self.problems
                .add(Code::UnknownParameter, node.span(), reason);
            return None;
        }
        let names = self.parameters.iter().map(|parameter| parameter.name);
        let found = self.parameter_places.get(name).copied();
        if found.is_none() && !self.may_inherit_unknown {
            let hint = self.problems.suggest_or_list(name, "parameters", names);
            let message = format!("the prefab has no parameter `{name}`");
            self.problems
                .add(Code::UnknownParameter, node.span(), message)
                .maybe_hint(hint);
        }
        found.map(ParameterIndex::at)
    }

    /// The first use gives a parameter its type and its rule, and the others must agree. They may
    /// differ in how many `Option`s are around the type, and then the fewest count.
    fn settle_type(&mut self, index: ParameterIndex, ty: TypeIndex, rule: NameRule, span: Span) {
        let types = self.context.types;
        let parameter = &mut self.parameters[index.place()];
        if parameter.ty == literal::ANY && !parameter.is_inherited {
            parameter.ty = ty;
            parameter.typed_at = span;
            parameter.rule = rule;
            return;
        }

        let (known, known_options) = types.schema.without_options(parameter.ty);
        let (used, used_options) = types.schema.without_options(ty);
        let narrows = used_options < known_options;
        // The base has checked its values against the type, so a variant cannot narrow it.
        let agrees =
            types.canonical(known) == types.canonical(used) && !(narrows && parameter.is_inherited);
        if agrees && narrows {
            parameter.ty = ty;
            parameter.typed_at = span;
        }
        if agrees && parameter.rule == rule {
            return;
        }

        let name = parameter.name;
        let used = types.schema.spell(ty);
        let message = if agrees {
            format!(
                "`{name}` reaches fields that differ in `skip_owner`, `inside_only` or `nearest`"
            )
        } else if parameter.ty == literal::ANY {
            format!("`{name}` reaches no field in the base, so it cannot be a `{used}` here")
        } else {
            let known = types.schema.spell(parameter.ty);
            format!("`{name}` is a `{used}` here, and a `{known}` elsewhere")
        };
        self.problems
            .add(Code::ParameterType, span, message)
            .note(parameter.typed_at, "its type comes from here");
    }

    /// The value of a parameter that reaches no field, or of a group property: its type, then the
    /// value.
    pub(super) fn literal(&mut self, node: Node<'a>, around: Surroundings<'a>) -> Option<()> {
        let Some(ty) = literal_type(node) else {
            let what =
                "a bool, a number, a string, `None` or a reference, as no field gives this a type";
            return self.mismatch(node, what);
        };
        let inside = self.deeper(node, around)?;
        self.splice(Splice::Type(ty));
        if ty == literal::UNIT {
            self.bytes.push(0);
            return Some(());
        }
        self.encode(node, ty, inside)
    }
}

/// The type that a node has by its looks alone.
fn literal_type(node: Node<'_>) -> Option<TypeIndex> {
    Some(match (node.number(), form_of(node)) {
        (Some(Number::Integer { .. }), _) => literal::INTEGER,
        (Some(Number::Float(..)), _) => literal::FLOAT,
        (_, Some(Some(search))) if search.is_list() => literal::OBJECTS,
        (_, Some(_)) => literal::OBJECT,
        _ if node.bool().is_some() => literal::BOOL,
        _ if node.string().is_some() => literal::STRING,
        _ if node.is_word("None") => literal::UNIT,
        _ => return None,
    })
}
