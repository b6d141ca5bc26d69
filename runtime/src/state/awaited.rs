//! The objects of unloaded scenes that something still refers to.
//!
//! Invariant: each handle that `handles` gives is in `guids`, with that GUID.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use crate::{Guid, ObjectHandle};

/// Says which object each of some dead handles is waiting for.
#[derive(Default)]
pub(crate) struct Awaited {
    guids: HashMap<ObjectHandle, Guid>,
    /// One of the handles for each GUID.
    handles: HashMap<Guid, ObjectHandle>,
    /// How many handles have been made up.
    count: u32,
    /// How many more have been made up for links, which count down so that they never meet a draft's.
    links: u32,
}

/// The handles that a load has made up while it could still fail.
#[derive(Default)]
pub(crate) struct Draft(RefCell<HashMap<Guid, ObjectHandle>>);

impl Awaited {
    pub fn guid_of(&self, handle: ObjectHandle) -> Option<Guid> {
        self.guids.get(&handle).copied()
    }

    /// One of the handles that are waiting for a GUID.
    pub fn waiting_for(&self, guid: Guid) -> Option<ObjectHandle> {
        self.handles.get(&guid).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ObjectHandle, Guid)> {
        self.guids.iter().map(|(&handle, &guid)| (handle, guid))
    }

    /// Has the handle of an object that is about to go wait for the next one with a GUID.
    pub fn add(&mut self, handle: ObjectHandle, guid: Guid) {
        self.guids.insert(handle, guid);
        self.handles.insert(guid, handle);
    }

    /// Has some handle wait for an object that may never have been there.
    pub fn expect(&mut self, guid: Guid) {
        if self.waiting_for(guid).is_none() {
            self.links = self.links.wrapping_add(1);
            self.add(ObjectHandle::awaited(self.links.wrapping_neg()), guid);
        }
    }

    /// A dead handle that waits for a GUID, once `draft` has been [adopted](Self::adopt).
    pub fn handle_for(&self, guid: Guid, draft: &Draft) -> ObjectHandle {
        if let Some(known) = self.waiting_for(guid) {
            return known;
        }
        let mut drafted = draft.0.borrow_mut();
        let number = self.count.wrapping_add(drafted.len() as u32);
        *drafted.entry(guid).or_insert(ObjectHandle::awaited(number))
    }

    /// No other draft may have been adopted since this one was begun.
    pub fn adopt(&mut self, draft: Draft) {
        for (guid, handle) in draft.0.into_inner() {
            self.count = self.count.wrapping_add(1);
            self.add(handle, guid);
        }
    }

    pub fn remove(&mut self, handle: ObjectHandle) {
        if let Some(guid) = self.guids.remove(&handle) {
            self.handles.remove(&guid);
        }
    }

    /// Forgets the handles that nothing holds any more.
    pub fn retain(&mut self, held: &HashSet<ObjectHandle>) {
        self.guids.retain(|handle, _| held.contains(handle));
        self.handles.retain(|_, handle| held.contains(handle));
    }
}
