//! A component with every kind of value that has parts.

use std::collections::{BTreeMap, BTreeSet};

use scenebake::glam::Vec3;
use scenebake::prelude::*;

#[derive(SceneComponent, Debug, Default, PartialEq)]
#[bake(default)]
pub struct Kit {
    pub size: Vec3,
    pub shape: Shape,
    pub spare: Option<Item>,
    pub items: Vec<Item>,
    pub marks: BTreeSet<i32>,
    pub slots: BTreeMap<String, Item>,
    pub foes: BTreeMap<ObjectHandle, i32>,
    pub minion: Option<PrefabRef>,
}

#[derive(SceneValue, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Point,
    Slab {
        width: i32,
        height: i32,
    },
    Ball {
        radius: i32,
        center: Vec3,
    },
}

#[derive(SceneValue, Debug, Default, PartialEq)]
#[bake(default)]
pub struct Item {
    pub count: i32,
    pub owner: Option<ObjectHandle>,
}

/// It has variants that are named like the language's words.
#[derive(SceneComponent, Debug, PartialEq)]
pub enum Step {
    Merge { y: i32 },
    Const(String),
    With { prefab: String },
}
