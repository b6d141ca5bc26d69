//! Encoding. The free functions are shared with the compiler, which has no typed values to write.

use super::references::tag;
use crate::limits::VALUE_DEPTH;
use crate::{Error, Guid, ObjectHandle, PrefabRef};

/// Appends a number in LEB128.
#[inline]
pub fn put_varint(out: &mut Vec<u8>, number: impl Into<u128>) {
    let mut number = number.into();
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Appends a signed number, zigzagged so that small negative ones stay short.
#[inline]
pub fn put_signed(out: &mut Vec<u8>, number: i128) {
    put_varint(out, ((number << 1) ^ (number >> 127)) as u128);
}

/// Appends a string as its index in the entry's table.
#[inline]
pub fn put_shared_string(out: &mut Vec<u8>, index: u32) {
    put_varint(out, u64::from(index) << 1);
}

#[inline(always)]
fn put_tagged(out: &mut Vec<u8>, index: u64, kind: u64) {
    put_varint(out, index << tag::BITS | kind);
}

/// How a reference to an object is stored.
pub enum StoredObject {
    /// So many rows after the holder, which makes the instances of a prefab repeat byte for byte.
    Relative(i64),
    /// A row of the entry.
    Row(u32),
    /// An index into the live objects that a spawn was given.
    Outside(u32),
    /// No object.
    Dead,
    /// An object that is not stored along.
    Guid(Guid),
}

impl StoredObject {
    /// Appends it.
    #[inline]
    pub fn put(self, out: &mut Vec<u8>) {
        match self {
            Self::Relative(rows) => {
                let zigzag = ((rows << 1) ^ (rows >> 63)) as u64;
                put_tagged(out, zigzag, tag::RELATIVE);
            }
            Self::Row(row) => put_tagged(out, row.into(), tag::LISTED),
            Self::Outside(index) => put_tagged(out, index.into(), tag::OUTSIDE),
            Self::Dead => out.push(tag::NOTHING as u8),
            Self::Guid(guid) => {
                out.push(tag::SPELLED_OUT as u8);
                out.extend(guid.0);
            }
        }
    }
}

/// A prefab in a form that outlives its pack.
#[derive(Clone, Default, PartialEq)]
pub struct PrefabName {
    /// Its name in its pack.
    pub name: String,
    /// The id that its document declares, which survives a rename.
    pub id: Option<Guid>,
    /// The name of its pack.
    pub pack: String,
    /// The checksum of its pack.
    pub checksum: u64,
}

impl PrefabName {
    /// What the GUIDs of its objects derive from: its id, or that which its name stands for.
    pub fn identity(&self) -> Guid {
        let (document, _) = crate::format::split_copy(&self.name).unwrap_or((&self.name, 0));
        self.id.unwrap_or_else(|| Guid::of_document(document))
    }
}

/// How a reference to a prefab is stored.
pub enum StoredPrefab {
    /// An index into the prefabs that the entry names.
    Listed(u32),
    /// An index into the prefabs that a spawn was given.
    Outside(u32),
    /// No prefab.
    None,
    /// By name.
    Named(PrefabName),
}

impl StoredPrefab {
    /// Appends it.
    pub fn put(self, out: &mut Vec<u8>) {
        match self {
            Self::Listed(index) => put_tagged(out, index.into(), tag::LISTED),
            Self::Outside(index) => put_tagged(out, index.into(), tag::OUTSIDE),
            Self::None => out.push(tag::NOTHING as u8),
            Self::Named(name) => {
                out.push(tag::SPELLED_OUT as u8);
                out.extend(super::encode(&crate::format::v1::PrefabName::from(name)));
            }
        }
    }
}

/// Decides how references are stored.
pub trait WriteLinks {
    /// How to store a handle other than the dead one.
    fn object(&mut self, handle: ObjectHandle) -> StoredObject;
    /// How to store a reference that names a prefab.
    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab;
    /// Is told of each asset that the game has made, by its token, as a handle to it is written.
    fn note_made_asset(&mut self, _token: Guid) {}
}

/// Encodes [`SceneValue`](crate::SceneValue)s.
pub struct Writer<'a> {
    /// The bytes so far.
    #[doc(hidden)]
    pub out: &'a mut Vec<u8>,
    pub(crate) links: &'a mut dyn WriteLinks,
    depth: u32,
    failure: Option<Error>,
    is_copying: bool,
}

impl<'a> Writer<'a> {
    /// A writer that appends to `out`.
    #[doc(hidden)]
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, links: &'a mut dyn WriteLinks) -> Self {
        Self {
            out,
            links,
            depth: 0,
            failure: None,
            is_copying: false,
        }
    }

    /// A writer whose bytes are compared or read back while the value lives. Reading them takes no
    /// world, even if the value has assets.
    #[doc(hidden)]
    pub fn copying(out: &'a mut Vec<u8>, links: &'a mut dyn WriteLinks) -> Self {
        Self {
            is_copying: true,
            ..Self::new(out, links)
        }
    }

    #[doc(hidden)]
    pub fn is_copying(&self) -> bool {
        self.is_copying
    }

    /// Writes a reference. This is the only place where a handle becomes a stored index.
    pub fn write_object_handle(&mut self, handle: ObjectHandle) {
        let stored = if handle == ObjectHandle::DEAD {
            StoredObject::Dead
        } else {
            self.links.object(handle)
        };
        stored.put(self.out);
    }

    /// Writes a reference to a prefab.
    #[doc(hidden)]
    pub fn write_prefab(&mut self, prefab: PrefabRef) {
        let stored = if prefab == PrefabRef::NONE {
            StoredPrefab::None
        } else {
            self.links.prefab(prefab)
        };
        stored.put(self.out);
    }

    /// Writes a text inline.
    #[doc(hidden)]
    #[inline]
    pub fn write_str(&mut self, text: &str) {
        self.write_varint((text.len() as u64) << 1 | 1);
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Writes a number in LEB128.
    #[doc(hidden)]
    #[inline]
    pub fn write_varint(&mut self, number: u64) {
        put_varint(self.out, number);
    }

    /// Marks all of `fields` present. No fields still take a byte, so that a count cannot exceed
    /// the bytes left.
    #[doc(hidden)]
    #[inline]
    pub fn write_full_mask(&mut self, fields: usize) {
        for _ in 0..fields / 8 {
            self.out.push(0xff);
        }
        if fields == 0 || !fields.is_multiple_of(8) {
            self.out.push((1 << (fields % 8)) - 1);
        }
    }

    /// Goes one level deeper, unless that is too deep. Pair it with [`leave`](Self::leave).
    #[doc(hidden)]
    #[inline]
    pub fn enter(&mut self) -> bool {
        if self.depth >= VALUE_DEPTH {
            self.fail(Error::limit("value depth", VALUE_DEPTH.into()));
            return false;
        }
        self.depth += 1;
        true
    }

    /// Comes back from an [`enter`](Self::enter) that succeeded.
    #[doc(hidden)]
    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Calls `write` one level deeper, unless that is too deep.
    #[inline]
    #[doc(hidden)]
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) {
        if self.enter() {
            write(self);
            self.leave();
        }
    }

    /// Writes items in the order of their bytes, so that hash order never reaches a file.
    #[doc(hidden)]
    pub fn write_sorted<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        write: impl Fn(T, &mut Self),
    ) {
        let start = self.out.len();
        let mut ranges = Vec::with_capacity(items.size_hint().0);
        for item in items {
            let from = self.out.len() - start;
            write(item, self);
            ranges.push(from..self.out.len() - start);
        }
        let written = self.out.split_off(start);
        ranges.sort_unstable_by_key(|range| &written[range.clone()]);
        for range in ranges {
            self.out.extend_from_slice(&written[range]);
        }
    }

    /// Says that a value cannot be stored. The save, or whatever else is being written, then fails.
    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    /// Fails if what was written could not be read back.
    #[doc(hidden)]
    #[inline]
    pub fn finish(self) -> Result<(), Error> {
        self.failure.map_or(Ok(()), Err)
    }
}
