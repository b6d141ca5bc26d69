//! Puts each request to the project's editor, and its answer into the protocol's words.

use std::ops::Range;
use std::path::Path;

use lsp_server::ErrorCode;
use scenebake_analysis::editor::{Completion, Fix, Sort, Symbol, plain};
use scenebake_analysis::{Renaming, formatted};
use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::text::SourceText;
use scenebake_compiler::input::files::identity;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::places::{Lines, path_of, uri_of};
use super::workspace::Workspace;

pub type Answer<T = Json> = Result<T, (ErrorCode, String)>;

pub fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::Incremental),
        save: Some(true.into()),
        ..Default::default()
    };
    let completion = lsp::CompletionOptions {
        trigger_characters: Some("\"/([{#:".chars().map(String::from).collect()),
        ..Default::default()
    };
    let actions = lsp::CodeActionOptions {
        code_action_kinds: Some(vec![lsp::CodeActionKind::QuickFix]),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(completion),
        hover_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(true.into()),
        document_symbol_provider: Some(true.into()),
        color_provider: Some(true.into()),
        document_formatting_provider: Some(true.into()),
        code_action_provider: Some(actions.into()),
        ..Default::default()
    }
}

const METHODS: [&str; 10] = [
    "completion",
    "hover",
    "definition",
    "references",
    "rename",
    "documentSymbol",
    "documentColor",
    "colorPresentation",
    "formatting",
    "codeAction",
];

/// `client` is what it has said that it can do.
pub fn answer(workspace: &mut Workspace<'_>, client: &Json, method: &str, params: &Json) -> Answer {
    let method = short_name(method)?;
    let uri: String = parameter(&params["textDocument"], "uri")?;
    let file = identity(&path_of(&uri).unwrap_or_default());
    let Some(text) = workspace.open.get(&file).map(|open| open.text.clone()) else {
        return Ok(Json::Null);
    };
    let lines = Lines::new(&text);
    let at = parameter(params, "position").map(|position| lines.offset(position));
    if method == "formatting" {
        return Ok(json!(format(&file, &text, &lines)));
    }
    let Some(editor) = workspace.editor(&file) else {
        return Ok(Json::Null);
    };
    Ok(match method {
        "completion" => json!(completions(&editor.complete(&file, at?), client, &lines)),
        "hover" => json!(
            editor
                .hover(&file, at?)
                .map(|(text, range)| lsp::Hover::new(
                    markdown(&text).into(),
                    Some(lines.range(&range))
                ))
        ),
        "definition" | "references" => {
            let at = at?;
            let mut found = if method == "references" {
                editor.references(&file, at)
            } else {
                Vec::new()
            };
            if method == "definition" || params["context"]["includeDeclaration"] == true {
                found.extend(editor.definitions(&file, at));
            }
            json!(Vec::from_iter(
                found.iter().map(|it| workspace.location(it))
            ))
        }
        "rename" => {
            let renaming = editor
                .rename(&file, at?, &parameter::<String>(params, "newName")?)
                .map_err(refusal)?;
            json!(workspace_edit(workspace, &renaming)?)
        }
        "documentSymbol" => json!(symbols(&editor.overview(&file).symbols, &lines)),
        "documentColor" => json!(colours(&editor.overview(&file).colours, &lines)),
        "colorPresentation" => json!([lsp::ColorPresentation {
            label: hex(parameter(params, "color")?),
            ..Default::default()
        }]),
        _ => {
            let fixes = editor.fixes(&file, lines.offsets(parameter(params, "range")?));
            json!(Vec::from_iter(
                fixes.iter().map(|fix| action(workspace, fix, &uri, &text))
            ))
        }
    })
}

/// That of a method which the server has.
fn short_name(method: &str) -> Answer<&str> {
    let name = method
        .strip_prefix("textDocument/")
        .filter(|name| METHODS.contains(name));
    name.ok_or_else(|| {
        (
            ErrorCode::MethodNotFound,
            format!("there is no method `{method}`"),
        )
    })
}

fn parameter<T: DeserializeOwned>(params: &Json, name: &str) -> Answer<T> {
    T::deserialize(&params[name]).map_err(|_| {
        (
            ErrorCode::InvalidParams,
            format!("the request lacks its `{name}`"),
        )
    })
}

fn refusal(error: Error) -> (ErrorCode, String) {
    let causes = error.diagnostics.iter().take(3);
    let causes: Vec<_> = causes.map(|it| it.message.as_str()).collect();
    (ErrorCode::RequestFailed, causes.join("; "))
}

fn completions(found: &[Completion], client: &Json, lines: &Lines<'_>) -> lsp::CompletionList {
    let has_snippets =
        client["textDocument"]["completion"]["completionItem"]["snippetSupport"] == true;
    // The pieces of a reference are chosen by what is typed.
    let is_incomplete = found.iter().any(|it| it.sort == Sort::Object);
    let mut items = Vec::new();
    for (place, completion) in found.iter().enumerate() {
        items.push(item(completion, place, lines, has_snippets));
    }
    lsp::CompletionList {
        is_incomplete,
        items,
        ..Default::default()
    }
}

fn colours(found: &[(Range<usize>, [f32; 4])], lines: &Lines<'_>) -> Vec<lsp::ColorInformation> {
    let colour = |[red, green, blue, alpha]: [f32; 4]| lsp::Color {
        red,
        green,
        blue,
        alpha,
    };
    found
        .iter()
        .map(|(range, channels)| lsp::ColorInformation::new(lines.range(range), colour(*channels)))
        .collect()
}

fn action(workspace: &Workspace<'_>, fix: &Fix, uri: &str, text: &str) -> lsp::CodeAction {
    let lines = Lines::new(text);
    let edit = lsp::TextEdit::new(lines.range(&fix.range), fix.text.clone());
    lsp::CodeAction {
        title: fix.title.clone(),
        kind: Some(lsp::CodeActionKind::QuickFix),
        is_preferred: Some(true),
        diagnostics: Some(vec![workspace.diagnostic(&fix.diagnostic, text, &lines)]),
        edit: Some(lsp::WorkspaceEdit {
            changes: Some([(uri.into(), vec![edit])].into()),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn markdown(text: &str) -> lsp::MarkupContent {
    lsp::MarkupContent::new(lsp::MarkupKind::Markdown, text.to_owned())
}

/// A text with a syntax error is left as it is: its diagnostic says why.
fn format(file: &Path, text: &str, lines: &Lines<'_>) -> Option<Vec<lsp::TextEdit>> {
    let body = text.trim_start_matches('\u{feff}');
    let mark = &text[..text.len() - body.len()];
    let new = formatted(&SourceText::new(file, body.to_owned()));
    Some(lines.edits_to(&format!("{mark}{}", new.ok()?)))
}

fn item(
    completion: &Completion,
    place: usize,
    lines: &Lines<'_>,
    has_snippets: bool,
) -> lsp::CompletionItem {
    let kind = match completion.sort {
        Sort::Field => lsp::CompletionItemKind::Field,
        Sort::Word => lsp::CompletionItemKind::Keyword,
        Sort::File => lsp::CompletionItemKind::File,
        Sort::Object => lsp::CompletionItemKind::Reference,
        Sort::Variant => lsp::CompletionItemKind::EnumMember,
        Sort::Component => lsp::CompletionItemKind::Struct,
    };
    let (text, format) = if has_snippets {
        (completion.snippet.clone(), lsp::InsertTextFormat::Snippet)
    } else {
        (plain(&completion.snippet), lsp::InsertTextFormat::PlainText)
    };
    lsp::CompletionItem {
        label: completion.label.clone(),
        kind: Some(kind),
        sort_text: Some(format!("{place:06}")),
        insert_text_format: Some(format),
        text_edit: Some(lsp::TextEdit::new(lines.range(&completion.range), text).into()),
        detail: (!completion.detail.is_empty()).then(|| completion.detail.clone()),
        documentation: (!completion.docs.is_empty()).then(|| markdown(&completion.docs).into()),
        ..Default::default()
    }
}

#[expect(
    deprecated,
    reason = "the struct has no default for its field `deprecated`"
)]
fn symbols(found: &[Symbol], lines: &Lines<'_>) -> Vec<lsp::DocumentSymbol> {
    let symbol = |found: &Symbol| lsp::DocumentSymbol {
        name: found.name.clone(),
        detail: Some(found.detail.clone()),
        kind: if found.is_component {
            lsp::SymbolKind::Struct
        } else {
            lsp::SymbolKind::Object
        },
        range: lines.range(&found.range),
        selection_range: lines.range(&(found.range.start..found.range.start)),
        children: Some(symbols(&found.children, lines)),
        tags: None,
        deprecated: None,
    };
    found.iter().map(symbol).collect()
}

fn hex(colour: lsp::Color) -> String {
    let [red, green, blue, alpha] = [colour.red, colour.green, colour.blue, colour.alpha]
        .map(|channel| (channel * 255.0).round() as u8);
    let alpha = if alpha < 255 {
        format!("{alpha:02x}")
    } else {
        String::new()
    };
    format!("\"#{red:02x}{green:02x}{blue:02x}{alpha}\"")
}

fn workspace_edit(workspace: &Workspace<'_>, renaming: &Renaming) -> Answer<lsp::WorkspaceEdit> {
    let mut changes = Vec::new();
    for edit in &renaming.edits {
        if edit
            .path
            .extension()
            .is_none_or(|extension| extension != "ron")
        {
            let message = format!(
                "this would change `{}`, which only `scenebake rename` can",
                edit.path.display()
            );
            return Err((ErrorCode::RequestFailed, message));
        }
        let (uri, text) = workspace.read(&edit.path);
        let version = workspace
            .open
            .get(&identity(&edit.path))
            .and_then(|open| open.version);
        // The editor has baked a byte-order mark as a space.
        let new = if text.starts_with('\u{feff}') {
            edit.texts[1].replacen('\u{200e}', "\u{feff}", 1)
        } else {
            edit.texts[1].clone()
        };
        let document = lsp::OptionalVersionedTextDocumentIdentifier::new(
            version,
            lsp::TextDocumentIdentifier::new(uri.into()),
        );
        let edits = Lines::new(&text)
            .edits_to(&new)
            .into_iter()
            .map(Into::into)
            .collect();
        changes.push(lsp::TextDocumentEdit::new(document, edits).into());
    }
    if let Some((from, to)) = &renaming.moved {
        changes.push(
            lsp::RenameFile::new(
                workspace.read(from).0.into(),
                uri_of(&identity(to)).into(),
                None,
                None,
            )
            .into(),
        );
    }
    Ok(lsp::WorkspaceEdit {
        document_changes: Some(changes),
        ..Default::default()
    })
}
