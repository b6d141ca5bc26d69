//! Moves objects that exist into the cohort of the plan that now describes them.

use scenebake_core::format::Properties;
use scenebake_core::index::Row;

use crate::query::spawned_properties;
use crate::spawn::Plan;
use crate::state::{CohortIndex, set_property};
use crate::{Host, Stage};

/// Has some rows of a committed plan describe their objects. If `before` gives the row that
/// described an instantiator so far, the properties that the game has written stay, unless the
/// source has changed those too.
pub(crate) fn join_cohort<'a, H: Host>(
    stage: &mut Stage<H>,
    plan: &Plan,
    rows: &[Row],
    before: &dyn Fn(Row) -> Option<(&'a Plan, Row)>,
) {
    // The properties are read from the old cohort, so this comes before the objects leave it.
    for &row in rows {
        if let Some(instance) = plan.entry().instantiating(row)
            && let Some(before) = before(row)
            && let Some(properties) = merged_properties(stage, before, plan, row)
        {
            let instances = stage.ledger_mut().objects.instances_mut(plan.cohort());
            instances.set_properties(instance, properties);
        }
    }
    for &row in rows {
        let object = plan.handle(row);
        let is_top = stage.parent(object).is_none();
        stage
            .ledger_mut()
            .transfer(object, plan.cohort(), row, is_top);
    }
}

/// Like [`join_cohort`] for all rows, if `cohort` has described each of their objects by the same row
/// of `before`. They stay in that cohort, which takes the plan's entry.
pub(crate) fn renew_cohort<H: Host>(
    stage: &mut Stage<H>,
    cohort: CohortIndex,
    before: &Plan,
    plan: &Plan,
) {
    let Some(open) = stage.ledger().objects.cohorts().get(cohort) else {
        return;
    };
    let merged = |instance| {
        let row = open.entry().instance(instance).row;
        (
            instance,
            row.and_then(|row| merged_properties(stage, (before, row), plan, row)),
        )
    };
    let changed: Vec<_> = open.instances().changed().map(merged).collect();
    let objects = &mut stage.ledger_mut().objects;
    objects.take_description(cohort, plan.cohort());
    for (instance, properties) in changed {
        match properties {
            Some(properties) => objects
                .instances_mut(cohort)
                .set_properties(instance, properties),
            None => objects.instances_mut(cohort).reset_properties(instance),
        }
    }
}

/// The properties that the game has written, and to which the source now gives other values.
pub(crate) fn overwritten_properties<H: Host>(
    stage: &Stage<H>,
    (before, old_row): (&Plan, Row),
    plan: &Plan,
    row: Row,
) -> Vec<String> {
    let mut written = written_properties(stage, before, old_row);
    if !written.is_empty() {
        let (old, new) = (
            before.properties(old_row).unwrap_or_default(),
            plan.properties(row).unwrap_or_default(),
        );
        written.retain(|property @ (name, _)| {
            has_changed(&old, &new, name) && !new.contains(property)
        });
    }
    written.into_iter().map(|(name, _)| name).collect()
}

/// The properties of a row's live instance that are not as the plan has them.
pub(crate) fn written_properties<H: Host>(stage: &Stage<H>, plan: &Plan, row: Row) -> Properties {
    if plan.entry().instantiating(row).is_none() {
        return Vec::new();
    }
    let live = stage
        .instantiating(plan.handle(row))
        .filter(|instance| !instance.has_properties_of(plan.entry(), row))
        .and_then(|instance| instance.properties().ok());
    let Some((mut written, given)) = live.and_then(|live| Some((live, plan.properties(row)?)))
    else {
        return Vec::new();
    };
    written.retain(|property| !given.contains(property));
    written
}

/// An instantiator's new properties, unless they are just those of the plan.
fn merged_properties<H: Host>(
    stage: &Stage<H>,
    (before, old_row): (&Plan, Row),
    plan: &Plan,
    row: Row,
) -> Option<Properties> {
    let mut written = written_properties(stage, before, old_row);
    if written.is_empty() {
        return None;
    }
    let old = before.properties(old_row)?;
    let mut new = plan.properties(row)?;
    written.retain(|(name, _)| !has_changed(&old, &new, name));
    if written.is_empty() {
        return None;
    }
    for (name, value) in written {
        set_property(&mut new, &name, value);
    }
    Some(new)
}

/// Whether a source has changed or removed a property.
fn has_changed(old: &Properties, new: &Properties, name: &str) -> bool {
    old.iter()
        .any(|was @ (old_name, _)| old_name == name && !new.contains(was))
}

impl Plan {
    /// The properties that it gives the instance whose root a row is.
    pub(crate) fn properties(&self, row: Row) -> Option<Properties> {
        let instance = self.entry().instantiating(row)?;
        spawned_properties(self.entry(), self.fills(), self.handles(), instance).ok()
    }
}
