//! Decodes a plan's columns: at once, or some of them ahead of the spawn and in parts.

use scenebake_core::assets::AssetLinks;
use scenebake_core::codec::Rolls;
use scenebake_core::format::{Entry, Fill};
use scenebake_core::index::Row;
use scenebake_core::value::skip;

use super::{Decoded, Plan};
use crate::column::Column;
use crate::registry::Registration;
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
        let mut needed = None;
        for column in 0..self.buffers.columns.len() {
            if self.is_decoded(column) {
                continue;
            }
            let Some(mut ready) = prepared.take(self.provenance.source, column) else {
                if self.is_all_new() {
                    self.decode_column(column, assets)?;
                } else {
                    let is_needed = needed.get_or_insert_with(|| self.needed_columns())[column];
                    self.decode_some(column, is_needed, assets)?;
                }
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

    /// By column: whether a row that is new or compared has it.
    fn needed_columns(&self) -> Vec<bool> {
        let tables = &self.entry.tables;
        let mut is_used = vec![false; tables.layouts.len()];
        for row in self.rows().filter(|row| self.rolls_of(row.get()).is_some()) {
            is_used[self.entry.layout_number(row)] = true;
        }
        let mut needed = vec![false; tables.columns.len()];
        for (layout, _) in tables
            .layouts
            .iter()
            .zip(is_used)
            .filter(|&(_, is_used)| is_used)
        {
            for &column in layout {
                needed[column as usize] = true;
            }
        }
        needed
    }

    /// Decodes the values of the rows that are new or compared, and leaves gaps for the others.
    fn decode_some(
        &mut self,
        column: usize,
        is_needed: bool,
        assets: &dyn AssetLinks,
    ) -> Result<(), Error> {
        let entry = self.entry.clone();
        let holders = entry.holders(column);
        let last = is_needed
            .then(|| {
                holders
                    .iter()
                    .rposition(|&row| self.rolls_of(row).is_some())
            })
            .flatten();
        let end = last.map_or(0, |last| last + 1);
        let mut values = std::mem::replace(
            &mut self.buffers.columns[column],
            self.buffers.types[column].new_column(),
        );
        if end > 0 {
            let bytes = self
                .fills()
                .filled(&entry, &entry.tables.columns[column].values)?;
            let mut links = self.fills().outside.add_to(entry.links(self.handles()));
            links.assets = assets;
            let mut reader = Reader::new(&bytes, links);
            reader.allocated = self.memory;
            let outcome = self.decode_runs(column, end, &mut reader, &mut *values);
            outcome.map_err(|error| failure(&entry, self.types()[column], &reader, error))?;
            (self.has_rolled, self.memory) =
                (self.has_rolled | reader.has_rolled, reader.allocated);
        }
        // No host is shown the columns of a plan that makes nothing.
        if self.has_new_rows() {
            values.pad(holders.len());
        }
        self.buffers.columns[column] = values;
        Ok(())
    }

    /// What the rolled defaults of a row give; `None` if its values are not needed.
    #[inline]
    fn rolls_of(&self, row: u32) -> Option<Rolls> {
        if self.is_new(Row::new(row)) {
            return Some(Rolls::Fresh);
        }
        (self.is_compared.get(row as usize) != Some(&false)).then_some(self.rolls)
    }

    /// Decodes the needed ones of a column's first `end` values.
    fn decode_runs(
        &self,
        column: usize,
        end: usize,
        reader: &mut Reader<'_>,
        values: &mut dyn Column,
    ) -> Result<(), ReadError> {
        let entry = &*self.entry;
        let ty = entry.column_type(column as u32);
        for run in entry
            .runs(column)
            .iter()
            .take_while(|run| run.values.start < end)
        {
            let start = reader.rest;
            let holders = &entry.holders(column)[run.values.start..run.values.end.min(end)];
            for alike in holders.chunk_by(|&a, &b| self.rolls_of(a) == self.rolls_of(b)) {
                if run.is_constant {
                    reader.rest = start;
                }
                if let Some(rolls) = self.rolls_of(alike[0]) {
                    reader.rolls = rolls;
                    values.decode(reader, alike, run.is_constant)?;
                    continue;
                }
                let stored = if run.is_constant { &alike[..1] } else { alike };
                reader.read_run(stored, false, |reader| {
                    skip(&entry.schema, ty, reader, &mut |_, _| {})
                })?;
                values.pad(values.places() + alike.len());
            }
        }
        if end == entry.holders(column).len() {
            reader.finish()?;
        }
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
        (reader.expanded, reader.allocated) = (from.expanded, self.memory);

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
            return Err(failure(entry, buffers.types[column], &reader, error));
        }
        self.memory = reader.allocated;
        Ok((end < holders.len()).then(|| Bookmark {
            bytes: bytes.len() - reader.rest.len(),
            expanded: reader.expanded,
            ..next
        }))
    }
}

fn failure(
    entry: &Entry,
    component: &Registration,
    reader: &Reader<'_>,
    error: ReadError,
) -> Error {
    let (name, row, component) = (&entry.name, reader.holder, component.name);
    Error::from(error).within(format_args!("`{name}`, object {row}, `{component}`"))
}
