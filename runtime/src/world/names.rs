//! The index from names to objects. It is built by the first lookup, and kept up to date from then
//! on.

use std::sync::Arc;

use foldhash::HashMap;

/// So many empty lists are always kept.
const KEPT_EMPTY_LISTS: usize = 1024;

#[derive(Default)]
pub(super) struct NameIndex {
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
            self.empty_lists = 0;
        }
    }
}
