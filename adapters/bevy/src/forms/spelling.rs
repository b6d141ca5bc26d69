//! A constant as a document would write it.

use bevy_reflect::PartialReflect;
use scenebake::{TypeIndex, Value};
use scenebake_core::assets::{AssetSource, HANDLE_PATH};
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::schema::{Body, Definition, Fields, Schema, Type};

/// # Panics
/// If the value has what no document could state without its surroundings: a reference, or an asset that the game made.
pub(super) fn spell(ty: &ReflectedType, value: &dyn PartialReflect) -> String {
    let (schema, index) = ty.definition();
    let text = ty
        .show(value)
        .ok()
        .and_then(|data| Speller(schema).value(index, &data));
    text.unwrap_or_else(|| {
        panic!(
            "a constant of `{}` holds what no document can write",
            ty.info().type_path()
        )
    })
}

struct Speller<'s>(&'s Schema);

impl Speller<'_> {
    fn value(&self, ty: TypeIndex, value: &Value) -> Option<String> {
        Some(match (&self.0[ty], value) {
            (Type::Named(definition), _) => self.named(definition, value)?,
            (_, Value::Unit) => "()".to_owned(),
            (_, Value::None) => "None".to_owned(),
            (Type::Option(inner), Value::Some(content)) => {
                format!("Some({})", self.value(*inner, content)?)
            }
            (_, Value::Bool(flag)) => flag.to_string(),
            (_, Value::Int(number)) => number.to_string(),
            (_, Value::U128(number)) => number.to_string(),
            (_, Value::F32(number)) => format!("{number:?}"),
            (_, Value::F64(number)) => format!("{number:?}"),
            (_, Value::Char(character)) => format!("{character:?}"),
            (_, Value::String(text)) => format!("{text:?}"),
            (Type::Quat, Value::List(parts)) => {
                format!("Quat({})", self.items(std::iter::repeat(ty), parts)?)
            }
            (Type::List(item), Value::List(items)) => {
                format!("[{}]", self.items(std::iter::repeat(*item), items)?)
            }
            (Type::Array(item, _), Value::List(items)) => {
                format!("({})", self.items(std::iter::repeat(*item), items)?)
            }
            (Type::Tuple(types), Value::List(items)) => {
                format!("({})", self.items(types.iter().copied(), items)?)
            }
            (Type::Map(key_type, item_type), Value::Map(pairs)) => {
                let spell = |(key, item): &(Value, Value)| {
                    Some(format!(
                        "{}: {}",
                        self.value(*key_type, key)?,
                        self.value(*item_type, item)?
                    ))
                };
                format!(
                    "{{{}}}",
                    pairs
                        .iter()
                        .map(spell)
                        .collect::<Option<Vec<_>>>()?
                        .join(", ")
                )
            }
            _ => return None,
        })
    }

    fn items(&self, types: impl Iterator<Item = TypeIndex>, items: &[Value]) -> Option<String> {
        let texts: Option<Vec<_>> = types
            .zip(items)
            .map(|(ty, item)| self.value(ty, item))
            .collect();
        Some(texts?.join(", "))
    }

    fn named(&self, definition: &Definition, value: &Value) -> Option<String> {
        let path = definition.names.reflected_path();
        match (&definition.body, value) {
            _ if path.is_some_and(|path| path.starts_with(HANDLE_PATH)) => {
                match AssetSource::from_value(value)? {
                    AssetSource::Path(path) => Some(format!("{path:?}")),
                    AssetSource::Uuid(uuid) => Some(format!("Uuid(\"{uuid}\")")),
                    AssetSource::Inline { .. } | AssetSource::Made(_) => None,
                }
            }
            (Body::Enum(variants), Value::Variant(name, content)) => {
                let variant = variants
                    .iter()
                    .find(|variant| variant.names.name == *name)?;
                self.fields(name, &variant.fields, content)
            }
            // A set and a `NonZero` are written as their content.
            (Body::Struct(fields), _)
                if path.is_none()
                    && let Some(only) = fields.newtype() =>
            {
                self.value(only.ty, value)
            }
            (Body::Struct(_), Value::List(blocks)) if definition.names.name == "RenderLayers" => {
                let is_set = |layer: &usize| matches!(blocks[layer / 64], Value::Int(block) if block >> (layer % 64) & 1 == 1);
                Some(format!(
                    "{:?}",
                    Vec::from_iter((0..blocks.len() * 64).filter(is_set))
                ))
            }
            (Body::Struct(fields), _) => {
                self.fields(definition.names.name.split('<').next()?, fields, value)
            }
            _ => None,
        }
    }

    fn fields(&self, name: &str, fields: &Fields, value: &Value) -> Option<String> {
        let content = match (fields.newtype(), value) {
            // With its struct's fields stated directly, a document can state some of them anew.
            (Some(only), Value::Struct(_)) if let Some(inner) = self.0.named_fields(only.ty) => {
                return self.fields(name, inner, value);
            }
            (Some(only), _) => self.value(only.ty, value)?,
            (_, Value::Unit) => return Some(name.to_owned()),
            (_, Value::List(items)) => {
                self.items(fields.list.iter().map(|field| field.ty), items)?
            }
            _ => {
                let mut stated = Vec::new();
                for field in &fields.list {
                    if let Some(content) = value.field(&field.names.name) {
                        stated.push(format!(
                            "{}: {}",
                            field.names.name,
                            self.value(field.ty, content)?
                        ));
                    }
                }
                stated.join(", ")
            }
        };
        Some(format!("{name}({content})"))
    }
}
