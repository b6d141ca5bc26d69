//! The components of the golden documents. This file is only scanned, and never changes.

use std::collections::HashMap;

use scenebake::glam::{Quat, Vec3};
use scenebake::prelude::*;

#[derive(SceneComponent)]
struct Motor {
    power: f32,
    #[bake(default)]
    precise: Vec<f64>,
    #[bake(default)]
    rough: Vec<f32>,
    #[bake(default)]
    axis: Vec3,
    #[bake(default)]
    turn: Quat,
}

#[derive(SceneComponent)]
struct To(ObjectHandle);

#[derive(SceneComponent)]
struct Drives(Option<ObjectRef<Motor>>);

#[derive(SceneComponent)]
struct Many(Vec<ObjectHandle>);

#[derive(SceneComponent)]
struct Table(HashMap<String, f32>);

#[derive(SceneComponent)]
struct Fires(PrefabRef);

#[derive(SceneComponent)]
enum Paint {
    Bare,
    Coat { gloss: f32 },
}
