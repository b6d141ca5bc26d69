//! Moves objects that exist into the batch of the plan that now describes them.

use scenebake_core::format::Properties;
use scenebake_core::index::Row;

use crate::query::spawned_properties;
use crate::spawn::Plan;
use crate::state::set_property;
use crate::{Host, Stage};

impl<H: Host> Stage<H> {
    /// Has some rows of a committed plan describe their objects. If `before` gives the row that
    /// described an instantiator so far, the properties that the game has written stay, unless the
    /// source has changed those too.
    pub(crate) fn join_batch<'a>(
        &mut self,
        plan: &Plan,
        rows: &[Row],
        before: &dyn Fn(Row) -> Option<(&'a Plan, Row)>,
    ) {
        // The properties are read from the old batch, so this comes before the objects leave it.
        for &row in rows {
            if let Some(instance) = plan.entry().instantiating(row)
                && let Some(before) = before(row)
                && let Some(properties) = self.merged_properties(before, plan, row)
            {
                let instances = self.ledger_mut().objects.instances_mut(plan.batch());
                instances.set_properties(instance, properties);
            }
        }
        for &row in rows {
            let object = plan.handle(row);
            let is_top = self.parent(object).is_none();
            self.ledger_mut()
                .transfer(object, plan.batch(), row, is_top);
        }
    }

    /// An instantiator's new properties, unless they are just those of the plan.
    fn merged_properties(
        &self,
        (before, old_row): (&Plan, Row),
        plan: &Plan,
        row: Row,
    ) -> Option<Properties> {
        let mut written = self.instantiating(plan.handle(row))?.properties().ok()?;
        let old = before.properties(old_row)?;
        let mut new = plan.properties(row)?;
        let source_changed = |name: &String| {
            old.iter()
                .any(|was @ (old_name, _)| old_name == name && !new.contains(was))
        };
        written.retain(|property @ (name, _)| !old.contains(property) && !source_changed(name));
        if written.is_empty() {
            return None;
        }
        for (name, value) in written {
            set_property(&mut new, &name, value);
        }
        Some(new)
    }
}

impl Plan {
    /// The properties that it gives the instance whose root a row is.
    pub(crate) fn properties(&self, row: Row) -> Option<Properties> {
        let instance = self.entry().instantiating(row)?;
        spawned_properties(self.entry(), self.fills(), self.handles(), instance).ok()
    }
}
