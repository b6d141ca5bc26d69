//! What a save stores beside its tables. The live types say what each field means.

use super::convert_all;
use super::schema::{Schema, live_indices};
use super::value::{Properties, convert_pairs};
use crate::codec::{self, Bytes};
use crate::format::Aspects;
use crate::format::save::Unbound;
use crate::format::v3::Tables;
use crate::index::{InstanceIndex, Row};
use crate::{Error, Guid, Limits, ObjectHandle, SceneValue, format as live};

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
    /// An encoded [`StoredState`], whose references can be read only once the objects have handles.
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
pub struct StoredState {
    parents: Vec<(u32, ObjectHandle)>,
    properties: Vec<Properties>,
    spawns: Vec<(u32, Properties)>,
    group_properties: Vec<(PrefabName, Properties)>,
    current_part: Option<ObjectHandle>,
}

impl Head {
    /// The save as the live types have it.
    pub fn upgrade(self, tables: Tables, limits: &Limits) -> Result<live::Snapshot, Error> {
        let mut head = live::SaveHead {
            prefabs: convert_all(self.prefabs),
            scope: if self.whole {
                live::Scope::World
            } else {
                live::Scope::Part
            },
            active_scene: self.active_scene,
            record_numbers: (0..self.objects.len() as u32).collect(),
            records: convert_all(self.objects),
            ..live::SaveHead::default()
        };
        for (number, scene) in (0..).zip(self.scenes) {
            let source = scene.source.map(codec::PrefabName::from);
            if let Some(source) = source.clone() {
                head.origins.push(live::SavedOrigin {
                    source,
                    root: None,
                    scene: Some(number),
                    is_whole: self.whole,
                    despawned: scene.despawned,
                    unpinned: Vec::new(),
                });
            }
            head.scenes.push(live::SavedScene {
                name: scene.name,
                source,
                frame: None,
            });
        }

        let state = self.state.0;
        let parts = live::SnapshotParts {
            head,
            schema: self.schema.into(),
            types: live_indices(self.types),
            state: state.clone(),
            tables,
            outside: live::Outside::default(),
        };
        let mut snapshot = live::Snapshot::new(parts, limits)?;
        snapshot.is_first_format = true;
        add_spawns(&mut snapshot, &state)?;
        Ok(snapshot)
    }
}

/// Adds an origin for each prefab that the game had spawned. This format lists those in its state,
/// and does not say which of their members were despawned.
fn add_spawns(snapshot: &mut live::Snapshot, state: &[u8]) -> Result<(), Error> {
    let rows = vec![ObjectHandle::DEAD; snapshot.entry.rows().len()];
    let state = StoredState::read(&mut snapshot.reader(state, &rows, &Unbound))?;
    let entry = &snapshot.entry;
    for (instance, _) in state.spawns {
        if instance as usize >= entry.tables.instances.len() {
            return Err(Error::damaged("the save's state is inconsistent"));
        }
        let instance = InstanceIndex::new(instance);
        let root = entry.instance(instance).row;
        snapshot.head.origins.push(live::SavedOrigin {
            source: snapshot.head.prefabs[entry.group_of(instance).prefab as usize].clone(),
            // Without its root, nothing says what GUIDs a spawn has.
            root: Some(root.map_or(Guid::default(), |root| entry.guid(root, None))),
            scene: None,
            is_whole: false,
            despawned: Vec::new(),
            unpinned: Vec::new(),
        });
    }
    Ok(())
}

impl StoredState {
    /// The live state of a save with this head, whose last origins are the spawns.
    pub fn into_live(self, head: &live::SaveHead) -> live::SavedState {
        let mut arguments = vec![Vec::new(); head.origins.len() - self.spawns.len()];
        for (_, given) in self.spawns {
            arguments.push(convert_pairs(given));
        }
        let parents = self.parents.into_iter();
        let groups = self.group_properties.into_iter();
        live::SavedState {
            parents: parents
                .map(|(row, parent)| (Row::new(row), parent))
                .collect(),
            properties: self.properties.into_iter().map(convert_pairs).collect(),
            arguments,
            changed_properties: Vec::new(),
            group_properties: groups
                .map(|(prefab, values)| (prefab.into(), convert_pairs(values)))
                .collect(),
            current_part: self.current_part,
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

impl From<SavedObject> for live::SavedObject {
    fn from(stored: SavedObject) -> Self {
        Self {
            scene: stored.scene,
            owner: stored.owner,
            prefab_type: stored.prefab_type,
            frame: None,
            changes: stored.changes.map(Into::into),
        }
    }
}

impl From<Changes> for live::Changes {
    fn from(stored: Changes) -> Self {
        let place = Aspects::PARENT | Aspects::TRANSFORM | Aspects::SCENE;
        Self {
            aspects: Aspects::TRANSFORM.only_if(stored.moved)
                | place.only_if(stored.reparented)
                | Aspects::NAME.only_if(stored.renamed)
                | Aspects::FIELDS.only_if(stored.fields),
            removed: stored.removed,
            ..Self::default()
        }
    }
}
