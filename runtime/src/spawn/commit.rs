//! The steps that take plans into a world, shared by spawns, saves and hot reload: first all that
//! can fail, then the changes.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use scenebake_core::rules::path::linked_by;
use scopeguard::{ScopeGuard, guard};

use super::{Decoded, Plan, Surroundings, bind_lates, memory};
use crate::state::Ledger;
use crate::{Error, Host, ObjectHandle, Stage, resources};

/// Does the rest of what can fail. After a failure, or a panic in the game's `Default` or
/// `From`, nothing stays reserved.
pub(crate) fn reserve_and_decode<H: Host>(
    stage: &mut Stage<H>,
    plans: &mut [Plan],
    surroundings: Surroundings<'_>,
    ahead: &mut Decoded,
) -> Result<(), Error> {
    admit_all(stage, plans)?;
    for plan in plans.iter_mut().filter(|plan| plan.has_new_rows()) {
        stage.host.reserve(plan, 0..plan.row_count());
    }
    if plans.len() > 1 {
        link(plans);
    }
    let mut reserved = guard((stage, plans), |(stage, plans)| {
        for plan in plans {
            for row in plan.new_rows() {
                stage.host.release(plan.handle(row));
            }
        }
    });
    let (stage, plans) = &mut *reserved;
    bind_and_decode(stage, plans, surroundings, ahead)?;
    ScopeGuard::into_inner(reserved);
    Ok(())
}

pub(super) fn bind_and_decode<H: Host>(
    stage: &mut Stage<H>,
    plans: &mut [Plan],
    surroundings: Surroundings<'_>,
    ahead: &mut Decoded,
) -> Result<(), Error> {
    for entry in plans.iter().map(|plan| &plan.entry) {
        for target in entry
            .tables
            .lates
            .iter()
            .filter_map(|late| linked_by(entry.text(late.text)))
        {
            stage.ledger_mut().awaited.expect(target);
        }
    }
    let lookups = plans.iter().map(|plan| plan.entry.tables.lates.len()).sum();
    stage.with_names_indexed(lookups, |stage| {
        bind_lates(&stage.host, plans, surroundings)
    })?;
    let assets = stage.host.assets();
    // A scene and its layers share the limit. A plan that makes nothing is only compared.
    let mut total = plans
        .iter()
        .filter(|plan| plan.has_new_rows())
        .map(|plan| plan.memory)
        .sum();
    for plan in plans {
        memory::check(plan, total)?;
        let own = std::mem::replace(&mut plan.memory, total);
        plan.decode(ahead, &assets)?;
        let allocated = plan.memory - total;
        (plan.memory, total) = (own + allocated, total + allocated);
    }
    Ok(())
}

pub(super) fn admit_all<H: Host>(stage: &mut Stage<H>, plans: &[Plan]) -> Result<(), Error> {
    for plan in plans {
        admit(stage, plan)?;
    }
    Ok(())
}

/// Asks the engine, once for each entry of a pack, whether it can hold the plan's objects.
fn admit<H: Host>(stage: &mut Stage<H>, plan: &Plan) -> Result<(), Error> {
    let source = plan.provenance.source;
    if source.is_some_and(|source| stage.ledger().scratch.is_admitted(source)) {
        return Ok(());
    }
    let types = plan.types();
    if (1..types.len()).any(|column| types[..column].contains(&types[column])) {
        return Err(Error::damaged("two columns have one type"));
    }
    for layout in &plan.entry.tables.layouts {
        stage
            .host
            .admit(&mut layout.iter().map(|&column| types[column as usize]))?;
    }
    if let Some(source) = source {
        stage.ledger_mut().scratch.note_admitted(source);
    }
    Ok(())
}

/// Commits a spawn. A panic in the game's code can leave an engine's entities half filled, so
/// they go again. `built` is what a stream has built of each plan, or empty.
pub(super) fn commit_or_undo<H: Host>(
    stage: &mut Stage<H>,
    plans: &mut [Plan],
    built: &mut [H::Built],
) {
    // Despawning runs the game's hooks. In a drop guard, another panic of theirs would abort.
    let commit = AssertUnwindSafe(|| insert_and_finish(stage, plans, built, |_, _| {}));
    let Err(panic) = catch_unwind(commit) else {
        return stage.host.spawned(&plans[0]);
    };
    if H::FINISH_FILLS {
        for plan in plans {
            undo(stage, plan);
        }
    }
    resume_unwind(panic)
}

fn undo<H: Host>(stage: &mut Stage<H>, plan: &Plan) {
    for row in plan.new_rows().rev() {
        stage.despawn_if_alive(plan.handle(row));
    }
    if !plan.is_prefab() {
        let loaded = plan.provenance.scene;
        stage.ledger_mut().scenes.remove(loaded.as_slice());
        resources::release_unloaded(stage);
    }
}

/// Inserts decoded plans. `recorded` runs when the ledger knows the objects, and before any
/// hook does. The caller [recycles](Stage::recycle) the plans.
pub(crate) fn commit_plans<H: Host>(
    stage: &mut Stage<H>,
    plans: &mut [Plan],
    recorded: impl FnOnce(&mut Stage<H>, &[Plan]),
) {
    insert_and_finish(stage, plans, &mut [], |stage, plans| {
        // The later plans change these as objects that exist.
        for plan in plans {
            for &(row, _) in &plan.aliases {
                stage.host.make_early(plan.handle(row));
            }
        }
        recorded(stage, plans);
    });
}

fn insert_and_finish<H: Host>(
    stage: &mut Stage<H>,
    plans: &mut [Plan],
    built: &mut [H::Built],
    recorded: impl FnOnce(&mut Stage<H>, &[Plan]),
) {
    let has_placeholders = plans.iter().any(Plan::has_placeholders);
    for number in 0..plans.len() {
        resolve_aliases(plans, number);
        match built.get_mut(number) {
            Some(built) => stage.host.insert_built(&mut plans[number], built),
            None if plans[number].has_new_rows() => stage.host.insert(&mut plans[number]),
            None => {}
        }
    }
    // Placeholders are numbered through all the plans.
    let mut handles = Vec::new();
    if has_placeholders {
        for plan in plans.iter() {
            handles.extend_from_slice(plan.handles());
        }
    }
    let mut map = |handle: ObjectHandle| match handle.placeholder_number() {
        Some(number) if number < handles.len() => handles[number],
        _ => handle,
    };
    for plan in plans.iter_mut() {
        if has_placeholders {
            plan.map_handles(&mut map);
        }
        record_plan(stage, plan);
    }

    // After a panic in a hook, each record needs its object, and the caller recycles nothing.
    let mut finishing = guard((stage, plans), |(stage, plans)| {
        stage.ledger().maker().set(ObjectHandle::DEAD);
        stage.host.make_unfinished();
        for plan in plans {
            let objects = &mut stage.ledger_mut().objects;
            objects.note_finished(plan.cohort());
            objects.leave_cohort(plan.cohort());
        }
    });
    let (stage, plans) = &mut *finishing;
    for plan in plans.iter_mut().filter(|plan| !plan.resources.is_empty()) {
        let mut given = std::mem::take(&mut plan.resources);
        resources::bind(&mut given, |row| plan.handle(row));
        resources::set(
            stage,
            plan.provenance.scene.expect("only a scene has resources"),
            given,
        );
    }
    recorded(stage, plans);
    for (number, plan) in plans.iter_mut().enumerate() {
        match built.get_mut(number) {
            Some(built) => H::finish_built(stage, plan, built, &mut map),
            None if plan.has_new_rows() => H::finish(stage, plan, &mut map),
            None => {}
        }
        stage.ledger_mut().objects.note_finished(plan.cohort());
    }
    ScopeGuard::into_inner(finishing);
}

/// Opens a plan's cohort, and gives its new objects their records and keys.
fn record_plan<H: Host>(stage: &mut Stage<H>, plan: &mut Plan) {
    let Ledger { objects, names, .. } = stage.ledger_mut();
    let cohort = objects.open_cohort(
        plan.entry.clone(),
        plan.provenance,
        plan.handles(),
        plan.fills(),
    );
    plan.cohort = Some(cohort);
    if !plan.is_baked() {
        std::mem::swap(objects.instances_mut(cohort), &mut plan.instances);
    }
    let all = plan.rows().zip(plan.handles().iter().copied());
    if plan.is_all_new() {
        objects.enter(cohort, all);
    } else if plan.has_new_rows() {
        objects.enter(cohort, all.filter(|&(row, _)| plan.is_new(row)));
    }
    for row in plan.newly_keyed() {
        objects.hold_key(plan.handle(row), plan.entry.key_of(row));
    }
    if let Some(names) = names {
        for row in plan.new_rows() {
            names.note(plan.handle(row), plan.name(row));
        }
    }
}

/// Ends a plan: leaves its cohort, if it got one, and keeps its memory for the next.
pub(crate) fn recycle<H: Host>(stage: &mut Stage<H>, plan: Plan) {
    let ledger = stage.ledger_mut();
    if let Some(cohort) = plan.cohort {
        ledger.objects.leave_cohort(cohort);
    }
    ledger.scratch.recycle(plan.buffers);
}

/// Gives the plans the handles that were reserved for each other's objects.
fn link(plans: &mut [Plan]) {
    for number in 0..plans.len() {
        resolve_aliases(plans, number);
        let mut outside = std::mem::take(&mut plans[number].buffers.fills.outside.objects);
        for object in &mut outside {
            *object = Plan::resolve(plans, *object);
        }
        plans[number].buffers.fills.outside.objects = outside;
    }
}

fn resolve_aliases(plans: &mut [Plan], number: usize) {
    for index in 0..plans[number].aliases.len() {
        let (row, placeholder) = plans[number].aliases[index];
        let object = Plan::resolve(plans, placeholder);
        plans[number].set_handle(row, object);
    }
}
