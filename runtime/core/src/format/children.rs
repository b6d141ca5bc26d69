//! The children of an entry's rows.

use super::entry::EntryObject;
use crate::index::Row;

/// The children of each row.
pub struct ChildRows {
    /// By row, and one more: where its children start in `rows`.
    starts: Vec<u32>,
    rows: Vec<Row>,
    /// A bit for each row that has children. Unlike `starts`, it stays in the cache.
    parents: Vec<u64>,
}

impl ChildRows {
    pub(super) fn new(objects: &[EntryObject]) -> Self {
        let mut starts = vec![0; objects.len() + 1];
        let mut parents = vec![0; objects.len().div_ceil(64)];
        for parent in objects.iter().filter_map(|object| object.parent) {
            starts[parent.place()] += 1;
            parents[parent.place() / 64] |= 1 << (parent.place() % 64);
        }
        // Each becomes the end of its list first, and its start once that is filled from the back.
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut rows = vec![Row::FIRST; total as usize];
        for (place, object) in objects.iter().enumerate().rev() {
            if let Some(parent) = object.parent {
                starts[parent.place()] -= 1;
                rows[starts[parent.place()] as usize] = Row::at(place);
            }
        }
        Self {
            starts,
            rows,
            parents,
        }
    }

    /// Whether a row has any.
    #[inline(always)]
    pub fn is_parent(&self, row: Row) -> bool {
        self.parents[row.place() / 64] & 1 << (row.place() % 64) != 0
    }

    /// A row's children, in order.
    #[inline]
    pub fn of(&self, parent: Row) -> &[Row] {
        &self.rows[self.starts[parent.place()] as usize..self.starts[parent.place() + 1] as usize]
    }
}
