//! Gives documents and objects without an `id` one that keeps the GUIDs which they have today.

use scenebake_compiler::Error;
use scenebake_compiler::import::DocumentKind;
use scenebake_compiler::model::document::Field;
use scenebake_compiler::model::fragment::Seed;
use scenebake_compiler::session::Session;
use scenebake_core::format::REPEATED;
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;

use super::edits::Edits;
use super::verify::checked;
use super::{Renaming, refusal};
use crate::analysis::Analysis;
use crate::tree::Tree;

/// Pins some documents with the objects that they write, or with no names all documents that no
/// other program exports. All of a document are pinned at once, as an `id` on one object would
/// change the GUIDs of the namesakes after it.
pub fn pin(session: &mut Session, entries: &[String]) -> Result<Renaming, Error> {
    let pinning = checked(session, |analysis, _| {
        let mut edits = Edits::default();
        for entry in entries {
            pin_tree(analysis, analysis.entry(entry)?, &mut edits);
        }
        for tree in analysis.trees().filter(|_| entries.is_empty()) {
            let source = &analysis.sources[tree.fragment.document];
            if source.importer.exporter().is_none() && source.kind != DocumentKind::Model {
                pin_tree(analysis, tree, &mut edits);
            }
        }
        edits.into_renaming(analysis)
    })?;

    if let Some(change) = pinning.guids.first() {
        let message = format!(
            "the GUID of `{}` in `{}` would change, so nothing was changed",
            change.path, change.entry
        );
        return Err(refusal(message, None).into());
    }
    Ok(pinning)
}

fn pin_tree(analysis: &Analysis<'_>, tree: &Tree<'_>, edits: &mut Edits) {
    edits.pin_document(analysis, tree);
    let fragment = tree.fragment;
    for (row, guid) in fragment.rows().zip(tree.guids()) {
        // A prefab's root has the GUID of whatever places it.
        let is_root = row == Row::FIRST && !tree.is_scene;
        // A copy in a `Repeat` is known by its place there, and can have no `id`.
        let is_copy = |row| matches!(fragment.object(row).seed, Seed::Name(name, _) if name.starts_with(REPEATED));
        if matches!(fragment.object(row).seed, Seed::Name(..))
            && !is_root
            && !fragment.lineage(row).any(is_copy)
            && let Some(statement) = tree.statement_around(fragment.header(row).span)
        {
            edits.insert_field(statement.node(), Field::Id.name(), &guid.to_string());
        }
    }
}
