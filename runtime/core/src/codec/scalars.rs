//! Numbers, text and vectors.

use std::sync::Arc;

use super::{put_signed, put_varint};
use crate::schema::{Integer, Type};
use crate::witness::Kind;
use crate::{AssetPath, Guid, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Writer};

/// Implements `SceneValue` for a type without references, from its schema, its writing and its
/// reading.
macro_rules! plain {
    ($ty:ty $(= $kind:expr)?, |$schema:ident| $describe:expr, |$value:ident, $writer:ident| $write:expr, |$reader:ident| $read:expr) => {
        impl SceneValue for $ty {
            $(const KIND: Kind = $kind;)?
            const MAY_REFER: bool = false;

            fn describe($schema: &mut SchemaBuilder) -> TypeIndex {
                let ty = $describe;
                $schema.intern(ty)
            }

            #[inline]
            fn write(&self, $writer: &mut Writer<'_>) {
                let $value = self;
                $write;
            }

            #[inline]
            fn read($reader: &mut Reader<'_>) -> Result<Self, ReadError> {
                $read
            }
        }
    };
}

#[inline]
fn narrow<Wide, T: TryFrom<Wide>>(number: Wide) -> Result<T, ReadError> {
    T::try_from(number).map_err(|_| ReadError::new("a number out of range"))
}

/// Each line has the two types of one width, how their varint is read, and what it is unzigzagged
/// in.
macro_rules! integers {
    ($($unsigned:ty, $signed:ty: $bits:literal, $read:ident, $wide:ty;)*) => {$(
        plain!(
            $unsigned = Kind::integer(false, $bits),
            |schema| Type::Integer(Integer { signed: false, bits: $bits }),
            |value, writer| put_varint(writer.out, *value as u128),
            |reader| narrow(reader.$read()?)
        );
        plain!(
            $signed = Kind::integer(true, $bits),
            |schema| Type::Integer(Integer { signed: true, bits: $bits }),
            |value, writer| put_signed(writer.out, *value as i128),
            |reader| {
                let zigzag = reader.$read()?;
                narrow((zigzag >> 1) as $wide ^ -((zigzag & 1) as $wide))
            }
        );
    )*};
}

integers! {
    u8, i8: 8, read_varint, i64;
    u16, i16: 16, read_varint, i64;
    u32, i32: 32, read_varint, i64;
    u64, i64: 64, read_varint, i64;
    usize, isize: 64, read_varint, i64;
    u128, i128: 128, read_wide_varint, i128;
}

plain!(
    bool = Kind::named("bool"),
    |schema| Type::Bool,
    |value, writer| writer.out.push(u8::from(*value)),
    |reader| {
        match reader.read_array()? {
            [byte @ (0 | 1)] => Ok(byte == 1),
            _ => Err(ReadError::new("a flag that is neither 0 nor 1")),
        }
    }
);
plain!(
    f32 = Kind::named("f32"),
    |schema| Type::F32,
    |value, writer| writer.out.extend(value.to_le_bytes()),
    |reader| reader.read_array().map(f32::from_le_bytes)
);
plain!(
    f64 = Kind::named("f64"),
    |schema| Type::F64,
    |value, writer| writer.out.extend(value.to_le_bytes()),
    |reader| reader.read_array().map(f64::from_le_bytes)
);
plain!(
    char = Kind::named("char"),
    |schema| Type::Char,
    |value, writer| put_varint(writer.out, *value),
    |reader| narrow(u32::read(reader)?)
);
plain!(
    String = Kind::STRING,
    |schema| Type::String,
    |value, writer| writer.write_str(value),
    |reader| reader.read_str_to_copy().map(str::to_owned)
);
plain!(
    Arc<str> = Kind::STRING,
    |schema| Type::String,
    |value, writer| writer.write_str(value),
    |reader| reader.read_shared_str()
);
plain!(
    Box<str> = Kind::STRING,
    |schema| Type::String,
    |value, writer| writer.write_str(value),
    |reader| reader.read_str_to_copy().map(Box::from)
);
plain!(
    (),
    |schema| Type::Tuple(Vec::new()),
    |_value, writer| writer.write_full_mask(0),
    |reader| reader.read_mask(0).map(drop)
);
plain!(
    AssetPath,
    |schema| Type::Asset,
    |value, writer| writer.write_str(&value.0),
    |reader| {
        let path = reader.read_shared_str()?;
        if AssetPath::stays_inside(&path) {
            Ok(AssetPath(path))
        } else {
            Err(ReadError::new("a path out of the asset root"))
        }
    }
);
plain!(
    Guid,
    |schema| Type::Opaque,
    |value, writer| writer.out.extend(value.0),
    |reader| reader.read_array().map(Guid)
);

/// A run of bytes in the pack's own tables, copied at once.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

plain!(
    Bytes,
    |schema| Type::Opaque,
    |value, writer| {
        writer.write_varint(value.0.len() as u64);
        writer.out.extend_from_slice(&value.0);
    },
    |reader| {
        let count = reader.read_count()?;
        Ok(Bytes(reader.read_bytes(count)?.to_vec()))
    }
);

/// glam's vectors of one item type, which are stored as arrays.
macro_rules! vectors {
    ($item:ty: $($vector:ident $length:literal),*) => {$(
        plain!(
            glam::$vector = Kind::array(<$item>::KIND, $length),
            |schema| Type::Array(<$item>::describe(schema), $length),
            |value, writer| <[$item; $length]>::from(*value).write(writer),
            |reader| {
                let mut items = [<$item>::default(); $length];
                for item in &mut items {
                    *item = <$item>::read(reader)?;
                }
                Ok(items.into())
            }
        );
    )*};
}

vectors!(f32: Vec2 2, Vec3 3, Vec3A 3, Vec4 4);
vectors!(f64: DVec2 2, DVec3 3, DVec4 4);
vectors!(i32: IVec2 2, IVec3 3, IVec4 4);
vectors!(u32: UVec2 2, UVec3 3, UVec4 4);
vectors!(bool: BVec2 2, BVec3 3, BVec4 4);

#[cfg(feature = "all-vectors")]
const _: () = {
    vectors!(i8: I8Vec2 2, I8Vec3 3, I8Vec4 4);
    vectors!(u8: U8Vec2 2, U8Vec3 3, U8Vec4 4);
    vectors!(i16: I16Vec2 2, I16Vec3 3, I16Vec4 4);
    vectors!(u16: U16Vec2 2, U16Vec3 3, U16Vec4 4);
    vectors!(i64: I64Vec2 2, I64Vec3 3, I64Vec4 4);
    vectors!(u64: U64Vec2 2, U64Vec3 3, U64Vec4 4);
    vectors!(isize: ISizeVec2 2, ISizeVec3 3, ISizeVec4 4);
    vectors!(usize: USizeVec2 2, USizeVec3 3, USizeVec4 4);
};

plain!(
    glam::Quat,
    |schema| Type::Quat,
    |value, writer| for item in value.to_array() {
        item.write(writer);
    },
    |reader| glam::Vec4::read(reader).map(glam::Quat::from_vec4)
);
