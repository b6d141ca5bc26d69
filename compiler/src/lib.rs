//! Bakes RON prefabs and scenes into a pack that the `scenebake` crate spawns.
//!
//! A game's whole `build.rs`:
//!
//! ```no_run
//! scenebake_compiler::build()
//! ```
//!
//! That reads `[package.metadata.scenebake]`. [`Config`] has the same settings as a builder, for a `build.rs` or a tool:
//!
//! ```no_run
//! let baked = scenebake_compiler::Config::new("assets").components("src/components.rs").bake()?;
//! baked.write_pack("game.pack")?;
//! # Ok::<(), scenebake_compiler::Error>(())
//! ```

// The derives name the `scenebake` crate, of which the compiler needs only the core.
extern crate scenebake_core as scenebake;

mod attach;
mod bake;
mod build_script;
mod cache;
mod check;
mod codegen;
mod config;
mod context;
mod crates;
mod diagnostics;
mod document;
mod emit;
mod flatten;
mod fragment;
#[cfg(feature = "gltf")]
mod gltf;
mod graph;
mod layers;
mod link;
mod manifest;
mod output;
mod passes;
mod sources;
mod syntax;
mod text;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod tools;
mod trail;
mod types;
mod value;

pub use build_script::build;
pub use config::{Config, Engine};
pub use diagnostics::{Code, Diagnostic, Location, Note};
pub use output::{Baked, Error};
pub use scenebake_core::Limits;
