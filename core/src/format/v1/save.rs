//! What a save stores beside its tables. The live types say what each field means.

use super::schema::{Schema, live_indices, stored_indices};
use super::value::{Properties, convert_pairs};
use super::{Tables, convert_all};
use crate::codec::{self, Bytes};
use crate::index::{InstanceIndex, Row};
use crate::{Error, Guid, ObjectHandle, SceneValue, format as live};

/// A save's first block. Its [`Tables`] follow.
#[derive(SceneValue)]
pub struct Head {
    schema: Schema,
    types: Vec<u32>,
    prefabs: Vec<PrefabName>,
    whole: bool,
    scenes: Vec<SavedScene>,
    active_scene: Option<u32>,
    objects: Vec<SavedObject>,
    /// An encoded [`State`], whose references can be read only once the objects have handles.
    state: Bytes,
}

/// The stored form of [`codec::PrefabName`].
#[derive(SceneValue)]
pub struct PrefabName {
    name: String,
    id: Option<Guid>,
    pack: String,
    checksum: u64,
}

#[derive(SceneValue)]
struct SavedScene {
    name: String,
    source: Option<PrefabName>,
    despawned: Vec<Guid>,
}

#[derive(SceneValue)]
struct SavedObject {
    scene: Option<u32>,
    owner: Option<u32>,
    prefab_type: Option<String>,
    changes: Option<Changes>,
}

#[derive(SceneValue)]
struct Changes {
    moved: bool,
    reparented: bool,
    renamed: bool,
    fields: bool,
    removed: Vec<String>,
}

/// The stored form of [`live::SavedState`].
#[derive(SceneValue)]
pub struct State {
    parents: Vec<(u32, ObjectHandle)>,
    properties: Vec<Properties>,
    spawns: Vec<(u32, Properties)>,
    group_properties: Vec<(PrefabName, Properties)>,
    current_part: Option<ObjectHandle>,
}

impl Head {
    /// The two blocks of a save.
    pub fn split(live: live::SnapshotParts) -> (Self, Tables) {
        let head = Self {
            schema: live.schema.into(),
            types: stored_indices(live.types),
            prefabs: convert_all(live.head.prefabs),
            whole: live.head.whole,
            scenes: convert_all(live.head.scenes),
            active_scene: live.head.active_scene,
            objects: convert_all(live.head.objects),
            state: Bytes(live.state),
        };
        (head, live.tables)
    }

    /// The inverse of [`split`](Self::split).
    pub fn join(self, tables: Tables) -> live::SnapshotParts {
        live::SnapshotParts {
            head: live::SaveHead {
                prefabs: convert_all(self.prefabs),
                whole: self.whole,
                scenes: convert_all(self.scenes),
                active_scene: self.active_scene,
                objects: convert_all(self.objects),
            },
            schema: self.schema.into(),
            types: live_indices(self.types),
            state: self.state.0,
            tables,
            outside: live::Outside::default(),
        }
    }
}

impl State {
    /// The live state, if its numbers fit the save's entry.
    pub fn into_live(self, entry: &live::Entry) -> Result<live::SavedState, Error> {
        let instances = entry.tables.instances.len();
        let is_consistent = self.properties.len() == instances
            && self
                .spawns
                .iter()
                .all(|&(instance, _)| (instance as usize) < instances)
            && self.parents.is_sorted_by(|(a, _), (b, _)| a < b)
            && self
                .parents
                .last()
                .is_none_or(|&(row, _)| row < entry.row_count());
        if !is_consistent {
            return Err(Error::damaged("the save's state is inconsistent"));
        }
        let parents = self.parents.into_iter();
        let spawns = self.spawns.into_iter();
        let groups = self.group_properties.into_iter();
        Ok(live::SavedState {
            parents: parents
                .map(|(row, parent)| (Row::new(row), parent))
                .collect(),
            properties: self.properties.into_iter().map(convert_pairs).collect(),
            spawns: spawns
                .map(|(instance, given)| (InstanceIndex::new(instance), convert_pairs(given)))
                .collect(),
            group_properties: groups
                .map(|(prefab, values)| (prefab.into(), convert_pairs(values)))
                .collect(),
            current_part: self.current_part,
        })
    }
}

impl From<live::SavedState> for State {
    fn from(live: live::SavedState) -> Self {
        let parents = live.parents.into_iter();
        let spawns = live.spawns.into_iter();
        let groups = live.group_properties.into_iter();
        Self {
            parents: parents.map(|(row, parent)| (row.get(), parent)).collect(),
            properties: live.properties.into_iter().map(convert_pairs).collect(),
            spawns: spawns
                .map(|(instance, given)| (instance.get(), convert_pairs(given)))
                .collect(),
            group_properties: groups
                .map(|(prefab, values)| (prefab.into(), convert_pairs(values)))
                .collect(),
            current_part: live.current_part,
        }
    }
}

impl From<codec::PrefabName> for PrefabName {
    fn from(live: codec::PrefabName) -> Self {
        Self {
            name: live.name,
            id: live.id,
            pack: live.pack,
            checksum: live.checksum,
        }
    }
}

impl From<PrefabName> for codec::PrefabName {
    fn from(stored: PrefabName) -> Self {
        Self {
            name: stored.name,
            id: stored.id,
            pack: stored.pack,
            checksum: stored.checksum,
        }
    }
}

impl From<live::SavedScene> for SavedScene {
    fn from(live: live::SavedScene) -> Self {
        Self {
            name: live.name,
            source: live.source.map(Into::into),
            despawned: live.despawned,
        }
    }
}

impl From<SavedScene> for live::SavedScene {
    fn from(stored: SavedScene) -> Self {
        Self {
            name: stored.name,
            source: stored.source.map(Into::into),
            despawned: stored.despawned,
        }
    }
}

impl From<live::SavedObject> for SavedObject {
    fn from(live: live::SavedObject) -> Self {
        Self {
            scene: live.scene,
            owner: live.owner,
            prefab_type: live.prefab_type,
            changes: live.changes.map(Into::into),
        }
    }
}

impl From<SavedObject> for live::SavedObject {
    fn from(stored: SavedObject) -> Self {
        Self {
            scene: stored.scene,
            owner: stored.owner,
            prefab_type: stored.prefab_type,
            changes: stored.changes.map(Into::into),
        }
    }
}

impl From<live::Changes> for Changes {
    fn from(live: live::Changes) -> Self {
        Self {
            moved: live.moved,
            reparented: live.reparented,
            renamed: live.renamed,
            fields: live.fields,
            removed: live.removed,
        }
    }
}

impl From<Changes> for live::Changes {
    fn from(stored: Changes) -> Self {
        Self {
            moved: stored.moved,
            reparented: stored.reparented,
            renamed: stored.renamed,
            fields: stored.fields,
            removed: stored.removed,
        }
    }
}
