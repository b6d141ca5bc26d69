//! A pack's entry or a save as JSON, from the file alone.

use std::fmt::Display;
use std::path::Path;

use scenebake_core::format::{Changes, FileKind, PackFile, Snapshot};
use scenebake_core::index::Row;
use scenebake_core::inspect::{self, Object};
use scenebake_core::{Limits, Value};
use serde_json::{Map, Number, Value as Json, json};

/// The JSON text of a save or of one of a pack's entries. Without `entry`, it lists a pack's.
///
/// # Errors
/// A message that starts with the file's name.
pub fn dump(file: &Path, entry: Option<&str>, limits: Limits) -> Result<String, String> {
    let bytes = std::fs::read(file).map_err(|cause| in_file(file, cause))?;
    if FileKind::of(&bytes) == Some(FileKind::Save) {
        let save = Snapshot::open(&bytes, &limits).map_err(|cause| in_file(file, cause))?;
        let contents = inspect::save(&save).map_err(|cause| in_file(file, cause))?;
        let head =
            json!({"scenes": contents.layers, "resources": typed_values(&contents.resources)});
        let objects = contents.objects.iter().enumerate();
        let objects = objects.map(|(row, it)| saved_object(&save, Row::at(row), it));
        return Ok(with_objects(&head, objects));
    }

    let pack = PackFile::open(bytes, limits).map_err(|cause| in_file(file, cause))?;
    let Some(entry) = entry else {
        let entries: Vec<_> = entry_names(&pack).collect();
        return Ok(json!({"name": pack.name(), "entries": entries}).to_string());
    };
    let Some(found) = pack.find(entry) else {
        let message = format!("there is no entry `{entry}`; without one, `dump` lists them");
        return Err(in_file(file, message));
    };
    let contents = inspect::entry(&pack, found).map_err(|cause| in_file(file, cause))?;
    if let Some((name, value)) = &contents.data {
        return Ok(json!({"entry": entry, "type": name, "value": to_json(value)}).to_string());
    }
    let mut head = json!({
        "entry": entry,
        "layers": contents.layers,
        "group_properties": fields(&contents.group_properties),
    });
    if pack.listing(found.index).is_scene() {
        head["resources"] = typed_values(&contents.resources);
    }
    let objects = contents.objects.iter();
    let objects = objects.map(|it| with_components(it, typed_values(&it.components)));
    Ok(with_objects(&head, objects))
}

pub(crate) fn entry_names(pack: &PackFile) -> impl Iterator<Item = &str> {
    pack.listings().iter().map(|listing| listing.name.as_str())
}

pub(crate) fn in_file(file: &Path, cause: impl Display) -> String {
    format!("{}: {cause}", file.display())
}

/// Adds `objects` to a JSON object. They go one a line, which reads and diffs well.
fn with_objects(head: &Json, objects: impl Iterator<Item = Json>) -> String {
    let head = head.to_string();
    let open_head = head.strip_suffix('}').expect("the head is an object");
    let mut lines = Vec::new();
    for object in objects {
        lines.push(format!("\n  {object}"));
    }
    format!("{open_head},\"objects\":[{}\n]}}", lines.join(","))
}

fn saved_object(save: &Snapshot, row: Row, object: &Object) -> Json {
    let components = match &save.head.object(row).changes {
        Some(changes) if save.head.is_changes => changed_values(changes, &object.components),
        _ => typed_values(&object.components),
    };
    with_components(object, components)
}

/// A save of changes stores what the source gave a component before what the game made of it.
fn changed_values(changes: &Changes, values: &[(String, Value)]) -> Json {
    let mut values = values.iter();
    let mut all = Vec::new();
    for changed in &changes.components {
        let source = changed.has_base.then(|| values.next()).flatten();
        let (name, value) = values
            .next()
            .expect("opening a save has counted its values");
        let mut json = json!({"type": name, "value": to_json(value)});
        if let Some((_, given)) = source {
            json["source_value"] = to_json(given);
        }
        all.push(json);
    }
    Json::Array(all)
}

fn with_components(object: &Object, components: Json) -> Json {
    let mut json = header(object);
    json.insert("components".to_owned(), components);
    Json::Object(json)
}

fn typed_values(values: &[(String, Value)]) -> Json {
    values
        .iter()
        .map(|(name, value)| json!({"type": name, "value": to_json(value)}))
        .collect()
}

/// All of an object but its components.
pub(crate) fn header(object: &Object) -> Map<String, Json> {
    let mut json = json!({
        "guid": object.guid.to_string(),
        "name": object.name,
        "parent": object.parent,
        "key": object.key,
        "tag": object.tag,
        "layer": object.layer,
        "active": object.active,
        "part": object.part,
        "persistent": object.persistent,
        "position": object.transform.position.to_array().map(float),
        "rotation": object.transform.rotation.to_array().map(float),
        "scale": object.transform.scale.to_array().map(float),
        "instantiating": object.instantiating.as_ref().map(|(prefab, _)| prefab),
        "instantiator": object.instantiator,
    });
    if let Some((_, properties)) = &object.instantiating {
        json["properties"] = fields(properties);
    }
    let Json::Object(header) = json else {
        unreachable!("it was written with braces")
    };
    header
}

pub(crate) fn fields(fields: &[(String, Value)]) -> Json {
    fields
        .iter()
        .map(|(name, value)| (name.clone(), to_json(value)))
        .collect()
}

/// serde's shapes. What JSON has no number for is a string.
pub(crate) fn to_json(value: &Value) -> Json {
    match value {
        Value::Some(inner) => to_json(inner),
        Value::Bool(flag) => json!(flag),
        Value::Int(number) => number_or_text(Number::from_i128(*number), number),
        Value::U128(number) => json!(number.to_string()),
        Value::F32(number) => float(*number),
        Value::F64(number) => number_or_text(Number::from_f64(*number), number),
        Value::Char(character) => json!(character),
        Value::String(text) => json!(text),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(pairs) => pairs
            .iter()
            .map(|(key, item)| (map_key(key), to_json(item)))
            .collect(),
        Value::Struct(all) => fields(all),
        Value::Variant(name, content) if **content == Value::Unit => json!(name),
        Value::Variant(name, content) => json!({name: to_json(content)}),
        _ => Json::Null,
    }
}

fn number_or_text(number: Option<Number>, text: impl Display) -> Json {
    number.map_or_else(|| Json::String(text.to_string()), Json::Number)
}

/// Goes through text, so that 0.1 stays 0.1.
fn float(number: f32) -> Json {
    let text = format!("{number:?}");
    number_or_text(text.parse().ok(), text)
}

fn map_key(key: &Value) -> String {
    match to_json(key) {
        Json::String(text) => text,
        other => other.to_string(),
    }
}
