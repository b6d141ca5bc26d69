//! Writes the objects' headers, and the columns of their components.

use foldhash::HashMap;
use scenebake_core::format::v1::{self, StoredColumn};
use scenebake_core::format::v3::{
    NONE, RowBatch, RowOrder, RowSorter, RowTraits, RunWriter, Tables,
};

use scenebake_core::index::Row;

use super::Emitter;
use super::rows::HeaderNumbers;
use crate::model::fragment::Object;
use crate::model::header::Header;
use crate::model::value::Component;
use crate::passes::attach::EntryRow;

impl<'a> Emitter<'_, 'a> {
    fn object_at(&self, row: u32) -> Object<'a> {
        self.arrangement.object_at(self.tree, EntryRow::new(row)).0
    }

    /// Each type of component gets its column here. Also returns the size of all values, without their fills.
    pub(super) fn row_order(&mut self) -> (RowOrder, u64) {
        let (tree, arrangement) = (self.tree, self.arrangement);
        // Copies that no patch touched share their header, so its address finds its traits.
        let mut shared = HashMap::<*const Header<'_>, RowTraits>::default();
        // By prefab and by the kind of its root: the members of an instance that nothing changes, and their size.
        let mut examples = HashMap::default();
        let (count, mut last_layout, mut size) = (tree.objects.len(), None, 0u64);
        let mut order = RowSorter::with_capacity(count);
        let mut row = 0;
        while row < count {
            let (Object { header, end, .. }, moved) =
                arrangement.object_at(tree, EntryRow::at(row));
            // An argument changes the header of one row, which then needs its own.
            let is_open = !tree.open_fields.is_empty() && !header.open.is_empty();
            let mut traits = |shared_header| RowTraits {
                layout: self.layout(header.components, &mut last_layout),
                shared_header,
            };
            let traits = if moved.is_some() || is_open || header.span.file == tree.document {
                traits(NONE)
            } else {
                let next = shared.len() as u32;
                *shared.entry(header).or_insert_with(|| traits(next))
            };
            let has_children = if arrangement.moved.is_empty() {
                end.place() > row + 1
            } else {
                row + 1 < count && self.parent_of(row + 1) as usize == row
            };
            let kind = order.push(self.parent_of(row), traits, has_children);
            size = size.saturating_add(header.size);
            let untouched = tree
                .untouched_prefab(Row::at(row))
                .filter(|_| arrangement.moved.is_empty());
            row += 1;

            if let Some(prefab) = untouched {
                let sizes = || {
                    prefab
                        .rows()
                        .skip(1)
                        .map(|member| prefab.header(member).size)
                        .fold(0, u64::saturating_add)
                };
                let (members, their_size) = examples
                    .entry((prefab.document, kind))
                    .or_insert_with(|| (row..row + prefab.objects.len() - 1, sizes()));
                if members.start < row {
                    order.repeat(members.clone());
                    (row, size) = (row + members.len(), size.saturating_add(*their_size));
                }
            }
        }
        (order.finish(), size)
    }

    fn parent_of(&self, row: usize) -> u32 {
        let (object, moved) = self.arrangement.object_at(self.tree, EntryRow::at(row));
        moved
            .map_or(object.parent, |moved| moved.parent)
            .map_or(NONE, |parent| self.row(parent))
    }

    /// `last` is the one before, with its types, which neighbours often share.
    fn layout(
        &mut self,
        components: &'a [Component<'a>],
        last: &mut Option<(&'a [Component<'a>], u32)>,
    ) -> u32 {
        if let Some((known, number)) = *last
            && known.len() == components.len()
            && known.iter().zip(components).all(|(a, b)| a.ty == b.ty)
        {
            return number;
        }
        let mut columns = Vec::with_capacity(components.len());
        for component in components {
            columns.push(self.columns.of(component.ty));
        }
        last.insert((components, self.layouts.of(columns))).1
    }

    /// Writes the headers. Their names get the lowest numbers, which makes the entry smaller.
    pub(super) fn headers(&mut self, order: &RowOrder) {
        let mut numbers = HeaderNumbers::default();
        for &(row, traits) in &order.loose {
            self.header(row, traits, &mut numbers);
        }
        for batch in &order.batches {
            let headers = if batch.has_one_header() {
                1
            } else {
                batch.count
            };
            for place in 0..headers {
                let (row, traits) = batch.get(place);
                self.header(row, traits, &mut numbers);
            }
        }
    }

    /// Writes a row's header, unless an earlier row shares it.
    fn header(&mut self, row: u32, traits: RowTraits, numbers: &mut HeaderNumbers) {
        if (numbers.next(traits) as usize) < self.coded.headers.count() {
            return;
        }
        let (Object { header, .. }, moved) =
            self.arrangement.object_at(self.tree, EntryRow::new(row));
        let stored = v1::StoredHeader {
            name: self.recent_string(header.name),
            key: self.recent_string(header.key),
            tag: self.recent_string(header.tag),
            layer: header.layer,
            active: !header.inactive,
            persistent: moved.map_or(header.persistent, |moved| moved.persistent),
            part: header.part,
            layout: traits.layout,
            transform: moved
                .map_or(header.transform(), |moved| moved.transform)
                .into(),
        };
        self.coded.headers.push(&stored);
    }

    /// Returns the `constants` of each batch.
    pub(super) fn components(&mut self, tables: &mut Tables, order: &RowOrder) -> Vec<Vec<bool>> {
        tables
            .columns
            .resize_with(self.columns.items.len(), StoredColumn::default);
        for &(row, traits) in &order.loose {
            self.loose_components(tables, row, traits.layout);
        }
        let constants = order
            .batches
            .iter()
            .map(|batch| self.batch_components(tables, batch))
            .collect();
        for (number, column) in tables.columns.iter_mut().enumerate() {
            column.ty = self.ty(self.columns.items[number]);
        }
        constants
    }

    /// Adds each of an object's components to its column.
    fn loose_components(&mut self, tables: &mut Tables, row: u32, layout: u32) {
        let object = self.object_at(row);
        self.holder = Some(EntryRow::new(row));
        let mut fills = self.tree.component_fills(object);
        for (position, component) in object.header.components.iter().enumerate() {
            let column = self.layouts.items[layout as usize][position];
            self.paying(
                &mut tables.columns[column as usize].values,
                |emitter, stream| {
                    emitter.value_of(component.ty, &component.value, 0, &mut fills, stream);
                },
            );
        }
    }

    /// Adds the first component of each of a batch's objects, then the second, and so on. Returns for
    /// each whether one value stands for all.
    fn batch_components(&mut self, tables: &mut Tables, batch: &RowBatch) -> Vec<bool> {
        let (first_row, traits) = batch.get(0);
        let components = self.object_at(first_row).header.components;
        // Instances have those of their prefab unless they state others.
        let has_them = |place| {
            std::ptr::eq(
                self.object_at(batch.get(place).0).header.components,
                components,
            )
        };
        let are_shared = batch.has_one_header() || (1..batch.count).all(has_them);
        let mut constants = Vec::new();
        for (position, first) in components.iter().enumerate() {
            let column = self.layouts.items[traits.layout as usize][position];
            let stream = &mut tables.columns[column as usize].values;
            let mut run = RunWriter::new(stream);
            let is_same_value = are_shared && first.value.holes == 0;
            let values = if is_same_value { 1 } else { batch.count };
            for place in 0..values {
                let (row, _) = batch.get(place);
                let object = self.object_at(row);
                let (earlier, rest) = object.header.components.split_at(position);
                let mut fills = self.tree.component_fills(object);
                if !fills.is_empty() {
                    for component in earlier {
                        component.value.take_fills(&mut fills);
                    }
                }
                self.holder = Some(EntryRow::new(row));
                self.paying(stream, |emitter, stream| {
                    emitter.value_of(first.ty, &rest[0].value, 0, &mut fills, stream);
                });
                run.count_value(stream);
            }
            constants.push(run.finish(stream));
        }
        constants
    }
}
