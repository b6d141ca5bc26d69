//! References to objects and prefabs.

use crate::schema::Type;
use crate::{ObjectHandle, PrefabRef, ReadError, Reader, SceneValue};
use crate::{SchemaBuilder, TypeIndex, Writer};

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
