//! Where Blender shows a collection instance that stands in for a prefab.
//!
//! The exporter puts the instance's empty at minus the collection's offset, and the collection's
//! root below it at its own place. The prefab's root takes the place of both.

use gltf::json::scene::{Node, UnitQuaternion};
use scenebake_core::glam::{DAffine3, Mat4, Quat, Vec3};
use scenebake_core::transform::Pose;

use super::file::{self, Root};
use crate::import::Import;

fn matrix(node: &Node) -> Mat4 {
    let whole = node.matrix.as_ref().map(Mat4::from_cols_array);
    whole.unwrap_or(Mat4::from_scale_rotation_translation(
        node.scale.map_or(Vec3::ONE, Vec3::from),
        node.rotation
            .map_or(Quat::IDENTITY, |it| Quat::from_array(it.0)),
        node.translation.map_or(Vec3::ZERO, Vec3::from),
    ))
}

/// The name of the one top-level node of the glTF prefab with a name.
fn root_of(import: &mut Import<'_>, prefab: &str) -> Option<String> {
    scenebake_core::AssetPath::new(prefab)?;
    let mut files = ["glb", "gltf"]
        .map(|ending| {
            import
                .config
                .assets
                .join(format!("{prefab}.prefab.{ending}"))
        })
        .into_iter();
    let path = files.find(|path| import.finds(path))?;
    let root = file::parse(&import.files.read(&path, &import.config.limits).ok()?).ok()?;
    let [top] = root.scenes.get(root.scene)?.nodes[..] else {
        return None;
    };
    root.nodes.get(top.value())?.name.clone()
}

/// Moves each stand-in to where its copy of the prefab's root is.
pub(super) fn move_to_roots(root: &mut Root, import: &mut Import<'_>) {
    let mut roots = foldhash::HashMap::default();
    for number in 0..root.nodes.len() {
        let extras = &root.json["nodes"][number]["extras"];
        let node = &root.nodes[number];
        let (Some(prefab), Some(_), Some([child])) = (
            extras["prefab"].as_str(),
            extras.get("children"),
            node.children.as_deref(),
        ) else {
            continue;
        };
        let Some(child) = root
            .nodes
            .get(child.value())
            .filter(|child| matrix(child) != Mat4::IDENTITY)
        else {
            continue;
        };
        let name = roots
            .entry(prefab.to_owned())
            .or_insert_with(|| root_of(import, prefab.trim().trim_matches('"')));
        let shown = matrix(node) * matrix(child);
        if name.is_some() && *name == child.name {
            let node = &mut root.nodes[number];
            // A matrix with shear is reported as any other is.
            let parts = Pose::from(DAffine3::from_mat4(shown.as_dmat4())).exact();
            node.matrix = parts.is_none().then(|| shown.to_cols_array());
            node.translation = parts.map(|it| it.position.into());
            node.rotation = parts.map(|it| UnitQuaternion(it.rotation.into()));
            node.scale = parts.map(|it| it.scale.into());
        }
    }
}
