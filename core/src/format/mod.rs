//! Packs and saves. `docs/pack-format.md` describes them.
//!
//! What is stored is defined by the frozen structs in [`v1`] and `v2` alone. The other types here are the
//! live ones: reading converts to them and writing from them, so they can change freely.

mod builder;
mod changes;
mod container;
mod entry;
mod fills;
mod guids;
mod open_fields;
mod pack;
mod save;
mod tables;
pub mod v1;
pub mod v2;

pub use builder::TablesBuilder;
pub use changes::{Aspects, ChangedComponent, Changes, Kin, SavedOrigin, Unpinned};
pub use container::{FORMAT_VERSION, FileKind, compress};
pub use entry::Entry;
pub use fills::{Fills, Outside};
pub use open_fields::{OpenField, OwnField};
pub use pack::{Directory, Listing, PackFile};
pub use save::{SaveHead, SavedLoss, SavedObject, SavedScene, SavedState, Snapshot, SnapshotParts};
pub use tables::*;
pub use v2::{NONE, RowWriter, derivations};

/// Named values, in order.
pub type Properties = Vec<(String, crate::Value)>;
