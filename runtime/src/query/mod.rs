//! Questions about a world. Nothing here changes it.

mod instances;
mod live;
mod names;
mod objects;
mod packs;
mod scenes;

pub use instances::{Group, Instance, InstanceId};
pub(crate) use instances::{given_arguments, spawned_properties};
pub(crate) use live::Live;
pub use names::NameSearch;
