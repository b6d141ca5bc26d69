//! Any glTF file is a prefab under its file name. It is read only if a document has that name in a
//! string, and baked only if that turns out to mean a prefab.

use super::sources::Source;
use super::{Edit, FileName, Import, Importer, Rewritten, gltf};
use crate::diagnostics::Problems;
use crate::diagnostics::text::SourceText;
use crate::syntax;

pub struct Model;

impl Importer for Model {
    fn extensions(&self) -> &'static [&'static str] {
        gltf::Gltf.extensions()
    }

    fn import(&self, import: &mut Import<'_>) {
        gltf::Gltf.import(import);
    }

    /// A model is an artist's file, or a stranger's, and its properties are not read.
    fn rewrite(&self, _: &[u8], _: &SourceText, _: &[Edit<'_>]) -> Option<Rewritten> {
        None
    }

    fn reads_models(&self) -> bool {
        true
    }

    fn has_companions(&self, file: &str) -> bool {
        gltf::Gltf.has_companions(file)
    }
}

/// The strings of a document or a constant that look like the name of a model. Its faults are
/// reported when it is parsed to be baked.
pub(super) fn named_in(source: &Source, nesting: u64) -> Vec<String> {
    let text = &source.text.text;
    let mut names = Vec::new();
    if text.contains(".gl")
        && let Some(syntax) = syntax::parse(text, 0, nesting, &mut Problems::default())
    {
        for string in syntax.nodes().filter_map(|node| node.string()) {
            if FileName::of_model(&string).is_some() {
                names.push(string.into_owned());
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}
