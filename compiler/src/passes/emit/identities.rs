//! The part of an entry that needs no string numbers, so that another thread can make it.

use scenebake_core::codec::Bytes;
use scenebake_core::format::{NONE, derivations};

use super::numbering::Numbering;
use crate::model::fragment::{Fragment, Seed};
use crate::passes::attach::{Arrangement, EntryRow};

/// How an entry's objects are known from outside: by GUID and by label.
pub(super) struct Identities<'a> {
    pub derivations: Bytes,
    /// By the numbers that `derivations` has for them.
    pub seeds: Vec<&'a Seed<'a>>,
    /// Sorted.
    pub labels: Vec<(&'a str, EntryRow)>,
}

impl<'a> Identities<'a> {
    pub fn of(tree: &Fragment<'a>, arrangement: &Arrangement) -> Self {
        let mut seeds = Numbering::default();
        let derivations = derivations(EntryRow::all(tree.objects.len()).map(|row| {
            let object = &tree.objects[arrangement.row_at(row).place()];
            let base = match object.base {
                Some(base) => arrangement.entry_row(base).get(),
                None => NONE,
            };
            (base, seeds.of(object.seed))
        }));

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
