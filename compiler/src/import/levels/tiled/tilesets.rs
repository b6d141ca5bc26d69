//! Tile sets, and what a gid stands for.

use std::rc::Rc;

use foldhash::HashMap;
use scenebake_core::glam::Vec2;
use serde_json::{Value as Json, json};

use super::geometry::{Geometry, Orientation};
use super::json::{Members, open};
use crate::import::levels::level::{Frame, Look};
use crate::import::levels::reading::{Reading, colour};

/// The bits of a gid that are no flips.
const NUMBER: u32 = 0x0fff_ffff;

pub struct Tileset {
    pub file: String,
    pub json: Json,
    /// Those that have anything of their own, by id.
    tiles: HashMap<u32, Json>,
}

/// Those of a map or a template, each with its first gid.
pub struct Tilesets(Vec<(u32, Rc<Tileset>)>);

/// A tile with its flips.
pub struct Tile {
    pub set: Rc<Tileset>,
    id: u32,
    gid: u32,
}

impl Tilesets {
    pub fn read(
        listed: &[Json],
        file: &str,
        reading: &mut Reading<'_, '_>,
    ) -> Result<Self, String> {
        let mut all = Vec::new();
        for item in listed {
            let (mut file, mut json) = (file.to_owned(), item.clone());
            if let Some(source) = item["source"].as_str() {
                file = reading.beside(&file, source)?;
                json = open(reading, &file)?;
            }
            all.push((
                item.count("firstgid"),
                Rc::new(Tileset {
                    tiles: tiles_of(&json),
                    file,
                    json,
                }),
            ));
        }
        all.sort_by_key(|(first, _)| *first);
        Ok(Self(all))
    }

    pub fn tile(&self, gid: u32) -> Result<Tile, String> {
        let found = self.0.iter().rfind(|(first, _)| *first <= gid & NUMBER);
        let (first, set) = found.ok_or(format!("no tile set has the tile {}", gid & NUMBER))?;
        Ok(Tile {
            set: set.clone(),
            id: (gid & NUMBER) - first,
            gid,
        })
    }
}

/// Before 1.2, JSON had maps by id.
fn tiles_of(set: &Json) -> HashMap<u32, Json> {
    let mut tiles: HashMap<_, _> = set
        .list("tiles")
        .iter()
        .map(|tile| (tile.count("id"), tile.clone()))
        .collect();
    let by_id = |name: &str| {
        set[name]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(id, json)| Some((id.parse::<u32>().ok()?, json)))
    };
    tiles.extend(by_id("tiles").map(|(id, tile)| (id, tile.clone())));
    for (id, properties) in by_id("tileproperties") {
        if let Json::Object(tile) = tiles.entry(id).or_insert(json!({})) {
            tile.insert("properties".to_owned(), properties.clone());
            tile.insert(
                "propertytypes".to_owned(),
                set["tilepropertytypes"][id.to_string()].clone(),
            );
        }
    }
    tiles
}

impl Tileset {
    fn frame(&self, id: u32, reading: &mut Reading<'_, '_>) -> Result<Frame, String> {
        let (set, name) = (&self.json, self.json.text("name"));
        let is_collection = set.text("image").is_empty();
        let owner = if is_collection {
            self.tiles.get(&id).unwrap_or(&Json::Null)
        } else {
            set
        };
        if set.flag_or("embedded", false) || owner.flag_or("embedded", false) {
            return Err(format!(
                "the tile set `{name}` has a picture inside its file: save that as a file of its own"
            ));
        }
        let lacking = || format!("the tile set `{name}` has no tile {id}");
        let source = if is_collection {
            let or_whole = |part, whole| {
                Some(owner.count(part))
                    .filter(|&pixels| pixels > 0)
                    .unwrap_or(owner.count(whole))
            };
            [
                owner.count("x"),
                owner.count("y"),
                or_whole("width", "imagewidth"),
                or_whole("height", "imageheight"),
            ]
        } else {
            self.in_sheet(id).ok_or_else(lacking)?
        };
        if owner.text("image").is_empty() {
            return Err(lacking());
        } else if source[2..].contains(&0) {
            return Err(format!(
                "the tile set `{name}` does not state the size of the tile {id}: save it again with Tiled 1.2 or later"
            ));
        }
        let image = reading.beside(&self.file, owner.text("image"))?;
        Ok(Frame {
            image,
            source,
            colour_key: colour(owner.text("transparentcolor")),
            milliseconds: 0,
        })
    }

    fn in_sheet(&self, id: u32) -> Option<[u32; 4]> {
        let [width, height, margin, spacing] =
            ["tilewidth", "tileheight", "margin", "spacing"].map(|name| self.json.count(name));
        let fitting = |whole: &str, tile: u32| {
            self.json
                .count(whole)
                .checked_add(spacing)?
                .checked_sub(margin)?
                .checked_div(tile.checked_add(spacing)?)
        };
        let columns = fitting("imagewidth", width)
            .filter(|&columns| columns > 0)
            .or(Some(self.json.count("columns")))?;
        let (column, row) = (id.checked_rem(columns)?, id / columns);
        let start = |place: u32, tile: u32| {
            place
                .checked_mul(tile.checked_add(spacing)?)?
                .checked_add(margin)
        };
        let has_row = fitting("imageheight", height).is_none_or(|rows| rows == 0 || row < rows);
        has_row.then_some([start(column, width)?, start(row, height)?, width, height])
    }
}

impl Tile {
    /// Its class, properties, animation and collision shapes.
    pub fn json(&self) -> &Json {
        self.set.tiles.get(&self.id).unwrap_or(&Json::Null)
    }

    /// At its own size, and not yet turned or moved.
    pub fn look(&self, reading: &mut Reading<'_, '_>) -> Result<Look, String> {
        let still = self.set.frame(self.id, reading)?;
        let size = Vec2::new(still.source[2] as f32, still.source[3] as f32);
        let mut frames = Vec::new();
        for frame in self.json().list("animation") {
            frames.push(Frame {
                milliseconds: frame.count("duration"),
                ..self.set.frame(frame.count("tileid"), reading)?
            });
        }
        frames.extend(frames.is_empty().then_some(still));
        Ok(Look {
            id: self.id,
            frames,
            size,
            flips: [self.has_bit(31), self.has_bit(30)],
            ..Look::default()
        })
    }

    fn has_bit(&self, bit: u32) -> bool {
        self.gid >> bit & 1 == 1
    }

    /// Gives its look the size of a box, and the offset of its set.
    pub fn fit(&self, look: &mut Look, room: Vec2) {
        let mut scale = room / look.size;
        if self.set.json["fillmode"] == "preserve-aspect-fit" {
            scale = Vec2::splat(scale.min_element());
        }
        look.size *= scale;
        look.offset = self.set.json["tileoffset"].vector("x", "y") * scale;
    }

    /// Has its look stand on the bottom left corner of a cell.
    pub fn stand(&self, look: &mut Look, geometry: &Geometry) {
        let mut room = if self.set.json["tilerendersize"] == "grid" {
            geometry.cell
        } else {
            look.size
        };
        self.fit(look, room);
        if geometry.orientation == Orientation::Hexagonal {
            look.rotation =
                f32::from(60 * u8::from(self.has_bit(29)) + 120 * u8::from(self.has_bit(28)));
        } else if self.has_bit(29) {
            (look.rotation, look.flips) = (90.0, [look.flips[1], !look.flips[0]]);
            room = Vec2::new(room.y, room.x);
        }
        look.offset += (room - geometry.cell) * Vec2::new(0.5, -0.5);
    }

    /// The point of its box that an object's position means, from 0 to 1.
    pub fn anchor(&self, geometry: &Geometry) -> Vec2 {
        let alignment = match self.set.json.text("objectalignment") {
            "" | "unspecified" if geometry.orientation == Orientation::Isometric => "bottom",
            "" | "unspecified" => "bottomleft",
            stated => stated,
        };
        let along = |first, last| {
            if alignment.contains(first) {
                0.0
            } else if alignment.contains(last) {
                1.0
            } else {
                0.5
            }
        };
        Vec2::new(along("left", "right"), along("top", "bottom"))
    }
}
