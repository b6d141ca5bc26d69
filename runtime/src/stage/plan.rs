//! One entry on its way into a world: its handles, its decoded components, and where its top objects go.

use std::sync::Arc;

use foldhash::HashMap;

use super::arguments::Fits;
use super::ledger::{Origin, Properties};
use super::prepare::Decoded;
use crate::column::{Column, KEPT_CAPACITY};
use crate::registry::Registration;
use crate::{AnyComponent, Error, ObjectHandle, Pack, PrefabRef, Reader, Transform};
use scenebake_core::format::{Entry, Fills, NONE};

/// Buffers that spawns reuse, so that a warm one allocates nothing.
#[derive(Default)]
pub(crate) struct Scratch {
    buffers: Vec<Buffers>,
    /// By the index of their type.
    columns: Vec<Option<Box<dyn Column>>>,
    pub fits: Fits,
    /// The entries that the engine is known to hold.
    pub admitted: foldhash::HashSet<PrefabRef>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    /// By row. A new object has a placeholder until it is reserved.
    pub handles: Vec<ObjectHandle>,
    /// By row: whether the object is not made, because it exists or is to stay dead. Empty if none is.
    pub kept: Vec<bool>,
    /// The rows, in order, whose parent and transform are not the entry's.
    pub tops: Vec<(u32, Option<ObjectHandle>, Transform)>,
    pub types: Vec<&'static Registration>,
    pub columns: Vec<Box<dyn Column>>,
    pub fills: Fills,
    spliced: Vec<u8>,
}

/// An entry that is about to be inserted.
pub struct Plan {
    pub(crate) entry: Arc<Entry>,
    pub(crate) origin: Origin,
    /// The number of its first placeholder.
    pub(crate) first: u32,
    pub(crate) buffers: Buffers,
    /// What the entry's prefab numbers stand for, if not what it says itself.
    pub(crate) prefabs: Option<Vec<PrefabRef>>,
    /// What a save has to put into the batch.
    pub(crate) properties: HashMap<u32, Properties>,
    pub(crate) spawns: HashMap<u32, Properties>,
    /// Its batch, once it has one.
    pub(crate) batch: u32,
}

impl Scratch {
    /// A plan in which every row is new, and has no components yet.
    pub fn plan(&mut self, entry: Arc<Entry>, origin: Origin, first: u32) -> Plan {
        let mut buffers = self.buffers.pop().unwrap_or_default();
        buffers
            .handles
            .extend((first..first + entry.len()).map(ObjectHandle::placeholder));
        buffers
            .fills
            .arguments
            .resize(entry.tables.parameters.len(), None);
        buffers.fills.lates.resize(entry.tables.lates.len(), None);
        let (properties, spawns) = Default::default();
        Plan {
            entry,
            origin,
            first,
            buffers,
            prefabs: None,
            properties,
            spawns,
            batch: NONE,
        }
    }

    /// A plan for an entry of a pack.
    pub fn plan_of(
        &mut self,
        pack: &Pack,
        index: u32,
        origin: Origin,
        first: u32,
    ) -> Result<Plan, Error> {
        let (entry, bindings) = (pack.entry(index)?, pack.bindings()?);
        let mut plan = self.plan(
            entry.clone(),
            Origin {
                source: Some(pack.reference(index)),
                ..origin
            },
            first,
        );
        for column in &entry.tables.columns {
            let component = bindings[entry.ty(column.ty).0 as usize];
            self.add_column(
                &mut plan,
                component
                    .ok_or_else(|| Error::damaged("a column of something else than components"))?,
            );
        }
        Ok(plan)
    }

    pub fn add_column(&mut self, plan: &mut Plan, component: &'static Registration) {
        let spare = self
            .columns
            .get_mut(component.index())
            .and_then(Option::take);
        plan.buffers
            .columns
            .push(spare.unwrap_or_else(component.new_column));
        plan.buffers.types.push(component);
    }

    pub fn recycle(&mut self, plan: Plan) {
        let mut buffers = plan.buffers;
        for (component, mut column) in buffers.types.drain(..).zip(buffers.columns.drain(..)) {
            column.clear();
            if self.columns.len() <= component.index() {
                self.columns.resize_with(component.index() + 1, || None);
            }
            self.columns[component.index()] = Some(column);
        }
        if plan.entry.len() as usize <= KEPT_CAPACITY && self.buffers.len() < 8 {
            buffers.handles.clear();
            buffers.kept.clear();
            buffers.tops.clear();
            buffers.fills.clear();
            self.buffers.push(buffers);
        }
    }
}

impl Plan {
    /// How many rows there are.
    pub fn rows(&self) -> u32 {
        self.entry.len()
    }

    /// Whether every row is an object to make.
    pub fn is_all_new(&self) -> bool {
        self.buffers.kept.is_empty()
    }

    /// Whether a row is an object to make. The components of the others must stay in their columns.
    #[inline]
    pub fn is_new(&self, row: u32) -> bool {
        self.buffers.kept.get(row as usize) != Some(&true)
    }

    /// A row's object.
    #[inline]
    pub fn handle(&self, row: u32) -> ObjectHandle {
        self.buffers.handles[row as usize]
    }

    /// Replaces a row's placeholder.
    #[inline]
    pub fn set_handle(&mut self, row: u32, handle: ObjectHandle) {
        self.buffers.handles[row as usize] = handle;
    }

    /// A row's parent, if that is made along with it.
    #[inline]
    pub fn new_parent(&self, row: u32) -> Option<u32> {
        Some(self.entry.rows[row as usize].parent)
            .filter(|&parent| parent != NONE && self.is_new(parent))
    }

    /// A row's parent, which a hook may have despawned by now, and its transform.
    #[inline]
    pub fn place(&self, row: u32) -> (Option<ObjectHandle>, Transform) {
        let parent = self.entry.rows[row as usize].parent;
        if parent != NONE {
            return (Some(self.handle(parent)), self.entry.look(row).transform);
        }
        match self.buffers.tops.binary_search_by_key(&row, |top| top.0) {
            Ok(top) => (self.buffers.tops[top].1, self.buffers.tops[top].2),
            Err(_) => (None, self.entry.look(row).transform),
        }
    }

    /// How many children each row is made with.
    pub fn child_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.rows() as usize];
        (0..self.rows())
            .filter(|&row| self.is_new(row))
            .filter_map(|row| self.new_parent(row))
            .for_each(|parent| counts[parent as usize] += 1);
        counts
    }

    /// A row's name.
    #[inline]
    pub fn name(&self, row: u32) -> &Arc<str> {
        self.entry.text(self.entry.look(row).name)
    }

    /// A row's own flag.
    #[inline]
    pub fn is_active(&self, row: u32) -> bool {
        self.entry.look(row).active
    }

    /// The entry, which holds the layouts while the columns are borrowed.
    pub fn layouts(&self) -> Layouts {
        Layouts(self.entry.clone())
    }

    /// The type of each column.
    pub fn types(&self) -> &[&'static Registration] {
        &self.buffers.types
    }

    /// A column's values, in the order of their rows.
    #[inline]
    pub fn column(&mut self, column: usize) -> &mut dyn Column {
        &mut *self.buffers.columns[column]
    }

    /// Uses an object that exists, or a dead handle, for a row.
    pub(crate) fn keep(&mut self, row: u32, object: ObjectHandle) {
        self.buffers.kept.resize(self.entry.len() as usize, false);
        self.buffers.kept[row as usize] = true;
        self.set_handle(row, object);
    }

    /// The keys that its new objects take.
    pub(crate) fn new_keys(&self) -> impl Iterator<Item = (u32, &Arc<str>)> {
        self.entry
            .keyed
            .iter()
            .filter(|&&row| self.is_new(row))
            .map(|&row| (row, self.entry.text(self.entry.look(row).key)))
    }

    /// Decodes every column, or takes it from those decoded ahead.
    pub(crate) fn decode(&mut self, ahead: &mut Decoded) -> Result<(), Error> {
        for column in 0..self.buffers.columns.len() {
            let Some(mut ready) = ahead.take(self.origin.source, column) else {
                self.decode_column(column)?;
                continue;
            };
            if self.buffers.types[column].has_references() {
                ready.map_handles(&mut |handle| {
                    handle
                        .placeholder_number()
                        .map_or(handle, |row| self.buffers.handles[row])
                });
            }
            self.buffers.columns[column] = ready;
        }
        Ok(())
    }

    pub(crate) fn decode_column(&mut self, column: usize) -> Result<(), Error> {
        let Buffers {
            handles,
            columns,
            types,
            fills,
            spliced,
            ..
        } = &mut self.buffers;
        let (entry, stream) = (&*self.entry, &self.entry.tables.columns[column].values);
        let mut bytes = &stream.bytes.0;
        if !stream.holes.is_empty() {
            spliced.clear();
            fills.splice(entry, stream, 0..bytes.len(), spliced)?;
            bytes = spliced;
        }
        let mut links = fills.outside.add_to(entry.links(handles));
        links.prefabs = self.prefabs.as_ref().unwrap_or(&entry.prefabs);
        let mut reader = Reader::new(bytes, links);
        columns[column]
            .decode(&mut reader, &entry.holders[column])
            .map_err(|error| {
                Error::from(error).within(format_args!(
                    "`{}`, object {}, `{}`",
                    entry.name, reader.holder, types[column].name
                ))
            })
    }

    /// Moves out the components of a row that was not inserted.
    pub(crate) fn take_components(&mut self, row: u32) -> Vec<Box<dyn AnyComponent>> {
        let take = |&column: &u32| {
            let (holders, values) = (
                &self.entry.holders[column as usize],
                &mut self.buffers.columns[column as usize],
            );
            let first = holders.partition_point(|&holder| holder < row);
            (first..holders.len())
                .take_while(|&index| holders[index] == row)
                .find_map(|index| values.take(index))
        };
        self.entry.layout(row).iter().filter_map(take).collect()
    }
}

/// Which components each row of a plan has.
pub struct Layouts(Arc<Entry>);

impl Layouts {
    /// Each distinct list of columns.
    pub fn all(&self) -> &[Vec<u32>] {
        &self.0.tables.layouts
    }

    /// Which of them a row has.
    #[inline]
    pub fn index_of(&self, row: u32) -> usize {
        self.0.look(row).layout as usize
    }

    /// The columns of a row's components, in order.
    #[inline]
    pub fn of(&self, row: u32) -> &[u32] {
        self.0.layout(row)
    }

    /// The row of each value in a column.
    pub fn holders(&self, column: usize) -> &[u32] {
        &self.0.holders[column]
    }
}
