//! The part of an entry that needs no string numbers, so that another thread can make it.

use scenebake_core::format::v3::{NONE, RowOrder, StoredRow, Tables};
use scenebake_core::index::{InstanceIndex, Row};

use super::numbering::Numbering;
use crate::model::fragment::{Fragment, Seed};
use crate::passes::attach::{Arrangement, EntryRow};

/// An entry's rows, with what their numbers stand for.
pub(super) struct WrittenRows<'a> {
    /// It has the rows and the batches.
    pub tables: Tables,
    /// For each header, a row of the entry that has it.
    pub looks: Vec<u32>,
    pub seeds: Vec<&'a Seed<'a>>,
}

impl<'a> WrittenRows<'a> {
    pub fn of(tree: &Fragment<'a>, arrangement: &Arrangement, order: &RowOrder) -> Self {
        let (mut tables, mut looks, mut seeds) =
            (Tables::default(), Vec::new(), Numbering::default());
        let mut shared_looks = Vec::new();
        // The rows of a batch mostly have the very same seed.
        let mut last_seed = (std::ptr::null(), 0);
        let in_entry = |row: Option<Row>| row.map_or(NONE, |row| arrangement.entry_row(row).get());
        tables.set_rows(order, |row| {
            let (object, moved) = arrangement.object_at(tree, EntryRow::new(row));
            let mut look = looks.len() as u32;
            let shared = order.traits(row).shared_header;
            if shared != NONE {
                if shared_looks.len() <= shared as usize {
                    shared_looks.resize(shared as usize + 1, None);
                }
                look = *shared_looks[shared as usize].get_or_insert(look);
            }
            if look as usize == looks.len() {
                looks.push(row);
            }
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
                    look,
                    instance: object.instance.map_or(NONE, InstanceIndex::get),
                },
                in_entry(object.base),
                last_seed.1,
            )
        });
        Self {
            tables,
            looks,
            seeds: seeds.items,
        }
    }
}
