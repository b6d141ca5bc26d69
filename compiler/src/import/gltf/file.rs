//! The JSON of a `.gltf` or `.glb` file: where it is, and the part of it that is read.

use std::collections::BTreeSet;
use std::ops::Range;

use scenebake_core::Limits;
use scenebake_core::glam::{Mat4, Quat, Vec3};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Where the JSON starts in a `.glb`: after the file's header and its own.
const GLB_JSON: usize = 20;
/// Where a `.glb` has its own length.
const GLB_LENGTH: Range<usize> = 8..12;
/// Where a `.glb` has the length of its JSON.
const GLB_JSON_LENGTH: Range<usize> = 12..16;

/// What a document is made from. The `gltf` crate would refuse an empty scene, and some extensions of what
/// is not read here.
pub(super) struct Root {
    /// All of it.
    pub json: Value,
    pub scene: usize,
    pub scenes: Vec<SceneOrMesh>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<SceneOrMesh>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SceneOrMesh {
    pub name: Option<String>,
    pub nodes: Vec<usize>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    pub name: Option<String>,
    children: Option<Vec<usize>>,
    pub mesh: Option<usize>,
    pub camera: Option<usize>,
    pub matrix: Option<[f32; 16]>,
    pub translation: Option<[f32; 3]>,
    pub rotation: Option<[f32; 4]>,
    pub scale: Option<[f32; 3]>,
}

impl Node {
    pub fn children(&self) -> &[usize] {
        self.children.as_deref().unwrap_or_default()
    }

    /// Its transform, however it is stated.
    pub fn as_matrix(&self) -> Mat4 {
        let whole = self.matrix.as_ref().map(Mat4::from_cols_array);
        whole.unwrap_or(Mat4::from_scale_rotation_translation(
            self.scale.map_or(Vec3::ONE, Vec3::from),
            self.rotation.map_or(Quat::IDENTITY, Quat::from_array),
            self.translation.map_or(Vec3::ZERO, Vec3::from),
        ))
    }
}

/// About how many bytes of memory a value of the JSON takes, with what is made of it.
const BYTES_OF_A_VALUE: u64 = 400;

/// Only the JSON matters, so meshes may be compressed in any way and buffers may be missing.
pub(super) fn parse(bytes: &[u8], limits: &Limits) -> Result<Root, String> {
    let values = bytes[json_range(bytes)?]
        .iter()
        .filter(|byte| matches!(byte, b',' | b'[' | b'{'))
        .count();
    if values as u64 > limits.memory / BYTES_OF_A_VALUE {
        return Err(format!(
            "its JSON needs more than the `memory` limit of {} bytes",
            limits.memory
        ));
    }
    let json = json(bytes)?;
    match super::properties::as_text(&json["asset"]["version"]) {
        version if version.starts_with("2.") => {}
        _ if json["asset"]["version"].is_null() => return Err("it states no version".to_owned()),
        version => return Err(format!("its version is {version}")),
    }
    Root::of(json)
}

pub(super) fn json(bytes: &[u8]) -> Result<Value, String> {
    let mut json: Value =
        serde_json::from_slice(&bytes[json_range(bytes)?]).map_err(|cause| cause.to_string())?;
    // The order would otherwise depend on the features that other crates give `serde_json`.
    json.sort_all_objects();
    make_indices_whole(&mut json, false);
    Ok(json)
}

impl Root {
    /// Some nodes and their descendants, each once.
    pub fn below(&self, mut pending: Vec<usize>) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        while let Some(number) = pending.pop() {
            if let Some(node) = self.nodes.get(number).filter(|_| !found.contains(&number)) {
                found.insert(number);
                pending.extend(node.children());
            }
        }
        found
    }

    pub fn of(json: Value) -> Result<Self, String> {
        let scene = Option::<usize>::deserialize(&json["scene"])
            .map_err(|cause| format!("its `scene` is wrong: {cause}"))?;
        Ok(Self {
            scene: scene.unwrap_or_default(),
            scenes: items(&json["scenes"], "scene")?,
            nodes: items(&json["nodes"], "node")?,
            meshes: items(&json["meshes"], "mesh")?,
            json,
        })
    }
}

fn items<T: DeserializeOwned>(list: &Value, noun: &str) -> Result<Vec<T>, String> {
    match list {
        Value::Null => Ok(Vec::new()),
        Value::Array(all) => (0..all.len())
            .map(|number| item(list, number, noun))
            .collect(),
        _ => Err(format!("it has no list where each {noun} should be")),
    }
}

/// One of a list. A fault names it.
pub(super) fn item<T: DeserializeOwned>(
    list: &Value,
    number: usize,
    noun: &str,
) -> Result<T, String> {
    let found = list
        .get(number)
        .ok_or_else(|| format!("a node has a {noun} that the file lacks"))?;
    T::deserialize(found).map_err(|cause| match found["name"].as_str() {
        Some(name) => format!("the {noun} `{name}` is wrong: {cause}"),
        None => format!("the {noun} {number} is wrong: {cause}"),
    })
}

/// JSON has one kind of number, so an index may be written `1.0`.
fn make_indices_whole(value: &mut Value, is_index: bool) {
    const INDICES: [&str; 9] = [
        "scene", "nodes", "children", "mesh", "camera", "skin", "light", "material", "source",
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
        // A reader is to skip the chunks that it does not know.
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
