//! A material that a document gives a node is that of the model's primitives at and below it.

use std::any::TypeId;
use std::collections::BTreeMap;

use bevy_asset::Handle;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_reflect::std_traits::ReflectDefault;
use bevy_reflect::{Reflect, TypeRegistry};
use scenebake::host::Registration;

use super::Outdated;
use crate::WorldScenes;
use crate::optional::{StandardMaterial, set_material};
use crate::reflected::{self, Authored, methods};

const PATH: &str = "bevy_pbr::mesh_material::MeshMaterial3d<";

/// Replaces the materials that have some names in a model's file, at and below one of its nodes.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, PartialEq)]
pub struct Materials(pub BTreeMap<String, Handle<StandardMaterial>>);

/// A node that has materials for the primitives at and below it.
pub(super) struct Painter {
    node: Entity,
    by_name: Materials,
    /// The type of its material for all others, if it has one.
    for_all: Option<&'static Registration>,
}

impl Painter {
    pub fn of(world: &mut World, node: Entity) -> Option<Self> {
        let (for_all, by_name) = (share(world, node), world.get::<Materials>(node).cloned());
        (for_all.is_some() || by_name.is_some()).then(|| Self {
            node,
            by_name: by_name.unwrap_or_default(),
            for_all,
        })
    }

    pub fn covers(&self, name: &str) -> bool {
        self.for_all.is_some() || self.by_name.0.contains_key(name)
    }

    pub fn paint(&self, world: &mut World, primitive: Entity, name: &str) {
        if let Some(material) = self.by_name.0.get(name) {
            if let Ok(mut primitive) = world.get_entity_mut(primitive) {
                set_material(&mut primitive, material.clone());
            }
        } else if let Some(material) = self.for_all {
            give(world, material, self.node, primitive);
        }
    }
}

/// The name that the file has for the material of one of the loader's primitives.
pub(super) fn name_of<'e>(registry: &TypeRegistry, primitive: EntityRef<'e>) -> &'e str {
    let name = || {
        let component = registry
            .get_with_short_type_path("GltfMaterialName")?
            .data::<ReflectComponent>()?;
        component
            .reflect(primitive)?
            .reflect_ref()
            .as_tuple_struct()
            .ok()?
            .field(0)?
            .try_downcast_ref::<String>()
    };
    name().map_or("", String::as_str)
}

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
fn share(world: &mut World, node: Entity) -> Option<&'static Registration> {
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

fn give(world: &mut World, material: &Registration, node: Entity, primitive: Entity) {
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
