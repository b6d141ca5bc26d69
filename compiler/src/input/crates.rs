//! Finds the root files of the Rust source to scan.

use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::{DirEntry, WalkDir};

use super::files::{Files, identity};
use crate::diagnostics::{Code, Diagnostic, Problems};
use crate::input::config::Config;
use crate::input::manifest::Manifest;
use crate::syntax::{self, Node};

/// Their components are built in, so they are not scanned as dependencies.
const OUR_PACKAGES: [&str; 4] = [
    "scenebake",
    "scenebake-bevy",
    "scenebake-hecs",
    "scenebake-compiler",
];

/// A file at which the scan starts.
#[derive(Clone, Default)]
pub struct CrateRoot {
    pub file: PathBuf,
    /// The scanned crates that it can name.
    pub dependencies: Vec<Library>,
    /// Whether it is a crate of the package that is baked.
    pub is_own: bool,
    /// Whether it is just a file, which may not be a crate's root.
    pub is_loose: bool,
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

/// A package from a registry or from git that the settings ask for.
struct NamedPackage {
    name: String,
    folder: PathBuf,
}

struct SeenPackage {
    identity: PathBuf,
    /// `None` if it has none that is scanned, and while its dependencies are being added.
    library: Option<Library>,
}

struct CrateFinder<'a> {
    files: &'a Files,
    named: &'a [NamedPackage],
    roots: Vec<CrateRoot>,
    inputs: Vec<PathBuf>,
    seen: Vec<SeenPackage>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

/// The crates to scan, and the manifests and folders that were read for them.
pub fn roots(
    config: &Config,
    files: &Files,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<CrateRoot>, Vec<PathBuf>) {
    let named = locate_packages(config).unwrap_or_else(|why| {
        let message = format!("cannot find the `crates` to scan: {why}");
        diagnostics.push(Diagnostic::new(Code::Settings, message));
        Vec::new()
    });
    let mut finder = CrateFinder {
        files,
        named: &named,
        roots: Vec::new(),
        inputs: Vec::new(),
        seen: Vec::new(),
        diagnostics,
    };
    if let Some(folder) = &config.package {
        // A new version of a dependency is in another folder.
        if !named.is_empty() {
            finder.inputs.extend(lock_file(folder));
        }
        finder.add_package(folder, true);
    }
    for package in &named {
        finder.add_package(&package.folder, false);
    }
    for (path, module) in &config.components {
        if path.join("Cargo.toml").is_file() {
            finder.add_package(path, config.package.is_none());
        } else if path.is_dir() {
            finder.add_folder(path);
        } else {
            finder.add_loose_file(path.clone(), module.clone());
        }
    }
    (finder.roots, finder.inputs)
}

fn lock_file(package: &Path) -> Option<PathBuf> {
    identity(package)
        .ancestors()
        .map(|folder| folder.join("Cargo.lock"))
        .find(|lock| lock.is_file())
}

fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "rs")
}

impl CrateFinder<'_> {
    /// Adds a package's crates and those that it depends on, and returns its library if that is
    /// scanned.
    fn add_package(&mut self, folder: &Path, is_own: bool) -> Option<Library> {
        let identity = identity(folder);
        if let Some(seen) = self.seen.iter().find(|seen| seen.identity == identity) {
            return seen.library.clone();
        }
        // It counts as seen from here on, which ends a cycle of dependencies.
        let number = self.seen.len();
        self.seen.push(SeenPackage {
            identity,
            library: None,
        });
        let manifest = self.read_manifest(folder)?;
        let name = &manifest.package.as_ref()?.name;
        if !is_own && OUR_PACKAGES.contains(&name.as_str()) {
            return None;
        }

        let mut dependencies = Vec::new();
        let uses_scenebake = self.add_dependencies(folder, &manifest, &mut dependencies);
        let library = if is_own || uses_scenebake {
            self.library(folder, &manifest, name)
        } else {
            None
        };
        if let Some(library) = &library {
            self.add_crate(library.file.clone(), &dependencies, is_own);
            // A package's binaries can name its library.
            dependencies.push(library.clone());
        }
        if is_own {
            for file in self.binaries(folder, &manifest) {
                self.add_crate(file, &dependencies, is_own);
            }
        }
        self.seen[number].library.clone_from(&library);
        library
    }

    fn read_manifest(&mut self, folder: &Path) -> Option<Manifest> {
        match Manifest::read(folder, self.files) {
            Ok(manifest) => {
                self.inputs.push(folder.join("Cargo.toml"));
                Some(manifest)
            }
            Err(diagnostic) => {
                self.diagnostics.push(*diagnostic);
                None
            }
        }
    }

    /// Adds a package's dependencies for every platform, and lists those that are scanned in
    /// `libraries`. Returns whether it uses scenebake, itself or through one of them.
    fn add_dependencies(
        &mut self,
        folder: &Path,
        manifest: &Manifest,
        libraries: &mut Vec<Library>,
    ) -> bool {
        let mut names_scenebake = false;
        let by_platform = manifest
            .target
            .values()
            .flat_map(|platform| &platform.dependencies);
        for (key, stated) in manifest.dependencies.iter().chain(by_platform) {
            let inherited = match stated.get("workspace") {
                Some(_) => self.workspace_dependency(folder, key),
                None => None,
            };
            let (base, dependency) =
                inherited.unwrap_or_else(|| (folder.to_owned(), stated.clone()));
            let stated_package = dependency.get("package").and_then(toml::Value::as_str);
            let package = stated_package.unwrap_or(key);
            names_scenebake |= package == "scenebake";

            let location = match dependency.get("path").and_then(toml::Value::as_str) {
                Some(path) => base.join(path),
                None => match self.named.iter().find(|named| named.name == package) {
                    Some(named) => named.folder.clone(),
                    None => continue,
                },
            };
            if let Some(mut library) = self.add_package(&location, false) {
                // With `package`, the key is what the crate is renamed to.
                if stated_package.is_some() {
                    library.name = key.replace('-', "_");
                }
                libraries.push(library);
            }
        }
        names_scenebake || !libraries.is_empty()
    }

    /// A dependency as the enclosing workspace states it, with that workspace's folder.
    fn workspace_dependency(&mut self, member: &Path, key: &str) -> Option<(PathBuf, toml::Value)> {
        for folder in identity(member).ancestors() {
            if let Ok(manifest) = Manifest::read(folder, self.files)
                && let Some(workspace) = manifest.workspace
            {
                self.inputs.push(folder.join("Cargo.toml"));
                let dependency = workspace.dependencies.get(key)?;
                return Some((folder.to_owned(), dependency.clone()));
            }
        }
        None
    }

    /// A package's library, if it has one.
    fn library(&self, folder: &Path, manifest: &Manifest, package: &str) -> Option<Library> {
        let lib = &manifest.lib;
        let file = folder.join(lib.path.as_deref().unwrap_or(Path::new("src/lib.rs")));
        if !self.files.is_file(&file) {
            return None;
        }
        let name = lib
            .name
            .clone()
            .unwrap_or_else(|| package.replace('-', "_"));
        Some(Library { name, file })
    }

    /// The root files of a package's binaries.
    fn binaries(&self, folder: &Path, manifest: &Manifest) -> Vec<PathBuf> {
        let mut files = Vec::new();
        if let Ok(entries) = std::fs::read_dir(folder.join("src/bin")) {
            files.extend(entries.flatten().map(|entry| entry.path()));
        }
        files.sort();
        for file in &mut files {
            if file.is_dir() {
                file.push("main.rs");
            }
        }
        let stated = manifest.bin.iter().filter_map(|bin| bin.path.as_ref());
        files.extend(stated.map(|path| folder.join(path)));
        // Last, because generated code is taken to be in the last crate if none includes it.
        files.push(folder.join("src/main.rs"));
        files.retain(|file| self.files.is_file(file) && is_rust(file));
        files
    }

    fn add_crate(&mut self, file: PathBuf, dependencies: &[Library], is_own: bool) {
        self.roots.push(CrateRoot {
            file,
            dependencies: dependencies.to_vec(),
            is_own,
            ..CrateRoot::default()
        });
    }

    fn add_loose_file(&mut self, file: PathBuf, module: Option<String>) {
        self.roots.push(CrateRoot {
            file,
            is_loose: true,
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
        files.sort_by_key(|entry| {
            let name = entry.file_name();
            let is_likely_root = name == "lib.rs" || name == "main.rs" || name == "mod.rs";
            (entry.depth(), !is_likely_root)
        });
        for entry in files {
            self.add_loose_file(entry.into_path(), None);
        }
    }
}

/// Asks Cargo where the packages that the settings name are.
fn locate_packages(config: &Config) -> Result<Vec<NamedPackage>, String> {
    let Some(folder) = &config.package else {
        return Ok(Vec::new());
    };
    if config.crates.is_empty() {
        return Ok(Vec::new());
    }
    let output = cargo_metadata(folder, config)
        .output()
        .map_err(|cause| format!("cannot run cargo: {cause}"))?;
    // Its JSON is RON as well.
    let text = String::from_utf8_lossy(&output.stdout);
    let Some(metadata) = syntax::parse(&text, 0, 1000, &mut Problems::default()) else {
        return Err(String::from_utf8_lossy(&output.stderr).trim().to_owned());
    };
    let mut packages = Vec::new();
    for name in &config.crates {
        let folder = package_folder(metadata.node(0), name)
            .ok_or_else(|| format!("`{name}` is no dependency"))?;
        packages.push(NamedPackage {
            name: name.clone(),
            folder,
        });
    }
    Ok(packages)
}

fn cargo_metadata(package: &Path, config: &Config) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["metadata", "--format-version", "1", "--manifest-path"])
        .arg(package.join("Cargo.toml"));
    // In a `build.rs`, Cargo has fetched only what the platform that it builds for needs.
    if let Some(platform) = config.platform.clone().or_else(platform_of_build) {
        cargo.args(["--offline", "--filter-platform", &platform]);
    }
    cargo
}

/// What Cargo is building for, if this runs in a `build.rs`.
pub fn platform_of_build() -> Option<String> {
    std::env::var_os("OUT_DIR").and(std::env::var("TARGET").ok())
}

fn package_folder(metadata: Node<'_>, name: &str) -> Option<PathBuf> {
    let package = member(metadata, "packages")?
        .items()
        .find(|&package| member(package, "name").and_then(Node::string).as_deref() == Some(name))?;
    let manifest = member(package, "manifest_path")?.string()?;
    Some(Path::new(&*manifest).parent()?.to_owned())
}

/// A member of a JSON object.
fn member<'a>(object: Node<'a>, name: &str) -> Option<Node<'a>> {
    let (_, value) = object
        .pairs()
        .find(|(key, _)| key.string().as_deref() == Some(name))?;
    Some(value)
}
