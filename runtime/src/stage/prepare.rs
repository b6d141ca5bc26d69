//! Decoding ahead of the spawn, on any thread.

use super::ledger::Origin;
use super::plan::Scratch;
use super::{Arguments, AssetId, Spawnable};
use crate::column::Column;
use crate::{Error, Pack, PrefabRef};
use scenebake_core::format::Fill;

/// Columns whose references are still placeholders: each with its entry and its number there.
#[derive(Default)]
pub struct Decoded(Vec<(PrefabRef, usize, Box<dyn Column>)>);

impl Decoded {
    pub(crate) fn take(
        &mut self,
        source: Option<PrefabRef>,
        column: usize,
    ) -> Option<Box<dyn Column>> {
        let found = self
            .0
            .iter()
            .position(|ready| Some(ready.0) == source && ready.1 == column)?;
        Some(self.0.swap_remove(found).2)
    }
}

/// A prefab or a scene whose components are decoded, so that a spawn only has to insert them.
pub struct Prepared<S> {
    asset: S,
    decoded: Decoded,
}

impl Pack {
    /// Does the part of a spawn that needs no world: decompressing and decoding an entry and its layers.
    ///
    /// Call it on another thread, and pass the result to `spawn`, `load_scene` or `change_scene`. The components of a
    /// type that has an argument or a late reference in the entry are decoded by the spawn itself.
    pub fn prepare<S: Spawnable>(&self, asset: S) -> Result<Prepared<S>, Error> {
        let index = asset
            .asset()
            .find_in(self)
            .ok_or_else(|| asset.asset().unknown())?;
        let mut decoded = Decoded::default();
        for index in self.with_layers(index) {
            let mut plan = Scratch::default().plan_of(self, index, Origin::default(), 0)?;
            for column in 0..plan.types().len() {
                if plan.entry.tables.columns[column]
                    .values
                    .holes
                    .iter()
                    .all(|hole| matches!(hole.fill, Fill::List(_)))
                {
                    plan.decode_column(column)?;
                    let empty = (plan.types()[column].new_column)();
                    decoded.0.push((
                        self.reference(index),
                        column,
                        std::mem::replace(&mut plan.buffers.columns[column], empty),
                    ));
                }
            }
        }
        Ok(Prepared { asset, decoded })
    }
}

impl<S: Spawnable> Spawnable for Prepared<S> {
    type Objects = S::Objects;

    fn asset(&self) -> AssetId<'_> {
        self.asset.asset()
    }

    fn arguments(&self, arguments: &mut Arguments<'_>) -> Result<(), Error> {
        self.asset.arguments(arguments)
    }

    fn take_decoded(&mut self) -> Decoded {
        std::mem::take(&mut self.decoded)
    }
}
