//! Finds what a new bake has changed of each object, and merges that into the world.

use std::collections::BTreeMap;

use foldhash::HashSet;
use scenebake_core::format::Aspects;
use scenebake_core::index::Row;
use scenebake_core::transform::Pose;

use super::plans::Before;
use crate::merge;
use crate::merge::{Incoming, OVERWRITTEN, OwnFields, SHIFTED, Side, displaced, redirected};
use crate::pack::Listed;
use crate::spawn;
use crate::spawn::Plan;
use crate::{Host, ObjectHandle, Report, Stage};

/// By new row: what the source has changed. What that undoes of the game's is reported.
pub(super) fn source_changes<H: Host>(
    stage: &Stage<H>,
    before: &Before,
    plan: &Plan,
    new: Listed<'_>,
    report: &mut Report,
) -> Vec<Aspects> {
    let old_entry = before.plan.entry();
    let mut changes = vec![Aspects::NONE; plan.row_count()];
    // Most edits leave the tree as it is, so that nothing can have been reordered.
    let is_same_tree = has_same_tree(before, plan);
    // By parent: its children, each with its old row if it had that parent then.
    let mut families = BTreeMap::<Option<Row>, (Vec<Row>, Vec<Option<Row>>)>::new();
    for (row, &old) in plan.rows().zip(&before.old_rows) {
        let parent = plan.entry().parent(row);
        let root = plan.provenance().root_guid;
        let has_stayed = |old: &Row| {
            let was = old_entry.parent(*old).map(|was| old_entry.guid(was, root));
            was == parent.map(|parent| plan.entry().guid(parent, root))
        };
        let has_stayed = |old: &Row| is_same_tree || has_stayed(old);
        if !is_same_tree {
            let (rows, places) = families.entry(parent).or_default();
            rows.push(row);
            places.push(old.filter(has_stayed));
        }

        if let Some(old) = old
            && let Some(object) = stage.existing(plan.handle(row))
        {
            changes[row.place()] = row_changes(
                stage,
                (&before.plan, old),
                (plan, row),
                !has_stayed(&old),
                report,
            );
            for name in merge::overwritten_properties(stage, (&before.plan, old), plan, row) {
                report
                    .losses
                    .push(merge::loss_of(stage, object, OVERWRITTEN).of("", &name));
            }
            let is_in_place = is_same_tree
                && old_entry.header(old).transform == plan.entry().header(row).transform;
            if !is_in_place
                && plan
                    .entry()
                    .may_have_shifted(new.pack.file(), row, old_entry.kin(old))
            {
                report.losses.push(merge::loss_of(stage, object, SHIFTED));
            }
        }
    }

    for (parent, (rows, places)) in families {
        // The game decides where a spawned prefab stands among the others.
        if parent.is_some() || !plan.is_prefab() {
            for (row, is_displaced) in rows.into_iter().zip(displaced(&places)) {
                changes[row.place()] |= Aspects::ORDER.only_if(is_displaced);
            }
        }
    }
    changes
}

fn row_changes<H: Host>(
    stage: &Stage<H>,
    (before, old): (&Plan, Row),
    (plan, row): (&Plan, Row),
    is_regrouped: bool,
    report: &mut Report,
) -> Aspects {
    let object = plan.handle(row);
    let was = OwnFields::planned(before, old);
    let is = OwnFields::planned(plan, row);
    let mut by_source = was.differences(&is);
    if by_source == Aspects::NONE && !is_regrouped {
        return by_source;
    }

    let parent = stage.parent(object);
    let by_game = was.differences_of(stage, object)
        | Aspects::PARENT.only_if(parent != before.parent_handle(old));
    if is_regrouped {
        let is_only_regrouped = are_close(before.entry().pose(old), plan.entry().pose(row));
        let keeps_its_place =
            is_only_regrouped && by_game.has(Aspects::TRANSFORM | Aspects::PARENT);
        by_source = by_source.without(Aspects::TRANSFORM)
            | Aspects::PARENT
            | Aspects::TRANSFORM.only_if(!keeps_its_place);
    }

    let differs = is.differences_of(stage, object)
        | Aspects::PARENT.only_if(parent != plan.parent_handle(row));
    let conflicts = by_source.shared_with(by_game).shared_with(differs);
    for (aspect, name) in OwnFields::NAMES {
        if conflicts.has(aspect) {
            report
                .losses
                .push(merge::loss_of(stage, object, OVERWRITTEN).of("", name));
        }
    }
    by_source
}

/// Commits the new plans, and gives the objects that stay what their sources have changed.
pub(super) fn follow_source<H: Host>(
    stage: &mut Stage<H>,
    befores: &mut [Before],
    plans: &mut [Plan],
    leaving: &HashSet<ObjectHandle>,
    report: &mut Report,
) {
    spawn::commit_plans(stage, plans, |stage, plans| {
        for (before, plan) in befores.iter().zip(plans) {
            merge::merge_records(stage, plan, &before.aspects);
            let old_row = |row: Row| Some((&*before.plan, before.old_rows[row.place()]?));
            merge::join_cohort(stage, plan, &merge::surviving_rows(stage, plan), &old_row);
        }
    });

    for (before, plan) in befores.iter().zip(&*plans) {
        let incoming = Incoming {
            plan,
            side: Side::Source,
            aspects: &before.aspects,
            scene: &|_| plan.provenance().scene,
            frame: &|_| None,
        };
        merge::merge_objects(stage, &[incoming], report);
    }
    // Components come after that, so that their hooks see the new hierarchy.
    for (before, plan) in befores.iter_mut().zip(plans) {
        let is_retuned = retuned_rows(before, plan);
        for row in merge::surviving_rows(stage, plan) {
            if !is_retuned[row.place()] {
                continue;
            }
            let (Some(old), Some(object)) = (
                before.old_rows[row.place()],
                stage.existing(plan.handle(row)),
            ) else {
                continue;
            };
            let mut was = before.plan.take_components(old);
            if !before.unborn.is_empty() {
                // That a reference finds its object now is no change of the source's.
                let mut born = |handle| {
                    before
                        .unborn
                        .get(&handle)
                        .map_or(handle, |&row| plan.handle(row))
                };
                for component in &mut was {
                    if let Some(copy) = redirected(&**component, &mut born) {
                        *component = copy;
                    }
                }
            }
            let steps =
                merge::steps_following(stage, object, was, plan.take_components(row), report);
            merge::take_steps(stage, object, steps);
        }
    }

    // What an engine hangs below an object, such as the parts of a model, is no object.
    let is_object = |stage: &Stage<H>, object| stage.guid(object).is_some();
    merge::merge_removals(stage, leaving, &is_object, report);
}

/// Whether each row is the object that it was, with the same name and parent.
fn has_same_tree(before: &Before, plan: &Plan) -> bool {
    let (old, new) = (before.plan.entry(), plan.entry());
    let is_same = |row: Row| {
        before.old_rows[row.place()] == Some(row)
            && old.parent(row) == new.parent(row)
            && old.name_of(row) == new.name_of(row)
    };
    old.row_count() == new.row_count() && new.rows().all(is_same)
}

/// By new row: whether its components may differ from those of its old row. Where both plans have
/// the same components in the same places, their columns are compared as they lie.
fn retuned_rows(before: &mut Before, plan: &mut Plan) -> Vec<bool> {
    let (old, new) = (before.plan.entry().clone(), plan.entry().clone());
    let columns = 0..plan.types().len();
    let is_aligned = has_same_tree(before, plan)
        && before.plan.types() == plan.types()
        && columns
            .clone()
            .all(|column| old.holders(column) == new.holders(column));
    let mut is_retuned = vec![!is_aligned; plan.row_count()];
    let has_same_strings = is_aligned && old.tables.strings == new.tables.strings;
    for column in columns.filter(|_| is_aligned) {
        let [was, is] = [&old, &new].map(|entry| &entry.tables.columns[column].values);
        let is_all_in_bytes =
            was.holes.is_empty() && is.holes.is_empty() && plan.types()[column].is_self_contained();
        let has_same_bytes = was.bytes == is.bytes && old.runs(column) == new.runs(column);
        if has_same_strings && is_all_in_bytes && has_same_bytes {
            continue;
        }
        let (was, is) = (before.plan.column(column), plan.column(column));
        for (index, &holder) in new.holders(column).iter().enumerate() {
            let both = was.get(index).zip(is.get(index));
            is_retuned[holder as usize] |= both.is_none_or(|(was, is)| was.differs(is));
        }
    }
    is_retuned
}

/// Whether two poses differ by no more than an editor's rounding.
fn are_close(a: Pose, b: Pose) -> bool {
    const TOLERANCE: f32 = 1e-4;
    let (a, b) = (a.approximate(), b.approximate());
    a.position
        .abs_diff_eq(b.position, TOLERANCE * a.position.length().max(1.0))
        && a.rotation.dot(b.rotation).abs() >= 1.0 - f32::EPSILON * 4.0
        && a.scale.abs_diff_eq(b.scale, TOLERANCE)
}
