//! Carries edits of the generated text back into the file. All other bytes of its JSON, and its buffers, stay.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::diagnostics::text::{Region, SourceText, splice};
use crate::import::Edit;

/// The new file, with what changes in it as lines before and after.
pub fn apply(
    file: &[u8],
    source: &SourceText,
    edits: &[Edit<'_>],
) -> Option<(Vec<u8>, [String; 2])> {
    let place = super::json_range(file).ok()?;
    let json = std::str::from_utf8(&file[place.clone()]).ok()?;
    let range = |part: &str| {
        part.as_ptr().addr() - json.as_ptr().addr()
            ..part.as_ptr().addr() - json.as_ptr().addr() + part.len()
    };
    let (root, mut splices, mut lines) =
        (members(json)?, Vec::new(), [String::new(), String::new()]);
    let list = |name: &str| {
        root.get(name)
            .and_then(|it| serde_json::from_str::<Vec<&RawValue>>(it.get()).ok())
            .unwrap_or_default()
    };
    let (nodes, scenes) = (list("nodes"), list("scenes"));
    let region_of = |edit: &Edit<'_>| source.region_at(edit.range.start);
    let is_authored =
        |edit: &Edit<'_>| region_of(edit).is_some_and(|it| it.is_authored(edit.range.start));
    let in_one_property = |a: &Edit<'_>, b: &Edit<'_>| {
        is_authored(a)
            && is_authored(b)
            && region_of(a).map(|it| it.start) == region_of(b).map(|it| it.start)
    };
    for edits in edits.chunk_by(in_one_property) {
        let region = region_of(&edits[0])?;
        let owner = if region.owner.is_scene {
            &scenes
        } else {
            &nodes
        }
        .get(region.owner.number)?
        .get();
        let fields = members(owner)?;
        let extras = fields.get("extras").map(|extras| extras.get());
        let (name, old, new) = match (
            edits[0].addition,
            region.property.filter(|_| is_authored(&edits[0])),
        ) {
            (_, Some(property)) => {
                let old = members(extras?)?.get(property)?.get();
                (
                    property,
                    Some(old),
                    edited_property(&serde_json::from_str(old).ok()?, source, region, edits),
                )
            }
            // The root that several top-level nodes get is no node.
            (Some(_), None) if region.owner.is_scene => return None,
            (Some((field, text)), None) => (field, None, text.to_owned()),
            (None, None) => (
                "name",
                Some(fields.get("name")?.get()),
                ron::from_str(edits[0].text).ok()?,
            ),
        };
        let new = json!(new);
        let first_in = |object: &str, member: String| {
            let comma = if object[1..].trim_start().starts_with('}') {
                ""
            } else {
                ","
            };
            (range(&object[1..1]), format!("{member}{comma}"))
        };
        splices.push(match (old, extras) {
            (Some(old), _) => (range(old), new.to_string()),
            (None, Some(extras)) => first_in(
                extras.starts_with('{').then_some(extras)?,
                format!("\"{name}\":{new}"),
            ),
            (None, None) => first_in(owner, format!("\"extras\":{{\"{name}\":{new}}}")),
        });
        let spell = |value: &Value| {
            format!(
                "{}, {name}: {}\n",
                region.owner.name,
                value.as_str().map_or(value.to_string(), str::to_owned)
            )
        };
        lines[0].extend(
            old.and_then(|old| serde_json::from_str(old).ok())
                .as_ref()
                .map(spell),
        );
        lines[1].push_str(&spell(&new));
    }
    splices.sort_by_key(|(range, _)| range.start);
    Some((with_json(file, place, &splice(json, splices))?, lines))
}

fn members(object: &str) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(object).ok()
}

/// Brackets and a lack of quotes are kept as the author had them.
fn edited_property(
    old: &Value,
    source: &SourceText,
    region: &Region,
    edits: &[Edit<'_>],
) -> String {
    let (spelled, start) = (&source.text[region.authored.clone()], region.authored.start);
    let as_written = old.as_str().filter(|old| {
        old.len() == spelled.len() && old.starts_with('"') == spelled.starts_with('"')
    });
    let new = splice(
        as_written.unwrap_or(spelled),
        edits
            .iter()
            .map(|it| (it.range.start - start..it.range.end - start, it.text)),
    );
    ron::from_str::<String>(&new)
        .ok()
        .filter(|bare| as_written.is_none() && !old.is_array() && !bare.starts_with('"'))
        .unwrap_or(new)
}

fn with_json(file: &[u8], place: Range<usize>, json: &str) -> Option<Vec<u8>> {
    if !file.starts_with(b"glTF") {
        return Some([&file[..place.start], json.as_bytes(), &file[place.end..]].concat());
    }
    let json = json.trim_end();
    let padding = &b"   "[..json.len().next_multiple_of(4) - json.len()];
    let mut new = [
        &file[..place.start],
        json.as_bytes(),
        padding,
        &file[place.end..],
    ]
    .concat();
    let lengths = [new.len(), json.len() + padding.len()].map(|length| u32::try_from(length).ok());
    new[8..16]
        .copy_from_slice([lengths[0]?.to_le_bytes(), lengths[1]?.to_le_bytes()].as_flattened());
    Some(new)
}
