//! Carries the move of a file into the `Levels` files, which stand for the editors' own.

use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::{DocumentId, Span};
use scenebake_compiler::syntax::Node;

use super::FileEdit;
use super::edits::Edits;
use crate::analysis::Analysis;
use crate::levels::{LevelsFile, is_from_levels, mentions_of, says};
use crate::quoted;

/// Whether the importer has made a name from a `Levels` file, rather than from a field in the editor.
pub(super) fn comes_from_levels_file(analysis: &Analysis<'_>, span: Span) -> bool {
    let source = &analysis.sources[span.file];
    let region = source.text.region_at(span.start as usize);
    is_from_levels(source) && region.is_some_and(|region| region.property.is_none())
}

/// Has a `Levels` file state its present name as its `id`, so that its GUIDs stay when it moves.
pub(super) fn pin(file: &LevelsFile<'_>, name: &str) -> Result<Option<FileEdit>, Error> {
    let mut edits = Edits::default();
    if let Some(syntax) = file.syntax()
        && syntax.node(0).field("id").is_none()
    {
        edits.insert_field(syntax.node(0), "id", name);
    }
    edits.into_edit_of(file)
}

/// The edits that have all levels place a prefab under its new name.
pub(super) fn follow_prefab(
    analysis: &Analysis<'_>,
    prefab: DocumentId,
    new: &str,
) -> Result<Vec<FileEdit>, Error> {
    let old = &analysis.sources[prefab].name;
    let mut all = Vec::new();
    for file in LevelsFile::all(analysis) {
        let Some(syntax) = file.syntax() else {
            continue;
        };
        let levels = syntax.node(0);
        let mut edits = Edits::default();
        for mention in mentions_of(levels, old) {
            edits.set_string(mention, new);
        }
        // A type that has a prefab's name needs no entry, until the prefab has another name.
        let prefabs = levels.field("prefabs");
        let mut entries = prefabs.into_iter().flat_map(Node::pairs);
        if !entries.any(|(key, _)| says(key, old)) && is_used_as_type(analysis, &file, prefab) {
            let entry = format!("{}: {}", quoted(old), quoted(new));
            match prefabs {
                Some(map) => edits.insert_item(map, &entry),
                None => edits.insert_item(levels, &format!("prefabs: {{{entry}}}")),
            }
        }
        all.extend(edits.into_edit_of(&file)?);
    }
    Ok(all)
}

/// Whether the levels of a file place a prefab, and one of the editor's files has its name in quotes.
/// That text may be something else than a type, which costs only a needless entry.
fn is_used_as_type(analysis: &Analysis<'_>, file: &LevelsFile<'_>, prefab: DocumentId) -> bool {
    let places_it = |&scene: &DocumentId| {
        let mut named = analysis
            .tree(scene)
            .into_iter()
            .flat_map(|it| &it.meanings.documents);
        named.any(|named| named.document == prefab)
    };
    let Some(scene) = file.scenes(analysis).into_iter().find(places_it) else {
        return false;
    };
    let wanted = quoted(&analysis.sources[prefab].name);
    let session = analysis.session;
    for path in analysis.sources.files_of(scene) {
        if path != file.text.path
            && let Ok(bytes) = session.files().read(&path, session.config().limits())
            && let Ok(text) = String::from_utf8(bytes)
            // Tiled's JSON escapes each slash.
            && text.replace("\\/", "/").contains(&wanted)
        {
            return true;
        }
    }
    false
}
