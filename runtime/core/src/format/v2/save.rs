//! The head and the state of a save. The live types say what each field means.

use crate::codec::Bytes;
use crate::format::v1::{self, PrefabName, Properties, convert_all, convert_pairs};
use crate::format::v3::Tables;
use crate::index::Row;
use crate::{Guid, ObjectHandle, SceneValue, TypeIndex, format as live};

/// A save's first block. Its [`Tables`] follow.
#[derive(SceneValue)]
pub struct Head {
    schema: v1::Schema,
    types: Vec<u32>,
    prefabs: Vec<PrefabName>,
    whole: bool,
    is_changes: bool,
    scenes: Vec<Scene>,
    active_scene: Option<u32>,
    objects: Vec<Object>,
    origins: Vec<StoredOrigin>,
    resources: Vec<(u32, Bytes)>,
    absent_resources: Vec<String>,
    /// Each one's row, component and problem.
    losses: Vec<(Option<u32>, String, String)>,
    /// An encoded [`StoredState`], whose references can be read only once the objects have handles.
    state: Bytes,
}

#[derive(SceneValue)]
struct Scene {
    name: String,
    source: Option<PrefabName>,
    frame: Option<v1::Transform>,
}

#[derive(SceneValue)]
struct Object {
    scene: Option<u32>,
    owner: Option<u32>,
    prefab_type: Option<String>,
    frame: Option<v1::Transform>,
    changes: Option<Changes>,
}

#[derive(SceneValue)]
struct Changes {
    origin: Option<u32>,
    aspects: u16,
    removed: Vec<String>,
    /// Each one's `nth` and `has_base`.
    components: Vec<(u32, bool)>,
    likeness: Option<Likeness>,
}

#[derive(SceneValue)]
struct Likeness {
    namesakes: u32,
    mark: u32,
}

#[derive(SceneValue)]
struct StoredOrigin {
    source: PrefabName,
    root: Option<Guid>,
    scene: Option<u32>,
    is_whole: bool,
    despawned: Vec<Guid>,
    unpinned: Vec<Unpinned>,
}

#[derive(SceneValue)]
struct Unpinned {
    guid: Guid,
    name: String,
    likeness: Likeness,
}

/// The stored form of [`live::SavedState`].
#[derive(SceneValue)]
pub struct StoredState {
    parents: Vec<(u32, ObjectHandle)>,
    properties: Vec<Properties>,
    arguments: Vec<Properties>,
    changed_properties: Vec<(u32, Properties)>,
    group_properties: Vec<(PrefabName, Properties)>,
    current_part: Option<ObjectHandle>,
}

pub(in crate::format) fn map_all<Item, Mapped>(
    items: Vec<Item>,
    mut map: impl FnMut(Item) -> Mapped,
) -> Vec<Mapped> {
    // Every game compiles this for dozens of types, and `collect` is several times as much code.
    let mut mapped = Vec::with_capacity(items.len());
    for item in items {
        mapped.push(map(item));
    }
    mapped
}

impl Head {
    /// The two blocks of a save.
    pub fn split(live: live::SnapshotParts) -> (Self, Tables) {
        let head = live.head;
        let head = Self {
            schema: live.schema.into(),
            types: v1::stored_indices(live.types),
            prefabs: convert_all(head.prefabs),
            whole: head.scope == live::Scope::World,
            is_changes: head.is_changes,
            scenes: convert_all(head.scenes),
            absent_resources: head.absent_resources,
            active_scene: head.active_scene,
            objects: convert_all(head.records),
            origins: convert_all(head.origins),
            resources: map_all(head.resources, |(ty, value)| (ty.0, Bytes(value))),
            losses: map_all(head.losses, |loss| (loss.row, loss.component, loss.problem)),
            state: Bytes(live.state),
        };
        (head, live.tables)
    }

    /// The inverse of [`split`](Self::split).
    pub fn join(self, tables: Tables) -> live::SnapshotParts {
        let head = live::SaveHead {
            prefabs: convert_all(self.prefabs),
            scope: match (self.whole, self.is_changes) {
                (true, _) => live::Scope::World,
                (false, true) => live::Scope::Scenes,
                (false, false) => live::Scope::Part,
            },
            is_changes: self.is_changes,
            scenes: convert_all(self.scenes),
            absent_resources: self.absent_resources,
            active_scene: self.active_scene,
            record_numbers: (0..self.objects.len() as u32).collect(),
            records: convert_all(self.objects),
            origins: convert_all(self.origins),
            resources: map_all(self.resources, |(ty, value)| (TypeIndex(ty), value.0)),
            losses: map_all(self.losses, |(row, component, problem)| live::SavedLoss {
                row,
                component,
                problem,
            }),
            ..live::SaveHead::default()
        };
        live::SnapshotParts {
            head,
            schema: self.schema.into(),
            types: v1::live_indices(self.types),
            state: self.state.0,
            tables,
            outside: live::Outside::default(),
        }
    }
}

impl From<live::SavedState> for StoredState {
    fn from(live: live::SavedState) -> Self {
        Self {
            parents: map_all(live.parents, |(row, parent)| (row.get(), parent)),
            properties: map_all(live.properties, convert_pairs),
            arguments: map_all(live.arguments, convert_pairs),
            changed_properties: map_all(live.changed_properties, |(row, values)| {
                (row.get(), convert_pairs(values))
            }),
            group_properties: map_all(live.group_properties, |(prefab, values)| {
                (prefab.into(), convert_pairs(values))
            }),
            current_part: live.current_part,
        }
    }
}

impl From<StoredState> for live::SavedState {
    fn from(stored: StoredState) -> Self {
        Self {
            parents: map_all(stored.parents, |(row, parent)| (Row::new(row), parent)),
            properties: map_all(stored.properties, convert_pairs),
            arguments: map_all(stored.arguments, convert_pairs),
            changed_properties: map_all(stored.changed_properties, |(row, values)| {
                (Row::new(row), convert_pairs(values))
            }),
            group_properties: map_all(stored.group_properties, |(prefab, values)| {
                (prefab.into(), convert_pairs(values))
            }),
            current_part: stored.current_part,
        }
    }
}

/// `From` both ways, for a stored struct and a live one whose fields convert alike.
macro_rules! mirror {
    ($stored:ident, $live:ty, |$from:ident| { $($field:ident: $value:expr),* $(,)? }) => {
        impl From<$live> for $stored {
            fn from($from: $live) -> Self {
                Self { $($field: $value),* }
            }
        }

        impl From<$stored> for $live {
            fn from($from: $stored) -> Self {
                Self { $($field: $value),* }
            }
        }
    };
}

mirror!(Likeness, live::Likeness, |from| { namesakes: from.namesakes, mark: from.mark });
mirror!(Unpinned, live::Unpinned, |from| { guid: from.guid, name: from.name, likeness: from.likeness.into() });
mirror!(Scene, live::SavedScene, |from| {
    name: from.name,
    source: from.source.map(Into::into),
    frame: from.frame.map(Into::into),
});
mirror!(Object, live::SavedObject, |from| {
    scene: from.scene,
    owner: from.owner,
    prefab_type: from.prefab_type,
    frame: from.frame.map(Into::into),
    changes: from.changes.map(Into::into),
});
mirror!(StoredOrigin, live::SavedOrigin, |from| {
    source: from.source.into(),
    root: from.root,
    scene: from.scene,
    is_whole: from.is_whole,
    despawned: from.despawned,
    unpinned: convert_all(from.unpinned),
});

impl From<live::Changes> for Changes {
    fn from(live: live::Changes) -> Self {
        Self {
            origin: live.origin,
            aspects: live.aspects.0,
            removed: live.removed,
            components: map_all(live.components, |changed| (changed.nth, changed.has_base)),
            likeness: live.likeness.map(Into::into),
        }
    }
}

impl From<Changes> for live::Changes {
    fn from(stored: Changes) -> Self {
        Self {
            origin: stored.origin,
            aspects: live::Aspects(stored.aspects),
            removed: stored.removed,
            components: map_all(stored.components, |(nth, has_base)| {
                live::ChangedComponent { nth, has_base }
            }),
            likeness: stored.likeness.map(Into::into),
        }
    }
}
