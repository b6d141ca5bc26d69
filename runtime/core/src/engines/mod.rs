//! The impls for an engine's types, which the orphan rule keeps out of the adapters.

#[cfg(feature = "bevy")]
pub mod bevy;
#[cfg(feature = "hecs")]
mod hecs;
