//! Decides which of an entry's rows are stored in batches, and writes them so.

use std::ops::Range;

use foldhash::HashMap;

use super::rows::{DerivationWriter, distance};
use super::{Lane, NONE, RowWriter, StoredBatch, StoredRow, Tables};
use crate::format::v1::{Hole, Stream};
use crate::sorting;

/// Fewer rows than this stay loose, as the lanes of a batch would take more bytes than they do.
const SMALLEST_BATCH: usize = 64;

/// From so many rows on, an entry also has batches of rows that share no more than a layout. Those
/// take more bytes than loose rows do, and pay only where the entry does not fit a processor's cache.
const LARGE_ENTRY: usize = 16_384;

/// What decides the batch of a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowTraits {
    /// Its list of columns.
    pub layout: u32,
    /// A small number for the header that it shares with other instances' rows, or [`NONE`].
    pub shared_header: u32,
}

/// Rows are of one kind if they and their ancestors are alike, as one row of a prefab is in many instances.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    /// The kind of the parent, or [`NONE`].
    above: u32,
    traits: RowTraits,
    /// An engine keeps parents in other tables than the objects without children.
    has_children: bool,
}

/// What is known of a kind.
struct Tally {
    kind: Kind,
    depth: u32,
    count: usize,
}

/// The order in which an entry's rows are stored. A writer numbers headers, strings and seeds in
/// that order too, so that a load reads each of those tables from front to back.
#[derive(Default)]
pub struct RowOrder {
    /// The rows that are in no batch, in scene order.
    pub loose: Vec<(u32, RowTraits)>,
    /// They are sorted by depth, and then by their first rows.
    pub batches: Vec<RowBatch>,
}

/// The rows of a batch, in scene order.
pub struct RowBatch {
    /// How many there are.
    pub count: usize,
    depth: u32,
    layout: u32,
    rows: Lane,
    shared_headers: Lane,
}

impl RowBatch {
    /// The row at a place, with its traits.
    #[inline(always)]
    pub fn get(&self, place: usize) -> (u32, RowTraits) {
        let traits = RowTraits {
            layout: self.layout,
            shared_header: self.shared_headers.get(place),
        };
        (self.rows.get(place), traits)
    }

    /// Whether all its rows share one header.
    pub fn has_one_header(&self) -> bool {
        matches!(self.shared_headers, Lane::Steps { first, step: 0 } if first != NONE)
    }
}

/// Finds a [`RowOrder`].
#[derive(Default)]
pub struct RowSorter {
    /// By row.
    kinds: Vec<u32>,
    tallies: Vec<Tally>,
    numbers: HashMap<Kind, u32>,
    /// Whether there are too few rows for a batch. Each then counts as a kind of its own.
    is_small: bool,
}

impl RowSorter {
    /// One for so many rows, which are added in scene order.
    pub fn with_capacity(rows: usize) -> Self {
        Self {
            kinds: Vec::with_capacity(rows),
            is_small: rows < SMALLEST_BATCH,
            ..Self::default()
        }
    }

    /// Adds a row, whose parent may be [`NONE`]. Returns the number of its kind.
    #[inline]
    pub fn push(&mut self, parent: u32, traits: RowTraits, has_children: bool) -> u32 {
        let kind = Kind {
            above: self.kinds.get(parent as usize).copied().unwrap_or(NONE),
            traits,
            has_children,
        };
        let next = self.tallies.len() as u32;
        let number = if self.is_small {
            next
        } else {
            *self.numbers.entry(kind).or_insert(next)
        };
        if number == next {
            let depth = self
                .tallies
                .get(kind.above as usize)
                .map_or(0, |above| above.depth + 1);
            self.tallies.push(Tally {
                kind,
                depth,
                count: 0,
            });
        }
        self.tallies[number as usize].count += 1;
        self.kinds.push(number);
        number
    }

    /// Adds rows of the same kinds as some earlier ones.
    pub fn repeat(&mut self, rows: Range<usize>) {
        for &number in &self.kinds[rows.clone()] {
            self.tallies[number as usize].count += 1;
        }
        self.kinds.extend_from_within(rows);
    }

    /// Makes the batches, once all rows are there.
    pub fn finish(self) -> RowOrder {
        let mut order = RowOrder::default();
        let groups = if self.is_small {
            Vec::new()
        } else {
            self.groups_of_kinds()
        };
        // By group: its place among the batches.
        let mut places = vec![None; groups.len()];
        for (row, &kind) in (0..).zip(&self.kinds) {
            let Tally {
                kind: Kind { traits, .. },
                depth,
                ..
            } = self.tallies[kind as usize];
            let Some(&Some(number)) = groups.get(kind as usize) else {
                order.loose.push((row, traits));
                continue;
            };
            let place = *places[number].get_or_insert_with(|| {
                order.batches.push(RowBatch {
                    count: 0,
                    depth,
                    layout: traits.layout,
                    rows: Lane::EMPTY,
                    shared_headers: Lane::EMPTY,
                });
                order.batches.len() - 1
            });
            let batch = &mut order.batches[place];
            batch.rows.push(batch.count, row);
            batch.shared_headers.push(batch.count, traits.shared_header);
            batch.count += 1;
        }
        sorting::by_key(&mut order.batches, |batch| batch.depth);
        order
    }

    /// By kind: the number of the group that becomes its batch, unless its rows stay loose.
    fn groups_of_kinds(&self) -> Vec<Option<usize>> {
        // A kind has a group of its own, or shares that of its shape.
        let mut numbers = HashMap::default();
        let (mut sizes, mut groups) = (Vec::new(), Vec::with_capacity(self.tallies.len()));
        for (number, &Tally { kind, depth, count }) in self.tallies.iter().enumerate() {
            let is_alone = kind.traits.shared_header != NONE && count >= SMALLEST_BATCH;
            if !is_alone && self.kinds.len() < LARGE_ENTRY {
                groups.push(None);
                continue;
            }
            let key = (
                is_alone.then_some(number),
                depth,
                kind.traits.layout,
                kind.has_children,
            );
            let group = *numbers.entry(key).or_insert(sizes.len());
            sizes.resize(sizes.len().max(group + 1), 0);
            sizes[group] += count;
            groups.push(Some(group));
        }
        for group in &mut groups {
            group.take_if(|group| sizes[*group] < SMALLEST_BATCH);
        }
        groups
    }
}

impl Tables {
    /// Stores the rows, which `describe` gives in their order, each with the base and the seed of its GUID.
    /// The batches are left without their `constants`.
    pub fn set_rows(
        &mut self,
        order: &RowOrder,
        mut describe: impl FnMut(u32, RowTraits) -> (StoredRow, u32, u32),
    ) {
        self.row_count = order.loose.len() as u32;
        let (mut rows, mut derivations) = (RowWriter::default(), DerivationWriter::default());
        for &(row, traits) in &order.loose {
            let (stored, base, seed) = describe(row, traits);
            rows.push_at(row, stored);
            derivations.push_at(row, base, seed);
        }
        ((_, self.rows), self.derivations) = (rows.finish(), derivations.finish());

        for batch in &order.batches {
            let [
                mut parents,
                mut headers,
                mut instances,
                mut bases,
                mut seeds,
            ] = [Lane::EMPTY; 5];
            for place in 0..batch.count {
                let (row, traits) = batch.get(place);
                let (stored, base, seed) = describe(row, traits);
                parents.push(place, distance(row, stored.parent));
                headers.push(place, stored.header);
                instances.push(place, stored.instance.wrapping_add(1));
                bases.push(place, distance(row, base));
                seeds.push(place, seed);
            }
            self.row_count += batch.count as u32;
            self.batches.push(StoredBatch {
                count: batch.count as u32,
                rows: batch.rows.clone(),
                parents,
                headers,
                instances,
                bases,
                seeds,
                constants: Vec::new(),
            });
        }
    }
}

/// Appends the values of a batch to a column, and keeps only the first if they are all alike.
pub struct RunWriter {
    /// Where the first value starts: its byte, and its first hole.
    start: (usize, usize),
    /// Where it ends.
    first_end: Option<(usize, usize)>,
    count: usize,
}

impl RunWriter {
    /// One for the values that are written to a column from now on.
    pub fn new(column: &Stream) -> Self {
        Self {
            start: (column.bytes.0.len(), column.holes.len()),
            first_end: None,
            count: 0,
        }
    }

    /// Is told that a value has been written.
    pub fn count_value(&mut self, column: &Stream) {
        self.first_end
            .get_or_insert((column.bytes.0.len(), column.holes.len()));
        self.count += 1;
    }

    /// Returns whether they were all alike.
    pub fn finish(self, column: &mut Stream) -> bool {
        let (bytes_end, holes_end) = self.first_end.unwrap_or(self.start);
        let (bytes, holes) = (
            &column.bytes.0[self.start.0..],
            &column.holes[self.start.1..],
        );
        let (size, hole_count) = (bytes_end - self.start.0, holes_end - self.start.1);
        let follows = |(hole, next): (&Hole, &Hole)| {
            (next.offset as usize, next.ty, next.fill)
                == (hole.offset as usize + size, hole.ty, hole.fill)
        };
        // Each is like the one before it.
        let are_alike = bytes.len() == size * self.count
            && holes.len() == hole_count * self.count
            && bytes[size..] == bytes[..bytes.len() - size]
            && holes.iter().zip(&holes[hole_count..]).all(follows);
        if are_alike {
            column.bytes.0.truncate(bytes_end);
            column.holes.truncate(holes_end);
        }
        are_alike
    }
}
