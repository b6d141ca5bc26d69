//! The head of a save. The live types say what each field means.

use super::Tables;
use crate::format::v1::{self, PrefabName, convert_all};
use crate::format::v2::{self, map_all};
use crate::{Guid, SceneValue, format as live};

/// A save's first block: that of version 2, and what that did not say.
#[derive(SceneValue)]
pub struct Head {
    older: v2::Head,
    absent_layers: Vec<PrefabName>,
    /// Each one's scene, parent and frame.
    nested_scenes: Vec<(u32, Guid, v1::Transform)>,
    /// Each one's origin, base and identity.
    variants: Vec<(u32, PrefabName, Guid)>,
    variant_names: Vec<String>,
    dead_persistent: Vec<Guid>,
}

impl Head {
    /// The two blocks of a save.
    pub fn split(mut live: live::SnapshotParts) -> (Self, Tables) {
        let history = live.head.history.take().unwrap_or_default();
        let (older, tables) = v2::Head::split(live);
        let head = Self {
            older,
            absent_layers: convert_all(history.absent_layers),
            nested_scenes: map_all(history.nested_scenes, |nested| {
                (nested.scene, nested.parent, nested.frame.into())
            }),
            variants: map_all(history.variants, |variant| {
                (variant.origin, variant.base.into(), variant.identity)
            }),
            variant_names: history.variant_names,
            dead_persistent: history.dead_persistent,
        };
        (head, tables)
    }

    /// The inverse of [`split`](Self::split).
    pub fn join(self, tables: Tables) -> live::SnapshotParts {
        let mut live = self.older.join(tables);
        live.head.history = Some(live::History {
            absent_layers: convert_all(self.absent_layers),
            nested_scenes: map_all(self.nested_scenes, |(scene, parent, frame)| {
                live::NestedScene {
                    scene,
                    parent,
                    frame: frame.into(),
                }
            }),
            variants: map_all(self.variants, |(origin, base, identity)| {
                live::SavedVariant {
                    origin,
                    base: base.into(),
                    identity,
                }
            }),
            variant_names: self.variant_names,
            dead_persistent: self.dead_persistent,
        });
        live
    }
}
