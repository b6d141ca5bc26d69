//! The game's types as the level editors import them.

use std::collections::BTreeMap;

use scenebake_compiler::Error;
use scenebake_compiler::session::Session;
use scenebake_compiler::types::Precedence;
use serde_json::{Value as Json, json};

use crate::analysis::analyse;
use crate::forms::{FormField, catalogue, form_of};

/// A prefab with its parameters, or a component with its fields.
struct Class {
    name: String,
    is_prefab: bool,
    members: Vec<FormField>,
}

/// The prefabs, and the game's own components.
fn classes(session: &mut Session) -> Result<Vec<Class>, Error> {
    let own = analyse(session, |analysis| {
        let derived = analysis.types.components.iter().filter(|it| {
            it.precedence == Precedence::Derived && it.ty.is_ok() && it.defined_at.is_some()
        });
        Ok(Vec::from_iter(derived.map(|it| (it.name.clone(), false))))
    })?;
    let prefabs = catalogue(session)?
        .prefabs
        .into_iter()
        .map(|name| (name, true));
    let mut classes = Vec::new();
    for (name, is_prefab) in own.answer.into_iter().chain(prefabs) {
        classes.push(Class {
            members: form_of(session, &name, is_prefab)?,
            name,
            is_prefab,
        });
    }
    Ok(classes)
}

fn enum_name(field: &FormField) -> Option<&str> {
    (field.widget == "choice").then(|| {
        field
            .r#type
            .trim_start_matches("Option<")
            .trim_end_matches('>')
    })
}

/// Each enum that a class has, with its variants.
fn enums(classes: &[Class]) -> BTreeMap<&str, &[String]> {
    let members = classes.iter().flat_map(|class| &class.members);
    members
        .filter_map(|field| Some((enum_name(field)?, &field.choices[..])))
        .collect()
}

/// What Tiled's editor of custom types imports.
pub fn tiled_types(session: &mut Session) -> Result<Json, Error> {
    let classes = classes(session)?;
    let (enums, mut types) = (enums(&classes), Vec::new());
    for (name, values) in &enums {
        types.push(json!({"type": "enum", "name": name, "storageType": "string", "values": values, "valuesAsFlags": false}));
    }
    for class in classes
        .iter()
        .filter(|class| !enums.contains_key(&*class.name))
    {
        let members: Vec<_> = class
            .members
            .iter()
            .filter_map(|field| member(class, field))
            .collect();
        let usage = if class.is_prefab {
            json!(["object", "tile"])
        } else {
            json!(["property"])
        };
        types
            .push(json!({"type": "class", "name": class.name, "useAs": usage, "members": members}));
    }
    for (ty, id) in types.iter_mut().zip(1..) {
        ty["id"] = id.into();
    }
    Ok(types.into())
}

/// One whose default is not plainly known is an empty text, which the bake takes for no value.
fn member(class: &Class, field: &FormField) -> Option<Json> {
    let name = if class.is_prefab {
        &field.property
    } else if field.property == class.name {
        // A newtype has one field, without a name.
        "0"
    } else {
        field
            .property
            .strip_prefix(&class.name)?
            .strip_prefix('.')?
    };
    // The importer gives these from the object's shape.
    if name.contains('.') || (class.is_prefab && ["size", "points"].contains(&name)) {
        return None;
    }
    let (kind, value) = match (field.widget, &field.default) {
        ("object", _) => ("object", json!(0)),
        ("bool", Json::Bool(_)) => ("bool", field.default.clone()),
        ("integer", Json::Number(_)) => ("int", field.default.clone()),
        ("float", Json::Number(_)) => ("float", field.default.clone()),
        ("color" | "file", _) if field.length != 3 => (field.widget, json!("")),
        _ => ("string", json!("")),
    };
    let mut member = json!({"name": name, "type": kind, "value": value});
    if let Some(name) = enum_name(field) {
        member["propertyType"] = name.into();
    }
    Some(member)
}

/// What LDtk imports as external enums.
pub fn ldtk_enums(session: &mut Session) -> Result<Json, Error> {
    Ok(json!(enums(&classes(session)?)))
}
