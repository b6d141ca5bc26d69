//! Notices that the game has changed what a component with `into` became, which a save holds only if
//! the game says how to convert that back.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use scenebake::AnyComponent;
use scenebake::host::Registration;
use scenebake::host::engines::Identity;

use crate::host::DERIVED;
use crate::reflected::Reflection;

/// The two types of a component with `into`, if only change ticks can tell that they differ.
fn watched_by_ticks(component: &Registration) -> Option<Identity> {
    let support = component
        .reflected()
        .is_none()
        .then(|| component.engines())?;
    (support.is_converted && support.converts_to.is_none() && support.converts_back.is_none())
        .then_some(support.bevy?.identity)
}

pub(crate) fn has_diverged(world: &World, entity: EntityRef<'_>, component: &Registration) -> bool {
    if let Some(identity) = watched_by_ticks(component) {
        let changed = |ty| -> Option<Tick> {
            Some(
                entity
                    .get_change_ticks_by_id(world.components().get_id(ty)?)?
                    .changed,
            )
        };
        return changed(identity.inserted) != changed(identity.stored);
    }
    let compared = || {
        let support = component
            .reflected()
            .is_none()
            .then(|| component.engines())?;
        let bevy = support.bevy?;
        support.has_diverged((bevy.get)(entity)?, (bevy.inserted)(entity)?)
    };
    compared() == Some(true)
}

/// What converting a derived component back gives, if the game has changed what that became.
pub(crate) fn converted_back(
    entity: EntityRef<'_>,
    component: &Registration,
) -> Option<Box<dyn AnyComponent>> {
    let support = component.engines();
    let (back, bevy) = (support.converts_back?, support.bevy?);
    back((bevy.get)(entity)?, (bevy.inserted)(entity)?)
}

/// Visits a derived component as the game has left it, if the entity has it.
pub(crate) fn visit_current(
    entity: EntityRef<'_>,
    component: &Registration,
    visit: &mut dyn FnMut(&dyn AnyComponent),
) {
    let newer = converted_back(entity, component);
    let stored = || (component.engines().bevy?.get)(entity);
    if let Some(value) = newer.as_deref().or_else(stored) {
        visit(value);
    }
}

/// Is called after components of these types were converted, so that a change which follows at
/// once has a later tick.
pub(crate) fn settle(world: &mut World, types: impl IntoIterator<Item = &'static Registration>) {
    if types
        .into_iter()
        .any(|component| watched_by_ticks(component).is_some())
    {
        world.increment_change_tick();
    }
}

/// The sources on an entity whose ticks say that it has diverged, and so must stay as they are.
pub(crate) fn diverged_sources(world: &World, entity: EntityRef<'_>) -> Vec<ComponentId> {
    let ids = entity.archetype().iter_components();
    let types = ids.filter_map(|id| world.components().get_info(id)?.type_id());
    let mut sources = Vec::new();
    for component in DERIVED.among(types) {
        if let Some(identity) = watched_by_ticks(component)
            && has_diverged(world, entity, component)
        {
            sources.extend(world.components().get_id(identity.stored));
        }
    }
    sources
}
