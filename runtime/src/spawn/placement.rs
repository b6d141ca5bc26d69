//! Where a game wants a spawn.

use scenebake_core::glam::{Quat, Vec3};

use crate::{ObjectHandle, Transform};

/// Where a spawn goes. As on an instantiator, what is stated replaces what the prefab's root has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub(crate) parent: Option<ObjectHandle>,
    position: Option<Vec3>,
    rotation: Option<Quat>,
    scale: Option<Vec3>,
}

impl Placement {
    /// As the last child of `parent`.
    pub fn under(parent: impl Into<ObjectHandle>) -> Self {
        Self {
            parent: Some(parent.into()),
            ..Self::default()
        }
    }

    /// With a local position.
    pub fn at(self, position: Vec3) -> Self {
        Self {
            position: Some(position),
            ..self
        }
    }

    /// With a local rotation.
    pub fn rotated(self, rotation: Quat) -> Self {
        Self {
            rotation: Some(rotation),
            ..self
        }
    }

    /// With a local scale.
    pub fn scaled(self, scale: Vec3) -> Self {
        Self {
            scale: Some(scale),
            ..self
        }
    }

    /// `base`, with what is stated in place of its own.
    pub(crate) fn over(&self, base: Transform) -> Transform {
        Transform {
            position: self.position.unwrap_or(base.position),
            rotation: self.rotation.unwrap_or(base.rotation),
            scale: self.scale.unwrap_or(base.scale),
        }
    }
}

impl From<Vec3> for Placement {
    fn from(position: Vec3) -> Self {
        Self::default().at(position)
    }
}

impl From<Transform> for Placement {
    fn from(transform: Transform) -> Self {
        Self::default()
            .at(transform.position)
            .rotated(transform.rotation)
            .scaled(transform.scale)
    }
}

#[cfg(feature = "bevy")]
impl From<bevy_transform::components::Transform> for Placement {
    fn from(transform: bevy_transform::components::Transform) -> Self {
        Self::default()
            .at(transform.translation)
            .rotated(transform.rotation)
            .scaled(transform.scale)
    }
}
