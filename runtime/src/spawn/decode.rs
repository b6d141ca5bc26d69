//! Decodes a plan's columns: at once, or some of them ahead of the spawn and in parts.

use scenebake_core::assets::AssetLinks;
use scenebake_core::format::Fill;

use super::{Decoded, Plan};
use crate::{Error, Reader};

/// What a column cannot be decoded without.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Nothing,
    /// A world, which loads and makes them.
    Assets,
    /// The arguments and the late references of a spawn.
    Spawn,
}

/// How far a column is decoded.
#[derive(Clone, Copy, Default)]
pub(super) struct Bookmark {
    pub values: usize,
    bytes: usize,
    /// What has counted against the limit.
    expanded: u64,
}

impl Plan {
    pub(super) fn need_of(&self, column: usize) -> Need {
        let mut holes = self.entry.tables.columns[column].values.holes.iter();
        if holes.any(|hole| matches!(hole.fill, Fill::Parameter(_) | Fill::Late(_))) {
            Need::Spawn
        } else if self.types()[column].schema().0.has_assets() {
            Need::Assets
        } else {
            Need::Nothing
        }
    }

    /// Decodes every column that a stream has not, or takes it from those that were prepared.
    pub(crate) fn decode(
        &mut self,
        prepared: &mut Decoded,
        assets: &dyn AssetLinks,
    ) -> Result<(), Error> {
        for column in 0..self.buffers.columns.len() {
            if self.is_decoded_ahead(column) {
                continue;
            }
            let Some(mut ready) = prepared.take(self.provenance.source, column) else {
                self.decode_column(column, assets)?;
                continue;
            };
            if self.buffers.types[column].has_references() {
                let handles = self.handles();
                ready.map_handles(&mut |handle| {
                    handle
                        .placeholder_number()
                        .map_or(handle, |row| handles[row])
                });
            }
            self.buffers.columns[column] = ready;
        }
        Ok(())
    }

    pub(super) fn decode_column(
        &mut self,
        column: usize,
        assets: &dyn AssetLinks,
    ) -> Result<(), Error> {
        self.decode_part(column, Bookmark::default(), usize::MAX, assets)?;
        Ok(())
    }

    /// Decodes up to `count` more values, and says where to go on unless those were the last. No
    /// other column may be decoded in between.
    pub(super) fn decode_part(
        &mut self,
        column: usize,
        from: Bookmark,
        count: usize,
        assets: &dyn AssetLinks,
    ) -> Result<Option<Bookmark>, Error> {
        let entry = &*self.entry;
        let buffers = &mut self.buffers;
        let stream = &entry.tables.columns[column].values;
        let mut bytes = &stream.bytes;
        if !stream.holes.is_empty() {
            if from.values == 0 {
                buffers.filled.clear();
                buffers
                    .fills
                    .fill_holes(entry, stream, 0..bytes.len(), &mut buffers.filled)?;
            }
            bytes = &buffers.filled;
        }
        let mut links = buffers.fills.outside.add_to(entry.links(&buffers.handles));
        links.assets = assets;
        let mut reader = Reader::new(&bytes[from.bytes..], links);
        reader.expanded = from.expanded;

        let left = &entry.holders(column)[from.values..];
        let is_last = left.len() <= count;
        let mut outcome =
            buffers.columns[column].decode(&mut reader, &left[..left.len().min(count)]);
        if is_last && outcome.is_ok() {
            outcome = reader.finish();
        }
        if let Err(error) = outcome {
            let component = buffers.types[column].name;
            return Err(Error::from(error).within(format_args!(
                "`{}`, object {}, `{component}`",
                entry.name, reader.holder
            )));
        }
        Ok((!is_last).then(|| Bookmark {
            values: from.values + count,
            bytes: bytes.len() - reader.rest.len(),
            expanded: reader.expanded,
        }))
    }
}
