//! The settings of a bake.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use scenebake_core::{Limits, SceneValue};

use super::mods::{Kit, Mod};
use super::target::Target;
use crate::diagnostics::levels::{Level, Levels, warning_named};
use crate::diagnostics::{Code, Location};

/// An engine that a project spawns into, whose rules are then checked by the bake.
#[derive(SceneValue, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Bevy.
    Bevy,
    /// hecs.
    Hecs,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Engine::Bevy => "Bevy",
            Engine::Hecs => "hecs",
        })
    }
}

/// What to bake, and how. `build.rs` and the `scenebake` program both drive one of these.
#[derive(SceneValue, Clone, Default, PartialEq)]
#[must_use]
pub struct Config {
    pub(crate) assets: PathBuf,
    /// The folder of the Cargo package whose crates are scanned.
    pub(crate) package: Option<PathBuf>,
    /// More Rust source, each with the module that generated code finds it at.
    pub(crate) components: Vec<(PathBuf, Option<String>)>,
    /// The packages from a registry or from git to scan.
    pub(crate) crates: Vec<String>,
    pub(crate) target: Target,
    pub(crate) schema: Option<PathBuf>,
    pub(crate) name: String,
    /// That of the package, which mods can ask for.
    pub(crate) version: String,
    /// In the order in which they apply.
    pub(crate) mods: Vec<Arc<Mod>>,
    /// If there is one, no Rust is scanned.
    pub(crate) kit: Option<Arc<Kit>>,
    /// Whether the generated code has `mods()`.
    pub(crate) takes_mods: bool,
    pub(crate) engine: Option<Engine>,
    /// Whether glTF documents are left for the game to draw.
    pub(crate) hides_gltf: bool,
    pub(crate) limits: Limits,
    pub(crate) only: Vec<String>,
    pub(crate) jobs: usize,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) levels: Levels,
    pub(crate) generates_code: bool,
    /// Whether the game opens the pack as a file, in place of having it built in.
    pub(crate) ships_file: bool,
    pub(crate) output: Option<PathBuf>,
    /// Whether to give the generated code and an empty pack, whatever errors there are.
    pub(crate) is_dry: bool,
    /// Whether the generated `pack()` bakes the sources when the game runs.
    pub(crate) develops: bool,
    /// For the tools: whether to note what each text meant.
    pub(crate) keeps_meanings: bool,

    #[bake(skip)]
    pub(crate) progress: Progress,
}

/// Whom a bake tells how far it is. That changes no result, so all are equal.
#[derive(Clone, Default)]
pub(crate) struct Progress(pub Option<Arc<dyn Fn(usize, usize) + Send + Sync>>);

impl PartialEq for Progress {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Config {
    /// Bakes the documents under a folder. It knows no components yet, and uses no cache.
    pub fn new(assets: impl Into<PathBuf>) -> Self {
        Self::default().assets(assets)
    }

    /// Sets the asset root.
    pub fn assets(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            assets: folder.into(),
            ..self
        }
    }

    /// Scans a Rust file with its modules, a folder of such files, or the folder of a Cargo
    /// package.
    pub fn components(mut self, path: impl Into<PathBuf>) -> Self {
        self.components.push((path.into(), None));
        self
    }

    /// Scans a Rust file that the crate has as `module`, such as `crate::components`, but not
    /// through a plain `mod`.
    pub fn components_in(mut self, file: impl Into<PathBuf>, module: impl Into<String>) -> Self {
        self.components.push((file.into(), Some(module.into())));
        self
    }

    /// Sets the platform that decides each `cfg`, such as `wasm32-unknown-unknown`. It is the host
    /// by default, and in a `build.rs` always what Cargo builds for.
    pub fn target(mut self, triple: impl Into<String>) -> Self {
        self.target.triple = Some(triple.into());
        self
    }

    /// Turns on a feature of the package, as Cargo's `--features` does. In a `build.rs`, the
    /// features are always those that Cargo builds with.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.target.features.push(name.into());
        self
    }

    /// Says whether the package's default features are on, as they are by default.
    pub fn default_features(mut self, are_on: bool) -> Self {
        self.target.lacks_default_features = !are_on;
        self
    }

    #[doc(hidden)]
    pub fn asset_root(&self) -> &Path {
        &self.assets
    }

    /// The mod whose folder has a place.
    pub(crate) fn mod_at(&self, location: &Location) -> Option<&Arc<Mod>> {
        let file = Path::new(&location.file);
        // A kit may be within a mod's folder.
        let is_in_kit =
            |folder: &Path| self.assets.starts_with(folder) && file.starts_with(&self.assets);
        self.mods
            .iter()
            .find(|it| file.starts_with(&it.folder) && !is_in_kit(&it.folder))
    }

    /// The folders whose documents are an author's to edit: those of the mods if there is only a kit of the game, and else
    /// the asset root too.
    #[doc(hidden)]
    pub fn source_folders(&self) -> impl Iterator<Item = &Path> {
        let base = self.kit.is_none().then_some(self.assets.as_path());
        base.into_iter()
            .chain(self.mods.iter().map(|it| it.folder.as_path()))
    }

    #[doc(hidden)]
    pub fn has_mods(&self) -> bool {
        !self.mods.is_empty()
    }

    /// Whether one of the source folders has a file, which is given by its identity.
    #[doc(hidden)]
    pub fn has_source(&self, file: &Path) -> bool {
        self.source_folders()
            .any(|folder| file.starts_with(super::files::identity(folder)))
    }

    /// Scans a dependency by its package name, even if it does not use scenebake, and ranks its
    /// components with the game's own.
    pub fn scan_crate(mut self, package: impl Into<String>) -> Self {
        self.crates.push(package.into());
        self
    }

    /// Reads a file that `scenebake::export_schema` wrote.
    pub fn schema(self, file: impl Into<PathBuf>) -> Self {
        Self {
            schema: Some(file.into()),
            ..self
        }
    }

    /// Names the pack. Saves and generated constants tell packs apart by it.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// Makes it an error that an object has what the engine cannot hold.
    pub fn engine(self, engine: Engine) -> Self {
        Self {
            engine: Some(engine),
            ..self
        }
    }

    /// Says whether Bevy draws `NAME.scene.glb` and `NAME.prefab.glb` as it does a placed model, which it
    /// does by default. It counts only with [`Engine::Bevy`].
    pub fn draw_gltf(self, draw: bool) -> Self {
        Self {
            hides_gltf: !draw,
            ..self
        }
    }

    /// The limits, to change.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    #[doc(hidden)]
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// A dry run's records are empty, so it neither reads nor writes the cache.
    pub(crate) fn cache_file(&self) -> Option<&Path> {
        if self.is_dry {
            None
        } else {
            self.cache.as_deref()
        }
    }

    /// Bakes only the entries that match one of the globs given so, with all that they place, list
    /// or name.
    ///
    /// `?` and `*` match within a folder, and `**` across folders.
    pub fn only(mut self, glob: impl Into<String>) -> Self {
        self.only.push(glob.into());
        self
    }

    /// Sets the number of threads; 0 is one for each core. The pack is the same for any.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Keeps baked entries in a file, so that the next bake redoes only what an edit touches.
    pub fn cache(self, file: impl Into<PathBuf>) -> Self {
        Self {
            cache: Some(file.into()),
            ..self
        }
    }

    /// Says whether every warning fails the bake, unless it is allowed.
    pub fn deny_warnings(mut self, deny: bool) -> Self {
        self.levels.denies_all = deny;
        self
    }

    /// Makes a warning fail the bake. Of this and [`allow`](Self::allow), the later call counts.
    pub fn deny(mut self, warning: Code) -> Self {
        self.levels.by_code.push((warning, Level::Deny));
        self
    }

    /// Leaves a warning out. An error is reported all the same.
    pub fn allow(mut self, warning: Code) -> Self {
        self.levels.by_code.push((warning, Level::Allow));
        self
    }

    /// Takes the lists of a manifest or of a command line.
    #[doc(hidden)]
    pub fn with_levels(mut self, allow: &[String], deny: &[String]) -> Result<Self, String> {
        let allowed: Vec<_> = allow
            .iter()
            .map(|text| warning_named(text))
            .collect::<Result<_, _>>()?;
        for text in deny {
            self = match warning_named(text) {
                _ if text == "all" => self.deny_warnings(true),
                Ok(code) if allowed.contains(&code) => {
                    return Err(format!("{code} is both allowed and denied"));
                }
                named => self.deny(named?),
            };
        }
        Ok(allowed.into_iter().fold(self, Self::allow))
    }

    /// Whether a diagnostic with this code is left out.
    #[doc(hidden)]
    pub fn allows(&self, code: Code) -> bool {
        self.levels.of(code) == Level::Allow
    }

    /// Says whether to generate Rust as well, and to report what stands in its way. `build` always
    /// does.
    pub fn generate_code(self, generate: bool) -> Self {
        Self {
            generates_code: generate,
            ..self
        }
    }

    /// Says whether the generated `pack()` has the pack built in, as it does by default. If not,
    /// `build` writes the pack to [`output`](Self::output), and the game opens that file.
    pub fn embed(self, embed: bool) -> Self {
        Self {
            ships_file: !embed,
            ..self
        }
    }

    /// Sets where the pack goes as a file.
    pub fn output(self, file: impl Into<PathBuf>) -> Self {
        Self {
            output: Some(file.into()),
            ..self
        }
    }

    /// Where the pack goes as a file: what was set, or else `NAME.pack` in the package's folder.
    pub fn output_path(&self) -> PathBuf {
        if let Some(output) = &self.output {
            return output.clone();
        }
        let name = if self.name.is_empty() {
            "assets"
        } else {
            &self.name
        };
        let folder = self.package.as_deref().unwrap_or(Path::new(""));
        folder.join(format!("{name}.pack"))
    }

    /// Calls `report` with how many documents are done and how many there are, from any thread.
    pub fn on_progress(self, report: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self {
            progress: Progress(Some(Arc::new(report))),
            ..self
        }
    }
}
