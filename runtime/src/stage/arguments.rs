//! The arguments of a spawn, checked against the prefab's parameters and encoded.

use std::any::TypeId;

use foldhash::HashMap;

use super::ledger::Properties;
use crate::{Error, ObjectHandle, PrefabRef, Reader, SceneValue, TypeIndex, Value, Writer};
use scenebake_core::format::{Entry, Fills};
use scenebake_core::schema::{Schema, Type, difference};
use scenebake_core::value::{Dynamic, Fitter};

/// For a Rust type passed for a parameter: how many `Some`s make its bytes the parameter's, if any number does.
pub(crate) type Fits = HashMap<(PrefabRef, usize, TypeId), Option<u32>>;

/// Takes the arguments of one spawn.
pub struct Arguments<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) source: PrefabRef,
    pub(crate) fills: &'a mut Fills,
    pub(crate) fits: &'a mut Fits,
    /// Whether an object exists, and has the named component if one is named.
    pub(crate) accepts: &'a dyn Fn(ObjectHandle, Option<&str>) -> bool,
}

impl Arguments<'_> {
    /// Gives a parameter its value.
    pub fn set<T: SceneValue>(&mut self, parameter: &str, value: &T) -> Result<(), Error> {
        let (entry, index) = (self.entry, self.index_of(parameter)?);
        let ty = entry.ty(entry.tables.parameters[index].ty);
        let fit = *self
            .fits
            .entry((self.source, index, TypeId::of::<T>()))
            .or_insert_with(|| {
                let (schema, given) = Schema::of::<T>();
                fit(&entry.schema, ty, &schema, given)
            });
        let Some(options) = fit else {
            return self.set_value(parameter, &Value::of(value)?);
        };
        self.put(index, |writer| {
            (0..options).for_each(|_| true.write(writer));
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
        value
            .as_ref()
            .map_or(Ok(()), |value| self.set(parameter, value))
    }

    pub(crate) fn set_value(&mut self, parameter: &str, value: &Value) -> Result<(), Error> {
        let (entry, index) = (self.entry, self.index_of(parameter)?);
        self.put(index, |writer| {
            Fitter::write_whole(
                &entry.schema,
                entry.ty(entry.tables.parameters[index].ty),
                value,
                writer,
            )
        })
    }

    pub(crate) fn index_of(&self, parameter: &str) -> Result<usize, Error> {
        let names = || {
            self.entry
                .tables
                .parameters
                .iter()
                .map(|parameter| &**self.entry.text(parameter.name))
        };
        names().position(|name| name == parameter).ok_or_else(|| {
            self.error(
                parameter,
                format!(
                    "there is no such parameter; it has {:?}",
                    names().collect::<Vec<_>>()
                ),
            )
        })
    }

    fn put(
        &mut self,
        index: usize,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let parameter = &self.entry.tables.parameters[index];
        let (start, first_object) = (self.fills.bytes.len(), self.fills.outside.objects.len());
        let mut writer = Writer::new(&mut self.fills.bytes, &mut self.fills.outside);
        let written = write(&mut writer).and_then(|()| writer.finish());
        written.map_err(|error| self.error(self.entry.text(parameter.name), error.to_string()))?;
        self.fills.arguments[index] = Some(start..self.fills.bytes.len());

        let schema = &self.entry.schema;
        let mut ty = schema.without_options(self.entry.ty(parameter.ty)).0;
        if let Type::List(item) = schema[ty] {
            ty = item;
        }
        let component = if let Type::Object(component) = &schema[ty] {
            component.as_deref()
        } else {
            None
        };
        let refused = self.fills.outside.objects[first_object..]
            .iter()
            .find(|&&object| !(self.accepts)(object, component));
        let Some(&object) = refused else {
            return Ok(());
        };
        let problem = match component.filter(|_| (self.accepts)(object, None)) {
            Some(component) => format!("the object {object:?} has no `{component}`"),
            None => Error::StaleHandle(object).to_string(),
        };
        Err(self.error(self.entry.text(parameter.name), problem))
    }

    /// Fails if a required parameter has no argument.
    pub(crate) fn finish(self) -> Result<(), Error> {
        let mut parameters = self
            .entry
            .tables
            .parameters
            .iter()
            .zip(&self.fills.arguments);
        match parameters.find(|(parameter, given)| parameter.default.is_none() && given.is_none()) {
            Some((missing, _)) => {
                Err(self.error(self.entry.text(missing.name), "it is required".to_owned()))
            }
            None => Ok(()),
        }
    }

    fn error(&self, parameter: &str, problem: String) -> Error {
        Error::argument(self.entry.name.clone(), parameter.to_owned(), problem)
    }
}

fn fit(pack: &Schema, mut wanted: TypeIndex, game: &Schema, given: TypeIndex) -> Option<u32> {
    let options = pack
        .without_options(wanted)
        .1
        .checked_sub(game.without_options(given).1)?;
    for _ in 0..options {
        let Type::Option(inner) = pack[wanted] else {
            return None;
        };
        wanted = inner;
    }
    // What an `ObjectRef` asks of its target is checked on the object itself.
    let references = matches!(
        (
            &pack[pack.without_options(wanted).0],
            &game[game.without_options(given).0]
        ),
        (Type::Object(_), Type::Object(_))
    );
    (references || difference(pack, wanted, game, given).is_none()).then_some(options)
}

/// The arguments that a spawn was given, as data.
pub(crate) fn given(entry: &Entry, fills: &Fills) -> Result<Properties, Error> {
    let given = entry
        .tables
        .parameters
        .iter()
        .zip(&fills.arguments)
        .filter_map(|(it, range)| Some((it, range.clone()?)));
    let read = |(parameter, range): (&scenebake_core::format::Parameter, _)| {
        let mut reader = Reader::new(&fills.bytes[range], fills.outside.add_to(entry.links(&[])));
        let value = Dynamic::new(&entry.schema).read(entry.ty(parameter.ty), &mut reader)?;
        Ok((entry.text(parameter.name).to_string(), value))
    };
    given.map(read).collect()
}
