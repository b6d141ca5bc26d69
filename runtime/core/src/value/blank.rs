//! The value that stands in for one that nobody gave.

use super::Value;
use super::read::shape;
use crate::schema::{Body, Fields, Schema, Style, Type};
use crate::{ObjectHandle, PrefabRef, TypeIndex};

/// A type may hold itself, or a vast array. Beyond so many parts, a blank does not fit its type.
const MOST_PARTS: u32 = 256;

impl Value {
    /// Zero, nothing or the first variant, with the defaults of the fields that have one. Some types
    /// have no such value, and then refuse it.
    #[doc(hidden)]
    pub fn blank(schema: &Schema, ty: TypeIndex) -> Self {
        blank(schema, ty, &mut { MOST_PARTS })
    }
}

fn blank(schema: &Schema, ty: TypeIndex, parts_left: &mut u32) -> Value {
    if *parts_left == 0 {
        return Value::None;
    }
    *parts_left -= 1;
    let mut blanks = |types: &[TypeIndex]| {
        Value::List(
            types
                .iter()
                .map(|&ty| blank(schema, ty, parts_left))
                .collect(),
        )
    };
    match &schema[ty] {
        Type::Bool => Value::Bool(false),
        Type::Integer(_) | Type::F32 | Type::F64 => Value::Int(0),
        Type::Char => Value::Char(' '),
        Type::String => Value::String(String::new()),
        Type::Quat => Value::List([0, 0, 0, 1].map(Value::Int).into()),
        Type::Object(_) => Value::Object(ObjectHandle::DEAD),
        Type::Prefab | Type::Data(_) => Value::Prefab(PrefabRef::NONE),
        Type::List(_) => Value::List(Vec::new()),
        Type::Map(..) => Value::Map(Vec::new()),
        Type::Tuple(items) if items.is_empty() => Value::Unit,
        Type::Tuple(items) => blanks(items),
        Type::Array(item, length) => blanks(&vec![*item; (*length).min(MOST_PARTS) as usize]),
        Type::Named(definition) => match &definition.body {
            Body::Struct(fields) => blank_fields(schema, fields, parts_left),
            Body::Enum(variants) => variants.first().map_or(Value::None, |first| {
                let content = blank_fields(schema, &first.fields, parts_left);
                Value::Variant(first.names.name.clone(), content.into())
            }),
        },
        _ => Value::None,
    }
}

fn blank_fields(schema: &Schema, fields: &Fields, parts_left: &mut u32) -> Value {
    let mut present = Vec::new();
    for field in &fields.list {
        if fields.style != Style::Named || !schema.may_omit(field) {
            present.push((
                field.names.name.clone(),
                blank(schema, field.ty, parts_left),
            ));
        }
    }
    shape(fields, present)
}
