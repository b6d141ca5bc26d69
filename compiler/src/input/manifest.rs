//! What the compiler reads of a `Cargo.toml`.

use std::path::{Path, PathBuf};

use super::files::{Files, identity};
use super::toml::{self, Fault, Toml};
use crate::Limits;
use crate::diagnostics::{Code, Diagnostic};

/// A manifest, or its `[workspace]`, which has a package's version and dependencies in the same places.
pub struct Manifest {
    pub package: Option<Package>,
    workspace: Option<Box<Manifest>>,
    pub lib: CargoTarget,
    /// The binaries, the examples, the tests and the benchmarks that it states.
    pub programs: [Vec<CargoTarget>; 4],
    pub features: Vec<(String, Vec<String>)>,
    pub dependencies: Vec<Dependency>,
}

/// `[package]`.
pub struct Package {
    pub name: String,
    version: Option<String>,
    leaves_version_to_workspace: bool,
    /// The folder of its workspace, if that is not around it.
    workspace: Option<String>,
    /// Whether Cargo finds its binaries, examples, tests and benchmarks by itself.
    pub discovers: [bool; 4],
}

/// `[lib]`, or one `[[bin]]`, `[[example]]`, `[[test]]` or `[[bench]]`.
pub struct CargoTarget {
    pub name: Option<String>,
    pub path: Option<PathBuf>,
    pub is_library: bool,
}

/// One line of the dependencies.
#[derive(Clone)]
pub struct Dependency {
    pub key: String,
    pub package: String,
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    pub platform: Option<String>,
    pub is_optional: bool,
    /// Whether it is one of the `dev-dependencies`.
    pub is_for_tests: bool,
    /// Whether the workspace says more of it.
    pub is_inherited: bool,
    /// With `default`, unless that is turned off or left to the workspace.
    pub features: Vec<String>,
}

/// Parses the `Cargo.toml` in a folder, of which `take` keeps what it needs.
pub fn read<T>(
    folder: &Path,
    files: &Files,
    take: impl FnOnce(Toml<'_>) -> Result<T, Fault>,
) -> Result<T, Box<Diagnostic>> {
    let source = files.read_text(&folder.join("Cargo.toml"), &Limits::default())?;
    toml::read(&source.text, take)
        .map_err(|(bytes, message)| source.diagnostic(Code::Settings, bytes, message).into())
}

impl Manifest {
    /// Reads the one in a folder.
    pub fn read(folder: &Path, files: &Files) -> Result<Self, Box<Diagnostic>> {
        read(folder, files, |table| Ok(Self::of(table, folder)))
    }

    pub fn of(table: Toml<'_>, folder: &Path) -> Self {
        let mut platforms = vec![(None, table)];
        for (platform, table) in table.get("target").entries() {
            platforms.push((Some(platform.to_string()), table));
        }
        let mut dependencies = Vec::new();
        for (platform, table) in platforms {
            for (list, is_for_tests) in [("dependencies", false), ("dev-dependencies", true)] {
                for (key, line) in table.get_either(list).entries() {
                    let platform = platform.clone();
                    dependencies.push(Dependency {
                        platform,
                        is_for_tests,
                        ..Dependency::of(key.get_ref(), line, folder)
                    });
                }
            }
        }
        let mut features = Vec::new();
        for (name, implied) in table.get("features").entries() {
            features.push((name.to_string(), implied.texts()));
        }
        let [package, workspace] = ["package", "workspace"].map(|key| table.get(key));
        Self {
            package: package.is_table().then(|| Package::of(package)),
            workspace: workspace
                .is_table()
                .then(|| Self::of(workspace, folder).into()),
            lib: CargoTarget::of(table.get("lib")),
            programs: ["bin", "example", "test", "bench"]
                .map(|key| table.get(key).items().map(CargoTarget::of).collect()),
            features,
            dependencies,
        }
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
        let version = match &self.package {
            Some(package) if package.leaves_version_to_workspace => self
                .workspace_of(folder, files)
                .and_then(|(_, workspace)| workspace.package?.version),
            package => package.as_ref().and_then(|it| it.version.clone()),
        };
        version.unwrap_or("0.0.0".to_owned())
    }
}

impl Package {
    fn of(table: Toml<'_>) -> Self {
        Self {
            name: table.get("name").text().unwrap_or_default(),
            version: table.get("version").text(),
            leaves_version_to_workspace: table.get("version").is_table(),
            workspace: table.get("workspace").text(),
            discovers: ["autobins", "autoexamples", "autotests", "autobenches"]
                .map(|key| table.get(key).flag() != Some(false)),
        }
    }
}

impl CargoTarget {
    fn of(table: Toml<'_>) -> Self {
        Self {
            name: table.get("name").text(),
            path: table.get("path").text().map(PathBuf::from),
            is_library: table
                .get_either("crate-type")
                .texts()
                .iter()
                .any(|kind| kind != "bin"),
        }
    }
}

impl Dependency {
    fn of(key: &str, line: Toml<'_>, folder: &Path) -> Self {
        let is_inherited = line.get("workspace").is_present();
        let mut features = line.get("features").texts();
        if line
            .get_either("default-features")
            .flag()
            .unwrap_or(!is_inherited)
        {
            features.push("default".to_owned());
        }
        Self {
            key: key.to_owned(),
            package: line.get("package").text().unwrap_or(key.to_owned()),
            path: line.get("path").text().map(|path| folder.join(path)),
            version: line.text().or(line.get("version").text()),
            platform: None,
            is_optional: line.get("optional").flag() == Some(true),
            is_for_tests: false,
            is_inherited,
            features,
        }
    }

    /// Takes over what the workspace says of it.
    pub fn inherit(&mut self, shared: &Self) {
        self.package.clone_from(&shared.package);
        self.path.clone_from(&shared.path);
        self.version.clone_from(&shared.version);
        self.features.extend_from_slice(&shared.features);
    }
}
