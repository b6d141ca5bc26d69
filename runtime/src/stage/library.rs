//! The packs that a world spawns from.

use foldhash::HashMap;

use super::{AssetId, Host, Spawnable, Stage, View};
use crate::{Error, Pack, PrefabRef};
use scenebake_core::codec::PrefabName;

#[derive(Default)]
pub(crate) struct Library {
    pub packs: Vec<Pack>,
    /// For each pack that a hot reload replaced, what its entries are now.
    forwards: HashMap<u64, Vec<PrefabRef>>,
}

impl Library {
    /// The pack that has an entry now, and the entry's index there.
    pub fn locate(&self, prefab: PrefabRef) -> Option<(&Pack, u32)> {
        let current = |prefab: PrefabRef| {
            Some((
                self.packs
                    .iter()
                    .find(|pack| pack.name_of(prefab).is_some())?,
                prefab.index,
            ))
        };
        current(prefab).or_else(|| {
            current(
                *self
                    .forwards
                    .get(&prefab.pack)?
                    .get(prefab.index as usize)?,
            )
        })
    }

    pub fn current(&self, prefab: PrefabRef) -> Option<PrefabRef> {
        self.locate(prefab)
            .map(|(pack, index)| pack.reference(index))
    }

    pub fn lasting_name(&self, prefab: PrefabRef) -> Option<PrefabName> {
        self.locate(prefab)
            .map(|(pack, index)| pack.lasting_name(index))
    }

    pub fn resolve(&self, asset: AssetId<'_>) -> Result<(&Pack, u32), Error> {
        let mut found = self
            .packs
            .iter()
            .filter_map(|pack| Some((pack, asset.find_in(pack)?)));
        match (asset, found.next(), found.next()) {
            (AssetId::Reference(prefab), ..) => self.locate(prefab).ok_or_else(|| asset.unknown()),
            (_, Some(only), None) => Ok(only),
            (_, Some((pack, index)), Some(_)) => {
                Err(Error::AmbiguousAsset(pack.listing(index).name.clone()))
            }
            (_, None, _) => Err(asset.unknown()),
        }
    }

    /// The entry that a saved name means: in the very same pack, or else in the one pack of that name that has it.
    pub fn recall(&self, name: &PrefabName) -> Option<PrefabRef> {
        if let Some(same) = self
            .packs
            .iter()
            .find(|pack| pack.checksum() == name.checksum)
        {
            return same.find(&name.name);
        }
        let mut found = self
            .packs
            .iter()
            .filter(|pack| pack.name() == name.pack)
            .filter_map(|pack| pack.successor(name));
        found.next().filter(|_| found.next().is_none())
    }

    /// Puts `new` in the place of `old`. `successors` has what each old entry is now.
    pub fn replace(&mut self, old: &Pack, new: &Pack, successors: Vec<PrefabRef>) {
        for forward in self
            .forwards
            .values_mut()
            .flatten()
            .filter(|forward| forward.pack == old.checksum())
        {
            *forward = successors[forward.index as usize];
        }
        self.forwards.insert(old.checksum(), successors);
        self.packs.retain(|pack| pack != old && pack != new);
        self.packs.push(new.clone());
    }
}

impl<H: View> Stage<H> {
    /// The packs that were added.
    pub fn packs(&self) -> &[Pack] {
        &self.host.ledger().library.packs
    }

    /// A prefab or a scene as a reference that a component can hold.
    pub fn prefab_ref(&self, asset: impl Spawnable) -> Result<PrefabRef, Error> {
        self.host
            .ledger()
            .library
            .resolve(asset.asset())
            .map(|(pack, index)| pack.reference(index))
    }

    /// The asset name of a prefab or a scene.
    pub fn asset_name(&self, prefab: PrefabRef) -> Option<&str> {
        self.host
            .ledger()
            .library
            .locate(prefab)
            .map(|(pack, index)| pack.listing(index).name.as_str())
    }
}

impl<H: Host> Stage<H> {
    /// Makes a pack's prefabs and scenes available. Adding it again does nothing.
    ///
    /// # Errors
    /// [`Error::TypeMismatch`] if it was baked for other definitions of a component.
    pub fn add_pack(&mut self, pack: &Pack) -> Result<(), Error> {
        pack.bindings()?;
        if !self.packs().contains(pack) {
            self.host.ledger_mut().library.packs.push(pack.clone());
        }
        Ok(())
    }
}
