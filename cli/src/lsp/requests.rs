//! Puts each request to the project's editor, and its answer into the protocol's words.

use std::ops::Range;
use std::path::Path;

use lsp_server::ErrorCode;
use scenebake_analysis::editor::{Completion, Fix, Sort, Symbol, plain};
use scenebake_analysis::{Renaming, formatted};
use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::text::SourceText;
use scenebake_compiler::input::files::identity;
use serde_json::{Value as Json, json};

use super::places::{Lines, path_of, uri_of};
use super::workspace::Workspace;

pub type Answer = Result<Json, (ErrorCode, String)>;

pub fn capabilities() -> Json {
    json!({
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "completionProvider": {"triggerCharacters": ["\"", "/", "(", "[", "{", "#", ":"]},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "documentSymbolProvider": true,
        "colorProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
    })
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
    let method_name = method.strip_prefix("textDocument/");
    let Some(method) = method_name.filter(|it| METHODS.contains(it)) else {
        let message = format!("there is no method `{method}`");
        return Err((ErrorCode::MethodNotFound, message));
    };
    let uri = params["textDocument"]["uri"].as_str();
    let uri = uri.ok_or_else(|| lacks("textDocument"))?;
    let file = identity(&path_of(uri).unwrap_or_default());
    let Some(text) = workspace.open.get(&file).map(|open| open.text.clone()) else {
        return Ok(Json::Null);
    };
    let lines = Lines::new(&text);
    let at = lines.offset(&params["position"]).ok_or(lacks("position"));
    if method == "formatting" {
        return Ok(format(&file, &text, &lines));
    }
    let Some(editor) = workspace.editor(&file) else {
        return Ok(Json::Null);
    };
    Ok(match method {
        "completion" => completions(&editor.complete(&file, at?), client, &lines),
        "hover" => json!(editor.hover(&file, at?).map(
            |(text, range)| json!({"contents": markdown(&text), "range": lines.range(&range)})
        )),
        "definition" => {
            let found = editor.definitions(&file, at?);
            found.iter().map(|it| workspace.location(it)).collect()
        }
        "references" => {
            let at = at?;
            let mut found = editor.references(&file, at);
            if params["context"]["includeDeclaration"] == true {
                found.extend(editor.definitions(&file, at));
            }
            found.iter().map(|it| workspace.location(it)).collect()
        }
        "rename" => {
            let new = params["newName"].as_str().ok_or_else(|| lacks("newName"))?;
            let renaming = editor.rename(&file, at?, new).map_err(refusal)?;
            workspace_edit(workspace, &renaming)?
        }
        "documentSymbol" => {
            let symbols = editor.overview(&file).symbols;
            symbols.iter().map(|it| symbol(it, &lines)).collect()
        }
        "documentColor" => colours(&editor.overview(&file).colours, &lines),
        "colorPresentation" => json!([{"label": hex(&params["color"])}]),
        _ => {
            let range = lines.offsets(&params["range"]);
            let fixes = editor.fixes(&file, range.ok_or_else(|| lacks("range"))?);
            actions(workspace, &fixes, uri, &text)
        }
    })
}

fn lacks(what: &str) -> (ErrorCode, String) {
    (
        ErrorCode::InvalidParams,
        format!("the request lacks its `{what}`"),
    )
}

fn refusal(error: Error) -> (ErrorCode, String) {
    let causes = error.diagnostics.iter().take(3);
    let causes: Vec<_> = causes.map(|it| it.message.as_str()).collect();
    (ErrorCode::RequestFailed, causes.join("; "))
}

fn completions(found: &[Completion], client: &Json, lines: &Lines<'_>) -> Json {
    let has_snippets =
        client["textDocument"]["completion"]["completionItem"]["snippetSupport"] == true;
    // The pieces of a reference are chosen by what is typed.
    let is_incomplete = found.iter().any(|it| it.sort == Sort::Object);
    let mut items = Vec::new();
    for (place, completion) in found.iter().enumerate() {
        items.push(item(completion, place, lines, has_snippets));
    }
    json!({"isIncomplete": is_incomplete, "items": items})
}

fn colours(found: &[(Range<usize>, [f32; 4])], lines: &Lines<'_>) -> Json {
    let mut colours = Vec::new();
    for (range, [red, green, blue, alpha]) in found {
        let color = json!({"red": red, "green": green, "blue": blue, "alpha": alpha});
        colours.push(json!({"range": lines.range(range), "color": color}));
    }
    colours.into()
}

fn actions(workspace: &mut Workspace<'_>, fixes: &[Fix], uri: &str, text: &str) -> Json {
    let lines = Lines::new(text);
    let mut actions = Vec::new();
    for fix in fixes {
        actions.push(json!({
            "title": fix.title,
            "kind": "quickfix",
            "isPreferred": true,
            "diagnostics": [workspace.diagnostic(&fix.diagnostic, text, &lines)],
            "edit": {"changes": {uri: [{"range": lines.range(&fix.range), "newText": fix.text}]}},
        }));
    }
    actions.into()
}

fn markdown(text: &str) -> Json {
    json!({"kind": "markdown", "value": text})
}

/// A text with a syntax error is left as it is: its diagnostic says why.
fn format(file: &Path, text: &str, lines: &Lines<'_>) -> Json {
    let body = text.trim_start_matches('\u{feff}');
    let mark = &text[..text.len() - body.len()];
    let new = formatted(&SourceText::new(file, body.to_owned()));
    json!(new.ok().map(|new| lines.edits_to(&format!("{mark}{new}"))))
}

fn item(completion: &Completion, place: usize, lines: &Lines<'_>, has_snippets: bool) -> Json {
    let kind = match completion.sort {
        Sort::Field => 5,
        Sort::Word => 14,
        Sort::File => 17,
        Sort::Object => 18,
        Sort::Variant => 20,
        Sort::Component => 22,
    };
    let text = if has_snippets {
        completion.snippet.clone()
    } else {
        plain(&completion.snippet)
    };
    let mut item = json!({
        "label": completion.label,
        "kind": kind,
        "sortText": format!("{place:06}"),
        "insertTextFormat": if has_snippets { 2 } else { 1 },
        "textEdit": {"range": lines.range(&completion.range), "newText": text},
    });
    if !completion.detail.is_empty() {
        item["detail"] = completion.detail.as_str().into();
    }
    if !completion.docs.is_empty() {
        item["documentation"] = markdown(&completion.docs);
    }
    item
}

fn symbol(found: &Symbol, lines: &Lines<'_>) -> Json {
    json!({
        "name": found.name,
        "detail": found.detail,
        "kind": if found.is_component { 23 } else { 19 },
        "range": lines.range(&found.range),
        "selectionRange": lines.range(&(found.range.start..found.range.start)),
        "children": found.children.iter().map(|child| symbol(child, lines)).collect::<Json>(),
    })
}

fn hex(colour: &Json) -> String {
    let mut digits = String::new();
    for channel in ["red", "green", "blue", "alpha"] {
        let byte = (colour[channel].as_f64().unwrap_or(1.0) * 255.0).round() as u8;
        if channel != "alpha" || byte < 255 {
            digits += &format!("{byte:02x}");
        }
    }
    format!("\"#{digits}\"")
}

fn workspace_edit(workspace: &Workspace<'_>, renaming: &Renaming) -> Answer {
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
            .map(|open| &open.version);
        // The editor has baked a byte-order mark as a space.
        let new = if text.starts_with('\u{feff}') {
            edit.texts[1].replacen('\u{200e}', "\u{feff}", 1)
        } else {
            edit.texts[1].clone()
        };
        changes.push(json!({"textDocument": {"uri": uri, "version": version}, "edits": Lines::new(&text).edits_to(&new)}));
    }
    if let Some((from, to)) = &renaming.moved {
        changes.push(json!({"kind": "rename", "oldUri": workspace.read(from).0, "newUri": uri_of(&identity(to))}));
    }
    Ok(json!({"documentChanges": changes}))
}
