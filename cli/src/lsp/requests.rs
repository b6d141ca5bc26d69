//! Puts each request to the project's editor, and its answer into the protocol's words.

use std::ops::Range;
use std::path::Path;

use lsp_server::ErrorCode;
use scenebake_analysis::editor::{Completion, Editor, Fix, Sort, plain};
use scenebake_analysis::formatted;
use scenebake_compiler::diagnostics::text::SourceText;
use scenebake_compiler::input::files::identity;
use scenebake_compiler::{Error, Location};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::abilities::Abilities;
use super::places::Lines;
use super::renaming::workspace_edit;
use super::symbols;
use super::texts::Texts;
use super::uris::path_of;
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

pub fn answer(
    workspace: &mut Workspace<'_>,
    client: Abilities,
    method: &str,
    params: &Json,
) -> Answer {
    let method = short_name(method)?;
    let uri: String = parameter(&params["textDocument"], "uri")?;
    let file = identity(&path_of(&uri).unwrap_or_default());
    if !workspace.texts.open.contains_key(&file) {
        return Ok(Json::Null);
    }
    let lines = workspace.texts.lines(&file);
    let at = parameter(params, "position").map(|position| lines.offset(position));
    if method == "formatting" {
        return Ok(json!(format(&file, &lines)));
    }
    let Some(editor) = workspace.editor(&file) else {
        return Ok(Json::Null);
    };
    Ok(match method {
        "completion" => json!(completions(&editor.complete(&file, at?), client, &lines)),
        "hover" => json!(editor.hover(&file, at?).map(|(text, range)| {
            let content = markup(&text, client.markdown_hovers);
            lsp::Hover::new(content.into(), Some(lines.range(&range)))
        })),
        "definition" => {
            let found = editor.definitions(&file, at?);
            json!(locations(&workspace.texts, &found))
        }
        "references" => {
            let found = references(editor, &file, at?, params);
            json!(locations(&workspace.texts, &found))
        }
        "rename" => {
            let name: String = parameter(params, "newName")?;
            let renaming = editor.rename(&file, at?, &name).map_err(refusal)?;
            let edit = workspace_edit(&workspace.texts, client, &renaming);
            json!(edit.map_err(|why| (ErrorCode::RequestFailed, why))?)
        }
        "documentSymbol" if client.nested_symbols => {
            json!(symbols::nested(&editor.overview(&file).symbols, &lines))
        }
        "documentSymbol" => {
            symbols::flat(&editor.overview(&file).symbols, None, &uri, &lines).into()
        }
        "documentColor" => json!(colours(&editor.overview(&file).colours, &lines)),
        "colorPresentation" => json!([lsp::ColorPresentation {
            label: hex(parameter(params, "color")?),
            ..Default::default()
        }]),
        _ if !wants_quick_fixes(&params["context"]["only"]) => json!([]),
        _ => {
            let fixes = editor.fixes(&file, lines.offsets(parameter(params, "range")?));
            json!(actions(&workspace.texts, &fixes, &uri, &lines))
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

fn references(editor: &mut Editor, file: &Path, at: usize, params: &Json) -> Vec<Location> {
    let mut found = editor.references(file, at);
    if params["context"]["includeDeclaration"] == true {
        found.extend(editor.definitions(file, at));
    }
    found
}

fn locations(texts: &Texts, found: &[Location]) -> Vec<lsp::Location> {
    let mut locator = texts.locator();
    let mut locations: Vec<_> = found.iter().map(|it| locator.location(it)).collect();
    // All objects of a level are at the start of its file.
    locations.dedup();
    locations
}

fn completions(found: &[Completion], client: Abilities, lines: &Lines) -> lsp::CompletionList {
    // The pieces of a reference are chosen by what is typed.
    let is_incomplete = found.iter().any(|it| it.sort == Sort::Object);
    let mut items = Vec::new();
    for (place, completion) in found.iter().enumerate() {
        items.push(item(completion, place, lines, client));
    }
    lsp::CompletionList {
        is_incomplete,
        items,
        ..Default::default()
    }
}

fn colours(found: &[(Range<usize>, [f32; 4])], lines: &Lines) -> Vec<lsp::ColorInformation> {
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

/// `only` lists the kinds of action that the client asks for, if it does not want all.
fn wants_quick_fixes(only: &Json) -> bool {
    // The empty kind is the one that all others are below.
    only.as_array().is_none_or(|kinds| {
        kinds.is_empty() || kinds.iter().any(|kind| kind == "quickfix" || kind == "")
    })
}

fn actions(texts: &Texts, fixes: &[Fix], uri: &str, lines: &Lines) -> Vec<lsp::CodeAction> {
    let mut locator = texts.locator();
    let mut actions = Vec::new();
    for fix in fixes {
        let edit = lsp::TextEdit::new(lines.range(&fix.range), fix.text.clone());
        actions.push(lsp::CodeAction {
            title: fix.title.clone(),
            kind: Some(lsp::CodeActionKind::QuickFix),
            is_preferred: Some(true),
            diagnostics: Some(vec![locator.diagnostic(&fix.diagnostic)]),
            edit: Some(lsp::WorkspaceEdit {
                changes: Some([(uri.into(), vec![edit])].into()),
                ..Default::default()
            }),
            ..Default::default()
        });
    }
    actions
}

/// Without the fences of its code blocks, our Markdown reads well as plain text.
fn markup(markdown: &str, is_understood: bool) -> lsp::MarkupContent {
    if is_understood {
        return lsp::MarkupContent::new(lsp::MarkupKind::Markdown, markdown.to_owned());
    }
    let lines = markdown.lines().filter(|line| !line.starts_with("```"));
    lsp::MarkupContent::new(lsp::MarkupKind::PlainText, Vec::from_iter(lines).join("\n"))
}

/// A text with a syntax error is left as it is: its diagnostic says why.
fn format(file: &Path, lines: &Lines) -> Option<Vec<lsp::TextEdit>> {
    let text = lines.text();
    let body = text.trim_start_matches('\u{feff}');
    let mark = &text[..text.len() - body.len()];
    let new = formatted(&SourceText::new(file, body.to_owned()));
    Some(lines.edits_to(&format!("{mark}{}", new.ok()?)))
}

fn item(
    completion: &Completion,
    place: usize,
    lines: &Lines,
    client: Abilities,
) -> lsp::CompletionItem {
    let kind = match completion.sort {
        Sort::Field => lsp::CompletionItemKind::Field,
        Sort::Word => lsp::CompletionItemKind::Keyword,
        Sort::File => lsp::CompletionItemKind::File,
        Sort::Object => lsp::CompletionItemKind::Reference,
        Sort::Variant => lsp::CompletionItemKind::EnumMember,
        Sort::Component => lsp::CompletionItemKind::Struct,
    };
    let (text, format) = if client.snippets {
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
        documentation: (!completion.docs.is_empty())
            .then(|| markup(&completion.docs, client.markdown_completions).into()),
        ..Default::default()
    }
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
