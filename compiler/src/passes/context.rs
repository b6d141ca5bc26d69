//! All that the passes over one document can see.

use crate::diagnostics::DocumentId;
use crate::import::source::Source;
use crate::input::budget::Budget;
use crate::input::config::Config;
use crate::model::catalog::Catalog;
use crate::model::document::Document;
use crate::model::fragment::Fragment;
use crate::passes::compose::Composites;
use crate::passes::schedule::Needs;
use crate::types::Types;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub config: &'a Config,
    pub budget: &'a Budget,
    pub types: &'a Types,
    pub catalog: &'a Catalog,
    pub id: DocumentId,
    pub source: &'a Source,
    pub document: &'a Document<'a>,
    pub needs: &'a Needs,
    /// The prefabs that it places, in order of id, but for those that could not be flattened.
    pub prefabs: &'a [&'a Fragment<'a>],
    pub composites: &'a Composites,
    /// False for a scene that is flattened with a root: to be placed, or because it is amended.
    pub is_scene: bool,
    /// False only for a scene that is flattened to be placed, and for what is no scene.
    pub has_scene_header: bool,
}

impl<'a> Context<'a> {
    /// Whether it is a scene that is flattened as a prefab, to be placed.
    pub fn is_placed_scene(&self) -> bool {
        !self.is_scene && self.source.kind.is_scene()
    }

    /// A prefab that the document places.
    pub fn fragment(&self, prefab: DocumentId) -> Option<&'a Fragment<'a>> {
        let found = self
            .prefabs
            .binary_search_by_key(&prefab, |fragment| fragment.document);
        found.ok().map(|place| self.prefabs[place])
    }
}
