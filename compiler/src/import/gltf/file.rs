//! The JSON of a `.gltf` or `.glb` file: where it is, and the part of it that is read.

use std::ops::Range;

use gltf::json::Index;
use gltf::json::scene::Node;
use serde_json::Value;

/// Where the JSON starts in a `.glb`: after the file's header and its own.
const GLB_JSON: usize = 20;
/// Where a `.glb` has its own length.
const GLB_LENGTH: Range<usize> = 8..12;
/// Where a `.glb` has the length of its JSON.
const GLB_JSON_LENGTH: Range<usize> = 12..16;

/// What a document is made from. `gltf`'s own root refuses an empty scene, and some extensions of
/// what is not read here.
#[derive(serde::Deserialize)]
pub(super) struct Root {
    /// All of it.
    #[serde(skip)]
    pub json: Value,
    #[serde(default)]
    pub scene: usize,
    #[serde(default)]
    pub scenes: Vec<SceneOrMesh>,
    #[serde(default)]
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub meshes: Vec<SceneOrMesh>,
    /// Only a file that is drawn is held to the form of these.
    #[serde(default)]
    pub cameras: Value,
    #[serde(default)]
    pub extensions: Value,
    #[serde(default)]
    pub buffers: Vec<Companion>,
    #[serde(default)]
    pub images: Vec<Companion>,
}

/// A buffer or an image.
#[derive(serde::Deserialize)]
pub(super) struct Companion {
    #[serde(default)]
    pub uri: Value,
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub(super) struct SceneOrMesh {
    pub name: Option<String>,

    pub nodes: Vec<Index<Node>>,
}

/// Only the JSON matters, so meshes may be compressed in any way and buffers may be missing.
pub(super) fn parse(bytes: &[u8]) -> Result<Root, String> {
    let mut json: Value =
        serde_json::from_slice(&bytes[json_range(bytes)?]).map_err(|cause| cause.to_string())?;
    match super::properties::as_text(&json["asset"]["version"]) {
        version if version.starts_with("2.") => {}
        _ if json["asset"]["version"].is_null() => return Err("it states no version".to_owned()),
        version => return Err(format!("its version is {version}")),
    }
    // The order would otherwise depend on the features that other crates give `serde_json`.
    json.sort_all_objects();
    make_indices_whole(&mut json, false);

    let mut read = serde_json::Map::new();
    for name in [
        "scene",
        "scenes",
        "nodes",
        "meshes",
        "cameras",
        "extensions",
        "buffers",
        "images",
    ] {
        read.extend(json.get(name).map(|value| (name.to_owned(), value.clone())));
    }
    // `gltf` keeps `extras` as raw JSON, which only text can give.
    let root: Root = serde_json::from_str(&Value::Object(read).to_string()).map_err(|cause| {
        let cause = cause.to_string();
        cause
            .split(" at line ")
            .next()
            .unwrap_or_default()
            .to_owned()
    })?;
    Ok(Root { json, ..root })
}

/// JSON has one kind of number, so an index may be written `1.0`.
fn make_indices_whole(value: &mut Value, is_index: bool) {
    const INDICES: [&str; 8] = [
        "scene", "nodes", "children", "mesh", "camera", "skin", "light", "material",
    ];
    match value {
        Value::Number(number)
            if is_index
                && let Some(float) = number.as_f64()
                && float >= 0.0
                && float.fract() == 0.0 =>
        {
            *number = (float as u64).into();
        }
        Value::Array(items) => {
            for item in items {
                make_indices_whole(item, is_index);
            }
        }
        Value::Object(members) => {
            for (name, member) in members
                .iter_mut()
                .filter(|(name, _)| !matches!(name.as_str(), "extras" | "BEVY_skein"))
            {
                make_indices_whole(member, INDICES.contains(&name.as_str()));
            }
        }
        _ => {}
    }
}

/// Where a file has its JSON, or why it has none.
pub(super) fn json_range(bytes: &[u8]) -> Result<Range<usize>, String> {
    match bytes {
        _ if bytes.starts_with(b"version https://git-lfs") => {
            Err("it is a Git LFS pointer; run `git lfs pull`".to_owned())
        }
        [b'g', b'l', b'T', b'F', 1, 0, 0, 0, ..] => Err("its version is 1.0".to_owned()),
        // `gltf` would refuse the chunks that it does not know, which a reader is to skip.
        [b'g', b'l', b'T', b'F', ..] => {
            let length = |at: Range<usize>| {
                Some(u32::from_le_bytes(bytes.get(at)?.try_into().ok()?) as usize)
            };
            match length(GLB_LENGTH).zip(length(GLB_JSON_LENGTH)) {
                Some((whole, json))
                    if whole <= bytes.len() && GLB_JSON.saturating_add(json) <= whole =>
                {
                    Ok(GLB_JSON..GLB_JSON + json)
                }
                _ => Err("its length is wrong".to_owned()),
            }
        }
        [0xef, 0xbb, 0xbf, ..] => Ok(3..bytes.len()),
        _ => Ok(0..bytes.len()),
    }
}

/// A file with other JSON in place of that at `old`. `None` if it gets too long for a `.glb`.
pub(super) fn with_json(file: &[u8], old: Range<usize>, json: &str) -> Option<Vec<u8>> {
    let before = &file[..old.start];
    let after = &file[old.end..];
    if !file.starts_with(b"glTF") {
        return Some([before, json.as_bytes(), after].concat());
    }
    // A `.glb` pads its JSON with spaces to a multiple of four bytes.
    let json = json.trim_end();
    let padded_length = json.len().next_multiple_of(4);
    let padding = &b"   "[..padded_length - json.len()];
    let mut new = [before, json.as_bytes(), padding, after].concat();
    let file_length = u32::try_from(new.len()).ok()?;
    let json_length = u32::try_from(padded_length).ok()?;
    new[GLB_LENGTH].copy_from_slice(&file_length.to_le_bytes());
    new[GLB_JSON_LENGTH].copy_from_slice(&json_length.to_le_bytes());
    Some(new)
}
