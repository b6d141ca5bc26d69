//! Version 1 of the formats. These structs are frozen: their fields and variants, in this order,
//! are the bytes that a release wrote.
//!
//! Their conversions take vectors and strings by value, so that the buffers are moved.

mod directory;
mod rows;
mod save;
mod schema;
mod tables;
mod value;

pub(super) use directory::Directory;
pub use save::PrefabName;
pub(super) use save::{Head, StoredState};
pub(super) use schema::{Schema, live_indices, stored_indices};
pub use tables::*;
pub(crate) use value::Value;
pub(super) use value::{Properties, convert_pairs};

/// Converts each item. The vector's buffer is reused where the two types have one layout.
pub(super) fn convert_all<Item, Converted: From<Item>>(items: Vec<Item>) -> Vec<Converted> {
    super::v2::map_all(items, Converted::from)
}
