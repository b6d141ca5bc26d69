//! Finds the project that a command is about.

use std::path::{Path, PathBuf};

use scenebake_compiler::{Config, Error};

use crate::options::Project;

/// The package's settings, with those of the command line over them.
pub fn configure(
    assets: Option<&Path>,
    project: &Project,
    package: Option<&Path>,
) -> Result<Config, Error> {
    let mut config = package.map_or_else(|| Ok(Config::new("assets")), Config::for_package)?;
    config = assets.into_iter().fold(config, Config::assets);
    config = project.components.iter().fold(config, Config::components);
    config = project.schema.iter().fold(config, Config::schema);
    project.limits.apply(config.limits_mut());
    Ok(config)
}

/// The folder of the package whose settings count. At a workspace's root, that is its one default member that bakes.
pub fn package(assets: Option<&Path>, project: &Project) -> Option<PathBuf> {
    if let Some(manifest) = &project.manifest_path {
        return Some(
            if manifest.is_dir() {
                manifest
            } else {
                manifest.parent()?
            }
            .to_owned(),
        );
    } else if assets.is_some() && !project.components.is_empty() {
        return None;
    }
    let has = |folder: &Path, text: &str| {
        std::fs::read_to_string(folder.join("Cargo.toml"))
            .is_ok_and(|manifest| manifest.contains(text))
    };
    let levels = std::env::current_dir().ok()?.ancestors().count();
    let nearest = (0..levels)
        .map(|ups| std::iter::repeat_n("..", ups).collect::<PathBuf>())
        .find(|folder| has(folder, ""))?;
    let inside = |folder: PathBuf| {
        let entries = std::fs::read_dir(Path::new(".").join(&folder))
            .into_iter()
            .flatten()
            .flatten();
        entries
            .map(move |entry| folder.join(entry.file_name()))
            .filter(|it| !it.ends_with("target"))
    };
    let members = inside(nearest.clone()).flat_map(|folder| inside(folder.clone()).chain([folder]));
    let bakes = |folder: &PathBuf| {
        has(folder, "metadata.scenebake")
            || has(folder, "scenebake-compiler") && folder.join("assets").is_dir()
    };
    let manifest = std::fs::read_to_string(nearest.join("Cargo.toml")).ok()?;
    let defaults = manifest
        .split_once("\ndefault-members")
        .and_then(|(_, rest)| Some(rest.split_once(']')?.0));
    let is_default = |folder: &PathBuf| {
        defaults.is_none_or(|list| {
            list.split('"')
                .any(|member| nearest.join(member) == *folder)
        })
    };
    let mut members = members
        .filter(|_| !manifest.contains("[package]"))
        .filter(bakes)
        .filter(is_default);
    Some(
        members
            .next()
            .filter(|_| members.next().is_none())
            .unwrap_or(nearest.clone()),
    )
}
