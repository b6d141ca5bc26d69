//! The part of an entry that needs no string numbers, so that another thread can make it.

use scenebake_core::format::v3::{NONE, RowOrder, RowTraits, StoredRow, Tables};
use scenebake_core::index::{InstanceIndex, Row};

use super::numbering::Numbering;
use crate::model::fragment::{Fragment, Seed};
use crate::passes::attach::{Arrangement, EntryRow};

/// An entry's rows, with what their numbers stand for.
pub(super) struct WrittenRows<'a> {
    /// It has the rows and the batches.
    pub tables: Tables,

    pub seeds: Vec<&'a Seed<'a>>,
}

impl<'a> WrittenRows<'a> {
    pub fn of(tree: &Fragment<'a>, arrangement: &Arrangement, order: &RowOrder) -> Self {
        let (mut tables, mut headers) = (Tables::default(), HeaderNumbers::default());
        let mut seeds = Numbering::expecting(
            tree.objects
                .stored_count()
                .saturating_sub(tree.ids.len())
                .min(1 << 17),
        );
        // The rows of a batch mostly have the very same seed.
        let mut last_seed = (std::ptr::null(), 0);
        let in_entry = |row: Option<Row>| row.map_or(NONE, |row| arrangement.entry_row(row).get());
        tables.set_rows(order, |row| {
            let (object, moved) = arrangement.object_at(tree, EntryRow::new(row));
            let header = headers.next(order.traits(row));
            if !std::ptr::eq(last_seed.0, object.seed) {
                let is_unique = matches!(object.seed, Seed::Fixed(_) | Seed::Label(_));
                last_seed = (
                    object.seed,
                    if is_unique {
                        seeds.add(object.seed)
                    } else {
                        seeds.of(object.seed)
                    },
                );
            }
            let parent = in_entry(moved.map_or(object.parent, |moved| moved.parent));
            (
                StoredRow {
                    parent,
                    header,
                    instance: object.instance.map_or(NONE, InstanceIndex::get),
                },
                in_entry(object.base),
                last_seed.1,
            )
        });
        Self {
            tables,
            seeds: seeds.items,
        }
    }
}

/// The labels with their rows, in order of text.
pub(super) fn sorted_labels<'a>(
    tree: &Fragment<'a>,
    arrangement: &Arrangement,
) -> Vec<(&'a str, EntryRow)> {
    let mut labels = Vec::with_capacity(tree.ids.len());
    for label in tree.labels() {
        // The first bytes mostly decide, without a look at the text.
        let start = label
            .name
            .bytes()
            .chain([0; 4])
            .take(4)
            .fold(0u32, |start, byte| start << 8 | u32::from(byte));
        labels.push((start, label.name, arrangement.entry_row(label.row)));
    }
    labels.sort_unstable();
    labels
        .into_iter()
        .map(|(_, name, row)| (name, row))
        .collect()
}

/// Numbers the headers of rows, in the order in which those are stored.
#[derive(Default)]
pub(super) struct HeaderNumbers {
    count: u32,
    /// By shared header.
    shared: Vec<u32>,
}

impl HeaderNumbers {
    #[inline(always)]
    pub fn next(&mut self, traits: RowTraits) -> u32 {
        if traits.shared_header != NONE {
            let shared = traits.shared_header as usize;
            if self.shared.len() <= shared {
                self.shared.resize(shared + 1, NONE);
            }
            if self.shared[shared] != NONE {
                return self.shared[shared];
            }
            self.shared[shared] = self.count;
        }
        self.count += 1;
        self.count - 1
    }
}
