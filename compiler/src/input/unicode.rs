//! Names of files are compared in one Unicode form, as a file system may store either.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::diagnostics::Problems;
use crate::syntax::Node;
use crate::syntax::reading::expected;

/// A name with its letters and accents composed.
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return Cow::Borrowed(name);
    }
    Cow::Owned(name.nfc().collect())
}

/// The one of some sorted names that is `name` in either form.
pub fn find_in<'a>(sorted: &'a [String], name: &str) -> Option<&'a String> {
    if let Ok(place) = sorted.binary_search_by(|known| known.as_str().cmp(name)) {
        return Some(&sorted[place]);
    }
    // The forms differ no sooner than at the letter before the first accent.
    let accent = name.bytes().position(|byte| !byte.is_ascii())?;
    let prefix = &name[..accent.saturating_sub(1)];
    let first = sorted.partition_point(|known| known.as_str() < prefix);
    let mut near = sorted[first..]
        .iter()
        .take_while(|known| known.starts_with(prefix));
    let name = composed(name);
    near.find(|known| composed(known) == name)
}

/// A string of a settings file, composed. What is no string is reported.
pub fn text_of(node: Node<'_>, problems: &mut Problems) -> Option<String> {
    let text = node.string().map(|text| composed(&text).into_owned());
    if text.is_none() {
        expected(problems, node, "a string");
    }
    text
}
