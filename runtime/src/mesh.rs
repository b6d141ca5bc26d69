//! The components that scenebake itself defines, for what comes from glTF files.

use crate::{AssetPath, ObjectHandle, SceneComponent};

/// Names the mesh of an object that comes from a node of a glTF document. Loading and drawing it is
/// up to the game.
#[derive(SceneComponent, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
#[non_exhaustive]
pub struct GltfMesh {
    /// The `.glb` or `.gltf` file.
    pub file: AssetPath,
    /// The mesh's number in the file, which may change with each export.
    pub index: u32,
    /// The mesh's name, or nothing.
    pub name: String,
}

/// Ties an object to a node of a glTF file, so that `scenebake-bevy` gives it what Bevy's loader
/// makes of that node.
#[derive(SceneComponent, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
#[non_exhaustive]
pub struct GltfModelNode {
    /// The `.glb` or `.gltf` file.
    pub file: AssetPath,
    /// The number of the file's default scene.
    pub scene: u32,
    /// The node's name in the file, whatever the object's is.
    pub name: String,
    /// From the top of the scene down to the node, how many siblings follow each. It counts from the
    /// end because the loader puts other entities first. It is empty for the scene itself.
    pub route: Vec<u32>,
    /// The root of the instance that the node is part of. `None` in a scene.
    #[cfg_attr(feature = "bevy", entities)]
    pub model: Option<ObjectHandle>,
}
