//! One value as the inspector shows it: its text, and the statement that set it.

use scenebake_compiler::Location;
use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::document::Role;
use scenebake_compiler::syntax::Node;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::tree::Tree;

/// How many characters of a value are shown.
const LONGEST_TEXT: usize = 400;
/// The field of an object that says where it is written.
pub(super) const WRITTEN: &str = "(written)";

/// One field's value.
#[derive(Serialize)]
pub(super) struct ShownValue {
    /// Empty for the object's own fields.
    component: String,
    /// The component's place on the object, from 1.
    number: usize,
    field: String,
    pub text: String,
    set_by: &'static str,
    location: Option<Location>,
}

/// Where in an object a value is, as in a [`ShownValue`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct FieldPath<'a> {
    pub component: &'a str,
    pub number: usize,
    pub field: String,
}

impl FieldPath<'_> {
    pub fn own(field: &str) -> Self {
        Self {
            component: "",
            number: 0,
            field: field.to_owned(),
        }
    }

    pub fn inside(&self, name: &str) -> Self {
        let field = format!("{}.{name}", self.field);
        Self {
            field: field.trim_start_matches('.').to_owned(),
            ..*self
        }
    }
}

/// How a value came to its field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Given {
    Directly,
    AsArgument,
}

impl ShownValue {
    pub fn new(
        analysis: &Analysis<'_>,
        path: &FieldPath<'_>,
        span: Option<Span>,
        given: Given,
    ) -> Self {
        let mut shown = Self {
            component: path.component.to_owned(),
            number: path.number,
            field: path.field.clone(),
            text: String::new(),
            set_by: "Rust default",
            location: None,
        };
        if let Some(mut span) = span {
            if path.field != WRITTEN {
                span = whole_value(analysis, span);
            }
            if let Some(node) = node_with_constants(analysis, span) {
                span = analysis.catalog.constants.end_of(node).span();
            }
            shown.text = shorten(analysis.text(span));
            // The head of an object without a name is all of its text.
            if path.field == WRITTEN && shown.text.starts_with('(') {
                "Object".clone_into(&mut shown.text);
            }
            shown.set_by = match analysis.catalog.constants.get(span.file) {
                Some(_) => "constant",
                None => set_by(&analysis[span.file], span, given),
            };
            shown.location = Some(analysis.sources.locate(span));
        }
        shown
    }
}

/// The compiler marks a resource, and some components, by their names alone.
pub(super) fn whole_value(analysis: &Analysis<'_>, span: Span) -> Span {
    let after = &analysis.sources[span.file].text.text[span.end as usize..];
    if !after.trim_start().starts_with('(') {
        return span;
    }
    let node = analysis.node(span);
    if node.head() == span {
        node.span()
    } else {
        span
    }
}

/// The node of a value, if that may be or contain a `Const`.
pub(super) fn node_with_constants<'a>(analysis: &Analysis<'a>, span: Span) -> Option<Node<'a>> {
    let node = analysis
        .text(span)
        .contains("Const")
        .then(|| analysis.node(span))?;
    (node.span() == span).then_some(node)
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The kind of statement that has a value.
fn set_by(tree: &Tree<'_>, span: Span, given: Given) -> &'static str {
    // Only a scene's resource and a parameter's default are outside every object.
    let Some(statement) = tree.statement_around(span) else {
        return if tree.is_scene { "scene" } else { "default" };
    };
    if tree.is_data {
        return "data";
    }
    let places_prefab = statement.placed().is_some();
    let mut tops = tree.document.tops();
    let is_root = !tree.is_scene && tops.any(|root| root.node().index == statement.node().index);
    if places_prefab && is_root {
        "variant"
    } else if given == Given::AsArgument {
        "argument"
    } else if places_prefab {
        "instance"
    } else if statement.written.role == Role::Patch {
        "patch"
    } else if tree.is_scene {
        "scene"
    } else {
        "prefab"
    }
}
