//! Spawns baked scenes and prefabs into Bevy.
//!
//! ```
//! use bevy_ecs::prelude::*;
//! use scenebake_bevy::WorldScenes;
//!
//! let mut world = World::new();
//! let door = world.scenes_mut().create("door");
//! assert_eq!(world.get::<Name>(door.into()).unwrap().as_str(), "door");
//! assert_eq!(world.scenes().named("door").find(), Some(door));
//! ```
//!
//! Each object is an entity with a `Transform`, a `Name` if it has one, and `ChildOf` and
//! `Children` in scene order. In a game that draws, it has a `Visibility` too.
//! An inactive object and its descendants have `Disabled`.

mod activity;
mod admit;
mod ahead;
#[cfg(feature = "animation")]
mod animation;
mod assets;
mod columns;
mod commands;
mod consumed;
mod converted;
mod data;
mod export;
mod forms;
mod host;
#[cfg(feature = "media")]
mod images;
mod insert;
#[cfg(feature = "levels")]
mod levels;
mod lookup;
#[cfg(feature = "models")]
mod models;
#[cfg(feature = "mods")]
mod mods;
mod names;
mod observers;
#[cfg(feature = "media")]
mod optional;
mod pack_asset;
mod plugin;
mod reflected;
mod relationships;
mod reload;
mod required;
mod resources;
mod save_files;
mod saved_assets;
mod saving;
#[cfg(feature = "states")]
mod states;
mod stream;

pub use activity::InactiveAncestor;
pub use ahead::EntryAssets;
#[cfg(feature = "animation")]
pub use animation::PlayAnimation;
pub use assets::LoadAsset;
use bevy_ecs::prelude::*;
pub use commands::CommandsScenes;
pub use data::Data;
pub use export::{bevy_schema_text, export_schema, schema_text};
pub use forms::{AddForms, Forms, Writable};
pub use host::Bevy;
pub use insert::Arriving;
pub use lookup::{Lookup, Scenes};
#[cfg(feature = "models")]
pub use models::{Materials, ModelDrawn};
#[cfg(feature = "mods")]
pub use mods::{ActiveMods, CommandsMods, ModsPlugin};
pub use observers::Observers;
pub use pack_asset::PackAsset;
pub use plugin::{PackMessage, ScenebakePlugin};
pub use save_files::SaveMessage;
pub use saving::SaveRules;
use scenebake::host::Spawning;
pub use scenebake::scene_observer;
use scenebake::{Spawnable, Stage};
#[cfg(feature = "states")]
pub use states::AppScenes;
pub use stream::{StreamBudget, Streaming};

/// Bevy's world as a [`Stage`], which has all that scenebake can do.
pub trait WorldScenes {
    /// To look things up and to save, as from a system that takes `&World`.
    fn scenes(&self) -> Stage<Bevy<&World>>;

    /// To spawn and to change. A spawn is complete on return.
    fn scenes_mut(&mut self) -> Stage<Bevy<&mut World>>;
}

impl WorldScenes for World {
    fn scenes(&self) -> Stage<Bevy<&World>> {
        Stage {
            host: Bevy { world: self },
        }
    }

    fn scenes_mut(&mut self) -> Stage<Bevy<&mut World>> {
        let mut host = Bevy { world: self };
        // A hook may ask in mid-load, and what it changes must not leave out the objects to come.
        host.make_unfinished();
        Stage { host }
    }
}

/// Loading the assets of a prefab or a scene before it is spawned.
pub trait LoadAhead {
    /// Starts to load every asset that an entry names, in its layers and in the prefabs that its
    /// components name too, and makes its inline ones.
    fn load_assets(&mut self, asset: impl Spawnable) -> Result<EntryAssets, scenebake::Error>;
}

impl LoadAhead for World {
    fn load_assets(&mut self, asset: impl Spawnable) -> Result<EntryAssets, scenebake::Error> {
        let search = ahead::NamedAssets::search(self, asset)?;
        search()?.load(self)
    }
}

/// Triggered when a prefab, or a scene with its layers, is complete: every object has all its
/// components and children. An `Add` observer runs earlier, and sees only a part.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpawnComplete {
    /// The prefab's root, or the scene's first object.
    pub entity: Entity,
}
