//! Results on stdout, and diagnostics on stderr in each format.

use std::io::{IsTerminal, Write};

use scenebake_compiler::Diagnostic;
use serde_json::json;

use crate::options::Format;

/// With stderr closed there is nobody left to tell.
pub fn line(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Prints to stdout. A reader that stops early, as `head` does, is no failure.
pub fn print(result: Result<String, String>) -> bool {
    let printed = result.and_then(|text| match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {cause}"))
        }
        _ => Ok(()),
    });
    printed
        .map_err(|message| line(&format!("error: {message}")))
        .is_ok()
}

pub fn diagnostic(diagnostic: &Diagnostic, format: Format) {
    let severity = if diagnostic.code.is_warning() {
        "warning"
    } else {
        "error"
    };
    line(&match format {
        Format::Human => {
            diagnostic.render(
                std::io::stderr().is_terminal()
                    && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()),
            ) + "\n"
        }
        Format::Json => json!(diagnostic).to_string(),
        Format::Github => as_annotation(diagnostic, severity),
    });
}

fn as_annotation(diagnostic: &Diagnostic, severity: &str) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = diagnostic.location.as_ref().map(|it| {
        format!(
            "file={},line={},col={},",
            property(&it.file),
            it.line,
            it.column
        )
    });
    let notes = diagnostic
        .notes
        .iter()
        .map(|note| format!("\nnote: {}: {}", note.location, note.message));
    let node = diagnostic
        .location
        .iter()
        .filter(|it| it.node.is_some())
        .map(|it| format!("\nin {it}"));
    let details: String = node
        .chain(notes)
        .chain(
            diagnostic
                .hints
                .iter()
                .map(|hint| format!("\nhelp: {hint}")),
        )
        .collect();
    format!(
        "::{severity} {}title={}::{}",
        place.unwrap_or_default(),
        diagnostic.code,
        data(&format!("{}{details}", diagnostic.message))
    )
}

pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}
