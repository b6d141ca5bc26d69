//! Places in a text as the protocol has them: lines with UTF-16 columns.

use std::ops::Range;

use scenebake_analysis::editor;
use scenebake_compiler::Location;

/// A text that is indexed by the protocol's positions.
pub struct Lines(editor::Lines);

impl Lines {
    pub fn new(text: String) -> Self {
        Self(editor::Lines::new(text))
    }

    pub fn text(&self) -> &str {
        self.0.text()
    }

    pub fn offset(&self, position: lsp::Position) -> usize {
        self.0
            .offset(position.line as usize, position.character as usize)
    }

    pub fn offsets(&self, range: lsp::Range) -> Range<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }

    fn position(&self, at: usize) -> lsp::Position {
        let (line, column) = self.0.position(at);
        lsp::Position::new(line as u32, column as u32)
    }

    pub fn range(&self, range: &Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(range.start), self.position(range.end))
    }

    /// What a location underlines. In a glTF file or a level, a location names a node and has no
    /// place in the file, so the start of the file stands for it.
    pub fn range_of(&self, location: &Location) -> lsp::Range {
        match location.node {
            Some(_) => lsp::Range::default(),
            None => self.range(&self.0.range_of(location)),
        }
    }

    /// The edits that make `new` of the text. They leave the other lines, and an editor's marks on
    /// those, alone.
    pub fn edits_to(&self, new: &str) -> Vec<lsp::TextEdit> {
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_lines(self.text(), new);
        let mut edits = Vec::new();
        for change in diff.ops() {
            if change.tag() == similar::DiffTag::Equal {
                continue;
            }
            let old = change.old_range();
            edits.push(lsp::TextEdit::new(
                self.range(&(self.0.start_of(old.start)..self.0.start_of(old.end))),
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
    fn positions_count_utf16_units_and_stay_in_their_lines() {
        let lines = Lines::new("aé😀b\r\n€c\rd\n".to_owned());
        for (at, line, column) in [(0, 0, 0), (3, 0, 2), (7, 0, 4), (13, 1, 1), (15, 2, 0)] {
            let position = lsp::Position::new(line, column);
            assert_eq!((lines.position(at), lines.offset(position)), (position, at));
        }
        // Inside the emoji, past the end of a line, and past the end of the text.
        for (line, column, at) in [(0, 3, 3), (0, 99, 8), (1, 99, 14), (9, 9, 17)] {
            assert_eq!(lines.offset(lsp::Position::new(line, column)), at);
        }
    }
}
