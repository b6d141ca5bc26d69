//! What lets the path and name rules search a fragment.

use std::cmp::Ordering;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use foldhash::HashMap;
use scenebake_core::glam::DVec3;
use scenebake_core::index::Row;
use scenebake_core::rules::{Hierarchy, Scope, Visitor};
use scenebake_core::transform::Pose;

use super::fragment::Fragment;

/// What searches need. Each part is made for the first that does, so the objects must have their
/// headers by then.
///
/// It borrows nothing, as a cell that did would keep the fragment from being covariant.
#[derive(Default)]
pub struct SearchCache {
    index: OnceLock<SearchIndex>,
    /// By row, in the world.
    positions: OnceLock<Vec<DVec3>>,
}

struct SearchIndex {
    /// By the hash of each name: its number.
    numbers: HashMap<u128, u32>,
    /// The rows of each name, in order, one name after the other.
    named: Vec<Row>,
    /// By number: where its rows start in `named`. One more has the end of all.
    starts: Vec<u32>,
    rows: Vec<IndexedRow>,
}

struct IndexedRow {
    depth: u32,
    /// The innermost part that it is in.
    part: Option<Row>,
    is_instantiator: bool,
}

impl SearchIndex {
    fn of(tree: &Fragment<'_>) -> Self {
        let mut numbers = HashMap::default();
        numbers.reserve(tree.objects.stored_count());
        let (mut names, mut starts) = (Vec::with_capacity(tree.objects.len()), Vec::new());
        let mut rows = Vec::<IndexedRow>::with_capacity(tree.objects.len());
        for row in tree.rows() {
            let object = tree.object(row);
            let number = *numbers
                .entry(hash_of(object.header.name))
                .or_insert_with(|| {
                    starts.push(0);
                    starts.len() as u32 - 1
                });
            starts[number as usize] += 1;
            names.push(number);

            let mut indexed = IndexedRow {
                depth: 0,
                part: None,
                is_instantiator: false,
            };
            if let Some(parent) = object.parent {
                let parent = &rows[parent.place()];
                indexed.depth = parent.depth + 1;
                indexed.part = parent.part;
            }
            if object.header.part {
                indexed.part = Some(row);
            }
            rows.push(indexed);
        }
        for instance in &tree.instances {
            rows[instance.row.place()].is_instantiator = true;
        }

        // The counts become ends, and those go back to the starts as the rows are put in.
        starts.push(0);
        for number in 1..starts.len() {
            starts[number] += starts[number - 1];
        }
        let mut named = vec![Row::FIRST; names.len()];
        for (row, &number) in names.iter().enumerate().rev() {
            starts[number as usize] -= 1;
            named[starts[number as usize] as usize] = Row::at(row);
        }
        Self {
            numbers,
            named,
            starts,
            rows,
        }
    }

    fn rows_of(&self, number: usize) -> &[Row] {
        &self.named[self.starts[number] as usize..self.starts[number + 1] as usize]
    }
}

fn hash_of(name: &str) -> u128 {
    twox_hash::XxHash3_128::oneshot(name.as_bytes())
}

fn world_positions(tree: &Fragment<'_>) -> Vec<DVec3> {
    let mut positions = Vec::with_capacity(tree.objects.len());
    // The last object and its ancestors, with their poses in the world.
    let mut open: Vec<(Row, Pose)> = Vec::new();
    for object in tree.rows().map(|row| tree.object(row)) {
        while open
            .last()
            .is_some_and(|&(row, _)| Some(row) != object.parent)
        {
            open.pop();
        }
        let frame = open.last().map_or(Pose::IDENTITY, |&(_, pose)| pose);
        let pose = frame * Pose::from(object.header.transform());
        open.push((Row::at(positions.len()), pose));
        positions.push(pose.position());
    }
    positions
}

impl Fragment<'_> {
    /// The rows in a scope that have a name, in order.
    pub fn named(&self, name: &str, scope: Scope<Row>) -> &[Row] {
        self.numbered(self.number_of(name), scope)
    }

    /// What stands for a name, if any object has it.
    pub fn number_of(&self, name: &str) -> Option<u32> {
        self.index().numbers.get(&hash_of(name)).copied()
    }

    /// Like [`named`](Self::named), for a name that has been looked up.
    pub fn numbered(&self, number: Option<u32>, scope: Scope<Row>) -> &[Row] {
        let Some(number) = number else {
            return &[];
        };
        let rows = self.index().rows_of(number as usize);
        // Before `attach`, an instance's members are all in its subtree.
        let (Scope::Subtree(root) | Scope::Instance(root)) = scope else {
            return rows;
        };
        let end = self.object(root).end;
        let rows = &rows[rows.partition_point(|row| row.get() < root.get())..];
        // A subtree has no more of them than it has rows.
        let near = &rows[..rows.len().min(end.place() - root.place())];
        &near[..near.partition_point(|row| row.get() < end.get())]
    }

    /// Each name that an object has, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.index().numbers.len())
            .map(|number| self.header(self.index().rows_of(number)[0]).name)
    }

    fn index(&self) -> &SearchIndex {
        self.search.index.get_or_init(|| SearchIndex::of(self))
    }
}

impl Hierarchy for Fragment<'_> {
    type Id = Row;

    fn parent(&self, row: Row) -> Option<Row> {
        self.object(row).parent
    }

    fn is_named(&self, row: Row, name: &str) -> bool {
        self.header(row).name == name
    }

    fn by_key(&self, key: &str) -> Option<Row> {
        self.keys.get(key).copied()
    }

    fn is_part(&self, row: Row) -> bool {
        self.header(row).part
    }

    fn is_instantiator(&self, row: Row) -> bool {
        self.index().rows[row.place()].is_instantiator
    }

    fn instantiator(&self, row: Row) -> Option<Row> {
        let instance = self.object(row).instance?;
        Some(self.instances[instance.place()].row)
    }

    fn rank(&self, row: Row) -> u64 {
        row.get().into()
    }

    fn position(&self, row: Row) -> DVec3 {
        self.search.positions.get_or_init(|| world_positions(self))[row.place()]
    }

    fn each_named(
        &self,
        name: &str,
        scope: Scope<Row>,
        visit: Visitor<'_, Row>,
    ) -> ControlFlow<()> {
        for &row in self.named(name, scope) {
            visit(row)?;
        }
        ControlFlow::Continue(())
    }

    fn depth(&self, row: Row) -> usize {
        self.index().rows[row.place()].depth as usize
    }

    fn part_of(&self, row: Row) -> Option<Row> {
        self.index().rows[row.place()].part
    }

    fn scene_order(&self, a: Row, b: Row) -> Ordering {
        a.cmp(&b)
    }
}
