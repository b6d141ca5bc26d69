//! What scenebake knows of objects beyond what an engine does.
//!
//! A spawned object costs one small record that points at its row in an entry. Its GUID, key, tag and instance are read
//! from there when asked for, and copied out only when the game changes one.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::library::Library;
use super::plan::Scratch;
use super::scenes::{Scene, SceneId};
use crate::fresh_guids::FreshGuids;
use crate::{Guid, ObjectHandle, PrefabRef, Value};
use scenebake_core::format::{Entry, Fills, NONE};

/// Named values, in order.
pub(crate) type Properties = Vec<(String, Value)>;

/// The bookkeeping of one world.
#[derive(Default)]
pub struct Ledger {
    /// By a handle's index.
    records: Vec<Record>,
    edits: HashMap<u32, Edited>,
    pub(crate) batches: Vec<Batch>,
    free_batches: Vec<u32>,
    /// In an engine, which despawns without telling, these may be dead.
    pub(crate) keys: HashMap<Arc<str>, ObjectHandle>,
    /// Built when first needed, and kept up to date from then on.
    by_guid: OnceLock<GuidIndex>,
    pub(crate) fresh_guids: FreshGuids,
    next_order: u64,
    pub(crate) library: Library,
    pub(crate) scenes: Vec<Scene>,
    pub(crate) scenes_made: u64,
    pub(crate) active_scene: Option<SceneId>,
    pub(crate) current_part: Option<ObjectHandle>,
    pub(crate) local_player: Option<u32>,
    pub(crate) group_properties: BTreeMap<PrefabRef, Properties>,
    pub(crate) scratch: Scratch,
}

#[derive(Clone, Copy)]
struct Record {
    generation: u32,
    /// `NONE` for an object that no entry describes.
    batch: u32,
    row: u32,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Vacant,
    AsSpawned,
    Edited,
}

const VACANT: Record = Record {
    generation: 0,
    batch: NONE,
    row: 0,
    state: State::Vacant,
};

/// The objects that one spawn made of one entry.
#[derive(Default)]
pub(crate) struct Batch {
    /// `None` once its objects are gone.
    pub entry: Option<Arc<Entry>>,
    pub handles: Vec<ObjectHandle>,
    pub fills: Fills,
    pub origin: Origin,
    /// The instances whose properties are no longer those of the entry.
    pub properties: HashMap<u32, Properties>,
    /// For a save: the instances that the game had spawned, with their arguments.
    pub spawns: HashMap<u32, Properties>,
    pub generation: u32,
    first_order: u64,
    records: u32,
}

/// Where a batch comes from, and where it went.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    /// `None` for a save or a clone.
    pub source: Option<PrefabRef>,
    /// The GUID of a spawned prefab's root.
    pub root_guid: Option<Guid>,
    pub scene: Option<SceneId>,
}

/// The fields of an object that no engine stores.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Details<Text> {
    pub key: Text,
    pub tag: Text,
    pub layer: i32,
    pub part: bool,
    pub persistent: bool,
    pub owner: Option<u32>,
    pub prefab_type: Option<Text>,
    /// These two count for a top-level object only.
    pub scene: Option<SceneId>,
    pub order: u64,
}

impl<Text> Details<Text> {
    fn map<'a, Other>(&'a self, text: impl Fn(&'a Text) -> Other) -> Details<Other> {
        let Self {
            layer,
            part,
            persistent,
            owner,
            scene,
            order,
            ..
        } = *self;
        let (key, tag, prefab_type) = (
            text(&self.key),
            text(&self.tag),
            self.prefab_type.as_ref().map(&text),
        );
        Details {
            key,
            tag,
            layer,
            part,
            persistent,
            owner,
            prefab_type,
            scene,
            order,
        }
    }
}

struct Edited {
    guid: Guid,
    details: Details<Arc<str>>,
}

/// Two loaded scenes may state one UUID, so a GUID can have several objects.
#[derive(Default)]
struct GuidIndex {
    first: HashMap<Guid, ObjectHandle>,
    others: HashMap<Guid, Vec<ObjectHandle>>,
}

impl GuidIndex {
    fn insert(&mut self, guid: Guid, handle: ObjectHandle) {
        if *self.first.entry(guid).or_insert(handle) != handle {
            self.others.entry(guid).or_default().push(handle);
        }
    }

    fn remove(&mut self, guid: Guid, handle: ObjectHandle) {
        if self.first.get(&guid) == Some(&handle) {
            self.first.remove(&guid);
        } else if let Some(others) = self.others.get_mut(&guid) {
            others.retain(|&other| other != handle);
            if others.is_empty() {
                self.others.remove(&guid);
            }
        }
    }
}

impl Ledger {
    #[inline]
    fn record(&self, object: ObjectHandle) -> Option<Record> {
        let record = *self.records.get(object.index as usize)?;
        (record.state != State::Vacant && record.generation == object.generation).then_some(record)
    }

    /// Every object that has a record. In an engine, some may be dead.
    pub(crate) fn handles(&self) -> impl Iterator<Item = ObjectHandle> {
        let used = (0..)
            .zip(&self.records)
            .filter(|(_, record)| record.state != State::Vacant);
        used.map(|(index, record)| ObjectHandle {
            index,
            generation: record.generation,
        })
    }

    /// The batch that describes an object, its entry, and the object's row there.
    #[inline]
    pub(crate) fn row_of(&self, object: ObjectHandle) -> Option<(u32, &Entry, u32)> {
        let Record { batch, row, .. } = self.record(object)?;
        Some((
            batch,
            self.batches.get(batch as usize)?.entry.as_ref()?,
            row,
        ))
    }

    pub(crate) fn details(&self, object: ObjectHandle) -> Option<Details<&str>> {
        if self.record(object)?.state == State::Edited {
            return Some(self.edits[&object.index].details.map(|text| &**text));
        }
        let (batch, entry, row) = self.row_of(object)?;
        let (batch, look) = (&self.batches[batch as usize], entry.look(row));
        Some(Details {
            key: entry.text(look.key),
            tag: entry.text(look.tag),
            layer: look.layer,
            part: look.part,
            persistent: look.persistent,
            owner: None,
            prefab_type: None,
            scene: batch.origin.scene,
            order: batch.first_order + u64::from(row),
        })
    }

    pub(crate) fn guid(&self, object: ObjectHandle) -> Option<Guid> {
        if self.record(object)?.state == State::Edited {
            return Some(self.edits[&object.index].guid);
        }
        let (batch, entry, row) = self.row_of(object)?;
        Some(entry.guid(row, self.batches[batch as usize].origin.root_guid))
    }

    pub(crate) fn with_guid(&self, guid: Guid) -> impl Iterator<Item = ObjectHandle> {
        let index = self.by_guid.get_or_init(|| {
            let mut index = GuidIndex::default();
            self.handles()
                .for_each(|handle| index.insert(self.guid(handle).unwrap_or_default(), handle));
            index
        });
        index
            .first
            .get(&guid)
            .into_iter()
            .chain(index.others.get(&guid).into_iter().flatten())
            .copied()
    }

    /// The details of a live object, to change. An engine's own entity gets a record and a GUID here.
    pub(crate) fn edit(&mut self, object: ObjectHandle) -> &mut Details<Arc<str>> {
        if self
            .record(object)
            .is_none_or(|record| record.state != State::Edited)
        {
            let known = self.guid(object).zip(
                self.details(object)
                    .map(|details| details.map(|&text| text.into())),
            );
            let (guid, details) = known.unwrap_or_else(|| {
                self.claim(
                    object,
                    Record {
                        generation: object.generation,
                        ..VACANT
                    },
                );
                let guid = self.fresh_guids.next();
                self.by_guid
                    .get_mut()
                    .into_iter()
                    .for_each(|index| index.insert(guid, object));
                (
                    guid,
                    Details {
                        scene: self.active_scene,
                        order: self.take_orders(1),
                        ..Details::default()
                    },
                )
            });
            self.records[object.index as usize].state = State::Edited;
            self.edits.insert(object.index, Edited { guid, details });
        }
        &mut self
            .edits
            .get_mut(&object.index)
            .expect("an edited record has its details")
            .details
    }

    /// The first of `count` numbers that sort after all earlier ones.
    pub(crate) fn take_orders(&mut self, count: u32) -> u64 {
        self.next_order += u64::from(count);
        self.next_order - u64::from(count)
    }

    /// Changes an object's key, without a check that it is free.
    pub(crate) fn set_key(&mut self, object: ObjectHandle, key: &str) {
        self.release_key(object);
        let key = Arc::<str>::from(key);
        self.edit(object).key = key.clone();
        if !key.is_empty() {
            self.keys.insert(key, object);
        }
    }

    fn release_key(&mut self, object: ObjectHandle) {
        let key = self
            .details(object)
            .map(|details| details.key)
            .filter(|key| !key.is_empty());
        let held = key
            .and_then(|key| self.keys.get_key_value(key))
            .filter(|(_, holder)| **holder == object);
        if let Some(key) = held.map(|(key, _)| key.clone()) {
            self.keys.remove(&key);
        }
    }

    /// Takes over a slot, which an entity that an engine despawned may still have.
    #[inline]
    fn claim(&mut self, object: ObjectHandle, record: Record) {
        let index = object.index as usize;
        match self.records.get(index) {
            None => {
                self.records.resize(index, VACANT);
                return self.records.push(record);
            }
            Some(old) if old.state != State::Vacant => self.forget(ObjectHandle {
                generation: old.generation,
                ..object
            }),
            Some(_) => {}
        }
        self.records[index] = record;
    }

    /// Drops what is known of an object that is gone.
    pub fn forget(&mut self, object: ObjectHandle) {
        let Some(record) = self.record(object) else {
            return;
        };
        self.release_key(object);
        let guid = self.by_guid.get().and_then(|_| self.guid(object));
        if let (Some(guid), Some(index)) = (guid, self.by_guid.get_mut()) {
            index.remove(guid, object);
        }
        if record.state == State::Edited {
            self.edits.remove(&object.index);
        }
        self.records[object.index as usize] = VACANT;
        self.leave_batch(record.batch);
    }

    /// An empty batch for an entry. It stays open until [`leave_batch`](Self::leave_batch).
    pub(crate) fn open_batch(&mut self, entry: Arc<Entry>, origin: Origin) -> u32 {
        let index = self.free_batches.pop().unwrap_or_else(|| {
            self.batches.push(Batch::default());
            self.batches.len() as u32 - 1
        });
        let first_order = self.take_orders(entry.len());
        let batch = &mut self.batches[index as usize];
        (batch.entry, batch.origin, batch.first_order, batch.records) =
            (Some(entry), origin, first_order, 1);
        index
    }

    pub(crate) fn leave_batch(&mut self, index: u32) {
        let Some(batch) = self.batches.get_mut(index as usize) else {
            return;
        };
        batch.records -= 1;
        if batch.records == 0 {
            batch.entry = None;
            batch.generation = batch.generation.wrapping_add(1);
            batch.properties.clear();
            batch.spawns.clear();
            batch.handles.clear();
            batch.handles.shrink_to(crate::column::KEPT_CAPACITY);
            self.free_batches.push(index);
        }
    }

    /// Records the objects that a spawn made, each with its row.
    pub(crate) fn enter(&mut self, batch: u32, objects: impl Iterator<Item = (u32, ObjectHandle)>) {
        self.records.reserve(
            objects
                .size_hint()
                .1
                .unwrap_or(0)
                .saturating_sub(self.records.len()),
        );
        let mut count = 0;
        for (row, object) in objects {
            self.claim(
                object,
                Record {
                    generation: object.generation,
                    batch,
                    row,
                    state: State::AsSpawned,
                },
            );
            count += 1;
            let guid = self.by_guid.get().and_then(|_| self.guid(object));
            if let (Some(guid), Some(index)) = (guid, self.by_guid.get_mut()) {
                index.insert(guid, object);
            }
        }
        self.batches[batch as usize].records += count;
    }

    /// Makes a live object a row of another batch, which has the same GUID for it. Its details stay as they are.
    pub(crate) fn transfer(&mut self, object: ObjectHandle, batch: u32, row: u32, top_level: bool) {
        self.edit(object);
        self.batches[batch as usize].records += 1;
        let record = Record {
            generation: object.generation,
            batch,
            row,
            state: State::AsSpawned,
        };
        let old = std::mem::replace(&mut self.records[object.index as usize], record);
        let edited = self.edits[&object.index].details.map(|text| &**text);
        let as_spawned = self.details(object).map(|details| Details {
            order: edited.order,
            ..details
        });
        if top_level || as_spawned != Some(edited) {
            self.records[object.index as usize].state = State::Edited;
        } else {
            self.edits.remove(&object.index);
        }
        self.leave_batch(old.batch);
    }

    /// The batches that still have objects, with their entries.
    pub(crate) fn open_batches(&self) -> impl Iterator<Item = (u32, &Batch, &Entry)> {
        (0..)
            .zip(&self.batches)
            .filter_map(|(index, batch)| Some((index, batch, batch.entry.as_deref()?)))
    }
}
