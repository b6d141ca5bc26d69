//! Puts a planned rename into the form of edit that the client can carry out.

use scenebake_analysis::{FileEdit, Renaming};
use scenebake_compiler::input::files::identity;

use super::abilities::Abilities;
use super::texts::Texts;

/// The error says why the client cannot do it.
pub fn workspace_edit(
    texts: &Texts,
    client: Abilities,
    renaming: &Renaming,
) -> Result<lsp::WorkspaceEdit, String> {
    if renaming.moved.is_some() && !client.moves_files {
        return Err("this editor cannot move files, so use `scenebake rename file`".to_owned());
    }
    let mut files = Vec::new();
    for edit in &renaming.edits {
        let file = identity(&edit.path);
        let version = texts.version(&file);
        files.push((texts.uri(&file), version, text_edits(texts, edit)?));
    }
    if !client.versioned_edits {
        let changes = files.into_iter().map(|(uri, _, edits)| (uri.into(), edits));
        return Ok(lsp::WorkspaceEdit {
            changes: Some(changes.collect()),
            ..Default::default()
        });
    }

    // A client stops at a text whose version is out of date. With the open texts first, it has not
    // changed any file on disk by then.
    files.sort_by_key(|(_, version, _)| version.is_none());
    let mut changes = Vec::new();
    for (uri, version, edits) in files {
        let document = lsp::TextDocumentIdentifier::new(uri.into());
        let document = lsp::OptionalVersionedTextDocumentIdentifier::new(version, document);
        let edits = edits.into_iter().map(Into::into).collect();
        changes.push(lsp::TextDocumentEdit::new(document, edits).into());
    }
    if let Some((from, to)) = &renaming.moved {
        let [from, to] = [from, to].map(|path| texts.uri(&identity(path)).into());
        changes.push(lsp::RenameFile::new(from, to, None, None).into());
    }
    Ok(lsp::WorkspaceEdit {
        document_changes: Some(changes),
        ..Default::default()
    })
}

fn text_edits(texts: &Texts, edit: &FileEdit) -> Result<Vec<lsp::TextEdit>, String> {
    if edit.path.extension().is_none_or(|it| it != "ron") {
        return Err(format!(
            "this would change `{}`, which only `scenebake rename` can",
            edit.path.display()
        ));
    }
    let lines = texts.lines(&identity(&edit.path));
    let [_, new] = &edit.texts;
    if lines.text().starts_with('\u{feff}') {
        // The editor has baked the byte-order mark as a space.
        return Ok(lines.edits_to(&new.replacen('\u{200e}', "\u{feff}", 1)));
    }
    Ok(lines.edits_to(new))
}
