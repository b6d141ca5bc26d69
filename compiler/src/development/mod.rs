//! The edit loop: a game in development bakes its own sources, as its `build.rs` would.

#[cfg(feature = "watch")]
mod baker;

use std::path::{Path, PathBuf};

#[cfg(feature = "watch")]
pub use baker::{News, start};
use scenebake_core::SceneValue;
use twox_hash::XxHash3_128;

use crate::Config;
use crate::output::codegen::END_OF_INTERFACE;

/// What `build.rs` hands to the game, which has it built in.
#[derive(SceneValue)]
pub(crate) struct Handover {
    /// That of the generated code which the game is compiled with.
    code_hash: u128,
    /// Where the game keeps its last good pack, for a start at which the sources have an error.
    last_pack: PathBuf,
    config: Config,
}

fn hash_of(code: &str) -> u128 {
    let (interface, _) = code.split_once(END_OF_INTERFACE).unwrap_or((code, ""));
    XxHash3_128::oneshot(interface.as_bytes())
}

impl Handover {
    /// The game may run in another folder, so paths are joined to `here`.
    pub fn new(config: &Config, code: &str, last_pack: &Path, here: &Path) -> Self {
        let mut config = config.clone();
        config.target = config.target.or_of_build(config.package.as_deref());
        // The game has its own cores, whatever Cargo was allowed.
        config.jobs = 0;
        let optional = [&mut config.package, &mut config.schema, &mut config.cache]
            .into_iter()
            .flatten();
        let sources = config.components.iter_mut().map(|(path, _)| path);
        for path in optional.chain(sources).chain([&mut config.assets]) {
            *path = here.join(&path);
        }
        Self {
            code_hash: hash_of(code),
            last_pack: last_pack.to_owned(),
            config,
        }
    }
}
