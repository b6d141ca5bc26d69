//! Stands for the glTF importer where that is not compiled, so that its files are not overlooked.

use super::{Edit, Import, Importer, Rewritten};
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};

pub struct Gltf;

impl Importer for Gltf {
    fn extensions(&self) -> &'static [&'static str] {
        &["glb", "gltf"]
    }

    fn import(&self, import: &mut Import<'_>) {
        let message = "this build of scenebake cannot read glTF";
        let failure = Diagnostic::in_file(Code::Gltf, import.path, message);
        import.report(failure.hint("give `scenebake-compiler` the feature `gltf`"));
        import.add(import.name.asset, import.name.is_scene, None);
    }

    fn rewrite(&self, _: &[u8], _: &SourceText, _: &[Edit<'_>]) -> Option<Rewritten> {
        None
    }
}
