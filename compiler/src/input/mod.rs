//! What a bake is given: its settings, Cargo's manifests, and the files.

pub mod budget;
pub mod config;
pub mod crates;
pub mod files;
pub mod glob;
pub mod lock;
pub mod manifest;
pub mod mods;
mod packages;
pub mod roots;
mod settings;
pub mod target;
mod toml;
pub mod unicode;
pub mod walk;
