//! A source file's text, and places in it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::diagnostics::{Code, Diagnostic, Location};

/// How many bytes of a long line are shown on each side of a place.
const CONTEXT: usize = 200;
/// Characters are counted by blocks of this many bytes, so that many places in one long line are
/// cheap.
const BLOCK: usize = 1024;

/// The text of a file, or the text that an importer made of one.
pub struct SourceText {
    pub path: PathBuf,
    /// Without a byte-order mark. Line ends are as in the file.
    pub text: String,
    /// For a text that was generated from a glTF file: what each stretch came from, in order.
    pub regions: Vec<Region>,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters there are before each block.
    block_starts: OnceLock<Vec<usize>>,
}

/// A stretch of generated text, which ends where the next starts.
pub struct Region {
    pub start: usize,
    pub owner: Owner,
    /// The custom property that it is the field of, if any.
    pub property: Option<String>,
    /// The property's own text, which starts a line.
    pub authored: Range<usize>,
}

/// A node or a scene of a glTF file.
#[derive(Clone)]
pub struct Owner {
    pub name: String,
    pub is_scene: bool,
    /// Its index among the file's nodes or scenes.
    pub number: usize,
}

impl Owner {
    /// Its number, if it is a node.
    pub fn node(&self) -> Option<usize> {
        (!self.is_scene).then_some(self.number)
    }
}

impl Region {
    /// Whether a byte is in, or just after, text that the author wrote.
    pub fn is_authored(&self, at: usize) -> bool {
        self.property.is_some() && (self.authored.start..=self.authored.end).contains(&at)
    }
}

/// A text with some ranges replaced, which are in order and do not overlap.
pub fn splice(
    text: &str,
    edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> String {
    let mut new = String::new();
    let mut copied = 0;
    for (range, replacement) in edits {
        new.push_str(&text[copied..range.start]);
        new.push_str(replacement.as_ref());
        copied = range.end;
    }
    new + &text[copied..]
}

impl SourceText {
    /// A file's own text.
    pub fn new(path: &Path, text: String) -> Self {
        Self::generated(path, text, Vec::new())
    }

    /// A text that an importer made of a file.
    pub fn generated(path: &Path, text: String, regions: Vec<Region>) -> Self {
        Self {
            path: path.to_owned(),
            text,
            regions,
            line_starts: OnceLock::new(),
            block_starts: OnceLock::new(),
        }
    }

    /// The name that an imported object has in its own file, if it starts at a byte and has one.
    pub fn imported_name_at(&self, at: usize) -> Option<&str> {
        let region = self.region_at(at)?;
        let is_node = region.property.is_none() && !region.owner.is_scene;
        // One without a name goes by its number, after a `#`.
        (is_node && !region.owner.name.starts_with('#')).then_some(&region.owner.name)
    }

    /// The stretch of a generated text that has a byte.
    pub fn region_at(&self, at: usize) -> Option<&Region> {
        let started = self.regions.partition_point(|region| region.start <= at);
        self.regions[..started].last()
    }

    /// Decodes a file, or says what it is instead of UTF-8.
    pub fn decode(path: &Path, mut bytes: Vec<u8>) -> Result<Self, Box<Diagnostic>> {
        let fail = |message: &str| {
            Diagnostic::in_file(Code::Encoding, path, message).hint("save the file as UTF-8")
        };
        // UTF-16 starts with a byte-order mark, or has a zero in its first character.
        if matches!(
            bytes[..],
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]
        ) {
            return Err(fail("the file is UTF-16 or binary, not UTF-8").into());
        }
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        // Old Mac editors end lines with a carriage return alone. Each byte keeps its place.
        if !bytes.contains(&b'\n') {
            for byte in bytes.iter_mut().filter(|byte| **byte == b'\r') {
                *byte = b'\n';
            }
        }
        let error = match String::from_utf8(bytes) {
            Ok(text) => return Ok(Self::new(path, text)),
            Err(error) => error,
        };
        let at = error.utf8_error().valid_up_to();
        let bytes = error.as_bytes();
        let message = format!(
            "the byte {:#04x} is not UTF-8: the file seems to be in a legacy code page",
            bytes[at]
        );
        let lossy = Self::new(path, String::from_utf8_lossy(bytes).into_owned());
        Err(fail(&message).at(Some(lossy.locate(at, at + 1))).into())
    }

    /// A fault at some bytes.
    pub fn diagnostic(
        &self,
        code: Code,
        range: Range<usize>,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(code, message).at(Some(self.locate(range.start, range.end)))
    }

    /// Where some bytes are for the author: in a generated text, that is a node or its property.
    pub fn locate(&self, start: usize, end: usize) -> Location {
        let Some(region) = self.region_at(start) else {
            return self.locate_in_text(start, end);
        };
        let node = Some(region.owner.name.clone());
        let Some(property) = &region.property else {
            return Location {
                node,
                ..Location::of_file(&self.path)
            };
        };
        let authored = &region.authored;
        let in_text = self.locate_in_text(start.clamp(authored.start, authored.end), end);
        let first_line = self.locate_in_text(authored.start, authored.start).line;
        Location {
            node,
            property: Some(property.to_owned()),
            line: in_text.line - first_line + 1,
            ..in_text
        }
    }

    fn locate_in_text(&self, start: usize, end: usize) -> Location {
        let text = &self.text;
        let start = text.floor_char_boundary(start);
        let line_starts = self.line_starts();
        let line = line_starts.partition_point(|&at| at <= start) - 1;
        let line_start = line_starts[line];
        let next_line = line_starts.get(line + 1).copied().unwrap_or(text.len());
        let line_end = text[..next_line]
            .trim_end_matches(['\n', '\r'])
            .len()
            .max(start);

        // The underline stays within the line, and the excerpt near the underline.
        let end = text.ceil_char_boundary(end.clamp(start, line_end).min(start + CONTEXT));
        let from = text.floor_char_boundary(line_start.max(start.saturating_sub(CONTEXT)));
        let to = text.ceil_char_boundary(line_end.min(end + CONTEXT));
        Location {
            file: crate::diagnostics::display(&self.path),
            node: None,
            property: None,
            line: line as u32 + 1,
            column: self.characters_in(line_start..start) as u32 + 1,
            excerpt: text[from..to].to_owned(),
            underline: (start - from, end - from),
        }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let mut starts = vec![0];
            starts.extend(self.text.match_indices('\n').map(|(at, _)| at + 1));
            starts
        })
    }

    fn characters_in(&self, range: Range<usize>) -> usize {
        if range.len() < BLOCK {
            return self.text[range].chars().count();
        }
        self.characters_before(range.end) - self.characters_before(range.start)
    }

    fn characters_before(&self, at: usize) -> usize {
        let bytes = self.text.as_bytes();
        let block_starts = self.block_starts.get_or_init(|| {
            let mut starts = vec![0];
            let mut total = 0;
            for block in bytes.chunks(BLOCK) {
                total += count_characters(block);
                starts.push(total);
            }
            starts
        });
        let block = at / BLOCK;
        block_starts[block] + count_characters(&bytes[block * BLOCK..at])
    }
}

/// How many characters start in some bytes of UTF-8, which may be cut anywhere.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}
