//! Inactive objects, which have `Disabled` along with their descendants.

use bevy_ecs::change_detection::{DetectChangesMut, MutUntyped, Tick};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

/// Marks an active object that has `Disabled` only because an ancestor is inactive.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct InactiveAncestor;

/// Marks an entity that scenebake has disabled.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct Asleep {
    /// Systems have seen the components that were added up to this tick. `None` if it was spawned so.
    seen_until: Option<Tick>,
    #[cfg(feature = "media")]
    has_left_renderer: bool,
    #[cfg(feature = "media")]
    has_paused_sound: bool,
}

/// When the last frame ended.
#[derive(Resource)]
pub(crate) struct FrameEnd(Tick);

pub(crate) fn note_frame_end(world: &mut World) {
    let now = FrameEnd(world.change_tick());
    world.insert_resource(now);
}

/// An entity's own flag. Bevy's own ways to disable a subtree mark nothing, and mean its top alone.
pub(crate) fn is_active(world: &World, entity: EntityRef<'_>) -> bool {
    let is_held = || {
        entity
            .get::<ChildOf>()
            .is_some_and(|parent| world.get::<Disabled>(parent.parent()).is_some())
    };
    !entity.contains::<Disabled>()
        || entity.contains::<InactiveAncestor>()
        || (!entity.contains::<Asleep>() && is_held())
}

/// A component whose ticks are to be set, even if it is immutable.
#[allow(
    unsafe_code,
    reason = "Bevy has no other way to the ticks of an immutable component"
)]
fn with_ticks(
    entity: &mut EntityWorldMut<'_>,
    id: ComponentId,
    set: impl FnOnce(&mut MutUntyped<'_>),
) {
    // SAFETY: what is asked is that an immutable component's value stays as it is, and each caller only sets ticks.
    if let Ok(mut component) = unsafe { entity.get_mut_assume_mutable_by_id(id) } {
        set(&mut component);
    }
}

/// Has a component count as changed, and as added only when it first was.
pub(crate) fn keep_added(entity: &mut EntityWorldMut<'_>, id: ComponentId, added: Tick) {
    with_ticks(entity, id, |component| {
        component.set_last_added(added);
        component.set_changed();
    });
}

/// Disables an entity, unless it is, and has Bevy let go of what it keeps of it.
pub(crate) fn put_to_sleep(entity: &mut EntityWorldMut<'_>) {
    if entity.contains::<Asleep>() && entity.contains::<Disabled>() {
        return;
    }
    let world = entity.world();
    let frame_end = world
        .get_resource::<FrameEnd>()
        .map_or(world.last_change_tick(), |end| end.0);
    #[cfg_attr(not(feature = "media"), expect(unused_mut))]
    let mut asleep = entity.get().copied().unwrap_or(Asleep {
        seen_until: Some(frame_end),
        ..Asleep::default()
    });
    #[cfg(feature = "media")]
    {
        asleep.has_paused_sound |= crate::optional::set_paused(entity.as_readonly(), true);
        asleep.has_left_renderer |= crate::optional::leave_renderer(entity);
        leave_ui(entity);
    }
    entity.insert(asleep).insert_if_new(Disabled);
    touch_parent(entity);
}

/// The UI's renderer keeps a node until one of its components changes in its sight, or is removed.
#[cfg(feature = "media")]
fn leave_ui(entity: &mut EntityWorldMut<'_>) {
    use bevy_camera::visibility::InheritedVisibility;

    let id = entity.id();
    entity.world_scope(|world| crate::optional::leave_layout(world, id));
    if let Some(ticks) = entity.get_change_ticks::<InheritedVisibility>() {
        entity
            .remove::<InheritedVisibility>()
            .insert(InheritedVisibility::HIDDEN);
        if let Some(mut visibility) = entity.get_mut::<InheritedVisibility>() {
            visibility.set_last_added(ticks.added);
        }
    }
}

/// Layouts and texts look at their children again only if the list has changed.
fn touch_parent(entity: &mut EntityWorldMut<'_>) {
    if let Some(parent) = entity.get().map(ChildOf::parent) {
        entity.world_scope(|world| {
            world
                .get_mut::<Children>(parent)
                .map(|mut children| children.set_changed())
        });
    }
}

/// Enables an entity, and has systems take note of it. Its changes and additions passed them by while it was disabled.
pub(crate) fn wake(entity: &mut EntityWorldMut<'_>) {
    entity.remove::<(Disabled, InactiveAncestor)>();
    if entity.is_despawned() {
        return;
    }
    let asleep = entity.take::<Asleep>();
    let now = entity.world().read_change_tick();
    let diverged = crate::converted::diverged_sources(entity.world(), entity.as_readonly());
    let mut components: Vec<_> = entity.archetype().iter_components().collect();
    components.retain(|id| !diverged.contains(id));
    for id in components {
        with_ticks(entity, id, |component| {
            component.set_changed();
            if asleep.is_some_and(|asleep| {
                asleep
                    .seen_until
                    .is_none_or(|seen| component.added().is_newer_than(seen, now))
            }) {
                component.set_added();
            }
        });
    }
    #[cfg(feature = "media")]
    if let Some(asleep) = asleep {
        if asleep.has_paused_sound {
            crate::optional::set_paused(entity.as_readonly(), false);
        }
        if asleep.has_left_renderer {
            crate::optional::join_renderer(entity);
        }
    }
    touch_parent(entity);
}

/// Wakes the objects from which the game itself has removed `Disabled`.
pub(crate) fn wake_enabled(enabled: Query<Entity, With<Asleep>>, mut commands: Commands) {
    for entity in &enabled {
        commands
            .entity(entity)
            .queue_silenced(|mut entity: EntityWorldMut<'_>| wake(&mut entity));
    }
}
