//! A decoded entry: its tables, checked once, and what is derived from them.

use std::iter::successors;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::batches::Batches;
use super::guids::{CopyGuids, RowGuids};
use super::open_fields::Argued;
use super::{
    Batch, BatchRow, ChildRows, EntryGroup, EntryInstance, Header, Properties, RowValues, Run,
    Tables, v3,
};
use crate::codec::{ReadLinks, StoredObject, put_varint};
use crate::index::{InstanceIndex, Row, StringIndex};
use crate::schema::{Schema, difference};
use crate::sorting;
use crate::transform::Pose;
use crate::value::Dynamic;
use crate::{Error, Limits, ObjectHandle, PrefabRef, Reader, TypeIndex};

/// The objects of a prefab, a scene or a save. Every index in it is in range; values are checked
/// as they are read.
pub struct Entry {
    baked: Arc<BakedEntry>,
    /// What its prefab numbers stand for. Those of a save depend on the world that loads it.
    pub prefabs: Arc<[PrefabRef]>,
    /// Empty but for a spawn whose arguments reach objects' own fields.
    pub(super) argued: Argued,
    /// Set if it is a copy of a scene.
    pub(super) copy: Option<Arc<CopyGuids>>,
}

impl std::ops::Deref for Entry {
    type Target = BakedEntry;

    #[inline]
    fn deref(&self) -> &BakedEntry {
        &self.baked
    }
}

/// What all spawns of an entry share.
pub struct BakedEntry {
    /// What messages call it.
    pub name: String,
    /// What was stored.
    pub tables: Tables,
    /// The types of its pack or save.
    pub schema: Arc<Schema>,
    /// What its type numbers stand for.
    types: Vec<TypeIndex>,
    /// By row.
    objects: Vec<EntryObject>,
    batches: Batches,
    pub(super) derivations: v3::Derivations,
    /// By row, with [`NONE`](super::NONE) for most. Lookups need it, and must not allocate.
    instantiating: Vec<u32>,
    keyed: Vec<Row>,
    has_persistent: bool,
    /// The most bytes that it may expand to.
    pub(crate) limit: u64,
    /// The most bytes that a load of it may take.
    pub memory_limit: u64,
    children: OnceLock<ChildRows>,
    pub(super) row_guids: RowGuids,
    by_name: OnceLock<HashMap<Arc<str>, Vec<Row>>>,
    member_ranges: OnceLock<Vec<Range<u32>>>,
    pub(super) families: super::guids::Families,
}

/// One object. A parent comes before its children.
#[derive(Clone, Copy)]
pub(crate) struct EntryObject {
    pub parent: Option<Row>,
    pub header: u32,
    pub instance: Option<InstanceIndex>,
}

impl Entry {
    /// Checks stored tables, and makes them live.
    pub fn new(
        name: String,
        mut stored: v3::Tables,
        schema: Arc<Schema>,
        types: Vec<TypeIndex>,
        prefabs: Vec<PrefabRef>,
        limits: &Limits,
    ) -> Result<Self, Error> {
        if u64::from(stored.row_count) > limits.objects {
            return Err(Error::limit("objects", limits.objects));
        }
        let types_fit = types.iter().all(|ty| (ty.0 as usize) < schema.types.len());
        if !types_fit || !stored.indices_fit(types.len(), prefabs.len()) {
            return Err(Error::damaged("an index out of range"));
        }
        let mut rows = v3::Rows::read(&stored)?;
        let stored_batches = std::mem::take(&mut stored.batches);
        let tables = stored.into_live();
        let batches = Batches::new(&tables, stored_batches, &mut rows, limits)?;
        let objects = rows.objects;
        check_instantiators(&tables, &objects)?;
        let baked = BakedEntry {
            batches,
            derivations: rows.derivations,
            instantiating: instantiating(&tables, objects.len()),
            keyed: keyed(&tables, &objects)?,
            has_persistent: tables.headers.iter().any(|header| header.persistent),
            limit: limits.decompressed_size,
            memory_limit: limits.memory,
            name,
            tables,
            schema,
            types,
            objects,
            children: OnceLock::new(),
            row_guids: RowGuids::default(),
            by_name: OnceLock::new(),
            member_ranges: OnceLock::new(),
            families: Default::default(),
        };
        let entry = Self {
            baked: baked.into(),
            prefabs: prefabs.into(),
            argued: Argued::default(),
            copy: None,
        };
        if entry.unmoved_tree_has_cycle() {
            return Err(Error::damaged("objects are each other's parents"));
        }
        Ok(entry)
    }

    /// The same entry for a spawn with other arguments.
    pub(super) fn sharing(&self, argued: Argued) -> Self {
        Self {
            baked: self.baked.clone(),
            prefabs: self.prefabs.clone(),
            argued,
            copy: self.copy.clone(),
        }
    }

    /// The same entry, with other prefabs for its numbers.
    pub fn with_prefabs(&self, prefabs: Vec<PrefabRef>) -> Self {
        assert_eq!(prefabs.len(), self.prefabs.len());
        Self {
            prefabs: prefabs.into(),
            ..self.sharing(Argued::default())
        }
    }

    /// How many objects there are.
    #[inline]
    pub fn row_count(&self) -> u32 {
        self.objects.len() as u32
    }

    /// The rows, in scene order.
    #[inline]
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row> + ExactSizeIterator + Clone + use<> {
        Row::all(self.objects.len())
    }

    /// A row's own fields.
    #[inline]
    pub fn header(&self, row: Row) -> &Header {
        self.header_numbered(row, self.header_number(row))
    }

    /// A row, with its parent and its own fields.
    #[inline]
    pub fn row(&self, row: Row) -> BatchRow<'_> {
        BatchRow {
            row,
            parent: self.parent(row),
            header: self.header(row),
        }
    }

    /// Like [`header`](Self::header), for a caller that knows the row's [number](Self::header_number).
    #[inline]
    pub(super) fn header_numbered(&self, row: Row, number: usize) -> &Header {
        let argued = &self.argued.headers;
        if !argued.is_empty()
            && let Ok(found) = argued.binary_search_by_key(&row, |&(row, _)| row)
        {
            return &argued[found].1;
        }
        &self.tables.headers[number]
    }

    /// A row's own fields as the defaults of the parameters give them.
    #[inline]
    pub(super) fn baked_header(&self, row: Row) -> &Header {
        &self.tables.headers[self.objects[row.place()].header as usize]
    }

    /// The place of a row's header among the baked ones.
    #[inline]
    pub(super) fn header_number(&self, row: Row) -> usize {
        self.objects[row.place()].header as usize
    }

    /// A row's parent, which is an earlier row.
    #[inline]
    pub fn parent(&self, row: Row) -> Option<Row> {
        self.objects[row.place()].parent
    }

    /// The children of every row.
    #[inline]
    pub fn children(&self) -> &ChildRows {
        self.children.get_or_init(|| ChildRows::new(&self.objects))
    }

    /// A row, then its parent, and so on.
    pub fn lineage(&self, row: Row) -> impl Iterator<Item = Row> {
        successors(Some(row), |&row| self.parent(row))
    }

    /// The rows without a parent.
    pub fn tops(&self) -> impl Iterator<Item = Row> {
        self.rows().filter(|&row| self.parent(row).is_none())
    }

    /// One of its strings.
    #[inline]
    pub fn text(&self, index: StringIndex) -> &Arc<str> {
        let baked = &self.tables.strings;
        baked
            .get(index.place())
            .unwrap_or_else(|| &self.argued.strings[index.place() - baked.len()])
    }

    /// A row's name.
    #[inline]
    pub fn name_of(&self, row: Row) -> &Arc<str> {
        self.text(self.baked_header(row).name)
    }

    /// A row's global key, or empty.
    #[inline]
    pub fn key_of(&self, row: Row) -> &Arc<str> {
        self.text(self.header(row).key)
    }

    /// Which of the layouts a row has.
    #[inline]
    pub fn layout_number(&self, row: Row) -> usize {
        self.baked_header(row).layout as usize
    }

    /// The columns of a row's components, in order.
    #[inline]
    pub fn layout(&self, row: Row) -> &[u32] {
        &self.tables.layouts[self.layout_number(row)]
    }

    /// For each value in a column, the number of its row, as a [`Reader`] takes it.
    #[inline]
    pub fn holders(&self, column: usize) -> &[u32] {
        self.batches.holders(column)
    }

    /// How a column's values are stored. The runs follow each other, and cover them all.
    #[inline]
    pub fn runs(&self, column: usize) -> &[Run] {
        self.batches.runs(column)
    }

    /// All rows, in batches. A row's parent is in an earlier batch, unless the entry is forged.
    #[inline]
    pub fn batches(&self) -> impl Iterator<Item = Batch<'_>> {
        self.batches.iter(self)
    }

    /// The numbers of all rows, in the order in which each column has their values.
    #[inline]
    pub fn stored_order(&self) -> &[u32] {
        self.batches.order()
    }

    /// Where a row's components are in the columns.
    #[inline]
    pub fn values_of(&self, row: Row) -> RowValues<'_> {
        self.batches.locator()(row, self.layout(row))
    }

    /// Some rows in scene order, each with its values. It is quicker than asking for each.
    #[inline]
    pub fn rows_in(
        &self,
        places: Range<usize>,
    ) -> impl Iterator<Item = (BatchRow<'_>, RowValues<'_>)> {
        let (headers, layouts) = (&self.tables.headers[..], &self.tables.layouts[..]);
        let (locate, is_argued) = (self.batches.locator(), !self.argued.headers.is_empty());
        places
            .clone()
            .zip(&self.objects[places])
            .map(move |(place, object)| {
                let row = Row::at(place);
                let header = if is_argued {
                    self.header(row)
                } else {
                    &headers[object.header as usize]
                };
                let stored = BatchRow {
                    row,
                    parent: object.parent,
                    header,
                };
                (stored, locate(row, &layouts[header.layout as usize]))
            })
    }

    /// What one of its type numbers stands for.
    #[inline]
    pub fn ty(&self, index: u32) -> TypeIndex {
        self.types[index as usize]
    }

    /// Whether each of its type numbers stands for what it does in another entry.
    pub fn has_types_of(&self, other: &Entry) -> bool {
        let is_same = |(&ours, &theirs)| {
            difference(&self.schema, ours, &other.schema, theirs).is_none()
                && self.schema.spell(ours) == other.schema.spell(theirs)
        };
        self.types.len() == other.types.len() && self.types.iter().zip(&other.types).all(is_same)
    }

    /// The type of a column's values.
    pub fn column_type(&self, column: u32) -> TypeIndex {
        self.ty(self.tables.columns[column as usize].ty)
    }

    /// Whether any object survives a scene change.
    #[inline]
    pub fn has_persistent(&self) -> bool {
        self.has_persistent
    }

    /// A row's pose within the entry.
    pub fn pose(&self, row: Row) -> Pose {
        self.lineage(row).fold(Pose::IDENTITY, |inner, outer| {
            Pose::from(self.header(outer).transform) * inner
        })
    }

    /// A row's parent before `attach` moved it.
    pub fn unmoved_parent(&self, row: Row) -> Option<Row> {
        let moved = &self.tables.moved;
        let Ok(found) = moved.binary_search_by_key(&row, |&(row, _)| row) else {
            return self.parent(row);
        };
        let (_, parent) = moved[found];
        parent
    }

    /// Only a moved row can have a later parent, so every cycle goes through one.
    fn unmoved_tree_has_cycle(&self) -> bool {
        if self.tables.moved.is_empty() {
            return false;
        }
        let mut reached_from = vec![None; self.objects.len()];
        for &(start, _) in &self.tables.moved {
            for row in successors(Some(start), |&row| self.unmoved_parent(row)) {
                match reached_from[row.place()] {
                    None => reached_from[row.place()] = Some(start),
                    Some(earlier) if earlier == start => return true,
                    // An earlier walk went on from here, and ended.
                    Some(_) => break,
                }
            }
        }
        false
    }

    /// The rows with a name, in order.
    pub fn named(&self, name: &str) -> &[Row] {
        let index = self.by_name.get_or_init(|| {
            let mut index = HashMap::<_, Vec<Row>>::default();
            for row in self.rows() {
                index
                    .entry(self.name_of(row).clone())
                    .or_default()
                    .push(row);
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// The rows that have a key, sorted by it.
    #[inline]
    pub fn keyed(&self) -> &[Row] {
        self.argued.keyed.as_ref().unwrap_or(&self.keyed)
    }

    pub(super) fn baked_keyed(&self) -> &[Row] {
        &self.keyed
    }

    /// The row with a key.
    pub fn with_key(&self, key: &str) -> Option<Row> {
        let found = self
            .keyed()
            .binary_search_by(|&row| (**self.key_of(row)).cmp(key));
        Some(self.keyed()[found.ok()?])
    }

    /// The row with a label.
    pub fn labelled(&self, label: &str) -> Option<Row> {
        let labels = &self.tables.labels;
        let found = labels.binary_search_by(|&(text, _)| (**self.text(text)).cmp(label));
        let (_, row) = labels[found.ok()?];
        Some(row)
    }

    /// The innermost instance that a row is a member of.
    #[inline]
    pub fn member_of(&self, row: Row) -> Option<InstanceIndex> {
        self.objects[row.place()].instance
    }

    /// The instance whose root a row is.
    #[inline]
    pub fn instantiating(&self, row: Row) -> Option<InstanceIndex> {
        let index = *self.instantiating.get(row.place())?;
        (index != super::NONE).then(|| InstanceIndex::new(index))
    }

    /// One of its instances.
    #[inline]
    pub fn instance(&self, instance: InstanceIndex) -> &EntryInstance {
        &self.tables.instances[instance.place()]
    }

    /// The prefab of one of its instances.
    pub fn group_of(&self, instance: InstanceIndex) -> &EntryGroup {
        &self.tables.groups[self.instance(instance).group as usize]
    }

    /// An instance, then the one that made its instantiator, and so on.
    pub fn instances_from(
        &self,
        instance: Option<InstanceIndex>,
    ) -> impl Iterator<Item = InstanceIndex> {
        successors(instance, |&instance| self.instance(instance).outer)
    }

    /// The places of rows among which are all members of an instance, and of those nested in it.
    pub fn member_range(&self, instance: InstanceIndex) -> Range<usize> {
        let ranges = self.member_ranges.get_or_init(|| self.find_member_ranges());
        let range = &ranges[instance.place()];
        range.start as usize..range.end as usize
    }

    fn find_member_ranges(&self) -> Vec<Range<u32>> {
        let mut ranges = vec![0..0; self.tables.instances.len()];
        for row in self.rows() {
            if let Some(instance) = self.member_of(row) {
                widen(&mut ranges[instance.place()], row.get()..row.get() + 1);
            }
        }
        // Inner instances come later, so each range is complete before it widens the outer one.
        for (index, instance) in self.tables.instances.iter().enumerate().rev() {
            if let Some(outer) = instance.outer {
                let inner = ranges[index].clone();
                widen(&mut ranges[outer.place()], inner);
            }
        }
        ranges
    }

    /// Where an instance's properties are in their stream.
    pub fn property_bytes(&self, instance: InstanceIndex) -> Range<usize> {
        let previous = self.tables.instances[..instance.place()].last();
        let start = previous.map_or(0, |previous| previous.properties_end);
        start as usize..self.instance(instance).properties_end as usize
    }

    /// A prefab's group properties, as it was baked.
    pub fn group_properties(&self) -> Result<Properties, Error> {
        let mut properties = Vec::new();
        for (name, bytes) in &self.tables.group_properties {
            let mut reader = Reader::new(bytes, self.links(&[]));
            let Some(ty) = reader.read_type()? else {
                return Err(Error::damaged("a group property without a type"));
            };
            let value = Dynamic::new(&self.schema).read(ty, &mut reader)?;
            properties.push((self.text(*name).to_string(), value));
        }
        Ok(properties)
    }

    /// Reads a value that needs nothing of a spawn: that of data, or a resource. Row n stands for `rows[n]`.
    pub fn read_alone<T>(
        &self,
        column: &super::EntryColumn,
        rows: &[ObjectHandle],
        assets: &dyn crate::assets::AssetLinks,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, crate::ReadError>,
    ) -> Result<T, Error> {
        let read_whole = || {
            let bytes = super::Fills::default().filled(self, &column.values)?;
            let reader = &mut Reader::new(
                &bytes,
                ReadLinks {
                    assets,
                    ..self.links(rows)
                },
            );
            let value = read(reader)?;
            reader.finish()?;
            Ok(value)
        };
        read_whole().map_err(|error: Error| {
            error.within(format_args!(
                "`{}`, `{}`",
                self.name,
                self.schema.spell(self.ty(column.ty))
            ))
        })
    }

    /// Appends one of its shared lists, encoded as a list of references.
    pub(crate) fn put_list(&self, list: u32, out: &mut Vec<u8>) {
        let rows = &self.tables.lists[list as usize];
        put_varint(out, rows.len() as u64);
        for row in rows {
            StoredObject::Row(row.get()).put(out);
        }
    }

    /// What a reader of its values needs, if row n stands for `rows[n]`.
    pub fn links<'a>(&'a self, rows: &'a [ObjectHandle]) -> ReadLinks<'a> {
        ReadLinks {
            strings: &self.tables.strings,
            rows,
            prefabs: &self.prefabs,
            types: &self.types,
            schema: Some(&self.schema),
            limit: self.limit,
            memory: self.memory_limit,
            ..ReadLinks::NONE
        }
    }
}

fn widen(range: &mut Range<u32>, by: Range<u32>) {
    if range.start == range.end {
        *range = by;
    } else if !by.is_empty() {
        *range = range.start.min(by.start)..range.end.max(by.end);
    }
}

fn check_instantiators(tables: &Tables, objects: &[EntryObject]) -> Result<(), Error> {
    let mut is_taken = vec![false; objects.len()];
    for instance in &tables.instances {
        let Some(row) = instance.row else {
            continue;
        };
        let was_taken = std::mem::replace(&mut is_taken[row.place()], true);
        if was_taken || objects[row.place()].instance != instance.outer {
            return Err(Error::damaged(
                "an instance disagrees with its instantiator",
            ));
        }
    }
    Ok(())
}

fn keyed(tables: &Tables, objects: &[EntryObject]) -> Result<Vec<Row>, Error> {
    // The first string is the empty one. There are often far fewer headers than rows.
    if tables
        .headers
        .iter()
        .all(|header| header.key == StringIndex::FIRST)
    {
        return Ok(Vec::new());
    }
    let key = |row: Row| {
        let header = &tables.headers[objects[row.place()].header as usize];
        &tables.strings[header.key.place()]
    };
    let mut keyed: Vec<_> = Row::all(objects.len())
        .filter(|&row| !key(row).is_empty())
        .collect();
    sorting::by_key(&mut keyed, |&row| key(row));
    if !keyed.is_sorted_by(|&a, &b| key(a) < key(b)) {
        return Err(Error::damaged("two objects have one key"));
    }
    Ok(keyed)
}

/// By row: the instance whose root it is. Empty if there is none.
fn instantiating(tables: &Tables, row_count: usize) -> Vec<u32> {
    let mut all = Vec::new();
    for (index, instance) in (0..).zip(&tables.instances) {
        if let Some(row) = instance.row {
            all.resize(row_count, super::NONE);
            all[row.place()] = index;
        }
    }
    all
}
