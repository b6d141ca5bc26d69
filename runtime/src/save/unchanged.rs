//! Writes a changed component as its source gave it and as it is, without the fields that a load does
//! not need.
//!
//! A load takes a field that both lack from the source. One that only the first lacks counts as
//! changed. The small fields stay in both, as a migration may need them to make sense of the others.

use scenebake_core::codec::ReadLinks;
use scenebake_core::schema::{Schema, Type};
use scenebake_core::value::split_fields;

use crate::{Error, TypeIndex, Value};

/// So many bytes make a field large.
const LARGE: usize = 512;

/// Whether a value lacks a field, in itself or in a struct that it holds directly.
pub(super) fn lacks_fields(schema: &Schema, ty: TypeIndex, value: &Value) -> bool {
    schema.named_fields(ty).is_some_and(|fields| {
        fields.list.iter().any(|field| {
            let given = value.field(&field.names.name);
            given.is_none_or(|given| lacks_fields(schema, field.ty, given))
        })
    })
}

/// One value, encoded three times.
#[derive(Clone, Copy)]
pub(super) struct Versions<'a> {
    /// As its source gave it.
    pub given: &'a [u8],
    /// The same with other rolls of its defaults. What differs from `given` cannot be foreseen.
    pub rerolled: &'a [u8],
    pub live: &'a [u8],
}

/// What a save keeps of a value.
#[derive(Default)]
pub(super) struct Kept {
    pub given: Option<Vec<u8>>,
    pub live: Option<Vec<u8>>,
}

impl Versions<'_> {
    /// It always has the live value.
    pub fn trim(self, schema: &Schema, ty: TypeIndex, links: ReadLinks<'_>) -> Result<Kept, Error> {
        let (is_rolled, is_large) = (self.given != self.rerolled, self.given.len() >= LARGE);
        let Some(fields) = schema.named_fields(ty).filter(|_| is_rolled || is_large) else {
            let is_replaced = is_large && changes_as_a_whole(schema, ty) && self.given != self.live;
            return Ok(Kept {
                given: (!is_rolled && !is_replaced).then(|| self.given.to_vec()),
                live: Some(self.live.to_vec()),
            });
        };

        let split = |bytes| split_fields(schema, fields, bytes, links);
        let (given, rerolled, live) =
            (split(self.given)?, split(self.rerolled)?, split(self.live)?);
        let mut parts = Vec::new();
        for (place, field) in fields.list.iter().enumerate() {
            parts.push(match (given[place], rerolled[place], live[place]) {
                (Some(given), Some(rerolled), Some(live))
                    if given.len() >= LARGE && given == live && given == rerolled =>
                {
                    Kept::default()
                }
                (Some(given), Some(rerolled), Some(live)) => Versions {
                    given,
                    rerolled,
                    live,
                }
                .trim(schema, field.ty, links)?,
                (given, _, live) => Kept {
                    given: given.map(<[u8]>::to_vec),
                    live: live.map(<[u8]>::to_vec),
                },
            });
        }
        let join = |side: fn(&Kept) -> &Option<Vec<u8>>| {
            let mut bytes = Vec::new();
            fields.put_mask(
                &mut bytes,
                (0..parts.len()).filter(|&place| side(&parts[place]).is_some()),
            );
            for part in parts.iter().flat_map(side) {
                bytes.extend_from_slice(part);
            }
            Some(bytes)
        };
        Ok(Kept {
            given: join(|kept| &kept.given),
            live: join(|kept| &kept.live),
        })
    }
}

/// Whether a merge takes a changed value of a type whole, and so has no use for what it was.
fn changes_as_a_whole(schema: &Schema, ty: TypeIndex) -> bool {
    matches!(schema[ty], Type::List(_) | Type::Array(..) | Type::String)
}
