//! Indices from names to objects.

use std::sync::Arc;

use foldhash::HashMap;

use crate::ObjectHandle;

/// So many empty lists are always kept.
const KEPT_EMPTY_LISTS: usize = 1024;

/// The slots of the objects with each name.
#[derive(Default)]
pub(crate) struct NameIndex {
    /// The slots of the objects with each name, in no order.
    lists: HashMap<Arc<str>, Vec<u32>>,
    /// By slot: where an object is in its name's list.
    positions: Vec<u32>,
    /// Lists stay when they run empty, so that a name that comes and goes allocates once.
    empty_lists: usize,
}

impl NameIndex {
    pub fn get(&self, name: &str) -> &[u32] {
        self.lists.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn insert(&mut self, name: &Arc<str>, slot: u32) {
        let list = match self.lists.get_mut(name) {
            Some(list) => {
                self.empty_lists -= usize::from(list.is_empty());
                list
            }
            None => self.lists.entry(name.clone()).or_default(),
        };
        if self.positions.len() <= slot as usize {
            self.positions.resize(slot as usize + 1, 0);
        }
        self.positions[slot as usize] = list.len() as u32;
        list.push(slot);
    }

    pub fn remove(&mut self, name: &str, slot: u32) {
        let list = self
            .lists
            .get_mut(name)
            .expect("every named object is in the index");
        let position = self.positions[slot as usize];
        list.swap_remove(position as usize);
        if let Some(&moved) = list.get(position as usize) {
            self.positions[moved as usize] = position;
        }
        self.empty_lists += usize::from(list.is_empty());
        if self.empty_lists > KEPT_EMPTY_LISTS.max(self.lists.len() / 2) {
            self.lists.retain(|_, list| !list.is_empty());
            self.lists.shrink_to_fit();
            self.empty_lists = 0;
        }
    }
}

/// The names that an engine's entities were last seen with. The game can change those, or despawn
/// an entity, without telling, so each hit has to be checked.
#[derive(Default)]
pub(crate) struct NameHints {
    index: NameIndex,
    /// By slot.
    seen: Vec<Option<(ObjectHandle, Arc<str>)>>,
}

impl NameHints {
    pub fn get(&self, name: &str) -> impl ExactSizeIterator<Item = ObjectHandle> {
        self.index.get(name).iter().map(|&slot| {
            let (object, _) = self.seen[slot as usize].as_ref().expect("the index has it");
            *object
        })
    }

    pub fn retain(&mut self, is_current: impl Fn(ObjectHandle, &str) -> bool) {
        for seen in &mut self.seen {
            if let Some((object, name)) = seen.take_if(|(object, name)| !is_current(*object, name))
            {
                self.index.remove(&name, object.index);
            }
        }
    }

    /// The empty name takes an object out.
    pub fn note(&mut self, object: ObjectHandle, name: &str) {
        let slot = object.index as usize;
        if let Some(seen) = self.seen.get_mut(slot) {
            match seen {
                Some((known, old)) if **old == *name => return *known = object,
                Some((known, _)) if name.is_empty() && *known != object => return,
                Some((_, old)) => self.index.remove(old, object.index),
                None => {}
            }
            *seen = None;
        }
        if name.is_empty() {
            return;
        }
        if self.seen.len() <= slot {
            self.seen.resize(slot + 1, None);
        }
        let name = Arc::from(name);
        self.index.insert(&name, object.index);
        self.seen[slot] = Some((object, name));
    }
}
