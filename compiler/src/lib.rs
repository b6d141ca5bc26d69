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

// The modules follow the data, and each uses only those before it. They are hidden because they
// are for scenebake's own tools, and may change in any release.
mod threads;

#[doc(hidden)]
pub mod diagnostics;

#[doc(hidden)]
pub mod syntax;

#[doc(hidden)]
pub mod input;

#[doc(hidden)]
pub mod import;

#[doc(hidden)]
pub mod types;

#[doc(hidden)]
pub mod model;

#[doc(hidden)]
pub mod passes;

#[doc(hidden)]
pub mod output;

#[doc(hidden)]
pub mod session;

#[cfg(feature = "watch")]
#[doc(hidden)]
pub mod watch;

#[doc(hidden)]
pub mod development;

#[cfg(feature = "mods")]
#[doc(hidden)]
pub mod mods;

mod build_script;

pub use build_script::build;
#[doc(inline)]
pub use diagnostics::{Code, Diagnostic, Error, Location, Note};
#[doc(inline)]
pub use input::config::{Config, Engine};
#[doc(inline)]
pub use output::baked::Baked;
pub use scenebake_core::Limits;
