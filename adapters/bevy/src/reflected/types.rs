//! Components that Bevy knows by reflection, as components like any other.

use std::any::TypeId;
use std::sync::{LazyLock, PoisonError, RwLock};

use bevy_ecs::reflect::ReflectComponent;
use bevy_ecs::world::World;
use bevy_reflect::{Reflect, ReflectFromPtr, TypeRegistration, TypeRegistry};
use foldhash::HashMap;
use scenebake::host::{Column, ComponentType, Registration};
use scenebake::{AnyComponent, Error, ReadError, Reader, SchemaBuilder, TypeIndex, Writer};
use scenebake_core::codec::encode_with;
use scenebake_core::engines::bevy::ReflectedType;

use super::ReflectedColumn;
use crate::insert::PartType;

/// A reflected component type.
pub(crate) struct Reflected {
    /// How its values are stored.
    pub ty: &'static ReflectedType,
    /// How an entity holds it.
    pub component: ReflectComponent,
    /// Reads a pointer to one.
    pub from_pointer: ReflectFromPtr,
}

impl Reflected {
    /// The type as a world has it.
    pub fn part_type(&self, world: &mut World) -> PartType {
        let id = self.component.register_component(world);
        PartType::with_id(world, id)
    }
}

/// A program has only so many types, so they are kept for ever.
static KNOWN: LazyLock<RwLock<HashMap<TypeId, &'static Registration>>> =
    LazyLock::new(RwLock::default);

/// The registration of a reflected type that a pack, a save or the game has named.
pub(crate) fn in_use(ty: TypeId) -> Option<&'static Registration> {
    KNOWN
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(&ty)
        .copied()
}

/// The registrations of reflected types.
pub(crate) trait Reflection {
    /// That of a type in Bevy's registry, if it is a component.
    fn of_reflected(registry: &TypeRegistry, ty: &TypeRegistration) -> Option<&'static Self>;

    /// The type, if it is a reflected one.
    fn reflected(&self) -> Option<&'static Reflected>;
}

impl Reflection for Registration {
    fn of_reflected(registry: &TypeRegistry, ty: &TypeRegistration) -> Option<&'static Self> {
        let component = ty.data::<ReflectComponent>()?;
        let from_pointer = ty.data::<ReflectFromPtr>()?;
        let reflected = ReflectedType::in_registry(registry, ty.type_id())?;
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        Some(known.entry(ty.type_id()).or_insert_with(|| {
            let methods = Box::leak(Box::new(Reflected {
                ty: reflected,
                component: component.clone(),
                from_pointer: from_pointer.clone(),
            }));
            let name = ty.type_info().type_path_table().short_path();
            Box::leak(Box::new(Self::of_described(name, methods)))
        }))
    }

    fn reflected(&self) -> Option<&'static Reflected> {
        self.described()
    }
}

impl ComponentType for Reflected {
    fn path(&self) -> &'static str {
        self.ty.info().type_path()
    }

    fn describe(&self, schema: &mut SchemaBuilder) -> TypeIndex {
        self.ty.describe(schema)
    }

    fn new_column(&self, component: &'static Registration) -> Box<dyn Column> {
        Box::new(ReflectedColumn::new(component))
    }

    fn read(
        &self,
        component: &'static Registration,
        reader: &mut Reader<'_>,
    ) -> Result<Box<dyn AnyComponent>, ReadError> {
        let value = self.ty.read(reader)?;
        Ok(Box::new(ReflectedComponent { component, value }))
    }
}

pub(super) fn type_of(component: &Registration) -> &'static ReflectedType {
    let reflected = component.reflected();
    reflected.expect("it was made for a reflected type").ty
}

/// A value of a reflected component type.
pub(crate) struct ReflectedComponent {
    pub(super) component: &'static Registration,
    /// It has the very type, and is no dynamic stand-in.
    pub value: Box<dyn Reflect>,
}

impl ReflectedComponent {
    /// A copy of what an entity holds. If it cannot be copied, writing the result fails.
    pub fn copy_of(component: &'static Registration, live: &dyn Reflect) -> Box<dyn AnyComponent> {
        match type_of(component).copy(live) {
            Ok(value) => Box::new(Self { component, value }),
            Err(error) => Box::new(Uncopied { component, error }),
        }
    }

    /// The value in a component that has a reflected type.
    pub fn unwrap(component: Box<dyn AnyComponent>) -> Box<dyn Reflect> {
        component.into_registered::<Self>().value
    }
}

impl AnyComponent for ReflectedComponent {
    fn component_type(&self) -> &'static Registration {
        self.component
    }

    fn write_erased(&self, writer: &mut Writer<'_>) {
        type_of(self.component).write(&*self.value, writer);
    }

    fn differs(&self, other: &dyn AnyComponent) -> bool {
        other.component_type() != self.component
            || encode_with(|writer| self.write_erased(writer))
                != encode_with(|writer| other.write_erased(writer))
    }

    fn follow_erased(&mut self, old: &dyn AnyComponent, new: &mut dyn AnyComponent) {
        if let (Some(old), Some(new)) = (old.downcast_ref::<Self>(), new.downcast_ref::<Self>()) {
            type_of(self.component).follow(&mut *self.value, &*old.value, &*new.value);
        }
    }
}

/// Stands for a component that could not be copied, so that a save fails rather than loses it.
struct Uncopied {
    component: &'static Registration,
    error: Error,
}

impl AnyComponent for Uncopied {
    fn component_type(&self) -> &'static Registration {
        self.component
    }

    fn write_erased(&self, writer: &mut Writer<'_>) {
        writer.fail(self.error.clone());
    }

    fn differs(&self, _: &dyn AnyComponent) -> bool {
        true
    }

    fn follow_erased(&mut self, _: &dyn AnyComponent, _: &mut dyn AnyComponent) {}
}
