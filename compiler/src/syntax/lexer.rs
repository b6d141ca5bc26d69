//! Where tokens end. Plain loops over bytes, because this runs unoptimised in a `build.rs`.

use super::Kind;

/// A token that cannot be read: how far it reaches, and why.
pub(super) struct Fault {
    pub end: usize,
    pub message: String,
    /// Whether nothing after it can be trusted.
    pub is_fatal: bool,
}

fn fatal<T>(end: usize, message: &str) -> Result<T, Fault> {
    Err(Fault {
        end,
        message: message.to_owned(),
        is_fatal: true,
    })
}

/// The next token's start, in RON or in Rust. A block comment that does not end is left to [`token`].
pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() {
        match bytes[at] {
            b' ' | b'\t'..=b'\r' => at += 1,
            b'/' | 0xc2 | 0xe2 => match bytes[at..] {
                [b'/', b'/', ..] => {
                    while at < bytes.len() && bytes[at] != b'\n' {
                        at += 1;
                    }
                }
                [b'/', b'*', ..] => match block_comment_end(bytes, at) {
                    Some(end) => at = end,
                    None => break,
                },
                [0xc2, 0x85, ..] => at += 2,
                [0xe2, 0x80, 0x8e | 0x8f | 0xa8 | 0xa9, ..] => at += 3,
                _ => break,
            },
            _ => break,
        }
    }
    at
}

fn block_comment_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        match bytes.get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

/// The kind and the end of the literal or word at `start`.
pub(super) fn token(text: &str, start: usize) -> Result<(Kind, usize), Fault> {
    let bytes = text.as_bytes();
    match bytes[start..] {
        [b'"', ..] => quoted(bytes, start, b'"'),
        [b'\'', b'\'', b'\'', ..] => Ok((Kind::Char, start + 3)),
        [b'b', b'\'', b'\'', b'\'', ..] => Ok((Kind::Number, start + 4)),
        [b'\'', ..] => quoted(bytes, start, b'\'').map(|(_, end)| (Kind::Char, end)),
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => Ok((Kind::Number, number_end(bytes, start))),
        [b'b', b'"', ..] => quoted(bytes, start + 1, b'"').map(|(_, end)| (Kind::Bytes, end)),
        [b'b', b'\'', ..] => quoted(bytes, start + 1, b'\'').map(|(_, end)| (Kind::Number, end)),
        [b'b', b'r', b'"' | b'#', ..] => {
            raw_string_end(text, start + 2).map(|end| (Kind::Bytes, end))
        }
        [b'r', b'"', ..] | [b'r', b'#', b'"' | b'#', ..] => {
            raw_string_end(text, start + 1).map(|end| (Kind::String, end))
        }
        [b'r', b'#', ..] => {
            let is_part =
                |c: char| unicode_ident::is_xid_continue(c) || matches!(c, '.' | '+' | '-');
            let length = text[start + 2..]
                .find(|c| !is_part(c))
                .unwrap_or(text.len() - start - 2);
            if length == 0 {
                fatal(start + 2, "expected a name after `r#`")
            } else {
                Ok((Kind::Word, start + 2 + length))
            }
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Ok((Kind::Word, word_end(text, start))),
        _ if text[start..].starts_with(unicode_ident::is_xid_start) => {
            Ok((Kind::Word, word_end(text, start)))
        }
        _ => Err(stray(text, start)),
    }
}

fn word_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    while at < bytes.len() {
        match bytes[at] {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => at += 1,
            0x80.. => {
                return text[at..]
                    .find(|c| !unicode_ident::is_xid_continue(c))
                    .map_or(text.len(), |length| at + length);
            }
            _ => break,
        }
    }
    at
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < bytes.len() {
        match bytes[at] {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => at += 1,
            b'+' | b'-' if bytes[at - 1] | 0x20 == b'e' => at += 1,
            _ => break,
        }
    }
    at
}

fn quoted(bytes: &[u8], start: usize, quote: u8) -> Result<(Kind, usize), Fault> {
    let (mut at, mut kind) = (start + 1, Kind::PlainString);
    while at < bytes.len() {
        match bytes[at] {
            byte if byte == quote => return Ok((kind, at + 1)),
            b'\\' => (at, kind) = (at + 2, Kind::String),
            b'\r' => (at, kind) = (at + 1, Kind::String),
            _ => at += 1,
        }
    }
    fatal(start + 1, "this quote is never closed")
}

fn raw_string_end(text: &str, start: usize) -> Result<usize, Fault> {
    let quote = text[start..]
        .find(|c| c != '#')
        .map_or(text.len(), |hashes| start + hashes);
    let closing = format!("\"{}", &text[start..quote]);
    match text[quote..]
        .strip_prefix('"')
        .and_then(|rest| rest.find(&closing))
    {
        Some(length) => Ok(quote + 1 + length + closing.len()),
        None => fatal(quote, "this raw string is never closed"),
    }
}

/// Names the cause of a character that starts no token.
fn stray(text: &str, start: usize) -> Fault {
    let rest = &text[start..];
    let first = rest.chars().next().unwrap_or(' ');
    let (length, message, is_fatal) = match first {
        _ if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"]
            .iter()
            .any(|marker| rest.starts_with(marker)) =>
        {
            (
                7,
                "a merge-conflict marker: resolve the conflict".to_owned(),
                true,
            )
        }
        '“' | '”' | '„' | '‘' | '’' | '«' | '»' => {
            let closing = rest
                .char_indices()
                .skip(1)
                .take(500)
                .take_while(|(_, c)| *c != '\n')
                .find(|(_, c)| "“”’»\"".contains(*c));
            let length = closing.map_or(first.len_utf8(), |(at, c)| at + c.len_utf8());
            (
                length,
                "curly quotes: RON takes straight ones (\")".to_owned(),
                closing.is_none(),
            )
        }
        '−' | '–' => (
            number_end(rest.as_bytes(), 2),
            "a typographic dash: a minus sign is `-`".to_owned(),
            false,
        ),
        '\u{a0}' | '\u{202f}' | '\u{3000}' => (
            first.len_utf8(),
            "a no-break or wide space: use a plain one".to_owned(),
            true,
        ),
        '/' if rest.starts_with("/*") => (2, "this comment is never closed".to_owned(), true),
        '#' => (
            1,
            "unexpected `#`: a comment starts with `//`".to_owned(),
            true,
        ),
        _ => (
            first.len_utf8(),
            format!("unexpected `{}`", first.escape_debug()),
            true,
        ),
    };
    Fault {
        end: start + length,
        message,
        is_fatal,
    }
}
