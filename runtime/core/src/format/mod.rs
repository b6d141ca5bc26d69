//! Packs and saves. `docs/pack-format.md` describes them.
//!
//! What is stored is defined by [`v1`], `v2` and [`v3`] alone. Each has what is new in its version,
//! and only the newest is written. The other types here are the live ones, which can change freely.

mod batches;
mod builder;
mod changes;
mod children;
mod container;
mod copies;
mod directory;
mod entry;
mod fills;
mod guids;
mod open_fields;
mod pack;
mod save;
mod tables;
pub mod v1;
mod v2;
pub mod v3;

pub use batches::{Batch, BatchRow, RowValues, Run};
pub use builder::{CopiedRow, RowSource, TablesBuilder};
pub use changes::{Aspects, ChangedComponent, Changes, Likeness, SavedOrigin, Unpinned};
pub use changes::{History, HookSpawns, NestedScene, RememberedScenes, SavedAsset, SavedVariant};
pub use children::ChildRows;
pub use container::{FORMAT_VERSION, FileKind, compress};
pub(crate) use copies::split_copy;
pub use directory::{Directory, EntryKind, Listing};
pub use entry::Entry;
pub use fills::{Fills, Outside};
pub use guids::REPEATED;
pub use open_fields::{OpenField, OwnField};
pub use pack::PackFile;
pub use save::{
    SaveHead, SavedLoss, SavedObject, SavedResource, SavedScene, SavedState, Scope, Snapshot,
    SnapshotParts, Unbound,
};
pub use tables::*;
pub use v3::NONE;

/// Named values, in order.
pub type Properties = Vec<(String, crate::Value)>;
