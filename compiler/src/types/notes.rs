//! What is known of a scanned type beside its schema.

use scenebake_core::TypeIndex;

use crate::diagnostics::Location;

/// A type, one of its variants, or a field of either. What does not apply is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "mods", derive(scenebake_core::SceneValue))]
pub struct Part {
    pub ty: TypeIndex,
    pub variant: String,
    pub field: String,
}

impl Part {
    pub fn new(ty: TypeIndex, variant: &str, field: &str) -> Self {
        Self {
            ty,
            variant: variant.to_owned(),
            field: field.to_owned(),
        }
    }
}

/// The default of a field, where source states it plainly.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mods", derive(scenebake_core::SceneValue))]
pub enum KnownDefault {
    Bool(bool),
    Integer(i128),
    Text(String),
    /// `None`, or a list without items.
    Empty,
}

/// What the tools show of a [`Part`].
#[derive(Clone)]
pub struct Description {
    pub docs: String,
    /// The Rust expression of a field's default.
    pub default: Option<String>,
    pub location: Location,
}

/// What generated code has rustc confirm of a type. See [`scenebake_core::witness`].
pub struct Claim {
    /// The type's Rust name.
    pub name: String,
    /// That with its crate and modules.
    pub path: String,
    pub site: u64,
    pub outline: u64,
    pub krate: usize,
}

pub(super) fn doc_comment(attributes: &[syn::Attribute]) -> String {
    let mut lines = Vec::new();
    for attribute in attributes {
        if let syn::Meta::NameValue(pair) = &attribute.meta
            && pair.path.is_ident("doc")
            && let syn::Expr::Lit(literal) = &pair.value
            && let syn::Lit::Str(line) = &literal.lit
        {
            let line = line.value();
            lines.push(line.strip_prefix(' ').unwrap_or(&line).to_owned());
        }
    }
    lines.join("\n")
}
