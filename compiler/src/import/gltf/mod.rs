//! Reads a glTF file as the RON document that it stands for, so that all later passes are those of
//! any document.

mod edit;
mod file;
mod labels;
mod properties;
mod writer;

pub use labels::labels_in;

use super::{Edit, Import, Importer, Rewritten};
use crate::diagnostics::text::SourceText;

/// The importer of `.glb` and `.gltf` files.
pub struct Gltf;

impl Importer for Gltf {
    fn extensions(&self) -> &'static [&'static str] {
        &["glb", "gltf"]
    }

    fn import(&self, import: &mut Import<'_>) {
        let name = import.name;
        let Some(bytes) = import.read(import.path) else {
            import.add(name.asset, name.is_scene, None);
            return;
        };
        let (text, diagnostics) =
            writer::document(&bytes, import.path, name.file, name.is_scene, import.limits);
        for diagnostic in diagnostics {
            import.report(diagnostic);
        }
        import.add(name.asset, name.is_scene, text);
    }

    fn rewrite(&self, file: &[u8], text: &SourceText, edits: &[Edit<'_>]) -> Option<Rewritten> {
        edit::apply(file, text, edits)
    }

    fn exporter(&self) -> Option<&'static str> {
        Some("Blender")
    }

    fn has_companions(&self, file: &str) -> bool {
        file.ends_with(".gltf")
    }
}
