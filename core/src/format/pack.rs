//! A pack file: its directory, and its entries, which are decoded when first used.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use twox_hash::XxHash3_64;

use super::container::{Unsealed, decompress, next_block};
use super::{Entry, FileKind, compress, v1, v3};
use crate::codec::{PrefabName, ReadLinks, decode, encode};
use crate::schema::{Schema, Type};
use crate::{Error, Guid, Limits, PrefabRef, Reader, SceneValue, TypeIndex};

/// A pack's first block. One block for each entry follows it.
#[derive(Default)]
pub struct Directory {
    /// Tells packs apart after they are baked again.
    pub name: String,
    /// Every type that an entry uses.
    pub schema: Schema,
    /// The types that are components.
    pub components: Vec<TypeIndex>,
    /// Sorted by name.
    pub entries: Vec<Listing>,
}

/// What an entry is. The order of the variants is a part of the format.
#[derive(SceneValue, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EntryKind {
    /// A prefab with a file of its own.
    #[default]
    Prefab,
    /// A scene.
    Scene,
    /// The variant that a `With` writes. Its name is the text of that.
    With,
}

/// What is known of an entry without decoding it.
#[derive(Clone, Default)]
pub struct Listing {
    /// The asset's name.
    pub name: String,
    /// The document's `id`.
    pub id: Option<Guid>,
    /// What it is.
    pub kind: EntryKind,
    /// Entries.
    pub layers: Vec<u32>,
    /// What the entry's type numbers stand for.
    pub types: Vec<TypeIndex>,
    /// The entries that its prefab numbers stand for.
    pub prefabs: Vec<u32>,
}

impl Listing {
    /// Whether it is a scene, and not something to spawn as a prefab.
    pub fn is_scene(&self) -> bool {
        self.kind == EntryKind::Scene
    }

    /// Whether a name is that of a `With`, where it comes without a kind: from a save, or from a pack of
    /// version 1 or 2.
    pub fn is_inline(name: &str) -> bool {
        name.starts_with("With(") && name.contains(':')
    }

    /// How a `With` names its prefab. It has at most one other field, which may hold another `With`.
    fn base_in(name: &str) -> Option<&str> {
        let fields = name.strip_prefix("With(")?;
        let rest = match fields.strip_prefix("prefab: \"") {
            Some(rest) => rest,
            None => fields.rsplit_once("prefab: \"")?.1,
        };
        Some(rest.split_once('"')?.0)
    }

    /// Whether two asset names are those of `With`s of one prefab.
    pub fn have_one_base(a: &str, b: &str) -> bool {
        Self::base_in(a).is_some_and(|base| Self::base_in(b) == Some(base))
    }
}

impl Directory {
    /// A whole pack: this directory, then the compressed block of each of its entries.
    pub fn seal<'a>(self, blocks: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
        let directory = compress(&encode(&v1::Directory::from(self)));
        let mut all = vec![directory.as_slice()];
        for block in blocks {
            all.push(block);
        }
        FileKind::Pack.seal(super::FORMAT_VERSION, all.iter().copied())
    }

    /// For each entry, what its [`PrefabRef`] has in common with that of another bake.
    fn identities(&self) -> Vec<u64> {
        let of_pack = XxHash3_64::oneshot(self.name.as_bytes());
        let mut identities = Vec::with_capacity(self.entries.len());
        for listing in &self.entries {
            let seed = of_pack ^ u64::from(listing.is_scene());
            // The same `With` is the same prefab, wherever it stands.
            identities.push(
                match listing.id.filter(|_| listing.kind != EntryKind::With) {
                    Some(id) => XxHash3_64::oneshot_with_seed(seed, &id.0),
                    None => XxHash3_64::oneshot_with_seed(seed, listing.name.as_bytes()),
                },
            );
        }
        identities
    }

    fn is_consistent(&mut self) -> bool {
        let is_closed = self.schema.is_closed();
        let is_named =
            |ty: &TypeIndex| matches!(self.schema.types.get(ty.0 as usize), Some(Type::Named(_)));
        is_closed
            && self.entries.is_sorted_by(|a, b| a.name < b.name)
            && self.components.iter().all(is_named)
            && self.entries.iter().all(|listing| self.indices_fit(listing))
    }

    fn indices_fit(&self, listing: &Listing) -> bool {
        let is_entry = |&index: &u32| (index as usize) < self.entries.len();
        let is_scene = |index: &u32| is_entry(index) && self.entries[*index as usize].is_scene();
        let is_type = |ty: &TypeIndex| (ty.0 as usize) < self.schema.types.len();
        listing.prefabs.iter().all(is_entry)
            && listing.types.iter().all(is_type)
            && listing.layers.iter().all(is_scene)
    }
}

/// An opened pack, which needs none of the game's types. Its entries are numbered by name.
pub struct PackFile {
    bytes: Cow<'static, [u8]>,
    version: u32,
    checksum: u64,
    limits: Limits,
    name: String,
    schema: Arc<Schema>,
    components: Vec<TypeIndex>,
    listings: Vec<Listing>,
    /// By entry, as the next is. The entries that name one share its text.
    names: Vec<Arc<str>>,
    identities: Vec<u64>,
    by_identity: OnceLock<foldhash::HashMap<u64, u32>>,
    /// Where each entry's block starts, and then where the last one ends.
    offsets: Vec<usize>,
    entries: Vec<OnceLock<Result<Arc<Entry>, Box<Error>>>>,
}

impl PackFile {
    /// Verifies a pack's checksum, and reads its directory.
    pub fn open(bytes: impl Into<Cow<'static, [u8]>>, limits: Limits) -> Result<Self, Error> {
        let bytes = bytes.into();
        let Unsealed {
            version,
            checksum,
            mut reader,
        } = FileKind::Pack.unseal(&bytes)?;
        let stored: v1::Directory = decode(&decompress(&mut reader, &limits)?)?;
        let mut directory = Directory::from(stored);
        for listing in directory.entries.iter_mut().filter(|_| version < 3) {
            if Listing::is_inline(&listing.name) {
                listing.kind = EntryKind::With;
            }
        }
        if !directory.is_consistent() {
            return Err(Error::damaged("the pack's directory is inconsistent"));
        }
        let mut offsets = vec![bytes.len() - reader.rest.len()];
        for _ in &directory.entries {
            next_block(&mut reader)?;
            offsets.push(bytes.len() - reader.rest.len());
        }
        reader.finish()?;
        let listings = directory.entries.iter();
        Ok(Self {
            names: listings
                .map(|listing| listing.name.as_str().into())
                .collect(),
            bytes,
            version,
            checksum,
            limits,
            identities: directory.identities(),
            by_identity: OnceLock::new(),
            name: directory.name,
            schema: directory.schema.into(),
            components: directory.components,
            entries: directory.entries.iter().map(|_| OnceLock::new()).collect(),
            listings: directory.entries,
            offsets,
        })
    }

    /// The name it was baked with.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What tells it from every other bake.
    #[inline]
    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    /// The limits that it was opened with.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Every type that an entry uses.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The types that are components.
    pub fn components(&self) -> &[TypeIndex] {
        &self.components
    }

    /// Its entries, sorted by name.
    pub fn listings(&self) -> &[Listing] {
        &self.listings
    }

    /// What is known of an entry without decoding it.
    #[inline]
    pub fn listing(&self, index: u32) -> &Listing {
        &self.listings[index as usize]
    }

    /// An entry as a reference that a component can hold.
    #[inline]
    pub fn reference(&self, index: u32) -> PrefabRef {
        PrefabRef {
            pack: self.checksum,
            index,
            identity: self.identities[index as usize],
        }
    }

    /// The entry that equals one of another bake.
    pub fn equal_to(&self, prefab: PrefabRef) -> Option<PrefabRef> {
        let index = self
            .by_identity
            .get_or_init(|| self.identities.iter().copied().zip(0..).collect());
        Some(self.reference(*index.get(&prefab.identity)?))
    }

    /// The entry with an asset name.
    #[inline]
    pub fn find(&self, name: &str) -> Option<PrefabRef> {
        let found = self
            .listings
            .binary_search_by(|listing| listing.name.as_str().cmp(name));
        Some(self.reference(found.ok()? as u32))
    }

    /// The asset name of an entry, if it is one of this pack's.
    #[inline]
    pub fn name_of(&self, prefab: PrefabRef) -> Option<&str> {
        if prefab.pack != self.checksum {
            return None;
        }
        Some(&self.listings.get(prefab.index as usize)?.name)
    }

    /// An entry in a form that outlives this pack.
    pub fn lasting_name(&self, index: u32) -> PrefabName {
        let listing = self.listing(index);
        PrefabName {
            name: listing.name.clone(),
            id: listing.id,
            pack: self.name.clone(),
            checksum: self.checksum,
        }
    }

    /// The entry that is now what `old` was: by id, which survives a move, by the id that its name
    /// stood for, or else by name.
    pub fn successor(&self, old: &PrefabName) -> Option<PrefabRef> {
        let named = self.find(&old.name);
        let is_inline = Listing::is_inline(&old.name);
        if named.is_some_and(|named| is_inline || self.listing(named.index).id == old.id) {
            return named;
        }
        let identity = old.identity();
        // The id of a `With` is that of its place, where one of another prefab may stand by now.
        let is_it = |listing: &Listing| match listing.id {
            Some(id) => {
                id == identity && (!is_inline || self.has_base_of(&listing.name, &old.name))
            }
            // A move has been undone.
            None => old.id.is_some() && Guid::of_document(&listing.name) == identity,
        };
        let moved = self.listings.iter().position(is_it);
        let found = moved.or_else(|| self.with_moved_base(&old.name));
        found.map(|index| self.reference(index as u32)).or(named)
    }

    /// The `With` that says what an old one did, but for the new name of its prefab.
    fn with_moved_base(&self, old: &str) -> Option<usize> {
        let (was, is) = (
            Listing::base_in(old)?,
            &self.listing(self.base_of(old)?.index).name,
        );
        let name = old.replace(&format!("prefab: \"{was}\""), &format!("prefab: \"{is}\""));
        Some(self.find(&name)?.index as usize)
    }

    /// Whether one of its `With`s has the prefab that one of an old bake had.
    fn has_base_of(&self, name: &str, old: &str) -> bool {
        let (Some(is), Some(was)) = (Listing::base_in(name), Listing::base_in(old)) else {
            return false;
        };
        let Some(base) = self.base_of(name) else {
            return is == was;
        };
        match self.base_of(old) {
            Some(same) => same == base,
            // A prefab with an id has moved, if nothing else was edited.
            None => {
                self.listing(base.index).id.is_some()
                    && name.replace(is, "") == old.replace(was, "")
            }
        }
    }

    /// Whether an entry is beyond doubt what the one with an old name has become, if it is that one's
    /// [successor](Self::successor). A `With` is not if another may have slid into its place. `earlier`
    /// has the names of the old bake.
    pub fn is_plainly<'a>(
        &self,
        index: u32,
        old: &str,
        earlier: impl Iterator<Item = &'a str>,
    ) -> bool {
        let name = &self.listing(index).name;
        if name == old || !Listing::is_inline(old) {
            return true;
        }
        let were: Vec<_> = earlier
            .filter(|other| Listing::have_one_base(other, old))
            .collect();
        let are = self
            .listings
            .iter()
            .filter(|other| Listing::have_one_base(&other.name, name));
        !were.contains(&name.as_str()) && were.len() == are.count()
    }

    /// The prefab of the `With` that has an asset name.
    pub fn base_of(&self, name: &str) -> Option<PrefabRef> {
        let base = Listing::base_in(name)?;
        self.find(base).or_else(|| {
            let id = Guid::parse(base).unwrap_or_else(|| Guid::of_document(base));
            let index = self
                .listings
                .iter()
                .position(|listing| listing.id == Some(id))?;
            Some(self.reference(index as u32))
        })
    }

    /// Whether an entry has the same objects as one of another pack.
    pub fn same_entry(&self, index: u32, other: &Self, other_index: u32) -> bool {
        self.block(index) == other.block(other_index)
            && self.names_used(index) == other.names_used(other_index)
    }

    /// What the type and prefab numbers in an entry's block stand for, by name.
    fn names_used(&self, index: u32) -> Vec<String> {
        let listing = self.listing(index);
        let types = listing.types.iter().map(|&ty| self.schema.spell(ty));
        let prefabs = listing
            .prefabs
            .iter()
            .map(|&prefab| self.listing(prefab).name.clone());
        types.chain(prefabs).collect()
    }

    /// A scene and its layers, and theirs, in the order in which they load.
    pub fn with_layers(&self, index: u32) -> Vec<u32> {
        let mut order = Vec::new();
        let mut pending = vec![index];
        let mut seen = foldhash::HashSet::default();
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                order.push(next);
                pending.extend(self.listing(next).layers.iter().rev());
            }
        }
        order
    }

    /// Whether an entry is so small that decoding it takes no noticeable part of a frame.
    pub fn is_small(&self, index: u32) -> bool {
        const MOST_BYTES: u64 = 64 << 10;
        const MOST_OBJECTS: u64 = 4096;
        let limits = Limits {
            decompressed_size: MOST_BYTES,
            ..self.limits
        };
        let reader = &mut Reader::new(self.block(index), ReadLinks::NONE);
        // Batches can have any number of rows in few bytes. Since version 2, that number comes first.
        decompress(reader, &limits).is_ok_and(|block| {
            let count = Reader::new(&block, ReadLinks::NONE).read_varint();
            self.version == 1 || count.is_ok_and(|count| count <= MOST_OBJECTS)
        })
    }

    /// An entry's compressed block.
    pub(crate) fn block(&self, index: u32) -> &[u8] {
        let index = index as usize;
        &self.bytes[self.offsets[index]..self.offsets[index + 1]]
    }

    /// An entry's tables as they are stored, unchecked.
    pub(crate) fn stored_tables(&self, index: u32) -> Result<v3::Tables, Error> {
        let block = decompress(
            &mut Reader::new(self.block(index), ReadLinks::NONE),
            &self.limits,
        )?;
        if self.version == 1 {
            return decode::<v1::Tables>(&block)?.upgrade();
        }
        let mut prefab_names = Vec::new();
        for &prefab in &self.listing(index).prefabs {
            prefab_names.push(self.names[prefab as usize].clone());
        }
        v3::Block::read(&block, &prefab_names, &self.limits)
    }

    /// An entry. It is decoded once, also if that fails.
    #[inline]
    pub fn entry(&self, index: u32) -> Result<&Arc<Entry>, Error> {
        let decoded = self.entries[index as usize].get_or_init(|| {
            let name = &self.listing(index).name;
            self.decode_entry(index)
                .map_err(|error| Box::new(error.within(format_args!("`{name}`"))))
        });
        decoded.as_ref().map_err(|error| (**error).clone())
    }

    fn decode_entry(&self, index: u32) -> Result<Arc<Entry>, Error> {
        let listing = self.listing(index);
        let prefabs = listing.prefabs.iter().map(|&prefab| self.reference(prefab));
        let entry = Entry::new(
            listing.name.clone(),
            self.stored_tables(index)?,
            self.schema.clone(),
            listing.types.clone(),
            prefabs.collect(),
            &self.limits,
        )?;
        if entry.row_count() == 0 && !listing.is_scene() {
            return Err(Error::damaged("a prefab has no root"));
        }
        Ok(Arc::new(entry))
    }
}
