//! What an editor asks of a project whose files it has open. Places are bytes of those texts.
//!
//! `sketch` finds the brackets of half-typed text, and `expect` what each takes. Completion needs no
//! more than that and a preview of the one document. The other answers come from a whole bake.

mod complete;
pub(crate) mod describe;
mod expect;
mod fixes;
mod hover;
mod lines;
mod meaning;
mod overview;
mod sketch;
mod snippets;
mod targets;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use scenebake_compiler::import::source::Source;

use foldhash::HashMap;
use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::import::DocumentKind;
use scenebake_compiler::import::FileName;
use scenebake_compiler::input::files::identity;
use scenebake_compiler::model::document::Field;
use scenebake_compiler::model::fragment::Fragment;
use scenebake_compiler::session::{Preview, Session};
use scenebake_compiler::{Code, Config, Diagnostic, Error, Location};
use scenebake_core::index::Row;

pub use complete::{Completion, Sort};
use describe::{Describer, Foreign};
pub(crate) use expect::usual_component;
use expect::{Expect, Guide};
pub use fixes::Fix;
pub use lines::Lines;
use meaning::{Found, Meaning};
pub use overview::{Overview, Symbol};
use sketch::Sketch;
pub use snippets::plain;

use crate::analysis::Analysis;
use crate::levels::is_from_levels;
use crate::{Renaming, Subject, display, ron_file};

/// A project with the unsaved texts of its open files.
pub struct Editor {
    session: Session,
    /// By the identity of each file.
    texts: HashMap<PathBuf, String>,
    /// Those of the last bake.
    diagnostics: Vec<Diagnostic>,
    inputs: Vec<PathBuf>,
    is_stale: bool,
    foreign: Foreign,
}

/// The file that a question is about.
struct Open<'o> {
    describer: Describer<'o>,
    text: &'o str,
    /// `None` unless the last bake has seen it as a prefab or a scene.
    id: Option<DocumentId>,
    name: &'o str,
    is_scene: bool,
}

/// What can be looked for, and renamed.
enum Named {
    Object {
        entry: String,
        object: String,
        subject: Subject,
    },
    Document(String),
}

impl Open<'_> {
    fn preview(&self) -> Option<Preview> {
        Some(self.describer.session.preview(self.id?, self.text, true))
    }

    /// The object whose statement starts at a byte.
    fn row_at(&self, fragment: &Fragment<'_>, start: usize) -> Option<Row> {
        fragment.rows().find(|&row| {
            let span = fragment.header(row).span;
            Some(span.file) == self.id && span.start as usize == start
        })
    }

    fn all_keys(&self) -> BTreeSet<String> {
        let session = self.describer.session;
        let documents = DocumentId::all(session.sources().documents.len());
        let compiled = documents.filter_map(|document| session.compiled(document));
        let keys = compiled.flat_map(|(compiled, _)| compiled.flattened().fragment.keys.keys());
        keys.map(|&key| key.to_owned()).collect()
    }
}

impl Editor {
    pub fn new(config: Config) -> Self {
        Self {
            session: Session::for_tools(config),
            texts: HashMap::default(),
            diagnostics: Vec::new(),
            inputs: Vec::new(),
            is_stale: true,
            foreign: Foreign::default(),
        }
    }

    pub fn config(&self) -> &Config {
        self.session.config()
    }

    /// Takes a file's unsaved text. `None` goes back to what is on disk.
    pub fn edit(&mut self, file: &Path, text: Option<&str>) {
        let Some(text) = text else {
            self.is_stale = true;
            self.texts.remove(&identity(file));
            self.session.uncover(file);
            return;
        };
        // A space of RON's, with the size of a byte-order mark, keeps each place where it is.
        let text = text
            .strip_prefix('\u{feff}')
            .map_or(text.to_owned(), |rest| format!("\u{200e}{rest}"));
        self.is_stale |= self.baked_text(file) != Some(&text);
        self.session.lay_over(file, Some(text.clone().into_bytes()));
        self.texts.insert(identity(file), text);
    }

    /// A file's path from the asset root, or the one that its mod gives it.
    fn under_root(&self, file: &Path) -> Option<String> {
        self.session.sources().roots.name_of(&identity(file))
    }

    /// The text that the last bake has read from the file of a document or a constant.
    fn baked_text(&self, file: &Path) -> Option<&String> {
        let relative = self.under_root(file)?;
        let (name, catalog) = (ron_file(&relative)?, self.session.catalog());
        let source = match name.kind {
            DocumentKind::Constant => catalog.constants.named(name.asset)?.source(),
            _ => &self.session.sources()[catalog.listing.named(name.asset)?],
        };
        // A scene and a prefab may have one name by mistake.
        let is_its_text = source.is_readable && source.text.path.ends_with(&relative);
        is_its_text.then_some(&source.text.text)
    }

    /// Whether the last bake has found a file under the asset root.
    pub fn has_seen(&self, file: &Path) -> bool {
        let files = &self.session.sources().files;
        self.under_root(file)
            .is_some_and(|file| files.binary_search(&file).is_ok())
    }

    /// Whether something may have changed since the last bake.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Takes note that a file on disk may have changed.
    pub fn touch(&mut self) {
        self.is_stale = true;
    }

    /// Those of the whole project, as it is now.
    pub fn diagnostics(&mut self) -> &[Diagnostic] {
        if std::mem::take(&mut self.is_stale) {
            (self.diagnostics, self.inputs) = match self.session.bake() {
                Ok(baked) => (baked.warnings, baked.inputs),
                Err(error) => (error.diagnostics, error.inputs),
            };
        }
        &self.diagnostics
    }

    /// What the last bake has read.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// A first answer for one file, from that file alone. `None` if it takes a whole bake.
    pub fn diagnostics_of(&self, file: &Path) -> Option<Vec<Diagnostic>> {
        self.ask(file, |open, _| {
            self.session
                .diagnose_preview(&self.session.preview(open.id?, open.text, false))
        })?
    }

    fn ask<T>(&self, file: &Path, question: impl FnOnce(&Open<'_>, &Guide<'_>) -> T) -> Option<T> {
        let text = self.texts.get(&identity(file))?;
        let relative = self.under_root(file)?;
        let name = ron_file(&relative)?;
        let id = match name.kind {
            DocumentKind::Amend => self.amend_in(&relative),
            // The entries of data are no documents of their own to preview.
            DocumentKind::Data | DocumentKind::Constant => None,
            _ => self.session.catalog().listing.named(name.asset),
        };
        let open = Open {
            describer: Describer {
                session: &self.session,
                foreign: &self.foreign,
            },
            text,
            id,
            name: name.asset,
            is_scene: id
                .map_or(name.kind, |id| self.session.sources()[id].kind)
                .is_scene(),
        };
        let compiled = open.id.and_then(|id| self.session.compiled(id));
        let guide = Guide {
            session: &self.session,
            whole: match name.kind {
                _ if FileName::of_levels(&relative).is_some() => Expect::Levels,
                DocumentKind::Constant => Expect::Anything,
                DocumentKind::Data => Expect::Data,
                DocumentKind::Amend => Expect::Amend,
                _ => Expect::Document,
            },
            sketch: &Sketch::new(text),
            fragment: compiled.map(|(compiled, _)| &compiled.flattened().fragment),
        };
        Some(question(&open, &guide))
    }

    /// The prefab or the scene that the `Amend` in a file has become.
    fn amend_in(&self, file: &str) -> Option<DocumentId> {
        let sources = self.session.sources();
        let path = sources.roots.path_of(file);
        let is_it = |source: &Arc<Source>| {
            source.text.path == path && source.amends.is_some() && source.data.is_none()
        };
        sources.documents.iter().position(is_it).map(DocumentId::at)
    }

    /// Asks about what is at a byte, after a bake.
    fn ask_at<T: Send>(
        &mut self,
        file: &Path,
        at: usize,
        question: impl for<'a> FnOnce(&Open<'_>, &'a Analysis<'a>, Found<'a>) -> Option<T> + Send,
    ) -> Option<T> {
        self.diagnostics();
        self.session.with_deep_stack(|| {
            self.ask(file, |open, guide| {
                let analysis = Analysis::new(&self.session);
                let found = meaning::at(open, guide, &analysis, at)?;
                question(open, &analysis, found)
            })?
        })
    }

    pub fn complete(&self, file: &Path, at: usize) -> Vec<Completion> {
        self.ask(file, |open, guide| complete::complete(open, guide, at))
            .unwrap_or_default()
    }

    pub fn overview(&self, file: &Path) -> Overview {
        self.ask(file, |_, guide| overview::overview(guide))
            .unwrap_or_default()
    }

    /// Markdown, and the bytes that it is about.
    pub fn hover(&mut self, file: &Path, at: usize) -> Option<(String, Range<usize>)> {
        let answer = self.ask_at(file, at, |open, analysis, found| {
            Some((hover::hover(open, analysis, &found), found.range))
        });
        answer.filter(|(text, _)| !text.is_empty())
    }

    pub fn definitions(&mut self, file: &Path, at: usize) -> Vec<Location> {
        self.ask_at(file, at, |open, analysis, found| {
            Some(found.definitions(open, analysis, at))
        })
        .unwrap_or_default()
    }

    fn named(&mut self, file: &Path, at: usize) -> Option<Named> {
        self.ask_at(file, at, |open, analysis, found| {
            if let Meaning::Document(document) = found.meaning {
                let source = &analysis.sources[document];
                return Some(Named::Document(
                    if matches!(source.kind, DocumentKind::Model | DocumentKind::Data)
                        || is_from_levels(source)
                    {
                        source.name.clone()
                    } else {
                        display(&source.text.path)
                    },
                ));
            }
            let (tree, row, subject) = found.object(analysis, open.text, at)?;
            let (entry, object) = (tree.name.to_owned(), format!("@{}", tree.index(row)));
            Some(Named::Object {
                entry,
                object,
                subject,
            })
        })
    }

    /// The places that mean the object, the document or the component at a byte.
    pub fn references(&mut self, file: &Path, at: usize) -> Vec<Location> {
        let mentions = match self.named(file, at) {
            Some(Named::Object { entry, object, .. }) => {
                crate::mentions(&mut self.session, &entry, Some(&object))
            }
            Some(Named::Document(name)) => crate::mentions(&mut self.session, &name, None),
            None => return self.ask_at(file, at, uses_of_component).unwrap_or_default(),
        };
        let mentions = mentions.into_iter().flat_map(|(mentions, _)| mentions);
        Vec::from_iter(
            mentions
                .map(|mention| mention.location)
                .collect::<BTreeSet<_>>(),
        )
    }

    /// Plans a rename, and proves it safe. No file changes.
    pub fn rename(&mut self, file: &Path, at: usize, new: &str) -> Result<Renaming, Error> {
        let planned = match self.named(file, at) {
            Some(Named::Object {
                entry,
                object,
                subject,
            }) => crate::rename_object(&mut self.session, subject, &entry, &object, new),
            Some(Named::Document(name)) => crate::rename_file(&mut self.session, &name, new),
            None => Err(Diagnostic::new(
                Code::Rename,
                "only the name, key or id of an object, or a document, can be renamed",
            )
            .into()),
        };
        // The proof has baked other texts.
        self.is_stale = true;
        planned
    }

    /// The fixes for the diagnostics that touch some bytes.
    pub fn fixes(&mut self, file: &Path, wanted: Range<usize>) -> Vec<Fix> {
        self.diagnostics();
        let found = self.ask(file, |open, guide| {
            let (lines, mut found) = (Lines::new(open.text.to_owned()), Vec::new());
            for diagnostic in &self.diagnostics {
                let here = diagnostic
                    .location
                    .as_ref()
                    .filter(|it| identity(it.file.as_ref()) == identity(file));
                if let Some(range) = here.map(|location| lines.range_of(location))
                    && range.start <= wanted.end
                    && wanted.start <= range.end
                {
                    found.extend(fixes::fix(open, guide, diagnostic, range));
                }
            }
            found
        });
        found.unwrap_or_default()
    }
}

fn uses_of_component<'a>(
    _: &Open<'_>,
    analysis: &'a Analysis<'a>,
    found: Found<'a>,
) -> Option<Vec<Location>> {
    let Meaning::Rust(part) = found.meaning else {
        return None;
    };
    let mut locations = BTreeSet::new();
    for statement in analysis.trees().flat_map(|tree| tree.document.all()) {
        let lists = [Field::Components, Field::AddComponents]
            .into_iter()
            .filter_map(|field| statement.get(field));
        for node in lists.flat_map(|list| list.items()) {
            if analysis
                .types
                .named(node.name())
                .any(|it| it.ty.as_ref().is_ok_and(|&ty| ty == part.ty))
            {
                let mut keys = node.pairs().map(|(key, _)| key);
                let mention = if part.field.is_empty() {
                    Some(node)
                } else {
                    keys.find(|key| key.is_word(&part.field))
                };
                locations.extend(mention.map(|it| analysis.sources.locate(it.head())));
            }
        }
    }
    Some(locations.into_iter().collect())
}
