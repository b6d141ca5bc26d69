//! Finds the root files of the Rust source to scan.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::files::{Files, identity};
use crate::diagnostics::{Code, Diagnostic, Problems};
use crate::input::config::Config;
use crate::input::manifest::Manifest;
use crate::syntax::{self, Node};

#[derive(Clone, Default)]
pub struct CrateRoot {
    pub file: PathBuf,
    /// The crates that it can name, each with its root file.
    pub dependencies: Vec<(String, PathBuf)>,
    /// Whether it is a crate of the package that is baked.
    pub is_own: bool,
    /// Whether it is just a file, which may not be a crate's root.
    pub is_loose: bool,
    /// Where generated code finds a loose file.
    pub module: Option<String>,
}

struct Finder<'a> {
    files: &'a Files,
    roots: Vec<CrateRoot>,
    inputs: Vec<PathBuf>,
    /// Packages that were seen, each with its library's name and root file if that is scanned.
    seen: Vec<(PathBuf, Option<(String, PathBuf)>)>,
    /// The folders of the registry and git packages that were asked for.
    named: Vec<(String, PathBuf)>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

/// The crates to scan, and the manifests and folders that were read for them.
pub fn roots(
    config: &Config,
    files: &Files,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<CrateRoot>, Vec<PathBuf>) {
    let named = locate_packages(config).unwrap_or_else(|why| {
        diagnostics.push(Diagnostic::new(
            Code::Settings,
            format!("cannot find the `crates` to scan: {why}"),
        ));
        Vec::new()
    });
    let mut finder = Finder {
        files,
        roots: Vec::new(),
        inputs: Vec::new(),
        seen: Vec::new(),
        named: named.clone(),
        diagnostics,
    };
    if let Some(folder) = &config.package {
        // A new version of a dependency is in another folder.
        finder.inputs.extend(
            identity(folder)
                .ancestors()
                .map(|it| it.join("Cargo.lock"))
                .find(|lock| !named.is_empty() && lock.is_file()),
        );
        finder.package(folder, true);
    }
    named
        .iter()
        .for_each(|(_, folder)| _ = finder.package(folder, false));
    for (path, module) in &config.components {
        if path.join("Cargo.toml").is_file() {
            finder.package(path, config.package.is_none());
        } else if path.is_dir() {
            finder.folder(path);
        } else {
            finder.roots.push(CrateRoot {
                file: path.clone(),
                is_loose: true,
                module: module.clone(),
                ..CrateRoot::default()
            });
        }
    }
    (finder.roots, finder.inputs)
}

impl Finder<'_> {
    /// Adds a package's crates and those that it depends on, and returns its library if that is scanned.
    fn package(&mut self, folder: &Path, is_own: bool) -> Option<(String, PathBuf)> {
        if let Some((_, library)) = self.seen.iter().find(|(seen, _)| *seen == identity(folder)) {
            return library.clone();
        }
        let number = self.seen.len();
        self.seen.push((identity(folder), None));
        let manifest = Manifest::read(folder, self.files)
            .map_err(|diagnostic| self.diagnostics.push(*diagnostic))
            .ok()?;
        self.inputs.push(folder.join("Cargo.toml"));
        let name = &manifest.package.as_ref()?.name;
        if !is_own
            && [
                "scenebake",
                "scenebake-bevy",
                "scenebake-hecs",
                "scenebake-compiler",
            ]
            .contains(&name.as_str())
        {
            return None;
        }
        let (mut dependencies, mut uses_scenebake) = (Vec::new(), is_own);
        for (key, stated) in manifest.dependencies.iter().chain(
            manifest
                .target
                .values()
                .flat_map(|target| &target.dependencies),
        ) {
            let inherited = stated
                .get("workspace")
                .and_then(|_| self.workspace_dependency(folder, key));
            let (base, entry) = inherited.unwrap_or((folder.to_owned(), stated.clone()));
            let renamed = entry.get("package").and_then(toml::Value::as_str);
            let by_path = entry
                .get("path")
                .and_then(toml::Value::as_str)
                .map(|path| base.join(path));
            let location = by_path.or_else(|| {
                self.named
                    .iter()
                    .find(|(name, _)| name == renamed.unwrap_or(key))
                    .map(|it| it.1.clone())
            });
            let library = location.and_then(|location| self.package(&location, false));
            uses_scenebake |= renamed.unwrap_or(key) == "scenebake" || library.is_some();
            dependencies.extend(
                library.map(|(name, file)| (renamed.map_or(name, |_| key.replace('-', "_")), file)),
            );
        }
        let file = folder.join(
            manifest
                .lib
                .path
                .as_deref()
                .unwrap_or("src/lib.rs".as_ref()),
        );
        let library = (uses_scenebake && self.files.is_file(&file)).then(|| {
            (
                manifest.lib.name.clone().unwrap_or(name.replace('-', "_")),
                file,
            )
        });
        let root = |file: &PathBuf, dependencies: &Vec<_>| CrateRoot {
            file: file.clone(),
            dependencies: dependencies.clone(),
            is_own,
            ..CrateRoot::default()
        };
        self.roots
            .extend(library.iter().map(|(_, file)| root(file, &dependencies)));
        dependencies.extend(library.clone());
        if is_own {
            let mut others: Vec<_> = std::fs::read_dir(folder.join("src/bin"))
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.path())
                .collect();
            others.sort();
            let others = others.into_iter().map(|path| {
                if path.is_dir() {
                    path.join("main.rs")
                } else {
                    path
                }
            });
            let stated = manifest
                .bin
                .iter()
                .filter_map(|bin| Some(folder.join(bin.path.as_ref()?)));
            let binaries = others
                .chain(stated)
                .chain([folder.join("src/main.rs")])
                .filter(|it| self.files.is_file(it) && it.extension().is_some_and(|it| it == "rs"));
            self.roots
                .extend(binaries.map(|file| root(&file, &dependencies)));
        }
        self.seen[number].1.clone_from(&library);
        library
    }

    /// A dependency as the enclosing workspace states it, with that workspace's folder.
    fn workspace_dependency(&mut self, member: &Path, key: &str) -> Option<(PathBuf, toml::Value)> {
        let workspace = |folder: &Path| {
            Some((
                folder.to_owned(),
                Manifest::read(folder, self.files).ok()?.workspace?,
            ))
        };
        let (folder, workspace) = identity(member).ancestors().find_map(workspace)?;
        self.inputs.push(folder.join("Cargo.toml"));
        Some((folder, workspace.dependencies.get(key)?.clone()))
    }

    /// Every Rust file under a folder. Likely roots go first, and the files that their modules reach are skipped later.
    fn folder(&mut self, folder: &Path) {
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(entry.file_name() == "target"
                    || entry.file_name().as_encoded_bytes().starts_with(b"."))
        };
        let entries = WalkDir::new(folder)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
            .flatten();
        let entries: Vec<_> = entries.collect();
        // A new file in any of the folders could add a component.
        let folders = entries.iter().filter(|entry| entry.file_type().is_dir());
        self.inputs
            .extend(folders.map(|entry| entry.path().to_owned()));
        let mut files: Vec<_> = entries
            .into_iter()
            .filter(|entry| entry.path().extension().is_some_and(|it| it == "rs"))
            .collect();
        files.sort_by_key(|entry| {
            (
                entry.depth(),
                !["lib.rs", "main.rs", "mod.rs"]
                    .iter()
                    .any(|root| entry.file_name() == *root),
            )
        });
        self.roots.extend(files.into_iter().map(|entry| CrateRoot {
            file: entry.into_path(),
            is_loose: true,
            ..CrateRoot::default()
        }));
    }
}

/// Asks Cargo where the named packages are. Its JSON is RON as well.
fn locate_packages(config: &Config) -> Result<Vec<(String, PathBuf)>, String> {
    let Some(folder) = config
        .package
        .as_ref()
        .filter(|_| !config.crates.is_empty())
    else {
        return Ok(Vec::new());
    };
    let mut cargo = std::process::Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["metadata", "--format-version", "1", "--manifest-path"])
        .arg(folder.join("Cargo.toml"));
    // Cargo has fetched only what the target needs.
    if let (Ok(target), Some(_)) = (std::env::var("TARGET"), std::env::var_os("OUT_DIR")) {
        cargo.args(["--offline", "--filter-platform", &target]);
    }
    let output = cargo
        .output()
        .map_err(|cause| format!("cannot run cargo: {cause}"))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let syntax = syntax::parse(&text, 0, 1000, &mut Problems::default())
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())?;
    fn get<'a>(map: Node<'a>, name: &str) -> Option<Node<'a>> {
        map.pairs()
            .find(|(key, _)| key.string().is_some_and(|key| key == name))
            .map(|(_, value)| value)
    }
    let locate = |name: &String| {
        let package = get(syntax.node(0), "packages")?.items().find(|&it| {
            get(it, "name")
                .and_then(Node::string)
                .is_some_and(|it| it == *name)
        })?;
        Some((
            name.clone(),
            Path::new(&*get(package, "manifest_path")?.string()?)
                .parent()?
                .to_owned(),
        ))
    };
    config
        .crates
        .iter()
        .map(|name| locate(name).ok_or_else(|| format!("`{name}` is no dependency")))
        .collect()
}
