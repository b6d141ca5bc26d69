//! Runs the game's migrations on the arguments of saved spawns. A save has no types for those, so a
//! migration runs on what does not fit the parameter's type of its name.

use scenebake_core::format::{Outside, Properties, SavedOrigin};
use scenebake_core::schema::{Body, Schema, Type};
use scenebake_core::value::Fitter;

use crate::{Stage, TypeIndex, Value, View, Writer};

impl<H: View> Stage<H> {
    /// Both lists are by origin. What a migration refuses stays, and is reported as a misfit.
    pub(super) fn migrate_arguments(&self, origins: &[SavedOrigin], all: &mut [Properties]) {
        if self.ledger().saving.migrations.is_empty() {
            return;
        }
        for (origin, arguments) in origins.iter().zip(all) {
            let source = self.ledger().packs.recall_source(&origin.source);
            let Some(entry) = source.and_then(|source| source.entry().ok()) else {
                continue;
            };
            for (name, value) in arguments {
                let mut parameters = entry.tables.parameters.iter();
                if let Some(parameter) =
                    parameters.find(|parameter| **entry.text(parameter.name) == **name)
                {
                    self.migrate_value(&entry.schema, entry.ty(parameter.ty), value);
                }
            }
        }
    }

    /// The innermost parts come first.
    fn migrate_value(&self, schema: &Schema, ty: TypeIndex, value: &mut Value) {
        let (ty, _) = schema.without_options(ty);
        match (&schema[ty], &mut *value) {
            (_, Value::Some(inner)) => return self.migrate_value(schema, ty, inner),
            (Type::List(item) | Type::Array(item, _), Value::List(items)) => {
                for value in items {
                    self.migrate_value(schema, *item, value);
                }
            }
            (Type::Map(_, item), Value::Map(pairs)) => {
                for (_, value) in pairs {
                    self.migrate_value(schema, *item, value);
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
                        self.migrate_value(schema, field.ty, value);
                    }
                }
            }
            _ => {}
        }

        let Type::Named(definition) = &schema[ty] else {
            return;
        };
        let migrations = &self.ledger().saving.migrations;
        let mut names = std::iter::once(&definition.names.name).chain(&definition.names.aliases);
        if let Some(migration) = names.find_map(|name| migrations.get(name))
            && Fitter::write_whole(
                schema,
                ty,
                value,
                &mut Writer::new(&mut Vec::new(), &mut Outside::default()),
            )
            .is_err()
            && let Ok(migrated) = migration(value)
        {
            *value = migrated;
        }
    }
}
