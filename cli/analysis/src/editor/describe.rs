//! Doc comments, defaults and places, of the game's types and of reflected ones.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use scenebake_compiler::session::Session;
use scenebake_compiler::types::{Description, Form, KnownDefault, Part, describe_reflected};
use scenebake_core::TypeIndex;

use super::expect::Expect;

/// The reflected types whose source was read, by path.
#[derive(Default)]
pub struct Foreign(Mutex<HashMap<String, BTreeMap<Part, Description>>>);

#[derive(Clone, Copy)]
pub struct Describer<'d> {
    pub session: &'d Session,
    pub foreign: &'d Foreign,
}

impl Describer<'_> {
    pub fn describe(self, part: &Part) -> Option<Description> {
        let types = self.session.types();
        // The observers are to their type what variants are to an enum.
        if types.form(part.ty) == Some(&Form::Observer) {
            let observer = types
                .observers
                .iter()
                .find(|observer| observer.name == part.variant)?;
            return Some(observer.description.clone());
        }
        let Some(path) = types.schema.reflected_path(part.ty) else {
            return types.descriptions.get(part).cloned();
        };
        // The numbers of types change with each scan.
        let part = Part::new(TypeIndex(0), &part.variant, &part.field);
        let read = || {
            describe_reflected(self.session.config(), path, part.ty)
                .into_iter()
                .collect()
        };
        let mut known = self
            .foreign
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        known
            .entry(path.to_owned())
            .or_insert_with(read)
            .get(&part)
            .cloned()
    }

    /// A field's default as Rust has it, if that can be told from the source.
    pub fn default(self, part: &Part) -> Option<String> {
        let stated = self
            .describe(part)
            .and_then(|description| description.default);
        stated.or_else(|| {
            Some(match self.session.types().defaults.get(part)? {
                KnownDefault::Bool(value) => value.to_string(),
                KnownDefault::Integer(value) => value.to_string(),
                KnownDefault::Text(text) => crate::quoted(text),
                KnownDefault::Empty => "empty".to_owned(),
            })
        })
    }
}

/// What a field of an object or of a document is for.
pub fn own_field(file: &Expect, name: &str) -> &'static str {
    match name {
        "id" if matches!(file, Expect::Levels) => {
            "The name that the GUIDs of Tiled's levels are made from. By default it is this file's asset name."
        }
        "files" => "The files of LDtk and Tiled to bake, from the asset root. A name may have `*`.",
        "prefabs" => "The prefab that each type of entity or object places.",
        "cells" => "The prefab that each IntGrid value, tile tag or tile class places.",
        "ignore" => "The types and fields that are only for the editor, and get no warning.",
        "pixels_per_unit" => "How many of the editor's pixels make one unit of the game.",
        "id" => {
            "A UUID, or a label that is unique in the document. `Id(…)` finds it, and saves follow it through renames."
        }
        "name" => "What paths and `Name(…)` find the object by. It need not be unique.",
        "key" => {
            "A key that is unique in a scene and its layers. `\"G:key\"` finds it from anywhere."
        }
        "tag" | "layer" => "For the game's own use.",
        "active" => "The object's own flag. It is `true` by default.",
        "persistent" => "Whether a top-level object survives a change of scene.",
        "part" => "Whether its subtree is one part of the scene, which name searches prefer.",
        "position" => "`(x, y, z)` or `(x, y)`, in the parent's space.",
        "rotation" => "`Euler(x, y, z)` in degrees, `Quat(x, y, z, w)` or `LookAt(x, y, z)`.",
        "scale" => "`(x, y, z)`, `(x, y)` or one number.",
        "components" => "Its components. In an instance or a patch, they merge into the prefab's.",
        "add_components" => "Components that are added, even if the prefab has one of the type.",
        "remove_components" => "The names of the prefab's components to drop.",
        "children" => "The objects below it, in order.",
        "prefab" => "The prefab, the model or the scene that it is an instance of.",
        "mixins" => "Prefabs whose roots are merged into it, and whose children it gains.",
        "mixin" => "Whether it is only for `mixins`, and so may leave required fields out.",
        "resources" => "Values that the world has while the scene is loaded.",
        "count" => "How many copies there are: a number, `(x, y)` or `(x, y, z)`.",
        "step" => "How far each copy is from the one before.",
        "of" => "The object to copy, or several of which each copy is one.",
        "seed" => "Decides which object each copy is, and its jitter.",
        "jitter" => "How far each copy may be moved along each axis.",
        "base" => "The entry of data that `value` patches.",
        "value" => "The value, with the name of its type.",
        "rows" => "Each entry's name with its value.",
        "args" => "Values for the prefab's parameters.",
        "overrides" => "`Patch`, `Remove` and `Replace` for the instance's members.",
        "attach" => {
            "Where the instance's members end up: `Children`, `Detached` or `CarriedBy(…)`."
        }
        "at" => "The member to change: a downward path, a `Name` or an `Id`.",
        "before" => "The inherited child that this one goes before.",
        "with" => "The object that takes the member's place.",
        "root" => "The prefab's one top-level object.",
        "objects" => "The scene's top-level objects.",
        "params" => "Each parameter's name with its default, or `Required`.",
        "properties" => "Bools, numbers and strings that all instances share at run time.",
        "layers" => "The scenes that load with this one.",
        "extern_keys" => "The keys outside the scene that it may refer to.",
        _ => "",
    }
}
