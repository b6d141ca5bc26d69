//! Does to the objects that both packs have what changed in their source, and no more.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::Properties;
use scenebake_core::index::Row;

use super::plans::{Before, Survivor};
use crate::query::spawned_properties;
use crate::spawn::Plan;
use crate::state::set_property;
use crate::{Host, Stage};

impl<H: Host> Stage<H> {
    /// Brings the ledger up to date, before any hook can look.
    pub(super) fn follow_records(&mut self, before: &Before, plan: &Plan) {
        let survivors = self.survivors(before, plan);
        // The properties are read from the old batch, so this comes before the objects leave it.
        for &survivor in &survivors {
            if let Some(instance) = plan.entry().instantiating(survivor.new)
                && let Some(properties) = self.merged_properties(&before.plan, plan, survivor)
            {
                let instances = self.ledger_mut().objects.instances_mut(plan.batch());
                instances.set_properties(instance, properties);
            }
        }
        for survivor in survivors {
            self.follow_record(&before.plan, plan, survivor);
        }
    }

    /// An instantiator's new properties, unless they are just those of the new entry. What the game
    /// wrote stays, unless the source changed that property too.
    fn merged_properties(
        &self,
        before: &Plan,
        plan: &Plan,
        survivor: Survivor,
    ) -> Option<Properties> {
        let mut written = self.instantiating(survivor.object)?.properties().ok()?;
        let old = source_properties(before, survivor.old)?;
        let mut new = source_properties(plan, survivor.new)?;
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

    fn follow_record(&mut self, before: &Plan, plan: &Plan, survivor: Survivor) {
        let Survivor { object, old, new } = survivor;
        let old_entry = before.entry();
        let entry = plan.entry();
        let is_top = self.parent(object).is_none();
        let ledger = self.ledger_mut();
        if old_entry.key_of(old) != entry.key_of(new) {
            ledger.set_key(object, entry.key_of(new));
        }
        let was = old_entry.header(old);
        let is = entry.header(new);
        let details = ledger.details_mut(object);
        follow(
            &mut details.tag,
            old_entry.text(was.tag),
            entry.text(is.tag),
        );
        follow(&mut details.layer, &was.layer, &is.layer);
        follow(&mut details.part, &was.part, &is.part);
        follow(&mut details.persistent, &was.persistent, &is.persistent);
        ledger.transfer(object, plan.batch(), new, is_top);
    }

    /// Updates what the host stores.
    pub(super) fn follow_objects(&mut self, before: &mut Before, plan: &mut Plan) {
        let survivors = self.survivors(before, plan);
        for &survivor in &survivors {
            if self.contains(survivor.object) {
                self.follow_site(&before.plan, plan, survivor);
                self.follow_name_and_flag(&before.plan, plan, survivor);
            }
        }
        let reordered = reordered_parents(before, plan);
        self.arrange(plan, |parent| reordered.contains(&parent));
        // Components come last, so that their hooks see the new hierarchy.
        for Survivor { object, old, new } in survivors {
            self.follow_components(
                object,
                before.plan.take_components(old),
                plan.take_components(new),
            );
        }
    }

    fn follow_site(&mut self, before: &Plan, plan: &Plan, survivor: Survivor) {
        let Survivor { object, old, new } = survivor;
        let site = plan.site(new);
        let mut transform = self.host.transform(object);
        if before.parent_handle(old) != plan.parent_handle(new)
            && self.reparent(object, site.parent)
        {
            transform = site.transform;
        } else {
            let was = before.entry().header(old).transform;
            let is = plan.entry().header(new).transform;
            // A detached member of a spawned prefab is placed relative to its root, which the game
            // may have moved.
            let may_be_detached = plan.is_prefab() && new != plan.entry().tables.root;
            let placed = if may_be_detached { site.transform } else { is };
            if was.position != is.position {
                transform.position = placed.position;
            }
            if was.rotation != is.rotation {
                transform.rotation = placed.rotation;
            }
            if was.scale != is.scale {
                transform.scale = placed.scale;
            }
        }
        if self
            .transform(object)
            .is_some_and(|current| current != transform)
        {
            self.host.set_transform(object, transform);
        }
    }

    /// An engine's hooks may despawn the object at any step.
    fn follow_name_and_flag(&mut self, before: &Plan, plan: &Plan, survivor: Survivor) {
        let Survivor { object, old, new } = survivor;
        if before.name(old) != plan.name(new) && self.contains(object) {
            self.host.set_name(object, plan.name(new).trim());
        }
        if before.is_active(old) != plan.is_active(new) && self.contains(object) {
            self.host.set_active(object, plan.is_active(new));
        }
    }
}

fn follow<T: PartialEq + Clone>(live: &mut T, old: &T, new: &T) {
    if old != new {
        live.clone_from(new);
    }
}

/// The properties that a plan gives the instance whose root a row is.
fn source_properties(plan: &Plan, row: Row) -> Option<Properties> {
    let instance = plan.entry().instantiating(row)?;
    spawned_properties(plan.entry(), plan.fills(), plan.handles(), instance).ok()
}

/// The rows, or `None` for the top level, whose children are not in the order that they had.
fn reordered_parents(before: &Before, plan: &Plan) -> HashSet<Option<Row>> {
    let mut reordered = HashSet::default();
    // By parent: the old row of the last child that stayed with it.
    let mut last = HashMap::default();
    for (row, &old) in plan.rows().zip(&before.old_rows) {
        let parent = plan.entry().parent(row);
        let stayed = |old: Row| {
            let old_parent = before.plan.entry().parent(old);
            match parent {
                Some(parent) => {
                    old_parent.is_some() && old_parent == before.old_rows[parent.place()]
                }
                None => old_parent.is_none(),
            }
        };
        let is_in_order = match old {
            Some(old) if stayed(old) => last
                .insert(parent, old)
                .is_none_or(|earlier| earlier <= old),
            _ => false,
        };
        if !is_in_order {
            reordered.insert(parent);
        }
    }
    reordered
}
