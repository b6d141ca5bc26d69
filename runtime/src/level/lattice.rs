//! Where the cells of a layer are.

use crate::SceneValue;
use crate::glam::{IVec2, Mat2, Vec2};

/// The centres of a square, an isometric, a staggered or a hexagonal grid, in its object's space.
#[derive(SceneValue, Clone, Copy, Debug, Default, PartialEq)]
#[bake(default)]
pub struct Lattice {
    /// The centre of the cell `(0, 0)`.
    pub origin: Vec2,
    /// From one column to the next.
    pub across: Vec2,
    /// From one row to the next.
    pub down: Vec2,
    /// How far each odd column is shifted.
    pub odd_columns: Vec2,
    /// How far each odd row is shifted.
    pub odd_rows: Vec2,
}

impl Lattice {
    /// The centre of a cell.
    #[inline]
    pub fn centre(&self, cell: IVec2) -> Vec2 {
        let (steps, odd) = (cell.as_vec2(), (cell & 1).as_vec2());
        self.origin
            + self.across * steps.x
            + self.down * steps.y
            + self.odd_columns * odd.x
            + self.odd_rows * odd.y
    }

    /// The cell that has a point. In a staggered or a hexagonal grid, that is the one with the nearest centre.
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        let steps = Mat2::from_cols(self.across, self.down).inverse() * (point - self.origin);
        let guess = (steps + 0.5).floor().as_ivec2();
        if self.odd_columns == Vec2::ZERO && self.odd_rows == Vec2::ZERO {
            return guess;
        }
        let around =
            (0..9).map(|number| guess.saturating_add(IVec2::new(number % 3 - 1, number / 3 - 1)));
        let distance = |cell: &IVec2| self.centre(*cell).distance_squared(point);
        around
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(guess)
    }
}
