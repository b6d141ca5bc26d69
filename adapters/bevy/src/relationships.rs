//! What Bevy knows of relationships: the lists that it keeps for those which saves hold, and which are one to one.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipAccessor;
use scenebake::host::Registration;
use scenebake::internal::derived_components;
use scenebake::{ObjectHandle, Value};
use scenebake_core::assets::NoAssets;
use scenebake_core::schema::Type;

use crate::host::identity;
use crate::insert::NO_HOOK;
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

/// Whether a reflected component is a relationship whose target has room for one entity, and for no list. `probe` is a
/// world that nothing else uses.
pub(crate) fn is_exclusive(probe: &mut World, id: ComponentId, component: &Registration) -> bool {
    register_target(probe, id, component);
    let info = |id| probe.components().get_info(id);
    match info(id).and_then(|info| info.relationship_accessor()) {
        Some(&RelationshipAccessor::Relationship {
            relationship_target,
            ..
        }) => info(relationship_target)
            .is_some_and(|target| target.layout().size() < size_of::<Vec<Entity>>()),
        _ => false,
    }
}

/// A target without reflection is registered only when its relationship is first used. So this uses it, unless that
/// could run code of the game's, which would miss the game's world.
fn register_target(probe: &mut World, id: ComponentId, component: &Registration) -> Option<()> {
    let info = probe
        .components()
        .get_info(id)
        .filter(|info| component.has_references() && info.relationship_accessor().is_none())?;
    // Until then, Bevy shows in no other way that it is a relationship.
    let is_relationship = format!("{info:?}").contains("Initializer(Relationship {");
    if !is_relationship
        || info.required_components().iter_ids().next().is_some()
        || info.hooks().clone().try_on_add(NO_HOOK).is_none()
    {
        return None;
    }
    let (ty, target) = (
        reflected::methods(component).ty,
        Value::Object(probe.spawn_empty().id().into()),
    );
    let (schema, index) = ty.definition();
    let data = match schema.named_fields(index) {
        Some(fields) => {
            let references = fields
                .list
                .iter()
                .filter(|field| matches!(schema[field.ty], Type::Object(_)));
            Value::Struct(
                references
                    .map(|field| (field.names.name.clone(), target.clone()))
                    .collect(),
            )
        }
        None => target,
    };
    reflected::write(
        &mut probe.spawn_empty(),
        component,
        ty.build(&data, &NoAssets).ok()?,
    );
    probe.flush();
    Some(())
}
