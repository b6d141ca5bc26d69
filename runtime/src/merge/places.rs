//! Gives objects the parents, the scenes and the transforms that the arriving side has changed.

use scenebake_core::format::Aspects;
use scenebake_core::index::Row;
use scenebake_core::rules::{Hierarchy, Scope};
use scenebake_core::transform::Pose;

use super::report::loss_of;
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

pub(super) fn merge_places<H: Host>(
    stage: &mut Stage<H>,
    incoming: &Incoming<'_>,
    report: &mut Report,
) {
    let mut pending = Vec::new();
    for (row, _, mut aspects) in incoming.rows() {
        if incoming.plan.is_new(row) {
            if incoming.plan.new_parent(row).is_some() {
                continue;
            }
            let parent = incoming.plan.site(row).parent;
            let has_lost_parent = parent.map_or((incoming.frame)(row).is_some(), |parent| {
                !stage.contains(parent)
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
            if !stage.contains(object) {
                continue;
            }
            let place = place_of(stage, incoming, row);
            let moves = aspects.has(Aspects::PARENT) && stage.parent(object) != place.parent;
            if moves
                && !is_stuck
                && place
                    .parent
                    .is_some_and(|parent| is_below(stage, parent, object))
            {
                waiting.push((row, aspects));
            } else if !merge_place(stage, incoming, row, aspects, &place, report) {
                elsewhere.push((object, aspects, place));
            }
        }
        is_stuck = waiting.len() == pending.len();
        pending = waiting;
    }

    elsewhere.sort_by_cached_key(|&(object, ..)| {
        stage.contains(object).then(|| stage.live().depth(object))
    });
    for (object, aspects, place) in elsewhere {
        let frame = stage
            .live()
            .frame(place.parent.and_then(|parent| stage.existing(parent)));
        let local = local_to(
            stage,
            object,
            stage.parent(object),
            frame * place.pose(),
            report,
        );
        merge_transform(stage, object, aspects, local);
    }
}

/// Returns false if the object has another parent than `place`, and still needs its transform.
fn merge_place<H: Host>(
    stage: &mut Stage<H>,
    incoming: &Incoming<'_>,
    row: Row,
    mut aspects: Aspects,
    place: &Place,
    report: &mut Report,
) -> bool {
    let object = incoming.plan.handle(row);
    if aspects.has(Aspects::PARENT) {
        // Under another ancestor, no part of its transform means what it did.
        aspects |= Aspects::TRANSFORM.only_if(place.gap.is_some() && incoming.side != Side::Source);
        merge_parent(stage, incoming, row, aspects, place.parent, report);
    }
    merge_scene(stage, incoming, row, aspects, report);
    if incoming.side == Side::Whole && !aspects.has(Aspects::PARENT) {
        // The changes that follow say which parent this is relative to.
        merge_transform(stage, object, aspects, place.transform);
        return true;
    }
    if stage.parent(object) != place.parent {
        return !aspects.has(Aspects::TRANSFORM);
    }
    merge_transform(stage, object, aspects, place.local());
    true
}

fn place_of<H: Host>(stage: &Stage<H>, incoming: &Incoming<'_>, row: Row) -> Place {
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
            .and_then(|parent| stage.existing(parent));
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

fn merge_parent<H: Host>(
    stage: &mut Stage<H>,
    incoming: &Incoming<'_>,
    row: Row,
    aspects: Aspects,
    parent: Option<ObjectHandle>,
    report: &mut Report,
) {
    let object = incoming.plan.handle(row);
    if stage.parent(object) != parent {
        if parent.is_some_and(|parent| is_below(stage, parent, object)) {
            untangle(stage, incoming, row, report);
        }
        if parent.is_some_and(|parent| !stage.contains(parent) || is_below(stage, parent, object)) {
            report.losses.push(loss_of(
                stage,
                object,
                "it cannot go under its parent, which is below it",
            ));
            return;
        }
        // The source has regrouped it without moving it.
        if incoming.side == Side::Source && !aspects.has(Aspects::TRANSFORM) {
            move_in_place(stage, object, parent, report);
        } else {
            move_under(stage, object, parent);
        }
    }

    if parent.is_none()
        && let Some(top) = incoming.plan.entry().lineage(row).last()
        && let Some(scene) = (incoming.scene)(top)
        && stage.scene_of(object) != Some(scene)
        && let Ok(details) = stage.edit(object)
    {
        details.scene = Some(scene);
    }
}

fn is_below<H: Host>(stage: &Stage<H>, object: ObjectHandle, root: ObjectHandle) -> bool {
    stage.contains(object) && stage.live().is_within(object, Scope::Subtree(root))
}

/// Takes out from below a row's object its arriving ancestors, which the other side put there.
fn untangle<H: Host>(stage: &mut Stage<H>, incoming: &Incoming<'_>, row: Row, report: &mut Report) {
    let plan = incoming.plan;
    let ancestors: Vec<_> = plan.entry().lineage(row).skip(1).collect();
    for ancestor in ancestors.into_iter().rev() {
        let object = plan.handle(ancestor);
        let place = place_of(stage, incoming, ancestor);
        let is_free = place
            .parent
            .is_none_or(|parent| !is_below(stage, parent, object));
        if is_free && is_below(stage, object, plan.handle(row)) {
            let problem = "it was put under an object that now goes under it";
            report
                .losses
                .push(loss_of(stage, object, problem).of("", "parent"));
            if incoming.side == Side::Whole {
                // Its transform is that of the state, whatever its parent is on the way there.
                move_under(stage, object, place.parent);
            } else {
                move_in_place(stage, object, place.parent, report);
            }
        }
    }
}

/// Only a top-level object has a scene of its own, or is persistent.
fn merge_scene<H: Host>(
    stage: &mut Stage<H>,
    incoming: &Incoming<'_>,
    row: Row,
    aspects: Aspects,
    report: &mut Report,
) {
    let plan = incoming.plan;
    let object = plan.handle(row);
    let is_top_there = plan.site(row).parent.is_none();
    let changes_scene = is_top_there && aspects.has(Aspects::SCENE);
    let is_persistent = stage.is_persistent(object);
    if stage.parent(object).is_some() {
        let becomes_persistent = is_top_there && is_persistent && aspects.has(Aspects::PERSISTENT);
        if becomes_persistent || (changes_scene && stage.scene_of(object) != (incoming.scene)(row))
        {
            move_in_place(stage, object, None, report);
        } else if is_persistent
            && incoming.side != Side::Whole
            && let Ok(details) = stage.edit(object)
        {
            details.persistent = false;
            let problem = "it has a parent now, and so is no longer persistent";
            report
                .losses
                .push(loss_of(stage, object, problem).of("", "persistent"));
        }
    }

    let scene = (incoming.scene)(row);
    if changes_scene
        && stage.scene_of(object) != scene
        && let Ok(details) = stage.edit(object)
    {
        details.scene = scene;
    }
}

fn merge_transform<H: Host>(
    stage: &mut Stage<H>,
    object: ObjectHandle,
    aspects: Aspects,
    arriving: Transform,
) {
    let Some(current) = stage.transform(object) else {
        return;
    };
    let merged = with_parts_of(current, aspects, arriving);
    if merged != current {
        stage.host.set_transform(object, merged);
    }
}

/// Makes an object the last child of `parent`, which is not below it, or a top-level one.
fn move_under<H: Host>(stage: &mut Stage<H>, object: ObjectHandle, parent: Option<ObjectHandle>) {
    if parent.is_none() {
        // It fails only if a hook has despawned the object.
        let _ = stage.detach(object);
    } else if stage.contains(object) {
        stage.host.set_parent(object, parent);
    }
}

/// Like [`move_under`](Stage::move_under), and it stays where it is in the world.
pub(super) fn move_in_place<H: Host>(
    stage: &mut Stage<H>,
    object: ObjectHandle,
    parent: Option<ObjectHandle>,
    report: &mut Report,
) {
    if stage.contains(object) {
        let local = local_to(stage, object, parent, stage.live().pose(object), report);
        move_under(stage, object, parent);
        merge_transform(stage, object, Aspects::TRANSFORM, local);
    }
}

/// The transform that comes nearest to giving a child of `parent` a pose in the world.
fn local_to<H: Host>(
    stage: &Stage<H>,
    object: ObjectHandle,
    parent: Option<ObjectHandle>,
    pose: Pose,
    report: &mut Report,
) -> Transform {
    let local = pose.relative_to(stage.live().frame(parent));
    local.and_then(|local| local.exact()).unwrap_or_else(|| {
        let problem = "the scale of its parent does not let it keep its pose in the world";
        report.losses.push(loss_of(stage, object, problem));
        local.unwrap_or(pose).approximate()
    })
}
