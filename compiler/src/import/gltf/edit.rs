//! Carries edits of the generated text back into the file. All other bytes of its JSON, and its
//! buffers, stay.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

use super::file::{json_range, with_json};
use super::properties::as_text;
use crate::diagnostics::text::{Region, SourceText, splice};
use crate::import::{Edit, Rewritten};
use crate::syntax::string_in;

/// The members of a JSON object. Their values are slices of its text, and so tell where they are.
type JsonMembers<'j> = BTreeMap<String, &'j RawValue>;

/// A new value for a node's name, or for a custom property.
struct MemberChange<'j> {
    name: String,
    /// The value's JSON in the file. `None` for a property that is added.
    old: Option<&'j str>,
    new: Value,
}

/// The new file, with what changes in it as lines before and after. `None` if the file has no place
/// for an edit.
pub(super) fn apply(file: &[u8], source: &SourceText, edits: &[Edit<'_>]) -> Option<Rewritten> {
    let range = json_range(file).ok()?;
    let json = std::str::from_utf8(&file[range.clone()]).ok()?;
    let root = members(json)?;
    let nodes = list(&root, "nodes");
    let scenes = list(&root, "scenes");

    let mut replacements = Vec::new();
    let mut before = String::new();
    let mut after = String::new();
    for edits in edits.chunk_by(|a, b| in_one_property(source, a, b)) {
        let region = source.region_at(edits[0].range.start)?;
        let owners = if region.owner.is_scene {
            &scenes
        } else {
            &nodes
        };
        let owner = owners.get(region.owner.number)?.get();
        let fields = members(owner)?;
        let change = MemberChange::of(edits, source, region, &fields)?;
        let (replaced, text) = change.replacement(owner, &fields)?;
        replacements.push((range_in(json, replaced), text));

        let line = |value: &Value| {
            format!(
                "{}, {}: {}\n",
                region.owner.name,
                change.name,
                as_text(value)
            )
        };
        if let Some(old) = change.old
            && let Ok(old) = serde_json::from_str(old)
        {
            before += &line(&old);
        }
        after += &line(&change.new);
    }
    // The file need not have its nodes in the order of the generated text.
    replacements.sort_by_key(|(range, _)| range.start);
    Some(Rewritten {
        bytes: with_json(file, range, &splice(json, replacements))?,
        shown: [before, after],
    })
}

impl<'j> MemberChange<'j> {
    /// What the edits of one property, or one other edit, do to the node or scene with `fields`.
    fn of(
        edits: &[Edit<'_>],
        source: &SourceText,
        region: &Region,
        fields: &JsonMembers<'j>,
    ) -> Option<Self> {
        let first = &edits[0];
        if let Some(name) = &region.property
            && region.is_authored(first.range.start)
        {
            let old = member(&members(member(fields, "extras")?)?, name)?;
            let value = serde_json::from_str(old).ok()?;
            let new = edited_property(&value, source, region, edits);
            return Some(Self {
                name: name.clone(),
                old: Some(old),
                new: new.into(),
            });
        }
        match first.addition {
            // The root that several top-level nodes get is no node.
            Some(_) if region.owner.is_scene => None,
            Some((name, text)) => Some(Self {
                name: name.to_owned(),
                old: None,
                new: text.into(),
            }),
            // Of the text that no author wrote, only a name is ever replaced.
            None => Some(Self {
                name: "name".to_owned(),
                old: Some(member(fields, "name")?),
                new: Value::String(string_in(first.text)?),
            }),
        }
    }

    /// The slice of the JSON to replace, and its new text. `None` if `extras` is no object.
    fn replacement(&self, owner: &'j str, fields: &JsonMembers<'j>) -> Option<(&'j str, String)> {
        let Self { name, old, new } = self;
        if let Some(old) = old {
            return Some((old, new.to_string()));
        }
        let property = format!("\"{name}\":{new}");
        match member(fields, "extras") {
            Some(extras) if extras.starts_with('{') => Some(insert_first(extras, &property)),
            Some(_) => None,
            None => Some(insert_first(owner, &format!("\"extras\":{{{property}}}"))),
        }
    }
}

/// The empty slice after an object's `{`, and the text that adds a member there.
fn insert_first<'j>(object: &'j str, member: &str) -> (&'j str, String) {
    let is_empty = object[1..].trim_start().starts_with('}');
    let comma = if is_empty { "" } else { "," };
    (&object[1..1], format!("{member}{comma}"))
}

/// Where a slice of a text is in it.
fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

fn members(object: &str) -> Option<JsonMembers<'_>> {
    serde_json::from_str(object).ok()
}

fn member<'j>(object: &JsonMembers<'j>, name: &str) -> Option<&'j str> {
    object.get(name).map(|value| value.get())
}

/// The items of a member that is a list; none if it is anything else, or missing.
fn list<'j>(object: &JsonMembers<'j>, name: &str) -> Vec<&'j RawValue> {
    member(object, name)
        .and_then(|list| serde_json::from_str(list).ok())
        .unwrap_or_default()
}

fn in_one_property(source: &SourceText, a: &Edit<'_>, b: &Edit<'_>) -> bool {
    let property_start = |edit: &Edit<'_>| {
        let region = source.region_at(edit.range.start)?;
        region.is_authored(edit.range.start).then_some(region.start)
    };
    property_start(a).is_some_and(|start| property_start(b) == Some(start))
}

/// A property's text after some edits. Brackets and a lack of quotes are kept as the author had
/// them.
fn edited_property(
    old: &Value,
    source: &SourceText,
    region: &Region,
    edits: &[Edit<'_>],
) -> String {
    let spelled = &source.text[region.authored.clone()];
    let start = region.authored.start;
    let edits = edits
        .iter()
        .map(|edit| (edit.range.start - start..edit.range.end - start, edit.text));
    // The import has left it as it is, so the ranges fit the author's own text.
    if let Some(written) = old.as_str()
        && written.len() == spelled.len()
        && written.starts_with('"') == spelled.starts_with('"')
    {
        return splice(written, edits);
    }
    let new = splice(spelled, edits);
    // The import may have put a bare name in quotes, which come off again.
    match string_in(&new) {
        Some(bare) if !old.is_array() && !bare.starts_with('"') => bare,
        _ => new,
    }
}
