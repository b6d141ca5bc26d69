//! Builds the nodes that a plain value stands for, going by its type. The value is JSON, whose strings may hold RON as
//! Blenvy writes it. What does not fit is copied, for the checker to report.

use scenebake_core::TypeIndex;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::{Body, Definition, Fields, Style, Type, Variant};

use crate::diagnostics::{DocumentId, Span};
use crate::passes::check::form;
use crate::syntax::{self, Builder, Kind, Node};
use crate::types::{Form, Types};

pub(super) struct Translator<'t> {
    types: &'t Types,
    out: Builder,
    /// Where each stretch of the text comes from.
    origins: Vec<(u32, Span)>,
    /// Whether the nodes are those of a string's content, and so have no place of their own.
    is_in_string: bool,
    depth: u32,
}

/// The members of a map or a struct, but for the empty name. That has the value of a property which
/// has others below it.
fn members(node: Node<'_>) -> Option<Vec<(String, Node<'_>)>> {
    let name = |key: Node<'_>| key.string().map_or(key.text().to_owned(), String::from);
    let has_members = matches!(node.kind(), Kind::Map | Kind::Struct);
    has_members.then(|| {
        node.pairs()
            .map(|(key, value)| (name(key), value))
            .filter(|(name, _)| !name.is_empty())
            .collect()
    })
}

/// The items of a sequence, or the members of a map from positions or axes.
fn items(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    let Some(members) = members(node) else {
        return matches!(node.kind(), Kind::List | Kind::Tuple).then(|| node.items().collect());
    };
    let is_at = |name: &str, place: usize| {
        name == place.to_string() || ["x", "y", "z", "w"].get(place) == Some(&name)
    };
    let at = |place| Some(members.iter().find(|(name, _)| is_at(name, place))?.1);
    (0..members.len()).map(at).collect()
}

/// Whether a value only says that something is there.
fn is_blank(node: Node<'_>) -> bool {
    node.is_word("null")
        || node
            .string()
            .is_some_and(|text| matches!(text.trim(), "" | "()"))
        || (matches!(node.kind(), Kind::Map | Kind::Tuple) && node.items().next().is_none())
}

/// The value of a property that has others below it, or else the node itself.
fn own_value(node: Node<'_>) -> Node<'_> {
    let is_own = |(key, _): &(Node<'_>, _)| node.kind() == Kind::Map && key.text() == "\"\"";
    node.pairs().find(is_own).map_or(node, |(_, value)| value)
}

/// Whether the property of a component is a flag that is off. Older Blenders have only 0 for that.
pub(super) fn is_switched_off(types: &Types, node: Node<'_>, ty: TypeIndex) -> bool {
    let takes_no_flag = matches!(&types.schema[ty], Type::Named(definition) if matches!(&definition.body, Body::Struct(fields) if fields.newtype().is_none()));
    takes_no_flag && matches!(own_value(node).text(), "false" | "0" | "0.0")
}

impl<'t> Translator<'t> {
    pub fn new(types: &'t Types, span: Span) -> Self {
        Self {
            types,
            out: Builder::default(),
            origins: vec![(0, span)],
            is_in_string: false,
            depth: 0,
        }
    }

    pub fn finish<'a>(self, arena: &'a bumpalo::Bump) -> Node<'a> {
        self.out.keep_in(arena, &self.origins)
    }

    /// Notes that what is written next stands for a node.
    fn mark(&mut self, node: Node<'_>) {
        if !self.is_in_string {
            self.origins.push((self.out.position() as u32, node.span()));
        }
    }

    /// Copies a node, each part of which keeps its place.
    fn copy(&mut self, node: Node<'_>) {
        let start = self.out.copy(node) as u32;
        let mut pending = vec![node];
        while let Some(inner) = pending.pop().filter(|_| !self.is_in_string) {
            let offset = inner.span().start - node.span().start;
            self.origins.push((start + offset, inner.span()));
            let first = pending.len();
            pending.extend(inner.items());
            pending[first..].reverse();
        }
    }

    /// Goes on with the RON in a string. Returns whether it is a string that has some.
    fn within(&mut self, node: Node<'_>, go_on: impl FnOnce(&mut Self, Node<'_>)) -> bool {
        let Some(text) = node.string().filter(|_| !self.is_in_string) else {
            return false;
        };
        let tree = syntax::parse(&text, VALUE_DEPTH.into());
        let Some(syntax) = tree.faultless(&text, DocumentId::FIRST) else {
            return false;
        };
        self.is_in_string = true;
        go_on(self, syntax.node(0));
        self.is_in_string = false;
        true
    }

    /// `stated` is the same component as an author has written it, whose fields win.
    pub fn component(
        &mut self,
        name: &str,
        node: Node<'_>,
        ty: TypeIndex,
        stated: Option<Node<'_>>,
    ) {
        let Type::Named(definition) = &self.types.schema[ty] else {
            self.out.word(name);
            return;
        };
        match &definition.body {
            Body::Struct(fields) if fields.style == Style::Named => {
                self.out.open(Kind::Struct, name);
                let mut taken = Vec::new();
                for (key, value) in stated.iter().flat_map(|stated| stated.pairs()) {
                    taken.push(key.name());
                    self.copy(key);
                    self.copy(value);
                }
                self.mark(node);
                if !is_blank(node)
                    && !self.within(node, |inner, content| {
                        inner.by_name(content, fields, &taken);
                    })
                {
                    self.by_name(node, fields, &taken);
                }
                self.out.close();
            }
            Body::Struct(fields)
                if !is_blank(node)
                    || fields
                        .newtype()
                        .is_some_and(|only| self.takes_text(only.ty, node)) =>
            {
                self.fields(name, node, fields, Some(definition));
            }
            Body::Enum(_) if !is_blank(node) => self.wrapped(name, node, ty),
            _ => _ = self.out.word(name),
        }
    }

    pub fn value(&mut self, node: Node<'_>, ty: TypeIndex) {
        self.mark(node);
        self.depth += 1;
        let stands_in = |text: &str| text.starts_with("Param(\"") || text.starts_with("Const(\"");
        let is_ron = node
            .string()
            .is_some_and(|text| stands_in(&text) || !self.takes_text(ty, node));
        if self.depth > VALUE_DEPTH || stands_in(node.text()) {
            self.copy(node);
        } else if !is_ron || !self.within(node, |inner, content| inner.value(content, ty)) {
            self.typed(node, ty);
        }
        self.depth -= 1;
    }

    /// Whether a string is a value of a type as it stands, and holds no RON.
    fn takes_text(&self, mut ty: TypeIndex, node: Node<'_>) -> bool {
        let text = node.string().unwrap_or_default();
        let called = text
            .strip_suffix(')')
            .and_then(|text| text.split_once('('))
            .map(|(name, _)| name);
        for _ in 0..VALUE_DEPTH {
            ty = match (&self.types.schema[ty], self.types.form(ty)) {
                (Type::Option(_), _) if text == "None" || called == Some("Some") => return false,
                (Type::Option(inner), _) => *inner,
                (Type::String | Type::Char | Type::Asset, _) => return true,
                (Type::Object(_) | Type::Any, _) => return called.and_then(form).is_none(),
                (Type::Prefab | Type::Data(_), _) | (_, Some(Form::Handle { .. })) => {
                    return called.is_none();
                }
                (_, Some(Form::Color | Form::Srgba | Form::LinearRgba)) => {
                    return text.starts_with('#');
                }
                (Type::Named(definition), None)
                    if let Body::Struct(fields) = &definition.body
                        && let Some(only) = fields.newtype()
                        && called.is_none() =>
                {
                    only.ty
                }
                _ => return false,
            };
        }
        false
    }

    fn typed(&mut self, node: Node<'_>, ty: TypeIndex) {
        let whole = node.text().strip_suffix(".0").unwrap_or(node.text());
        let sequence = items(node);
        match (&self.types.schema[ty], sequence.as_deref()) {
            (Type::Option(_) | Type::Any, _) if node.is_word("null") || node.is_word("None") => {
                _ = self.out.word("None");
            }
            // What is below it is left over from when it had a value.
            (Type::Option(_), _)
                if matches!(own_value(node).text(), "null" | "\"None\"")
                    && node.kind() == Kind::Map =>
            {
                _ = self.out.word("None");
            }
            (Type::Option(inner), _) => {
                self.wrapped("Some", node.argument_of("Some").unwrap_or(node), *inner);
            }
            (Type::Bool, _) if matches!(whole, "0" | "1") => _ = self.out.bool(whole == "1"),
            (Type::Integer(_), _) if node.kind() == Kind::Number => _ = self.out.digits(whole),
            (Type::Char, _)
                if let Some(Ok(letter)) = node.string().map(|text| text.parse::<char>()) =>
            {
                _ = self.out.char(letter);
            }
            (Type::Quat, Some(parts)) if matches!(node.name(), "" | "Quat") => {
                self.listed(
                    Kind::Tuple,
                    if parts.len() == 3 { "Euler" } else { "Quat" },
                    parts,
                    |_| None,
                );
            }
            (Type::List(item), Some(parts)) if node.name().is_empty() => {
                self.listed(Kind::List, "", parts, |_| Some(*item));
            }
            (Type::Array(item, _), Some(parts)) if !node.is_named("Merge") => {
                self.listed(Kind::List, "", parts, |_| Some(*item));
            }
            (Type::Tuple(types), Some(parts)) => {
                self.listed(Kind::Tuple, "", parts, |place| types.get(place).copied());
            }
            (Type::Map(key_type, value_type), _) if node.kind() == Kind::Map => {
                let parts: Vec<_> = node.items().collect();
                self.listed(Kind::Map, "", &parts, |place| {
                    Some([*key_type, *value_type][place % 2])
                });
            }
            (Type::Named(definition), _) => self.named(node, ty, definition),
            _ => self.copy(node),
        }
    }

    fn wrapped(&mut self, name: &str, content: Node<'_>, ty: TypeIndex) {
        self.listed(Kind::Tuple, name, &[content], |_| Some(ty));
    }

    fn listed(
        &mut self,
        kind: Kind,
        name: &str,
        parts: &[Node<'_>],
        type_at: impl Fn(usize) -> Option<TypeIndex>,
    ) {
        self.out.open(kind, name);
        for (place, &part) in parts.iter().enumerate() {
            match type_at(place) {
                Some(ty) => self.value(part, ty),
                None => self.copy(part),
            }
        }
        self.out.close();
    }

    fn named(&mut self, node: Node<'_>, ty: TypeIndex, definition: &Definition) {
        let has_members = members(node).is_some();
        match (self.types.form(ty), &definition.body) {
            (Some(form @ (Form::Color | Form::Srgba | Form::LinearRgba)), _)
                if node.kind() == Kind::List =>
            {
                self.colour(node, form);
            }
            (Some(Form::Set | Form::NonZero | Form::Direction), Body::Struct(fields))
                if let Some(first) = fields.list.first() =>
            {
                self.value(node.only_item().unwrap_or(node), first.ty);
            }
            (Some(Form::Handle { .. }), _) => self.copy(node),
            (_, Body::Enum(variants)) => self.variant(node, definition, variants),
            (Some(_), _) if !has_members => self.copy(node),
            (_, Body::Struct(fields)) => {
                let name = definition.names.name.split('<').next().unwrap_or_default();
                self.fields(name, node, fields, Some(definition));
            }
        }
    }

    /// Blender's colours are linear.
    fn colour(&mut self, node: Node<'_>, form: &Form) {
        let channels: Option<Vec<_>> = node
            .items()
            .map(|item| Some(item.number()?.to_floats().0))
            .collect();
        let (mut colour, alpha) = match channels.as_deref() {
            Some(&[red, green, blue]) => ([red, green, blue], 1.0),
            Some(&[red, green, blue, alpha]) => ([red, green, blue], alpha),
            _ => return self.copy(node),
        };
        if *form == Form::Srgba {
            colour = colour.map(|it| {
                if it <= 0.003_130_8 {
                    it * 12.92
                } else {
                    1.055 * libm::powf(it, 1.0 / 2.4) - 0.055
                }
            });
        }
        let name = if *form == Form::Srgba {
            "Srgba"
        } else {
            "LinearRgba"
        };
        let [red, green, blue] = colour;
        self.out.open(Kind::Struct, name);
        for (channel, value) in [
            ("red", red),
            ("green", green),
            ("blue", blue),
            ("alpha", alpha),
        ] {
            self.out.word(channel).number(value);
        }
        self.out.close();
    }

    /// It is `Variant(…)`, `{"Variant": …}`, or a property with the variant's name and its fields below.
    fn variant(&mut self, node: Node<'_>, definition: &Definition, variants: &[Variant]) {
        let find = |name: &str| {
            variants
                .iter()
                .find(|variant| variant.names.answers_to(name))
        };
        let chosen = own_value(node)
            .string()
            .filter(|_| node.kind() == Kind::Map)
            .and_then(|name| find(&name));
        let members = members(node).unwrap_or_default();
        let nested: Vec<_> = members
            .iter()
            .filter_map(|(name, value)| Some((find(name)?, *value)))
            .collect();
        let has_only_variants = nested.len() == members.len();
        let (variant, content) = match (find(node.name()), chosen) {
            (Some(variant), _) => (variant, Some(node)),
            // The fields of other variants are left over from an earlier choice.
            (_, Some(chosen)) if has_only_variants => {
                let own = nested
                    .iter()
                    .find(|(variant, _)| std::ptr::eq(*variant, chosen));
                (chosen, own.map(|&(_, content)| content))
            }
            (_, Some(chosen)) => (chosen, Some(node)),
            (_, None) if has_only_variants && let [(variant, content)] = nested[..] => {
                (variant, Some(content))
            }
            _ => return self.copy(node.argument_of(&definition.names.name).unwrap_or(node)),
        };
        let name = &variant.names.name;
        match content.filter(|&content| content.kind() != Kind::Word && !is_blank(content)) {
            Some(content) => self.fields(name, content, &variant.fields, None),
            None => _ = self.out.word(name),
        }
    }

    /// A struct or a variant with its brackets.
    fn fields(&mut self, name: &str, node: Node<'_>, fields: &Fields, owner: Option<&Definition>) {
        let only = fields.newtype();
        let is_text = only
            .is_some_and(|only| self.takes_text(only.ty, node) && !node.text().starts_with("\"("));
        if !is_text
            && self.within(node, |inner, content| {
                inner.fields(name, content, fields, owner);
            })
        {
            return;
        }
        let is_own =
            node.name().is_empty() || owner.is_none_or(|it| it.names.answers_to(node.name()));
        match (only, items(node)) {
            // Its wrapper may be there, as in `(5)` or `{"0": 5}`.
            (Some(only), Some(parts))
                if parts.len() == 1
                    && node.kind() != Kind::List
                    && is_own
                    && form(node.name()).is_none() =>
            {
                self.wrapped(name, parts[0], only.ty);
            }
            (Some(only), _) => self.wrapped(name, node, only.ty),
            (None, Some(parts)) if fields.style == Style::Tuple => {
                self.listed(Kind::Tuple, name, &parts, |place| {
                    Some(fields.list.get(place)?.ty)
                });
            }
            _ => {
                self.out.open(Kind::Struct, name);
                if !is_blank(node) {
                    self.by_name(node, fields, &[]);
                }
                self.out.close();
            }
        }
    }

    /// A struct's fields, but for those that are `taken`.
    fn by_name(&mut self, node: Node<'_>, fields: &Fields, taken: &[&str]) {
        let Some(members) = members(node) else {
            // A flag that is on only says that the struct is there.
            let is_flag = node.kind() == Kind::Word || matches!(node.text(), "1" | "1.0");
            if !is_flag && !node.is_empty_tuple() {
                self.copy(node);
            }
            return;
        };
        for (name, value) in members {
            let field = fields
                .list
                .iter()
                .find(|field| field.names.answers_to(&name));
            if field.is_some_and(|field| taken.iter().any(|other| field.names.answers_to(other))) {
                continue;
            }
            self.mark(value);
            self.out.word(&name);
            match field {
                Some(field) => self.value(value, field.ty),
                None => self.copy(value),
            }
        }
    }
}
