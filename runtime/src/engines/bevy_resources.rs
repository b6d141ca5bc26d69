//! Derived types as Bevy's resources.

use std::any::Any;

use bevy_ecs::component::Mutable;
use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;

use crate::registry::Registration;
use crate::value_types::{Alone, IsMutable, IsResource, Probe};
use crate::{AnyComponent, Error, SceneValue};

/// A resource that a world may lack.
type Slot = Option<Box<dyn AnyComponent>>;

/// How Bevy holds one type of resource. Each function is given the registration of that.
#[derive(Clone, Copy)]
pub struct ResourceSupport {
    /// Reads it.
    pub get: fn(&World) -> Option<&dyn Any>,
    /// Copies its stored fields.
    pub copy: fn(&World, &'static Registration) -> Result<Slot, Error>,
    /// Puts another in its place, or nothing, and returns it.
    pub swap: fn(&mut World, &'static Registration, Slot) -> Slot,
}

/// Borrows a resource to change it.
pub type Mutation = fn(&mut World) -> Option<&mut dyn Any>;

impl<T: SceneValue + Resource> IsResource for Probe<T> {
    fn resource(&self) -> Option<ResourceSupport> {
        Some(ResourceSupport {
            get: |world| Some(world.get_resource::<T>()?),
            copy: |world, registration| {
                let copy = |value: &T| registration.copy_of(&|writer| value.write(writer));
                world.get_resource::<T>().map(copy).transpose()
            },
            swap: |world, registration, new| {
                let value = swap::<T>(
                    world,
                    new.map(|new| new.into_registered::<Alone<T>>().value),
                )?;
                Some(Box::new(Alone {
                    registration,
                    value,
                }))
            },
        })
    }
}

/// One that stays is changed where it is, and so does not count as added.
fn swap<T: Resource>(world: &mut World, new: Option<T>) -> Option<T> {
    let Some(new) = new else {
        return world.remove_resource();
    };
    if !world.contains_resource::<T>() {
        world.insert_resource(new);
        return None;
    }
    world
        .modify_resource(|live: &mut T| std::mem::replace(live, new))
        .ok()?
}

impl<T: Resource<Mutability = Mutable>> IsMutable for Probe<T> {
    fn mutation(&self) -> Option<Mutation> {
        Some(|world| Some(world.get_resource_mut::<T>()?.into_inner()))
    }
}
