//! Where Cargo has put a dependency that has no `path`.
//!
//! `cargo metadata` cannot say so in a build: it wants every dev-dependency downloaded, and knows
//! nothing of the registry that `cargo package` makes for a workspace's own crates.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use semver::{Version, VersionReq};
use walkdir::WalkDir;

use super::files::{Files, identity};
use super::manifest::Manifest;
use super::toml::{self, Toml};

/// One package of a `Cargo.lock`.
pub struct Locked {
    name: String,
    version: String,
    /// `None` for one in a folder.
    source: Option<String>,
    /// Each is a name, with a version if there are several.
    dependencies: Vec<String>,
}

/// What the lock file and Cargo's configuration say of a package's dependencies.
#[derive(Default)]
pub struct Lock {
    packages: Vec<Locked>,
    by_name: HashMap<String, Vec<usize>>,
    /// The packages that depend on scenebake, directly or not.
    users: HashSet<usize>,
    /// The folders that `[patch]` tables name.
    patches: Vec<PathBuf>,
    /// Those that a `paths` setting names, which stand in for any package of their name.
    overrides: Vec<PathBuf>,
    /// The folders that `cargo vendor` has filled.
    vendored: Vec<PathBuf>,
    pub file: Option<PathBuf>,
}

/// A file that is absent or does not parse is passed over.
fn read_toml(file: &Path, take: &mut dyn FnMut(Toml<'_>)) {
    if let Ok(text) = std::fs::read_to_string(file) {
        let _ = toml::read(&text, |table| {
            take(table);
            Ok(())
        });
    }
}

fn cargo_home() -> Option<PathBuf> {
    match std::env::var_os("CARGO_HOME") {
        Some(home) => Some(home.into()),
        None => Some(std::env::home_dir()?.join(".cargo")),
    }
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Whether the package in a folder has a name, and a version that `fits`.
fn is_package(folder: &Path, name: &str, fits: impl Fn(&str) -> bool) -> bool {
    let files = Files::default();
    Manifest::read(folder, &files).is_ok_and(|manifest| {
        let is_named = manifest.package.as_ref().is_some_and(|it| it.name == name);
        is_named && fits(&manifest.version(folder, &files))
    })
}

impl Lock {
    /// Reads what applies to the package in a folder. What does not parse is Cargo's to report.
    pub fn of_package(package: &Path) -> Self {
        let files = Files::default();
        let workspace = Manifest::read(package, &files)
            .ok()
            .and_then(|it| it.workspace_of(package, &files));
        let workspace = &*workspace.map_or(package.to_owned(), |(root, _)| root);
        let mut lock = Self::default();
        let package = identity(package);
        read_toml(&workspace.join("Cargo.toml"), &mut |table| {
            lock.add_tables(workspace, table);
        });
        let homes = package.ancestors().map(|folder| folder.join(".cargo"));
        for home in homes.chain(cargo_home()) {
            for name in ["config.toml", "config"] {
                read_toml(&home.join(name), &mut |table| {
                    lock.add_tables(home.parent().unwrap_or(&home), table);
                });
            }
        }

        let candidates = [&package, workspace].map(|folder| folder.join("Cargo.lock"));
        lock.file = candidates.into_iter().find(|file| file.is_file());
        if let Some(file) = lock.file.clone() {
            read_toml(&file, &mut |table| lock.add_packages(table));
        }
        lock.find_users();
        lock
    }

    fn add_packages(&mut self, lock_file: Toml<'_>) {
        for package in lock_file.get("package").items() {
            let name = package.get("name").text().unwrap_or_default();
            self.by_name
                .entry(name.clone())
                .or_default()
                .push(self.packages.len());
            self.packages.push(Locked {
                name,
                version: package.get("version").text().unwrap_or_default(),
                source: package.get("source").text(),
                dependencies: package.get("dependencies").texts(),
            });
        }
    }

    /// Takes the patches and the vendored folders of a manifest or of a configuration file.
    fn add_tables(&mut self, base: &Path, table: Toml<'_>) {
        let folder = |path: Toml<'_>| Some(base.join(path.text()?));
        for (_, registry) in table.get("patch").entries() {
            for (_, patch) in registry.entries() {
                self.patches.extend(folder(patch.get("path")));
            }
        }
        self.overrides
            .extend(table.get("paths").items().filter_map(folder));
        for (_, source) in table.get("source").entries() {
            self.vendored.extend(folder(source.get("directory")));
        }
    }

    /// The package that an item of `dependencies` means.
    fn find(&self, dependency: &str) -> Option<usize> {
        let mut words = dependency.split(' ');
        let namesakes = self.by_name.get(words.next()?)?;
        let version = words.next();
        let fits = |&index: &usize| version.is_none_or(|it| it == self.packages[index].version);
        namesakes.iter().copied().find(fits)
    }

    fn find_users(&mut self) {
        let mut dependents = vec![Vec::new(); self.packages.len()];
        for (index, locked) in self.packages.iter().enumerate() {
            for dependency in locked.dependencies.iter().filter_map(|it| self.find(it)) {
                dependents[dependency].push(index);
            }
        }
        let mut pending = self.by_name.get("scenebake").cloned().unwrap_or_default();
        while let Some(index) = pending.pop() {
            if self.users.insert(index) {
                pending.extend(&dependents[index]);
            }
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// The folder of the package `name` that a `dependent`, given by name and version, requires.
    /// Unless it `is_wanted` anyway, only one that uses scenebake is looked for.
    pub fn locate(
        &self,
        dependent: (&str, &str),
        name: &str,
        requirement: Option<&str>,
        is_wanted: bool,
    ) -> Option<PathBuf> {
        let requirement = requirement.and_then(|text| VersionReq::parse(text).ok());
        let fits = |version: &str| match (&requirement, Version::parse(version)) {
            (Some(requirement), Ok(version)) => requirement.matches(&version),
            _ => true,
        };
        let Some(index) = self.dependency_of(dependent, name, fits) else {
            // Nothing has been built yet.
            return self.patched(name, fits);
        };
        if !is_wanted && !self.users.contains(&index) {
            return None;
        }
        self.folder(&self.packages[index])
    }

    /// The folder of the package that Rust calls `krate`, in the newest version that is locked.
    pub fn folder_of(&self, krate: &str) -> Option<PathBuf> {
        let namesakes = self
            .by_name
            .get(krate)
            .or(self.by_name.get(&krate.replace('_', "-")))?;
        self.folder(&self.packages[*namesakes.last()?])
    }

    fn folder(&self, locked: &Locked) -> Option<PathBuf> {
        match &locked.source {
            None => self.patched(&locked.name, |version| version == locked.version),
            Some(source) => self
                .overrides
                .iter()
                .find_map(|folder| package_under(folder, &locked.name, |_| true))
                .or_else(|| self.in_vendored(locked))
                .or_else(|| fetched(locked, source)),
        }
    }

    fn dependency_of(
        &self,
        (dependent, version): (&str, &str),
        name: &str,
        fits: impl Fn(&str) -> bool,
    ) -> Option<usize> {
        let dependent = &self.packages[self.find(&format!("{dependent} {version}"))?];
        let mut dependencies = dependent.dependencies.iter().filter_map(|it| self.find(it));
        dependencies.find(|&index| {
            let locked = &self.packages[index];
            locked.name == name && fits(&locked.version)
        })
    }

    fn patched(&self, name: &str, fits: impl Fn(&str) -> bool) -> Option<PathBuf> {
        let mut patches = self.patches.iter();
        patches
            .find(|folder| is_package(folder, name, &fits))
            .cloned()
    }

    fn in_vendored(&self, Locked { name, version, .. }: &Locked) -> Option<PathBuf> {
        for vendored in &self.vendored {
            for folder in [format!("{name}-{version}"), name.clone()] {
                let folder = vendored.join(folder);
                if is_package(&folder, name, |found| found == version) {
                    return Some(folder);
                }
            }
        }
        None
    }
}

/// A package in Cargo's own folder.
fn fetched(Locked { name, version, .. }: &Locked, source: &str) -> Option<PathBuf> {
    let home = cargo_home()?;
    if !source.starts_with("git+") {
        let registries = subfolders(&home.join("registry/src")).into_iter();
        let copies = registries.map(|registry| registry.join(format!("{name}-{version}")));
        // `cargo package` unpacks a new copy just before it builds.
        let unpacked = |copy: &PathBuf| copy.join(".cargo-ok").metadata().ok()?.modified().ok();
        return copies.filter(|copy| copy.is_dir()).max_by_key(unpacked);
    }
    let (_, commit) = source.rsplit_once('#')?;
    for repository in subfolders(&home.join("git/checkouts")) {
        for checkout in subfolders(&repository) {
            if !commit.starts_with(&*checkout.file_name()?.to_string_lossy()) {
                continue;
            }
            if let Some(folder) = package_under(&checkout, name, |it| it == version) {
                return Some(folder);
            }
        }
    }
    None
}

/// A package in a folder, or anywhere below it.
fn package_under(folder: &Path, name: &str, fits: impl Fn(&str) -> bool) -> Option<PathBuf> {
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target");
    let manifests = entries
        .flatten()
        .filter(|entry| entry.file_name() == "Cargo.toml");
    manifests
        .filter_map(|entry| Some(entry.path().parent()?.to_owned()))
        .find(|folder| is_package(folder, name, &fits))
}
