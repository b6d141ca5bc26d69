//! Plans each occurrence twice, as the old pack has it and as the new one does, and checks that
//! the change can be made. Nothing in the world changes here.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{Aspects, Entry, Late, Properties};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;

use super::follow::source_changes;
use crate::merge;
use crate::merge::{Baseline, OwnFields, REMOVED, has_place, ranked};
use crate::pack::Listed;
use crate::query::Occurrence;
use crate::spawn;
use crate::spawn::{Decoded, Plan, Surroundings, bind_lates};
use crate::state::Site;
use crate::{Error, Guid, Host, ObjectHandle, Report, Stage};

/// An occurrence as the old pack has it.
pub(super) struct Before {
    pub plan: Baseline,
    /// By new row: the old row with the same GUID.
    pub old_rows: Vec<Option<Row>>,
    /// By new row: what the source has changed.
    pub aspects: Vec<Aspects>,
    /// By dead handle: the new row of each object that both packs have and this world has never had.
    pub unborn: HashMap<ObjectHandle, Row>,
    /// The arguments of its spawn for which the new pack has no parameter.
    pub spare_arguments: Properties,
}

/// The new plan's placeholders start at `first`.
pub(super) fn plan_occurrence<H: Host>(
    stage: &mut Stage<H>,
    occurrence: &Occurrence,
    new: Listed<'_>,
    first: u32,
    report: &mut Report,
) -> Result<(Before, Plan), Error> {
    let mut provenance = occurrence.provenance;
    let root = provenance
        .root_guid
        .and_then(|_| stage.existing(occurrence.handle(occurrence.entry().tables.root)));
    let old = Baseline::of(stage, occurrence, |stage, old| {
        let lenient = Surroundings {
            may_miss: &|_, _| true,
            ..Surroundings::STABLE
        };
        bind_lates(&stage.host, std::slice::from_mut(old), lenient)?;
        if root.is_none() {
            place_as_loaded(stage, old)?;
        }
        Ok(())
    })?;

    if let Some(root) = root {
        provenance.scene = stage.scene_of(root);
    }
    let mut plan = Plan::of_listed(&mut stage.ledger_mut().scratch, new, provenance, first)?;
    let spare = &stage.ledger().saving.spare_arguments;
    let spare = provenance.root_guid.and_then(|root| spare.get(&root));
    let spare_arguments = plan.repeat_arguments(&occurrence.arguments, spare)?;
    let mut old_rows = match_rows(old.entry(), plan.entry(), provenance.root_guid);
    let mut unborn = HashMap::default();
    let saving = &stage.ledger().saving;
    if saving.has_unborn(&occurrence.provenance) {
        for (row, old_row) in plan.rows().zip(&mut old_rows) {
            let guid = plan.entry().guid(row, provenance.root_guid);
            if let Some(old_row) =
                old_row.take_if(|_| saving.is_unborn(&occurrence.provenance, guid))
            {
                unborn.insert(old.handle(old_row), row);
            }
        }
    }
    let has_home = root.is_some() || occurrence.provenance.scene.is_some();
    keep_objects(stage, &mut plan, &old, &old_rows, has_home);
    match root {
        Some(root) => place_beside(stage, &mut plan, root),
        None => place_as_loaded(stage, &mut plan)?,
    }

    let mut before = Before {
        plan: old,
        old_rows,
        aspects: Vec::new(),
        unborn,
        spare_arguments,
    };
    before.aspects = source_changes(stage, &before, &plan, new, report);
    Ok((before, plan))
}

/// Has the new plan make just the rows that were added, and that have a place to go.
fn keep_objects<H: Host>(
    stage: &Stage<H>,
    plan: &mut Plan,
    old: &Plan,
    old_rows: &[Option<Row>],
    has_home: bool,
) {
    for (row, old_row) in plan.rows().zip(old_rows) {
        if let Some(old_row) = *old_row {
            plan.keep(row, old.handle(old_row));
        }
    }
    for row in plan.rows() {
        let exists = |other| plan.is_new(other) || stage.contains(plan.handle(other));
        if plan.is_new(row) && !has_place(plan.entry(), row, has_home, &exists) {
            // The rows that were there before have the lower numbers.
            plan.keep(row, ObjectHandle::gone(old.entry().row_count() + row.get()));
        }
    }
}

/// Places a scene's top objects as its load did.
fn place_as_loaded<H: Host>(stage: &Stage<H>, plan: &mut Plan) -> Result<(), Error> {
    let scene = plan
        .provenance()
        .scene
        .and_then(|scene| stage.ledger().scenes.get(scene));
    match scene.map(|scene| scene.placement) {
        Some(placement) if placement.parent.is_none_or(|parent| stage.contains(parent)) => {
            spawn::place_plan(stage, plan, &placement)
        }
        _ => Ok(()),
    }
}

/// Places a spawned prefab's top objects relative to where its root is now.
fn place_beside<H: Host>(stage: &Stage<H>, plan: &mut Plan, root: ObjectHandle) {
    let live = stage.live();
    let entry = plan.entry().clone();
    let part = stage.parent(root).and_then(|parent| live.part_of(parent));
    for row in entry.tops() {
        let parent = if row == entry.tables.root {
            // A root that one of its members carried has no parent of its own.
            stage
                .parent(root)
                .filter(|&parent| !live.is_member(parent, root))
        } else {
            part
        };
        let relative = entry.pose(row).relative_to(entry.pose(entry.tables.root));
        let local = relative
            .and_then(|relative| (live.pose(root) * relative).relative_to(live.frame(parent)));
        let transform = match local {
            // The game has placed the root, so only what the source changes of it is used.
            Some(local) if row != entry.tables.root => local.approximate(),
            _ => entry.header(row).transform,
        };
        plan.set_site(row, Site { parent, transform });
    }
}

/// The live objects that the new pack no longer has. Those that the game had changed are
/// reported.
pub(super) fn find_leaving<H: Host>(
    stage: &Stage<H>,
    befores: &mut [Before],
    plans: &[Plan],
    report: &mut Report,
) -> HashSet<ObjectHandle> {
    let is_unchanged = |(before, plan): (&Before, &Plan)| before.plan.handles() == plan.handles();
    if befores.iter().zip(plans).all(is_unchanged) {
        return HashSet::default();
    }
    let staying: HashSet<_> = plans.iter().flat_map(Plan::handles).collect();
    let mut leaving = HashSet::default();
    for Before { plan: old, .. } in befores {
        for row in old.rows() {
            let object = old.handle(row);
            if stage.contains(object)
                && !staying.contains(&object)
                && leaving.insert(object)
                && has_changes(stage, old, row)
            {
                report.losses.push(merge::loss_of(stage, object, REMOVED));
            }
        }
    }
    leaving
}

/// Whether the game has changed a row's object. It takes the row's components.
fn has_changes<H: Host>(stage: &Stage<H>, old: &mut Baseline, row: Row) -> bool {
    let object = old.handle(row);
    let fields = OwnFields::planned(old, row).differences_of(stage, object);
    if fields != Aspects::NONE
        || stage.parent(object) != old.parent_handle(row)
        || !merge::written_properties(stage, old, row).is_empty()
    {
        return true;
    }
    let given: std::collections::BTreeMap<_, _> = ranked(old.take_components(row)).collect();
    let Ok(live) = merge::copy_components(stage, object) else {
        return true;
    };
    live.len() != given.len()
        || ranked(live).any(|(rank, live)| {
            given
                .get(&rank)
                .is_none_or(|given| merge::is_changed(stage, object, &**given, &*live))
        })
}

pub(super) fn check_reloaded_keys<H: Host>(
    stage: &Stage<H>,
    befores: &[Before],
    plans: &[Plan],
    leaving: &HashSet<ObjectHandle>,
) -> Result<(), Error> {
    let mut rekeyed = HashMap::default();
    for (before, plan) in befores.iter().zip(plans) {
        for (row, aspects) in plan.rows().zip(&before.aspects) {
            if aspects.has(Aspects::KEY) {
                rekeyed.insert(plan.handle(row), &**plan.entry().key_of(row));
            }
        }
    }
    let claims = plans
        .iter()
        .flat_map(Plan::new_keys)
        .chain(rekeyed.values().copied());
    stage.check_keys(claims, &|object| {
        leaving.contains(&object) || rekeyed.contains_key(&object)
    })
}

/// Reserves handles for the new plans, and decodes them.
pub(super) fn decode_reloaded<H: Host>(
    stage: &mut Stage<H>,
    befores: &[Before],
    plans: &mut [Plan],
    leaving: &HashSet<ObjectHandle>,
) -> Result<(), Error> {
    let mut known = HashSet::default();
    for (number, before) in befores.iter().enumerate() {
        let entry = before.plan.entry();
        for late in &entry.tables.lates {
            known.insert((number, late.search, entry.text(late.text).clone()));
        }
    }
    let entries: Vec<_> = plans.iter().map(|plan| plan.entry().clone()).collect();
    // A late reference that was there before is bound already, so it does not matter what it
    // finds now.
    let may_miss = &|number: usize, late: &Late| {
        known.contains(&(number, late.search, entries[number].text(late.text).clone()))
    };
    let surroundings = Surroundings {
        is_leaving: &|object| leaving.contains(&object),
        may_miss,
    };
    spawn::reserve_and_decode(stage, plans, surroundings, &mut Decoded::default())
}

/// For each new row, the old row with the same GUID.
fn match_rows(old: &Entry, new: &Entry, root: Option<Guid>) -> Vec<Option<Row>> {
    if old.tables.root == new.tables.root && old.has_guids_of(new) {
        return new.rows().map(Some).collect();
    }
    let by_guid: HashMap<_, _> = old.rows().map(|row| (old.guid(row, root), row)).collect();
    new.rows()
        .map(|row| by_guid.get(&new.guid(row, root)).copied())
        .collect()
}
