//! The names of entities, and what keeps an index of them current.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use crate::host::Records;

/// Every entity that has a name, disabled or not, but for those that are still arriving. A query
/// would allocate its state each time.
pub(crate) fn all(world: &World) -> impl Iterator<Item = (Entity, &str)> {
    let id = world.component_id::<Name>();
    let arriving = world.component_id::<crate::Arriving>();
    let archetypes = world.archetypes().iter().filter(move |archetype| {
        let has = |id: Option<_>| id.is_some_and(|id| archetype.contains(id));
        has(id) && !has(arriving)
    });
    let entities = archetypes.flat_map(|archetype| archetype.entities());
    entities.filter_map(|entity| Some((entity.id(), world.get::<Name>(entity.id())?.trim())))
}

pub(crate) fn note_inserted(
    inserted: On<Insert<Name>>,
    names: Query<&Name, Allow<Disabled>>,
    mut records: ResMut<Records>,
) {
    if let Ok(name) = names.get(inserted.entity) {
        records
            .ledger
            .note_name(inserted.entity.into(), name.trim());
    }
}

pub(crate) fn note_removed(removed: On<Remove<Name>>, mut world: DeferredWorld<'_>) {
    if let Some(mut records) = world.get_resource_mut::<Records>() {
        records.ledger.note_name(removed.entity.into(), "");
    }
}

type Renamed = (Changed<Name>, Allow<Disabled>);

/// A name can be changed in place, which no observer sees.
pub(crate) fn note_changed(changed: Query<(Entity, &Name), Renamed>, mut records: ResMut<Records>) {
    for (entity, name) in &changed {
        records.ledger.note_name(entity.into(), name.trim());
    }
}
