//! Where objects are.

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

use crate::SceneValue;

/// A position, a rotation and a scale, relative to the parent.
#[derive(SceneValue, Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Applied last.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Applied first.
    pub scale: Vec3,
}

impl Transform {
    /// Changes nothing.
    pub const IDENTITY: Self = Self {
        position: Vec3::ZERO,
        rotation: Quat::IDENTITY,
        scale: Vec3::ONE,
    };

    /// At `position`, neither turned nor scaled.
    pub const fn at(position: Vec3) -> Self {
        Self {
            position,
            ..Self::IDENTITY
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// A product of transforms, which may have shear. It uses scalar `f64`, so every machine gets the same bits.
#[derive(Clone, Copy)]
pub struct Pose {
    matrix: DAffine3,
    /// The product of the rotations alone: of the many ways to split a mirrored matrix, the one an author expects.
    rotation: DQuat,
}

impl From<Transform> for Pose {
    fn from(
        Transform {
            position,
            rotation,
            scale,
        }: Transform,
    ) -> Self {
        let rotation = rotation.as_dquat().normalize();
        let matrix = DAffine3::from_scale_rotation_translation(
            scale.as_dvec3(),
            rotation,
            position.as_dvec3(),
        );
        Self { matrix, rotation }
    }
}

impl From<DAffine3> for Pose {
    fn from(matrix: DAffine3) -> Self {
        Self {
            matrix,
            rotation: DQuat::IDENTITY,
        }
    }
}

impl std::ops::Mul for Pose {
    type Output = Pose;

    fn mul(self, inner: Pose) -> Pose {
        Pose {
            matrix: self.matrix * inner.matrix,
            rotation: self.rotation * inner.rotation,
        }
    }
}

impl Pose {
    /// Changes nothing.
    pub const IDENTITY: Self = Self {
        matrix: DAffine3::IDENTITY,
        rotation: DQuat::IDENTITY,
    };

    /// Where the origin goes.
    pub fn position(&self) -> DVec3 {
        self.matrix.translation
    }

    /// This pose as seen from `parent`; `None` if that has a scale of zero.
    pub fn relative_to(self, parent: Pose) -> Option<Pose> {
        let invertible = parent.matrix.matrix3.determinant().is_normal();
        invertible.then(|| {
            Pose {
                matrix: parent.matrix.inverse(),
                rotation: parent.rotation.conjugate(),
            } * self
        })
    }

    /// The transform that is this pose, or `None` if that would take shear.
    pub fn exact(&self) -> Option<Transform> {
        self.split(self.rotation).or_else(|| {
            let invertible = self.matrix.matrix3.determinant().is_normal();
            self.split(
                invertible.then(|| self.matrix.to_scale_rotation_translation().1.normalize())?,
            )
        })
    }

    /// The transform that is this pose, less any shear.
    pub fn approximate(&self) -> Transform {
        self.exact()
            .unwrap_or_else(|| self.with_rotation(self.rotation).0)
    }

    fn split(&self, rotation: DQuat) -> Option<Transform> {
        let (transform, shear) = self.with_rotation(rotation);
        let finite = transform.position.is_finite() && transform.scale.is_finite();
        (!shear && finite).then_some(transform)
    }

    fn with_rotation(&self, rotation: DQuat) -> (Transform, bool) {
        let rest = DMat3::from_quat(rotation).transpose() * self.matrix.matrix3;
        let scale = DVec3::new(rest.x_axis.x, rest.y_axis.y, rest.z_axis.z);
        let off_axis = rest - DMat3::from_diagonal(scale);
        let straight = (0..3).all(|axis| off_axis.col(axis).length() <= 1e-4 * scale[axis].abs());
        let position = self.position().as_vec3();
        (
            Transform {
                position,
                rotation: rotation.as_quat(),
                scale: scale.as_vec3(),
            },
            !straight,
        )
    }
}
