//! A node's matrix as a position, a rotation and a scale.

use scenebake_core::Transform;
use scenebake_core::glam::{DAffine3, DMat3, DQuat, DVec3, Mat4};
use scenebake_core::transform::Pose;

/// `None` if it has shear. Exporters round its numbers, and hide a part by a scale of zero.
pub(super) fn parts_of(matrix: Mat4) -> Option<Transform> {
    let affine = DAffine3::from_mat4(matrix.as_dmat4());
    if let Some(parts) = Pose::from(affine).exact() {
        return Some(parts);
    }
    let columns = [
        affine.matrix3.x_axis,
        affine.matrix3.y_axis,
        affine.matrix3.z_axis,
    ];
    let mut scale = columns.map(DVec3::length);
    let mut axes = columns.map(DVec3::normalize_or_zero);
    for (one, other) in [(0, 1), (1, 2), (2, 0)] {
        // What four decimals can do to the cosine of a right angle.
        let rounding = (1e-3 + 2e-4 / scale[one].min(scale[other])).min(0.05);
        if axes[one].dot(axes[other]).abs() > rounding {
            return None;
        }
    }
    // An axis without a length may point wherever the others leave room.
    for place in 0..3 {
        let (next, last) = (axes[(place + 1) % 3], axes[(place + 2) % 3]);
        if axes[place] == DVec3::ZERO {
            let known = (next + last)
                .try_normalize()
                .map(|known| known.any_orthonormal_vector());
            axes[place] = next
                .cross(last)
                .try_normalize()
                .or(known)
                .unwrap_or(DVec3::X);
        }
    }
    if axes[0].cross(axes[1]).dot(axes[2]) < 0.0 {
        (axes[0], scale[0]) = (-axes[0], -scale[0]);
    }
    let rotation = DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2]));
    Some(Transform {
        position: affine.translation.as_vec3(),
        rotation: rotation.normalize().as_quat(),
        scale: DVec3::from(scale).as_vec3(),
    })
}
