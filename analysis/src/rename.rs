//! Plans the rename of a name, a key, a label or a document, with all that meant it.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::display;
use scenebake_compiler::diagnostics::{Code, Span};
use scenebake_compiler::import::FileName;
use scenebake_compiler::input::files::identity;
use scenebake_compiler::model::document::{Field, Role, Statement};
use scenebake_compiler::model::lookups::Binding;
use scenebake_compiler::model::value::Target;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error, Location};
use scenebake_core::AssetPath;
use scenebake_core::index::Row;

use crate::analysis::{Analysis, Tree};
use crate::edits::{self, Edits, FileEdit};
use crate::late::Late;
use crate::pieces::{Meaning, pieces};
use crate::verify::checked;

/// What of an object is renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Name,
    Key,
    Label,
}

/// A rename that was checked, and is not written yet.
#[derive(Default)]
pub struct Renaming {
    pub edits: Vec<FileEdit>,
    pub moved: Option<(PathBuf, PathBuf)>,
    pub guids: Vec<GuidChange>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(serde::Serialize)]
pub struct GuidChange {
    pub entry: String,
    pub path: String,
    pub old: String,
    pub new: String,
}

impl Renaming {
    /// Changes all the files, or none.
    pub fn write(&self) -> Result<(), Error> {
        edits::write(&self.edits, self.moved.as_ref())
    }
}

pub(super) fn refusal(message: impl Into<String>, location: Option<Location>) -> Diagnostic {
    Diagnostic::new(Code::Rename, message).at(location)
}

/// Renames an object where that is stated, so a prefab's member changes in all its instances.
pub fn rename_object(
    session: &mut Session,
    subject: Subject,
    entry: &str,
    object: &str,
    new: &str,
) -> Result<Renaming, Error> {
    if new.trim().is_empty() {
        return Err(refusal("the new name is empty", None).into());
    }
    checked(session, |analysis, late| {
        let tree = analysis.entry(entry)?;
        let row = analysis.select(tree, object)?;
        let field = [Field::Name, Field::Key, Field::Id][subject as usize];
        let source = source_of(analysis, tree, row, field)
            .ok_or_else(|| refusal("the object has errors", None))?;
        let old = if subject == Subject::Key {
            tree.fragment.header(row).key
        } else {
            tree.fragment.header(row).name
        };
        ObjectRename {
            analysis,
            field,
            source,
            old,
            new: new.trim(),
        }
        .plan(late)
    })
}

/// Moves a prefab's or a scene's file.
pub fn rename_file(session: &mut Session, asset: &str, new: &str) -> Result<Renaming, Error> {
    checked(session, |analysis, _| {
        let (document, sources) = (analysis.document(asset)?, analysis.sources);
        let (source, mut edits) = (&sources[document], Edits::default());
        let name = FileName::parse(new).map_or(new, |file| file.asset);
        let old_file = display(
            source
                .text
                .path
                .strip_prefix(&sources.root)
                .unwrap_or(&source.text.path),
        );
        let file = format!("{name}{}", &old_file[source.name.len()..]);
        if AssetPath::new(&file).is_none()
            || file
                .split('/')
                .any(|it| it.is_empty() || scenebake_compiler::input::walk::is_ignored(it))
        {
            return Err(refusal(
                format!("`{name}` is no asset name: a visible path under the asset root, with `/`"),
                None,
            )
            .into());
        } else if analysis.catalog.listing.named(name).is_some() {
            return Err(refusal(format!("`{name}` exists already"), None).into());
        }
        let real = identity(&source.text.path);
        if source.text.path.is_symlink()
            || sources
                .documents
                .iter()
                .filter(|it| identity(&it.text.path) == real)
                .count()
                > 1
        {
            return Err(refusal(
                format!("`{old_file}` is a link, or a link leads to it, so it cannot be moved"),
                None,
            )
            .into());
        }
        for meanings in analysis.trees().map(|tree| &tree.meanings) {
            let named = meanings
                .documents
                .iter()
                .filter(|it| it.document == document)
                .map(|it| analysis.node(it.span));
            named
                .filter(|node| node.string().is_some())
                .for_each(|node| edits.set_string(node, name));
            // A glTF file's meshes follow its name by themselves.
            let is_own = |span: Span| {
                span.file == document
                    && source
                        .text
                        .region_at(span.start as usize)
                        .is_some_and(|it| !it.is_authored(span.start as usize))
            };
            let paths = meanings
                .files
                .iter()
                .filter(|(span, path)| *path == old_file && !is_own(*span));
            paths.for_each(|&(span, _)| edits.set_string(analysis.node(span), &file));
        }
        let (from, to) = (source.text.path.clone(), sources.root.join(&file));
        let mut renaming = edits.into_renaming(analysis)?;
        if source.importer.has_companions(&file) && from.parent() != to.parent() {
            let message = "the buffers and images that this file names stay in its old folder";
            renaming.warnings.push(
                Diagnostic::in_file(Code::RenameEffect, &from, message).hint("move them too"),
            );
        }
        Ok(Renaming {
            moved: Some((from, to)),
            ..renaming
        })
    })
}

/// The outermost statement of a row that states a field, or the one that makes or places the object. A key that a prefab
/// states, and a label that a variant inherits, are changed where they are stated.
fn source_of<'a>(
    analysis: &Analysis<'a>,
    tree: &Tree<'a>,
    row: Row,
    field: Field,
) -> Option<Statement<'a>> {
    let is_inherited = field == Field::Key && !tree.fragment.header(row).key.is_empty()
        || field == Field::Id && tree.id(row).is_some();
    analysis
        .statements(tree, row)
        .find(|it| it.get(field).is_some() || it.written.role == Role::Object && !is_inherited)
}

struct ObjectRename<'s, 'a> {
    analysis: &'s Analysis<'a>,
    field: Field,
    /// Where the new value is stated.
    source: Statement<'a>,
    /// The object's key if that changes, and else its name.
    old: &'a str,
    new: &'s str,
}

impl<'a> ObjectRename<'_, 'a> {
    fn changes(&self, tree: &Tree<'a>, meaning: &Meaning) -> bool {
        match (meaning, self.field) {
            (Meaning::Id(span), Field::Id) => self
                .source
                .get(Field::Id)
                .is_some_and(|id| id.span() == *span),
            (&Meaning::Name(row), Field::Name) | (&Meaning::Key(row), Field::Key) => {
                let is_source = |it: Statement<'a>| it.node().span() == self.source.node().span();
                let mut statements = self.analysis.statements(tree, row);
                statements
                    .find(|&it| is_source(it) || it.get(self.field).is_some())
                    .is_some_and(is_source)
            }
            _ => false,
        }
    }

    fn plan(&self, late: &Late<'_, 'a>) -> Result<Renaming, Error> {
        let (analysis, mut edits) = (self.analysis, Edits::default());
        match self.source.get(self.field) {
            Some(node) => edits.set_string(node, self.new),
            None => edits.insert_field(self.source.node(), self.field.name(), self.new),
        }
        let bound = analysis
            .trees()
            .flat_map(|tree| tree.meanings.bindings.iter().copied());
        let mut meant = HashMap::<Span, HashSet<Option<usize>>>::default();
        for binding in bound.chain(late.bindings().flat_map(|it| late.foresee(it))) {
            let changed = pieces(analysis, &binding)
                .into_iter()
                .filter(|it| self.changes(&analysis[binding.tree], &it.1));
            changed.for_each(|(piece, _)| {
                _ = meant
                    .entry(binding.reference.span)
                    .or_default()
                    .insert(piece)
            });
        }
        for (&span, pieces) in &meant {
            let node = analysis.node(span);
            edits.set_string(
                node,
                &self.respell(
                    &node
                        .only_item()
                        .unwrap_or(node)
                        .string()
                        .unwrap_or_default(),
                    pieces,
                ),
            );
        }
        for (tree, node) in analysis
            .trees()
            .flat_map(|tree| tree.extern_keys().map(move |node| (tree, node)))
        {
            let key = node.string().unwrap_or_default();
            if late
                .hosts(tree.fragment.document, key.trim())
                .into_iter()
                .any(|host| self.changes_key(&analysis[host], key.trim()))
            {
                edits.set_string(node, self.new);
            }
        }
        let unsure = late.open.iter().filter(|(it, is_spawned)| {
            self.is_unsure(
                late,
                it,
                *is_spawned,
                meant.contains_key(&it.reference.span),
            )
        });
        let warn = |span| {
            Diagnostic::new(
                Code::RenameEffect,
                "when the game binds this, it may find something else after the rename",
            )
            .at(Some(analysis.sources.locate(span)))
        };
        let mut renaming = edits.into_renaming(analysis)?;
        renaming
            .warnings
            .extend(unsure.map(|it| warn(it.0.reference.span)));
        Ok(renaming)
    }

    fn changes_key(&self, tree: &Tree<'a>, key: &str) -> bool {
        tree.fragment
            .keys
            .get(key)
            .is_some_and(|&row| self.changes(tree, &Meaning::Key(row)))
    }

    /// Whether the rename may matter to an open reference in a way that no bake can check.
    fn is_unsure(
        &self,
        late: &Late<'_, 'a>,
        open: &Binding<'a>,
        is_spawned: bool,
        is_rewritten: bool,
    ) -> bool {
        let (path, is_either) = (open.reference.path(), |text: &str| {
            !text.is_empty() && [self.old, self.new].contains(&text.trim())
        });
        match self.field {
            Field::Key if path.and_then(|it| it.key).is_some_and(is_either) => {
                let keeps_old = |tree: &Tree<'a>| {
                    tree.fragment.keys.contains_key(self.old) && !self.changes_key(tree, self.old)
                };
                !is_rewritten || self.analysis.trees().any(keeps_old)
            }
            Field::Name if is_spawned => {
                let has_name = path.map_or(is_either(open.reference.text), |it| {
                    it.names.split('/').chain(it.ancestor).any(is_either)
                });
                let is_foreseen = |all: Vec<Binding<'a>>| {
                    !all.is_empty() && all.iter().all(|it| !matches!(it.target, Target::Open))
                };
                has_name && !is_foreseen(late.foresee(*open))
            }
            _ => false,
        }
    }

    fn respell(&self, text: &str, pieces: &HashSet<Option<usize>>) -> String {
        let respell = |(number, piece): (usize, &str)| {
            let prefix = ["G:", "P:"]
                .into_iter()
                .find(|it| self.field != Field::Id && piece.trim_start().starts_with(it));
            if pieces.contains(&Some(number)) {
                format!("{}{}", prefix.unwrap_or(""), self.new)
            } else {
                piece.to_owned()
            }
        };
        if pieces.contains(&None) {
            self.new.to_owned()
        } else {
            text.split('/')
                .enumerate()
                .map(respell)
                .collect::<Vec<_>>()
                .join("/")
        }
    }
}
