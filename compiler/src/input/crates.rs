//! Finds the root files of the Rust source to scan.

use std::path::{Path, PathBuf};
use std::process::Command;

use foldhash::HashMap;
use walkdir::{DirEntry, WalkDir};

use scenebake_core::sorting;

use super::config::Config;
use super::files::Files;
use super::manifest::CargoTarget;
use super::packages::{Package, Packages};
use super::target::Conditions;
use crate::diagnostics::{Code, Diagnostic};

/// What a crate is to the package that is baked.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// A dependency that has a `path`, or that the settings name.
    Dependency,
    /// Any other dependency that uses scenebake.
    Unlisted,
    Library,
    Binary,
    /// A dependency that only examples, tests and benchmarks have.
    ForTests,
    /// An example, a test or a benchmark.
    Example,
    /// Just a file, which may not be a crate's root.
    #[default]
    Loose,
}

/// A file at which the scan starts.
#[derive(Clone, Default)]
pub struct CrateRoot {
    pub file: PathBuf,
    pub role: Role,
    /// What rustc calls the crate.
    pub name: String,
    /// That of its package.
    pub version: String,
    /// Whether Cargo builds it as a program with a `main`.
    pub is_executable: bool,
    /// `None` if they are not known.
    pub features: Option<Vec<String>>,
    /// The scanned crates that it can name.
    pub dependencies: Vec<Library>,
    /// Where generated code finds a loose file.
    pub module: Option<String>,
}

/// A library crate that is scanned.
#[derive(Clone)]
pub struct Library {
    /// What Rust paths call it.
    pub name: String,
    /// Its root file.
    pub file: PathBuf,
}

struct CrateFinder<'a> {
    config: &'a Config,
    files: &'a Files,
    packages: &'a [Package],
    own: Vec<usize>,
    /// The packages that the settings lead to by names and paths alone.
    listed: Vec<usize>,
    /// By package. `None` if it has none that is scanned, and while its dependencies are added.
    libraries: HashMap<usize, Option<Library>>,
    roots: Vec<CrateRoot>,
    inputs: Vec<PathBuf>,
}

/// The crates to scan, and the manifests and folders that were read for them.
pub fn roots(
    config: &Config,
    files: &Files,
    conditions: &Conditions,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<CrateRoot>, Vec<PathBuf>) {
    let (mut packages, stated) = gather_fetched(config, files, conditions);
    diagnostics.append(&mut packages.diagnostics);
    let mut own = stated.clone();
    own.truncate(if config.package.is_some() {
        1
    } else {
        own.len()
    });
    let mut finder = CrateFinder {
        config,
        files,
        packages: &packages.list,
        own,
        listed: Vec::new(),
        libraries: HashMap::default(),
        roots: Vec::new(),
        inputs: packages.inputs.clone(),
    };
    for (index, package) in packages.list.iter().enumerate() {
        // Of several versions, the name means the package's own dependency.
        let own = packages.list[0].requirements.iter();
        let mut direct = own
            .filter(|it| it.line.package == package.name && !it.line.is_for_tests)
            .peekable();
        let is_meant = direct.peek().is_none() || direct.any(|it| it.found == Some(index));
        if stated.contains(&index) || (config.crates.contains(&package.name) && is_meant) {
            finder.list(index);
        }
    }
    for index in stated {
        finder.add_package(index);
    }

    let target = &conditions.target;
    let features = match (&config.package, packages.list.first()) {
        (Some(_), Some(package)) => Some(package.features.clone()),
        _ => target.is_of_build().then(|| target.features.clone()),
    };
    let first_loose = finder.roots.len();
    for (path, module) in &config.components {
        if !path.is_dir() {
            finder.add_loose_file(path.clone(), module.clone());
        } else if !is_package(path) {
            finder.add_folder(path);
        }
    }
    for root in &mut finder.roots[first_loose..] {
        root.features.clone_from(&features);
    }
    (finder.roots, finder.inputs)
}

fn is_package(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file()
}

/// Like [`gather`], but outside a build Cargo is asked to fetch what the settings name.
fn gather_fetched<'a>(
    config: &'a Config,
    files: &'a Files,
    conditions: &'a Conditions,
) -> (Packages<'a>, Vec<usize>) {
    let (mut packages, mut stated) = gather(config, files, conditions);
    let Some(folder) = &config.package else {
        return (packages, stated);
    };
    let absence = |all: &Packages<'_>| config.crates.iter().find_map(|name| all.absence_of(name));
    let mut failure = None;
    if absence(&packages).is_some() && !conditions.target.is_of_build() {
        failure = fetch(folder).err();
        (packages, stated) = gather(config, files, conditions);
    }
    if let Some(why) = absence(&packages) {
        let message = format!(
            "cannot find the `crates` to scan: {}",
            failure.unwrap_or(why)
        );
        let diagnostic = Diagnostic::new(Code::Settings, message);
        packages.diagnostics.push(diagnostic);
    }
    (packages, stated)
}

/// All packages, and which of them the settings name by their folders.
fn gather<'a>(
    config: &'a Config,
    files: &'a Files,
    conditions: &'a Conditions,
) -> (Packages<'a>, Vec<usize>) {
    let mut packages = Packages::new(&config.crates, files, conditions);
    let more = config.components.iter().map(|(path, _)| path);
    let mut stated = Vec::new();
    for folder in config
        .package
        .iter()
        .chain(more.filter(|path| is_package(path)))
    {
        let is_new = packages.list.len();
        let Some(index) = packages.add(folder) else {
            continue;
        };
        let target = &conditions.target;
        if index == is_new && (index > 0 || !target.lacks_default_features) {
            packages.enable(index, "default");
        }
        for feature in target.features.iter().filter(|_| stated.is_empty()) {
            if !packages.enable(index, feature) && !target.is_of_build() {
                let message = format!("this package has no feature `{feature}`");
                let manifest = folder.join("Cargo.toml");
                let diagnostic = Diagnostic::in_file(Code::Settings, &manifest, message);
                packages.diagnostics.push(diagnostic);
            }
        }
        stated.push(index);
    }
    if config.package.is_some() && !stated.is_empty() {
        packages.add_those_for_tests(stated[0]);
    }
    (packages, stated)
}

fn fetch(package: &Path) -> Result<(), String> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args([
            "metadata",
            "--format-version=1",
            "--all-features",
            "--manifest-path",
        ])
        .arg(package.join("Cargo.toml"))
        .output()
        .map_err(|cause| format!("cannot run cargo: {cause}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&output.stderr).trim().to_owned())
}

fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "rs")
}

impl CrateFinder<'_> {
    fn list(&mut self, index: usize) {
        if self.listed.contains(&index) {
            return;
        }
        self.listed.push(index);
        for requirement in &self.packages[index].requirements {
            if let (Some(found), Some(_), false) = (
                requirement.found,
                &requirement.line.path,
                requirement.line.is_for_tests,
            ) {
                self.list(found);
            }
        }
    }

    /// Adds a package's crates and those that it depends on, and returns its library if that is
    /// scanned.
    fn add_package(&mut self, index: usize) -> Option<Library> {
        if let Some(seen) = self.libraries.get(&index) {
            return seen.clone();
        }
        self.libraries.insert(index, None);
        let package = &self.packages[index];
        let is_own = self.own.contains(&index);
        let mut root = CrateRoot {
            version: package.version.clone(),
            features: Some(package.features.clone()),
            ..CrateRoot::default()
        };
        let mut test_libraries = Vec::new();
        let mut is_scanned = is_own || self.config.crates.contains(&package.name);
        for requirement in &package.requirements {
            is_scanned |= requirement.is_active
                && !requirement.line.is_for_tests
                && requirement.line.package == "scenebake";
            if let Some(mut library) = requirement.found.and_then(|found| self.add_package(found)) {
                if requirement.line.key != requirement.line.package {
                    library.name = requirement.line.key.replace('-', "_");
                }
                if requirement.line.is_for_tests {
                    test_libraries.push(library);
                } else {
                    root.dependencies.push(library);
                    is_scanned = true;
                }
            }
        }

        let library = self.library(package).filter(|_| is_scanned);
        if let Some(library) = &library {
            let role = match (is_own, self.listed.contains(&index)) {
                (true, _) => Role::Library,
                _ if package.is_for_tests => Role::ForTests,
                (false, true) => Role::Dependency,
                (false, false) => Role::Unlisted,
            };
            self.roots.push(CrateRoot {
                file: library.file.clone(),
                name: library.name.clone(),
                role,
                ..root.clone()
            });
            // A package's other crates can name its library.
            root.dependencies.push(library.clone());
        }
        if is_own {
            self.add_programs(package, &root, &test_libraries);
        }
        self.libraries.insert(index, library.clone());
        library
    }

    fn library(&self, package: &Package) -> Option<Library> {
        let lib = &package.manifest.lib;
        let file = lib.path.as_deref().unwrap_or(Path::new("src/lib.rs"));
        let file = package.folder.join(file);
        let name = lib.name.as_ref().unwrap_or(&package.name).replace('-', "_");
        self.files.is_file(&file).then_some(Library { name, file })
    }

    /// Adds a package's binaries, examples, tests and benchmarks, each as `common` describes them.
    fn add_programs(&mut self, package: &Package, common: &CrateRoot, test_libraries: &[Library]) {
        let manifest = &package.manifest;
        let finds = manifest
            .package
            .as_ref()
            .map_or([true; 4], |package| package.discovers);
        let kinds = [
            ("src/bin", Role::Binary, true),
            ("examples", Role::Example, true),
            ("tests", Role::Example, false),
            ("benches", Role::Example, false),
        ];
        for (((folder, role, has_main), stated), is_discovered) in
            kinds.into_iter().zip(&manifest.programs).zip(finds)
        {
            let folder = package.folder.join(folder);
            let mut programs = discover(&folder);
            // A new file there is a new crate.
            self.inputs.extend(folder.is_dir().then_some(folder));
            if role == Role::Binary {
                // Last, because generated code is taken to be in the last binary if none includes it.
                programs.push((package.name.clone(), package.folder.join("src/main.rs")));
            }
            programs.retain(|(name, _)| {
                is_discovered || stated.iter().any(|it| it.name.as_ref() == Some(name))
            });
            for CargoTarget { name, path, .. } in stated {
                if let (Some(name), Some(path)) = (name, path) {
                    let file = package.folder.join(path);
                    programs.retain(|(other, found)| other != name && *found != file);
                    programs.insert(0, (name.clone(), file));
                }
            }
            programs.retain(|(_, file)| self.files.is_file(file) && is_rust(file));
            for (name, file) in programs {
                let is_library =
                    |it: &CargoTarget| it.name.as_ref() == Some(&name) && it.is_library;
                let more = if role == Role::Example {
                    test_libraries
                } else {
                    &[]
                };
                self.roots.push(CrateRoot {
                    file,
                    role,
                    dependencies: [&common.dependencies, more].concat(),
                    name: name.replace('-', "_"),
                    is_executable: has_main && !stated.iter().any(is_library),
                    ..common.clone()
                });
            }
        }
    }

    fn add_loose_file(&mut self, file: PathBuf, module: Option<String>) {
        self.roots.push(CrateRoot {
            file,
            module,
            ..CrateRoot::default()
        });
    }

    /// Adds every Rust file under a folder.
    fn add_folder(&mut self, folder: &Path) {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name();
            entry.depth() == 0 || !(name == "target" || name.as_encoded_bytes().starts_with(b"."))
        };
        let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
        let mut files = Vec::new();
        for entry in walk.filter_entry(is_wanted).flatten() {
            // A new file in any of the folders could add a component.
            if entry.file_type().is_dir() {
                self.inputs.push(entry.path().to_owned());
            }
            if is_rust(entry.path()) {
                files.push(entry);
            }
        }
        // Likely roots go first, and the files that their modules reach are skipped later.
        sorting::by_key(&mut files, |entry| {
            let name = entry.file_name();
            let is_likely_root = name == "lib.rs" || name == "main.rs" || name == "mod.rs";
            (entry.depth(), !is_likely_root)
        });
        for entry in files {
            self.add_loose_file(entry.into_path(), None);
        }
    }
}

/// The names and the root files of the crates that Cargo finds in a folder by itself.
fn discover(folder: &Path) -> Vec<(String, PathBuf)> {
    let mut programs = Vec::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        programs.push((
            name,
            if path.is_dir() {
                path.join("main.rs")
            } else {
                path
            },
        ));
    }
    // Cargo passes over hidden files.
    programs.retain(|(name, _)| !name.starts_with('.'));
    sorting::ascending(&mut programs);
    programs
}
