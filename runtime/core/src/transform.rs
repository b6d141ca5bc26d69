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

/// A product of transforms, which may have shear. It uses scalar `f64`, so every machine gets the
/// same bits.
#[derive(Clone, Copy)]
pub struct Pose {
    matrix: DAffine3,
    /// The product of the rotations alone: of the many ways to split a mirrored matrix, the one an
    /// author expects.
    rotation: DQuat,
}

impl From<Transform> for Pose {
    fn from(transform: Transform) -> Self {
        let rotation = transform.rotation.as_dquat().normalize();
        let matrix = DAffine3::from_scale_rotation_translation(
            transform.scale.as_dvec3(),
            rotation,
            transform.position.as_dvec3(),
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

    /// Where the point zero goes.
    pub fn position(&self) -> DVec3 {
        self.matrix.translation
    }

    /// This pose as seen from `parent`; `None` if that has a scale of zero.
    pub fn relative_to(self, parent: Pose) -> Option<Pose> {
        if !parent.is_invertible() {
            return None;
        }
        let inverse = Pose {
            matrix: parent.matrix.inverse(),
            rotation: parent.rotation.conjugate(),
        };
        Some(inverse * self)
    }

    /// The transform that is this pose, or `None` if that would take shear.
    pub fn exact(&self) -> Option<Transform> {
        if let Some(transform) = self.split(self.rotation).exact() {
            return Some(transform);
        }
        // The product of the rotations does not fit, but the matrix's own rotation may.
        if !self.is_invertible() {
            return None;
        }
        let (_, rotation, _) = self.matrix.to_scale_rotation_translation();
        self.split(rotation.normalize()).exact()
    }

    /// The transform that is this pose, less any shear.
    pub fn approximate(&self) -> Transform {
        self.exact()
            .unwrap_or_else(|| self.split(self.rotation).transform)
    }

    fn is_invertible(&self) -> bool {
        self.matrix.matrix3.determinant().is_normal()
    }

    /// Takes `rotation` out of the matrix. The diagonal of what is left is the scale.
    fn split(&self, rotation: DQuat) -> Split {
        let rest = DMat3::from_quat(rotation).transpose() * self.matrix.matrix3;
        let scale = DVec3::new(rest.x_axis.x, rest.y_axis.y, rest.z_axis.z);
        let off_axis = rest - DMat3::from_diagonal(scale);
        let is_straight = |axis| off_axis.col(axis).length() <= SHEAR_TOLERANCE * scale[axis].abs();
        Split {
            transform: Transform {
                position: self.position().as_vec3(),
                rotation: rotation.as_quat(),
                scale: scale.as_vec3(),
            },
            has_shear: !(0..3).all(is_straight),
        }
    }
}

/// How far an axis may lean, as a share of its length, and still count as straight.
const SHEAR_TOLERANCE: f64 = 1e-4;

/// A pose as a transform with a given rotation.
struct Split {
    transform: Transform,
    /// Whether the transform leaves something of the pose out.
    has_shear: bool,
}

impl Split {
    fn exact(self) -> Option<Transform> {
        let is_finite = self.transform.position.is_finite() && self.transform.scale.is_finite();
        (is_finite && !self.has_shear).then_some(self.transform)
    }
}
