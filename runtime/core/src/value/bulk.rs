//! Long lists and maps, which stay as their bytes. As a [`Value`], each number would take dozens of
//! times its size.

use std::sync::Arc;

use super::{Dynamic, Value, skip};
use crate::codec::{ReadLinks, WriteLinks};
use crate::format::Outside;
use crate::schema::{Schema, Type};
use crate::{ObjectHandle, ReadError, Reader, SceneValue, TypeIndex};

/// A list of fewer items is read as usual.
const LONG: usize = 256;

/// The lists and maps that stand-ins refer to.
#[derive(Default)]
pub struct Bulk {
    /// The number of the first.
    first: usize,
    lists: Vec<LongList>,
}

pub(super) struct LongList {
    schema: Arc<Schema>,
    /// The type of the keys, if it is a map.
    key: Option<TypeIndex>,
    item: TypeIndex,
    pub count: usize,
    /// The items, one after the other. Their references are indices into `outside`.
    pub bytes: Vec<u8>,
    outside: Outside,
}

impl LongList {
    pub fn is_map(&self) -> bool {
        self.key.is_some()
    }

    /// What gives the next item with its key, which is `Unit` in a list.
    pub fn items(&self) -> impl FnMut() -> Result<(Value, Value), ReadError> {
        let mut reader = Reader::new(&self.bytes, self.outside.add_to(ReadLinks::NONE));
        move || {
            let mut read = |ty| Dynamic::new(&self.schema).read(ty, &mut reader);
            let key = self.key.map_or(Ok(Value::Unit), &mut read)?;
            Ok((key, read(self.item)?))
        }
    }

    /// Takes its items from a reader, and binds their references as that does.
    fn copy_items(&mut self, reader: &mut Reader<'_>) -> Result<(), ReadError> {
        let all = reader.rest;
        let mut copied = 0;
        let mut rebind = |reference, [before, after]: [usize; 2]| {
            self.bytes
                .extend_from_slice(&all[copied..all.len() - before]);
            copied = all.len() - after;
            match reference {
                Value::Object(object) => self.outside.object(object).put(&mut self.bytes),
                Value::Prefab(prefab) => self.outside.prefab(prefab).put(&mut self.bytes),
                _ => unreachable!("there are two kinds of reference"),
            }
        };
        for _ in 0..self.count {
            for ty in self.key.into_iter().chain([self.item]) {
                skip(&self.schema, ty, reader, &mut rebind)?;
            }
        }
        self.bytes
            .extend_from_slice(&all[copied..all.len() - reader.rest.len()]);
        Ok(())
    }
}

impl Bulk {
    /// An empty one, whose stand-ins differ from those of another.
    pub fn after(other: &Self) -> Self {
        Self {
            first: other.first + other.lists.len(),
            lists: Vec::new(),
        }
    }

    /// For [`Dynamic::with_holes`]: takes the long list or map that the reader stands at, if there is
    /// one and `may_stay` accepts its type, and gives a stand-in that a `Fitter` understands.
    pub fn take(
        &mut self,
        schema: &Arc<Schema>,
        ty: TypeIndex,
        reader: &mut Reader<'_>,
        may_stay: &dyn Fn(TypeIndex) -> bool,
    ) -> Result<Option<Value>, ReadError> {
        let (key, item, length) = match schema[ty] {
            Type::List(item) => (None, item, None),
            Type::Array(item, length) => (None, item, Some(length as usize)),
            Type::Map(key, item) => (Some(key), item, None),
            _ => return Ok(None),
        };
        let start = reader.rest;
        let count = length.map_or_else(|| usize::read(reader), Ok)?;
        // An untyped value may hold references that only reading it finds.
        let is_typed = || schema.all_within(ty, &|part| !matches!(schema[part], Type::Any));
        if count < LONG || count > reader.rest.len() || !may_stay(ty) || !is_typed() {
            reader.rest = start;
            return Ok(None);
        }

        let mut list = LongList {
            schema: schema.clone(),
            key,
            item,
            count,
            bytes: Vec::new(),
            outside: Outside::default(),
        };
        list.copy_items(reader)?;
        self.lists.push(list);
        // No variant has the empty name.
        let number = Value::Int((self.first + self.lists.len() - 1) as i128);
        Ok(Some(Value::Variant(String::new(), number.into())))
    }

    /// Rewrites the handles in all its lists.
    pub fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        for list in &mut self.lists {
            for object in &mut list.outside.objects {
                *object = map(*object);
            }
        }
    }

    /// The list that a value stands in for.
    pub(super) fn get(&self, value: &Value) -> Option<&LongList> {
        match value {
            Value::Variant(name, number) if name.is_empty() => match **number {
                Value::Int(number) => self
                    .lists
                    .get(usize::try_from(number).ok()?.checked_sub(self.first)?),
                _ => None,
            },
            _ => None,
        }
    }
}
