//! A streamed scene's entities, which are built where no query finds them.
//!
//! What the game could notice all the same, by a hook or an observer, is withheld until they appear.

use std::ops::Range;

use bevy_ecs::component::{ComponentId, StorageType};
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::lifecycle::{ADD, DESPAWN, DISCARD, INSERT, REMOVE};
use bevy_ecs::prelude::*;
use scenebake::host::Plan;

use super::filling::{Filling, Pass};
use super::kinds::{Kind, NO_HOOK, required_by};

/// Hides the entities of a scene that is being streamed from every query that does not name it.
///
/// They are built ahead only in a world that has it as a disabling component, as
/// [`with_gradual_streams`](crate::ScenebakePlugin::with_gradual_streams) arranges.
// Taking a sparse component away moves nothing. Taking `Disabled` away costs as much as a spawn.
#[derive(Component, Clone, Copy, Debug)]
#[component(storage = "SparseSet")]
#[non_exhaustive]
pub struct Arriving;

pub(super) fn hide(
    world: &mut World,
    plan: &mut Plan,
    built: &mut Option<Box<Filling>>,
    rows: Range<usize>,
) {
    if rows.start == 0 && can_hide(world) {
        *built = Some(start(world, plan));
    }
    if let Some(filling) = built {
        assert!(filling.is_of(world), "a stream stays in its world");
        filling.fill_rows(world, plan, rows, Pass::Hidden);
    }
}

fn can_hide(world: &World) -> bool {
    let arriving = world.component_id::<Arriving>();
    let filters = world.get_resource::<DefaultQueryFilters>();
    filters.is_some_and(|filters| filters.disabling_ids().any(|id| Some(id) == arriving))
}

fn start(world: &mut World, plan: &Plan) -> Box<Filling> {
    let mut filling = Box::new(Filling::new(world));
    filling.start(world, plan);
    filling.withholds_names = is_observed(world, filling.kinds.name.id());
    for (column, component) in plan.types().iter().enumerate() {
        let waits = |kind| !plan.is_decoded(column) || must_wait(world, kind);
        let is_withheld = filling.kinds.of(component).is_some_and(waits);
        filling.is_withheld.push(is_withheld);
    }
    filling
}

/// Bevy's own hooks and what its components require are made for disabled entities too.
fn must_wait(world: &World, kind: &Kind) -> bool {
    let is_noticed = |id| !is_bevys(world, id) && (has_hooks(world, id) || is_observed(world, id));
    let mut all = required_by(world, kind.inserted);
    all.push(kind.inserted);
    kind.is_recipe
        || is_observed(world, kind.inserted)
        // A relationship's hook needs its target.
        || (kind.component.has_references() && has_hooks(world, kind.inserted))
        || all.into_iter().any(|id| is_noticed(id) || is_sparse(world, id))
}

fn is_bevys(world: &World, id: ComponentId) -> bool {
    let path = || {
        let registry = world.get_resource::<AppTypeRegistry>()?.read();
        let ty = registry.get(world.components().get_info(id)?.type_id()?)?;
        ty.type_info().type_path_table().crate_name()
    };
    path().is_some_and(|name| BEVYS_CRATES.contains(&name))
}

/// Those with components that a level has many of. A plugin's name may start alike.
const BEVYS_CRATES: [&str; 9] = [
    "bevy_camera",
    "bevy_ecs",
    "bevy_light",
    "bevy_mesh",
    "bevy_pbr",
    "bevy_render",
    "bevy_sprite",
    "bevy_sprite_render",
    "bevy_transform",
];

/// Only the ticks of tables are renewed.
fn is_sparse(world: &World, id: ComponentId) -> bool {
    let info = world.components().get_info(id);
    info.is_some_and(|info| info.storage_type() == StorageType::SparseSet)
}

fn has_hooks(world: &World, id: ComponentId) -> bool {
    let info = world.components().get_info(id);
    let mut hooks = info.map(|info| info.hooks().clone()).unwrap_or_default();
    hooks.try_on_add(NO_HOOK).is_none()
        || hooks.try_on_insert(NO_HOOK).is_none()
        || hooks.try_on_discard(NO_HOOK).is_none()
        || hooks.try_on_remove(NO_HOOK).is_none()
        || hooks.try_on_despawn(NO_HOOK).is_none()
}

fn is_observed(world: &World, id: ComponentId) -> bool {
    [ADD, INSERT, DISCARD, REMOVE, DESPAWN]
        .into_iter()
        .filter_map(|event| world.observers().try_get_observers(event))
        .any(|observers| {
            let of_type = observers.component_observers().get(&id);
            of_type.is_some_and(|observers| !observers.global_observers().is_empty())
        })
}

/// Enables all the entities, and then gives them what was withheld.
pub(super) fn reveal(world: &mut World, plan: &mut Plan, filling: &mut Filling) {
    assert!(filling.is_of(world), "a stream stays in its world");
    renew_ticks(world, filling.kinds.arriving.id());
    // From the back, each is the last of its archetype, and leaves no gap to close.
    for row in plan.new_rows().rev() {
        if let Ok(mut entity) = world.get_entity_mut(Entity::from(plan.handle(row))) {
            entity.remove::<Arriving>();
        }
    }

    if filling.withholds_names || filling.is_withheld.contains(&true) {
        filling.fill_rows(world, plan, 0..plan.row_count(), Pass::Withheld);
    }
}

/// Makes the components of all hidden entities count as added now, as no system has seen them.
#[allow(
    unsafe_code,
    reason = "Bevy lends out the ticks of a table only as cells"
)]
fn renew_ticks(world: &mut World, arriving: ComponentId) {
    let now = world.change_tick();
    for archetype in world.archetypes().iter() {
        if !archetype.contains(arriving) {
            continue;
        }
        let table = &world.storages().tables[archetype.table_id()];
        for id in archetype.table_components() {
            let added = table.get_added_ticks_slice_for(id).unwrap_or_default();
            let changed = table.get_changed_ticks_slice_for(id).unwrap_or_default();
            // The table has the entities that are in sight too.
            for entity in archetype.entities() {
                let row = entity.table_row().index();
                // SAFETY: the world is borrowed exclusively, so nothing else reads or writes a tick.
                unsafe {
                    *added[row].get() = now;
                    *changed[row].get() = now;
                }
            }
            if let Some(summary) = table.get_summary_tick(id) {
                summary.set(now);
            }
        }
    }
}

/// Children go before their parents, so that no despawn recurses.
pub(super) fn discard(world: &mut World, plan: &Plan, rows: Range<usize>) {
    for row in plan.new_rows_in(rows).rev() {
        let entity = Entity::from(plan.handle(row));
        // A panic may have ended its slice early.
        if world.entities().check_can_spawn_at(entity).is_ok() {
            world.entity_allocator_mut().free(entity);
        } else {
            // The game may have despawned it.
            let _ = world.try_despawn(entity);
        }
    }
}
