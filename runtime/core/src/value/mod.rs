//! Values whose type is only known at run time.

mod blank;
mod bulk;
mod keyed;
mod read;
mod skip;
mod write;

pub use bulk::Bulk;
pub use keyed::{Merged, merge_keyed, names_objects};
pub use read::Dynamic;
pub use skip::{skip, split_fields};
pub use write::{Fitter, Misfit};

use crate::codec::ReadLinks;
use crate::format::Outside;
use crate::schema::Schema;
use crate::{Error, ObjectHandle, PrefabRef, Reader, SceneValue, Writer};

/// Any [`SceneValue`] as data: what properties are, and what tools see. A newtype is its content.
///
/// ```
/// # use scenebake_core as scenebake;
/// use scenebake::{Value, glam::Vec2};
///
/// assert_eq!(Value::from(3).to::<f32>()?, 3.0);
/// assert_eq!(Value::of(&Vec2::X)?, Value::List(vec![Value::F32(1.0), Value::F32(0.0)]));
/// # Ok::<(), scenebake::Error>(())
/// ```
// The order of the variants is part of the save format.
#[derive(SceneValue, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `()`, a unit struct, or what a unit variant holds.
    Unit,
    /// An empty `Option`.
    None,
    /// A full `Option`.
    Some(Box<Value>),
    /// `bool`
    Bool(bool),
    /// Any integer that fits.
    Int(i128),
    /// A `u128` that does not.
    U128(u128),
    /// `f32`
    F32(f32),
    /// `f64`
    F64(f64),
    /// `char`
    Char(char),
    /// Text, or an asset's path.
    String(String),
    /// A list, an array, a vector, a tuple or a tuple struct.
    List(Vec<Value>),
    /// A map's pairs.
    Map(Vec<(Value, Value)>),
    /// The fields of a struct that are present.
    Struct(Vec<(String, Value)>),
    /// An enum's variant, and what it holds.
    Variant(String, Box<Value>),
    /// A reference to an object.
    Object(ObjectHandle),
    /// A reference to a prefab, a scene or an entry of data.
    Prefab(PrefabRef),
}

impl Value {
    /// A typed value as data.
    pub fn of<T: SceneValue>(value: &T) -> Result<Value, Error> {
        if let Some(value) = Self::of_plain(value) {
            return Ok(value);
        }
        let (schema, ty) = Schema::of::<T>();
        Outside::pass(
            |writer| {
                value.write(writer);
                Ok(())
            },
            |reader| Ok(Dynamic::new(&schema).read(ty, reader)?),
        )
    }

    /// This as a typed value. Numbers convert when they fit, and an `Option` wraps and unwraps.
    pub fn to<T: SceneValue>(&self) -> Result<T, Error> {
        let (schema, ty) = Schema::of::<T>();
        Outside::pass(
            |writer| Fitter::write_whole(&schema, ty, self, writer),
            |reader| Ok(T::read(reader)?),
        )
    }

    /// A field of a struct.
    pub fn field(&self, name: &str) -> Option<&Value> {
        let Value::Struct(fields) = self else {
            return None;
        };
        fields
            .iter()
            .find(|(field, _)| field == name)
            .map(|(_, value)| value)
    }

    /// Calls `visit` on each value in this one that holds no other.
    #[doc(hidden)]
    pub fn for_each_leaf(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Value::Some(inner) | Value::Variant(_, inner) => inner.for_each_leaf(visit),
            Value::List(items) => {
                for item in items {
                    item.for_each_leaf(visit);
                }
            }
            Value::Map(pairs) => {
                for (key, value) in pairs {
                    key.for_each_leaf(visit);
                    value.for_each_leaf(visit);
                }
            }
            Value::Struct(fields) => {
                for (_, value) in fields {
                    value.for_each_leaf(visit);
                }
            }
            leaf => visit(leaf),
        }
    }
}

impl Outside {
    /// Writes a value and reads it back, with its references unchanged.
    pub fn pass<T>(
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut bytes = Vec::new();
        let mut outside = Outside::default();
        let mut writer = Writer::new(&mut bytes, &mut outside);
        write(&mut writer)?;
        writer.finish()?;
        read(&mut Reader::new(&bytes, outside.add_to(ReadLinks::NONE)))
    }
}

/// `From` for the types that each variant holds.
macro_rules! conversions {
    ($($variant:ident: $($ty:ty),*;)*) => {
        impl Value {
            /// The types that need no schema, and so no allocation.
            fn of_plain(value: &dyn std::any::Any) -> Option<Value> {
                if let Some(value) = value.downcast_ref::<Value>() {
                    return Some(value.clone());
                }
                $($(
                    if let Some(plain) = value.downcast_ref::<$ty>() {
                        return Some(<$ty>::clone(plain).into());
                    }
                )*)*
                None
            }
        }
        $($(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Value::$variant(value.into())
            }
        }
        )*)*
    };
}

conversions! {
    Bool: bool;
    Int: i8, i16, i32, i64, u8, u16, u32, u64;
    F32: f32;
    F64: f64;
    Char: char;
    String: String, &str;
    Object: ObjectHandle;
    Prefab: PrefabRef;
}
