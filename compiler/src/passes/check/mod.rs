//! Checks what is written against the game's types, and encodes it. A fault is reported and leaves a flawed value.

mod assets;
mod references;
mod scalars;
mod structs;

pub use references::form;

use bumpalo::Bump;
use scenebake_core::TypeIndex;
use scenebake_core::codec::put_varint;
use scenebake_core::index::Row;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::{NameRule, Type};

use crate::diagnostics::{Code, Problems};
use crate::model::document::expected;
use crate::model::fragment::Parameter;
use crate::model::lookups::{Lookups, Meanings};
use crate::model::value::{Body, Fill, Splice, Value};
use crate::passes::context::Context;
use crate::syntax::{Kind, Node};

/// What a field passes down to the values in it.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub rule: NameRule,
    depth: u32,
}

impl Surroundings {
    pub fn with_rule(rule: NameRule) -> Self {
        Self { rule, depth: 0 }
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
    bytes: Vec<u8>,
    splices: Vec<(u32, Splice<'a>)>,
    deepest: u32,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a Context<'a>, arena: &'a Bump, problems: Problems) -> Self {
        let (lookups, parameters, fills, bytes, splices) = Default::default();
        Self {
            context,
            arena,
            problems,
            lookups,
            parameters,
            no_parameters: None,
            may_inherit_unknown: false,
            holder: Row::FIRST,
            fills,
            bytes,
            splices,
            deepest: 0,
        }
    }

    /// Adds to the meanings, if one is kept.
    pub fn record(&mut self, add: impl FnOnce(&mut Meanings<'a>)) {
        if self.context.config.keeps_meanings {
            add(&mut self.lookups.meanings);
        }
    }

    /// A value in which named structs may lack fields, as a patch's may. See [`require_complete`](Self::require_complete).
    pub fn value(&mut self, node: Node<'a>, ty: TypeIndex, around: Surroundings) -> Value<'a> {
        if let Some(value) = self.mergeable_struct(node, ty, around) {
            return value;
        }
        let (fills, errors) = (self.fills.len(), self.problems.list.len());
        self.deepest = around.depth;
        self.encode(node, ty, around);
        let texts = self.splices.iter().map(|(_, splice)| {
            if let Splice::Text(text) = splice {
                text.len() + 5
            } else {
                5
            }
        });
        let size = (self.bytes.len() + texts.sum::<usize>()) as u64;
        let body = match self.problems.list.len() == errors && node.kind() != Kind::Error {
            true => Body::Encoded(
                self.arena.alloc_slice_copy(&self.bytes),
                self.arena.alloc_slice_copy(&self.splices),
            ),
            false => Body::Flawed,
        };
        self.bytes.clear();
        self.splices.clear();
        Value {
            span: node.span(),
            holes: (self.fills.len() - fills) as u32,
            depth: self.deepest - around.depth,
            size,
            body,
        }
    }

    pub fn string(&mut self, node: Node<'a>) -> Option<&'a str> {
        match node.string() {
            Some(std::borrow::Cow::Borrowed(text)) => Some(text),
            Some(text) => Some(self.arena.alloc_str(&text)),
            None => self.mismatch(node, "a string"),
        }
    }

    /// Reports a value of the wrong kind.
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

    /// One level further in, unless that is too deep.
    fn deeper(&mut self, node: Node<'_>, around: Surroundings) -> Option<Surroundings> {
        if around.depth >= VALUE_DEPTH {
            self.problems.add(
                Code::Limit,
                node.head(),
                format!("the value nests deeper than the `value depth` limit of {VALUE_DEPTH}"),
            );
            return None;
        }
        self.deepest = self.deepest.max(around.depth + 1);
        Some(Surroundings {
            depth: around.depth + 1,
            ..around
        })
    }

    fn encode(&mut self, node: Node<'a>, ty: TypeIndex, around: Surroundings) -> Option<()> {
        if let Some(name) = node.argument_of("Param") {
            return self.parameter(name, ty, around);
        }
        match &self.context.types.schema[ty] {
            Type::Any => self.literal(node, around),
            Type::Object(_) => self.reference_hole(node, ty, ty, around),
            Type::Option(inner) => self.option(node, ty, *inner, around),
            Type::List(item) => self.list(node, ty, *item, around),
            Type::Array(item, length) => self.tuple(
                node,
                ty,
                std::iter::repeat_n(*item, *length as usize),
                around,
            ),
            Type::Tuple(items) => self.tuple(node, ty, items.iter().copied(), around),
            Type::Map(key, value) => self.map(node, ty, [*key, *value], around),
            Type::Named(definition) => self
                .deeper(node, around)
                .and_then(|inner| self.named(node, ty, definition, inner)),
            _ => self.scalar(node, ty),
        }
    }

    fn option(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        inner: TypeIndex,
        around: Surroundings,
    ) -> Option<()> {
        let around = self.deeper(node, around)?;
        let content = node.argument_of("Some").unwrap_or(node);
        if node.is_word("None") {
            self.bytes.push(0);
            Some(())
        } else if matches!(self.context.types.schema[inner], Type::Object(_))
            && content.argument_of("Param").is_none()
        {
            // The hole is the whole `Option`, which a late reference may leave empty.
            self.reference_hole(content, ty, inner, around)
        } else {
            self.bytes.push(1);
            self.encode(content, inner, around)
        }
    }

    fn list(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        item: TypeIndex,
        around: Surroundings,
    ) -> Option<()> {
        let (around, item_type) = (self.deeper(node, around)?, &self.context.types.schema[item]);
        if matches!(item_type, Type::Object(_)) && !node.is_sequence() {
            return self.reference_hole(node, ty, item, around);
        }
        if let (Type::Integer(integer), Some(bytes)) = (item_type, node.bytes()) {
            put_varint(&mut self.bytes, bytes.len() as u64);
            return bytes
                .iter()
                .all(|&byte| integer.put(&mut self.bytes, false, byte.into()))
                .then_some(())
                .or_else(|| self.wrong_type(node, ty));
        }
        if !node.is_sequence() {
            return self.wrong_type(node, ty);
        }
        put_varint(&mut self.bytes, node.items().count() as u64);
        node.items()
            .for_each(|node| _ = self.encode(node, item, around));
        Some(())
    }

    fn tuple(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        types: impl ExactSizeIterator<Item = TypeIndex>,
        around: Surroundings,
    ) -> Option<()> {
        // A vector may have its type's name before it.
        let is_vector = node.kind() == Kind::Tuple
            && node.name().contains("Vec")
            && matches!(self.context.types.schema[ty], Type::Array(..));
        if !(node.is_sequence() || is_vector) || node.items().count() != types.len() {
            return self.wrong_type(node, ty);
        }
        let around = self.deeper(node, around)?;
        if types.len() == 0 {
            self.bytes.push(0);
        }
        node.items()
            .zip(types)
            .for_each(|(node, ty)| _ = self.encode(node, ty, around));
        Some(())
    }

    fn map(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        [key_type, value_type]: [TypeIndex; 2],
        around: Surroundings,
    ) -> Option<()> {
        if node.kind() != Kind::Map {
            return self.wrong_type(node, ty);
        }
        let around = self.deeper(node, around)?;
        put_varint(&mut self.bytes, node.pairs().count() as u64);
        self.splice(Splice::MapStart);
        let mut seen = foldhash::HashMap::default();
        for (key, value) in node.pairs() {
            self.splice(Splice::KeyStart);
            let (bytes, splices, fills, errors) = (
                self.bytes.len(),
                self.splices.len(),
                self.fills.len(),
                self.problems.list.len(),
            );
            self.encode(key, key_type, around);
            let texts = self.splices[splices..]
                .iter()
                .map(|(_, splice)| match *splice {
                    Splice::Text(text) => text,
                    Splice::Prefab(document) => &self.context.catalog[document].name,
                    _ => "",
                });
            let identity = (self.bytes[bytes..].to_vec(), texts.collect::<Vec<_>>());
            if self.fills.len() == fills
                && self.problems.list.len() == errors
                && let Some(first) = seen.insert(identity, key.span())
            {
                self.problems
                    .add(Code::Repeated, key.span(), "this key is given twice")
                    .note(first, "first here");
            }
            self.splice(Splice::KeyEnd(key.span()));
            self.encode(value, value_type, around);
        }
        self.splice(Splice::MapEnd);
        Some(())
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
