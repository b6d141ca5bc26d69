//! A save: one entry like a pack's, with its own schema, and the state that no pack has.

use std::sync::Arc;

use super::container::decompress;
use super::{Entry, FileKind, Outside, Properties, compress, v1};
use crate::codec::{Lookup, PrefabName, WriteLinks, decode, encode};
use crate::index::{InstanceIndex, Row};
use crate::schema::Schema;
use crate::{Error, Guid, Limits, ObjectHandle, PrefabRef, Reader, SceneValue, TypeIndex, Writer};

/// What a save knows of its scenes and objects beyond its entry.
#[derive(Default)]
pub struct SaveHead {
    /// The prefab of each group.
    pub prefabs: Vec<PrefabName>,
    /// Whether it holds a whole world.
    pub whole: bool,
    /// In the order in which they were loaded.
    pub scenes: Vec<SavedScene>,
    /// One of `scenes`.
    pub active_scene: Option<u32>,
    /// By row.
    pub objects: Vec<SavedObject>,
}

/// A scene or a layer that was loaded.
pub struct SavedScene {
    /// Its name.
    pub name: String,
    /// `None` for one that the game made.
    pub source: Option<PrefabName>,
    /// Its objects that the game had despawned.
    pub despawned: Vec<Guid>,
}

/// The fields of an object that a header has no place for.
pub struct SavedObject {
    /// Of a row without a parent: one of the head's scenes.
    pub scene: Option<u32>,
    /// The player who owns it.
    pub owner: Option<u32>,
    /// Its prefab type, if the game had set one.
    pub prefab_type: Option<String>,
    /// `None` unless it comes from a scene that was loaded.
    pub changes: Option<Changes>,
}

/// What the game did to an object of a scene. The rest follows the scene if that is rearranged.
pub struct Changes {
    /// Its transform.
    pub moved: bool,
    /// Its parent.
    pub reparented: bool,
    /// Its name.
    pub renamed: bool,
    /// Its key, tag, layer or a flag.
    pub fields: bool,
    /// The types of which it has fewer than the scene gave it.
    pub removed: Vec<String>,
}

/// The part of a save, beside the components, that holds references.
#[derive(Default)]
pub struct SavedState {
    /// The rows whose parent is not in the save, in order.
    pub parents: Vec<(Row, ObjectHandle)>,
    /// By instance.
    pub properties: Vec<Properties>,
    /// The instances that the game spawned, with their arguments.
    pub spawns: Vec<(InstanceIndex, Properties)>,
    /// The group properties that the game had set.
    pub group_properties: Vec<(PrefabName, Properties)>,
    /// The part that lookups without a holder start from.
    pub current_part: Option<ObjectHandle>,
}

impl SavedState {
    /// Its bytes, with references stored as `links` says.
    pub fn encode(self, links: &mut dyn WriteLinks) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, links);
        v1::State::from(self).write(&mut writer);
        writer.finish()?;
        Ok(bytes)
    }
}

/// A [`Snapshot`] that has not been checked.
pub struct SnapshotParts {
    /// Its scenes and objects.
    pub head: SaveHead,
    /// The types of its components.
    pub schema: Schema,
    /// The type of each column.
    pub types: Vec<TypeIndex>,
    /// An encoded [`SavedState`].
    pub state: Vec<u8>,
    /// The tables of its entry.
    pub tables: v1::Tables,
    /// For a clone: the live objects and prefabs that it refers to. A file has none.
    pub outside: Outside,
}

/// Objects taken out of a world. The numbers in its head are in range.
pub struct Snapshot {
    /// Its scenes and objects.
    pub head: SaveHead,
    /// Its hierarchy and components.
    pub entry: Entry,
    state: Vec<u8>,
    outside: Outside,
}

impl Snapshot {
    /// Checks the parts.
    pub fn new(mut parts: SnapshotParts, limits: &Limits) -> Result<Self, Error> {
        let schema_is_closed = parts.schema.is_closed();
        let head = parts.head;
        // Only a world can say which prefab a saved name means.
        let prefabs = vec![PrefabRef::NONE; head.prefabs.len()];
        let name = "the save".to_owned();
        let entry = Entry::new(
            name,
            parts.tables,
            Arc::new(parts.schema),
            parts.types,
            prefabs,
            limits,
        )?;

        let scenes = head.objects.iter().filter_map(|object| object.scene);
        let is_consistent = schema_is_closed
            && head.objects.len() == entry.rows().len()
            && scenes
                .chain(head.active_scene)
                .all(|scene| (scene as usize) < head.scenes.len())
            && entry
                .tables
                .columns
                .iter()
                .all(|column| column.values.holes.is_empty());
        if !is_consistent {
            return Err(Error::damaged("the save is inconsistent"));
        }
        Ok(Self {
            head,
            entry,
            state: parts.state,
            outside: parts.outside,
        })
    }

    /// Verifies and reads a save file's bytes.
    pub fn open(bytes: &[u8], limits: &Limits) -> Result<Self, Error> {
        let (_, mut reader) = FileKind::Save.unseal(bytes)?;
        let head: v1::Head = decode(&decompress(&mut reader, limits)?)?;
        let tables = decode(&decompress(&mut reader, limits)?)?;
        reader.finish()?;
        Self::new(head.join(tables), limits)
    }

    /// Writes a save file's bytes, and returns them with what [`open`](Self::open) makes of them.
    pub fn seal(parts: SnapshotParts) -> Result<(Vec<u8>, Self), Error> {
        let (head, tables) = v1::Head::split(parts);
        let blocks = [encode(&head), encode(&tables)];
        // What is written must open again.
        let limits = Limits::default();
        if blocks
            .iter()
            .any(|block| block.len() as u64 > limits.decompressed_size)
        {
            return Err(Error::limit("decompressed_size", limits.decompressed_size));
        }
        let blocks = blocks.map(|block| compress(&block));
        let bytes = FileKind::Save.seal(blocks.iter().map(Vec::as_slice));
        Ok((bytes, Self::new(head.join(tables), &limits)?))
    }

    /// A reader of each column, in which row n stands for `rows[n]`.
    pub fn column_readers<'a>(
        &'a self,
        rows: &'a [ObjectHandle],
        lookup: &'a dyn Lookup,
    ) -> Vec<Reader<'a>> {
        let columns = self.entry.tables.columns.iter();
        columns
            .map(|column| self.reader(&column.values.bytes, rows, lookup))
            .collect()
    }

    /// Its state, in which row n stands for `rows[n]`.
    pub fn state(&self, rows: &[ObjectHandle], lookup: &dyn Lookup) -> Result<SavedState, Error> {
        v1::State::read(&mut self.reader(&self.state, rows, lookup))?.into_live(&self.entry)
    }

    fn reader<'a>(
        &'a self,
        bytes: &'a [u8],
        rows: &'a [ObjectHandle],
        lookup: &'a dyn Lookup,
    ) -> Reader<'a> {
        let mut links = self.outside.add_to(self.entry.links(rows));
        links.lookup = lookup;
        Reader::new(bytes, links)
    }
}
