//! The packs of a world, and their entries.

use crate::{Pack, PrefabRef, Stage, View};

impl<H: View> Stage<H> {
    /// The packs that were added.
    pub fn packs(&self) -> &[Pack] {
        self.ledger().packs.all()
    }

    /// The asset name of a prefab or a scene.
    pub fn asset_name(&self, prefab: PrefabRef) -> Option<&str> {
        Some(self.ledger().packs.locate(prefab)?.name())
    }
}
