//! Finds what a new bake has changed of each object, and merges that into the world.

use std::collections::BTreeMap;

use foldhash::HashSet;
use scenebake_core::format::Aspects;
use scenebake_core::index::Row;
use scenebake_core::sorting;
use scenebake_core::transform::Pose;

use super::plans::{Descent, Edit, Plans};
use crate::merge;
use crate::merge::{
    Baseline, Incoming, OVERWRITTEN, OwnFields, SHIFTED, Side, displaced, redirected,
};
use crate::pack::Listed;
use crate::spawn;
use crate::spawn::Plan;
use crate::state::CohortIndex;
use crate::{Host, ObjectHandle, Report, Stage};

/// By new row: what the source has changed. What that undoes of the game's is reported.
pub(super) fn source_changes<H: Host>(
    stage: &Stage<H>,
    baselines: &[Baseline],
    edit: &Edit,
    plan: &Plan,
    new: Listed<'_>,
    report: &mut Report,
) -> Vec<Aspects> {
    let mut changes = vec![Aspects::NONE; plan.row_count()];
    let is_same_tree = matches!(edit.descent, Descent::SameTree(..));
    let root = plan.provenance().root_guid;
    // By parent: its children, each with its old row if it had that parent then.
    let mut families = BTreeMap::<Option<Row>, (Vec<Row>, Vec<Option<Row>>)>::new();
    for row in edit.edited_rows() {
        let (parent, old) = (plan.entry().parent(row), edit.old_row(row));
        let has_stayed = is_same_tree
            || old.is_some_and(|(baseline, old)| {
                let entry = baselines[baseline].entry();
                entry.parent(old).map(|was| entry.guid(was, root))
                    == parent.map(|parent| plan.entry().guid(parent, root))
            });
        let is_from_elsewhere = old.is_some_and(|(baseline, _)| Some(baseline) != edit.baseline);
        if !is_same_tree {
            let (rows, places) = families.entry(parent).or_default();
            rows.push(row);
            places.push(
                old.filter(|_| has_stayed && !(is_from_elsewhere && parent.is_none()))
                    .map(|(_, old)| old),
            );
        }
        let (Some((baseline, old)), Some(object)) = (old, stage.existing(plan.handle(row))) else {
            continue;
        };

        let before = &*baselines[baseline];
        let is_in_old_scene = || {
            stage.parent(object).is_none() && stage.scene_of(object) == before.provenance().scene
        };
        changes[row.place()] = row_changes(stage, (before, old), (plan, row), !has_stayed, report)
            | Aspects::SCENE.only_if(is_from_elsewhere && is_in_old_scene());
        let is_in_place = is_same_tree
            && before.entry().header(old).transform == plan.entry().header(row).transform;
        if !is_in_place
            && plan
                .entry()
                .may_have_shifted(new.pack.file(), row, before.entry().likeness(old))
        {
            report.losses.push(merge::loss_of(stage, object, SHIFTED));
        }
    }
    report_overwritten_properties(stage, baselines, edit, plan, report);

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

fn report_overwritten_properties<H: Host>(
    stage: &Stage<H>,
    baselines: &[Baseline],
    edit: &Edit,
    plan: &Plan,
    report: &mut Report,
) {
    // In a cohort that stays, the instances that the game has written to are known.
    let cohort = edit
        .cohort
        .and_then(|cohort| stage.ledger().objects.cohorts().get(cohort));
    let mut rows: Vec<_> = match cohort {
        Some(cohort) => cohort
            .instances()
            .changed()
            .filter_map(|instance| plan.entry().instance(instance).row)
            .collect(),
        None => plan
            .entry()
            .tables
            .instances
            .iter()
            .filter_map(|instance| instance.row)
            .collect(),
    };
    sorting::ascending(&mut rows);
    for row in rows {
        if let (Some((baseline, old)), Some(object)) =
            (edit.old_row(row), stage.existing(plan.handle(row)))
        {
            for name in merge::overwritten_properties(stage, (&baselines[baseline], old), plan, row)
            {
                report
                    .losses
                    .push(merge::loss_of(stage, object, OVERWRITTEN).of("", &name));
            }
        }
    }
}

/// The one cohort that has all the objects of a plan by the same rows, if there is one.
pub(super) fn only_cohort<H: Host>(stage: &Stage<H>, plan: &Plan) -> Option<CohortIndex> {
    let objects = &stage.ledger().objects;
    let first = plan
        .handles()
        .iter()
        .find_map(|&object| objects.row_of(object))?;
    let is_ours = |(row, &object): (Row, &ObjectHandle)| {
        objects.is_row(object, first.cohort_index, row) || !stage.contains(object)
    };
    let is_of_source = first.cohort.provenance().source.is_some()
        && first.cohort.handles().len() == plan.row_count();
    (is_of_source && plan.rows().zip(plan.handles()).all(is_ours)).then_some(first.cohort_index)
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

    let is_restacked = !is_regrouped && new_rank(stage, (before, old), (plan, row)).is_some();
    by_source = by_source.without(Aspects::POSITION.only_if(is_restacked));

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

/// An object's new z, if the source has changed only its rank in the order of drawing, and the game
/// has left that alone. A level ranks a layer's objects from 0 to 1, so one more object changes the
/// z of the others, and that must not send the player back to the start.
fn new_rank<H: Host>(
    stage: &Stage<H>,
    (before, old): (&Plan, Row),
    (plan, row): (&Plan, Row),
) -> Option<f32> {
    let was = before.site(old).transform.position;
    let is = plan.site(row).transform.position;
    let are_ranks = [was.z, is.z].iter().all(|z| (0.0..1.0).contains(z));
    if was.z == is.z || was.truncate() != is.truncate() || !are_ranks {
        return None;
    }
    let object = plan.handle(row);
    let is_untouched = stage.parent(object) == before.parent_handle(old)
        && stage.transform(object)?.position.z == was.z;
    is_untouched.then_some(is.z)
}

/// Commits the new plans, and gives the objects that stay what their sources have changed.
pub(super) fn follow_source<H: Host>(
    stage: &mut Stage<H>,
    plans: &mut Plans,
    leaving: &HashSet<ObjectHandle>,
    report: &mut Report,
) {
    let Plans {
        baselines,
        new,
        edits,
        ..
    } = plans;
    spawn::commit_plans(stage, new, |stage, plans| {
        for (edit, plan) in edits.iter().zip(plans) {
            merge::merge_records(stage, plan, &edit.aspects);
            if let (Some(cohort), Some(baseline)) = (edit.cohort, edit.baseline) {
                merge::renew_cohort(stage, cohort, &baselines[baseline], plan);
                continue;
            }
            let old_row = |row| {
                edit.old_row(row)
                    .map(|(baseline, old)| (&*baselines[baseline], old))
            };
            merge::join_cohort(stage, plan, &merge::surviving_rows(stage, plan), &old_row);
        }
    });

    for (edit, plan) in edits.iter().zip(&*new) {
        let incoming = Incoming {
            plan,
            side: Side::Source,
            aspects: &edit.aspects,
            scene: &|_| plan.provenance().scene,
            frame: &|_| None,
        };
        merge::merge_objects(stage, &[incoming], &Stage::roots, report);
    }
    // Components come after that, so that their hooks see the new hierarchy.
    for (edit, plan) in edits.iter().zip(new) {
        follow_ranks(stage, baselines, edit, plan);
        follow_components(stage, baselines, edit, plan, report);
    }

    // What an engine hangs below an object, such as the parts of a model, is no object.
    let is_object = |stage: &Stage<H>, object| stage.guid(object).is_some();
    merge::merge_removals(stage, leaving, &is_object, report);
}

fn follow_ranks<H: Host>(stage: &mut Stage<H>, baselines: &[Baseline], edit: &Edit, plan: &Plan) {
    for row in edit.edited_rows() {
        if let Some((baseline, old)) = edit.old_row(row)
            && !edit.aspects[row.place()].has(Aspects::PARENT)
            && let Some(z) = new_rank(stage, (&baselines[baseline], old), (plan, row))
            && let Some(mut transform) = stage.transform(plan.handle(row))
        {
            transform.position.z = z;
            stage.host.set_transform(plan.handle(row), transform);
        }
    }
}

fn follow_components<H: Host>(
    stage: &mut Stage<H>,
    baselines: &mut [Baseline],
    edit: &Edit,
    plan: &mut Plan,
    report: &mut Report,
) {
    for row in edit.edited_rows() {
        let (Some((baseline, old)), Some(object)) =
            (edit.old_row(row), stage.existing(plan.handle(row)))
        else {
            continue;
        };
        let mut was = baselines[baseline].take_components(old);
        // That a reference finds its object now is no change of the source's.
        let mut born = |handle| {
            edit.never_made
                .get(&handle)
                .map_or(handle, |&row| plan.handle(row))
        };
        for component in was.iter_mut().filter(|_| !edit.never_made.is_empty()) {
            if let Some(copy) = redirected(&**component, &mut born) {
                *component = copy;
            }
        }
        let steps = merge::steps_following(stage, object, was, plan.take_components(row), report);
        merge::take_steps(stage, object, steps);
    }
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
