//! Puts a snapshot into a world: loading a save, applying one to a level, and cloning.

mod migrate;

use foldhash::{HashMap, HashSet};

use super::capture::Extent;
use super::late::Surroundings;
use super::ledger::Origin;
use super::prepare::Decoded;
use super::save::{Changes, SavedState, Snapshot};
use super::scenes::Scene;
use super::{Host, Loss, Plan, Report, Save, SceneId, Stage};
use crate::{Error, Limits, ObjectHandle, SceneValue};
use scenebake_core::format::NONE;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Load,
    Apply,
    Clone,
}

/// What restoring a snapshot will do, worked out before anything changes.
struct Restoration<'a> {
    snapshot: &'a Snapshot,
    mode: Mode,
    /// By row: the object that exists, a placeholder for one to make, or `LOST`.
    targets: Vec<ObjectHandle>,
    leaving: HashSet<ObjectHandle>,
    report: Report,
}

const ALL_CHANGED: &Changes = &Changes {
    moved: true,
    reparented: true,
    renamed: true,
    fields: true,
    removed: Vec::new(),
};

impl Restoration<'_> {
    /// Which of a row's saved fields replace those of an object that exists.
    fn changes(&self, row: u32) -> &Changes {
        self.snapshot.head.objects[row as usize]
            .changes
            .as_ref()
            .filter(|_| self.mode == Mode::Apply)
            .unwrap_or(ALL_CHANGED)
    }

    /// Whether a row's object belongs to the level that is loaded, rather than to the save.
    fn follows_level(&self, row: u32) -> bool {
        self.mode == Mode::Apply && self.snapshot.head.objects[row as usize].changes.is_some()
    }

    fn existing(&self, row: u32) -> Option<ObjectHandle> {
        Some(self.targets[row as usize])
            .filter(|&it| it != ObjectHandle::LOST && it.placeholder_number().is_none())
    }

    fn lose(&mut self, row: Option<u32>, component: &str, field: String, problem: String) {
        let entry = &self.snapshot.entry;
        let object = row.map_or(String::new(), |row| {
            entry.text(entry.look(row).name).to_string()
        });
        let guid = row.map(|row| entry.guid(row, None));
        self.report.losses.push(Loss {
            guid,
            object,
            component: component.to_owned(),
            field,
            problem,
        });
    }
}

impl<H: Host> Stage<H> {
    /// Makes the saved objects exist as they were saved, whatever the packs' scenes now say.
    ///
    /// An object that is alive keeps its handle and gets the saved fields and components. After a save of the whole
    /// world, all other objects go. Fields and variants are matched by name and `alias`; what does not fit is in the
    /// report.
    pub fn load(&mut self, save: &Save) -> Result<Report, Error> {
        self.restore(&save.snapshot, Mode::Load)
            .map(|(report, _)| report)
    }

    /// Puts saved state onto a level that is loaded, and that may have been rearranged since the save.
    ///
    /// Its objects, matched by GUID, get their saved components, and keep the level's parent, transform and name unless
    /// the game had changed those. Objects that the game had spawned are made again, and those it had despawned go.
    /// State that matches no object is in the report.
    pub fn apply_save(&mut self, save: &Save) -> Result<Report, Error> {
        self.restore(&save.snapshot, Mode::Apply)
            .map(|(report, _)| report)
    }

    /// Copies an object and its descendants, with the detached members of their instances, under the same parent.
    ///
    /// References among the copies point to the copies, and the others keep their targets. The copies have fresh GUIDs
    /// and no keys, and their `skip` fields start anew.
    pub fn clone_subtree(
        &mut self,
        object: impl Into<ObjectHandle>,
    ) -> Result<ObjectHandle, Error> {
        let object = self.alive(object)?;
        let guid = self.adopt(object)?;
        let (head, tables, outside) =
            self.capture(&self.with_members(vec![object]), Extent::Clone)?;
        let snapshot = Snapshot::new(head, tables, outside, &Limits::default())?;
        let row = snapshot
            .entry
            .guids()
            .iter()
            .position(|&saved| saved == guid)
            .ok_or(Error::StaleHandle(object))?;
        self.restore(&snapshot, Mode::Clone)
            .map(|(_, handles)| handles[row])
    }

    fn restore(
        &mut self,
        snapshot: &Snapshot,
        mode: Mode,
    ) -> Result<(Report, Vec<ObjectHandle>), Error> {
        let mut restoration = self.match_objects(snapshot, mode);
        let mut state = self.read_state(&mut restoration)?;
        let (scenes, new_scenes) = self.match_scenes(snapshot, mode);
        let (entry, types, outside) = self.migrate(&mut restoration, &state)?;

        let scratch = &mut self.host.ledger_mut().scratch;
        let mut plan = scratch.plan(entry.into(), Origin::default(), 0);
        types
            .into_iter()
            .for_each(|component| scratch.add_column(&mut plan, component));
        plan.buffers.fills.outside = outside;
        for (row, &target) in (0..)
            .zip(&restoration.targets)
            .filter(|(_, it)| it.placeholder_number().is_none())
        {
            plan.keep(
                row,
                if target == ObjectHandle::LOST {
                    ObjectHandle::DEAD
                } else {
                    target
                },
            );
        }
        for (row, parent) in state.parents.drain(..) {
            plan.buffers
                .tops
                .push((row, self.existing(parent), plan.entry.look(row).transform));
        }
        plan.properties = (0..).zip(state.properties.drain(..)).collect();
        plan.spawns = state.spawns.drain(..).collect();

        let rekeyed: HashMap<_, _> = (0..plan.rows())
            .filter(|&row| restoration.changes(row).fields)
            .filter_map(|row| Some((restoration.existing(row)?, row)))
            .collect();
        let claims = plan
            .entry
            .keyed
            .iter()
            .filter(|&&row| plan.is_new(row) || rekeyed.contains_key(&plan.handle(row)));
        let gives_up =
            |holder| rekeyed.contains_key(&holder) || restoration.leaving.contains(&holder);
        self.check_keys(
            claims.map(|&row| &**plan.entry.text(plan.entry.look(row).key)),
            &gives_up,
        )?;
        let mut plans = [plan];
        self.prepare(&mut plans, Surroundings::STABLE, &mut Decoded::default())?;

        new_scenes
            .into_iter()
            .for_each(|scene| self.host.ledger_mut().add_scene(scene));
        self.commit(&mut plans, |stage, plans| {
            stage.restore_records(&restoration, &plans[0], &scenes)
        });
        let [mut plan] = plans;
        self.restore_existing(&mut restoration, &mut plan, &scenes);
        restoration
            .leaving
            .iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .for_each(|&it| self.despawn_if_alive(it));
        if snapshot.head.whole {
            self.restore_world(&mut restoration, state, &plan, &scenes);
        }
        let handles = plan.buffers.handles.clone();
        self.recycle(plan);
        Ok((restoration.report, handles))
    }

    fn match_objects<'a>(&self, snapshot: &'a Snapshot, mode: Mode) -> Restoration<'a> {
        let (ledger, mut matched) = (self.host.ledger(), HashSet::default());
        let mut restoration = Restoration {
            snapshot,
            mode,
            targets: Vec::new(),
            leaving: HashSet::default(),
            report: Report::default(),
        };
        for row in 0..snapshot.entry.len() {
            let candidates =
                (mode != Mode::Clone).then(|| ledger.with_guid(snapshot.entry.guid(row, None)));
            let existing = candidates.and_then(|mut it| {
                it.find(|&object| self.host.contains(object) && matched.insert(object))
            });
            let parent = snapshot.entry.rows[row as usize].parent;
            let is_orphan =
                parent != NONE && restoration.targets[parent as usize] == ObjectHandle::LOST;
            let target = existing.unwrap_or_else(|| {
                if !restoration.follows_level(row) && !is_orphan {
                    return ObjectHandle::placeholder(row);
                }
                let what = if restoration.follows_level(row) {
                    "this object"
                } else {
                    "its parent"
                };
                restoration.lose(
                    Some(row),
                    "",
                    String::new(),
                    format!("the loaded scenes no longer have {what}"),
                );
                ObjectHandle::LOST
            });
            restoration.targets.push(target);
        }
        let leaving: Vec<_> = match mode {
            Mode::Load if snapshot.head.whole => ledger
                .handles()
                .filter(|&object| self.host.contains(object))
                .collect(),
            Mode::Apply => snapshot
                .head
                .scenes
                .iter()
                .flat_map(|scene| &scene.despawned)
                .filter_map(|&guid| self.by_guid(guid))
                .collect(),
            _ => Vec::new(),
        };
        restoration.leaving = leaving
            .into_iter()
            .filter(|object| !matched.contains(object))
            .collect();
        restoration
    }

    /// The scene that stands for each saved one, and those of them that have to be made.
    fn match_scenes(
        &mut self,
        snapshot: &Snapshot,
        mode: Mode,
    ) -> (Vec<Option<SceneId>>, Vec<Scene>) {
        let ledger = self.host.ledger_mut();
        let (mut scenes, mut new_scenes) = (Vec::new(), Vec::new());
        for saved in &snapshot.head.scenes {
            let source = saved
                .source
                .as_ref()
                .and_then(|source| ledger.library.recall(source));
            let is_same = |scene: &&Scene| {
                scene.source == source && (source.is_some() || scene.name == saved.name)
            };
            let loaded = ledger
                .scenes
                .iter()
                .filter(is_same)
                .map(|scene| scene.id)
                .find(|&id| !scenes.contains(&Some(id)));
            scenes.push(loaded.or_else(|| {
                if !snapshot.head.whole || (mode == Mode::Apply && saved.source.is_some()) {
                    return ledger.active_scene;
                }
                let name = source
                    .and_then(|source| ledger.library.lasting_name(source))
                    .map_or(saved.name.clone(), |it| it.name);
                new_scenes.push(Scene {
                    id: ledger.new_scene_id(),
                    name,
                    source,
                });
                new_scenes.last().map(|scene| scene.id)
            }));
        }
        (scenes, new_scenes)
    }

    /// Brings the ledger up to date, before any hook can look.
    fn restore_records(
        &mut self,
        restoration: &Restoration<'_>,
        plan: &Plan,
        scenes: &[Option<SceneId>],
    ) {
        let entry = &plan.entry;
        let outermost = |row: u32| {
            let own = Some(entry.instantiating[row as usize]).filter(|&it| it != NONE);
            entry
                .instances_from(own.unwrap_or(entry.rows[row as usize].instance))
                .last()
        };
        // An instance with a member that is made again moves to the new batch as a whole.
        let remade: HashSet<_> = (0..plan.rows())
            .filter(|&row| plan.is_new(row))
            .filter_map(outermost)
            .collect();
        for (row, saved) in (0..).zip(&restoration.snapshot.head.objects) {
            let Some(object) = self
                .existing(plan.handle(row))
                .or(plan.is_new(row).then(|| plan.handle(row)))
            else {
                continue;
            };
            let (ledger, look, is_top) = (
                self.host.ledger_mut(),
                entry.look(row),
                entry.rows[row as usize].parent == NONE,
            );
            if !plan.is_new(row)
                && !restoration.follows_level(row)
                && outermost(row).is_some_and(|it| remade.contains(&it))
            {
                ledger.transfer(object, plan.batch, row, true);
            }
            if !plan.is_new(row) && restoration.changes(row).fields {
                ledger.set_key(object, entry.text(look.key));
                let details = ledger.edit(object);
                (details.tag, details.layer) = (entry.text(look.tag).clone(), look.layer);
                (details.part, details.persistent) = (look.part, look.persistent);
            }
            if !plan.is_new(row) || is_top || saved.owner.is_some() || saved.prefab_type.is_some() {
                let details = ledger.edit(object);
                (details.owner, details.prefab_type) =
                    (saved.owner, saved.prefab_type.as_deref().map(Into::into));
                if plan.is_new(row) {
                    details.scene = saved.scene.and_then(|scene| scenes[scene as usize]);
                }
            }
        }
    }

    fn restore_existing(
        &mut self,
        restoration: &mut Restoration<'_>,
        plan: &mut Plan,
        scenes: &[Option<SceneId>],
    ) {
        if plan.is_all_new() {
            return;
        }
        let entry = plan.entry.clone();
        let rows: Vec<_> = (0..plan.rows()).filter(|&row| !plan.is_new(row)).collect();
        for &row in &rows {
            let Some(object) = self.existing(plan.handle(row)) else {
                continue;
            };
            let (changes, (parent, transform)) = (restoration.changes(row), plan.place(row));
            let Changes {
                moved,
                reparented,
                renamed,
                fields,
                ..
            } = *changes;
            if renamed && *self.host.name(object) != **plan.name(row) {
                self.host.set_name(object, plan.name(row));
            }
            if moved || reparented {
                self.host.set_transform(object, transform);
            }
            if fields {
                self.host.set_active(object, plan.is_active(row));
            }
            if reparented && !self.reparent(object, parent) {
                restoration.lose(
                    Some(row),
                    "",
                    String::new(),
                    "it cannot go under its saved parent".to_owned(),
                );
            }
            if entry.rows[row as usize].parent == NONE && !restoration.follows_level(row) {
                let scene = restoration.snapshot.head.objects[row as usize]
                    .scene
                    .and_then(|scene| scenes[scene as usize]);
                let _ = self.edit(object).map(|details| details.scene = scene);
            }
            self.restore_properties(object, plan.batch, entry.instantiating[row as usize]);
        }
        self.arrange(plan, |parent| {
            restoration.mode == Mode::Load && (parent.is_some() || restoration.snapshot.head.whole)
        });
        for row in rows {
            if self.host.contains(plan.handle(row)) {
                self.replace_components(plan.handle(row), plan.take_components(row));
            }
        }
    }

    /// Gives the saved properties to an instance that did not move to the save's batch.
    fn restore_properties(&mut self, instantiator: ObjectHandle, batch: u32, instance: u32) {
        let Some(id) = self
            .instantiating(instantiator)
            .map(|it| it.id())
            .filter(|id| id.batch != batch)
        else {
            return;
        };
        let Some(saved) = self.host.ledger().batches[batch as usize]
            .properties
            .get(&instance)
            .cloned()
        else {
            return;
        };
        // Parameters that the prefab has gained since keep their values; other properties are as they were saved.
        let batch = &mut self.host.ledger_mut().batches[id.batch as usize];
        batch.properties.remove(&id.index);
        let mut properties = self
            .instantiating(instantiator)
            .and_then(|it| it.properties().ok())
            .unwrap_or_default();
        saved
            .into_iter()
            .for_each(|(name, value)| super::instances::set(&mut properties, &name, value));
        self.host.ledger_mut().batches[id.batch as usize]
            .properties
            .insert(id.index, properties);
    }

    fn restore_world(
        &mut self,
        restoration: &mut Restoration<'_>,
        mut state: SavedState,
        plan: &Plan,
        scenes: &[Option<SceneId>],
    ) {
        state.map_handles(&mut |handle| {
            handle
                .placeholder_number()
                .map_or(handle, |row| plan.handle(row as u32))
        });
        let ledger = self.host.ledger_mut();
        ledger.current_part = state.current_part;
        ledger.group_properties.clear();
        for (prefab, properties) in state.group_properties {
            match ledger.library.recall(&prefab) {
                Some(found) => drop(ledger.group_properties.insert(found, properties)),
                None => restoration.lose(
                    None,
                    "",
                    String::new(),
                    format!("the group properties of `{}`: no pack has it", prefab.name),
                ),
            }
        }
        if restoration.mode == Mode::Load {
            ledger.active_scene = restoration
                .snapshot
                .head
                .active_scene
                .and_then(|scene| scenes[scene as usize]);
            ledger.retain_scenes(|scene| scenes.contains(&Some(scene)));
            ledger
                .scenes
                .sort_by_key(|scene| scenes.iter().position(|&saved| saved == Some(scene.id)));
        }
    }
}
