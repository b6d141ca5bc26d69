//! A save: one entry like a pack's, with its own schema, and the state that no pack has.

use std::sync::Arc;

use super::container::{Unsealed, decompress};
use super::{
    Changes, Entry, FileKind, History, Likeness, Outside, Properties, SavedAsset, SavedOrigin,
    compress, v1, v2, v3,
};
use crate::codec::{Lookup, PrefabName, WriteLinks, decode, encode};
use crate::index::Row;
use crate::schema::Schema;
use crate::{
    Error, Limits, ObjectHandle, PrefabRef, Reader, SceneValue, Transform, TypeIndex, Writer,
};

/// How much of a world a save speaks for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// All of it.
    World,
    /// All of some scenes, but for what is persistent.
    Scenes,
    /// The objects and the resources that it holds.
    #[default]
    Part,
}

/// What a save knows of its scenes and objects beyond its entry.
#[derive(Default)]
pub struct SaveHead {
    /// The prefab of each group.
    pub prefabs: Vec<PrefabName>,
    /// What it speaks for.
    pub scope: Scope,
    /// Whether it holds only how the objects that have an origin differ from it.
    pub is_changes: bool,
    /// In the order in which they were loaded.
    pub scenes: Vec<SavedScene>,
    /// One of `scenes`.
    pub active_scene: Option<u32>,
    /// Objects that are alike share one.
    pub records: Vec<SavedObject>,
    /// By row: one of `records`.
    pub record_numbers: Vec<u32>,
    /// Where its objects come from.
    pub origins: Vec<SavedOrigin>,
    /// An engine's resources: each one's type, and its encoded value.
    pub resources: Vec<(TypeIndex, Vec<u8>)>,
    /// The names of the resources that saves hold, and that the world did not have.
    pub absent_resources: Vec<String>,
    /// The resources that its scenes set: in a save of changes, those that the game has changed.
    pub scene_resources: Vec<SavedResource>,
    /// What was lost as it was made.
    pub losses: Vec<SavedLoss>,
    /// The rest.
    pub history: History,
    /// Encoded [`SavedAsset`]s, of which each names only earlier ones. It is empty if there are none.
    pub assets: Vec<u8>,
}

/// A scene or a layer that was loaded.
pub struct SavedScene {
    /// Its name.
    pub name: String,
    /// `None` for one that the game made.
    pub source: Option<PrefabName>,
    /// Where it was loaded to, unless that was the origin or under an object.
    pub frame: Option<Transform>,
}

/// A resource that a scene sets.
pub struct SavedResource {
    /// One of the head's scenes.
    pub scene: u32,
    /// Its type.
    pub ty: TypeIndex,
    /// In a save of changes: what the scene gave it, encoded.
    pub base: Option<Vec<u8>>,
    /// `None` if the game has removed it.
    pub value: Option<Vec<u8>>,
}

/// The fields of an object that a header has no place for.
pub struct SavedObject {
    /// Of a row without a parent: one of the head's scenes.
    pub scene: Option<u32>,
    /// The player who owns it.
    pub owner: Option<u32>,
    /// Its prefab type, if the game had set one.
    pub prefab_type: Option<String>,
    /// Where its parent was in the world, if that is not in the save.
    pub frame: Option<Transform>,
    /// `None` if the save holds all of it.
    pub changes: Option<Changes>,
}

/// Something that the game had changed, and that the save could not hold.
#[derive(Clone)]
pub struct SavedLoss {
    /// The object's row.
    pub row: Option<u32>,
    /// The component's name.
    pub component: String,
    /// Why not.
    pub problem: String,
}

/// The part of a save, beside the components, that holds references.
#[derive(Default)]
pub struct SavedState {
    /// The rows whose parent is not in the save, in order.
    pub parents: Vec<(Row, ObjectHandle)>,
    /// By instance.
    pub properties: Vec<Properties>,
    /// By origin: what a spawn was given. Then by variant: what the `With` gave its prefab.
    pub arguments: Vec<Properties>,
    /// In a save of changes: the properties that the game has set, by their instantiator.
    pub changed_properties: Vec<(Row, Properties)>,
    /// The group properties that the game had set.
    pub group_properties: Vec<(PrefabName, Properties)>,
    /// The part that lookups without a holder start from.
    pub current_part: Option<ObjectHandle>,
}

impl SaveHead {
    /// What it has of a row's object.
    #[inline]
    pub fn object(&self, row: Row) -> &SavedObject {
        &self.records[self.record_numbers[row.place()] as usize]
    }

    /// Whether its numbers are in range.
    fn fits(&self, entry: &Entry) -> bool {
        let is_scene = |scene: Option<u32>| scene.is_none_or(|n| (n as usize) < self.scenes.len());
        let is_origin =
            |origin: Option<u32>| origin.is_none_or(|n| (n as usize) < self.origins.len());
        let is_type = |ty: TypeIndex| (ty.0 as usize) < entry.schema.types.len();
        let record_fits = |record: &SavedObject| {
            is_scene(record.scene)
                && is_origin(record.changes.as_ref().and_then(|changes| changes.origin))
        };
        let row_fits = |row| {
            let changes = self.object(row).changes.as_ref();
            changes.is_none_or(|changes| Self::changes_fit(changes, entry.layout(row)))
        };
        let History {
            nested_scenes,
            variants,
            ..
        } = &self.history;
        self.record_numbers.len() == entry.rows().len()
            && self
                .record_numbers
                .iter()
                .all(|&number| (number as usize) < self.records.len())
            && self.records.iter().all(record_fits)
            && is_scene(self.active_scene)
            && self.origins.iter().all(|origin| is_scene(origin.scene))
            && self.resources.iter().all(|&(ty, _)| is_type(ty))
            && self
                .scene_resources
                .iter()
                .all(|resource| is_type(resource.ty) && is_scene(Some(resource.scene)))
            && nested_scenes
                .iter()
                .all(|nested| is_scene(Some(nested.scene)))
            && variants
                .iter()
                .all(|variant| is_origin(Some(variant.origin)))
            && self
                .losses
                .iter()
                .all(|loss| loss.row < Some(entry.row_count()))
            && (!self.is_changes || entry.rows().all(row_fits))
    }

    fn changes_fit(changes: &Changes, layout: &[u32]) -> bool {
        let mut columns = layout.iter();
        for changed in &changes.components {
            let column = columns.next();
            if column.is_none() || (changed.has_base && columns.next() != column) {
                return false;
            }
        }
        columns.next().is_none() && changes.origin.is_some()
    }
}

/// Finds nothing.
pub struct Unbound;

impl Lookup for Unbound {
    fn object(&self, _: crate::Guid) -> Result<ObjectHandle, crate::ReadError> {
        Ok(ObjectHandle::DEAD)
    }

    fn prefab(&self, _: PrefabName) -> Result<PrefabRef, crate::ReadError> {
        Ok(PrefabRef::NONE)
    }
}

impl SavedState {
    /// Whether its numbers are in range.
    fn fits(&self, snapshot: &Snapshot) -> bool {
        let entry = &snapshot.entry;
        let is_row = |row: &Row| row.get() < entry.row_count();
        let variants = snapshot.head.history.variants.len();
        self.properties.len() == entry.tables.instances.len()
            && self.arguments.len() == snapshot.head.origins.len() + variants
            && self.parents.is_sorted_by(|(a, _), (b, _)| a < b)
            && self.parents.iter().all(|(row, _)| is_row(row))
            && self.changed_properties.iter().all(|(row, _)| is_row(row))
    }

    /// Its bytes, with references stored as `links` says.
    pub fn encode(self, links: &mut dyn WriteLinks) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, links);
        v2::StoredState::from(self).write(&mut writer);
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
    pub tables: v3::Tables,
    /// For a clone: the live objects and prefabs that it refers to. A file has none.
    pub outside: Outside,
}

/// Objects taken out of a world. The numbers in its head are in range.
pub struct Snapshot {
    /// Its scenes and objects.
    pub head: SaveHead,
    /// Its hierarchy and components.
    pub entry: Entry,
    /// What it was opened with.
    pub limits: Limits,
    state: Vec<u8>,
    /// Which format its state is in.
    pub(super) is_first_format: bool,
    outside: Outside,
}

impl Snapshot {
    /// Checks the parts.
    pub fn new(mut parts: SnapshotParts, limits: &Limits) -> Result<Self, Error> {
        let schema_is_closed = parts.schema.is_closed();
        // Its columns are read in scene order, and it has no parameters.
        let is_plain = parts.tables.batches.is_empty() && parts.tables.open_fields.is_empty();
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

        let has_holes = |column: &super::EntryColumn| !column.values.holes.is_empty();
        let is_consistent = schema_is_closed
            && is_plain
            && head.fits(&entry)
            && !entry.tables.columns.iter().any(has_holes);
        if !is_consistent {
            return Err(Error::damaged("the save is inconsistent"));
        }
        Ok(Self {
            head,
            entry,
            limits: *limits,
            state: parts.state,
            is_first_format: false,
            outside: parts.outside,
        })
    }

    /// Verifies and reads a save file's bytes.
    pub fn open(bytes: &[u8], limits: &Limits) -> Result<Self, Error> {
        let Unsealed {
            version,
            mut reader,
            ..
        } = FileKind::Save.unseal(bytes)?;
        let head = decompress(&mut reader, limits)?;
        let block = decompress(&mut reader, limits)?;
        reader.finish()?;
        if version == 1 {
            let tables = decode::<v1::Tables>(&block)?.upgrade()?;
            return decode::<v1::Head>(&head)?.upgrade(tables, limits);
        }
        let tables = v3::Block::read(&block, &[], limits)?;
        let parts = match version {
            2 => decode::<v2::Head>(&head)?.join(tables),
            _ => decode::<v3::Head>(&head)?.join(tables)?,
        };
        Self::new(parts, limits)
    }

    /// A save file's bytes.
    pub fn seal(parts: SnapshotParts) -> Result<Vec<u8>, Error> {
        // What is written must open again.
        let limits = Limits::default();
        if u64::from(parts.tables.row_count) > limits.objects {
            return Err(Error::limit("objects", limits.objects));
        }
        let (head, tables) = v3::Head::split(parts);
        let blocks = [encode(&head), v3::Block::write(&tables)];
        if blocks
            .iter()
            .any(|block| block.len() as u64 > limits.decompressed_size)
        {
            return Err(Error::limit("decompressed_size", limits.decompressed_size));
        }
        let blocks = blocks.map(|block| compress(&block));
        Ok(FileKind::Save.seal(super::FORMAT_VERSION, blocks.iter().map(Vec::as_slice)))
    }

    /// How a row's object stood among its namesakes in its source, if the save says.
    pub fn likeness(&self, row: Row) -> Option<Likeness> {
        let mut likeness = self.head.object(row).changes.as_ref()?.likeness?;
        if likeness.mark == 0 {
            likeness.mark = self.entry.mark(row);
        }
        Some(likeness)
    }

    /// Its assets, with the references in them as `lookup` finds them.
    pub fn assets(&self, lookup: &dyn Lookup) -> Result<Vec<SavedAsset>, Error> {
        if self.head.assets.is_empty() {
            return Ok(Vec::new());
        }
        Ok(v3::read_assets(&mut self.reader(
            &self.head.assets,
            &[],
            lookup,
        ))?)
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
        let mut reader = self.reader(&self.state, rows, lookup);
        let state = if self.is_first_format {
            v1::StoredState::read(&mut reader)?.into_live(&self.head)
        } else {
            v2::StoredState::read(&mut reader)?.into()
        };
        if !state.fits(self) {
            return Err(Error::damaged("the save's state is inconsistent"));
        }
        Ok(state)
    }

    /// Its state with every reference dead, for what does not depend on them.
    pub fn unbound_state(&self) -> Result<SavedState, Error> {
        self.state(&vec![ObjectHandle::DEAD; self.entry.rows().len()], &Unbound)
    }

    /// A reader of bytes that it holds, in which row n stands for `rows[n]`.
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
}
