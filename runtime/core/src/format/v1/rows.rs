//! The per-object data of version 1, which is coded again as it is read.

use super::Tables;
use crate::codec::{Bytes, ReadLinks};
use crate::format::v3::{self, NONE, RowWriter, StoredRow, derivations};
use crate::{Error, ReadError, Reader, SceneValue};

/// Reads indices into a table that grows in order of first use: 0 is the next new item.
#[derive(Default)]
struct FirstUse {
    used: u32,
}

impl FirstUse {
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

impl Tables {
    /// The same tables in today's form.
    pub(crate) fn upgrade(self) -> Result<v3::Tables, Error> {
        Ok(v3::Tables {
            rows: self.upgraded_rows()?,
            derivations: self.upgraded_derivations()?,
            strings: self.strings,
            headers: self.headers,
            layouts: self.layouts,
            row_count: self.row_count,
            identity: self.identity,
            seeds: self.seeds,
            columns: self.columns,
            instances: self.instances,
            groups: self.groups,
            properties: self.properties,
            parameters: self.parameters,
            lates: self.lates,
            lists: self.lists,
            labels: self.labels,
            root: self.root,
            moved: self.moved,
            group_properties: self.group_properties,
            ..v3::Tables::default()
        })
    }

    /// A row is the distance to its parent, its header, and the step from the last instance.
    fn upgraded_rows(&self) -> Result<Bytes, ReadError> {
        let mut reader = Reader::new(&self.rows.0, ReadLinks::NONE);
        let mut writer = RowWriter::default();
        let mut headers = FirstUse::default();
        let mut last_instance = 0i64;
        for row in 0..self.row_count {
            let parent = match u32::read(&mut reader)? {
                0 => NONE,
                back if back <= row => row - back,
                _ => return Err(ReadError::new("a parent before the first object")),
            };
            let header = headers.read(&mut reader, self.headers.len())?;
            // 0 means no instance, so the steps from 0 up are stored one higher.
            let instance = match i64::read(&mut reader)? {
                0 => NONE,
                step => {
                    last_instance =
                        last_instance.saturating_add(if step < 0 { step } else { step - 1 });
                    if last_instance as u64 >= self.instances.len() as u64 {
                        return Err(ReadError::new("a member of an unknown instance"));
                    }
                    last_instance as u32
                }
            };
            writer.push(StoredRow {
                parent,
                header,
                instance,
            });
        }
        reader.finish()?;
        let (_, rows) = writer.finish();
        Ok(rows)
    }

    /// A derivation is the signed distance to its base, and its seed.
    fn upgraded_derivations(&self) -> Result<Bytes, ReadError> {
        let mut reader = Reader::new(&self.derivations.0, ReadLinks::NONE);
        let mut seeds = FirstUse::default();
        let mut all = Vec::new();
        for row in 0..self.row_count {
            let base = match i64::read(&mut reader)? {
                0 => NONE,
                back => row.wrapping_sub(back as u32),
            };
            all.push((base, seeds.read(&mut reader, self.seeds.len())?));
        }
        Ok(derivations(all.into_iter()))
    }
}
