//! Any name as a Rust identifier.

use crate::types::escape;

/// `BigGun 2` becomes `big_gun_2`. A name without letters or digits is spelled by its code points.
fn words(name: &str) -> String {
    let (mut out, chars) = (String::new(), name.chars().collect::<Vec<_>>());
    let mut starts_word = false;
    for (place, &c) in chars.iter().enumerate() {
        if c == '_' || !unicode_ident::is_xid_continue(c) {
            starts_word = true;
            continue;
        }
        let (before, after) = (
            place.checked_sub(1).map_or('_', |before| chars[before]),
            chars.get(place + 1).copied().unwrap_or('_'),
        );
        starts_word |= c.is_uppercase()
            && (before.is_lowercase() || before.is_alphanumeric() && after.is_lowercase());
        if std::mem::take(&mut starts_word) && !out.is_empty() {
            out.push('_');
        }
        out.extend(c.to_lowercase());
    }
    match out.chars().next() {
        None => chars.iter().fold("unnamed".to_owned(), |out, &c| {
            format!("{out}_{:x}", u32::from(c))
        }),
        Some(first) if unicode_ident::is_xid_start(first) => out,
        Some(_) => format!("_{out}"),
    }
}

/// For a module, a field or a method.
pub(super) fn snake(name: &str) -> String {
    escape(&words(name))
}

/// For a constant.
pub(super) fn shouting(name: &str) -> String {
    words(name).to_uppercase()
}

/// A name inside a doc comment, in which it can be neither markup nor the end of the line.
pub(super) fn quoted(name: &str) -> String {
    let longest = name.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = (
        "`".repeat(longest + 1),
        if longest > 0 || name.is_empty() {
            " "
        } else {
            ""
        },
    );
    format!("{fence}{pad}{}{pad}{fence}", name.escape_debug())
}
