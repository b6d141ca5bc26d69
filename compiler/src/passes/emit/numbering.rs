//! Numbers things in order of first use.

use std::hash::Hash;

use foldhash::HashMap;

/// So many items are quicker to go through than to hash, above all when unoptimised.
const FEW: usize = 24;

pub(super) struct Numbering<T> {
    /// Empty while there are few items.
    numbers: HashMap<T, u32>,
    /// How many items are expected, if there are more than a few.
    expected: usize,
    /// By number.
    pub items: Vec<T>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self::expecting(0)
    }
}

impl<T> Numbering<T> {
    pub fn expecting(expected: usize) -> Self {
        Self {
            numbers: HashMap::default(),
            expected,
            items: Vec::new(),
        }
    }

    /// Frees all that finds them.
    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    /// An item's number, which is the next if it is new.
    pub fn of(&mut self, item: T) -> u32 {
        if self.items.len() < FEW {
            return self.find(&item).unwrap_or_else(|| self.add_among_few(item));
        }
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }

    pub fn find(&self, item: &T) -> Option<u32> {
        let (items, mut number) = (&self.items[..], 0);
        if items.len() >= FEW {
            return self.numbers.get(item).copied();
        }
        while number < items.len() {
            if items[number] == *item {
                return Some(number as u32);
            }
            number += 1;
        }
        None
    }

    /// The number of an item that will not be asked for again.
    pub fn add(&mut self, item: T) -> u32 {
        if self.items.len() < FEW {
            return self.add_among_few(item);
        }
        self.items.push(item);
        self.items.len() as u32 - 1
    }

    fn add_among_few(&mut self, item: T) -> u32 {
        self.items.push(item);
        if self.items.len() == FEW {
            let room = self.expected.max(4 * FEW);
            self.items.reserve(room);
            self.numbers.reserve(room);
            self.numbers.extend(self.items.iter().cloned().zip(0..));
        }
        self.items.len() as u32 - 1
    }
}
