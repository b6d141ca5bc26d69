//! An entry's rows in batches, and where each row's values are in the columns.

use std::ops::Range;
use std::sync::OnceLock;

use super::Tables;
use super::v3::{Lane, Rows, StoredBatch, linked};
use super::{Entry, Header};
use crate::index::Row;
use crate::{Error, Limits};

/// A part of a batch is about so long. See [`Batches::arrange`].
pub(super) const PART: usize = 128;

/// So many loose rows are worth sorting.
const FEW_ROWS: usize = 64;
/// The rows of a stretch, at least.
const SHORTEST_STRETCH: usize = 2048;

/// Rows that have one depth and one layout: a stored batch, a part of one, or a loose row.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// The numbers of its rows.
    pub rows: &'a [u32],
    /// How many rows like them come in later parts.
    pub later: usize,
    /// Which of the entry's layouts they have.
    pub layout: usize,
    /// The columns of that layout.
    pub columns: &'a [u32],
    /// For each of those, the index of the first row's value. Those of the other rows follow it.
    first_values: &'a [u32],
    entry: &'a Entry,
    /// The distances to the parents, and the headers. A loose row has none.
    lanes: Option<&'a [Lane; 2]>,
    /// The place of its first row in the lanes, and after `first_values`.
    offset: usize,
}

/// One row of a [`Batch`].
#[derive(Clone, Copy)]
pub struct BatchRow<'a> {
    /// The row.
    pub row: Row,
    /// Its parent.
    pub parent: Option<Row>,
    /// Its own fields.
    pub header: &'a Header,
}

/// Where the components of one row are in the columns.
#[derive(Clone, Copy)]
pub struct RowValues<'a> {
    columns: &'a [u32],
    first_values: &'a [u32],
    place: u32,
}

impl<'a> RowValues<'a> {
    /// The columns of the row's layout.
    #[inline]
    pub fn columns(&self) -> &'a [u32] {
        self.columns
    }

    /// Those of the row that comes so many places later in the same batch.
    #[inline]
    pub fn after(self, count: usize) -> Self {
        Self {
            place: self.place + count as u32,
            ..self
        }
    }

    /// The index of the component at a place in the row's layout.
    #[inline]
    pub fn index_at(&self, position: usize) -> usize {
        (self.first_values[position] + self.place) as usize
    }

    /// Each component's column and its index there, in the order of the row's layout.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = self.columns.iter().zip(self.first_values);
        pairs.map(|(&column, &first)| (column as usize, (first + self.place) as usize))
    }
}

/// Values that follow each other in a column.
#[derive(Clone, PartialEq)]
pub struct Run {
    /// Their indices.
    pub values: Range<usize>,
    /// Whether one value is stored for all of them.
    pub is_constant: bool,
}

/// What a column has, in the order in which it is stored.
#[derive(Default)]
struct Contents {
    holders: Vec<u32>,
    runs: Vec<Run>,
}

impl Contents {
    /// Returns the index of the first.
    fn add(&mut self, holders: &[u32], is_constant: bool) -> u32 {
        let start = self.holders.len();
        self.holders.extend_from_slice(holders);
        let end = self.holders.len();
        match self.runs.last_mut() {
            Some(last) if !last.is_constant && !is_constant => last.values.end = end,
            _ => self.runs.push(Run {
                values: start..end,
                is_constant,
            }),
        }
        start as u32
    }
}

/// A [`Batch`] by its places in the lists of [`Batches`].
#[derive(Clone, Copy)]
struct Span {
    /// Where the whole batch starts, and how many rows it has.
    start: u32,
    total: u32,
    /// The part of those.
    offset: u32,
    count: u32,
    layout: u32,
    first_values: u32,
    /// Past the last for a loose row.
    lanes: u32,
}

/// The batches of an entry. Each row is in one.
pub(super) struct Batches {
    /// The rows as they are stored: the loose ones, and then batch after batch.
    order: Vec<u32>,
    /// Those with parents come before those with their children.
    spans: Vec<Span>,
    first_values: Vec<u32>,
    lanes: Vec<[Lane; 2]>,
    columns: Vec<Contents>,
    /// By row: the `first_values` of its span, and its place in that.
    locations: OnceLock<Vec<(u32, u32)>>,
}

impl Batches {
    /// It takes the order out of `rows`.
    pub fn new(
        tables: &Tables,
        stored: Vec<StoredBatch>,
        rows: &mut Rows,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let order = std::mem::take(&mut rows.order);
        let layout_of =
            |row: u32| tables.headers[rows.objects[row as usize].header as usize].layout;
        let batched: usize = stored.iter().map(|batch| batch.count as usize).sum();
        let loose = order.len() - batched;
        let mut batches = Self {
            spans: Vec::with_capacity(loose + stored.len()),
            first_values: Vec::with_capacity(loose),
            columns: tables.columns.iter().map(|_| Contents::default()).collect(),
            lanes: Vec::new(),
            locations: OnceLock::new(),
            order,
        };

        // Each value takes a byte at least, stored or once it is written out. That bounds the lists.
        let stored_bytes = tables
            .columns
            .iter()
            .map(|column| column.values.bytes.len());
        let mut room_for_stored = stored_bytes.sum::<usize>() as u64;
        let mut room_for_all = limits.decompressed_size.min(u32::MAX.into());
        let sizes = stored
            .iter()
            .map(|batch| (batch.count, Some(&batch.constants)));
        let mut start = 0;
        for (count, constants) in std::iter::repeat_n((1, None), loose).chain(sizes) {
            let holders = &batches.order[start as usize..][..count as usize];
            let layout = layout_of(holders[0]);
            let columns = &tables.layouts[layout as usize];
            if constants.is_some_and(|constants| constants.len() != columns.len()) {
                return Err(Error::damaged("a batch disagrees with its layout"));
            }
            batches.spans.push(Span {
                start,
                total: count,
                offset: 0,
                count,
                layout,
                first_values: batches.first_values.len() as u32,
                lanes: batches.spans.len().wrapping_sub(loose) as u32,
            });
            for (position, &column) in columns.iter().enumerate() {
                let is_constant = constants.is_some_and(|constants| constants[position]);
                room_for_stored = room_for_stored
                    .checked_sub(if is_constant { 1 } else { count.into() })
                    .ok_or_else(|| Error::damaged("a column has too few values"))?;
                room_for_all = room_for_all
                    .checked_sub(count.into())
                    .ok_or_else(|| Error::limit("decompressed_size", limits.decompressed_size))?;
                let first = batches.columns[column as usize].add(holders, is_constant);
                batches.first_values.push(first);
            }
            start += count;
        }

        let lanes = stored
            .into_iter()
            .map(|batch| [batch.parents, batch.headers]);
        batches.lanes = lanes.collect();
        batches.arrange(loose, rows);
        Ok(batches)
    }

    /// Puts the spans into the order in which a world makes them: stretch after stretch of rows, so that
    /// what it keeps by row is still in the cache when the next batch needs it, and by depth within each.
    /// A parent is in its child's stretch, or in an earlier one.
    fn arrange(&mut self, loose: usize, rows: &Rows) {
        // A few loose rows stay in scene order, and batches alone are stored by depth.
        let is_by_depth = loose == 0 || (loose < FEW_ROWS && self.lanes.is_empty());
        let stretch = SHORTEST_STRETCH.max(self.lanes.len() * PART);
        if is_by_depth && self.order.len() <= stretch {
            return;
        }
        self.cut_batches(loose, stretch);
        let mut places = (0..self.spans.len() as u32).collect();
        if !is_by_depth {
            self.sort_by_depth(&mut places, rows);
        }
        let stretches: Vec<_> = self
            .spans
            .iter()
            .map(|span| self.rows_of(span)[0] / stretch as u32)
            .collect();
        sort_by_counting(&mut places, &stretches);
        self.spans = places
            .iter()
            .map(|&place| self.spans[place as usize])
            .collect();
    }

    #[inline]
    fn rows_of(&self, span: &Span) -> &[u32] {
        &self.order[(span.start + span.offset) as usize..][..span.count as usize]
    }

    /// Within a depth, loose rows that are alike follow each other, so that a world can take them
    /// together.
    fn sort_by_depth(&self, places: &mut Vec<u32>, rows: &Rows) {
        let depths = rows.depths();
        let order = &self.order;
        let (mut kinds, mut depths_of_spans) = (Vec::new(), Vec::new());
        for span in &self.spans {
            let row = order[span.start as usize] as usize;
            // An object's first child is mostly the next row.
            let next = rows.objects.get(row + 1);
            let is_parent = next.is_some_and(|next| next.parent == Some(Row::at(row)));
            kinds.push(span.layout * 2 + u32::from(is_parent));
            depths_of_spans.push(depths[row]);
        }
        sort_by_counting(places, &kinds);
        sort_by_counting(places, &depths_of_spans);
    }

    /// Cuts each stored batch into its part of each stretch.
    fn cut_batches(&mut self, loose: usize, stretch: usize) {
        for span in self.spans.split_off(loose) {
            let mut offset = 0;
            let rows = &self.order[span.start as usize..][..span.count as usize];
            while let Some(&first) = rows.get(offset) {
                let end = (first as usize / stretch + 1) * stretch;
                let count = 1 + rows[offset + 1..].partition_point(|&row| (row as usize) < end);
                self.spans.push(Span {
                    offset: offset as u32,
                    count: count as u32,
                    ..span
                });
                offset += count;
            }
        }
    }

    pub fn order(&self) -> &[u32] {
        &self.order
    }

    #[inline]
    pub fn iter<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = Batch<'a>> {
        self.spans.iter().map(|span| {
            let columns = &entry.tables.layouts[span.layout as usize];
            Batch {
                rows: self.rows_of(span),
                later: (span.total - span.offset - span.count) as usize,
                offset: span.offset as usize,
                layout: span.layout as usize,
                columns,
                first_values: &self.first_values[span.first_values as usize..],
                entry,
                lanes: self.lanes.get(span.lanes as usize),
            }
        })
    }

    #[inline]
    pub fn holders(&self, column: usize) -> &[u32] {
        &self.columns[column].holders
    }

    #[inline]
    pub fn runs(&self, column: usize) -> &[Run] {
        &self.columns[column].runs
    }

    /// What finds a row's values, if it is given the row's layout.
    #[inline]
    pub fn locator<'a>(&'a self) -> impl Fn(Row, &'a [u32]) -> RowValues<'a> {
        let locations = &self.locations.get_or_init(|| self.locate_rows())[..];
        let all = &self.first_values[..];
        move |row, columns| {
            let (first_values, place) = locations[row.place()];
            RowValues {
                columns,
                first_values: &all[first_values as usize..],
                place,
            }
        }
    }

    fn locate_rows(&self) -> Vec<(u32, u32)> {
        let mut locations = vec![(0, 0); self.order.len()];
        for span in &self.spans {
            for (place, &row) in (span.offset..).zip(self.rows_of(span)) {
                locations[row as usize] = (span.first_values, place);
            }
        }
        locations
    }
}

/// Sorts places stably by their keys, which are small. A save has a span for each row, and comparing
/// those would take as long as making its objects.
fn sort_by_counting(places: &mut Vec<u32>, keys: &[u32]) {
    let mut starts = vec![0_u32; keys.iter().max().map_or(0, |&most| most as usize + 1)];
    for &key in keys {
        starts[key as usize] += 1;
    }
    let mut total = 0;
    for start in &mut starts {
        total += std::mem::replace(start, total);
    }
    for place in std::mem::replace(places, vec![0; keys.len()]) {
        let start = &mut starts[keys[place as usize] as usize];
        places[*start as usize] = place;
        *start += 1;
    }
}

impl<'a> Batch<'a> {
    /// The row at a place. This reads the batch's own lanes, which is quicker than asking the entry.
    #[inline(always)]
    pub fn row_at(&self, place: usize) -> BatchRow<'a> {
        let row = Row::new(self.rows[place]);
        let Some([parents, headers]) = self.lanes else {
            return self.entry.row(row);
        };
        BatchRow {
            row,
            parent: linked(row.get(), parents.get(self.offset + place)).map(Row::new),
            header: self
                .entry
                .header_numbered(row, headers.get(self.offset + place) as usize),
        }
    }

    /// Where the components of the row at a place are.
    #[inline]
    pub fn values_at(&self, place: usize) -> RowValues<'a> {
        RowValues {
            columns: self.columns,
            first_values: self.first_values,
            place: (self.offset + place) as u32,
        }
    }
}
