//! How values become bytes and come back.

mod argument;
pub(crate) mod containers;
mod defaults;
pub mod field;
mod reader;
mod references;
mod scalars;
pub(crate) mod standard;
mod writer;

pub use argument::Argument;
pub use defaults::{DefaultSite, Rolls};
pub use reader::{Lookup, ReadError, ReadLinks, Reader};
pub use scalars::Bytes;
pub use writer::{
    PrefabName, StoredObject, StoredPrefab, WriteLinks, Writer, put_shared_string, put_signed,
    put_varint,
};

use crate::{Error, Guid, ObjectHandle, PrefabRef, SchemaBuilder, TypeIndex};

/// A value that documents, packs and saves can hold. Derive it.
///
/// An impl by hand forwards `describe`, `write` and `read` to a type that has one. The compiler cannot read such an
/// impl, so it learns of the type from `scenebake::export_schema`; `#[bake(as = Type)]` is usually
/// the shorter way.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be baked",
    label = "this type is not a `SceneValue`",
    note = "derive `SceneValue` for it (or Bevy's `Reflect`), store it with `#[bake(as = Type)]`, or leave it out with `#[bake(skip)]`",
    note = "for another crate's component, derive a type of your own with `#[bake(into = Type)]`"
)]
pub trait SceneValue: Sized + 'static {
    /// `false` promises that no value of the type holds a handle.
    #[doc(hidden)]
    const MAY_REFER: bool = true;

    /// What the scan of a field of this type must have found.
    #[doc(hidden)]
    const KIND: crate::witness::Kind = crate::witness::Kind::UNKNOWN;

    /// Adds the type to a schema.
    fn describe(schema: &mut SchemaBuilder) -> TypeIndex;

    /// Encodes the value.
    fn write(&self, writer: &mut Writer<'_>);

    /// Decodes a value.
    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError>;

    /// Decodes a value that may be too large for the stack.
    #[doc(hidden)]
    fn read_boxed(reader: &mut Reader<'_>) -> Result<Box<Self>, ReadError> {
        Self::read(reader).map(Box::new)
    }

    /// Rewrites every handle in the value, at any depth. Fields with `skip` are left alone.
    ///
    /// Unless an impl says how, a value with a handle that changes is written and read again.
    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        if Self::MAY_REFER
            && let Some(mapped) = mapped_copy(|writer| self.write(writer), Self::read, map)
        {
            *self = mapped;
        }
    }

    /// For a hot reload: takes from `new` what differs from `old`, and keeps the rest.
    fn follow(&mut self, old: &Self, new: &mut Self) {
        replace_if_changed(self, old, new);
    }

    /// The value of an omitted field that has no default.
    #[doc(hidden)]
    fn omitted() -> Result<Self, ReadError> {
        Err(ReadError::new("a field without a default is missing"))
    }
}

/// Writes references as their own bits, for bytes that are only compared.
struct RawLinks;

impl WriteLinks for RawLinks {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        let bits = u128::from(handle.index) << 32 | u128::from(handle.generation);
        StoredObject::Guid(Guid(bits.to_be_bytes()))
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        StoredPrefab::Named(PrefabName {
            checksum: prefab.identity,
            ..Default::default()
        })
    }
}

impl Lookup for RawLinks {
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError> {
        let bits = u128::from_be_bytes(guid.0);
        Ok(ObjectHandle {
            index: (bits >> 32) as u32,
            generation: bits as u32,
        })
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        Ok(PrefabRef {
            identity: name.checksum,
            ..PrefabRef::NONE
        })
    }
}

/// Reads what [`encode_with`] wrote, into values that are only compared.
pub const RAW_LINKS: ReadLinks<'static> = ReadLinks {
    lookup: &RawLinks,
    ..ReadLinks::NONE
};

/// The bytes of a value that has no references, or that are only compared.
pub fn encode<T: SceneValue>(value: &T) -> Vec<u8> {
    encode_with(|writer| value.write(writer))
}

/// Like [`encode`], for whatever `write` writes.
pub fn encode_with(write: impl FnOnce(&mut Writer<'_>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut Writer::copying(&mut bytes, &mut RawLinks));
    bytes
}

/// The inverse of [`encode`].
pub fn decode<T: SceneValue>(bytes: &[u8]) -> Result<T, Error> {
    let mut reader = Reader::new(bytes, ReadLinks::NONE);
    let value = T::read(&mut reader)?;
    reader.finish()?;
    Ok(value)
}

/// Whether two values are stored differently.
pub fn differ<T: SceneValue>(old: &T, new: &T) -> bool {
    Comparer::default().differ(old, new)
}

/// Compares values by their bytes, and keeps its memory from one pair to the next.
#[derive(Default)]
pub struct Comparer(Vec<u8>);

impl Comparer {
    /// Whether two values are stored differently.
    pub fn differ<T: SceneValue>(&mut self, old: &T, new: &T) -> bool {
        self.0.clear();
        old.write(&mut Writer::copying(&mut self.0, &mut RawLinks));
        let middle = self.0.len();
        new.write(&mut Writer::copying(&mut self.0, &mut RawLinks));
        self.0[..middle] != self.0[middle..]
    }
}

/// [`SceneValue::follow`] for a value that changes as a whole.
pub fn replace_if_changed<T: SceneValue>(live: &mut T, old: &T, new: &mut T) {
    if differ(old, new) {
        std::mem::swap(live, new);
    }
}

/// What `write` wrote, read back with each of its handles mapped. `None` if that changes none.
pub fn mapped_copy<T>(
    write: impl FnOnce(&mut Writer<'_>),
    read: impl FnOnce(&mut Reader<'_>) -> Result<T, ReadError>,
    map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle,
) -> Option<T> {
    let mut bytes = Vec::new();
    let mut outside = crate::format::Outside::default();
    write(&mut Writer::copying(&mut bytes, &mut outside));

    let mut has_changed = false;
    for handle in &mut outside.objects {
        let mapped = map(*handle);
        has_changed |= mapped != *handle;
        *handle = mapped;
    }
    if !has_changed {
        return None;
    }
    let copy = read(&mut Reader::new(&bytes, outside.add_to(ReadLinks::NONE)));
    Some(copy.expect("`SceneValue::read` takes what `write` wrote"))
}
