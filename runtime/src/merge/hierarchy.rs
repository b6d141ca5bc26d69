//! Giving objects the parents and the order that a plan has for them, and despawning the rest.

use std::collections::BTreeMap;

use foldhash::HashSet;
use scenebake_core::index::Row;
use scenebake_core::rules::{Hierarchy, Scope};

use crate::spawn::Plan;
use crate::{Host, ObjectHandle, Stage};

impl<H: Host> Stage<H> {
    /// Puts a live object under another, or at the top level. Returns false if the parent is dead
    /// or below it.
    pub(crate) fn reparent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) -> bool {
        if self.host.parent(object) == parent {
            return true;
        }
        let Some(parent) = parent else {
            return self.detach(object).is_ok();
        };
        if !self.host.contains(parent) || self.live().is_within(parent, Scope::Subtree(object)) {
            return false;
        }
        self.host.set_parent(object, Some(parent));
        true
    }

    /// Puts siblings in the order that a plan has them in, where they are still siblings.
    /// `is_wanted` is asked about each parent, and about `None` for the top level.
    pub(crate) fn arrange(&mut self, plan: &Plan, is_wanted: impl Fn(Option<Row>) -> bool) {
        let mut families = BTreeMap::<Row, Vec<ObjectHandle>>::new();
        let mut tops = Vec::new();
        for row in plan.rows() {
            let object = plan.handle(row);
            if self.host.contains(object) && self.host.parent(object) == plan.parent_handle(row) {
                match plan.entry().parent(row) {
                    Some(parent) => families.entry(parent).or_default().push(object),
                    None => tops.push(object),
                }
            }
        }
        for (parent, children) in families {
            if is_wanted(Some(parent)) {
                self.arrange_children(plan.handle(parent), &children);
            }
        }
        if is_wanted(None) {
            self.arrange_tops(&tops);
        }
    }

    fn arrange_children(&mut self, parent: ObjectHandle, children: &[ObjectHandle]) {
        let planned: HashSet<_> = children.iter().collect();
        let current = self.children(parent);
        if current
            .iter()
            .filter(|child| planned.contains(child))
            .eq(children)
        {
            return;
        }
        for &child in children {
            // Setting the parent again makes it the last child.
            if self.parent(child) == Some(parent) {
                self.host.set_parent(child, Some(parent));
            }
        }
    }

    fn arrange_tops(&mut self, tops: &[ObjectHandle]) {
        if tops.is_sorted_by_key(|&top| self.details(top).map(|details| details.order)) {
            return;
        }
        for &top in tops {
            let order = self.ledger_mut().objects.take_orders(1);
            if let Ok(details) = self.edit(top) {
                details.order = order;
            }
        }
    }

    /// Despawns objects in the order of their handles, so that hooks run alike in every run.
    pub(crate) fn despawn_all(&mut self, objects: &HashSet<ObjectHandle>) {
        let mut sorted: Vec<_> = objects.iter().copied().collect();
        sorted.sort_unstable();
        for object in sorted {
            self.despawn_if_alive(object);
        }
    }
}
