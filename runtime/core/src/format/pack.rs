//! A pack file: its directory, and its entries, which are decoded when first used.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::container::{Unsealed, decompress, next_block};
use super::copies::{Copies, split_copy};
use super::{Directory, Entry, EntryKind, FileKind, Listing, v1, v3};
use crate::codec::{PrefabName, ReadLinks, decode};
use crate::schema::Schema;
use crate::{Error, Guid, Limits, PrefabRef, Reader, TypeIndex};

/// An entry, or why it cannot be decoded, once it has been asked for.
pub(super) type Decoded = OnceLock<Result<Arc<Entry>, Box<Error>>>;

/// An opened pack, which needs none of the game's types. Its entries are numbered by name, and the
/// [copies](Self::copy) of its scenes come after them.
pub struct PackFile {
    bytes: Cow<'static, [u8]>,
    version: u32,
    checksum: u64,
    limits: Limits,
    name: String,
    schema: Arc<Schema>,
    components: Vec<TypeIndex>,
    resources: Vec<TypeIndex>,
    mods: Vec<(String, String)>,
    listings: Vec<Listing>,
    /// By entry, as the next is. The entries that name one share its text.
    names: Vec<Arc<str>>,
    identities: Vec<u64>,
    by_identity: OnceLock<foldhash::HashMap<u64, u32>>,
    /// Where each entry's block starts, and then where the last one ends.
    offsets: Vec<usize>,
    entries: Vec<Decoded>,
    copies: Copies,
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
        let directory = Directory::read(&decompress(&mut reader, &limits)?, version)?;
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
            resources: directory.resources,
            mods: directory.mods,
            copies: Copies::default(),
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

    /// See [`Directory::mods`].
    pub fn mods(&self) -> &[(String, String)] {
        &self.mods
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

    /// The types that scenes set as resources.
    pub fn resources(&self) -> &[TypeIndex] {
        &self.resources
    }

    /// How many entries it has, with the copies that have been asked for.
    pub fn count(&self) -> u32 {
        (self.listings.len() + self.copies.len()) as u32
    }

    /// The entry of a scene's copy with a number. `None` for anything but an original scene.
    pub fn copy(&self, scene: u32, number: u32) -> Option<u32> {
        let original = self
            .listings
            .get(scene as usize)
            .filter(|listing| listing.is_scene())?;
        let place = self
            .copies
            .add(scene, number, original, self.identities[scene as usize]);
        Some((self.listings.len() + place) as u32)
    }

    /// The entry that has an entry's block, and the number of the copy if it is one.
    fn original(&self, index: u32) -> (u32, Option<u32>) {
        match (index as usize).checked_sub(self.listings.len()) {
            Some(place) => (self.copies[place].original, Some(self.copies[place].number)),
            None => (index, None),
        }
    }

    /// Its entries, sorted by name.
    pub fn listings(&self) -> &[Listing] {
        &self.listings
    }

    /// What is known of an entry without decoding it.
    #[inline]
    pub fn listing(&self, index: u32) -> &Listing {
        let own = self.listings.get(index as usize);
        own.unwrap_or_else(|| &self.copies[index as usize - self.listings.len()].listing)
    }

    /// An entry as a reference that a component can hold.
    #[inline]
    pub fn reference(&self, index: u32) -> PrefabRef {
        let own = self.identities.get(index as usize).copied();
        let identity =
            own.unwrap_or_else(|| self.copies[index as usize - self.listings.len()].identity);
        if self.listing(index).kind == EntryKind::Data {
            return PrefabRef::of_data(index, identity);
        }
        PrefabRef {
            pack: self.checksum,
            index,
            identity,
        }
    }

    /// The entry that equals one of another bake.
    pub fn equal_to(&self, prefab: PrefabRef) -> Option<PrefabRef> {
        let index = self
            .by_identity
            .get_or_init(|| self.identities.iter().copied().zip(0..).collect());
        let mut copies =
            (self.listings.len() as u32..self.count()).map(|index| self.reference(index));
        let own = index
            .get(&prefab.identity)
            .map(|&index| self.reference(index));
        own.or_else(|| copies.find(|&copy| copy == prefab))
    }

    /// The entry with an asset name.
    #[inline]
    pub fn find(&self, name: &str) -> Option<PrefabRef> {
        let find = |name: &str| {
            self.listings
                .binary_search_by(|listing| listing.name.as_str().cmp(name))
                .ok()
        };
        if let Some(index) = find(name) {
            return Some(self.reference(index as u32));
        }
        let (scene, number) = split_copy(name)?;
        Some(self.reference(self.copy(find(scene)? as u32, number)?))
    }

    /// The place of an entry, if it is one of this pack's.
    #[inline]
    pub fn index_of(&self, prefab: PrefabRef) -> Option<u32> {
        if prefab.is_data() {
            return Some(self.equal_to(prefab)?.index);
        }
        let is_listed =
            (prefab.index as usize) < self.listings.len() || prefab.index < self.count();
        (prefab.pack == self.checksum && is_listed).then_some(prefab.index)
    }

    /// The asset name of an entry, if it is one of this pack's.
    #[inline]
    pub fn name_of(&self, prefab: PrefabRef) -> Option<&str> {
        Some(&self.listing(self.index_of(prefab)?).name)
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
        let Some((scene, number)) = split_copy(&old.name) else {
            return self.successor_of_original(old);
        };
        let scene = self.successor_of_original(&PrefabName {
            name: scene.to_owned(),
            ..old.clone()
        })?;
        Some(self.reference(self.copy(scene.index, number)?))
    }

    fn successor_of_original(&self, old: &PrefabName) -> Option<PrefabRef> {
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

    /// A scene and its layers, and theirs, in the order in which they load. A copy has copies of them.
    pub fn with_layers(&self, index: u32) -> Vec<u32> {
        let (index, copy) = self.original(index);
        let mut order = Vec::new();
        let mut pending = vec![index];
        let mut seen = foldhash::HashSet::default();
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                order.extend(copy.map_or(Some(next), |number| self.copy(next, number)));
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
        let index = self.original(index).0 as usize;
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
        let own = self.entries.get(index as usize);
        let slot = own.unwrap_or_else(|| &self.copies[index as usize - self.entries.len()].entry);
        let decoded = slot.get_or_init(|| {
            let name = &self.listing(index).name;
            self.decode_entry(index)
                .map_err(|error| Box::new(error.within(format_args!("`{name}`"))))
        });
        decoded.as_ref().map_err(|error| (**error).clone())
    }

    fn decode_entry(&self, index: u32) -> Result<Arc<Entry>, Error> {
        if let (original, Some(number)) = self.original(index) {
            return Ok(self.entry(original)?.copy(number).into());
        }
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
        if entry.row_count() == 0
            && !matches!(
                listing.kind,
                super::EntryKind::Scene | super::EntryKind::Mixin
            )
        {
            return Err(Error::damaged("a prefab has no root"));
        }
        Ok(Arc::new(entry))
    }
}
