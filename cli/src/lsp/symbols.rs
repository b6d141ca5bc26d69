//! A document's outline, in both of the protocol's forms.

use scenebake_analysis::editor::Symbol;
use serde_json::{Value as Json, json};

use super::places::Lines;

fn kind(symbol: &Symbol) -> lsp::SymbolKind {
    if symbol.is_component {
        lsp::SymbolKind::Struct
    } else {
        lsp::SymbolKind::Object
    }
}

#[expect(
    deprecated,
    reason = "the struct has no default for its field `deprecated`"
)]
pub fn nested(symbols: &[Symbol], lines: &Lines) -> Vec<lsp::DocumentSymbol> {
    let mut all = Vec::new();
    for symbol in symbols {
        all.push(lsp::DocumentSymbol {
            name: symbol.name.clone(),
            detail: Some(symbol.detail.clone()),
            kind: kind(symbol),
            range: lines.range(&symbol.range),
            selection_range: lines.range(&(symbol.range.start..symbol.range.start)),
            children: Some(nested(&symbol.children, lines)),
            tags: None,
            deprecated: None,
        });
    }
    all
}

/// One `SymbolInformation` for each symbol, in the order of the text.
pub fn flat(symbols: &[Symbol], container: Option<&str>, uri: &str, lines: &Lines) -> Vec<Json> {
    let mut all = Vec::new();
    for symbol in symbols {
        let mut information = json!({
            "name": symbol.name,
            "kind": kind(symbol),
            "location": {"uri": uri, "range": lines.range(&symbol.range)},
        });
        if let Some(container) = container {
            information["containerName"] = json!(container);
        }
        all.push(information);
        all.extend(flat(&symbol.children, Some(&symbol.name), uri, lines));
    }
    all
}
