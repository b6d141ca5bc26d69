//! The reference through which a component, or other data, names an entry of data.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

#[cfg(feature = "bevy")]
use scenebake_core::engines::bevy::ReflectSceneValue;
use scenebake_core::schema::Type;

use crate::value_types::ValueType;
use crate::{PrefabRef, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Writer};

/// An entry of data whose value is a `T`, which [`Data`](crate::Data) reads. The default one names nothing.
///
/// Two are equal if their packs have one name and their entries one `id`, or else one name. So a reference stays equal to
/// itself, also as a map's key, when its pack is baked again.
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect), reflect(opaque, type_path = false, no_field_bounds, no_auto_register, Clone, Debug, PartialEq, Hash, SceneValue, where T: 'static))]
pub struct DataRef<T> {
    /// Where its pack had the entry. Another bake may have it elsewhere.
    pub(super) index: u32,
    pub(super) identity: u64,
    value: PhantomData<fn() -> T>,
}

impl<T> DataRef<T> {
    #[doc(hidden)]
    pub const fn new(index: u32, identity: u64) -> Self {
        Self {
            index,
            identity,
            value: PhantomData,
        }
    }

    pub(super) fn of(entry: PrefabRef) -> Self {
        Self::new(entry.index, entry.identity)
    }

    pub(super) fn entry(self) -> PrefabRef {
        PrefabRef::of_data(self.index, self.identity)
    }
}

/// What documents call a type.
pub(crate) fn name_of<T: 'static>() -> &'static str {
    let path = std::any::type_name::<T>();
    let reflected = || path.rsplit("::").next().unwrap_or(path);
    ValueType::of::<T>().map_or_else(reflected, |derived| derived.registration.name)
}

impl<T: 'static> SceneValue for DataRef<T> {
    const MAY_REFER: bool = false;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        schema.intern(Type::Data(name_of::<T>().to_owned()))
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write_prefab(self.entry());
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        reader.read_prefab().map(Self::of)
    }
}

// Written out because a derive would ask the same of `T`.
impl<T> Clone for DataRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DataRef<T> {}

impl<T> Default for DataRef<T> {
    fn default() -> Self {
        Self::of(PrefabRef::NONE)
    }
}

impl<T> PartialEq for DataRef<T> {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl<T> Eq for DataRef<T> {}

impl<T> PartialOrd for DataRef<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for DataRef<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.identity.cmp(&other.identity)
    }
}

impl<T> Hash for DataRef<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl<T> fmt::Debug for DataRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DataRef({:016x})", self.identity)
    }
}

/// Bevy's derive would ask the same of `T`.
#[cfg(feature = "bevy")]
impl<T: 'static> bevy_reflect::TypePath for DataRef<T> {
    fn type_path() -> &'static str {
        static PATHS: bevy_reflect::utility::GenericTypePathCell =
            bevy_reflect::utility::GenericTypePathCell::new();
        PATHS.get_or_insert::<Self, _>(|| {
            format!("scenebake::DataRef<{}>", std::any::type_name::<T>())
        })
    }

    fn short_type_path() -> &'static str {
        static PATHS: bevy_reflect::utility::GenericTypePathCell =
            bevy_reflect::utility::GenericTypePathCell::new();
        PATHS.get_or_insert::<Self, _>(|| format!("DataRef<{}>", name_of::<T>()))
    }
}
