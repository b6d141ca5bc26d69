//! A component without reflection, which is stored as the source that it is made from.

use std::any::{Any, TypeId, type_name};
use std::marker::PhantomData;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_reflect::{Reflect, TypePath, TypeRegistry};

use super::{ADDED, Writable};

pub(super) struct ComponentForm {
    pub register: fn(&mut TypeRegistry),
    /// That of its [`Formed`].
    id: TypeId,
    /// Its conversion.
    make: Box<dyn Any + Send + Sync>,
}

impl ComponentForm {
    pub fn new<Source: Writable + Clone, C: Component>(make: fn(Source) -> Option<C>) -> Self {
        Self {
            register: TypeRegistry::register::<Formed<Source, C>>,
            id: TypeId::of::<Formed<Source, C>>(),
            make: Box::new(make),
        }
    }
}

/// Goes by the name of `C` in documents, packs and saves, and keeps one beside it.
#[derive(Component, Reflect)]
#[component(immutable, on_insert = Self::give, on_remove = Self::take_back)]
#[reflect(Component, type_path = false)]
struct Formed<Source: Writable + Clone, C: Component>(
    Source,
    #[reflect(ignore, clone)] PhantomData<C>,
);

impl<Source: Writable + Clone, C: Component> TypePath for Formed<Source, C> {
    fn type_path() -> &'static str {
        type_name::<C>()
    }

    fn short_type_path() -> &'static str {
        let plain = type_name::<C>().split('<').next().unwrap_or_default();
        plain.rsplit("::").next().unwrap_or(plain)
    }

    fn type_ident() -> Option<&'static str> {
        Some(Self::short_type_path())
    }
}

impl<Source: Writable + Clone, C: Component> Formed<Source, C> {
    fn give(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
        let form = ADDED
            .components
            .iter()
            .find(|form| form.id == TypeId::of::<Self>());
        let make: &fn(Source) -> Option<C> = form
            .and_then(|form| form.make.downcast_ref())
            .expect("its form has registered it");
        match world
            .get::<Self>(entity)
            .and_then(|formed| make(formed.0.clone()))
        {
            Some(component) => _ = world.commands().entity(entity).try_insert(component),
            None => log::error!(
                "scenebake: the form of `{}` has made nothing of what {entity} states",
                Self::short_type_path()
            ),
        }
    }

    fn take_back(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
        world.commands().entity(entity).try_remove::<C>();
    }
}
