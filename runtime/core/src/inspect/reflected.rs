//! The values of reflected types in an entry: what it needs of the engine, and its assets.

use std::fmt::Write;

use super::holes::each_value;
use super::placeholders;
use crate::assets::{AssetSource, HANDLE_PATH};
use crate::format::Entry;
use crate::index::Row;
use crate::schema::{Body, Definition, Fields, Schema, Type};
use crate::{Error, TypeIndex, Value};

/// One value of a reflected type.
pub struct Use<'a> {
    /// The object that holds it. A resource has none.
    pub row: Option<Row>,
    /// The component and the fields that lead to it, such as `Sprite.image`.
    pub trail: &'a str,
    /// The full path of its type.
    pub path: &'a str,
    /// Its type, as the entry has it.
    pub definition: &'a Definition,
    /// What is stated of it.
    pub value: &'a Value,
}

impl Use<'_> {
    /// Whether only a spawn can complete the value, as it holds a required parameter.
    pub fn needs_arguments(&self) -> bool {
        has_parameter(self.value)
    }

    /// Where the asset comes from, if the value is a handle.
    pub fn asset(&self) -> Option<AssetSource> {
        if self.path.starts_with(HANDLE_PATH) {
            AssetSource::from_value(self.value)
        } else {
            None
        }
    }
}

fn has_parameter(value: &Value) -> bool {
    match value {
        Value::Struct(fields) => match &fields[..] {
            [(tag, Value::String(_))] if tag == "param" => true,
            _ => fields.iter().any(|(_, field)| has_parameter(field)),
        },
        Value::Some(content) | Value::Variant(_, content) => has_parameter(content),
        Value::List(items) => items.iter().any(has_parameter),
        Value::Map(pairs) => pairs
            .iter()
            .any(|(key, item)| has_parameter(key) || has_parameter(item)),
        _ => false,
    }
}

/// Visits each reflected value in an entry's components, also within inline assets.
pub fn each_reflected(entry: &Entry, visit: &mut dyn FnMut(Use<'_>)) -> Result<(), Error> {
    let rows = placeholders(entry);
    for column in 0..entry.tables.columns.len() {
        let ty = entry.column_type(column as u32);
        let name = entry.schema.spell(ty);
        each_value(entry, column, &rows, &mut |row, value| {
            let mut walk = Walk {
                schema: &entry.schema,
                row: Some(row),
                trail: name.clone(),
                visit,
            };
            walk.value(ty, &value);
        })?;
    }
    for (ty, value) in super::holes::resources(entry, &rows)? {
        Walk {
            schema: &entry.schema,
            row: None,
            trail: entry.schema.spell(ty),
            visit,
        }
        .value(ty, &value);
    }
    Ok(())
}

struct Walk<'a> {
    schema: &'a Schema,
    row: Option<Row>,
    trail: String,
    visit: &'a mut dyn FnMut(Use<'_>),
}

impl Walk<'_> {
    /// What does not have the form of its type is a hole, which only a spawn fills.
    fn value(&mut self, ty: TypeIndex, value: &Value) {
        match (&self.schema[ty], value) {
            (Type::Option(inner), Value::Some(content)) => self.value(*inner, content),
            (Type::List(ty) | Type::Array(ty, _), Value::List(items)) => {
                self.items(std::iter::repeat(*ty), items);
            }
            (Type::Tuple(types), Value::List(items)) => self.items(types.iter().copied(), items),
            (Type::Map(key_type, item_type), Value::Map(pairs)) => {
                for (position, (key, item)) in pairs.iter().enumerate() {
                    self.part(position, *key_type, key);
                    self.part(position, *item_type, item);
                }
            }
            (Type::Named(definition), _) => self.named(definition, value),
            _ => {}
        }
    }

    fn part(&mut self, name: impl std::fmt::Display, ty: TypeIndex, value: &Value) {
        let length = self.trail.len();
        write!(self.trail, ".{name}").expect("a string takes any text");
        self.value(ty, value);
        self.trail.truncate(length);
    }

    fn items(&mut self, types: impl Iterator<Item = TypeIndex>, items: &[Value]) {
        for (position, (ty, item)) in types.zip(items).enumerate() {
            self.part(position, ty, item);
        }
    }

    fn named(&mut self, definition: &Definition, value: &Value) {
        if let Some(path) = definition.names.reflected_path() {
            let found = Use {
                row: self.row,
                trail: &self.trail,
                path,
                definition,
                value,
            };
            let asset = found.asset();
            (self.visit)(found);
            if let Some(AssetSource::Inline { type_path, value }) = asset
                && let Some(ty) = self.schema.find_reflected(&type_path)
            {
                return self.value(ty, &value);
            }
        }
        match (&definition.body, value) {
            (Body::Struct(fields), _) => self.fields(fields, value),
            (Body::Enum(variants), Value::Variant(name, content)) => {
                if let Some(variant) = variants.iter().find(|found| found.names.name == *name) {
                    self.fields(&variant.fields, content);
                }
            }
            _ => {}
        }
    }

    fn fields(&mut self, fields: &Fields, value: &Value) {
        // An omitted content reads as an empty struct, and a newtype may hold itself.
        if let Some(only) = fields.newtype() {
            if !matches!(value, Value::Struct(stated) if stated.is_empty()) {
                self.newtype(only.ty, value);
            }
        } else if let Value::List(items) = value {
            self.items(fields.list.iter().map(|field| field.ty), items);
        } else {
            for field in &fields.list {
                if let Some(content) = value.field(&field.names.name) {
                    self.part(&field.names.name, field.ty, content);
                }
            }
        }
    }

    /// Only a damaged schema has newtypes in a circle, which the trail's length ends.
    fn newtype(&mut self, ty: TypeIndex, value: &Value) {
        const LONGEST_TRAIL: usize = 1024;
        if self.trail.len() < LONGEST_TRAIL {
            self.part(0, ty, value);
        }
    }
}
