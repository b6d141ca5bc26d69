//! Questions about a world. Nothing here changes it.

mod instances;
mod live;
mod names;
mod objects;
mod occurrences;
mod packs;
mod scenes;

pub(crate) use instances::spawned_properties;
pub use instances::{Group, Instance, InstanceId};
pub(crate) use live::Live;
pub use names::NameSearch;
pub(crate) use occurrences::Occurrence;
