//! Encoding a value as a type that it may not quite fit: how saves outlive the definitions they
//! were made with.

use std::borrow::Cow;

use super::bulk::LongList;
use super::{Bulk, Value};
use crate::assets::{AssetSource, HANDLE_PATH};
use crate::codec::put_varint;
use crate::limits::VALUE_DEPTH;
use crate::schema::{Body, Field, Fields, Integer, Schema, Style, Type, Variant};
use crate::{
    AssetPath, Error, Guid, ObjectHandle, PrefabRef, ReadError, SceneValue, TypeIndex, Writer,
};

/// Something in a value that could not be carried over.
pub struct Misfit {
    /// The path to it, such as `mode.count`; empty for the whole value.
    pub field: String,
    /// What is wrong with it.
    pub problem: String,
}

#[doc(hidden)]
impl From<Misfit> for Error {
    fn from(Misfit { field, problem }: Misfit) -> Self {
        Error::WrongType(if field.is_empty() {
            problem
        } else {
            format!("`{field}`: {problem}")
        })
    }
}

type Fit<T = ()> = Result<T, Box<Misfit>>;

/// Gives the pairs of a map, one after the other, and is told the number of each.
type Pairs<'a, 'v> = &'a mut dyn FnMut(usize) -> Result<Cow<'v, (Value, Value)>, ReadError>;

/// Encodes values by a schema, matching fields and variants by name.
pub struct Fitter<'a, 'w> {
    schema: &'a Schema,
    writer: &'a mut Writer<'w>,
    /// The names of the fields that are being written, outermost first.
    path: Vec<&'a str>,
    /// What was left out of values that were written all the same.
    pub losses: Vec<Misfit>,
    /// Fails for an asset that can no longer be made.
    pub check_asset: &'a dyn Fn(&AssetSource) -> Result<(), Error>,
    /// The lists that the values have stand-ins for.
    pub bulks: &'a [&'a Bulk],
    /// Whether an item that does not fit is left out, or fails its list or map.
    pub may_drop_items: bool,
    /// Whether an item of a list or a map is being written.
    is_in_item: bool,
}

impl<'a, 'w> Fitter<'a, 'w> {
    /// A fitter that has lost nothing yet.
    pub fn new(schema: &'a Schema, writer: &'a mut Writer<'w>) -> Self {
        Self {
            schema,
            writer,
            path: Vec::new(),
            losses: Vec::new(),
            check_asset: &|_| Ok(()),
            bulks: &[],
            may_drop_items: false,
            is_in_item: false,
        }
    }

    /// Writes a value of which nothing may be lost.
    pub fn write_whole(
        schema: &'a Schema,
        ty: TypeIndex,
        value: &Value,
        writer: &'a mut Writer<'w>,
    ) -> Result<(), Error> {
        let mut fitter = Self::new(schema, writer);
        fitter.write(ty, value, None).map_err(|misfit| *misfit)?;
        match fitter.losses.into_iter().next() {
            Some(loss) => Err(loss.into()),
            None => Ok(()),
        }
    }

    /// Writes `value`, taking the fields that it lacks from `fallback`. After a failure the bytes
    /// are as before.
    pub fn write(&mut self, ty: TypeIndex, value: &Value, fallback: Option<&Value>) -> Fit {
        let start = self.writer.out.len();
        let losses = self.losses.len();
        let fit = match (&self.schema[ty], value) {
            (Type::Option(_) | Type::Any | Type::List(_) | Type::Map(..) | Type::Named(_), _)
            | (Type::Array(..) | Type::Tuple(_), Value::List(_) | Value::Variant(..)) => {
                self.write_nested(ty, value, fallback)
            }
            (_, Value::Some(inner)) => self.write(ty, inner, fallback),
            _ => self.write_leaf(ty, value),
        };
        if fit.is_err() {
            self.writer.out.truncate(start);
            self.losses.truncate(losses);
        }
        fit
    }

    fn write_nested(&mut self, ty: TypeIndex, value: &Value, fallback: Option<&Value>) -> Fit {
        if !self.writer.enter() {
            return Err(self.misfit(format!("it nests deeper than the limit of {VALUE_DEPTH}")));
        }
        let fit = self.write_compound(ty, value, fallback);
        self.writer.leave();
        fit
    }

    fn write_compound(&mut self, ty: TypeIndex, value: &Value, fallback: Option<&Value>) -> Fit {
        match (&self.schema[ty], value) {
            (Type::Any, _) => {
                // No type goes before it: the value describes itself.
                self.writer.write_varint(0);
                crate::format::v1::Value::from(value.clone()).write(self.writer);
                Ok(())
            }
            (Type::Option(inner), _) => self.write_option(*inner, value, fallback),
            (Type::Named(definition), _) => match &definition.body {
                Body::Struct(fields) => self.write_fields(ty, fields, value, fallback),
                Body::Enum(variants) => self.write_variant(ty, variants, value, fallback),
            },
            (_, Value::Some(inner)) => self.write_compound(ty, inner, fallback),
            (Type::List(item), Value::List(items)) => self
                .write_some(items.len(), &mut |fitter, index| {
                    fitter.write(*item, &items[index], None).map(|()| true)
                }),
            (Type::List(_) | Type::Array(..) | Type::Map(..), _)
                if let Some(list) = self.bulks.iter().find_map(|bulk| bulk.get(value)) =>
            {
                self.write_long(ty, list)
            }
            (Type::Array(_, 0), Value::List(items)) if items.is_empty() => {
                ().write(self.writer);
                Ok(())
            }
            (Type::Array(item, length), Value::List(items)) if items.len() == *length as usize => {
                self.write_items(&mut std::iter::repeat(*item), items)
            }
            (Type::Tuple(types), Value::List(items))
                if items.len() == types.len() && !items.is_empty() =>
            {
                self.write_items(&mut types.iter().copied(), items)
            }
            (Type::Map(key, item), Value::Map(pairs)) => {
                self.write_pairs([*key, *item], pairs.len(), &mut |index| {
                    Ok(Cow::Borrowed(&pairs[index]))
                })
            }
            _ => Err(self.wrong_type(ty, value)),
        }
    }

    fn write_items(&mut self, types: &mut dyn Iterator<Item = TypeIndex>, items: &[Value]) -> Fit {
        for (ty, item) in types.zip(items) {
            self.write(ty, item, None)?;
        }
        Ok(())
    }

    /// Writes a count, and those of so many items that fit. Each other one is a loss. `write` says
    /// whether it has written its item.
    fn write_some(
        &mut self,
        count: usize,
        write: &mut dyn FnMut(&mut Self, usize) -> Fit<bool>,
    ) -> Fit {
        let start = self.writer.out.len();
        self.writer.write_varint(count as u64);
        let first_item = self.writer.out.len();
        let mut written = 0u64;
        for index in 0..count {
            let item = self.writer.out.len();
            let was_in_item = std::mem::replace(&mut self.is_in_item, true);
            let fit = write(self, index);
            self.is_in_item = was_in_item;
            match fit {
                Ok(is_written) => written += u64::from(is_written),
                Err(misfit) if !self.may_drop_items => return Err(misfit),
                Err(mut misfit) => {
                    self.writer.out.truncate(item);
                    misfit.problem = format!("{}, so item {index} is left out", misfit.problem);
                    self.losses.push(*misfit);
                }
            }
        }
        if written != count as u64 {
            let mut shorter = Vec::new();
            put_varint(&mut shorter, written);
            self.writer.out.splice(start..first_item, shorter);
        }
        Ok(())
    }

    /// Writes a list or a map that was kept as its bytes, an item at a time.
    fn write_long(&mut self, ty: TypeIndex, list: &LongList) -> Fit {
        // It mostly takes as many bytes again, and growing by doubling would take up to twice that.
        self.writer
            .out
            .reserve_exact(list.bytes.len() + list.bytes.len() / 16);
        let mut next = list.items();
        let mut write_next = |fitter: &mut Self, item| {
            let (_, value) = next().map_err(|error| fitter.misfit(error.to_string()))?;
            fitter.write(item, &value, None)
        };
        match self.schema[ty] {
            Type::Map(key, item) if list.is_map() => {
                self.write_pairs([key, item], list.count, &mut |_| next().map(Cow::Owned))
            }
            Type::List(item) if !list.is_map() => self.write_some(list.count, &mut |fitter, _| {
                write_next(fitter, item).map(|()| true)
            }),
            Type::Array(item, length) if !list.is_map() && length as usize == list.count => {
                (0..length).try_for_each(|_| write_next(self, item))
            }
            _ => {
                let kind = if list.is_map() { "map" } else { "list" };
                let expected = self.schema.spell(ty);
                Err(self.misfit(format!(
                    "expected `{expected}`, found a {kind} of {}",
                    list.count
                )))
            }
        }
    }

    fn write_option(&mut self, inner: TypeIndex, value: &Value, fallback: Option<&Value>) -> Fit {
        let fallback = match fallback {
            Some(Value::Some(content)) => Some(&**content),
            _ => None,
        };
        let content = match value {
            Value::Some(content) => content,
            other => other,
        };
        let absent = match content {
            Value::Object(ObjectHandle::DEAD) => true,
            _ if content.why_lost().is_some() => {
                self.lose_reference(content);
                true
            }
            _ => *value == Value::None,
        };
        (!absent).write(self.writer);
        if absent {
            Ok(())
        } else {
            self.write(inner, content, fallback)
        }
    }

    fn write_pairs(
        &mut self,
        [key_type, value_type]: [TypeIndex; 2],
        count: usize,
        pairs: Pairs<'_, '_>,
    ) -> Fit {
        let mut gone = 0;
        self.write_some(count, &mut |fitter, index| {
            let pair = pairs(index).map_err(|error| fitter.misfit(error.to_string()))?;
            let (key, value) = &*pair;
            // Keys that all name nothing would collide.
            if names_something_gone(key) {
                gone += 1;
                return Ok(false);
            }
            // A key of which a part is lost might equal another.
            let losses = fitter.losses.len();
            fitter.write(key_type, key, None)?;
            if let Some(loss) = fitter.losses.drain(losses..).next() {
                return Err(Box::new(loss));
            }
            fitter.write(value_type, value, None).map(|()| true)
        })?;
        if gone > 0 {
            self.lose(format!(
                "{gone} of its keys name something that is gone, and are left out"
            ));
        }
        Ok(())
    }

    fn write_variant(
        &mut self,
        ty: TypeIndex,
        variants: &'a [Variant],
        value: &Value,
        fallback: Option<&Value>,
    ) -> Fit {
        let (name, content) = match value {
            Value::Variant(name, content) => (name, content),
            Value::Some(inner) => return self.write_variant(ty, variants, inner, fallback),
            _ => return Err(self.wrong_type(ty, value)),
        };
        let is_handle = self
            .schema
            .reflected_path(ty)
            .is_some_and(|path| path.starts_with(HANDLE_PATH));
        if is_handle && let Some(source) = AssetSource::from_value(value) {
            if source.is_gone() {
                return Err(
                    self.misfit("its asset was made by the game, and no longer exists".to_owned())
                );
            }
            (self.check_asset)(&source)
                .map_err(|why| self.misfit(format!("its asset cannot be made: {why}")))?;
            if let AssetSource::Made(token) = source {
                self.writer.links.note_made_asset(token);
            }
        }
        let Some(number) = variants
            .iter()
            .position(|variant| variant.names.answers_to(name))
        else {
            return Err(self.misfit(format!(
                "`{}` has no variant `{name}`",
                self.schema.spell(ty)
            )));
        };
        self.writer.write_varint(number as u64);
        let fields = &variants[number].fields;
        let fallback = match fallback {
            Some(Value::Variant(same, content)) if *same == variants[number].names.name => {
                Some(&**content)
            }
            _ => None,
        };
        self.write_fields(ty, fields, content, fallback)?;
        if fields.list.is_empty() {
            // Such a variant has no mask.
            self.writer.out.pop();
        }
        Ok(())
    }

    fn write_fields(
        &mut self,
        ty: TypeIndex,
        fields: &'a Fields,
        value: &Value,
        fallback: Option<&Value>,
    ) -> Fit {
        let given = self.match_fields(ty, fields, value)?;
        let start = self.writer.out.len();
        // The mask starts empty, and gets its bits as the fields are written.
        fields.put_mask(self.writer.out, std::iter::empty());
        for ((bit, field), given) in fields.list.iter().enumerate().zip(given) {
            let fallback = match fields.newtype() {
                Some(_) => fallback,
                None => fallback.and_then(|fallback| fallback.field(&field.names.name)),
            };
            self.path.push(&field.names.name);
            let written = self.write_field(field, given, fallback);
            self.path.pop();
            if written? {
                self.writer.out[start + bit / 8] |= 1 << (bit % 8);
            }
        }
        Ok(())
    }

    /// Whether the field was written rather than left to its default.
    fn write_field(
        &mut self,
        field: &Field,
        given: Option<&Value>,
        fallback: Option<&Value>,
    ) -> Result<bool, Box<Misfit>> {
        let has_substitute = fallback.is_some() || self.schema.may_omit(field);
        match given.map(|value| self.write(field.ty, value, fallback)) {
            Some(Ok(())) => return Ok(true),
            Some(Err(misfit)) if has_substitute => self.losses.push(*misfit),
            Some(Err(misfit)) => return Err(misfit),
            None if has_substitute => {}
            None => return Err(self.misfit("it has no value and no default".to_owned())),
        }
        let Some(fallback) = fallback else {
            return Ok(false);
        };
        self.write(field.ty, fallback, None)?;
        Ok(true)
    }

    /// The value for each of `fields`.
    fn match_fields<'v>(
        &mut self,
        ty: TypeIndex,
        fields: &Fields,
        value: &'v Value,
    ) -> Result<Vec<Option<&'v Value>>, Box<Misfit>> {
        let mut given = vec![None; fields.list.len()];
        let newtype = fields.newtype();
        match (fields.style, value) {
            // Nothing is given, unless `()` can only be meant as a newtype's content.
            (_, Value::Unit) if newtype.is_none_or(|only| self.schema.may_omit(only)) => {}
            _ if newtype.is_some() => given[0] = Some(value),
            (_, Value::Some(inner)) => return self.match_fields(ty, fields, inner),
            (Style::Named | Style::Unit, Value::Struct(values)) => {
                for (name, value) in values {
                    let is_named = |field: &Field| field.names.answers_to(name);
                    match fields.list.iter().position(is_named) {
                        Some(position) => given[position] = Some(value),
                        None => self.lose_field(name),
                    }
                }
            }
            (Style::Tuple, Value::List(items)) => {
                if items.len() > given.len() {
                    self.lose(format!(
                        "the type has only {} of its {} fields",
                        given.len(),
                        items.len()
                    ));
                }
                for (given, item) in given.iter_mut().zip(items) {
                    *given = Some(item);
                }
            }
            // A newtype that has gained fields.
            (Style::Tuple, _) if !given.is_empty() => given[0] = Some(value),
            _ => return Err(self.wrong_type(ty, value)),
        }
        Ok(given)
    }

    /// Writes a value that holds no other.
    fn write_leaf(&mut self, ty: TypeIndex, value: &Value) -> Fit {
        let writer = &mut *self.writer;
        let written = match (&self.schema[ty], value) {
            (Type::Bool, Value::Bool(flag)) => put(flag, writer),
            (Type::Integer(integer), _) => write_integer(*integer, value, writer),
            (Type::F32, _) => as_f32(value).map(|number| number.write(writer)),
            (Type::F64, _) => as_float(value).map(|number| number.write(writer)),
            (Type::Char, Value::Char(c)) => put(c, writer),
            (Type::String, Value::String(text)) => put(text, writer),
            (Type::Asset, Value::String(path)) => {
                AssetPath::new(path).map(|path| path.write(writer))
            }
            (Type::Opaque, Value::String(text)) => Guid::parse(text).map(|guid| guid.write(writer)),
            (Type::Quat, Value::List(items)) if items.len() == 4 => write_quat(items, writer),
            (Type::Tuple(items), Value::Unit) if items.is_empty() => put(&(), writer),
            (Type::Object(_), Value::Object(ObjectHandle::LOST)) => {
                self.lose_reference(value);
                put(&ObjectHandle::DEAD, self.writer)
            }
            (wanted @ (Type::Prefab | Type::Data(_)), Value::Prefab(entry))
                if let Some(problem) = why_unfit(*entry, wanted) =>
            {
                // An item that names nothing would only fail when the game uses it.
                if self.is_in_item {
                    return Err(self.misfit(problem));
                }
                self.lose(problem);
                put(&PrefabRef::NONE, self.writer)
            }
            (Type::Object(_), Value::Object(handle)) => put(handle, writer),
            (Type::Prefab | Type::Data(_), Value::Prefab(entry)) => put(entry, writer),
            _ => None,
        };
        written.ok_or_else(|| self.wrong_type(ty, value))
    }

    fn lose_reference(&mut self, reference: &Value) {
        let problem = reference.why_lost().expect("the caller matched `LOST`");
        self.lose(problem.to_owned());
    }

    fn lose_field(&mut self, name: &str) {
        self.losses.push(Misfit {
            field: [self.path.as_slice(), &[name]].concat().join("."),
            problem: "the type has no such field".to_owned(),
        });
    }

    fn lose(&mut self, problem: String) {
        self.losses.push(*self.misfit(problem));
    }

    fn wrong_type(&self, ty: TypeIndex, value: &Value) -> Box<Misfit> {
        let found = match value {
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Map(_) => "a map".to_owned(),
            Value::Struct(_) => "a struct".to_owned(),
            Value::Some(_) => "an `Option`".to_owned(),
            Value::Variant(name, _) => format!("the variant `{name}`"),
            plain => format!("{plain:?}"),
        };
        self.misfit(format!(
            "expected `{}`, found {found}",
            self.schema.spell(ty)
        ))
    }

    fn misfit(&self, problem: String) -> Box<Misfit> {
        Box::new(Misfit {
            field: self.path.join("."),
            problem,
        })
    }
}

impl Value {
    /// What to report if this is a stored reference whose target could not be found.
    #[doc(hidden)]
    pub fn why_lost(&self) -> Option<&'static str> {
        match self {
            Value::Object(ObjectHandle::LOST) => {
                Some("it refers to an object that was not saved and does not exist")
            }
            Value::Prefab(prefab) if *prefab == PrefabRef::LOST => {
                Some("it refers to a prefab that no pack in the world has")
            }
            _ => None,
        }
    }
}

/// What to report if a field of a type cannot refer to an entry.
fn why_unfit(entry: PrefabRef, wanted: &Type) -> Option<String> {
    match wanted {
        _ if entry == PrefabRef::NONE => None,
        Type::Data(name) => (entry == PrefabRef::LOST || !entry.is_data_of(name))
            .then(|| format!("it refers to a `{name}` that no pack in the world has")),
        _ if entry.is_data() => Some("it refers to data, and not to a prefab".to_owned()),
        _ => Value::Prefab(entry).why_lost().map(str::to_owned),
    }
}

fn names_something_gone(key: &Value) -> bool {
    let mut gone = false;
    key.clone().for_each_leaf(&mut |leaf| {
        gone |= *leaf == Value::Object(ObjectHandle::DEAD) || leaf.why_lost().is_some();
    });
    gone
}

/// Writes a value that always fits. Like the other writers of leaves, it answers `Some` for that.
fn put(value: &impl SceneValue, writer: &mut Writer<'_>) -> Option<()> {
    value.write(writer);
    Some(())
}

fn as_float(value: &Value) -> Option<f64> {
    match *value {
        Value::F32(number) => Some(number.into()),
        Value::F64(number) => Some(number),
        Value::Int(number) => Some(number as f64),
        _ => None,
    }
}

/// `None` also for a number that is too large.
fn as_f32(value: &Value) -> Option<f32> {
    let wide = as_float(value)?;
    let narrow = wide as f32;
    (narrow.is_finite() == wide.is_finite()).then_some(narrow)
}

fn write_quat(items: &[Value], writer: &mut Writer<'_>) -> Option<()> {
    for item in items {
        (as_float(item)? as f32).write(writer);
    }
    Some(())
}

fn write_integer(integer: Integer, value: &Value, writer: &mut Writer<'_>) -> Option<()> {
    let (negative, magnitude) = match *value {
        Value::Int(number) => (number < 0, number.unsigned_abs()),
        Value::U128(number) => (false, number),
        _ => {
            let number = as_float(value)?;
            // The bound keeps the cast from saturating.
            let is_whole = number.fract() == 0.0 && number.abs() < 1e38;
            if !is_whole {
                return None;
            }
            (number < 0.0, number.abs() as u128)
        }
    };
    integer.put(writer.out, negative, magnitude).then_some(())
}
