//! The workloads' components, and the one prefab of town, which each contestant builds in its own
//! way.

use std::sync::{Arc, LazyLock};

use bevy_ecs::prelude::*;
use bevy_ecs::template::FromTemplate;
use bevy_reflect::{Reflect, ReflectDeserialize, ReflectSerialize};
use scenebake::glam::Vec3;
use scenebake::{ObjectHandle, SceneComponent};
use serde::{Deserialize, Serialize};

#[derive(SceneComponent, Component, Reflect, Serialize, Deserialize, Clone, Default)]
#[reflect(Component)]
pub struct Health {
    pub hp: i32,
    pub max: i32,
}

#[derive(SceneComponent, Component, Reflect, FromTemplate)]
#[reflect(Component)]
pub struct Aim {
    #[entities]
    pub target: Entity,
    #[entities]
    pub muzzle: Entity,
    pub range: f32,
}

#[derive(SceneComponent, Component, Reflect, Serialize, Deserialize, Clone, Default)]
#[reflect(Component, Serialize, Deserialize)]
pub struct Mesh {
    #[serde(serialize_with = "str::serialize", deserialize_with = "unshared")]
    pub path: Arc<str>,
    pub lod: u8,
}

/// A serde format has a text for each value.
fn unshared<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Arc<str>, D::Error> {
    <&str>::deserialize(from).map(Arc::from)
}

#[derive(SceneComponent, Component, Reflect, Serialize, Deserialize, Clone, Default)]
#[reflect(Component)]
pub struct Light {
    pub color: [f32; 3],
    pub intensity: f32,
}

#[derive(SceneComponent, Component, Reflect, FromTemplate)]
#[reflect(Component)]
pub struct Link {
    #[entities]
    pub to: Entity,
}

/// For studio.
#[derive(SceneComponent)]
pub struct Group(pub Vec<ObjectHandle>);

/// Each object's name and parent, in scene order.
pub const PARTS: [(&str, usize); 10] = [
    ("unit", 0),
    ("body", 0),
    ("head", 1),
    ("muzzle", 1),
    ("lamp", 1),
    ("base", 0),
    ("left", 5),
    ("right", 5),
    ("glow", 5),
    ("flag", 0),
];
pub const HEAD: usize = 2;
pub const MUZZLE: usize = 3;
pub const HEALTH: Health = Health { hp: 80, max: 100 };
pub const LIGHT: Light = Light {
    color: [1.0, 0.5, 0.25],
    intensity: 2.0,
};
pub const RANGE: f32 = 20.0;
pub const OFFSET: Vec3 = Vec3::Y;

pub fn is_light(part: usize) -> bool {
    part == 4 || part == 8
}

pub fn has_mesh(part: usize) -> bool {
    part != 0 && part != MUZZLE && !is_light(part)
}

/// The text is shared, as that of a pack is.
pub fn mesh_path(part: usize) -> Arc<str> {
    static PATHS: LazyLock<[Arc<str>; 10]> =
        LazyLock::new(|| PARTS.map(|(name, _)| format!("meshes/{name}.glb").into()));
    PATHS[part].clone()
}

pub fn mesh(part: usize) -> Mesh {
    Mesh {
        path: mesh_path(part),
        lod: 1,
    }
}

/// Scattered, so that it does not compress.
pub fn position(instance: usize) -> Vec3 {
    let mut random = fastrand::Rng::with_seed(instance as u64);
    Vec3::new(
        random.u32(..200_000) as f32 / 100.0,
        0.0,
        random.u32(..200_000) as f32 / 100.0,
    )
}
