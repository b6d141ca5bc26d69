//! Changing objects that exist to match others: what saves, hot reload and the wire format share.
//!
//! Hooks run along the way and may despawn anything, so each step looks again.

use foldhash::{HashMap, HashSet};

use super::live::Live;
use super::{Host, Plan, Stage, View};
use crate::{AnyComponent, Error, ObjectHandle};
use scenebake_core::format::NONE;
use scenebake_core::rules::{Hierarchy, Scope};

pub(super) type Components = Vec<Box<dyn AnyComponent>>;

/// Each component with its type's index and its rank among those of its type.
fn ranked(components: Components) -> impl Iterator<Item = ((usize, usize), Box<dyn AnyComponent>)> {
    let mut counts = HashMap::<usize, usize>::default();
    components.into_iter().map(move |component| {
        let ty = component.component_type().index();
        let count = counts.entry(ty).or_default();
        *count += 1;
        ((ty, *count - 1), component)
    })
}

impl<H: View> Stage<H> {
    /// Visits all of an object's components, up to the first failure.
    pub(super) fn try_each_component(
        &self,
        object: ObjectHandle,
        mut visit: impl FnMut(&dyn AnyComponent) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut result = self
            .host
            .lent_component(object)
            .map_or(Ok(()), |component| Err(Error::InUse(component)));
        self.host.each_component(object, &mut |component| {
            if result.is_ok() {
                result = visit(component);
            }
        });
        result
    }

    pub(super) fn copy_components(&self, object: ObjectHandle) -> Result<Components, Error> {
        let mut copies = Vec::new();
        self.try_each_component(object, |component| {
            component.duplicate().map(|copy| copies.push(copy))
        })?;
        Ok(copies)
    }
}

impl<H: Host> Stage<H> {
    /// Does to an object's components what turns `old` into `new`, field by field. With `remove`, those that only
    /// `old` has go.
    pub(super) fn follow_components(
        &mut self,
        object: ObjectHandle,
        old: Components,
        new: Components,
        remove: bool,
    ) {
        let mut old: std::collections::BTreeMap<_, _> = ranked(old).collect();
        for ((ty, nth), mut new) in ranked(new) {
            match old.remove(&(ty, nth)) {
                _ if !self.host.contains(object) => return,
                None => H::add_component(self, object, new),
                Some(old) if old.differs(&*new) => {
                    self.host
                        .edit_component(object, old.component_type(), nth, &mut |live| {
                            live.follow_erased(&*old, &mut *new)
                        });
                }
                Some(_) => {}
            }
        }
        for ((_, nth), gone) in old.into_iter().rev().filter(|_| remove) {
            if self.host.contains(object) {
                H::remove_component(self, object, gone.component_type(), nth);
            }
        }
    }

    /// Replaces all of an object's components.
    pub(super) fn replace_components(&mut self, object: ObjectHandle, new: Components) {
        let mut types = Vec::new();
        self.host.each_component(object, &mut |component| {
            types.push(component.component_type())
        });
        for component in types {
            if self.host.contains(object) {
                H::remove_component(self, object, component, 0);
            }
        }
        for component in new {
            if self.host.contains(object) {
                H::add_component(self, object, component);
            }
        }
    }

    /// Puts a live object under another, or at the top level. Returns false if the parent is dead or below it.
    pub(super) fn reparent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) -> bool {
        match parent {
            _ if self.host.parent(object) == parent => true,
            None => self.detach(object).is_ok(),
            Some(parent)
                if !self.host.contains(parent)
                    || Live(&self.host).is_within(parent, Scope::Subtree(object)) =>
            {
                false
            }
            Some(_) => {
                self.host.set_parent(object, parent);
                true
            }
        }
    }

    /// Puts siblings in the order that a plan has them in, where they are still siblings and `is_wanted` for the parent.
    pub(super) fn arrange(&mut self, plan: &Plan, is_wanted: impl Fn(Option<u32>) -> bool) {
        let mut families = std::collections::BTreeMap::<u32, Vec<ObjectHandle>>::new();
        for row in (0..plan.rows()).filter(|&row| self.host.contains(plan.handle(row))) {
            let parent = plan.entry.rows[row as usize].parent;
            if self.host.parent(plan.handle(row)) == (parent != NONE).then(|| plan.handle(parent)) {
                families.entry(parent).or_default().push(plan.handle(row));
            }
        }
        for (parent, children) in families
            .into_iter()
            .filter(|(parent, _)| is_wanted((*parent != NONE).then_some(*parent)))
        {
            let parent = (parent != NONE).then(|| plan.handle(parent));
            let in_order = match parent {
                None => children
                    .is_sorted_by_key(|&root| self.details(root).map(|details| details.order)),
                Some(parent) => {
                    let planned: HashSet<_> = children.iter().collect();
                    self.children(parent)
                        .iter()
                        .filter(|child| planned.contains(child))
                        .eq(&children)
                }
            };
            for child in children.into_iter().filter(|_| !in_order) {
                if parent.is_none() {
                    let order = self.host.ledger_mut().take_orders(1);
                    let _ = self.edit(child).map(|details| details.order = order);
                } else if self.parent(child) == parent {
                    self.host.set_parent(child, parent);
                }
            }
        }
    }
}
