//! Gives the objects that exist, and the ledger, what a snapshot has for them.

use foldhash::HashSet;
use scenebake_core::format::SavedState;
use scenebake_core::index::{InstanceIndex, Row};

use super::matching::{Matching, SceneMatching};
use super::{Losses, Mode};
use crate::spawn::Plan;
use crate::state::{BatchIndex, set_property};
use crate::{Host, ObjectHandle, SceneValue, Stage};

/// A restore that is past all that can fail.
pub(super) struct Restoration<'a, 'l> {
    pub matching: &'a Matching<'a>,
    pub scenes: SceneMatching,
    pub losses: &'a mut Losses<'l>,
}

impl Restoration<'_, '_> {
    /// Brings the ledger up to date, before any hook can look.
    pub fn restore_records<H: Host>(&self, stage: &mut Stage<H>, plan: &Plan) {
        let entry = plan.entry();
        let outermost = |row| {
            entry
                .instances_from(entry.instantiating(row).or(entry.member_of(row)))
                .last()
        };
        // An instance with a member that is made again moves to the new batch as a whole.
        let remade: HashSet<_> = plan.new_rows().filter_map(outermost).collect();
        for row in plan.rows() {
            let object = plan.handle(row);
            if plan.is_new(row) {
                self.record_new(stage, plan, row);
            } else if stage.contains(object) {
                if !self.matching.follows_level(row)
                    && outermost(row).is_some_and(|instance| remade.contains(&instance))
                {
                    stage.ledger_mut().transfer(object, plan.batch(), row, true);
                }
                self.record_existing(stage, plan, row);
            }
        }
    }

    fn record_new<H: Host>(&self, stage: &mut Stage<H>, plan: &Plan, row: Row) {
        let saved = self.matching.saved(row);
        // Most objects have all their fields in their row, and need no record of edits.
        if plan.entry().parent(row).is_some()
            && saved.owner.is_none()
            && saved.prefab_type.is_none()
        {
            return;
        }
        let details = stage.ledger_mut().details_mut(plan.handle(row));
        details.owner = saved.owner;
        details.prefab_type = saved.prefab_type.as_deref().map(Into::into);
        details.scene = self.scenes.get(saved.scene);
    }

    fn record_existing<H: Host>(&self, stage: &mut Stage<H>, plan: &Plan, row: Row) {
        let ledger = stage.ledger_mut();
        let object = plan.handle(row);
        if self.matching.changes(row).fields {
            let entry = plan.entry();
            let header = entry.header(row);
            ledger.set_key(object, entry.text(header.key));
            let details = ledger.details_mut(object);
            details.tag = entry.text(header.tag).clone();
            details.layer = header.layer;
            details.part = header.part;
            details.persistent = header.persistent;
        }
        let saved = self.matching.saved(row);
        let details = ledger.details_mut(object);
        details.owner = saved.owner;
        details.prefab_type = saved.prefab_type.as_deref().map(Into::into);
    }

    /// Restores what the host stores of the objects that existed.
    pub fn restore_existing<H: Host>(&mut self, stage: &mut Stage<H>, plan: &mut Plan) {
        if plan.is_all_new() {
            return;
        }
        let rows: Vec<_> = plan.rows().filter(|&row| !plan.is_new(row)).collect();
        for &row in &rows {
            if stage.contains(plan.handle(row)) {
                self.restore_fields(stage, plan, row);
            }
        }
        if self.matching.mode == Mode::Load {
            let whole = self.matching.snapshot.head.whole;
            stage.arrange(plan, |parent| parent.is_some() || whole);
        }
        // Components come last, so that their hooks see the restored hierarchy.
        for row in rows {
            if stage.contains(plan.handle(row)) {
                stage.replace_components(plan.handle(row), plan.take_components(row));
            }
        }
    }

    fn restore_fields<H: Host>(&mut self, stage: &mut Stage<H>, plan: &Plan, row: Row) {
        let object = plan.handle(row);
        let changes = self.matching.changes(row);
        let site = plan.site(row);
        if changes.renamed && *stage.host.name(object) != **plan.name(row) {
            stage.host.set_name(object, plan.name(row));
        }
        if changes.moved || changes.reparented {
            stage.host.set_transform(object, site.transform);
        }
        if changes.fields {
            stage.host.set_active(object, plan.is_active(row));
        }
        if changes.reparented && !stage.reparent(object, site.parent) {
            self.losses
                .of_object(Some(row), "it cannot go under its saved parent".to_owned());
        }
        if plan.entry().parent(row).is_none()
            && !self.matching.follows_level(row)
            && let Ok(details) = stage.edit(object)
        {
            details.scene = self.scenes.get(self.matching.saved(row).scene);
        }
        if let Some(instance) = plan.entry().instantiating(row) {
            restore_properties(stage, object, plan.batch(), instance);
        }
    }

    /// Restores what only a save of a whole world has.
    pub fn restore_world<H: Host>(&mut self, stage: &mut Stage<H>, plan: &Plan, state: SavedState) {
        let mut map = |handle: ObjectHandle| {
            handle
                .placeholder_number()
                .map_or(handle, |row| plan.handles()[row])
        };
        let ledger = stage.ledger_mut();
        ledger.viewpoint.current_part = state.current_part.map(map);
        ledger.groups.clear();
        for (prefab, mut properties) in state.group_properties {
            let Some(found) = ledger.packs.recall(&prefab) else {
                let problem = format!("the group properties of `{}`: no pack has it", prefab.name);
                self.losses.of_object(None, problem);
                continue;
            };
            properties.map_handles(&mut map);
            ledger.groups.set_all(found, properties);
        }
        if self.matching.mode == Mode::Load {
            let active = self.scenes.get(self.matching.snapshot.head.active_scene);
            ledger.scenes.restore(self.scenes.all(), active);
        }
    }
}

/// Gives the properties of an instance in the save's batch to one that did not move to that batch.
fn restore_properties<H: Host>(
    stage: &mut Stage<H>,
    instantiator: ObjectHandle,
    batch: BatchIndex,
    instance: InstanceIndex,
) {
    let id = match stage.instantiating(instantiator) {
        Some(live) if live.id().batch != batch => live.id(),
        _ => return,
    };
    let objects = &mut stage.ledger_mut().objects;
    let Some(saved) = objects.instances_mut(batch).properties(instance).cloned() else {
        return;
    };
    // Parameters that the prefab has gained since keep their values; other properties are as they
    // were saved.
    objects.instances_mut(id.batch).reset_properties(id.index);
    let live = stage.instantiating(instantiator);
    let mut properties = live
        .and_then(|live| live.properties().ok())
        .unwrap_or_default();
    for (name, value) in saved {
        set_property(&mut properties, &name, value);
    }
    let instances = stage.ledger_mut().objects.instances_mut(id.batch);
    instances.set_properties(id.index, properties);
}
