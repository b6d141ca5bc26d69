//! The fields in which two versions of an object differ. References are compared by their targets' GUIDs.

use std::collections::HashMap;
use std::fmt;

use scenebake::Guid;
use scenebake::internal::inspect::{Contents, Object};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::dump;

/// The one field of a reference, as it is dumped.
const REFERENCES: [&str; 4] = ["guid", "prefab", "late", "param"];

/// A side on which the field is not stated is left out.
#[derive(Serialize)]
pub struct FieldDiff {
    field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<Json>,
}

impl fmt::Display for FieldDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |side: &Option<Json>| match side {
            Some(value)
                if let Some(path) =
                    value["path"].as_str().filter(|_| value["guid"].is_string()) =>
            {
                path.to_owned()
            }
            Some(value) => value.to_string(),
            None => "(not stated)".to_owned(),
        };
        write!(
            f,
            "{}: {} → {}",
            self.field,
            spell(&self.old),
            spell(&self.new)
        )
    }
}

/// An object's names from the top, or the last of many.
pub fn path(side: &Contents, index: usize) -> String {
    let lineage = std::iter::successors(side.objects.get(index), |it| {
        side.objects.get(it.parent? as usize)
    });
    let mut names: Vec<_> = lineage
        .take(33)
        .map(|it| {
            if it.name.is_empty() {
                "(unnamed)"
            } else {
                &it.name
            }
        })
        .collect();
    names.iter_mut().skip(32).for_each(|name| *name = "…");
    names.reverse();
    names.join("/")
}

/// An object as it is dumped, less its place in the tree. A component is a field: `Aim`, and a second one `Aim#2`.
pub fn comparable(side: &Contents, index: usize) -> Json {
    let Json::Object(mut fields) = dump::object(&side.objects[index]) else {
        return Json::Null;
    };
    let (components, mut counts) = (
        fields.shift_remove("components").unwrap_or_default(),
        HashMap::new(),
    );
    fields.shift_remove("parent");
    fields["instantiator"] = json!(
        side.objects[index]
            .instantiator
            .map(|index| json!({"guid": side.objects[index as usize].guid.to_string()}))
    );
    for component in components.as_array().into_iter().flatten() {
        let name = component["type"].as_str().unwrap_or_default();
        let count = *counts
            .entry(name)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        fields.insert(
            if count == 1 {
                name.to_owned()
            } else {
                format!("{name}#{count}")
            },
            component["value"].clone(),
        );
    }
    Json::Object(fields)
}

/// A difference if the types that both have are in another order.
pub fn component_order(old: &Object, new: &Object) -> Option<FieldDiff> {
    let types = |object: &Object, other: &Object| {
        let mut left = Vec::from_iter(other.components.iter().map(|it| &it.0));
        let is_shared = |name: &&String| {
            left.iter()
                .position(|it| it == name)
                .map(|found| left.swap_remove(found))
                .is_some()
        };
        Some(json!(Vec::from_iter(
            object.components.iter().map(|it| &it.0).filter(is_shared)
        )))
    };
    Some(FieldDiff {
        field: "components".to_owned(),
        old: types(old, new),
        new: types(new, old),
    })
    .filter(|it| it.old != it.new)
}

/// Compares an old value and a new one. `path_of` names the target of a reference.
pub fn differences(
    old: &Json,
    new: &Json,
    path_of: &dyn Fn(Guid) -> Option<String>,
) -> Vec<FieldDiff> {
    let (mut pending, mut found) = (vec![(String::new(), Some(old), Some(new))], Vec::new());
    let is_reference = |fields: &Map<String, Json>| {
        fields.len() == 1 && REFERENCES.iter().any(|tag| fields.contains_key(*tag))
    };
    while let Some((field, old, new)) = pending.pop() {
        match (old, new) {
            _ if old == new => {}
            (Some(Json::Object(old)), Some(Json::Object(new)))
                if !is_reference(old) && !is_reference(new) =>
            {
                let keys = old
                    .keys()
                    .chain(new.keys().filter(|key| !old.contains_key(*key)));
                let inside = |key| {
                    if field.is_empty() {
                        String::clone(key)
                    } else {
                        format!("{field}.{key}")
                    }
                };
                pending.extend(
                    keys.rev()
                        .map(|key| (inside(key), old.get(key), new.get(key))),
                );
            }
            _ => {
                let [old, new] =
                    [old, new].map(|side| side.map(|value| with_paths(value, path_of)));
                found.push(FieldDiff { field, old, new });
            }
        }
    }
    found
}

fn with_paths(value: &Json, path_of: &dyn Fn(Guid) -> Option<String>) -> Json {
    match value {
        _ if let Some(path) = value["guid"]
            .as_str()
            .and_then(Guid::parse)
            .and_then(path_of) =>
        {
            json!({"guid": value["guid"], "path": path})
        }
        Json::Array(items) => items.iter().map(|item| with_paths(item, path_of)).collect(),
        Json::Object(fields) => fields
            .iter()
            .map(|(name, item)| (name.clone(), with_paths(item, path_of)))
            .collect(),
        _ => value.clone(),
    }
}
