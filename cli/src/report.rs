//! Diagnostics on stderr, in each format.

use std::io::{IsTerminal, Write};

use scenebake_compiler::{Diagnostic, Location};
use serde_json::json;

use crate::options::Format;

/// With stderr closed there is nobody left to tell.
pub fn line(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn diagnostic(diagnostic: &Diagnostic, format: Format) {
    let severity = if diagnostic.code.is_warning() { "warning" } else { "error" };
    line(&match format {
        Format::Human => {
            diagnostic
                .render(std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()))
                + "\n"
        }
        Format::Json => as_json(diagnostic, severity),
        Format::Github => as_annotation(diagnostic, severity),
    });
}

fn as_json(diagnostic: &Diagnostic, severity: &str) -> String {
    let Diagnostic { code, message, location, notes, hints, .. } = diagnostic;
    let place = |it: &Location| json!({"file": it.file, "line": it.line, "column": it.column});
    let notes: Vec<_> =
        notes.iter().map(|note| json!({"message": note.message, "location": place(&note.location)})).collect();
    let (code, location, rendered) = (code.to_string(), location.as_ref().map(place), diagnostic.to_string());
    json!({"severity": severity, "code": code, "message": message, "location": location, "notes": notes, "hints": hints, "rendered": rendered}).to_string()
}

fn as_annotation(diagnostic: &Diagnostic, severity: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = diagnostic
        .location
        .as_ref()
        .map(|it| format!("file={},line={},col={},", property(&it.file), it.line, it.column));
    let notes = diagnostic.notes.iter().map(|note| format!("\nnote: {}: {}", note.location, note.message));
    let details: String = notes.chain(diagnostic.hints.iter().map(|hint| format!("\nhelp: {hint}"))).collect();
    format!(
        "::{severity} {}title={}::{}",
        place.unwrap_or_default(),
        diagnostic.code,
        data(&format!("{}{details}", diagnostic.message))
    )
}
