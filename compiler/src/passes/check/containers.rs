//! Options, lists, tuples and maps.

use scenebake_core::TypeIndex;
use scenebake_core::codec::put_varint;
use scenebake_core::schema::Type;

use super::keys::SeenKeys;
use super::{Checker, Surroundings};
use crate::model::value::{Splice, hash_of_key};
use crate::syntax::{Kind, Node};

impl<'a> Checker<'a> {
    /// The `Some` may be left out.
    pub(super) fn option(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        inner: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        let inside = self.deeper(node, around)?;
        if node.is_word("None") {
            self.bytes.push(0);
            return Some(());
        }
        let content = node.argument_of("Some").unwrap_or(node);
        if matches!(self.context.types.schema[inner], Type::Object(_))
            && content.argument_of("Param").is_none()
        {
            // The hole is the whole `Option`, which a late reference may leave empty.
            return self.reference_hole(content, ty, inner, inside);
        }
        self.bytes.push(1);
        let held = inside.held.filter(|held| held.variant == "Some");
        self.encode(content, inner, inside.holding(held).at("0"))
    }

    /// Besides a sequence, `All(…)` is a list of objects, and a byte string one of integers.
    pub(super) fn list(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        item_type: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        let inside = self.deeper(node, around)?.holding(None);
        match &self.context.types.schema[item_type] {
            Type::Object(_) if !node.is_sequence() => {
                return self.reference_hole(node, ty, item_type, inside);
            }
            Type::Integer(integer) if let Some(bytes) = node.bytes() => {
                put_varint(&mut self.bytes, bytes.len() as u64);
                let mut cutter = self.cutter(item_type);
                for byte in bytes {
                    if !integer.put(&mut self.bytes, false, byte.into()) {
                        return self.wrong_type(node, ty);
                    }
                    self.end_item(&mut cutter)?;
                }
                self.end_collection(&mut cutter);
            }
            _ if node.is_sequence() => {
                put_varint(&mut self.bytes, node.items().count() as u64);
                let mut cutter = self.cutter(item_type);
                for item in node.items() {
                    self.encode(item, item_type, inside);
                    self.end_item(&mut cutter)?;
                }
                self.end_collection(&mut cutter);
            }
            _ => return self.wrong_type(node, ty),
        }
        Some(())
    }

    /// A tuple or an array.
    pub(super) fn tuple(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        item_types: impl ExactSizeIterator<Item = TypeIndex>,
        around: Surroundings<'a>,
    ) -> Option<()> {
        // A vector may have its type's name before it.
        let is_vector = node.kind() == Kind::Tuple
            && node.name().contains("Vec")
            && matches!(self.context.types.schema[ty], Type::Array(..));
        if !(node.is_sequence() || is_vector) || node.items().count() != item_types.len() {
            return self.wrong_type(node, ty);
        }
        let inside = self.deeper(node, around)?;
        // Every value takes at least one byte.
        if item_types.len() == 0 {
            self.bytes.push(0);
        }
        let mut cutter = match self.context.types.schema[ty] {
            Type::Array(item, 16..) => Some(self.cutter(item)),
            _ => None,
        };
        for (position, (item, item_type)) in node.items().zip(item_types).enumerate() {
            let around = if inside.held.is_some() {
                inside.at(&position.to_string())
            } else {
                inside
            };
            self.encode(item, item_type, around);
            if let Some(cutter) = &mut cutter {
                self.end_item(cutter)?;
            }
        }
        if let Some(cutter) = &mut cutter {
            self.end_collection(cutter);
        }
        Some(())
    }

    pub(super) fn map(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        key_type: TypeIndex,
        value_type: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        // The whole of a constant's table is its rows.
        let node = if node.index == 0 {
            node.table_rows().unwrap_or(node)
        } else {
            node
        };
        if node.kind() != Kind::Map {
            return self.wrong_type(node, ty);
        }
        let inside = self.deeper(node, around)?.holding(None);
        put_varint(&mut self.bytes, node.pairs().count() as u64);
        self.keyed(node, key_type, Some(value_type), inside)
    }

    /// The entries of a map, or with no type for values the items of a set.
    fn keyed(
        &mut self,
        node: Node<'a>,
        key_type: TypeIndex,
        value_type: Option<TypeIndex>,
        inside: Surroundings<'a>,
    ) -> Option<()> {
        self.splice(Splice::MapStart);
        let (mut seen, mut cutter, mut items) =
            (SeenKeys::default(), self.cutter(key_type), node.items());
        while let Some(key) = items.next() {
            let (bytes, splices) = (self.bytes.len(), self.splices.len());
            self.distinct(
                key,
                key_type,
                inside,
                &mut seen,
                if value_type.is_some() {
                    "key"
                } else {
                    "item of a set"
                },
            );
            cutter
                .keys
                .push(hash_of_key(&self.bytes[bytes..], &self.splices[splices..]));
            if let Some(value_type) = value_type {
                self.encode(items.next()?, value_type, inside);
            }
            self.end_item(&mut cutter)?;
        }
        self.end_collection(&mut cutter);
        self.splice(Splice::MapEnd);
        Some(())
    }

    /// A set, which holds a `list` of its items.
    pub(super) fn set(
        &mut self,
        node: Node<'a>,
        list: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        let Type::List(item_type) = self.context.types.schema[list] else {
            return self.wrong_type(node, list);
        };
        // The mask of its one field.
        self.bytes.push(1);
        if !node.is_sequence() {
            return self.list(node, list, item_type, around);
        }
        let inside = self.deeper(node, around)?.holding(None);
        put_varint(&mut self.bytes, node.items().count() as u64);
        self.keyed(node, item_type, None, inside)
    }
}
