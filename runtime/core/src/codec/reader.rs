//! Decoding. Every index and length is checked here, as it is used.

use std::fmt;
use std::sync::Arc;

use super::references::tag;
use super::{PrefabName, Rolls};
use crate::format::v1;
use crate::limits::VALUE_DEPTH;
use crate::{Error, Guid, ObjectHandle, PrefabRef, SceneValue, TypeIndex};

/// Why bytes could not be decoded.
#[derive(Debug)]
pub struct ReadError(pub(crate) Box<Error>);

impl ReadError {
    /// An error that says what was found, such as `"an unknown enum variant"`.
    #[cold]
    pub fn new(found: &str) -> Self {
        Self(Box::new(Error::damaged(found)))
    }

    /// An error for passing a limit.
    #[cold]
    #[doc(hidden)]
    pub fn limit(name: &'static str, limit: u64) -> Self {
        Self(Box::new(Error::Limit { name, limit }))
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ReadError {}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        Self(Box::new(error))
    }
}

/// Finds what is stored by GUID or by name.
pub trait Lookup {
    /// The object with a GUID.
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError>;
    /// The prefab with a name.
    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError>;
}

/// For bytes in which nothing may be stored that way.
struct NoLookup;

impl Lookup for NoLookup {
    fn object(&self, _: Guid) -> Result<ObjectHandle, ReadError> {
        Err(ReadError::new("a reference by GUID"))
    }

    fn prefab(&self, _: PrefabName) -> Result<PrefabRef, ReadError> {
        Err(ReadError::new("a prefab by name"))
    }
}

/// The tables that stored indices point into.
#[derive(Clone, Copy)]
pub struct ReadLinks<'a> {
    /// The texts that are stored once and shared.
    pub strings: &'a [Arc<str>],
    /// The handle of each row.
    pub rows: &'a [ObjectHandle],
    /// The prefabs that the entry names.
    pub prefabs: &'a [PrefabRef],
    /// The types that the values of untyped parameters name.
    pub types: &'a [TypeIndex],
    /// The live objects that a spawn was given.
    pub outside_objects: &'a [ObjectHandle],
    /// The prefabs that a spawn was given.
    pub outside_prefabs: &'a [PrefabRef],
    /// Finds what is in no table.
    pub lookup: &'a dyn Lookup,
    /// That of the pack, which `types` index.
    pub schema: Option<&'a crate::schema::Schema>,
    /// The world that loads and makes assets.
    pub assets: &'a dyn crate::assets::AssetLinks,
    /// The most bytes that shared strings may expand to.
    pub limit: u64,
    /// The most bytes of memory that the values may take.
    pub memory: u64,
}

impl ReadLinks<'_> {
    /// For bytes that point into no table.
    pub const NONE: Self = Self {
        strings: &[],
        rows: &[],
        prefabs: &[],
        types: &[],
        outside_objects: &[],
        outside_prefabs: &[],
        lookup: &NoLookup,
        schema: None,
        assets: &crate::assets::NoAssets,
        limit: u64::MAX,
        memory: u64::MAX,
    };
}

/// Decodes [`SceneValue`]s.
pub struct Reader<'a> {
    /// The bytes that are not read yet.
    #[doc(hidden)]
    pub rest: &'a [u8],
    /// What stored indices point into.
    #[doc(hidden)]
    pub links: ReadLinks<'a>,
    /// The row that relative references count from.
    #[doc(hidden)]
    pub holder: u32,
    /// How many bytes [`expand`](Self::expand) has counted.
    #[doc(hidden)]
    pub expanded: u64,
    /// About how many bytes of memory the values have taken.
    #[doc(hidden)]
    pub allocated: u64,
    /// What the defaults that are rolled give.
    #[doc(hidden)]
    pub rolls: Rolls,
    /// Whether one of those has given a fixed roll.
    #[doc(hidden)]
    pub has_rolled: bool,
    depth: u32,
}

/// Which fields of a struct are present.
#[derive(Clone, Copy)]
pub struct Mask<'a>(&'a [u8]);

impl Mask<'_> {
    /// Whether the field with this number is present.
    #[inline]
    pub fn has(self, field: usize) -> bool {
        self.0[field / 8] & (1 << (field % 8)) != 0
    }
}

enum StoredString<'a> {
    Shared(&'a Arc<str>),
    Inline(&'a str),
}

#[cold]
fn ended() -> ReadError {
    ReadError::new("the data ends too early")
}

#[inline]
fn item<T>(table: &[T], index: u64) -> Result<&T, ReadError> {
    usize::try_from(index)
        .ok()
        .and_then(|index| table.get(index))
        .ok_or_else(|| ReadError::new("an index out of range"))
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    #[doc(hidden)]
    pub fn new(bytes: &'a [u8], links: ReadLinks<'a>) -> Self {
        Self {
            rest: bytes,
            links,
            holder: 0,
            expanded: 0,
            allocated: 0,
            rolls: Rolls::Fresh,
            has_rolled: false,
            depth: 0,
        }
    }

    /// A reader of other bytes, one level below this one.
    #[doc(hidden)]
    pub fn fork<'b>(&self, bytes: &'b [u8]) -> Result<Reader<'b>, ReadError>
    where
        'a: 'b,
    {
        let mut inner = Reader {
            rest: bytes,
            ..*self
        };
        inner.enter()?;
        Ok(inner)
    }

    /// Calls `read` for the value of each holder. With `is_constant`, one is stored for them all.
    #[doc(hidden)]
    #[inline]
    pub fn read_run(
        &mut self,
        holders: &[u32],
        is_constant: bool,
        mut read: impl FnMut(&mut Self) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let start = self.rest;
        for &holder in holders {
            if is_constant {
                self.expand(start.len() - self.rest.len())?;
                self.rest = start;
            }
            self.holder = holder;
            read(self)?;
        }
        Ok(())
    }

    /// Reads a reference. This is the only place where a stored index becomes a handle.
    #[inline]
    pub fn read_object_handle(&mut self) -> Result<ObjectHandle, ReadError> {
        let stored = self.read_varint()?;
        let index = stored >> tag::BITS;
        match stored & tag::MASK {
            tag::RELATIVE => {
                // The distance is zigzagged. One that leads before row 0 wraps to far out of range.
                let distance = (index >> 1) ^ (index & 1).wrapping_neg();
                let row = u64::from(self.holder).wrapping_add(distance);
                item(self.links.rows, row).copied()
            }
            tag::LISTED => item(self.links.rows, index).copied(),
            tag::OUTSIDE => item(self.links.outside_objects, index).copied(),
            _ if stored == tag::NOTHING => Ok(ObjectHandle::DEAD),
            _ => self.links.lookup.object(Guid(self.read_array()?)),
        }
    }

    /// Reads a reference to a prefab.
    #[doc(hidden)]
    pub fn read_prefab(&mut self) -> Result<PrefabRef, ReadError> {
        let stored = self.read_varint()?;
        let index = stored >> tag::BITS;
        match stored & tag::MASK {
            tag::LISTED => item(self.links.prefabs, index).copied(),
            tag::OUTSIDE => item(self.links.outside_prefabs, index).copied(),
            _ if stored == tag::NOTHING => Ok(PrefabRef::NONE),
            _ if stored == tag::SPELLED_OUT => {
                self.links.lookup.prefab(v1::PrefabName::read(self)?.into())
            }
            _ => Err(ReadError::new("an unknown kind of prefab reference")),
        }
    }

    /// Reads the type that goes before the value of an untyped parameter; `None` if the value
    /// describes itself.
    #[doc(hidden)]
    pub fn read_type(&mut self) -> Result<Option<TypeIndex>, ReadError> {
        match self.read_varint()? {
            0 => Ok(None),
            number => Ok(Some(*item(self.links.types, number - 1)?)),
        }
    }

    #[inline]
    fn read_stored_string(&mut self) -> Result<StoredString<'a>, ReadError> {
        let stored = self.read_varint()?;
        // The low bit says whether the rest is the length of a text that follows, or an index.
        if stored & 1 == 1 {
            let length = usize::try_from(stored >> 1).map_err(|_| ended())?;
            let bytes = self.read_bytes(length)?;
            return str::from_utf8(bytes)
                .map(StoredString::Inline)
                .map_err(|_| ReadError::new("text that is not UTF-8"));
        }
        let shared = item(self.links.strings, stored >> 1)?;
        self.expand(shared.len())?;
        Ok(StoredString::Shared(shared))
    }

    /// Reads how many items a collection has. One byte may become a large item, so a quarter of their size
    /// counts against the limit.
    #[inline]
    #[doc(hidden)]
    pub fn read_count_of<T>(&mut self) -> Result<usize, ReadError> {
        let count = self.read_count()?;
        self.expand(count.saturating_mul(size_of::<T>()) / 4)?;
        Ok(count)
    }

    /// Counts a block of memory that a value is about to take.
    #[inline]
    pub(crate) fn allocate(&mut self, bytes: usize) -> Result<(), ReadError> {
        /// About what an allocator adds to a block.
        const OVERHEAD: u64 = 24;
        if bytes > 0 {
            self.allocated = self
                .allocated
                .saturating_add(OVERHEAD.saturating_add(bytes as u64));
        }
        if self.allocated > self.links.memory {
            return Err(ReadError::limit("memory", self.links.memory));
        }
        Ok(())
    }

    /// The same for a map or a set, which may be half empty.
    #[inline]
    #[doc(hidden)]
    pub fn allocate_table<T>(&mut self, count: usize) -> Result<(), ReadError> {
        /// A B-tree has room for so many in its first node.
        const FIRST_NODE: usize = 11;
        let places = if count == 0 {
            0
        } else {
            FIRST_NODE.max(2 * count)
        };
        self.allocate(places.saturating_mul(size_of::<T>() + 1))
    }

    /// Counts bytes that are stored once and copied out many times.
    #[inline]
    #[doc(hidden)]
    pub fn expand(&mut self, bytes: usize) -> Result<(), ReadError> {
        self.expanded += bytes as u64;
        if self.expanded > self.links.limit {
            Err(ReadError::limit("decompressed_size", self.links.limit))
        } else {
            Ok(())
        }
    }

    /// Reads a text, shared or inline.
    #[inline]
    #[doc(hidden)]
    pub fn read_str(&mut self) -> Result<&'a str, ReadError> {
        Ok(match self.read_stored_string()? {
            StoredString::Shared(text) => text,
            StoredString::Inline(text) => text,
        })
    }

    /// Reads a text that is about to be copied.
    #[inline]
    pub(crate) fn read_str_to_copy(&mut self) -> Result<&'a str, ReadError> {
        let text = self.read_str()?;
        self.allocate(text.len()).map(|()| text)
    }

    /// Reads a text, without copying one that is shared.
    #[inline]
    #[doc(hidden)]
    pub fn read_shared_str(&mut self) -> Result<Arc<str>, ReadError> {
        Ok(match self.read_stored_string()? {
            StoredString::Shared(text) => text.clone(),
            StoredString::Inline(text) => text.into(),
        })
    }

    /// Reads `count` bytes as they are.
    #[inline]
    #[doc(hidden)]
    pub fn read_bytes(&mut self, count: usize) -> Result<&'a [u8], ReadError> {
        let (bytes, rest) = self.rest.split_at_checked(count).ok_or_else(ended)?;
        self.rest = rest;
        Ok(bytes)
    }

    /// Reads `N` bytes as they are.
    #[inline]
    #[doc(hidden)]
    pub fn read_array<const N: usize>(&mut self) -> Result<[u8; N], ReadError> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(ended)?;
        self.rest = rest;
        Ok(*bytes)
    }

    /// Reads a number in LEB128. Most take one byte or two, and those need no loop.
    #[doc(hidden)]
    #[inline]
    pub fn read_varint(&mut self) -> Result<u64, ReadError> {
        match self.rest {
            [byte @ 0..0x80, rest @ ..] => {
                self.rest = rest;
                Ok(u64::from(*byte))
            }
            [low, high @ 0..0x80, rest @ ..] => {
                self.rest = rest;
                Ok(u64::from(low & 0x7f) | u64::from(*high) << 7)
            }
            _ => u64::try_from(self.read_wide_varint()?)
                .map_err(|_| ReadError::new("a number out of range")),
        }
    }

    /// Reads a number of up to 128 bits in LEB128.
    #[doc(hidden)]
    pub fn read_wide_varint(&mut self) -> Result<u128, ReadError> {
        let mut number = 0;
        for shift in (0..128).step_by(7) {
            let [byte] = self.read_array()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(ReadError::new("a number out of range"))
    }

    /// Reads a count of values. Each takes a byte at least, so a forged count fails here.
    #[inline]
    #[doc(hidden)]
    pub fn read_count(&mut self) -> Result<usize, ReadError> {
        usize::try_from(self.read_varint()?)
            .ok()
            .filter(|&count| count <= self.rest.len())
            .ok_or_else(ended)
    }

    /// Reads which of so many fields are present.
    #[doc(hidden)]
    #[inline]
    pub fn read_mask(&mut self, fields: usize) -> Result<Mask<'a>, ReadError> {
        self.read_bytes(fields.div_ceil(8).max(1)).map(Mask)
    }

    /// Goes one level deeper, unless that is too deep. Pair it with [`leave`](Self::leave).
    #[doc(hidden)]
    #[inline]
    pub fn enter(&mut self) -> Result<(), ReadError> {
        self.depth += 1;
        if self.depth > VALUE_DEPTH {
            Err(ReadError::limit("value depth", VALUE_DEPTH.into()))
        } else {
            Ok(())
        }
    }

    /// Comes back from [`enter`](Self::enter).
    #[doc(hidden)]
    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Fails unless all bytes were read.
    #[doc(hidden)]
    pub fn finish(&self) -> Result<(), ReadError> {
        if self.rest.is_empty() {
            Ok(())
        } else {
            Err(ReadError::new("bytes are left over"))
        }
    }
}
