//! Finds the project that a command is about.
//!
//! Paths stay relative to the current folder, because messages show them.

use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand, Package};
use scenebake_compiler::input::files::relative;
use scenebake_compiler::{Code, Config, Diagnostic, Engine, Error, mods};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::options::{EngineName, Project};

/// The package's settings, with those of the command line over them.
pub fn configure(
    assets: Option<&Path>,
    project: &Project,
    package: Option<&Path>,
) -> Result<Config, Error> {
    let mut config = match package {
        _ if let Some(kit) = kit_for(project, package)? => Config::for_kit(&kit)?,
        Some(folder)
            if folder.join("Cargo.toml").is_file()
                && !is_package(folder)
                && let Err(cause) = ask_cargo(folder) =>
        {
            let message = format!(
                "Cargo cannot tell which member of this workspace to bake: {}",
                cause.to_string().trim()
            );
            return Err(
                Diagnostic::in_file(Code::Settings, &folder.join("Cargo.toml"), message)
                    .hint("mend that, or run this in the member's folder")
                    .into(),
            );
        }
        Some(folder) => Config::for_package(folder)?,
        None => Config::new("assets"),
    };
    if let Some(assets) = assets.filter(|folder| !is_mod(folder)) {
        config = config.assets(assets);
    }
    for path in &project.components {
        config = config.components(path);
    }
    if let Some(schema) = &project.schema {
        config = config.schema(schema);
    }
    if let Some(engine) = project.engine {
        config = config.engine(match engine {
            EngineName::Bevy => Engine::Bevy,
            EngineName::Hecs => Engine::Hecs,
        });
    }
    if let Some(triple) = &project.target {
        config = config.target(triple);
    }
    for feature in project
        .features
        .iter()
        .flat_map(|list| list.split_whitespace())
    {
        config = config.feature(feature);
    }
    config = config.default_features(!project.no_default_features);
    project.limits.apply(config.limits_mut());
    if scenebake_analysis::recover(config.asset_root())? {
        crate::report::line("A change of several files was cut short, and has now been undone.");
    }
    Ok(config)
}

/// The kit that stands in for the game's package, if one does.
fn kit_for(project: &Project, package: Option<&Path>) -> Result<Option<PathBuf>, Error> {
    match package.filter(|folder| is_mod(folder)) {
        Some(folder) if project.kit.is_none() => mods::nearest_kit(folder).map(Some),
        _ => Ok(project.kit.clone()),
    }
}

/// It comes after all other settings, as the game may have to be baked with those first.
pub fn add_mods(
    config: Config,
    project: &Project,
    package: Option<&Path>,
) -> Result<Config, Error> {
    match package.filter(|folder| is_mod(folder)) {
        Some(folder) => config.with_mods(&mods::with_needed(folder, &project.mods)),
        None => config.with_mods(&project.mods),
    }
}

/// What [`configure`] and [`add_mods`] give.
pub fn configure_with_mods(
    assets: Option<&Path>,
    project: &Project,
    package: Option<&Path>,
) -> Result<Config, Error> {
    add_mods(configure(assets, project, package)?, project, package)
}

pub fn is_mod(folder: &Path) -> bool {
    folder.join(mods::MANIFEST).is_file() && !folder.join("Cargo.toml").is_file()
}

/// The folder of the package whose settings count, or of the mod that is being worked on. At a workspace's root, that is
/// its one default member that bakes.
pub fn package(assets: Option<&Path>, project: &Project) -> Option<PathBuf> {
    if let Some(folder) = assets.filter(|folder| is_mod(folder)) {
        return Some(folder.to_owned());
    }
    if let Some(manifest) = &project.manifest_path {
        if manifest.is_dir() {
            return Some(manifest.clone());
        }
        return manifest.parent().map(Path::to_owned);
    }
    if assets.is_some() && !project.components.is_empty() {
        return None;
    }
    let Some(nearest) = nearest_manifest_folder() else {
        // Without a game's package, mods can only be baked with its kit.
        return project.mods.last().filter(|_| assets.is_none()).cloned();
    };
    // Without such a member, the compiler says what is wrong with the nearest manifest.
    Some(sole_baking_member(&nearest).unwrap_or(nearest))
}

fn nearest_manifest_folder() -> Option<PathBuf> {
    let mut folder = PathBuf::new();
    for _ in std::env::current_dir().ok()?.ancestors() {
        if folder.join("Cargo.toml").is_file() {
            return Some(folder);
        } else if is_mod(&folder) {
            return Some(if folder == Path::new("") {
                ".".into()
            } else {
                folder
            });
        }
        folder.push("..");
    }
    None
}

#[derive(Deserialize)]
struct Manifest {
    package: Option<IgnoredAny>,
}

/// Whether a folder has a manifest that is not just a workspace's. One that does not parse counts.
pub fn is_package(folder: &Path) -> bool {
    let text = std::fs::read_to_string(folder.join("Cargo.toml"));
    text.is_ok_and(|text| toml::from_str(&text).map_or(true, |it: Manifest| it.package.is_some()))
}

fn sole_baking_member(root: &Path) -> Option<PathBuf> {
    // A package stands for itself, so it needs neither Cargo nor to be one that Cargo can load.
    if is_package(root) || is_mod(root) {
        return None;
    }
    let [member] = baking_members(&ask_cargo(root).ok()?, root)?
        .try_into()
        .ok()?;
    Some(member)
}

fn ask_cargo(root: &Path) -> cargo_metadata::Result<Metadata> {
    MetadataCommand::new()
        .manifest_path(root.join("Cargo.toml"))
        .no_deps()
        .exec()
}

/// The default members that bake.
fn baking_members(metadata: &Metadata, root: &Path) -> Option<Vec<PathBuf>> {
    let mut members = Vec::new();
    for package in metadata.workspace_default_packages() {
        let folder = package.manifest_path.parent()?.as_std_path();
        if bakes(package, folder) {
            let workspace_root = metadata.workspace_root.as_std_path();
            members.push(root.join(relative(folder, workspace_root)?));
        }
    }
    Some(members)
}

fn bakes(package: &Package, folder: &Path) -> bool {
    let mut dependencies = package.dependencies.iter();
    let has_compiler = dependencies.any(|dependency| dependency.name == "scenebake-compiler");
    package.metadata.get("scenebake").is_some() || (has_compiler && folder.join("assets").is_dir())
}
