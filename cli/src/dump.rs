//! `dump`: a pack's entry or a save as JSON, from the file alone.

use std::path::Path;

use scenebake::internal::inspect::{self, Object};
use scenebake::{Pack, Save, Value};
use scenebake_core::format::FileKind;
use serde_json::{Value as Json, json};

use crate::options::LimitOptions;

pub fn json(file: &Path, entry: Option<&str>, options: &LimitOptions) -> Result<String, String> {
    let limits = options.limits();
    let in_file = |cause: &dyn std::fmt::Display| format!("{}: {cause}", file.display());
    let bytes = std::fs::read(file).map_err(|cause| in_file(&cause))?;
    let (mut head, contents) = if FileKind::of(&bytes) == Some(FileKind::Save) {
        let contents = Save::with_limits(bytes, limits)
            .and_then(|save| inspect::save(&save))
            .map_err(|cause| in_file(&cause))?;
        (json!({"scenes": contents.layers}), contents)
    } else {
        let pack = Pack::with_limits(bytes, limits).map_err(|cause| in_file(&cause))?;
        let Some(entry) = entry else {
            return Ok(
                json!({"name": pack.name(), "entries": pack.entries().collect::<Vec<_>>()})
                    .to_string(),
            );
        };
        let found = pack.find(entry).ok_or_else(|| {
            in_file(&format_args!(
                "there is no entry `{entry}`; without one, `dump` lists them"
            ))
        })?;
        let contents = inspect::entry(&pack, found).map_err(|cause| in_file(&cause))?;
        (
            json!({"entry": entry, "layers": contents.layers, "group_properties": fields(&contents.group_properties)}),
            contents,
        )
    };
    // One object a line, which reads and diffs well.
    head["objects"] = json!([]);
    let objects: Vec<_> = contents
        .objects
        .iter()
        .map(|it| format!("\n  {}", object(it)))
        .collect();
    Ok(format!(
        "{}{}\n]}}",
        head.to_string().trim_end_matches("]}"),
        objects.join(",")
    ))
}

pub fn object(object: &Object) -> Json {
    let floats = |numbers: &[f32]| {
        numbers
            .iter()
            .map(|&it| value(&Value::F32(it)))
            .collect::<Json>()
    };
    let mut json = json!({
        "guid": object.guid.to_string(), "name": object.name, "parent": object.parent, "key": object.key, "tag": object.tag,
        "layer": object.layer, "active": object.active, "part": object.part, "persistent": object.persistent,
        "position": floats(&object.transform.position.to_array()),
        "rotation": floats(&object.transform.rotation.to_array()),
        "scale": floats(&object.transform.scale.to_array()),
        "instantiating": object.instantiating.as_ref().map(|(prefab, _)| prefab), "instantiator": object.instantiator,
    });
    if let Some((_, properties)) = &object.instantiating {
        json["properties"] = fields(properties);
    }
    json["components"] = object
        .components
        .iter()
        .map(|(name, it)| json!({"type": name, "value": value(it)}))
        .collect();
    json
}

pub fn fields(fields: &[(String, Value)]) -> Json {
    fields
        .iter()
        .map(|(name, it)| (name.clone(), value(it)))
        .collect()
}

/// serde's shapes. What JSON has no number for is a string.
fn value(it: &Value) -> Json {
    let number = |text: String| text.parse().map_or(Json::String(text), Json::Number);
    match it {
        Value::Some(inner) => value(inner),
        Value::Bool(flag) => json!(flag),
        Value::Int(it) => {
            serde_json::Number::from_i128(*it).map_or_else(|| json!(it.to_string()), Json::Number)
        }
        Value::U128(it) => json!(it.to_string()),
        // Through text, so that 0.1 stays 0.1.
        Value::F32(it) => number(format!("{it:?}")),
        Value::F64(it) => {
            serde_json::Number::from_f64(*it).map_or_else(|| json!(it.to_string()), Json::Number)
        }
        Value::Char(c) => json!(c),
        Value::String(text) => json!(text),
        Value::List(items) => items.iter().map(value).collect(),
        Value::Map(pairs) => {
            let key = |key: Json| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
            pairs
                .iter()
                .map(|(name, item)| (key(value(name)), value(item)))
                .collect()
        }
        Value::Struct(all) => fields(all),
        Value::Variant(name, content) if **content == Value::Unit => json!(name),
        Value::Variant(name, content) => json!({name: value(content)}),
        _ => Json::Null,
    }
}
