//! Builds the node list with an explicit stack, so that depth costs no call stack.
//!
//! It goes on after a fault that leaves the structure clear, such as a missing comma. After any
//! other, what follows would only give false errors, so it stops.

use ron::extensions::Extensions;

use super::lexer::{self, Fault};
use super::{Kind, Raw, Syntax};
use crate::diagnostics::{Code, DocumentId, Problem, Problems, Span};

/// A bracket that is not closed yet.
#[derive(Clone, Copy)]
struct Open {
    node: usize,
    closer: u8,
    /// How many nodes are directly inside it so far. Names and keys count.
    items: u32,
    /// Where its last item's node is.
    last: usize,
}

/// Its steps return `None` after a fault that ends the parse, which they have reported.
struct Parser<'a, 'p> {
    syntax: Syntax<'a>,
    bytes: &'a [u8],
    at: usize,
    /// Innermost last.
    open: Vec<Open>,
    /// How many brackets may be open at once.
    nesting: u64,
    problems: &'p mut Problems,
}

/// Parses a file. `None` if its structure is unknown, which was then reported.
pub fn parse<'a>(
    text: &'a str,
    file: u32,
    nesting: u64,
    problems: &mut Problems,
) -> Option<Syntax<'a>> {
    let syntax = Syntax {
        text,
        file: DocumentId::new(file),
        nodes: Vec::with_capacity((text.len() / 12).min(1 << 22)),
        ..Syntax::default()
    };
    let mut parser = Parser {
        syntax,
        bytes: text.as_bytes(),
        at: 0,
        open: Vec::new(),
        nesting,
        problems,
    };
    parser.attributes()?;
    if parser.peek().is_none() {
        let start = parser.span(0, 0);
        parser
            .problems
            .add(Code::Encoding, start, "the file is empty")
            .hint("a document is `Prefab(root: Object())` or `Scene(objects: [])` at least");
        return None;
    }
    loop {
        let has_opened = parser.value()?;
        let has_ended = parser.until_next_value(has_opened)?;
        if has_ended {
            return Some(parser.syntax);
        }
    }
}

impl Parser<'_, '_> {
    /// Skips space and comments, and gives the byte after them.
    fn peek(&mut self) -> Option<u8> {
        self.at = lexer::skip_space(self.bytes, self.at);
        if self.at < self.bytes.len() {
            Some(self.bytes[self.at])
        } else {
            None
        }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span {
            file: self.syntax.file,
            start: start as u32,
            end: end as u32,
        }
    }

    fn report(&mut self, start: usize, end: usize, message: impl Into<String>) -> &mut Problem {
        self.problems
            .add(Code::Syntax, self.span(start, end), message)
    }

    /// Reports a fault that ends the parse.
    fn stop<T>(&mut self, start: usize, end: usize, message: impl Into<String>) -> Option<T> {
        self.report(start, end, message);
        None
    }

    /// `#![enable(…)]` and the like, which `ron` checks.
    fn attributes(&mut self) -> Option<()> {
        while self.peek() == Some(b'#')
            && self.bytes.get(lexer::skip_space(self.bytes, self.at + 1)) == Some(&b'!')
        {
            let start = self.at;
            self.at = super::tokens::attribute_end(self.syntax.text, start);
            let extensions = match ron::Deserializer::from_str(&self.syntax.text[start..self.at]) {
                Ok(deserializer) => deserializer.extensions(),
                Err(error) => {
                    return self.stop(start, self.at, format!("a wrong attribute: {}", error.code));
                }
            };
            self.syntax.unwraps_variants |=
                extensions.contains(Extensions::UNWRAP_VARIANT_NEWTYPES);
        }
        Some(())
    }

    /// Reads a literal or a word, or opens a bracket. Returns whether it opened one.
    fn value(&mut self) -> Option<bool> {
        let start = self.at;
        // Until a bracket is closed, its node ends where the bracket starts.
        let (mut kind, mut end) = match self.bytes.get(start) {
            Some(b'(') => (Kind::Tuple, start),
            Some(b'[') => (Kind::List, start),
            Some(b'{') => (Kind::Map, start),
            None | Some(b',' | b':' | b')' | b']' | b'}') => {
                return self.stop(start, start + 1, "expected a value");
            }
            Some(_) => self.token()?,
        };
        let name_length = if kind == Kind::Word { end - start } else { 0 };
        let Ok(name) = u16::try_from(name_length) else {
            let message = "this name is longer than the limit of 65535 bytes";
            return self.stop(start, end, message);
        };
        self.at = end;
        if kind == Kind::Word && self.peek() == Some(b'(') {
            kind = Kind::Tuple;
            end = self.at;
        }
        let node = self.syntax.nodes.len();
        self.syntax.nodes.push(Raw {
            kind,
            name,
            start: start as u32,
            end: end as u32,
            after: node as u32 + 1,
        });
        if let [.., open] = &mut self.open[..] {
            open.items += 1;
            open.last = node;
        }
        let closer = match kind {
            Kind::Tuple => b')',
            Kind::List => b']',
            Kind::Map => b'}',
            _ => return Some(false),
        };
        if self.open.len() as u64 >= self.nesting {
            return self.too_deep(end);
        }
        self.open.push(Open {
            node,
            closer,
            items: 0,
            last: node,
        });
        self.at = end + 1;
        Some(true)
    }

    /// The kind and the end of the literal or word that is next. After a fault that the parse can
    /// go on from, it is an error node.
    fn token(&mut self) -> Option<(Kind, usize)> {
        let start = self.at;
        let text = self.syntax.text;
        let fault = match lexer::token(text, start) {
            Ok(token @ (Kind::Word | Kind::PlainString, _)) => return Some(token),
            Ok((kind, end)) => match super::literal::check(kind, &text[start..end]) {
                Ok(()) => return Some((kind, end)),
                Err(message) => Fault {
                    end,
                    message,
                    is_fatal: false,
                },
            },
            Err(fault) => fault,
        };
        self.report(start, fault.end, fault.message);
        if fault.is_fatal {
            return None;
        }
        Some((Kind::Error, fault.end))
    }

    /// Reads separators and closing brackets. Returns whether the file has ended.
    ///
    /// `may_start` says that a value needs no separator here, as after an opening bracket.
    fn until_next_value(&mut self, mut may_start: bool) -> Option<bool> {
        loop {
            let next = self.peek();
            let [.., open] = self.open[..] else {
                return match next {
                    Some(_) => self.unexpected("expected the end of the file"),
                    None => Some(true),
                };
            };
            let kind = self.syntax.nodes[open.node].kind;
            let item = self.syntax.nodes[open.last];
            // A struct looks like a tuple up to its first colon.
            let is_first_field = kind == Kind::Tuple
                && open.items == 1
                && next == Some(b':')
                && item.kind == Kind::Word;
            let is_key =
                is_first_field || matches!(kind, Kind::Struct | Kind::Map) && open.items % 2 == 1;
            if is_key && !may_start {
                if is_first_field {
                    self.syntax.nodes[open.node].kind = Kind::Struct;
                }
                if next == Some(b':') && (kind == Kind::Map || item.kind == Kind::Word) {
                    self.at += 1;
                    self.peek();
                    return Some(false);
                }
                self.bad_key(kind, open.last)?;
                continue;
            }
            match next {
                Some(byte) if byte == open.closer => {
                    self.at += 1;
                    self.open.pop();
                    let after = self.syntax.nodes.len() as u32;
                    let closed = &mut self.syntax.nodes[open.node];
                    closed.end = self.at as u32;
                    closed.after = after;
                    may_start = false;
                }
                None | Some(b')' | b']' | b'}') => return self.unclosed(open),
                Some(_) if may_start => return Some(false),
                Some(b',') => {
                    self.at += 1;
                    may_start = true;
                }
                Some(byte) => {
                    self.missing_comma(item, byte)?;
                    return Some(false);
                }
            }
        }
    }

    /// Reports that `next` follows an item where a comma should. The parse can go on if a comma is
    /// all that seems to be missing.
    fn missing_comma(&mut self, item: Raw, next: u8) -> Option<()> {
        if next == b':' {
            let message = "unexpected `:`: a bracket before this may be missing";
            return self.stop(self.at, self.at + 1, message);
        }
        if !matches!(next, b'(' | b'[' | b'{')
            && let Err(fault) = lexer::token(self.syntax.text, self.at)
        {
            return self.stop(self.at, fault.end, fault.message);
        }
        let start = item.start as usize;
        let end = item.end as usize;
        if self.at == end && matches!(item.kind, Kind::PlainString | Kind::String) {
            let message = "a closing quote seems to be missing in or before this string";
            return self.stop(start, end, message);
        }
        if item.kind == Kind::Word && !self.bytes[end..self.at].contains(&b'\n') {
            return self.stop(start, end, "expected `:` or `,` after this");
        }
        self.report(end - 1, end, "expected `,` after this");
        Some(())
    }

    /// Reports a struct's item that is no `name:`, or a map's key without a colon. The parse can go
    /// on if it is the `5` of a value `1,5`.
    fn bad_key(&mut self, container: Kind, key: usize) -> Option<()> {
        let before = self.syntax.nodes[key - 1];
        let item = self.syntax.nodes[key];
        let is_fraction = before.kind == Kind::Number
            && item.kind == Kind::Number
            && before.end + 1 == item.start;
        if !is_fraction || self.peek() == Some(b':') {
            let message = if container == Kind::Map || item.kind == Kind::Word {
                "expected `:` after this"
            } else {
                "expected a field's name"
            };
            return self.stop(item.start as usize, item.end as usize, message);
        }
        let message = "a decimal comma: a fraction is written with `.`";
        self.report(before.start as usize, item.end as usize, message);
        // The two numbers become one error node.
        self.syntax.nodes.pop();
        self.syntax.nodes[key - 1].kind = Kind::Error;
        let open = self.open.last_mut().expect("a key is inside a bracket");
        open.items -= 1;
        open.last = key - 1;
        Some(())
    }

    fn unexpected<T>(&mut self, expected: &str) -> Option<T> {
        match lexer::token(self.syntax.text, self.at) {
            Ok((_, end)) => self.stop(self.at, end, expected),
            Err(fault) => self.stop(self.at, fault.end, fault.message),
        }
    }

    fn too_deep<T>(&mut self, bracket: usize) -> Option<T> {
        let limit = self.nesting;
        let message = format!("brackets nest deeper than the `nesting` limit of {limit}");
        self.problems
            .add(Code::Limit, self.span(bracket, bracket + 1), message);
        None
    }

    /// Reports that the wrong closer, or the end of the file, is next.
    fn unclosed<T>(&mut self, open: Open) -> Option<T> {
        let node = self.syntax.nodes[open.node];
        let opener = self.span(node.start as usize, node.end as usize + 1);
        let closer = open.closer as char;
        if let Some(&found) = self.bytes.get(self.at) {
            let message = format!("expected `{closer}`, found `{}`", found as char);
            self.report(self.at, self.at + 1, message)
                .note(opener, "to close this");
        } else {
            let message = format!("the file ends before the `{closer}` that closes this");
            self.problems.add(Code::Syntax, opener, message);
        }
        None
    }
}
