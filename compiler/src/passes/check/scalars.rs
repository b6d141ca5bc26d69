//! Values that have no others in them.

use scenebake_core::codec::put_varint;
use scenebake_core::schema::Type;
use scenebake_core::{Guid, TypeIndex};

use super::Checker;
use crate::diagnostics::Code;
use crate::model::value::Splice;
use crate::syntax::{Node, Number};

impl<'a> Checker<'a> {
    pub(super) fn scalar(&mut self, node: Node<'a>, ty: TypeIndex) -> Option<()> {
        match &self.context.types.schema[ty] {
            Type::Bool => {
                let flag = self.bool(node)?;
                self.bytes.push(flag.into());
            }
            Type::Char => {
                let Some(character) = node.char() else {
                    return self.wrong_type(node, ty);
                };
                put_varint(&mut self.bytes, character);
            }
            Type::String => {
                let text = self.string(node)?;
                self.splice(Splice::Text(text));
            }
            Type::Asset => {
                self.file(node)?;
                let path = self.string(node.argument_of("AssetPath").unwrap_or(node))?;
                self.splice(Splice::Text(path));
            }
            Type::Prefab => {
                let document = if node.is_named("With") {
                    self.inline_variant(node)?
                } else {
                    self.document(node, None)?
                };
                self.splice(Splice::Prefab(document));
            }
            Type::Data(name) => {
                let entry = self.data_entry(node, name)?;
                self.splice(Splice::Prefab(entry));
            }
            Type::Quat => {
                for part in self.rotation(node)?.to_array() {
                    self.bytes.extend_from_slice(&part.to_le_bytes());
                }
            }
            Type::Opaque => {
                let Some(guid) = node.string().and_then(|text| Guid::parse(&text)) else {
                    return self.mismatch(node, "a UUID");
                };
                self.bytes.extend(guid.to_bytes());
            }
            _ => return self.number(node, node.number(), ty),
        }
        Some(())
    }

    /// A number that `node` is or holds.
    pub(super) fn number(
        &mut self,
        node: Node<'a>,
        number: Option<Number>,
        ty: TypeIndex,
    ) -> Option<()> {
        let schema = &self.context.types.schema;
        // A float is infinite either because it says so, or because it is too large.
        let fits = match (&schema[ty], number) {
            (
                Type::Integer(integer),
                Some(Number::Integer {
                    negative,
                    magnitude,
                }),
            ) => integer.put(&mut self.bytes, negative, magnitude),
            (Type::F32, Some(number)) => {
                let (single, _) = number.to_floats();
                self.bytes.extend_from_slice(&single.to_le_bytes());
                !single.is_infinite() || node.text().contains("inf")
            }
            (Type::F64, Some(number)) => {
                let (_, double) = number.to_floats();
                self.bytes.extend_from_slice(&double.to_le_bytes());
                !double.is_infinite() || node.text().contains("inf")
            }
            _ => return self.wrong_type(node, ty),
        };
        if !fits {
            let message = format!("this number does not fit `{}`", schema.spell(ty));
            self.problems.add(Code::OutOfRange, node.span(), message);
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
        let sign = if negative { -1 } else { 1 };
        if let Ok(magnitude) = i64::try_from(magnitude)
            && let Ok(number) = i32::try_from(sign * magnitude)
        {
            return Some(number);
        }
        let message = "this number does not fit `i32`";
        self.problems.add(Code::OutOfRange, node.span(), message);
        None
    }
}
