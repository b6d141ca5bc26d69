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

mod children;
mod host;
mod insert;
mod outline;

use std::sync::Arc;

pub use children::Children;
pub use host::Hecs;
use scenebake::Stage;
use scenebake::host::Ledger;

/// What scenebake knows of one hecs world: its packs, scenes, keys, GUIDs and instances. Keep it
/// beside that world.
#[derive(Default)]
pub struct Scenes {
    ledger: Ledger,
}

/// Marks the entities that the ledger knows. After `hecs::World::clear`, new entities have the ids
/// of the old ones, and only this tells them apart.
struct Enrolled;

/// Whether no entity is left that the ledger knows.
fn is_cleared(world: &hecs::World) -> bool {
    !world
        .archetypes()
        .any(|archetype| !archetype.is_empty() && archetype.has::<Enrolled>())
}

impl Scenes {
    /// The world as a stage, to spawn into and to change.
    pub fn on<'a>(
        &'a mut self,
        world: &'a mut hecs::World,
    ) -> Stage<Hecs<&'a mut hecs::World, &'a mut Ledger>> {
        self.catch_up(world);
        Stage {
            host: Hecs {
                world,
                ledger: &mut self.ledger,
                is_cleared: false,
            },
        }
    }

    /// Lets go of what the game has despawned through hecs. Each sweep follows the despawning of
    /// half the objects or more, so it costs no more than that did.
    fn catch_up(&mut self, world: &mut hecs::World) {
        let known = self.ledger.known();
        if known > 0 && (known / 2 > world.len() as usize || is_cleared(world)) {
            for children in &mut world.query::<&mut Children>() {
                children.sweep(world);
            }
            self.ledger
                .forget_unless(|object| world.satisfies::<&Enrolled>(object.into()));
        }
    }

    /// The world as a stage, to look things up and to save. What it reads must not be borrowed
    /// mutably by a query.
    pub fn view<'a>(&'a self, world: &'a hecs::World) -> Stage<Hecs<&'a hecs::World, &'a Ledger>> {
        Stage {
            host: Hecs {
                world,
                ledger: &self.ledger,
                is_cleared: is_cleared(world),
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

/// Marks an object whose own `active` flag is off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inactive;
