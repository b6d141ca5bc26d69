//! Brings the ledger up to date with a restore, before any hook can look.

use foldhash::HashSet;
use scenebake_core::format::{Aspects, Scope};
use scenebake_core::index::{InstanceIndex, Row};

use super::matching::Matching;
use crate::merge;
use crate::spawn::Plan;
use crate::state::{CohortIndex, set_property};
use crate::{Host, ObjectHandle, Stage};

/// The last of the plans is the snapshot's own. `aspects` is by plan and row.
pub(super) fn restore<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    plans: &[Plan],
    aspects: &[Vec<Aspects>],
) {
    let (plan, sources) = plans.split_last().expect("a snapshot has a plan");
    for (source, resets) in sources.iter().zip(aspects) {
        restore_source(stage, matching, source, resets);
    }

    merge::merge_records(stage, plan, &aspects[sources.len()]);
    for row in plan.rows() {
        let object = plan.handle(row);
        // An engine may make the new ones later.
        if matching.is_ignored(row) || !(plan.is_new(row) || stage.contains(object)) {
            continue;
        }
        let saved = matching.saved(row);
        if !plan.is_new(row) || saved.owner.is_some() || saved.prefab_type.is_some() {
            set_game_fields(stage, object, saved.owner, saved.prefab_type.as_deref());
        }
        let is_new_top = plan.is_new(row) && plan.entry().parent(row).is_none();
        if is_new_top && matching.scene(saved.scene) != plan.provenance().scene {
            stage.ledger_mut().details_mut(object).scene = matching.scene(saved.scene);
        }
    }
    if !plan.is_all_new() {
        restore_instances(stage, matching, plan);
    }
}

fn restore_source<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    plan: &Plan,
    resets: &[Aspects],
) {
    merge::merge_records(stage, plan, resets);
    let is_reset = |row: Row| resets[row.place()] != Aspects::NONE;
    let mut rows = merge::surviving_rows(stage, plan);
    for &row in rows.iter().filter(|&&row| is_reset(row)) {
        set_game_fields(stage, plan.handle(row), None, None);
    }
    // What an earlier plan has made stays with that.
    rows.retain(|&row| matching.matched.contains(&plan.handle(row)));
    merge::join_cohort(stage, plan, &rows, &|row| {
        (!is_reset(row)).then_some((plan, row))
    });
}

/// Sets the fields that no source has. Most objects have neither, and need no record of edits.
fn set_game_fields<H: Host>(
    stage: &mut Stage<H>,
    object: ObjectHandle,
    owner: Option<u32>,
    prefab_type: Option<&str>,
) {
    if stage.contains(object) {
        stage.host.spare(object);
    }
    let details = stage
        .ledger()
        .objects
        .details(object)
        .expect("it has a record");
    if details.owner != owner || details.prefab_type != prefab_type {
        let details = stage.ledger_mut().details_mut(object);
        details.owner = owner;
        details.prefab_type = prefab_type.map(Into::into);
    }
}

/// Moves objects that exist to the snapshot's cohort where that is called for, and gives the
/// instances that stay in theirs the saved properties.
fn restore_instances<H: Host>(stage: &mut Stage<H>, matching: &Matching<'_>, plan: &Plan) {
    let entry = plan.entry();
    let outermost = |row| {
        entry
            .instances_from(entry.instantiating(row).or(entry.member_of(row)))
            .last()
    };
    let mut rows = merge::surviving_rows(stage, plan);
    rows.retain(|&row| !matching.is_ignored(row));

    // An instance with a member that is made again moves as a whole. So does what an earlier load
    // made again, or each quick load would keep another copy of its save.
    let has_new = plan.new_rows().next().is_some();
    let is_wasteful = |row: Row| {
        let member = stage.ledger().objects.row_of(plan.handle(row));
        let is_all_there = matching.snapshot.head.scope == Scope::World
            || member.is_some_and(|member| member.entry.member_of(member.row).is_none());
        has_new && is_all_there && member.is_some_and(|member| member.cohort.is_wasteful())
    };
    let anchors = plan
        .new_rows()
        .chain(rows.iter().copied().filter(|&row| is_wasteful(row)));
    let remade: HashSet<_> = anchors.filter_map(outermost).collect();
    let moves = |&row: &Row| {
        matching.changes(row).is_none()
            && (is_wasteful(row)
                || outermost(row).is_some_and(|instance| remade.contains(&instance)))
    };
    let moving: Vec<_> = rows.iter().copied().filter(moves).collect();
    merge::join_cohort(stage, plan, &moving, &|_| None);

    for row in rows {
        if let Some(instance) = entry.instantiating(row) {
            restore_properties(stage, plan.handle(row), plan.cohort(), instance);
        }
    }
}

/// Gives the properties of an instance in the save's cohort to one that did not move to that cohort.
fn restore_properties<H: Host>(
    stage: &mut Stage<H>,
    instantiator: ObjectHandle,
    cohort: CohortIndex,
    instance: InstanceIndex,
) {
    let id = match stage.instantiating(instantiator) {
        Some(live) if live.id().cohort != cohort => live.id(),
        _ => return,
    };
    let objects = &mut stage.ledger_mut().objects;
    let Some(saved) = objects.instances_mut(cohort).properties(instance).cloned() else {
        return;
    };
    // Parameters that the prefab has gained since keep their values; other properties are as they
    // were saved.
    objects.instances_mut(id.cohort).reset_properties(id.index);
    let live = stage.instantiating(instantiator);
    let mut properties = live
        .and_then(|live| live.properties().ok())
        .unwrap_or_default();
    for (name, value) in saved {
        set_property(&mut properties, &name, value);
    }
    let instances = stage.ledger_mut().objects.instances_mut(id.cohort);
    instances.set_properties(id.index, properties);
}
