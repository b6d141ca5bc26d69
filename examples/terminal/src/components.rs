//! The components that the documents in `assets/` use.

use scenebake::glam::Vec3;
use scenebake::prelude::*;

/// What the map shows for an object.
#[derive(SceneComponent)]
pub struct Glyph(pub char);

#[derive(SceneComponent)]
pub struct Health {
    pub hp: i32,
}

/// Turns a turret's head to its target, and fires when that is in range.
#[derive(SceneComponent)]
pub struct Aim {
    pub head: ObjectHandle,
    pub muzzle: ObjectHandle,
    pub target: Option<ObjectRef<Health>>,
    #[bake(default = 20.0)]
    pub range: f32,
    #[bake(skip)]
    pub cooldown: u32,
}

#[derive(SceneComponent)]
pub struct Bullet {
    pub target: ObjectRef<Health>,
    pub speed: f32,
    pub damage: i32,
}

#[derive(SceneComponent)]
pub struct Lever {
    pub door: ObjectRef<Door>,
}

#[derive(SceneComponent)]
pub struct Door {
    #[bake(default)]
    pub open: bool,
}

#[derive(SceneComponent)]
pub struct Drive {
    pub velocity: Vec3,
}

#[derive(SceneComponent)]
pub struct Sign(pub String);

#[derive(SceneComponent)]
pub struct Exit {
    pub to: PrefabRef,
}

/// An entry of `items.data.ron`. Saves hold which items the player has, and not what those do.
#[derive(SceneValue)]
pub struct Item {
    pub name: String,
    pub heals: i32,
}

#[derive(SceneComponent)]
pub struct Pickup(pub DataRef<Item>);

#[derive(SceneComponent)]
pub struct Bag(pub Vec<DataRef<Item>>);
