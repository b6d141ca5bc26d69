//! Numbers, text and rotations.

use scenebake_core::codec::put_varint;
use scenebake_core::glam::{DQuat, Quat, Vec3};
use scenebake_core::schema::Type;
use scenebake_core::{Guid, TypeIndex};

use super::Checker;
use crate::diagnostics::Code;
use crate::model::value::Splice;
use crate::syntax::{Kind, Node, Number};

impl<'a> Checker<'a> {
    pub(super) fn scalar(&mut self, node: Node<'a>, ty: TypeIndex) -> Option<()> {
        let schema = &self.context.types.schema;
        let fits = match (&schema[ty], node.number()) {
            (
                Type::Integer(integer),
                Some(Number::Integer {
                    negative,
                    magnitude,
                }),
            ) => integer.put(&mut self.bytes, negative, magnitude),
            (Type::F32, Some(number)) => {
                self.bytes.extend(number.to_floats().0.to_le_bytes());
                !number.to_floats().0.is_infinite() || node.text().contains("inf")
            }
            (Type::F64, Some(number)) => {
                self.bytes.extend(number.to_floats().1.to_le_bytes());
                !number.to_floats().1.is_infinite() || node.text().contains("inf")
            }
            (Type::Bool, _) => return self.bool(node).map(|flag| self.bytes.push(flag.into())),
            (Type::Char, _) => {
                return node
                    .char()
                    .or_else(|| self.wrong_type(node, ty))
                    .map(|c| put_varint(&mut self.bytes, c));
            }
            (Type::String, _) => {
                return self
                    .string(node)
                    .map(|text| self.splice(Splice::Text(text)));
            }
            (Type::Asset, _) => return self.file(node).map(|file| self.splice(Splice::Text(file))),
            (Type::Prefab, _) => {
                return self
                    .document(node, None)
                    .map(|document| self.splice(Splice::Prefab(document)));
            }
            (Type::Quat, _) => {
                return self.rotation(node).map(|it| {
                    self.bytes
                        .extend(it.to_array().map(f32::to_le_bytes).as_flattened())
                });
            }
            (Type::Opaque, _) => {
                let guid = node.string().and_then(|text| Guid::parse(&text));
                return guid
                    .or_else(|| self.mismatch(node, "a UUID"))
                    .map(|guid| self.bytes.extend(guid.to_bytes()));
            }
            _ => return self.wrong_type(node, ty),
        };
        if !fits {
            self.problems.add(
                Code::OutOfRange,
                node.span(),
                format!("this number does not fit `{}`", schema.spell(ty)),
            );
        }
        Some(())
    }

    pub fn bool(&mut self, node: Node<'a>) -> Option<bool> {
        node.bool()
            .or_else(|| self.mismatch(node, "`true` or `false`"))
    }

    pub fn i32(&mut self, node: Node<'a>) -> Option<i32> {
        let Some(Number::Integer {
            negative,
            magnitude,
        }) = node.number()
        else {
            return self.mismatch(node, "`i32`");
        };
        let number = i64::try_from(magnitude)
            .ok()
            .and_then(|it| i32::try_from(if negative { -it } else { it }).ok());
        if number.is_none() {
            self.problems.add(
                Code::OutOfRange,
                node.span(),
                "this number does not fit `i32`",
            );
        }
        number
    }

    fn finite(&mut self, node: Node<'a>) -> Option<(f32, f64)> {
        let floats = node
            .number()
            .or_else(|| self.mismatch(node, "a number"))?
            .to_floats();
        if !floats.0.is_finite() {
            self.problems.add(
                Code::Transform,
                node.span(),
                "a number in a transform must be finite",
            );
            return None;
        }
        Some(floats)
    }

    /// The items of a node over `numbers`, with every fault among them reported.
    fn finite_items<const N: usize>(
        &mut self,
        node: Node<'a>,
        mut numbers: [(f32, f64); N],
    ) -> Option<[(f32, f64); N]> {
        let mut all = Some(());
        for (number, item) in numbers.iter_mut().zip(node.items()) {
            all = all.and(self.finite(item).map(|finite| *number = finite));
        }
        all.map(|()| numbers)
    }

    /// A position, whose default is 0, or a scale, whose default is 1 and which may be one number.
    pub fn vector(&mut self, node: Node<'a>, default: f32) -> Option<Vec3> {
        if default == 1.0 && node.number().is_some() {
            return self.finite(node).map(|(uniform, _)| Vec3::splat(uniform));
        }
        let is_vector = node.is_sequence()
            || node.kind() == Kind::Tuple && matches!(node.name(), "Vec2" | "Vec3");
        if !is_vector || !(2..=3).contains(&node.items().count()) {
            return self.mismatch(node, "`(x, y, z)` or `(x, y)`");
        }
        self.finite_items(node, [(default, 0.0); 3])
            .map(|numbers| numbers.map(|(single, _)| single).into())
    }

    pub fn rotation(&mut self, node: Node<'a>) -> Option<Quat> {
        let name = if node.is_sequence() {
            "Quat"
        } else {
            node.name()
        };
        match (
            name,
            if node.kind() == Kind::Struct {
                0
            } else {
                node.items().count()
            },
        ) {
            ("Euler", 3) => {
                // The system's sine differs between machines.
                let half = |(_, degrees): (f32, f64)| libm::sincos(degrees.to_radians() / 2.0);
                let [x, y, z] = self.finite_items(node, [(0.0, 0.0); 3])?.map(half);
                let (qx, qy, qz) = (
                    DQuat::from_xyzw(x.0, 0.0, 0.0, x.1),
                    DQuat::from_xyzw(0.0, y.0, 0.0, y.1),
                    DQuat::from_xyzw(0.0, 0.0, z.0, z.1),
                );
                Some(Quat::from_array(
                    (qy * qx * qz)
                        .to_array()
                        .map(|it| if it.abs() < 1e-15 { 0.0 } else { it as f32 }),
                ))
            }
            ("Quat", 4) => {
                let numbers = self.finite_items(node, [(0.0, 0.0); 4])?;
                let precise = DQuat::from_array(numbers.map(|(_, double)| double));
                if precise.length() < 1e-12 {
                    self.problems
                        .add(
                            Code::Transform,
                            node.span(),
                            "a zero quaternion is no rotation",
                        )
                        .hint("no rotation is `Quat(0, 0, 0, 1)`");
                    return None;
                }
                let is_unit = (precise.length() - 1.0).abs() < 1e-5;
                Some(if is_unit {
                    Quat::from_array(numbers.map(|(single, _)| single))
                } else {
                    precise.normalize().as_quat()
                })
            }
            _ => self.mismatch(node, "`Quat(x, y, z, w)` or `Euler(x, y, z)`"),
        }
    }
}
