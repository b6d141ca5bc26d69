//! Objects with their templates, and the collision shapes of tiles.

use std::rc::Rc;

use scenebake_core::glam::Vec2;
use serde_json::Value as Json;

use super::MapReader;
use super::geometry::Orientation;
use super::json::{Members, open};
use super::properties::lay_over;
use super::tilesets::{Tile, Tilesets};
use crate::import::levels::level::{Look, Object, Outline, Shape, turned};

pub struct Template {
    file: String,
    object: Json,
    tilesets: Tilesets,
}

/// An object over its template.
struct Stated<'j>([&'j Json; 2]);

impl Members for Stated<'_> {
    fn member(&self, name: &str) -> &Json {
        let [own, template] = self.0;
        own.get(name)
            .filter(|value| *value != "")
            .unwrap_or(&template[name])
    }
}

impl MapReader<'_, '_, '_> {
    fn template(&mut self, path: &str) -> Result<Rc<Template>, String> {
        if let Some(known) = self.templates.get(path) {
            return Ok(known.clone());
        }
        let file = self.reading.beside(self.file, path)?;
        let json = open(self.reading, &file)?;
        let tilesets = Tilesets::read(
            &Vec::from_iter(json.get("tileset").cloned()),
            &file,
            self.reading,
        )?;
        let template = Rc::new(Template {
            file,
            object: json["object"].clone(),
            tilesets,
        });
        self.templates.insert(path.to_owned(), template.clone());
        Ok(template)
    }

    pub fn object(&mut self, own: &Json, place: &str) -> Result<Object, String> {
        let template = own["template"]
            .as_str()
            .map(|path| self.template(path))
            .transpose()?;
        let stated = Stated([
            own,
            template
                .as_ref()
                .map_or(&Json::Null, |template| &template.object),
        ]);
        let tilesets = template
            .as_ref()
            .filter(|_| own.get("gid").is_none())
            .map_or(&self.tilesets, |template| &template.tilesets);
        let tile = Some(stated.count("gid"))
            .filter(|&gid| gid != 0)
            .map(|gid| tilesets.tile(gid))
            .transpose()?;
        let class = Some(stated.class())
            .filter(|class| !class.is_empty())
            .or(tile.as_ref().map(|tile| tile.json().class()));
        let class = class.unwrap_or_default().to_owned();

        let mut fields = self.defaults(&class)?;
        if let Some(tile) = &tile {
            lay_over(&mut fields, self.fields(tile.json(), &tile.set.file)?);
        }
        if let Some(template) = &template {
            lay_over(&mut fields, self.fields(&template.object, &template.file)?);
        }
        lay_over(&mut fields, self.fields(own, self.file)?);
        if stated.flag_or("capsule", false) {
            self.reading.warn(
                place,
                "a capsule is read as the rectangle around it".to_owned(),
            );
        }

        let (outline, sprite) = match &tile {
            Some(tile) => self
                .tile_object(&stated, tile)
                .map(|(outline, look)| (outline, vec![look]))?,
            None => (self.shape_object(&stated), Vec::new()),
        };
        let number = own.count("id");
        Ok(Object {
            id: self.guid("object", number),
            number: Some(number),
            name: stated.text("name").to_owned(),
            class,
            outline,
            sprite,
            opacity: if stated.flag_or("visible", true) {
                stated.number_or("opacity", 1.0)
            } else {
                0.0
            },
            fields,
        })
    }

    fn tile_object(&mut self, stated: &Stated<'_>, tile: &Tile) -> Result<(Outline, Look), String> {
        let mut look = tile.look(self.reading)?;
        let (size, rotation) = (
            stated.vector("width", "height"),
            stated.number_or("rotation", 0.0),
        );
        let size = Vec2::select(size.cmpeq(Vec2::ZERO), look.size, size);
        tile.fit(&mut look, size);
        let centre = self.geometry.point(stated.vector("x", "y"))
            + turned((0.5 - tile.anchor(&self.geometry)) * size, rotation);
        Ok((
            Outline {
                rotation,
                ..Outline::rectangle(centre, size)
            },
            look,
        ))
    }

    fn shape_object(&self, stated: &Stated<'_>) -> Outline {
        let (mut shape, mut points) = shape_of(stated);
        if self.geometry.orientation == Orientation::Isometric && !matches!(shape, Shape::Text(_)) {
            points = points
                .into_iter()
                .map(|point| self.geometry.step(point))
                .collect();
            if shape == Shape::Rectangle {
                shape = Shape::Polygon(Vec::new());
            }
        }
        outline(
            shape,
            &points,
            self.geometry.point(stated.vector("x", "y")),
            stated.number_or("rotation", 0.0),
        )
    }
}

/// A shape that lacks its points, and those from its object's position. A box has its corners for them.
fn shape_of(stated: &impl Members) -> (Shape, Vec<Vec2>) {
    let points = |name| {
        stated
            .list(name)
            .iter()
            .map(|point| point.vector("x", "y"))
            .collect()
    };
    let size = stated.vector("width", "height");
    let shape = match stated.member("text")["text"].as_str() {
        _ if stated.member("polygon").is_array() => {
            return (Shape::Polygon(Vec::new()), points("polygon"));
        }
        _ if stated.member("polyline").is_array() => {
            return (Shape::Polyline(Vec::new()), points("polyline"));
        }
        Some(text) => Shape::Text(text.to_owned()),
        None if stated.flag_or("point", false) || size == Vec2::ZERO => {
            return (Shape::Point, Vec::new());
        }
        None if stated.flag_or("ellipse", false) => Shape::Ellipse,
        None => Shape::Rectangle,
    };
    (
        shape,
        vec![Vec2::ZERO, size * Vec2::X, size, size * Vec2::Y],
    )
}

/// The points are turned about `anchor`.
fn outline(mut shape: Shape, points: &[Vec2], anchor: Vec2, rotation: f32) -> Outline {
    let [min, max] = [Vec2::min, Vec2::max]
        .map(|extreme| points.iter().copied().reduce(extreme).unwrap_or_default());
    let middle = (min + max) / 2.0;
    if let Shape::Polygon(own) | Shape::Polyline(own) = &mut shape {
        own.extend(points.iter().map(|&point| point - middle));
    }
    Outline {
        centre: anchor + turned(middle, rotation),
        size: max - min,
        rotation,
        shape,
    }
}

/// What a tile has for `cells`, from the centre of its cell: its collision shapes, or else the cell if it has a class.
pub fn solids_of(tile: &Tile, look: &Look, own_size: Vec2, cell: Vec2) -> Vec<(String, Outline)> {
    let (class, shapes) = (
        tile.json().class(),
        tile.json()["objectgroup"].list("objects"),
    );
    if shapes.is_empty() {
        return Vec::from_iter(
            (!class.is_empty()).then(|| (class.to_owned(), Outline::rectangle(Vec2::ZERO, cell))),
        );
    }
    let scale = look.size / own_size
        * Vec2::from(
            look.flips
                .map(|is_flipped| if is_flipped { -1.0 } else { 1.0 }),
        );
    let mut solids = Vec::new();
    for stated in shapes {
        let (shape, points) = shape_of(stated);
        let points: Vec<_> = points.into_iter().map(|point| point * scale).collect();
        let anchor = look.offset
            + turned(
                (stated.vector("x", "y") - own_size / 2.0) * scale,
                look.rotation,
            );
        let rotation =
            look.rotation + stated.number_or("rotation", 0.0) * (scale.x * scale.y).signum();
        // One that is turned by right angles can still be merged.
        let solid = if rotation % 90.0 == 0.0 {
            outline(
                shape,
                &Vec::from_iter(points.into_iter().map(|point| turned(point, rotation))),
                anchor,
                0.0,
            )
        } else {
            outline(shape, &points, anchor, rotation)
        };
        solids.push((
            Some(stated.class())
                .filter(|own| !own.is_empty())
                .unwrap_or(class)
                .to_owned(),
            solid,
        ));
    }
    solids
}
