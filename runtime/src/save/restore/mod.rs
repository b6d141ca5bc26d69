//! Puts a snapshot into a world: loading a save, applying one to a level, and cloning.

mod ahead;
mod arguments;
mod components;
mod losses;
mod matching;
mod merging;
mod migrate;
mod records;
mod sources;
mod state;

use std::mem::take;

use foldhash::HashSet;
pub(super) use losses::Losses;
use matching::Matching;
use merging::Restoration;
use migrate::Migrated;
use scenebake_core::format::{Aspects, SavedState, Snapshot};

use super::survey::Extent;
use crate::spawn::{Decoded, Plan, Surroundings};
use crate::state::{InstanceState, Origin, Site};
use crate::{Error, Host, Limits, ObjectHandle, Report, Save, Stage};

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

impl<H: Host> Stage<H> {
    /// Makes the saved objects exist as they were saved, whatever the packs' scenes now say.
    ///
    /// An object that is alive keeps its handle and gets the saved fields and components. After a
    /// save of the whole world, all other objects go. Fields and variants are matched by name and
    /// `alias`; what does not fit is in the report.
    ///
    /// A [save of changes](Self::save_changes) is loaded onto its scenes and prefabs as the packs
    /// have them now, which are loaded and spawned if need be.
    pub fn load(&mut self, save: &Save) -> Result<Report, Error> {
        self.avoid_guids_of(save);
        Ok(self.restore(save.snapshot(), Mode::Load)?.report)
    }

    /// Puts saved state onto a level that is loaded, and that may have been rearranged since the
    /// save.
    ///
    /// Its objects, matched by GUID, get their saved components, and keep the level's parent,
    /// transform and name unless the game had changed those. Objects that the game had spawned are
    /// made again, and those it had despawned go. State that matches no object is in the report.
    pub fn apply_save(&mut self, save: &Save) -> Result<Report, Error> {
        self.avoid_guids_of(save);
        Ok(self.restore(save.snapshot(), Mode::Apply)?.report)
    }

    /// On a platform without randomness, the run that made a save had this one's fresh GUIDs.
    fn avoid_guids_of(&mut self, save: &Save) {
        if cfg!(target_family = "wasm") {
            let mark = crate::Guid::of_bytes(save.as_bytes());
            self.ledger_mut().objects.avoid_guids_of(mark);
        }
    }

    /// Copies an object and its descendants, with the detached members of their instances, under
    /// the same parent.
    ///
    /// References among the copies point to the copies, and the others keep their targets. The
    /// copies have fresh GUIDs and no keys, and their `skip` fields start anew.
    pub fn clone_subtree(
        &mut self,
        object: impl Into<ObjectHandle>,
    ) -> Result<ObjectHandle, Error> {
        let object = self.alive(object)?;
        let guid = self.adopt(object)?;
        let parts = self.capture_part(&self.with_members(vec![object]), Extent::Clone)?;
        let snapshot = Snapshot::new(parts, &Limits::default())?;
        let row = snapshot
            .entry
            .guids()
            .iter()
            .position(|&saved| saved == guid);
        let row = row.ok_or(Error::StaleHandle(object))?;
        Ok(self.restore(&snapshot, Mode::Clone)?.handles[row])
    }

    fn restore(&mut self, snapshot: &Snapshot, mode: Mode) -> Result<Restored, Error> {
        let mut losses = Losses::of(snapshot);
        let mut matching = self.match_scenes(snapshot, mode);
        let (sources, mut plans) = self.plan_sources(&mut matching, &mut losses)?;
        matching.match_rows(self, &mut losses);
        matching.find_leaving(self);
        if mode == Mode::Apply || snapshot.head.is_changes {
            losses.of_doubtful_guids(self, snapshot);
        }

        let mut state = self.read_state(&matching, &mut losses)?;
        for (source, plan) in sources.iter().zip(&mut plans) {
            for misfit in plan.restore_arguments(&state.arguments[source.origin])? {
                losses.of_object(None, &misfit.to_string());
            }
        }
        let mut origins = Vec::new();
        if !snapshot.head.is_changes {
            origins = self.lasting_origins(snapshot, take(&mut state.arguments));
        }
        let (migrated, deferred) = if mode == Mode::Clone {
            let guids = self.fresh_guids(snapshot, &mut origins)?;
            self.migrate(&matching, &guids, &mut losses)?
        } else {
            self.migrate(&matching, snapshot.entry.guids(), &mut losses)?
        };

        let (origin_numbers, origins) = origins.into_iter().unzip();
        plans.push(self.plan_restore(&matching, migrated, &mut state, origins)?);
        let mut aspects: Vec<_> = sources.into_iter().map(|source| source.resets).collect();
        aspects.push(
            snapshot
                .entry
                .rows()
                .map(|row| matching.aspects(row))
                .collect(),
        );
        self.check_restored_keys(&matching, &plans, &aspects)?;
        let surroundings = Surroundings {
            is_leaving: &|object| matching.leaving.contains(&object),
            // The save has what each found.
            may_miss: &|_, _| true,
        };
        self.reserve_and_decode(&mut plans, surroundings, &mut Decoded::default())?;

        // Nothing can fail from here on.
        let restoration = Restoration {
            matching,
            plans,
            aspects,
            origin_numbers,
            state,
            deferred,
            losses,
        };
        Ok(restoration.finish(self))
    }

    /// A plan that makes the rows that nothing else matches. It takes the instances out of the state.
    fn plan_restore(
        &mut self,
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
        let scratch = &mut self.ledger_mut().scratch;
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
                parent: self.existing(parent),
                transform: plan.entry().header(row).transform,
            };
            plan.set_site(row, site);
        }
        Ok(plan)
    }

    fn check_restored_keys(
        &self,
        matching: &Matching<'_>,
        plans: &[Plan],
        aspects: &[Vec<Aspects>],
    ) -> Result<(), Error> {
        // These objects give up the keys that they have, for their saved ones.
        let mut rekeyed = HashSet::default();
        let mut claims = Vec::new();
        for (plan, aspects) in plans.iter().zip(aspects) {
            claims.extend(plan.new_keys());
            for (row, aspects) in plan.rows().zip(aspects) {
                if aspects.has(Aspects::KEY) && !plan.is_new(row) {
                    rekeyed.insert(plan.handle(row));
                    claims.push(plan.entry().key_of(row));
                }
            }
        }
        let gives_up = |object| rekeyed.contains(&object) || matching.leaving.contains(&object);
        self.check_keys(claims.into_iter(), &gives_up)
    }
}
