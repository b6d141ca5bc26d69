//! Where a world keeps the values of its packs' data. Each is decoded when it is first read.

use std::any::{Any, TypeId};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use scenebake_core::assets::{AssetLinks, NoAssets};
use scenebake_core::sorting;

use crate::pack::{Listed, bind_value, unregistered};
use crate::value_types::AnyValue;
use crate::{Error, Host, Pack, PrefabRef, ReadError, Reader, Stage, TypeIndex};

/// Decodes a value of some type.
type Read = dyn Fn(&mut Reader<'_>) -> Result<AnyValue, ReadError> + Send + Sync;

/// A type of the game's that data has.
#[derive(Clone)]
pub struct DataType {
    /// That of the values which it reads.
    pub id: TypeId,
    /// Decodes one.
    pub read: Arc<Read>,
}

/// The data of a world.
#[derive(Default)]
pub(crate) struct Store {
    shelves: HashMap<TypeId, Shelf>,
    /// By identity: the values that are decoded and in no cell yet.
    ready: Mutex<HashMap<u64, AnyValue>>,
    loader: Option<Box<dyn AssetLinks + Send + Sync>>,
}

/// The entries of one type.
pub(super) struct Shelf {
    ty: DataType,
    /// One for each pack that has any, those that a hot reload has replaced last.
    pub sections: Vec<Section>,
    /// Only code that knows the type can make them, so that waits for the first read.
    cells: OnceLock<Box<dyn Cells>>,
}

/// A pack's entries from the first to the last of one type. Each has a cell, so that an index finds it.
pub(super) struct Section {
    pub pack: Pack,
    ty: TypeIndex,
    pub entries: Range<u32>,
}

impl Section {
    /// One of its entries, if that has the type.
    pub fn entry(&self, index: u32) -> Option<PrefabRef> {
        let file = self.pack.file();
        (file.listing(index).data_type() == Some(self.ty)).then(|| file.reference(index))
    }
}

pub(super) struct Cell<T> {
    pub identity: u64,
    pub value: OnceLock<T>,
}

/// A `Vec<Cell<T>>`.
trait Cells: Any + Send + Sync {
    fn move_values_to(self: Box<Self>, values: &mut HashMap<u64, AnyValue>);
}

impl<T: Send + Sync + 'static> Cells for Vec<Cell<T>> {
    fn move_values_to(self: Box<Self>, values: &mut HashMap<u64, AnyValue>) {
        for cell in *self {
            if let Some(value) = cell.value.into_inner() {
                values.insert(cell.identity, Box::new(value));
            }
        }
    }
}

impl Store {
    /// The entries of a type, with the cells of all their sections.
    pub(super) fn shelf<T: Send + Sync + 'static>(&self) -> Option<(&Shelf, &[Cell<T>])> {
        let shelf = self.shelves.get(&TypeId::of::<T>())?;
        let cells = shelf.cells.get_or_init(|| {
            let mut cells = Vec::<Cell<T>>::new();
            for section in &shelf.sections {
                cells.extend(section.entries.clone().map(|index| Cell {
                    identity: section.entry(index).unwrap_or(PrefabRef::LOST).identity,
                    value: OnceLock::new(),
                }));
            }
            Box::new(cells)
        });
        let cells: &dyn Any = &**cells;
        Some((shelf, cells.downcast_ref::<Vec<Cell<T>>>()?))
    }

    /// The value for a cell that is empty.
    pub(super) fn value_of(&self, shelf: &Shelf, entry: Listed<'_>) -> Result<AnyValue, Error> {
        let ready = self.ready().remove(&entry.reference().identity);
        match (ready, &self.loader) {
            (Some(value), _) => Ok(value),
            (None, Some(loader)) => decode(&shelf.ty, entry, &**loader),
            (None, None) => decode(&shelf.ty, entry, &NoAssets),
        }
    }

    fn ready(&self) -> MutexGuard<'_, HashMap<u64, AnyValue>> {
        self.ready.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn decode(ty: &DataType, listed: Listed<'_>, assets: &dyn AssetLinks) -> Result<AnyValue, Error> {
    let entry = listed.entry()?;
    match &entry.tables.columns[..] {
        [column] if entry.ty(column.ty) == entry.ty(0) => {
            entry.read_alone(column, &[], assets, &*ty.read)
        }
        _ => Err(Error::damaged("an entry of data is not one value")),
    }
}

/// The data of a pack that a world is about to get, past all that can fail.
pub(crate) struct Delivery {
    sections: Vec<(DataType, Section)>,
    values: HashMap<u64, AnyValue>,
}

impl Delivery {
    /// Fails if the game's types are not those that the data was baked for.
    pub fn of<H: Host>(stage: &mut Stage<H>, pack: &Pack) -> Result<Self, Error> {
        let schema = pack.file().schema();
        let mut delivery = Self {
            sections: Vec::new(),
            values: HashMap::default(),
        };
        for (index, listing) in (0..).zip(pack.file().listings()) {
            let Some(ty) = listing.data_type() else {
                continue;
            };
            let known = delivery
                .sections
                .iter()
                .rposition(|(_, section)| section.ty == ty);
            if known.is_none() {
                let section = Section {
                    pack: pack.clone(),
                    ty,
                    entries: index..index,
                };
                delivery
                    .sections
                    .push((data_type(stage, pack, ty)?, section));
            }
            let place = known.unwrap_or(delivery.sections.len() - 1);
            let (data_type, section) = &mut delivery.sections[place];
            section.entries.end = index + 1;

            // An asset that is written out brings its type along. Making it takes the whole world, which a read does not have.
            if listing.types[1..]
                .iter()
                .any(|&inner| schema.reflected_path(inner).is_some())
            {
                let value = decode(data_type, pack.listed(index), &stage.host.assets())?;
                delivery
                    .values
                    .insert(pack.file().reference(index).identity, value);
            }
        }
        Ok(delivery)
    }

    /// Follows the world's packs, which have the new one by now. The values of all entries stay but for the `changed` ones.
    pub fn stock<H: Host>(self, stage: &mut Stage<H>, changed: &[PrefabRef]) {
        let loader = stage.host.file_loader();
        let ledger = stage.ledger_mut();
        let (store, packs) = (&mut ledger.data, &ledger.packs);
        let ready = store
            .ready
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        for (ty, section) in self.sections {
            let shelf = store.shelves.entry(ty.id).or_insert(Shelf {
                ty,
                sections: Vec::new(),
                cells: OnceLock::new(),
            });
            shelf.sections.retain(|known| known.pack != section.pack);
            shelf.sections.push(section);
        }
        for shelf in store.shelves.values_mut() {
            if let Some(cells) = shelf.cells.take() {
                cells.move_values_to(ready);
            }
            let rank = |section: &Section| {
                packs
                    .all()
                    .iter()
                    .chain(packs.retired())
                    .position(|pack| *pack == section.pack)
            };
            shelf.sections.retain(|section| rank(section).is_some());
            sorting::by_key(&mut shelf.sections, rank);
        }
        for entry in changed {
            ready.remove(&entry.identity);
        }
        for (identity, value) in self.values {
            ready.entry(identity).or_insert(value);
        }
        store.loader = Some(loader);
    }
}

fn data_type<H: Host>(stage: &Stage<H>, pack: &Pack, ty: TypeIndex) -> Result<DataType, Error> {
    let schema = pack.file().schema();
    if let Some(path) = schema.reflected_path(ty) {
        return stage
            .host
            .reflected_data(path)
            .ok_or_else(|| unregistered(path));
    }
    let derived = bind_value(schema, ty)?;
    Ok(DataType {
        id: derived.id,
        read: Arc::new(derived.read),
    })
}
