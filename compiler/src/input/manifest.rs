//! What the compiler reads of a `Cargo.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::files::{Files, identity};
use crate::diagnostics::{Code, Diagnostic};
use crate::{Config, Engine, Error, Limits};

/// A manifest, or one of its tables that lists dependencies as the whole does.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Manifest {
    pub package: Option<Package>,
    pub workspace: Option<Box<Manifest>>,
    pub lib: CargoTarget,
    pub bin: Vec<CargoTarget>,
    pub example: Vec<CargoTarget>,
    pub test: Vec<CargoTarget>,
    pub bench: Vec<CargoTarget>,
    pub features: BTreeMap<String, Vec<String>>,
    pub dependencies: BTreeMap<String, toml::Value>,
    #[serde(rename = "dev-dependencies", alias = "dev_dependencies")]
    pub dev_dependencies: BTreeMap<String, toml::Value>,
    /// The dependencies for each platform.
    pub target: BTreeMap<String, Manifest>,
}

/// `[package]`.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Package {
    pub name: String,
    /// A string, or a table that leaves it to the workspace.
    version: Option<toml::Value>,
    /// The folder of its workspace, if that is not around it.
    workspace: Option<PathBuf>,
    /// The build script's path, or whether there is one.
    build: Option<toml::Value>,
    metadata: Metadata,
    autobins: Option<bool>,
    autoexamples: Option<bool>,
    autotests: Option<bool>,
    autobenches: Option<bool>,
}

impl Package {
    /// Whether Cargo finds its binaries, examples, tests and benchmarks by itself.
    pub fn discovers(&self) -> [bool; 4] {
        [
            self.autobins,
            self.autoexamples,
            self.autotests,
            self.autobenches,
        ]
        .map(|flag| flag != Some(false))
    }
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Metadata {
    scenebake: Settings,
}

/// `[lib]`, or one `[[bin]]`, `[[example]]`, `[[test]]` or `[[bench]]`.
#[derive(Deserialize, Default)]
#[serde(default, expecting = "struct Target")]
pub struct CargoTarget {
    pub name: Option<String>,
    pub path: Option<PathBuf>,
    #[serde(rename = "crate-type", alias = "crate_type")]
    crate_types: Vec<String>,
}

impl CargoTarget {
    pub fn is_library(&self) -> bool {
        self.crate_types.iter().any(|kind| kind != "bin")
    }
}

/// `[package.metadata.scenebake]`.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    assets: Option<PathBuf>,
    components: Vec<Loose>,
    crates: Vec<String>,
    schema: Option<PathBuf>,
    name: Option<String>,
    engine: Option<Engine>,
    draw_gltf: Option<bool>,
    embed: Option<bool>,
    output: Option<PathBuf>,
    deny_warnings: bool,
    allow: Vec<String>,
    deny: Vec<String>,
    limits: BTreeMap<String, u64>,
}

/// An item of `components`.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a path, or `{ path = \"…\", module = \"…\" }`"
)]
enum Loose {
    Path(PathBuf),
    InModule { path: PathBuf, module: String },
}

impl Manifest {
    /// Reads the `Cargo.toml` in a folder.
    pub fn read(folder: &Path, files: &Files) -> Result<Self, Box<Diagnostic>> {
        let source = files.read_text(&folder.join("Cargo.toml"), &Limits::default())?;
        toml::from_str(&source.text).map_err(|error| {
            let range = error.span().unwrap_or(0..0);
            Box::new(source.diagnostic(Code::Settings, range, error.message()))
        })
    }

    /// The folder and the `[workspace]` of the workspace that this manifest, in `folder`, belongs to.
    pub fn workspace_of(&self, folder: &Path, files: &Files) -> Option<(PathBuf, Self)> {
        let stated = self.package.as_ref().and_then(|it| it.workspace.as_ref());
        let start = identity(&stated.map_or(folder.to_owned(), |root| folder.join(root)));
        for root in start.ancestors() {
            if let Ok(manifest) = Self::read(root, files)
                && let Some(workspace) = manifest.workspace
            {
                return Some((root.to_owned(), *workspace));
            }
        }
        None
    }

    /// The version of its package, which is in `folder`.
    pub fn version(&self, folder: &Path, files: &Files) -> String {
        let mut version = self.package.as_ref().and_then(|it| it.version.clone());
        if version.as_ref().is_some_and(toml::Value::is_table) {
            let workspace = self.workspace_of(folder, files);
            version = workspace.and_then(|(_, workspace)| workspace.package?.version);
        }
        let text = version.as_ref().and_then(toml::Value::as_str);
        text.unwrap_or("0.0.0").to_owned()
    }
}

impl Config {
    /// The settings of the Cargo package in a folder: its `[package.metadata.scenebake]` over the
    /// defaults.
    ///
    /// Its crates are scanned, with their dependencies that use scenebake.
    pub fn for_package(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let fail = |message: &str| {
            Diagnostic::in_file(Code::Settings, &folder.join("Cargo.toml"), message)
        };
        let manifest =
            Manifest::read(folder, &Files::default()).map_err(|diagnostic| *diagnostic)?;
        let version = manifest.version(folder, &Files::default());
        let Some(package) = manifest.package else {
            let hint = "run this in the folder of the package that has the assets";
            return Err(fail("this manifest has no `[package]`").hint(hint).into());
        };
        let has_build_script = match &package.build {
            Some(build) => build.as_bool() != Some(false),
            None => folder.join("build.rs").is_file(),
        };
        let settings = package.metadata.scenebake;
        let assets = join(folder, &settings.assets.unwrap_or("assets".into()));
        let mut config = Config::new(assets)
            .name(settings.name.unwrap_or(package.name))
            .draw_gltf(settings.draw_gltf.unwrap_or(true))
            .embed(settings.embed.unwrap_or(true))
            .deny_warnings(settings.deny_warnings)
            .generate_code(has_build_script)
            .with_levels(&settings.allow, &settings.deny)
            .map_err(|message| fail(&message))?;
        config.package = Some(folder.to_owned());
        config.version = version;
        config.crates = settings.crates;
        config.engine = settings.engine;
        config.output = settings.output.map(|file| folder.join(file));
        config.schema = match settings.schema {
            Some(file) => Some(folder.join(file)),
            None => Some(folder.join("scenebake.schema.ron")).filter(|usual| usual.is_file()),
        };
        for loose in settings.components {
            config = match loose {
                Loose::Path(path) => config.components(folder.join(path)),
                Loose::InModule { path, module } => config.components_in(folder.join(path), module),
            };
        }
        for (name, value) in settings.limits {
            let Some(limit) = config.limits.by_name(&name) else {
                return Err(fail(&format!("there is no limit named `{name}`")).into());
            };
            *limit = value;
        }
        Ok(config)
    }
}

/// Joins paths so that messages have `assets` in place of `game/../assets`.
fn join(folder: &Path, relative: &Path) -> PathBuf {
    // `..` undoes the last part only if that is a name, and not a link's.
    if let Ok(rest) = relative.strip_prefix("..")
        && rest != ""
        && folder.file_name().is_some()
        && !folder.is_symlink()
        && let Some(parent) = folder.parent()
    {
        return join(parent, rest);
    }
    folder.join(relative)
}
