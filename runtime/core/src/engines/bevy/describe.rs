//! A reflected type as a type of a schema.

use std::borrow::Cow;

use bevy_reflect::enums::VariantInfo;
use bevy_reflect::std_traits::ReflectDefault;
use bevy_reflect::{
    NamedField, PartialReflect, Reflect, ReflectFromReflect, ReflectRef, TypeInfo, TypeRegistry,
    UnnamedField,
};

use super::conversions;
use super::reflected::{Storage, field, storage};
use crate::assets::AssetSource;
use crate::codec::standard::describe_set;
use crate::schema::reflected::{Held, Traits};
use crate::schema::{Body, Definition, Field, Fields, Names, Style, Type, Variant};
use crate::{SceneValue, SchemaBuilder, TypeIndex};

/// The fields of a struct, a tuple or a variant, or the items of an array.
pub(super) struct Shape {
    pub style: Style,
    pub fields: Vec<Part>,
}

pub(super) struct Part {
    /// Its position, if it has no name.
    pub name: Cow<'static, str>,
    /// `None` for a field that can hold a value of any type.
    pub info: Option<&'static TypeInfo>,
}

impl Shape {
    fn named<'f>(fields: impl Iterator<Item = &'f NamedField>) -> Self {
        let part = |field: &NamedField| Part {
            name: field.name().into(),
            info: field.type_info(),
        };
        let fields: Vec<_> = fields.map(part).collect();
        Self {
            style: if fields.is_empty() {
                Style::Unit
            } else {
                Style::Named
            },
            fields,
        }
    }

    fn unnamed<'f>(fields: impl Iterator<Item = &'f UnnamedField>) -> Self {
        Self::by_position(fields.map(UnnamedField::type_info))
    }

    fn by_position(infos: impl Iterator<Item = Option<&'static TypeInfo>>) -> Self {
        let part = |(position, info): (usize, _)| Part {
            name: position.to_string().into(),
            info,
        };
        let fields: Vec<_> = infos.enumerate().map(part).collect();
        Self {
            style: if fields.is_empty() {
                Style::Unit
            } else {
                Style::Tuple
            },
            fields,
        }
    }

    /// An enum has a shape only with one of its variants. A list, a map or a set has none.
    pub fn of(info: &TypeInfo, variant: Option<&str>) -> Option<Self> {
        Some(match info {
            TypeInfo::Struct(info) => Self::named(info.iter()),
            TypeInfo::TupleStruct(info) => Self::unnamed(info.iter()),
            TypeInfo::Tuple(info) => Self::unnamed(info.iter()),
            TypeInfo::Array(info) => {
                Self::by_position(std::iter::repeat_n(info.item_info(), info.capacity()))
            }
            TypeInfo::Enum(info) => match info.variant(variant?)? {
                VariantInfo::Struct(info) => Self::named(info.iter()),
                VariantInfo::Tuple(info) => Self::unnamed(info.iter()),
                VariantInfo::Unit(_) => Self::by_position(std::iter::empty()),
            },
            _ => return None,
        })
    }
}

/// The variant that a value is, if it is an enum.
pub(super) fn variant_of(value: &dyn PartialReflect) -> Option<&str> {
    match value.reflect_ref() {
        ReflectRef::Enum(value) => Some(value.variant_name()),
        _ => None,
    }
}

pub(super) fn is_option(info: &TypeInfo) -> bool {
    info.type_path().starts_with("core::option::Option<")
}

/// The types that a type holds directly.
pub(super) fn parts_of(info: &TypeInfo, registry: &TypeRegistry) -> Vec<&'static TypeInfo> {
    let infos_of = |variant| {
        Shape::of(info, variant)
            .into_iter()
            .flat_map(|shape| shape.fields)
            .map(|part| part.info)
    };
    let parts = match info {
        TypeInfo::List(list) => vec![list.item_info()],
        TypeInfo::Array(array) => vec![array.item_info()],
        TypeInfo::Map(map) => vec![map.key_info(), map.value_info()],
        TypeInfo::Set(set) => vec![registry.get_type_info(set.value_ty().id())],
        TypeInfo::Enum(all) => all
            .iter()
            .flat_map(|variant| infos_of(Some(variant.name())))
            .collect(),
        _ => infos_of(None).collect(),
    };
    parts.into_iter().flatten().collect()
}

pub(super) fn describe(
    info: &'static TypeInfo,
    registry: &TypeRegistry,
    schema: &mut SchemaBuilder,
) -> TypeIndex {
    let names = Names::reflected(info.type_path_table().short_path(), info.type_path());
    match storage(registry, info.type_id()) {
        Storage::Leaf(leaf) => return (leaf.describe)(schema),
        Storage::Handle(_) => {
            return schema.define_at(info.type_path(), |schema| Definition {
                names,
                ..AssetSource::definition("", schema)
            });
        }
        Storage::StandIn(source, ..) => {
            return describe_named(info, source, names, registry, schema);
        }
        Storage::Parts => {}
    }

    let part = |part, schema: &mut SchemaBuilder| describe_part(part, registry, schema);
    let unnamed = match info {
        TypeInfo::List(list) => Type::List(part(list.item_info(), schema)),
        TypeInfo::Array(array) => {
            Type::Array(part(array.item_info(), schema), array.capacity() as u32)
        }
        TypeInfo::Map(map) => {
            Type::Map(part(map.key_info(), schema), part(map.value_info(), schema))
        }
        TypeInfo::Tuple(tuple) => Type::Tuple(
            tuple
                .iter()
                .map(|item| part(item.type_info(), schema))
                .collect(),
        ),
        TypeInfo::Enum(_) if is_option(info) => {
            Type::Option(part(parts_of(info, registry).pop(), schema))
        }
        TypeInfo::Set(set) => {
            let item = parts_of(info, registry).pop();
            return describe_set(schema, set.value_ty().path(), |schema| part(item, schema));
        }
        _ => return describe_named(info, info, names, registry, schema),
    };
    schema.intern(unnamed)
}

fn describe_part(
    info: Option<&'static TypeInfo>,
    registry: &TypeRegistry,
    schema: &mut SchemaBuilder,
) -> TypeIndex {
    match info {
        Some(info) => describe(info, registry, schema),
        None => <()>::describe(schema),
    }
}

/// A type with the fields or the variants of `shown`, which is itself unless it has a stand-in.
fn describe_named(
    info: &'static TypeInfo,
    shown: &'static TypeInfo,
    names: Names,
    registry: &TypeRegistry,
    schema: &mut SchemaBuilder,
) -> TypeIndex {
    let added = conversions::of(info.type_id()).iter();
    let added = added.filter_map(|conversion| Some((conversion.name()?, Some(conversion.source))));
    let ty = schema.define_at(info.type_path(), |schema| {
        let TypeInfo::Enum(all) = shown else {
            let mut shape =
                Shape::of(shown, None).unwrap_or(Shape::by_position(std::iter::empty()));
            shape.fields.extend(added.map(|(name, info)| Part {
                name: name.into(),
                info,
            }));
            return Definition {
                names,
                body: Body::Struct(describe_fields(shape, registry, schema)),
            };
        };
        let own = all
            .iter()
            .filter_map(|variant| Some((variant.name(), Shape::of(shown, Some(variant.name()))?)));
        let added = added.map(|(name, source)| (name, Shape::by_position(std::iter::once(source))));
        let mut variants = Vec::new();
        for (name, shape) in own.chain(added) {
            variants.push(Variant {
                names: Names::new(name, &[]),
                fields: describe_fields(shape, registry, schema),
            });
        }
        Definition {
            names,
            body: Body::Enum(variants),
        }
    });

    schema.traits.entry(ty).or_insert_with(|| {
        let default = default_of(info, registry);
        let can_be_made = default.is_some()
            || registry
                .get_type_data::<ReflectFromReflect>(shown.type_id())
                .is_some();
        Traits {
            default: default.map(|default| held(default.as_partial_reflect(), registry)),
            is_opaque: matches!(shown, TypeInfo::Opaque(_)) || !can_be_made,
            ..Traits::default()
        }
    });
    ty
}

fn describe_fields(shape: Shape, registry: &TypeRegistry, schema: &mut SchemaBuilder) -> Fields {
    let mut list = Vec::new();
    for part in shape.fields {
        let ty = describe_part(part.info, registry, schema);
        // Whether there is a default depends on where the value stands, which `Held` tells.
        list.push(Field {
            has_default: true,
            ..Field::new(&part.name, ty)
        });
    }
    Fields {
        style: shape.style,
        list,
    }
}

/// A type's own default, or else what its stand-in makes of its default.
pub(super) fn default_of(info: &TypeInfo, registry: &TypeRegistry) -> Option<Box<dyn Reflect>> {
    if let Some(own) = registry.get_type_data::<ReflectDefault>(info.type_id()) {
        return Some(own.default());
    }
    let Storage::StandIn(source, make, _) = storage(registry, info.type_id()) else {
        return None;
    };
    make(default_of(source, registry)?).ok()
}

fn held(value: &dyn PartialReflect, registry: &TypeRegistry) -> Held {
    let mut found = Held::default();
    let Some(info) = value.get_represented_type_info() else {
        return found;
    };
    if let (Storage::StandIn(_, _, get), Some(whole)) =
        (storage(registry, info.type_id()), value.try_as_reflect())
    {
        return held(get(whole).as_partial_reflect(), registry);
    }
    let (Storage::Parts, Some(shape)) = (
        storage(registry, info.type_id()),
        Shape::of(info, variant_of(value)),
    ) else {
        return found;
    };
    found.variant = variant_of(value).unwrap_or_default().to_owned();
    for (index, part) in shape.fields.into_iter().enumerate() {
        let inner = held(
            field(value, index).expect("a value has the fields of its shape"),
            registry,
        );
        if inner != *Held::PLAIN {
            found.parts.push((part.name.into_owned(), inner));
        }
    }
    found
}
