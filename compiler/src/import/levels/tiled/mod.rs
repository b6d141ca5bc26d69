//! Reads Tiled's maps and worlds, in XML and in JSON.
//!
//! The crate `tiled` reads no JSON and no project, and gives a tile object no class.

mod cells;
mod geometry;
mod json;
mod objects;
mod properties;
mod tilesets;
mod world;
mod xml;

use std::rc::Rc;

use foldhash::HashMap;
use geometry::Geometry;
use json::{Members, open};
use scenebake_core::Guid;
use scenebake_core::glam::{IVec2, Vec2, Vec4};
use serde_json::Value as Json;
use tilesets::Tilesets;

use super::level::{Field, Lattice, Layer, Level, Look, Outline};
use super::reading::{Reading, colour, within};
use super::settings::Settings;

pub fn read(
    reading: &mut Reading<'_, '_>,
    file: &str,
    settings: &Settings,
) -> Result<Vec<Level>, String> {
    if !file.ends_with(".world") {
        return Ok(vec![read_map(reading, file, settings)?]);
    }
    let mut levels = Vec::new();
    for (map, place) in world::maps_of(reading, file)? {
        reading.file.clone_from(&map);
        match read_map(reading, &map, settings) {
            Ok(level) => levels.push(Level {
                place: Some(place),
                ..level
            }),
            Err(why) => reading.error("", why),
        }
    }
    Ok(levels)
}

/// The one that has the custom types.
#[derive(Default)]
struct Project {
    file: String,
    json: Json,
}

impl Project {
    /// That in a map's folder, or else in the nearest above it.
    fn of(reading: &mut Reading<'_, '_>, map: &str) -> Result<Self, String> {
        let folder_length = |file: &str| file.rfind('/').map_or(0, |slash| slash + 1);
        let is_above = |file: &&String| {
            file.ends_with(".tiled-project") && map.starts_with(&file[..folder_length(file)])
        };
        match reading
            .import
            .listing()
            .iter()
            .filter(is_above)
            .max_by_key(|file| folder_length(file))
        {
            Some(file) => Ok(Self {
                file: file.clone(),
                json: open(reading, file)?,
            }),
            None => Ok(Self::default()),
        }
    }
}

struct MapReader<'m, 'r, 'a> {
    reading: &'m mut Reading<'r, 'a>,
    file: &'m str,
    /// The scene's, of which those of its layers and objects are made.
    id: Guid,
    project: Project,
    geometry: Geometry,
    tilesets: Tilesets,
    templates: HashMap<String, Rc<objects::Template>>,
    /// The least and the greatest of the cells that have a tile.
    painted: Option<[IVec2; 2]>,
}

fn read_map(
    reading: &mut Reading<'_, '_>,
    file: &str,
    settings: &Settings,
) -> Result<Level, String> {
    let map = open(reading, file)?;
    if map.get("orientation").is_none() {
        return Err("this is no map of Tiled's".to_owned());
    }
    let name = file
        .rsplit('/')
        .next()
        .and_then(|name| name.rsplit_once('.'))
        .map_or(file, |(stem, _)| stem);
    let name = crate::input::unicode::composed(name).into_owned();
    let folder = settings.id.as_deref().unwrap_or(reading.import.name.asset);
    let mut reader = MapReader {
        id: Guid::of_document(&format!("{folder}/{name}")),
        project: Project::of(reading, file)?,
        geometry: Geometry::of(&map)?,
        tilesets: Tilesets::read(map.list("tilesets"), file, reading)?,
        templates: HashMap::default(),
        painted: None,
        reading,
        file,
    };
    let mut layers = reader.layers(&map, &name);
    let whole = [
        IVec2::ZERO,
        (map.vector("width", "height") - 1.0)
            .as_ivec2()
            .max(IVec2::ZERO),
    ];
    let [first, last] = reader
        .painted
        .filter(|_| map.flag_or("infinite", false))
        .unwrap_or(whole);
    let bounds = reader.geometry.bounds(first, last);
    repeat_images(&mut layers, bounds, reader.reading)?;
    Ok(Level {
        file: file.to_owned(),
        // Without an `id`, the scene's name stands for the same GUID.
        id: settings.id.is_some().then_some(reader.id),
        bounds,
        background: colour(map.text("backgroundcolor")),
        parallax_origin: map.vector("parallaxoriginx", "parallaxoriginy"),
        fields: reader.fields_with_class(&map)?,
        layers,
        name,
        ..Level::default()
    })
}

/// Has each image layer that repeats cover the map, and as much again on each side. `bounds` is in the layers' parent.
fn repeat_images(
    layers: &mut [Layer],
    bounds: [Vec2; 2],
    reading: &Reading<'_, '_>,
) -> Result<(), String> {
    for layer in layers {
        let [min, max] = bounds.map(|corner| corner - layer.offset);
        repeat_images(&mut layer.layers, [min, max], reading)?;
        if let ([look], true) = (&layer.looks[..], layer.repeats.contains(&true)) {
            let cell_at = |point: Vec2| {
                IVec2::select(
                    layer.repeats.into(),
                    (point / look.size).floor().as_ivec2(),
                    IVec2::ZERO,
                )
            };
            let (first, last) = (cell_at(2.0 * min - max), cell_at(2.0 * max - min));
            let [columns, rows] =
                [0, 1].map(|axis| last[axis].abs_diff(first[axis]).saturating_add(1));
            reading.count_cells(columns, rows)?;
            layer.lattice = Lattice {
                origin: Vec2::ZERO,
                ..Lattice::square(look.size)
            };
            layer.tiles = (first.y..=last.y)
                .flat_map(|y| (first.x..=last.x).map(move |x| (IVec2::new(x, y), 0)))
                .collect();
        }
    }
    Ok(())
}

impl MapReader<'_, '_, '_> {
    fn guid(&self, kind: &str, number: u32) -> Guid {
        self.id.join(Guid::of_name(kind, number))
    }

    /// Those of a map or a layer.
    fn fields_with_class(&mut self, owner: &Json) -> Result<Vec<Field>, String> {
        let mut fields = self.defaults(owner.text("class"))?;
        properties::lay_over(&mut fields, self.fields(owner, self.file)?);
        Ok(fields)
    }

    fn layers(&mut self, parent: &Json, place: &str) -> Vec<Layer> {
        let mut layers = Vec::new();
        for stated in parent.list("layers") {
            let place = within(place, stated.text("name"));
            match self.layer(stated, &place) {
                Ok(layer) => layers.push(layer),
                Err(why) => self.reading.error(&place, why),
            }
        }
        layers
    }

    fn layer(&mut self, stated: &Json, place: &str) -> Result<Layer, String> {
        let id = Some(stated.count("id"))
            .filter(|&id| id > 0)
            .map(|id| self.guid("layer", id));
        let mut layer = Layer::new(stated.text("name"), id);
        layer.offset = stated.vector("offsetx", "offsety");
        layer.tint = Vec4::from(
            colour(stated.text("tintcolor"))
                .unwrap_or([255; 4])
                .map(f32::from),
        ) / 255.0;
        layer.tint.w *= if stated.flag_or("visible", true) {
            stated.number_or("opacity", 1.0)
        } else {
            0.0
        };
        layer.parallax = Vec2::new(
            stated.number_or("parallaxx", 1.0),
            stated.number_or("parallaxy", 1.0),
        );
        layer.fields = self.fields_with_class(stated)?;
        if !matches!(stated.text("mode"), "" | "normal") {
            self.reading.warn(
                place,
                format!(
                    "the blend mode `{}` is drawn as the normal one",
                    stated.text("mode")
                ),
            );
        }
        match stated.text("type") {
            "tilelayer" => self.add_tiles(&mut layer, stated)?,
            "objectgroup" => self.add_objects(&mut layer, stated, place),
            "imagelayer" => self.add_image(&mut layer, stated)?,
            "group" => layer.layers = self.layers(stated, place),
            other => return Err(format!("a layer of the type `{other}` is not known")),
        }
        Ok(layer)
    }

    fn add_tiles(&mut self, layer: &mut Layer, stated: &Json) -> Result<(), String> {
        let mut cells = cells::cells(stated, self.reading)?;
        self.geometry.sort(&mut cells);
        layer.lattice = self.geometry.lattice;
        let (mut numbers, mut solids) = (HashMap::default(), Vec::new());
        for (cell, gid) in cells {
            let number = *numbers.entry(gid).or_insert(layer.looks.len());
            if number == layer.looks.len() {
                let tile = self.tilesets.tile(gid)?;
                let mut look = tile.look(self.reading)?;
                let own_size = look.size;
                tile.stand(&mut look, &self.geometry);
                solids.push(objects::solids_of(
                    &tile,
                    &look,
                    own_size,
                    self.geometry.cell,
                ));
                layer.looks.push(look);
            }
            for (name, solid) in &solids[number] {
                layer.add_solid(
                    name,
                    Outline {
                        centre: solid.centre + layer.lattice.centre(cell),
                        ..solid.clone()
                    },
                );
            }
            layer.tiles.push((cell, number as u32));
            let [first, last] = self.painted.get_or_insert([cell; 2]);
            (*first, *last) = (first.min(cell), last.max(cell));
        }
        Ok(())
    }

    fn add_objects(&mut self, layer: &mut Layer, stated: &Json, place: &str) {
        let mut objects = Vec::from_iter(stated.list("objects"));
        if stated["draworder"] != "index" {
            let depth = |object: &Json| self.geometry.point(object.vector("x", "y")).y;
            objects.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
        }
        for object in objects {
            let place = within(
                place,
                format!("{} ({})", object.text("name"), object.count("id")).trim_start(),
            );
            match self.object(object, &place) {
                Ok(object) => layer.objects.push(object),
                Err(why) => self.reading.error(&place, why),
            }
        }
    }

    fn add_image(&mut self, layer: &mut Layer, stated: &Json) -> Result<(), String> {
        if stated.text("image").is_empty() {
            return Ok(());
        }
        let image = self.reading.beside(self.file, stated.text("image"))?;
        let mut look = Look::of(
            &image,
            [
                0,
                0,
                stated.count("imagewidth"),
                stated.count("imageheight"),
            ],
        );
        if look.size.min_element() == 0.0 {
            return Err("the map does not state the size of its picture: save it as TMX, or with Tiled 1.11 or later".to_owned());
        }
        layer.repeats = ["repeatx", "repeaty"].map(|name| stated.flag_or(name, false));
        look.frames[0].colour_key = colour(stated.text("transparentcolor"));
        look.offset = look.size / 2.0 + stated.vector("x", "y");
        layer.looks.push(look);
        layer.tiles.push((IVec2::ZERO, 0));
        Ok(())
    }
}
