//! What `#[scene_observer]` and generated code submit for the Bevy adapter.

use std::marker::PhantomData;

use bevy_asset::{Asset, ReflectAsset};
use bevy_ecs::entity::Entity;
use bevy_ecs::observer::{IntoEntityObserver, Observer};
use bevy_reflect::{FromReflect, GetTypeRegistration, TypeRegistry};

/// A function that documents can attach to objects.
pub struct RegisteredObserver {
    /// The function's.
    pub name: &'static str,
    /// Makes the observer of one entity.
    pub make: fn(Entity) -> Observer,
}

inventory::collect!(RegisteredObserver);

/// It takes only an observer of an entity event, as any other would never run.
pub fn observer_of<M>(function: impl IntoEntityObserver<M>, entity: Entity) -> Observer {
    function.into_observer_for_entity(entity)
}

/// Registers what Bevy does not by itself: the instantiation that a `type` item names, or a game's asset as one.
pub struct RegisterReflected(pub fn(&mut TypeRegistry));

inventory::collect!(RegisterReflected);

/// `MaybeReflected::<T>(…).register(…)` does nothing unless `T` is reflected.
pub struct MaybeReflected<T: ?Sized>(pub PhantomData<T>);

impl<T: GetTypeRegistration> MaybeReflected<T> {
    /// Is chosen before [`NotReflected::register`].
    pub fn register(&self, registry: &mut TypeRegistry) {
        registry.register::<T>();
    }
}

impl<T: Asset + FromReflect + GetTypeRegistration> MaybeReflected<T> {
    /// Lets documents write out an asset, as `#[reflect(Asset)]` does.
    pub fn register_asset(&self, registry: &mut TypeRegistry) {
        registry.register_type_data::<T, ReflectAsset>();
    }
}

/// See [`MaybeReflected`].
pub trait NotReflected {
    /// Does nothing.
    fn register(&self, _: &mut TypeRegistry) {}

    /// Does nothing.
    fn register_asset(&self, _: &mut TypeRegistry) {}
}

impl<T: ?Sized> NotReflected for MaybeReflected<T> {}
