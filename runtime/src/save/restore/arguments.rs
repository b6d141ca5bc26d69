//! Runs the game's migrations on the arguments of saved spawns. A save has no types for those, so a
//! migration runs on what does not fit the parameter's type of its name.

use scenebake_core::format::{Outside, Properties, SavedOrigin};
use scenebake_core::schema::{Body, Schema, Type};
use scenebake_core::value::Fitter;

use crate::{Stage, TypeIndex, Value, View, Writer};

/// Both lists are by origin. What a migration refuses stays, and the result says why.
pub(super) fn migrate_arguments<H: View>(
    stage: &Stage<H>,
    origins: &[SavedOrigin],
    all: &mut [Properties],
) -> Vec<String> {
    let mut failures = Vec::new();
    if stage.ledger().saving.migrations.is_empty() {
        return failures;
    }
    for (origin, arguments) in origins.iter().zip(all) {
        let source = stage.ledger().packs.recall_source(&origin.source);
        let Some(entry) = source.and_then(|source| source.entry().ok()) else {
            continue;
        };
        for (name, value) in arguments {
            let mut parameters = entry.tables.parameters.iter();
            if let Some(parameter) =
                parameters.find(|parameter| **entry.text(parameter.name) == **name)
            {
                migrate_value(
                    stage,
                    &entry.schema,
                    entry.ty(parameter.ty),
                    value,
                    &mut failures,
                );
            }
        }
    }
    failures
}

/// The innermost parts come first.
fn migrate_value<H: View>(
    stage: &Stage<H>,
    schema: &Schema,
    ty: TypeIndex,
    value: &mut Value,
    failures: &mut Vec<String>,
) {
    let (ty, _) = schema.without_options(ty);
    match (&schema[ty], &mut *value) {
        (_, Value::Some(inner)) => return migrate_value(stage, schema, ty, inner, failures),
        (Type::List(item) | Type::Array(item, _), Value::List(items)) => {
            for value in items {
                migrate_value(stage, schema, *item, value, failures);
            }
        }
        (Type::Map(_, item), Value::Map(pairs)) => {
            for (_, value) in pairs {
                migrate_value(stage, schema, *item, value, failures);
            }
        }
        (Type::Named(definition), Value::Struct(given))
            if let Body::Struct(fields) = &definition.body =>
        {
            for (name, value) in given {
                if let Some(field) = fields
                    .list
                    .iter()
                    .find(|field| field.names.answers_to(name))
                {
                    migrate_value(stage, schema, field.ty, value, failures);
                }
            }
        }
        _ => {}
    }

    let Type::Named(definition) = &schema[ty] else {
        return;
    };
    let migrations = &stage.ledger().saving.migrations;
    let mut names = std::iter::once(&definition.names.name).chain(&definition.names.aliases);
    if let Some(migration) = names.find_map(|name| migrations.get(name))
        && Fitter::write_whole(
            schema,
            ty,
            value,
            &mut Writer::new(&mut Vec::new(), &mut Outside::default()),
        )
        .is_err()
    {
        match migration(value) {
            Ok(migrated) => *value = migrated,
            Err(error) => {
                let name = &definition.names.name;
                failures.push(format!(
                    "the migration of an argument's `{name}` failed: {error}"
                ));
            }
        }
    }
}
