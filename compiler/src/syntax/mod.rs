//! RON as a flat list of spanned nodes, parents first.
//!
//! The `ron` crate reports one error a file, loses names and spans without a schema, and is many
//! times slower when unoptimised, as a `build.rs` is. It still decodes escapes and unusual numbers,
//! and is the oracle of the tests.

pub mod fields;
mod lexer;
mod literal;
mod parser;
pub mod plain;
mod tokens;

pub use lexer::skip_space;
pub use literal::Number;
pub use parser::parse;
pub use tokens::{Token, tokens};

use crate::diagnostics::{DocumentId, Span};

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Something that was reported already.
    Error,
    Number,
    /// `1..3` or `1..=3`, without spaces.
    Range,
    /// Quoted, with no escape and no carriage return.
    PlainString,
    String,
    Bytes,
    Char,
    /// A bare identifier.
    Word,
    /// `Name(a, b)` or `(a, b)`, and `Name()`.
    Tuple,
    /// `Name(a: 1)` or `(a: 1)`. Its items are words and values in turn.
    Struct,
    List,
    /// Its items are keys and values in turn.
    Map,
}

/// A node as it is stored. Those inside it follow it directly.
#[derive(Clone, Copy)]
struct Raw {
    kind: Kind,
    /// The length of the identifier that it starts with.
    name: u16,
    start: u32,
    end: u32,
    /// The first node that is not inside it.
    after: u32,
}

/// A parsed file. Node 0 is its value.
#[derive(Default)]
pub struct Syntax<'a> {
    text: &'a str,
    file: DocumentId,
    nodes: Vec<Raw>,
    /// They stand in for `nodes` in a syntax that is [kept](Self::keep_in).
    kept: &'a [Raw],
    /// For a text that was made from a document's: from which byte on it stands for which span.
    origins: &'a [(u32, Span)],
    /// Whether `unwrap_variant_newtypes` is enabled.
    pub unwraps_variants: bool,
}

impl<'a> Syntax<'a> {
    /// The node with an index.
    pub fn node(&'a self, index: u32) -> Node<'a> {
        Node {
            syntax: self,
            index,
        }
    }

    /// Moves a made-up text's nodes into an arena, and gives them the spans that they stand for.
    pub fn keep_in(self, arena: &'a bumpalo::Bump, origins: &'a [(u32, Span)]) -> &'a Self {
        arena.alloc(Self {
            kept: arena.alloc_slice_copy(&self.nodes),
            nodes: Vec::new(),
            origins,
            ..self
        })
    }

    /// Every node, parents first.
    pub fn nodes(&'a self) -> impl Iterator<Item = Node<'a>> {
        (0..self.nodes.len() as u32).map(|index| self.node(index))
    }

    /// The node that starts at a byte.
    pub fn node_at(&'a self, start: u32) -> Node<'a> {
        self.node(self.nodes.partition_point(|raw| raw.start < start) as u32)
    }
}

/// A value, or a field's name, in a parsed file.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub syntax: &'a Syntax<'a>,
    pub index: u32,
}

impl<'a> Node<'a> {
    fn raw(self) -> &'a Raw {
        let index = self.index as usize;
        let nodes = self.syntax.nodes.as_slice();
        if index < nodes.len() {
            &nodes[index]
        } else {
            &self.syntax.kept[index]
        }
    }

    pub fn kind(self) -> Kind {
        self.raw().kind
    }

    /// All of it, with its name and its brackets.
    pub fn span(self) -> Span {
        let raw = self.raw();
        if let origins @ [_, ..] = self.syntax.origins {
            return origins[origins.partition_point(|(at, _)| *at <= raw.start) - 1].1;
        }
        Span {
            file: self.syntax.file,
            start: raw.start,
            end: raw.end,
        }
    }

    /// Its name, if it has one: what to underline.
    pub fn head(self) -> Span {
        let raw = self.raw();
        let span = self.span();
        if raw.name > 0 && self.syntax.origins.is_empty() {
            Span {
                end: raw.start + u32::from(raw.name),
                ..span
            }
        } else {
            span
        }
    }

    /// The source of its [`span`](Self::span).
    pub fn text(self) -> &'a str {
        let raw = self.raw();
        &self.syntax.text[raw.start as usize..raw.end as usize]
    }

    /// The identifier that it is or starts with, without `r#`; empty if there is none.
    pub fn name(self) -> &'a str {
        let raw = self.raw();
        let start = raw.start as usize;
        let name = &self.syntax.text[start..start + raw.name as usize];
        if let [b'r', b'#', ..] = name.as_bytes() {
            &name[2..]
        } else {
            name
        }
    }

    /// Whether it is this bare identifier.
    pub fn is_word(self, word: &str) -> bool {
        self.kind() == Kind::Word && self.name() == word
    }

    /// The nodes directly inside it.
    pub fn items(self) -> Items<'a> {
        Items {
            syntax: self.syntax,
            next: self.index + 1,
            end: self.raw().after,
        }
    }

    /// A struct's fields or a map's entries.
    pub fn pairs(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> + Clone {
        let mut items = self.items();
        std::iter::from_fn(move || Some((items.next()?, items.next()?)))
    }

    /// `x`, if this is `Name(x)` or `(x)`.
    pub fn only_item(self) -> Option<Node<'a>> {
        let mut items = self.items();
        let first = items.next()?;
        if self.kind() == Kind::Tuple && items.next().is_none() {
            Some(first)
        } else {
            None
        }
    }

    /// `x`, if this is `name(x)`.
    pub fn argument_of(self, name: &str) -> Option<Node<'a>> {
        if self.kind() == Kind::Tuple && self.name() == name {
            self.only_item()
        } else {
            None
        }
    }

    /// Whether it is `(…)` or `[…]` without a name.
    pub fn is_sequence(self) -> bool {
        self.kind() == Kind::List || (self.kind() == Kind::Tuple && self.raw().name == 0)
    }

    /// Whether it is `Name()` or `()`.
    pub fn is_empty_tuple(self) -> bool {
        self.kind() == Kind::Tuple && self.items().next().is_none()
    }

    /// What it is, for "expected …, found …".
    pub fn describe(self) -> String {
        match self.kind() {
            Kind::Number if self.text().len() < 40 => format!("`{}`", self.text()),
            Kind::Number => "a number".to_owned(),
            Kind::Range => "a range".to_owned(),
            Kind::PlainString | Kind::String => "a string".to_owned(),
            Kind::Bytes => "a byte string".to_owned(),
            Kind::Char => "a character".to_owned(),
            Kind::Word => format!("`{}`", self.name()),
            Kind::Tuple | Kind::Struct if !self.name().is_empty() => {
                format!("`{}(…)`", self.name())
            }
            Kind::Tuple => format!("a tuple of {}", self.items().count()),
            Kind::List => format!("a list of {}", self.items().count()),
            Kind::Struct => "a struct".to_owned(),
            Kind::Map => "a map".to_owned(),
            Kind::Error => "an error".to_owned(),
        }
    }
}

/// The nodes directly inside one.
#[derive(Clone)]
pub struct Items<'a> {
    syntax: &'a Syntax<'a>,
    next: u32,
    end: u32,
}

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        if self.next >= self.end {
            return None;
        }
        let node = Node {
            syntax: self.syntax,
            index: self.next,
        };
        self.next = node.raw().after;
        Some(node)
    }
}
