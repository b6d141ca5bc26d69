//! Numbers things in order of first use.

use std::hash::Hash;

use foldhash::HashMap;

pub(super) struct Numbering<T> {
    numbers: HashMap<T, u32>,
    /// By number.
    pub items: Vec<T>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self {
            numbers: HashMap::default(),
            items: Vec::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    /// An item's number, which is the next if it is new.
    pub fn of(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }

    /// Like [`of`](Self::of), and copies only an item that is new.
    pub fn of_borrowed(&mut self, item: &T) -> u32 {
        self.numbers
            .get(item)
            .copied()
            .unwrap_or_else(|| self.of(item.clone()))
    }

    /// The number of an item that will not be asked for again.
    pub fn add(&mut self, item: T) -> u32 {
        self.items.push(item);
        self.items.len() as u32 - 1
    }

    pub fn reserve(&mut self, additional: usize) {
        self.numbers.reserve(additional);
    }
}
