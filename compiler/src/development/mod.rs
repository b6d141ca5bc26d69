//! The edit loop: a game in development bakes its own sources, as its `build.rs` would.

#[cfg(feature = "watch")]
mod baker;

use std::path::{Path, PathBuf};

#[cfg(feature = "watch")]
pub use baker::{News, start};
use scenebake_core::SceneValue;
use twox_hash::XxHash3_128;

use crate::diagnostics::levels::Levels;
use crate::input::target::Target;
use crate::output::codegen::END_OF_INTERFACE;
use crate::{Config, Engine};

/// What `build.rs` hands to the game, which has it built in.
#[derive(SceneValue)]
pub(crate) struct Handover {
    /// That of the generated code which the game is compiled with.
    code_hash: u128,
    /// Where the game keeps its last good pack, for a start at which the sources have an error.
    last_pack: PathBuf,
    assets: PathBuf,
    package: Option<PathBuf>,
    components: Vec<(PathBuf, Option<String>)>,
    crates: Vec<String>,
    target: Target,
    schema: Option<PathBuf>,
    name: String,
    engine: Option<Engine>,
    draws_gltf: bool,
    limits: [u64; 5],
    only: Vec<String>,
    cache: Option<PathBuf>,
    levels: Levels,
}

fn hash_of(code: &str) -> u128 {
    let (interface, _) = code.split_once(END_OF_INTERFACE).unwrap_or((code, ""));
    XxHash3_128::oneshot(interface.as_bytes())
}

impl Handover {
    /// The game may run in another folder, so paths are joined to `here`.
    pub fn new(config: &Config, code: &str, last_pack: &Path, here: &Path) -> Self {
        let absolute = |path: &Option<PathBuf>| path.as_ref().map(|path| here.join(path));
        let mut components = Vec::new();
        for (path, module) in &config.components {
            components.push((here.join(path), module.clone()));
        }
        let limits = &config.limits;
        Self {
            code_hash: hash_of(code),
            last_pack: last_pack.to_owned(),
            assets: here.join(&config.assets),
            package: absolute(&config.package),
            components,
            crates: config.crates.clone(),
            target: config.target.or_of_build(config.package.as_deref()),
            schema: absolute(&config.schema),
            name: config.name.clone(),
            engine: config.engine,
            draws_gltf: config.draws_gltf,
            limits: [
                limits.file_size,
                limits.nesting,
                limits.instance_depth,
                limits.objects,
                limits.decompressed_size,
            ],
            only: config.only.clone(),
            cache: absolute(&config.cache),
            levels: config.levels.clone(),
        }
    }

    #[cfg(feature = "watch")]
    fn into_config(self) -> Config {
        let mut limits = crate::Limits::default();
        [
            limits.file_size,
            limits.nesting,
            limits.instance_depth,
            limits.objects,
            limits.decompressed_size,
        ] = self.limits;
        Config {
            assets: self.assets,
            package: self.package,
            components: self.components,
            crates: self.crates,
            target: self.target,
            schema: self.schema,
            name: self.name,
            engine: self.engine,
            draws_gltf: self.draws_gltf,
            limits,
            only: self.only,
            cache: self.cache,
            levels: self.levels,
            generates_code: true,
            develops: true,
            ..Config::default()
        }
    }
}
