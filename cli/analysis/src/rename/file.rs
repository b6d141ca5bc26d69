//! Plans the move of a document's file, or a new name for a row of a table.

use scenebake_compiler::diagnostics::{DocumentId, Span, display};
use scenebake_compiler::import::DocumentKind;
use scenebake_compiler::import::FileName;
use scenebake_compiler::import::source::Source;
use scenebake_compiler::input::files::identity;
use scenebake_compiler::input::unicode::composed;
use scenebake_compiler::input::walk::is_ignored;
use scenebake_compiler::session::Session;
use scenebake_compiler::syntax::Node;
use scenebake_compiler::{Code, Diagnostic, Error};
use scenebake_core::AssetPath;

use super::edits::Edits;
use super::verify::checked;
use super::{FileEdit, Renaming, levels, refusal};
use crate::analysis::Analysis;
use crate::levels::{LevelsFile, is_from_levels};
use crate::ron_file;

/// Moves the file of a prefab, a scene, data, levels or a constant, or renames a row of a table.
pub fn rename_file(session: &mut Session, asset: &str, new: &str) -> Result<Renaming, Error> {
    checked(session, |analysis, _| match row_named(analysis, asset) {
        Some((document, row)) => rename_row(analysis, document, row, [asset, new]),
        None => FileRename::new(analysis, asset, new)?.plan(),
    })
}

/// The document and the node of the row with a name, in a table of data or of constants.
fn row_named(analysis: &Analysis<'_>, name: &str) -> Option<(DocumentId, u32)> {
    let Some(document) = analysis.catalog.listing.named(name) else {
        let constant = analysis
            .catalog
            .constants
            .named(name)
            .filter(|constant| constant.is_row())?;
        return Some((constant.id, constant.node()));
    };
    let part = analysis.sources[document]
        .data
        .as_ref()
        .filter(|part| part.is_row())?;
    analysis.tree(document).map(|_| (document, part.node))
}

fn rename_row(
    analysis: &Analysis<'_>,
    document: DocumentId,
    row: u32,
    [old, new]: [&str; 2],
) -> Result<Renaming, Error> {
    let source = &analysis.sources[document];
    let table = source
        .data
        .as_ref()
        .map_or(&*source.name, |part| part.file_of(source));
    let Some(key) = new
        .strip_prefix(table)
        .and_then(|rest| rest.strip_prefix('/'))
    else {
        return Err(refusal(
            format!("a row stays in its table, so its name starts with `{table}/`"),
            None,
        )
        .into());
    };
    let mut edits = Edits::default();
    // A key is the node before its value.
    edits.set_string(
        analysis
            .node(Span {
                file: document,
                start: 0,
                end: 0,
            })
            .syntax
            .node(row - 1),
        key,
    );
    follow_name(&mut edits, analysis, &[document], &|name| {
        (name == old).then(|| new.to_owned())
    });
    edits.into_renaming(analysis)
}

/// Pins some documents, which are in order, and rewrites what names them. `renamed` gives each name that changes its new one.
fn follow_name(
    edits: &mut Edits,
    analysis: &Analysis<'_>,
    documents: &[DocumentId],
    renamed: &dyn Fn(&str) -> Option<String>,
) {
    // Saves find a document by its id from now on, and its objects keep their GUIDs.
    for tree in documents
        .iter()
        .filter_map(|&document| analysis.tree(document))
    {
        edits.pin_document(analysis, tree);
    }
    for (_, span) in analysis.uses_of(documents[0]) {
        let node = analysis.node(span);
        if let Some(name) = node
            .only_item()
            .and_then(Node::string)
            .and_then(|name| renamed(&composed(&name)))
        {
            edits.set_string(node, &name);
        }
    }
    for named in analysis.trees().flat_map(|tree| &tree.meanings.documents) {
        // What names a document by its id needs no change.
        if documents.binary_search(&named.document).is_ok()
            && analysis.node(named.span).string().is_some()
            && !levels::comes_from_levels_file(analysis, named.span)
            && let Some(name) = renamed(&analysis.sources[named.document].name)
        {
            edits.set_string(analysis.node(named.span), &name);
        }
    }
}

struct FileRename<'s, 'a> {
    analysis: &'s Analysis<'a>,
    /// Several, if the file is a table of data or names levels.
    documents: Vec<DocumentId>,
    /// The file itself, if it names levels.
    levels: Option<LevelsFile<'a>>,
    source: &'a Source,
    /// The asset name of the file.
    old_name: &'a str,
    /// The new one.
    name: &'s str,
    /// Both are relative to the asset root.
    old_file: String,
    new_file: String,
}

impl<'s, 'a> FileRename<'s, 'a> {
    /// `new` is an asset name, or a file's.
    fn new(analysis: &'s Analysis<'a>, asset: &str, new: &'s str) -> Result<Self, Error> {
        let file = analysis.under_root(asset);
        let rows = Vec::from_iter(
            analysis.entries_of_table(FileName::parse(&file).map_or(asset, |file| file.asset)),
        );
        let mut documents = match analysis.document_or_constant(asset) {
            Err(_) if !rows.is_empty() => rows,
            found => vec![found?],
        };
        let source = &analysis.sources[documents[0]];
        let old_name = source
            .data
            .as_ref()
            .map_or(&*source.name, |part| part.file_of(source));
        if source.site.is_some() {
            return Err(refusal("a `With` has no file of its own", None).into());
        }
        if analysis.session.config().has_mods() {
            return Err(refusal(
                "files are not renamed in a project with mods, as other mods may name them",
                None,
            )
            .into());
        }
        if source.kind == DocumentKind::Model {
            let why =
                "a model is not renamed here: move its file, and the bake lists what names it";
            return Err(refusal(why, None).into());
        }
        if is_from_levels(source) && source.kind.is_scene() {
            let why =
                "a level has its name from LDtk or from its map's file, so it is not renamed here";
            let hint = "to change the start of its name, rename the `.levels.ron` file";
            return Err(refusal(why, None).hint(hint).into());
        }
        let mut all_levels = LevelsFile::all(analysis).into_iter();
        let levels = all_levels.find(|file| file.text.path == source.text.path);
        documents.extend(levels.iter().flat_map(|file| file.scenes(analysis)));
        let name = FileName::parse(new)
            .or_else(|| ron_file(new))
            .map_or(new, |file| file.asset);
        let relative = source
            .text
            .path
            .strip_prefix(&analysis.sources.roots.assets);
        let old_file = display(relative.expect("a document is under the asset root"));
        let extensions = &old_file[old_name.len()..];
        let new_file = format!("{name}{extensions}");
        Ok(Self {
            analysis,
            documents,
            levels,
            source,
            old_name,
            name,
            old_file,
            new_file,
        })
    }

    fn plan(&self) -> Result<Renaming, Error> {
        if let Some(why) = self.obstacle() {
            return Err(refusal(why, None).into());
        }
        let mut renaming = self.edits().into_renaming(self.analysis)?;
        renaming.edits.extend(self.edits_of_levels_files()?);
        let from = self.source.text.path.clone();
        let to = self.analysis.sources.roots.assets.join(&self.new_file);
        if self.source.importer.has_companions(&self.new_file) && from.parent() != to.parent() {
            let message = "the buffers and images that this file names stay in its old folder";
            let warning = Diagnostic::in_file(Code::RenameEffect, &from, message);
            renaming.warnings.push(warning.hint("move them too"));
        }
        renaming.moved = Some((from, to));
        Ok(renaming)
    }

    fn edits_of_levels_files(&self) -> Result<Vec<FileEdit>, Error> {
        match (&self.levels, self.source.kind) {
            (Some(file), _) => Ok(Vec::from_iter(levels::pin(file, self.old_name)?)),
            (None, DocumentKind::Constant | DocumentKind::Data) => Ok(Vec::new()),
            (None, _) => levels::follow_prefab(self.analysis, self.documents[0], self.name),
        }
    }

    fn obstacle(&self) -> Option<String> {
        let Self { name, old_file, .. } = self;
        if !is_visible_asset(&self.new_file) {
            return Some(format!(
                "`{name}` is no asset name: a visible path under the asset root, with `/`"
            ));
        }
        let catalog = self.analysis.catalog;
        let is_taken = match catalog.constants.get(self.documents[0]) {
            Some(_) => catalog.constants.named(name).is_some(),
            None => {
                catalog.listing.named(name).is_some() || catalog.listing.has_file(&self.new_file)
            }
        };
        if is_taken {
            return Some(format!("`{name}` exists already"));
        }
        if self.is_linked() {
            return Some(format!(
                "`{old_file}` is a link, or a link leads to it, so it cannot be moved"
            ));
        }
        None
    }

    fn is_linked(&self) -> bool {
        let path = &self.source.text.path;
        let real = identity(path);
        let sources = self.analysis.sources;
        let all = sources.documents.iter().chain(&sources.constants);
        path.is_symlink()
            || all
                .into_iter()
                .any(|other| other.text.path != *path && identity(&other.text.path) == real)
    }

    fn edits(&self) -> Edits {
        let mut edits = Edits::default();
        let renamed = |name: &str| {
            Some(format!(
                "{}{}",
                self.name,
                name.strip_prefix(self.old_name)?
            ))
        };
        follow_name(&mut edits, self.analysis, &self.documents, &renamed);
        for tree in self.analysis.trees() {
            for &(span, path) in &tree.meanings.files {
                if path == self.old_file && !self.follows_by_itself(span) {
                    let node = self.analysis.node(span);
                    let written = node
                        .argument_of("AssetPath")
                        .unwrap_or(node)
                        .string()
                        .unwrap_or_default();
                    let label = written.strip_prefix(path).unwrap_or_default();
                    edits.set_string(node, &format!("{}{label}", self.new_file));
                }
            }
        }
        edits
    }

    /// The importer writes a glTF file's own name into the paths of its meshes.
    fn follows_by_itself(&self, span: Span) -> bool {
        if span.file != self.documents[0] {
            return false;
        }
        let start = span.start as usize;
        let region = self.source.text.region_at(start);
        region.is_some_and(|region| !region.is_authored(start))
    }
}

fn is_visible_asset(file: &str) -> bool {
    let mut names = file.split('/');
    AssetPath::new(file).is_some() && names.all(|name| !name.is_empty() && !is_ignored(name))
}
