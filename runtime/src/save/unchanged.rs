//! Leaves out of a changed component the large fields that are as its source gave them. A load takes
//! those from the source again.
//!
//! The small ones stay, as a migration may need them to make sense of the others.

use std::sync::Arc;

use scenebake_core::codec::ReadLinks;
use scenebake_core::schema::{Body, Fields, Schema, Style, Type};
use scenebake_core::value::{Bulk, Dynamic};

use crate::{Error, Reader, TypeIndex, Value};

/// So many bytes make a field large.
pub(super) const LARGE: usize = 512;

/// The fields of a struct that has names for them.
fn named_fields(schema: &Schema, ty: TypeIndex) -> Option<&Fields> {
    match &schema[ty] {
        Type::Named(definition) => match &definition.body {
            Body::Struct(fields) if fields.style == Style::Named => Some(fields),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a value lacks a field, in itself or in a struct that it holds directly.
pub(super) fn lacks_fields(schema: &Schema, ty: TypeIndex, value: &Value) -> bool {
    named_fields(schema, ty).is_some_and(|fields| {
        fields.list.iter().any(|field| {
            let given = value.field(&field.names.name);
            given.is_none_or(|given| lacks_fields(schema, field.ty, given))
        })
    })
}

/// Two encoded values of a type, without the large fields that they share.
pub(super) fn without_shared_fields(
    schema: &Arc<Schema>,
    ty: TypeIndex,
    both: [&[u8]; 2],
    links: ReadLinks<'_>,
) -> Result<[Vec<u8>; 2], Error> {
    let is_large = both.iter().all(|bytes| bytes.len() >= LARGE);
    let Some(fields) = named_fields(schema, ty).filter(|_| is_large) else {
        return Ok(both.map(<[u8]>::to_vec));
    };
    let old = split(schema, fields, both[0], links)?;
    let new = split(schema, fields, both[1], links)?;

    let mut kept = [Vec::new(), Vec::new()];
    for (place, (old, new)) in old.into_iter().zip(new).enumerate() {
        let sides = match (old, new) {
            (Some(old), Some(new)) if old == new && old.len() >= LARGE => continue,
            (Some(old), Some(new)) => {
                without_shared_fields(schema, fields.list[place].ty, [old, new], links)?.map(Some)
            }
            _ => [old, new].map(|bytes| bytes.map(<[u8]>::to_vec)),
        };
        for (kept, bytes) in kept.iter_mut().zip(sides) {
            kept.extend(bytes.map(|bytes| (place, bytes)));
        }
    }
    Ok(kept.map(|kept| {
        let mut out = Vec::new();
        fields.put_mask(&mut out, kept.iter().map(|&(place, _)| place));
        for (_, bytes) in kept {
            out.extend(bytes);
        }
        out
    }))
}

/// The bytes of each field that an encoded struct has.
fn split<'a>(
    schema: &Arc<Schema>,
    fields: &Fields,
    bytes: &'a [u8],
    links: ReadLinks<'_>,
) -> Result<Vec<Option<&'a [u8]>>, Error> {
    let mut reader = Reader::new(bytes, links);
    let mask = reader.read_mask(fields.list.len())?;
    let mut parts = Vec::new();
    for (place, field) in fields.list.iter().enumerate() {
        let start = bytes.len() - reader.rest.len();
        if mask.has(place) {
            // A long list would take dozens of times its size as a value.
            let mut pass_long = |ty, reader: &mut Reader<'_>| {
                Bulk::default().take(schema, ty, reader, &|item| schema.is_plain(item))
            };
            Dynamic::with_holes(schema, &mut pass_long).read(field.ty, &mut reader)?;
        }
        let end = bytes.len() - reader.rest.len();
        parts.push(mask.has(place).then(|| &bytes[start..end]));
    }
    Ok(parts)
}
