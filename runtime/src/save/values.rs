//! Saved components as data: read by the save's definitions, and written by the game's.

use std::sync::Arc;

use foldhash::HashMap;
use scenebake_core::assets::AssetSource;
use scenebake_core::codec::ReadLinks;
use scenebake_core::format::Outside;
use scenebake_core::schema::{Schema, Type, difference};
use scenebake_core::value::{Bulk, Dynamic, Fitter, Misfit};

use super::unchanged::lacks_fields;
use crate::registry::{self, Registration};
use crate::state::Migration;
use crate::{AnyComponent, Error, Host, Reader, Stage, TypeIndex, Value, View, Writer};

/// The game's type for a saved one.
#[derive(Clone, Copy)]
pub(super) struct PresentType {
    pub component: &'static Registration,
    /// Whether every saved value has all that the type needs, and it all fits.
    pub always_fits: bool,
}

impl PresentType {
    /// The type with a name that a migration has given a value.
    pub fn named(host: &impl View, name: &str) -> Result<Self, &'static str> {
        match registry::stored_as(host, name, None)[..] {
            [component] => Ok(Self {
                component,
                always_fits: false,
            }),
            [] => Err("the game has no such component"),
            _ => Err("the game has several components of this name"),
        }
    }

    /// Of several with the saved type's name, it is the one that has not changed.
    pub fn of(host: &impl View, schema: &Schema, saved: TypeIndex) -> Result<Self, &'static str> {
        Self::among(
            registry::stored_as(host, &schema.spell(saved), schema.reflected_path(saved)),
            schema,
            saved,
        )
    }

    /// The same for a resource that a scene sets.
    pub fn of_resource(
        host: &impl View,
        schema: &Schema,
        saved: TypeIndex,
    ) -> Result<Self, &'static str> {
        let candidates = match schema.reflected_path(saved) {
            Some(_) => {
                registry::stored_as(host, &schema.spell(saved), schema.reflected_path(saved))
            }
            None => crate::value_types::saved_as(schema, saved),
        };
        Self::among(candidates, schema, saved).map_err(|_| "the game has no such resource")
    }

    fn among(
        mut candidates: Vec<&'static Registration>,
        schema: &Schema,
        saved: TypeIndex,
    ) -> Result<Self, &'static str> {
        let is_unchanged = |candidate: &&Registration| {
            let (game, present) = candidate.schema();
            difference(schema, saved, game, present).is_none()
        };
        if candidates.is_empty() {
            return Err("the game has no such component");
        }
        if candidates.len() > 1 {
            candidates.retain(is_unchanged);
        }
        let [component] = candidates[..] else {
            return Err("the game has several components of this name");
        };
        let (game, _) = component.schema();
        Ok(Self {
            component,
            always_fits: is_unchanged(&component) && !game.has_assets(),
        })
    }
}

/// Reads a save's values, and runs the game's migrations on them.
pub(super) struct ValueReader<'a> {
    schema: &'a Arc<Schema>,
    /// By the saved types that have one, and that the game defines otherwise.
    migrations: HashMap<TypeIndex, &'a Migration>,
    pub bulk: Bulk,
}

impl<'a> ValueReader<'a> {
    /// `present` has the game's types for those of the save's components.
    pub fn new(
        stage: &'a Stage<impl View>,
        schema: &'a Arc<Schema>,
        present: &[&Registration],
    ) -> Self {
        let mut migrations = HashMap::default();
        for (saved, ty) in (0..).map(TypeIndex).zip(&schema.types) {
            if let Type::Named(definition) = ty
                && let Some(migration) =
                    stage.ledger().saving.migrations.get(&definition.names.name)
                && !present
                    .iter()
                    .any(|component| defines_alike(component, schema, saved))
            {
                migrations.insert(saved, migration);
            }
        }
        Self {
            schema,
            migrations,
            bulk: Bulk::default(),
        }
    }

    /// Whether the bytes of a saved type's values are just what the game's type would write, as long as
    /// their references to objects name rows.
    pub fn is_verbatim(&self, saved: TypeIndex, present: PresentType) -> bool {
        let is_as_it_was = |ty| {
            !self.migrations.contains_key(&ty)
                && !matches!(self.schema[ty], Type::Prefab | Type::Data(_) | Type::Any)
        };
        present.always_fits && self.schema.all_within(saved, &is_as_it_was)
    }

    /// A value, and what the migrations had to say against it. With `is_shown`, the game will see all
    /// of it.
    pub fn read(
        &mut self,
        ty: TypeIndex,
        reader: &mut Reader<'_>,
        is_shown: bool,
    ) -> Result<(Value, Vec<Misfit>), Error> {
        let Self {
            schema,
            migrations,
            bulk,
        } = self;
        // A migration has to see all of its value.
        let may_be_bulk = !is_shown
            && (migrations.is_empty()
                || schema.all_within(ty, &|ty| !migrations.contains_key(&ty)));
        let mut take_bulk =
            |ty, reader: &mut Reader<'_>| bulk.take(schema, ty, reader, &|_| may_be_bulk);

        let mut failures = Vec::new();
        let mut migrate =
            |ty, value: &mut Value| match migrations.get(&ty).map(|migration| migration(value)) {
                Some(Ok(migrated)) => *value = migrated,
                Some(Err(error)) => failures.push(Misfit {
                    field: String::new(),
                    problem: format!("the migration of `{}` failed: {error}", schema.spell(ty)),
                }),
                None => {}
            };
        let value = Dynamic::with_holes(schema, &mut take_bulk)
            .revised_by(&mut migrate)
            .read(ty, reader)?;
        Ok((value, failures))
    }
}

/// Whether a component is or holds a type that has the name and the definition of a saved one.
pub(super) fn defines_alike(component: &Registration, schema: &Schema, saved: TypeIndex) -> bool {
    let (game, _) = component.schema();
    let name = schema.spell(saved);
    (0..).map(TypeIndex).zip(&game.types).any(|(present, ty)| {
        matches!(ty, Type::Named(definition) if definition.names.answers_to(&name))
            && difference(schema, saved, game, present).is_none()
    })
}

/// A saved value on its way into the game's type.
#[derive(Clone, Copy)]
pub(super) struct Fitting<'a> {
    pub ty: PresentType,
    pub value: &'a Value,
    /// What supplies the fields that the value lacks, and stands in if it does not fit at all.
    pub current: Option<&'a dyn AnyComponent>,
    pub bulk: &'a Bulk,
}

impl Fitting<'_> {
    /// Whether the value names an asset that the game made, and that could not be made again.
    pub fn has_lost_asset(value: &Value) -> bool {
        let mut is_lost = false;
        AssetSource::each_token_in(value, &mut |token| {
            is_lost |= AssetSource::Made(token).is_gone();
        });
        is_lost
    }

    /// Returns whether it wrote a value. What does not fit is added to `misfits`.
    pub fn write(
        self,
        host: &impl View,
        writer: &mut Writer<'_>,
        misfits: &mut Vec<Misfit>,
    ) -> bool {
        let (schema, ty) = self.ty.component.schema();
        let mut own_bulk = Bulk::after(self.bulk);
        let fallback = self
            .current
            .filter(|_| !self.ty.always_fits || lacks_fields(schema, ty, self.value))
            .and_then(|current| to_bulky_value(current, &mut own_bulk).ok());
        let bulks = [self.bulk, &own_bulk];
        let check_asset = |source: &AssetSource| host.check_asset(source);
        let mut fitter = Fitter::new(schema, writer);
        fitter.check_asset = &check_asset;
        fitter.bulks = &bulks;
        fitter.may_drop_items = true;
        let written = fitter.write(ty, self.value, fallback.as_ref());
        misfits.append(&mut fitter.losses);
        let Err(mut failure) = written else {
            return true;
        };

        failure.problem += ", so the component is not restored";
        misfits.push(*failure);
        if let Some(current) = self.current {
            current.write_erased(writer);
        }
        self.current.is_some()
    }
}

/// A component as data, with its long lists in `bulk`.
fn to_bulky_value(component: &dyn AnyComponent, bulk: &mut Bulk) -> Result<Value, Error> {
    let (schema, ty) = component.component_type().schema();
    let mut take_bulk = |ty, reader: &mut Reader<'_>| bulk.take(schema, ty, reader, &|_| true);
    Outside::pass(
        |writer| {
            component.write_erased(writer);
            Ok(())
        },
        |reader| Ok(Dynamic::with_holes(schema, &mut take_bulk).read(ty, reader)?),
    )
}

/// Makes a component from data of which nothing may be lost, with this world's assets.
pub(crate) fn build_component<H: Host>(
    stage: &mut Stage<H>,
    component: &'static Registration,
    data: &Value,
) -> Result<Box<dyn AnyComponent>, Error> {
    let (schema, ty) = component.schema();
    let built = build_with(stage, component, |_, writer| {
        Fitter::write_whole(schema, ty, data, writer).map(|()| true)
    })?;
    Ok(built.expect("a value was written"))
}

/// Like [`build_component`], but leaves out the keys of maps that name nothing, and returns that
/// as a loss.
pub(super) fn build_without_dead_keys<H: Host>(
    stage: &mut Stage<H>,
    component: &'static Registration,
    data: &Value,
) -> Result<(Box<dyn AnyComponent>, Vec<Misfit>), Error> {
    let (schema, ty) = component.schema();
    let mut losses = Vec::new();
    let built = build_with(stage, component, |_, writer| {
        let mut fitter = Fitter::new(schema, writer);
        fitter.write(ty, data, None).map_err(|misfit| *misfit)?;
        losses = fitter.losses;
        Ok(true)
    })?;
    Ok((built.expect("a value was written"), losses))
}

/// Makes a component from what fits of a saved value. What does not is added to `misfits`.
pub(super) fn build_fitted<H: Host>(
    stage: &mut Stage<H>,
    fitting: Fitting<'_>,
    misfits: &mut Vec<Misfit>,
) -> Option<Box<dyn AnyComponent>> {
    let admitted = stage.host.admit(&mut std::iter::once(fitting.ty.component));
    build_admitted(stage, admitted, fitting, misfits)
}

/// The same for the resource of a scene, which no entity has to hold.
pub(super) fn build_resource<H: Host>(
    stage: &mut Stage<H>,
    fitting: Fitting<'_>,
    misfits: &mut Vec<Misfit>,
) -> Option<Box<dyn AnyComponent>> {
    build_admitted(stage, Ok(()), fitting, misfits)
}

fn build_admitted<H: Host>(
    stage: &mut Stage<H>,
    admitted: Result<(), Error>,
    fitting: Fitting<'_>,
    misfits: &mut Vec<Misfit>,
) -> Option<Box<dyn AnyComponent>> {
    let built = admitted.and_then(|()| {
        build_with(stage, fitting.ty.component, |host, writer| {
            Ok(fitting.write(host, writer, misfits))
        })
    });
    built.unwrap_or_else(|error| {
        let problem = format!("{error}, so the component is not restored");
        misfits.push(Misfit {
            field: String::new(),
            problem,
        });
        None
    })
}

/// Reads back what `write` writes, if it says that it did.
fn build_with<H: Host>(
    stage: &mut Stage<H>,
    component: &'static Registration,
    write: impl FnOnce(&H, &mut Writer<'_>) -> Result<bool, Error>,
) -> Result<Option<Box<dyn AnyComponent>>, Error> {
    let mut bytes = Vec::new();
    let mut outside = Outside::default();
    let mut writer = Writer::new(&mut bytes, &mut outside);
    if !write(&stage.host, &mut writer)? {
        return Ok(None);
    }
    writer.finish()?;

    let assets = stage.host.assets();
    let links = ReadLinks {
        assets: &assets,
        ..outside.add_to(ReadLinks::NONE)
    };
    Ok(Some(component.read(&mut Reader::new(&bytes, links))?))
}
