//! Where a map of each orientation has its cells and its objects.

use scenebake_core::glam::{IVec2, Vec2};
use serde_json::Value as Json;

use super::json::Members;
use crate::import::levels::level::Lattice;

#[derive(Clone, Copy, PartialEq)]
pub enum Orientation {
    Orthogonal,
    Isometric,
    Staggered,
    Hexagonal,
}

#[derive(Clone, Copy)]
pub struct Geometry {
    pub orientation: Orientation,
    pub lattice: Lattice,
    /// The size of the box around a cell.
    pub cell: Vec2,
    /// In which direction an orthogonal map's columns and rows are drawn.
    order: IVec2,
}

impl Geometry {
    pub fn of(map: &Json) -> Result<Self, String> {
        let mut cell = map.vector("tilewidth", "tileheight");
        if cell.min_element() < 1.0 {
            return Err("its tiles have no size".to_owned());
        }
        let orientation = match map.text("orientation") {
            "orthogonal" => Orientation::Orthogonal,
            "isometric" => Orientation::Isometric,
            "staggered" => Orientation::Staggered,
            "hexagonal" => Orientation::Hexagonal,
            other => return Err(format!("the orientation `{other}` is not known")),
        };
        let lattice = match orientation {
            Orientation::Orthogonal => Lattice::square(cell),
            Orientation::Isometric => Lattice {
                origin: Vec2::new(map.number_or("height", 0.0), 1.0) * cell / 2.0,
                across: cell / 2.0,
                down: cell * Vec2::new(-0.5, 0.5),
                ..Lattice::default()
            },
            _ => {
                cell = (cell / 2.0).floor() * 2.0;
                let side = if orientation == Orientation::Hexagonal {
                    map.number_or("hexsidelength", 0.0)
                } else {
                    0.0
                };
                staggered(
                    cell,
                    side,
                    map.text("staggeraxis") == "x",
                    map.text("staggerindex") == "even",
                )
            }
        };
        let order = map.text("renderorder");
        let direction = |is_reversed| if is_reversed { -1 } else { 1 };
        let order = IVec2::new(
            direction(order.starts_with("left")),
            direction(order.ends_with("up")),
        );
        Ok(Self {
            orientation,
            lattice,
            cell,
            order,
        })
    }

    /// Puts cells in the order in which Tiled draws them.
    pub fn sort(&self, cells: &mut [(IVec2, u32)]) {
        if self.orientation == Orientation::Orthogonal {
            cells.sort_by_key(|(cell, _)| {
                (
                    cell.y.wrapping_mul(self.order.y),
                    cell.x.wrapping_mul(self.order.x),
                )
            });
        } else {
            cells.sort_by(|a, b| {
                let [a, b] = [a, b].map(|&(cell, _)| self.lattice.centre(cell));
                a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x))
            });
        }
    }

    /// The least and the greatest corner around the cells from one to another.
    pub fn bounds(&self, first: IVec2, last: IVec2) -> [Vec2; 2] {
        // In a staggered map, the second cell along an edge may stand out further than the first.
        let ends = |first: i32, last: i32| {
            [
                first,
                first.saturating_add(1).min(last),
                last.saturating_sub(1).max(first),
                last,
            ]
        };
        let mut bounds = [Vec2::MAX, Vec2::MIN];
        for x in ends(first.x, last.x) {
            for y in ends(first.y, last.y) {
                let centre = self.lattice.centre(IVec2::new(x, y));
                bounds = [
                    bounds[0].min(centre - self.cell / 2.0),
                    bounds[1].max(centre + self.cell / 2.0),
                ];
            }
        }
        bounds
    }

    /// Where a step in the coordinates of objects leads in the picture.
    pub fn step(&self, step: Vec2) -> Vec2 {
        match self.orientation {
            Orientation::Isometric => {
                (self.lattice.across * step.x + self.lattice.down * step.y) / self.cell.y
            }
            _ => step,
        }
    }

    /// The same for a point.
    pub fn point(&self, point: Vec2) -> Vec2 {
        let origin = if self.orientation == Orientation::Isometric {
            self.lattice.origin.x
        } else {
            0.0
        };
        self.step(point) + Vec2::X * origin
    }
}

fn staggered(cell: Vec2, side: f32, shifts_columns: bool, shifts_even: bool) -> Lattice {
    let sides = if shifts_columns { Vec2::X } else { Vec2::Y } * side;
    let half_step = ((cell - sides) / 2.0).floor() + sides;
    let shift = half_step * if shifts_columns { Vec2::Y } else { Vec2::X };
    let (first, odd) = if shifts_even {
        (shift, -shift)
    } else {
        (Vec2::ZERO, shift)
    };
    let square = Lattice {
        origin: cell / 2.0 + first,
        ..Lattice::square(cell)
    };
    if shifts_columns {
        Lattice {
            across: Vec2::X * half_step.x,
            odd_columns: odd,
            ..square
        }
    } else {
        Lattice {
            down: Vec2::Y * half_step.y,
            odd_rows: odd,
            ..square
        }
    }
}
