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
        import.add(import.name.asset, import.name.is_scene, text);
    }

    fn rewrite(&self, file: &[u8], text: &SourceText, edits: &[Edit<'_>]) -> Option<Rewritten> {
        let byte_order_mark = file.strip_suffix(text.text.as_bytes())?;
        let new = splice(
            &text.text,
            edits.iter().map(|edit| (edit.range.clone(), edit.text)),
        );
        Some(Rewritten {
            bytes: [byte_order_mark, new.as_bytes()].concat(),
            shown: [text.text.clone(), new],
        })
    }
}
