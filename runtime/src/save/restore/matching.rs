//! Works out, before anything changes, which live objects and scenes the saved ones are.

use foldhash::{HashMap, HashSet};
use scenebake_core::codec::{Lookup, PrefabName};
use scenebake_core::format::{Aspects, Changes, SavedObject, Scope, Snapshot};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::transform::Pose;

use super::origins::Origins;
use super::scenes::SceneMatch;
use super::turns::{Turn, Turns};
use super::{Losses, Mode, Request};
use crate::merge::Unforeseen;
use crate::save::rules::is_kept_out;
use crate::spawn::{Existing, Facts, Fate, Plan, leaving_with};
use crate::state::{Details, Draft};
use crate::{Guid, Host, ObjectHandle, PrefabRef, ReadError, SceneId, Stage, Transform, View};

/// What becomes of the objects of a snapshot, and of those of the world.
pub(super) struct Matching<'a> {
    pub snapshot: &'a Snapshot,
    pub request: Request<'a>,
    pub mode: Mode,
    pub turn: Turn,
    pub origins: Origins,
    pub scenes: SceneMatch,
    /// Where objects go whose scene has none.
    pub other_scene: Option<SceneId>,
    /// The saved objects in the scenes that are left out.
    pub elsewhere: HashSet<Guid>,
    /// The objects that references wait for, if they are missing.
    pub awaited: HashSet<Guid>,
    /// The handles of those references.
    pub draft: Draft,
    /// The first placeholder of the snapshot's own rows. Those before are of its sources' plans.
    pub first: u32,
    /// By row. What a source makes counts as existing, and has a placeholder.
    pub fates: Vec<Fate>,
    /// By row: what a reference to it finds, which is `LOST` if that is nothing.
    pub handles: Vec<ObjectHandle>,
    /// In a save of changes: the object of each row, by its origin and GUID.
    pub followers: HashMap<(u32, Guid), ObjectHandle>,
    /// In a save of changes: the placeholders of what its sources make.
    pub planned: HashMap<Guid, ObjectHandle>,
    /// The live objects that the save accounts for.
    pub matched: HashSet<ObjectHandle>,
    /// Those of them that stay just as they are.
    pub untouched: HashSet<ObjectHandle>,
    /// The live objects that go.
    pub leaving: HashSet<ObjectHandle>,
    /// Those that a change of scene takes away first.
    pub departing: HashSet<ObjectHandle>,
    /// Those in other scenes that the save takes, with their descendants.
    arriving: HashSet<ObjectHandle>,
}

impl<'a> Matching<'a> {
    /// Starts one, with the scenes.
    pub fn start<H: Host>(
        stage: &mut Stage<H>,
        snapshot: &'a Snapshot,
        request: Request<'a>,
        turns: &mut Turns,
    ) -> Self {
        let departing = leaving_with(
            stage,
            request
                .arrival
                .map_or(Existing::Stay, |arrival| arrival.existing),
        );
        let origins = Origins::of(&stage.ledger().packs, &snapshot.head);
        let exists = |guid| {
            stage
                .all_with_guid(guid)
                .any(|object| !departing.contains(&object))
        };
        let turn = turns.begin(snapshot, &origins, exists);
        let awaited = snapshot
            .head
            .history
            .awaited
            .iter()
            .map(|&guid| origins.guid_now(guid));
        let mut matching = Self {
            snapshot,
            request,
            mode: request.mode,
            awaited: awaited.chain(turn.waiting.iter().copied()).collect(),
            turn,
            origins,
            other_scene: stage.active_scene().filter(|_| !request.replaces_scenes()),
            scenes: SceneMatch::of(stage.ledger_mut(), snapshot, request),
            elsewhere: HashSet::default(),
            draft: Draft::default(),
            first: 0,
            fates: Vec::new(),
            handles: Vec::new(),
            followers: HashMap::default(),
            planned: HashMap::default(),
            matched: HashSet::default(),
            untouched: HashSet::default(),
            leaving: HashSet::default(),
            departing,
            arriving: HashSet::default(),
        };
        if !matching.turn.is_first() {
            matching.arriving.extend(
                matching
                    .turn
                    .newcomers
                    .iter()
                    .filter_map(|&guid| stage.by_guid(guid)),
            );
        }
        if !request.left_out.is_empty() || !matching.turn.is_only() {
            matching.leave_out(stage);
        }
        matching
    }

    /// Sets apart what is in the scenes that are left out, or waits for a later turn.
    fn leave_out(&mut self, stage: &Stage<impl View>) {
        let entry = &self.snapshot.entry;
        let is_left_out =
            |scene: Option<u32>| scene.is_some_and(|scene| self.request.left_out.contains(&scene));
        for row in entry.rows() {
            let is_below = entry
                .parent(row)
                .is_some_and(|parent| self.elsewhere.contains(&self.guid(parent)));
            if is_below || is_left_out(self.saved(row).scene) {
                self.elsewhere.insert(self.guid(row));
            }
        }
        self.awaited.extend(&self.elsewhere);

        for origin in &mut self.origins.all {
            let is_elsewhere = is_left_out(origin.scene)
                || origin
                    .root
                    .is_some_and(|root| self.elsewhere.contains(&root));
            // The game may have carried some of its objects into the other scenes.
            if is_elsewhere {
                (origin.scene, origin.is_whole) = (None, false);
            }
            let is_absent = is_elsewhere
                || origin
                    .root
                    .is_some_and(|root| self.turn.waiting.contains(&root));
            let source = stage
                .ledger()
                .packs
                .recall_source(&origin.source)
                .filter(|_| is_absent);
            if let Some(entry) = source.and_then(|source| source.entry().ok()) {
                let despawned: HashSet<_> = origin.despawned.iter().collect();
                let guids = entry.rows().map(|row| entry.guid(row, origin.root));
                self.awaited
                    .extend(guids.filter(|guid| !despawned.contains(guid)));
            }
        }
    }

    #[inline]
    pub fn saved(&self, row: Row) -> &'a SavedObject {
        self.snapshot.head.object(row)
    }

    /// The GUID that a row's object has now.
    #[inline]
    pub fn guid(&self, row: Row) -> Guid {
        self.origins.guid_now(self.snapshot.entry.guid(row, None))
    }

    pub fn is_leaving(&self, object: ObjectHandle) -> bool {
        self.leaving.contains(&object) || self.departing.contains(&object)
    }

    /// A dead handle that waits for an object, if references to that do.
    pub fn await_object(&self, stage: &Stage<impl View>, guid: Guid) -> Option<ObjectHandle> {
        self.awaited
            .contains(&guid)
            .then(|| stage.ledger().awaited.handle_for(guid, &self.draft))
    }

    /// Has references wait for those of some objects, which are about to go, that the game had taken
    /// elsewhere.
    pub fn await_elsewhere<H: Host>(
        &self,
        stage: &mut Stage<H>,
        going: impl Iterator<Item = ObjectHandle>,
    ) {
        for object in going.filter(|_| !self.awaited.is_empty()) {
            if let Some(guid) = stage
                .guid(object)
                .filter(|guid| self.awaited.contains(guid))
            {
                stage.ledger_mut().awaited.add(object, guid);
            }
        }
    }

    /// The top-level objects that the save speaks for, in scene order.
    pub fn tops(&self, stage: &Stage<impl View>) -> Vec<ObjectHandle> {
        if self.snapshot.head.scope != Scope::Scenes {
            return stage.roots();
        }
        let mut tops = stage.tops_of(
            &self
                .scenes
                .by_number
                .iter()
                .flatten()
                .copied()
                .collect::<Vec<_>>(),
        );
        stage.sort_tops(&mut tops);
        tops
    }

    /// Takes the saved tops along, if their scene comes back to another place.
    pub fn shift_tops(&self, stage: &Stage<impl View>, plan: &mut Plan) {
        let entry = &self.snapshot.entry;
        for row in entry.tops().filter(|_| self.request.arrival.is_some()) {
            let Some(number) = self.saved(row).scene else {
                continue;
            };
            let old = self.snapshot.head.scenes[number as usize].frame;
            let new =
                self.scenes.by_number[number as usize].and_then(|scene| self.frame(stage, scene));
            let pose = |frame: Option<Transform>| frame.map_or(Pose::IDENTITY, Pose::from);
            if old != new
                && let Some(local) = Pose::from(entry.header(row).transform).relative_to(pose(old))
            {
                plan.move_top(row, (pose(new) * local).approximate());
            }
        }
    }

    /// What the game did to a row's object, if all the rest of that follows its source.
    pub fn changes(&self, row: Row) -> Option<&'a Changes> {
        if self.mode != Mode::Apply && !self.snapshot.head.is_changes {
            return None;
        }
        self.saved(row).changes.as_ref()
    }

    /// What the save has to say about a row's object.
    pub fn aspects(&self, row: Row) -> Aspects {
        let saved = self
            .changes(row)
            .map_or(Aspects::ALL, |changes| changes.aspects);
        if !self.is_ignored(row) {
            return saved;
        }
        // A sibling may be placed by one that is there already and has yet to get the rest.
        let is_pending = !self.turn.waiting.is_empty() && self.is_pending(self.guid(row));
        saved.shared_with(Aspects::ORDER).only_if(is_pending)
    }

    /// Whether a later turn will give an object its saved state.
    pub fn is_pending(&self, guid: Guid) -> bool {
        self.turn.waiting.contains(&guid) && !self.elsewhere.contains(&guid)
    }

    /// What one of the save's scene numbers stands for.
    pub fn scene(&self, number: Option<u32>) -> Option<SceneId> {
        self.scenes.by_number[number? as usize].or(self.other_scene)
    }

    /// Where a scene is loaded to, or is about to be.
    pub fn frame(&self, stage: &Stage<impl View>, scene: SceneId) -> Option<Transform> {
        let new = self.scenes.new.get(&scene);
        let mut nested = self.origins.nested.iter();
        match nested.find(|nested| self.scenes.by_number[nested.scene as usize] == Some(scene)) {
            Some(nested) => Some(nested.frame),
            None => new.or(stage.ledger().scenes.get(scene))?.frame(),
        }
    }

    /// Whether a row has no object and gets none, or has one that stays as it is.
    pub fn is_ignored(&self, row: Row) -> bool {
        !self.fates[row.place()].takes_values()
    }

    /// A row's object, if it exists already.
    pub fn existing(&self, stage: &Stage<impl View>, row: Row) -> Option<ObjectHandle> {
        stage.existing(self.handles[row.place()])
    }

    /// Whether the save is of some scenes, and a live object is not or no longer theirs.
    pub fn is_outside(&self, stage: &Stage<impl View>, object: ObjectHandle) -> bool {
        let is_inside = |top: Details<&str>| !top.persistent && self.scenes.contains(top.scene);
        let is_arriving = || {
            !self.arriving.is_empty()
                && stage
                    .live()
                    .lineage(object)
                    .any(|above| self.arriving.contains(&above))
        };
        self.snapshot.head.scope == Scope::Scenes
            && !stage.top_details(object).is_some_and(is_inside)
            && !is_arriving()
    }

    /// Takes the objects that the game had brought into the saved scenes, and that a later load of their
    /// own scenes has made again.
    pub fn claim_arrivals(&mut self, stage: &Stage<impl View>) {
        let objects = &stage.ledger().objects;
        let is_as_loaded = |&object: &ObjectHandle| {
            let Some(made) = objects.row_of(object) else {
                return false;
            };
            let given = made
                .entry
                .parent(made.row)
                .map(|row| made.cohort.handles()[row.place()]);
            let is_persistent = stage.top_details(object).is_some_and(|top| top.persistent);
            objects.is_as_spawned(object)
                && made.cohort.provenance().root_guid.is_none()
                && made.cohort.provenance().source.is_some()
                && stage.parent(object) == given
                && stage.scene_of(object) == made.cohort.provenance().scene
                && !is_persistent
        };
        for row in self
            .snapshot
            .entry
            .rows()
            .filter(|_| self.snapshot.head.scope == Scope::Scenes)
        {
            let has_moved =
                |changes: &Changes| changes.aspects.has(Aspects::PARENT | Aspects::SCENE);
            if self.changes(row).is_some_and(has_moved) && !self.elsewhere.contains(&self.guid(row))
            {
                let found = stage
                    .by_guid(self.guid(row))
                    .filter(|object| !self.departing.contains(object));
                self.arriving.extend(found.filter(is_as_loaded));
            }
        }
    }

    /// Whether a persistent object had died, and a later load of its scene has made it again.
    pub fn is_revived(
        &self,
        stage: &Stage<impl View>,
        object: ObjectHandle,
        scene: Option<SceneId>,
    ) -> bool {
        let made = stage.ledger().objects.row_of(object);
        let has_died = |guid| self.origins.dead_persistent.contains(&guid);
        scene.is_some()
            && made.is_some_and(|made| made.cohort.provenance().scene == scene)
            && stage.guid(object).is_some_and(has_died)
    }

    /// Decides the fate of each row, once the sources have been planned.
    pub fn match_rows(&mut self, stage: &Stage<impl View>, losses: &mut Losses<'_>) {
        let snapshot = self.snapshot;
        let rows = snapshot.entry.rows();
        self.handles = (self.first..)
            .take(rows.len())
            .map(ObjectHandle::placeholder)
            .collect();
        self.fates = vec![Fate::Make; rows.len()];
        // Deriving the GUIDs would be a good part of a first load.
        let is_first_load = self.mode == Mode::Load
            && !snapshot.head.is_changes
            && stage.ledger().known() == 0
            && self.turn.is_only();
        if self.mode == Mode::Clone || is_first_load {
            return;
        }

        for row in rows {
            let fate = self.fate_of(stage, row);
            self.fates[row.place()] = fate;
            match fate {
                Fate::Make => {}
                Fate::Update(object) | Fate::Leave(object) => self.handles[row.place()] = object,
                Fate::Remove(_) | Fate::Omit => self.handles[row.place()] = ObjectHandle::LOST,
            }
            // A save of changes has some rows only to say where others are.
            let saved = self.saved(row);
            let has_state = |changes: &Changes| {
                !snapshot.head.is_changes
                    || !changes.is_empty()
                    || saved.owner.is_some()
                    || saved.prefab_type.is_some()
            };
            if fate == Fate::Omit
                && self.turn.is_due(self.guid(row), None)
                && self.changes(row).is_some_and(has_state)
            {
                losses.of_object(Some(row), "the loaded scenes no longer have this object");
            }
        }
    }

    fn fate_of(&mut self, stage: &Stage<impl View>, row: Row) -> Fate {
        let (guid, changes) = (self.guid(row), self.changes(row));
        let is_set_apart = self.elsewhere.contains(&guid) || self.turn.waiting.contains(&guid);
        let mut live = match changes.and_then(|changes| changes.origin) {
            Some(origin) if self.snapshot.head.is_changes => self.followers.remove(&(origin, guid)),
            // Several rows may have one GUID, and each takes another of the objects that have it.
            _ => stage
                .all_with_guid(guid)
                .find(|&object| !self.departing.contains(&object) && self.matched.insert(object)),
        };
        if is_set_apart && live.is_none() {
            live = Some(self.find(stage, guid));
        } else if let Some(object) = live.and_then(|found| stage.existing(found))
            && self.is_outside(stage, object)
        {
            self.untouched.insert(object);
        }

        let is_due = self.turn.is_due(guid, None);
        let facts = Facts {
            live,
            is_out_of_reach: is_set_apart
                || !is_due
                || live.is_some_and(|object| self.untouched.contains(&object)),
            belongs: true,
            // One that follows a source is made by that.
            is_due: is_due && changes.is_none(),
        };
        facts.fate()
    }

    /// What a reference by GUID finds among what will exist.
    fn find(&self, stage: &Stage<impl View>, guid: Guid) -> ObjectHandle {
        let planned = self.planned.get(&guid).copied();
        let staying = || {
            stage
                .all_with_guid(guid)
                .find(|&object| !self.is_leaving(object))
        };
        let found = planned
            .or_else(staying)
            .or_else(|| self.await_object(stage, guid));
        found.unwrap_or(ObjectHandle::LOST)
    }

    /// The live objects that go unless the save has them.
    fn replaced_objects(&self, stage: &Stage<impl View>) -> Vec<ObjectHandle> {
        let head = &self.snapshot.head;
        match head.scope {
            Scope::World if self.mode == Mode::Load && self.turn.is_first() => {
                stage.recorded().collect()
            }
            Scope::Scenes if self.mode == Mode::Load && self.turn.is_first() => {
                let tops = self
                    .tops(stage)
                    .into_iter()
                    .chain(self.arriving.iter().copied());
                tops.flat_map(|top| stage.subtree(top))
                    .filter(|&object| stage.ledger().knows(object))
                    .collect()
            }
            // The plans of the sources have found theirs.
            _ if head.is_changes || (self.mode != Mode::Apply && self.turn.is_first()) => {
                Vec::new()
            }
            _ => {
                let origins = self.origins.all.iter();
                let despawned = origins.flat_map(|origin| {
                    origin
                        .despawned
                        .iter()
                        .filter(|&&guid| self.turn.is_due(guid, origin.root))
                });
                despawned.filter_map(|&guid| stage.by_guid(guid)).collect()
            }
        }
    }

    /// Finds the live objects that go, beside those that the sources' plans have found.
    pub fn find_leaving(&mut self, stage: &Stage<impl View>) {
        for object in self.replaced_objects(stage) {
            let keeps_its_scene = || {
                let is_persistent = stage.top_details(object).is_some_and(|top| top.persistent);
                self.mode == Mode::Apply
                    || is_persistent
                    || stage
                        .scene_of(object)
                        .is_none_or(|scene| self.scenes.contains(Some(scene)))
            };
            let is_unsaved = self.untouched.contains(&object) || !self.matched.contains(&object);
            let stays = if is_unsaved && is_kept_out(stage, object) {
                keeps_its_scene()
            } else {
                self.matched.contains(&object)
            };
            if !stays {
                self.leaving.insert(object);
            }
        }
        self.leaving
            .retain(|object| !self.matched.contains(object) || self.untouched.contains(object));
    }
}

/// Finds what a save names outside itself, among what will exist.
pub(super) struct Surviving<'a, H> {
    pub stage: &'a Stage<H>,
    pub matching: &'a Matching<'a>,
}

impl<H: View> Lookup for Surviving<'_, H> {
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError> {
        if let Some(unforeseen) = Unforeseen::with_guid(guid) {
            return Ok(unforeseen);
        }
        Ok(self
            .matching
            .find(self.stage, self.matching.origins.guid_now(guid)))
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        let found = self.stage.ledger().packs.recall(&name);
        Ok(found.unwrap_or(PrefabRef::LOST))
    }
}
