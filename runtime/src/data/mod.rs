//! Data: the entries of a pack that are one value each, and are read without a spawn.

mod reference;
mod store;

pub use reference::DataRef;
pub use store::DataType;
use store::{Cell, Shelf};
pub(crate) use store::{Delivery, Store};

use crate::pack::Listed;
use crate::state::Ledger;
use crate::{Error, Stage, View};

/// A world's data of one type. Indexing it by a [`DataRef`] gives the value, and panics where [`get`](Self::get) fails.
pub struct Data<'w, T> {
    ledger: &'w Ledger,
    shelf: Option<&'w Shelf>,
    cells: &'w [Cell<T>],
    /// The entry that has the first cell.
    first: u32,
}

impl<'w, T: Send + Sync + 'static> Data<'w, T> {
    /// For an adapter. A game calls [`Stage::data`].
    #[doc(hidden)]
    pub fn of(ledger: &'w Ledger) -> Self {
        let (shelf, cells) = ledger.data.shelf::<T>().unzip();
        let first = shelf.and_then(|shelf| shelf.sections.first());
        Self {
            ledger,
            shelf,
            cells: cells.unwrap_or_default(),
            first: first.map_or(0, |section| section.entries.start),
        }
    }

    /// An entry's value, which is decoded when it is first read.
    ///
    /// # Errors
    /// No pack of the world has the entry, or one of its fields refuses its value.
    #[inline]
    pub fn get(&self, entry: DataRef<T>) -> Result<&'w T, Error> {
        self.at_hand(entry).map_or_else(|| self.fetch(entry), Ok)
    }

    #[inline]
    fn at_hand(&self, entry: DataRef<T>) -> Option<&'w T> {
        let cell = self
            .cells
            .get(entry.index.wrapping_sub(self.first) as usize)?;
        cell.value.get().filter(|_| cell.identity == entry.identity)
    }

    /// For a first read, an entry of another pack than the first, and one that has moved in a later bake.
    #[cold]
    fn fetch(&self, entry: DataRef<T>) -> Result<&'w T, Error> {
        let unknown = || {
            Error::UnknownAsset(format!(
                "the `{}` that this `DataRef` names",
                reference::name_of::<T>()
            ))
        };
        let (shelf, listed, cell) = self.locate(entry).ok_or_else(unknown)?;
        if let Some(value) = cell.value.get() {
            return Ok(value);
        }
        let value = self
            .ledger
            .data
            .value_of(shelf, listed)?
            .downcast()
            .map_err(|_| unknown())?;
        Ok(cell.value.get_or_init(|| *value))
    }

    fn locate(&self, entry: DataRef<T>) -> Option<(&'w Shelf, Listed<'w>, &'w Cell<T>)> {
        let (shelf, packs) = (self.shelf?, &self.ledger.packs);
        let find = |index: u32, identity: u64| {
            let mut cells = self.cells;
            shelf.sections.iter().find_map(|section| {
                let cells = cells.split_off(..section.entries.len())?;
                let cell = cells.get(index.checked_sub(section.entries.start)? as usize)?;
                let is_current =
                    || packs.all().contains(&section.pack) || packs.locate(entry.entry()).is_none();
                (cell.identity == identity && is_current())
                    .then(|| (shelf, section.pack.listed(index), cell))
            })
        };
        find(entry.index, entry.identity).or_else(|| {
            let now = packs
                .locate(entry.entry())
                .or_else(|| packs.source(entry.entry()))?
                .reference();
            find(now.index, now.identity)
        })
    }

    /// All entries, by pack and then by name. Listing them decodes none.
    pub fn all(&self) -> impl Iterator<Item = DataRef<T>> + use<'w, T> {
        self.named().map(|(_, entry)| entry)
    }

    /// Those in a folder or a table, at any depth: `in_folder("items")` has `items/gem`.
    pub fn in_folder<'f>(
        &self,
        folder: &'f str,
    ) -> impl Iterator<Item = DataRef<T>> + use<'w, 'f, T> {
        let folder = folder.trim_end_matches('/');
        let is_inside = move |name: &str| {
            folder.is_empty()
                || name
                    .strip_prefix(folder)
                    .is_some_and(|rest| rest.starts_with('/'))
        };
        self.named()
            .filter(move |(name, _)| is_inside(name))
            .map(|(_, entry)| entry)
    }

    fn named(&self) -> impl Iterator<Item = (&'w str, DataRef<T>)> + use<'w, T> {
        let packs = self.ledger.packs.all();
        let sections = self.shelf.into_iter().flat_map(|shelf| &shelf.sections);
        sections
            .filter(|section| packs.contains(&section.pack))
            .flat_map(|section| {
                let named = |index| {
                    Some((
                        section.pack.listed(index).name(),
                        DataRef::of(section.entry(index)?),
                    ))
                };
                section.entries.clone().filter_map(named)
            })
    }

    /// The entry with an asset name, if it is a `T`.
    pub fn find(&self, name: &str) -> Option<DataRef<T>> {
        let found = self
            .ledger
            .packs
            .all()
            .iter()
            .filter_map(|pack| pack.find(name));
        found
            .map(DataRef::of)
            .find(|&entry| self.locate(entry).is_some())
    }

    /// An entry's asset name.
    pub fn name(&self, entry: DataRef<T>) -> Option<&'w str> {
        Some(self.locate(entry)?.1.name())
    }
}

impl<T: Send + Sync + 'static> std::ops::Index<DataRef<T>> for Data<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, entry: DataRef<T>) -> &T {
        self.at_hand(entry)
            .unwrap_or_else(|| self.fetch(entry).unwrap_or_else(|error| panic!("{error}")))
    }
}

impl<T> Clone for Data<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Data<'_, T> {}

impl<H: View> Stage<H> {
    /// The data of one type in all packs of the world. Keep it for as many reads as there are to do.
    pub fn data<T: Send + Sync + 'static>(&self) -> Data<'_, T> {
        Data::of(self.ledger())
    }
}
