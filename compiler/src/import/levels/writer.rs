//! Builds the scene of a level, and the data that says where the levels are.

use std::path::Path;

use scenebake_core::Guid;
use scenebake_core::glam::{IVec2, Vec2, Vec4};
use scenebake_core::rules::path::link_key;

use super::level::{Field, Lattice, Layer, Level, Object, Outline, Shape};
use super::links::Links;
use super::reading::{Reading, within};
use super::settings::Settings;
use super::solids::merged;
use super::tiles::Appearance;
use crate::diagnostics::text::{Owner, Region, SourceText};
use crate::syntax::{Builder, Kind, Tree};

pub struct Writer<'w, 'r, 'a> {
    pub level: &'w Level,
    pub settings: &'w Settings,
    pub links: &'w Links<'w>,
    pub reading: &'w mut Reading<'r, 'a>,
    pub out: Builder,
    pub regions: Vec<Region>,
    /// The level, the layer and the object that are being written.
    pub place: String,
    /// How many layers have been given a z.
    layers: u32,
}

pub fn scene(
    level: &Level,
    settings: &Settings,
    links: &Links<'_>,
    reading: &mut Reading<'_, '_>,
) -> (SourceText, Tree) {
    let path = reading.path(&level.file);
    let mut writer = Writer {
        level,
        settings,
        links,
        reading,
        out: Builder::default(),
        regions: Vec::new(),
        place: String::new(),
        layers: 0,
    };
    writer.level();
    let (text, tree) = writer.out.finish();
    (SourceText::generated(&path, text, writer.regions), tree)
}

/// A point of the editor's in the game's space.
pub fn point(settings: &Settings, pixels: Vec2) -> [f32; 2] {
    (Vec2::new(pixels.x, 0.0 - pixels.y) / settings.pixels_per_unit).to_array()
}

/// The `LevelMap` of the levels whose scenes are in a folder.
pub fn map(folder: &str, levels: &[Level], settings: &Settings, path: &Path) -> (SourceText, Tree) {
    let bounds = |level: &Level| {
        level
            .bounds
            .map(|corner| corner + level.place.unwrap_or_default())
    };
    let mut out = Builder::default();
    if let Some(name) = &settings.id {
        let id = Guid::of_document(name).to_string();
        out.open(Kind::Struct, "Data").word("id").string(&id);
        out.word("value");
    }
    out.open(Kind::Struct, "LevelMap")
        .word("levels")
        .open(Kind::List, "");
    for level in levels {
        let [min, max] = bounds(level);
        out.open(Kind::Struct, "")
            .word("scene")
            .string(&format!("{folder}/{}", level.name));
        out.word("min")
            .numbers(Kind::Tuple, "", &point(settings, min.with_y(max.y)));
        out.word("max")
            .numbers(Kind::Tuple, "", &point(settings, max.with_y(min.y)));
        if let Some(colour) = level.background {
            out.word("background").numbers(
                Kind::List,
                "",
                &colour.map(|channel| f32::from(channel) / 255.0),
            );
        }
        out.word("neighbours").open(Kind::List, "");
        for other in levels
            .iter()
            .filter(|other| other.name != level.name && other.place.and(level.place).is_some())
        {
            let [other_min, other_max] = bounds(other);
            if other_min.cmple(max).all() && min.cmple(other_max).all() {
                out.string(&format!("{folder}/{}", other.name));
            }
        }
        out.close().close();
    }
    out.close().close();
    if settings.id.is_some() {
        out.close();
    }
    let (text, tree) = out.finish();
    let owner = Owner {
        name: "the places of its levels".to_owned(),
        is_scene: false,
        number: 0,
    };
    let region = Region {
        start: 0,
        owner,
        property: None,
        authored: 0..0,
    };
    (SourceText::generated(path, text, vec![region]), tree)
}

impl Writer<'_, '_, '_> {
    fn level(&mut self) {
        let level = self.level;
        self.enter(level.name.clone());
        self.out.open(Kind::Struct, "Scene");
        if let Some(id) = level.id {
            self.out.word("id").string(&id.to_string());
        }
        self.out.word("extern_keys").open(Kind::List, "");
        for target in self.links.foreign_to(&level.name) {
            self.out.string(&link_key(target));
        }
        self.out.close().word("objects").open(Kind::List, "");
        self.open_object(
            &level.name,
            Some(self.own_id("level")),
            level.place.unwrap_or_default(),
            0.0,
        );
        self.out.word("components").open(Kind::List, "");
        self.components_of_plain(&level.fields, "a level", true);
        self.out.close().word("children").open(Kind::List, "");
        for layer in &level.layers {
            self.layer(
                layer,
                &level.name,
                Appearance {
                    tint: Vec4::ONE,
                    parallax: Vec2::ONE,
                },
            );
        }
        self.out.close().close().close().close();
    }

    /// The GUID of something that has no id in the editor.
    fn own_id(&self, name: &str) -> Guid {
        let scene = format!("{}/{}", self.reading.import.name.asset, self.level.name);
        self.level
            .id
            .unwrap_or(Guid::of_document(&scene))
            .join(Guid::of_label(name))
    }

    /// Notes that what is written next comes from a place, and from no field.
    pub fn enter(&mut self, place: String) {
        self.place = place;
        self.add_region(self.out.position(), None);
    }

    pub fn add_region(&mut self, start: usize, field: Option<&str>) {
        let owner = Owner {
            name: self.place.clone(),
            is_scene: false,
            number: 0,
        };
        self.regions.push(Region {
            start,
            owner,
            property: field.map(str::to_owned),
            authored: start..self.out.position(),
        });
    }

    pub fn point(&mut self, pixels: Vec2) {
        self.out
            .numbers(Kind::Tuple, "", &point(self.settings, pixels));
    }

    pub fn size(&mut self, pixels: Vec2) {
        self.out.numbers(
            Kind::Tuple,
            "",
            &(pixels / self.settings.pixels_per_unit).to_array(),
        );
    }

    fn open_object(&mut self, name: &str, id: Option<Guid>, position: Vec2, z: f32) {
        let [x, y] = point(self.settings, position);
        self.out
            .open(Kind::Struct, "Object")
            .word("position")
            .numbers(Kind::Tuple, "", &[x, y, z]);
        if !name.is_empty() {
            self.out.word("name").string(name);
        }
        if let Some(id) = id {
            self.out.word("id").string(&id.to_string());
        }
    }

    fn open_outline(&mut self, name: &str, id: Guid, outline: &Outline, z: f32) {
        self.open_object(name, Some(id), outline.centre, z);
        if outline.rotation != 0.0 {
            self.out
                .word("rotation")
                .numbers(Kind::Tuple, "Euler", &[0.0, 0.0, -outline.rotation]);
        }
    }

    fn layer(&mut self, layer: &Layer, parent: &str, inherited: Appearance) {
        let place = within(parent, &layer.name);
        let appearance = Appearance {
            tint: inherited.tint * layer.tint,
            parallax: inherited.parallax * layer.parallax,
        };
        // A group is at 0, so that the z of each layer is the same in the world.
        let z = if layer.layers.is_empty() {
            self.layers
        } else {
            0
        };
        self.layers += u32::from(layer.layers.is_empty());
        self.enter(place.clone());
        self.open_object(&layer.name, layer.id, layer.offset, z as f32);
        self.out.word("components").open(Kind::List, "");
        self.tiles(layer.lattice, &layer.looks, &layer.tiles, appearance);
        if let Some(grid) = &layer.grid {
            self.grid(layer.lattice, grid);
        }
        self.components_of_plain(&layer.fields, "a layer", true);
        self.out.close().word("children").open(Kind::List, "");
        self.solids(layer, &place);
        for (rank, object) in layer.objects.iter().enumerate() {
            self.object(
                object,
                &place,
                appearance,
                rank as f32 / layer.objects.len() as f32,
            );
        }
        for inner in &layer.layers {
            self.layer(inner, &place, appearance);
        }
        self.out.close().close();
    }

    fn solids(&mut self, layer: &Layer, place: &str) {
        let layer_id = layer
            .id
            .unwrap_or_else(|| self.own_id(&format!("layer {}", self.layers)));
        for (name, outlines) in &layer.solids {
            let Some(prefab) = self.settings.cells.get(name) else {
                if name.is_empty() && !self.settings.ignore.contains(name) {
                    let message = "tiles have collision shapes without a class, which place nothing: give `cells` the key \"\", or put that in `ignore`";
                    self.reading.warn(place, message.to_owned());
                }
                continue;
            };
            self.enter(within(place, name));
            let mut ranks = foldhash::HashMap::<_, u32>::default();
            for outline in merged(outlines) {
                let corner = (outline.centre - outline.size / 2.0).round().as_ivec2();
                let rank = *ranks
                    .entry(corner)
                    .and_modify(|rank| *rank += 1)
                    .or_default();
                let id = layer_id.join(Guid::of_name(
                    &format!("{name} {} {}", corner.x, corner.y),
                    rank,
                ));
                self.open_outline(name, id, &outline, 0.0);
                self.placement(prefab, &outline, &[]);
                self.out.close();
            }
        }
    }

    fn object(&mut self, object: &Object, layer: &str, mut appearance: Appearance, z: f32) {
        let (class, name) = (&object.class, object.title());
        let number = object
            .number
            .map_or(object.id.to_string(), |number| number.to_string());
        self.enter(within(layer, format!("{name} ({number})").trim_start()));
        self.open_outline(name, object.id, &object.outline, z);
        if self.links.is_linked(object.id) {
            self.out.word("key").string(&link_key(object.id));
        }
        let is_ignored = self.settings.ignore.contains(class);
        if let Some(prefab) = self.settings.prefabs.get(class).filter(|_| !is_ignored) {
            self.placement(prefab, &object.outline, &object.fields);
            self.out.close();
            return;
        }

        if !class.is_empty() && !is_ignored {
            let mut message =
                format!("the type `{class}` places nothing: add it to `prefabs`, or to `ignore`");
            let is_namesake = |prefab: &&String| {
                let (_, last) = prefab.rsplit_once('/').unwrap_or(("", prefab));
                last.eq_ignore_ascii_case(class)
            };
            if let Some(prefab) = self.settings.prefabs.values().find(is_namesake) {
                message += &format!(". Is it the prefab `{prefab}`?");
            }
            self.reading.warn(&self.place, message);
        }
        if matches!(object.outline.shape, Shape::Text(_)) && !is_ignored {
            self.reading.warn(&self.place, "texts are not drawn: give them a class that places a prefab with the parameter `text`".to_owned());
        }
        self.out.word("components").open(Kind::List, "");
        appearance.tint.w *= object.opacity;
        let tiles: Vec<_> = (0..object.sprite.len() as u32)
            .map(|look| (IVec2::ZERO, look))
            .collect();
        self.tiles(Lattice::default(), &object.sprite, &tiles, appearance);
        self.shape(&object.outline);
        self.components_of_plain(
            &object.fields,
            "an object that places no prefab",
            class.is_empty(),
        );
        self.out.close().close();
    }

    fn placement(&mut self, prefab: &str, outline: &Outline, fields: &[Field]) {
        self.out
            .word("prefab")
            .string(prefab)
            .word("components")
            .open(Kind::List, "");
        if !matches!(outline.shape, Shape::Rectangle | Shape::Point) {
            self.shape(outline);
        }
        self.components(fields, false);
        self.out.close().word("args").open(Kind::Map, "");
        self.arguments(fields, outline);
        self.out.close();
    }

    pub fn points(&mut self, points: &[Vec2]) {
        self.out.open(Kind::List, "");
        for &point in points {
            self.point(point);
        }
        self.out.close();
    }

    fn shape(&mut self, outline: &Outline) {
        self.out.open(Kind::Tuple, "LevelShape");
        let variant = match outline.shape {
            Shape::Point => {
                self.out.word("Point").close();
                return;
            }
            Shape::Rectangle => "Rectangle",
            Shape::Ellipse => "Ellipse",
            Shape::Polygon(_) => "Polygon",
            Shape::Polyline(_) => "Polyline",
            Shape::Text(_) => "Text",
        };
        self.out.open(Kind::Tuple, variant);
        match &outline.shape {
            Shape::Polygon(points) | Shape::Polyline(points) => self.points(points),
            _ => self.size(outline.size),
        }
        if let Shape::Text(text) = &outline.shape {
            self.out.string(text);
        }
        self.out.close().close();
    }
}
