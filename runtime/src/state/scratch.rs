//! What spawns reuse, so that a warm one allocates nothing.
//!
//! Invariant: the buffers and the columns that are kept here are empty.

use std::any::TypeId;

use foldhash::{HashMap, HashSet};
use scenebake_core::format::Fills;
use scenebake_core::index::Row;

use crate::column::{Column, KEPT_CAPACITY};
use crate::registry::Registration;
use crate::{ObjectHandle, PrefabRef, Transform};

/// How many sets of buffers are kept. A spawn takes one, and so does each that its hooks make.
const KEPT_BUFFERS: usize = 8;

/// An entry of one bake.
type EntryPlace = (u64, u32);

/// Where an object goes.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// `None` for the top level.
    pub parent: Option<ObjectHandle>,
    /// Relative to the parent.
    pub transform: Transform,
}

/// The memory of one plan.
#[derive(Default)]
pub(crate) struct Buffers {
    /// By row. A new object has a placeholder until it is reserved.
    pub handles: Vec<ObjectHandle>,
    /// By row: whether the object is not made, because it exists or is to stay dead. Empty if none
    /// is.
    pub kept: Vec<bool>,
    /// The rows, in order, whose parent and transform are not the entry's.
    pub tops: Vec<(Row, Site)>,
    /// The type of each column.
    pub types: Vec<&'static Registration>,
    pub columns: Vec<Box<dyn Column>>,
    pub fills: Fills,
    /// The bytes of the column that is being decoded, with its holes filled.
    pub filled: Vec<u8>,
}

/// Remembers whether the bytes of a Rust type do for a parameter.
#[derive(Default)]
pub(crate) struct Fits(HashMap<(EntryPlace, usize, TypeId), Option<u32>>);

impl Fits {
    /// How many `Some`s make the bytes of a `T` those of a prefab's parameter, if any number does.
    #[inline]
    pub fn get_or_find<T: 'static>(
        &mut self,
        prefab: PrefabRef,
        parameter: usize,
        find: impl FnOnce() -> Option<u32>,
    ) -> Option<u32> {
        *self
            .0
            .entry((prefab.place(), parameter, TypeId::of::<T>()))
            .or_insert_with(find)
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    #[allow(
        clippy::vec_box,
        reason = "a plan is moved often, and so holds them in a box"
    )]
    buffers: Vec<Box<Buffers>>,
    /// By the index of their type.
    columns: Vec<Option<Box<dyn Column>>>,
    fits: Fits,
    /// The entries that the engine is known to hold.
    admitted: HashSet<EntryPlace>,
}

impl Scratch {
    #[inline]
    pub fn take_buffers(&mut self) -> Box<Buffers> {
        let buffers = self.buffers.pop().unwrap_or_default();
        debug_assert!(buffers.handles.is_empty() && buffers.columns.is_empty());
        buffers
    }

    /// An empty column.
    #[inline]
    pub fn take_column(&mut self, component: &'static Registration) -> Box<dyn Column> {
        let spare = self
            .columns
            .get_mut(component.index())
            .and_then(Option::take);
        spare.unwrap_or_else(|| component.new_column())
    }

    /// Empties buffers and their columns, and keeps them unless they are large.
    pub fn recycle(&mut self, mut buffers: Box<Buffers>) {
        debug_assert_eq!(buffers.types.len(), buffers.columns.len());
        let Buffers { types, columns, .. } = &mut *buffers;
        for (component, mut column) in types.drain(..).zip(columns.drain(..)) {
            column.clear();
            if self.columns.len() <= component.index() {
                self.columns.resize_with(component.index() + 1, || None);
            }
            self.columns[component.index()] = Some(column);
        }
        if buffers.handles.len() <= KEPT_CAPACITY && self.buffers.len() < KEPT_BUFFERS {
            buffers.handles.clear();
            buffers.kept.clear();
            buffers.tops.clear();
            buffers.fills.clear();
            self.buffers.push(buffers);
        }
    }

    /// Lends out the fits, so that the world can be read meanwhile.
    #[inline]
    pub fn take_fits(&mut self) -> Fits {
        std::mem::take(&mut self.fits)
    }

    #[inline]
    pub fn return_fits(&mut self, fits: Fits) {
        self.fits = fits;
    }

    #[inline]
    pub fn is_admitted(&self, entry: PrefabRef) -> bool {
        self.admitted.contains(&entry.place())
    }

    pub fn note_admitted(&mut self, entry: PrefabRef) {
        self.admitted.insert(entry.place());
    }

    /// Drops what it remembers of entries, so that replaced packs leave nothing behind.
    pub fn forget_packs(&mut self) {
        self.fits.0.clear();
        self.admitted.clear();
    }
}
