//! Results on stdout, and diagnostics on stderr in each format.

use std::io::{ErrorKind, IsTerminal, Write};

use scenebake_compiler::Diagnostic;
use scenebake_compiler::diagnostics::{display, screenful};
use scenebake_compiler::input::files::identity;
use serde_json::json;

use crate::options::Format;

/// Prints a line to stderr.
pub fn line(text: &str) {
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Prints a result to stdout, or an error to stderr. Returns whether the command succeeded.
pub fn print(result: Result<String, String>) -> bool {
    if let Err(message) = result.and_then(|text| write_out(&text)) {
        line(&format!("error: {message}"));
        return false;
    }
    true
}

fn write_out(text: &str) -> Result<(), String> {
    match writeln!(std::io::stdout(), "{text}") {
        Ok(()) => Ok(()),
        // A reader that stops early, as `head` does, is no failure.
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(cause) => Err(format!("cannot write the output: {cause}")),
    }
}

/// Prints all as JSON, and otherwise a screenful.
pub fn diagnostics(all: &[Diagnostic], format: Format) {
    let (shown, rest) = match format {
        Format::Json => (all.iter().collect(), None),
        Format::Human | Format::Github => screenful(all),
    };
    for diagnostic in shown {
        line(&match format {
            Format::Human => diagnostic.render(wants_colour()) + "\n",
            Format::Json => json!(diagnostic).to_string(),
            Format::Github => annotation(diagnostic),
        });
    }
    if let Some(rest) = rest {
        line(&rest);
    }
}

fn wants_colour() -> bool {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    std::io::stderr().is_terminal() && !is_refused
}

pub fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.code.is_warning() {
        "warning"
    } else {
        "error"
    }
}

/// A workflow command of GitHub Actions.
fn annotation(diagnostic: &Diagnostic) -> String {
    let mut place = String::new();
    let mut message = diagnostic.message.clone();
    if let Some(location) = &diagnostic.location {
        let file = escape_property(&from_repository_root(&location.file));
        place = format!(
            "file={file},line={},col={},",
            location.line, location.column
        );
        if location.node.is_some() {
            message += &format!("\nin {location}");
        }
    }
    for note in &diagnostic.notes {
        message += &format!("\nnote: {}: {}", note.location, note.message);
    }
    for hint in &diagnostic.hints {
        message += &format!("\nhelp: {hint}");
    }
    let severity = severity(diagnostic);
    let message = escape_message(&message);
    format!("::{severity} {place}title={}::{message}", diagnostic.code)
}

/// GitHub finds a file by its path in the repository.
fn from_repository_root(file: &str) -> String {
    let path = identity(file.as_ref());
    let workspace = std::env::var_os("GITHUB_WORKSPACE").map(|root| identity(root.as_ref()));
    let mut roots = path.ancestors();
    let root =
        roots.find(|folder| folder.join(".git").exists() || Some(*folder) == workspace.as_deref());
    match root.and_then(|root| path.strip_prefix(root).ok()) {
        Some(relative) => display(relative),
        None => file.to_owned(),
    }
}

fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

/// Such as `1 entry` or `2 entries`.
pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y') {
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}
