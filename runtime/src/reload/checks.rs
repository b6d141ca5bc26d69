//! The rest of what a reload does before anything in the world changes.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{Aspects, Late};
use scenebake_core::index::Row;

use super::plans::{Descent, Edit, Plans};
use crate::merge::{Baseline, OwnFields, REMOVED, ranked};
use crate::spawn::{Decoded, Plan, Surroundings};
use crate::{Error, Host, ObjectHandle, Report, Stage, merge, spawn};

/// The live objects that the new pack no longer has. Those that the game had changed are
/// reported.
pub(super) fn find_leaving<H: Host>(
    stage: &Stage<H>,
    plans: &mut Plans,
    report: &mut Report,
) -> HashSet<ObjectHandle> {
    let has_same_tree = |edit: &Edit| matches!(edit.descent, Descent::SameTree(..));
    if plans.baselines.len() == plans.new.len() && plans.edits.iter().all(has_same_tree) {
        return HashSet::default();
    }
    let staying: HashSet<_> = plans.new.iter().flat_map(Plan::handles).collect();
    let mut leaving = HashSet::default();
    for old in &mut plans.baselines {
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
    let given = merge::by_rank(old.take_components(row));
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
    plans: &Plans,
    leaving: &HashSet<ObjectHandle>,
) -> Result<(), Error> {
    let mut rekeyed = HashMap::default();
    for (edit, plan) in plans.edits.iter().zip(&plans.new) {
        for (row, aspects) in plan.rows().zip(&edit.aspects) {
            if aspects.has(Aspects::KEY) {
                rekeyed.insert(plan.handle(row), &**plan.entry().key_of(row));
            }
        }
    }
    let claims = plans
        .new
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
    plans: &mut Plans,
    leaving: &HashSet<ObjectHandle>,
) -> Result<(), Error> {
    let mut known = HashSet::default();
    for (number, edit) in plans.edits.iter().enumerate() {
        let Some(entry) = edit
            .baseline
            .map(|baseline| plans.baselines[baseline].entry())
        else {
            continue;
        };
        for late in &entry.tables.lates {
            known.insert((number, late.search, entry.text(late.text).clone()));
        }
    }
    let entries: Vec<_> = plans.new.iter().map(|plan| plan.entry().clone()).collect();
    // A late reference that was there before is bound already, so it does not matter what it
    // finds now.
    let may_miss = &|number: usize, late: &Late| {
        known.contains(&(number, late.search, entries[number].text(late.text).clone()))
    };
    let surroundings = Surroundings {
        is_leaving: &|object| leaving.contains(&object),
        may_miss,
    };
    spawn::reserve_and_decode(stage, &mut plans.new, surroundings, &mut Decoded::default())
}
