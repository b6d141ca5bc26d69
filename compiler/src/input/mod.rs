//! What a bake is given: its settings, Cargo's manifests, and the files.

pub mod budget;
pub mod config;
pub mod crates;
pub mod files;
pub mod glob;
pub mod lock;
pub mod manifest;
mod packages;
pub mod target;
pub mod unicode;
pub mod walk;
