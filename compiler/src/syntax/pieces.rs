//! Parses a large text on all threads.
//!
//! A thread guesses that a comma in its part of the text is between the items of a list, and parses on
//! from there. The parser of the whole takes such a piece only if it gets to that very comma in a list, so
//! a wrong guess costs time and changes nothing.

use std::ops::Range;

use super::parser::{Due, Open, Parser};
use super::{Kind, MOST, Tree};
use crate::threads;

/// The bytes that a thread takes at a time. Their slots fit its cache.
const PART: usize = 128 << 10;
/// So many guesses are made in a part. A large map, for one, has no comma that would do.
const MOST_GUESSES: usize = 256;

/// Parses a file.
pub fn parse(text: &str, nesting: u64) -> Tree {
    if text.len() < 2 * PART || threads::count() == 1 {
        return parse_on_this_thread(text, nesting);
    }
    let mut parser = Parser::of_file(text, nesting);
    let parts: Vec<_> = (0..text.len()).step_by(PART).collect();
    let mut ready = Vec::new();
    for wave in parts.chunks(4 * threads::count()) {
        let guess = || threads::map(wave, |&start| pieces_in(text, start..start + PART, nesting));
        (_, ready) = threads::join(|| parser.adopt_all(ready), guess);
    }
    parser.adopt_all(ready);
    parser.finish()
}

/// The same for a caller that holds a lock, which other work of this thread may wait for.
pub fn parse_on_this_thread(text: &str, nesting: u64) -> Tree {
    Parser::of_file(text, nesting).finish()
}

/// Parsers that have stopped without a fault, each with the byte at which it started.
type Pieces<'a> = Vec<(usize, Parser<'a>)>;

fn pieces_in(text: &str, part: Range<usize>, nesting: u64) -> Pieces<'_> {
    let bytes = &text.as_bytes()[..part.end.min(text.len())];
    let (mut pieces, mut at) = (Vec::new(), part.start);
    for _ in 0..MOST_GUESSES {
        let Some(comma) = bytes.iter().skip(at).position(|&byte| byte == b',') else {
            break;
        };
        let start = at + comma + 1;
        let mut piece = Parser::new(text, start, Kind::List, nesting);
        piece.run(part.end);
        at = piece.at;
        if piece.problems.list.is_empty() && piece.open.items > 0 {
            pieces.push((start, piece));
        }
    }
    pieces
}

impl<'a> Parser<'a> {
    fn of_file(text: &'a str, nesting: u64) -> Self {
        let mut parser = Self::new(text, 0, Kind::Error, nesting);
        parser.reserve((text.len() / 5).min(MOST));
        parser.attributes();
        parser
    }

    fn adopt_all(&mut self, parts: Vec<Pieces<'_>>) {
        for (start, piece) in parts.into_iter().flatten() {
            if self.at < start {
                self.run(start);
            }
            let is_there = self.at == start
                && self.due == Due::Item
                && self.open.kind == Kind::List
                && !self.is_broken;
            // What passes a limit is parsed again, to be reported.
            let fits = self.outer.len() + piece.deepest <= self.nesting
                && self.slots.len() + piece.slots.len() <= MOST;
            if is_there && fits {
                self.adopt(piece);
            }
        }
    }

    /// Takes over the nodes and the open brackets of a piece that starts here.
    fn adopt(&mut self, piece: Parser<'_>) {
        let first = self.slots.len();
        self.reserve(piece.slots.len());
        self.slots.extend_from_slice(&piece.slots);
        let mut brackets = piece.outer.into_iter().chain([piece.open]);
        let list = brackets.next().expect("a piece starts in a list");
        self.open.items += list.items;
        self.open.last = first + list.last;
        for open in brackets {
            self.outer.push(self.open);
            self.open = Open {
                slot: first + open.slot,
                last: first + open.last,
                ..open
            };
        }
        (self.at, self.due) = (piece.at, piece.due);
    }
}
