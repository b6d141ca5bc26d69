//! The JSON of a `.gltf` or `.glb` file: where it is, and the part of it that is read.

use std::ops::Range;

use gltf::json::scene::Node;
use gltf::json::{Asset, Extras, Index};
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
    pub asset: Asset,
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
    pub extras: Extras,
    pub nodes: Vec<Index<Node>>,
}

/// Only the JSON matters, so meshes may be compressed in any way and buffers may be missing.
pub(super) fn parse(bytes: &[u8]) -> Result<Root, String> {
    let root: Root =
        serde_json::from_slice(&bytes[json_range(bytes)?]).map_err(|cause| cause.to_string())?;
    if root.asset.version.starts_with("2.") {
        Ok(root)
    } else {
        Err(format!("its version is {}", root.asset.version))
    }
}

/// Where a file has its JSON, or why it has none.
pub(super) fn json_range(bytes: &[u8]) -> Result<Range<usize>, String> {
    match bytes {
        _ if bytes.starts_with(b"version https://git-lfs") => {
            Err("it is a Git LFS pointer; run `git lfs pull`".to_owned())
        }
        // `gltf` subtracts the header's size from the length unchecked.
        [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..] => {
            Err("its length is wrong".to_owned())
        }
        [b'g', b'l', b'T', b'F', ..] => gltf::Glb::from_slice(bytes)
            .map(|glb| GLB_JSON..GLB_JSON + glb.json.len())
            .map_err(|cause| cause.to_string()),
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
