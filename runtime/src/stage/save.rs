//! The save format: one entry like a pack's, with its own schema, and the state that no pack has.

use std::path::Path;
use std::sync::Arc;

use super::ledger::Properties;
use crate::{Error, Guid, Limits, ObjectHandle, PrefabRef, Reader, SceneValue, TypeIndex};
use scenebake_core::codec::{Bytes, Lookup, PrefabName, decode, encode};
use scenebake_core::file::{Durability, Replacement};
use scenebake_core::format::{Entry, FileKind, Outside, Tables, compress, decompress};
use scenebake_core::schema::Schema;

/// A save's first block. The entry's tables follow.
#[derive(SceneValue, Default)]
pub(crate) struct Head {
    pub schema: Schema,
    /// The type of each column.
    pub types: Vec<TypeIndex>,
    /// The prefab of each group.
    pub prefabs: Vec<PrefabName>,
    /// Whether it holds a whole world.
    pub whole: bool,
    pub scenes: Vec<SavedScene>,
    pub active_scene: Option<u32>,
    /// By row.
    pub objects: Vec<SavedObject>,
    /// An encoded [`SavedState`], which holds references.
    pub state: Bytes,
}

#[derive(SceneValue)]
pub(crate) struct SavedScene {
    pub name: String,
    pub source: Option<PrefabName>,
    /// Its objects that the game had despawned.
    pub despawned: Vec<Guid>,
}

#[derive(SceneValue, Default)]
pub(crate) struct SavedObject {
    /// Of a row without a parent.
    pub scene: Option<u32>,
    pub owner: Option<u32>,
    pub prefab_type: Option<String>,
    /// `None` unless it comes from a scene that was loaded.
    pub changes: Option<Changes>,
}

/// What the game did to an object of a scene. The rest follows the scene if that is rearranged.
#[derive(SceneValue, Default)]
pub(crate) struct Changes {
    pub moved: bool,
    pub reparented: bool,
    pub renamed: bool,
    /// Its key, tag, layer or a flag.
    pub fields: bool,
    /// The types of which it has fewer than the scene gave it.
    pub removed: Vec<String>,
}

#[derive(SceneValue, Default)]
pub(crate) struct SavedState {
    /// The rows whose parent is not in the save, in order.
    pub parents: Vec<(u32, ObjectHandle)>,
    /// By instance.
    pub properties: Vec<Properties>,
    /// The instances that the game spawned, with their arguments.
    pub spawns: Vec<(u32, Properties)>,
    pub group_properties: Vec<(PrefabName, Properties)>,
    pub current_part: Option<ObjectHandle>,
}

/// Objects taken out of a world.
pub(crate) struct Snapshot {
    pub head: Head,
    pub entry: Entry,
    /// For a clone: the live objects and prefabs that it refers to.
    pub outside: Outside,
}

impl Snapshot {
    pub fn new(
        mut head: Head,
        tables: Tables,
        outside: Outside,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let schema_is_closed = head.schema.is_closed();
        let (schema, types) = (
            Arc::new(std::mem::take(&mut head.schema)),
            std::mem::take(&mut head.types),
        );
        let prefabs = vec![PrefabRef::NONE; head.prefabs.len()];
        let entry = Entry::new(
            "the save".to_owned(),
            tables,
            schema,
            types,
            prefabs,
            limits,
        )?;
        let scenes = head
            .objects
            .iter()
            .filter_map(|object| object.scene)
            .chain(head.active_scene);
        let consistent = schema_is_closed
            && head.objects.len() == entry.rows.len()
            && scenes
                .max()
                .is_none_or(|scene| (scene as usize) < head.scenes.len())
            && entry
                .tables
                .columns
                .iter()
                .all(|column| column.values.holes.is_empty());
        if consistent {
            Ok(Self {
                head,
                entry,
                outside,
            })
        } else {
            Err(Error::damaged("the save is inconsistent"))
        }
    }

    /// A reader of some of its bytes, in which row n stands for `rows[n]`.
    pub fn reader<'a>(
        &'a self,
        bytes: &'a [u8],
        rows: &'a [ObjectHandle],
        lookup: &'a dyn Lookup,
    ) -> Reader<'a> {
        let mut links = self.outside.add_to(self.entry.links(rows));
        links.lookup = lookup;
        Reader::new(bytes, links)
    }

    pub fn state(&self, rows: &[ObjectHandle], lookup: &dyn Lookup) -> Result<SavedState, Error> {
        let state = SavedState::read(&mut self.reader(&self.head.state.0, rows, lookup))?;
        let instances = self.entry.tables.instances.len();
        let consistent = state.properties.len() == instances
            && state
                .spawns
                .iter()
                .all(|(instance, _)| (*instance as usize) < instances)
            && state.parents.is_sorted_by(|a, b| a.0 < b.0)
            && state
                .parents
                .last()
                .is_none_or(|(row, _)| *row < self.entry.len());
        if consistent {
            Ok(state)
        } else {
            Err(Error::damaged("the save's state is inconsistent"))
        }
    }
}

/// A saved world, or a part of one. It holds every field by name and every object by GUID, so it outlives new versions
/// of the game and of its packs.
#[derive(Clone)]
pub struct Save {
    bytes: Vec<u8>,
    pub(crate) snapshot: Arc<Snapshot>,
}

impl Save {
    pub(super) fn new(head: Head, tables: Tables) -> Result<Self, Error> {
        let blocks = [encode(&head), encode(&tables)];
        // What is written must open again.
        let limits = Limits::default();
        if blocks
            .iter()
            .any(|block| block.len() as u64 > limits.decompressed_size)
        {
            return Err(Error::limit("decompressed_size", limits.decompressed_size));
        }
        let bytes = FileKind::Save.seal(
            blocks
                .map(|block| compress(&block))
                .iter()
                .map(Vec::as_slice),
        );
        Ok(Self {
            bytes,
            snapshot: Snapshot::new(head, tables, Outside::default(), &limits)?.into(),
        })
    }

    /// Checks the bytes of a save.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::with_limits(bytes, Limits::default())
    }

    /// Like [`from_bytes`](Self::from_bytes), with other limits than the default ones.
    pub fn with_limits(bytes: impl Into<Vec<u8>>, limits: Limits) -> Result<Self, Error> {
        let bytes = bytes.into();
        let (_, mut reader) = FileKind::Save.unseal(&bytes)?;
        let head = decode(&decompress(&mut reader, &limits)?)?;
        let tables = decode(&decompress(&mut reader, &limits)?)?;
        reader.finish()?;
        Ok(Self {
            snapshot: Snapshot::new(head, tables, Outside::default(), &limits)?.into(),
            bytes,
        })
    }

    /// Reads a save file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_bytes(std::fs::read(path).map_err(|cause| Error::io(path, cause))?)
    }

    /// Writes a save file. Whatever happens meanwhile, the file is either the old save or the new one.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let staged = Replacement::stage(path, &self.bytes, Durability::Synced);
        staged
            .and_then(Replacement::commit)
            .map_err(|cause| Error::io(path, cause))
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The names of the scenes and layers that its objects were in, in the order in which they were loaded.
    pub fn scenes(&self) -> impl Iterator<Item = &str> {
        self.snapshot
            .head
            .scenes
            .iter()
            .map(|scene| scene.name.as_str())
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Save")
            .field("objects", &self.snapshot.entry.len())
            .field("bytes", &self.bytes.len())
            .finish()
    }
}
