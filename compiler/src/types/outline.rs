//! Cuts Rust source into items without parsing them, so that syn, which is slow when unoptimised, sees only the few
//! that can matter. A mistake in a function's body is thus left for rustc to report.

use std::ops::Range;

/// One item, with its attributes.
pub(super) struct Item<'a> {
    pub range: Range<usize>,
    /// `struct`, `use`, `mod` and so on; `#!` for an inner attribute, and empty for a macro call.
    pub keyword: &'a str,
    /// The word after the keyword.
    pub name: &'a str,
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

pub(super) fn items(text: &str, range: Range<usize>) -> Vec<Item<'_>> {
    let bytes = &text.as_bytes()[..range.end];
    let (mut items, mut at, mut depth) = (Vec::new(), range.start, 0usize);
    let mut current: Option<Item<'_>> = None;
    while let Some(token) = next_token(bytes, at) {
        let (start, first) = (token.start, bytes[token.start]);
        at = token.end;
        let item = current.get_or_insert(Item {
            range: start..at,
            keyword: "",
            name: "",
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
                if let (0, b'}', Some(body)) = (depth, first, &mut item.body) {
                    body.end = start;
                    has_ended = !matches!(item.keyword, "use" | "type" | "const" | "static");
                }
                if depth == 0 && first == b']' && matches!(item.keyword, "" | "#!") {
                    (item.attributes.end, has_ended) = (at, item.keyword == "#!");
                }
            }
            _ if depth > 0 => {}
            b';' => has_ended = true,
            b'!' if &bytes[item.range.start..start] == b"#" => item.keyword = "#!",
            _ => match text.get(token).unwrap_or_default() {
                "pub" if item.keyword.is_empty() => item.visibility = Some(start..at),
                word if item.keyword.is_empty() && KEYWORDS.contains(&word)
                    || item.keyword == "const" && word == "fn" =>
                {
                    item.keyword = word;
                    item.visibility
                        .iter_mut()
                        .for_each(|visibility| visibility.end = start);
                }
                word if !item.keyword.is_empty() && item.name.is_empty() => {
                    item.name = word.strip_prefix("r#").unwrap_or(word)
                }
                _ => {}
            },
        }
        if has_ended {
            item.range.end = at;
            items.extend(current.take());
        }
    }
    items.extend(current.map(|item| Item {
        range: item.range.start..range.end,
        body: None,
        ..item
    }));
    items
}

/// The next word, literal or punctuation mark after any space and comments.
fn next_token(bytes: &[u8], mut at: usize) -> Option<Range<usize>> {
    at = crate::syntax::skip_space(bytes, at);
    let start = at;
    let is_word =
        |byte: u8| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..);
    while at < bytes.len() && is_word(bytes[at]) {
        at += 1;
    }
    let end = match (&bytes[start..at], &bytes[at..]) {
        (b"r" | b"br" | b"cr", [b'"' | b'#', ..]) => {
            let hashes = bytes[at..].iter().take_while(|&&byte| byte == b'#').count();
            let after = at + hashes;
            if bytes.get(after) != Some(&b'"') {
                return Some(
                    start
                        ..after
                            + bytes[after..]
                                .iter()
                                .take_while(|&&byte| is_word(byte))
                                .count(),
                );
            }
            let closes =
                |window: &[u8]| window[0] == b'"' && window[1..].iter().all(|&byte| byte == b'#');
            bytes[after + 1..]
                .windows(hashes + 1)
                .position(closes)
                .map_or(bytes.len(), |length| after + length + hashes + 2)
        }
        ([_, ..], _) => at,
        (_, []) => return None,
        (_, [quote @ b'"', ..] | [quote @ b'\'', b'\\', ..]) => {
            at += 1;
            while at < bytes.len() && bytes[at] != *quote {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            bytes.len().min(at + 1)
        }
        // A character, unless it is a lifetime.
        (_, [b'\'', lead, rest @ ..])
            if rest.get(lead.leading_ones().saturating_sub(1) as usize) == Some(&b'\'') =>
        {
            at + 2 + lead.leading_ones().max(1) as usize
        }
        _ => at + 1,
    };
    Some(start..end)
}
