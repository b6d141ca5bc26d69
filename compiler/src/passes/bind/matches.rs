//! Remembers what the name rule leaves, so that many holders of one name cost little more than one.
//!
//! It needs the fragment to stay as it is while it is searched.

use foldhash::HashMap;
use scenebake_core::glam::DVec3;
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::rules::names::{Selection, nearer};

use crate::model::fragment::Fragment;
use crate::model::value::ListIndex;

/// Up to this many candidates are looked at again rather than remembered.
pub(super) const FEW: usize = 16;

/// The rows of a selection, in order, with no holder left out.
#[derive(Default)]
pub struct Matches {
    pub rows: Vec<Row>,
    /// Where the fragment has them as a list, if it does.
    pub list: Option<ListIndex>,
    /// The same rows as an implicit k-d tree, once the nearest was asked for.
    by_position: Vec<Point>,
}

/// The matches of the selections that have many candidates, and of the last that had few.
#[derive(Default)]
pub(super) struct Memory<'a> {
    many: HashMap<(Selection<'a, Row>, Option<&'a str>), Matches>,
    few: Matches,
    /// The last name, with its number. One search asks about it for each scope.
    last_name: Option<(&'a str, Option<u32>)>,
}

impl<'a> Memory<'a> {
    /// The rows of a selection that `accept` takes, which must depend on `component` alone.
    pub fn get(
        &mut self,
        tree: &Fragment<'a>,
        selection: &Selection<'a, Row>,
        component: Option<&'a str>,
        accept: &dyn Fn(Row) -> bool,
    ) -> &mut Matches {
        let selection = Selection {
            except: None,
            ..*selection
        };
        let find = || Matches {
            rows: selection.all(tree, accept),
            ..Matches::default()
        };
        let number = match self.last_name {
            Some((name, number)) if std::ptr::eq(name, selection.name) => number,
            _ => tree.number_of(selection.name),
        };
        self.last_name = Some((selection.name, number));
        self.few = match tree.numbered(number, selection.scope).len() {
            0 => Matches::default(),
            1..=FEW => find(),
            _ => return self.many.entry((selection, component)).or_insert_with(find),
        };
        &mut self.few
    }
}

impl Matches {
    /// The rows, in order, but for one.
    pub fn without(&self, except: Option<Row>) -> impl Iterator<Item = Row> {
        self.rows
            .iter()
            .copied()
            .filter(move |&row| Some(row) != except)
    }

    /// The row that is nearest to a point, but for one.
    pub fn nearest(
        &mut self,
        tree: &Fragment<'_>,
        point: DVec3,
        except: Option<Row>,
    ) -> Option<Row> {
        if self.by_position.is_empty() {
            self.by_position = contenders(tree, &self.rows);
            arrange(&mut self.by_position);
        }
        let mut best = None;
        search(tree, &self.by_position, point, except, &mut best);
        best.map(|(_, row)| row)
    }
}

/// A row's place. The middle one of a slice of the tree splits the others along its axis.
#[derive(Clone, Copy)]
struct Point {
    position: DVec3,
    row: Row,
    axis: usize,
}

/// Of rows in one place only the first two can win, and more would defeat the pruning.
fn contenders(tree: &Fragment<'_>, rows: &[Row]) -> Vec<Point> {
    let mut points = Vec::new();
    let mut counts = HashMap::<[u64; 3], u32>::default();
    for &row in rows {
        let position = tree.position(row);
        let count = counts
            .entry(position.to_array().map(f64::to_bits))
            .or_default();
        *count += 1;
        if *count <= 2 {
            points.push(Point {
                position,
                row,
                axis: 0,
            });
        }
    }
    points
}

/// Makes a k-d tree of points, each slice split along its longest side.
fn arrange(points: &mut [Point]) {
    let Some(first) = points.first() else { return };
    let mut low = first.position;
    let mut high = first.position;
    for point in &*points {
        low = low.min(point.position);
        high = high.max(point.position);
    }
    let axis = (high - low).max_position();
    let (below, middle, above) = points.select_nth_unstable_by(points.len() / 2, |a, b| {
        a.position[axis].total_cmp(&b.position[axis])
    });
    middle.axis = axis;
    arrange(below);
    arrange(above);
}

/// Improves on `best`, which is a row with its squared distance.
fn search(
    tree: &Fragment<'_>,
    points: &[Point],
    from: DVec3,
    except: Option<Row>,
    best: &mut Option<(f64, Row)>,
) {
    let (below, rest) = points.split_at(points.len() / 2);
    let Some((middle, above)) = rest.split_first() else {
        return;
    };
    let Point {
        position,
        row,
        axis,
    } = *middle;
    if Some(row) != except {
        let candidate = (position.distance_squared(from), row);
        *best = Some(best.map_or(candidate, |best| nearer(tree, best, candidate)));
    }
    let gap = from[axis] - position[axis];
    let (near, far) = if gap < 0.0 {
        (below, above)
    } else {
        (above, below)
    };
    search(tree, near, from, except, best);
    // An equally near row may come earlier in scene order.
    if best.is_none_or(|(distance, _)| gap * gap <= distance) {
        search(tree, far, from, except, best);
    }
}
