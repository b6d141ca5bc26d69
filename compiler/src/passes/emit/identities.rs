//! The part of an entry that needs no string numbers, so that another thread can make it.

use scenebake_core::format::v3::{NONE, RowOrder};

use super::numbering::Numbering;
use crate::model::fragment::{Fragment, Seed};
use crate::passes::attach::{Arrangement, EntryRow};

/// How an entry's objects are known from outside: by GUID and by label.
pub(super) struct Identities<'a> {
    /// The base and the seed of each row's GUID, in the order in which the rows are stored.
    pub derivations: Vec<(u32, u32)>,
    /// By the numbers that `derivations` has for them.
    pub seeds: Vec<&'a Seed<'a>>,
    /// Sorted.
    pub labels: Vec<(&'a str, EntryRow)>,
}

impl<'a> Identities<'a> {
    pub fn of(tree: &Fragment<'a>, arrangement: &Arrangement, order: &RowOrder) -> Self {
        let mut seeds = Numbering::default();
        let mut derivations = Vec::with_capacity(tree.objects.len());
        for row in order.iter().map(EntryRow::new) {
            let object = &tree.objects[arrangement.row_at(row).place()];
            let base = match object.base {
                Some(base) => arrangement.entry_row(base).get(),
                None => NONE,
            };
            derivations.push((base, seeds.of(object.seed)));
        }

        let mut labels = Vec::new();
        for label in tree.labels() {
            labels.push((label.name, arrangement.entry_row(label.row)));
        }
        labels.sort_unstable();
        Self {
            derivations,
            seeds: seeds.items,
            labels,
        }
    }
}
