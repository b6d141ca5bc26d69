//! The per-object data. Each number is stored by how it follows that of the row before, so that most
//! rows take one byte, and instances of a prefab repeat byte for byte.
//!
//! A row is one varint with three digits: its link to another row, then in base 3 its item of a
//! table and its instance. What those do not say follows.

use crate::codec::{Bytes, ReadLinks, put_signed, put_varint};
use crate::format::entry::EntryObject;
use crate::format::v1::Tables;
use crate::index::{InstanceIndex, Row};
use crate::{ReadError, Reader, SceneValue};

/// No row, or no instance.
pub const NONE: u32 = u32::MAX;

/// One object. Rows are in scene order, so a parent comes before its children.
#[derive(Clone, Copy)]
pub struct StoredRow {
    /// A row, or [`NONE`].
    pub parent: u32,
    /// Its header's place in [`Tables::looks`].
    pub look: u32,
    /// The instance that it is a member of, or [`NONE`].
    pub instance: u32,
}

/// The digits that stand for a link. Any other is the zigzagged distance back, plus one.
const NO_LINK: u64 = 0;
const SAME_LINK: u64 = 1;
/// Those for an item. The first is the first item that no row has had.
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
            self.used_items += 1;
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
            NEW_ITEM => {
                self.used_items += 1;
                self.used_items - 1
            }
            NEXT_ITEM => self.item.wrapping_add(1),
            _ => u32::read(reader)?,
        };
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
            .put(&mut self.rows, row.parent, row.look, row.instance);
    }

    /// How many rows there are, and their bytes.
    pub fn finish(self) -> (u32, Bytes) {
        (self.history.row, Bytes(self.rows))
    }
}

/// Decodes and checks what [`RowWriter`] wrote.
pub(crate) fn read_rows(tables: &Tables) -> Result<Vec<EntryObject>, ReadError> {
    let mut reader = Reader::new(&tables.rows.0, ReadLinks::NONE);
    // A row takes a byte at least, so a forged count allocates little.
    let mut objects = Vec::with_capacity(reader.rest.len().min(tables.row_count as usize));
    let mut history = History::default();
    for row in 0..tables.row_count {
        let (parent, header, instance) = history.read(&mut reader)?;
        if parent.is_some_and(|parent| parent >= row) {
            return Err(ReadError::new(
                "a parent that does not come before its child",
            ));
        }
        if header as usize >= tables.looks.len() {
            return Err(ReadError::new("an index out of range"));
        }
        if instance.is_some_and(|instance| instance as usize >= tables.instances.len()) {
            return Err(ReadError::new("a member of an unknown instance"));
        }
        objects.push(EntryObject {
            parent: parent.map(Row::new),
            header,
            instance: instance.map(InstanceIndex::new),
        });
    }
    reader.finish()?;
    Ok(objects)
}

/// Encodes, for each row in order, the row whose GUID its own comes from (or [`NONE`]) and its
/// seed. They are stored as rows without instances.
pub fn derivations(rows: impl Iterator<Item = (u32, u32)>) -> Bytes {
    let mut bytes = Vec::new();
    let mut history = History::default();
    for (base, seed) in rows {
        history.put(&mut bytes, base, seed, NONE);
    }
    Bytes(bytes)
}

/// Decodes what [`derivations`] wrote, row by row.
pub(crate) struct DerivationReader<'a> {
    reader: Reader<'a>,
    history: History,
    row_count: usize,
    seed_count: usize,
}

impl<'a> DerivationReader<'a> {
    pub fn new(bytes: &'a [u8], row_count: usize, seed_count: usize) -> Self {
        Self {
            reader: Reader::new(bytes, ReadLinks::NONE),
            history: History::default(),
            row_count,
            seed_count,
        }
    }

    /// The next row's base and seed, unless they are damaged.
    #[inline]
    pub fn read(&mut self, row: Row) -> Option<(Option<Row>, usize)> {
        let (base, seed, _) = self.history.read(&mut self.reader).ok()?;
        let base = base.filter(|&base| base != row.get() && (base as usize) < self.row_count);
        ((seed as usize) < self.seed_count).then(|| (base.map(Row::new), seed as usize))
    }
}
