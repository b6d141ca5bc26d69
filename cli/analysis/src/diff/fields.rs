//! The fields in which two versions of an object differ. References are compared by their targets'
//! GUIDs.

use std::collections::HashMap;

use scenebake_core::Guid;
use scenebake_core::inspect::{Contents, Object};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::dump;

/// The one field of a reference, as it is dumped.
const REFERENCES: [&str; 4] = ["guid", "prefab", "late", "param"];

/// Names the target of a reference.
type PathOf<'a> = &'a dyn Fn(Guid) -> Option<String>;

/// A field's two values. A side on which it is not stated is left out.
#[derive(Serialize)]
pub struct FieldDiff {
    pub field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Json>,
}

/// An object as it is dumped, less its place in the tree. A component is a field: `Aim`, and a
/// second one `Aim#2`.
pub(super) fn comparable(entry: &Contents, row: usize) -> Json {
    let object = &entry.objects[row];
    let mut fields = dump::header(object);
    fields.shift_remove("parent");
    // Unlike its row, its GUID means the same in both packs.
    if let Some(row) = object.instantiator {
        fields["instantiator"] = json!({"guid": entry.objects[row as usize].guid.to_string()});
    }
    let mut counts = HashMap::new();
    for (name, value) in &object.components {
        let count = counts.entry(name).or_insert(0);
        *count += 1;
        let field = match *count {
            1 => name.clone(),
            count => format!("{name}#{count}"),
        };
        fields.insert(field, dump::to_json(value));
    }
    Json::Object(fields)
}

/// A difference if the types that both have are in another order.
pub(super) fn component_order(old: &Object, new: &Object) -> Option<FieldDiff> {
    let old_order = shared_types(old, new);
    let new_order = shared_types(new, old);
    (old_order != new_order).then(|| FieldDiff {
        field: "components".to_owned(),
        old: Some(json!(old_order)),
        new: Some(json!(new_order)),
    })
}

/// The types of an object's components, each as many times as the other object has it too.
fn shared_types<'a>(object: &'a Object, other: &Object) -> Vec<&'a str> {
    let mut unmatched: Vec<_> = other.components.iter().map(|(name, _)| name).collect();
    let mut shared = Vec::new();
    for (name, _) in &object.components {
        if let Some(found) = unmatched.iter().position(|other| *other == name) {
            unmatched.swap_remove(found);
            shared.push(name.as_str());
        }
    }
    shared
}

/// A field that is yet to be compared.
struct Pending<'a> {
    field: String,
    old: Option<&'a Json>,
    new: Option<&'a Json>,
}

/// Compares an old value and a new one, going into structs and maps.
pub(super) fn differences(old: &Json, new: &Json, path_of: PathOf<'_>) -> Vec<FieldDiff> {
    let mut found = Vec::new();
    let mut pending = vec![Pending {
        field: String::new(),
        old: Some(old),
        new: Some(new),
    }];
    while let Some(Pending { field, old, new }) = pending.pop() {
        if old == new {
            continue;
        }
        if let Some(old) = old.and_then(inner_fields)
            && let Some(new) = new.and_then(inner_fields)
        {
            let added = new.keys().filter(|key| !old.contains_key(*key));
            // Reversed, so that the first comes off the stack first.
            for key in old.keys().chain(added).rev() {
                pending.push(Pending {
                    field: if field.is_empty() {
                        key.clone()
                    } else {
                        format!("{field}.{key}")
                    },
                    old: old.get(key),
                    new: new.get(key),
                });
            }
        } else {
            found.push(FieldDiff {
                field,
                old: old.map(|value| with_paths(value, path_of)),
                new: new.map(|value| with_paths(value, path_of)),
            });
        }
    }
    found
}

/// `None` for a value that is compared whole, as a reference is.
fn inner_fields(value: &Json) -> Option<&Map<String, Json>> {
    let fields = value.as_object()?;
    let is_reference = fields.len() == 1 && REFERENCES.iter().any(|tag| fields.contains_key(*tag));
    (!is_reference).then_some(fields)
}

/// Adds its target's path to each reference in a value.
fn with_paths(value: &Json, path_of: PathOf<'_>) -> Json {
    let target = value["guid"].as_str().and_then(Guid::parse);
    if let Some(path) = target.and_then(path_of) {
        return json!({"guid": value["guid"], "path": path});
    }
    match value {
        Json::Array(items) => items.iter().map(|item| with_paths(item, path_of)).collect(),
        Json::Object(fields) => fields
            .iter()
            .map(|(name, item)| (name.clone(), with_paths(item, path_of)))
            .collect(),
        _ => value.clone(),
    }
}
