//! What scenebake knows of a world beyond what its engine does.
//!
//! Each module here owns one piece, states its invariants, and lets others change it only through
//! its methods. None of them looks at the engine, so none knows whether an object is alive.

mod awaited;
mod cohorts;
mod guids;
mod instances;
mod makers;
mod memory;
mod names;
mod objects;
mod packs;
mod saving;
mod scenes;
mod scratch;

use std::sync::Arc;

pub(crate) use awaited::Draft;
pub(crate) use cohorts::{Cohort, CohortIndex, Provenance};
pub(crate) use instances::{GroupProperties, InstanceState, Origin, set_property};
pub use makers::Maker;
pub(crate) use memory::{Memory, Remembered};
pub(crate) use names::{NameHints, NameIndex};
pub(crate) use objects::{Details, Objects};
pub(crate) use packs::{Packs, Successor};
pub(crate) use saving::{Migration, ObjectMigration, SavedLayer, Saving};
use scenebake_core::index::Row;
pub use scenes::SceneId;
pub(crate) use scenes::{Scene, Scenes};
pub use scratch::Site;
pub(crate) use scratch::{Buffers, Fits, Scratch};

use crate::{ObjectHandle, Pack, PrefabRef};

/// The bookkeeping of one world: its packs, scenes, keys, GUIDs and instances.
///
/// An adapter keeps one for each world, and lends it out through [`View`](crate::View) and
/// [`Host`](crate::Host).
#[derive(Default)]
pub struct Ledger {
    pub(crate) objects: Objects,
    pub(crate) scenes: Scenes,
    pub(crate) packs: Packs,
    pub(crate) data: crate::data::Store,
    pub(crate) resources: crate::resources::Claims,
    pub(crate) groups: GroupProperties,
    pub(crate) viewpoint: Viewpoint,
    pub(crate) scratch: Scratch,
    pub(crate) saving: Saving,
    pub(crate) memory: Memory,
    pub(crate) awaited: awaited::Awaited,
    pub(crate) streams: crate::spawn::Streams,
    /// `None` until the game asks for it.
    pub(crate) names: Option<NameHints>,
}

/// Where lookups by name look from. It has no invariants.
#[derive(Default)]
pub(crate) struct Viewpoint {
    /// It may be dead, or no longer a part.
    pub current_part: Option<ObjectHandle>,
    pub local_player: Option<u32>,
}

impl Ledger {
    /// Drops what is known of an object that is gone. It does nothing for an unknown one.
    pub fn forget(&mut self, object: ObjectHandle) {
        self.objects.forget(object);
        self.note_name(object, "");
    }

    /// Drops what is known of the objects that an engine has despawned without telling.
    pub fn forget_unless(&mut self, exists: impl Fn(ObjectHandle) -> bool) {
        let gone: Vec<_> = self
            .objects
            .handles()
            .filter(|&object| !exists(object))
            .collect();
        for object in gone {
            self.forget(object);
        }
    }

    /// The objects of the spawns that are under way, between their `insert` and the end of their
    /// `finish`. Each is given once.
    #[inline]
    pub fn take_unfinished(&mut self) -> Vec<ObjectHandle> {
        self.objects.take_unfinished()
    }

    /// What an adapter tells which object it is making, whenever the game's hooks may run.
    #[inline]
    pub fn maker(&self) -> &Maker {
        &self.objects.makers.current
    }

    /// How many objects it has records of. Some may be gone.
    pub fn known(&self) -> usize {
        self.objects.count()
    }

    /// Whether it has a record of an object, which may be gone.
    #[inline]
    pub fn knows(&self, object: ObjectHandle) -> bool {
        self.objects.has_record(object)
    }

    /// Tells the index of names, if there is one, of an object's trimmed name.
    #[inline]
    pub fn note_name(&mut self, object: ObjectHandle, name: &str) {
        if let Some(names) = &mut self.names {
            names.note(object, name);
        }
    }

    /// The details of an object that has a record, to change.
    pub(crate) fn details_mut(&mut self, object: ObjectHandle) -> &mut Details<Arc<str>> {
        self.objects.details_mut(object)
    }

    /// Changes a live object's key, without a check that it is free.
    pub(crate) fn set_key(&mut self, object: ObjectHandle, key: &str) {
        self.details_mut(object);
        self.objects.set_key(object, key);
    }

    /// Makes a live object a row of another cohort, which has the same GUID for it. Its details
    /// stay as they are; its place in the scene order only with `may_be_top`.
    pub(crate) fn transfer(
        &mut self,
        object: ObjectHandle,
        cohort: CohortIndex,
        row: Row,
        may_be_top: bool,
    ) {
        if may_be_top || !self.objects.transfer_unchanged(object, cohort, row) {
            self.details_mut(object);
            self.objects.transfer(object, cohort, row, may_be_top);
        }
    }

    /// Makes all that named the old pack name the new one. A source that the new one lacks stays.
    pub(crate) fn replace_pack(&mut self, old: &Pack, new: &Pack, successor: Successor<'_>) {
        let mut sources = foldhash::HashSet::default();
        let mut follow = |source: &mut PrefabRef| {
            *source = successor(*source).unwrap_or(*source);
            sources.insert(source.pack);
        };
        self.scenes.follow_sources(&mut follow);
        self.objects.follow_sources(&mut follow);
        self.packs.replace(old, new, successor, &sources);
        self.scenes.follow_packs(&self.packs);
        self.groups.follow_packs(&self.packs);
        self.scratch.forget_packs();
    }
}
