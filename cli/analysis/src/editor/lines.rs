//! Converts between the bytes of a text, an editor's positions and the compiler's locations.

use std::ops::Range;

use scenebake_compiler::Location;

/// A text with an index, so that no conversion has to read a whole line.
pub struct Lines {
    text: String,
    /// Where each of an editor's lines starts. They end in `\n`, `\r\n` or `\r`.
    starts: Vec<usize>,
    /// Where each of the compiler's lines starts. They end in `\n`, unless the text has none.
    compiler_starts: Vec<usize>,
    /// The start of the text, and the place after each character that is not ASCII.
    marks: Vec<Distance>,
}

/// How far a place is from the start of the text.
#[derive(Clone, Copy, Default)]
struct Distance {
    bytes: usize,
    characters: usize,
    utf16: usize,
}

impl Lines {
    pub fn new(text: String) -> Self {
        let mut starts = vec![0];
        let mut marks = vec![Distance::default()];
        let mut end = Distance::default();
        for character in text.chars() {
            end.bytes += character.len_utf8();
            end.characters += 1;
            end.utf16 += character.len_utf16();
            if !character.is_ascii() {
                marks.push(end);
            } else if character == '\n'
                || (character == '\r' && !text[end.bytes..].starts_with('\n'))
            {
                starts.push(end.bytes);
            }
        }
        let mut compiler_starts = starts.clone();
        if text.contains('\n') {
            compiler_starts.retain(|&start| !text[..start].ends_with('\r'));
        }
        Self {
            text,
            starts,
            compiler_starts,
            marks,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first byte of a line, or the end of the text if it has no such line.
    pub fn start_of(&self, line: usize) -> usize {
        self.starts.get(line).copied().unwrap_or(self.text.len())
    }

    /// The line and the UTF-16 column of a byte. Both count from 0.
    pub fn position(&self, at: usize) -> (usize, usize) {
        let at = self.text.floor_char_boundary(at);
        let line = self.starts.partition_point(|&start| start <= at) - 1;
        let column = self.distance(at).utf16 - self.distance(self.starts[line]).utf16;
        (line, column)
    }

    /// The byte at a position. A position past the end of its line is at that end.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let start = self.start_of(line);
        let content = self.text[start..self.start_of(line + 1)].trim_end_matches(['\n', '\r']);
        let at = self.advance(start, column, |distance| distance.utf16);
        at.min(start + content.len())
    }

    /// The bytes that a location underlines.
    pub fn range_of(&self, location: &Location) -> Range<usize> {
        let line = location.line.saturating_sub(1) as usize;
        let column = location.column.saturating_sub(1) as usize;
        let start = match self.compiler_starts.get(line) {
            Some(&start) => self.advance(start, column, |distance| distance.characters),
            None => self.text.len(),
        };
        start..self.text.ceil_char_boundary(start + location.length())
    }

    fn distance(&self, at: usize) -> Distance {
        let mark = self.marks[self.marks.partition_point(|mark| mark.bytes <= at) - 1];
        let ascii = at - mark.bytes;
        Distance {
            bytes: at,
            characters: mark.characters + ascii,
            utf16: mark.utf16 + ascii,
        }
    }

    /// The byte that is `count` units after `start`.
    fn advance(&self, start: usize, count: usize, unit: fn(&Distance) -> usize) -> usize {
        let goal = unit(&self.distance(start)).saturating_add(count);
        let mark = self.marks[self.marks.partition_point(|mark| unit(mark) <= goal) - 1];
        let at = mark.bytes.saturating_add(goal - unit(&mark));
        self.text.floor_char_boundary(at)
    }
}
