//! A source file's text, and places in it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::diagnostics::{Code, Diagnostic, Location};

/// How many bytes of a long line are shown on each side of a place.
const CONTEXT: usize = 200;
/// Characters are counted by blocks of this many bytes, so that many places in one long line are cheap.
const BLOCK: usize = 1024;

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
    pub property: Option<&'static str>,
    /// The property's own text, which starts a line.
    pub authored: Range<usize>,
}

/// A node or a scene of a glTF file.
#[derive(Clone)]
pub struct Owner {
    pub name: String,
    pub is_scene: bool,
    pub number: usize,
}

impl Region {
    pub fn is_authored(&self, at: usize) -> bool {
        self.property.is_some() && (self.authored.start..=self.authored.end).contains(&at)
    }
}

/// A text with some ranges replaced, which are in order and do not overlap.
pub fn splice(
    text: &str,
    edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> String {
    let (mut new, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        new.extend([&text[copied..range.start], replacement.as_ref()]);
        copied = range.end;
    }
    new + &text[copied..]
}

impl SourceText {
    pub fn new(path: &Path, text: String) -> Self {
        Self::generated(path, text, Vec::new())
    }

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

    pub fn region_at(&self, at: usize) -> Option<&Region> {
        self.regions[..self.regions.partition_point(|it| it.start <= at)].last()
    }

    /// Decodes a file, or says what it is instead of UTF-8.
    pub fn decode(path: &Path, mut bytes: Vec<u8>) -> Result<Self, Box<Diagnostic>> {
        let fail = |message: &str| {
            Diagnostic::in_file(Code::Encoding, path, message).hint("save the file as UTF-8")
        };
        if matches!(
            bytes[..],
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]
        ) {
            return Err(fail("the file is UTF-16 or binary, not UTF-8").into());
        }
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        String::from_utf8(bytes)
            .map(|text| Self::new(path, text))
            .map_err(|error| {
                let (at, bytes) = (error.utf8_error().valid_up_to(), error.as_bytes());
                let message = format!(
                    "the byte {:#04x} is not UTF-8: the file seems to be in a legacy code page",
                    bytes[at]
                );
                let lossy = Self::new(path, String::from_utf8_lossy(bytes).into_owned());
                Diagnostic {
                    location: Some(lossy.locate(at, at + 1)),
                    ..fail(&message)
                }
                .into()
            })
    }

    pub fn locate(&self, start: usize, end: usize) -> Location {
        let Some(region) = self.region_at(start) else {
            return self.locate_in_text(start, end);
        };
        let (node, authored) = (Some(region.owner.name.clone()), &region.authored);
        let Some(property) = region.property.map(str::to_owned) else {
            return Location {
                node,
                ..Location::of_file(&self.path)
            };
        };
        let start = start.clamp(authored.start, authored.end);
        let (place, first) = (
            self.locate_in_text(start, end),
            self.locate_in_text(authored.start, authored.start),
        );
        Location {
            node,
            property: Some(property),
            line: place.line - first.line + 1,
            ..place
        }
    }

    fn characters_before(&self, at: usize) -> usize {
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        let totals = || {
            self.text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
                *total += count(block);
                Some(*total)
            })
        };
        let starts = self
            .block_starts
            .get_or_init(|| [0].into_iter().chain(totals()).collect());
        starts[at / BLOCK] + count(&self.text.as_bytes()[at - at % BLOCK..at])
    }

    fn locate_in_text(&self, start: usize, end: usize) -> Location {
        let text = &self.text;
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter()
                .chain(text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        });
        let start = text.floor_char_boundary(start);
        let line = starts.partition_point(|&line| line <= start) - 1;
        let line_end = text[..starts.get(line + 1).copied().unwrap_or(text.len())]
            .trim_end_matches(['\n', '\r'])
            .len()
            .max(start);
        let end = text.ceil_char_boundary(end.clamp(start, line_end).min(start + CONTEXT));
        let from = text.floor_char_boundary(starts[line].max(start.saturating_sub(CONTEXT)));
        Location {
            file: crate::diagnostics::display(&self.path),
            node: None,
            property: None,
            line: line as u32 + 1,
            column: 1 + match start - starts[line] {
                ..BLOCK => text[starts[line]..start].chars().count(),
                _ => self.characters_before(start) - self.characters_before(starts[line]),
            } as u32,
            excerpt: text[from..text.ceil_char_boundary(line_end.min(end + CONTEXT))].to_owned(),
            underline: (start - from, end - from),
        }
    }

    pub fn diagnostic(
        &self,
        code: Code,
        range: Range<usize>,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic {
            location: Some(self.locate(range.start, range.end)),
            ..Diagnostic::new(code, message)
        }
    }
}
