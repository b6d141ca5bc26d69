//! Structs and enums.

use scenebake_core::TypeIndex;
use scenebake_core::codec::put_varint;
use scenebake_core::schema::{self, Definition, Field, Fields, Style, Type, Variant};

use super::defaults::Owner;
use super::{Checker, Surroundings};
use crate::diagnostics::Code;
use crate::model::value::{Body, Value};
use crate::syntax::{Kind, Node};

/// The fields that are written for a struct or a variant.
#[derive(Default)]
pub(super) struct Given<'a> {
    /// Each with the field's number, in order of that.
    pub nodes: Vec<(usize, Node<'a>)>,
    /// Whether an unknown one is written too, which may be meant for one that is missing.
    pub has_unknown: bool,
}

fn has_named_fields(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Struct | Kind::Word) || node.is_empty_tuple()
}

/// Whether a node has each field once, as tools write them. Then nothing is to be sorted or missed.
fn states_all_in_order(node: Node<'_>, fields: &Fields) -> bool {
    let mut pairs = node.pairs();
    node.kind() == Kind::Struct
        && fields.style == Style::Named
        && fields.list.iter().all(|field| {
            pairs
                .next()
                .is_some_and(|(key, _)| key.name() == field.names.name)
        })
        && pairs.next().is_none()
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

    /// Whether a node starts with a name of a type.
    pub(super) fn is_named(&self, node: Node<'a>, definition: &Definition) -> bool {
        definition.names.answers_to(node.name()) || self.component == Some(node.span())
    }

    /// The definition and the fields of a named struct that a node writes field by field.
    pub(super) fn written_struct(
        &self,
        node: Node<'a>,
        ty: TypeIndex,
    ) -> Option<(&'a Definition, &'a Fields)> {
        let (definition, fields) = self.named_fields(ty)?;
        let name_fits = node.name().is_empty() || self.is_named(node, definition);
        let form = self.context.types.form(ty);
        let is_short = form.is_some_and(|form| Self::is_in_form(node, form, definition));
        (has_named_fields(node) && name_fits && !is_short).then_some((definition, fields))
    }

    /// A named struct that is written as one, field by field. `None` for anything else.
    pub(super) fn mergeable_struct(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<Value<'a>> {
        let (definition, fields) = self.written_struct(node, ty)?;
        let inside = self.deeper(node, around)?;
        let inside = self.entering(ty, "", inside);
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

    pub(super) fn by_name(&mut self, node: Node<'a>, owner: &str, fields: &Fields) -> Given<'a> {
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
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let fields = match &definition.body {
            schema::Body::Enum(variants) => {
                return self.variant(node, ty, definition, variants, inside);
            }
            schema::Body::Struct(fields) => fields,
        };
        let inside = self.entering(ty, "", inside);
        let is_opaque = self
            .context
            .types
            .traits(ty)
            .is_some_and(|traits| traits.is_opaque);
        if is_opaque && (node.kind() != Kind::Word || inside.held.is_none()) {
            let message = format!(
                "Bevy's reflection cannot see into `{}`, so a document cannot write one",
                definition.names.name
            );
            self.problems
                .add(Code::Unauthorable, node.head(), message)
                .hint("give it a stand-in with `scenebake_bevy::forms!`, or set it from Rust");
            return None;
        }
        let is_named = self.is_named(node, definition);
        let known = self.problems.list.len();
        let encoded = if !is_named && let Some(only) = fields.newtype() {
            self.bare_newtype(node, only, inside)
        } else if is_named || node.name().is_empty() {
            let owner = Owner {
                name: &definition.names.name,
                ty,
                fields,
            };
            self.unwrapped_fields(node, owner, true, inside)
        } else {
            self.wrong_type(node, ty)
        };
        if self.problems.list.len() > known {
            self.suggest_shorthand(
                node.only_item().filter(|_| is_named).unwrap_or(node),
                ty,
                known,
            );
        }
        encoded
    }

    /// Has a problem with a name say which of its type's shorthands may be meant.
    fn suggest_shorthand(&mut self, node: Node<'a>, ty: TypeIndex, problem: usize) {
        let span = self.problems.list[problem].span;
        if !node.name().is_empty()
            && span.start == node.span().start
            && self.shorthand_names(ty).next().is_some()
        {
            let hint =
                self.problems
                    .suggest_or_list(node.name(), "forms", self.shorthand_names(ty));
            self.problems.list[problem].maybe_hint(hint);
        }
    }

    fn shorthand_names(&self, ty: TypeIndex) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let names = self
            .context
            .types
            .shorthands(ty)
            .iter()
            .map(|it| it.name.as_str());
        names.filter(|name| !name.is_empty())
    }

    /// A newtype that is written without its name, and perhaps without its parentheses.
    fn bare_newtype(
        &mut self,
        node: Node<'a>,
        only: &Field,
        inside: Surroundings<'a>,
    ) -> Option<()> {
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
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let name = node.name();
        let answers = |variant: &Variant| variant.names.answers_to(name);
        if let Some(number) = variants.iter().position(answers) {
            put_varint(&mut self.bytes, number as u64);
            let Variant { names, fields } = &variants[number];
            let inside = self.entering(ty, &names.name, inside);
            return self.unwrapped_fields(
                node,
                Owner { name, ty, fields },
                !fields.list.is_empty(),
                inside,
            );
        }
        if node.kind() == Kind::Word
            && self.is_named(node, definition)
            && let Some(traits) = self.context.types.traits(ty)
            && let Some(default) = &traits.default
            && let Some(number) = variants
                .iter()
                .position(|variant| variant.names.name == default.variant)
        {
            // A reflected enum's bare name is its default, with no field stated.
            put_varint(&mut self.bytes, number as u64);
            if !variants[number].fields.list.is_empty() {
                variants[number]
                    .fields
                    .put_mask(&mut self.bytes, std::iter::empty());
            }
            return Some(());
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
        let names = variants.iter().map(|variant| variant.names.name.as_str());
        let names = names.chain(self.shorthand_names(ty));
        if name.is_empty() || name == "Required" {
            return self.wrong_type(node, ty);
        }
        let hint = self.problems.suggest_or_list(name, "variants", names);
        let message = format!("`{}` has no variant `{name}`", definition.names.name);
        self.problems
            .add(Code::UnknownVariant, node.head(), message)
            .maybe_hint(hint);
        None
    }

    /// Like [`fields`](Self::fields), but a newtype may state those of its struct directly.
    fn unwrapped_fields(
        &mut self,
        node: Node<'a>,
        owner: Owner<'a>,
        has_mask: bool,
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let types = self.context.types;
        let is_variant = matches!(&types.schema[owner.ty], Type::Named(outer) if matches!(outer.body, schema::Body::Enum(_)));
        // RON's `unwrap_variant_newtypes` allows that for fields by position too.
        let is_unwrapped = node.kind() == Kind::Struct
            || (is_variant && node.syntax.unwraps_variants && node.only_item().is_none());
        if is_unwrapped
            && let Some(only) = owner.fields.newtype()
            && let Type::Named(inner) = &types.schema[only.ty]
            && let schema::Body::Struct(fields) = &inner.body
            && (is_variant || types.traits(owner.ty).is_some())
        {
            // The mask of the one field.
            self.bytes.push(1);
            let inside = self.deeper(node, inside.within(only))?;
            let content = Owner {
                name: &inner.names.name,
                ty: only.ty,
                fields,
            };
            return self.fields(node, content, true, self.entering(only.ty, "", inside));
        }
        self.fields(node, owner, has_mask, inside)
    }

    /// The mask that says which fields are given, and then those.
    fn fields(
        &mut self,
        node: Node<'a>,
        owner: Owner<'a>,
        has_mask: bool,
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let fields = owner.fields;
        if has_mask && self.open_key.is_none() && states_all_in_order(node, fields) {
            fields.put_mask(&mut self.bytes, 0..fields.list.len());
            for (field, (_, value)) in fields.list.iter().zip(node.pairs()) {
                self.encode(value, field.ty, inside.within(field));
            }
            return Some(());
        }
        let given = self.given(node, owner.name, fields)?;
        if !given.has_unknown {
            self.require_fields(node.head(), owner, &given.nodes, inside.held);
        }
        if has_mask && self.open_key.is_some() {
            self.fields_of_key(owner, &given.nodes, inside);
            return Some(());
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
    pub(super) fn given(
        &mut self,
        node: Node<'a>,
        owner: &str,
        fields: &Fields,
    ) -> Option<Given<'a>> {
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
