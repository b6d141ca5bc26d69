//! Puts a snapshot into a world: loading a save, applying one to a level, and cloning.

mod existing;
mod matching;
mod migrate;

use std::mem::take;

use existing::Restoration;
use foldhash::HashSet;
use matching::Matching;
use migrate::Migrated;
use scenebake_core::format::{Entry, SavedState, Snapshot};
use scenebake_core::index::Row;

use super::capture::Extent;
use crate::spawn::{Decoded, Plan, Surroundings};
use crate::state::{InstanceState, Site};
use crate::{Error, Host, Limits, Loss, ObjectHandle, Report, Save, Stage};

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

/// Collects what is not carried over from a saved entry.
struct Losses<'a> {
    entry: &'a Entry,
    report: Report,
}

impl Losses<'_> {
    /// Without a row, the loss is of something that belongs to no object.
    fn of_object(&mut self, row: Option<Row>, problem: String) {
        self.add(
            row,
            Loss {
                problem,
                ..Loss::default()
            },
        );
    }

    fn of_property(&mut self, row: Option<Row>, name: &str, problem: &str) {
        self.add(
            row,
            Loss {
                field: name.to_owned(),
                problem: format!("a property: {problem}"),
                ..Loss::default()
            },
        );
    }

    fn of_component(&mut self, row: Row, component: &str, field: String, problem: String) {
        self.add(
            Some(row),
            Loss {
                component: component.to_owned(),
                field,
                problem,
                ..Loss::default()
            },
        );
    }

    fn add(&mut self, row: Option<Row>, mut loss: Loss) {
        if let Some(row) = row {
            loss.guid = Some(self.entry.guid(row, None));
            loss.object = self.entry.name_of(row).to_string();
        }
        self.report.losses.push(loss);
    }
}

impl<H: Host> Stage<H> {
    /// Makes the saved objects exist as they were saved, whatever the packs' scenes now say.
    ///
    /// An object that is alive keeps its handle and gets the saved fields and components. After a
    /// save of the whole world, all other objects go. Fields and variants are matched by name and
    /// `alias`; what does not fit is in the report.
    pub fn load(&mut self, save: &Save) -> Result<Report, Error> {
        Ok(self.restore(save.snapshot(), Mode::Load)?.report)
    }

    /// Puts saved state onto a level that is loaded, and that may have been rearranged since the
    /// save.
    ///
    /// Its objects, matched by GUID, get their saved components, and keep the level's parent,
    /// transform and name unless the game had changed those. Objects that the game had spawned are
    /// made again, and those it had despawned go. State that matches no object is in the report.
    pub fn apply_save(&mut self, save: &Save) -> Result<Report, Error> {
        Ok(self.restore(save.snapshot(), Mode::Apply)?.report)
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
        let parts = self.capture(&self.with_members(vec![object]), Extent::Clone)?;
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
        let mut losses = Losses {
            entry: &snapshot.entry,
            report: Report::default(),
        };
        let matching = self.match_objects(snapshot, mode, &mut losses);
        let mut state = self.read_state(&matching, &mut losses)?;
        let (scenes, new_scenes) = self.match_scenes(snapshot, mode);
        let migrated = if mode == Mode::Clone {
            let guids = self.fresh_guids(snapshot, &state)?;
            self.migrate(&matching, &guids, &mut losses)?
        } else {
            self.migrate(&matching, snapshot.entry.guids(), &mut losses)?
        };
        let mut plan = self.plan_restore(&matching, migrated, &mut state);
        self.check_restored_keys(&matching, &plan)?;
        let plans = std::slice::from_mut(&mut plan);
        self.reserve_and_decode(plans, Surroundings::STABLE, &mut Decoded::default())?;

        // Nothing can fail from here on.
        for scene in new_scenes {
            self.ledger_mut().scenes.add(scene);
        }
        let mut restoration = Restoration {
            matching: &matching,
            scenes,
            losses: &mut losses,
        };
        self.commit(plans, |stage, plans| {
            restoration.restore_records(stage, &plans[0]);
        });
        restoration.restore_existing(self, &mut plan);
        // Only now has each object that stays left the subtrees of those that go.
        self.despawn_all(&matching.leaving);
        if snapshot.head.whole {
            restoration.restore_world(self, &plan, state);
        }
        let handles = plan.handles().to_vec();
        self.recycle(plan);
        Ok(Restored {
            report: losses.report,
            handles,
        })
    }

    /// A plan that makes the rows that no object matches. It takes the instances out of the state.
    fn plan_restore(
        &mut self,
        matching: &Matching<'_>,
        migrated: Migrated,
        state: &mut SavedState,
    ) -> Plan {
        let Migrated {
            entry,
            types,
            outside,
        } = migrated;
        let instances = InstanceState::saved(take(&mut state.properties), take(&mut state.spawns));
        let scratch = &mut self.ledger_mut().scratch;
        let mut plan = Plan::of_saved(scratch, entry, &types, outside, instances);
        for row in plan.rows() {
            if let Some(object) = matching.existing(row) {
                plan.keep(row, object);
            } else if matching.is_lost(row) {
                plan.keep(row, ObjectHandle::DEAD);
            }
        }
        for &(row, parent) in &state.parents {
            let site = Site {
                parent: self.existing(parent),
                transform: plan.entry().header(row).transform,
            };
            plan.set_site(row, site);
        }
        plan
    }

    fn check_restored_keys(&self, matching: &Matching<'_>, plan: &Plan) -> Result<(), Error> {
        // These objects give up the keys that they have, for their saved ones.
        let changed = plan.rows().filter(|&row| matching.changes(row).fields);
        let rekeyed: HashSet<_> = changed.filter_map(|row| matching.existing(row)).collect();
        let entry = plan.entry();
        let claims = entry
            .keyed()
            .iter()
            .filter(|&&row| plan.is_new(row) || rekeyed.contains(&plan.handle(row)));
        let gives_up = |object| rekeyed.contains(&object) || matching.leaving.contains(&object);
        self.check_keys(claims.map(|&row| &**entry.key_of(row)), &gives_up)
    }
}
