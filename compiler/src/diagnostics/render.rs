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
        let mut main = Group::with_title(
            level
                .primary_title(printable(&self.message))
                .id(self.code.to_string()),
        );
        if let Some(location) = &self.location {
            main = with_place(main, location, AnnotationKind::Primary);
        }
        let hints = self
            .hints
            .iter()
            .map(|hint| Level::HELP.message(printable(hint)));
        let notes = self.notes.iter().map(|note| {
            let title = Level::NOTE.secondary_title(printable(&note.message));
            with_place(
                Group::with_title(title),
                &note.location,
                AnnotationKind::Context,
            )
        });
        let groups: Vec<_> = [main.elements(hints)].into_iter().chain(notes).collect();
        if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        }
        .render(&groups)
    }
}

/// Names come from files, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            if c.is_control() {
                c.escape_default().collect()
            } else {
                vec![c]
            }
        })
        .collect()
}

/// The renderer counts the column within the excerpt, so a part of a long line gets its place on a line of its own.
fn with_place<'a>(group: Group<'a>, location: &'a Location, kind: AnnotationKind) -> Group<'a> {
    let ((start, end), path) = (location.underline, printable(&location.title()));
    let snippet = Snippet::source(&location.excerpt)
        .line_start(location.line as usize)
        .annotation(kind.span(start..end));
    let origin = Origin::path(path.clone())
        .line(location.line as usize)
        .char_column(location.column as usize);
    match location
        .excerpt
        .get(..start)
        .filter(|_| !location.excerpt.is_empty())
    {
        None => group.element(origin),
        Some(before) if before.chars().count() + 1 == location.column as usize => {
            group.element(snippet.path(path))
        }
        Some(_) => group.element(origin).element(snippet),
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
