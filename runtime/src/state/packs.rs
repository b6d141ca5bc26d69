//! The packs that a world spawns from.
//!
//! Invariants:
//! - No pack is there twice.
//! - A forward leads in one step to an entry of a pack that is there, or names nothing.

use foldhash::HashMap;
use scenebake_core::codec::PrefabName;

use crate::pack::{AssetId, Listed};
use crate::{Error, Pack, PrefabRef};

#[derive(Default)]
pub(crate) struct Packs {
    list: Vec<Pack>,
    /// By the checksum of each pack that a hot reload replaced: what its entries are now.
    forwards: HashMap<u64, Vec<PrefabRef>>,
}

impl Packs {
    pub fn all(&self) -> &[Pack] {
        &self.list
    }

    /// An entry in the pack that has it now.
    pub fn locate(&self, prefab: PrefabRef) -> Option<Listed<'_>> {
        self.locate_exactly(prefab).or_else(|| {
            let forward = self
                .forwards
                .get(&prefab.pack)?
                .get(prefab.index as usize)?;
            self.locate_exactly(*forward)
        })
    }

    fn locate_exactly(&self, prefab: PrefabRef) -> Option<Listed<'_>> {
        self.list
            .iter()
            .find_map(|pack| AssetId::Reference(prefab).find_in(pack))
    }

    /// What a reference, which may be into a replaced pack, means now.
    pub fn current(&self, prefab: PrefabRef) -> Option<PrefabRef> {
        self.locate(prefab).map(Listed::reference)
    }

    pub fn lasting_name(&self, prefab: PrefabRef) -> Option<PrefabName> {
        self.locate(prefab).map(Listed::lasting_name)
    }

    /// The one entry that the game means.
    pub fn resolve(&self, asset: AssetId<'_>) -> Result<Listed<'_>, Error> {
        if let AssetId::Reference(prefab) = asset {
            return self.locate(prefab).ok_or_else(|| asset.unknown());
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

    /// Adds a pack, unless it is there.
    pub fn add(&mut self, pack: &Pack) {
        if !self.list.contains(pack) {
            self.list.push(pack.clone());
        }
    }

    /// Puts `new` in the place of `old`. `successors` has what each old entry is now.
    pub(super) fn replace(&mut self, old: &Pack, new: &Pack, successors: Vec<PrefabRef>) {
        debug_assert_eq!(successors.len(), old.entries().len());
        debug_assert!(
            successors
                .iter()
                .all(|&next| next == PrefabRef::NONE || new.name_of(next).is_some())
        );
        let checksum = old.file().checksum();
        for forward in self.forwards.values_mut().flatten() {
            if forward.pack == checksum {
                *forward = successors[forward.index as usize];
            }
        }
        self.forwards.insert(checksum, successors);
        self.list.retain(|pack| pack != old && pack != new);
        self.list.push(new.clone());
    }
}
