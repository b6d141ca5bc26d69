//! Decides which of an entry's rows are stored in batches, and writes them so.

use foldhash::HashMap;

use super::rows::{DerivationWriter, distance};
use super::{Lane, NONE, RowWriter, StoredBatch, StoredRow, Tables};
use crate::format::v1::{Hole, Stream};

/// Fewer rows than this stay loose, as the lanes of a batch would take more bytes than they do.
const SMALLEST_BATCH: usize = 64;

/// From so many rows on, an entry also has batches of rows that share no more than a layout. Those
/// take more bytes than loose rows do, and pay only where the entry does not fit a processor's cache.
const LARGE_ENTRY: usize = 16_384;

/// What decides the batch of a row.
#[derive(Clone, Copy)]
pub struct RowTraits {
    /// An earlier row, or [`NONE`].
    pub parent: u32,
    /// Its list of columns.
    pub layout: u32,
    /// A small number for the header that it shares with other instances' rows, or [`NONE`].
    pub shared_header: u32,
}

/// The order in which an entry's rows are stored. A writer numbers headers, strings and seeds in
/// that order too, so that a load reads each of those tables from front to back.
pub struct RowOrder {
    /// The rows that are in no batch, in scene order.
    pub loose: Vec<u32>,
    /// The rows of each batch. The batches are sorted by depth, and then by their first rows.
    pub batches: Vec<Vec<u32>>,
}

impl RowOrder {
    /// `rows` is in scene order.
    pub fn of(rows: &[RowTraits]) -> Self {
        let batches = if rows.len() < SMALLEST_BATCH {
            Vec::new()
        } else {
            find_batches(rows)
        };
        let mut is_loose = vec![true; rows.len()];
        for &row in batches.iter().flatten() {
            is_loose[row as usize] = false;
        }
        let loose = (0..rows.len() as u32).filter(|&row| is_loose[row as usize]);
        Self {
            loose: loose.collect(),
            batches,
        }
    }

    /// All rows.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let in_batches = self.batches.iter().flatten();
        self.loose.iter().chain(in_batches).copied()
    }
}

fn find_batches(rows: &[RowTraits]) -> Vec<Vec<u32>> {
    let mut has_children = vec![false; rows.len()];
    for traits in rows.iter().filter(|traits| traits.parent != NONE) {
        has_children[traits.parent as usize] = true;
    }
    // An engine keeps parents in other tables than the objects without children.
    let shape = |row: usize| (rows[row].layout, has_children[row]);

    // Rows are of one kind if they and their ancestors are alike, as one row of a prefab is in many
    // instances.
    let mut depths = vec![0u32; rows.len()];
    let mut kinds = vec![0u32; rows.len()];
    let mut numbers = HashMap::default();
    let mut counts = Vec::new();
    for (row, traits) in rows.iter().enumerate() {
        let above = kinds.get(traits.parent as usize).copied();
        depths[row] = above.map_or(0, |_| depths[traits.parent as usize] + 1);
        let known = numbers.entry((above, traits.shared_header, shape(row)));
        kinds[row] = *known.or_insert_with(|| {
            counts.push(0);
            counts.len() as u32 - 1
        });
        counts[kinds[row] as usize] += 1;
    }

    let mut by_kind = vec![Vec::new(); counts.len()];
    let mut by_shape = HashMap::<_, Vec<u32>>::default();
    for (row, traits) in rows.iter().enumerate() {
        let kind = kinds[row] as usize;
        if traits.shared_header != NONE && counts[kind] >= SMALLEST_BATCH {
            by_kind[kind].push(row as u32);
        } else if rows.len() >= LARGE_ENTRY {
            by_shape
                .entry((depths[row], shape(row)))
                .or_default()
                .push(row as u32);
        }
    }
    let mut batches = by_kind;
    batches.extend(by_shape.into_values());
    batches.retain(|batch| batch.len() >= SMALLEST_BATCH);
    batches.sort_unstable_by_key(|batch| (depths[batch[0] as usize], batch[0]));
    batches
}

impl Tables {
    /// Stores the rows, and the base and the seed of each one's GUID, which are all in `order`.
    /// `constants` has those of each batch.
    pub fn set_rows(
        &mut self,
        order: &RowOrder,
        mut rows: &[StoredRow],
        mut derivations: &[(u32, u32)],
        constants: Vec<Vec<bool>>,
    ) {
        self.row_count = rows.len() as u32;
        let mut take = |count| {
            let both = rows.split_off(..count).zip(derivations.split_off(..count));
            both.expect("each row is there")
        };

        let (loose_rows, loose_derivations) = take(order.loose.len());
        let mut row_writer = RowWriter::default();
        let mut derivation_writer = DerivationWriter::default();
        for (place, &row) in order.loose.iter().enumerate() {
            let (base, seed) = loose_derivations[place];
            row_writer.push_at(row, loose_rows[place]);
            derivation_writer.push_at(row, base, seed);
        }
        (_, self.rows) = row_writer.finish();
        self.derivations = derivation_writer.finish();

        for (batch, constants) in order.batches.iter().zip(constants) {
            let (rows, derivations) = take(batch.len());
            let lane =
                |number: &dyn Fn(usize) -> u32| Lane::of((0..batch.len()).map(number).collect());
            self.batches.push(StoredBatch {
                count: batch.len() as u32,
                rows: lane(&|place| batch[place]),
                parents: lane(&|place| distance(batch[place], rows[place].parent)),
                looks: lane(&|place| rows[place].look),
                instances: lane(&|place| rows[place].instance.wrapping_add(1)),
                bases: lane(&|place| distance(batch[place], derivations[place].0)),
                seeds: lane(&|place| derivations[place].1),
                constants,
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
