//! What scenebake's compiler and the running game must agree on: how values are encoded, the
//! schema, GUIDs, the formats of packs and saves, and what a path or a name means.
//!
//! Games use it through the `scenebake` crate, which re-exports the items at this crate's root.
//! The modules are for scenebake's own crates, and may change in any release.

// The derives name the `scenebake` crate, and this one uses them for its own tables.
extern crate self as scenebake;

pub mod assets;
pub mod codec;
pub mod engines;
mod error;
pub mod file;
pub mod format;
mod guid;
mod handle;
pub mod index;
pub mod inspect;
pub mod limits;
pub mod rules;
pub mod schema;
pub mod sorting;
pub mod transform;
pub mod value;
pub mod witness;

pub use codec::{Argument, ReadError, Reader, SceneValue, Writer};
pub use error::Error;
pub use glam;
pub use guid::Guid;
pub use handle::{AssetPath, ObjectHandle, PrefabRef};
pub use limits::Limits;
pub use rules::path::PathError;
pub use scenebake_macros::SceneValue;
pub use schema::{SchemaBuilder, TypeIndex};
pub use transform::Transform;
pub use value::Value;

/// What the `SceneValue` derive names.
#[doc(hidden)]
pub mod internal {
    pub use crate::codec::{DefaultSite, field, replace_if_changed};
    #[cfg(feature = "bevy")]
    pub use crate::engines::bevy::{ReflectedArgument, names as bevy};
    pub use crate::schema::{Body, Definition, Field, Fields, NameRule, Names, Style, Variant};
    pub use crate::witness;
}

/// The types of scenebake's own tables are neither data nor resources, and no scan reads them.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_value {
    ($($ignored:tt)*) => {};
}
