//! The open files, and the projects that they belong to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scenebake_analysis::editor::Editor;
use scenebake_compiler::Diagnostic;
use scenebake_compiler::input::files::identity;

use super::packages::{Flags, Package};
use super::texts::{OpenFile, Texts};
use crate::project;

const MANIFESTS: [&str; 2] = ["Cargo.toml", scenebake_compiler::mods::MANIFEST];
/// These files change a package's settings just by being there.
const OPTIONAL_FILES: [&str; 2] = ["scenebake.schema.ron", "build.rs"];

/// One project.
struct Served {
    package: Package,
    /// As they were when the editor was made.
    settings: Option<SettingFiles>,
    editor: Result<Editor, Vec<Diagnostic>>,
}

/// All that a package's settings are read from.
#[derive(PartialEq)]
struct SettingFiles {
    manifests: [Option<Vec<u8>>; MANIFESTS.len()],
    are_present: [bool; OPTIONAL_FILES.len()],
}

impl SettingFiles {
    fn of(package: &Path) -> Self {
        Self {
            manifests: MANIFESTS.map(|name| std::fs::read(package.join(name)).ok()),
            are_present: OPTIONAL_FILES.map(|name| package.join(name).is_file()),
        }
    }
}

pub struct Workspace<'w> {
    pub flags: Flags<'w>,
    /// The folders that the client has open.
    roots: Vec<PathBuf>,
    pub texts: Texts,
    projects: Vec<Served>,
}

impl<'w> Workspace<'w> {
    pub fn new(flags: Flags<'w>) -> Self {
        Self {
            flags,
            roots: Vec::new(),
            texts: Texts::default(),
            projects: Vec::new(),
        }
    }

    pub fn add_root(&mut self, folder: &Path) {
        self.texts.folders.learn(folder);
        self.roots.push(identity(folder));
    }

    fn serve(&self, package: Package) -> Served {
        let settings = package.as_deref().map(SettingFiles::of);
        let config =
            project::configure_with_mods(self.flags.assets, self.flags.project, package.as_deref());
        let mut editor = config.map(Editor::new);
        if let Ok(editor) = &mut editor {
            for (file, open) in &self.texts.open {
                editor.edit(file, Some(&open.text));
            }
            // Completion answers from the last bake, so there has to be one.
            editor.diagnostics();
        }
        Served {
            package,
            settings,
            editor: editor.map_err(|error| error.diagnostics),
        }
    }

    fn editors(&mut self) -> impl Iterator<Item = &mut Editor> {
        let projects = self.projects.iter_mut();
        projects.flat_map(|served| &mut served.editor)
    }

    /// The project whose asset root has a file.
    pub fn editor(&mut self, file: &Path) -> Option<&mut Editor> {
        self.editors()
            .find(|editor| editor.config().has_source(file))
    }

    /// Starts to serve the project of a file. Returns whether the file has one.
    pub fn adopt(&mut self, file: &Path) -> bool {
        if self.editor(file).is_some() {
            return true;
        }
        let Some(package) = self.flags.package_of(file, &self.roots) else {
            return false;
        };
        if self.projects.iter().all(|served| served.package != package) {
            self.projects.push(self.serve(package));
        }
        true
    }

    /// `None` closes the file.
    pub fn edit(&mut self, file: &Path, open: Option<OpenFile>) {
        for editor in self.editors() {
            editor.edit(file, open.as_ref().map(|open| open.text.as_str()));
        }
        match open {
            Some(open) => self.texts.open.insert(file.to_owned(), open),
            None => self.texts.open.remove(file),
        };
    }

    /// Whether a project has changed since its last bake.
    pub fn is_stale(&mut self) -> bool {
        self.editors().any(|editor| editor.is_stale())
    }

    /// Takes note that files on disk may have changed.
    pub fn touch(&mut self) {
        for index in 0..self.projects.len() {
            let served = &mut self.projects[index];
            if served.settings != served.package.as_deref().map(SettingFiles::of) {
                let package = served.package.take();
                self.projects[index] = self.serve(package);
            } else if let Ok(editor) = &mut served.editor {
                editor.touch();
            }
        }
    }

    /// The files and folders that the projects depend on. Some may not exist.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = Vec::new();
        for served in &self.projects {
            if let Some(package) = &served.package {
                inputs.extend(MANIFESTS.map(|name| package.join(name)));
                inputs.extend(OPTIONAL_FILES.map(|name| package.join(name)));
            }
            if let Ok(editor) = &served.editor {
                inputs.extend(editor.config().source_folders().map(Path::to_owned));
                inputs.extend_from_slice(editor.inputs());
            }
        }
        inputs
    }

    /// Bakes each project that needs it, and returns all diagnostics by the identity of their files.
    pub fn diagnostics(&mut self) -> BTreeMap<PathBuf, Vec<Diagnostic>> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for served in &mut self.projects {
            let manifest = served
                .package
                .clone()
                .unwrap_or_default()
                .join("Cargo.toml");
            let diagnostics = match &mut served.editor {
                Ok(editor) => editor.diagnostics(),
                Err(faults) => faults,
            };
            for diagnostic in diagnostics {
                let location = diagnostic.location.as_ref();
                let file = identity(location.map_or(&manifest, |it| Path::new(&it.file)));
                by_file.entry(file).or_default().push(diagnostic.clone());
            }
        }
        by_file
    }
}
