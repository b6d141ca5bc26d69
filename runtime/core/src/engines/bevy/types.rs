//! Bevy's types as fields of derived types.

use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use bevy_asset::{Asset, Handle};
use bevy_reflect::{FromReflect, GetTypeRegistration, Reflect};

use super::ReflectedType;
use crate::codec::containers::map_methods;
use crate::codec::field::{Codec, IsReflected, Probe};
use crate::codec::standard::{list_methods, set_methods};
use crate::{
    Error, ObjectHandle, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Value, Writer,
};

/// The types that generated code names, as a game need not depend on their crates directly.
pub mod names {
    pub use bevy_color::{Color, LinearRgba, Srgba};
    pub use bevy_math::{Dir2, Dir3, Rect, Rot2};
    pub use bevy_platform::collections::{HashMap, HashSet};
    pub use bevy_time::{Stopwatch, Timer};
    pub use bevy_transform::components::Transform;
}

/// Stores a field by reflection.
pub struct ByReflection<T>(PhantomData<T>);

impl<T> ByReflection<T> {
    const NEW: Self = Self(PhantomData);
}

impl<T> Clone for ByReflection<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ByReflection<T> {}

impl<T: FromReflect + GetTypeRegistration> IsReflected<T> for &Probe<T> {
    type Codec = ByReflection<T>;

    fn codec(&self) -> Self::Codec {
        ByReflection::NEW
    }
}

impl<T: FromReflect + GetTypeRegistration> Codec<T> for ByReflection<T> {
    fn describe(self, schema: &mut SchemaBuilder) -> TypeIndex {
        ReflectedType::of::<T>().describe(schema)
    }

    fn write(self, value: &T, writer: &mut Writer<'_>) {
        ReflectedType::of::<T>().write(value, writer);
    }

    fn read(self, reader: &mut Reader<'_>) -> Result<T, ReadError> {
        ReflectedType::of::<T>().read_as(reader)
    }

    /// Only an `Option` can be built from `None`.
    fn omitted(self) -> Result<T, ReadError> {
        Ok(take(
            ReflectedType::of::<T>().build(&Value::None, &crate::assets::NoAssets)?,
        ))
    }

    fn map_handles(self, value: &mut T, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        let write = |writer: &mut Writer<'_>| self.write(&*value, writer);
        if let Some(mapped) = crate::codec::mapped_copy(write, |reader| self.read(reader), map) {
            *value = mapped;
        }
    }

    fn follow(self, live: &mut T, old: &T, new: &mut T) {
        ReflectedType::of::<T>().follow(live, old, new);
    }
}

fn take<T: Reflect>(value: Box<dyn Reflect>) -> T {
    value
        .take()
        .expect("a reflected type builds values of its own type")
}

/// The methods of `SceneValue` for a reflected type without references. The derive could reflect
/// it by itself, but not beside a derived type in one container, nor as a type's argument.
macro_rules! reflected_methods {
    () => {
        const MAY_REFER: bool = false;

        fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
            ByReflection::<Self>::NEW.describe(schema)
        }

        fn write(&self, writer: &mut Writer<'_>) {
            ByReflection::NEW.write(self, writer);
        }

        fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
            ByReflection::NEW.read(reader)
        }

        fn follow(&mut self, old: &Self, new: &mut Self) {
            ByReflection::NEW.follow(self, old, new);
        }
    };
}

macro_rules! reflected {
    ($($ty:ident),*) => {$(
        impl SceneValue for names::$ty {
            reflected_methods!();
        }
    )*};
}

reflected!(
    Color, LinearRgba, Srgba, Dir2, Dir3, Rect, Rot2, Stopwatch, Timer, Transform
);

impl<A: Asset> SceneValue for Handle<A> {
    reflected_methods!();
}

impl<K: SceneValue + Eq + Hash, V: SceneValue, S: BuildHasher + Default + 'static> SceneValue
    for names::HashMap<K, V, S>
{
    map_methods!();
}

impl<T: SceneValue + Eq + Hash, S: BuildHasher + Default + 'static> SceneValue
    for names::HashSet<T, S>
{
    set_methods!();
}

impl<A: smallvec::Array<Item: SceneValue> + 'static> SceneValue for smallvec::SmallVec<A> {
    list_methods!(A::Item);
}

/// An argument of a reflected type that generated code cannot name. The spawn checks that it fits.
pub struct ReflectedArgument {
    ty: &'static ReflectedType,
    /// Kept whole until the spawn, as it may hold the only handle to an asset.
    value: Box<dyn Reflect>,
}

impl<T: Reflect + GetTypeRegistration> From<T> for ReflectedArgument {
    fn from(value: T) -> Self {
        Self {
            ty: ReflectedType::of::<T>(),
            value: Box::new(value),
        }
    }
}

impl ReflectedArgument {
    /// The argument as data.
    pub fn to_value(&self) -> Result<Value, Error> {
        self.ty.show(self.value.as_partial_reflect())
    }
}

/// Bevy's types that a derived component may hold whether or not one of Bevy's does.
pub fn field_types() -> Vec<&'static ReflectedType> {
    use bevy_color::{Hsla, Hsva, Oklaba, Oklcha};
    use bevy_math::{Dir3A, IRect, Isometry2d, Isometry3d, URect};
    use names::*;

    macro_rules! all { ($($ty:ty),*) => { vec![$(ReflectedType::of::<$ty>()),*] }; }
    all!(
        Color, Dir2, Dir3, Dir3A, Hsla, Hsva, IRect, Isometry2d, Isometry3d, Oklaba, Oklcha, Rect,
        Rot2, Stopwatch, Timer, Transform, URect
    )
}
