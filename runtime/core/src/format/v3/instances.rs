//! The instances of an entry.
//!
//! Each is whether it has a row, with the distance to its outer instance; then the row, its group,
//! and the end of its properties.

use super::block::{Steps, list};
use crate::codec::put_varint;
use crate::format::v1::StoredInstance;
use crate::{ReadError, Reader};

/// Codes instances as they come.
#[derive(Default)]
pub struct InstanceWriter {
    count: u32,
    bytes: Vec<u8>,
    rows: Steps,
    groups: Steps,
    ends: Steps,
}

impl InstanceWriter {
    /// Adds one.
    pub fn push(&mut self, instance: &StoredInstance) {
        let out = &mut self.bytes;
        let back = instance.outer.map_or(0, |outer| self.count - outer);
        put_varint(
            out,
            u64::from(back) << 1 | u64::from(instance.row.is_some()),
        );
        if let Some(row) = instance.row {
            self.rows.put(out, row);
        }
        self.groups.put_growing(out, instance.group);
        self.ends.put(out, instance.properties_end);
        self.count += 1;
    }

    pub(super) fn write(self, out: &mut Vec<u8>) {
        put_varint(out, self.count);
        out.extend_from_slice(&self.bytes);
    }
}

pub(super) fn read(reader: &mut Reader<'_>) -> Result<Vec<StoredInstance>, ReadError> {
    let [mut rows, mut groups, mut ends] = [Steps::default(); 3];
    let mut numbers = 0u32..;
    list(reader, |reader| {
        let number = numbers.next().unwrap_or_default();
        let first = reader.read_varint()?;
        let back = (first >> 1) as u32;
        Ok(StoredInstance {
            row: if first & 1 == 1 {
                Some(rows.read(reader)?)
            } else {
                None
            },
            outer: (back > 0).then(|| number.wrapping_sub(back)),
            group: groups.read_growing(reader)?,
            properties_end: ends.read(reader)?,
        })
    })
}
