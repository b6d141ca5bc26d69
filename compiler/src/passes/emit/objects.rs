//! Writes the objects: their rows, their headers, and the columns of their components.

use foldhash::HashMap;
use scenebake_core::format::v1::{self, StoredColumn};
use scenebake_core::format::v3::{NONE, RowOrder, RowTraits, RunWriter, StoredRow, Tables};
use scenebake_core::index::InstanceIndex;

use super::Emitter;
use crate::model::fragment::{Header, Object};
use crate::passes::attach::{EntryRow, Moved};

/// What [`Tables::set_rows`] needs of the objects.
pub(super) struct WrittenRows {
    /// In the order in which they are stored.
    pub rows: Vec<StoredRow>,
    /// By batch.
    pub constants: Vec<Vec<bool>>,
}

impl<'e, 'a> Emitter<'e, 'a> {
    /// An object, and where `attach` has put it.
    fn object_at(&self, row: u32) -> (&'e Object<'a>, Option<&'e Moved>) {
        let row = self.arrangement.row_at(EntryRow::new(row));
        (
            &self.tree.objects[row.place()],
            self.arrangement.moved.get(&row),
        )
    }

    /// By row of the entry. Each type of component gets its column here.
    pub(super) fn row_traits(&mut self) -> Vec<RowTraits> {
        let tree = self.tree;
        let mut all = Vec::with_capacity(tree.objects.len());
        // Copies that no patch touched share their header, so its address finds its number.
        let mut shared = HashMap::<*const Header<'_>, (u32, u32)>::default();
        for row in 0..tree.objects.len() as u32 {
            let (object, moved) = self.object_at(row);
            // An argument changes the header of one row, which then needs its own.
            let is_open = !tree.open_fields.is_empty() && !object.header.open.is_empty();
            let is_shared = moved.is_none() && !is_open && object.header.span.file != tree.document;
            let (shared_header, layout) = if is_shared {
                let next = shared.len() as u32;
                let known = shared.entry(object.header);
                *known.or_insert_with(|| (next, self.layout(object.header)))
            } else {
                (NONE, self.layout(object.header))
            };
            let parent = moved.map_or(object.parent, |moved| moved.parent);
            all.push(RowTraits {
                parent: parent.map_or(NONE, |parent| self.row(parent)),
                layout,
                shared_header,
            });
        }
        all
    }

    fn layout(&mut self, header: &Header<'a>) -> u32 {
        let columns = header
            .components
            .iter()
            .map(|component| self.columns.of(component.ty));
        self.layouts.of(columns.collect())
    }

    pub(super) fn objects(
        &mut self,
        tables: &mut Tables,
        traits: &[RowTraits],
        order: &RowOrder,
    ) -> WrittenRows {
        tables
            .columns
            .resize_with(self.columns.items.len(), StoredColumn::default);
        let mut shared_looks = Vec::new();
        let mut written = WrittenRows {
            rows: Vec::with_capacity(traits.len()),
            constants: Vec::new(),
        };
        for &row in &order.loose {
            let traits = traits[row as usize];
            written
                .rows
                .push(self.stored_row(tables, row, traits, &mut shared_looks));
            self.loose_components(tables, row, traits.layout);
        }
        for batch in &order.batches {
            for &row in batch {
                written.rows.push(self.stored_row(
                    tables,
                    row,
                    traits[row as usize],
                    &mut shared_looks,
                ));
            }
            let layout = traits[batch[0] as usize].layout;
            written
                .constants
                .push(self.batch_components(tables, batch, layout));
        }
        for (number, column) in tables.columns.iter_mut().enumerate() {
            column.ty = self.ty(self.columns.items[number]);
        }
        written
    }

    /// `shared_looks` has the number of each shared header that has been written.
    fn stored_row(
        &mut self,
        tables: &mut Tables,
        row: u32,
        traits: RowTraits,
        shared_looks: &mut Vec<Option<u32>>,
    ) -> StoredRow {
        let (object, moved) = self.object_at(row);
        let mut add = || self.add_header(tables, object.header, traits.layout, moved);
        let look = if traits.shared_header == NONE {
            add()
        } else {
            let shared = traits.shared_header as usize;
            shared_looks.resize(shared_looks.len().max(shared + 1), None);
            *shared_looks[shared].get_or_insert_with(add)
        };
        StoredRow {
            parent: traits.parent,
            look,
            instance: object.instance.map_or(NONE, InstanceIndex::get),
        }
    }

    /// Returns the header's number.
    fn add_header(
        &mut self,
        tables: &mut Tables,
        header: &Header<'a>,
        layout: u32,
        moved: Option<&Moved>,
    ) -> u32 {
        let mut stored = v1::Look {
            name: self.optional_string(header.name),
            key: self.optional_string(header.key),
            tag: self.optional_string(header.tag),
            layer: header.layer,
            active: !header.inactive,
            persistent: header.persistent,
            part: header.part,
            layout,
            transform: header.transform.into(),
        };
        if let Some(moved) = moved {
            stored.transform = moved.transform.into();
            stored.persistent = moved.persistent;
        }
        tables.looks.push(stored);
        tables.looks.len() as u32 - 1
    }

    /// The number of a string that is mostly empty, and then needs no hashing.
    fn optional_string(&mut self, text: &'a str) -> u32 {
        if text.is_empty() {
            0
        } else {
            self.strings.of(text)
        }
    }

    /// Adds each of an object's components to its column.
    fn loose_components(&mut self, tables: &mut Tables, row: u32, layout: u32) {
        let (object, _) = self.object_at(row);
        self.holder = Some(EntryRow::new(row));
        let mut fills = self.tree.component_fills(object);
        for (position, component) in object.header.components.iter().enumerate() {
            let column = self.layouts.items[layout as usize][position];
            let stream = &mut tables.columns[column as usize].values;
            self.value_of(component.ty, &component.value, 0, &mut fills, stream);
        }
    }

    /// Adds the first component of each of a batch's objects, then the second, and so on. Returns for
    /// each whether one value stands for all.
    fn batch_components(&mut self, tables: &mut Tables, rows: &[u32], layout: u32) -> Vec<bool> {
        let objects = rows.iter().map(|&row| self.object_at(row).0);
        let mut objects: Vec<_> = objects
            .map(|object| (object.header, self.tree.component_fills(object)))
            .collect();
        let mut constants = Vec::new();
        for position in 0..self.layouts.items[layout as usize].len() {
            let column = self.layouts.items[layout as usize][position];
            let stream = &mut tables.columns[column as usize].values;
            let mut run = RunWriter::new(stream);
            for (&row, (header, fills)) in rows.iter().zip(&mut objects) {
                let component = &header.components[position];
                self.holder = Some(EntryRow::new(row));
                self.value_of(component.ty, &component.value, 0, fills, stream);
                run.count_value(stream);
            }
            constants.push(run.finish(stream));
        }
        constants
    }
}
