//! Batches: the objects that one spawn made of one entry.
//!
//! Invariants:
//! - A batch is open, and has an entry, exactly while it has users: the records that point at it,
//!   and the spawn that is filling it.
//! - An open batch has a handle for each row of its entry.
//! - A closed batch is in the free list, and has a new generation when it is opened again.

use std::sync::Arc;

use scenebake_core::format::{Entry, Fills};

use super::{InstanceState, SceneId};
use crate::column::KEPT_CAPACITY;
use crate::{Guid, ObjectHandle, PrefabRef};

scenebake_core::index_type! {
    /// A batch's place among those of a world.
    pub(crate) struct BatchIndex;
}

/// Where a batch comes from, and where it went.
#[derive(Clone, Copy, Default)]
pub(crate) struct Provenance {
    /// `None` for a save or a clone.
    pub source: Option<PrefabRef>,
    /// The GUID of a spawned prefab's root.
    pub root_guid: Option<Guid>,
    pub scene: Option<SceneId>,
}

/// The objects that one spawn made of one entry.
#[derive(Default)]
pub(crate) struct Batch {
    entry: Option<Arc<Entry>>,
    handles: Vec<ObjectHandle>,
    fills: Fills,
    provenance: Provenance,
    instances: InstanceState,
    generation: u32,
    first_order: u64,
    users: u32,
}

impl Batch {
    #[inline]
    pub fn entry(&self) -> &Entry {
        self.entry
            .as_deref()
            .expect("only open batches are lent out")
    }

    /// By row. An object may be dead, or belong to a later batch by now.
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

    /// Tells it from the other batches that have had its index.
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

/// All batches of a world. A closed one keeps its buffers for the next spawn.
#[derive(Default)]
pub(crate) struct Batches {
    all: Vec<Batch>,
    free: Vec<BatchIndex>,
}

impl Batches {
    /// A batch, if it is open.
    #[inline]
    pub fn get(&self, index: BatchIndex) -> Option<&Batch> {
        self.all
            .get(index.place())
            .filter(|batch| batch.entry.is_some())
    }

    /// The open batches.
    pub fn iter(&self) -> impl Iterator<Item = (BatchIndex, &Batch)> {
        BatchIndex::all(self.all.len()).filter_map(|index| Some((index, self.get(index)?)))
    }

    /// Opens a batch, with the caller as its one user.
    pub(super) fn open(
        &mut self,
        entry: Arc<Entry>,
        provenance: Provenance,
        handles: &[ObjectHandle],
        fills: &Fills,
        first_order: u64,
    ) -> BatchIndex {
        debug_assert_eq!(handles.len(), entry.rows().len());
        let index = self.free.pop().unwrap_or_else(|| {
            self.all.push(Batch::default());
            BatchIndex::at(self.all.len() - 1)
        });
        let batch = &mut self.all[index.place()];
        debug_assert!(batch.users == 0 && batch.entry.is_none() && batch.handles.is_empty());
        batch.entry = Some(entry);
        batch.provenance = provenance;
        batch.handles.extend_from_slice(handles);
        batch.fills.copy_from(fills);
        batch.first_order = first_order;
        batch.users = 1;
        index
    }

    fn open_mut(&mut self, index: BatchIndex) -> &mut Batch {
        let batch = &mut self.all[index.place()];
        debug_assert!(
            batch.users > 0 && batch.entry.is_some(),
            "the batch is open"
        );
        batch
    }

    pub(super) fn instances_mut(&mut self, index: BatchIndex) -> &mut InstanceState {
        &mut self.open_mut(index).instances
    }

    pub(super) fn add_users(&mut self, index: BatchIndex, count: u32) {
        self.open_mut(index).users += count;
    }

    /// Takes one user away, and closes the batch if that was the last.
    pub(super) fn leave(&mut self, index: BatchIndex) {
        let batch = self.open_mut(index);
        batch.users -= 1;
        if batch.users > 0 {
            return;
        }
        batch.entry = None;
        batch.generation = batch.generation.wrapping_add(1);
        batch.instances.clear();
        batch.handles.clear();
        batch.handles.shrink_to(KEPT_CAPACITY);
        self.free.push(index);
    }

    /// Lets `follow` change each source of each open batch.
    pub(super) fn follow_sources(&mut self, follow: &mut dyn FnMut(&mut PrefabRef)) {
        for batch in self.all.iter_mut().filter(|batch| batch.entry.is_some()) {
            if let Some(source) = &mut batch.provenance.source {
                follow(source);
            }
            for origin in &mut batch.instances.origins {
                follow(&mut origin.source);
            }
        }
    }
}
