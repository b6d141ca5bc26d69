//! Copies what the loader has made of a file onto the objects of one placed model.

use std::any::TypeId;

use bevy_ecs::component::{ComponentCloneBehavior, ComponentId};
use bevy_ecs::entity::{EntityHashMap, EntityHashSet, EntityMapper};
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipHookMode;
use bevy_reflect::TypeRegistry;
use bevy_transform::components::Transform;
use scenebake::GltfModelNode;
use scenebake::host::TreeMut;

use super::{Copied, Outdated, Part, Source, materials, unmark_pending};
use crate::WorldScenes;
use crate::host::identity;
use crate::reflected::Authored;

/// The bake has given the object these, and a patch may have changed or removed them.
const BAKED: [&str; 4] = [
    "bevy_camera::visibility::Visibility",
    "bevy_camera::components::Camera3d",
    "bevy_camera::camera::Camera",
    "bevy_camera::projection::Projection",
];

/// It is the game's once it is there, so drawing again leaves what it plays.
const PLAYER: &str = "bevy_animation::AnimationPlayer";

/// Gives the objects of one placed model what the loader's world has for their nodes, in place of
/// what they have had.
pub(super) fn draw(world: &mut World, loaded: &World, objects: &[Entity]) {
    let types = world.resource::<AppTypeRegistry>().clone();
    let registry = types.read();
    let mut drawing = Drawing::new(loaded, &registry);

    let mut pairs = Vec::new();
    for &object in objects {
        // An observer of an earlier model may have despawned it.
        let Some(node) = world.get::<GltfModelNode>(object) else {
            continue;
        };
        match drawing.find(node) {
            Some(original) => pairs.push((original, object)),
            None => log::warn!(
                "scenebake: `{}` does not have `{}` where the bake found it, so that is not drawn",
                node.file.as_str(),
                node.name
            ),
        }
        clear_parts(world, object);
        unmark_pending(world, object);
        if let Ok(mut object) = world.get_entity_mut(object) {
            object.remove::<Outdated>();
        }
    }
    drawing.counterparts.known.extend(pairs.iter().copied());

    drawing.copy_all(world, &pairs);
    // Only the copy shows which nodes a skin needs that a patch has removed.
    let missing = std::mem::take(&mut drawing.counterparts.missing);
    if let Some(&(_, first)) = pairs.first().filter(|_| !missing.is_empty()) {
        for &(_, object) in &pairs {
            clear_parts(world, object);
        }
        for original in missing {
            drawing.make_stand_in(world, original, first);
        }
        drawing.copy_all(world, &pairs);
    }
}

/// Takes from an object all that it has from the loader.
pub(super) fn undraw(world: &mut World, object: Entity) {
    unmark_pending(world, object);
    clear_parts(world, object);
    if let Ok(mut object) = world.get_entity_mut(object) {
        let Copied(copied) = object.take().unwrap_or_default();
        object
            .remove::<(Source, Outdated, materials::Shared)>()
            .remove_by_ids(&copied);
    }
}

fn clear_parts(world: &mut World, object: Entity) {
    for child in children(world, object).to_vec() {
        if world.get::<Part>(child).is_some() {
            world.despawn(child);
        }
    }
}

fn children(world: &World, parent: Entity) -> &[Entity] {
    world.get::<Children>(parent).map_or(&[], |listed| listed)
}

/// It is `Disabled` if its parent is.
fn spawn_part(world: &mut World, parent: Entity) -> Entity {
    let mut stage = world.scenes_mut();
    let part = stage.host.create();
    if stage.contains(parent) {
        stage.host.set_parent(part, Some(parent.into()));
    }
    world.entity_mut(Entity::from(part)).insert(Part).id()
}

/// The game's entity for each of the loader's.
#[derive(Default)]
struct Counterparts {
    known: EntityHashMap<Entity>,
    /// Those that were asked for in vain.
    missing: EntityHashSet,
}

impl EntityMapper for Counterparts {
    fn get_mapped(&mut self, original: Entity) -> Entity {
        let found = self.known.get(&original).copied();
        found.unwrap_or_else(|| {
            self.missing.insert(original);
            Entity::PLACEHOLDER
        })
    }

    fn set_mapped(&mut self, original: Entity, counterpart: Entity) {
        self.known.insert(original, counterpart);
    }
}

struct Drawing<'a> {
    loaded: &'a World,
    registry: &'a TypeRegistry,
    /// The loader's entity for the scene itself.
    top: Option<Entity>,
    counterparts: Counterparts,
    /// The loader's components that no object gets.
    baked: Vec<ComponentId>,
    /// Those that no part gets. A name would have lookups find what is no object.
    structural: Vec<ComponentId>,
    player: Vec<ComponentId>,
}

impl<'a> Drawing<'a> {
    fn new(loaded: &'a World, registry: &'a TypeRegistry) -> Self {
        let components = loaded.components();
        let ids_of = |paths: &[&str]| -> Vec<ComponentId> {
            let types = paths
                .iter()
                .filter_map(|path| registry.get_with_type_path(path));
            types
                .filter_map(|ty| components.get_id(ty.type_id()))
                .collect()
        };
        let structural = [
            TypeId::of::<Name>(),
            TypeId::of::<ChildOf>(),
            TypeId::of::<Children>(),
        ];
        let structural: Vec<_> = structural
            .into_iter()
            .filter_map(|ty| components.get_id(ty))
            .collect();

        let mut baked = ids_of(&BAKED);
        baked.extend(loaded.component_id::<Transform>());
        for info in baked
            .clone()
            .into_iter()
            .filter_map(|id| components.get_info(id))
        {
            baked.extend(info.required_components().iter_ids());
        }
        baked.extend(&structural);

        let is_top = |entity: &EntityRef<'_>| {
            entity.contains::<Transform>() && !entity.contains::<ChildOf>()
        };
        Self {
            loaded,
            registry,
            top: loaded.iter_entities().find(is_top).map(|top| top.id()),
            counterparts: Counterparts::default(),
            baked,
            structural,
            player: ids_of(&[PLAYER]),
        }
    }

    /// The loader's entity for a node. `None` if the file has changed since the bake.
    fn find(&self, node: &GltfModelNode) -> Option<Entity> {
        let mut found = self.top?;
        for &later_siblings in &node.route {
            let mut siblings = children(self.loaded, found).iter().rev();
            found = *siblings.nth(later_siblings as usize)?;
        }
        let is_same =
            node.route.is_empty() || self.loaded.get::<Name>(found)?.as_str() == node.name;
        is_same.then_some(found)
    }

    fn copy_all(&mut self, world: &mut World, pairs: &[(Entity, Entity)]) {
        let mut painters = EntityHashMap::default();
        for &(original, object) in pairs {
            painters
                .extend(materials::Painter::of(world, object).map(|painter| (original, painter)));
        }

        for &(original, object) in pairs {
            // A clone of a node shares its original with it, and each means itself.
            self.counterparts.set_mapped(original, object);
            self.copy_node(world, original, object);

            let parent = |&node: &Entity| self.loaded.get(node).map(ChildOf::parent);
            let lineage = std::iter::successors(Some(original), parent);
            let above: Vec<_> = lineage.filter_map(|node| painters.get(&node)).collect();
            for &child in children(self.loaded, original) {
                let child = self.loaded.entity(child);
                if self.is_primitive(child) {
                    let name = materials::name_of(self.registry, child);
                    let painter = above.iter().find(|painter| painter.covers(name));
                    let part = spawn_part(world, object);
                    self.copy_primitive(world, child, part, painter.is_some());
                    if let Some(painter) = painter {
                        painter.paint(world, part, name);
                    }
                }
            }
        }
    }

    fn is_primitive(&self, entity: EntityRef<'_>) -> bool {
        let mesh = self
            .registry
            .get_with_type_path("bevy_mesh::components::Mesh3d");
        mesh.is_some_and(|mesh| entity.contains_type_id(mesh.type_id()))
    }

    fn copy_node(&mut self, world: &mut World, original: Entity, object: Entity) {
        let original = self.loaded.entity(original);
        let Ok(mut entity) = world.get_entity_mut(object) else {
            return;
        };
        let Copied(mut earlier) = entity.take().unwrap_or_default();
        let Authored(authored) = entity.get().cloned().unwrap_or_default();
        for identity in authored.iter().filter_map(|component| identity(component)) {
            let id = world.components().get_id(identity.inserted);
            earlier.retain(|&copied| Some(copied) != id);
        }

        let mut copied = Vec::new();
        for id in original.archetype().iter_components() {
            let Some(ty) = self.copyable_type(id).filter(|_| !self.baked.contains(&id)) else {
                continue;
            };
            let own = world.components().get_id(ty);
            let was_copied = own.is_some_and(|own| earlier.contains(&own));
            let is_there = world
                .get_entity(object)
                .is_ok_and(|entity| entity.contains_type_id(ty));
            if !is_there || (was_copied && !self.player.contains(&id)) {
                self.copy(world, original, ty, object);
            }
            if !is_there || was_copied {
                copied.extend(world.components().get_id(ty));
            }
        }

        earlier.retain(|id| !copied.contains(id));
        if let Ok(mut entity) = world.get_entity_mut(object) {
            entity.insert(Copied(copied)).remove_by_ids(&earlier);
        }
    }

    fn copy_primitive(
        &mut self,
        world: &mut World,
        original: EntityRef<'_>,
        part: Entity,
        has_material: bool,
    ) {
        for id in original.archetype().iter_components() {
            if let Some(ty) = self.copyable_type(id)
                && !self.structural.contains(&id)
                && !(has_material && materials::is_material(self.registry, ty))
            {
                self.copy(world, original, ty, part);
            }
        }
    }

    /// `None` for what Bevy itself leaves out when it spawns a loaded scene.
    fn copyable_type(&self, id: ComponentId) -> Option<TypeId> {
        let info = self.loaded.components().get_info(id)?;
        let is_ignored = matches!(info.clone_behavior(), ComponentCloneBehavior::Ignore);
        info.type_id().filter(|_| !is_ignored)
    }

    fn copy(&mut self, world: &mut World, original: EntityRef<'_>, ty: TypeId, target: Entity) {
        let Some(component) = self.registry.get_type_data::<ReflectComponent>(ty) else {
            log::warn!("scenebake: a model has a component that is not registered for reflection");
            return;
        };
        if let Some(value) = component.reflect(original)
            && let Ok(mut target) = world.get_entity_mut(target)
        {
            component.apply_or_insert_mapped(
                &mut target,
                value.as_partial_reflect(),
                self.registry,
                &mut self.counterparts,
                RelationshipHookMode::Run,
            );
        }
    }

    /// Makes a bare entity where a removed node was, and so for its removed ancestors.
    fn make_stand_in(&mut self, world: &mut World, original: Entity, last_resort: Entity) {
        let mut lineage = Vec::new();
        let mut next = Some(original);
        while let Some(node) = next.filter(|node| !self.counterparts.known.contains_key(node)) {
            lineage.push(node);
            next = self.loaded.get(node).map(ChildOf::parent);
        }

        let mut parent = next.map_or(last_resort, |node| self.counterparts.get_mapped(node));
        for node in lineage.into_iter().rev() {
            parent = spawn_part(world, parent);
            let transform: Transform = self.loaded.get(node).copied().unwrap_or_default();
            world.entity_mut(parent).insert(transform);
            self.counterparts.set_mapped(node, parent);
        }
    }
}
