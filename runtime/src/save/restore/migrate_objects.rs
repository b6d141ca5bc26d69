//! Runs the game's migrations that see all saved components of an object.

use scenebake_core::format::Properties;
use scenebake_core::schema::Schema;

use super::migrate::SavedComponent;
use crate::save::values::{PresentType, defines_alike};
use crate::state::ObjectMigration;
use crate::{Error, Stage, TypeIndex, Value, View};

/// The migrations that one save calls for, each with the column that does and the name of its type.
pub(super) struct ObjectMigrations<'a>(Vec<(u32, String, &'a ObjectMigration)>);

impl<'a> ObjectMigrations<'a> {
    /// `types` has the saved type of each column, and the game's.
    pub fn new<H: View>(
        stage: &'a Stage<H>,
        schema: &Schema,
        types: &[(TypeIndex, Result<PresentType, &'static str>)],
    ) -> Self {
        let registered = &stage.ledger().saving.object_migrations;
        let mut all = Vec::new();
        for (column, &(saved, present)) in (0..).zip(types).filter(|_| !registered.is_empty()) {
            if let Some(migration) = registered.get(&schema.spell(saved))
                && !present.is_ok_and(|present| defines_alike(present.component, schema, saved))
            {
                all.push((column, schema.spell(saved), migration));
            }
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn applies_to(&self, layout: &[u32]) -> bool {
        self.0.iter().any(|(column, ..)| layout.contains(column))
    }

    /// After a failure, the components are as they were.
    pub fn migrate<H: View>(
        &self,
        stage: &Stage<H>,
        components: &mut Vec<SavedComponent>,
    ) -> Result<(), String> {
        let side = |value: fn(&SavedComponent) -> Option<&Value>| {
            let named = components
                .iter()
                .filter_map(|saved| Some((saved.name.clone(), value(saved)?.clone())));
            self.run(named.collect())
        };
        let values = side(|saved| Some(&saved.value))
            .map_err(|error| format!("the migration of its components failed: {error}"))?;
        // What the source had goes the same way, so that the two still differ in the game's changes only.
        // Without it, every saved field counts as changed.
        let mut bases = side(|saved| saved.base.as_ref()).unwrap_or_default();

        let mut migrated: Vec<SavedComponent> = Vec::new();
        for (name, value) in values {
            let rank = migrated
                .iter()
                .filter(|earlier| earlier.name == name)
                .count();
            let was = components
                .iter()
                .filter(|saved| saved.name == name)
                .nth(rank);
            let ty = was.map_or_else(|| PresentType::named(&stage.host, &name), |was| was.ty);
            let base = bases
                .iter()
                .position(|(other, _)| *other == name)
                .map(|found| bases.remove(found).1);
            migrated.push(SavedComponent {
                ty: ty.map(|ty| PresentType {
                    always_fits: false,
                    ..ty
                }),
                nth: was.map_or(rank, |was| was.nth),
                name,
                base,
                value,
            });
        }
        *components = migrated;
        Ok(())
    }

    fn run(&self, mut components: Properties) -> Result<Properties, Error> {
        for (_, name, migration) in &self.0 {
            // The source need not have given it, and an earlier migration may have taken it away.
            if components.iter().any(|(other, _)| other == name) {
                migration(&mut components)?;
            }
        }
        Ok(components)
    }
}
