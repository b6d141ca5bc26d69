//! Builds the node list with an explicit stack, so that depth costs no call stack.
//!
//! It goes on after a fault that leaves the structure clear, such as a missing comma. After any other, what follows
//! would only give false errors, so it stops.

use ron::extensions::Extensions;

use super::lexer::{self, Fault};
use super::{Kind, Raw, Syntax};
use crate::diagnostics::DocumentId;
use crate::diagnostics::{Code, Problem, Problems, Span};

struct Open {
    node: usize,
    closer: u8,
    items: u32,
    /// Where its last item's node is.
    last: usize,
}

struct Parser<'a, 'p> {
    syntax: Syntax<'a>,
    bytes: &'a [u8],
    at: usize,
    open: Vec<Open>,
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
        unwraps_variants: false,
    };
    let mut parser = Parser {
        syntax,
        bytes: text.as_bytes(),
        at: 0,
        open: Vec::new(),
        nesting,
        problems,
    };
    parser.header()?;
    if parser.peek().is_none() {
        let problem = parser.problems.add(
            Code::Encoding,
            Span {
                file: DocumentId::new(file),
                start: 0,
                end: 0,
            },
            "the file is empty",
        );
        problem.hint("a document is `Prefab(root: Object())` or `Scene(objects: [])` at least");
        return None;
    }
    loop {
        let has_opened = parser.value()?;
        if parser.until_next_value(has_opened)? {
            return Some(parser.syntax);
        }
    }
}

impl Parser<'_, '_> {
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
    fn header(&mut self) -> Option<()> {
        while self.peek() == Some(b'#')
            && self.bytes.get(lexer::skip_space(self.bytes, self.at + 1)) == Some(&b'!')
        {
            let (start, text) = (self.at, self.syntax.text);
            while let Some(byte) = self.peek().filter(|&byte| byte != b']') {
                self.at = if byte == b'"' {
                    lexer::token(text, self.at).map_or(text.len(), |token| token.1)
                } else {
                    self.at + 1
                };
            }
            self.at = text.len().min(self.at + 1);
            match ron::Deserializer::from_str(&text[start..self.at]) {
                Ok(header) => {
                    self.syntax.unwraps_variants |= header
                        .extensions()
                        .contains(Extensions::UNWRAP_VARIANT_NEWTYPES)
                }
                Err(error) => {
                    return self.stop(start, self.at, format!("a wrong attribute: {}", error.code));
                }
            }
        }
        Some(())
    }

    /// Reads a literal or a word, or opens a bracket. Returns whether it opened one.
    fn value(&mut self) -> Option<bool> {
        let start = self.at;
        let (mut kind, mut end) = match self.bytes.get(start) {
            Some(b'(') => (Kind::Tuple, start),
            Some(b'[') => (Kind::List, start),
            Some(b'{') => (Kind::Map, start),
            None | Some(b',' | b':' | b')' | b']' | b'}') => {
                return self.stop(start, start + 1, "expected a value");
            }
            Some(_) => self.token()?,
        };
        let Ok(name) = u16::try_from(if kind == Kind::Word { end - start } else { 0 }) else {
            return self.stop(
                start,
                end,
                "this name is longer than the limit of 65535 bytes",
            );
        };
        self.at = end;
        if kind == Kind::Word && self.peek() == Some(b'(') {
            (kind, end) = (Kind::Tuple, self.at);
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
            (open.items, open.last) = (open.items + 1, node);
        }
        let closer = match kind {
            Kind::Tuple => b')',
            Kind::List => b']',
            Kind::Map => b'}',
            _ => return Some(false),
        };
        if self.open.len() as u64 >= self.nesting {
            let message = format!(
                "brackets nest deeper than the `nesting` limit of {}",
                self.nesting
            );
            self.problems
                .add(Code::Limit, self.span(end, end + 1), message);
            return None;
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

    fn token(&mut self) -> Option<(Kind, usize)> {
        let (start, text) = (self.at, self.syntax.text);
        let Fault {
            end,
            message,
            is_fatal,
        } = match lexer::token(text, start) {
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
        self.report(start, end, message);
        (!is_fatal).then_some((Kind::Error, end))
    }

    /// Reads separators and closing brackets. Returns whether the file has ended.
    fn until_next_value(&mut self, mut may_start: bool) -> Option<bool> {
        loop {
            let next = self.peek();
            let [
                ..,
                Open {
                    node,
                    closer,
                    items,
                    last,
                },
            ] = self.open[..]
            else {
                return if next.is_some() {
                    self.unexpected("expected the end of the file")
                } else {
                    Some(true)
                };
            };
            let (kind, item) = (self.syntax.nodes[node].kind, self.syntax.nodes[last]);
            let is_first_field =
                kind == Kind::Tuple && items == 1 && next == Some(b':') && item.kind == Kind::Word;
            if !may_start
                && (is_first_field || matches!(kind, Kind::Struct | Kind::Map) && items % 2 == 1)
            {
                if is_first_field {
                    self.syntax.nodes[node].kind = Kind::Struct;
                }
                if next == Some(b':') && (kind == Kind::Map || item.kind == Kind::Word) {
                    self.at += 1;
                    self.peek();
                    return Some(false);
                }
                self.bad_key(kind, last)?;
                continue;
            }
            match next {
                Some(byte) if byte == closer => {
                    self.at += 1;
                    self.open.pop();
                    let after = self.syntax.nodes.len() as u32;
                    let raw = &mut self.syntax.nodes[node];
                    (raw.end, raw.after, may_start) = (self.at as u32, after, false);
                }
                None | Some(b')' | b']' | b'}') => return self.unclosed(node, closer as char),
                Some(_) if may_start => return Some(false),
                Some(b',') => (self.at, may_start) = (self.at + 1, true),
                Some(b':') => {
                    return self.stop(
                        self.at,
                        self.at + 1,
                        "unexpected `:`: a bracket before this may be missing",
                    );
                }
                Some(b'(' | b'[' | b'{') => return self.missing_comma(item),
                Some(_) if lexer::token(self.syntax.text, self.at).is_ok() => {
                    return self.missing_comma(item);
                }
                Some(_) => return self.unexpected("expected `,`"),
            }
        }
    }

    fn missing_comma(&mut self, item: Raw) -> Option<bool> {
        let (start, end) = (item.start as usize, item.end as usize);
        if self.at == end && matches!(item.kind, Kind::PlainString | Kind::String) {
            return self.stop(
                start,
                end,
                "a closing quote seems to be missing in or before this string",
            );
        }
        if item.kind == Kind::Word && !self.bytes[end..self.at].contains(&b'\n') {
            return self.stop(start, end, "expected `:` or `,` after this");
        }
        self.report(end - 1, end, "expected `,` after this");
        Some(false)
    }

    /// A struct's item that is no `name:`, or a map's key without a colon.
    fn bad_key(&mut self, container: Kind, key: usize) -> Option<()> {
        let (before, item) = (self.syntax.nodes[key - 1], self.syntax.nodes[key]);
        let is_fraction =
            [before.kind, item.kind] == [Kind::Number; 2] && before.end + 1 == item.start;
        if !is_fraction || self.peek() == Some(b':') {
            let is_key = container == Kind::Map || item.kind == Kind::Word;
            return self.stop(
                item.start as usize,
                item.end as usize,
                if is_key {
                    "expected `:` after this"
                } else {
                    "expected a field's name"
                },
            );
        }
        self.report(
            before.start as usize,
            item.end as usize,
            "a decimal comma: a fraction is written with `.`",
        );
        self.syntax.nodes.pop();
        self.syntax.nodes[key - 1].kind = Kind::Error;
        self.open
            .last_mut()
            .map(|open| (open.items, open.last) = (open.items - 1, key - 1))
    }

    fn unexpected(&mut self, expected: &str) -> Option<bool> {
        match lexer::token(self.syntax.text, self.at) {
            Ok((_, end)) => self.stop(self.at, end, expected),
            Err(fault) => self.stop(self.at, fault.end, fault.message),
        }
    }

    fn unclosed(&mut self, node: usize, closer: char) -> Option<bool> {
        let opened = self.syntax.nodes[node];
        let opened = self.span(opened.start as usize, opened.end as usize + 1);
        match self.bytes.get(self.at).map(|&found| found as char) {
            Some(found) => self
                .report(
                    self.at,
                    self.at + 1,
                    format!("expected `{closer}`, found `{found}`"),
                )
                .note(opened, "to close this"),
            None => self.problems.add(
                Code::Syntax,
                opened,
                format!("the file ends before the `{closer}` that closes this"),
            ),
        };
        None
    }
}
