//! Checks what is written against the game's types, and encodes it.
//!
//! It needs a parsed document, the types and the catalog, but no other document's content. It
//! leaves a [`Value`] for each node that it is given, with one of [`Checker::fills`] for each of
//! the value's holes. References are well formed, but not bound.
//!
//! A fault is reported and leaves a flawed value. A method that returns `None` has reported why,
//! unless an earlier error explains it. The rest of a value is checked all the same, so that one
//! bake shows all its faults.

mod assets;
mod blocks;
mod components;
mod constants;
mod containers;
mod data;
mod defaults;
mod forms;
mod handles;
mod keys;
mod merge;
mod parameters;
mod plain;
mod references;
mod scalars;
mod shorthands;
mod structs;
mod transform;

pub use forms::parse_hex;
pub use merge::{Filled, GivenArguments, Inheritance, PatchedFill, Stated};
pub use references::form;

use std::borrow::Cow;

use bumpalo::Bump;
use scenebake_core::TypeIndex;
use scenebake_core::format::OwnField;
use scenebake_core::index::Row;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::reflected::Held;
use scenebake_core::schema::{self, Field, NameRule, Type};

use crate::diagnostics::{Code, Problems, Span};
use crate::model::fragment::{Parameter, VectorForm};
use crate::model::lookups::{Lookups, Meanings};
use crate::model::value::{Body, Fill, Splice, Value};
use crate::passes::context::Context;
use crate::syntax::reading::expected;
use crate::syntax::{Kind, Node};
use crate::types::Form;

/// What a value takes over from the fields that it is in.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    pub rule: NameRule,
    pub vector: VectorForm,
    depth: u32,
    /// How many shorthands it is the expansion of.
    shorthands: u32,
    /// What the `Default` of a reflected type around it holds in its place, if anything.
    held: Option<&'a Held>,
}

impl<'a> Surroundings<'a> {
    /// Those of an argument, or of a default.
    pub fn of_parameter(parameter: &Parameter<'_>) -> Self {
        Self {
            rule: parameter.rule,
            vector: parameter.vector,
            ..Self::default()
        }
    }

    /// Those of one of an object's own fields.
    pub fn of_own_field(field: OwnField) -> Self {
        let vector = match field {
            OwnField::Position => VectorForm::Position,
            OwnField::Scale => VectorForm::Scale,
            _ => VectorForm::Plain,
        };
        Self {
            vector,
            ..Self::default()
        }
    }

    fn holding(self, held: Option<&'a Held>) -> Self {
        Self { held, ..self }
    }

    /// Those of a field or an item, by its name or position.
    fn at(self, part: &str) -> Self {
        self.holding(self.held.map(|held| held.part(part)))
    }

    /// Those of a field's value. An attribute holds for all that is inside its field.
    fn within(self, field: &Field) -> Self {
        Self {
            rule: self.rule | field.rule,
            ..self.at(&field.names.name)
        }
    }
}

/// The checker of one document.
pub struct Checker<'a> {
    pub context: &'a Context<'a>,
    pub arena: &'a Bump,
    pub problems: Problems,
    pub lookups: Lookups<'a>,
    /// Those that `Param` can name. Their types are settled as they are used.
    pub parameters: Vec<Parameter<'a>>,
    /// Their places, by name.
    pub parameter_places: foldhash::HashMap<&'a str, usize>,
    /// The key of a map that is being encoded.
    open_key: Option<keys::OpenKey<'a>>,
    /// Whether a key is being encoded that a `Merge` states.
    is_in_stated_key: bool,
    /// The large values of constants, by their spans, types and depths.
    constants: foldhash::HashMap<(Span, TypeIndex, u32), Value<'a>>,
    /// Why `Param` cannot stand in what is being checked.
    pub no_parameters: Option<&'static str>,
    /// Whether the document is a variant of a base that could not be read.
    pub may_inherit_unknown: bool,
    /// Whether the components of a mixin's root are being checked, in which a `Merge` may wait for what it edits.
    pub defers_merges: bool,
    /// The row that holds the references being checked.
    pub holder: Row,
    /// The fills of the values checked since they were last taken.
    pub fills: Vec<Fill<'a>>,
    /// The value that is being encoded.
    bytes: Vec<u8>,
    /// Its splices, each with its offset in `bytes`.
    splices: Vec<(u32, Splice<'a>)>,
    /// Those of the value before it.
    last_splices: &'a [(u32, Splice<'a>)],
    /// The greatest depth that it has reached.
    deepest: u32,
    /// The component that is being checked, whose name may be one that its type does not have.
    component: Option<Span>,
    /// How many bytes of constants the document has used.
    pub constant_bytes: u64,
    /// How much of the arena the budget has paid for.
    paid: usize,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a Context<'a>, arena: &'a Bump, problems: Problems) -> Self {
        Self {
            context,
            arena,
            problems,
            lookups: Lookups::default(),
            parameters: Vec::new(),
            parameter_places: foldhash::HashMap::default(),
            open_key: None,
            is_in_stated_key: false,
            constants: foldhash::HashMap::default(),
            no_parameters: None,
            may_inherit_unknown: false,
            defers_merges: false,
            holder: Row::FIRST,
            fills: Vec::new(),
            bytes: Vec::new(),
            splices: Vec::new(),
            last_splices: &[],
            deepest: 0,
            component: None,
            constant_bytes: 0,
            paid: 0,
        }
    }

    /// Pays for what the arena has grown by. Returns whether the bake may go on.
    pub fn is_within_budget(&mut self) -> bool {
        let taken = self.arena.allocated_bytes();
        if taken > self.paid {
            self.context
                .budget
                .spend(taken - std::mem::replace(&mut self.paid, taken));
        }
        !self.context.budget.is_spent()
    }

    /// Adds to the meanings, if they are kept.
    pub fn record(&mut self, add: impl FnOnce(&mut Meanings<'a>)) {
        if self.context.config.keeps_meanings {
            add(&mut self.lookups.meanings);
        }
    }

    /// A value in which named structs may lack fields, as a patch's may. See
    /// [`require_complete`](Self::require_complete).
    pub fn value(&mut self, node: Node<'a>, ty: TypeIndex, around: Surroundings<'a>) -> Value<'a> {
        if self.defers_merges && self.is_merge(node, ty) {
            return self.deferred(&[], node);
        }
        if self.is_constant(node, Some(ty)) {
            let value = self.in_constant(node, |check, content| {
                Some(check.value(content, ty, around))
            });
            return value.unwrap_or(Value::flawed(node.span()));
        }
        if !self.context.types.shorthands(ty).is_empty()
            && let Some(expanded) = self.expanded(node, ty)
        {
            let value = expanded.node.zip(self.after_shorthand(node, around));
            return value.map_or(Value::flawed(node.span()), |(value, around)| {
                self.value(value, ty, around)
            });
        }
        match self.mergeable_struct(node, ty, around) {
            Some(value) => value,
            None => self.whole_value(node, ty, around),
        }
    }

    fn whole_value(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Value<'a> {
        self.encoded(node, around, |check| check.encode(node, ty, around))
    }

    /// Makes a value of what `encode` adds.
    fn encoded(
        &mut self,
        node: Node<'a>,
        around: Surroundings<'a>,
        encode: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Value<'a> {
        let fills_before = self.fills.len();
        let problems_before = self.problems.list.len();
        self.deepest = around.depth;
        encode(self);

        let bytes = self.arena.alloc_slice_copy(&self.bytes);
        // References to one type have the same splice, which all can share.
        let is_as_last = matches!((&self.splices[..], self.last_splices), ([(0, Splice::Hole(ty, depth))], [(0, Splice::Hole(last_type, last_depth))]) if (ty, depth) == (last_type, last_depth));
        if !is_as_last {
            self.last_splices = self.arena.alloc_slice_copy(&self.splices);
        }
        let splices = self.last_splices;
        let mut value = Value::encoded(node.span(), self.deepest - around.depth, bytes, splices);
        debug_assert_eq!(value.holes as usize, self.fills.len() - fills_before);
        if self.problems.list.len() > problems_before || node.kind() == Kind::Error {
            value.body = Body::Flawed;
        }
        self.bytes.clear();
        self.splices.clear();
        value
    }

    /// The content of a string literal.
    pub fn string(&mut self, node: Node<'a>) -> Option<&'a str> {
        match node.string() {
            Some(Cow::Borrowed(text)) => Some(text),
            Some(Cow::Owned(text)) => Some(self.arena.alloc_str(&text)),
            None => self.mismatch(node, "a string"),
        }
    }

    /// Reports a value of the wrong kind, and returns `None`.
    pub fn mismatch<T>(&mut self, node: Node<'_>, what: &str) -> Option<T> {
        let problem = expected(&mut self.problems, node, what)?;
        if node.argument_of("Param").is_some() {
            problem.hint(
                "a `Param` stands for a value in a component or in `args`, a part of the transform, `active`, `key`, \
                 `tag` or `layer`; a rotation is one value",
            );
        } else if node.is_word("Required") {
            problem.hint("`Required` stands in `params` only");
        } else if node.is_word("None") {
            problem.hint("only an `Option` can be `None`");
        } else if has_decimal_comma(node.text()) {
            problem.hint("is that a decimal comma? A fraction is written with `.`");
        }
        None
    }

    fn wrong_type<T>(&mut self, node: Node<'_>, ty: TypeIndex) -> Option<T> {
        self.mismatch(node, &format!("`{}`", self.context.types.schema.spell(ty)))
    }

    fn splice(&mut self, splice: Splice<'a>) {
        self.splices.push((self.bytes.len() as u32, splice));
    }

    /// One level further in, unless that is too deep.
    fn deeper(&mut self, node: Node<'_>, around: Surroundings<'a>) -> Option<Surroundings<'a>> {
        if around.depth >= VALUE_DEPTH {
            let message =
                format!("the value nests deeper than the `value depth` limit of {VALUE_DEPTH}");
            self.problems.add(Code::Limit, node.head(), message);
            return None;
        }
        let depth = around.depth + 1;
        self.deepest = self.deepest.max(depth);
        Some(Surroundings { depth, ..around })
    }

    /// Whether the name of a node is free to be one of the language's words: what it stands for has
    /// no variant or struct of that name.
    fn is_free_word(&self, node: Node<'a>, mut ty: TypeIndex) -> bool {
        let types = self.context.types;
        let word = node.name();
        // A newtype may hold itself.
        for _ in 0..VALUE_DEPTH {
            (ty, _) = types.schema.without_options(ty);
            let Type::Named(definition) = &types.schema[ty] else {
                break;
            };
            if self.is_named(node, definition) {
                return false;
            }
            match (&definition.body, types.form(ty)) {
                (_, Some(Form::Handle { inline, .. })) => {
                    return !inline.iter().any(|&ty| types.answers_to(ty, word));
                }
                (schema::Body::Enum(variants), _) => {
                    return !variants
                        .iter()
                        .any(|variant| variant.names.answers_to(word));
                }
                (schema::Body::Struct(fields), _) if let Some(only) = fields.newtype() => {
                    ty = only.ty;
                }
                (schema::Body::Struct(_), _) => break,
            }
        }
        true
    }

    /// Adds a node to the value that is being encoded.
    fn encode(&mut self, node: Node<'a>, ty: TypeIndex, around: Surroundings<'a>) -> Option<()> {
        if matches!(node.kind(), Kind::Tuple | Kind::Struct) {
            match node.name() {
                "Param" if let Some(name) = node.only_item() => {
                    return self.parameter(name, ty, around);
                }
                "Const" if self.is_constant(node, Some(ty)) => {
                    return self
                        .in_constant(node, |check, content| check.encode(content, ty, around));
                }
                "Merge" if self.is_free_word(node, ty) => return self.report_stray_merge(node),
                _ => {}
            }
        }
        if self.constant_bytes > 0 && self.is_large_constant(node, ty) {
            return self.encode_once(node, ty, around);
        }
        self.encode_typed(node, ty, around)
    }

    fn encode_typed(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        match &self.context.types.schema[ty] {
            Type::Any => self.literal(node, around),
            Type::Object(_) => self.reference_hole(node, ty, ty, around),
            Type::Option(inner) => self.option(node, ty, *inner, around),
            Type::List(item) => self.list(node, ty, *item, around),
            Type::Array(..) if Self::is_short_vector(node, around.vector) => {
                self.short_vector(node, around)
            }
            Type::Array(item, length) => {
                let items = std::iter::repeat_n(*item, *length as usize);
                self.tuple(node, ty, items, around)
            }
            Type::Tuple(items) => self.tuple(node, ty, items.iter().copied(), around),
            Type::Map(key, value) => self.map(node, ty, *key, *value, around),
            Type::Named(_)
                if !self.context.types.shorthands(ty).is_empty()
                    && let Some(expanded) = self.expanded(node, ty) =>
            {
                let around = self.after_shorthand(node, around)?;
                self.encode(expanded.node?, ty, around)
            }
            Type::Named(definition) => {
                let inside = self.deeper(node, around)?;
                match self.context.types.form(ty) {
                    Some(form) if Self::is_in_form(node, form, definition) => {
                        self.short_form(node, form, definition, inside)
                    }
                    _ => self.named(node, ty, definition, inside),
                }
            }
            _ => self.scalar(node, ty),
        }
    }
}

/// Whether some commas stand between digits while others are followed by a space.
fn has_decimal_comma(text: &str) -> bool {
    let between_digits =
        |three: &[u8]| three[0].is_ascii_digit() && three[1] == b',' && three[2].is_ascii_digit();
    text.len() < 200
        && text.starts_with(['(', '['])
        && text.contains(", ")
        && text.as_bytes().windows(3).any(between_digits)
}
