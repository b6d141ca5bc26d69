//! The schema that a pack or a save carries. Each type here is the stored form of the one with
//! its name in [`crate::schema`].

use super::{NameRule, convert_all};
use crate::{SceneValue, TypeIndex, schema as live};

#[derive(SceneValue)]
pub struct Schema {
    types: Vec<Type>,
}

#[derive(SceneValue)]
enum Type {
    Bool,
    Integer(Integer),
    F32,
    F64,
    Char,
    String,
    Quat,
    Asset,
    Prefab,
    Object(Option<String>),
    Any,
    Opaque,
    Option(u32),
    List(u32),
    Array(u32, u32),
    Tuple(Vec<u32>),
    Map(u32, u32),
    Named(Definition),
    /// Since version 3.
    Data(String),
}

#[derive(SceneValue)]
struct Integer {
    signed: bool,
    bits: u8,
}

#[derive(SceneValue)]
struct Definition {
    names: Names,
    body: Body,
}

#[derive(SceneValue)]
struct Names {
    name: String,
    aliases: Vec<String>,
}

#[derive(SceneValue)]
enum Body {
    Struct(Fields),
    Enum(Vec<Variant>),
}

#[derive(SceneValue)]
struct Variant {
    names: Names,
    fields: Fields,
}

#[derive(SceneValue)]
struct Fields {
    style: Style,
    list: Vec<Field>,
}

#[derive(SceneValue)]
enum Style {
    Named,
    Tuple,
    Unit,
}

#[derive(SceneValue)]
struct Field {
    names: Names,
    ty: u32,
    has_default: bool,
    rule: NameRule,
}

pub fn stored_indices(types: Vec<TypeIndex>) -> Vec<u32> {
    types.into_iter().map(|ty| ty.0).collect()
}

pub fn live_indices(types: Vec<u32>) -> Vec<TypeIndex> {
    types.into_iter().map(TypeIndex).collect()
}

impl From<live::Schema> for Schema {
    fn from(live: live::Schema) -> Self {
        Self {
            types: convert_all(live.types),
        }
    }
}

impl From<Schema> for live::Schema {
    fn from(stored: Schema) -> Self {
        Self {
            types: convert_all(stored.types),
        }
    }
}

impl From<live::Type> for Type {
    fn from(live: live::Type) -> Self {
        match live {
            live::Type::Bool => Self::Bool,
            live::Type::Integer(range) => Self::Integer(range.into()),
            live::Type::F32 => Self::F32,
            live::Type::F64 => Self::F64,
            live::Type::Char => Self::Char,
            live::Type::String => Self::String,
            live::Type::Quat => Self::Quat,
            live::Type::Asset => Self::Asset,
            live::Type::Prefab => Self::Prefab,
            live::Type::Data(name) => Self::Data(name),
            live::Type::Object(component) => Self::Object(component),
            live::Type::Any => Self::Any,
            live::Type::Opaque => Self::Opaque,
            live::Type::Option(inner) => Self::Option(inner.0),
            live::Type::List(item) => Self::List(item.0),
            live::Type::Array(item, length) => Self::Array(item.0, length),
            live::Type::Tuple(items) => Self::Tuple(stored_indices(items)),
            live::Type::Map(key, value) => Self::Map(key.0, value.0),
            live::Type::Named(definition) => Self::Named((*definition).into()),
        }
    }
}

impl From<Type> for live::Type {
    fn from(stored: Type) -> Self {
        match stored {
            Type::Bool => Self::Bool,
            Type::Integer(range) => Self::Integer(range.into()),
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
            Type::Char => Self::Char,
            Type::String => Self::String,
            Type::Quat => Self::Quat,
            Type::Asset => Self::Asset,
            Type::Prefab => Self::Prefab,
            Type::Data(name) => Self::Data(name),
            Type::Object(component) => Self::Object(component),
            Type::Any => Self::Any,
            Type::Opaque => Self::Opaque,
            Type::Option(inner) => Self::Option(TypeIndex(inner)),
            Type::List(item) => Self::List(TypeIndex(item)),
            Type::Array(item, length) => Self::Array(TypeIndex(item), length),
            Type::Tuple(items) => Self::Tuple(live_indices(items)),
            Type::Map(key, value) => Self::Map(TypeIndex(key), TypeIndex(value)),
            Type::Named(definition) => Self::Named(Box::new(definition.into())),
        }
    }
}

impl From<live::Integer> for Integer {
    fn from(live: live::Integer) -> Self {
        Self {
            signed: live.signed,
            bits: live.bits,
        }
    }
}

impl From<Integer> for live::Integer {
    fn from(stored: Integer) -> Self {
        Self {
            signed: stored.signed,
            bits: stored.bits,
        }
    }
}

impl From<live::Definition> for Definition {
    fn from(live: live::Definition) -> Self {
        Self {
            names: live.names.into(),
            body: live.body.into(),
        }
    }
}

impl From<Definition> for live::Definition {
    fn from(stored: Definition) -> Self {
        Self {
            names: stored.names.into(),
            body: stored.body.into(),
        }
    }
}

impl From<live::Names> for Names {
    fn from(live: live::Names) -> Self {
        Self {
            name: live.name,
            aliases: live.aliases,
        }
    }
}

impl From<Names> for live::Names {
    fn from(stored: Names) -> Self {
        Self {
            name: stored.name,
            aliases: stored.aliases,
        }
    }
}

impl From<live::Body> for Body {
    fn from(live: live::Body) -> Self {
        match live {
            live::Body::Struct(fields) => Self::Struct(fields.into()),
            live::Body::Enum(variants) => Self::Enum(convert_all(variants)),
        }
    }
}

impl From<Body> for live::Body {
    fn from(stored: Body) -> Self {
        match stored {
            Body::Struct(fields) => Self::Struct(fields.into()),
            Body::Enum(variants) => Self::Enum(convert_all(variants)),
        }
    }
}

impl From<live::Variant> for Variant {
    fn from(live: live::Variant) -> Self {
        Self {
            names: live.names.into(),
            fields: live.fields.into(),
        }
    }
}

impl From<Variant> for live::Variant {
    fn from(stored: Variant) -> Self {
        Self {
            names: stored.names.into(),
            fields: stored.fields.into(),
        }
    }
}

impl From<live::Fields> for Fields {
    fn from(live: live::Fields) -> Self {
        Self {
            style: live.style.into(),
            list: convert_all(live.list),
        }
    }
}

impl From<Fields> for live::Fields {
    fn from(stored: Fields) -> Self {
        Self {
            style: stored.style.into(),
            list: convert_all(stored.list),
        }
    }
}

impl From<live::Style> for Style {
    fn from(live: live::Style) -> Self {
        match live {
            live::Style::Named => Self::Named,
            live::Style::Tuple => Self::Tuple,
            live::Style::Unit => Self::Unit,
        }
    }
}

impl From<Style> for live::Style {
    fn from(stored: Style) -> Self {
        match stored {
            Style::Named => Self::Named,
            Style::Tuple => Self::Tuple,
            Style::Unit => Self::Unit,
        }
    }
}

impl From<live::Field> for Field {
    fn from(live: live::Field) -> Self {
        Self {
            names: live.names.into(),
            ty: live.ty.0,
            has_default: live.has_default,
            rule: live.rule.into(),
        }
    }
}

impl From<Field> for live::Field {
    fn from(stored: Field) -> Self {
        Self {
            names: stored.names.into(),
            ty: TypeIndex(stored.ty),
            has_default: stored.has_default,
            rule: stored.rule.into(),
        }
    }
}
