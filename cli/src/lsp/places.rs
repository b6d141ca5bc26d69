//! Files and places as the protocol has them: URIs, and lines with UTF-16 columns.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use scenebake_analysis::display;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// `None` unless it is a `file:` URI.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file://")?)
        .decode_utf8()
        .ok()?;
    Some(match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => path[1..].into(),
        [b'/', ..] => path.as_ref().into(),
        // It starts with a host.
        _ => format!("//{path}").into(),
    })
}

/// `path` is absolute.
pub fn uri_of(path: &Path) -> String {
    let path = scenebake_compiler::diagnostics::without_verbatim_prefix(&display(path));
    let rooted = match path.strip_prefix("//") {
        Some(with_host) => with_host.to_owned(),
        None => format!("/{}", path.trim_start_matches('/')),
    };
    format!("file://{}", utf8_percent_encode(&rooted, ESCAPED))
}

/// A text with the starts of its lines, which may end in any of three ways.
pub struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut starts = vec![0];
        for (at, end) in text.match_indices(['\n', '\r']) {
            if end == "\n" || !text[at..].starts_with("\r\n") {
                starts.push(at + 1);
            }
        }
        Self { text, starts }
    }

    /// The byte at a position. One past the end of its line, or of the text, is at that end.
    pub fn offset(&self, position: lsp::Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else {
            return self.text.len();
        };
        let mut units = position.character;
        for (at, letter) in self.text[start..].char_indices() {
            match units.checked_sub(letter.len_utf16() as u32) {
                Some(left) if !matches!(letter, '\n' | '\r') => units = left,
                _ => return start + at,
            }
        }
        self.text.len()
    }

    pub fn offsets(&self, range: lsp::Range) -> Range<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }

    fn position(&self, at: usize) -> lsp::Position {
        let at = self.text.floor_char_boundary(at);
        let line = self.starts.partition_point(|&start| start <= at) - 1;
        lsp::Position::new(
            line as u32,
            self.text[self.starts[line]..at].encode_utf16().count() as u32,
        )
    }

    pub fn range(&self, range: &Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(range.start), self.position(range.end))
    }

    /// The edits that make `new` of the text. They leave the other lines, and an editor's marks on
    /// those, alone.
    pub fn edits_to(&self, new: &str) -> Vec<lsp::TextEdit> {
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_lines(self.text, new);
        let mut edits = Vec::new();
        for change in diff
            .ops()
            .iter()
            .filter(|change| change.tag() != similar::DiffTag::Equal)
        {
            let start_of = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
            let old = start_of(change.old_range().start)..start_of(change.old_range().end);
            edits.push(lsp::TextEdit::new(
                self.range(&old),
                diff.new_slices()[change.new_range()].concat(),
            ));
        }
        edits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_and_their_uris_lead_to_each_other() {
        for (path, uri) in [
            ("C:/my game/ü.ron", "file:///C%3A/my%20game/%C3%BC.ron"),
            ("//host/share/a.ron", "file://host/share/a.ron"),
        ] {
            assert_eq!(uri_of(path.as_ref()), uri);
            assert_eq!(path_of(uri), Some(path.into()));
        }
        assert_eq!(uri_of("//?/C:/a.ron".as_ref()), "file:///C%3A/a.ron");
    }
}
