//! Gives objects the parents, the scenes and the transforms that the arriving side has changed.

use scenebake_core::format::Aspects;
use scenebake_core::index::Row;
use scenebake_core::rules::{Hierarchy, Scope};
use scenebake_core::transform::Pose;

use super::{Incoming, Side};
use crate::{Host, ObjectHandle, Report, Stage, Transform};

/// Where the arriving side has an object, in terms of what exists.
struct Place {
    /// Its nearest ancestor there that is alive.
    parent: Option<ObjectHandle>,
    /// Its own parent as seen from that one, if they are not the same.
    gap: Option<Pose>,
    transform: Transform,
}

impl Place {
    fn pose(&self) -> Pose {
        self.gap.unwrap_or(Pose::IDENTITY) * Pose::from(self.transform)
    }

    fn local(&self) -> Transform {
        self.gap
            .map_or(self.transform, |_| self.pose().approximate())
    }
}

/// A transform with some parts of another.
pub(crate) fn with_parts_of(
    mut transform: Transform,
    parts: Aspects,
    other: Transform,
) -> Transform {
    if parts.has(Aspects::POSITION) {
        transform.position = other.position;
    }
    if parts.has(Aspects::ROTATION) {
        transform.rotation = other.rotation;
    }
    if parts.has(Aspects::SCALE) {
        transform.scale = other.scale;
    }
    transform
}

impl<H: Host> Stage<H> {
    pub(super) fn merge_places(&mut self, incoming: &Incoming<'_>, report: &mut Report) {
        let mut pending = Vec::new();
        for (row, _, mut aspects) in incoming.rows() {
            if incoming.plan.is_new(row) {
                let parent = incoming.plan.site(row).parent;
                let has_lost_parent = parent.map_or((incoming.frame)(row).is_some(), |parent| {
                    !self.contains(parent)
                });
                aspects = (Aspects::PARENT | Aspects::TRANSFORM).only_if(has_lost_parent);
            }
            if aspects != Aspects::NONE {
                pending.push((row, aspects));
            }
        }

        // These have another parent here, which may yet move.
        let mut elsewhere = Vec::new();
        // An object whose parent is below it waits, as a later one may take that parent away.
        let mut is_stuck = false;
        while !pending.is_empty() {
            let mut waiting = Vec::new();
            for &(row, aspects) in &pending {
                let object = incoming.plan.handle(row);
                if !self.contains(object) {
                    continue;
                }
                let place = self.place_of(incoming, row);
                let moves = aspects.has(Aspects::PARENT) && self.parent(object) != place.parent;
                if moves
                    && !is_stuck
                    && place
                        .parent
                        .is_some_and(|parent| self.is_below(parent, object))
                {
                    waiting.push((row, aspects));
                } else if !self.merge_place(incoming, row, aspects, &place, report) {
                    elsewhere.push((object, aspects, place));
                }
            }
            is_stuck = waiting.len() == pending.len();
            pending = waiting;
        }

        elsewhere.sort_by_cached_key(|&(object, ..)| {
            self.contains(object).then(|| self.live().depth(object))
        });
        for (object, aspects, place) in elsewhere {
            let frame = self
                .live()
                .frame(place.parent.and_then(|parent| self.existing(parent)));
            let local = self.local_to(object, self.parent(object), frame * place.pose(), report);
            self.merge_transform(object, aspects, local);
        }
    }

    /// Returns false if the object has another parent than `place`, and still needs its transform.
    fn merge_place(
        &mut self,
        incoming: &Incoming<'_>,
        row: Row,
        mut aspects: Aspects,
        place: &Place,
        report: &mut Report,
    ) -> bool {
        let object = incoming.plan.handle(row);
        if aspects.has(Aspects::PARENT) {
            // Under another ancestor, no part of its transform means what it did.
            aspects |=
                Aspects::TRANSFORM.only_if(place.gap.is_some() && incoming.side != Side::Source);
            self.merge_parent(incoming, row, aspects, place.parent, report);
        }
        self.merge_scene(incoming, row, aspects, report);
        if incoming.side == Side::Whole && !aspects.has(Aspects::PARENT) {
            // The changes that follow say which parent this is relative to.
            self.merge_transform(object, aspects, place.transform);
            return true;
        }
        if self.parent(object) != place.parent {
            return !aspects.has(Aspects::TRANSFORM);
        }
        self.merge_transform(object, aspects, place.local());
        true
    }

    fn place_of(&self, incoming: &Incoming<'_>, row: Row) -> Place {
        let plan = incoming.plan;
        let mut place = Place {
            parent: None,
            gap: None,
            transform: plan.site(row).transform,
        };
        for step in plan.entry().lineage(row) {
            place.parent = plan
                .site(step)
                .parent
                .and_then(|parent| self.existing(parent));
            if place.parent.is_some() {
                break;
            }
            let missing = match plan.entry().parent(step) {
                Some(parent) => Some(plan.site(parent).transform),
                None => (incoming.frame)(step),
            };
            if let Some(missing) = missing {
                place.gap = Some(Pose::from(missing) * place.gap.unwrap_or(Pose::IDENTITY));
            }
        }
        place
    }

    fn merge_parent(
        &mut self,
        incoming: &Incoming<'_>,
        row: Row,
        aspects: Aspects,
        parent: Option<ObjectHandle>,
        report: &mut Report,
    ) {
        let object = incoming.plan.handle(row);
        if self.parent(object) != parent {
            if parent.is_some_and(|parent| self.is_below(parent, object)) {
                self.untangle(incoming, row, report);
            }
            if parent.is_some_and(|parent| !self.contains(parent) || self.is_below(parent, object))
            {
                report
                    .losses
                    .push(self.loss(object, "it cannot go under its parent, which is below it"));
                return;
            }
            // The source has regrouped it without moving it.
            if incoming.side == Side::Source && !aspects.has(Aspects::TRANSFORM) {
                self.move_in_place(object, parent, report);
            } else {
                self.move_under(object, parent);
            }
        }

        if parent.is_none()
            && let Some(top) = incoming.plan.entry().lineage(row).last()
            && let Some(scene) = (incoming.scene)(top)
            && self.scene_of(object) != Some(scene)
            && let Ok(details) = self.edit(object)
        {
            details.scene = Some(scene);
        }
    }

    fn is_below(&self, object: ObjectHandle, root: ObjectHandle) -> bool {
        self.contains(object) && self.live().is_within(object, Scope::Subtree(root))
    }

    /// Takes out from below a row's object its arriving ancestors, which the other side put there.
    fn untangle(&mut self, incoming: &Incoming<'_>, row: Row, report: &mut Report) {
        let plan = incoming.plan;
        let ancestors: Vec<_> = plan.entry().lineage(row).skip(1).collect();
        for ancestor in ancestors.into_iter().rev() {
            let object = plan.handle(ancestor);
            let place = self.place_of(incoming, ancestor);
            let is_free = place
                .parent
                .is_none_or(|parent| !self.is_below(parent, object));
            if is_free && self.is_below(object, plan.handle(row)) {
                let problem = "it was put under an object that now goes under it";
                report
                    .losses
                    .push(self.loss(object, problem).of("", "parent"));
                if incoming.side == Side::Whole {
                    // Its transform is that of the state, whatever its parent is on the way there.
                    self.move_under(object, place.parent);
                } else {
                    self.move_in_place(object, place.parent, report);
                }
            }
        }
    }

    /// Only a top-level object has a scene of its own, or is persistent.
    fn merge_scene(
        &mut self,
        incoming: &Incoming<'_>,
        row: Row,
        aspects: Aspects,
        report: &mut Report,
    ) {
        let plan = incoming.plan;
        let object = plan.handle(row);
        let is_top_there = plan.site(row).parent.is_none();
        let changes_scene = is_top_there && aspects.has(Aspects::SCENE);
        let is_persistent = self.is_persistent(object);
        if self.parent(object).is_some() {
            let becomes_persistent =
                is_top_there && is_persistent && aspects.has(Aspects::PERSISTENT);
            if becomes_persistent
                || (changes_scene && self.scene_of(object) != (incoming.scene)(row))
            {
                self.move_in_place(object, None, report);
            } else if is_persistent && let Ok(details) = self.edit(object) {
                details.persistent = false;
                let problem = "it has a parent now, and so is no longer persistent";
                report
                    .losses
                    .push(self.loss(object, problem).of("", "persistent"));
            }
        }

        let scene = (incoming.scene)(row);
        if changes_scene
            && self.scene_of(object) != scene
            && let Ok(details) = self.edit(object)
        {
            details.scene = scene;
        }
    }

    fn merge_transform(&mut self, object: ObjectHandle, aspects: Aspects, arriving: Transform) {
        let Some(current) = self.transform(object) else {
            return;
        };
        let merged = with_parts_of(current, aspects, arriving);
        if merged != current {
            self.host.set_transform(object, merged);
        }
    }

    /// Makes an object the last child of `parent`, which is not below it, or a top-level one.
    fn move_under(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) {
        if parent.is_none() {
            // It fails only if a hook has despawned the object.
            let _ = self.detach(object);
        } else if self.contains(object) {
            self.host.set_parent(object, parent);
        }
    }

    /// Like [`move_under`](Self::move_under), and it stays where it is in the world.
    pub(super) fn move_in_place(
        &mut self,
        object: ObjectHandle,
        parent: Option<ObjectHandle>,
        report: &mut Report,
    ) {
        if self.contains(object) {
            let local = self.local_to(object, parent, self.live().pose(object), report);
            self.move_under(object, parent);
            self.merge_transform(object, Aspects::TRANSFORM, local);
        }
    }

    /// The transform that comes nearest to giving a child of `parent` a pose in the world.
    fn local_to(
        &self,
        object: ObjectHandle,
        parent: Option<ObjectHandle>,
        pose: Pose,
        report: &mut Report,
    ) -> Transform {
        let local = pose.relative_to(self.live().frame(parent));
        local.and_then(|local| local.exact()).unwrap_or_else(|| {
            let problem = "the scale of its parent does not let it keep its pose in the world";
            report.losses.push(self.loss(object, problem));
            local.unwrap_or(pose).approximate()
        })
    }
}
