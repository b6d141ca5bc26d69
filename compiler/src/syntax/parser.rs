//! Reads RON into slots, with an explicit stack, so that depth costs no call stack.
//!
//! It goes on after a fault that leaves the structure clear, such as a missing comma. After any
//! other, what follows would only give false errors, so a bake stops there. For an editor it goes on in
//! silence, with the steps in `recovery`.

use std::ops::Range;

use super::lexer::{self, Fault};
use super::{Kind, MOST, Slot, Syntax, Tree};
use crate::diagnostics::{Code, Problem, Problems, Span};

/// What has to come next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Due {
    /// An item or a closer, after an opener or a comma.
    Item,
    /// A value, after a colon.
    Value,
    /// A comma, a colon or a closer, after a node.
    Separator,
}

/// A bracket that is not closed yet, or the file around all.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub slot: usize,
    /// [`Kind::Error`] for the file.
    pub kind: Kind,
    /// How many nodes are directly inside it so far. Names and keys count.
    pub items: u32,
    /// The slot of its last item.
    pub last: usize,
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub due: Due,
    pub slots: Vec<Slot>,
    /// The innermost bracket, and those around it.
    pub open: Open,
    pub outer: Vec<Open>,
    /// How many brackets may be open at once, and how many have been.
    pub nesting: usize,
    pub deepest: usize,
    pub problems: Problems,
    /// Whether a fault has made the structure a guess.
    pub is_broken: bool,
    /// Whether it goes on even so.
    pub recovers: bool,
    /// Whether a string ends with its line.
    pub keeps_to_lines: bool,
    pub unwraps_variants: bool,
}

impl<'a> Parser<'a> {
    /// One that starts at a byte, within a bracket or the file.
    pub fn new(text: &'a str, at: usize, within: Kind, nesting: u64) -> Self {
        Self {
            text,
            at,
            due: Due::Item,
            slots: Vec::new(),
            open: Open {
                slot: 0,
                kind: within,
                items: 0,
                last: 0,
            },
            outer: Vec::new(),
            nesting: usize::try_from(nesting).unwrap_or(usize::MAX),
            deepest: 0,
            problems: Problems::default(),
            is_broken: false,
            recovers: false,
            keeps_to_lines: false,
            unwraps_variants: false,
        }
    }

    /// Reads on until a comma ends at `until` or later. It also stops at the end of the text, before the
    /// closer of the list that it has started in, and at a fault that it does not recover from.
    pub fn run(&mut self, until: usize) {
        let bytes = self.text.as_bytes();
        while (!self.is_broken || self.recovers) && self.at < bytes.len() {
            match bytes[self.at] {
                b' ' | b'\n' => self.at += 1,
                b',' => {
                    self.comma();
                    if self.at >= until {
                        return;
                    }
                }
                b':' => self.colon(),
                b']' if self.outer.is_empty() && self.open.kind == Kind::List => return,
                closer @ (b')' | b']' | b'}') => self.closer(closer),
                b'\t'..=b'\r' | b'/' | 0xc2 | 0xe2 if self.skips_space() => {}
                _ => self.value(),
            }
        }
    }

    /// Skips space and comments. Returns whether there were any.
    fn skips_space(&mut self) -> bool {
        let start = self.at;
        self.at = lexer::skip_space(self.text.as_bytes(), start);
        self.at > start
    }

    /// Reads the rest of the text.
    pub fn finish(mut self) -> Tree {
        self.run(usize::MAX);
        if self.lacks_colon() {
            self.bad_key();
        }
        if self.due == Due::Value {
            self.expected_value();
        } else if !self.outer.is_empty() {
            self.unclosed();
        } else if self.open.items == 0
            && let Some(problem) = self.report(Code::Encoding, 0..0, "the file is empty")
        {
            problem.hint("a document is `Prefab(root: Object())` or `Scene(objects: [])` at least");
        }
        if self.recovers {
            self.abandon_brackets(0, self.text.len());
        } else if self.is_broken {
            self.slots = Vec::new();
        }
        self.slots.shrink_to_fit();
        Tree {
            origins: Vec::new(),
            slots: self.slots,
            problems: self.problems.list,
            unwraps_variants: self.unwraps_variants,
        }
    }

    /// Whether the last node is a key or a field's name, and no colon has followed it.
    #[inline(always)]
    fn lacks_colon(&self) -> bool {
        self.open.items % 2 == 1
            && matches!(self.due, Due::Separator)
            && matches!(self.open.kind, Kind::Struct | Kind::Map)
    }

    fn comma(&mut self) {
        if !matches!(self.due, Due::Separator) {
            self.expected_value();
        } else if self.lacks_colon() {
            self.bad_key();
        } else if matches!(self.open.kind, Kind::Error) {
            self.expected_end();
        }
        self.at += 1;
        self.due = Due::Item;
    }

    fn colon(&mut self) {
        let follows_word = self.open.items > 0
            && self.slots[self.open.last].packed & super::TAG_MASK == Kind::Word as u32;
        match (self.due, self.open.kind) {
            (Due::Item | Due::Value, _) => self.expected_value(),
            (_, Kind::Error) => self.expected_end(),
            // A struct looks like a tuple up to its first colon.
            (_, Kind::Tuple) if self.open.items == 1 && follows_word => {
                self.open.kind = Kind::Struct;
            }
            (_, Kind::Struct) if self.lacks_colon() && follows_word => {}
            (_, Kind::Map) if self.lacks_colon() => {}
            _ if self.lacks_colon() => self.bad_key(),
            _ => self.stop(
                self.at..self.at + 1,
                "unexpected `:`: a bracket before this may be missing",
            ),
        }
        self.at += 1;
        self.due = Due::Value;
    }

    fn closer(&mut self, closer: u8) {
        if self.lacks_colon() {
            self.bad_key();
        }
        let is_file = matches!(self.open.kind, Kind::Error);
        if matches!(self.due, Due::Value) || (is_file && self.open.items == 0) {
            self.expected_value();
        } else if is_file {
            self.expected_end();
        } else if self.open.kind.brackets()[1] != closer {
            self.unclosed();
        }
        self.at += 1;
        if !self.is_broken || (self.recovers && self.finds_opener(closer)) {
            self.close(self.at);
        }
    }

    /// Ends the innermost bracket at a byte.
    #[inline]
    pub fn close(&mut self, end: usize) {
        if self.is_broken {
            self.pair_items();
        }
        let Open { slot, kind, .. } = self.open;
        let first = self.slots[slot];
        self.slots[slot] = Slot::new(kind, first.at as usize, first.count() as usize);
        self.slots[slot + 1] = Slot::extent(end, self.slots.len() - slot);
        self.open = self.outer.pop().expect("the file is never closed");
        self.due = Due::Separator;
    }

    /// Reads a literal or a word, or opens a bracket.
    fn value(&mut self) {
        if matches!(self.due, Due::Separator) {
            self.missing_separator();
        }
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (mut kind, end) = match bytes[start] {
            b'(' => (Kind::Tuple, start),
            b'[' => (Kind::List, start),
            b'{' => (Kind::Map, start),
            _ => match lexer::common_token(bytes, start) {
                Some(token) if !self.keeps_to_lines => token,
                _ => self.token(),
            },
        };
        self.at = end;
        if matches!(kind, Kind::Word) && end < bytes.len() && bytes[end] != b':' {
            self.at = lexer::skip_space(bytes, end);
            if self.at < bytes.len() && bytes[self.at] == b'(' {
                kind = Kind::Tuple;
            }
        }
        let slot = self.slots.len();
        let is_tight = slot + 2 > self.slots.capacity() || end - start > u16::MAX as usize;
        if is_tight && !self.make_room(kind, start..end) {
            return;
        }
        self.open.items += 1;
        self.open.last = slot;
        self.slots.push(Slot::new(kind, start, end - start));
        self.due = Due::Separator;
        if kind.has_brackets() {
            self.enter(kind, slot);
        }
    }

    #[inline(always)]
    fn enter(&mut self, kind: Kind, slot: usize) {
        if self.outer.len() >= self.deepest {
            self.deepest = self.outer.len() + 1;
            if self.deepest > self.nesting {
                let message = format!(
                    "brackets nest deeper than the `nesting` limit of {}",
                    self.nesting
                );
                self.give_up(self.at..self.at + 1, message);
            }
        }
        self.at += 1;
        // Until it is closed, it ends with its opener.
        self.slots.push(Slot::extent(self.at, 2));
        self.outer.push(self.open);
        self.open = Open {
            slot,
            kind,
            items: 0,
            last: slot,
        };
        self.due = Due::Item;
    }

    /// Returns whether a token is within the limits.
    #[cold]
    fn make_room(&mut self, kind: Kind, token: Range<usize>) -> bool {
        if kind as u8 >= Kind::Word as u8 && token.len() > u16::MAX.into() {
            self.stop(token, "this name is longer than the limit of 65535 bytes");
            return self.recovers;
        }
        if token.len() > MOST || self.slots.len() + 2 > MOST {
            self.give_up(
                token,
                format!("a file can have {MOST} values, and a value as many bytes"),
            );
            return false;
        }
        self.reserve(2);
        true
    }

    /// Grows the slots by less than a `Vec` would, as they can be the largest thing that a bake has.
    pub fn reserve(&mut self, more: usize) {
        if self.slots.capacity() - self.slots.len() < more {
            self.slots.reserve_exact(more + self.slots.len() / 4 + 64);
        }
    }

    /// The kind and the end of the literal or word that is next. After a fault it is an error node.
    fn token(&mut self) -> (Kind, usize) {
        let (text, start) = (self.text, self.at);
        let fault = match lexer::token_within(text, start, self.keeps_to_lines) {
            Ok(token @ (Kind::Word | Kind::PlainString, _)) => return token,
            Ok((kind, end)) => match super::literal::check(kind, &text[start..end]) {
                Ok(()) => return (kind, end),
                Err(message) => Fault {
                    end,
                    message,
                    is_fatal: false,
                },
            },
            Err(fault) => fault,
        };
        self.report(Code::Syntax, start..fault.end, fault.message);
        self.is_broken |= fault.is_fatal;
        (
            Kind::Error,
            if fault.is_fatal {
                lexer::faulty_end(text, start, fault.end)
            } else {
                fault.end
            },
        )
    }
}

/// The faults.
impl Parser<'_> {
    /// The slots so far.
    pub fn syntax(&self) -> Syntax<'_> {
        Syntax {
            text: self.text,
            slots: &self.slots,
            ..Syntax::default()
        }
    }

    /// The kind and the bytes of the node in a slot.
    fn node(&self, slot: usize) -> (Kind, Range<usize>) {
        let syntax = self.syntax();
        let node = syntax.node(slot as u32);
        (node.kind, node.bytes_in_text())
    }

    fn report(
        &mut self,
        code: Code,
        bytes: Range<usize>,
        message: impl Into<String>,
    ) -> Option<&mut Problem> {
        (!self.is_broken).then(|| self.problems.add(code, span_of(bytes), message))
    }

    /// Reports a fault after which the structure is a guess.
    #[cold]
    pub fn stop(&mut self, bytes: Range<usize>, message: impl Into<String>) {
        self.report(Code::Syntax, bytes, message);
        self.is_broken = true;
    }

    /// Reports a limit, past which nothing is read.
    fn give_up(&mut self, bytes: Range<usize>, message: String) {
        self.report(Code::Limit, bytes, message);
        (self.is_broken, self.recovers) = (true, false);
    }

    fn expected_value(&mut self) {
        self.stop(self.at..self.at + 1, "expected a value");
    }

    fn expected_end(&mut self) {
        if self.is_broken {
            return;
        }
        match lexer::token(self.text, self.at) {
            Ok((_, end)) => self.stop(self.at..end, "expected the end of the file"),
            Err(fault) => self.stop(self.at..fault.end, fault.message),
        }
    }

    /// Reports that a value follows a node. The structure stays clear if a comma is all that seems
    /// to be missing.
    #[cold]
    fn missing_separator(&mut self) {
        if self.lacks_colon() {
            self.bad_key();
        }
        if self.open.kind == Kind::Error || self.is_broken {
            return self.expected_end();
        }
        let bytes = self.text.as_bytes();
        if !matches!(bytes[self.at], b'(' | b'[' | b'{')
            && let Err(fault) = lexer::token(self.text, self.at)
        {
            return self.stop(self.at..fault.end, fault.message);
        }
        let (kind, item) = self.node(self.open.last);
        if self.at == item.end && matches!(kind, Kind::PlainString | Kind::String) {
            self.stop(
                item,
                "a closing quote seems to be missing in or before this string",
            );
        } else if kind == Kind::Word && !bytes[item.end..self.at].contains(&b'\n') {
            self.stop(item, "expected `:` or `,` after this");
        } else {
            self.report(
                Code::Syntax,
                item.end - 1..item.end,
                "expected `,` after this",
            );
        }
    }

    /// Reports a struct's item that is no `name:`, or a map's key without a colon. The structure stays
    /// clear if it is the `5` of a value `1,5`.
    #[cold]
    fn bad_key(&mut self) {
        let key = self.open.last;
        let (kind, item) = self.node(key);
        let before = (!self.slots[key - 1].is_extent()).then(|| self.node(key - 1));
        let whole = before.filter(|(other, whole)| {
            [kind, *other] == [Kind::Number; 2] && whole.end + 1 == item.start
        });
        let Some((_, whole)) = whole.filter(|_| !self.text[self.at..].starts_with(':')) else {
            let is_key = self.open.kind == Kind::Map || kind == Kind::Word;
            return self.stop(
                item,
                if is_key {
                    "expected `:` after this"
                } else {
                    "expected a field's name"
                },
            );
        };
        self.report(
            Code::Syntax,
            whole.start..item.end,
            "a decimal comma: a fraction is written with `.`",
        );
        // The two numbers become one error node.
        self.slots.pop();
        self.slots[key - 1] = Slot::new(Kind::Error, whole.start, whole.len());
        self.open.items -= 1;
        self.open.last = key - 1;
    }

    /// Reports that the wrong closer, or the end of the file, is next.
    #[cold]
    fn unclosed(&mut self) {
        // A piece has only guessed that it started in a list.
        if self.outer.is_empty() {
            return self.expected_value();
        }
        let (_, opener) = self.node(self.open.slot);
        let closer = char::from(self.open.kind.brackets()[1]);
        if let Some(&found) = self.text.as_bytes().get(self.at) {
            let message = format!("expected `{closer}`, found `{}`", char::from(found));
            if let Some(problem) = self.report(Code::Syntax, self.at..self.at + 1, message) {
                problem.note(span_of(opener), "to close this");
            }
        } else {
            self.report(
                Code::Syntax,
                opener,
                format!("the file ends before the `{closer}` that closes this"),
            );
        }
        self.is_broken = true;
    }
}

fn span_of(bytes: Range<usize>) -> Span {
    Span {
        start: bytes.start as u32,
        end: bytes.end as u32,
        ..Span::default()
    }
}
