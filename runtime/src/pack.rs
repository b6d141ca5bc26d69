//! An opened pack.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::registry::{self, Registration};
use crate::{Error, Limits, PrefabRef, Reader, TypeIndex};
use scenebake_core::codec::{PrefabName, ReadLinks, decode};
use scenebake_core::format::{Directory, Entry, FileKind, Listing, decompress, next_block};
use scenebake_core::schema::{Schema, Type, difference};

/// Baked prefabs and scenes. Opening verifies the checksum; an entry is decoded when it is first used.
///
/// Clones share the data, and can go to other threads.
#[derive(Clone)]
pub struct Pack(Arc<Shared>);

struct Shared {
    bytes: Cow<'static, [u8]>,
    checksum: u64,
    limits: Limits,
    name: String,
    schema: Arc<Schema>,
    components: Vec<TypeIndex>,
    listings: Vec<Listing>,
    /// Where each entry's block starts, and then where the last one ends.
    offsets: Vec<usize>,
    entries: Vec<OnceLock<Result<Arc<Entry>, Box<Error>>>>,
    /// The game's type for each component in the schema.
    bindings: OnceLock<Result<Vec<Option<&'static Registration>>, Error>>,
}

impl Pack {
    /// Opens a pack in memory, such as an `include_bytes!` or a `Vec<u8>`.
    pub fn from_bytes(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Self, Error> {
        Self::with_limits(bytes, Limits::default())
    }

    /// Reads a pack file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_bytes(std::fs::read(path).map_err(|cause| Error::io(path, cause))?)
    }

    /// Like [`from_bytes`](Self::from_bytes), with other limits than the default ones.
    pub fn with_limits(
        bytes: impl Into<Cow<'static, [u8]>>,
        limits: Limits,
    ) -> Result<Self, Error> {
        let bytes = bytes.into();
        let (checksum, mut reader) = FileKind::Pack.unseal(&bytes)?;
        let mut directory: Directory = decode(&decompress(&mut reader, &limits)?)?;
        check(&mut directory)?;
        let mut offsets = vec![bytes.len() - reader.rest.len()];
        for _ in &directory.entries {
            next_block(&mut reader)?;
            offsets.push(bytes.len() - reader.rest.len());
        }
        reader.finish()?;
        let Directory {
            name,
            schema,
            components,
            entries: listings,
        } = directory;
        let entries = listings.iter().map(|_| OnceLock::new()).collect();
        let (schema, bindings) = (schema.into(), OnceLock::new());
        Ok(Self(Arc::new(Shared {
            bytes,
            checksum,
            limits,
            name,
            schema,
            components,
            listings,
            offsets,
            entries,
            bindings,
        })))
    }

    /// The name it was baked with: by default that of the Cargo package.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The names of its prefabs and scenes, sorted.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.listings.iter().map(|listing| listing.name.as_str())
    }

    /// The prefab or scene with an asset name, such as `"prefabs/turret"`.
    pub fn find(&self, name: &str) -> Option<PrefabRef> {
        let index = self
            .0
            .listings
            .binary_search_by(|listing| listing.name.as_str().cmp(name))
            .ok()?;
        Some(self.reference(index as u32))
    }

    /// The asset name of one of its prefabs or scenes.
    pub fn name_of(&self, prefab: PrefabRef) -> Option<&str> {
        self.0
            .listings
            .get(prefab.index as usize)
            .filter(|_| prefab.pack == self.0.checksum)
            .map(|it| it.name.as_str())
    }

    pub(crate) fn checksum(&self) -> u64 {
        self.0.checksum
    }

    pub(crate) fn reference(&self, index: u32) -> PrefabRef {
        PrefabRef {
            pack: self.0.checksum,
            index,
        }
    }

    pub(crate) fn listing(&self, index: u32) -> &Listing {
        &self.0.listings[index as usize]
    }

    pub(crate) fn lasting_name(&self, index: u32) -> PrefabName {
        let Listing { name, id, .. } = self.listing(index);
        PrefabName {
            name: name.clone(),
            id: *id,
            pack: self.0.name.clone(),
            checksum: self.0.checksum,
        }
    }

    /// The entry that is now what `old` was: by id, which survives a move, or else by name.
    pub(crate) fn successor(&self, old: &PrefabName) -> Option<PrefabRef> {
        let named = self.find(&old.name);
        if old.id.is_none() || named.is_some_and(|named| self.listing(named.index).id == old.id) {
            return named;
        }
        let moved = self
            .0
            .listings
            .iter()
            .position(|listing| listing.id == old.id);
        moved.map(|index| self.reference(index as u32)).or(named)
    }

    /// Whether an entry has the same objects as one of another pack.
    pub(crate) fn same_entry(&self, index: u32, other: &Pack, other_index: u32) -> bool {
        let parts = |pack: &'_ Pack, index: u32| {
            let Listing { types, prefabs, .. } = pack.listing(index);
            let types = types.iter().map(|&ty| pack.0.schema.spell(ty));
            types
                .chain(
                    prefabs
                        .iter()
                        .map(|&prefab| pack.listing(prefab).name.clone()),
                )
                .collect::<Vec<_>>()
        };
        self.block(index) == other.block(other_index)
            && parts(self, index) == parts(other, other_index)
    }

    pub(crate) fn block(&self, index: u32) -> &[u8] {
        &self.0.bytes[self.0.offsets[index as usize]..self.0.offsets[index as usize + 1]]
    }

    /// A scene and its layers, and theirs, in the order in which they load.
    pub(crate) fn with_layers(&self, index: u32) -> Vec<u32> {
        let (mut order, mut pending, mut seen) =
            (Vec::new(), vec![index], foldhash::HashSet::default());
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                order.push(next);
                pending.extend(self.listing(next).layers.iter().rev());
            }
        }
        order
    }

    pub(crate) fn limits(&self) -> Limits {
        self.0.limits
    }

    pub(crate) fn entry(&self, index: u32) -> Result<&Arc<Entry>, Error> {
        let decode = || {
            let Listing {
                name,
                types,
                prefabs,
                is_scene,
                ..
            } = self.listing(index);
            let tables = decode(&decompress(
                &mut Reader::new(self.block(index), ReadLinks::NONE),
                &self.0.limits,
            )?)?;
            let prefabs = prefabs.iter().map(|&index| self.reference(index)).collect();
            let entry = Entry::new(
                name.clone(),
                tables,
                self.0.schema.clone(),
                types.clone(),
                prefabs,
                &self.0.limits,
            )?;
            if entry.len() == 0 && !is_scene {
                Err(Error::damaged("a prefab has no root"))
            } else {
                Ok(Arc::new(entry))
            }
        };
        let located =
            |error: Error| Box::new(error.within(format_args!("`{}`", self.listing(index).name)));
        self.0.entries[index as usize]
            .get_or_init(|| decode().map_err(located))
            .as_ref()
            .map_err(|error| (**error).clone())
    }

    /// The game's component for each type in the schema that is one. Fails if any was baked for another definition.
    pub(crate) fn bindings(&self) -> Result<&[Option<&'static Registration>], Error> {
        let bind_all = || {
            let mut bindings = vec![None; self.0.schema.types.len()];
            for &ty in &self.0.components {
                bindings[ty.0 as usize] = Some(bind(&self.0.schema, ty)?);
            }
            Ok(bindings)
        };
        self.0
            .bindings
            .get_or_init(bind_all)
            .as_deref()
            .map_err(Error::clone)
    }
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pack")
            .field("name", &self.0.name)
            .field("entries", &self.0.listings.len())
            .finish()
    }
}

/// Packs are equal when their bytes are.
impl PartialEq for Pack {
    fn eq(&self, other: &Self) -> bool {
        self.0.checksum == other.0.checksum
    }
}

fn check(directory: &mut Directory) -> Result<(), Error> {
    let closed = directory.schema.is_closed();
    let Directory {
        schema,
        components,
        entries,
        ..
    } = &*directory;
    let is_named = |ty: &TypeIndex| matches!(schema.types.get(ty.0 as usize), Some(Type::Named(_)));
    let links_fit = |listing: &Listing| {
        listing
            .prefabs
            .iter()
            .all(|&index| (index as usize) < entries.len())
            && listing
                .types
                .iter()
                .all(|ty| (ty.0 as usize) < schema.types.len())
            && listing.layers.iter().all(|&index| {
                entries
                    .get(index as usize)
                    .is_some_and(|layer| layer.is_scene)
            })
    };
    let sorted = entries.is_sorted_by(|a, b| a.name < b.name);
    if closed && sorted && components.iter().all(is_named) && entries.iter().all(links_fit) {
        Ok(())
    } else {
        Err(Error::damaged("the pack's directory is inconsistent"))
    }
}

fn bind(schema: &Schema, ty: TypeIndex) -> Result<&'static Registration, Error> {
    let name = schema.spell(ty);
    let differs = |component: &Registration| {
        let (game, current) = component.schema();
        difference(schema, ty, game, current)
    };
    let candidates = registry::named(&name);
    let mut same = candidates
        .iter()
        .filter(|component| differs(component).is_none());
    let difference = match (same.next(), same.next()) {
        (Some(only), None) => return Ok(only),
        (Some(a), Some(b)) => {
            format!(
                "it could be `{}` or `{}`; give one a `#[bake(name = \"…\")]`",
                a.path(),
                b.path()
            )
        }
        (None, _) => {
            let closest = candidates.first().and_then(|component| differs(component));
            closest.unwrap_or_else(|| "the game has no component of that name".to_owned())
        }
    };
    Err(Error::type_mismatch(name, difference))
}
