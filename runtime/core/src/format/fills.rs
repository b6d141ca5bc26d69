//! What one spawn puts into an entry's holes.

use std::borrow::Cow;
use std::ops::Range;

use super::{Entry, Fill, Stream};
use crate::codec::{ReadLinks, StoredObject, StoredPrefab, WriteLinks};
use crate::limits::VALUE_DEPTH;
use crate::{Error, ObjectHandle, PrefabRef};

/// Live objects and prefabs that encoded values refer to by index.
#[derive(Clone, Default)]
pub struct Outside {
    /// By index.
    pub objects: Vec<ObjectHandle>,
    /// By index.
    pub prefabs: Vec<PrefabRef>,
}

impl Outside {
    /// `links`, with these as its outside objects and prefabs.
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
    /// The values, one after the other.
    pub bytes: Vec<u8>,
    /// What the values refer to.
    pub outside: Outside,
    /// Where each parameter's argument is in `bytes`, if one was given.
    pub arguments: Vec<Option<Range<usize>>>,
    /// Where each late reference's result is in `bytes`, if it was needed.
    pub lates: Vec<Option<Range<usize>>>,
}

impl Fills {
    /// Empties it, and keeps its memory.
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

    /// The bytes of a stream, with its holes filled.
    pub fn filled<'a>(&self, entry: &Entry, stream: &'a Stream) -> Result<Cow<'a, [u8]>, Error> {
        if stream.holes.is_empty() {
            return Ok(Cow::Borrowed(&stream.bytes));
        }
        let mut bytes = Vec::new();
        self.fill_holes(entry, stream, 0..stream.bytes.len(), &mut bytes)?;
        Ok(bytes.into())
    }

    /// Appends a part of a stream to `out`, with its holes filled.
    pub fn fill_holes(
        &self,
        entry: &Entry,
        stream: &Stream,
        range: Range<usize>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        self.fill_holes_within(entry, stream, range, out, VALUE_DEPTH)
    }

    /// `depth` is how many defaults may still hold one another.
    fn fill_holes_within(
        &self,
        entry: &Entry,
        stream: &Stream,
        range: Range<usize>,
        out: &mut Vec<u8>,
        depth: u32,
    ) -> Result<(), Error> {
        let first = stream
            .holes
            .partition_point(|hole| (hole.offset as usize) < range.start);
        let mut from = range.start;
        for hole in &stream.holes[first..] {
            let offset = hole.offset as usize;
            if offset >= range.end {
                break;
            }
            out.extend_from_slice(&stream.bytes[from..offset]);
            from = offset + 1;
            self.put(entry, hole.fill, out, depth)?;
            if out.len() as u64 > entry.limit {
                return Err(Error::limit("decompressed_size", entry.limit));
            }
        }
        out.extend_from_slice(&stream.bytes[from..range.end]);
        Ok(())
    }

    /// Appends the value of one hole.
    fn put(&self, entry: &Entry, fill: Fill, out: &mut Vec<u8>, depth: u32) -> Result<(), Error> {
        let given = match fill {
            Fill::Parameter(index) => self.arguments.get(index as usize),
            Fill::Late(index) => self.lates.get(index as usize),
            Fill::List(index) => {
                entry.put_list(index, out);
                return Ok(());
            }
            Fill::Shared(index) => {
                out.extend_from_slice(&entry.tables.shared[index as usize].bytes);
                return Ok(());
            }
        };
        if let Some(Some(range)) = given {
            out.extend_from_slice(&self.bytes[range.clone()]);
            return Ok(());
        }
        match fill {
            Fill::Parameter(index) if depth > 0 => {
                let Some(default) = &entry.tables.parameters[index as usize].default else {
                    return Err(Error::damaged("a parameter has no value"));
                };
                self.fill_holes_within(entry, default, 0..default.bytes.len(), out, depth - 1)
            }
            _ => Err(Error::damaged("a hole has no value")),
        }
    }
}
