//! Reads a glTF file as the nodes of a document, so that all later passes are those of any document.

mod companions;
mod drawn;
mod edit;
mod file;
mod items;
mod labels;
mod matrix;
mod picks;
mod plain;
mod properties;
mod stand_in;
mod writer;

pub use labels::ModelFile;

use writer::Reading;

use super::{DocumentKind, Edit, Import, Importer, Rewritten};
use crate::Engine;
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};
use crate::syntax::Tree;

/// The importer of `.glb` and `.gltf` files.
pub struct Gltf;

impl Importer for Gltf {
    fn extensions(&self) -> &'static [&'static str] {
        &["glb", "gltf"]
    }

    fn import(&self, import: &mut Import<'_>) {
        let (text, tree) = read(import).unzip();
        import.add(import.name.asset, import.name.kind, text, tree);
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

/// The file's document. What stands in its way is reported.
fn read(import: &mut Import<'_>) -> Option<(SourceText, Tree)> {
    let name = import.name;
    let is_model = name.kind == DocumentKind::Model;
    let is_for_bevy = import.config.engine == Some(Engine::Bevy);
    let reading = Reading {
        name,
        path: import.path,
        limits: &import.config.limits,
        is_model,
        is_drawn: is_for_bevy && (is_model || !import.config.hides_gltf),
    };

    let bytes = import.read(import.path)?;
    let mut root = match file::parse(&bytes, &import.config.limits) {
        Ok(root) => root,
        Err(cause) => {
            let message = format!("this is no glTF 2 file: {cause}");
            import.report(Diagnostic::in_file(Code::Gltf, import.path, message));
            return None;
        }
    };
    if !is_model {
        stand_in::move_to_roots(&mut root, import);
    }
    if reading.is_drawn {
        let assets = &import.config.assets;
        for message in companions::missing(name.file, &root.json, |file| {
            import.finds(&assets.join(file))
        }) {
            import.report(Diagnostic::in_file(Code::MissingFile, import.path, message));
        }
    }
    let (text, diagnostics) = writer::document(&root, reading);
    for diagnostic in diagnostics {
        import.report(diagnostic);
    }
    text
}
