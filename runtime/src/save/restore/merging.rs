//! The part of a restore that changes the world: first the sources, then the save, arrive in the
//! one merge.

use foldhash::HashSet;
use scenebake_core::format::{Aspects, SavedState, Scope};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;

use super::arguments::migrate_arguments;
use super::matching::Matching;
use super::migrate::Deferred;
use super::relationships::order_relationships;
use super::turns::{Turns, expect_hook_spawns};
use super::{Losses, Mode, Restored, records};
use crate::merge;
use crate::merge::{Incoming, Side};
use crate::save::rules::is_kept_out;
use crate::spawn;
use crate::spawn::{Existing, Fate, Plan};
use crate::state::Provenance;
use crate::{Host, ObjectHandle, Placement, PrefabRef, SceneValue, Stage};

/// A restore that is past all that can fail.
pub(super) struct Restoration<'a> {
    pub matching: Matching<'a>,
    /// Those of the sources, and last the snapshot's own.
    pub plans: Vec<Plan>,
    /// By plan and row.
    pub aspects: Vec<Vec<Aspects>>,
    /// The rows that do not get their keys, each with the number of its plan.
    pub keyless: Vec<(usize, Row)>,
    /// Which of the save's origins each one in the cohort of its own plan is.
    pub origin_numbers: Vec<usize>,
    pub state: SavedState,
    pub deferred: Deferred,
    pub losses: Losses<'a>,
}

impl Restoration<'_> {
    pub fn finish<H: Host>(mut self, stage: &mut Stage<H>, turns: &Turns) -> Restored {
        let is_world =
            self.matching.snapshot.head.scope == Scope::World && self.matching.turn.is_first();
        stage
            .ledger_mut()
            .awaited
            .adopt(std::mem::take(&mut self.matching.draft));
        if self.matching.mode == Mode::Load && is_world {
            spawn::cancel_streams(stage);
        }
        if self.matching.request.replaces_scenes() {
            stage.unload_all();
        }
        self.matching.scenes.add_to(stage.ledger_mut());
        expect_hook_spawns(stage, &self.matching);
        let named = self.activate_named_scene(stage);
        self.change_ahead(stage);
        spawn::commit_plans(stage, &mut self.plans, |stage, plans| {
            for &(number, row) in &self.keyless {
                let object = plans[number].handle(row);
                if stage.ledger().knows(object) {
                    stage.ledger_mut().set_key(object, "");
                }
            }
            records::restore(stage, &self.matching, plans, &self.aspects);
            super::resources::restore_of_scenes(
                stage,
                &self.matching,
                plans,
                &mut self.deferred,
                &mut self.losses,
            );
        });
        self.merge_objects(stage);
        self.restore_changed_properties(stage);
        // Components come after that, so that their hooks see the restored hierarchy.
        self.merge_components(stage);

        self.remove_leaving(stage);
        self.note_never_made(stage);
        if is_world {
            self.restore_world(stage);
        }
        self.restore_resources(stage);
        let labels = named.map(|number| {
            stage.host.spawned(&self.plans[number]);
            self.plans[number].objects()
        });
        turns.settle(stage, &self.matching);
        if !turns.go_on() && self.matching.mode != Mode::Clone {
            order_relationships(stage, &self.matching, self.own_plan().handles());
        }

        let handles = self.own_plan().handles().to_vec();
        for plan in self.plans {
            spawn::recycle(stage, plan);
        }
        Restored {
            report: self.losses.report,
            handles,
            labels,
        }
    }

    /// For an arrival: finds the plan of the scene that the game has named. That becomes the active
    /// one where a plain load would make it so.
    fn activate_named_scene<H: Host>(&self, stage: &mut Stage<H>) -> Option<usize> {
        let load = self
            .matching
            .request
            .arrival
            .filter(|_| self.matching.turn.is_first())?
            .load;
        let named = load.pack.file().reference(load.entries[0]).place();
        let is_named = |plan: &Plan| {
            plan.provenance().scene.is_some()
                && plan.provenance().source.map(PrefabRef::place) == Some(named)
        };
        let number = self.plans.iter().position(is_named)?;
        let scenes = &mut stage.ledger_mut().scenes;
        if load.existing == Existing::Replaced || self.matching.other_scene.is_none() {
            scenes.set_active(self.plans[number].provenance().scene?);
        }
        Some(number)
    }

    fn remove_leaving<H: Host>(&mut self, stage: &mut Stage<H>) {
        let matching = &self.matching;
        matching.await_elsewhere(stage, matching.leaving.iter().copied());
        let survives = |stage: &Stage<H>, object| survives(stage, matching, object);
        merge::merge_removals(stage, &matching.leaving, &survives, &mut self.losses.report);
    }

    pub fn own_plan(&self) -> &Plan {
        self.plans.last().expect("a snapshot has a plan")
    }

    fn merge_objects<H: Host>(&mut self, stage: &mut Stage<H>) {
        let matching = &self.matching;
        let (plan, sources) = self.plans.split_last().expect("a snapshot has a plan");
        let active = matching.scene(matching.snapshot.head.active_scene);
        let mut scenes = Vec::new();
        for source in sources {
            // An update can leave a member of a despawned root with no ancestor. It goes where a
            // spawn would.
            let is_rootless = source.root().is_some_and(|root| !stage.contains(root));
            let scene = source.provenance().scene.or(active.filter(|_| is_rootless));
            scenes.push(move |_| scene);
        }
        let mut incoming = Vec::new();
        for ((plan, aspects), scene) in sources.iter().zip(&self.aspects).zip(&scenes) {
            incoming.push(Incoming {
                plan,
                side: Side::Whole,
                aspects,
                scene,
                frame: &|_| None,
            });
        }
        // What a load undoes on its way to the saved state is no loss.
        let tops = &|stage: &Stage<H>| matching.tops(stage);
        merge::merge_objects(stage, &incoming, tops, &mut crate::Report::default());
        nest_scenes(stage, matching, sources, &self.aspects, &mut self.losses);

        let aspects = &mut self.aspects[sources.len()];
        if plan.is_all_new() {
            aspects.fill(Aspects::NONE);
        }
        let is_whole = matching.mode == Mode::Load
            && !matching.snapshot.head.is_changes
            && matching.turn.is_first();
        let incoming = Incoming {
            plan,
            side: if is_whole { Side::Whole } else { Side::Game },
            aspects,
            scene: &|row| matching.scene(matching.saved(row).scene),
            frame: &|row| matching.saved(row).frame,
        };
        merge::merge_objects(stage, &[incoming], tops, &mut self.losses.report);
    }

    fn restore_changed_properties<H: Host>(&mut self, stage: &mut Stage<H>) {
        for (row, mut properties) in std::mem::take(&mut self.state.changed_properties) {
            if matches!(self.matching.fates[row.place()], Fate::Leave(_)) {
                continue;
            }
            properties.map_handles(&mut |handle| Plan::resolve(&self.plans, handle));
            let instance = stage.instantiating(self.own_plan().handle(row));
            let prefab = instance
                .as_ref()
                .and_then(|instance| instance.group().prefab());
            let prefab = prefab.and_then(|prefab| stage.ledger().packs.lasting_name(prefab));
            let saved = &self.matching.snapshot.entry.schema;
            for failure in migrate_arguments(stage, saved, prefab.iter().zip([&mut properties])) {
                self.losses.of_object(Some(row), &failure);
            }
            let instance = instance.map(|instance| instance.id());
            for (name, value) in properties {
                if instance
                    .is_none_or(|instance| stage.set_property(instance, &name, value).is_err())
                {
                    self.losses
                        .of_property(Some(row), &name, "its instance is gone");
                }
            }
        }
    }

    /// Notes which objects of its sources a whole save has never had, such as those that an update
    /// has added, so that the next save does not take them for despawned.
    fn note_never_made<H: Host>(&self, stage: &mut Stage<H>) {
        let mut all = Vec::new();
        for source in &self.plans[..self.plans.len() - 1] {
            all.push((*source.provenance(), HashSet::default()));
        }
        let cohort = stage
            .ledger()
            .objects
            .cohorts()
            .get(self.own_plan().cohort());
        let origins = &cohort.expect("its plan keeps it open").instances().origins;
        let restored = self.count_restored(stage);
        for (&number, origin) in self.origin_numbers.iter().zip(origins) {
            let saved = &self.matching.origins.all[number];
            let source = stage.ledger().packs.source(origin.source);
            let entry = source.and_then(|source| source.entry().ok());
            // The level that a save is applied to has had all its objects.
            let is_restored = self.matching.mode == Mode::Load
                || (self.matching.mode == Mode::Apply && saved.root.is_some());
            if let Some(entry) = entry.filter(|_| saved.is_whole && is_restored) {
                let despawned: HashSet<_> = saved.despawned.iter().collect();
                // A save of this very bake usually accounts for each row, which spares the search.
                let is_complete = restored[number] + despawned.len() == entry.rows().len()
                    && source.is_some_and(|source| source.lasting_name() == saved.source);
                let doubtful = entry.rows().filter(|_| !is_complete);
                let guids = doubtful.map(|row| entry.guid(row, origin.root_guid));
                let never_made = guids
                    .filter(|guid| !despawned.contains(guid) && stage.by_guid(*guid).is_none());
                let provenance = Provenance {
                    source: Some(origin.source),
                    root_guid: origin.root_guid,
                    ..Provenance::default()
                };
                all.push((provenance, never_made.collect()));
            }
        }

        let mut saving = std::mem::take(&mut stage.ledger_mut().saving);
        for (provenance, never_made) in all {
            saving.set_never_made(&provenance, never_made);
        }
        saving.retain_spawns(|root| stage.by_guid(root).is_some());
        stage.ledger_mut().saving = saving;
    }

    /// By origin: how many of the objects that the save has of it exist.
    fn count_restored<H: Host>(&self, stage: &Stage<H>) -> Vec<usize> {
        let head = &self.matching.snapshot.head;
        let mut counts = vec![0; head.origins.len()];
        for (row, &object) in self.own_plan().rows().zip(self.own_plan().handles()) {
            if let Some(origin) = head
                .object(row)
                .changes
                .as_ref()
                .and_then(|changes| changes.origin)
            {
                counts[origin as usize] += usize::from(stage.contains(object));
            }
        }
        counts
    }

    /// Restores what only a save of a whole world has.
    fn restore_world<H: Host>(&mut self, stage: &mut Stage<H>) {
        let mut map = |handle| Plan::resolve(&self.plans, handle);
        let ledger = stage.ledger_mut();
        ledger.viewpoint.current_part = self.state.current_part.map(map);
        ledger.groups.clear();
        for (prefab, mut properties) in self.state.group_properties.drain(..) {
            let Some(found) = ledger.packs.recall_source(&prefab) else {
                let problem = format!("the group properties of `{}`: no pack has it", prefab.name);
                self.losses.of_object(None, &problem);
                continue;
            };
            properties.map_handles(&mut map);
            ledger.groups.set_all(found.reference(), properties);
        }
        if self.matching.mode == Mode::Load {
            let active = self
                .matching
                .scene(self.matching.snapshot.head.active_scene);
            ledger
                .scenes
                .restore(&self.matching.scenes.by_number, active);
        }
    }
}

/// Puts the top objects of scenes under the objects that those were loaded under, which exist by now.
/// `resets` is by plan and row.
fn nest_scenes<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    sources: &[Plan],
    resets: &[Vec<Aspects>],
    losses: &mut Losses<'_>,
) {
    for nested in &matching.origins.nested {
        let scene = matching.scenes.by_number[nested.scene as usize];
        let is_its = |(plan, _): &(&Plan, _)| scene.is_some() && plan.provenance().scene == scene;
        let (Some(scene), Some((plan, resets))) = (scene, sources.iter().zip(resets).find(is_its))
        else {
            continue;
        };
        let parent = stage.by_guid(matching.origins.guid_now(nested.parent));
        let Some(parent) = parent.filter(|parent| !matching.leaving.contains(parent)) else {
            // It may be there in a later turn.
            if matching
                .turn
                .waiting
                .contains(&matching.origins.guid_now(nested.parent))
            {
                continue;
            }
            let problem = format!(
                "the object that `{}` was loaded under is gone",
                plan.entry().name
            );
            losses.of_object(None, &problem);
            continue;
        };

        let mut placement = Placement::from(nested.frame);
        placement.parent = Some(parent);
        stage.ledger_mut().scenes.set_placement(scene, placement);
        for row in plan.entry().tops() {
            let object = plan.handle(row);
            let is_placed = plan.is_new(row) || resets[row.place()].has(Aspects::PARENT);
            let is_possible = stage.contains(object)
                && stage.contains(parent)
                && stage.live().lineage(parent).all(|above| above != object);
            if is_placed && is_possible {
                stage.host.set_parent(object, Some(parent));
            }
        }
    }
}

/// Whether an object outlives an ancestor that the save has despawned: the save has it, or the
/// level has put it there.
fn survives<H: Host>(stage: &Stage<H>, matching: &Matching<'_>, object: ObjectHandle) -> bool {
    if matching.matched.contains(&object) && !is_kept_out(stage, object) {
        return true;
    }
    let Some(row) = stage.ledger().objects.row_of(object) else {
        return false;
    };
    if matching.snapshot.head.is_changes && !matching.matched.contains(&object) {
        return matching
            .planned
            .contains_key(&stage.guid(object).unwrap_or_default());
    }
    let provenance = row.cohort.provenance();
    let is_of_level = provenance.source.is_some() && provenance.root_guid.is_none();
    let is_member_of_leaving = stage
        .live()
        .instantiator(object)
        .is_some_and(|root| matching.leaving.contains(&root));
    matching.mode == Mode::Apply
        && is_of_level
        && !is_member_of_leaving
        && !is_kept_out(stage, object)
}
