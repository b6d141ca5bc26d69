//! Remembers what the name rule leaves, so that many holders of one name cost little more than one.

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

#[derive(Default)]
pub(super) struct Memory<'a> {
    many: HashMap<(Selection<'a, Row>, Option<&'a str>), Matches>,
    few: Matches,
}

impl<'a> Memory<'a> {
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
        if tree.named(selection.name, selection.scope).len() > FEW {
            return self.many.entry((selection, component)).or_insert_with(find);
        }
        self.few = find();
        &mut self.few
    }
}

impl Matches {
    pub fn without(&self, except: Option<Row>) -> impl Iterator<Item = Row> {
        self.rows
            .iter()
            .copied()
            .filter(move |&row| Some(row) != except)
    }

    pub fn nearest(
        &mut self,
        tree: &Fragment<'_>,
        point: DVec3,
        except: Option<Row>,
    ) -> Option<Row> {
        if self.by_position.is_empty() {
            // Of rows in one place only the first two can win, and more would defeat the pruning.
            let mut seen = HashMap::<_, u32>::default();
            let is_needed = |point: &Point| {
                *seen
                    .entry(point.position.to_array().map(f64::to_bits))
                    .and_modify(|it| *it += 1)
                    .or_default()
                    < 2
            };
            self.by_position = self
                .rows
                .iter()
                .map(|&row| Point {
                    position: tree.position(row),
                    row,
                    axis: 0,
                })
                .filter(is_needed)
                .collect();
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

fn arrange(points: &mut [Point]) {
    let Some(first) = points.first() else { return };
    let (low, high) = points
        .iter()
        .fold((first.position, first.position), |(low, high), it| {
            (low.min(it.position), high.max(it.position))
        });
    let axis = (high - low).max_position();
    let (below, middle, above) = points.select_nth_unstable_by(points.len() / 2, |a, b| {
        a.position[axis].total_cmp(&b.position[axis])
    });
    middle.axis = axis;
    arrange(below);
    arrange(above);
}

fn search(
    tree: &Fragment<'_>,
    points: &[Point],
    from: DVec3,
    except: Option<Row>,
    best: &mut Option<(f64, Row)>,
) {
    let (below, rest) = points.split_at(points.len() / 2);
    let Some((
        &Point {
            position,
            row,
            axis,
        },
        above,
    )) = rest.split_first()
    else {
        return;
    };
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
    if best.is_none_or(|(distance, _)| gap * gap <= distance) {
        search(tree, far, from, except, best);
    }
}
