//! Where Blender shows a collection instance that stands in for a prefab.
//!
//! The exporter puts the instance's empty at minus the collection's offset, and the collection's
//! root below it at its own place. The prefab's root takes the place of both.

use scenebake_core::glam::Mat4;

use super::file::{self, Root};
use super::matrix::parts_of;
use crate::import::Import;

/// The name of the one top-level node of the glTF prefab with a name.
fn root_of(import: &mut Import<'_>, prefab: &str) -> Option<String> {
    scenebake_core::AssetPath::new(prefab)?;
    let files = ["glb", "gltf"].map(|ending| format!("{prefab}.prefab.{ending}"));
    let file = files.iter().find(|file| import.finds(file))?;
    let path = import.path_of(file);
    let limits = &import.config.limits;
    let root = file::parse(&import.files.read(&path, limits).ok()?, limits).ok()?;
    let [top] = root.scenes.get(root.scene)?.nodes[..] else {
        return None;
    };
    root.nodes.get(top)?.name.clone()
}

/// Moves each stand-in to where its copy of the prefab's root is.
pub(super) fn move_to_roots(root: &mut Root, import: &mut Import<'_>) {
    let mut roots = foldhash::HashMap::default();
    for number in 0..root.nodes.len() {
        let extras = &root.json["nodes"][number]["extras"];
        let node = &root.nodes[number];
        let (Some(prefab), Some(_), [child]) = (
            extras["prefab"].as_str(),
            extras.get("children"),
            node.children(),
        ) else {
            continue;
        };
        let Some(child) = root
            .nodes
            .get(*child)
            .filter(|child| child.as_matrix() != Mat4::IDENTITY)
        else {
            continue;
        };
        let name = roots
            .entry(prefab.to_owned())
            .or_insert_with(|| root_of(import, prefab.trim().trim_matches('"')));
        let shown = node.as_matrix() * child.as_matrix();
        if name.is_some() && *name == child.name {
            let node = &mut root.nodes[number];
            // A matrix with shear is reported as any other is.
            let parts = parts_of(shown);
            node.matrix = parts.is_none().then(|| shown.to_cols_array());
            node.translation = parts.map(|it| it.position.into());
            node.rotation = parts.map(|it| it.rotation.into());
            node.scale = parts.map(|it| it.scale.into());
        }
    }
}
