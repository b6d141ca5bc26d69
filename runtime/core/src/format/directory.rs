//! What a pack says of its entries before any is decoded.

use twox_hash::XxHash3_64;

use super::{FileKind, compress, v1};
use crate::codec::{ReadLinks, encode};
use crate::schema::{Schema, Type};
use crate::{Error, Guid, PrefabRef, Reader, SceneValue, TypeIndex};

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
    /// The types that scenes set as resources.
    pub resources: Vec<TypeIndex>,
    /// The name and the version of each mod that it was baked with, in order.
    pub mods: Vec<(String, String)>,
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
    /// One value, which is stored as the one component of one object. Its type is the first of its listing's.
    Data,
    /// A prefab that can only be mixed in. It is stored without objects, as those may be incomplete.
    Mixin,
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

    /// The type of its value, if it is data.
    pub fn data_type(&self) -> Option<TypeIndex> {
        self.types
            .first()
            .copied()
            .filter(|_| self.kind == EntryKind::Data)
    }

    /// What a [`PrefabRef`] to it has in common with that of another bake. Only data has a `type_name`.
    pub fn identity(&self, pack: &str, type_name: Option<&str>) -> u64 {
        let seed = XxHash3_64::oneshot(pack.as_bytes()) ^ u64::from(self.is_scene());
        // The same `With` is the same prefab, wherever it stands.
        let identity = match self.id.filter(|_| self.kind != EntryKind::With) {
            Some(id) => XxHash3_64::oneshot_with_seed(seed, &id.0),
            None => XxHash3_64::oneshot_with_seed(seed, self.name.as_bytes()),
        };
        type_name.map_or(identity, |name| PrefabRef::typed_identity(identity, name))
    }

    /// Whether a name is that of a `With`, where it comes without a kind: from a save, or from a pack of
    /// version 1 or 2.
    pub fn is_inline(name: &str) -> bool {
        name.starts_with("With(") && name.contains(':')
    }

    /// How a `With` names its prefab. It has at most one other field, which may hold another `With`.
    pub(super) fn base_in(name: &str) -> Option<&str> {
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
    pub fn seal<'a>(mut self, blocks: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
        let rest = (
            std::mem::take(&mut self.resources),
            std::mem::take(&mut self.mods),
        );
        let mut bytes = encode(&v1::Directory::from(self));
        // Without any of these it ends here, as it does in earlier versions.
        if rest != Default::default() {
            bytes.extend(encode(&rest));
        }
        let directory = compress(&bytes);
        let mut all = vec![directory.as_slice()];
        for block in blocks {
            all.push(block);
        }
        FileKind::Pack.seal(super::FORMAT_VERSION, all.iter().copied())
    }

    /// The inverse of what [`seal`](Self::seal) compresses.
    pub(super) fn read(bytes: &[u8], version: u32) -> Result<Self, Error> {
        let reader = &mut Reader::new(bytes, ReadLinks::NONE);
        let mut directory = Self::from(v1::Directory::read(reader)?);
        if !reader.rest.is_empty() {
            (directory.resources, directory.mods) = SceneValue::read(reader)?;
        }
        reader.finish()?;
        for listing in directory.entries.iter_mut().filter(|_| version < 3) {
            if Listing::is_inline(&listing.name) {
                listing.kind = EntryKind::With;
            }
        }
        if !directory.is_consistent() {
            return Err(Error::damaged("the pack's directory is inconsistent"));
        }
        Ok(directory)
    }

    /// By entry.
    pub(super) fn identities(&self) -> Vec<u64> {
        let identity = |listing: &Listing| {
            let type_name = listing.data_type().map(|ty| self.schema.spell(ty));
            listing.identity(&self.name, type_name.as_deref())
        };
        self.entries.iter().map(identity).collect()
    }

    fn is_consistent(&mut self) -> bool {
        let is_closed = self.schema.is_closed();
        let is_named =
            |ty: &TypeIndex| matches!(self.schema.types.get(ty.0 as usize), Some(Type::Named(_)));
        is_closed
            && self.entries.is_sorted_by(|a, b| a.name < b.name)
            && self.components.iter().chain(&self.resources).all(is_named)
            && self.entries.iter().all(|listing| self.indices_fit(listing))
    }

    fn indices_fit(&self, listing: &Listing) -> bool {
        let is_entry = |&index: &u32| (index as usize) < self.entries.len();
        let is_scene = |index: &u32| is_entry(index) && self.entries[*index as usize].is_scene();
        let is_type = |ty: &TypeIndex| (ty.0 as usize) < self.schema.types.len();
        listing.prefabs.iter().all(is_entry)
            && (listing.kind != EntryKind::Data || !listing.types.is_empty())
            && listing.types.iter().all(is_type)
            && listing.layers.iter().all(is_scene)
    }
}
