//! More types from `std` and glam, each stored as a plain one would be.

use std::any::type_name;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::schema::standard::{
    DURATION_PATH, NON_ZERO_PATH, RANGE_INCLUSIVE_PATH, RANGE_PATH, SET_PATH,
};
use crate::schema::{Definition, Type};
use crate::{Error, ObjectHandle, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Writer};

/// Steps over the mask of a struct whose fields have no defaults.
fn read_full_mask(reader: &mut Reader<'_>, fields: usize) -> Result<(), ReadError> {
    let mask = reader.read_mask(fields)?;
    if (0..fields).all(|field| mask.has(field)) {
        Ok(())
    } else {
        Err(ReadError::new("a field without a default is missing"))
    }
}

impl SceneValue for Duration {
    const MAY_REFER: bool = false;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        schema.define_at(DURATION_PATH, |schema| {
            Definition::duration(u64::describe(schema), u32::describe(schema))
        })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write_full_mask(2);
        self.as_secs().write(writer);
        self.subsec_nanos().write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        read_full_mask(reader, 2)?;
        let seconds = Duration::from_secs(u64::read(reader)?);
        let fraction = Duration::from_nanos(u32::read(reader)?.into());
        seconds
            .checked_add(fraction)
            .ok_or_else(|| ReadError::new("a duration out of range"))
    }
}

macro_rules! range {
    ($range:ident, $path:expr, $is_inclusive:expr, |$value:ident| $bounds:expr, |$start:ident, $end:ident| $make:expr) => {
        impl<T: SceneValue> SceneValue for $range<T> {
            const MAY_REFER: bool = T::MAY_REFER;

            fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
                let path = format!("{}{}>", $path, type_name::<T>());
                schema.define_at(&path, |schema| {
                    Definition::range($is_inclusive, T::describe(schema))
                })
            }

            fn write(&self, writer: &mut Writer<'_>) {
                let $value = self;
                writer.write_full_mask(2);
                for bound in $bounds {
                    bound.write(writer);
                }
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
                read_full_mask(reader, 2)?;
                let $start = T::read(reader)?;
                let $end = T::read(reader)?;
                Ok($make)
            }
        }
    };
}

range!(
    Range,
    RANGE_PATH,
    false,
    |range| [&range.start, &range.end],
    |start, end| start..end
);
range!(
    RangeInclusive,
    RANGE_INCLUSIVE_PATH,
    true,
    |range| [range.start(), range.end()],
    |start, end| start..=end
);

macro_rules! non_zero {
    ($($integer:ty),*) => {$(
        impl SceneValue for NonZero<$integer> {
            const MAY_REFER: bool = false;

            fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
                let path = format!("{NON_ZERO_PATH}{}>", stringify!($integer));
                schema.define_at(&path, |schema| Definition::non_zero(<$integer>::describe(schema)))
            }

            fn write(&self, writer: &mut Writer<'_>) {
                writer.write_full_mask(1);
                self.get().write(writer);
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
                read_full_mask(reader, 1)?;
                Self::new(<$integer>::read(reader)?).ok_or_else(|| ReadError::new("a zero for a `NonZero`"))
            }
        }
    )*};
}

non_zero!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

/// The methods of `SceneValue` for a set of `T`.
macro_rules! set_methods {
    () => {
        const MAY_REFER: bool = T::MAY_REFER;

        fn describe(schema: &mut $crate::SchemaBuilder) -> $crate::TypeIndex {
            $crate::codec::standard::describe_set(schema, ::std::any::type_name::<T>(), T::describe)
        }

        fn write(&self, writer: &mut $crate::Writer<'_>) {
            writer.write_full_mask(1);
            writer.write_varint(self.len() as u64);
            writer.nested(|writer| {
                writer.write_sorted(self.iter(), |item, writer| item.write(writer))
            });
        }

        // Items come out equal if the objects that they name are all gone, which is no damage.
        fn read(reader: &mut $crate::Reader<'_>) -> Result<Self, $crate::ReadError> {
            reader.read_mask(1)?;
            let items = Vec::<T>::read(reader)?;
            reader.allocate_table::<T>(items.len())?;
            Ok(items.into_iter().collect())
        }

        fn follow(&mut self, old: &Self, new: &mut Self) {
            if $crate::value::names_objects(self.iter().chain(old.iter()).chain(new.iter())) {
                return $crate::codec::replace_if_changed(self, old, new);
            }
            self.retain(|item| new.contains(item) || !old.contains(item));
            for is in std::mem::take(new) {
                // Equal items may differ in what `Eq` does not look at.
                let was = old.get(&is);
                if was.is_none_or(|was| $crate::codec::differ(was, &is)) {
                    self.replace(is);
                }
            }
        }
    };
}
#[cfg(feature = "bevy")]
pub(crate) use set_methods;

/// A set of any kind, from the path and the description of its items.
pub fn describe_set(
    schema: &mut SchemaBuilder,
    item_path: &str,
    item: impl FnOnce(&mut SchemaBuilder) -> TypeIndex,
) -> TypeIndex {
    schema.define_at(&format!("{SET_PATH}{item_path}>"), |schema| {
        let item = item(schema);
        Definition::set(schema.intern(Type::List(item)))
    })
}

impl<T: SceneValue + Ord> SceneValue for BTreeSet<T> {
    set_methods!();
}

impl<T: SceneValue + Eq + Hash, S: BuildHasher + Default + 'static> SceneValue for HashSet<T, S> {
    set_methods!();
}

/// The methods of `SceneValue` for a list of `$item` that is made from a `Vec`.
macro_rules! list_methods {
    ($item:ty) => {
        const MAY_REFER: bool = <$item>::MAY_REFER;

        fn describe(schema: &mut $crate::SchemaBuilder) -> $crate::TypeIndex {
            Vec::<$item>::describe(schema)
        }

        fn write(&self, writer: &mut $crate::Writer<'_>) {
            writer.write_varint(self.len() as u64);
            writer.nested(|writer| {
                for item in self.iter() {
                    item.write(writer);
                }
            });
        }

        fn read(reader: &mut $crate::Reader<'_>) -> Result<Self, $crate::ReadError> {
            Vec::<$item>::read(reader).map(Self::from)
        }
    };
}
#[cfg(feature = "bevy")]
pub(crate) use list_methods;

impl<T: SceneValue> SceneValue for VecDeque<T> {
    list_methods!(T);

    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        for item in self {
            item.map_handles(map);
        }
    }
}

impl<T: SceneValue> SceneValue for Box<[T]> {
    list_methods!(T);

    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        for item in self {
            item.map_handles(map);
        }
    }
}

impl<T: SceneValue> SceneValue for Arc<[T]> {
    list_methods!(T);
}

impl<T: SceneValue> SceneValue for Arc<T> {
    const MAY_REFER: bool = T::MAY_REFER;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        T::describe(schema)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        T::write(self, writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        reader.allocate(size_of::<T>())?;
        T::read(reader).map(Arc::new)
    }

    fn omitted() -> Result<Self, ReadError> {
        T::omitted().map(Arc::new)
    }
}

impl SceneValue for Cow<'static, str> {
    const MAY_REFER: bool = false;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        String::describe(schema)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write_str(self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        String::read(reader).map(Cow::Owned)
    }
}

impl SceneValue for PathBuf {
    const MAY_REFER: bool = false;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        String::describe(schema)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        match self.to_str() {
            Some(text) => writer.write_str(text),
            None => writer.fail(Error::WrongType(format!(
                "the path `{}` is not Unicode",
                self.display()
            ))),
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        String::read(reader).map(PathBuf::from)
    }
}

macro_rules! matrices {
    ($($matrix:ident: $column:ident, $($axis:ident)*;)*) => {$(
        impl SceneValue for glam::$matrix {
            const MAY_REFER: bool = false;

            fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
                schema.define_at(concat!("glam::", stringify!($matrix)), |schema| {
                    let size = [$(stringify!($axis)),*].len();
                    Definition::matrix(stringify!($matrix), size, glam::$column::describe(schema))
                })
            }

            fn write(&self, writer: &mut Writer<'_>) {
                writer.write_full_mask([$(stringify!($axis)),*].len());
                $(self.$axis.write(writer);)*
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
                read_full_mask(reader, [$(stringify!($axis)),*].len())?;
                $(let $axis = glam::$column::read(reader)?;)*
                Ok(Self::from_cols($($axis),*))
            }
        }
    )*};
}

matrices! {
    Mat2: Vec2, x_axis y_axis;
    Mat3: Vec3, x_axis y_axis z_axis;
    Mat3A: Vec3A, x_axis y_axis z_axis;
    Mat4: Vec4, x_axis y_axis z_axis w_axis;
    DMat2: DVec2, x_axis y_axis;
    DMat3: DVec3, x_axis y_axis z_axis;
    DMat4: DVec4, x_axis y_axis z_axis w_axis;
}
