//! Decoding by a schema.

use super::Value;
use crate::schema::{Body, Fields, Schema, Style, Type};
use crate::{AssetPath, Guid, ReadError, Reader, SceneValue, TypeIndex};

/// Reads the value of the hole that the reader stands at, if there is one of this type.
pub type HoleFiller<'a> =
    &'a mut dyn FnMut(TypeIndex, &mut Reader<'_>) -> Result<Option<Value>, ReadError>;

/// Changes a value of a type that has just been read.
pub type Reviser<'a> = &'a mut dyn FnMut(TypeIndex, &mut Value);

/// Decodes values of any type in a schema.
pub struct Dynamic<'a> {
    schema: &'a Schema,
    holes: Option<HoleFiller<'a>>,
    reviser: Option<Reviser<'a>>,
}

impl<'a> Dynamic<'a> {
    /// For values without holes.
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            holes: None,
            reviser: None,
        }
    }

    /// Asks `holes` first, before each value at any depth.
    pub fn with_holes(schema: &'a Schema, holes: HoleFiller<'a>) -> Self {
        Self {
            schema,
            holes: Some(holes),
            reviser: None,
        }
    }

    /// Has `reviser` see each value that holds others, the inner ones first.
    pub fn revised_by(self, reviser: Reviser<'a>) -> Self {
        Self {
            reviser: Some(reviser),
            ..self
        }
    }

    /// Decodes a value of a type.
    pub fn read(&mut self, ty: TypeIndex, reader: &mut Reader<'_>) -> Result<Value, ReadError> {
        if let Some(holes) = &mut self.holes
            && let Some(value) = holes(ty, reader)?
        {
            return Ok(value);
        }
        if let Some(value) = read_leaf(&self.schema[ty], reader)? {
            return Ok(value);
        }
        reader.enter()?;
        let mut value = self.read_compound(ty, reader);
        reader.leave();
        if let (Some(reviser), Ok(value)) = (&mut self.reviser, &mut value) {
            reviser(ty, value);
        }
        value
    }

    fn read_compound(
        &mut self,
        ty: TypeIndex,
        reader: &mut Reader<'_>,
    ) -> Result<Value, ReadError> {
        match &self.schema[ty] {
            Type::Option(inner) if bool::read(reader)? => self
                .read(*inner, reader)
                .map(|content| Value::Some(content.into())),
            Type::Option(_) => Ok(Value::None),
            Type::List(item) => self.read_items(
                &mut std::iter::repeat_n(*item, reader.read_count()?),
                reader,
            ),
            Type::Array(item, length) => {
                self.read_items(&mut std::iter::repeat_n(*item, *length as usize), reader)
            }
            Type::Tuple(items) => self.read_items(&mut items.iter().copied(), reader),
            Type::Map(key, value) => self.read_pairs(*key, *value, reader),
            Type::Named(definition) => self.read_named(&definition.body, reader),
            // Only `Any` is left, since `read_leaf` has taken the rest.
            _ => match reader.read_type()? {
                Some(actual) => match reader.links.schema {
                    // The type is one of the pack's, also where the game's schema has led here.
                    Some(pack) if !std::ptr::eq(pack, self.schema) => {
                        Dynamic::new(pack).read(actual, reader)
                    }
                    _ => self.read(actual, reader),
                },
                None => crate::format::v1::Value::read(reader).map(Value::from),
            },
        }
    }

    fn read_items(
        &mut self,
        types: &mut dyn Iterator<Item = TypeIndex>,
        reader: &mut Reader<'_>,
    ) -> Result<Value, ReadError> {
        let mut items = Vec::new();
        for ty in types {
            items.push(self.read(ty, reader)?);
        }
        Ok(Value::List(items))
    }

    fn read_pairs(
        &mut self,
        key: TypeIndex,
        value: TypeIndex,
        reader: &mut Reader<'_>,
    ) -> Result<Value, ReadError> {
        let mut pairs = Vec::new();
        for _ in 0..reader.read_count()? {
            pairs.push((self.read(key, reader)?, self.read(value, reader)?));
        }
        Ok(Value::Map(pairs))
    }

    fn read_named(&mut self, body: &Body, reader: &mut Reader<'_>) -> Result<Value, ReadError> {
        let variants = match body {
            Body::Struct(fields) => return self.read_fields(fields, reader),
            Body::Enum(variants) => variants,
        };
        let variant = variants
            .get(usize::read(reader)?)
            .ok_or_else(|| ReadError::new("an unknown enum variant"))?;
        reader.expand(variant.names.name.len())?;
        let fields = &variant.fields;
        let content = if fields.list.is_empty() {
            shape(fields, Vec::new())
        } else {
            self.read_fields(fields, reader)?
        };
        Ok(Value::Variant(variant.names.name.clone(), content.into()))
    }

    fn read_fields(
        &mut self,
        fields: &Fields,
        reader: &mut Reader<'_>,
    ) -> Result<Value, ReadError> {
        let mask = reader.read_mask(fields.list.len())?;
        let mut present = Vec::new();
        for (bit, field) in fields.list.iter().enumerate() {
            if !mask.has(bit) {
                continue;
            }
            reader.expand(field.names.name.len())?;
            present.push((field.names.name.clone(), self.read(field.ty, reader)?));
        }
        // A newtype is its content, and an omitted `Option` without a default is `None`.
        if present.is_empty()
            && let Some(only) = fields.newtype()
            && !only.has_default
            && matches!(self.schema[only.ty], Type::Option(_))
        {
            return Ok(Value::None);
        }
        Ok(shape(fields, present))
    }
}

/// The value of a struct or a variant, from the fields that are present.
pub(super) fn shape(fields: &Fields, mut present: Vec<(String, Value)>) -> Value {
    match fields.style {
        Style::Unit => Value::Unit,
        Style::Named => Value::Struct(present),
        Style::Tuple if fields.newtype().is_some() => present
            .pop()
            .map_or(Value::Struct(Vec::new()), |(_, only)| only),
        Style::Tuple => Value::List(present.into_iter().map(|(_, value)| value).collect()),
    }
}

/// Apart from the recursion, so that its many temporaries are not on the stack at every level.
fn read_leaf(ty: &Type, reader: &mut Reader<'_>) -> Result<Option<Value>, ReadError> {
    Ok(Some(match ty {
        Type::Bool => Value::Bool(bool::read(reader)?),
        Type::Integer(integer) if integer.signed => Value::Int(i128::read(reader)?),
        Type::Integer(_) => {
            let number = u128::read(reader)?;
            i128::try_from(number).map_or(Value::U128(number), Value::Int)
        }
        Type::F32 => Value::F32(f32::read(reader)?),
        Type::F64 => Value::F64(f64::read(reader)?),
        Type::Char => Value::Char(char::read(reader)?),
        Type::String => Value::String(String::read(reader)?),
        Type::Asset => Value::String(AssetPath::read(reader)?.to_string()),
        Type::Opaque => Value::String(Guid::read(reader)?.to_string()),
        Type::Quat => Value::List(<[f32; 4]>::read(reader)?.map(Value::F32).into()),
        Type::Prefab => Value::Prefab(reader.read_prefab()?),
        Type::Data(_) => Value::Prefab(reader.read_prefab()?.as_data()),
        Type::Object(_) => Value::Object(reader.read_object_handle()?),
        Type::Array(_, 0) => <()>::read(reader).map(|()| Value::List(Vec::new()))?,
        Type::Tuple(items) if items.is_empty() => <()>::read(reader).map(|()| Value::Unit)?,
        _ => return Ok(None),
    }))
}
