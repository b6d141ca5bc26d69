//! What the readers and the writer share: the files around a level, and its diagnostics.

use std::path::PathBuf;

use foldhash::HashSet;

use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::import::Import;
use crate::input::unicode::find_in;

pub struct Reading<'r, 'a> {
    pub import: &'r mut Import<'a>,
    /// The one that diagnostics are about, under the asset root.
    pub file: String,
    /// Each is given once, however many objects it is true of.
    warned: HashSet<String>,
}

impl<'r, 'a> Reading<'r, 'a> {
    pub fn new(import: &'r mut Import<'a>) -> Self {
        Self {
            import,
            file: String::new(),
            warned: HashSet::default(),
        }
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.import.path_of(file)
    }

    /// The file that another names by a relative path.
    pub fn beside(&mut self, file: &str, path: &str) -> Result<String, String> {
        let outside =
            || format!("`{path}` is outside the asset root, where the game could not load it");
        if path.starts_with(['/', '\\']) || path.contains(':') {
            return Err(outside());
        }
        let mut pieces: Vec<_> = file.split('/').collect();
        pieces.pop();
        for piece in path.split(['/', '\\']) {
            match piece {
                "" | "." => {}
                ".." => _ = pieces.pop().ok_or_else(outside)?,
                name => pieces.push(name),
            }
        }
        let named = pieces.join("/");
        match find_in(self.import.listing(), &named) {
            Some(found) => Ok(found.to_owned()),
            None => Err(format!(
                "`{file}` names `{path}`, but there is no file `{named}` in just these letters"
            )),
        }
    }

    pub fn text(&mut self, file: &str) -> Result<String, String> {
        let path = self.path(file);
        let bytes = self
            .import
            .read(&path)
            .ok_or(format!("`{file}` cannot be read"))?;
        let text = SourceText::decode(&path, bytes)
            .map_err(|failure| format!("`{file}`: {}", failure.message))?;
        Ok(text.text)
    }

    /// Fails if a layer claims more cells than a scene may have objects.
    pub fn count_cells(&self, columns: u32, rows: u32) -> Result<usize, String> {
        let (count, limit) = (
            u64::from(columns) * u64::from(rows),
            self.import.config.limits.objects,
        );
        if count > limit {
            return Err(format!(
                "a layer has {count} cells, which is over the `objects` limit of {limit}"
            ));
        }
        Ok(count as usize)
    }

    /// `place` names the level, the layer and the object, as far as there are any.
    pub fn error(&mut self, place: &str, message: String) {
        self.report(Code::Level, place, message);
    }

    pub fn warn(&mut self, place: &str, message: String) {
        if self.warned.insert(message.clone()) {
            self.report(Code::Unread, place, message);
        }
    }

    fn report(&mut self, code: Code, place: &str, message: String) {
        let location = Location {
            node: Some(place.to_owned()).filter(|place| !place.is_empty()),
            ..Location::of_file(&self.path(&self.file))
        };
        self.import
            .report(Diagnostic::new(code, message).at(Some(location)));
    }
}

/// The name of something that is in a place.
pub fn within(place: &str, name: &str) -> String {
    format!("{place} › {name}")
}

/// Red, green, blue and alpha of `#RRGGBB` or `#AARRGGBB`.
pub fn colour(text: &str) -> Option<[u8; 4]> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let [alpha, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    match digits.len() {
        6 => Some([red, green, blue, 255]),
        8 => Some([red, green, blue, alpha]),
        _ => None,
    }
}
