//! Any text as tokens, comments included, for the tools that must take it as it is typed.

use std::ops::Range;

use super::{Kind, lexer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// A bracket, a comma or a colon.
    Mark(u8),
    /// A literal or a word, or [`Kind::Error`] for what is neither.
    Value(Kind),
    Comment,
    /// `#![…]`
    Attribute,
}

/// Only space lies between the tokens.
pub fn tokens(text: &str) -> Vec<(Token, Range<usize>)> {
    cut(text, has_open_quote(text))
}

/// One missing quote turns all later strings inside out, unless each is taken to end with its line.
pub(super) fn has_open_quote(text: &str) -> bool {
    let is_open = |(token, range): (Token, Range<usize>)| {
        token == Token::Value(Kind::Error) && text[range].starts_with('"')
    };
    cut(text, false).into_iter().any(is_open)
}

fn cut(text: &str, keeps_to_lines: bool) -> Vec<(Token, Range<usize>)> {
    let mut all = Vec::new();
    let mut start = 0;
    let mut line_end = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let until = |ends: &[char]| start + rest.find(ends).unwrap_or(rest.len());
        if start >= line_end {
            line_end = until(&['\n']);
        }
        let (token, end) = match first {
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | ':' => (Token::Mark(first as u8), start + 1),
            '/' if rest.starts_with("//") => (
                Token::Comment,
                start + text[start..line_end].trim_end().len(),
            ),
            '/' if rest.starts_with("/*") => {
                let end = lexer::block_comment_end(text.as_bytes(), start);
                (Token::Comment, end.unwrap_or(text.len()))
            }
            '#' if all
                .iter()
                .all(|(it, _)| matches!(it, Token::Comment | Token::Attribute)) =>
            {
                (Token::Attribute, attribute_end(text, start))
            }
            _ if lexer::skip_space(first.encode_utf8(&mut [0; 4]).as_bytes(), 0) > 0 => {
                start += first.len_utf8();
                continue;
            }
            _ => match lexer::token_within(text, start, keeps_to_lines) {
                Ok((kind, end)) => (Token::Value(kind), end),
                Err(fault) => (
                    Token::Value(Kind::Error),
                    lexer::faulty_end(text, start, fault.end),
                ),
            },
        };
        let end = text.ceil_char_boundary(end.max(start + 1));
        all.push((token, start..end));
        start = end;
    }
    all
}

/// Just after the first `]` that is in no string or comment.
pub(super) fn attribute_end(text: &str, mut at: usize) -> usize {
    loop {
        at = lexer::skip_space(text.as_bytes(), at);
        match text.as_bytes().get(at) {
            None => return at,
            Some(b']') => return at + 1,
            Some(b'"') => at = lexer::token(text, at).map_or(text.len(), |(_, end)| end),
            Some(_) => at += 1,
        }
    }
}
