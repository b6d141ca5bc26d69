//! Lets a spawn list children itself. `ChildOf`'s own hook does that through the command queue,
//! which takes a fifth of a load.
//!
//! The gate is a hook in place of that one. It calls Bevy's for every entity but the one that the
//! spawn has just listed.

use std::cell::Cell;

use bevy_ecs::lifecycle::{ComponentHooks, HookContext};
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use bevy_ecs::world::{DeferredWorld, WorldId};

use super::kinds::NO_HOOK;
use crate::host::Records;

thread_local! {
    static LISTED: Cell<Option<(WorldId, Entity)>> = const { Cell::new(None) };
}

/// Whether a world has the gate. It is settled once: by the plugin, or by the first spawn.
#[derive(Clone, Copy)]
pub(crate) struct Gate {
    world: WorldId,
    is_in_place: bool,
}

/// Whether the world has the gate, which it gets now if it can.
pub(crate) fn is_in_place(world: &mut World) -> bool {
    let known = world.get_resource_or_init::<Records>().gate;
    if let Some(gate) = known.filter(|gate| gate.world == world.id()) {
        return gate.is_in_place;
    }
    let gate = Gate {
        world: world.id(),
        is_in_place: install(world),
    };
    world.resource_mut::<Records>().gate = Some(gate);
    gate.is_in_place
}

/// Returns whether it could. Bevy fixes a component's hooks when the first entity has it, and
/// another crate's hook cannot be read back to be kept.
fn install(world: &mut World) -> bool {
    let id = world.register_component::<ChildOf>();
    if world
        .archetypes()
        .iter()
        .any(|archetype| archetype.contains(id))
    {
        return false;
    }
    let hooks = world.register_component_hooks::<ChildOf>();
    let mut probe = hooks.clone();
    if probe.try_on_add(NO_HOOK).is_none()
        || probe.try_on_remove(NO_HOOK).is_none()
        || probe.try_on_despawn(NO_HOOK).is_none()
    {
        return false;
    }
    *hooks = ComponentHooks::default();
    hooks
        .on_insert(on_insert)
        .on_discard(<ChildOf as Relationship>::on_discard);
    true
}

fn on_insert(world: DeferredWorld<'_>, context: HookContext) {
    if LISTED.get() == Some((world.id(), context.entity)) {
        LISTED.set(None);
    } else {
        <ChildOf as Relationship>::on_insert(world, context);
    }
}

/// While it lives, the gate skips the next `ChildOf` of an entity that its parent lists already.
pub(super) struct Listed {
    /// That of a spawn whose hook has started this one.
    outer: Option<(WorldId, Entity)>,
}

impl Listed {
    #[inline]
    pub fn mark(world: &World, entity: Entity) -> Self {
        Self {
            outer: LISTED.replace(Some((world.id(), entity))),
        }
    }
}

impl Drop for Listed {
    #[inline]
    fn drop(&mut self) {
        LISTED.set(self.outer);
    }
}
