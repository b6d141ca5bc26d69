//! A reflected value from data, in which fields may be missing.
//!
//! A value starts as its type's `Default`, and the data is laid over it at any depth. Where that
//! holds nothing to lay it over, as in a list or another variant, the inner type's `Default` is
//! the start. A type with none must be given whole.

use bevy_asset::{ReflectHandle, UntypedHandle};
use bevy_reflect::array::DynamicArray;
use bevy_reflect::enums::{DynamicEnum, DynamicVariant};
use bevy_reflect::list::DynamicList;
use bevy_reflect::structs::DynamicStruct;
use bevy_reflect::tuple::DynamicTuple;
use bevy_reflect::tuple_struct::DynamicTupleStruct;
use bevy_reflect::{
    PartialReflect, Reflect, ReflectFromReflect, ReflectMut, TypeInfo, TypeRegistry,
};

use super::conversions::{self, Role};
use super::describe::{Shape, default_of, is_option, parts_of, variant_of};
use super::reflected::{Storage, field_mut, storage};
use crate::assets::{AssetLinks, AssetSource, linear_texture, made_asset};
use crate::schema::Style;
use crate::{Error, Value};

pub(super) struct Builder<'b> {
    pub registry: &'b TypeRegistry,
    pub assets: &'b dyn AssetLinks,
}

/// Why data cannot become a value.
pub(super) struct Failure {
    /// The fields that lead to it, innermost first.
    fields: Vec<String>,
    problem: String,
}

type Built<T> = Result<T, Failure>;

fn fail<T>(problem: impl ToString) -> Built<T> {
    Err(Failure {
        fields: Vec::new(),
        problem: problem.to_string(),
    })
}

fn mismatch<T>(info: &TypeInfo) -> Built<T> {
    fail(format_args!(
        "the value is no `{}`",
        info.type_path_table().short_path()
    ))
}

impl Failure {
    fn in_field(mut self, name: &str) -> Self {
        self.fields.push(name.to_owned());
        self
    }

    pub fn in_type(self, info: &TypeInfo) -> Error {
        let Self {
            mut fields,
            problem,
        } = self.in_field(info.type_path_table().short_path());
        fields.reverse();
        Error::WrongType(format!("`{}`: {problem}", fields.join(".")))
    }
}

/// A struct with no fields is what a value that is left out altogether reads as.
fn is_omitted(data: &Value) -> bool {
    matches!(data, Value::Struct(fields) if fields.is_empty())
}

/// The variant that data is, if its type is an enum, and its fields.
fn split<'v>(info: &TypeInfo, data: &'v Value) -> Built<(Option<&'v str>, &'v Value)> {
    match (info, data) {
        (_, Value::None) if is_option(info) => Ok((Some("None"), &Value::Unit)),
        (_, Value::Some(content)) if is_option(info) => Ok((Some("Some"), content)),
        (TypeInfo::Enum(_), Value::Variant(variant, content)) => Ok((Some(variant), content)),
        (TypeInfo::Enum(_), _) => mismatch(info),
        _ => Ok((None, data)),
    }
}

/// The data of each field of a shape, if it is given.
fn given_fields<'v>(
    info: &TypeInfo,
    shape: &Shape,
    data: &'v Value,
) -> Built<Vec<Option<&'v Value>>> {
    let mut given = vec![None; shape.fields.len()];
    let is_sequence = matches!(info, TypeInfo::Array(_) | TypeInfo::Tuple(_));
    match data {
        _ if shape.style == Style::Tuple && given.len() == 1 && !is_sequence => {
            given[0] = Some(data);
        }
        Value::Unit => {}
        Value::List(items) if items.len() <= given.len() => {
            for (place, item) in given.iter_mut().zip(items) {
                *place = Some(item);
            }
        }
        Value::Struct(fields) => {
            for (name, item) in fields {
                let mut added = conversions::of(info.type_id()).iter();
                if let Some(index) = shape.fields.iter().position(|part| part.name == *name) {
                    given[index] = Some(item);
                } else if !added.any(|conversion| conversion.name() == Some(name)) {
                    return fail(format_args!("the game's type has no field `{name}`"));
                }
            }
        }
        _ => return mismatch(info),
    }
    Ok(given)
}

impl Builder<'_> {
    /// A value of the very type, and no dynamic one.
    pub fn whole(&self, info: &'static TypeInfo, data: &Value) -> Built<Box<dyn Reflect>> {
        let dynamic = match self.make(info, data)?.try_into_reflect() {
            Ok(value) => return Ok(value),
            Err(dynamic) => dynamic,
        };
        let convert = self
            .registry
            .get_type_data::<ReflectFromReflect>(info.type_id());
        match convert.and_then(|convert| convert.from_reflect(&*dynamic)) {
            Some(value) => Ok(value),
            None => fail("the type has neither `#[reflect(Default)]` nor `FromReflect`"),
        }
    }

    /// A value, or a dynamic one that has all its fields.
    pub fn make(&self, info: &'static TypeInfo, data: &Value) -> Built<Box<dyn PartialReflect>> {
        if let Some(value) = self.make_leaf(info, data)? {
            return Ok(value.into_partial_reflect());
        }
        if let Some(value) = self.construct(info, data)? {
            return Ok(value.into_partial_reflect());
        }
        let Some(default) = default_of(info, self.registry) else {
            return match storage(self.registry, info.type_id()) {
                Storage::StandIn(source, make, _) => Ok(make(self.whole(source, data)?)
                    .or_else(fail)?
                    .into_partial_reflect()),
                _ => self.make_dynamic(info, data),
            };
        };
        let mut value = default.into_partial_reflect();
        if variant_of(&*value).is_some()
            && !is_omitted(data)
            && variant_of(&*value) != split(info, data)?.0
        {
            let other_variant = self.make_dynamic(info, data)?;
            value.try_apply(&*other_variant).or_else(fail)?;
        } else {
            self.apply(&mut *value, data)?;
        }
        Ok(value)
    }

    /// Whether a field of the type may be left out with nothing around it to supply it. Numbers and
    /// handles have a `Default` too, but one that nobody would mean.
    fn has_default(&self, info: &TypeInfo) -> bool {
        matches!(
            storage(self.registry, info.type_id()),
            Storage::Parts | Storage::StandIn(..)
        ) && default_of(info, self.registry).is_some()
    }

    /// The value that data makes by one of its type's constructors, if it names one.
    fn construct(&self, info: &'static TypeInfo, data: &Value) -> Built<Option<Box<dyn Reflect>>> {
        for conversion in conversions::of(info.type_id()) {
            let (Role::Constructor(make), Some(name)) = (&conversion.role, conversion.name())
            else {
                continue;
            };
            let source = match data {
                Value::Variant(variant, content) => (variant == name).then_some(&**content),
                _ => data.field(name),
            };
            if let Some(source) = source {
                let mut value = make(self.whole(conversion.source, source)?).or_else(fail)?;
                if matches!(data, Value::Struct(_)) {
                    self.apply_fields(value.as_partial_reflect_mut(), info, data)?;
                }
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn make_part(
        &self,
        info: Option<&'static TypeInfo>,
        data: &Value,
    ) -> Built<Box<dyn PartialReflect>> {
        match info {
            Some(info) => self.make(info, data),
            None => fail("its type is not known to reflection"),
        }
    }

    /// `None` if the type is made of parts.
    fn make_leaf(&self, info: &TypeInfo, data: &Value) -> Built<Option<Box<dyn Reflect>>> {
        match storage(self.registry, info.type_id()) {
            Storage::Leaf(leaf) => (leaf.build)(data).map(Some).or_else(fail),
            Storage::Handle(handles) => match AssetSource::from_value(data) {
                Some(source) => Ok(Some(handles.typed(self.handle(handles, &source)?))),
                None => mismatch(info),
            },
            Storage::Parts | Storage::StandIn(..) => Ok(None),
        }
    }

    fn handle(&self, handles: &ReflectHandle, source: &AssetSource) -> Built<UntypedHandle> {
        let type_id = handles.asset_type_id();
        let asset = match source {
            AssetSource::Uuid(id) => {
                return Ok(UntypedHandle::Uuid {
                    type_id,
                    uuid: uuid::Uuid::from_bytes(id.to_bytes()),
                });
            }
            AssetSource::Made(token) => {
                made_asset(*token).map_or_else(|| fail("its asset is gone"), Ok)?
            }
            _ => self.assets.asset(type_id, source).or_else(fail)?,
        };
        match asset.downcast().map(UntypedHandle::Strong) {
            Ok(handle) if handle.type_id() == type_id => Ok(handle),
            _ => fail("the asset is of another type"),
        }
    }

    /// A value of a type that has no default, or of another variant than that.
    fn make_dynamic(
        &self,
        info: &'static TypeInfo,
        data: &Value,
    ) -> Built<Box<dyn PartialReflect>> {
        if let Some(mut container) = empty_container(info) {
            self.fill_container(&mut *container, info, data)?;
            return Ok(container);
        }
        let (variant, content) = split(info, data)?;
        let Some(shape) = Shape::of(info, variant) else {
            return match variant {
                Some(variant) => fail(format_args!("the game's type has no variant `{variant}`")),
                None => fail(format_args!(
                    "reflection cannot make a `{}`",
                    info.type_path()
                )),
            };
        };
        let mut fields = Vec::new();
        for (part, given) in shape
            .fields
            .iter()
            .zip(given_fields(info, &shape, content)?)
        {
            let made = match given {
                Some(data) if !(is_omitted(data) && part.info.is_some_and(is_option)) => {
                    self.make_part(part.info, data)
                }
                _ if part.info.is_some_and(is_option) => self.make_part(part.info, &Value::None),
                _ if part.info.is_some_and(|info| self.has_default(info)) => {
                    self.make_part(part.info, &Value::Struct(Vec::new()))
                }
                _ => fail("it has no value and no default"),
            };
            fields.push(made.map_err(|failure| failure.in_field(&part.name))?);
        }
        Ok(assemble(info, variant, &shape, fields))
    }

    /// Lays data over a value.
    pub fn apply(&self, value: &mut dyn PartialReflect, data: &Value) -> Built<()> {
        let info = value
            .get_represented_type_info()
            .filter(|_| !is_omitted(data) && !value.is_dynamic());
        let Some(info) = info else {
            return Ok(());
        };
        let whole = value.try_as_reflect_mut().expect("it is not dynamic");
        let new = match storage(self.registry, info.type_id()) {
            // An older pack or save has nothing for a type that had no stand-in then.
            Storage::StandIn(..) if *data == Value::Unit => return Ok(()),
            Storage::StandIn(_, make, get) => {
                let mut source = get(whole);
                self.apply(source.as_partial_reflect_mut(), data)?;
                Some(make(source).or_else(fail)?)
            }
            Storage::Parts => self.construct(info, data)?,
            _ => self.make_leaf(info, data)?,
        };
        if let Some(new) = new {
            return whole.set(new).or_else(|_| mismatch(info));
        }
        if matches!(
            info,
            TypeInfo::List(_) | TypeInfo::Map(_) | TypeInfo::Set(_)
        ) {
            return self.fill_container(value, info, data);
        }

        let (variant, content) = split(info, data)?;
        if variant != variant_of(value) {
            return value.try_apply(&*self.make(info, data)?).or_else(fail);
        }
        self.apply_fields(value, info, content)
    }

    /// Lays data over the fields of a struct, or of the variant that a value is.
    fn apply_fields(
        &self,
        value: &mut dyn PartialReflect,
        info: &TypeInfo,
        content: &Value,
    ) -> Built<()> {
        // An opaque value has no shape, and stays as it is.
        let Some(shape) = Shape::of(info, variant_of(value)) else {
            return Ok(());
        };
        for (index, given) in given_fields(info, &shape, content)?.into_iter().enumerate() {
            if let Some(data) = given
                && shape.fields[index].info.is_some()
            {
                let field = field_mut(value, index).expect("a value has the fields of its shape");
                let name = &shape.fields[index].name;
                let linear = linear_texture(name, data);
                self.apply(field, linear.as_ref().unwrap_or(data))
                    .map_err(|failure| failure.in_field(name))?;
            }
        }
        for conversion in conversions::of(info.type_id()) {
            if let Role::Field(name, get, set) = &conversion.role
                && let (Some(data), Some(whole)) = (content.field(name), value.try_as_reflect_mut())
            {
                let mut field = get(whole);
                self.apply(field.as_partial_reflect_mut(), data)
                    .map_err(|failure| failure.in_field(name))?;
                set(whole, field);
            }
        }
        Ok(())
    }

    /// Replaces the items of a list, a map or a set.
    fn fill_container(
        &self,
        container: &mut dyn PartialReflect,
        info: &TypeInfo,
        data: &Value,
    ) -> Built<()> {
        let parts = parts_of(info, self.registry);
        // Bevy panics at an item that it cannot convert, so each is converted here. It has no
        // conversion on record for a tuple, of which a dynamic value with all its parts is safe.
        let converts = |info: &TypeInfo| {
            self.registry
                .get_type_data::<ReflectFromReflect>(info.type_id())
                .is_some()
        };
        let item = |part: usize, data| match parts.get(part) {
            Some(info) if converts(info) => Ok(self.whole(info, data)?.into_partial_reflect()),
            Some(info) => self.make(info, data),
            None => fail("the type of its items is not known to reflection"),
        };
        match (container.reflect_mut(), data) {
            (ReflectMut::List(list), Value::List(items)) => {
                list.drain();
                for data in items {
                    list.push(item(0, data)?);
                }
            }
            (ReflectMut::Set(set), Value::List(items)) => {
                set.drain();
                for data in items {
                    set.insert_boxed(item(0, data)?);
                }
            }
            (ReflectMut::Map(map), Value::Map(pairs)) => {
                map.drain();
                for (key, data) in pairs {
                    map.insert_boxed(item(0, key)?, item(1, data)?);
                }
            }
            _ => return mismatch(info),
        }
        Ok(())
    }
}

fn empty_container(info: &TypeInfo) -> Option<Box<dyn PartialReflect>> {
    match info {
        TypeInfo::List(_) => Some(Box::new(DynamicList::default())),
        TypeInfo::Map(_) => Some(Box::new(bevy_reflect::map::DynamicMap::default())),
        TypeInfo::Set(_) => Some(Box::new(bevy_reflect::set::DynamicSet::default())),
        _ => None,
    }
}

fn assemble(
    info: &TypeInfo,
    variant: Option<&str>,
    shape: &Shape,
    fields: Vec<Box<dyn PartialReflect>>,
) -> Box<dyn PartialReflect> {
    let by_name = |fields: Vec<_>| {
        DynamicStruct::from_iter(
            shape
                .fields
                .iter()
                .map(|part| part.name.clone())
                .zip(fields),
        )
    };
    match (info, variant) {
        (_, Some(variant)) => {
            let content = match shape.style {
                Style::Named => DynamicVariant::Struct(by_name(fields)),
                Style::Tuple => DynamicVariant::Tuple(DynamicTuple::from_iter(fields)),
                Style::Unit => DynamicVariant::Unit,
            };
            Box::new(DynamicEnum::new(variant, content))
        }
        (TypeInfo::Struct(_), _) => Box::new(by_name(fields)),
        (TypeInfo::TupleStruct(_), _) => Box::new(DynamicTupleStruct::from_iter(fields)),
        (TypeInfo::Array(_), _) => Box::new(DynamicArray::new(fields.into())),
        _ => Box::new(DynamicTuple::from_iter(fields)),
    }
}
