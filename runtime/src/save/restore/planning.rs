//! The part of a restore that can fail, and that changes nothing.

use std::mem::take;

use scenebake_core::format::{SavedState, Snapshot};

use super::keys::settle_keys;
use super::matching::Matching;
use super::merging::Restoration;
use super::migrate::{Migrated, migrate_entry};
use super::origins::add_new_layers;
use super::sources::plan_sources;
use super::state::{fresh_guids, lasting_origins, read_state};
use super::turns::Turns;
use super::{Losses, Mode, Request};
use crate::spawn::{Decoded, Fate, Plan, Surroundings};
use crate::state::{InstanceState, Origin, Provenance, Site};
use crate::{Error, Host, Stage, spawn};

pub(super) fn plan_restoration<'a, H: Host>(
    stage: &mut Stage<H>,
    snapshot: &'a Snapshot,
    request: Request<'a>,
    turns: &mut Turns,
) -> Result<Restoration<'a>, Error> {
    let is_changes = snapshot.head.is_changes;
    let mut losses = Losses::of(snapshot);
    let mut matching = Matching::start(stage, snapshot, request, turns);
    if is_changes {
        add_new_layers(stage, &mut matching, &mut losses);
        matching.claim_arrivals(stage);
    }
    let (sources, mut plans) = plan_sources(stage, &mut matching, &mut losses)?;
    matching.match_rows(stage, &mut losses);
    matching.find_leaving(stage);
    if request.mode == Mode::Apply || is_changes {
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
    if !is_changes {
        origins = lasting_origins(stage, &matching.origins.all, take(&mut state.arguments));
    }
    let guids = match request.mode {
        Mode::Clone => Some(fresh_guids(stage, snapshot, &mut origins)?),
        Mode::Load | Mode::Apply => matching.origins.renamed_guids(&snapshot.entry),
    };
    let (migrated, deferred) = migrate_entry(stage, &matching, guids.as_deref(), &mut losses)?;

    let (origin_numbers, origins) = origins.into_iter().unzip();
    plans.push(plan_own_rows(
        stage, &matching, migrated, &mut state, origins,
    )?);
    let mut aspects: Vec<_> = sources.into_iter().map(|source| source.resets).collect();
    aspects.push(
        snapshot
            .entry
            .rows()
            .map(|row| matching.aspects(row))
            .collect(),
    );
    let keyless = settle_keys(stage, &matching, &mut plans, &mut aspects, &mut losses);
    reserve_and_decode(stage, &matching, &mut plans)?;
    Ok(Restoration {
        matching,
        plans,
        aspects,
        keyless,
        origin_numbers,
        state,
        deferred,
        losses,
    })
}

/// A plan that makes the rows that nothing else matches. It takes the instances out of the state.
fn plan_own_rows<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    Migrated {
        entry,
        types,
        outside,
    }: Migrated,
    state: &mut SavedState,
    origins: Vec<Origin>,
) -> Result<Plan, Error> {
    // Most tops are in the first scene, and then need no record of their own.
    let provenance = Provenance {
        scene: matching
            .snapshot
            .entry
            .rows()
            .next()
            .and_then(|row| matching.scene(matching.saved(row).scene)),
        is_restored: matching.mode != Mode::Clone,
        ..Provenance::default()
    };
    let scratch = &mut stage.ledger_mut().scratch;
    let mut plan = Plan::of_saved(scratch, entry, &types, outside, provenance, matching.first);
    plan.instances = InstanceState::saved(take(&mut state.properties), origins);
    plan.end_of_placeholders(&matching.snapshot.limits)?;

    for (row, &fate) in plan.rows().zip(&matching.fates) {
        match fate {
            Fate::Update(made) | Fate::Leave(made) if made.placeholder_number().is_some() => {
                plan.alias(row, made);
            }
            _ => plan.follow_fate(row, fate),
        }
    }
    plan.decode_for_use(
        matching
            .fates
            .iter()
            .map(|fate| fate.takes_values())
            .collect(),
    );
    for &(row, parent) in &state.parents {
        let site = Site {
            parent: stage.existing(parent),
            transform: plan.entry().header(row).transform,
        };
        plan.set_site(row, site);
    }
    matching.shift_tops(stage, &mut plan);
    Ok(plan)
}

fn reserve_and_decode<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    plans: &mut [Plan],
) -> Result<(), Error> {
    // A save has what each of its late references found.
    let is_restored: Vec<_> = plans
        .iter()
        .map(|plan| plan.provenance().is_restored)
        .collect();
    let surroundings = Surroundings {
        is_leaving: &|object| matching.is_leaving(object),
        may_miss: &|plan, _| is_restored[plan],
    };
    spawn::reserve_and_decode(stage, plans, surroundings, &mut Decoded::default())
}
