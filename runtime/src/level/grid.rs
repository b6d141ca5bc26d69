//! LDtk's layers of numbers.

use std::collections::BTreeMap;

use super::Lattice;
use crate::SceneComponent;
use crate::glam::{IVec2, Vec2};

/// An IntGrid layer. Its value is 0 where nothing is painted, and outside the level.
#[derive(SceneComponent, Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
#[bake(default)]
pub struct LevelGrid {
    /// Where its cells are.
    pub lattice: Lattice,
    /// The editor's name for each value that has one.
    pub names: BTreeMap<u32, String>,
    columns: u32,
    /// Row by row, as in the editor.
    painted: Vec<u32>,
    /// Kept apart, so that a save holds just these and the rest follows the editor.
    changes: BTreeMap<[i32; 2], u32>,
}

impl LevelGrid {
    /// How many columns and rows the editor has.
    pub fn size(&self) -> IVec2 {
        let rows = (self.painted.len() as u32).checked_div(self.columns);
        IVec2::new(self.columns as i32, rows.unwrap_or(0) as i32)
    }

    /// The value of a cell.
    pub fn get(&self, cell: IVec2) -> u32 {
        if let Some(&value) = self.changes.get(&cell.to_array()) {
            return value;
        }
        let is_inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size()).all();
        if is_inside {
            self.painted[cell.y as usize * self.columns as usize + cell.x as usize]
        } else {
            0
        }
    }

    /// The value at a point in the layer's space.
    pub fn at(&self, point: Vec2) -> u32 {
        self.get(self.lattice.cell_at(point))
    }

    /// The name of that value.
    pub fn name_at(&self, point: Vec2) -> Option<&str> {
        self.names.get(&self.at(point)).map(String::as_str)
    }

    /// Changes a cell. The tiles and the placements that were made from it stay as they are.
    pub fn set(&mut self, cell: IVec2, value: u32) {
        self.changes.remove(&cell.to_array());
        if self.get(cell) != value {
            self.changes.insert(cell.to_array(), value);
        }
    }
}
