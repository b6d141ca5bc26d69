//! Documents as flat lists of spanned nodes, which the parser reads from RON and importers build.
//!
//! The `ron` crate reports one error a file, loses names and spans without a schema, and is many
//! times slower when unoptimised, as a `build.rs` is. It is the oracle of the tests.

mod attributes;
mod builder;
mod escapes;
pub mod fields;
mod lexer;
mod literal;
mod node;
mod parser;
mod pieces;
pub mod plain;
pub mod reading;
mod recovery;
mod tokens;

pub use builder::Builder;
pub use lexer::skip_space;
pub use literal::{Number, string_in, trimmed};
pub use node::{Items, Node};
pub use pieces::{parse, parse_on_this_thread};
pub use recovery::parse_unfinished;
pub use tokens::{Token, tokens};

use std::ops::Range;

use crate::diagnostics::{DocumentId, Problem, Problems, Span};
use crate::threads;

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Something that was reported already. One without any text stands for a missing value.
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

/// By their numbers.
const KINDS: [Kind; 12] = [
    Kind::Error,
    Kind::Number,
    Kind::Range,
    Kind::PlainString,
    Kind::String,
    Kind::Bytes,
    Kind::Char,
    Kind::Word,
    Kind::Tuple,
    Kind::Struct,
    Kind::List,
    Kind::Map,
];

impl Kind {
    #[inline(always)]
    pub fn has_brackets(self) -> bool {
        self as u8 >= Self::Tuple as u8
    }

    fn has_pairs(self) -> bool {
        matches!(self, Self::Struct | Self::Map)
    }

    /// Its opener and its closer.
    pub fn brackets(self) -> [u8; 2] {
        match self {
            Self::List => *b"[]",
            Self::Map => *b"{}",
            _ => *b"()",
        }
    }
}

/// A literal or a word takes one slot, with its start and its length. A bracket takes two: one with
/// its start and the length of its name, and an extent. Its items follow those.
#[derive(Clone, Copy)]
pub struct Slot {
    at: u32,
    /// A tag in the low bits, and a count above that.
    packed: u32,
}

const TAG_BITS: u32 = 4;
const TAG_MASK: u32 = (1 << TAG_BITS) - 1;
/// The tag of an extent. The other tags are kinds.
const EXTENT: u32 = TAG_MASK;
/// The most bytes in a literal, and the most slots in a file.
const MOST: usize = (u32::MAX >> TAG_BITS) as usize;

impl Slot {
    #[inline(always)]
    fn new(kind: Kind, start: usize, length: usize) -> Self {
        Self {
            at: start as u32,
            packed: (length as u32) << TAG_BITS | kind as u32,
        }
    }

    /// Where a bracket ends, and how many slots it takes with all that is inside it.
    #[inline(always)]
    fn extent(end: usize, slots: usize) -> Self {
        Self {
            at: end as u32,
            packed: (slots as u32) << TAG_BITS | EXTENT,
        }
    }

    #[inline(always)]
    fn count(self) -> u32 {
        self.packed >> TAG_BITS
    }

    fn is_extent(self) -> bool {
        self.packed & TAG_MASK == EXTENT
    }
}

/// The nodes of a text.
#[derive(Default)]
pub struct Tree {
    /// Empty if the structure of the text is unknown.
    slots: Vec<Slot>,
    /// Their spans do not say which file they are in.
    pub problems: Vec<Problem>,
    unwraps_variants: bool,
    /// As in [`Syntax`].
    pub origins: Vec<(u32, Span)>,
}

impl Tree {
    /// The nodes with their text, as those of a file. `None` if the text has no structure.
    pub fn syntax<'a>(&'a self, text: &'a str, file: DocumentId) -> Option<Syntax<'a>> {
        (!self.slots.is_empty()).then_some(Syntax {
            text,
            file,
            slots: &self.slots,
            origins: &self.origins,
            unwraps_variants: self.unwraps_variants,
        })
    }

    /// The same, but `None` if the text has any problem.
    pub fn faultless<'a>(&'a self, text: &'a str, file: DocumentId) -> Option<Syntax<'a>> {
        self.syntax(text, file).filter(|_| self.problems.is_empty())
    }

    /// Its problems, as those of a file.
    pub fn problems_in(&self, file: DocumentId) -> Problems {
        let mut problems = Problems::default();
        for problem in &self.problems {
            let problem = problems.list.push_mut(problem.clone());
            problem.span.file = file;
            for (span, _) in &mut problem.notes {
                span.file = file;
            }
        }
        problems
    }

    /// How many bytes the nodes take.
    pub fn size(&self) -> usize {
        size_of_val(&self.slots[..])
    }
}

/// A text with its nodes. Node 0 is its value.
#[derive(Clone, Copy, Default)]
pub struct Syntax<'a> {
    text: &'a str,
    file: DocumentId,
    slots: &'a [Slot],
    /// For nodes that were made of a document's: from which byte on they stand for which span.
    origins: &'a [(u32, Span)],
    /// Whether `unwrap_variant_newtypes` is enabled.
    pub unwraps_variants: bool,
}

impl<'a> Syntax<'a> {
    /// The node with an index.
    #[inline(always)]
    pub fn node(&'a self, index: u32) -> Node<'a> {
        let kind = KINDS[(self.slots[index as usize].packed & TAG_MASK) as usize];
        Node {
            syntax: self,
            index,
            kind,
        }
    }

    /// Every node, parents first.
    pub fn nodes(&'a self) -> impl Iterator<Item = Node<'a>> {
        self.node(0).with_all_inside()
    }

    /// The nodes that may bring another document about, in order: the structs with a name as long as `With`,
    /// and the strings that may end like `.glb` or `.gltf`. With `has_labels`, a model's name may end in any way.
    pub fn mentions(&'a self, has_labels: bool) -> Vec<Node<'a>> {
        const SHARE: usize = 1 << 16;
        let starts = (0..self.slots.len()).step_by(SHARE);
        threads::map(starts, |start| {
            self.mentions_in(start..self.slots.len().min(start + SHARE), has_labels)
        })
        .concat()
    }

    fn mentions_in(
        &'a self,
        Range {
            start: mut index,
            end,
        }: Range<usize>,
        has_labels: bool,
    ) -> Vec<Node<'a>> {
        const WITH: u32 = 4 << TAG_BITS | Kind::Struct as u32;
        let (slots, bytes, mut found) = (self.slots, self.text.as_bytes(), Vec::new());
        while index < end {
            let Slot { at, packed } = slots[index];
            let is_name = packed & TAG_MASK == Kind::PlainString as u32
                && (has_labels
                    || matches!(bytes[(at + (packed >> TAG_BITS)) as usize - 2], b'b' | b'f'));
            if packed == WITH || is_name || packed & TAG_MASK == Kind::String as u32 {
                found.push(self.node(index as u32));
            }
            index += 1;
        }
        found
    }

    /// The node that starts at a byte.
    pub fn node_at(&'a self, start: u32) -> Node<'a> {
        // An extent counts as the slot before it, which keeps the starts in order.
        let start_of =
            |index: usize| self.slots[index - usize::from(self.slots[index].is_extent())].at;
        let (mut low, mut high) = (0, self.slots.len());
        while low < high {
            let middle = low.midpoint(high);
            if start_of(middle) < start {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        self.node(low as u32)
    }
}
