//! The derived types as values that stand alone, which data and resources are. Both derives register their type here.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::sync::OnceLock;

use scenebake_core::schema::{Schema, Type};
use scenebake_core::sorting;

use crate::column::Column;
use crate::registry::{ComponentType, Registration};
use crate::{AnyComponent, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Writer};

/// A value of any type.
pub type AnyValue = Box<dyn Any + Send + Sync>;

#[cfg(feature = "bevy")]
type BevyResource = Option<crate::engines::bevy_resources::ResourceSupport>;
#[cfg(not(feature = "bevy"))]
type BevyResource = Option<std::convert::Infallible>;
#[cfg(feature = "bevy")]
type BevyMutation = Option<crate::engines::bevy_resources::Mutation>;
#[cfg(not(feature = "bevy"))]
type BevyMutation = Option<std::convert::Infallible>;

/// What the runtime knows of one such type.
pub struct ValueType {
    /// The values that it reads are [`Alone`].
    pub(crate) registration: Registration,
    pub(crate) id: TypeId,
    pub(crate) read: fn(&mut Reader<'_>) -> Result<AnyValue, ReadError>,
    /// How Bevy holds it, if it is one of Bevy's resources.
    pub bevy: BevyResource,
    /// How that is changed, if it may be.
    pub bevy_mut: BevyMutation,
}

impl ValueType {
    /// That of a Rust type, unless it is generic or has no derive.
    pub(crate) fn of<T: 'static>() -> Option<&'static Self> {
        static BY_ID: OnceLock<foldhash::HashMap<TypeId, &ValueType>> = OnceLock::new();
        let by_id = BY_ID.get_or_init(|| all().iter().map(|value| (value.id, value)).collect());
        by_id.get(&TypeId::of::<T>()).copied()
    }

    /// That with a registration, unless that is a component's or a reflected type's.
    pub fn registered_as(registration: &Registration) -> Option<&'static Self> {
        named(registration.name)
            .iter()
            .find(|value| value.registration == *registration)
    }
}

/// What the derives submit.
pub struct RegisteredValue(pub fn() -> Option<ValueType>);

inventory::collect!(RegisteredValue);

/// By name.
pub(crate) fn all() -> &'static [ValueType] {
    static ALL: OnceLock<Vec<ValueType>> = OnceLock::new();
    ALL.get_or_init(|| {
        crate::platform::run_constructors();
        let mut all: Vec<_> = inventory::iter::<RegisteredValue>()
            .filter_map(|registered| registered.0())
            .collect();
        sorting::by_key(&mut all, |value| {
            (value.registration.name, value.registration.path())
        });
        all
    })
}

pub(crate) fn named(name: &str) -> &'static [ValueType] {
    let all = all();
    &all[all.partition_point(|value| value.registration.name < name)
        ..all.partition_point(|value| value.registration.name <= name)]
}

/// The types with the name of a saved one, or else those that had it once.
pub(crate) fn saved_as(schema: &Schema, saved: TypeIndex) -> Vec<&'static Registration> {
    let name = schema.spell(saved);
    let had_name = |registration: &&Registration| {
        let (schema, ty) = registration.schema();
        matches!(&schema[ty], Type::Named(definition) if definition.names.answers_to(&name))
    };
    let current = named(&name);
    let candidates = if current.is_empty() { all() } else { current };
    candidates
        .iter()
        .map(|value| &value.registration)
        .filter(had_name)
        .collect()
}

/// A value that is on no object, in the shape in which saves and reloads take components.
pub(crate) struct Alone<T> {
    pub registration: &'static Registration,
    pub value: T,
}

impl<T: SceneValue + Send + Sync> AnyComponent for Alone<T> {
    fn component_type(&self) -> &'static Registration {
        self.registration
    }

    fn write_erased(&self, writer: &mut Writer<'_>) {
        self.value.write(writer);
    }

    fn differs(&self, other: &dyn AnyComponent) -> bool {
        other
            .downcast_ref::<Self>()
            .is_none_or(|other| scenebake_core::codec::differ(&self.value, &other.value))
    }

    fn follow_erased(&mut self, old: &dyn AnyComponent, new: &mut dyn AnyComponent) {
        if let (Some(old), Some(new)) = (old.downcast_ref::<Self>(), new.downcast_mut::<Self>()) {
            self.value.follow(&old.value, &mut new.value);
        }
    }
}

/// Finds out by autoref specialisation what a type is, as a derive cannot see its neighbours.
pub struct Probe<T>(pub PhantomData<fn() -> T>);

impl<T: SceneValue + Send + Sync> ComponentType for Probe<T> {
    fn path(&self) -> &'static str {
        std::any::type_name::<T>()
    }

    fn describe(&self, schema: &mut SchemaBuilder) -> TypeIndex {
        T::describe(schema)
    }

    fn new_column(&self, _: &'static Registration) -> Box<dyn Column> {
        unreachable!("a column has the registration of a component")
    }

    fn read(
        &self,
        registration: &'static Registration,
        reader: &mut Reader<'_>,
    ) -> Result<Box<dyn AnyComponent>, ReadError> {
        Ok(Box::new(Alone {
            registration,
            value: T::read(reader)?,
        }))
    }
}

/// What method lookup finds first, if a world can hold the type.
pub trait IsShared {
    /// What there is to know of it.
    fn value_type(
        &self,
        name: &'static str,
        bevy: BevyResource,
        bevy_mut: BevyMutation,
    ) -> Option<ValueType>;
}

impl<T: SceneValue + Send + Sync> IsShared for Probe<T> {
    fn value_type(
        &self,
        name: &'static str,
        bevy: BevyResource,
        bevy_mut: BevyMutation,
    ) -> Option<ValueType> {
        Some(ValueType {
            registration: Registration::of_described(name, const { &Self(PhantomData) }),
            id: TypeId::of::<T>(),
            read: |reader| Ok(T::read_boxed(reader)?),
            bevy,
            bevy_mut,
        })
    }
}

/// What it finds otherwise.
pub trait NotShared {
    /// Nothing.
    fn value_type(&self, _: &'static str, _: BevyResource, _: BevyMutation) -> Option<ValueType> {
        None
    }
}

/// What method lookup finds first, if the type is one of Bevy's resources.
pub trait IsResource {
    /// How Bevy holds it.
    fn resource(&self) -> BevyResource;
}

/// What it finds otherwise.
pub trait NotResource {
    /// Nothing.
    fn resource(&self) -> BevyResource {
        None
    }
}

/// What method lookup finds first, if that resource may be changed.
pub trait IsMutable {
    /// How it is.
    fn mutation(&self) -> BevyMutation;
}

/// What it finds otherwise.
pub trait NotMutable {
    /// Nothing.
    fn mutation(&self) -> BevyMutation {
        None
    }
}

impl<T> NotShared for &Probe<T> {}
impl<T> NotResource for &Probe<T> {}
impl<T> NotMutable for &Probe<T> {}

/// Registers a derived type under its name in documents.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_value {
    ($ty:ty, $name:expr $(, $witness:item)?) => {
        $($witness)?
        $crate::internal::inventory::submit! {
            $crate::internal::values::RegisteredValue(|| {
                #[allow(unused_imports)]
                use $crate::internal::values::{IsMutable as _, IsResource as _, IsShared as _, NotMutable as _, NotResource as _, NotShared as _};
                let probe = &$crate::internal::values::Probe::<$ty>(::core::marker::PhantomData);
                probe.value_type($name, probe.resource(), probe.mutation())
            })
        }
    };
}
