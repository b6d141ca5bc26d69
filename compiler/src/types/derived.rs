//! Finds the scanned types that have one of the derives, and reads them through the macro's own model.

use scenebake_shape::{Derive, Shape};

use super::SCHEMA_HINT;
use super::modules::{ItemKind, Modules};
use super::resolve::{Meaning, segments};
use crate::diagnostics::{Diagnostic, Location};

pub(super) struct Derived {
    pub derive: Derive,
    pub shape: Result<Shape, Box<Diagnostic>>,
    pub parameters: Vec<String>,
    pub location: Option<Location>,
}

fn mentions_derive(text: &str, suffix: &str) -> bool {
    ["SceneComponent", "SceneValue"]
        .iter()
        .any(|name| text.contains(&format!("{name}{suffix}")))
}

impl Derived {
    pub fn read(modules: &Modules, index: usize) -> Option<Self> {
        let (item, text) = (&modules.items[index], modules.text(index));
        let is_renamed = || {
            modules.modules[item.module]
                .uses
                .iter()
                .any(|&it| mentions_derive(modules.text(it), " as "))
        };
        if item.kind != ItemKind::Type
            || !text.contains("derive")
            || !(mentions_derive(text, "") || is_renamed())
        {
            return None;
        }
        let guessed = if text.contains("SceneComponent") {
            Derive::Component
        } else {
            Derive::Value
        };
        let failed = |derive, why: Diagnostic| Self {
            derive,
            location: why.location.clone(),
            shape: Err(why.into()),
            parameters: Vec::new(),
        };
        let input: syn::DeriveInput = match syn::parse_str(text) {
            Ok(input) => input,
            Err(cause) => {
                return Some(failed(
                    guessed,
                    modules.error(
                        index,
                        cause.span(),
                        format!("cannot parse `{}`: {cause}", item.name),
                    ),
                ));
            }
        };
        let derive = our_derive(modules, item.module, &input);
        let under_cfg = modules.error(
            index,
            input.ident.span(),
            format!("`{}` depends on `cfg`", item.name),
        );
        if input.attrs.iter().any(is_our_cfg_attr)
            || derive.is_some() && (item.is_conditional || has_cfg_inside(&input.data))
        {
            return Some(failed(
                derive.unwrap_or(guessed),
                under_cfg.hint(SCHEMA_HINT),
            ));
        }
        let shape = Shape::read(&input, derive?)
            .map_err(|cause| modules.error(index, cause.span(), cause.to_string()).into());
        let parameters = input
            .generics
            .type_params()
            .map(|it| it.ident.to_string())
            .collect();
        Some(Self {
            derive: derive?,
            shape,
            parameters,
            location: under_cfg.location,
        })
    }
}

/// Bevy has a `SceneComponent` too.
fn our_derive(modules: &Modules, module: usize, input: &syn::DeriveInput) -> Option<Derive> {
    let mut paths = Vec::new();
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"))
    {
        let _ = attribute.parse_nested_meta(|meta| {
            paths.push(segments(&meta.path));
            Ok(())
        });
    }
    let glob_is_bevys =
        || modules.has_glob_from(module, "bevy") && !modules.has_glob_from(module, "scenebake");
    paths.iter().find_map(|path| {
        let Meaning::External(path) = modules.resolve(module, path) else {
            return None;
        };
        match path.last()?.as_str() {
            "SceneValue" => Some(Derive::Value),
            "SceneComponent"
                if !path[0].starts_with("bevy") && (path.len() > 1 || !glob_is_bevys()) =>
            {
                Some(Derive::Component)
            }
            _ => None,
        }
    })
}

fn is_our_cfg_attr(attribute: &syn::Attribute) -> bool {
    let tokens = attribute
        .meta
        .require_list()
        .ok()
        .filter(|list| list.path.is_ident("cfg_attr"))
        .map(|list| list.tokens.to_string());
    tokens.is_some_and(|tokens| {
        tokens.contains("bake (") || tokens.contains("bake(") || mentions_derive(&tokens, "")
    })
}

fn has_cfg_inside(data: &syn::Data) -> bool {
    let any = |attributes: &[syn::Attribute]| {
        attributes
            .iter()
            .any(|it| it.path().is_ident("cfg") || is_our_cfg_attr(it))
    };
    match data {
        syn::Data::Struct(data) => data.fields.iter().any(|field| any(&field.attrs)),
        syn::Data::Enum(data) => data
            .variants
            .iter()
            .any(|it| any(&it.attrs) || it.fields.iter().any(|field| any(&field.attrs))),
        syn::Data::Union(_) => false,
    }
}
