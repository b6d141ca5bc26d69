//! Finds the package whose asset root has a file.

use std::path::{Path, PathBuf};

use scenebake_compiler::input::files::identity;
use walkdir::{DirEntry, WalkDir};

use crate::options::Project;
use crate::project;

/// How many folders deep a package is looked for. `crates/games/client` is three deep.
const DEEPEST_PACKAGE: usize = 3;

/// What the command line says of the project.
#[derive(Clone, Copy)]
pub struct Flags<'f> {
    pub assets: Option<&'f Path>,
    pub project: &'f Project,
}

/// Where the settings of a project come from: a package's folder, or else the command line alone.
pub type Package = Option<PathBuf>;

impl Flags<'_> {
    pub fn have_paths(self) -> bool {
        self.name_the_project()
            || self.project.schema.is_some()
            || !self.project.components.is_empty()
    }

    fn name_the_project(self) -> bool {
        self.assets.is_some() || self.project.manifest_path.is_some()
    }

    /// The package that bakes a file. It is one around the file, or else the one that a command
    /// would take, or else one nearby. `roots` are the folders that the client has open.
    pub fn package_of(self, file: &Path, roots: &[PathBuf]) -> Option<Package> {
        let is_free = !self.name_the_project();
        for folder in file.ancestors() {
            let is_game = || project::is_package(folder) && self.may_bake(Some(folder), file);
            if is_free && (project::is_mod(folder) || is_game()) {
                return Some(Some(folder.to_owned()));
            }
        }
        let usual = project::package(self.assets, self.project).map(|folder| identity(&folder));
        if self.may_bake(usual.as_deref(), file) {
            return Some(usual);
        }
        if !is_free {
            return None;
        }
        let mut nearby = packages_near(file, roots).into_iter();
        let found = nearby.find(|folder| self.bakes(Some(folder), file) == Some(true));
        found.map(Some)
    }

    /// `None` if the package's settings are at fault.
    fn bakes(self, package: Option<&Path>, file: &Path) -> Option<bool> {
        let config = project::configure(self.assets, self.project, package).ok()?;
        Some(config.has_source(file))
    }

    /// A package whose settings are at fault counts, so that the author gets to see the fault.
    fn may_bake(self, package: Option<&Path>, file: &Path) -> bool {
        self.bakes(package, file)
            .unwrap_or_else(|| package.is_some_and(project::is_package))
    }
}

/// The packages that mention scenebake, in the workspaces around a file and in the client's folders.
fn packages_near(file: &Path, roots: &[PathBuf]) -> Vec<PathBuf> {
    let workspaces = file
        .ancestors()
        .filter(|it| it.join("Cargo.toml").is_file());
    let mut packages = Vec::new();
    for top in workspaces.chain(roots.iter().map(PathBuf::as_path)) {
        let walk = WalkDir::new(top).max_depth(DEEPEST_PACKAGE);
        let folders = walk.sort_by_file_name().into_iter();
        for folder in folders.filter_entry(may_hold_packages).flatten() {
            let manifest = std::fs::read_to_string(folder.path().join("Cargo.toml"));
            if manifest.is_ok_and(|text| text.contains("scenebake"))
                && project::is_package(folder.path())
            {
                packages.push(identity(folder.path()));
            }
        }
    }
    packages
}

fn may_hold_packages(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_skipped = name.starts_with('.') || name == "target" || name == "node_modules";
    entry.depth() == 0 || (entry.file_type().is_dir() && !is_skipped)
}
