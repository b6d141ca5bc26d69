//! Stepping over encoded values, without building them.

use super::{Dynamic, Value};
use crate::codec::ReadLinks;
use crate::schema::{Body, Fields, Schema, Type};
use crate::{ReadError, Reader, SceneValue, TypeIndex};

/// Is given each reference to an object or a prefab, and the bytes that were left before and after it.
pub type ReferenceVisitor<'a> = &'a mut dyn FnMut(Value, [usize; 2]);

/// Steps over a value, and shows `visit` its references. Numbers and text are not checked.
pub fn skip(
    schema: &Schema,
    ty: TypeIndex,
    reader: &mut Reader<'_>,
    visit: ReferenceVisitor<'_>,
) -> Result<(), ReadError> {
    let before = reader.rest.len();
    match &schema[ty] {
        Type::Integer(_) => _ = reader.read_wide_varint()?,
        Type::F32 => _ = reader.read_bytes(4)?,
        Type::Object(_) => {
            let object = reader.read_object_handle()?;
            visit(Value::Object(object), [before, reader.rest.len()]);
        }
        Type::Prefab | Type::Data(_) => {
            let prefab = reader.read_prefab()?;
            visit(Value::Prefab(prefab), [before, reader.rest.len()]);
        }
        Type::String => _ = reader.read_str()?,
        Type::Option(_) | Type::List(_) | Type::Map(..) | Type::Named(_) => {
            skip_parts(schema, ty, reader, visit)?;
        }
        Type::Array(_, 1..) => skip_parts(schema, ty, reader, visit)?,
        Type::Tuple(items) if !items.is_empty() => skip_parts(schema, ty, reader, visit)?,
        _ => _ = Dynamic::new(schema).read(ty, reader)?,
    }
    Ok(())
}

fn skip_parts(
    schema: &Schema,
    ty: TypeIndex,
    reader: &mut Reader<'_>,
    visit: ReferenceVisitor<'_>,
) -> Result<(), ReadError> {
    reader.enter()?;
    let (count, parts) = match &schema[ty] {
        Type::Option(inner) => (bool::read(reader)?.into(), &[*inner][..]),
        Type::List(item) => (reader.read_count()?, &[*item][..]),
        Type::Array(item, length) => (*length as usize, &[*item][..]),
        Type::Map(key, item) => (reader.read_count()?, &[*key, *item][..]),
        Type::Tuple(items) => (1, &items[..]),
        Type::Named(definition) => {
            skip_body(schema, &definition.body, reader, visit)?;
            (0, &[][..])
        }
        _ => unreachable!("the caller has taken the types without parts"),
    };
    for _ in 0..count {
        for &part in parts {
            skip(schema, part, reader, visit)?;
        }
    }
    reader.leave();
    Ok(())
}

fn skip_body(
    schema: &Schema,
    body: &Body,
    reader: &mut Reader<'_>,
    visit: ReferenceVisitor<'_>,
) -> Result<(), ReadError> {
    let fields: &Fields = match body {
        Body::Struct(fields) => fields,
        Body::Enum(variants) => {
            let variant = variants.get(usize::read(reader)?);
            let variant = variant.ok_or_else(|| ReadError::new("an unknown enum variant"))?;
            // Such a variant has no mask.
            if variant.fields.list.is_empty() {
                return Ok(());
            }
            &variant.fields
        }
    };
    let mask = reader.read_mask(fields.list.len())?;
    for (place, field) in fields.list.iter().enumerate() {
        if mask.has(place) {
            skip(schema, field.ty, reader, visit)?;
        }
    }
    Ok(())
}

/// The bytes of each field that an encoded struct has.
pub fn split_fields<'a>(
    schema: &Schema,
    fields: &Fields,
    bytes: &'a [u8],
    links: ReadLinks<'_>,
) -> Result<Vec<Option<&'a [u8]>>, ReadError> {
    let mut reader = Reader::new(bytes, links);
    let mask = reader.read_mask(fields.list.len())?;
    let mut parts = Vec::new();
    for (place, field) in fields.list.iter().enumerate() {
        let start = bytes.len() - reader.rest.len();
        if mask.has(place) {
            skip(schema, field.ty, &mut reader, &mut |_, _| {})?;
        }
        let end = bytes.len() - reader.rest.len();
        parts.push(mask.has(place).then(|| &bytes[start..end]));
    }
    Ok(parts)
}
