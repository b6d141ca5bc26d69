//! Makes nodes without a parser, for importers and for values that are translated.

use std::fmt::{Debug, Write};
use std::ops::Range;

use super::{Kind, Node, Slot, Syntax, Tree};
use crate::diagnostics::Span;

/// Adds nodes in order, parents first. It also spells them as RON, which is what literals are read
/// from and what messages and tools show. Nothing parses that text.
#[derive(Default)]
pub struct Builder {
    text: String,
    slots: Vec<Slot>,
    /// The brackets that are open, innermost last.
    open: Vec<Open>,
    /// Whether the text has the separator for the next node already.
    is_separated: bool,
}

struct Open {
    slot: usize,
    kind: Kind,
    items: usize,
}

impl Builder {
    /// Where the text of the next node starts, or the separator before that.
    pub fn position(&self) -> usize {
        self.text.len()
    }

    /// How many nodes are directly in the innermost bracket.
    pub fn items(&self) -> usize {
        self.open.last().map_or(0, |open| open.items)
    }

    /// Has the next node start a line. Returns where that is.
    pub fn start_line(&mut self) -> usize {
        self.put_separator();
        self.text.push('\n');
        self.is_separated = true;
        self.text.len()
    }

    pub fn end_line(&mut self) {
        self.text.push('\n');
    }

    fn put_separator(&mut self) {
        if let Some(open) = self.open.last()
            && open.items > 0
            && !self.is_separated
        {
            self.text += if open.kind.has_pairs() && open.items % 2 == 1 {
                ": "
            } else {
                ", "
            };
        }
    }

    /// Makes way for a node.
    fn separate(&mut self) {
        self.put_separator();
        self.is_separated = false;
        if let Some(open) = self.open.last_mut() {
            open.items += 1;
        }
    }

    /// Opens a bracket. `name` is empty unless it is a tuple or a struct.
    pub fn open(&mut self, kind: Kind, name: &str) -> &mut Self {
        self.separate();
        self.open.push(Open {
            slot: self.slots.len(),
            kind,
            items: 0,
        });
        self.slots
            .extend([Slot::new(kind, self.text.len(), name.len()); 2]);
        self.text += name;
        self.text.push(kind.brackets()[0].into());
        self
    }

    pub fn close(&mut self) -> &mut Self {
        let Open { slot, kind, items } = self.open.pop().expect("a bracket is open");
        self.text.push(kind.brackets()[1].into());
        // As for the parser, only fields make a struct.
        if kind == Kind::Struct && (items == 0 || items % 2 == 1) {
            let first = self.slots[slot];
            self.slots[slot] = Slot::new(Kind::Tuple, first.at as usize, first.count() as usize);
        }
        self.slots[slot + 1] = Slot::extent(self.text.len(), self.slots.len() - slot);
        self
    }

    fn leaf(&mut self, kind: Kind, text: std::fmt::Arguments<'_>) -> &mut Self {
        self.separate();
        let start = self.text.len();
        self.text.write_fmt(text).expect("a string takes any text");
        self.slots
            .push(Slot::new(kind, start, self.text.len() - start));
        self
    }

    /// A bare identifier, or the name of a field.
    pub fn word(&mut self, word: &str) -> &mut Self {
        self.leaf(Kind::Word, format_args!("{word}"))
    }

    pub fn bool(&mut self, value: bool) -> &mut Self {
        self.leaf(Kind::Word, format_args!("{value}"))
    }

    pub fn char(&mut self, value: char) -> &mut Self {
        self.leaf(Kind::Char, format_args!("{value:?}"))
    }

    /// A number of one of Rust's types.
    pub fn number(&mut self, value: impl Debug) -> &mut Self {
        self.leaf(Kind::Number, format_args!("{value:?}"))
    }

    /// A number that is spelled already.
    pub fn digits(&mut self, digits: &str) -> &mut Self {
        self.leaf(Kind::Number, format_args!("{digits}"))
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        let quoted = format!("{text:?}");
        let kind = if quoted.len() == text.len() + 2 {
            Kind::PlainString
        } else {
            Kind::String
        };
        self.leaf(kind, format_args!("{quoted}"))
    }

    /// A tuple or a list of numbers.
    pub fn numbers(&mut self, kind: Kind, name: &str, numbers: &[impl Debug]) -> &mut Self {
        self.open(kind, name);
        for number in numbers {
            self.number(number);
        }
        self.close()
    }

    /// Adds a node of another text, with all that is in it. Returns where it starts here.
    pub fn copy(&mut self, node: Node<'_>) -> usize {
        self.separate();
        let start = self.text.len();
        self.copy_slots(node, node.bytes_in_text().start);
        self.text += node.text();
        start
    }

    /// Adds a part of another text on lines of its own, with the nodes that are directly in it. Returns
    /// where that part is here.
    pub fn graft<'n>(
        &mut self,
        text: &str,
        part: Range<usize>,
        nodes: impl Iterator<Item = Node<'n>>,
    ) -> Range<usize> {
        let start = self.start_line();
        for node in nodes {
            self.is_separated = true;
            self.separate();
            self.copy_slots(node, part.start);
        }
        self.text += &text[part.clone()];
        self.end_line();
        start..start + part.len()
    }

    /// `from` is the byte of the node's text that is about to be added to this one.
    fn copy_slots(&mut self, node: Node<'_>, from: usize) {
        let shift = (self.text.len() as u32).wrapping_sub(from as u32);
        for &slot in &node.syntax.slots[node.index as usize..node.after() as usize] {
            self.slots.push(Slot {
                at: slot.at.wrapping_add(shift),
                ..slot
            });
        }
    }

    /// The text and its nodes. Every bracket must be closed.
    pub fn finish(self) -> (String, Tree) {
        debug_assert!(self.open.is_empty());
        (
            self.text,
            Tree {
                slots: self.slots,
                ..Tree::default()
            },
        )
    }

    /// Moves the nodes into an arena. `origins` says from which byte on they stand for which span.
    pub fn keep_in<'a>(self, arena: &'a bumpalo::Bump, origins: &[(u32, Span)]) -> Node<'a> {
        let syntax = arena.alloc(Syntax {
            text: arena.alloc_str(&self.text),
            slots: arena.alloc_slice_copy(&self.slots),
            origins: arena.alloc_slice_copy(origins),
            ..Syntax::default()
        });
        syntax.node(0)
    }
}
