//! Cuts Rust source into items without parsing them, so that syn, which is slow when unoptimised,
//! sees only the few that can matter. A mistake in a function's body is thus left for rustc to
//! report.

use std::ops::Range;

/// One item, with its attributes.
pub(super) struct ItemOutline<'a> {
    pub range: Range<usize>,
    /// `struct`, `use`, `mod` and so on; `#!` for an inner attribute, and empty for a macro call.
    pub keyword: &'a str,
    /// The word after the keyword.
    pub name: &'a str,
    pub after_keyword: usize,
    /// Its attributes.
    pub attributes: Range<usize>,
    /// From `pub` up to the keyword.
    pub visibility: Option<Range<usize>>,
    /// What is between its braces.
    pub body: Option<Range<usize>>,
}

const KEYWORDS: [&str; 12] = [
    "use", "mod", "type", "struct", "enum", "union", "const", "static", "fn", "impl", "trait",
    "crate",
];

impl<'a> ItemOutline<'a> {
    /// Takes a token that is outside all brackets, and is neither a bracket nor a `;`.
    fn take_word(&mut self, word: &'a str, token: Range<usize>) {
        let has_keyword = !self.keyword.is_empty();
        let is_keyword = if has_keyword {
            self.keyword == "const" && word == "fn"
        } else {
            KEYWORDS.contains(&word)
        };
        if is_keyword {
            self.keyword = word;
            self.after_keyword = token.end;
            if let Some(visibility) = &mut self.visibility {
                visibility.end = token.start;
            }
        } else if !has_keyword && word == "pub" {
            self.visibility = Some(token);
        } else if has_keyword && self.name.is_empty() {
            self.name = word.strip_prefix("r#").unwrap_or(word);
        }
    }

    /// Takes the closer of an outermost bracket. Returns whether it ends the item.
    fn take_closer(&mut self, closer: u8, at: usize) -> bool {
        match (closer, &mut self.body) {
            (b'}', Some(body)) => {
                body.end = at;
                // These go on to their `;`.
                !matches!(self.keyword, "use" | "type" | "const" | "static")
            }
            (b']', _) if matches!(self.keyword, "" | "#!") => {
                self.attributes.end = at + 1;
                self.keyword == "#!"
            }
            _ => false,
        }
    }
}

/// The items in a range of a file: all of it, or the body of an inline module.
pub(super) fn items(text: &str, range: Range<usize>) -> Vec<ItemOutline<'_>> {
    let bytes = &text.as_bytes()[..range.end];
    let mut items = Vec::new();
    let mut current: Option<ItemOutline<'_>> = None;
    let mut at = range.start;
    let mut depth = 0usize;
    while let Some(token) = next_token(bytes, at) {
        let start = token.start;
        let first = bytes[start];
        at = token.end;
        let item = current.get_or_insert(ItemOutline {
            range: start..at,
            keyword: "",
            name: "",
            after_keyword: start,
            attributes: start..start,
            visibility: None,
            body: None,
        });
        let mut has_ended = false;
        match first {
            b'(' | b'[' | b'{' => {
                if depth == 0 && first == b'{' {
                    item.body = Some(at..at);
                }
                depth += 1;
            }
            b')' | b']' | b'}' => {
                depth = depth.saturating_sub(1);
                has_ended = depth == 0 && item.take_closer(first, start);
            }
            _ if depth > 0 => {}
            b';' => has_ended = true,
            b'!' if &bytes[item.range.start..start] == b"#" => item.keyword = "#!",
            _ => item.take_word(text.get(token).unwrap_or_default(), start..at),
        }
        if has_ended {
            item.range.end = at;
            items.extend(current.take());
        }
    }
    // An item that is still being typed takes the rest.
    if let Some(mut unfinished) = current {
        unfinished.range.end = range.end;
        unfinished.body = None;
        items.push(unfinished);
    }
    items
}

/// An item's range with the lines of its doc comment, which are no tokens.
pub(super) fn with_docs(text: &str, mut range: Range<usize>) -> Range<usize> {
    while let Some(above) = text[..range.start]
        .trim_end_matches([' ', '\t'])
        .strip_suffix('\n')
    {
        let start = above.rfind('\n').map_or(0, |end| end + 1);
        if !above[start..].trim_start().starts_with("///") {
            break;
        }
        range.start = start;
    }
    range
}

/// The words, literals and punctuation marks in a range of a file.
pub(super) fn tokens(text: &str, range: Range<usize>) -> impl Iterator<Item = &str> {
    let bytes = &text.as_bytes()[..range.end];
    let first = next_token(bytes, range.start);
    std::iter::successors(first, move |token| next_token(bytes, token.end))
        .map(|token| text.get(token).unwrap_or_default())
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
}

/// The next word, literal or punctuation mark after any space and comments.
fn next_token(bytes: &[u8], mut at: usize) -> Option<Range<usize>> {
    at = crate::syntax::skip_space(bytes, at);
    let start = at;
    while at < bytes.len() && is_word(bytes[at]) {
        at += 1;
    }
    let word = &bytes[start..at];
    let end = match (word, &bytes[at..]) {
        (b"r" | b"br" | b"cr", [b'"' | b'#', ..]) => raw_end(bytes, at),
        ([_, ..], _) => at,
        (_, []) => return None,
        // A string, or a character with an escape.
        (_, [quote @ b'"', ..] | [quote @ b'\'', b'\\', ..]) => {
            at += 1;
            while at < bytes.len() && bytes[at] != *quote {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            bytes.len().min(at + 1)
        }
        (_, [b'\'', lead, ..]) => {
            // The first byte of a character in UTF-8 says how many it has.
            let closer = at + 1 + lead.leading_ones().max(1) as usize;
            let is_lifetime = bytes.get(closer) != Some(&b'\'');
            if is_lifetime { at + 1 } else { closer + 1 }
        }
        _ => at + 1,
    };
    Some(start..end)
}

/// The end of a raw string or a raw identifier, whose `r` is just before `start`.
fn raw_end(bytes: &[u8], start: usize) -> usize {
    let hashes = bytes[start..]
        .iter()
        .take_while(|&&byte| byte == b'#')
        .count();
    let mut at = start + hashes;
    if bytes.get(at) != Some(&b'"') {
        while at < bytes.len() && is_word(bytes[at]) {
            at += 1;
        }
        return at;
    }
    let content = at + 1;
    let closes = |window: &[u8]| window[0] == b'"' && window[1..].iter().all(|&byte| byte == b'#');
    match bytes[content..].windows(1 + hashes).position(closes) {
        Some(length) => content + length + 1 + hashes,
        None => bytes.len(),
    }
}
