//! The per-object data. Each number is stored relative to the row, so that instances of a prefab repeat byte for
//! byte and compress to almost nothing.

use super::{Seed, Tables};
use crate::codec::{Bytes, ReadLinks, put_signed, put_varint};
use crate::{Guid, ReadError, Reader, SceneValue};

/// No row, or no instance.
pub const NONE: u32 = u32::MAX;

/// One object. Rows are in scene order, so a parent comes before its children.
#[derive(Clone, Copy)]
pub struct Row {
    /// A row, or [`NONE`].
    pub parent: u32,
    /// A look.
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
        put_varint(out, if index == self.used { 0 } else { index + 1 });
        self.used += u32::from(index == self.used);
    }

    #[inline]
    fn read(&mut self, reader: &mut Reader<'_>, count: usize) -> Result<u32, ReadError> {
        let index = reader.read_varint()?.checked_sub(1).unwrap_or_else(|| {
            self.used += 1;
            u64::from(self.used - 1)
        });
        if index < count as u64 {
            Ok(index as u32)
        } else {
            Err(ReadError::new("an index out of range"))
        }
    }
}

/// Encodes rows, in order.
#[derive(Default)]
pub struct RowWriter {
    count: u32,
    rows: Vec<u8>,
    looks: FirstUse,
    last_instance: u32,
}

impl RowWriter {
    /// Adds a row.
    pub fn push(&mut self, row: Row) {
        put_varint(
            &mut self.rows,
            if row.parent == NONE {
                0
            } else {
                self.count - row.parent
            },
        );
        self.looks.put(&mut self.rows, row.look);
        if row.instance == NONE {
            self.rows.push(0);
        } else {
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

/// Encodes, for each row in order, the row whose GUID its own comes from (or [`NONE`]) and its seed.
pub fn derivations(rows: impl Iterator<Item = (u32, u32)>) -> Bytes {
    let (mut bytes, mut seeds) = (Vec::new(), FirstUse::default());
    for (row, (base, seed)) in (0i128..).zip(rows) {
        put_signed(
            &mut bytes,
            if base == NONE {
                0
            } else {
                row - i128::from(base)
            },
        );
        seeds.put(&mut bytes, seed);
    }
    Bytes(bytes)
}

pub(super) fn read_rows(tables: &Tables) -> Result<Vec<Row>, ReadError> {
    let mut reader = Reader::new(&tables.rows.0, ReadLinks::NONE);
    let mut rows = Vec::with_capacity(reader.rest.len().min(tables.row_count as usize));
    let (mut looks, mut last_instance) = (FirstUse::default(), 0i64);
    for row in 0..tables.row_count {
        let parent = match u32::read(&mut reader)? {
            0 => NONE,
            back => row
                .checked_sub(back)
                .ok_or_else(|| ReadError::new("a parent before the first object"))?,
        };
        let look = looks.read(&mut reader, tables.looks.len())?;
        let instance = match i64::read(&mut reader)? {
            0 => NONE,
            step => {
                last_instance =
                    last_instance.saturating_add(if step < 0 { step } else { step - 1 });
                if last_instance as u64 >= tables.instances.len() as u64 {
                    return Err(ReadError::new("a member of an unknown instance"));
                }
                last_instance as u32
            }
        };
        rows.push(Row {
            parent,
            look,
            instance,
        });
    }
    reader.finish()?;
    Ok(rows)
}

/// The GUID of each row. They are derived when first asked for, so damage here cannot fail the load: a row whose
/// derivation is damaged gets a GUID from its number.
pub(super) fn derive_guids(tables: &Tables) -> Vec<Guid> {
    let count = tables.row_count as usize;
    let mut reader = Reader::new(&tables.derivations.0, ReadLinks::NONE);
    let mut seeds = FirstUse::default();
    let mut derivations: Vec<Option<(Option<usize>, Seed)>> = Vec::with_capacity(count);
    for row in 0..count {
        let mut read = || {
            let back = i64::read(&mut reader).ok()?;
            let base = usize::try_from((row as i64).checked_sub(back)?)
                .ok()
                .filter(|&base| base != row && base < count);
            Some((
                base,
                tables.seeds[seeds.read(&mut reader, tables.seeds.len()).ok()? as usize],
            ))
        };
        derivations.push(Some(read().unwrap_or((None, Seed::Name(0, row as u32)))));
    }
    let text = |index: u32| &*tables.strings[index as usize];
    let mut guids = vec![tables.identity; count];
    // `attach` can put a row before the one that its GUID comes from.
    let mut waiting = Vec::new();
    for row in 0..count {
        let mut next = Some(row);
        while let Some((row, (base, seed))) =
            next.and_then(|row| Some((row, derivations[row].take()?)))
        {
            waiting.push((row, base, seed));
            next = base;
        }
        while let Some((row, base, seed)) = waiting.pop() {
            let base = base.map_or(tables.identity, |base| guids[base]);
            guids[row] = match seed {
                Seed::Fixed(guid) => guid,
                Seed::Member(guid) => base.join(guid),
                Seed::Label(label) => base.join(Guid::of_label(text(label))),
                Seed::Name(name, rank) => base.join(Guid::of_name(text(name), rank)),
            };
        }
    }
    guids
}
