//! The text of a `NAME.levels.ron`. A bake keeps only the documents that are made from it.

use scenebake_compiler::Location;
use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::diagnostics::text::SourceText;
use scenebake_compiler::import::FileName;
use scenebake_compiler::import::source::Source;
use scenebake_compiler::input::unicode::composed;
use scenebake_compiler::syntax::{self, Node, Syntax};

use crate::analysis::Analysis;

/// Whether a document is a level from LDtk or Tiled, or the `LevelMap` of some levels.
pub(crate) fn is_from_levels(source: &Source) -> bool {
    // Every other importer goes by the extension of a document's own file.
    source.importer.extensions().is_empty()
}

pub(crate) struct LevelsFile<'a> {
    pub name: FileName<'a>,
    pub bytes: Vec<u8>,
    pub text: SourceText,
    tree: syntax::Tree,
}

impl<'a> LevelsFile<'a> {
    /// Those of a project. One that cannot be read is left out, as the bake has reported it.
    pub fn all(analysis: &Analysis<'a>) -> Vec<Self> {
        let files = analysis.sources.files.iter();
        let names = files.filter_map(|file| FileName::of_levels(file));
        names
            .filter_map(|name| Self::read(analysis, name))
            .collect()
    }

    fn read(analysis: &Analysis<'a>, name: FileName<'a>) -> Option<Self> {
        let path = analysis.sources.roots.path_of(name.file);
        let limits = analysis.session.config().limits();
        let bytes = analysis.session.files().read(&path, limits).ok()?;
        let text = SourceText::decode(&path, bytes.clone()).ok()?;
        let tree = syntax::parse(&text.text, limits.nesting);
        Some(Self {
            name,
            bytes,
            text,
            tree,
        })
    }

    /// Its nodes. Their spans name no real document, so only [`locate`](Self::locate) can place them.
    pub fn syntax(&self) -> Option<Syntax<'_>> {
        self.tree.syntax(&self.text.text, DocumentId::FIRST)
    }

    pub fn locate(&self, node: Node<'_>) -> Location {
        let bytes = node.bytes_in_text();
        self.text.locate(bytes.start, bytes.end)
    }

    /// The scenes that are made from it, in order of name.
    pub fn scenes(&self, analysis: &Analysis<'_>) -> Vec<DocumentId> {
        let sources = analysis.sources;
        let mut scenes = Vec::new();
        for document in DocumentId::all(sources.documents.len()) {
            let source = &sources[document];
            if is_from_levels(source)
                && source.kind.is_scene()
                && sources.files_of(document).contains(&self.text.path)
            {
                scenes.push(document);
            }
        }
        scenes
    }
}

/// Whether a node is a string with a name.
pub(crate) fn says(node: Node<'_>, name: &str) -> bool {
    node.string().is_some_and(|text| composed(&text) == name)
}

/// The strings in the `prefabs` and the `cells` of a `Levels(…)` that name a prefab.
pub(crate) fn mentions_of<'n>(levels: Node<'n>, prefab: &str) -> Vec<Node<'n>> {
    let maps = ["prefabs", "cells"].map(|name| levels.field(name));
    let pairs = maps.into_iter().flatten().flat_map(Node::pairs);
    let values = pairs.map(|(_, value)| value);
    values.filter(|&value| says(value, prefab)).collect()
}
