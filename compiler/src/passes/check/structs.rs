//! Structs, enums and components.

use scenebake_core::TypeIndex;
use scenebake_core::codec::put_varint;
use scenebake_core::schema::{self, Definition, Field, Fields, NameRule, Style, Type, Variant};

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Span};
use crate::model::value::{Body, Component, Value};
use crate::syntax::{Kind, Node};

/// The node of each field that is given, by the field's number, in order; and whether an unknown one was given too.
type Given<'a> = (Vec<(usize, Node<'a>)>, bool);

impl Surroundings {
    fn within(self, field: &Field) -> Self {
        let (a, b) = (self.rule, field.rule);
        let rule = NameRule {
            skip_owner: a.skip_owner | b.skip_owner,
            inside_only: a.inside_only | b.inside_only,
            nearest: a.nearest | b.nearest,
        };
        Self { rule, ..self }
    }
}

fn has_named_fields(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Struct | Kind::Word) || node.is_empty_tuple()
}

impl<'a> Checker<'a> {
    /// One item of `components`, which may lack fields.
    pub fn component(&mut self, node: Node<'a>) -> Option<Component<'a>> {
        if node.name().is_empty() || matches!(node.name(), "Param" | "Required") {
            return self.mismatch(node, "a component with its name, such as `Health(hp: 5)`");
        }
        let ty = self.component_type(node.name(), node)?;
        let content = match (&self.context.types.schema[ty], node.only_item()) {
            (Type::Named(definition), content)
                if matches!(definition.body, schema::Body::Enum(_)) =>
            {
                content.or_else(|| self.mismatch(node, &format!("`{}(Variant)`", node.name())))?
            }
            // The whole value is a parameter.
            (_, Some(content))
                if content.argument_of("Param").is_some() && self.named_fields(ty).is_some() =>
            {
                content
            }
            _ => node,
        };
        Some(Component {
            ty,
            value: self.value(content, ty, Surroundings::default()),
        })
    }

    fn named_fields(&self, ty: TypeIndex) -> Option<(&'a Definition, &'a Fields)> {
        let Type::Named(definition) = &self.context.types.schema[ty] else {
            return None;
        };
        let schema::Body::Struct(fields) = &definition.body else {
            return None;
        };
        (fields.style == Style::Named).then_some((definition, fields))
    }

    /// A named struct that is written as one, field by field.
    pub(super) fn mergeable_struct(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings,
    ) -> Option<Value<'a>> {
        let (definition, fields) = self.named_fields(ty)?;
        if !has_named_fields(node)
            || !(node.name().is_empty() || definition.names.answers_to(node.name()))
        {
            return None;
        }
        let around = self.deeper(node, around)?;
        let (given, is_flawed) = self.by_name(node, &definition.names.name, fields);
        let check = |&(number, node): &(usize, Node<'a>)| {
            (
                number,
                self.value(
                    node,
                    fields.list[number].ty,
                    around.within(&fields.list[number]),
                ),
            )
        };
        let values: Vec<_> = given.iter().map(check).collect();
        let value = Value::of_fields(node.head(), ty, self.arena.alloc_slice_copy(&values));
        Some(if is_flawed {
            Value {
                body: Body::Flawed,
                ..value
            }
        } else {
            value
        })
    }

    /// Reports the fields that a value, with all that was merged into it, still lacks.
    pub fn require_complete(&mut self, value: &Value<'a>) {
        let Body::Fields(ty, given) = value.body else {
            return;
        };
        if let Some((definition, fields)) = self.named_fields(ty) {
            self.require_fields(value.span, &definition.names.name, fields, &|number| {
                given.iter().any(|it| it.0 == number)
            });
        }
        given
            .iter()
            .for_each(|(_, field)| self.require_complete(field));
    }

    fn require_fields(
        &mut self,
        span: Span,
        owner: &str,
        fields: &Fields,
        is_given: &dyn Fn(usize) -> bool,
    ) {
        let schema = &self.context.types.schema;
        let missing = || {
            fields
                .list
                .iter()
                .enumerate()
                .filter(|(number, field)| !schema.may_omit(field) && !is_given(*number))
                .map(|it| it.1)
        };
        if missing().next().is_some() && self.problems.is_first(Code::MissingField, span) {
            let names: Vec<_> = missing()
                .map(|field| format!("`{}`", field.names.name))
                .collect();
            let message = format!(
                "`{owner}` lacks the field{} {}",
                if names.len() == 1 { "" } else { "s" },
                names.join(", ")
            );
            let hint = missing()
                .any(|field| field.has_default)
                .then(|| "a bare reference must always be given; an `Option` need not".to_owned());
            self.problems
                .add(Code::MissingField, span, message)
                .maybe_hint(hint);
        }
    }

    fn by_name(&mut self, node: Node<'a>, owner: &str, fields: &Fields) -> Given<'a> {
        let (mut given, mut is_flawed): Given<'a> = Default::default();
        for (key, value) in node.pairs() {
            let name = key.name();
            let Some(number) = fields
                .list
                .iter()
                .position(|field| field.names.answers_to(name))
            else {
                let hint = self.problems.suggest_or_list(
                    name,
                    "fields",
                    fields.list.iter().map(|field| field.names.name.as_str()),
                );
                self.problems
                    .add(
                        Code::UnknownField,
                        key.span(),
                        format!("`{owner}` has no field `{name}`"),
                    )
                    .maybe_hint(hint);
                is_flawed = true;
                continue;
            };
            match given.binary_search_by_key(&number, |it| it.0) {
                Ok(first) => {
                    _ = self
                        .problems
                        .add(
                            Code::Repeated,
                            key.span(),
                            format!("`{name}` is given twice"),
                        )
                        .note(given[first].1.span(), "first here")
                }
                Err(place) => given.insert(place, (number, value)),
            }
        }
        (given, is_flawed)
    }

    pub(super) fn named(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
        around: Surroundings,
    ) -> Option<()> {
        let (is_named, owner) = (
            definition.names.answers_to(node.name()),
            &definition.names.name,
        );
        match &definition.body {
            schema::Body::Enum(variants) => self.variant(node, ty, definition, variants, around),
            schema::Body::Struct(fields) => match fields.newtype() {
                // The wrapper is optional, and so is its name, unless the content is a tuple of one itself.
                Some(only) if !is_named => {
                    let holds_items = matches!(
                        self.context.types.schema[only.ty],
                        Type::List(_) | Type::Array(..) | Type::Tuple(_)
                    );
                    let is_wrapper = |inner: &Node<'_>| {
                        node.name().is_empty() && (!holds_items || inner.is_sequence())
                    };
                    self.bytes.push(1);
                    self.encode(
                        node.only_item().filter(is_wrapper).unwrap_or(node),
                        only.ty,
                        around.within(only),
                    )
                }
                _ if is_named || node.name().is_empty() => {
                    self.fields(node, owner, fields, true, around)
                }
                _ => self.wrong_type(node, ty),
            },
        }
    }

    fn variant(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
        variants: &'a [Variant],
        around: Surroundings,
    ) -> Option<()> {
        let (name, owner) = (node.name(), &definition.names.name);
        let Some(number) = variants
            .iter()
            .position(|variant| variant.names.answers_to(name))
        else {
            if let Some(inner) = node
                .only_item()
                .filter(|_| definition.names.answers_to(name))
            {
                return self.encode(
                    inner,
                    ty,
                    Surroundings {
                        depth: around.depth - 1,
                        ..around
                    },
                );
            } else if name.is_empty() || name == "Required" {
                return self.wrong_type(node, ty);
            }
            let hint = self.problems.suggest_or_list(
                name,
                "variants",
                variants.iter().map(|it| it.names.name.as_str()),
            );
            self.problems
                .add(
                    Code::UnknownVariant,
                    node.head(),
                    format!("`{owner}` has no variant `{name}`"),
                )
                .maybe_hint(hint);
            return None;
        };
        put_varint(&mut self.bytes, number as u64);
        let fields = &variants[number].fields;
        let unwrapped = fields
            .newtype()
            .filter(|_| node.syntax.unwraps_variants && node.only_item().is_none())
            .map(|only| only.ty);
        match unwrapped.map(|ty| &self.context.types.schema[ty]) {
            Some(Type::Named(inner)) if let schema::Body::Struct(content) = &inner.body => {
                self.bytes.push(1);
                self.deeper(node, around)
                    .and_then(|around| self.fields(node, &inner.names.name, content, true, around))
            }
            _ => self.fields(node, name, fields, !fields.list.is_empty(), around),
        }
    }

    fn fields(
        &mut self,
        node: Node<'a>,
        owner: &str,
        fields: &'a Fields,
        has_mask: bool,
        around: Surroundings,
    ) -> Option<()> {
        let is_positional = matches!(node.kind(), Kind::Tuple | Kind::List | Kind::Word)
            && node.items().count() <= fields.list.len();
        let (given, is_flawed) = match fields.style {
            Style::Named | Style::Unit if has_named_fields(node) => {
                self.by_name(node, owner, fields)
            }
            Style::Tuple if is_positional => (node.items().enumerate().collect(), false),
            Style::Tuple => {
                return self.mismatch(
                    node,
                    &format!("`{owner}` with {} fields by position", fields.list.len()),
                );
            }
            Style::Named => {
                return self.mismatch(node, &format!("`{owner}` with its fields by name"));
            }
            Style::Unit => return self.mismatch(node, &format!("`{owner}`, which has no fields")),
        };
        if !is_flawed {
            self.require_fields(node.head(), owner, fields, &|number| {
                given.iter().any(|it| it.0 == number)
            });
        }
        if has_mask {
            fields.put_mask(&mut self.bytes, given.iter().map(|it| it.0));
        }
        given.into_iter().for_each(|(number, node)| {
            _ = self.encode(
                node,
                fields.list[number].ty,
                around.within(&fields.list[number]),
            )
        });
        Some(())
    }
}
