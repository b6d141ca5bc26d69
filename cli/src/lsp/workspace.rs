//! The open files, the projects that they belong to, and the diagnostics that the client was told.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scenebake_analysis::editor::{Editor, range_of};
use scenebake_compiler::input::files::identity;
use scenebake_compiler::{Diagnostic, Location};

use super::places::{Lines, uri_of};
use crate::options::Project;
use crate::project;

pub struct OpenFile {
    /// As the client spells it.
    pub uri: String,
    pub text: String,
    pub version: Option<i32>,
}

/// A package, or else what the command line names.
struct Served {
    package: Option<PathBuf>,
    /// The text of its manifest when the editor was made.
    manifest: Option<Vec<u8>>,
    editor: Result<Editor, Vec<Diagnostic>>,
}

pub struct Workspace<'w> {
    assets: Option<&'w Path>,
    flags: &'w Project,
    /// By identity, like `published`.
    pub open: BTreeMap<PathBuf, OpenFile>,
    projects: Vec<Served>,
    published: BTreeMap<PathBuf, Vec<lsp::Diagnostic>>,
}

fn read_manifest(package: Option<&Path>) -> Option<Vec<u8>> {
    std::fs::read(package?.join("Cargo.toml")).ok()
}

impl<'w> Workspace<'w> {
    pub fn new(assets: Option<&'w Path>, flags: &'w Project) -> Self {
        Self {
            assets,
            flags,
            open: BTreeMap::new(),
            projects: Vec::new(),
            published: BTreeMap::new(),
        }
    }

    pub fn has_stated_paths(&self) -> bool {
        let flags = self.flags;
        self.assets.is_some()
            || flags.manifest_path.is_some()
            || flags.schema.is_some()
            || !flags.components.is_empty()
    }

    fn serve(&self, package: Option<PathBuf>) -> Served {
        let mut editor =
            project::configure(self.assets, self.flags, package.as_deref()).map(Editor::new);
        if let Ok(editor) = &mut editor {
            for (file, open) in &self.open {
                editor.edit(file, Some(&open.text));
            }
            editor.diagnostics();
        }
        Served {
            manifest: read_manifest(package.as_deref()),
            package,
            editor: editor.map_err(|error| error.diagnostics),
        }
    }

    /// The project whose asset root has a file.
    pub fn editor(&mut self, file: &Path) -> Option<&mut Editor> {
        let mut editors = self
            .projects
            .iter_mut()
            .filter_map(|served| served.editor.as_mut().ok());
        editors.find(|editor| file.starts_with(identity(editor.asset_root())))
    }

    /// Finds the project of a file: a package around it, or else the one that a command would take.
    fn adopt(&mut self, file: &Path) {
        let is_stated = self.assets.is_some() || self.flags.manifest_path.is_some();
        let around = file
            .ancestors()
            .filter(|folder| !is_stated && project::is_package(folder));
        let mut candidates: Vec<_> = around.map(|folder| Some(folder.to_owned())).collect();
        candidates.push(project::package(self.assets, self.flags).map(|folder| identity(&folder)));
        for package in candidates {
            if self.editor(file).is_some() {
                return;
            }
            let has_file = match project::configure(self.assets, self.flags, package.as_deref()) {
                Ok(config) => file.starts_with(identity(config.asset_root())),
                // Its settings are at fault, which the author should see.
                Err(_) => package.as_deref().is_some_and(project::is_package),
            };
            if has_file && self.projects.iter().all(|served| served.package != package) {
                self.projects.push(self.serve(package));
            }
        }
    }

    /// `None` closes the file.
    pub fn edit(&mut self, file: &Path, open: Option<OpenFile>) {
        for editor in self
            .projects
            .iter_mut()
            .flat_map(|served| &mut served.editor)
        {
            editor.edit(file, open.as_ref().map(|open| open.text.as_str()));
        }
        let Some(open) = open else {
            self.open.remove(file);
            return;
        };
        let is_new = self.open.insert(file.to_owned(), open).is_none();
        if is_new && file.extension().is_some_and(|extension| extension == "ron") {
            self.adopt(file);
        }
    }

    /// Takes note that files on disk may have changed.
    pub fn touch(&mut self) {
        for index in 0..self.projects.len() {
            let served = &mut self.projects[index];
            if served.manifest != read_manifest(served.package.as_deref()) {
                let package = served.package.take();
                self.projects[index] = self.serve(package);
            } else if let Ok(editor) = &mut served.editor {
                editor.touch();
            }
        }
    }

    /// What the projects depend on.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = Vec::new();
        for served in &self.projects {
            inputs.extend(
                served
                    .package
                    .as_ref()
                    .map(|package| package.join("Cargo.toml")),
            );
            inputs.extend(served.editor.iter().flat_map(Editor::inputs).cloned());
        }
        inputs
    }

    /// A file's URI, and its text as the client has it or would read it.
    pub fn read(&self, file: &Path) -> (String, String) {
        if let Some(open) = self.open.get(&identity(file)) {
            return (open.uri.clone(), open.text.clone());
        }
        let text = std::fs::read_to_string(file).unwrap_or_default();
        (
            uri_of(&identity(file)),
            text.trim_start_matches('\u{feff}').to_owned(),
        )
    }

    pub fn location(&self, location: &Location) -> lsp::Location {
        let (uri, text) = self.read(location.file.as_ref());
        lsp::Location::new(uri.into(), range_in(&text, &Lines::new(&text), location))
    }

    pub fn diagnostic(
        &self,
        diagnostic: &Diagnostic,
        text: &str,
        lines: &Lines<'_>,
    ) -> lsp::Diagnostic {
        let location = diagnostic.location.clone().unwrap_or_default();
        let mut message = diagnostic.message.clone();
        if location.node.is_some() {
            message += &format!("\nin {location}");
        }
        for hint in &diagnostic.hints {
            message += &format!("\nhelp: {hint}");
        }
        let notes = diagnostic.notes.iter();
        let notes: Vec<_> = notes
            .map(|note| {
                lsp::DiagnosticRelatedInformation::new(
                    self.location(&note.location),
                    note.message.clone(),
                )
            })
            .collect();
        lsp::Diagnostic {
            range: range_in(text, lines, &location),
            severity: Some(if diagnostic.code.is_warning() {
                lsp::DiagnosticSeverity::Warning
            } else {
                lsp::DiagnosticSeverity::Error
            }),
            code: Some(diagnostic.code.to_string().into()),
            source: Some("scenebake".into()),
            message: message.into(),
            related_information: Some(notes),
            ..Default::default()
        }
    }

    /// The notice of a file's diagnostics. A file that is not open gets one only if they have changed.
    pub fn notice(
        &mut self,
        file: &Path,
        diagnostics: &[Diagnostic],
    ) -> Option<lsp::PublishDiagnosticsParams> {
        /// Each costs a pass over the file, and nobody reads more.
        const MOST_IN_A_FILE: usize = 500;
        let (uri, text) = self.read(file);
        let lines = Lines::new(&text);
        let list: Vec<_> = diagnostics
            .iter()
            .take(MOST_IN_A_FILE)
            .map(|it| self.diagnostic(it, &text, &lines))
            .collect();
        let old = self.published.remove(file).unwrap_or_default();
        if !list.is_empty() {
            self.published.insert(file.to_owned(), list.clone());
        }
        let open = self.open.get(file);
        (open.is_some() || old != list).then(|| {
            lsp::PublishDiagnosticsParams::new(uri.into(), open.and_then(|open| open.version), list)
        })
    }

    /// Bakes each project that needs it, and returns the notices of all files.
    pub fn notices(&mut self) -> Vec<lsp::PublishDiagnosticsParams> {
        let known = self.published.keys().chain(self.open.keys());
        let mut by_file: BTreeMap<_, _> = known.map(|file| (file.clone(), Vec::new())).collect();
        for served in &mut self.projects {
            let diagnostics = match &mut served.editor {
                Ok(editor) => editor.diagnostics(),
                Err(faults) => faults,
            };
            for diagnostic in diagnostics {
                let manifest = served
                    .package
                    .clone()
                    .unwrap_or_default()
                    .join("Cargo.toml");
                let file = diagnostic
                    .location
                    .as_ref()
                    .map_or(manifest, |it| it.file.clone().into());
                by_file
                    .entry(identity(&file))
                    .or_default()
                    .push(diagnostic.clone());
            }
        }
        by_file
            .into_iter()
            .filter_map(|(file, diagnostics)| self.notice(&file, &diagnostics))
            .collect()
    }
}

/// The lines of a glTF node's property are not those of its file.
fn range_in(text: &str, lines: &Lines<'_>, location: &Location) -> lsp::Range {
    lines.range(&if location.node.is_some() {
        0..0
    } else {
        range_of(text, location)
    })
}
