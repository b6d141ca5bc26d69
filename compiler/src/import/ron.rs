//! A RON file is its own document.

use super::{Edit, Import, Importer, Rewritten};
use crate::diagnostics::text::{SourceText, splice};

pub struct Ron;

impl Importer for Ron {
    fn extensions(&self) -> &'static [&'static str] {
        &["ron"]
    }

    fn import(&self, import: &mut Import<'_>) {
        let mut text = None;
        if let Some(bytes) = import.read(import.path) {
            match SourceText::decode(import.path, bytes) {
                Ok(decoded) => text = Some(decoded),
                Err(failure) => import.report(*failure),
            }
        }
        import.add(import.name.asset, import.name.kind, text, None);
    }

    fn rewrite(&self, file: &[u8], text: &SourceText, edits: &[Edit<'_>]) -> Option<Rewritten> {
        // The file may have a byte-order mark, and other line ends than its text.
        let (byte_order_mark, old) = file.split_at(file.len().checked_sub(text.text.len())?);
        let old = str::from_utf8(old).ok()?;
        if old != text.text && old.replace('\r', "\n") != text.text {
            return None;
        }
        let new = splice(
            old,
            edits.iter().map(|edit| (edit.range.clone(), edit.text)),
        );
        Some(Rewritten {
            bytes: [byte_order_mark, new.as_bytes()].concat(),
            shown: [old.to_owned(), new],
        })
    }
}
