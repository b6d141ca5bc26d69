//! Stands for the glTF importer where that is not compiled, so that its files are not overlooked.

use std::path::Path;

use super::{Edit, Import, Importer, Rewritten};
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};

pub struct Gltf;

impl Importer for Gltf {
    fn extensions(&self) -> &'static [&'static str] {
        &["glb", "gltf"]
    }

    fn import(&self, import: &mut Import<'_>) {
        import.report(unreadable(import.path));
        for label in import.labels {
            import.add(
                &super::part_name(import.name.asset, label),
                import.name.kind,
                None,
                None,
            );
        }
    }

    fn rewrite(&self, _: &[u8], _: &SourceText, _: &[Edit<'_>]) -> Option<Rewritten> {
        None
    }
}

pub enum ModelFile {}

impl ModelFile {
    pub fn read(path: &Path, _: &[u8]) -> Result<Self, Box<Diagnostic>> {
        Err(unreadable(path).into())
    }

    pub fn labels(&self) -> Vec<String> {
        match *self {}
    }

    pub fn materials_at(&self, _: &[usize]) -> Option<Vec<String>> {
        match *self {}
    }

    pub fn missing_companions(&self, _: &str, _: impl FnMut(&str) -> bool) -> Vec<String> {
        match *self {}
    }
}

fn unreadable(path: &Path) -> Diagnostic {
    Diagnostic::in_file(Code::Gltf, path, "this build of scenebake cannot read glTF")
        .hint("give `scenebake-compiler` the feature `gltf`")
}
