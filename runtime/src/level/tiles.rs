//! What a layer or an object of a level draws.

use std::collections::BTreeMap;

use super::Lattice;
use crate::glam::{IVec2, Vec2};
use crate::{AssetPath, SceneComponent, SceneValue};

/// The tiles of a layer, the picture of an image layer, or the sprite of an object.
#[derive(SceneComponent, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
pub struct LevelTiles {
    /// Where its cells are.
    #[bake(default)]
    pub lattice: Lattice,
    /// Red, green, blue and alpha in sRGB, by which all is multiplied. A layer that the editor hides has no alpha.
    #[bake(default = [1.0; 4])]
    pub tint: [f32; 4],
    /// How fast it scrolls by, where 1 is as the rest of the world and 0 follows the camera.
    #[bake(default = Vec2::ONE)]
    pub parallax: Vec2,
    /// The place in the world from which a camera sees it unmoved.
    #[bake(default)]
    pub parallax_origin: Vec2,
    looks: Vec<TileLook>,
    runs: Vec<TileRun>,
    /// Kept apart, so that a save holds just these and the rest follows the editor.
    #[bake(default)]
    changes: BTreeMap<[i32; 2], Option<TileLook>>,
}

/// Tiles in a row that are drawn one after the other.
#[doc(hidden)]
#[derive(SceneValue, Clone, Debug, PartialEq)]
pub struct TileRun(IVec2, Vec<u32>);

/// What a tile shows, wherever it is.
#[derive(SceneValue, Clone, Debug, PartialEq)]
pub struct TileLook {
    /// Its number in its tile set.
    #[bake(default)]
    pub id: u32,
    /// One picture, or those of an animation that repeats.
    pub frames: Vec<TileFrame>,
    /// Its width and height.
    pub size: Vec2,
    /// From the centre of its cell to its own.
    #[bake(default)]
    pub offset: Vec2,
    /// Whether left and right are swapped.
    #[bake(default)]
    pub flip_x: bool,
    /// Whether top and bottom are swapped.
    #[bake(default)]
    pub flip_y: bool,
    /// Counterclockwise about its centre in degrees, after the flips.
    #[bake(default)]
    pub rotation: f32,
    /// From 0 to 1.
    #[bake(default = 1.0)]
    pub alpha: f32,
}

/// A rectangle of an image.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq, Hash)]
pub struct TileFrame {
    /// The file.
    pub image: AssetPath,
    /// Its left, top, width and height in pixels.
    pub source: [u32; 4],
    /// A colour that stands for transparency.
    pub colour_key: Option<[u8; 3]>,
    /// How long an animation shows it.
    #[bake(default)]
    pub milliseconds: u32,
}

/// One quad to draw.
#[derive(Clone, Copy, Debug)]
pub struct Tile<'t> {
    /// Where the editor has it.
    pub cell: IVec2,
    /// In its object's space.
    pub centre: Vec2,
    /// What it shows.
    pub look: &'t TileLook,
    /// The place of that in [`LevelTiles::looks`].
    pub look_number: usize,
}

impl TileLook {
    /// The frame that it shows at a time.
    pub fn frame_at(&self, milliseconds: u64) -> Option<&TileFrame> {
        TileFrame::at(&self.frames, milliseconds).map(|number| &self.frames[number])
    }

    /// From its centre to where the top left, top right, bottom right and bottom left corners of its picture are drawn.
    pub fn corners(&self) -> [Vec2; 4] {
        let sign = |is_flipped| if is_flipped { -0.5 } else { 0.5 };
        let half = self.size * Vec2::new(sign(self.flip_x), sign(self.flip_y));
        let mut turn = Vec2::from_angle(self.rotation.to_radians());
        // Neighbours have to meet exactly.
        if self.rotation % 90.0 == 0.0 {
            turn = turn.round();
        }
        [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
            .map(|corner| turn.rotate(half * Vec2::from(corner)))
    }
}

impl TileFrame {
    /// The number of the frame that an animation shows at a time.
    pub fn at(frames: &[Self], milliseconds: u64) -> Option<usize> {
        let period: u64 = frames
            .iter()
            .map(|frame| u64::from(frame.milliseconds))
            .sum();
        let mut left = milliseconds.checked_rem(period).unwrap_or(0);
        frames.iter().position(|frame| {
            let is_shown = period == 0 || left < u64::from(frame.milliseconds);
            left = left.saturating_sub(frame.milliseconds.into());
            is_shown
        })
    }
}

impl LevelTiles {
    /// Every look that its tiles have.
    pub fn looks(&self) -> impl Iterator<Item = &TileLook> {
        self.looks.iter().chain(self.changes.values().flatten())
    }

    /// Its tiles in the order in which they are drawn. Those that the game has set come last.
    pub fn tiles(&self) -> impl Iterator<Item = Tile<'_>> {
        self.tiles_within(IVec2::MIN, IVec2::MAX)
    }

    /// Those whose cells are from `min` to `max`, inclusive.
    pub fn tiles_within(&self, min: IVec2, max: IVec2) -> impl Iterator<Item = Tile<'_>> {
        let runs = self
            .runs
            .iter()
            .filter(move |TileRun(start, _)| (min.y..=max.y).contains(&start.y));
        let painted = runs.flat_map(move |TileRun(start, looks)| {
            let place =
                |column: i64| (column - i64::from(start.x)).clamp(0, looks.len() as i64) as usize;
            let first = place(min.x.into());
            let cells = (first as i32..).map(|step| start.wrapping_add(IVec2::new(step, 0)));
            cells
                .zip(&looks[first..place(i64::from(max.x) + 1).max(first)])
                .filter_map(|(cell, &number)| {
                    Some((cell, number as usize, self.looks.get(number as usize)?))
                })
        });
        let kept = painted.filter(|(cell, ..)| !self.changes.contains_key(&cell.to_array()));
        let set = self
            .changes
            .iter()
            .filter_map(|(&cell, look)| Some((IVec2::from(cell), look.as_ref()?)));
        let set = set
            .zip(self.looks.len()..)
            .map(|((cell, look), number)| (cell, number, look))
            .filter(move |(cell, ..)| cell.cmpge(min).all() && cell.cmple(max).all());
        kept.chain(set).map(|(cell, look_number, look)| Tile {
            cell,
            centre: self.lattice.centre(cell) + look.offset,
            look,
            look_number,
        })
    }

    /// The cells that the game has set differently in the two. `None` if they differ in anything else that shapes a mesh.
    #[doc(hidden)]
    pub fn cells_unlike(&self, other: &Self) -> Option<Vec<IVec2>> {
        let is_alike = (self.lattice, self.tint, &self.looks, &self.runs)
            == (other.lattice, other.tint, &other.looks, &other.runs);
        let cells = self.changes.keys().chain(other.changes.keys());
        let unlike = cells.filter(|&cell| self.changes.get(cell) != other.changes.get(cell));
        is_alike.then(|| unlike.map(|&cell| cell.into()).collect())
    }

    /// The topmost tile of a cell.
    pub fn get(&self, cell: IVec2) -> Option<&TileLook> {
        if let Some(look) = self.changes.get(&cell.to_array()) {
            return look.as_ref();
        }
        let mut row = self
            .runs
            .iter()
            .rev()
            .filter(|TileRun(start, _)| start.y == cell.y);
        let number = row.find_map(|TileRun(start, looks)| {
            looks.get(usize::try_from(cell.x.checked_sub(start.x)?).ok()?)
        })?;
        self.looks.get(*number as usize)
    }

    /// Replaces all tiles of a cell with one, or with none. The look may come from any cell of any layer.
    pub fn set(&mut self, cell: IVec2, look: Option<TileLook>) {
        self.changes.insert(cell.to_array(), look);
    }

    /// Gives a cell the editor's tiles again.
    pub fn reset(&mut self, cell: IVec2) {
        self.changes.remove(&cell.to_array());
    }
}
