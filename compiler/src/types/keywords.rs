//! Rust's keywords as identifiers.

/// In order.
#[rustfmt::skip]
const KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn", "else", "enum",
    "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match",
    "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "static", "struct", "trait", "true", "try",
    "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// An identifier as source has to write it.
pub fn escape(identifier: &str) -> String {
    match identifier {
        "self" | "super" | "crate" => format!("{identifier}_"),
        _ if KEYWORDS.binary_search(&identifier).is_ok() => format!("r#{identifier}"),
        _ => identifier.to_owned(),
    }
}
