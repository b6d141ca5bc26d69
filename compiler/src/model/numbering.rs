//! Numbers things in order of first use.
//!
//! The table that finds an item has four bytes for it, so that of a large scene stays in a processor's cache. A `HashMap`
//! does not, and is several times slower where it is not optimised.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;

/// So many items are quicker to go through than to hash.
const FEW: usize = 16;

pub struct Numbering<T> {
    /// Empty while there are few items, and else a power of two. An item is at the place that the low bits of its hash
    /// name, or soon after. Those bits have its number plus one there, and the others are those of its hash.
    table: Vec<u32>,
    hasher: Option<RandomState>,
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
            table: Vec::new(),
            hasher: None,
            expected,
            items: Vec::new(),
        }
    }

    /// The number of an item that will not be asked for again.
    pub fn add(&mut self, item: T) -> u32 {
        self.items.push(item);
        self.items.len() as u32 - 1
    }
}

impl<T: Eq + Hash> Numbering<T> {
    /// An item's number, which is the next if it is new.
    pub fn of(&mut self, item: T) -> u32 {
        if self.items.len() >= FEW && 5 * self.items.len() >= 4 * self.table.len() {
            self.grow();
        }
        match self.search(&item) {
            Ok(number) => number,
            Err(vacancy) => {
                self.occupy(vacancy, self.items.len());
                self.add(item)
            }
        }
    }

    pub fn find(&self, item: &T) -> Option<u32> {
        self.search(item).ok()
    }

    /// An item's number. Or else its hash and its place in the table, if there is a table.
    fn search(&self, item: &T) -> Result<u32, Option<(u32, usize)>> {
        let (items, table) = (&self.items[..], &self.table[..]);
        let Some(hasher) = &self.hasher else {
            let mut number = 0;
            while number < items.len() {
                if items[number] == *item {
                    return Ok(number as u32);
                }
                number += 1;
            }
            return Err(None);
        };
        let (hash, low_bits) = (hasher.hash_one(item) as u32, (table.len() - 1) as u32);
        let mut place = (hash & low_bits) as usize;
        while table[place] != 0 {
            let number = (table[place] & low_bits) - 1;
            if (table[place] ^ hash) <= low_bits && items[number as usize] == *item {
                return Ok(number);
            }
            place = (place + 1) & low_bits as usize;
        }
        Err(Some((hash, place)))
    }

    fn occupy(&mut self, vacancy: Option<(u32, usize)>, number: usize) {
        if let Some((hash, place)) = vacancy {
            self.table[place] = hash & !((self.table.len() - 1) as u32) | (number as u32 + 1);
        }
    }

    fn grow(&mut self) {
        self.items
            .reserve(self.expected.saturating_sub(self.items.len()));
        let room = self.expected.max(3 * self.items.len() / 2).max(4 * FEW);
        let old = std::mem::replace(
            &mut self.table,
            vec![0; (5 * room / 4 + 1).next_power_of_two()],
        );
        if self.hasher.is_none() {
            self.hasher = Some(RandomState::default());
            for number in 0..FEW {
                self.index(number);
            }
        }
        for &entry in old.iter().filter(|&&entry| entry != 0) {
            self.index((entry as usize & (old.len() - 1)) - 1);
        }
    }

    fn index(&mut self, number: usize) {
        if let Err(vacancy) = self.search(&self.items[number]) {
            self.occupy(vacancy, number);
        }
    }
}
