//! Works out, before anything changes, which live objects and scenes the saved ones are.

use foldhash::HashSet;
use scenebake_core::codec::{Lookup, PrefabName};
use scenebake_core::format::{Changes, SavedObject, Snapshot};
use scenebake_core::index::Row;

use super::{Losses, Mode};
use crate::state::Scene;
use crate::{Guid, Host, ObjectHandle, PrefabRef, ReadError, SceneId, Stage, View};

const ALL_CHANGED: &Changes = &Changes {
    moved: true,
    reparented: true,
    renamed: true,
    fields: true,
    removed: Vec::new(),
};

/// What becomes of the objects of a snapshot, and of those of the world.
pub(super) struct Matching<'a> {
    pub snapshot: &'a Snapshot,
    pub mode: Mode,
    /// By row: the object that exists, a placeholder for one to make, or `LOST`.
    pub handles: Vec<ObjectHandle>,
    /// The live objects that go.
    pub leaving: HashSet<ObjectHandle>,
}

impl Matching<'_> {
    pub fn saved(&self, row: Row) -> &SavedObject {
        &self.snapshot.head.objects[row.place()]
    }

    /// Which of a row's saved fields replace those of an object that exists.
    pub fn changes(&self, row: Row) -> &Changes {
        match &self.saved(row).changes {
            Some(changes) if self.mode == Mode::Apply => changes,
            _ => ALL_CHANGED,
        }
    }

    /// Whether a row's object belongs to the level that is loaded, rather than to the save.
    pub fn follows_level(&self, row: Row) -> bool {
        self.mode == Mode::Apply && self.saved(row).changes.is_some()
    }

    /// Whether a row has no object and gets none.
    pub fn is_lost(&self, row: Row) -> bool {
        self.handles[row.place()] == ObjectHandle::LOST
    }

    /// A row's object, if it exists already.
    pub fn existing(&self, row: Row) -> Option<ObjectHandle> {
        let handle = self.handles[row.place()];
        (!self.is_lost(row) && handle.placeholder_number().is_none()).then_some(handle)
    }

    /// The handle of a row that no live object matches.
    fn unmatched(&self, row: Row, losses: &mut Losses<'_>) -> ObjectHandle {
        let parent = self.snapshot.entry.parent(row);
        let what = if self.follows_level(row) {
            "this object"
        } else if parent.is_some_and(|parent| self.is_lost(parent)) {
            "its parent"
        } else {
            return ObjectHandle::placeholder(row.get());
        };
        losses.of_object(
            Some(row),
            format!("the loaded scenes no longer have {what}"),
        );
        ObjectHandle::LOST
    }
}

/// Finds what a save names outside itself, among what will be left.
pub(super) struct Surviving<'a, H> {
    pub stage: &'a Stage<H>,
    pub matching: &'a Matching<'a>,
}

impl<H: View> Lookup for Surviving<'_, H> {
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError> {
        Ok(match self.stage.by_guid(guid) {
            Some(object) if !self.matching.leaving.contains(&object) => object,
            _ => ObjectHandle::LOST,
        })
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        let found = self.stage.ledger().packs.recall(&name);
        Ok(found.unwrap_or(PrefabRef::LOST))
    }
}

/// The scene that stands for each saved one, if the world has any.
pub(super) struct SceneMatching {
    by_number: Vec<Option<SceneId>>,
}

impl SceneMatching {
    /// What one of the save's scene numbers stands for.
    pub fn get(&self, number: Option<u32>) -> Option<SceneId> {
        self.by_number[number? as usize]
    }

    pub fn all(&self) -> &[Option<SceneId>] {
        &self.by_number
    }
}

impl<H: Host> Stage<H> {
    pub(super) fn match_objects<'a>(
        &self,
        snapshot: &'a Snapshot,
        mode: Mode,
        losses: &mut Losses<'_>,
    ) -> Matching<'a> {
        let mut matching = Matching {
            snapshot,
            mode,
            handles: Vec::new(),
            leaving: HashSet::default(),
        };
        // Several rows may have one GUID, and each takes another of the objects that have it.
        let mut matched = HashSet::default();
        for row in snapshot.entry.rows() {
            let mut existing = None;
            if mode != Mode::Clone {
                let guid = snapshot.entry.guid(row, None);
                existing = self
                    .all_with_guid(guid)
                    .find(|&object| matched.insert(object));
            }
            let handle = existing.unwrap_or_else(|| matching.unmatched(row, losses));
            matching.handles.push(handle);
        }
        let is_unmatched = |object: &ObjectHandle| !matched.contains(object);
        if mode == Mode::Load && snapshot.head.whole {
            matching.leaving = self.recorded().filter(is_unmatched).collect();
        } else if mode == Mode::Apply {
            let despawned = snapshot
                .head
                .scenes
                .iter()
                .flat_map(|scene| &scene.despawned);
            let alive = despawned.filter_map(|&guid| self.by_guid(guid));
            matching.leaving = alive.filter(is_unmatched).collect();
        }
        matching
    }

    /// Matches the saved scenes, and returns those too that have to be added.
    pub(super) fn match_scenes(
        &mut self,
        snapshot: &Snapshot,
        mode: Mode,
    ) -> (SceneMatching, Vec<Scene>) {
        let ledger = self.ledger_mut();
        let mut matched = Vec::new();
        let mut new_scenes = Vec::new();
        for saved in &snapshot.head.scenes {
            let source = saved
                .source
                .as_ref()
                .and_then(|source| ledger.packs.recall(source));
            let loaded = ledger.scenes.all().iter().find(|scene| {
                let is_same =
                    scene.source == source && (source.is_some() || scene.name == saved.name);
                is_same && !matched.contains(&Some(scene.id))
            });
            if let Some(loaded) = loaded {
                matched.push(Some(loaded.id));
            } else if !snapshot.head.whole || (mode == Mode::Apply && saved.source.is_some()) {
                // A part brings no scenes along, and applying a save brings back no level.
                matched.push(ledger.scenes.active());
            } else {
                let listed = source.and_then(|source| ledger.packs.locate(source));
                let name = listed
                    .map_or(&*saved.name, |listed| listed.name())
                    .to_owned();
                let id = ledger.scenes.new_id();
                new_scenes.push(Scene { id, name, source });
                matched.push(Some(id));
            }
        }
        (SceneMatching { by_number: matched }, new_scenes)
    }
}
