//! The values of properties, as a save stores them.

use super::convert_all;
use crate::{ObjectHandle, PrefabRef, SceneValue, value as live};

/// The stored form of [`live::Value`].
#[derive(SceneValue)]
pub enum Value {
    Unit,
    None,
    Some(Box<Value>),
    Bool(bool),
    Int(i128),
    U128(u128),
    F32(f32),
    F64(f64),
    Char(char),
    String(String),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
    Struct(Vec<(String, Value)>),
    Variant(String, Box<Value>),
    Object(ObjectHandle),
    Prefab(PrefabRef),
}

/// Named values, in order.
pub type Properties = Vec<(String, Value)>;

/// Converts both sides of each pair.
pub fn convert_pairs<Key, Item, NewKey: From<Key>, NewItem: From<Item>>(
    pairs: Vec<(Key, Item)>,
) -> Vec<(NewKey, NewItem)> {
    pairs
        .into_iter()
        .map(|(key, item)| (key.into(), item.into()))
        .collect()
}

impl From<live::Value> for Value {
    fn from(live: live::Value) -> Self {
        match live {
            live::Value::Unit => Self::Unit,
            live::Value::None => Self::None,
            live::Value::Some(inner) => Self::Some(Box::new((*inner).into())),
            live::Value::Bool(flag) => Self::Bool(flag),
            live::Value::Int(number) => Self::Int(number),
            live::Value::U128(number) => Self::U128(number),
            live::Value::F32(number) => Self::F32(number),
            live::Value::F64(number) => Self::F64(number),
            live::Value::Char(character) => Self::Char(character),
            live::Value::String(text) => Self::String(text),
            live::Value::List(items) => Self::List(convert_all(items)),
            live::Value::Map(pairs) => Self::Map(convert_pairs(pairs)),
            live::Value::Struct(fields) => Self::Struct(convert_pairs(fields)),
            live::Value::Variant(name, inner) => Self::Variant(name, Box::new((*inner).into())),
            live::Value::Object(object) => Self::Object(object),
            live::Value::Prefab(prefab) => Self::Prefab(prefab),
        }
    }
}

impl From<Value> for live::Value {
    fn from(stored: Value) -> Self {
        match stored {
            Value::Unit => Self::Unit,
            Value::None => Self::None,
            Value::Some(inner) => Self::Some(Box::new((*inner).into())),
            Value::Bool(flag) => Self::Bool(flag),
            Value::Int(number) => Self::Int(number),
            Value::U128(number) => Self::U128(number),
            Value::F32(number) => Self::F32(number),
            Value::F64(number) => Self::F64(number),
            Value::Char(character) => Self::Char(character),
            Value::String(text) => Self::String(text),
            Value::List(items) => Self::List(convert_all(items)),
            Value::Map(pairs) => Self::Map(convert_pairs(pairs)),
            Value::Struct(fields) => Self::Struct(convert_pairs(fields)),
            Value::Variant(name, inner) => Self::Variant(name, Box::new((*inner).into())),
            Value::Object(object) => Self::Object(object),
            Value::Prefab(prefab) => Self::Prefab(prefab),
        }
    }
}
