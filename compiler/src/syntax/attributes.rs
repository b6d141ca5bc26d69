//! The attributes that a RON file may start with, such as `#![enable(implicit_some)]`.

use super::lexer::skip_space;
use super::parser::Parser;
use super::tokens::attribute_end;
use super::{Kind, Node};
use crate::diagnostics::DocumentId;

/// Only the first changes what a document means. What the others allow is always allowed.
const EXTENSIONS: [&str; 4] = [
    "unwrap_variant_newtypes",
    "unwrap_newtypes",
    "implicit_some",
    "explicit_struct_names",
];

impl Parser<'_> {
    pub fn attributes(&mut self) {
        loop {
            self.at = skip_space(self.text.as_bytes(), self.at);
            let start = self.at;
            if after(&self.text[start..], &["#", "!"]).is_none() {
                return;
            }
            self.at = attribute_end(self.text, start);
            match unwraps_variants(&self.text[start..self.at]) {
                Some(unwraps) => self.unwraps_variants |= unwraps,
                None => {
                    let message = format!(
                        "a wrong attribute: `#![enable(…)]` takes some of `{}`",
                        EXTENSIONS.join("`, `")
                    );
                    self.stop(start..self.at, message);
                }
            }
        }
    }
}

/// What follows some tokens, if a text starts with those.
fn after<'t>(mut text: &'t str, tokens: &[&str]) -> Option<&'t str> {
    for token in tokens {
        text = text[skip_space(text.as_bytes(), 0)..].strip_prefix(token)?;
    }
    Some(text)
}

/// Whether an attribute enables that extension. `None` if it is none of RON's.
fn unwraps_variants(attribute: &str) -> Option<bool> {
    let content = after(attribute, &["#", "!", "["])?.strip_suffix(']')?;
    // These are for editors.
    let assigned = after(content, &["type", "="]).or(after(content, &["schema", "="]));
    let text = assigned.unwrap_or(content);
    let tree = Parser::new(text, 0, Kind::Error, 1).finish();
    let syntax = tree.faultless(text, DocumentId::FIRST)?;
    let value = syntax.node(0);
    if assigned.is_some() {
        return value.string().map(|_| false);
    }
    let is_extension = |item: Node<'_>| EXTENSIONS.iter().any(|known| item.is_word(known));
    (value.kind() == Kind::Tuple && value.is_named("enable") && value.items().all(is_extension))
        .then(|| value.items().any(|item| item.is_word(EXTENSIONS[0])))
}
