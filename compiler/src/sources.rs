//! Finds and reads what is under the asset root.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;
use twox_hash::XxHash3_128;
use walkdir::WalkDir;

use crate::config::Config;
use crate::diagnostics::{Code, Diagnostic, Location, Note, Problem, Problems, Span};
use crate::text::{SourceText, read_file};

/// A document's index, in order of name.
pub(crate) type DocumentId = u32;

pub(crate) struct Source {
    /// The asset's name.
    pub name: String,
    pub is_scene: bool,
    /// Empty, and with a diagnostic elsewhere, if the file could not be read.
    pub text: SourceText,
    pub is_readable: bool,
    pub hash: u128,
}

#[derive(Default)]
pub(crate) struct Sources {
    pub root: PathBuf,
    pub documents: Vec<Source>,
    /// Every file under the root, documents too, sorted.
    pub files: Vec<String>,
    pub folders: Vec<PathBuf>,
}

/// Changes that a bake is to see as if they were on disk.
#[derive(Clone, Default)]
pub(crate) struct Unsaved {
    /// By canonical path, so that each link to a file sees its change.
    pub files: HashMap<PathBuf, Vec<u8>>,
    pub moved: Option<(PathBuf, PathBuf)>,
}

impl Unsaved {
    /// Where the file that a bake sees at `path` still is.
    pub fn on_disk<'p>(&'p self, path: &'p Path) -> &'p Path {
        self.moved
            .as_ref()
            .filter(|(_, to)| to == path)
            .map_or(path, |(from, _)| from)
    }
}

/// A path for messages, with `/` on every system.
pub fn display(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// The asset name of a document's file, and whether it is a scene.
pub(crate) fn document_name(file: &str) -> Option<(&str, bool)> {
    let (stem, _) = file
        .rsplit_once('.')
        .filter(|(_, extension)| matches!(*extension, "ron" | "glb" | "gltf"))?;
    stem.strip_suffix(".prefab")
        .map(|name| (name, false))
        .or_else(|| stem.strip_suffix(".scene").map(|name| (name, true)))
}

/// Hidden files, and those that editors and archivers leave behind.
pub(crate) fn is_ignored(name: &str) -> bool {
    name.starts_with(['.', '#', '~']) || name.ends_with('~') || name == "__MACOSX"
}

impl Source {
    fn read(config: &Config, name: &str, is_scene: bool, file: &str) -> (Self, Vec<Diagnostic>) {
        let (path, unsaved) = (config.assets.join(file), &config.unsaved);
        let on_disk = unsaved.on_disk(&path);
        let edited = (!unsaved.files.is_empty())
            .then(|| unsaved.files.get(&crate::crates::identity(on_disk)))
            .flatten();
        let bytes = edited
            .cloned()
            .map_or_else(|| read_file(on_disk, &config.limits), Ok);
        let failed = |failure: Box<Diagnostic>| (None, vec![*failure]);
        let (text, diagnostics) = match bytes {
            Err(failure) => failed(failure),
            Ok(bytes) if file.ends_with(".ron") => SourceText::decode(&path, bytes)
                .map_or_else(failed, |text| (Some(text), Vec::new())),
            #[cfg(feature = "gltf")]
            Ok(bytes) => crate::gltf::read(&bytes, &path, file, is_scene, &config.limits),
            #[cfg(not(feature = "gltf"))]
            Ok(_) => {
                let failure = Diagnostic::in_file(
                    Code::Gltf,
                    &path,
                    "this build of scenebake cannot read glTF",
                );
                (
                    None,
                    vec![failure.hint("give `scenebake-compiler` the feature `gltf`")],
                )
            }
        };
        let (is_readable, text) = (
            text.is_some(),
            text.unwrap_or_else(|| SourceText::new(&path, String::new())),
        );
        // A cached warning names its node.
        let nodes = text.regions.iter().fold(0u128, |hash, it| {
            hash.rotate_left(1) ^ XxHash3_128::oneshot(it.owner.name.as_bytes())
        });
        let hash = XxHash3_128::oneshot(text.text.as_bytes()) ^ nodes;
        (
            Self {
                name: name.to_owned(),
                is_scene,
                text,
                is_readable,
                hash,
            },
            diagnostics,
        )
    }
}

impl Sources {
    pub fn load(config: &Config, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let root = &config.assets;
        let mut sources = Self {
            root: root.to_owned(),
            ..Self::default()
        };
        if !root.is_dir() {
            let problem = if root.exists() {
                "is not a folder"
            } else {
                "does not exist"
            };
            let diagnostic = Diagnostic::new(
                Code::Io,
                format!("the asset folder `{}` {problem}", display(root)),
            );
            diagnostics.push(diagnostic.hint(
                "name it on the command line, or as `assets` under `[package.metadata.scenebake]`",
            ));
            return sources;
        }
        sources.walk(diagnostics);
        if let Some((from, to)) = &config.unsaved.moved {
            let moved = sources
                .files
                .iter_mut()
                .filter(|file| root.join(file) == *from);
            moved.for_each(|file| *file = display(to.strip_prefix(root).unwrap_or(to)));
        }
        sources.files.sort_unstable();
        let read = |(name, is_scene, file)| Source::read(config, name, is_scene, file);
        let (documents, failures): (_, Vec<_>) = sources
            .named_documents(diagnostics)
            .into_par_iter()
            .map(read)
            .unzip();
        sources.documents = documents;
        diagnostics.extend(failures.into_iter().flatten());
        sources
    }

    fn walk(&mut self, diagnostics: &mut Vec<Diagnostic>) {
        // Links can lead to one folder in exponentially many ways.
        let mut linked = HashMap::<PathBuf, u32>::default();
        let walk = WalkDir::new(&self.root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| {
                let mut visits = || {
                    *linked
                        .entry(entry.path().canonicalize().unwrap_or_default())
                        .and_modify(|it| *it += 1)
                        .or_default()
                };
                let is_worn =
                    entry.path_is_symlink() && entry.file_type().is_dir() && visits() > 16;
                entry.depth() == 0 || !(is_worn || is_ignored(&entry.file_name().to_string_lossy()))
            });
        for entry in walk {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(&self.root);
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    let is_stray_link =
                        path.is_symlink() && (is_ignored(&name) || document_name(&name).is_none());
                    if let Some(cause) = error.io_error().filter(|_| !is_stray_link) {
                        diagnostics.push(Diagnostic::in_file(
                            Code::Io,
                            path,
                            format!("cannot read this: {cause}"),
                        ));
                    }
                    continue;
                }
            };
            let relative = entry
                .path()
                .strip_prefix(&self.root)
                .unwrap_or(entry.path());
            if entry.file_type().is_dir() {
                self.folders.push(entry.into_path());
            } else if entry.file_type().is_file() && relative.to_str().is_some() {
                self.files.push(display(relative));
            } else if document_name(&display(relative)).is_some() {
                diagnostics.push(Diagnostic::in_file(
                    Code::FileName,
                    entry.path(),
                    "this is not a regular file with a UTF-8 name",
                ));
            }
        }
    }

    /// The name, kind and file of each document, in order of name.
    fn named_documents(&self, diagnostics: &mut Vec<Diagnostic>) -> Vec<(&str, bool, &str)> {
        let (mut documents, mut taken) = (Vec::new(), HashMap::<String, (&str, &str)>::default());
        for file in &self.files {
            let mut fail = |message: String| {
                diagnostics.push(Diagnostic::in_file(
                    Code::FileName,
                    &self.root.join(file),
                    message,
                ))
            };
            let Some((name, is_scene)) = document_name(file) else {
                if document_name(&file.to_ascii_lowercase()).is_some() {
                    fail(
                        "a document's file name must end in lower case, as in `.prefab.ron`"
                            .to_owned(),
                    );
                }
                continue;
            };
            if name.contains('\\') {
                fail("an asset name cannot have a backslash".to_owned());
            }
            match taken.insert(name.to_lowercase(), (name, file)) {
                Some((same, other)) if same == name => {
                    fail(format!("`{other}` has the asset name `{name}` too"))
                }
                Some((_, other)) => fail(format!(
                    "`{name}` and the name of `{other}` differ only in letter case"
                )),
                None => {}
            }
            documents.push((name, is_scene, file.as_str()));
        }
        documents.sort_unstable();
        documents.dedup_by_key(|document| document.0);
        documents
    }

    pub fn find(&self, name: &str) -> Option<DocumentId> {
        self.documents
            .binary_search_by(|document| document.name.as_str().cmp(name))
            .ok()
            .map(|found| found as DocumentId)
    }

    /// A hint for a name that no document has.
    pub fn suggest(&self, problems: &Problems, wrong: &str) -> Option<String> {
        let names = || self.documents.iter().map(|it| it.name.as_str());
        let elsewhere = || names().find(|name| name.rsplit('/').next() == wrong.rsplit('/').next());
        match document_name(wrong) {
            _ if !problems.wants_hints() => None,
            _ if wrong.contains('\\') => {
                Some("an asset name has `/`, never a backslash".to_owned())
            }
            Some((name, _)) => Some(format!("an asset name has no extension: `{name}`")),
            None => problems
                .suggest(wrong, names())
                .or_else(|| elsewhere().map(|name| format!("did you mean `{name}`?"))),
        }
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.files
            .binary_search_by(|known| known.as_str().cmp(file))
            .is_ok()
    }

    pub fn locate(&self, span: Span) -> Location {
        self[span.file]
            .text
            .locate(span.start as usize, span.end as usize)
    }

    pub fn diagnose(
        &self,
        Problem {
            code,
            span,
            message,
            notes,
            hints,
        }: Problem,
    ) -> Diagnostic {
        let notes = notes
            .into_iter()
            .map(|(span, message)| Note {
                message,
                location: self.locate(span),
            })
            .collect();
        Diagnostic {
            code,
            message,
            location: Some(self.locate(span)),
            notes,
            hints,
        }
    }
}

impl std::ops::Index<DocumentId> for Sources {
    type Output = Source;

    fn index(&self, document: DocumentId) -> &Source {
        &self.documents[document as usize]
    }
}
