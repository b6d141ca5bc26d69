//! The lists that Bevy keeps for the relationships which saves hold.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipAccessor;
use scenebake::ObjectHandle;
use scenebake::host::Registration;
use scenebake::internal::derived_components;

use crate::host::identity;
use crate::reflected;
use crate::saving::built_in;

/// The scene component that entities have as one of Bevy's.
fn scene_component(world: &World, id: ComponentId) -> Option<&'static Registration> {
    let ty = world
        .components()
        .get_info(id)?
        .type_id()
        .filter(|ty| !built_in().contains(ty))?;
    let mut derived = derived_components().iter().copied();
    derived
        .find(|component| identity(component).is_some_and(|identity| identity.inserted == ty))
        .or_else(|| reflected::in_use(ty))
}

/// Visits each list of several members.
#[allow(
    unsafe_code,
    reason = "Bevy reads a list whose type is known only at run time through a pointer"
)]
pub(crate) fn each(world: &World, visit: &mut dyn FnMut(&'static Registration, &[ObjectHandle])) {
    let mut members = Vec::new();
    for archetype in world
        .archetypes()
        .iter()
        .filter(|archetype| !archetype.is_empty())
    {
        for id in archetype.iter_components() {
            let accessor = world
                .components()
                .get_info(id)
                .and_then(|info| info.relationship_accessor());
            let Some(&RelationshipAccessor::RelationshipTarget {
                iter, relationship, ..
            }) = accessor
            else {
                continue;
            };
            let Some(component) = scene_component(world, relationship) else {
                continue;
            };
            for list in archetype
                .entities()
                .iter()
                .filter_map(|entity| world.get_by_id(entity.id(), id))
            {
                members.clear();
                // SAFETY: the pointer is to the component that this accessor belongs to.
                members.extend(unsafe { iter(list) }.map(ObjectHandle::from));
                if members.len() > 1 {
                    visit(component, &members);
                }
            }
        }
    }
}
