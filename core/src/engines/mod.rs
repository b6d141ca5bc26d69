//! Handles as an engine's entities. The orphan rule keeps these impls out of the adapters.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "hecs")]
mod hecs;
