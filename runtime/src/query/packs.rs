//! The packs of a world, and their entries.

use crate::{Error, Pack, PrefabRef, Spawnable, Stage, View};

impl<H: View> Stage<H> {
    /// The packs that were added.
    pub fn packs(&self) -> &[Pack] {
        self.ledger().packs.all()
    }

    /// A prefab or a scene as a reference that a component can hold.
    pub fn prefab_ref(&self, asset: impl Spawnable) -> Result<PrefabRef, Error> {
        Ok(self.ledger().packs.resolve(asset.asset())?.reference())
    }

    /// The asset name of a prefab or a scene.
    pub fn asset_name(&self, prefab: PrefabRef) -> Option<&str> {
        Some(self.ledger().packs.locate(prefab)?.name())
    }
}
