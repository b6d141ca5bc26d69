//! Puts a snapshot into a world: loading a save, applying one to a level, and cloning.

mod ahead;
mod arguments;
mod components;
mod keys;
mod losses;
mod matching;
mod merging;
mod migrate;
mod origins;
mod records;
mod sources;
mod state;

use std::mem::take;

use keys::settle_keys;
pub(super) use losses::Losses;
use matching::Matching;
use merging::Restoration;
use migrate::Migrated;
use origins::add_new_layers;
use scenebake_core::format::{SavedState, Snapshot};

use super::capture::capture_part;
use super::capture::with_members;
use super::survey::Extent;
use crate::spawn;
use crate::spawn::{Decoded, Plan, Surroundings};
use crate::state::{InstanceState, Origin, Site};
use crate::{Error, Host, Limits, ObjectHandle, Report, Save, Stage};
use matching::match_scenes;
use migrate::migrate_entry;
use sources::plan_sources;
use state::fresh_guids;
use state::lasting_origins;
use state::read_state;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Load,
    Apply,
    Clone,
}

/// What a restore did.
struct Restored {
    report: Report,
    /// By row.
    handles: Vec<ObjectHandle>,
}

pub(crate) fn load_save<H: Host>(stage: &mut Stage<H>, save: &Save) -> Result<Report, Error> {
    avoid_guids_of(stage, save);
    Ok(restore_snapshot(stage, save.snapshot(), Mode::Load)?.report)
}

pub(crate) fn apply_save<H: Host>(stage: &mut Stage<H>, save: &Save) -> Result<Report, Error> {
    avoid_guids_of(stage, save);
    Ok(restore_snapshot(stage, save.snapshot(), Mode::Apply)?.report)
}

/// On a platform without randomness, the run that made a save had this one's fresh GUIDs.
fn avoid_guids_of<H: Host>(stage: &mut Stage<H>, save: &Save) {
    if cfg!(target_family = "wasm") {
        let mark = crate::Guid::of_bytes(save.as_bytes());
        stage.ledger_mut().objects.avoid_guids_of(mark);
    }
}

pub(crate) fn clone_subtree<H: Host>(
    stage: &mut Stage<H>,
    object: impl Into<ObjectHandle>,
) -> Result<ObjectHandle, Error> {
    let object = stage.alive(object)?;
    let guid = stage.adopt(object)?;
    let parts = capture_part(stage, &with_members(stage, vec![object]), Extent::Clone)?;
    let snapshot = Snapshot::new(parts, &Limits::default())?;
    let row = snapshot
        .entry
        .guids()
        .iter()
        .position(|&saved| saved == guid);
    let row = row.ok_or(Error::StaleHandle(object))?;
    Ok(restore_snapshot(stage, &snapshot, Mode::Clone)?.handles[row])
}

fn restore_snapshot<H: Host>(
    stage: &mut Stage<H>,
    snapshot: &Snapshot,
    mode: Mode,
) -> Result<Restored, Error> {
    let mut losses = Losses::of(snapshot);
    let mut matching = match_scenes(stage, snapshot, mode);
    if snapshot.head.is_changes {
        add_new_layers(stage, &mut matching, &mut losses);
        matching.claim_arrivals(stage);
    }
    let (sources, mut plans) = plan_sources(stage, &mut matching, &mut losses)?;
    matching.match_rows(stage, &mut losses);
    matching.find_leaving(stage);
    if mode == Mode::Apply || snapshot.head.is_changes {
        losses.of_doubtful_guids(stage, &matching);
    }

    let mut state = read_state(stage, &matching, &mut losses)?;
    for (source, plan) in sources.iter().zip(&mut plans) {
        let origin = &matching.origins.all[source.origin];
        source.give_arguments(
            plan,
            origin,
            &mut state.arguments[source.origin],
            &mut losses,
        )?;
    }
    let mut origins = Vec::new();
    if !snapshot.head.is_changes {
        origins = lasting_origins(stage, &matching.origins.all, take(&mut state.arguments));
    }
    let (migrated, deferred) = if mode == Mode::Clone {
        let guids = fresh_guids(stage, snapshot, &mut origins)?;
        migrate_entry(stage, &matching, &guids, &mut losses)?
    } else {
        migrate_entry(stage, &matching, &matching.guids, &mut losses)?
    };

    let (origin_numbers, origins) = origins.into_iter().unzip();
    plans.push(plan_restore(
        stage, &matching, migrated, &mut state, origins,
    )?);
    let mut aspects: Vec<_> = sources.into_iter().map(|source| source.resets).collect();
    let rows = snapshot.entry.rows();
    aspects.push(rows.map(|row| matching.aspects(row)).collect());
    let keyless = settle_keys(stage, &matching, &mut plans, &mut aspects, &mut losses);
    let surroundings = Surroundings {
        is_leaving: &|object| matching.leaving.contains(&object),
        // The save has what each found.
        may_miss: &|_, _| true,
    };
    spawn::reserve_and_decode(stage, &mut plans, surroundings, &mut Decoded::default())?;

    // Nothing can fail from here on.
    let restoration = Restoration {
        matching,
        plans,
        aspects,
        keyless,
        origin_numbers,
        state,
        deferred,
        losses,
    };
    Ok(restoration.finish(stage))
}

/// A plan that makes the rows that nothing else matches. It takes the instances out of the state.
fn plan_restore<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    migrated: Migrated,
    state: &mut SavedState,
    origins: Vec<Origin>,
) -> Result<Plan, Error> {
    let Migrated {
        entry,
        types,
        outside,
    } = migrated;
    let instances = InstanceState::saved(take(&mut state.properties), origins);
    let scratch = &mut stage.ledger_mut().scratch;
    let mut plan = Plan::of_saved(scratch, entry, &types, outside, instances, matching.first);
    plan.end_of_placeholders(&matching.snapshot.limits)?;

    for row in plan.rows().filter(|&row| !matching.is_new(row)) {
        match matching.handles[row.place()] {
            ObjectHandle::LOST => plan.keep_gone(row),
            made if made.placeholder_number().is_some() => plan.alias(row, made),
            object => plan.keep(row, object),
        }
    }
    for &(row, parent) in &state.parents {
        let site = Site {
            parent: stage.existing(parent),
            transform: plan.entry().header(row).transform,
        };
        plan.set_site(row, site);
    }
    Ok(plan)
}
