//! One node, and what it looks like.

use std::ops::Range;

use super::{Kind, Syntax};
use crate::diagnostics::{DocumentId, Span};

/// A value, or a field's name.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub syntax: &'a Syntax<'a>,
    pub index: u32,
    pub(super) kind: Kind,
}

// Unoptimised, as in a `build.rs`, only `inline(always)` saves the calls.
impl<'a> Node<'a> {
    #[inline(always)]
    pub fn kind(self) -> Kind {
        self.kind
    }

    /// Its bytes in the text.
    #[inline(always)]
    pub fn bytes_in_text(self) -> Range<usize> {
        let (slots, index) = (self.syntax.slots, self.index as usize);
        let first = slots[index];
        let end = if self.kind.has_brackets() {
            slots[index + 1].at
        } else {
            first.at + first.count()
        };
        first.at as usize..end as usize
    }

    /// The index of the first node that is not inside it.
    #[inline(always)]
    pub fn after(self) -> u32 {
        if self.kind.has_brackets() {
            self.index + self.syntax.slots[self.index as usize + 1].count()
        } else {
            self.index + 1
        }
    }

    /// All of it, with its name and its brackets.
    #[inline]
    pub fn span(self) -> Span {
        let Range { start, end } = self.bytes_in_text();
        if let origins @ [_, ..] = self.syntax.origins {
            return origins[origins.partition_point(|(at, _)| *at as usize <= start) - 1].1;
        }
        Span {
            file: self.syntax.file,
            start: start as u32,
            end: end as u32,
        }
    }

    /// Its name, if it has one: what to underline.
    pub fn head(self) -> Span {
        let mut span = self.span();
        let length = self.syntax.slots[self.index as usize].count();
        if length > 0 && self.syntax.origins.is_empty() {
            span.end = span.start + length;
        }
        span
    }

    /// The source of its [`span`](Self::span).
    #[inline]
    pub fn text(self) -> &'a str {
        &self.syntax.text[self.bytes_in_text()]
    }

    /// The identifier that it is or starts with, without `r#`; empty if there is none.
    #[inline]
    pub fn name(self) -> &'a str {
        let slot = self.syntax.slots[self.index as usize];
        if (self.kind as u8) < Kind::Word as u8 || slot.count() == 0 {
            return "";
        }
        let name = &self.syntax.text[slot.at as usize..(slot.at + slot.count()) as usize];
        if let [b'r', b'#', ..] = name.as_bytes() {
            &name[2..]
        } else {
            name
        }
    }

    /// Whether that is its [`name`](Self::name), which its length mostly tells.
    #[inline(always)]
    pub fn is_named(self, name: &str) -> bool {
        let length = self.syntax.slots[self.index as usize].count() as usize;
        (length == name.len() || length == name.len() + "r#".len()) && self.name() == name
    }

    /// Whether it is this bare identifier.
    #[inline]
    pub fn is_word(self, word: &str) -> bool {
        matches!(self.kind, Kind::Word) && self.is_named(word)
    }

    /// The nodes directly inside it.
    #[inline(always)]
    pub fn items(self) -> Items<'a> {
        Items {
            syntax: self.syntax,
            next: self.index + 2,
            end: self.after(),
        }
    }

    /// It and every node inside it, parents first.
    pub fn with_all_inside(self) -> impl Iterator<Item = Node<'a>> {
        let indices = (self.index..self.after())
            .filter(move |&index| !self.syntax.slots[index as usize].is_extent());
        indices.map(move |index| self.syntax.node(index))
    }

    /// A struct's fields or a map's entries.
    #[inline(always)]
    pub fn pairs(self) -> Pairs<'a> {
        Pairs(self.items())
    }

    /// `x`, if this is `Name(x)` or `(x)`.
    #[inline]
    pub fn only_item(self) -> Option<Node<'a>> {
        if !matches!(self.kind, Kind::Tuple) {
            return None;
        }
        let mut items = self.items();
        let first = items.next();
        if items.next < items.end { None } else { first }
    }

    /// `x`, if this is `name(x)`.
    #[inline]
    pub fn argument_of(self, name: &str) -> Option<Node<'a>> {
        if matches!(self.kind, Kind::Tuple) && self.is_named(name) {
            self.only_item()
        } else {
            None
        }
    }

    /// The value of one of a struct's fields.
    pub fn field(self, name: &str) -> Option<Node<'a>> {
        let (_, value) = self
            .pairs()
            .find(|(key, _)| self.kind == Kind::Struct && key.is_word(name))?;
        Some(value)
    }

    /// The map, if this is `Table(rows: {…})`.
    pub fn table_rows(self) -> Option<Node<'a>> {
        self.field("rows").filter(|rows| {
            self.is_named("Table") && rows.kind == Kind::Map && self.pairs().count() == 1
        })
    }

    /// Whether it is `(…)` or `[…]` without a name.
    pub fn is_sequence(self) -> bool {
        self.kind == Kind::List || (self.kind == Kind::Tuple && self.name().is_empty())
    }

    /// Whether it is `Name()` or `()`.
    pub fn is_empty_tuple(self) -> bool {
        self.kind == Kind::Tuple && self.items().next().is_none()
    }

    /// What it is, for "expected …, found …".
    pub fn describe(self) -> String {
        match self.kind {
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

impl Items<'_> {
    pub const NONE: Self = Self {
        syntax: &Syntax {
            text: "",
            file: DocumentId::FIRST,
            slots: &[],
            origins: &[],
            unwraps_variants: false,
        },
        next: 0,
        end: 0,
    };
}

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Node<'a>> {
        if self.next >= self.end {
            return None;
        }
        let node = self.syntax.node(self.next);
        self.next = node.after();
        Some(node)
    }
}

/// The fields of a struct, or the entries of a map.
#[derive(Clone)]
pub struct Pairs<'a>(Items<'a>);

impl<'a> Iterator for Pairs<'a> {
    type Item = (Node<'a>, Node<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match (self.0.next(), self.0.next()) {
            (Some(key), Some(value)) => Some((key, value)),
            _ => None,
        }
    }
}
