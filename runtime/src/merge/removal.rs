//! A removal never takes along an object that the other side put there.

use foldhash::HashSet;
use scenebake_core::format::Entry;
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::sorting;

use super::places::move_in_place;
use crate::{Host, ObjectHandle, Report, Stage};

/// Whether an object that a source has gained is made, given which of the other rows will exist.
/// One whose parent is gone is, if its scene or its spawn `has_home`. But a new member is only an
/// edit of an instance, and does not bring back one that is gone.
pub(crate) fn has_place(
    entry: &Entry,
    row: Row,
    has_home: bool,
    exists: &dyn Fn(Row) -> bool,
) -> bool {
    entry.parent(row).is_some_and(exists) || has_home_in(entry, row, has_home, exists)
}

/// Whether a row has a place even without its parent.
pub(crate) fn has_home_in(
    entry: &Entry,
    row: Row,
    has_home: bool,
    exists: &dyn Fn(Row) -> bool,
) -> bool {
    let instantiator = entry
        .member_of(row)
        .and_then(|instance| entry.instance(instance).row);
    has_home && instantiator.is_none_or(exists)
}

/// Despawns objects. Those below them that `survives` accepts first move to their nearest
/// ancestors that stay, in place.
pub(crate) fn merge_removals<H: Host>(
    stage: &mut Stage<H>,
    leaving: &HashSet<ObjectHandle>,
    survives: &dyn Fn(&Stage<H>, ObjectHandle) -> bool,
    report: &mut Report,
) {
    let has_leaving_parent = |object| {
        stage
            .parent(object)
            .is_some_and(|parent| leaving.contains(&parent))
    };
    let mut tops: Vec<_> = leaving
        .iter()
        .copied()
        .filter(|&object| stage.contains(object) && !has_leaving_parent(object))
        .collect();
    // Outer ones go first, and hooks run alike in every run.
    sorting::by(&mut tops, |&a, &b| stage.live().scene_order(a, b));

    for top in tops {
        let mut pending = stage.children(top);
        pending.reverse();
        while let Some(object) = pending.pop() {
            if !leaving.contains(&object) && stage.contains(object) && survives(stage, object) {
                move_in_place(stage, object, stage.parent(top), report);
            } else {
                pending.extend(stage.children(object).into_iter().rev());
            }
        }
        stage.despawn_if_alive(top);
    }
}
