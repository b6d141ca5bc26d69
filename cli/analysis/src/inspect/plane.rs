//! Guesses from which side the map should show each entry, as games differ in which way is up.
//!
//! A level is wider than it is high, so fewer of its objects hide each other when it is seen from above.

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::DocumentId;
use scenebake_core::glam::DVec3;
use scenebake_core::rules::Hierarchy;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::tree::Tree;

/// Objects count as hiding each other if they are within such a part of the entry's width.
const CELLS_ACROSS: f64 = 50.0;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Plane {
    Xy,
    Xz,
}

/// How many places can be told apart in each plane.
#[derive(Clone, Copy, Default)]
struct Places {
    xy: usize,
    xz: usize,
}

/// The plane of each document. One whose own objects leave a doubt follows the rest of the project.
pub(super) fn planes(analysis: &Analysis<'_>) -> HashMap<DocumentId, Plane> {
    let mut own = Vec::new();
    // Menus and 2D scenes are flat, and say nothing of which way is up in a project's 3D scenes.
    let [mut of_deep, mut of_flat] = [Places::default(); 2];
    for tree in analysis.trees() {
        let positions = positions(tree);
        let places = Places::of(&positions);
        let is_flat = positions.iter().all(|it| it.z == 0.0);
        let sum = if is_flat { &mut of_flat } else { &mut of_deep };
        sum.xy += places.xy;
        sum.xz += places.xz;
        let is_2d = is_flat && positions.iter().any(|it| it.y != positions[0].y);
        let plane = if is_2d {
            Some(Plane::Xy)
        } else {
            places.better(3)
        };
        own.push((tree.fragment.document, plane));
    }
    let usual = of_deep.better(1).or(of_flat.better(1)).unwrap_or(Plane::Xz);
    let mut planes = HashMap::default();
    for (document, plane) in own {
        planes.insert(document, plane.unwrap_or(usual));
    }
    planes
}

fn positions(tree: &Tree<'_>) -> Vec<DVec3> {
    let rows = tree.fragment.rows();
    rows.map(|row| tree.fragment.position(row)).collect()
}

impl Places {
    fn of(positions: &[DVec3]) -> Self {
        let [width, spread_y, spread_z] = [0, 1, 2].map(|axis| spread(positions, axis));
        // The greater of the other two may be the height of a few objects far above the rest.
        let cell = width.max(spread_y.min(spread_z)) / CELLS_ACROSS;
        let cell = if cell > 0.0 { cell } else { 1.0 };
        let count = |axis: usize| {
            let cells = positions.iter().map(|&it| (it / cell).round());
            HashSet::from_iter(cells.map(|it| (it.x as i64, it[axis] as i64))).len()
        };
        Self {
            xy: count(1),
            xz: count(2),
        }
    }

    /// The plane that has more than `factor` times the places of the other.
    fn better(self, factor: usize) -> Option<Plane> {
        if self.xy > self.xz * factor {
            Some(Plane::Xy)
        } else if self.xz > self.xy * factor {
            Some(Plane::Xz)
        } else {
            None
        }
    }
}

/// How far the objects are spread along an axis, without the outermost tenth.
fn spread(positions: &[DVec3], axis: usize) -> f64 {
    let mut values: Vec<_> = positions.iter().map(|it| it[axis]).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let skipped = values.len() / 20;
    match values[skipped..values.len() - skipped] {
        [least, .., greatest] => greatest - least,
        _ => 0.0,
    }
}
