//! Finds the scanned types that have one of the derives, and reads them through the macro's own
//! model.

use scenebake_shape::{Derive, Shape};

use super::SCHEMA_HINT;
use super::modules::{ItemKind, Modules};
use super::resolve::{Meaning, segments};
use crate::diagnostics::{Diagnostic, Location};

/// A type that derives `SceneComponent` or `SceneValue`.
pub(super) struct Derived {
    pub derive: Derive,
    /// Its fields and attributes, or why they are unknown.
    pub shape: Result<Shape, Box<Diagnostic>>,
    /// The names of its type parameters.
    pub parameters: Vec<String>,
    pub location: Option<Location>,
}

impl Derived {
    /// `None` if the item has neither derive.
    pub fn read(modules: &Modules, index: usize) -> Option<Self> {
        if !may_be_derived(modules, index) {
            return None;
        }
        let item = &modules.items[index];
        let text = modules.text(index);
        let guessed = if text.contains("SceneComponent") {
            Derive::Component
        } else {
            Derive::Value
        };
        let input: syn::DeriveInput = match syn::parse_str(text) {
            Ok(input) => input,
            Err(cause) => {
                let message = format!("cannot parse `{}`: {cause}", item.name);
                let why = modules.error(index, cause.span(), message);
                return Some(Self::unreadable(guessed, why));
            }
        };
        let derive = our_derive(modules, item.module, &input);
        // The scan cannot know which features the crate is built with.
        let depends_on_cfg = input.attrs.iter().any(is_our_cfg_attr)
            || derive.is_some() && (item.is_conditional || has_cfg_inside(&input.data));
        if depends_on_cfg {
            let message = format!("`{}` depends on `cfg`", item.name);
            let why = modules
                .error(index, input.ident.span(), message)
                .hint(SCHEMA_HINT);
            return Some(Self::unreadable(derive.unwrap_or(guessed), why));
        }
        let derive = derive?;
        let shape = Shape::read(&input, derive)
            .map_err(|cause| modules.error(index, cause.span(), cause.to_string()).into());
        Some(Self {
            derive,
            shape,
            parameters: type_parameters(&input.generics),
            location: Some(modules.locate(index, input.ident.span())),
        })
    }

    fn unreadable(derive: Derive, why: Diagnostic) -> Self {
        Self {
            derive,
            location: why.location.clone(),
            shape: Err(why.into()),
            parameters: Vec::new(),
        }
    }
}

/// The names of an item's type parameters.
pub(super) fn type_parameters(generics: &syn::Generics) -> Vec<String> {
    generics
        .type_params()
        .map(|parameter| parameter.ident.to_string())
        .collect()
}

/// A test of the text alone, which spares syn most items.
fn may_be_derived(modules: &Modules, index: usize) -> bool {
    let item = &modules.items[index];
    let text = modules.text(index);
    if item.kind != ItemKind::Type || !text.contains("derive") {
        return false;
    }
    let renames_derive = |&import: &usize| mentions_derive(modules.text(import), " as ");
    mentions_derive(text, "") || modules.modules[item.module].uses.iter().any(renames_derive)
}

fn mentions_derive(text: &str, suffix: &str) -> bool {
    ["SceneComponent", "SceneValue"]
        .iter()
        .any(|name| text.contains(&format!("{name}{suffix}")))
}

/// The first of an item's derives that is ours.
fn our_derive(modules: &Modules, module: usize, input: &syn::DeriveInput) -> Option<Derive> {
    for written in derive_paths(input) {
        let Meaning::External(path) = modules.resolve(module, &written) else {
            continue;
        };
        match path.last().map(String::as_str) {
            Some("SceneValue") => return Some(Derive::Value),
            Some("SceneComponent") if !is_bevys(modules, module, &path) => {
                return Some(Derive::Component);
            }
            _ => {}
        }
    }
    None
}

fn derive_paths(input: &syn::DeriveInput) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    for attribute in &input.attrs {
        if attribute.path().is_ident("derive") {
            // A list that does not parse is rustc's to report.
            let _ = attribute.parse_nested_meta(|meta| {
                paths.push(segments(&meta.path));
                Ok(())
            });
        }
    }
    paths
}

/// Bevy has a `SceneComponent` too. A bare one is Bevy's if only a glob from Bevy can bring it.
fn is_bevys(modules: &Modules, module: usize, path: &[String]) -> bool {
    if path.len() > 1 {
        return path[0].starts_with("bevy");
    }
    modules.has_glob_from(module, "bevy") && !modules.has_glob_from(module, "scenebake")
}

/// Whether it is a `cfg_attr` with one of our derives, or with `bake(…)`.
fn is_our_cfg_attr(attribute: &syn::Attribute) -> bool {
    let syn::Meta::List(list) = &attribute.meta else {
        return false;
    };
    if !list.path.is_ident("cfg_attr") {
        return false;
    }
    let tokens = list.tokens.to_string();
    tokens.contains("bake (") || tokens.contains("bake(") || mentions_derive(&tokens, "")
}

/// Whether a field or a variant depends on `cfg`.
fn has_cfg_inside(data: &syn::Data) -> bool {
    let in_fields = |fields: &syn::Fields| fields.iter().any(|field| has_cfg(&field.attrs));
    match data {
        syn::Data::Struct(data) => in_fields(&data.fields),
        syn::Data::Enum(data) => data
            .variants
            .iter()
            .any(|variant| has_cfg(&variant.attrs) || in_fields(&variant.fields)),
        syn::Data::Union(_) => false,
    }
}

fn has_cfg(attributes: &[syn::Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("cfg") || is_our_cfg_attr(attribute))
}
