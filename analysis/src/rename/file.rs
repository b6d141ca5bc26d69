//! Plans the move of a document's file.

use scenebake_compiler::diagnostics::{DocumentId, Span, display};
use scenebake_compiler::import::DocumentKind;
use scenebake_compiler::import::FileName;
use scenebake_compiler::import::source::Source;
use scenebake_compiler::input::files::identity;
use scenebake_compiler::input::walk::is_ignored;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Code, Diagnostic, Error};
use scenebake_core::AssetPath;

use super::edits::Edits;
use super::verify::checked;
use super::{Renaming, refusal};
use crate::analysis::Analysis;

/// Moves the file of a prefab, a scene or a constant.
pub fn rename_file(session: &mut Session, asset: &str, new: &str) -> Result<Renaming, Error> {
    checked(session, |analysis, _| {
        FileRename::new(analysis, asset, new)?.plan()
    })
}

struct FileRename<'s, 'a> {
    analysis: &'s Analysis<'a>,
    document: DocumentId,
    source: &'a Source,
    /// The new asset name.
    name: &'s str,
    /// Both are relative to the asset root.
    old_file: String,
    new_file: String,
}

impl<'s, 'a> FileRename<'s, 'a> {
    /// `new` is an asset name, or a file's.
    fn new(analysis: &'s Analysis<'a>, asset: &str, new: &'s str) -> Result<Self, Error> {
        let document = analysis.document_or_constant(asset)?;
        let source = &analysis.sources[document];
        if source.site.is_some() {
            return Err(refusal("a `With` has no file of its own", None).into());
        }
        if source.kind == DocumentKind::Model {
            let why =
                "a model is not renamed here: move its file, and the bake lists what names it";
            return Err(refusal(why, None).into());
        }
        let name = FileName::parse(new)
            .or_else(|| FileName::of_constant(new))
            .map_or(new, |file| file.asset);
        let relative = source.text.path.strip_prefix(&analysis.sources.root);
        let old_file = display(relative.expect("a document is under the asset root"));
        let extensions = &old_file[source.name.len()..];
        let new_file = format!("{name}{extensions}");
        Ok(Self {
            analysis,
            document,
            source,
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
        let from = self.source.text.path.clone();
        let to = self.analysis.sources.root.join(&self.new_file);
        if self.source.importer.has_companions(&self.new_file) && from.parent() != to.parent() {
            let message = "the buffers and images that this file names stay in its old folder";
            let warning = Diagnostic::in_file(Code::RenameEffect, &from, message);
            renaming.warnings.push(warning.hint("move them too"));
        }
        renaming.moved = Some((from, to));
        Ok(renaming)
    }

    fn obstacle(&self) -> Option<String> {
        let Self { name, old_file, .. } = self;
        if !is_visible_asset(&self.new_file) {
            return Some(format!(
                "`{name}` is no asset name: a visible path under the asset root, with `/`"
            ));
        }
        let catalog = self.analysis.catalog;
        let is_taken = match catalog.constants.get(self.document) {
            Some(_) => catalog.constants.named(name).is_some(),
            None => catalog.listing.named(name).is_some(),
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
                .filter(|other| other.site.is_none() && identity(&other.text.path) == real)
                .count()
                > 1
    }

    fn edits(&self) -> Edits {
        let mut edits = Edits::default();
        // Saves find the document by that from now on, and its objects keep their GUIDs.
        if let Some(tree) = self.analysis.tree(self.document) {
            edits.pin_document(self.analysis, tree);
        }
        for (_, span) in self.analysis.uses_of(self.document) {
            edits.set_string(self.analysis.node(span), self.name);
        }
        for tree in self.analysis.trees() {
            for named in &tree.meanings.documents {
                if named.document != self.document {
                    continue;
                }
                // What names the document by its id needs no change.
                let node = self.analysis.node(named.span);
                if node.string().is_some() {
                    edits.set_string(node, self.name);
                }
            }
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
        if span.file != self.document {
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
