//! How values become bytes and come back.

mod containers;
mod reader;
mod references;
mod scalars;
mod writer;

pub use reader::{Lookup, ReadError, ReadLinks, Reader};
pub use scalars::Bytes;
pub use writer::{
    PrefabName, StoredObject, StoredPrefab, WriteLinks, Writer, put_shared_string, put_signed,
    put_varint,
};

use crate::{Error, Guid, ObjectHandle, PrefabRef, SchemaBuilder, TypeIndex};

/// A value that documents, packs and saves can hold. Derive it.
///
/// An impl by hand forwards each method to a type that has one. The compiler cannot read such an
/// impl, so it learns of the type from `scenebake::export_schema`; `#[bake(as = Type)]` is usually
/// the shorter way.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be baked",
    label = "this type is not a `SceneValue`",
    note = "derive `SceneValue` for it, store it with `#[bake(as = Type)]`, or leave it out with `#[bake(skip)]`"
)]
pub trait SceneValue: Sized + 'static {
    /// `false` promises that no value of the type holds a handle.
    #[doc(hidden)]
    const MAY_REFER: bool = true;

    /// Adds the type to a schema.
    fn describe(schema: &mut SchemaBuilder) -> TypeIndex;

    /// Encodes the value.
    fn write(&self, writer: &mut Writer<'_>);

    /// Decodes a value.
    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError>;

    /// Rewrites every handle in the value, at any depth. Fields with `skip` are left alone.
    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        let _ = map;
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
            checksum: prefab.pack,
            name: prefab.index.to_string(),
            ..Default::default()
        })
    }
}

/// The bytes of a value that has no references.
pub fn encode<T: SceneValue>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut Writer::new(&mut bytes, &mut RawLinks));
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
    encode(old) != encode(new)
}

/// [`SceneValue::follow`] for a value that changes as a whole.
pub fn replace_if_changed<T: SceneValue>(live: &mut T, old: &T, new: &mut T) {
    if differ(old, new) {
        std::mem::swap(live, new);
    }
}

/// The stored form of a field with `as`.
pub fn convert<T: Clone, Stored: From<T>>(value: &T) -> Stored {
    value.clone().into()
}

/// The stored form of a field with `as`, if mapping changed any of its handles.
pub fn map_converted<T: Clone, Stored: From<T> + SceneValue>(
    value: &T,
    map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle,
) -> Option<Stored> {
    if !Stored::MAY_REFER {
        return None;
    }
    let mut stored = convert::<T, Stored>(value);
    let mut changed = false;
    stored.map_handles(&mut |handle| {
        let mapped = map(handle);
        changed |= mapped != handle;
        mapped
    });
    changed.then_some(stored)
}
