//! Values that hold others.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use crate::schema::Type;
use crate::witness::Kind;
use crate::{ObjectHandle, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Writer};

type HandleMap<'a> = &'a mut dyn FnMut(ObjectHandle) -> ObjectHandle;

/// Nested lists can each claim all the bytes that are left, so a claim alone reserves no more than
/// this.
const MAX_RESERVED_BYTES: usize = 1 << 20;

impl<T: SceneValue> SceneValue for Box<T> {
    const KIND: Kind = T::KIND;
    const MAY_REFER: bool = T::MAY_REFER;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        T::describe(schema)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        T::write(self, writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        reader.allocate(size_of::<T>())?;
        T::read_boxed(reader)
    }

    fn map_handles(&mut self, map: HandleMap<'_>) {
        T::map_handles(self, map);
    }

    fn follow(&mut self, old: &Self, new: &mut Self) {
        T::follow(self, old, new);
    }

    fn omitted() -> Result<Self, ReadError> {
        T::omitted().map(Box::new)
    }
}

impl<T: SceneValue> SceneValue for Option<T> {
    const KIND: Kind = Kind::option(T::KIND);
    const MAY_REFER: bool = T::MAY_REFER;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        let inner = T::describe(schema);
        schema.intern(Type::Option(inner))
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.nested(|writer| {
            self.is_some().write(writer);
            if let Some(inner) = self {
                inner.write(writer);
            }
        });
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        if bool::read(reader)? {
            T::read(reader).map(Some)
        } else {
            Ok(None)
        }
    }

    fn map_handles(&mut self, map: HandleMap<'_>) {
        if let Some(inner) = self {
            inner.map_handles(map);
        }
    }

    fn follow(&mut self, old: &Self, new: &mut Self) {
        match (self, old, new) {
            (Some(live), Some(old), Some(new)) => live.follow(old, new),
            (live, old, new) => super::replace_if_changed(live, old, new),
        }
    }

    fn omitted() -> Result<Self, ReadError> {
        Ok(None)
    }
}

impl<T: SceneValue> SceneValue for Vec<T> {
    const KIND: Kind = Kind::list(T::KIND);
    const MAY_REFER: bool = T::MAY_REFER;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        let item = T::describe(schema);
        schema.intern(Type::List(item))
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write_varint(self.len() as u64);
        write_items(self, writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        let count = reader.read_count_of::<T>()?;
        reader.allocate(count.saturating_mul(size_of::<T>()))?;
        let mut items = Vec::with_capacity(count.min(MAX_RESERVED_BYTES / size_of::<T>().max(1)));
        for _ in 0..count {
            // Doubling could take twice the room that the list needs.
            if items.len() == items.capacity() {
                items.reserve_exact((count - items.len()).min(items.len().max(1) * 16));
            }
            items.push(T::read(reader)?);
        }
        Ok(items)
    }

    /// The items are compared one by one, which needs no copy of a long list.
    fn follow(&mut self, old: &Self, new: &mut Self) {
        let mut comparer = super::Comparer::default();
        if old.len() != new.len()
            || old
                .iter()
                .zip(&*new)
                .any(|(old, new)| comparer.differ(old, new))
        {
            std::mem::swap(self, new);
        }
    }

    fn map_handles(&mut self, map: HandleMap<'_>) {
        for item in self {
            item.map_handles(map);
        }
    }
}

impl<T: SceneValue, const N: usize> SceneValue for [T; N] {
    const KIND: Kind = Kind::array(T::KIND, N);
    const MAY_REFER: bool = T::MAY_REFER;

    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        let item = T::describe(schema);
        schema.intern(Type::Array(item, N as u32))
    }

    fn write(&self, writer: &mut Writer<'_>) {
        // Every value takes a byte at least, which `Reader::read_count` relies on.
        if N == 0 {
            ().write(writer);
        }
        write_items(self, writer);
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        if N == 0 {
            <()>::read(reader)?;
        }
        let mut items = [const { None }; N];
        for item in &mut items {
            *item = Some(T::read(reader)?);
        }
        Ok(items.map(|item| item.expect("the loop filled every item")))
    }

    fn read_boxed(reader: &mut Reader<'_>) -> Result<Box<Self>, ReadError> {
        if N == 0 {
            <()>::read(reader)?;
        }
        let mut items = Vec::with_capacity(N);
        for _ in 0..N {
            items.push(T::read(reader)?);
        }
        let array = items.into_boxed_slice().try_into();
        Ok(array.unwrap_or_else(|_| unreachable!("the loop read every item")))
    }

    fn map_handles(&mut self, map: HandleMap<'_>) {
        for item in self {
            item.map_handles(map);
        }
    }
}

#[inline]
fn write_items<T: SceneValue>(items: &[T], writer: &mut Writer<'_>) {
    writer.nested(|writer| {
        for item in items {
            item.write(writer);
        }
    });
}

/// Implements `SceneValue` for the tuple of these parameters, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($item:ident)*) => {
        #[allow(non_snake_case)]
        impl<$($item: SceneValue),*> SceneValue for ($($item,)*) {
            const KIND: Kind = Kind::tuple(&[$($item::KIND),*]);
            const MAY_REFER: bool = $($item::MAY_REFER)||*;

            fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
                let items = vec![$($item::describe(schema)),*];
                schema.intern(Type::Tuple(items))
            }

            fn write(&self, writer: &mut Writer<'_>) {
                let ($($item,)*) = self;
                writer.nested(|writer| { $($item.write(writer);)* });
            }

            #[inline]
            fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
                Ok(($($item::read(reader)?,)*))
            }

            fn map_handles(&mut self, map: HandleMap<'_>) {
                let ($($item,)*) = self;
                $($item.map_handles(map);)*
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);

/// The methods of `SceneValue` for a map from `K` to `V`.
macro_rules! map_methods {
    () => {
        const KIND: $crate::witness::Kind = $crate::witness::Kind::map(K::KIND, V::KIND);
        const MAY_REFER: bool = K::MAY_REFER || V::MAY_REFER;

        fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
            let ty = $crate::schema::Type::Map(K::describe(schema), V::describe(schema));
            schema.intern(ty)
        }

        fn write(&self, writer: &mut Writer<'_>) {
            writer.write_varint(self.len() as u64);
            writer.nested(|writer| {
                writer.write_sorted(self.iter(), |(key, value), writer| {
                    key.write(writer);
                    value.write(writer);
                })
            });
        }

        fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
            let mut map = Self::default();
            let count = reader.read_count_of::<(K, V)>()?;
            reader.allocate_table::<(K, V)>(count)?;
            for _ in 0..count {
                if map.insert(K::read(reader)?, V::read(reader)?).is_some() {
                    return Err(ReadError::new("a repeated map key"));
                }
            }
            Ok(map)
        }

        fn follow(&mut self, old: &Self, new: &mut Self) {
            if $crate::value::names_objects(self.keys().chain(old.keys()).chain(new.keys())) {
                return $crate::codec::replace_if_changed(self, old, new);
            }
            let mut comparer = $crate::codec::Comparer::default();
            // Equal keys may differ in what `Eq` does not look at.
            let mut has_changed = |key: &K, is: &V| {
                let was = old.get_key_value(key);
                was.is_none_or(|(old_key, was)| {
                    comparer.differ(old_key, key) || comparer.differ(was, is)
                })
            };
            if self.len() == old.len() && !self.iter().any(|(key, is)| has_changed(key, is)) {
                return std::mem::swap(self, new);
            }
            self.retain(|key, _| new.contains_key(key) || !old.contains_key(key));
            for (key, is) in std::mem::take(new) {
                if has_changed(&key, &is) {
                    self.remove(&key);
                    self.insert(key, is);
                }
            }
        }

        fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
            if K::MAY_REFER {
                // A key cannot change in place, so the map is built again.
                let mapped = std::mem::take(self).into_iter().map(|mut pair| {
                    pair.map_handles(map);
                    pair
                });
                self.extend(mapped);
            } else {
                for value in self.values_mut() {
                    value.map_handles(map);
                }
            }
        }
    };
}
#[cfg(feature = "bevy")]
pub(crate) use map_methods;

impl<K: SceneValue + Ord, V: SceneValue> SceneValue for BTreeMap<K, V> {
    map_methods!();
}

impl<K: SceneValue + Eq + Hash, V: SceneValue, S: BuildHasher + Default + 'static> SceneValue
    for HashMap<K, V, S>
{
    map_methods!();
}
