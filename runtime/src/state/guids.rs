//! GUIDs for objects that the game makes, and the index from GUIDs to objects.

use foldhash::HashMap;

use crate::{Guid, ObjectHandle};

/// Hands out GUIDs that no other world, in this run or another, hands out.
pub(super) struct FreshGuids {
    last: Guid,
}

impl Default for FreshGuids {
    fn default() -> Self {
        Self {
            last: Guid::from_bytes(crate::platform::random_bytes()),
        }
    }
}

impl FreshGuids {
    /// Leaves the sequence that another run, with no more randomness than this one, has gone through.
    pub fn avoid(&mut self, taken: Guid) {
        self.last = self.last.join(taken);
    }

    pub fn next(&mut self) -> Guid {
        self.last = self.last.join(Guid::default());
        self.last
    }
}

/// Two loaded scenes may state one UUID, so a GUID can have several objects.
pub(super) struct GuidIndex {
    first: HashMap<Guid, ObjectHandle>,
    /// No list is empty. A GUID may be here and not in `first`.
    others: HashMap<Guid, Vec<ObjectHandle>>,
}

impl GuidIndex {
    pub fn with_capacity(objects: usize) -> Self {
        Self {
            first: HashMap::with_capacity_and_hasher(objects, Default::default()),
            others: HashMap::default(),
        }
    }

    pub fn get(&self, guid: Guid) -> impl Iterator<Item = ObjectHandle> {
        let others = self.others.get(&guid).into_iter().flatten();
        self.first.get(&guid).into_iter().chain(others).copied()
    }

    pub fn insert(&mut self, guid: Guid, object: ObjectHandle) {
        if *self.first.entry(guid).or_insert(object) != object {
            self.others.entry(guid).or_default().push(object);
        }
    }

    pub fn remove(&mut self, guid: Guid, object: ObjectHandle) {
        if self.first.get(&guid) == Some(&object) {
            self.first.remove(&guid);
        } else if let Some(others) = self.others.get_mut(&guid) {
            others.retain(|&other| other != object);
            if others.is_empty() {
                self.others.remove(&guid);
            }
        }
    }
}
