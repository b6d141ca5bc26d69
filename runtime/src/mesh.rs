//! The one component that scenebake itself defines.

use crate::{AssetPath, SceneComponent};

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
