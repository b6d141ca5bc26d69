//! Spawns baked scenes and prefabs into a [`hecs::World`].
//!
//! ```
//! use scenebake_hecs::{Name, Scenes};
//!
//! let (mut world, mut scenes) = (hecs::World::new(), Scenes::default());
//! let door = scenes.on(&mut world).create("door");
//! assert_eq!(&*world.get::<&Name>(door.into()).unwrap().0, "door");
//! assert_eq!(scenes.view(&world).named("door").find(), Some(door));
//! ```
//!
//! Each object is an entity with a [`Name`] and a [`scenebake::Transform`], and with [`Parent`],
//! [`Children`] and [`Inactive`] where they apply.

mod host;
mod insert;

use std::sync::Arc;

pub use host::Hecs;
use scenebake::Stage;
use scenebake::host::Ledger;

/// What scenebake knows of one hecs world: its packs, scenes, keys, GUIDs and instances. Keep it
/// beside that world.
#[derive(Default)]
pub struct Scenes {
    ledger: Ledger,
}

impl Scenes {
    /// The world as a stage, to spawn into and to change.
    pub fn on<'a>(
        &'a mut self,
        world: &'a mut hecs::World,
    ) -> Stage<Hecs<&'a mut hecs::World, &'a mut Ledger>> {
        Stage {
            host: Hecs {
                world,
                ledger: &mut self.ledger,
            },
        }
    }

    /// The world as a stage, to look things up and to save. What it reads must not be borrowed
    /// mutably by a query.
    pub fn view<'a>(&'a self, world: &'a hecs::World) -> Stage<Hecs<&'a hecs::World, &'a Ledger>> {
        Stage {
            host: Hecs {
                world,
                ledger: &self.ledger,
            },
        }
    }
}

/// An object's name, which is empty if it has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name(pub Arc<str>);

/// An object's parent. [`Stage::set_parent`] changes it.
#[derive(Debug, PartialEq, Eq)]
pub struct Parent(hecs::Entity);

impl Parent {
    /// The parent.
    pub fn get(&self) -> hecs::Entity {
        self.0
    }
}

/// An object's children, in order. One that was despawned through hecs, not through the stage,
/// stays in the list.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Children(Vec<hecs::Entity>);

impl std::ops::Deref for Children {
    type Target = [hecs::Entity];

    fn deref(&self) -> &[hecs::Entity] {
        &self.0
    }
}

/// Marks an object whose own `active` flag is off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inactive;
