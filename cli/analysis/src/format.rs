//! Lays a document out. Only the space between tokens changes, so its meaning cannot.
//!
//! The author chooses where lines break, as a level reads best with one object on each.

use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::settle;
use scenebake_compiler::diagnostics::text::SourceText;
use scenebake_compiler::syntax::{Token, parse, tokens};

const INDENT: &str = "    ";

/// A document or a constant as it should be laid out. One with a syntax error is refused.
pub fn formatted(source: &SourceText) -> Result<String, Error> {
    let text = &source.text;
    let problems = parse(text, u64::MAX).problems;
    if !problems.is_empty() {
        let locate = |span: scenebake_compiler::diagnostics::Span| {
            source.locate(span.start as usize, span.end as usize)
        };
        let mut faults: Vec<_> = problems.into_iter().map(|it| it.diagnose(locate)).collect();
        settle(&mut faults);
        return Err(faults.into());
    }

    let first_line = text.split('\n').next().unwrap_or_default();
    let line_end = if first_line.ends_with('\r') {
        "\r\n"
    } else {
        "\n"
    };
    let mut out = String::with_capacity(text.len());
    // For each open bracket, the indent of the line that opened it.
    let mut open: Vec<usize> = Vec::new();
    let mut indent = 0;
    let mut before: Option<(Token, usize)> = None;
    for (token, range) in tokens(text) {
        let is_closer = matches!(token, Token::Mark(b')' | b']' | b'}'));
        if let Some((last, end)) = before {
            let is_after_opener = matches!(last, Token::Mark(b'(' | b'[' | b'{'));
            let most = if is_closer || is_after_opener { 1 } else { 2 };
            let breaks = text[end..range.start].matches('\n').count().min(most);
            if breaks > 0 {
                indent = open
                    .last()
                    .map_or(0, |outer| outer + usize::from(!is_closer));
                out += &line_end.repeat(breaks);
                out += &INDENT.repeat(indent.min(200));
            } else if has_space(last, token) {
                out.push(' ');
            }
        }
        match token {
            Token::Mark(b'(' | b'[' | b'{') => open.push(indent),
            // What opens after this is indented from the line that opened what has closed.
            _ if is_closer => indent = open.pop().unwrap_or(0).min(indent),
            _ => {}
        }
        out += &text[range.clone()];
        before = Some((token, range.end));
    }
    Ok(out + line_end)
}

fn has_space(last: Token, next: Token) -> bool {
    match (last, next) {
        (_, Token::Comment) => true,
        (_, Token::Mark(b')' | b']' | b'}' | b',' | b':')) => false,
        (Token::Mark(b',' | b':') | Token::Comment | Token::Attribute, _) => true,
        _ => false,
    }
}
