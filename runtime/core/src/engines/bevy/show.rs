//! A reflected value as data.

use bevy_asset::UntypedHandle;
use bevy_reflect::{PartialReflect, Reflect, ReflectRef, TypeInfo, TypeRegistry};

use super::conversions::{self, Role};
use super::describe::{Shape, is_option, parts_of, variant_of};
use super::reflected::{Storage, field, storage};
use crate::assets::{AssetSource, SharedAsset, noted_source, source_of, token_for};
use crate::codec::encode;
use crate::limits::VALUE_DEPTH;
use crate::schema::Style;
use crate::{Error, Guid, Value};

pub(super) struct Shower<'r> {
    pub registry: &'r TypeRegistry,
    /// Whether the data is built again while the value lives, and perhaps with no world at hand.
    pub is_copying: bool,
}

impl Shower<'_> {
    pub fn show(&self, value: &dyn PartialReflect) -> Result<Value, Error> {
        self.show_within(value, VALUE_DEPTH)
    }

    fn show_within(&self, value: &dyn PartialReflect, depth: u32) -> Result<Value, Error> {
        let depth = depth
            .checked_sub(1)
            .ok_or_else(|| Error::limit("value depth", VALUE_DEPTH.into()))?;
        let Some(whole) = value.try_as_reflect() else {
            return Ok(Value::Unit);
        };
        let info = whole.reflect_type_info();
        match storage(self.registry, info.type_id()) {
            Storage::Leaf(leaf) => return (leaf.show)(whole),
            Storage::Handle(handles) => {
                let handle = handles.downcast_handle_untyped(whole.as_any());
                return Ok(self
                    .source(handle.expect("it was found by its type"))
                    .to_value());
            }
            Storage::StandIn(_, _, get) => return self.show_within(&*get(whole), depth),
            Storage::Parts => {}
        }

        if let Some(empty) = self.without_opaque_items(info) {
            return Ok(empty);
        }
        let show = |part| self.show_within(part, depth);
        // Maps and sets are sorted, so that hash order never reaches a file.
        Ok(match value.reflect_ref() {
            ReflectRef::List(items) => {
                Value::List(items.iter().map(show).collect::<Result<_, _>>()?)
            }
            ReflectRef::Set(items) => {
                let mut items: Vec<_> = items.iter().map(show).collect::<Result<_, _>>()?;
                items.sort_by_cached_key(encode);
                Value::List(items)
            }
            ReflectRef::Map(map) => {
                let mut pairs = Vec::new();
                for (key, item) in map.iter() {
                    pairs.push((show(key)?, show(item)?));
                }
                pairs.sort_by_cached_key(|(key, _)| encode(key));
                Value::Map(pairs)
            }
            _ => self.show_fields(whole, info, depth)?,
        })
    }

    /// The empty value of a container whose items reflection cannot see into. They could not be made
    /// again, or would all come back alike.
    fn without_opaque_items(&self, info: &TypeInfo) -> Option<Value> {
        let empty = match info {
            TypeInfo::List(_) | TypeInfo::Set(_) => Value::List(Vec::new()),
            TypeInfo::Map(_) => Value::Map(Vec::new()),
            TypeInfo::Enum(_) if is_option(info) => Value::None,
            _ => return None,
        };
        let is_opaque = |part: &&TypeInfo| {
            matches!(part, TypeInfo::Opaque(_))
                && matches!(storage(self.registry, part.type_id()), Storage::Parts)
        };
        parts_of(info, self.registry)
            .iter()
            .any(is_opaque)
            .then_some(empty)
    }

    fn show_fields(
        &self,
        value: &dyn Reflect,
        info: &TypeInfo,
        depth: u32,
    ) -> Result<Value, Error> {
        let variant = variant_of(value);
        let Some(shape) = Shape::of(info, variant) else {
            return Ok(Value::Unit);
        };
        let mut fields = Vec::new();
        for (index, part) in shape.fields.into_iter().enumerate() {
            let content = field(value, index).expect("a value has the fields of its shape");
            let shown = if part.info.is_some() {
                self.show_within(content, depth)?
            } else {
                Value::Unit
            };
            fields.push((part.name.into_owned(), shown));
        }

        for conversion in conversions::of(info.type_id()) {
            if let Role::Field(name, get, _) = &conversion.role {
                fields.push(((*name).to_owned(), self.show_within(&*get(value), depth)?));
            }
        }

        let is_sequence = matches!(info, TypeInfo::Array(_))
            || (matches!(info, TypeInfo::Tuple(_)) && !fields.is_empty());
        let content = match shape.style {
            Style::Named => Value::Struct(fields),
            Style::Unit if !is_sequence => Value::Unit,
            // A newtype is its content.
            _ if fields.len() == 1 && !is_sequence => fields.remove(0).1,
            _ => Value::List(fields.into_iter().map(|(_, shown)| shown).collect()),
        };
        Ok(match variant {
            None => content,
            Some("None") if is_option(info) => Value::None,
            Some(_) if is_option(info) => Value::Some(content.into()),
            Some(variant) => Value::Variant(variant.to_owned(), content.into()),
        })
    }

    fn source(&self, handle: UntypedHandle) -> AssetSource {
        let path = handle.path().map(ToString::to_string);
        let asset: SharedAsset = match handle {
            UntypedHandle::Uuid { uuid, .. } => {
                return AssetSource::Uuid(Guid::from_bytes(uuid.into_bytes()));
            }
            UntypedHandle::Strong(asset) => asset,
        };
        match path {
            _ if self.is_copying => token_for(&asset),
            Some(path) => noted_source(&asset).unwrap_or(AssetSource::Path(path)),
            None => source_of(&asset),
        }
    }
}
