//! Runs the game's migrations on saved arguments and properties. Those are stored without types, so
//! each is taken to have the type that its parameter has now.

use scenebake_core::codec::PrefabName;
use scenebake_core::format::{Outside, Properties};
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::{Body, Fields, Names, Schema, Type, difference};
use scenebake_core::value::Fitter;

use crate::{Stage, TypeIndex, Value, View, Writer};

/// Each list goes with the prefab whose parameters it is for, and `saved` has the save's types. What
/// a migration refuses stays, and the result says why.
pub(super) fn migrate_arguments<'a, H: View>(
    stage: &Stage<H>,
    saved: &Schema,
    all: impl Iterator<Item = (&'a PrefabName, &'a mut Properties)>,
) -> Vec<String> {
    let mut failures = Vec::new();
    if stage.ledger().saving.migrations.is_empty() {
        return failures;
    }
    for (prefab, arguments) in all {
        let source = stage.ledger().packs.recall_source(prefab);
        let Some(entry) = source.and_then(|source| source.entry().ok()) else {
            continue;
        };
        let mut migrator = Migrator {
            stage,
            saved,
            schema: &entry.schema,
            depth: 0,
            failures: &mut failures,
        };
        for (name, value) in arguments {
            let mut parameters = entry.tables.parameters.iter();
            if let Some(parameter) =
                parameters.find(|parameter| **entry.text(parameter.name) == **name)
            {
                migrator.migrate(entry.ty(parameter.ty), value);
            }
        }
    }
    failures
}

struct Migrator<'a, H> {
    stage: &'a Stage<H>,
    saved: &'a Schema,
    /// The pack's.
    schema: &'a Schema,
    depth: u32,
    failures: &'a mut Vec<String>,
}

impl<H: View> Migrator<'_, H> {
    /// The innermost parts come first.
    fn migrate(&mut self, ty: TypeIndex, value: &mut Value) {
        let (ty, _) = self.schema.without_options(ty);
        if let Value::Some(inner) = value {
            return self.migrate(ty, inner);
        }
        // A newtype is its content, so one that holds itself would never end.
        if *value == Value::None || self.depth == VALUE_DEPTH {
            return;
        }
        self.depth += 1;
        self.migrate_parts(ty, value);
        self.depth -= 1;

        let Type::Named(definition) = &self.schema[ty] else {
            return;
        };
        let migrations = &self.stage.ledger().saving.migrations;
        let mut names = std::iter::once(&definition.names.name).chain(&definition.names.aliases);
        let Some(migration) = names.find_map(|name| migrations.get(name)) else {
            return;
        };
        if !self.is_redefined(ty, &definition.names) && self.fits(ty, value) {
            return;
        }
        match migration(value) {
            Ok(migrated) => *value = migrated,
            Err(error) => {
                let name = &definition.names.name;
                let failure = format!("the migration of an argument's `{name}` failed: {error}");
                if !self.failures.contains(&failure) {
                    self.failures.push(failure);
                }
            }
        }
    }

    fn migrate_parts(&mut self, ty: TypeIndex, value: &mut Value) {
        match (&self.schema[ty], value) {
            (Type::List(item) | Type::Array(item, _), Value::List(items)) => {
                for value in items {
                    self.migrate(*item, value);
                }
            }
            (Type::Tuple(types), Value::List(items)) => {
                for (&ty, value) in types.iter().zip(items) {
                    self.migrate(ty, value);
                }
            }
            (Type::Map(key_type, item_type), Value::Map(pairs)) => {
                for (key, item) in pairs {
                    self.migrate(*key_type, key);
                    self.migrate(*item_type, item);
                }
            }
            (Type::Named(definition), value) => match (&definition.body, value) {
                (Body::Struct(fields), value) => self.migrate_fields(fields, value),
                (Body::Enum(variants), Value::Variant(name, content)) => {
                    let mut variants = variants.iter();
                    if let Some(variant) = variants.find(|variant| variant.names.answers_to(name)) {
                        self.migrate_fields(&variant.fields, content);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn migrate_fields(&mut self, fields: &Fields, value: &mut Value) {
        match (fields.newtype(), value) {
            (Some(only), value) => self.migrate(only.ty, value),
            (None, Value::Struct(given)) => {
                for (name, value) in given {
                    let mut fields = fields.list.iter();
                    if let Some(field) = fields.find(|field| field.names.answers_to(name)) {
                        self.migrate(field.ty, value);
                    }
                }
            }
            (None, Value::List(given)) => {
                for (field, value) in fields.list.iter().zip(given) {
                    self.migrate(field.ty, value);
                }
            }
            _ => {}
        }
    }

    /// Whether the save has types of this name, and defines each otherwise.
    fn is_redefined(&self, ty: TypeIndex, names: &Names) -> bool {
        let mut has_namesake = false;
        for (index, saved) in (0..).map(TypeIndex).zip(&self.saved.types) {
            if matches!(saved, Type::Named(saved) if names.answers_to(&saved.names.name)) {
                if difference(self.saved, index, self.schema, ty).is_none() {
                    return false;
                }
                has_namesake = true;
            }
        }
        has_namesake
    }

    fn fits(&self, ty: TypeIndex, value: &Value) -> bool {
        let (mut bytes, mut outside) = (Vec::new(), Outside::default());
        let writer = &mut Writer::new(&mut bytes, &mut outside);
        Fitter::write_whole(self.schema, ty, value, writer).is_ok()
    }
}
