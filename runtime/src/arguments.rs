//! The arguments of a spawn, checked against the prefab's parameters and encoded.

use std::sync::Arc;

use scenebake_core::format::{Entry, Fills, Properties};
use scenebake_core::schema::{Schema, Type, difference};
use scenebake_core::value::Fitter;

use crate::pack::Listed;
use crate::state::Fits;
use crate::{Error, ObjectHandle, PrefabRef, SceneValue, TypeIndex, Value, Writer};

/// An entry as the arguments of an earlier spawn make it.
pub(crate) fn entry_with(source: Listed<'_>, given: &Properties) -> Result<Arc<Entry>, Error> {
    let entry = source.entry()?;
    if !entry.has_open_fields() {
        return Ok(entry.clone());
    }

    let mut fills = Fills::default();
    fills.arguments.resize(entry.tables.parameters.len(), None);
    let mut arguments = Arguments {
        entry,
        source: source.reference(),
        fills: &mut fills,
        fits: &mut Fits::default(),
        accepts: &|_, _| true,
    };
    // What no longer fits was reported by the load that brought it.
    arguments.restore(given);
    Ok(entry.with_arguments(&fills)?.into())
}

/// Takes the arguments of one spawn.
pub struct Arguments<'a> {
    entry: &'a Entry,
    source: PrefabRef,
    fills: &'a mut Fills,
    fits: &'a mut Fits,
    /// Whether an object exists, and has the named component if one is named.
    accepts: &'a dyn Fn(ObjectHandle, Option<&str>) -> bool,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn new(
        entry: &'a Entry,
        source: PrefabRef,
        fills: &'a mut Fills,
        fits: &'a mut Fits,
        accepts: &'a dyn Fn(ObjectHandle, Option<&str>) -> bool,
    ) -> Self {
        Self {
            entry,
            source,
            fills,
            fits,
            accepts,
        }
    }

    /// Gives a parameter its value.
    pub fn set<T: SceneValue>(&mut self, parameter: &str, value: &T) -> Result<(), Error> {
        let index = self.index_of(parameter)?;
        let wanted = self.type_of(index);
        let fit = self.fits.get_or_find::<T>(self.source, index, || {
            let (schema, given) = Schema::of::<T>();
            fit(&self.entry.schema, wanted, &schema, given)
        });
        let Some(options) = fit else {
            // The slow way converts numbers, and says what does not fit.
            return self.put_value(index, &Value::of(value)?);
        };
        self.put(index, |writer| {
            for _ in 0..options {
                true.write(writer);
            }
            value.write(writer);
            Ok(())
        })
    }

    /// Gives a parameter its value, if there is one.
    pub fn set_if_given<T: SceneValue>(
        &mut self,
        parameter: &str,
        value: &Option<T>,
    ) -> Result<(), Error> {
        match value {
            Some(value) => self.set(parameter, value),
            None => Ok(()),
        }
    }

    /// Gives those that still fit, and returns why the others do not.
    pub(crate) fn restore(&mut self, saved: &Properties) -> Vec<Error> {
        let mut misfits = Vec::new();
        for (name, value) in saved {
            let index = self.index_of(name);
            misfits.extend(index.and_then(|index| self.put_value(index, value)).err());
        }
        misfits
    }

    /// A blank value for each required parameter that has no argument.
    pub(crate) fn blanks(&self) -> Properties {
        let mut blanks = Vec::new();
        for (index, parameter) in self.entry.tables.parameters.iter().enumerate() {
            if parameter.default.is_none() && self.fills.arguments[index].is_none() {
                let value = if self.entry.is_scale(index) {
                    Value::Int(1)
                } else {
                    Value::blank(&self.entry.schema, self.type_of(index))
                };
                blanks.push((self.entry.text(parameter.name).to_string(), value));
            }
        }
        blanks
    }

    pub(crate) fn index_of(&self, parameter: &str) -> Result<usize, Error> {
        let parameters = self.entry.tables.parameters.iter();
        let names = parameters.map(|parameter| &**self.entry.text(parameter.name));
        names
            .clone()
            .position(|name| name == parameter)
            .ok_or_else(|| {
                let names: Vec<_> = names.collect();
                self.error(
                    parameter,
                    format!("there is no such parameter; it has {names:?}"),
                )
            })
    }

    #[inline]
    fn type_of(&self, index: usize) -> TypeIndex {
        self.entry.ty(self.entry.tables.parameters[index].ty)
    }

    pub(crate) fn put_value(&mut self, index: usize, value: &Value) -> Result<(), Error> {
        if matches!(value, Value::Int(_) | Value::F32(_) | Value::F64(_))
            && self.entry.is_scale(index)
        {
            return self.put_value(index, &Value::List(vec![value.clone(); 3]));
        }
        let schema = &self.entry.schema;
        let ty = self.type_of(index);
        self.put(index, |writer| {
            Fitter::write_whole(schema, ty, value, writer)
        })
    }

    /// Encodes a parameter's argument, and checks the objects that it refers to.
    fn put(
        &mut self,
        index: usize,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let name = self.entry.text(self.entry.tables.parameters[index].name);
        let start = self.fills.bytes.len();
        let first_object = self.fills.outside.objects.len();
        let mut writer = Writer::new(&mut self.fills.bytes, &mut self.fills.outside);
        let written = write(&mut writer).and_then(|()| writer.finish());
        written.map_err(|error| self.error(name, error.to_string()))?;
        self.fills.arguments[index] = Some(start..self.fills.bytes.len());

        let component = required_component(&self.entry.schema, self.type_of(index));
        for &object in &self.fills.outside.objects[first_object..] {
            if !(self.accepts)(object, component) {
                return Err(self.error(name, self.why_refused(object, component)));
            }
        }
        Ok(())
    }

    fn why_refused(&self, object: ObjectHandle, component: Option<&str>) -> String {
        match component {
            Some(component) if (self.accepts)(object, None) => {
                format!("the object {object:?} has no `{component}`")
            }
            _ => Error::StaleHandle(object).to_string(),
        }
    }

    /// Fails if a required parameter has no argument.
    pub(crate) fn finish(self) -> Result<(), Error> {
        for (parameter, given) in self
            .entry
            .tables
            .parameters
            .iter()
            .zip(&self.fills.arguments)
        {
            if parameter.default.is_none() && given.is_none() {
                let name = self.entry.text(parameter.name);
                return Err(self.error(name, "it is required".to_owned()));
            }
        }
        Ok(())
    }

    fn error(&self, parameter: &str, problem: String) -> Error {
        Error::argument(self.entry.name.clone(), parameter.to_owned(), problem)
    }
}

/// The component that the targets of a reference, or of a list of them, must have.
fn required_component(schema: &Schema, ty: TypeIndex) -> Option<&str> {
    let (mut ty, _) = schema.without_options(ty);
    if let Type::List(item) = schema[ty] {
        ty = item;
    }
    match &schema[ty] {
        Type::Object(component) => component.as_deref(),
        _ => None,
    }
}

/// How many `Some`s make the bytes of the given type those of the wanted one, if any number does.
fn fit(pack: &Schema, mut wanted: TypeIndex, game: &Schema, given: TypeIndex) -> Option<u32> {
    let (_, wanted_options) = pack.without_options(wanted);
    let (bare_given, given_options) = game.without_options(given);
    let options = wanted_options.checked_sub(given_options)?;
    for _ in 0..options {
        let Type::Option(inner) = pack[wanted] else {
            return None;
        };
        wanted = inner;
    }
    // What an `ObjectRef` asks of its target is checked on the object itself.
    let (bare_wanted, _) = pack.without_options(wanted);
    let are_references =
        matches!(pack[bare_wanted], Type::Object(_)) && matches!(game[bare_given], Type::Object(_));
    (are_references || difference(pack, wanted, game, given).is_none()).then_some(options)
}
