//! Positions, rotations and scales.

use scenebake_core::glam::{DMat3, DQuat, DVec3, Quat, Vec3};

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Span};
use crate::model::fragment::VectorForm;
use crate::syntax::{Kind, Node};
use crate::types::literal;

/// A number in both precisions, each rounded once from its text.
#[derive(Clone, Copy)]
pub(super) struct Finite {
    single: f32,
    pub double: f64,
}

impl<'a> Checker<'a> {
    pub fn position(&mut self, node: Node<'a>) -> Option<Vec3> {
        self.vector(node, 0.0)
    }

    /// It may be one number, for all axes.
    pub fn scale(&mut self, node: Node<'a>) -> Option<Vec3> {
        if node.number().is_some() {
            return Some(Vec3::splat(self.finite(node)?.single));
        }
        self.vector(node, 1.0)
    }

    /// The point of a `LookAt`.
    pub fn look_at(&mut self, node: Node<'a>) -> Option<Vec3> {
        if node.kind() != Kind::Tuple || node.items().count() != 3 {
            return self.mismatch(node, "`LookAt(x, y, z)`");
        }
        Some(Vec3::from_array(
            self.finite_items(node, 0.0)?.map(|part| part.single),
        ))
    }

    /// The rotation of an object that faces a point from its position.
    pub fn facing(&mut self, position: Vec3, target: Vec3, span: Span) -> Option<Quat> {
        let Some(back) = (position.as_dvec3() - target.as_dvec3()).try_normalize() else {
            let message = "an object cannot look at its own position";
            self.problems.add(Code::Transform, span, message);
            return None;
        };
        // Straight up or down, this is the side that Bevy's `looking_at` chooses.
        let right = DVec3::Y.cross(back).try_normalize().unwrap_or(DVec3::NEG_Z);
        let axes = DMat3::from_cols(right, back.cross(right), back);
        Some(DQuat::from_mat3(&axes).as_quat())
    }

    /// Whether a node is in a form that only a position or a scale has.
    pub fn is_short_vector(node: Node<'a>, form: VectorForm) -> bool {
        let is_pair = || {
            matches!(node.kind(), Kind::Tuple | Kind::List)
                && matches!(node.name(), "" | "Vec2")
                && node.items().count() == 2
        };
        match form {
            VectorForm::Plain | VectorForm::Both => false,
            VectorForm::Position => is_pair(),
            VectorForm::Scale => is_pair() || node.kind() == Kind::Number,
        }
    }

    /// Encodes such a node as three numbers.
    pub(super) fn short_vector(&mut self, node: Node<'a>, around: Surroundings<'a>) -> Option<()> {
        let inside = self.deeper(node, around)?;
        if node.kind() == Kind::Number {
            let factor = self.finite(node)?.single;
            self.bytes.extend(factor.to_le_bytes().repeat(3));
            return Some(());
        }
        for item in node.items() {
            self.encode(item, literal::F32, inside);
        }
        let z: f32 = if around.vector == VectorForm::Scale {
            1.0
        } else {
            0.0
        };
        self.bytes.extend(z.to_le_bytes());
        Some(())
    }

    pub fn rotation(&mut self, node: Node<'a>) -> Option<Quat> {
        let name = if node.is_sequence() {
            "Quat"
        } else {
            node.name()
        };
        let is_positional = node.kind() != Kind::Struct;
        match (name, node.items().count()) {
            ("Euler", 3) if is_positional => self.euler(node),
            ("Quat", 4) if is_positional => self.quaternion(node),
            _ => self.mismatch(node, "`Quat(x, y, z, w)` or `Euler(x, y, z)`"),
        }
    }

    /// `(x, y, z)`, or `(x, y)`.
    pub fn vector(&mut self, node: Node<'a>, default_z: f32) -> Option<Vec3> {
        let is_vector = node.is_sequence()
            || node.kind() == Kind::Tuple && matches!(node.name(), "Vec2" | "Vec3");
        if !is_vector || !(2..=3).contains(&node.items().count()) {
            return self.mismatch(node, "`(x, y, z)` or `(x, y)`");
        }
        let [x, y, z] = self.finite_items(node, default_z)?;
        Some(Vec3::new(x.single, y.single, z.single))
    }

    fn euler(&mut self, node: Node<'a>) -> Option<Quat> {
        // The system's sine differs between machines.
        let half = |degrees: Finite| libm::sincos(degrees.double.to_radians() / 2.0);
        let [(sin_x, cos_x), (sin_y, cos_y), (sin_z, cos_z)] =
            self.finite_items(node, 0.0)?.map(half);
        let about_x = DQuat::from_xyzw(sin_x, 0.0, 0.0, cos_x);
        let about_y = DQuat::from_xyzw(0.0, sin_y, 0.0, cos_y);
        let about_z = DQuat::from_xyzw(0.0, 0.0, sin_z, cos_z);
        // Right angles give exact zeros.
        let round = |part: f64| if part.abs() < 1e-15 { 0.0 } else { part as f32 };
        let parts = (about_y * about_x * about_z).to_array();
        Some(Quat::from_array(parts.map(round)))
    }

    fn quaternion(&mut self, node: Node<'a>) -> Option<Quat> {
        let numbers = self.finite_items(node, 0.0)?;
        let precise = DQuat::from_array(numbers.map(|number| number.double));
        if precise.length() < 1e-12 {
            let message = "a zero quaternion is no rotation";
            self.problems
                .add(Code::Transform, node.span(), message)
                .hint("no rotation is `Quat(0, 0, 0, 1)`");
            return None;
        }
        // One that is as good as normalised keeps the very bits that are written.
        if (precise.length() - 1.0).abs() < 1e-5 {
            return Some(Quat::from_array(numbers.map(|number| number.single)));
        }
        Some(precise.normalize().as_quat())
    }

    /// The items of a node, followed by `default`. Every fault among them is reported.
    pub(super) fn finite_items<const N: usize>(
        &mut self,
        node: Node<'a>,
        default: f32,
    ) -> Option<[Finite; N]> {
        let mut numbers = [Finite {
            single: default,
            double: default.into(),
        }; N];
        let mut is_sound = true;
        for (number, item) in numbers.iter_mut().zip(node.items()) {
            match self.finite(item) {
                Some(finite) => *number = finite,
                None => is_sound = false,
            }
        }
        is_sound.then_some(numbers)
    }

    fn finite(&mut self, node: Node<'a>) -> Option<Finite> {
        let Some(number) = node.number() else {
            if self.is_constant(node, None) {
                return self.in_constant(node, Self::finite);
            }
            return self.mismatch(node, "a number");
        };
        let (single, double) = number.to_floats();
        if !single.is_finite() {
            let message = "a number in a transform must be finite";
            self.problems.add(Code::Transform, node.span(), message);
            return None;
        }
        Some(Finite { single, double })
    }
}
