//! The components of the model's documents.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use scenebake::{ObjectHandle, SceneComponent};

#[derive(SceneComponent, Component)]
pub struct Stats {
    a: u8,
    b: u8,
}

/// It has the fields of `Stats`, and only Bevy holds it.
#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Glow {
    a: u8,
    b: u8,
}

#[derive(SceneComponent, Component)]
pub struct Grudges(pub BTreeMap<ObjectHandle, u8>);

pub fn bevy_world() -> World {
    let mut world = World::new();
    world
        .get_resource_or_init::<AppTypeRegistry>()
        .write()
        .register::<Glow>();
    world
}
