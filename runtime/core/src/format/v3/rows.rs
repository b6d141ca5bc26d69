//! The per-object data: that of the batches is in their lanes, and that of the loose rows in a run of
//! bytes. There each number is stored by how it follows that of the row before, so that most rows
//! take one byte, and instances of a prefab repeat byte for byte.
//!
//! A loose row is one varint with three digits: its link to another row, then in base 3 its item of a
//! table and its instance. What those do not say follows.

use std::ops::Range;

use super::{Lane, StoredBatch, Tables};
use crate::codec::{Bytes, ReadLinks, put_signed, put_varint};
use crate::format::batches::PART;
use crate::format::entry::EntryObject;
use crate::index::{InstanceIndex, Row};
use crate::{ReadError, Reader, SceneValue};

/// No row, or no instance.
pub const NONE: u32 = u32::MAX;

/// One object. Rows are in scene order, so a parent comes before its children.
#[derive(Clone, Copy)]
pub struct StoredRow {
    /// A row, or [`NONE`].
    pub parent: u32,
    /// Its header's place in [`Tables::headers`].
    pub header: u32,
    /// The instance that it is a member of, or [`NONE`].
    pub instance: u32,
}

/// The digits that stand for a link. Any other is the zigzagged distance back, plus one.
const NO_LINK: u64 = 0;
const SAME_LINK: u64 = 1;
/// Those for an item. The first is the item after the greatest that a row has had.
const NEW_ITEM: u64 = 0;
const NEXT_ITEM: u64 = 1;
const OTHER_ITEM: u64 = 2;
/// Those for an instance.
const NO_INSTANCE: u64 = 0;
const SAME_INSTANCE: u64 = 1;
const OTHER_INSTANCE: u64 = 2;

/// What the rows so far have had.
#[derive(Default)]
struct History {
    row: u32,
    link: u32,
    item: u32,
    used_items: u32,
    instance: u32,
}

impl History {
    fn put(&mut self, out: &mut Vec<u8>, link: u32, item: u32, instance: u32) {
        let link_digit = if link == NONE {
            NO_LINK
        } else if link == self.link {
            SAME_LINK
        } else {
            self.link = link;
            let back = i64::from(self.row) - i64::from(link);
            ((back << 1) ^ (back >> 63)) as u64 + 1
        };
        let item_digit = if item == self.used_items {
            NEW_ITEM
        } else if item == self.item.wrapping_add(1) {
            NEXT_ITEM
        } else {
            OTHER_ITEM
        };
        let instance_digit = match instance {
            NONE => NO_INSTANCE,
            same if same == self.instance => SAME_INSTANCE,
            _ => OTHER_INSTANCE,
        };

        put_varint(out, (link_digit * 3 + item_digit) * 3 + instance_digit);
        if item_digit == OTHER_ITEM {
            put_varint(out, item);
        }
        if instance_digit == OTHER_INSTANCE {
            put_signed(out, i128::from(instance) - i128::from(self.instance));
            self.instance = instance;
        }
        self.item = item;
        self.used_items = self.used_items.max(item.wrapping_add(1));
        self.row += 1;
    }

    /// The link, the item and the instance, of which none is checked yet.
    #[inline(always)]
    fn read(
        &mut self,
        reader: &mut Reader<'_>,
    ) -> Result<(Option<u32>, u32, Option<u32>), ReadError> {
        let digits = reader.read_varint()?;
        let link = match digits / 9 {
            NO_LINK => None,
            SAME_LINK => Some(self.link),
            digit => {
                let zigzag = digit - 1;
                let back = (zigzag >> 1) ^ (zigzag & 1).wrapping_neg();
                self.link = self.row.wrapping_sub(back as u32);
                Some(self.link)
            }
        };
        self.item = match digits / 3 % 3 {
            NEW_ITEM => self.used_items,
            NEXT_ITEM => self.item.wrapping_add(1),
            _ => u32::read(reader)?,
        };
        self.used_items = self.used_items.max(self.item.wrapping_add(1));
        let instance = match digits % 3 {
            NO_INSTANCE => None,
            SAME_INSTANCE => Some(self.instance),
            _ => {
                self.instance = self.instance.wrapping_add(i64::read(reader)? as u32);
                Some(self.instance)
            }
        };
        self.row += 1;
        Ok((link, self.item, instance))
    }
}

/// Encodes rows, in order.
#[derive(Default)]
pub struct RowWriter {
    history: History,
    rows: Vec<u8>,
}

impl RowWriter {
    /// Adds a row.
    pub fn push(&mut self, row: StoredRow) {
        self.history
            .put(&mut self.rows, row.parent, row.header, row.instance);
    }

    /// Adds a row that has a number, after some that are in batches.
    pub(super) fn push_at(&mut self, number: u32, row: StoredRow) {
        self.history.row = number;
        self.push(row);
    }

    /// How many rows there are, and their bytes.
    pub fn finish(self) -> (u32, Bytes) {
        (self.history.row, Bytes(self.rows))
    }
}

/// Encodes, for each row in order, the row whose GUID its own comes from (or [`NONE`]) and its
/// seed.
pub fn derivations(rows: impl Iterator<Item = (u32, u32)>) -> Bytes {
    let mut writer = DerivationWriter::default();
    for (row, (base, seed)) in (0..).zip(rows) {
        writer.push_at(row, base, seed);
    }
    writer.finish()
}

/// Stores derivations as rows without instances.
#[derive(Default)]
pub(crate) struct DerivationWriter(RowWriter);

impl DerivationWriter {
    pub fn push_at(&mut self, row: u32, base: u32, seed: u32) {
        let stored = StoredRow {
            parent: base,
            header: seed,
            instance: NONE,
        };
        self.0.push_at(row, stored);
    }

    pub fn finish(self) -> Bytes {
        Bytes(self.0.rows)
    }
}

/// How a lane has a link from one row to another, or to [`NONE`].
pub(super) fn distance(row: u32, link: u32) -> u32 {
    if link == NONE {
        0
    } else {
        row.wrapping_sub(link)
    }
}

#[inline]
pub(crate) fn linked(row: u32, distance: u32) -> Option<u32> {
    (distance != 0).then(|| row.wrapping_sub(distance))
}

/// How the GUIDs of an entry's rows are derived. Every base and seed is in range.
#[derive(Default, PartialEq)]
pub(crate) struct Derivations {
    /// The distance to its base, and the seed, of each loose row.
    loose: Vec<(u32, u32)>,
    /// For each batch: how many rows it has, their distances and their seeds.
    batches: Vec<(u32, Lane, Lane)>,
}

impl Derivations {
    /// Each row's base and seed, by row. `order` has the rows as they are stored.
    pub fn by_row(&self, order: &[u32]) -> Vec<(Option<Row>, u32)> {
        let in_batches = self.batches.iter().flat_map(|(count, bases, seeds)| {
            (0..*count as usize).map(|place| (bases.get(place), seeds.get(place)))
        });
        let mut all = vec![(None, 0); order.len()];
        for (&row, (distance, seed)) in order
            .iter()
            .zip(self.loose.iter().copied().chain(in_batches))
        {
            all[row as usize] = (linked(row, distance).map(Row::new), seed);
        }
        all
    }
}

/// The rows of an entry, decoded and checked.
pub(crate) struct Rows {
    /// By row.
    pub objects: Vec<EntryObject>,
    /// The loose rows, and then those of each batch. Each row is there once.
    pub order: Vec<u32>,
    pub derivations: Derivations,
}

/// Stands in for a row until its batch is read, or the loose rows are.
const UNREAD: EntryObject = EntryObject {
    parent: None,
    header: NONE,
    instance: None,
};

#[cold]
fn out_of_range() -> ReadError {
    ReadError::new("an index out of range")
}

/// Writes the objects at some places of a batch, whose lanes are in range. `rows` has all its rows.
fn read_batch(
    batch: &StoredBatch,
    rows: &[u32],
    places: Range<usize>,
    objects: &mut [EntryObject],
) -> Result<(), ReadError> {
    let row_count = objects.len() as u32;
    for (place, &row) in places.clone().zip(&rows[places]) {
        let back = batch.parents.get(place);
        let object = &mut objects[row as usize];
        if object.header != NONE
            || back > row
            || row.wrapping_sub(batch.bases.get(place)) >= row_count
        {
            return Err(ReadError::new("a row that does not fit its batch"));
        }
        let instance = batch.instances.get(place).checked_sub(1);
        *object = EntryObject {
            parent: linked(row, back).map(Row::new),
            header: batch.headers.get(place),
            instance: instance.map(InstanceIndex::new),
        };
    }
    Ok(())
}

impl Rows {
    pub fn read(tables: &Tables) -> Result<Self, ReadError> {
        let counts = tables.batches.iter().map(|batch| u64::from(batch.count));
        // A loose row takes a byte at least, so a forged count allocates nothing.
        let loose = u64::from(tables.row_count)
            .checked_sub(counts.sum())
            .filter(|&loose| loose <= tables.rows.0.len() as u64)
            .ok_or_else(|| ReadError::new("the rows do not add up"))?;
        let mut rows = Self {
            objects: vec![UNREAD; tables.row_count as usize],
            order: Vec::with_capacity(tables.row_count as usize),
            derivations: Derivations::default(),
        };
        rows.order.resize(loose as usize, 0);
        for batch in &tables.batches {
            rows.list_batch(tables, batch)?;
        }
        // Batches interleave. Taking a part of each in turn writes the rows while they are cached.
        let turns = (rows.order.len() / (PART * tables.batches.len().max(1))).max(1);
        for turn in 0..turns {
            let mut start = loose as usize;
            for batch in &tables.batches {
                let count = batch.count as usize;
                let share = count.div_ceil(turns);
                let places = count.min(turn * share)..count.min((turn + 1) * share);
                let numbers = &rows.order[start..][..count];
                read_batch(batch, numbers, places, &mut rows.objects)?;
                start += count;
            }
        }
        rows.read_loose(tables, loose as usize)?;
        Ok(rows)
    }

    /// Checks the lanes of a batch, and adds its rows to the order.
    fn list_batch(&mut self, tables: &Tables, batch: &StoredBatch) -> Result<(), ReadError> {
        let count = batch.count as usize;
        let is_in_range = count > 0
            && batch.rows.is_below(count, self.objects.len())
            && batch.headers.is_below(count, tables.headers.len())
            && batch.instances.is_below(count, tables.instances.len() + 1)
            && batch.seeds.is_below(count, tables.seeds.len());
        if !is_in_range {
            return Err(out_of_range());
        }

        let layout_at = |place| tables.headers[batch.headers.get(place) as usize].layout;
        let has_one_header = matches!(batch.headers, Lane::Steps { step: 0, .. });
        if !has_one_header && (1..count).any(|place| layout_at(place) != layout_at(0)) {
            return Err(ReadError::new("a batch has several layouts"));
        }
        self.order
            .extend((0..count).map(|place| batch.rows.get(place)));
        let derivations = (batch.count, batch.bases.clone(), batch.seeds.clone());
        self.derivations.batches.push(derivations);
        Ok(())
    }

    /// They are the `count` rows that no batch has.
    fn read_loose(&mut self, tables: &Tables, count: usize) -> Result<(), ReadError> {
        let mut row_reader = Reader::new(&tables.rows.0, ReadLinks::NONE);
        let mut derivation_reader = Reader::new(&tables.derivations.0, ReadLinks::NONE);
        let (mut rows, mut derivations) = (History::default(), History::default());
        self.derivations.loose.reserve_exact(count);
        let unread = (0..)
            .zip(&mut self.objects)
            .filter(|(_, object)| object.header == NONE);
        for (listed, (row, object)) in self.order[..count].iter_mut().zip(unread) {
            (*listed, rows.row, derivations.row) = (row, row, row);
            let (parent, header, instance) = rows.read(&mut row_reader)?;
            if parent.is_some_and(|parent| parent >= row) {
                return Err(ReadError::new(
                    "a parent that does not come before its child",
                ));
            }
            if instance.is_some_and(|instance| instance as usize >= tables.instances.len()) {
                return Err(ReadError::new("a member of an unknown instance"));
            }
            let (base, seed, _) = derivations.read(&mut derivation_reader)?;
            if header as usize >= tables.headers.len()
                || seed as usize >= tables.seeds.len()
                || base.is_some_and(|base| base >= tables.row_count)
            {
                return Err(out_of_range());
            }
            *object = EntryObject {
                parent: parent.map(Row::new),
                header,
                instance: instance.map(InstanceIndex::new),
            };
            let back = distance(row, base.unwrap_or(NONE));
            self.derivations.loose.push((back, seed));
        }
        row_reader.finish()?;
        derivation_reader.finish()
    }

    /// How many ancestors each row has.
    pub fn depths(&self) -> Vec<u32> {
        let mut depths = Vec::with_capacity(self.objects.len());
        for object in &self.objects {
            depths.push(object.parent.map_or(0, |parent| depths[parent.place()] + 1));
        }
        depths
    }
}
