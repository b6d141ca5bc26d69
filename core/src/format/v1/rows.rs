//! The per-object data. Each number is stored relative to the row, so that instances of a prefab
//! repeat byte for byte and compress to almost nothing.

use super::Tables;
use crate::codec::{Bytes, ReadLinks, put_signed, put_varint};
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
    /// Its header's place in [`Tables::looks`].
    pub look: u32,
    /// The instance that it is a member of, or [`NONE`].
    pub instance: u32,
}

/// Codes indices into a table that grows in order of first use: 0 is the next new item.
#[derive(Default)]
struct FirstUse {
    used: u32,
}

impl FirstUse {
    fn put(&mut self, out: &mut Vec<u8>, index: u32) {
        if index == self.used {
            out.push(0);
            self.used += 1;
        } else {
            put_varint(out, index + 1);
        }
    }

    #[inline]
    fn read(&mut self, reader: &mut Reader<'_>, count: usize) -> Result<u32, ReadError> {
        let index = match reader.read_varint()? {
            0 => {
                self.used += 1;
                u64::from(self.used - 1)
            }
            stored => stored - 1,
        };
        if index >= count as u64 {
            return Err(ReadError::new("an index out of range"));
        }
        Ok(index as u32)
    }
}

/// Encodes rows, in order.
#[derive(Default)]
pub struct RowWriter {
    count: u32,
    rows: Vec<u8>,
    headers: FirstUse,
    last_instance: u32,
}

impl RowWriter {
    /// Adds a row.
    pub fn push(&mut self, row: StoredRow) {
        if row.parent == NONE {
            self.rows.push(0);
        } else {
            put_varint(&mut self.rows, self.count - row.parent);
        }
        self.headers.put(&mut self.rows, row.look);
        if row.instance == NONE {
            self.rows.push(0);
        } else {
            // 0 means no instance, so the steps from 0 up are stored one higher.
            let step = i128::from(row.instance) - i128::from(self.last_instance);
            put_signed(&mut self.rows, if step < 0 { step } else { step + 1 });
            self.last_instance = row.instance;
        }
        self.count += 1;
    }

    /// How many rows there are, and their bytes.
    pub fn finish(self) -> (u32, Bytes) {
        (self.count, Bytes(self.rows))
    }
}

/// Decodes and checks what [`RowWriter`] wrote.
pub(crate) fn read_rows(tables: &Tables) -> Result<Vec<EntryObject>, ReadError> {
    let mut reader = Reader::new(&tables.rows.0, ReadLinks::NONE);
    // A row takes a byte at least, so a forged count allocates little.
    let mut objects = Vec::with_capacity(reader.rest.len().min(tables.row_count as usize));
    let mut headers = FirstUse::default();
    let mut last_instance = 0i64;
    for row in 0..tables.row_count {
        let parent = match u32::read(&mut reader)? {
            0 => None,
            back if back <= row => Some(Row::new(row - back)),
            _ => return Err(ReadError::new("a parent before the first object")),
        };
        let header = headers.read(&mut reader, tables.looks.len())?;
        let instance = match i64::read(&mut reader)? {
            0 => None,
            step => {
                last_instance =
                    last_instance.saturating_add(if step < 0 { step } else { step - 1 });
                if last_instance as u64 >= tables.instances.len() as u64 {
                    return Err(ReadError::new("a member of an unknown instance"));
                }
                Some(InstanceIndex::new(last_instance as u32))
            }
        };
        objects.push(EntryObject {
            parent,
            header,
            instance,
        });
    }
    reader.finish()?;
    Ok(objects)
}

/// Encodes, for each row in order, the row whose GUID its own comes from (or [`NONE`]) and its
/// seed.
pub fn derivations(rows: impl Iterator<Item = (u32, u32)>) -> Bytes {
    let mut bytes = Vec::new();
    let mut seeds = FirstUse::default();
    for (row, (base, seed)) in (0i128..).zip(rows) {
        let back = if base == NONE {
            0
        } else {
            row - i128::from(base)
        };
        put_signed(&mut bytes, back);
        seeds.put(&mut bytes, seed);
    }
    Bytes(bytes)
}

/// Decodes what [`derivations`] wrote, row by row.
pub(crate) struct DerivationReader<'a> {
    reader: Reader<'a>,
    seeds: FirstUse,
    row_count: usize,
    seed_count: usize,
}

impl<'a> DerivationReader<'a> {
    pub fn new(bytes: &'a [u8], row_count: usize, seed_count: usize) -> Self {
        Self {
            reader: Reader::new(bytes, ReadLinks::NONE),
            seeds: FirstUse::default(),
            row_count,
            seed_count,
        }
    }

    /// The next row's base and seed, unless they are damaged.
    pub fn read(&mut self, row: Row) -> Option<(Option<Row>, usize)> {
        let back = i64::read(&mut self.reader).ok()?;
        let base = usize::try_from(i64::from(row.get()).checked_sub(back)?).ok();
        let base = base.filter(|&base| base != row.place() && base < self.row_count);
        let seed = self.seeds.read(&mut self.reader, self.seed_count).ok()?;
        Some((base.map(Row::at), seed as usize))
    }
}
