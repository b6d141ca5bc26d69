//! What the compiler reads of a `Cargo.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::files::Files;
use crate::diagnostics::{Code, Diagnostic};
use crate::{Config, Engine, Error, Limits};

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Manifest {
    pub package: Option<Package>,
    pub workspace: Option<Box<Manifest>>,
    pub lib: Target,
    pub bin: Vec<Target>,
    pub dependencies: BTreeMap<String, toml::Value>,
    pub target: BTreeMap<String, Manifest>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Package {
    pub name: String,
    build: Option<toml::Value>,
    metadata: Metadata,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Metadata {
    scenebake: Settings,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Target {
    pub name: Option<String>,
    pub path: Option<PathBuf>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    assets: Option<PathBuf>,
    components: Vec<Loose>,
    crates: Vec<String>,
    schema: Option<PathBuf>,
    name: Option<String>,
    engine: Option<Engine>,
    embed: Option<bool>,
    output: Option<PathBuf>,
    deny_warnings: bool,
    limits: BTreeMap<String, u64>,
}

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
    pub fn read(folder: &Path, files: &Files) -> Result<Self, Box<Diagnostic>> {
        let source = files.read_text(&folder.join("Cargo.toml"), &Limits::default())?;
        toml::from_str(&source.text).map_err(|error| {
            source
                .diagnostic(
                    Code::Settings,
                    error.span().unwrap_or(0..0),
                    error.message(),
                )
                .into()
        })
    }
}

impl Config {
    /// The settings of the Cargo package in a folder: its `[package.metadata.scenebake]` over the defaults.
    ///
    /// Its crates are scanned, with their path dependencies that use scenebake.
    pub fn for_package(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let fail = |message: &str| {
            Diagnostic::in_file(Code::Settings, &folder.join("Cargo.toml"), message)
        };
        let no_package = || {
            fail("this manifest has no `[package]`")
                .hint("run this in the folder of the package that has the assets")
        };
        let Package {
            name,
            build,
            metadata,
        } = Manifest::read(folder, &Files::default())
            .map_err(|it| *it)?
            .package
            .ok_or_else(no_package)?;
        let settings = metadata.scenebake;
        let mut config = Config::new(join(folder, &settings.assets.unwrap_or("assets".into())))
            .name(settings.name.unwrap_or(name))
            .embed(settings.embed.unwrap_or(true))
            .deny_warnings(settings.deny_warnings)
            .generate_code(build.map_or(folder.join("build.rs").is_file(), |build| {
                build.as_bool() != Some(false)
            }));
        let usual_schema = Some(folder.join("scenebake.schema.ron")).filter(|file| file.is_file());
        config.schema = settings
            .schema
            .map(|file| folder.join(file))
            .or(usual_schema);
        (config.package, config.crates, config.engine) =
            (Some(folder.to_owned()), settings.crates, settings.engine);
        config.output = settings.output.map(|file| folder.join(file));
        config
            .components
            .extend(settings.components.into_iter().map(|loose| match loose {
                Loose::Path(path) => (folder.join(path), None),
                Loose::InModule { path, module } => (folder.join(path), Some(module)),
            }));
        for (name, value) in settings.limits {
            *config
                .limits
                .by_name(&name)
                .ok_or_else(|| fail(&format!("there is no limit named `{name}`")))? = value;
        }
        Ok(config)
    }
}

/// Joins paths so that messages have `assets` in place of `game/../assets`.
fn join(folder: &Path, relative: &Path) -> PathBuf {
    match (
        folder.file_name().and(folder.parent()),
        relative.strip_prefix(".."),
    ) {
        (Some(parent), Ok(rest)) if !folder.is_symlink() && rest != "" => join(parent, rest),
        _ => folder.join(relative),
    }
}
