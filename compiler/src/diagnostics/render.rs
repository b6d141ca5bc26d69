//! The one place where diagnostics become text.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Location};

impl Diagnostic {
    /// As rustc would show it, with ANSI colours if asked.
    pub fn render(&self, color: bool) -> String {
        let level = if self.code.is_warning() {
            Level::WARNING
        } else {
            Level::ERROR
        };
        let title = level.primary_title(printable(&self.message));
        let mut main = Group::with_title(title.id(self.code.to_string()));
        if let Some(location) = &self.location {
            main = with_location(main, location, AnnotationKind::Primary);
        }
        for hint in &self.hints {
            main = main.element(Level::HELP.message(printable(hint)));
        }
        let mut groups = vec![main];
        for note in &self.notes {
            let group = Group::with_title(Level::NOTE.secondary_title(printable(&note.message)));
            groups.push(with_location(
                group,
                &note.location,
                AnnotationKind::Context,
            ));
        }
        let renderer = if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&groups)
    }
}

/// Escapes control characters. Names come from files, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// Adds a location to a group, with its excerpt if it has one.
fn with_location<'a>(group: Group<'a>, location: &'a Location, kind: AnnotationKind) -> Group<'a> {
    let (start, end) = location.underline;
    let path = printable(&location.title());
    let heading = Origin::path(path.clone())
        .line(location.line as usize)
        .char_column(location.column as usize);
    let before = match location.excerpt.get(..start) {
        // A node is its own address: it has no line.
        _ if location.excerpt.is_empty() && location.node.is_some() => {
            return group.element(Origin::path(path));
        }
        Some(before) if !location.excerpt.is_empty() => before,
        _ => return group.element(heading),
    };
    let snippet = Snippet::source(&location.excerpt)
        .line_start(location.line as usize)
        .annotation(kind.span(start..end));
    // The renderer counts the column within the excerpt, so a part of a long line gets its place on
    // a line of its own.
    let starts_its_line = before.chars().count() + 1 == location.column as usize;
    if starts_its_line {
        group.element(snippet.path(path))
    } else {
        group.element(heading).element(snippet)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
