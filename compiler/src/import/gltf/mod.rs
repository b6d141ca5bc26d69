//! Reads a glTF file as the nodes of a document, so that all later passes are those of any document.

mod companions;
mod drawn;
mod edit;
mod file;
mod items;
mod labels;
mod matrix;
mod parts;
mod picks;
mod plain;
mod properties;
mod stand_in;
mod writer;

pub use labels::ModelFile;

use file::Root;
use parts::Part;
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
        let root = read(import);
        for label in import.labels {
            let name = super::part_name(import.name.asset, label);
            let (text, tree) = match root.as_ref().map(|root| document(import, root, label)) {
                Some(Ok(built)) => built.unzip(),
                Some(Err(why)) if !label.is_empty() => {
                    import.refuse(name, why);
                    continue;
                }
                Some(Err(why)) => {
                    import.report(Diagnostic::in_file(Code::Gltf, import.path, why));
                    (None, None)
                }
                None => (None, None),
            };
            import.add(&name, import.name.kind, text, tree);
        }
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

fn is_drawn(import: &Import<'_>) -> bool {
    import.config.engine == Some(Engine::Bevy)
        && (import.name.kind == DocumentKind::Model || !import.config.hides_gltf)
}

/// What stands in its way is reported.
fn read(import: &mut Import<'_>) -> Option<Root> {
    let name = import.name;
    let bytes = import.read(import.path)?;
    let mut root = match file::parse(&bytes, &import.config.limits) {
        Ok(root) => root,
        Err(cause) => {
            let message = format!("this is no glTF 2 file: {cause}");
            import.report(Diagnostic::in_file(Code::Gltf, import.path, message));
            return None;
        }
    };
    if name.kind != DocumentKind::Model {
        stand_in::move_to_roots(&mut root, import);
    }
    if is_drawn(import) {
        for message in companions::missing(name.file, &root.json, |file| import.finds(file)) {
            import.report(Diagnostic::in_file(Code::MissingFile, import.path, message));
        }
    }
    Some(root)
}

/// The document of the part with a label, unless it has a fault that is reported. Fails if there is no such part.
fn document(
    import: &mut Import<'_>,
    root: &Root,
    label: &str,
) -> Result<Option<(SourceText, Tree)>, String> {
    let part = &Part::find(root, label)?;
    let reading = Reading {
        name: import.name,
        path: import.path,
        limits: &import.config.limits,
        is_model: import.name.kind == DocumentKind::Model,
        is_drawn: is_drawn(import),
        part,
    };
    if reading.is_drawn {
        part.check_skins(root)?;
    }
    let (built, diagnostics) = writer::document(root, reading);
    for diagnostic in diagnostics {
        import.report(diagnostic);
    }
    Ok(built)
}
