//! The labels that Bevy's loader gives the parts of a glTF file.

use std::path::Path;

use foldhash::HashSet;
use serde_json::Value;

use super::companions::{file_of, missing};
use super::file::{self, Root};
use crate::diagnostics::{Code, Diagnostic, display};

/// A glTF file that a handle names.
pub struct ModelFile(Root);

impl ModelFile {
    pub fn read(path: &Path, bytes: &[u8]) -> Result<Self, Box<Diagnostic>> {
        file::json(bytes)
            .and_then(Root::of)
            .map(Self)
            .map_err(|why| {
                let message = format!("`{}` cannot be read as glTF: {why}", display(path));
                Diagnostic::in_file(Code::Gltf, path, message).into()
            })
    }

    pub fn labels(&self) -> Vec<String> {
        labels(&self.0)
    }

    /// The names of the materials at and below a node, which is given as its scene and its route.
    pub fn materials_at(&self, node: &[usize]) -> Option<Vec<String>> {
        let (
            Root {
                json,
                scenes,
                nodes,
                ..
            },
            (&scene, route),
        ) = (&self.0, node.split_first()?);
        let mut siblings = &scenes.get(scene)?.nodes[..];
        let mut pending = siblings.to_vec();
        for &later in route {
            pending = vec![*siblings.iter().nth_back(later)?];
            siblings = nodes.get(pending[0])?.children();
        }
        let mut names = Vec::new();
        for node in self.0.below(pending) {
            for primitive in nodes[node]
                .mesh
                .into_iter()
                .flat_map(|mesh| list(&json["meshes"][mesh]["primitives"]))
            {
                let name = primitive["material"]
                    .as_u64()
                    .and_then(|number| json["materials"][number as usize]["name"].as_str());
                names.extend(name.map(str::to_owned));
            }
        }
        names.sort();
        names.dedup();
        Some(names)
    }

    /// Why each of its companions would not load. `file` is its own name, and `exists` takes such a name too.
    pub fn missing_companions(&self, file: &str, exists: impl FnMut(&str) -> bool) -> Vec<String> {
        missing(file, &self.0.json, exists)
    }
}

fn list(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn labels(root: &Root) -> Vec<String> {
    let json = &root.json;
    let mut labels = Vec::new();
    for (kind, items, endings) in [
        ("Scene", "scenes", &[""][..]),
        ("Node", "nodes", &[""]),
        ("Mesh", "meshes", &[""]),
        ("Material", "materials", &["", "/std"]),
        ("Animation", "animations", &[""]),
        ("Skin", "skins", &["", "/InverseBindMatrices"]),
    ] {
        for number in 0..list(&json[items]).len() {
            labels.extend(
                endings
                    .iter()
                    .map(|ending| format!("{kind}{number}{ending}")),
            );
        }
    }
    // An image with a file of its own is loaded by that file's path.
    for (number, texture) in list(&json["textures"]).iter().enumerate() {
        let image = texture["source"]
            .as_u64()
            .and_then(|source| json["images"].get(source as usize));
        if image.and_then(file_of).is_none() {
            labels.push(format!("Texture{number}"));
        }
    }
    let mirrored = mirrored_meshes(root);
    let mut materials = Vec::new();
    for (number, mesh) in list(&json["meshes"]).iter().enumerate() {
        for (position, primitive) in list(&mesh["primitives"]).iter().enumerate() {
            labels.push(format!("Mesh{number}/Primitive{position}"));
            match primitive["material"].as_u64() {
                None => materials.push("DefaultMaterial".to_owned()),
                Some(material) if mirrored.contains(&number) => {
                    materials.push(format!("Material{material} (inverted)"));
                }
                Some(_) => {}
            }
        }
    }
    materials.sort();
    materials.dedup();
    for material in materials {
        labels.extend([format!("{material}/std"), material]);
    }
    labels
}

/// The meshes that some scene shows mirrored, for which the loader makes materials of their own.
fn mirrored_meshes(root: &Root) -> HashSet<usize> {
    let tops = root.scenes.iter().flat_map(|scene| &scene.nodes);
    let mut pending: Vec<_> = tops.map(|&top| (top, false)).collect();
    let (mut seen, mut meshes) = (HashSet::default(), HashSet::default());
    while let Some((number, is_in_mirror)) = pending.pop() {
        let Some(node) = root.nodes.get(number).filter(|_| seen.insert(number)) else {
            continue;
        };
        let is_mirrored = is_in_mirror != (node.as_matrix().as_dmat4().determinant() < 0.0);
        meshes.extend(node.mesh.filter(|_| is_mirrored));
        pending.extend(node.children().iter().map(|&child| (child, is_mirrored)));
    }
    meshes
}
