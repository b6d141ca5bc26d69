//! The labels that Bevy's loader gives the parts of a glTF file.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::file::json_range;
use crate::diagnostics::{Code, Diagnostic, display};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parts {
    scenes: Vec<IgnoredAny>,
    nodes: Vec<IgnoredAny>,
    meshes: Vec<Mesh>,
    textures: Vec<IgnoredAny>,
    materials: Vec<IgnoredAny>,
    animations: Vec<IgnoredAny>,
    skins: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mesh {
    primitives: Vec<Primitive>,
}

#[derive(Deserialize)]
struct Primitive {
    material: Option<usize>,
}

pub fn labels_in(path: &Path, bytes: &[u8]) -> Result<Vec<String>, Box<Diagnostic>> {
    labels(bytes).map_err(|why| {
        let message = format!("`{}` cannot be read as glTF: {why}", display(path));
        Diagnostic::in_file(Code::Gltf, path, message).into()
    })
}

fn labels(bytes: &[u8]) -> Result<Vec<String>, String> {
    let parts: Parts =
        serde_json::from_slice(&bytes[json_range(bytes)?]).map_err(|cause| cause.to_string())?;
    let mut labels = Vec::new();
    let materials = ["", "/std", " (inverted)", " (inverted)/std"];
    for (kind, count, endings) in [
        ("Scene", parts.scenes.len(), &[""][..]),
        ("Node", parts.nodes.len(), &[""]),
        ("Mesh", parts.meshes.len(), &[""]),
        ("Texture", parts.textures.len(), &[""]),
        ("Material", parts.materials.len(), &materials),
        ("Animation", parts.animations.len(), &[""]),
        ("Skin", parts.skins.len(), &["", "/InverseBindMatrices"]),
    ] {
        for number in 0..count {
            labels.extend(
                endings
                    .iter()
                    .map(|ending| format!("{kind}{number}{ending}")),
            );
        }
    }

    let mut has_default_material = false;
    for (number, mesh) in parts.meshes.iter().enumerate() {
        for (position, primitive) in mesh.primitives.iter().enumerate() {
            labels.push(format!("Mesh{number}/Primitive{position}"));
            has_default_material |= primitive.material.is_none();
        }
    }
    if has_default_material {
        labels.extend([
            "DefaultMaterial".to_owned(),
            "DefaultMaterial/std".to_owned(),
        ]);
    }
    Ok(labels)
}
