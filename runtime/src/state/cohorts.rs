//! Cohorts: the objects that one spawn made of one entry.
//!
//! Invariants:
//! - A cohort is open, and has an entry, exactly while it has users: the records that point at it,
//!   and the spawn that is filling it.
//! - An open cohort has a handle for each row of its entry.
//! - An open cohort with a scene is in that one's list, at its `place_in_scene`.
//! - An open cohort that has a handle in its arguments or properties is among the referring ones.
//! - A closed cohort is in the free list, and has a new generation when it is opened again.

use std::sync::Arc;

use foldhash::HashMap;
use scenebake_core::format::{Entry, Fills};

use super::{InstanceState, SceneId};
use crate::column::KEPT_CAPACITY;
use crate::{Guid, ObjectHandle, PrefabRef};

scenebake_core::index_type! {
    /// A cohort's place among those of a world.
    pub(crate) struct CohortIndex;
}

/// Where a cohort comes from, and where it went.
#[derive(Clone, Copy, Default)]
pub(crate) struct Provenance {
    /// `None` for a save or a clone.
    pub source: Option<PrefabRef>,
    /// The GUID of a spawned prefab's root.
    pub root_guid: Option<Guid>,
    pub scene: Option<SceneId>,
    /// Whether a save or a remembered scene has brought it.
    pub is_restored: bool,
}

/// The objects that one spawn made of one entry.
#[derive(Default)]
pub(crate) struct Cohort {
    entry: Option<Arc<Entry>>,
    handles: Vec<ObjectHandle>,
    fills: Fills,
    provenance: Provenance,
    instances: InstanceState,
    generation: u32,
    first_order: u64,
    users: u32,
    place_in_scene: u32,
    is_referring: bool,
}

impl Cohort {
    #[inline]
    pub fn entry(&self) -> &Entry {
        self.entry
            .as_deref()
            .expect("only open cohorts are lent out")
    }

    /// Its entry, to keep while the world changes.
    pub fn shared_entry(&self) -> Arc<Entry> {
        self.entry.clone().expect("only open cohorts are lent out")
    }

    /// By row. An object may be dead, or belong to a later cohort by now.
    pub fn handles(&self) -> &[ObjectHandle] {
        &self.handles
    }

    /// The arguments and the late references of its spawn.
    pub fn fills(&self) -> &Fills {
        &self.fills
    }

    #[inline]
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    pub fn instances(&self) -> &InstanceState {
        &self.instances
    }

    /// Tells it from the other cohorts that have had its index.
    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// Whether it comes from a save, and keeps all of that in memory for a few of its objects.
    pub fn is_wasteful(&self) -> bool {
        self.provenance.source.is_none() && (self.users as usize) * 2 < self.handles.len()
    }

    /// The place of its first row in the scene order.
    #[inline]
    pub(super) fn first_order(&self) -> u64 {
        self.first_order
    }
}

/// All cohorts of a world. A closed one keeps its buffers for the next spawn.
#[derive(Default)]
pub(crate) struct Cohorts {
    all: Vec<Cohort>,
    free: Vec<CohortIndex>,
    /// No list is empty.
    by_scene: HashMap<SceneId, Vec<CohortIndex>>,
    /// Some are closed by now, or have no handles after all.
    referring: Vec<CohortIndex>,
}

impl Cohorts {
    /// A cohort, if it is open.
    #[inline]
    pub fn get(&self, index: CohortIndex) -> Option<&Cohort> {
        self.all
            .get(index.place())
            .filter(|cohort| cohort.entry.is_some())
    }

    /// The open cohorts.
    pub fn iter(&self) -> impl Iterator<Item = (CohortIndex, &Cohort)> {
        CohortIndex::all(self.all.len()).filter_map(|index| Some((index, self.get(index)?)))
    }

    /// Those that were spawned into a scene, in no order.
    pub fn of_scene(&self, scene: SceneId) -> impl Iterator<Item = (CohortIndex, &Cohort)> {
        let indices = self.by_scene.get(&scene).into_iter().flatten();
        indices.map(|&index| (index, &self.all[index.place()]))
    }

    fn note_referring(&mut self, index: CohortIndex) {
        if !std::mem::replace(&mut self.all[index.place()].is_referring, true) {
            self.referring.push(index);
        }
    }

    /// Opens a cohort, with the caller as its one user.
    pub(super) fn open(
        &mut self,
        entry: Arc<Entry>,
        provenance: Provenance,
        handles: &[ObjectHandle],
        fills: &Fills,
        first_order: u64,
    ) -> CohortIndex {
        debug_assert_eq!(handles.len(), entry.rows().len());
        let index = self.free.pop().unwrap_or_else(|| {
            self.all.push(Cohort::default());
            CohortIndex::at(self.all.len() - 1)
        });
        let cohort = &mut self.all[index.place()];
        debug_assert!(cohort.users == 0 && cohort.entry.is_none() && cohort.handles.is_empty());
        cohort.entry = Some(entry);
        cohort.provenance = provenance;
        cohort.handles.extend_from_slice(handles);
        cohort.fills.copy_from(fills);
        cohort.first_order = first_order;
        cohort.users = 1;
        if let Some(scene) = provenance.scene {
            let list = self.by_scene.entry(scene).or_default();
            cohort.place_in_scene = list.len() as u32;
            list.push(index);
        }
        if !fills.outside.objects.is_empty() {
            self.note_referring(index);
        }
        index
    }

    fn open_mut(&mut self, index: CohortIndex) -> &mut Cohort {
        let cohort = &mut self.all[index.place()];
        debug_assert!(
            cohort.users > 0 && cohort.entry.is_some(),
            "the cohort is open"
        );
        cohort
    }

    pub(super) fn instances_mut(&mut self, index: CohortIndex) -> &mut InstanceState {
        self.note_referring(index);
        &mut self.open_mut(index).instances
    }

    pub(super) fn add_users(&mut self, index: CohortIndex, count: u32) {
        self.open_mut(index).users += count;
    }

    /// Takes one user away, and closes the cohort if that was the last.
    pub(super) fn leave(&mut self, index: CohortIndex) {
        let cohort = self.open_mut(index);
        cohort.users -= 1;
        if cohort.users > 0 {
            return;
        }
        cohort.entry = None;
        cohort.generation = cohort.generation.wrapping_add(1);
        cohort.instances.clear();
        cohort.handles.clear();
        cohort.handles.shrink_to(KEPT_CAPACITY);
        let place = cohort.place_in_scene;
        if let Some(scene) = cohort.provenance.scene {
            self.leave_scene(scene, place);
        }
        self.free.push(index);
    }

    fn leave_scene(&mut self, scene: SceneId, place: u32) {
        let list = self.by_scene.get_mut(&scene).expect("it has the cohort");
        list.swap_remove(place as usize);
        if let Some(moved) = list.get(place as usize) {
            self.all[moved.place()].place_in_scene = place;
        } else if list.is_empty() {
            self.by_scene.remove(&scene);
        }
    }

    /// Has a cohort describe its objects as another does, which has the same rows and instances.
    pub(super) fn take_description(&mut self, index: CohortIndex, from: CohortIndex) {
        let [cohort, from] = self
            .all
            .get_disjoint_mut([index.place(), from.place()])
            .expect("they are two");
        debug_assert_eq!(cohort.handles.len(), from.handles.len());
        cohort.entry.clone_from(&from.entry);
        cohort.fills.copy_from(&from.fills);
        cohort.provenance.source = from.provenance.source;
        self.note_referring(index);
    }

    pub(super) fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        self.referring.retain(|index| {
            let cohort = &mut self.all[index.place()];
            cohort.is_referring = false;
            let mut map = |handle| {
                cohort.is_referring = true;
                map(handle)
            };
            cohort.instances.map_handles(&mut map);
            for object in cohort
                .fills
                .outside
                .objects
                .iter_mut()
                .filter(|_| cohort.entry.is_some())
            {
                *object = map(*object);
            }
            cohort.is_referring
        });
    }

    /// Lets `follow` change each source of each open cohort.
    pub(super) fn follow_sources(&mut self, follow: &mut dyn FnMut(&mut PrefabRef)) {
        for cohort in self.all.iter_mut().filter(|cohort| cohort.entry.is_some()) {
            if let Some(source) = &mut cohort.provenance.source {
                follow(source);
            }
            for origin in &mut cohort.instances.origins {
                follow(&mut origin.source);
            }
        }
    }
}
