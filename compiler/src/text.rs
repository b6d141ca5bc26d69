//! A source file's text, and places in it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use scenebake::Limits;

use crate::diagnostics::{Code, Diagnostic, Location};

/// How many bytes of a long line are shown on each side of a place.
const CONTEXT: usize = 200;

pub(crate) struct SourceText {
    pub path: PathBuf,
    /// Without a byte-order mark. Line ends are as in the file.
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl SourceText {
    pub fn new(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text, line_starts: OnceLock::new() }
    }

    pub fn read(path: &Path, limits: &Limits) -> Result<Self, Box<Diagnostic>> {
        let io = |cause: std::io::Error| Diagnostic::in_file(Code::Io, path, format!("cannot read this: {cause}"));
        let file = std::fs::File::open(path).map_err(io)?;
        // Spans are 32 bits.
        let (size, limit) = (file.metadata().map_err(io)?.len(), limits.file_size.min(u64::from(u32::MAX) - 1));
        if size > limit {
            let message = format!("the file is over the `file_size` limit of {limit} bytes");
            return Err(Diagnostic::in_file(Code::Limit, path, message).into());
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        file.take(limit).read_to_end(&mut bytes).map_err(io)?;
        Self::decode(path, bytes)
    }

    /// Decodes a file, or says what it is instead of UTF-8.
    fn decode(path: &Path, mut bytes: Vec<u8>) -> Result<Self, Box<Diagnostic>> {
        let fail = |message: &str| Diagnostic::in_file(Code::Encoding, path, message).hint("save the file as UTF-8");
        if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]) {
            return Err(fail("the file is UTF-16 or binary, not UTF-8").into());
        }
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        String::from_utf8(bytes).map(|text| Self::new(path, text)).map_err(|error| {
            let (at, bytes) = (error.utf8_error().valid_up_to(), error.as_bytes());
            let message =
                format!("the byte {:#04x} is not UTF-8: the file seems to be in a legacy code page", bytes[at]);
            let lossy = Self::new(path, String::from_utf8_lossy(bytes).into_owned());
            Diagnostic { location: Some(lossy.locate(at, at + 1)), ..fail(&message) }.into()
        })
    }

    pub fn locate(&self, start: usize, end: usize) -> Location {
        let text = &self.text;
        let starts = self
            .line_starts
            .get_or_init(|| [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let start = text.floor_char_boundary(start);
        let line = starts.partition_point(|&line| line <= start) - 1;
        let line_end =
            text[..starts.get(line + 1).copied().unwrap_or(text.len())].trim_end_matches(['\n', '\r']).len().max(start);
        let end = text.ceil_char_boundary(end.clamp(start, line_end).min(start + CONTEXT));
        let from = text.floor_char_boundary(starts[line].max(start.saturating_sub(CONTEXT)));
        Location {
            file: crate::sources::display(&self.path),
            line: line as u32 + 1,
            column: text[starts[line]..start].chars().count() as u32 + 1,
            excerpt: text[from..text.ceil_char_boundary(line_end.min(end + CONTEXT))].to_owned(),
            underline: (start - from, end - from),
        }
    }

    pub fn diagnostic(&self, code: Code, range: std::ops::Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { location: Some(self.locate(range.start, range.end)), ..Diagnostic::new(code, message) }
    }
}
