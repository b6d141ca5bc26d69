//! Any name as a Rust identifier.

use crate::types::escape;

/// `BigGun 2` becomes `big_gun_2`. A name without letters or digits is spelled by its code points.
fn words(name: &str) -> String {
    let chars: Vec<char> = name.chars().collect();
    let mut out = String::new();
    let mut follows_separator = false;
    for (index, &c) in chars.iter().enumerate() {
        if c == '_' || !unicode_ident::is_xid_continue(c) {
            follows_separator = true;
            continue;
        }
        if !out.is_empty() && (follows_separator || is_capital_of_word(&chars, index)) {
            out.push('_');
        }
        follows_separator = false;
        out.extend(c.to_lowercase());
    }
    match out.chars().next() {
        None => code_points(name),
        Some(first) if unicode_ident::is_xid_start(first) => out,
        Some(_) => format!("_{out}"),
    }
}

/// Whether a character is a capital that starts a word, as the `G` of `BigGun` or of `AAGun` is.
fn is_capital_of_word(chars: &[char], index: usize) -> bool {
    if index == 0 || !chars[index].is_uppercase() {
        return false;
    }
    let before = chars[index - 1];
    let is_before_lowercase = chars.get(index + 1).is_some_and(|next| next.is_lowercase());
    before.is_lowercase() || before.is_alphanumeric() && is_before_lowercase
}

fn code_points(name: &str) -> String {
    let mut out = "unnamed".to_owned();
    for c in name.chars() {
        out += &format!("_{:x}", u32::from(c));
    }
    out
}

/// For a module, a field or a method.
pub fn snake(name: &str) -> String {
    escape(&words(name))
}

/// For a constant.
pub(super) fn shouting(name: &str) -> String {
    words(name).to_uppercase()
}

/// A name inside a doc comment, in which it can be neither markup nor the end of the line.
pub(super) fn quoted(name: &str) -> String {
    let longest_run = name.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    // Without it a backtick at either end, or the other fence, would join the fence.
    let pad = if longest_run > 0 || name.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{}{pad}{fence}", name.escape_debug())
}
