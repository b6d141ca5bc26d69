//! The packs that a world spawns from.
//!
//! Invariants:
//! - No pack is there twice.
//! - A retired pack is not in the list, and is the source of something in the world, or has data that is gone since.

use foldhash::{HashMap, HashSet};
use scenebake_core::codec::PrefabName;

use crate::pack::{AssetId, Listed};
use crate::{Error, Pack, PrefabRef};

/// What an entry is in the pack that a hot reload brings; `None` if that does not have it.
pub(crate) type Successor<'a> = &'a dyn Fn(PrefabRef) -> Option<PrefabRef>;

#[derive(Default)]
pub(crate) struct Packs {
    list: Vec<Pack>,
    /// Those of the list that a hot reload brought, which answer for the bakes before them.
    reloaded: Vec<Pack>,
    /// The entries that have gained, lost or changed their `id`, and so equal another reference now.
    renamed: HashMap<PrefabRef, PrefabRef>,
    /// Replaced packs with an entry that no later bake has. If it returns, they say what it was.
    retired: Vec<Pack>,
}

impl Packs {
    pub fn all(&self) -> &[Pack] {
        &self.list
    }

    /// An entry in the pack that has it now.
    pub fn locate(&self, prefab: PrefabRef) -> Option<Listed<'_>> {
        find_exactly(&self.list, prefab).or_else(|| {
            let prefab = self.renamed.get(&prefab).unwrap_or(&prefab);
            let inherited = |pack| Some(Pack::listed(pack, pack.file().equal_to(*prefab)?.index));
            self.reloaded.iter().find_map(inherited)
        })
    }

    /// The very entry that a scene or a spawn in the world follows.
    pub fn source(&self, source: PrefabRef) -> Option<Listed<'_>> {
        find_exactly(&self.list, source).or_else(|| find_exactly(&self.retired, source))
    }

    pub fn retired(&self) -> &[Pack] {
        &self.retired
    }

    /// What a reference, which may be into a replaced pack, means now.
    pub fn current(&self, prefab: PrefabRef) -> Option<PrefabRef> {
        self.locate(prefab).map(Listed::reference)
    }

    pub fn lasting_name(&self, prefab: PrefabRef) -> Option<PrefabName> {
        self.locate(prefab)
            .or_else(|| self.source(prefab))
            .map(Listed::lasting_name)
    }

    /// The one entry that the game means.
    pub fn resolve(&self, asset: AssetId<'_>) -> Result<Listed<'_>, Error> {
        if let AssetId::Reference(prefab) = asset {
            return self.locate(prefab).ok_or_else(|| asset.unknown());
        }
        if let AssetId::Copy(scene, number) = asset {
            let Listed { pack, index } = self.resolve(scene.id())?;
            return Ok(pack.listed(
                pack.file()
                    .copy(index, number)
                    .ok_or_else(|| asset.unknown())?,
            ));
        }
        let mut found = self.list.iter().filter_map(|pack| asset.find_in(pack));
        let first = found.next().ok_or_else(|| asset.unknown())?;
        if found.next().is_some() {
            return Err(Error::AmbiguousAsset(first.name().to_owned()));
        }
        Ok(first)
    }

    /// The entry that a saved name means: in the very same pack, or else in the one pack of that
    /// name that has it.
    pub fn recall(&self, name: &PrefabName) -> Option<PrefabRef> {
        let files = self.list.iter().map(Pack::file);
        if let Some(same) = files.clone().find(|file| file.checksum() == name.checksum) {
            return same.find(&name.name);
        }
        let namesakes = files.filter(|file| file.name() == name.pack);
        let mut found = namesakes.filter_map(|file| file.successor(name));
        let first = found.next()?;
        found.next().is_none().then_some(first)
    }

    /// Like [`recall`](Self::recall), for a source, which may be waiting for its document's return.
    pub fn recall_source(&self, name: &PrefabName) -> Option<Listed<'_>> {
        let waiting = || {
            let mut namesakes = self
                .retired
                .iter()
                .rev()
                .filter(|pack| pack.name() == name.pack);
            namesakes.find_map(|pack| pack.file().successor(name))
        };
        self.source(self.recall(name).or_else(waiting)?)
    }

    /// Whether a saved name means an entry.
    pub fn means(&self, name: &PrefabName, entry: PrefabRef) -> bool {
        self.recall_source(name)
            .is_some_and(|source| source.reference().place() == entry.place())
    }

    /// Adds a pack, unless it is there.
    pub fn add(&mut self, pack: &Pack) {
        if !self.list.contains(pack) {
            self.list.push(pack.clone());
        }
    }

    /// Puts `new` in the place of `old`. `sources` has the checksums of the packs that something
    /// still follows.
    pub(super) fn replace(
        &mut self,
        old: &Pack,
        new: &Pack,
        successor: Successor<'_>,
        sources: &HashSet<u64>,
    ) {
        for index in 0..old.file().count() {
            let was = old.file().reference(index);
            let Some(is) = successor(was).filter(|&is| is != was) else {
                continue;
            };
            for earlier in self.renamed.values_mut().filter(|earlier| **earlier == was) {
                *earlier = is;
            }
            self.renamed.insert(was, is);
        }
        self.renamed
            .retain(|&was, _| new.file().equal_to(was).is_none());

        for packs in [&mut self.list, &mut self.reloaded] {
            packs.retain(|pack| pack != old && pack != new);
            packs.push(new.clone());
        }
        self.retired.push(old.clone());
        // Any `DataRef` may still name data that is gone.
        let has_last_data = |pack: &Pack| {
            let mut entries = (0..pack.file().count()).map(|index| pack.file().reference(index));
            pack.name() != new.name()
                || entries.any(|entry| entry.is_data() && successor(entry).is_none())
        };
        self.retired.retain(|pack| {
            pack != new && (sources.contains(&pack.file().checksum()) || has_last_data(pack))
        });
    }
}

fn find_exactly(packs: &[Pack], prefab: PrefabRef) -> Option<Listed<'_>> {
    packs
        .iter()
        .find_map(|pack| AssetId::Reference(prefab).find_in(pack))
}
