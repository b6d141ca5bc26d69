//! One form for all that the map draws: a level's tiles, its background, and Bevy's sprites.
//!
//! Lengths are in the game's units with y up, and a colour is red, green, blue and alpha in sRGB.

use scenebake_compiler::import::Lattice;
use scenebake_core::glam::{Vec2, Vec4};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::tiles::Tiles;

#[derive(Serialize)]
pub(super) struct Picture {
    tint: [f32; 4],
    looks: Vec<Look>,
    /// In the order of drawing: the x and the y of each quad, and the number of its look.
    quads: Vec<(f32, f32, usize)>,
}

#[derive(Default, Serialize)]
struct Look {
    /// Under the asset root. Without one, the quad is filled with the tint.
    image: Option<String>,
    /// Its left, top, width and height in the image. `None` is the whole image.
    source: Option<[f32; 4]>,
    /// `None` is one unit for each pixel of the source.
    size: Option<[f32; 2]>,
    /// The point that stands at the quad's place, from -0.5 to 0.5.
    anchor: [f32; 2],
    flips: [bool; 2],
    /// Counterclockwise in degrees, after the flips.
    rotation: f32,
    alpha: f32,
    /// A colour that stands for transparency.
    colour_key: Option<[u8; 3]>,
}

/// `None` if the field is not stated, or has another form.
fn read<'j, T: Deserialize<'j>>(json: &'j Json) -> Option<T> {
    T::deserialize(json).ok()
}

fn vector(json: &Json) -> Vec2 {
    read::<[f32; 2]>(json).map_or(Vec2::ZERO, Vec2::from)
}

impl Picture {
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.looks.iter().filter_map(|look| look.image.as_deref())
    }

    pub fn of_rectangle(colour: [f32; 4], min: Vec2, max: Vec2) -> Self {
        let look = Look {
            size: Some((max - min).to_array()),
            alpha: 1.0,
            ..Look::default()
        };
        let centre = min.midpoint(max);
        Self {
            tint: colour,
            looks: vec![look],
            quads: vec![(centre.x, centre.y, 0)],
        }
    }

    /// From the value of a `LevelTiles`. An animation shows its first frame.
    pub fn of_tiles(json: &Json) -> Option<Self> {
        let tiles: Tiles = read(json)?;
        let lattice = lattice(&json["lattice"]);
        let offset = |look: &Map<String, Json>| look.get("offset").map_or(Vec2::ZERO, vector);
        let offsets: Vec<_> = tiles.looks.iter().map(offset).collect();
        let mut quads = Vec::new();
        for (cell, look) in tiles.all() {
            let centre = lattice.centre(cell.into()) + offsets[look];
            quads.push((centre.x, centre.y, look));
        }
        Some(Self {
            tint: read(&json["tint"]).unwrap_or([1.0; 4]),
            looks: json["looks"].as_array()?.iter().map(tile_look).collect(),
            quads,
        })
    }

    /// From the values of Bevy's `Sprite` and `Anchor`.
    pub fn of_sprite(sprite: &Json, anchor: &Json) -> Option<Self> {
        let handle = &sprite["image"];
        let image = read(&handle["Path"]).or_else(|| read(&handle["Inline"][1]["path"]));
        let size = read(&sprite["custom_size"]);
        // The game gives such a sprite its image.
        if image.is_none() && size.is_none() {
            return None;
        }
        let look = Look {
            image,
            source: sprite_source(sprite),
            size,
            anchor: vector(anchor).to_array(),
            flips: flips(sprite),
            alpha: 1.0,
            ..Look::default()
        };
        Some(Self {
            tint: colour(&sprite["color"]).unwrap_or([1.0; 4]),
            looks: vec![look],
            quads: vec![(0.0, 0.0, 0)],
        })
    }
}

fn lattice(json: &Json) -> Lattice {
    Lattice {
        origin: vector(&json["origin"]),
        across: vector(&json["across"]),
        down: vector(&json["down"]),
        odd_columns: vector(&json["odd_columns"]),
        odd_rows: vector(&json["odd_rows"]),
    }
}

fn flips(json: &Json) -> [bool; 2] {
    ["flip_x", "flip_y"].map(|name| json[name] == true)
}

fn tile_look(look: &Json) -> Look {
    let frame = &look["frames"][0];
    Look {
        image: read(&frame["image"]),
        source: read(&frame["source"]),
        size: read(&look["size"]),
        anchor: [0.0; 2],
        flips: flips(look),
        rotation: read(&look["rotation"]).unwrap_or(0.0),
        alpha: read(&look["alpha"]).unwrap_or(1.0),
        colour_key: read(&frame["colour_key"]),
    }
}

/// The corner and the size of a `Rect` or a `URect`.
fn rectangle(json: &Json) -> Option<[Vec2; 2]> {
    let min = vector(&json["min"]);
    json.is_object().then(|| [min, vector(&json["max"]) - min])
}

/// A sprite's `rect` counts from the corner of its cell in the atlas.
fn sprite_source(sprite: &Json) -> Option<[f32; 4]> {
    let [corner, size] = match (
        atlas_cell(&sprite["texture_atlas"]),
        rectangle(&sprite["rect"]),
    ) {
        (Some([cell, _]), Some([corner, size])) => [cell + corner, size],
        (cell, rect) => cell.or(rect)?,
    };
    Some([corner.x, corner.y, size.x, size.y])
}

/// The layout is a `Grid`, or a list of rectangles.
fn atlas_cell(atlas: &Json) -> Option<[Vec2; 2]> {
    let layout = &atlas["layout"]["Inline"][1];
    let index: usize = read(&atlas["index"]).unwrap_or(0);
    let Some(columns) = read::<usize>(&layout["columns"]) else {
        return rectangle(&layout["textures"][index]);
    };
    let place = Vec2::new(index.checked_rem(columns)? as f32, (index / columns) as f32);
    let size = vector(&layout["cell"]);
    let corner = vector(&layout["offset"]) + place * (size + vector(&layout["padding"]));
    Some([corner, size])
}

/// Bevy's `Color`, if it is in one of the two spaces of red, green and blue.
fn colour(json: &Json) -> Option<[f32; 4]> {
    let (space, fields) = json.as_object()?.iter().next()?;
    let channels = ["red", "green", "blue", "alpha"].map(|it| read(&fields[it]).unwrap_or(1.0));
    match space.as_str() {
        "Srgba" => Some(channels),
        // This is near enough to sRGB's curve for a map.
        "LinearRgba" => Some(
            Vec4::from(channels)
                .powf(1.0 / 2.2)
                .with_w(channels[3])
                .to_array(),
        ),
        _ => None,
    }
}
