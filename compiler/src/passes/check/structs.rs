//! Structs and enums.

use scenebake_core::TypeIndex;
use scenebake_core::codec::put_varint;
use scenebake_core::schema::{self, Definition, Field, Fields, Style, Type, Variant};

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Span};
use crate::model::value::{Body, Value};
use crate::syntax::{Kind, Node};

/// The fields that are written for a struct or a variant.
#[derive(Default)]
struct Given<'a> {
    /// Each with the field's number, in order of that.
    nodes: Vec<(usize, Node<'a>)>,
    /// Whether an unknown one is written too, which may be meant for one that is missing.
    has_unknown: bool,
}

fn has_named_fields(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Struct | Kind::Word) || node.is_empty_tuple()
}

impl<'a> Checker<'a> {
    /// A type's definition and fields, if it is a struct whose fields have names.
    pub(super) fn named_fields(&self, ty: TypeIndex) -> Option<(&'a Definition, &'a Fields)> {
        let Type::Named(definition) = &self.context.types.schema[ty] else {
            return None;
        };
        let schema::Body::Struct(fields) = &definition.body else {
            return None;
        };
        (fields.style == Style::Named).then_some((definition, fields))
    }

    /// A named struct that is written as one, field by field. `None` for anything else.
    pub(super) fn mergeable_struct(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings,
    ) -> Option<Value<'a>> {
        let (definition, fields) = self.named_fields(ty)?;
        let name_fits = node.name().is_empty() || definition.names.answers_to(node.name());
        if !has_named_fields(node) || !name_fits {
            return None;
        }
        let inside = self.deeper(node, around)?;
        let given = self.by_name(node, &definition.names.name, fields);
        let mut values = Vec::with_capacity(given.nodes.len());
        for &(number, node) in &given.nodes {
            let field = &fields.list[number];
            values.push((number, self.value(node, field.ty, inside.within(field))));
        }
        let mut value = Value::of_fields(node.head(), ty, self.arena.alloc_slice_copy(&values));
        if given.has_unknown {
            value.body = Body::Flawed;
        }
        Some(value)
    }

    /// Reports the fields that a value, with all that was merged into it, still lacks.
    pub fn require_complete(&mut self, value: &Value<'a>) {
        let Body::Fields(ty, given) = value.body else {
            return;
        };
        let (definition, fields) = self
            .named_fields(ty)
            .expect("only a named struct is kept as fields");
        self.require_fields(value.span, &definition.names.name, fields, given);
        for (_, field) in given {
            self.require_complete(field);
        }
    }

    /// `given` has the numbers of the fields that are there.
    fn require_fields<T>(
        &mut self,
        span: Span,
        owner: &str,
        fields: &Fields,
        given: &[(usize, T)],
    ) {
        let schema = &self.context.types.schema;
        let mut missing = Vec::new();
        for (number, field) in fields.list.iter().enumerate() {
            if !schema.may_omit(field) && !given.iter().any(|(other, _)| *other == number) {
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
        let message = format!("`{owner}` lacks the {noun} {}", names.join(", "));
        let problem = self.problems.add(Code::MissingField, span, message);
        if missing.iter().any(|field| field.has_default) {
            problem.hint("a bare reference must always be given; an `Option` need not");
        }
    }

    fn by_name(&mut self, node: Node<'a>, owner: &str, fields: &Fields) -> Given<'a> {
        let mut given = Given::default();
        for (key, value) in node.pairs() {
            let name = key.name();
            let answers = |field: &Field| field.names.answers_to(name);
            let Some(number) = fields.list.iter().position(answers) else {
                let names = fields.list.iter().map(|field| field.names.name.as_str());
                let hint = self.problems.suggest_or_list(name, "fields", names);
                let message = format!("`{owner}` has no field `{name}`");
                self.problems
                    .add(Code::UnknownField, key.span(), message)
                    .maybe_hint(hint);
                given.has_unknown = true;
                continue;
            };
            match given
                .nodes
                .binary_search_by_key(&number, |&(other, _)| other)
            {
                Ok(place) => {
                    let (_, first) = given.nodes[place];
                    let message = format!("`{name}` is given twice");
                    self.problems
                        .add(Code::Repeated, key.span(), message)
                        .note(first.span(), "first here");
                }
                Err(place) => given.nodes.insert(place, (number, value)),
            }
        }
        given
    }

    /// A struct or an enum, whole. `inside` has counted its level.
    pub(super) fn named(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
        inside: Surroundings,
    ) -> Option<()> {
        let fields = match &definition.body {
            schema::Body::Enum(variants) => {
                return self.variant(node, ty, definition, variants, inside);
            }
            schema::Body::Struct(fields) => fields,
        };
        let is_named = definition.names.answers_to(node.name());
        if !is_named && let Some(only) = fields.newtype() {
            self.bare_newtype(node, only, inside)
        } else if is_named || node.name().is_empty() {
            self.fields(node, &definition.names.name, fields, true, inside)
        } else {
            self.wrong_type(node, ty)
        }
    }

    /// A newtype that is written without its name, and perhaps without its parentheses.
    fn bare_newtype(&mut self, node: Node<'a>, only: &Field, inside: Surroundings) -> Option<()> {
        let holds_items = matches!(
            self.context.types.schema[only.ty],
            Type::List(_) | Type::Array(..) | Type::Tuple(_)
        );
        // Where the content has items, `(x)` is the content itself, unless `x` is a sequence.
        let content = match node.only_item() {
            Some(inner) if node.name().is_empty() && (!holds_items || inner.is_sequence()) => inner,
            _ => node,
        };
        // The mask of its one field.
        self.bytes.push(1);
        self.encode(content, only.ty, inside.within(only))
    }

    fn variant(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
        variants: &'a [Variant],
        inside: Surroundings,
    ) -> Option<()> {
        let name = node.name();
        let answers = |variant: &Variant| variant.names.answers_to(name);
        if let Some(number) = variants.iter().position(answers) {
            put_varint(&mut self.bytes, number as u64);
            return self.variant_fields(node, &variants[number].fields, inside);
        }
        if definition.names.answers_to(name)
            && let Some(variant) = node.only_item()
        {
            // `Enum(Variant)` is one level, not two.
            let around = Surroundings {
                depth: inside.depth - 1,
                ..inside
            };
            return self.encode(variant, ty, around);
        }
        if name.is_empty() || name == "Required" {
            return self.wrong_type(node, ty);
        }

        let names = variants.iter().map(|variant| variant.names.name.as_str());
        let hint = self.problems.suggest_or_list(name, "variants", names);
        let message = format!("`{}` has no variant `{name}`", definition.names.name);
        self.problems
            .add(Code::UnknownVariant, node.head(), message)
            .maybe_hint(hint);
        None
    }

    fn variant_fields(
        &mut self,
        node: Node<'a>,
        fields: &'a Fields,
        inside: Surroundings,
    ) -> Option<()> {
        // With RON's `unwrap_variant_newtypes`, a struct's fields stand directly in the variant.
        if node.syntax.unwraps_variants
            && node.only_item().is_none()
            && let Some(only) = fields.newtype()
            && let Type::Named(inner) = &self.context.types.schema[only.ty]
            && let schema::Body::Struct(content) = &inner.body
        {
            // The mask of the variant's one field.
            self.bytes.push(1);
            let inside = self.deeper(node, inside)?;
            return self.fields(node, &inner.names.name, content, true, inside);
        }
        let has_mask = !fields.list.is_empty();
        self.fields(node, node.name(), fields, has_mask, inside)
    }

    /// The mask that says which fields are given, and then those.
    fn fields(
        &mut self,
        node: Node<'a>,
        owner: &str,
        fields: &'a Fields,
        has_mask: bool,
        inside: Surroundings,
    ) -> Option<()> {
        let given = self.given(node, owner, fields)?;
        if !given.has_unknown {
            self.require_fields(node.head(), owner, fields, &given.nodes);
        }
        if has_mask {
            let numbers = given.nodes.iter().map(|&(number, _)| number);
            fields.put_mask(&mut self.bytes, numbers);
        }
        for (number, node) in given.nodes {
            let field = &fields.list[number];
            self.encode(node, field.ty, inside.within(field));
        }
        Some(())
    }

    /// The fields that are written, by name or by position as their style asks.
    fn given(&mut self, node: Node<'a>, owner: &str, fields: &Fields) -> Option<Given<'a>> {
        let count = fields.list.len();
        let is_positional = matches!(node.kind(), Kind::Tuple | Kind::List | Kind::Word)
            && node.items().count() <= count;
        let what = match fields.style {
            Style::Named | Style::Unit if has_named_fields(node) => {
                return Some(self.by_name(node, owner, fields));
            }
            Style::Tuple if is_positional => {
                return Some(Given {
                    nodes: node.items().enumerate().collect(),
                    has_unknown: false,
                });
            }
            Style::Tuple => format!("`{owner}` with {count} fields by position"),
            Style::Named => format!("`{owner}` with its fields by name"),
            Style::Unit => format!("`{owner}`, which has no fields"),
        };
        self.mismatch(node, &what)
    }
}
