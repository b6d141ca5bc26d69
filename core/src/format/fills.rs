//! What one spawn puts into an entry's holes.

use std::ops::Range;

use super::{Entry, Fill, Stream};
use crate::codec::{ReadLinks, StoredObject, StoredPrefab, WriteLinks, put_varint};
use crate::{Error, ObjectHandle, PrefabRef};

/// Live objects and prefabs that encoded values refer to by index.
#[derive(Clone, Default)]
pub struct Outside {
    pub objects: Vec<ObjectHandle>,
    pub prefabs: Vec<PrefabRef>,
}

impl Outside {
    pub fn add_to<'a>(&'a self, links: ReadLinks<'a>) -> ReadLinks<'a> {
        ReadLinks {
            outside_objects: &self.objects,
            outside_prefabs: &self.prefabs,
            ..links
        }
    }
}

impl WriteLinks for Outside {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        self.objects.push(handle);
        StoredObject::Outside(self.objects.len() as u32 - 1)
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        self.prefabs.push(prefab);
        StoredPrefab::Outside(self.prefabs.len() as u32 - 1)
    }
}

/// The encoded arguments and late references of one spawn.
#[derive(Clone, Default)]
pub struct Fills {
    pub bytes: Vec<u8>,
    pub outside: Outside,
    /// Where each parameter's argument is in `bytes`, if one was given.
    pub arguments: Vec<Option<Range<usize>>>,
    /// Where each late reference's result is in `bytes`, if it was needed.
    pub lates: Vec<Option<Range<usize>>>,
}

impl Fills {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.outside.objects.clear();
        self.outside.prefabs.clear();
        self.arguments.clear();
        self.lates.clear();
    }

    /// A copy that reuses this one's memory.
    pub fn copy_from(&mut self, other: &Fills) {
        self.bytes.clone_from(&other.bytes);
        self.outside.objects.clone_from(&other.outside.objects);
        self.outside.prefabs.clone_from(&other.outside.prefabs);
        self.arguments.clone_from(&other.arguments);
        self.lates.clone_from(&other.lates);
    }

    /// Appends a part of a stream to `out`, with its holes filled.
    pub fn splice(
        &self,
        entry: &Entry,
        stream: &Stream,
        range: Range<usize>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        self.splice_within(entry, stream, range, out, crate::limits::VALUE_DEPTH)
    }

    fn splice_within(
        &self,
        entry: &Entry,
        stream: &Stream,
        range: Range<usize>,
        out: &mut Vec<u8>,
        depth: u32,
    ) -> Result<(), Error> {
        let holes = &stream.holes[stream
            .holes
            .partition_point(|hole| (hole.offset as usize) < range.start)..];
        let mut from = range.start;
        for hole in holes
            .iter()
            .take_while(|hole| (hole.offset as usize) < range.end)
        {
            out.extend_from_slice(&stream.bytes.0[from..hole.offset as usize]);
            from = hole.offset as usize + 1;
            self.put(entry, hole.fill, out, depth)?;
            if out.len() as u64 > entry.limit {
                return Err(Error::Limit {
                    name: "decompressed_size",
                    limit: entry.limit,
                });
            }
        }
        out.extend_from_slice(&stream.bytes.0[from..range.end]);
        Ok(())
    }

    /// Appends the value of one hole.
    pub fn put(
        &self,
        entry: &Entry,
        fill: Fill,
        out: &mut Vec<u8>,
        depth: u32,
    ) -> Result<(), Error> {
        let given = match fill {
            Fill::Parameter(index) => self.arguments.get(index as usize),
            Fill::Late(index) => self.lates.get(index as usize),
            Fill::List(_) => None,
        };
        match (given.cloned().flatten(), fill) {
            (Some(range), _) => out.extend_from_slice(&self.bytes[range]),
            (None, Fill::List(index)) => {
                let rows = &entry.tables.lists[index as usize];
                put_varint(out, rows.len() as u64);
                rows.iter().for_each(|&row| StoredObject::Row(row).put(out));
            }
            (None, Fill::Parameter(index)) if depth > 0 => {
                let default = entry.tables.parameters[index as usize].default.as_ref();
                let default = default.ok_or_else(|| Error::damaged("a parameter has no value"))?;
                self.splice_within(entry, default, 0..default.bytes.0.len(), out, depth - 1)?;
            }
            (None, _) => return Err(Error::damaged("a hole has no value")),
        }
        Ok(())
    }
}
