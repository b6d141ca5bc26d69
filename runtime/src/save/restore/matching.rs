//! Works out, before anything changes, which live objects and scenes the saved ones are.

use foldhash::{HashMap, HashSet};
use scenebake_core::codec::{Lookup, PrefabName};
use scenebake_core::format::{Aspects, Changes, SavedObject, Snapshot};
use scenebake_core::index::Row;

use scenebake_core::rules::Hierarchy;

use super::origins::Origins;
use super::{Losses, Mode};
use crate::merge::Unforeseen;
use crate::save::rules::is_kept_out;
use crate::state::Scene;
use crate::{
    Guid, Host, ObjectHandle, Placement, PrefabRef, ReadError, SceneId, Stage, Transform, View,
};

/// What becomes of the objects of a snapshot, and of those of the world.
pub(super) struct Matching<'a> {
    pub snapshot: &'a Snapshot,
    pub mode: Mode,
    pub origins: Origins,
    /// By row: the GUID that its object has now.
    pub guids: Vec<Guid>,
    /// The scene that stands for each saved one, unless the world has none and gets none.
    pub scenes: Vec<Option<SceneId>>,
    /// Those of them that have to be added.
    pub new_scenes: Vec<Scene>,
    /// Where objects go whose scene has none.
    pub other_scene: Option<SceneId>,
    /// The first placeholder of the snapshot's own rows. Those before are of its sources' plans.
    pub first: u32,
    /// By row: the object that exists, a placeholder for one to make, or `LOST`.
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
    /// Those in other scenes that the save takes, with their descendants.
    arriving: HashSet<ObjectHandle>,
}

impl<'a> Matching<'a> {
    pub fn saved(&self, row: Row) -> &'a SavedObject {
        &self.snapshot.head.objects[row.place()]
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
        if self.is_ignored(row) {
            return Aspects::NONE;
        }
        self.changes(row)
            .map_or(Aspects::ALL, |changes| changes.aspects)
    }

    /// What one of the save's scene numbers stands for.
    pub fn scene(&self, number: Option<u32>) -> Option<SceneId> {
        self.scenes[number? as usize].or(self.other_scene)
    }

    /// Where a scene is loaded to, or is about to be.
    pub fn frame(&self, stage: &Stage<impl View>, scene: SceneId) -> Option<Transform> {
        let new = self.new_scenes.iter().find(|new| new.id == scene);
        let mut nested = self.origins.nested.iter();
        match nested.find(|nested| self.scenes[nested.scene as usize] == Some(scene)) {
            Some(nested) => Some(nested.frame),
            None => new.or(stage.ledger().scenes.get(scene))?.frame(),
        }
    }

    /// Whether a row has no object and gets none, or has one that stays as it is.
    pub fn is_ignored(&self, row: Row) -> bool {
        let handle = self.handles[row.place()];
        handle == ObjectHandle::LOST || self.untouched.contains(&handle)
    }

    /// Whether the snapshot's own plan makes a row's object.
    pub fn is_new(&self, row: Row) -> bool {
        self.handles[row.place()] == ObjectHandle::placeholder(self.first + row.get())
    }

    /// A row's object, if it exists already.
    pub fn existing(&self, row: Row) -> Option<ObjectHandle> {
        let handle = self.handles[row.place()];
        (handle != ObjectHandle::LOST && handle.placeholder_number().is_none()).then_some(handle)
    }

    /// Whether the save is of some scenes, and a live object is not or no longer theirs.
    pub fn is_outside(&self, stage: &Stage<impl View>, object: ObjectHandle) -> bool {
        let head = &self.snapshot.head;
        let is_inside = |top: crate::state::Details<&str>| {
            !top.persistent && top.scene.is_some() && self.scenes.contains(&top.scene)
        };
        let is_arriving = || {
            !self.arriving.is_empty()
                && stage
                    .live()
                    .lineage(object)
                    .any(|above| self.arriving.contains(&above))
        };
        head.is_changes
            && !head.whole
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
            .filter(|_| !self.snapshot.head.whole)
        {
            let has_moved =
                |changes: &Changes| changes.aspects.has(Aspects::PARENT | Aspects::SCENE);
            if self.changes(row).is_some_and(has_moved) {
                let found = stage.by_guid(self.guids[row.place()]);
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

    /// Gives each row its object, once the sources have been planned.
    pub fn match_rows(&mut self, stage: &Stage<impl View>, losses: &mut Losses<'_>) {
        let snapshot = self.snapshot;
        self.handles.reserve_exact(snapshot.entry.rows().len());
        for row in snapshot.entry.rows() {
            let guid = self.guids[row.place()];
            let changes = self.changes(row);
            let found = match changes.and_then(|changes| changes.origin) {
                _ if self.mode == Mode::Clone => None,
                Some(origin) if snapshot.head.is_changes => self.followers.remove(&(origin, guid)),
                // Several rows may have one GUID, and each takes another of the objects that have it.
                _ => stage
                    .all_with_guid(guid)
                    .find(|&object| self.matched.insert(object)),
            };
            if let Some(object) = found.and_then(|found| stage.existing(found))
                && self.is_outside(stage, object)
            {
                self.untouched.insert(object);
            }

            self.handles.push(match (found, changes) {
                (Some(found), _) => found,
                (None, None) => ObjectHandle::placeholder(self.first + row.get()),
                (None, Some(changes)) => {
                    // A save of changes has some rows only to say where others are.
                    let saved = self.saved(row);
                    if !snapshot.head.is_changes
                        || !changes.is_empty()
                        || saved.owner.is_some()
                        || saved.prefab_type.is_some()
                    {
                        losses.of_object(Some(row), "the loaded scenes no longer have this object");
                    }
                    ObjectHandle::LOST
                }
            });
        }
    }

    /// Finds the live objects that go, beside those that the sources' plans have found.
    pub fn find_leaving(&mut self, stage: &Stage<impl View>) {
        let head = &self.snapshot.head;
        let mut going = Vec::new();
        if self.mode == Mode::Load && (head.whole || head.is_changes) {
            going.extend(
                stage
                    .recorded()
                    .filter(|&object| !self.is_outside(stage, object)),
            );
        } else if self.mode == Mode::Apply && !head.is_changes {
            let despawned = self.origins.all.iter().flat_map(|origin| &origin.despawned);
            going.extend(despawned.filter_map(|&guid| stage.by_guid(guid)));
        }

        for object in going {
            let keeps_its_scene = || {
                let is_persistent = stage.top_details(object).is_some_and(|top| top.persistent);
                self.mode == Mode::Apply
                    || is_persistent
                    || stage
                        .scene_of(object)
                        .is_none_or(|scene| self.scenes.contains(&Some(scene)))
            };
            let stays = if is_kept_out(stage, object)
                && (self.untouched.contains(&object) || !self.matched.contains(&object))
            {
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
        let guid = self.matching.origins.guid_now(guid);
        let mut staying = self
            .stage
            .all_with_guid(guid)
            .filter(|object| !self.matching.leaving.contains(object));
        let planned = self.matching.planned.get(&guid).copied();
        Ok(planned
            .or_else(|| staying.next())
            .unwrap_or(ObjectHandle::LOST))
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        let found = self.stage.ledger().packs.recall(&name);
        Ok(found.unwrap_or(PrefabRef::LOST))
    }
}

/// Starts a matching, with the scenes.
pub(super) fn match_scenes<'a, H: Host>(
    stage: &mut Stage<H>,
    snapshot: &'a Snapshot,
    mode: Mode,
) -> Matching<'a> {
    let ledger = stage.ledger_mut();
    let head = &snapshot.head;
    let mut scenes = Vec::new();
    let mut new_scenes = Vec::new();
    for saved in &head.scenes {
        let source = saved
            .source
            .as_ref()
            .and_then(|source| ledger.packs.recall_source(source));
        let source = source.filter(|source| source.is_scene());
        let place = source.map(|source| source.reference().place());
        let loaded = ledger.scenes.all().iter().find(|scene| {
            let is_same = scene.source.map(PrefabRef::place) == place
                && (place.is_some() || scene.name == saved.name);
            is_same && !scenes.contains(&Some(scene.id))
        });
        // A part brings no scenes along, and applying a save brings back no level.
        let is_brought =
            (head.whole || head.is_changes) && (mode == Mode::Load || saved.source.is_none());

        let mut matched = loaded.map(|loaded| loaded.id);
        if matched.is_none() && is_brought {
            let id = *matched.insert(ledger.scenes.new_id());
            new_scenes.push(match source {
                Some(source) => Scene::of(
                    id,
                    source,
                    saved.frame.map_or(Placement::default(), Placement::from),
                ),
                None => Scene::empty(id, &saved.name),
            });
        }
        scenes.push(matched);
    }

    let origins = Origins::of(&ledger.packs, head);
    let guids = snapshot.entry.guids().iter();
    Matching {
        snapshot,
        mode,
        guids: guids.map(|&guid| origins.guid_now(guid)).collect(),
        origins,
        scenes,
        new_scenes,
        other_scene: ledger.scenes.active(),
        first: 0,
        handles: Vec::new(),
        followers: HashMap::default(),
        planned: HashMap::default(),
        matched: HashSet::default(),
        untouched: HashSet::default(),
        leaving: HashSet::default(),
        arriving: HashSet::default(),
    }
}
