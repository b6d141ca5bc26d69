//! The part of an entry that needs no string numbers, so that another thread can make it.

use scenebake_core::format::v3::{NONE, RowOrder, RowTraits, StoredRow, Tables};
use scenebake_core::index::{InstanceIndex, Row};

use crate::model::fragment::{Fragment, Id, Seed};
use crate::model::numbering::Numbering;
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
                .saturating_sub(tree.ids.all().len())
                .min(1 << 17),
        );
        // The rows of a batch mostly have the very same seed.
        let mut last_seed = (std::ptr::null(), 0);
        let in_entry = |row: Option<Row>| row.map_or(NONE, |row| arrangement.entry_row(row).get());
        tables.set_rows(order, |row, traits| {
            let (object, moved) = arrangement.object_at(tree, EntryRow::new(row));
            let header = headers.next(traits);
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

/// The numbers of the ids that are labels, in order of text.
pub(super) fn sorted_labels(tree: &Fragment<'_>) -> Vec<u32> {
    let ids = tree.ids.all();
    let mut labels = Vec::with_capacity(ids.len());
    for (number, id) in (0..).zip(ids) {
        if let Id::Label(label) = id {
            // The first bytes mostly decide, without a look at the text.
            let (mut start, length) = ([0; 8], label.len().min(8));
            start[..length].copy_from_slice(&label.as_bytes()[..length]);
            labels.push((u64::from_be_bytes(start), number));
        }
    }
    let text = |number: u32| match ids[number as usize] {
        Id::Label(label) => label,
        Id::Uuid(_) => "",
    };
    labels.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| text(a.1).cmp(text(b.1))));
    labels.iter().map(|&(_, number)| number).collect()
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
