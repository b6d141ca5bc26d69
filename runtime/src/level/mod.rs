//! What levels from LDtk and Tiled are made of, in any engine.
//!
//! Lengths are in the game's units with y up. A cell is `(column, row)` as the editor shows it, so rows count downwards.

mod grid;
mod lattice;
mod map;
mod tiles;

pub use grid::LevelGrid;
pub use lattice::Lattice;
pub use map::{LevelMap, LevelPlace, LevelStreamer};
pub use tiles::{LevelTiles, Tile, TileFrame, TileLook, TileRun};

use crate::SceneComponent;
use crate::glam::Vec2;

/// The outline of an object that places no prefab, or of a tile's collision shape that is no rectangle. It is in the object's
/// space, whose origin is the centre of its bounds.
#[derive(SceneComponent, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
pub enum LevelShape {
    /// It has no extent.
    Point,
    /// With its size.
    Rectangle(Vec2),
    /// With its size.
    Ellipse(Vec2),
    /// With its corners.
    Polygon(Vec<Vec2>),
    /// With its points.
    Polyline(Vec<Vec2>),
    /// A box of a size with a text, which is not drawn.
    Text(Vec2, String),
}
