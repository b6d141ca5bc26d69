//! The components `LevelTiles` and `LevelGrid`, read from their values as a dump has them. The types
//! themselves belong to the runtime, which the tools do not link.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value as Json};

/// A column and a row, as the editor shows them.
pub(crate) type Cell = [i32; 2];

#[derive(Deserialize)]
pub(crate) struct Tiles {
    /// What a tile can show: its frames, its size, its flips and so on.
    pub looks: Vec<Map<String, Json>>,
    /// Tiles side by side: the cell of the first, and the number of each one's look.
    runs: Vec<(Cell, Vec<usize>)>,
}

impl Tiles {
    /// The cell and the number of the look of each tile, in the order of drawing.
    pub fn all(&self) -> Vec<(Cell, usize)> {
        let mut tiles = Vec::new();
        for ([column, row], looks) in &self.runs {
            for (step, &look) in (0..).zip(looks) {
                if look < self.looks.len() {
                    tiles.push(([column.wrapping_add(step), *row], look));
                }
            }
        }
        tiles
    }
}

#[derive(Deserialize)]
pub(crate) struct Grid {
    pub columns: usize,
    /// The value of each cell, row by row.
    pub painted: Vec<u32>,
    /// By value, which JSON has as a string.
    #[serde(default)]
    pub names: BTreeMap<String, String>,
}

impl Grid {
    /// The cells that are painted, each with its value.
    pub fn all(&self) -> Vec<(Cell, u32)> {
        let mut cells = Vec::new();
        for (row, values) in (0..).zip(self.painted.chunks(self.columns.max(1))) {
            for (column, &value) in (0..).zip(values) {
                if value != 0 {
                    cells.push(([column, row], value));
                }
            }
        }
        cells
    }
}
