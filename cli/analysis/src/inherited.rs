//! Tells whether an object still has a value that its prefab gave it.

use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::fragment::Fragment;
use scenebake_compiler::model::value::{Body, Fill, Value};
use scenebake_core::index::Row;

/// Whether a span is in a value that one of an object's components has, directly or as an argument.
pub(crate) fn has_value_at(fragment: &Fragment<'_>, row: Row, span: Span) -> bool {
    let mut components = fragment.header(row).components.iter();
    if components.any(|component| covers(&component.value, span)) {
        return true;
    }
    let mut fills = fragment.component_fills(fragment.object(row)).to_vec();
    let mut seen = foldhash::HashSet::default();
    while let Some(fill) = fills.pop() {
        if matches!(fill, Fill::Reference { reference, .. } if reference.span.contains(span)) {
            return true;
        }
        if let Some(index) = fragment.argument_of(fill)
            && seen.insert(index)
        {
            let argument = fragment.arguments[index.place()];
            if covers(&argument.value(), span) {
                return true;
            }
            fills.extend(fragment.fills_of(argument));
        }
    }
    false
}

/// A patch replaces a struct field by field, so only the fields of one count.
fn covers(value: &Value<'_>, span: Span) -> bool {
    if let Body::Fields(_, fields) = value.body {
        return fields.iter().any(|(_, field)| covers(field, span));
    }
    let mut versions = std::iter::successors(Some(value), |value| value.inherited);
    versions.any(|version| version.span.contains(span))
}
