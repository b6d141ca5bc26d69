//! Finds the scanned types that have one of the derives, and reads them through the macro's own
//! model.

use quote::ToTokens;
use scenebake_shape::{Derive, Shape};

use super::SCHEMA_HINT;
use super::modules::{ItemKind, Modules};
use super::resolve::{Meaning, Namespace, segments};
use crate::diagnostics::{Diagnostic, Location};

/// A type that derives `SceneComponent` or `SceneValue`.
pub(super) struct Derived {
    pub derive: Derive,
    /// Its fields and attributes, or why they are unknown.
    pub shape: Result<Shape, Box<Diagnostic>>,
    /// With its conditions applied. `None` if it is unreadable.
    pub input: Option<syn::DeriveInput>,
    pub generics: syn::Generics,
    /// Whether it derives `Default` too.
    pub derives_default: bool,
    pub location: Option<Location>,
}

impl Derived {
    /// `None` if the item has neither derive.
    pub fn read(modules: &Modules, index: usize, renamed: &[&str]) -> Option<Self> {
        let item = &modules.items[index];
        let text = modules.text(index);
        // A test of the text alone spares syn most items.
        let is_named = |name: &&str| text.contains(name);
        if item.kind != ItemKind::Type || !text.contains("derive") || !renamed.iter().any(is_named)
        {
            return None;
        }
        let guessed = if text.contains("SceneComponent") {
            Derive::Component
        } else {
            Derive::Value
        };
        let mut input: syn::DeriveInput = match syn::parse_str(text) {
            Ok(input) => input,
            Err(cause) => {
                let message = format!("cannot parse `{}`: {cause}", item.name);
                let why = modules.error(index, cause.span(), message);
                return Some(Self::unreadable(guessed, why));
            }
        };
        let cfg = modules.cfg(item.module);
        let applied = cfg.apply(&mut input.attrs);
        let paths = derive_paths(&input);
        let derive = paths
            .iter()
            .find_map(|path| our_derive(modules, item.module, path));
        let may_derive = applied.undecided.iter().any(|meta| {
            let written = meta.to_token_stream().to_string();
            renamed.iter().any(|name| written.contains(name))
        });
        if derive.is_none() && !may_derive {
            return None;
        }
        if may_derive
            || item.is_conditional
            || applied.may_have("bake")
            || !cfg.strip(&mut input.data)
        {
            let message = format!(
                "`{}` depends on a `cfg` whose value is not known",
                item.name
            );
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
            generics: input.generics.clone(),
            derives_default: paths.iter().any(|path| *path == ["Default"]),
            location: Some(modules.locate(index, input.ident.span())),
            input: Some(input),
        })
    }

    fn unreadable(derive: Derive, why: Diagnostic) -> Self {
        Self {
            derive,
            location: why.location.clone(),
            shape: Err(why.into()),
            input: None,
            generics: syn::Generics::default(),
            derives_default: false,
        }
    }
}

/// The names of our derives, with those that imports give them.
pub(super) fn names_of_derives(modules: &Modules) -> Vec<&str> {
    let mut names = vec!["SceneComponent", "SceneValue"];
    let uses = modules
        .modules
        .iter()
        .flat_map(|module| module.uses.values().flatten());
    for import in uses.filter(|import| !import.leaf.name.is_empty() && import.leaf.name != "_") {
        let is_ours = import
            .leaf
            .path
            .last()
            .is_some_and(|last| names[..2].contains(&last.as_str()));
        if is_ours && !names.contains(&import.leaf.name.as_str()) {
            names.push(&import.leaf.name);
        }
    }
    names
}

fn our_derive(modules: &Modules, module: usize, written: &[String]) -> Option<Derive> {
    let Meaning::External(path) = modules.resolve(module, written, Namespace::Macros) else {
        return None;
    };
    match path.last()?.as_str() {
        "SceneValue" => Some(Derive::Value),
        "SceneComponent" if !is_bevys(modules, module, &path) => Some(Derive::Component),
        _ => None,
    }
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
    let has_glob_from = |name| {
        modules
            .external_glob(module, |it| it[0].starts_with(name))
            .is_some()
    };
    has_glob_from("bevy") && !has_glob_from("scenebake")
}
