//! References to objects and prefabs.

use crate::schema::Type;
use crate::{ObjectHandle, PrefabRef, ReadError, Reader, SceneValue};
use crate::{SchemaBuilder, TypeIndex, Writer};

/// A reference is stored as one varint: an index, above two bits that say what it counts.
pub(super) mod tag {
    pub const BITS: u32 = 2;
    pub const MASK: u64 = 3;

    /// Rows from the holder.
    pub const RELATIVE: u64 = 0;
    /// The entry's rows, or the prefabs that it names.
    pub const LISTED: u64 = 1;
    /// What a spawn was given.
    pub const OUTSIDE: u64 = 2;

    /// The whole varint for no object or prefab.
    pub const NOTHING: u64 = 3;
    /// The whole varint that goes before a GUID or a prefab's name.
    pub const SPELLED_OUT: u64 = 7;
}

/// The methods of `SceneValue` for a type that is a handle by another name.
#[macro_export]
macro_rules! reference_methods {
    ($component:expr, $from_handle:expr) => {
        fn describe(schema: &mut $crate::SchemaBuilder) -> $crate::TypeIndex {
            schema.intern($crate::schema::Type::Object($component))
        }

        fn write(&self, writer: &mut $crate::Writer<'_>) {
            writer.write_object_handle((*self).into());
        }

        #[inline]
        fn read(reader: &mut $crate::Reader<'_>) -> Result<Self, $crate::ReadError> {
            reader.read_object_handle().map($from_handle)
        }

        #[inline]
        fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
            *self = $from_handle(map((*self).into()));
        }
    };
}

impl SceneValue for ObjectHandle {
    reference_methods!(None, std::convert::identity);
}

impl SceneValue for PrefabRef {
    const MAY_REFER: bool = false;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        schema.intern(Type::Prefab)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write_prefab(*self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        reader.read_prefab()
    }
}
