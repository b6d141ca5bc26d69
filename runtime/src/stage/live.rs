//! A world's objects as the hierarchy that the path and name rules search.

use std::ops::ControlFlow;

use scenebake_core::glam::DVec3;

use super::View;
use crate::{ObjectHandle, registry};
use scenebake_core::format::NONE;
use scenebake_core::rules::{Hierarchy, Scope, Visitor};
use scenebake_core::transform::Pose;

pub(crate) struct Live<'a, H>(pub &'a H);

impl<H: View> Live<'_, H> {
    pub fn pose(&self, object: ObjectHandle) -> Pose {
        self.lineage(object).fold(Pose::IDENTITY, |inner, outer| {
            Pose::from(self.0.transform(outer)) * inner
        })
    }

    pub fn has_named(&self, object: ObjectHandle, component: &str) -> bool {
        registry::named(component)
            .iter()
            .any(|component| self.0.has(object, component))
    }

    pub fn owner(&self, object: ObjectHandle) -> Option<u32> {
        self.lineage(object)
            .find_map(|object| self.0.ledger().details(object)?.owner)
    }

    /// Objects among which are all members of the instance that `root` instantiates. Some may be dead.
    pub fn possible_members(&self, root: ObjectHandle) -> &[ObjectHandle] {
        let ledger = self.0.ledger();
        let members = ledger.row_of(root).and_then(|(batch, entry, row)| {
            let rows = entry
                .member_range(Some(entry.instantiating[row as usize]).filter(|&it| it != NONE)?);
            ledger.batches[batch as usize]
                .handles
                .get(rows.start as usize..rows.end as usize)
        });
        members.unwrap_or_default()
    }

    /// Whether walking a scope is less work than testing each object that has the name.
    fn is_small(&self, name: &str, root: ObjectHandle, members: usize) -> bool {
        let Some(candidates) = self.0.count_named(name) else {
            return true;
        };
        let Some(mut budget) = candidates.checked_sub(members) else {
            return false;
        };
        let mut step = |_| {
            budget
                .checked_sub(1)
                .map_or(ControlFlow::Break(()), |left| {
                    budget = left;
                    ControlFlow::Continue(())
                })
        };
        self.0.each_in_subtree(root, &mut step).is_continue()
    }
}

impl<H: View> Hierarchy for Live<'_, H> {
    type Id = ObjectHandle;

    fn parent(&self, id: ObjectHandle) -> Option<ObjectHandle> {
        self.0.parent(id)
    }

    fn is_named(&self, id: ObjectHandle, name: &str) -> bool {
        *self.0.name(id) == *name
    }

    fn by_key(&self, key: &str) -> Option<ObjectHandle> {
        self.0
            .ledger()
            .keys
            .get(key)
            .copied()
            .filter(|&object| self.0.contains(object))
    }

    fn is_part(&self, id: ObjectHandle) -> bool {
        self.0
            .ledger()
            .details(id)
            .is_some_and(|details| details.part)
    }

    fn is_instantiator(&self, id: ObjectHandle) -> bool {
        self.0
            .ledger()
            .row_of(id)
            .is_some_and(|(_, entry, row)| entry.instantiating[row as usize] != NONE)
    }

    fn instantiator(&self, id: ObjectHandle) -> Option<ObjectHandle> {
        let (batch, entry, row) = self.0.ledger().row_of(id)?;
        let handles = &self.0.ledger().batches[batch as usize].handles;
        let rows = entry
            .instances_from(entry.rows[row as usize].instance)
            .filter_map(|it| entry.tables.instances[it as usize].row);
        rows.map(|row| handles[row as usize])
            .find(|&root| self.0.contains(root))
    }

    fn rank(&self, id: ObjectHandle) -> u64 {
        match self.0.parent(id) {
            Some(parent) => self.0.sibling_rank(id, parent),
            // An engine's own entities come after those that scenebake made.
            None => self
                .0
                .ledger()
                .details(id)
                .map_or((1 << 62) + u64::from(id.index), |details| details.order),
        }
    }

    fn position(&self, id: ObjectHandle) -> DVec3 {
        self.pose(id).position()
    }

    fn is_local(&self, id: ObjectHandle) -> bool {
        self.0
            .ledger()
            .local_player
            .is_some_and(|player| self.owner(id) == Some(player))
    }

    fn each_named(
        &self,
        name: &str,
        scope: Scope<ObjectHandle>,
        visit: Visitor<'_, ObjectHandle>,
    ) -> ControlFlow<()> {
        let (root, members) = match scope {
            Scope::Everywhere => return self.0.each_named(name, visit),
            Scope::Subtree(root) => (root, &[][..]),
            Scope::Instance(root) => (root, self.possible_members(root)),
        };
        let mut visit_if = |id, wanted| {
            if wanted {
                visit(id)
            } else {
                ControlFlow::Continue(())
            }
        };
        if !self.is_small(name, root, members.len()) {
            return self
                .0
                .each_named(name, &mut |id| visit_if(id, self.is_within(id, scope)));
        }
        self.0
            .each_in_subtree(root, &mut |id| visit_if(id, self.is_named(id, name)))?;
        let mut named = members
            .iter()
            .copied()
            .filter(|&id| self.0.contains(id) && self.is_named(id, name));
        named.try_for_each(|id| {
            visit_if(
                id,
                self.is_member(id, root) && !self.is_within(id, Scope::Subtree(root)),
            )
        })
    }
}
