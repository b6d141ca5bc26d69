//! Decoding ahead of the spawn, on any thread.

use scenebake_core::assets::NoAssets;

use super::decode::Need;
use super::{Arguments, Plan, Spawnable};
use crate::column::Column;
use crate::pack::{AssetId, Listed};
use crate::state::{Provenance, Scratch};
use crate::{Error, Pack, PrefabRef};

/// Columns whose references are still placeholders.
#[derive(Default)]
pub struct Decoded {
    columns: Vec<DecodedColumn>,
}

struct DecodedColumn {
    entry: PrefabRef,
    /// Its number in the entry.
    column: usize,
    values: Box<dyn Column>,
}

impl Decoded {
    pub(super) fn take(
        &mut self,
        source: Option<PrefabRef>,
        column: usize,
    ) -> Option<Box<dyn Column>> {
        let found = self.columns.iter().position(|ready| {
            Some(ready.entry.place()) == source.map(PrefabRef::place) && ready.column == column
        })?;
        Some(self.columns.swap_remove(found).values)
    }

    /// Decodes those of an entry's columns that need nothing of a spawn.
    fn add(&mut self, listed: Listed<'_>) -> Result<(), Error> {
        let mut plan = Plan::of_listed(&mut Scratch::default(), listed, Provenance::default(), 0)?;
        for column in 0..plan.types().len() {
            if plan.need_of(column) != Need::Nothing {
                continue;
            }
            plan.decode_column(column, &NoAssets)?;
            let empty = plan.types()[column].new_column();
            self.columns.push(DecodedColumn {
                entry: listed.reference(),
                column,
                values: std::mem::replace(&mut plan.buffers.columns[column], empty),
            });
        }
        Ok(())
    }
}

/// A prefab or a scene whose components are decoded, so that a spawn only has to insert them.
pub struct Prepared<S> {
    asset: S,
    decoded: Decoded,
}

impl Pack {
    /// Does the part of a spawn that needs no world: decompressing and decoding an entry and its
    /// layers.
    ///
    /// Call it on another thread, and pass the result to `spawn`, `load_scene` or `change_scene`.
    /// The components of a type that has an asset's handle, or an argument or a late reference in
    /// the entry, are decoded by the spawn itself. So are all, if the pack has reflected types and
    /// no world has added it yet.
    pub fn prepare<S: Spawnable>(&self, asset: S) -> Result<Prepared<S>, Error> {
        let id = asset.asset();
        let listed = id.find_in(self).ok_or_else(|| id.unknown())?;
        let mut decoded = Decoded::default();
        if !self.file().schema().has_reflected() {
            self.bind(&|_| None)?;
        }
        for index in self.file().with_layers(listed.index) {
            let listed = self.listed(index);
            listed.entry()?;
            if self.is_bound() {
                decoded.add(listed)?;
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

    fn first_argument(&self) -> Option<&str> {
        self.asset.first_argument()
    }

    fn take_decoded(&mut self) -> Decoded {
        std::mem::take(&mut self.decoded)
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        Prepared {
            asset: self.asset.into_owned(),
            decoded: self.decoded,
        }
    }
}
