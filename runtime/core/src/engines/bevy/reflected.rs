//! A reflected type with all that storing it takes.

use std::any::TypeId;
use std::sync::{LazyLock, PoisonError, RwLock};

use bevy_asset::ReflectHandle;
use bevy_reflect::{
    FromReflect, GetTypeRegistration, PartialReflect, Reflect, ReflectMut, ReflectRef, TypeInfo,
    TypeRegistry,
};
use foldhash::HashMap;

use super::build::Builder;
use super::conversions::{self, Get, Make, Role};
use super::describe::{describe, parts_of};
use super::leaves::{self, ReflectSceneValue};
use super::show::Shower;
use crate::assets::AssetLinks;
use crate::codec::differ;
use crate::schema::Schema;
use crate::value::{Dynamic, Fitter, merge_keyed};
use crate::{Error, ReadError, Reader, SchemaBuilder, TypeIndex, Value, Writer};

/// A type that is stored by reflection.
///
/// Its values pass through [`Value`], in which fields go by name. So a pack may have other fields
/// than the game, as Bevy's Cargo features add and remove some.
pub struct ReflectedType {
    info: &'static TypeInfo,
    /// It and the types that it holds.
    registry: TypeRegistry,
    schema: Schema,
    ty: TypeIndex,
}

/// How a type is stored.
pub(super) enum Storage<'r> {
    Leaf(ReflectSceneValue),
    Handle(&'r ReflectHandle),
    /// As the source of a conversion.
    StandIn(&'static TypeInfo, &'static Make, &'static Get),
    /// By its fields or items. An opaque type has none, and so is not stored.
    Parts,
}

pub(super) fn storage(registry: &TypeRegistry, id: TypeId) -> Storage<'_> {
    if let Some(leaf) = leaves::built_in(id).or_else(|| registry.get_type_data(id).copied()) {
        Storage::Leaf(leaf)
    } else if let Some(handle) = registry.get_type_data(id) {
        Storage::Handle(handle)
    } else if let [first, ..] = conversions::of(id)
        && let Role::StandIn(make, get) = &first.role
    {
        Storage::StandIn(first.source, make, get)
    } else {
        Storage::Parts
    }
}

/// A program has only so many types, so they are kept for ever.
static KNOWN: LazyLock<RwLock<HashMap<TypeId, &'static ReflectedType>>> =
    LazyLock::new(RwLock::default);

impl ReflectedType {
    /// That of a Rust type.
    pub fn of<T: GetTypeRegistration>() -> &'static Self {
        if let Some(known) = Self::known(TypeId::of::<T>()) {
            return known;
        }
        let mut registry = TypeRegistry::empty();
        registry.register::<T>();
        Self::in_registry(&registry, TypeId::of::<T>()).expect("it was just registered")
    }

    /// That of a registered type.
    pub fn in_registry(source: &TypeRegistry, id: TypeId) -> Option<&'static Self> {
        let info = source.get_type_info(id)?;
        if let Some(known) = Self::known(id) {
            return Some(known);
        }

        let mut registry = TypeRegistry::empty();
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![info];
        while let Some(next) = pending.pop() {
            if seen.insert(next.type_id()) {
                if let Some(registration) = source.get(next.type_id()) {
                    registry.add_registration(registration.clone());
                }
                pending.extend(parts_of(next, source));
                for conversion in conversions::of(next.type_id()) {
                    (conversion.register)(&mut registry);
                }
            }
        }
        let mut builder = SchemaBuilder::default();
        let ty = describe(info, &registry, &mut builder);

        let made = Self {
            info,
            registry,
            schema: builder.schema,
            ty,
        };
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        Some(known.entry(id).or_insert_with(|| Box::leak(Box::new(made))))
    }

    fn known(id: TypeId) -> Option<&'static Self> {
        KNOWN
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&id)
            .copied()
    }

    /// One of the types in use that is or holds the type with a path. A derived component's fields
    /// need not be in any world's registry.
    pub fn known_holding(path: &str) -> Option<&'static Self> {
        let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
        known
            .values()
            .copied()
            .find(|ty| ty.registry.get_with_type_path(path).is_some())
    }

    /// The type of handle with a path or a short path, if a type in use holds it.
    pub fn known_handle(path: &str, short_path: &str) -> Option<&'static ReflectHandle> {
        let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
        let find = |ty: &'static Self| {
            ty.registry
                .get_with_type_path(path)
                .or_else(|| ty.registry.get_with_short_type_path(short_path))
        };
        known.values().copied().find_map(find)?.data()
    }

    /// The definition of this type, or of one that it holds.
    pub fn part(&self, path: &str) -> Option<(&Schema, TypeIndex)> {
        Some((&self.schema, self.schema.find_reflected(path)?))
    }

    /// Its own definition.
    pub fn definition(&self) -> (&Schema, TypeIndex) {
        (&self.schema, self.ty)
    }

    /// What Bevy knows of it.
    pub fn info(&self) -> &'static TypeInfo {
        self.info
    }

    /// Adds it to a schema.
    pub fn describe(&self, schema: &mut SchemaBuilder) -> TypeIndex {
        describe(self.info, &self.registry, schema)
    }

    /// The types within it that reflection cannot see into, and whose values are therefore not stored.
    pub fn opaque_parts(&self) -> Vec<&'static str> {
        let is_opaque = |info: &&TypeInfo| {
            matches!(info, TypeInfo::Opaque(_))
                && matches!(storage(&self.registry, info.type_id()), Storage::Parts)
        };
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![self.info];
        let mut opaque = Vec::new();
        while let Some(info) = pending.pop() {
            if !seen.insert(info.type_id()) {
                continue;
            }
            if is_opaque(&info) {
                opaque.push(info.type_path_table().short_path());
            } else if matches!(storage(&self.registry, info.type_id()), Storage::Parts) {
                pending.extend(super::describe::parts_of(info, &self.registry));
            }
        }
        opaque
    }

    /// A value of the type as data.
    pub fn show(&self, value: &dyn PartialReflect) -> Result<Value, Error> {
        Shower {
            registry: &self.registry,
            is_copying: false,
        }
        .show(value)
    }

    /// Encodes a value of the type.
    pub fn write(&self, value: &dyn PartialReflect, writer: &mut Writer<'_>) {
        let shower = Shower {
            registry: &self.registry,
            is_copying: writer.is_copying(),
        };
        let written = shower.show(value).and_then(|data| {
            let mut fitter = Fitter::new(&self.schema, writer);
            fitter
                .write(self.ty, &data, None)
                .map_err(|misfit| Error::from(*misfit))
        });
        if let Err(error) = written {
            writer.fail(error);
        }
    }

    /// Decodes a value as data. In a pack, its reflected parts are laid out as that pack says.
    fn read_data(&self, reader: &mut Reader<'_>) -> Result<Value, ReadError> {
        let stored_schema = reader.links.schema;
        let mut as_stored = |ty: TypeIndex, reader: &mut Reader<'_>| {
            let Some((schema, path)) = stored_schema.zip(self.schema.reflected_path(ty)) else {
                return Ok(None);
            };
            let stored = schema.find_reflected(path);
            stored
                .map(|stored| Dynamic::new(schema).read(stored, reader))
                .transpose()
        };
        Dynamic::with_holes(&self.schema, &mut as_stored).read(self.ty, reader)
    }

    /// Decodes a value.
    pub fn read(&self, reader: &mut Reader<'_>) -> Result<Box<dyn Reflect>, ReadError> {
        let data = self.read_data(reader)?;
        Ok(self.build(&data, reader.links.assets)?)
    }

    /// Like [`read`](Self::read), for the Rust type itself, which may be a tuple.
    pub(super) fn read_as<T: FromReflect>(&self, reader: &mut Reader<'_>) -> Result<T, ReadError> {
        let data = self.read_data(reader)?;
        let builder = Builder {
            registry: &self.registry,
            assets: reader.links.assets,
        };
        let made = builder
            .make(self.info, &data)
            .map_err(|failure| failure.in_type(self.info))?;
        let refusal = || {
            Error::WrongType(format!(
                "reflection cannot make this `{}`",
                self.info.type_path()
            ))
        };
        T::take_from_reflect(made).map_err(|_| refusal().into())
    }

    /// Makes a value from data. What that leaves out comes from defaults.
    pub fn build(&self, data: &Value, assets: &dyn AssetLinks) -> Result<Box<dyn Reflect>, Error> {
        let builder = Builder {
            registry: &self.registry,
            assets,
        };
        builder
            .whole(self.info, data)
            .map_err(|failure| failure.in_type(self.info))
    }

    /// A copy of a value of the type.
    pub fn copy(&self, value: &dyn Reflect) -> Result<Box<dyn Reflect>, Error> {
        // Bevy cannot clone an array or an ignored field, unless the type says how.
        if let Ok(copy) = value.reflect_clone() {
            return Ok(copy);
        }
        let shower = Shower {
            registry: &self.registry,
            is_copying: true,
        };
        self.build(&shower.show(value)?, &crate::assets::NoAssets)
    }

    /// For a hot reload: takes from `new` what differs from `old`, field by field.
    pub fn follow(
        &self,
        live: &mut dyn PartialReflect,
        old: &dyn PartialReflect,
        new: &dyn PartialReflect,
    ) {
        // These values were decoded a moment ago, so they can be shown and built again.
        const DECODED: &str = "a decoded value can be copied";
        let shower = Shower {
            registry: &self.registry,
            is_copying: true,
        };
        let new_data = shower.show(new).expect(DECODED);
        let old_data = shower.show(old).expect(DECODED);
        if !differ(&old_data, &new_data) {
            return;
        }

        let Some(count) = self.shared_fields(live, old, new) else {
            let builder = Builder {
                registry: &self.registry,
                assets: &crate::assets::NoAssets,
            };
            let is_keyed = matches!(live.reflect_ref(), ReflectRef::Map(_) | ReflectRef::Set(_));
            let live_data = is_keyed.then(|| shower.show(live).ok()).flatten();
            let merged = live_data.and_then(|data| merge_keyed(&data, &old_data, &new_data));
            let new_data = merged.map_or(new_data, |merged| merged.value);
            assert!(builder.apply(live, &new_data).is_ok(), "{DECODED}");
            return;
        };
        for index in 0..count {
            let fields = (field_mut(live, index), field(old, index), field(new, index));
            if let (Some(live), Some(old), Some(new)) = fields {
                self.follow(live, old, new);
            }
        }
        let (Some(live), Some(new)) = (live.try_as_reflect_mut(), new.try_as_reflect()) else {
            return;
        };
        for conversion in conversions::of(new.reflect_type_info().type_id()) {
            if let Role::Field(name, get, set) = &conversion.role
                && old_data.field(name) != new_data.field(name)
            {
                set(live, get(new));
            }
        }
    }

    /// How many fields three values have, if they are structs, or one variant of an enum.
    fn shared_fields(
        &self,
        live: &dyn PartialReflect,
        old: &dyn PartialReflect,
        new: &dyn PartialReflect,
    ) -> Option<usize> {
        let id = live.get_represented_type_info()?.type_id();
        if !matches!(storage(&self.registry, id), Storage::Parts) {
            return None;
        }
        match (live.reflect_ref(), old.reflect_ref(), new.reflect_ref()) {
            (ReflectRef::Struct(fields), ..) => Some(fields.field_len()),
            (ReflectRef::TupleStruct(fields), ..) => Some(fields.field_len()),
            (ReflectRef::Enum(live), ReflectRef::Enum(old), ReflectRef::Enum(new)) => {
                let variant = live.variant_index();
                (old.variant_index() == variant && new.variant_index() == variant)
                    .then(|| live.field_len())
            }
            _ => None,
        }
    }
}

/// The field of a struct, a tuple or a variant, or the item of an array.
pub(super) fn field(value: &dyn PartialReflect, index: usize) -> Option<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Struct(fields) => fields.field_at(index),
        ReflectRef::TupleStruct(fields) => fields.field(index),
        ReflectRef::Tuple(fields) => fields.field(index),
        ReflectRef::Array(items) => items.get(index),
        ReflectRef::Enum(fields) => fields.field_at(index),
        _ => None,
    }
}

/// Like [`field`], to change.
pub(super) fn field_mut(
    value: &mut dyn PartialReflect,
    index: usize,
) -> Option<&mut dyn PartialReflect> {
    match value.reflect_mut() {
        ReflectMut::Struct(fields) => fields.field_at_mut(index),
        ReflectMut::TupleStruct(fields) => fields.field_mut(index),
        ReflectMut::Tuple(fields) => fields.field_mut(index),
        ReflectMut::Array(items) => items.get_mut(index),
        ReflectMut::Enum(fields) => fields.field_at_mut(index),
        _ => None,
    }
}
