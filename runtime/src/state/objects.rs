//! The records of a world's objects.
//!
//! A spawned object costs one small record that points at its row in an entry. Its GUID, key, tag
//! and instance are read from there when asked for, and copied out only when the game changes one.
//!
//! Invariants:
//! - A record has an entry in `edits` exactly if it is edited. One that is not has a cohort.
//! - Each record with a cohort counts as one of its users, so that cohort is open.
//! - `keys` has no empty key. Forgetting an object frees the key that it holds.
//! - Once `by_guid` is built, it has every record under its GUID.
//!
//! An engine despawns without telling, so a record, and with it a key or a GUID, may outlive its
//! object until the handle's index is used again.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use scenebake_core::format::{Entry, Fills};
use scenebake_core::index::Row;

use super::cohorts::Cohorts;
use super::guids::{FreshGuids, GuidIndex};
use super::makers::Makers;
use super::{Cohort, CohortIndex, InstanceState, Provenance, SceneId};
use crate::{Guid, ObjectHandle, PrefabRef};

#[derive(Default)]
pub(crate) struct Objects {
    /// By a handle's index, as `edits` is.
    records: Vec<Record>,
    edits: HashMap<u32, Edited>,
    cohorts: Cohorts,
    /// The cohorts that a host has yet to finish. It is mostly empty.
    unfinished: Vec<CohortIndex>,
    keys: HashMap<Arc<str>, ObjectHandle>,
    /// Built when first needed.
    by_guid: OnceLock<GuidIndex>,
    fresh_guids: FreshGuids,
    pub makers: Makers,
    next_order: u64,
    /// How many records are not vacant.
    count: usize,
}

#[derive(Clone, Copy)]
struct Record {
    generation: u32,
    /// `None` for an object that no entry describes.
    cohort: Option<CohortIndex>,
    row: Row,
    state: Condition,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Vacant,
    AsSpawned,
    Edited,
}

impl Record {
    const VACANT: Self = Self {
        generation: 0,
        cohort: None,
        row: Row::FIRST,
        state: Condition::Vacant,
    };

    #[inline]
    fn spawned(object: ObjectHandle, cohort: CohortIndex, row: Row) -> Self {
        Self {
            generation: object.generation,
            cohort: Some(cohort),
            row,
            state: Condition::AsSpawned,
        }
    }
}

/// The fields of an object that no engine stores, and that no index depends on.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Details<Text> {
    pub tag: Text,
    pub layer: i32,
    pub part: bool,
    pub persistent: bool,
    /// Whether the game keeps it out of saves.
    pub unsaved: bool,
    pub owner: Option<u32>,
    pub prefab_type: Option<Text>,
    /// These two count for a top-level object only.
    pub scene: Option<SceneId>,
    pub order: u64,
}

impl<Text> Details<Text> {
    fn map<'a, Other>(&'a self, text: impl Fn(&'a Text) -> Other) -> Details<Other> {
        Details {
            tag: text(&self.tag),
            layer: self.layer,
            part: self.part,
            persistent: self.persistent,
            unsaved: self.unsaved,
            owner: self.owner,
            prefab_type: self.prefab_type.as_ref().map(&text),
            scene: self.scene,
            order: self.order,
        }
    }
}

/// What an edited object has in place of its row's fields.
struct Edited {
    guid: Guid,
    key: Arc<str>,
    details: Details<Arc<str>>,
}

/// The row that describes an object.
#[derive(Clone, Copy)]
pub(crate) struct CohortRow<'a> {
    pub cohort_index: CohortIndex,
    pub cohort: &'a Cohort,
    pub entry: &'a Entry,
    pub row: Row,
}

impl<'a> CohortRow<'a> {
    fn guid(self) -> Guid {
        self.entry
            .guid(self.row, self.cohort.provenance().root_guid)
    }

    #[inline]
    fn details(self) -> Details<&'a str> {
        let header = self.entry.header(self.row);
        Details {
            tag: self.entry.text(header.tag),
            layer: header.layer,
            part: header.part,
            persistent: header.persistent,
            unsaved: false,
            owner: None,
            prefab_type: None,
            scene: self.cohort.provenance().scene,
            order: self.cohort.first_order() + u64::from(self.row.get()),
        }
    }
}

/// Where an object's fields are read from.
enum Fields<'a> {
    Edited(&'a Edited),
    AsSpawned(CohortRow<'a>),
}

impl Objects {
    #[inline]
    fn record(&self, object: ObjectHandle) -> Option<Record> {
        let record = *self.records.get(object.index as usize)?;
        (record.state != Condition::Vacant && record.generation == object.generation)
            .then_some(record)
    }

    #[inline]
    fn cohort_row(&self, record: Record) -> Option<CohortRow<'_>> {
        let cohort_index = record.cohort?;
        let cohort = self
            .cohorts
            .get(cohort_index)
            .expect("a record keeps its cohort open");
        Some(CohortRow {
            cohort_index,
            cohort,
            entry: cohort.entry(),
            row: record.row,
        })
    }

    #[inline]
    fn fields(&self, object: ObjectHandle) -> Option<Fields<'_>> {
        let record = self.record(object)?;
        if record.state == Condition::Edited {
            return Some(Fields::Edited(&self.edits[&object.index]));
        }
        debug_assert!(record.cohort.is_some() && !self.edits.contains_key(&object.index));
        self.cohort_row(record).map(Fields::AsSpawned)
    }

    #[inline]
    pub fn has_record(&self, object: ObjectHandle) -> bool {
        self.record(object).is_some()
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Every object that has a record.
    pub fn handles(&self) -> impl Iterator<Item = ObjectHandle> {
        let used = (0..)
            .zip(&self.records)
            .filter(|(_, record)| record.state != Condition::Vacant);
        used.map(|(index, record)| ObjectHandle {
            index,
            generation: record.generation,
        })
    }

    /// The objects whose own details name one of some scenes, in the order of their indices. It
    /// does not look at the other scenes' objects, but for those that are edited.
    pub fn of_scenes(&self, scenes: &[SceneId]) -> Vec<ObjectHandle> {
        let mut found = Vec::new();
        for (index, cohort) in scenes
            .iter()
            .flat_map(|&scene| self.cohorts.of_scene(scene))
        {
            let is_own = |record: Record| {
                record.state == Condition::AsSpawned && record.cohort == Some(index)
            };
            found.extend(
                cohort
                    .handles()
                    .iter()
                    .filter(|&&object| self.record(object).is_some_and(is_own)),
            );
        }
        for (&index, edited) in &self.edits {
            if edited
                .details
                .scene
                .is_some_and(|scene| scenes.contains(&scene))
            {
                let generation = self.records[index as usize].generation;
                found.push(ObjectHandle { index, generation });
            }
        }
        found.sort_unstable_by_key(|object| object.index);
        found
    }

    /// The row that describes an object, if an entry does.
    #[inline]
    pub fn row_of(&self, object: ObjectHandle) -> Option<CohortRow<'_>> {
        self.cohort_row(self.record(object)?)
    }

    pub fn cohorts(&self) -> &Cohorts {
        &self.cohorts
    }

    /// Whether an object has all its details from its row.
    pub fn is_as_spawned(&self, object: ObjectHandle) -> bool {
        self.record(object)
            .is_some_and(|record| record.state == Condition::AsSpawned)
    }

    /// Whether a row of a cohort describes an object, and has all its details but for its order.
    #[inline]
    pub fn is_like_row(&self, object: ObjectHandle, cohort: CohortIndex, row: Row) -> bool {
        let Some(record) = self.record(object) else {
            return false;
        };
        record.cohort == Some(cohort)
            && record.row == row
            && (record.state == Condition::AsSpawned || self.has_no_edits(object, record))
    }

    /// Whether an edited object has what a record's row says, but for its order.
    fn has_no_edits(&self, object: ObjectHandle, record: Record) -> bool {
        let given = self.cohort_row(record).expect("the record has a cohort");
        let edited = &self.edits[&object.index];
        let details = Details {
            order: edited.details.order,
            ..given.details()
        };
        details == edited.details.map(|text| &**text)
            && *given.entry.key_of(given.row) == edited.key
    }

    /// Whether the game has said that saves do not hold the object.
    #[inline]
    pub fn is_unsaved(&self, object: ObjectHandle) -> bool {
        let is_edited = |record: Record| record.state == Condition::Edited;
        self.record(object).is_some_and(is_edited) && self.edits[&object.index].details.unsaved
    }

    #[inline]
    pub fn details(&self, object: ObjectHandle) -> Option<Details<&str>> {
        Some(match self.fields(object)? {
            Fields::Edited(edited) => edited.details.map(|text| &**text),
            Fields::AsSpawned(row) => row.details(),
        })
    }

    #[inline]
    pub fn guid(&self, object: ObjectHandle) -> Option<Guid> {
        Some(match self.fields(object)? {
            Fields::Edited(edited) => edited.guid,
            Fields::AsSpawned(row) => row.guid(),
        })
    }

    #[inline]
    pub fn key(&self, object: ObjectHandle) -> Option<&Arc<str>> {
        Some(match self.fields(object)? {
            Fields::Edited(edited) => &edited.key,
            Fields::AsSpawned(CohortRow { entry, row, .. }) => entry.key_of(row),
        })
    }

    pub fn with_key(&self, key: &str) -> Option<ObjectHandle> {
        self.keys.get(key).copied()
    }

    pub fn with_guid(&self, guid: Guid) -> impl Iterator<Item = ObjectHandle> {
        let build = || {
            let mut index = GuidIndex::with_capacity(self.count);
            for object in self.handles() {
                index.insert(self.guid(object).expect("it has a record"), object);
            }
            index
        };
        // An index has to be kept up from then on, which a first load should not pay for.
        let index = (self.count > 0).then(|| self.by_guid.get_or_init(build));
        index.into_iter().flat_map(move |index| index.get(guid))
    }

    pub fn avoid_guids_of(&mut self, save: Guid) {
        self.fresh_guids.avoid(save);
    }

    /// A GUID that no object has had.
    pub fn fresh_guid(&mut self) -> Guid {
        self.fresh_guids.next()
    }

    /// The first of `count` numbers that sort after all earlier ones.
    pub fn take_orders(&mut self, count: u32) -> u64 {
        let first = self.next_order;
        self.next_order += u64::from(count);
        first
    }

    pub(super) fn details_mut(&mut self, object: ObjectHandle) -> &mut Details<Arc<str>> {
        match self.fields(object) {
            Some(Fields::Edited(_)) => {}
            Some(Fields::AsSpawned(row)) => {
                let edited = Edited {
                    guid: row.guid(),
                    key: row.entry.key_of(row.row).clone(),
                    details: row.details().map(|&text| text.into()),
                };
                self.records[object.index as usize].state = Condition::Edited;
                self.edits.insert(object.index, edited);
            }
            None => unreachable!("the stage adopts an entity before it edits it"),
        }
        &mut self.edited_mut(object).details
    }

    /// Gives a record to an object that no entry describes.
    pub fn adopt(&mut self, object: ObjectHandle, guid: Guid, scene: Option<SceneId>) {
        let record = Record {
            generation: object.generation,
            state: Condition::Edited,
            ..Record::VACANT
        };
        let end = self.records.len().max(object.index as usize + 1);
        self.records.resize(end, Record::VACANT);
        self.vacate(object.index);
        self.records[object.index as usize] = record;
        self.count += 1;
        let edited = Edited {
            guid,
            key: Arc::default(),
            details: Details {
                scene,
                order: self.take_orders(1),
                ..Details::default()
            },
        };
        self.edits.insert(object.index, edited);
        self.update_guid_index(object, GuidIndex::insert);
    }

    fn edited_mut(&mut self, object: ObjectHandle) -> &mut Edited {
        debug_assert!(
            self.record(object)
                .is_some_and(|record| record.state == Condition::Edited)
        );
        self.edits
            .get_mut(&object.index)
            .expect("an edited record has its fields")
    }

    /// Changes the key of an edited object. Another that holds the key loses it.
    pub(super) fn set_key(&mut self, object: ObjectHandle, key: &str) {
        self.release_key(object);
        let key = Arc::<str>::from(key);
        self.edited_mut(object).key = key.clone();
        if !key.is_empty() {
            self.keys.insert(key, object);
        }
    }

    fn release_key(&mut self, object: ObjectHandle) {
        // Another object may have taken the key, as one does whose predecessor is about to go.
        if let Some(key) = self.key(object)
            && !key.is_empty()
            && self.with_key(key) == Some(object)
        {
            let key = key.clone();
            self.keys.remove(&key);
        }
    }

    /// Deriving an entry's GUIDs takes time, so none is asked for until the index is built.
    #[inline]
    fn update_guid_index(
        &mut self,
        object: ObjectHandle,
        update: fn(&mut GuidIndex, Guid, ObjectHandle),
    ) {
        if self.by_guid.get().is_some() {
            let guid = self.guid(object).expect("it has a record");
            update(self.by_guid.get_mut().expect("it is built"), guid, object);
        }
    }

    /// Frees a handle's index, which an entity that an engine despawned may still have.
    #[inline]
    fn vacate(&mut self, index: u32) {
        let old = self.records[index as usize];
        if old.state != Condition::Vacant {
            let generation = old.generation;
            self.forget(ObjectHandle { index, generation });
        }
    }

    pub(super) fn forget(&mut self, object: ObjectHandle) {
        let Some(record) = self.record(object) else {
            return;
        };
        self.release_key(object);
        self.makers.forget(object);
        self.update_guid_index(object, GuidIndex::remove);
        if record.state == Condition::Edited {
            self.edits.remove(&object.index);
        }
        self.records[object.index as usize] = Record::VACANT;
        self.count -= 1;
        if let Some(cohort) = record.cohort {
            self.cohorts.leave(cohort);
        }
    }

    /// Opens a cohort with a handle for each row. It stays open until the caller calls
    /// [`leave_cohort`](Self::leave_cohort), even if hooks despawn all its objects.
    pub fn open_cohort(
        &mut self,
        entry: Arc<Entry>,
        provenance: Provenance,
        handles: &[ObjectHandle],
        fills: &Fills,
    ) -> CohortIndex {
        let first_order = self.take_orders(entry.row_count());
        let cohort = self
            .cohorts
            .open(entry, provenance, handles, fills, first_order);
        self.unfinished.push(cohort);
        cohort
    }

    pub fn note_finished(&mut self, cohort: CohortIndex) {
        self.unfinished.retain(|&other| other != cohort);
    }

    /// The objects of the cohorts that are not finished, which count as finished from now on.
    pub(super) fn take_unfinished(&mut self) -> Vec<ObjectHandle> {
        let mut objects = Vec::new();
        while let Some(cohort) = self.unfinished.pop() {
            let cohort = self.cohorts.get(cohort).expect("its spawn keeps it open");
            objects.extend(
                cohort
                    .handles()
                    .iter()
                    .filter(|&&object| self.has_record(object)),
            );
        }
        objects
    }

    pub fn leave_cohort(&mut self, cohort: CohortIndex) {
        self.cohorts.leave(cohort);
    }

    /// The state of an open cohort's instances, to change.
    pub fn instances_mut(&mut self, cohort: CohortIndex) -> &mut InstanceState {
        self.cohorts.instances_mut(cohort)
    }

    /// Records the objects that a spawn made, each with its row.
    pub fn enter(
        &mut self,
        cohort: CohortIndex,
        objects: impl Iterator<Item = (Row, ObjectHandle)> + Clone,
    ) {
        // An engine's ids need not rise with the rows, and most of a level's have no record to replace.
        let old_end = self.records.len();
        let ends = objects.clone().map(|(_, object)| object.index as usize + 1);
        self.records
            .resize(ends.fold(old_end, usize::max), Record::VACANT);
        let mut count = 0;
        for (row, object) in objects {
            debug_assert!(object.placeholder_number().is_none(), "the host made it");
            if (object.index as usize) < old_end {
                self.vacate(object.index);
            }
            self.records[object.index as usize] = Record::spawned(object, cohort, row);
            self.update_guid_index(object, GuidIndex::insert);
            count += 1;
        }
        self.count += count as usize;
        self.cohorts.add_users(cohort, count);
    }

    /// Has an object that was just entered take the key of its row.
    pub fn hold_key(&mut self, object: ObjectHandle, key: &Arc<str>) {
        debug_assert!(!key.is_empty() && self.key(object) == Some(key));
        self.keys.insert(key.clone(), object);
    }

    /// Points the record of an object below another at a row that says the same as its own does.
    /// Returns false, and does nothing, if the object is edited or the rows differ.
    pub(super) fn transfer_unchanged(
        &mut self,
        object: ObjectHandle,
        cohort: CohortIndex,
        row: Row,
    ) -> bool {
        let Some(Fields::AsSpawned(old)) = self.fields(object) else {
            return false;
        };
        let record = Record::spawned(object, cohort, row);
        let new = self.cohort_row(record).expect("the record has a cohort");
        let [was, is] = [old, new].map(|row| Details {
            order: 0,
            ..row.details()
        });
        if was != is || old.entry.key_of(old.row) != new.entry.key_of(row) {
            return false;
        }
        let left = old.cohort_index;
        self.records[object.index as usize] = record;
        self.cohorts.add_users(cohort, 1);
        self.cohorts.leave(left);
        true
    }

    /// Points an edited object's record at another row. Its edits go if that row says the same.
    pub(super) fn transfer(
        &mut self,
        object: ObjectHandle,
        cohort: CohortIndex,
        row: Row,
        may_be_top: bool,
    ) {
        self.cohorts.add_users(cohort, 1);
        let mut record = Record::spawned(object, cohort, row);
        // The order counts for a top-level object only.
        if !may_be_top && self.has_no_edits(object, record) {
            self.edits.remove(&object.index);
        } else {
            record.state = Condition::Edited;
        }
        let old = std::mem::replace(&mut self.records[object.index as usize], record);
        debug_assert!(old.state == Condition::Edited && old.generation == object.generation);
        if let Some(cohort) = old.cohort {
            self.cohorts.leave(cohort);
        }
    }

    /// Points all records of a cohort at the same rows of another one's entry. Those of objects that are
    /// not edited must say the same there, and all must have the same GUIDs.
    pub fn take_description(&mut self, cohort: CohortIndex, from: CohortIndex) {
        self.cohorts.take_description(cohort, from);
    }

    /// Whether a row of a cohort describes an object.
    #[inline]
    pub fn is_row(&self, object: ObjectHandle, cohort: CohortIndex, row: Row) -> bool {
        self.record(object)
            .is_some_and(|record| record.cohort == Some(cohort) && record.row == row)
    }

    /// Rewrites the handles in the arguments and the properties of all cohorts.
    pub fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        self.cohorts.map_handles(map);
    }

    pub(super) fn follow_sources(&mut self, follow: &mut dyn FnMut(&mut PrefabRef)) {
        self.cohorts.follow_sources(follow);
    }
}
