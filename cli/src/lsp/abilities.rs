//! What the client has said that it can do, as far as the answers depend on it.

use serde_json::Value as Json;

#[derive(Clone, Copy)]
pub struct Abilities {
    pub snippets: bool,
    pub nested_symbols: bool,
    /// Whether it takes an edit as `documentChanges`, which carry the version of each text.
    pub versioned_edits: bool,
    pub moves_files: bool,
    pub markdown_hovers: bool,
    pub markdown_completions: bool,
}

impl Abilities {
    pub fn of(capabilities: &Json) -> Self {
        let document = &capabilities["textDocument"];
        let item = &document["completion"]["completionItem"];
        let edit = &capabilities["workspace"]["workspaceEdit"];
        let versioned_edits = edit["documentChanges"] == true;
        Self {
            snippets: item["snippetSupport"] == true,
            nested_symbols: document["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            versioned_edits,
            moves_files: versioned_edits && lists(&edit["resourceOperations"], "rename"),
            markdown_hovers: takes_markdown(&document["hover"]["contentFormat"]),
            markdown_completions: takes_markdown(&item["documentationFormat"]),
        }
    }
}

fn lists(list: &Json, wanted: &str) -> bool {
    let mut items = list.as_array().into_iter().flatten();
    items.any(|item| item == wanted)
}

/// Hovers were Markdown before clients could name formats, so one that names none gets that.
fn takes_markdown(formats: &Json) -> bool {
    formats.is_null() || lists(formats, "markdown")
}
