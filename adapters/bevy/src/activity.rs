//! Inactive objects, which have `Disabled` along with their descendants.

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::prelude::*;

/// Marks an active object that has `Disabled` only because an ancestor is inactive.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct InactiveAncestor;

/// Marks an object that was spawned disabled, and that no system has seen yet.
#[derive(Component)]
pub(crate) struct Unseen;

/// Has systems take note of an entity that was just enabled. Its changes passed them by while it
/// was disabled, and so did its arrival if it was spawned so.
pub(crate) fn announce(entity: &mut EntityWorldMut<'_>) {
    let is_new = entity.contains::<Unseen>();
    let diverged = crate::converted::diverged_sources(entity.world(), entity.as_readonly());
    let mut components: Vec<_> = entity.archetype().iter_components().collect();
    components.retain(|id| !diverged.contains(id));
    for id in components {
        // An immutable component gives no access to its ticks.
        if let Ok(mut component) = entity.get_mut_by_id(id) {
            component.set_changed();
            if is_new {
                component.set_added();
            }
        }
    }
    if is_new {
        entity.remove::<Unseen>();
    }
}

/// Announces the objects from which the game itself has removed `Disabled`.
pub(crate) fn announce_enabled(enabled: Query<Entity, With<Unseen>>, mut commands: Commands) {
    for entity in &enabled {
        commands
            .entity(entity)
            .queue_silenced(|mut entity: EntityWorldMut<'_>| announce(&mut entity));
    }
}
