//! Long lists of plain data, which stay as their bytes. As a [`Value`], each number would take
//! dozens of times its size.

use std::sync::Arc;

use super::{Dynamic, Value};
use crate::codec::ReadLinks;
use crate::schema::{Schema, Type};
use crate::{ReadError, Reader, TypeIndex};

/// A list of fewer items is read as usual.
const LONG: usize = 256;

/// The lists that stand-ins refer to.
#[derive(Default)]
pub struct Bulk {
    lists: Vec<LongList>,
}

pub(super) struct LongList {
    pub schema: Arc<Schema>,
    pub item: TypeIndex,
    pub count: usize,
    /// The items, one after the other.
    pub bytes: Vec<u8>,
}

impl LongList {
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(&self.bytes, ReadLinks::NONE)
    }
}

impl Bulk {
    /// For [`Dynamic::with_holes`]: takes the long list that the reader stands at, if there is one
    /// and `is_plain` accepts its items' type, and gives a stand-in that a `Fitter` understands.
    pub fn take(
        &mut self,
        schema: &Arc<Schema>,
        ty: TypeIndex,
        reader: &mut Reader<'_>,
        is_plain: &dyn Fn(TypeIndex) -> bool,
    ) -> Result<Option<Value>, ReadError> {
        if !matches!(schema[ty], Type::List(_) | Type::Array(..)) {
            return Ok(None);
        }
        let links = ReadLinks {
            limit: reader.links.limit,
            ..ReadLinks::NONE
        };
        let mut ahead = Reader::new(reader.rest, links);
        let (item, count) = match schema[ty] {
            Type::List(item) => (item, ahead.read_count()?),
            Type::Array(item, length) => (item, length as usize),
            _ => return Ok(None),
        };
        if count < LONG || !is_plain(item) {
            return Ok(None);
        }

        let start = ahead.rest;
        let mut items = Dynamic::new(schema);
        for _ in 0..count {
            items.read(item, &mut ahead)?;
        }
        reader.rest = ahead.rest;
        reader.expand(ahead.expanded as usize)?;
        self.lists.push(LongList {
            schema: schema.clone(),
            item,
            count,
            bytes: start[..start.len() - ahead.rest.len()].to_vec(),
        });
        // No variant has the empty name.
        let number = Value::Int(self.lists.len() as i128 - 1);
        Ok(Some(Value::Variant(String::new(), number.into())))
    }

    /// The list that a value stands in for.
    pub(super) fn get(&self, value: &Value) -> Option<&LongList> {
        match value {
            Value::Variant(name, number) if name.is_empty() => match **number {
                Value::Int(number) => self.lists.get(usize::try_from(number).ok()?),
                _ => None,
            },
            _ => None,
        }
    }
}
