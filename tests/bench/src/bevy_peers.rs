//! Town in Bevy, by Bevy's own means.

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPath, AssetPlugin, LoadFromPath, UntypedHandle};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;
use bevy_scene::prelude::*;
use bevy_transform::components::Transform;
use bevy_world_serialization::DynamicWorld;
use bevy_world_serialization::serde::{DynamicWorldSerializer, WorldDeserializer};
use scenebake::glam::Vec3;
use serde::de::DeserializeSeed;

use crate::components::*;

pub fn check(world: &mut World, instances: usize) {
    assert_eq!(
        world
            .query::<(&Mesh, &Name, &ChildOf, &Transform)>()
            .iter(world)
            .count(),
        instances * 6
    );
    let mut aims = world.query::<(Entity, &Aim)>();
    assert_eq!(aims.iter(world).count(), instances);
    let parent = |entity| world.get::<ChildOf>(entity).unwrap().parent();
    for (unit, aim) in aims.iter(world) {
        assert_eq!(parent(parent(aim.muzzle)), unit);
        assert!(world.get::<Health>(aim.target).is_some());
    }
}

pub fn by_hand(world: &mut World, positions: &[Vec3]) {
    by_hand_with(world, positions, (), mesh, LIGHT);
}

/// `plain` is for the objects that have neither a mesh nor a light.
pub fn by_hand_with<M: Bundle>(
    world: &mut World,
    positions: &[Vec3],
    plain: impl Bundle + Copy,
    mesh: impl Fn(usize) -> M,
    light: impl Bundle + Clone,
) {
    let meshed = |part: usize| (placed(PARTS[part].0), mesh(part));
    let mut previous = None;
    for &position in positions {
        let mut unit = world.spawn((
            Name::new("unit"),
            Transform::from_translation(position),
            HEALTH,
            plain,
        ));
        let mut muzzle = Entity::PLACEHOLDER;
        unit.with_children(|unit| {
            unit.spawn(meshed(1)).with_children(|body| {
                let to = body.spawn(meshed(2)).id();
                muzzle = body.spawn((placed("muzzle"), Link { to }, plain)).id();
                body.spawn((placed("lamp"), light.clone()));
            });
            unit.spawn(meshed(5)).with_children(|base| {
                base.spawn(meshed(6));
                base.spawn(meshed(7));
                base.spawn((placed("glow"), light.clone()));
            });
            unit.spawn(meshed(9));
        });
        let target = previous.replace(unit.id()).unwrap_or(unit.id());
        unit.insert(Aim {
            target,
            muzzle,
            range: RANGE,
        });
    }
}

fn placed(name: &'static str) -> (Name, Transform) {
    (Name::new(name), Transform::from_translation(OFFSET))
}

/// One batch for each part, after that of its parent. The aims are patched afterwards.
pub fn by_batches(world: &mut World, positions: &[Vec3]) {
    let unit = |&position| {
        let aim = Aim {
            target: Entity::PLACEHOLDER,
            muzzle: Entity::PLACEHOLDER,
            range: RANGE,
        };
        (
            Name::new("unit"),
            Transform::from_translation(position),
            HEALTH,
            aim,
        )
    };
    let mut parts: Vec<Vec<Entity>> = vec![world.spawn_batch(positions.iter().map(unit)).collect()];
    for (part, &(name, parent)) in PARTS.iter().enumerate().skip(1) {
        let own = placed(name);
        let children = parts[parent]
            .iter()
            .map(|&parent| (own.clone(), ChildOf(parent)));
        let made = if part == MUZZLE {
            world
                .spawn_batch(children.zip(parts[HEAD].iter().map(|&to| Link { to })))
                .collect()
        } else if is_light(part) {
            world
                .spawn_batch(children.map(|child| (child, LIGHT)))
                .collect()
        } else {
            world
                .spawn_batch(children.map(|child| (child, mesh(part))))
                .collect()
        };
        parts.push(made);
    }
    for (number, &unit) in parts[0].iter().enumerate() {
        let mut aim = world.get_mut::<Aim>(unit).unwrap();
        (aim.target, aim.muzzle) = (parts[0][number.saturating_sub(1)], parts[MUZZLE][number]);
    }
}

pub fn scene_app() -> App {
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        AssetPlugin::default(),
        bevy_scene::ScenePlugin,
    ));
    app
}

fn unit(position: Vec3, target: Entity) -> impl Scene {
    bsn! {
        #unit Transform { translation: position } Health { hp: 80, max: 100 } Aim { target: target, muzzle: #muzzle, range: RANGE }
        Children [
            #body Transform { translation: OFFSET } Mesh { path: {mesh_path(1)}, lod: 1 } Children [
                #head Transform { translation: OFFSET } Mesh { path: {mesh_path(2)}, lod: 1 }
                --
                #muzzle Transform { translation: OFFSET } Link { to: #head }
                --
                #lamp Transform { translation: OFFSET } Light { color: {LIGHT.color}, intensity: 2.0 }
            ]
            --
            #base Transform { translation: OFFSET } Mesh { path: {mesh_path(5)}, lod: 1 } Children [
                #left Transform { translation: OFFSET } Mesh { path: {mesh_path(6)}, lod: 1 }
                --
                #right Transform { translation: OFFSET } Mesh { path: {mesh_path(7)}, lod: 1 }
                --
                #glow Transform { translation: OFFSET } Light { color: {LIGHT.color}, intensity: 2.0 }
            ]
            --
            #flag Transform { translation: OFFSET } Mesh { path: {mesh_path(9)}, lod: 1 }
        ]
    }
}

pub fn by_bsn(world: &mut World, positions: &[Vec3]) {
    let mut previous = world.spawn(HEALTH).id();
    for &position in positions {
        previous = world.spawn_scene(unit(position, previous)).unwrap().id();
    }
}

/// Town as a `DynamicWorld`, in both formats.
pub struct Snapshots {
    registry: TypeRegistry,
    pub ron: String,
    pub postcard: Vec<u8>,
}

struct NoAssets;

impl LoadFromPath for NoAssets {
    fn load_from_path_erased(
        &mut self,
        _: std::any::TypeId,
        path: AssetPath<'static>,
    ) -> UntypedHandle {
        unreachable!("town has no asset handles, but names {path}")
    }
}

impl Snapshots {
    pub fn new(positions: &[Vec3]) -> Self {
        let mut world = World::new();
        let mut registry = TypeRegistry::new();
        registry.register::<(
            Health,
            Aim,
            Mesh,
            Light,
            Link,
            Name,
            Transform,
            ChildOf,
            Children,
        )>();
        by_hand(&mut world, positions);
        let dynamic = DynamicWorld::from_world_with(&world, &registry);
        let postcard =
            postcard::to_allocvec(&DynamicWorldSerializer::new(&dynamic, &registry)).unwrap();
        Self {
            ron: dynamic.serialize(&registry).unwrap(),
            postcard,
            registry,
        }
    }

    pub fn save(&self, world: &World) -> Vec<u8> {
        let dynamic = DynamicWorld::from_world_with(world, &self.registry);
        postcard::to_allocvec(&DynamicWorldSerializer::new(&dynamic, &self.registry)).unwrap()
    }

    pub fn load<'de>(
        &self,
        world: &mut World,
        bytes: impl serde::Deserializer<'de>,
    ) -> DynamicWorld {
        let dynamic = WorldDeserializer {
            type_registry: &self.registry,
            load_from_path: &mut NoAssets,
        }
        .deserialize(bytes)
        .unwrap();
        dynamic
            .write_to_world_with(world, &mut EntityHashMap::default(), &self.registry)
            .unwrap();
        dynamic
    }
}
