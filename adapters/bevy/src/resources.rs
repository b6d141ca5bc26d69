//! The resources that scenes set, as Bevy's.

use bevy_ecs::prelude::*;
use scenebake::host::{Registration, ValueType};
use scenebake::{AnyComponent, Error};

use crate::reflected::{self, ReflectedComponent, Reflection, methods};

/// A resource that a world may lack.
type Slot = Option<Box<dyn AnyComponent>>;

/// Whether a type is one of Bevy's resources. A derived one need not be.
pub(crate) fn is_bevys(ty: &Registration) -> bool {
    ty.reflected().is_some()
        || ValueType::registered_as(ty).is_some_and(|derived| derived.bevy.is_some())
}

/// The entity that holds a reflected resource, if the world has it.
pub(crate) fn holder(world: &World, ty: &Registration) -> Option<Entity> {
    let id = world
        .components()
        .get_id(ty.reflected()?.ty.info().type_id())?;
    world
        .resource_entities()
        .get(id)
        .filter(|_| world.contains_resource_by_id(id))
}

pub(crate) fn copy_reflected(world: &World, ty: &'static Registration) -> Slot {
    let live = methods(ty)
        .component
        .reflect(world.entity(holder(world, ty)?))?;
    Some(ReflectedComponent::copy_of(ty, live))
}

pub(crate) fn copy(world: &World, ty: &'static Registration) -> Result<Slot, Error> {
    match ValueType::registered_as(ty).and_then(|derived| derived.bevy) {
        Some(derived) => (derived.copy)(world, ty),
        None => Ok(copy_reflected(world, ty)),
    }
}

/// Puts a value in the place of a resource, or nothing, and returns what was there.
pub(crate) fn swap(world: &mut World, ty: &'static Registration, new: Slot) -> Slot {
    if let Some(derived) = ValueType::registered_as(ty).and_then(|derived| derived.bevy) {
        return (derived.swap)(world, ty, new);
    }
    let old = copy_reflected(world, ty);
    set_reflected(world, ty, old.as_deref(), new);
    old
}

/// One that exists, as `old` has it, is changed where it is. So it keeps what reflection does not see.
pub(crate) fn set_reflected(
    world: &mut World,
    ty: &'static Registration,
    old: Option<&dyn AnyComponent>,
    new: Slot,
) {
    let id = methods(ty).component.register_component(world);
    let Some(new) = new else {
        world.remove_resource_by_id(id);
        return;
    };
    let entity = world
        .resource_entities()
        .get(id)
        .filter(|&entity| world.entities().contains_spawned(entity));
    let entity = entity.unwrap_or_else(|| world.spawn_empty().id());
    match (
        old.and_then(|old| old.downcast_ref::<ReflectedComponent>()),
        new.downcast_ref(),
    ) {
        (Some(old), _) if !old.differs(&*new) => {}
        (Some(old), Some(new)) => reflected::follow(&mut world.entity_mut(entity), old, new),
        (_, Some(_)) => reflected::write(
            &mut world.entity_mut(entity),
            ty,
            ReflectedComponent::unwrap(new),
        ),
        // It stands for one that could not be copied.
        (_, None) => {}
    }
    world.flush();
}
