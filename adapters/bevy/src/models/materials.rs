//! A material that a document gives a node is that of the model's primitives at and below it.

use std::any::TypeId;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;
use scenebake::host::Registration;

use super::Outdated;
use crate::WorldScenes;
use crate::reflected::{self, Authored, methods};

const PATH: &str = "bevy_pbr::mesh_material::MeshMaterial3d<";

/// A node's material, and when that had last changed as its primitives got it.
#[derive(Component)]
pub(crate) struct Shared(ComponentId, Tick);

/// The node whose material a primitive has.
#[derive(Component, PartialEq)]
struct PaintedBy(Entity);

pub(super) fn is_material(registry: &TypeRegistry, ty: TypeId) -> bool {
    let info = registry.get_type_info(ty);
    info.is_some_and(|info| info.type_path().starts_with(PATH))
}

/// The type of a node's material, if it has one. Its changes are noticed from now on.
pub(super) fn share(world: &mut World, node: Entity) -> Option<&'static Registration> {
    let mut entity = world.get_entity_mut(node).ok()?;
    entity.remove::<Shared>();
    let Authored(authored) = entity.get()?;
    let material = *authored
        .iter()
        .find(|component| methods(component).ty.info().type_path().starts_with(PATH))?;
    let ty = methods(material).ty.info().type_id();
    let id = entity.world().components().get_id(ty)?;
    let changed = entity.get_change_ticks_by_id(id)?.changed;
    entity.insert(Shared(id, changed));
    Some(material)
}

pub(super) fn give(world: &mut World, material: &Registration, node: Entity, primitive: Entity) {
    let reflected = methods(material);
    let value = world
        .get_entity(node)
        .ok()
        .and_then(|node| reflected.component.reflect(node));
    if let Some(Ok(copy)) = value.map(|value| value.reflect_clone())
        && let Ok(mut primitive) = world.get_entity_mut(primitive)
    {
        reflected::write(primitive.insert(PaintedBy(node)), material, copy);
    }
}

pub(super) fn notice_changes(
    nodes: Query<(EntityRef, &Shared), Allow<Disabled>>,
    mut commands: Commands,
) {
    for (node, &Shared(id, seen)) in &nodes {
        if node.get_change_ticks_by_id(id).map(|ticks| ticks.changed) != Some(seen) {
            let node = node.id();
            commands.queue(move |world: &mut World| share_again(world, node));
        }
    }
}

/// If the material is gone, the primitives need their own back.
fn share_again(world: &mut World, node: Entity) {
    let Some(material) = share(world, node) else {
        if let Ok(mut node) = world.get_entity_mut(node) {
            node.insert(Outdated);
        }
        return;
    };
    for below in world.scenes().subtree(node) {
        if world.get(below.into()) == Some(&PaintedBy(node)) {
            give(world, material, node, below.into());
        }
    }
}
