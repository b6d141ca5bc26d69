//! Decodes a plan's columns: at once, or some of them ahead of the spawn and in parts.

use scenebake_core::assets::AssetLinks;
use scenebake_core::format::Fill;

use super::{Decoded, Plan};
use crate::{Error, ReadError, Reader};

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
    run: usize,
    values: usize,
    bytes: usize,
    /// What has counted against the limit.
    expanded: u64,
}

impl Plan {
    /// Whether a column has its values. A stream decodes ahead all but those with late references.
    #[inline]
    pub fn is_decoded(&self, column: usize) -> bool {
        self.buffers.columns[column].places() == self.entry.holders(column).len()
    }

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
            if self.is_decoded(column) {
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
        let buffers = &mut *self.buffers;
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

        let values = &mut *buffers.columns[column];
        let holders = entry.holders(column);
        values.reserve(holders.len() - from.values);
        let end = holders.len().min(from.values.saturating_add(count));
        let mut next = from;
        let mut decode_runs = || {
            while next.values < end {
                let run = &entry.runs(column)[next.run];
                let part = next.values..run.values.end.min(end);
                next.values = part.end;
                let start = reader.rest;
                values.decode(&mut reader, &holders[part], run.is_constant)?;
                if next.values == run.values.end {
                    next.run += 1;
                } else if run.is_constant {
                    reader.rest = start;
                }
            }
            if end == holders.len() {
                reader.finish()?;
            }
            Ok::<_, ReadError>(())
        };
        let outcome = decode_runs();
        if let Err(error) = outcome {
            let component = buffers.types[column].name;
            return Err(Error::from(error).within(format_args!(
                "`{}`, object {}, `{component}`",
                entry.name, reader.holder
            )));
        }
        Ok((end < holders.len()).then(|| Bookmark {
            bytes: bytes.len() - reader.rest.len(),
            expanded: reader.expanded,
            ..next
        }))
    }
}
