//! A world's objects as the hierarchy that the path and name rules search.

use std::ops::ControlFlow;

use scenebake_core::glam::DVec3;
use scenebake_core::rules::{Hierarchy, Scope, Visitor};
use scenebake_core::transform::Pose;

use crate::state::{Details, Objects};
use crate::{ObjectHandle, SceneId, View, registry};

/// An engine's own top-level entities sort after those that scenebake made.
const FIRST_FOREIGN_RANK: u64 = 1 << 62;

pub(crate) struct Live<'a, H> {
    host: &'a H,
}

impl<'a, H: View> Live<'a, H> {
    pub fn new(host: &'a H) -> Self {
        Self { host }
    }

    fn objects(&self) -> &'a Objects {
        &self.host.ledger().objects
    }

    pub fn contains(&self, object: ObjectHandle) -> bool {
        self.host.contains(object)
    }

    /// An object's pose in the world.
    pub fn pose(&self, object: ObjectHandle) -> Pose {
        self.lineage(object).fold(Pose::IDENTITY, |inner, outer| {
            Pose::from(self.host.transform(outer)) * inner
        })
    }

    /// What the transform of a child of `parent` is relative to.
    pub fn frame(&self, parent: Option<ObjectHandle>) -> Pose {
        parent.map_or(Pose::IDENTITY, |parent| self.pose(parent))
    }

    /// Whether an object has a component of any type with that name.
    pub fn has_named(&self, object: ObjectHandle, component: &str) -> bool {
        registry::named(component)
            .iter()
            .any(|component| self.host.has(object, component))
    }

    pub fn owner(&self, object: ObjectHandle) -> Option<u32> {
        self.lineage(object)
            .find_map(|object| self.objects().details(object)?.owner)
    }

    /// The details of the topmost that has any, of an object and its ancestors.
    pub fn top_details(&self, object: ObjectHandle) -> Option<Details<&'a str>> {
        self.lineage(object)
            .filter_map(|object| self.objects().details(object))
            .last()
    }

    /// Whether both are scenes, and count as one with their layers.
    pub fn are_together(&self, a: Option<SceneId>, b: Option<SceneId>) -> bool {
        a.zip(b)
            .is_some_and(|(a, b)| self.host.ledger().scenes.are_together(a, b))
    }

    /// At most how many objects have a name, if an index knows.
    fn count_named(&self, name: &str) -> Option<usize> {
        match &self.host.ledger().names {
            Some(hints) => Some(hints.get(name).len()),
            None => self.host.count_named(name),
        }
    }

    fn each_named_anywhere(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        let Some(hints) = &self.host.ledger().names else {
            return self.host.each_named(name, visit);
        };
        for object in hints.get(name) {
            if self.contains(object) && self.is_named(object, name) {
                visit(object)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Objects among which are all members of the instance that `root` instantiates. Some may be
    /// dead.
    fn possible_members(&self, root: ObjectHandle) -> &[ObjectHandle] {
        if let Some(root) = self.objects().row_of(root)
            && let Some(instance) = root.entry.instantiating(root.row)
        {
            return &root.cohort.handles()[root.entry.member_range(instance)];
        }
        &[]
    }

    /// Whether walking a scope is less work than testing each object that has the name.
    fn is_small(&self, name: &str, root: ObjectHandle, members: usize) -> bool {
        let Some(candidates) = self.count_named(name) else {
            return true;
        };
        let Some(mut budget) = candidates.checked_sub(members) else {
            return false;
        };
        let walk = self.host.each_in_subtree(root, &mut |_| {
            if budget == 0 {
                return ControlFlow::Break(());
            }
            budget -= 1;
            ControlFlow::Continue(())
        });
        walk.is_continue()
    }
}

impl<H: View> Hierarchy for Live<'_, H> {
    type Id = ObjectHandle;

    fn parent(&self, id: ObjectHandle) -> Option<ObjectHandle> {
        self.host.parent(id)
    }

    fn is_named(&self, id: ObjectHandle, name: &str) -> bool {
        *self.host.name(id) == *name
    }

    fn by_key(&self, key: &str) -> Option<ObjectHandle> {
        self.objects()
            .with_key(key)
            .filter(|&object| self.contains(object))
    }

    fn is_part(&self, id: ObjectHandle) -> bool {
        self.objects()
            .details(id)
            .is_some_and(|details| details.part)
    }

    fn is_instantiator(&self, id: ObjectHandle) -> bool {
        self.objects()
            .row_of(id)
            .is_some_and(|own| own.entry.instantiating(own.row).is_some())
    }

    fn instantiator(&self, id: ObjectHandle) -> Option<ObjectHandle> {
        let member = self.objects().row_of(id)?;
        let entry = member.entry;
        // If an instantiator was despawned, that of the instance around it stands in.
        entry
            .instances_from(entry.member_of(member.row))
            .filter_map(|instance| entry.instance(instance).row)
            .map(|row| member.cohort.handles()[row.place()])
            .find(|&root| self.contains(root))
    }

    fn rank(&self, id: ObjectHandle) -> u64 {
        if let Some(parent) = self.host.parent(id) {
            return self.host.sibling_rank(id, parent);
        }
        match self.objects().details(id) {
            Some(details) => details.order,
            None => FIRST_FOREIGN_RANK + u64::from(id.index),
        }
    }

    fn position(&self, id: ObjectHandle) -> DVec3 {
        self.pose(id).position()
    }

    fn is_local(&self, id: ObjectHandle) -> bool {
        let player = self.host.ledger().viewpoint.local_player;
        player.is_some() && self.owner(id) == player
    }

    fn has_several_scenes(&self) -> bool {
        self.host.ledger().scenes.all().len() > 1
    }

    fn share_scene(&self, a: ObjectHandle, b: ObjectHandle) -> bool {
        let scene = |object| self.top_details(object)?.scene;
        self.are_together(scene(a), scene(b))
    }

    fn each_named(
        &self,
        name: &str,
        scope: Scope<ObjectHandle>,
        visit: Visitor<'_, ObjectHandle>,
    ) -> ControlFlow<()> {
        let (root, members) = match scope {
            Scope::Everywhere => return self.each_named_anywhere(name, visit),
            Scope::Subtree(root) => (root, &[][..]),
            Scope::Instance(root) => (root, self.possible_members(root)),
        };
        if !self.is_small(name, root, members.len()) {
            return self.each_named_anywhere(name, &mut |id| {
                if self.is_within(id, scope) {
                    visit(id)?;
                }
                ControlFlow::Continue(())
            });
        }
        self.host.each_in_subtree(root, &mut |id| {
            if self.is_named(id, name) {
                visit(id)?;
            }
            ControlFlow::Continue(())
        })?;
        // What is left of an instance is the members that have left its subtree.
        for &id in members {
            if self.contains(id)
                && self.is_named(id, name)
                && self.is_member(id, root)
                && !self.is_within(id, Scope::Subtree(root))
            {
                visit(id)?;
            }
        }
        ControlFlow::Continue(())
    }
}
