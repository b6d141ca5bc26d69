//! Where tokens end. Plain loops over bytes, because this runs unoptimised in a `build.rs`.

use super::Kind;

/// A token that cannot be read: how far it reaches, and why.
pub(super) struct Fault {
    pub end: usize,
    pub message: String,
    /// Whether nothing after it can be trusted.
    pub is_fatal: bool,
}

impl Fault {
    fn recoverable(self) -> Self {
        Self {
            is_fatal: false,
            ..self
        }
    }
}

fn fatal<T>(end: usize, message: &str) -> Result<T, Fault> {
    Err(Fault {
        end,
        message: message.to_owned(),
        is_fatal: true,
    })
}

/// The next token's start, in RON or in Rust. A block comment that does not end is left to
/// `token`.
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
                // The spaces outside ASCII: U+0085, U+200E, U+200F, U+2028 and U+2029.
                [0xc2, 0x85, ..] => at += 2,
                [0xe2, 0x80, 0x8e | 0x8f | 0xa8 | 0xa9, ..] => at += 3,
                _ => break,
            },
            _ => break,
        }
    }
    at
}

/// Block comments nest.
pub(super) fn block_comment_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        match bytes.get(at..at + 2)? {
            b"/*" => {
                depth += 1;
                at += 2;
            }
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => {
                depth -= 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
}

/// The kind and the end of a word in ASCII, a string without escapes or a number such as `-12.5`. These
/// need no check.
#[inline(always)]
pub(super) fn common_token(bytes: &[u8], start: usize) -> Option<(Kind, usize)> {
    let (mut at, length) = (start + 1, bytes.len());
    match bytes[start] {
        b'"' => {
            while at < length && !matches!(bytes[at], b'"' | b'\\' | b'\r') {
                at += 1;
            }
            if at < length && bytes[at] == b'"' {
                Some((Kind::PlainString, at + 1))
            } else {
                None
            }
        }
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
            while at < length && IS_IN_WORD[bytes[at] as usize] {
                at += 1;
            }
            if at < length && matches!(bytes[at], b'"' | b'\'' | b'#' | 0x80..) {
                None
            } else {
                Some((Kind::Word, at))
            }
        }
        first @ (b'0'..=b'9' | b'-') => {
            while at < length && bytes[at].wrapping_sub(b'0') < 10 {
                at += 1;
            }
            if first == b'-' && at == start + 1 {
                return None;
            }
            if at < length && bytes[at] == b'.' {
                at += 1;
                while at < length && bytes[at].wrapping_sub(b'0') < 10 {
                    at += 1;
                }
            }
            let goes_on = at < length && (IS_IN_WORD[bytes[at] as usize] || bytes[at] == b'.');
            if goes_on || at - start > 30 {
                None
            } else {
                Some((Kind::Number, at))
            }
        }
        _ => None,
    }
}

static IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// Like [`token`]. With `keeps_to_lines`, a string that does not end on its line is a fault.
pub(super) fn token_within(
    text: &str,
    start: usize,
    keeps_to_lines: bool,
) -> Result<(Kind, usize), Fault> {
    match token(text, start) {
        Ok((_, end)) if keeps_to_lines && text[start..end].contains('\n') => {
            fatal(start + 1, "this quote is never closed")
        }
        token => token,
    }
}

/// Where a token that cannot be read is taken to end. `known` is the end of its [`Fault`].
pub(super) fn faulty_end(text: &str, start: usize, known: usize) -> usize {
    let rest = &text[start..];
    if rest.starts_with('"') {
        start
            + rest
                .find([')', ']', '}', ',', '\r', '\n'])
                .unwrap_or(rest.len())
    } else if rest.starts_with("/*") {
        text.len()
    } else {
        text.ceil_char_boundary(known.max(start + 1))
    }
}

/// The kind and the end of the literal or word at `start`.
pub(super) fn token(text: &str, start: usize) -> Result<(Kind, usize), Fault> {
    let bytes = text.as_bytes();
    match bytes[start..] {
        [b'"', ..] => quoted(bytes, start, b'"'),
        // RON takes a quote between quotes without an escape. A byte is a number.
        [b'\'', b'\'', b'\'', ..] => Ok((Kind::Char, start + 3)),
        [b'b', b'\'', b'\'', b'\'', ..] => Ok((Kind::Number, start + 4)),
        [b'\'', ..] => quoted(bytes, start, b'\'').map(|(_, end)| (Kind::Char, end)),
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => Ok(number_or_range(text, start)),
        [b'b', b'"', ..] => quoted(bytes, start + 1, b'"').map(|(_, end)| (Kind::Bytes, end)),
        [b'b', b'\'', ..] => quoted(bytes, start + 1, b'\'').map(|(_, end)| (Kind::Number, end)),
        [b'b', b'r', b'"' | b'#', ..] => {
            raw_string_end(text, start + 2).map(|end| (Kind::Bytes, end))
        }
        [b'r', b'"', ..] | [b'r', b'#', b'"' | b'#', ..] => {
            raw_string_end(text, start + 1).map(|end| (Kind::String, end))
        }
        [b'r', b'#', ..] => raw_word(text, start + 2),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Ok((Kind::Word, word_end(text, start))),
        _ if text[start..].starts_with(unicode_ident::is_xid_start) => {
            Ok((Kind::Word, word_end(text, start)))
        }
        _ => Err(stray(text, start)),
    }
}

/// A word whose `r#` is just before `start`.
fn raw_word(text: &str, start: usize) -> Result<(Kind, usize), Fault> {
    let is_part = |c: char| unicode_ident::is_xid_continue(c) || matches!(c, '.' | '+' | '-');
    let rest = &text[start..];
    let length = rest.find(|c| !is_part(c)).unwrap_or(rest.len());
    if length == 0 {
        return fatal(start, "expected a name after `r#`");
    }
    Ok((Kind::Word, start + length))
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

fn number_or_range(text: &str, start: usize) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let end = number_end(bytes, start);
    // A range has at least a digit and two dots.
    if end - start < 3 || !has_two_dots(&bytes[start..end]) {
        return (Kind::Number, end);
    }
    let mut at = end;
    if bytes[..at].ends_with(b"..") {
        at += usize::from(bytes.get(at) == Some(&b'='));
        if matches!(bytes.get(at), Some(b'0'..=b'9' | b'+' | b'-' | b'.')) {
            at = number_end(bytes, at);
        }
    }
    (Kind::Range, at)
}

fn has_two_dots(bytes: &[u8]) -> bool {
    let mut at = 1;
    while at < bytes.len() {
        if bytes[at] == b'.' && bytes[at - 1] == b'.' {
            return true;
        }
        at += 1;
    }
    false
}

/// Takes all that could be part of a number. Whether it is one is checked later.
fn number_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < bytes.len() {
        match bytes[at] {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => at += 1,
            // The sign of an exponent, after `e` or `E`.
            b'+' | b'-' if bytes[at - 1] | 0x20 == b'e' => at += 1,
            _ => break,
        }
    }
    at
}

/// What starts with a quote at `start`. Its kind says whether it needs decoding.
fn quoted(bytes: &[u8], start: usize, quote: u8) -> Result<(Kind, usize), Fault> {
    let mut at = start + 1;
    let mut kind = Kind::PlainString;
    while at < bytes.len() {
        match bytes[at] {
            byte if byte == quote => return Ok((kind, at + 1)),
            b'\\' => {
                kind = Kind::String;
                at += 2;
            }
            b'\r' => {
                kind = Kind::String;
                at += 1;
            }
            _ => at += 1,
        }
    }
    fatal(start + 1, "this quote is never closed")
}

/// The end of a raw string whose `r` is just before `start`.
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
    const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];

    let rest = &text[start..];
    let fault = |length: usize, message: &str| Fault {
        end: start + length,
        message: message.to_owned(),
        is_fatal: true,
    };
    if let Some(marker) = CONFLICT_MARKERS
        .iter()
        .find(|&marker| rest.starts_with(marker))
    {
        return fault(
            marker.len(),
            "a merge-conflict marker: resolve the conflict",
        );
    }
    let first = rest.chars().next().unwrap_or(' ');
    let width = first.len_utf8();
    match first {
        '“' | '”' | '„' | '‘' | '’' | '«' | '»' => {
            let message = "curly quotes: RON takes straight ones (\")";
            match curly_string_length(rest) {
                Some(length) => fault(length, message).recoverable(),
                None => fault(width, message),
            }
        }
        '−' | '–' => {
            // The dash's last byte stands where a number's sign would.
            let length = number_end(rest.as_bytes(), width - 1);
            fault(length, "a typographic dash: a minus sign is `-`").recoverable()
        }
        '\u{a0}' | '\u{202f}' | '\u{3000}' => {
            fault(width, "a no-break or wide space: use a plain one")
        }
        '/' if rest.starts_with("/*") => fault(2, "this comment is never closed"),
        '#' => fault(1, "unexpected `#`: a comment starts with `//`"),
        _ => fault(width, &format!("unexpected `{}`", first.escape_debug())),
    }
}

/// The length of the string in curly quotes that a text starts with, if it closes soon and on the
/// same line.
fn curly_string_length(text: &str) -> Option<usize> {
    let (at, closer) = text
        .char_indices()
        .skip(1)
        .take(500)
        .take_while(|&(_, c)| c != '\n')
        .find(|&(_, c)| "“”’»\"".contains(c))?;
    Some(at + closer.len_utf8())
}
