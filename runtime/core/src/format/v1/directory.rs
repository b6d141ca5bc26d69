//! A pack's first block.

use super::convert_all;
use super::schema::{Schema, live_indices, stored_indices};
use crate::{Guid, SceneValue, format as live};

/// The stored form of [`live::Directory`].
#[derive(SceneValue)]
pub struct Directory {
    name: String,
    schema: Schema,
    components: Vec<u32>,
    entries: Vec<Listing>,
}

#[derive(SceneValue)]
struct Listing {
    name: String,
    id: Option<Guid>,
    /// Versions 1 and 2 have a `bool` for a scene here, which reads as one of the first two kinds.
    kind: live::EntryKind,
    layers: Vec<u32>,
    types: Vec<u32>,
    prefabs: Vec<u32>,
}

impl From<live::Directory> for Directory {
    fn from(live: live::Directory) -> Self {
        Self {
            name: live.name,
            schema: live.schema.into(),
            components: stored_indices(live.components),
            entries: convert_all(live.entries),
        }
    }
}

impl From<Directory> for live::Directory {
    fn from(stored: Directory) -> Self {
        Self {
            name: stored.name,
            schema: stored.schema.into(),
            components: live_indices(stored.components),
            entries: convert_all(stored.entries),
            resources: Vec::new(),
            mods: Vec::new(),
        }
    }
}

impl From<live::Listing> for Listing {
    fn from(live: live::Listing) -> Self {
        Self {
            name: live.name,
            id: live.id,
            kind: live.kind,
            layers: live.layers,
            types: stored_indices(live.types),
            prefabs: live.prefabs,
        }
    }
}

impl From<Listing> for live::Listing {
    fn from(stored: Listing) -> Self {
        Self {
            name: stored.name,
            id: stored.id,
            kind: stored.kind,
            layers: stored.layers,
            types: live_indices(stored.types),
            prefabs: stored.prefabs,
        }
    }
}
