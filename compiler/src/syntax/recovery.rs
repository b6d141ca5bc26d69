//! How the parser goes on in a text that is being typed.

use super::parser::Parser;
use super::{Kind, Slot, Tree, lexer, tokens};

/// How many unclosed brackets a closer may leave behind.
const MOST_SKIPPED: usize = 8;

/// Parses any text. Each bracket gets an end, and an error node stands for each value that a key lacks.
pub fn parse_unfinished(text: &str, nesting: u64) -> Tree {
    let mut parser = Parser::new(text, 0, Kind::Error, nesting);
    parser.recovers = true;
    parser.keeps_to_lines = tokens::has_open_quote(text);
    parser.attributes();
    parser.finish()
}

impl Parser<'_> {
    /// Ends the brackets within the one that the closer before `at` fits. Returns whether there is one.
    pub(super) fn finds_opener(&mut self, closer: u8) -> bool {
        let mut open = std::iter::once(&self.open)
            .chain(self.outer.iter().rev())
            .take(MOST_SKIPPED.min(self.outer.len()));
        let Some(skipped) = open.position(|open| open.kind.brackets()[1] == closer) else {
            return false;
        };
        self.abandon_brackets(self.outer.len() - skipped, self.at - 1);
        true
    }

    /// Ends brackets at a byte, until so many are left.
    pub(super) fn abandon_brackets(&mut self, left: usize, end: usize) {
        while self.outer.len() > left {
            self.close(end);
        }
    }

    /// Gives each key of the innermost bracket a value, going by where its colons are.
    pub(super) fn pair_items(&mut self) {
        let (bytes, syntax) = (self.text.as_bytes(), self.syntax());
        // Each item's slots, its end, and whether a colon follows it.
        let mut items = Vec::new();
        let mut next = self.open.slot + 2;
        while next < self.slots.len() {
            let node = syntax.node(next as u32);
            let end = node.bytes_in_text().end;
            items.push((
                next..node.after() as usize,
                end,
                bytes.get(lexer::skip_space(bytes, end)) == Some(&b':'),
            ));
            next = node.after() as usize;
        }
        let mut kind = self.open.kind;
        if kind == Kind::Tuple && items.iter().any(|&(_, _, has_colon)| has_colon) {
            kind = Kind::Struct;
        }
        if !kind.has_pairs() {
            return;
        }

        let mut paired = Vec::new();
        let mut items = items.into_iter().peekable();
        while let Some((key, end, has_colon)) = items.next() {
            paired.extend_from_slice(&self.slots[key]);
            let after_colon = lexer::skip_space(bytes, end) + 1;
            let is_value = |(slots, _, is_key): &(std::ops::Range<usize>, usize, bool)| {
                has_colon
                    && !is_key
                    && self.slots[slots.start].at as usize == lexer::skip_space(bytes, after_colon)
            };
            match items.next_if(is_value) {
                Some((value, ..)) => paired.extend_from_slice(&self.slots[value]),
                None => paired.push(Slot::new(
                    Kind::Error,
                    if has_colon { after_colon } else { end },
                    0,
                )),
            }
        }
        self.slots.truncate(self.open.slot + 2);
        self.slots.extend(paired);
        self.open.kind = kind;
    }
}
