//! Plans the rename of a name, a key, a label or a document, with all that meant it.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use scenebake::AssetPath;

use super::analysis::{Analysis, Tree};
use super::edits::{self, Edits, FileEdit};
use super::pieces::{Meaning, pieces};
use super::verify::checked;
use crate::diagnostics::{Code, Span};
use crate::document::{Field, Object, Role};
use crate::sources::{display, document_name};
use crate::{Config, Diagnostic, Error, Location};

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
    Diagnostic { location, ..Diagnostic::new(Code::Rename, message) }
}

/// Renames an object where that is stated, so a prefab's member changes in all its instances.
pub fn rename_object(
    config: &Config,
    subject: Subject,
    entry: &str,
    object: &str,
    new: &str,
) -> Result<Renaming, Error> {
    if new.trim().is_empty() {
        return Err(refusal("the new name is empty", None).into());
    }
    checked(config, |analysis| {
        let tree = analysis.entry(entry)?;
        let row = analysis.select(tree, object)?;
        let field = [Field::Name, Field::Key, Field::Id][subject as usize];
        let source = source_of(analysis, tree, row, field).ok_or_else(|| refusal("the object has errors", None))?;
        ObjectRename { analysis, field, source, new: new.trim() }.plan()
    })
}

/// Moves a prefab's or a scene's file.
pub fn rename_file(config: &Config, asset: &str, new: &str) -> Result<Renaming, Error> {
    checked(config, |analysis| {
        let (document, sources) = (analysis.document(asset)?, analysis.context.sources);
        let (source, mut edits) = (&sources[document], Edits::default());
        let name = document_name(new).map_or(new, |(name, _)| name);
        let old_file = display(source.text.path.strip_prefix(&sources.root).unwrap_or(&source.text.path));
        let file = format!("{name}{}", &old_file[source.name.len()..]);
        if AssetPath::new(&file).is_none() || file.split('/').any(|it| it.is_empty() || crate::sources::is_ignored(it))
        {
            return Err(refusal(
                format!("`{name}` is no asset name: a visible path under the asset root, with `/`"),
                None,
            )
            .into());
        } else if sources.find(name).is_some() {
            return Err(refusal(format!("`{name}` exists already"), None).into());
        }
        for trail in analysis.trees().map(|tree| &tree.trail) {
            let named = trail.documents.iter().filter(|it| it.1 == document).map(|it| analysis.node(it.0));
            named.filter(|node| node.string().is_some()).for_each(|node| edits.set_string(node, name));
            // A glTF file's meshes follow its name by themselves.
            let is_own = |span: Span| {
                span.file == document
                    && source.text.region_at(span.start as usize).is_some_and(|it| !it.is_authored(span.start as usize))
            };
            let paths = trail.files.iter().filter(|(span, path)| *path == old_file && !is_own(*span));
            paths.for_each(|&(span, _)| edits.set_string(analysis.node(span), &file));
        }
        let (from, to) = (source.text.path.clone(), sources.root.join(&file));
        let mut renaming = edits.into_renaming(analysis.context)?;
        if file.ends_with(".gltf") && from.parent() != to.parent() {
            let message = "the buffers and images that this file names stay in its old folder";
            renaming.warnings.push(Diagnostic::in_file(Code::RenameEffect, &from, message).hint("move them too"));
        }
        Ok(Renaming { moved: Some((from, to)), ..renaming })
    })
}

/// The outermost statement of a row that states a field, or else the one that makes or places the object.
fn source_of<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>, row: u32, field: Field) -> Option<Object<'a>> {
    analysis.statements(tree, row).find(|it| it.get(field).is_some() || it.written.role == Role::Object)
}

struct ObjectRename<'s, 'a> {
    analysis: &'s Analysis<'a>,
    field: Field,
    /// Where the new value is stated.
    source: Object<'a>,
    new: &'s str,
}

impl<'a> ObjectRename<'_, 'a> {
    fn changes(&self, tree: &Tree<'a>, meaning: &Meaning) -> bool {
        match (meaning, self.field) {
            (Meaning::Id(span), Field::Id) => self.source.get(Field::Id).is_some_and(|id| id.span() == *span),
            (&Meaning::Name(row), Field::Name) | (&Meaning::Key(row), Field::Key) => {
                let is_source = |it: Object<'a>| it.node().span() == self.source.node().span();
                let mut statements = self.analysis.statements(tree, row);
                statements.find(|&it| is_source(it) || it.get(self.field).is_some()).is_some_and(is_source)
            }
            _ => false,
        }
    }

    fn plan(&self) -> Result<Renaming, Error> {
        let (analysis, mut edits) = (self.analysis, Edits::default());
        let stated = self.source.get(self.field);
        match stated {
            Some(node) => edits.set_string(node, self.new),
            None => edits.insert_field(self.source.node(), self.field.name(), self.new),
        }
        let late = analysis.late_bindings();
        let bound = analysis.trees().flat_map(|tree| tree.trail.bindings.iter().copied());
        let mut meant = HashMap::<Span, HashSet<Option<usize>>>::default();
        for binding in bound.chain(late.iter().flat_map(|&it| analysis.foresee(it))) {
            let changed =
                pieces(analysis, &binding).into_iter().filter(|it| self.changes(&analysis[binding.tree], &it.1));
            changed.for_each(|(piece, _)| _ = meant.entry(binding.link.span).or_default().insert(piece));
        }
        for (&span, pieces) in &meant {
            let node = analysis.node(span);
            edits.set_string(
                node,
                &self.respell(&node.only_item().unwrap_or(node).string().unwrap_or_default(), pieces),
            );
        }
        for (tree, node) in analysis.trees().flat_map(|tree| tree.extern_keys().map(move |node| (tree, node))) {
            let key = node.string().unwrap_or_default();
            let is_renamed = |host: &Tree<'a>| self.changes(host, &Meaning::Key(host.fragment.keys[key.trim()]));
            if analysis.hosts(tree, key.trim()).into_iter().any(is_renamed) {
                edits.set_string(node, self.new);
            }
        }
        let old = stated.and_then(|node| node.string()).filter(|_| self.field == Field::Name).unwrap_or_default();
        let may_mean_it =
            |text: &str| text.split('/').any(|it| it.trim().trim_start_matches("P:").trim() == old.trim());
        let unsure =
            late.iter().filter(|&&it| !old.is_empty() && may_mean_it(it.link.text) && analysis.foresee(it).is_empty());
        let warn = |span| Diagnostic {
            location: Some(analysis.context.sources.locate(span)),
            ..Diagnostic::new(Code::RenameEffect, format!("this is bound only in the game, and still says `{old}`"))
        };
        let mut renaming = edits.into_renaming(analysis.context)?;
        renaming.warnings.extend(unsure.map(|it| warn(it.link.span)));
        Ok(renaming)
    }

    fn respell(&self, text: &str, pieces: &HashSet<Option<usize>>) -> String {
        let respell = |(number, piece): (usize, &str)| {
            let prefix =
                ["G:", "P:"].into_iter().find(|it| self.field != Field::Id && piece.trim_start().starts_with(it));
            if pieces.contains(&Some(number)) {
                format!("{}{}", prefix.unwrap_or(""), self.new)
            } else {
                piece.to_owned()
            }
        };
        if pieces.contains(&None) {
            self.new.to_owned()
        } else {
            text.split('/').enumerate().map(respell).collect::<Vec<_>>().join("/")
        }
    }
}
