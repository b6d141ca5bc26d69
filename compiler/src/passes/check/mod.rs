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
mod components;
mod containers;
mod defaults;
mod forms;
mod handles;
mod parameters;
mod references;
mod scalars;
mod structs;
mod transform;

pub use references::form;

use std::borrow::Cow;

use bumpalo::Bump;
use scenebake_core::TypeIndex;
use scenebake_core::index::Row;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::reflected::Held;
use scenebake_core::schema::{Field, NameRule, Type};

use crate::diagnostics::{Code, Problems, Span};
use crate::model::document::expected;
use crate::model::fragment::Parameter;
use crate::model::lookups::{Lookups, Meanings};
use crate::model::value::{Body, Fill, Splice, Value};
use crate::passes::context::Context;
use crate::syntax::{Kind, Node};

/// The most bytes that a splice takes in an entry, apart from its text or its fill.
const SPLICE_SIZE: usize = 5;

/// What a value takes over from the fields that it is in.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    pub rule: NameRule,
    depth: u32,
    /// What the `Default` of a reflected type around it holds in its place, if anything.
    held: Option<&'a Held>,
}

impl<'a> Surroundings<'a> {
    /// Those of an outermost value.
    pub fn with_rule(rule: NameRule) -> Self {
        Self {
            rule,
            depth: 0,
            held: None,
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
        let rule = NameRule {
            skip_owner: self.rule.skip_owner | field.rule.skip_owner,
            inside_only: self.rule.inside_only | field.rule.inside_only,
            nearest: self.rule.nearest | field.rule.nearest,
        };
        Self {
            rule,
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
    /// Why `Param` cannot stand in what is being checked.
    pub no_parameters: Option<&'static str>,
    /// Whether the document is a variant of a base that could not be read.
    pub may_inherit_unknown: bool,
    /// The row that holds the references being checked.
    pub holder: Row,
    /// The fills of the values checked since they were last taken.
    pub fills: Vec<Fill<'a>>,
    /// The value that is being encoded.
    bytes: Vec<u8>,
    /// Its splices, each with its offset in `bytes`.
    splices: Vec<(u32, Splice<'a>)>,
    /// The greatest depth that it has reached.
    deepest: u32,
    /// The component that is being checked, whose name may be one that its type does not have.
    component: Option<Span>,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a Context<'a>, arena: &'a Bump, problems: Problems) -> Self {
        Self {
            context,
            arena,
            problems,
            lookups: Lookups::default(),
            parameters: Vec::new(),
            no_parameters: None,
            may_inherit_unknown: false,
            holder: Row::FIRST,
            fills: Vec::new(),
            bytes: Vec::new(),
            splices: Vec::new(),
            deepest: 0,
            component: None,
        }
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
        if let Some(value) = self.mergeable_struct(node, ty, around) {
            return value;
        }
        let fills_before = self.fills.len();
        let problems_before = self.problems.list.len();
        self.deepest = around.depth;
        self.encode(node, ty, around);

        let is_sound = self.problems.list.len() == problems_before && node.kind() != Kind::Error;
        let body = if is_sound {
            Body::Encoded(
                self.arena.alloc_slice_copy(&self.bytes),
                self.arena.alloc_slice_copy(&self.splices),
            )
        } else {
            Body::Flawed
        };
        let value = Value {
            span: node.span(),
            holes: (self.fills.len() - fills_before) as u32,
            depth: self.deepest - around.depth,
            size: self.encoded_size(),
            body,
        };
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
                "a `Param` stands for a value in a component or in `args`; a rotation is one value",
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

    /// About how many bytes the value that is being encoded will take.
    fn encoded_size(&self) -> u64 {
        let mut size = self.bytes.len() + SPLICE_SIZE * self.splices.len();
        for (_, splice) in &self.splices {
            if let Splice::Text(text) = splice {
                size += text.len();
            }
        }
        size as u64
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

    /// Adds a node to the value that is being encoded.
    fn encode(&mut self, node: Node<'a>, ty: TypeIndex, around: Surroundings<'a>) -> Option<()> {
        if let Some(name) = node.argument_of("Param") {
            return self.parameter(name, ty, around);
        }
        match &self.context.types.schema[ty] {
            Type::Any => self.literal(node, around),
            Type::Object(_) => self.reference_hole(node, ty, ty, around),
            Type::Option(inner) => self.option(node, ty, *inner, around),
            Type::List(item) => self.list(node, ty, *item, around),
            Type::Array(item, length) => {
                let items = std::iter::repeat_n(*item, *length as usize);
                self.tuple(node, ty, items, around)
            }
            Type::Tuple(items) => self.tuple(node, ty, items.iter().copied(), around),
            Type::Map(key, value) => self.map(node, ty, *key, *value, around),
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
