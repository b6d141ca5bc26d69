//! The packages that a build has, each with the features that the game turns on in it.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::files::{Files, identity};
use super::lock::Lock;
use super::manifest::{Dependency, Manifest};
use super::target::Conditions;
use crate::diagnostics::Diagnostic;

/// Their components are built in, so they are not scanned as dependencies.
const OUR_PACKAGES: [&str; 4] = [
    "scenebake",
    "scenebake-bevy",
    "scenebake-hecs",
    "scenebake-compiler",
];

pub struct Package {
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub name: String,
    pub version: String,
    pub features: Vec<String>,
    pub requirements: Vec<Requirement>,
    /// Whether only examples, tests and benchmarks have it.
    pub is_for_tests: bool,
}

/// One line of a manifest's dependencies.
#[derive(Clone)]
pub struct Requirement {
    /// Its features are also those that the dependent's own features pass on.
    pub line: Dependency,
    pub is_active: bool,
    /// The package that meets it, if it is active and can matter.
    pub found: Option<usize>,
}

pub struct Packages<'a> {
    pub list: Vec<Package>,
    /// The manifests and the lock file that were read.
    pub inputs: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
    by_identity: HashMap<PathBuf, Option<usize>>,
    /// It is read at the first dependency that has no `path`.
    lock: Option<Lock>,
    /// Whether the packages that are added now are for tests.
    is_for_tests: bool,
    /// The packages that the settings ask for.
    named: &'a [String],
    files: &'a Files,
    conditions: &'a Conditions,
}

impl<'a> Packages<'a> {
    pub fn new(named: &'a [String], files: &'a Files, conditions: &'a Conditions) -> Self {
        Self {
            list: Vec::new(),
            inputs: Vec::new(),
            diagnostics: Vec::new(),
            by_identity: HashMap::default(),
            lock: None,
            is_for_tests: false,
            named,
            files,
            conditions,
        }
    }

    /// Adds the package in a folder, with the dependencies that it has whatever its features.
    pub fn add(&mut self, folder: &Path) -> Option<usize> {
        if let Some(&known) = self.by_identity.get(&identity(folder)) {
            return known;
        }
        let package = self.read(folder);
        let index = package.is_some().then_some(self.list.len());
        // It counts as known from here on, which ends a cycle of dependencies.
        self.by_identity.insert(identity(folder), index);
        self.list.extend(package);
        let index = index?;
        for place in 0..self.list[index].requirements.len() {
            let line = &self.list[index].requirements[place].line;
            if !line.is_optional && !line.is_for_tests {
                self.activate(index, place);
            }
        }
        Some(index)
    }

    /// Adds a package's `dev-dependencies`. That comes last, and leaves the features of the game's packages as they are.
    pub fn add_those_for_tests(&mut self, index: usize) {
        let faults = self.diagnostics.len();
        self.is_for_tests = true;
        for place in 0..self.list[index].requirements.len() {
            if self.list[index].requirements[place].line.is_for_tests {
                self.activate(index, place);
            }
        }
        // The game does not need them.
        self.diagnostics.truncate(faults);
    }

    fn read(&mut self, folder: &Path) -> Option<Package> {
        let manifest = Manifest::read(folder, self.files)
            .map_err(|diagnostic| self.diagnostics.push(*diagnostic))
            .ok()?;
        self.inputs.push(folder.join("Cargo.toml"));
        let mut workspace = None;
        let mut requirements = Vec::new();
        // Cargo finds the siblings of a vendored package by their names.
        let is_vendored = folder.join(".cargo-checksum.json").is_file();
        for mut line in manifest.dependencies.clone() {
            if line.is_inherited
                && let Some((root, workspace)) =
                    workspace.get_or_insert_with(|| manifest.workspace_of(folder, self.files))
            {
                self.inputs.push(root.join("Cargo.toml"));
                if let Some(shared) = workspace
                    .dependencies
                    .iter()
                    .find(|shared| shared.key == line.key)
                {
                    line.inherit(shared);
                }
            }
            line.path.take_if(|_| is_vendored);
            requirements.push(Requirement {
                line,
                is_active: false,
                found: None,
            });
        }
        Some(Package {
            folder: folder.to_owned(),
            name: manifest.package.as_ref()?.name.clone(),
            version: manifest.version(folder, self.files),
            manifest,
            features: Vec::new(),
            requirements,
            is_for_tests: self.is_for_tests,
        })
    }

    fn activate(&mut self, dependent: usize, place: usize) {
        let requirement = self.list[dependent].requirements[place].clone();
        if requirement.is_active {
            return;
        }
        if OUR_PACKAGES.contains(&requirement.line.package.as_str()) {
            self.list[dependent].requirements[place].is_active = true;
            return;
        }
        let folder = match &requirement.line.path {
            Some(path) => Some(path.clone()),
            None => self.locate(dependent, &requirement),
        };
        // Deciding on a platform may take a run of rustc, which most dependencies are not worth.
        if (folder.is_some() || self.named.contains(&requirement.line.package))
            && let Some(platform) = &requirement.line.platform
            && self.conditions.is_platform(platform) == Some(false)
        {
            return;
        }
        self.list[dependent].requirements[place].is_active = true;
        let Some(found) = folder.and_then(|folder| self.add(&folder)) else {
            return;
        };
        self.list[dependent].requirements[place].found = Some(found);
        for feature in &requirement.line.features {
            self.enable(found, feature);
        }
    }

    fn locate(&mut self, dependent: usize, requirement: &Requirement) -> Option<PathBuf> {
        let lock = self.lock.get_or_insert_with(|| {
            let lock = Lock::of_package(&self.list[0].folder);
            // A new version of a dependency is in another folder.
            self.inputs.extend(lock.file.clone());
            lock
        });
        let dependent = &self.list[dependent];
        lock.locate(
            (&dependent.name, &dependent.version),
            &requirement.line.package,
            requirement.line.version.as_deref(),
            self.named.contains(&requirement.line.package),
        )
    }

    /// Turns on what an item of a list of features names. Returns whether the package has that.
    pub fn enable(&mut self, index: usize, feature: &str) -> bool {
        if self.is_for_tests && !self.list[index].is_for_tests {
            return true;
        }
        if let Some(key) = feature.strip_prefix("dep:") {
            return self.activate_all(index, key);
        }
        if let Some((key, inner)) = feature.split_once('/') {
            return self.pass_on(index, key, inner);
        }
        let package = &mut self.list[index];
        let is_optional = |it: &Requirement| it.line.key == feature && it.line.is_optional;
        let implied = match package
            .manifest
            .features
            .iter()
            .find(|(name, _)| name == feature)
        {
            Some((_, implied)) => implied.clone(),
            None if package.requirements.iter().any(is_optional) => vec![format!("dep:{feature}")],
            None => return false,
        };
        if !package.features.iter().any(|on| on == feature) {
            package.features.push(feature.to_owned());
            for feature in implied {
                self.enable(index, &feature);
            }
        }
        true
    }

    fn places_of(&self, index: usize, key: &str) -> Vec<usize> {
        let requirements = &self.list[index].requirements;
        let places = 0..requirements.len();
        places
            .filter(|&place| {
                requirements[place].line.key == key && !requirements[place].line.is_for_tests
            })
            .collect()
    }

    fn activate_all(&mut self, index: usize, key: &str) -> bool {
        let places = self.places_of(index, key);
        for &place in &places {
            self.activate(index, place);
        }
        !places.is_empty()
    }

    /// Carries out `key/feature`. A `?` after the key leaves an optional dependency off.
    fn pass_on(&mut self, index: usize, written: &str, feature: &str) -> bool {
        let key = written.trim_end_matches('?');
        let places = self.places_of(index, key);
        for &place in &places {
            let requirement = &mut self.list[index].requirements[place];
            requirement.line.features.push(feature.to_owned());
            let (found, is_optional) = (requirement.found, requirement.line.is_optional);
            if let Some(found) = found {
                self.enable(found, feature);
            }
            if is_optional && key == written {
                self.enable(index, key);
                self.activate(index, place);
            }
        }
        !places.is_empty()
    }

    /// Why a package that the settings name is not among these, unless it is only turned off.
    pub fn absence_of(&self, name: &str) -> Option<String> {
        let requirements = self.list.iter().flat_map(|package| &package.requirements);
        let mut named = requirements
            .filter(|it| it.line.package == name && !it.line.is_for_tests)
            .peekable();
        if named.peek().is_none() && !self.lock.as_ref().is_some_and(|lock| lock.has(name)) {
            return Some(format!("`{name}` is no dependency"));
        }
        let is_lost = named.any(|it| it.is_active && it.found.is_none());
        (is_lost && !OUR_PACKAGES.contains(&name))
            .then(|| format!("Cargo has not fetched `{name}`"))
    }
}
