//! Spawns scenes and prefabs that `scenebake-compiler` has baked.
//!
//! 1. If it bakes, it loads.
//! 2. Loading parses no text, and searches only for what the bake cannot know.
//! 3. The same text means the same object in the compiler, the tools and the running game.
//!
//! ```no_run
//! use scenebake::glam::Vec3;
//! use scenebake::prelude::*;
//!
//! #[derive(SceneComponent)]
//! struct Aim {
//!     muzzle: ObjectHandle,
//!     #[bake(default = 20.0)]
//!     range: f32,
//! }
//!
//! let mut world = World::new();
//! world.add_pack(&Pack::open("game.pack")?)?;
//! let turret = world.spawn_at("prefabs/turret".with("range", 35.0), Vec3::X)?.root();
//! if let Some(aim) = world.get::<Aim>(turret) {
//!     println!("{:?} reaches {}", world.name(aim.muzzle), aim.range);
//! }
//! # Ok::<(), scenebake::Error>(())
//! ```
//!
//! [`Stage`] lists what every world can do, and [`World`] is the one that needs no engine. With a
//! `build.rs`, [`include_assets!`] embeds the pack and gives each prefab a typed constant. [`host`]
//! is for those who write an adapter for an engine.

// The derives name this crate, and it uses them for its own types.
extern crate self as scenebake;

mod arguments;
mod campaign;
mod column;
mod data;
mod edit;
mod engines;
mod export;
mod generic;
pub mod host;
mod inspect;
pub mod level;
mod merge;
mod mesh;
#[cfg(feature = "mods")]
pub mod mods;
mod object_ref;
mod pack;
mod platform;
mod query;
mod registry;
mod reload;
mod resources;
mod save;
mod spawn;
mod stage;
mod state;
mod value_types;
mod world;

pub use data::{Data, DataRef};
pub use export::{export_schema, schema_text};
pub use host::{Host, View};
pub use merge::{Loss, Report};
pub use mesh::{GltfMesh, GltfModelNode};
#[cfg(feature = "mods")]
#[doc(no_inline)]
pub use mods::Mods;
pub use object_ref::ObjectRef;
pub use pack::Pack;
pub use platform::seed_guids;
pub use query::{Group, Instance, InstanceId, NameSearch};
pub use registry::{AnyComponent, SceneComponent};
pub use reload::{PackWatcher, Reloaded};
pub use save::Save;
pub use scenebake_core::{
    Argument, AssetPath, Error, Guid, Limits, ObjectHandle, PathError, PrefabRef, ReadError,
    Reader, SceneValue, SchemaBuilder, Transform, TypeIndex, Value, Writer, glam,
};
pub use scenebake_macros::SceneComponent;
#[cfg(feature = "bevy")]
pub use scenebake_macros::scene_observer;
pub use spawn::{
    Asset, Hold, Labelled, Labels, Loading, Placement, Prepared, SceneCopy, Spawnable, Spawned,
    With,
};
pub use stage::Stage;
pub use state::SceneId;
pub use world::{Native, World};

/// What a file of components, or of game code, needs.
pub mod prelude {
    #[cfg(feature = "bevy")]
    pub use crate::scene_observer;
    pub use crate::{
        AssetPath, DataRef, ObjectHandle, ObjectRef, Pack, Placement, PrefabRef, SceneComponent,
        SceneValue,
    };
    pub use crate::{Spawnable as _, World};
}

/// Includes what `scenebake_compiler::build()` generated, as a module: `assets`, or one of the
/// given name.
///
/// The module has `pack()`, and a constant for each prefab and scene in modules that mirror the
/// folders.
#[macro_export]
macro_rules! include_assets {
    () => {
        $crate::include_assets!(assets);
    };
    ($visibility:vis $module:ident) => {
        /// The baked prefabs and scenes.
        $visibility mod $module {
            ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/scenebake.rs"));
        }
    };
}

/// What derived and generated code names, and `inspect` for the tools of the same version. It may
/// change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "bevy")]
    pub use bevy_ecs::entity::Entity as BevyEntity;
    #[cfg(feature = "hecs")]
    pub use hecs::Entity as HecsEntity;
    pub use inventory;
    pub use scenebake_core::internal::*;

    pub use crate::arguments::Arguments;
    #[cfg(feature = "bevy")]
    pub use crate::engines::bevy_registrations::*;
    pub use crate::export::{describe_derived, write_schema};
    pub use crate::generic::Instantiation;
    #[cfg(feature = "mods")]
    pub use crate::mods::mods_of_build;
    pub use crate::pack::{AssetId, unregistered};
    pub use crate::platform::Job;
    pub use crate::registry::{Registered, Registration, all as derived_components};
    #[cfg(feature = "dev")]
    pub use crate::reload::pack_of_sources;
    pub use crate::spawn::Found;
    #[cfg(all(debug_assertions, not(any(feature = "bevy", feature = "hecs"))))]
    pub use crate::world::build_ahead;
    pub use crate::world::{Casts, Implementation};

    pub mod engines {
        pub use crate::engines::{
            Converted, Direct, IsBevy, IsComparable, IsReversible, NotBevy, NotComparable,
            NotReversible,
        };
    }

    pub mod values {
        pub use crate::value_types::{
            IsMutable, IsResource, IsShared, NotMutable, NotResource, NotShared, Probe,
            RegisteredValue,
        };
    }

    pub mod inspect {
        pub use crate::inspect::*;
    }
}
