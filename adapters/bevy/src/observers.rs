//! Observers that documents attach by name.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_reflect::Reflect;
use bevy_reflect::std_traits::ReflectDefault;
use scenebake::internal::{RegisteredObserver, inventory};

use crate::forms::Forms;

/// The functions with [`scene_observer`](crate::scene_observer) that observe an entity: `Observers([play])`.
#[derive(Component, Reflect, Clone, Default)]
#[component(immutable, on_insert = attach_soon, on_remove = attach_soon)]
#[reflect(Component, Default, Clone)]
pub struct Observers(Vec<SceneObserver>);

#[derive(Reflect, Clone, Copy)]
#[reflect(opaque, Clone)]
struct SceneObserver(&'static RegisteredObserver);

#[derive(Reflect)]
struct FunctionName(String);

/// The observers that an entity has from its [`Observers`], each with its own entity.
#[derive(Component, Default)]
pub(crate) struct Attached(Vec<(&'static str, Entity)>);

pub(crate) fn add_forms(forms: &mut Forms) {
    forms.fallible_stand_in(find, |observer| FunctionName(observer.0.name.to_owned()));
}

fn find(FunctionName(name): FunctionName) -> Result<SceneObserver, String> {
    let mut named =
        inventory::iter::<RegisteredObserver>().filter(|observer| observer.name == name);
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(SceneObserver(only)),
        (Some(_), Some(_)) => Err(format!(
            "two functions with `#[scene_observer]` are named `{name}`"
        )),
        (None, _) => Err(format!(
            "no function with `#[scene_observer]` is named `{name}`"
        )),
    }
}

fn attach_soon(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
    world.commands().entity(entity).queue_silenced(attach);
}

/// An observer that is still listed stays, and so keeps its `Local`s.
fn attach(mut entity: EntityWorldMut<'_>) {
    let Observers(listed) = entity.get().cloned().unwrap_or_default();
    let Attached(mut old) = entity.take().unwrap_or_default();
    let (watched, world) = (entity.id(), entity.into_world_mut());
    let mut attached = Vec::new();
    for SceneObserver(observer) in listed {
        if attached.iter().all(|&(name, _)| name != observer.name) {
            let kept = old
                .extract_if(.., |&mut (name, _)| name == observer.name)
                .next();
            attached.push(
                kept.unwrap_or_else(|| (observer.name, world.spawn((observer.make)(watched)).id())),
            );
        }
    }
    for (_, unlisted) in old {
        // The game may have despawned it.
        let _ = world.try_despawn(unlisted);
    }
    if let Ok(mut entity) = world.get_entity_mut(watched) {
        entity.insert(Attached(attached));
    }
}
