//! Edits that mend a diagnostic.

use std::ops::Range;

use scenebake_compiler::{Code, Diagnostic};

use super::expect::{Expect, Guide};
use super::{Open, snippets};
use crate::quoted;

pub struct Fix {
    pub title: String,
    pub range: Range<usize>,
    pub text: String,
    pub diagnostic: Diagnostic,
}

/// `range` is what the diagnostic underlines.
pub(super) fn fix(
    open: &Open<'_>,
    guide: &Guide<'_>,
    diagnostic: &Diagnostic,
    range: Range<usize>,
) -> Option<Fix> {
    let (title, range, text) = match diagnostic.code {
        Code::MissingField | Code::MissingArgument => missing(guide, diagnostic, range.start)?,
        _ => misspelt(open.text, diagnostic, range)?,
    };
    Some(Fix {
        title,
        range,
        text,
        diagnostic: diagnostic.clone(),
    })
}

fn in_backticks(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

fn misspelt(
    text: &str,
    diagnostic: &Diagnostic,
    range: Range<usize>,
) -> Option<(String, Range<usize>, String)> {
    let mut hints = diagnostic.hints.iter();
    let meant = hints.find_map(|hint| in_backticks(hint.split_once("did you mean")?.1).next())?;
    // The hint is for the whole word or string, or for one piece of a path.
    let written = &text[range.clone()];
    let content = written.split('"').nth(1).unwrap_or(written);
    let pieces = content
        .split('/')
        .map(|piece| piece.trim_start_matches("G:").trim_start_matches("P:"));
    let wrong = pieces
        .chain([content])
        .filter(|it| *it != meant)
        .min_by_key(|it| strsim::osa_distance(it, meant))?;
    let start = wrong.as_ptr().addr() - text.as_ptr().addr();
    let literal = quoted(meant);
    Some((
        format!("Change to `{meant}`"),
        start..start + wrong.len(),
        literal[1..literal.len() - 1].to_owned(),
    ))
}

fn missing(
    guide: &Guide<'_>,
    diagnostic: &Diagnostic,
    at: usize,
) -> Option<(String, Range<usize>, String)> {
    let sketch = guide.sketch;
    let mut place = guide.place(at);
    let mut index = place.slot.piece?;
    let lacks_args = matches!(place.expect, Expect::Prefab);
    let expect = if lacks_args {
        &Expect::Args
    } else {
        &place.expect
    };
    let interior = guide.interior(expect, index, &mut place.around);

    let keys = sketch.pieces[index]
        .items
        .iter()
        .filter_map(|item| item.key);
    let given: Vec<_> = keys.map(|key| sketch.key_name(key)).collect();
    let mut items = Vec::new();
    for choice in interior
        .fields
        .iter()
        .filter(|choice| !given.contains(&choice.name))
    {
        // A patch needs only what no prefab gives, which the bake knows.
        let is_lacking = in_backticks(&diagnostic.message)
            .skip(1)
            .any(|name| name == choice.name)
            || (choice.is_required
                && (interior.has_quoted_keys || place.around.instantiator.is_none()));
        if let (true, Expect::Value(ty, _)) = (is_lacking, &choice.expect) {
            let name = if interior.has_quoted_keys {
                quoted(&choice.name)
            } else {
                choice.name.clone()
            };
            items.push(format!(
                "{name}: {}",
                snippets::example(guide.session.types(), *ty, 0)
            ));
        }
    }
    if items.is_empty() {
        return None;
    }
    let mut text = items.join(", ");
    if lacks_args {
        text = format!("args: {{{text}}}");
        index = place.slot.bracket;
    }
    let piece = &sketch.pieces[index];
    let (at, text) = match (piece.items.last(), piece.opener) {
        (Some(last), _) => (last.range.end, format!(", {text}")),
        (None, Some(opener)) => (opener + 1, text),
        (None, None) => (piece.range.end, format!("({text})")),
    };
    let noun = if interior.has_quoted_keys {
        "arguments"
    } else {
        "fields"
    };
    Some((format!("Add the missing {noun}"), at..at, text))
}
