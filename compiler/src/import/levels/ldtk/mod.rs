//! Reads an LDtk project.

mod file;
mod sprites;

use foldhash::HashMap;
use scenebake_core::Guid;
use scenebake_core::glam::{IVec2, Vec2};
use serde_json::Value as Json;

use super::level::{Field, Grid, Lattice, Layer, Level, Look, Object, Outline, Value};
use super::reading::{Reading, colour, within};
use super::settings::Settings;
use crate::diagnostics::Location;
use crate::import::EntityType;

pub fn read(
    reading: &mut Reading<'_, '_>,
    name: &str,
    settings: &Settings,
) -> Result<Vec<Level>, String> {
    let project: file::World = parse(reading, name)?;
    match project.json_version.as_deref() {
        None => return Err("this is no LDtk project".to_owned()),
        Some(version) if version.starts_with("0.") => {
            return Err(format!(
                "this is from LDtk {version}: save it with 1.0 or later"
            ));
        }
        Some(_) => {}
    }
    let mut reader = Reader {
        reading,
        name,
        definitions: &project.defs,
    };
    let mut levels = Vec::new();
    for world in project.worlds.iter().chain([&project]) {
        let is_laid_out = !world
            .world_layout
            .as_deref()
            .is_some_and(|layout| layout.starts_with("Linear"));
        for listed in &world.levels {
            let mut level = reader.level(listed)?;
            level.place = Some(Vec2::new(listed.world_x, listed.world_y)).filter(|_| is_laid_out);
            if project.worlds.len() > 1 {
                level.name = format!("{}/{}", world.identifier, level.name);
            }
            levels.push(level);
        }
    }
    for definition in &project.defs.entities {
        note_entity_type(reading, definition, &levels, settings);
    }
    Ok(levels)
}

/// Has the bake compare a type with its prefab, as far as no entity of it does that already.
fn note_entity_type(
    reading: &mut Reading<'_, '_>,
    definition: &file::EntityDefinition,
    levels: &[Level],
    settings: &Settings,
) {
    let name = &definition.identifier;
    let Some(prefab) = settings
        .prefabs
        .get(name)
        .filter(|_| !settings.ignore.contains(name))
    else {
        return;
    };
    let objects = levels
        .iter()
        .flat_map(|level| &level.layers)
        .flat_map(|layer| &layer.objects);
    let entities: Vec<_> = objects.filter(|object| object.class == *name).collect();
    let stated = || {
        entities
            .iter()
            .flat_map(|entity| &entity.fields)
            .filter(|field| !matches!(field.value, Value::Null))
    };
    let fields: Vec<_> = definition
        .field_defs
        .iter()
        .map(|field| field.identifier.clone())
        .collect();
    let mut untried = fields.clone();
    // With `__` a field names a component.
    untried.retain(|field| {
        !field.contains("__")
            && !settings.ignore.contains(field)
            && stated().all(|other| other.name != *field)
    });
    let location = Location {
        node: Some(within("entity definitions", name)),
        ..Location::of_file(&reading.path(&reading.file))
    };
    reading.import.result.entity_types.push(EntityType {
        prefab: prefab.clone(),
        fields,
        untried,
        is_placed: !entities.is_empty(),
        location,
    });
}

fn parse<T: serde::de::DeserializeOwned>(
    reading: &mut Reading<'_, '_>,
    name: &str,
) -> Result<T, String> {
    serde_json::from_str(&reading.text(name)?)
        .map_err(|cause| format!("`{name}` is not as LDtk writes it: {cause}"))
}

fn guid(iid: &str) -> Guid {
    Guid::parse(iid).unwrap_or_else(|| Guid::of_label(iid))
}

struct Reader<'l, 'r, 'a> {
    reading: &'l mut Reading<'r, 'a>,
    /// The project's file, from which all paths start.
    name: &'l str,
    definitions: &'l file::Definitions,
}

impl Reader<'_, '_, '_> {
    fn level(&mut self, listed: &file::Level) -> Result<Level, String> {
        let mut separate = None;
        if let Some(path) = listed
            .external_rel_path
            .as_deref()
            .filter(|_| listed.layer_instances.is_none())
        {
            let name = self.reading.beside(self.name, path)?;
            separate = Some(parse::<file::Level>(self.reading, &name)?);
        }
        let stated = separate.as_ref().unwrap_or(listed);
        let (place, id, size) = (
            &stated.identifier,
            guid(&stated.iid),
            Vec2::new(stated.px_wid, stated.px_hei),
        );
        let mut layers = Vec::from_iter(self.backdrop(stated, id));
        for layer in stated.layer_instances.iter().flatten().rev() {
            layers.push(self.layer(layer, id, &within(place, &layer.identifier)));
        }
        let grid_size = stated
            .layer_instances
            .iter()
            .flatten()
            .next()
            .map_or(1, |layer| layer.grid_size) as f32;
        Ok(Level {
            name: place.clone(),
            file: self.name.to_owned(),
            id: Some(id),
            place: None,
            bounds: [Vec2::ZERO, size],
            background: colour(&stated.colour),
            parallax_origin: size / 2.0,
            fields: self.fields(&stated.field_instances, place, &|cell| {
                (cell + 0.5) * grid_size
            }),
            layers,
        })
    }

    /// A picture under the asset root. One that cannot be drawn is reported.
    fn image(&mut self, path: Option<&str>, title: &str, place: &str) -> Option<String> {
        let Some(path) =
            path.filter(|path| !path.ends_with(".aseprite") && !path.ends_with(".ase"))
        else {
            let message = format!(
                "`{title}` is not drawn, as it is an Aseprite file or LDtk's own icons: use a PNG file"
            );
            self.reading.warn(place, message);
            return None;
        };
        self.reading
            .beside(self.name, path)
            .map_err(|why| self.reading.error(place, why))
            .ok()
    }

    fn backdrop(&mut self, level: &file::Level, id: Guid) -> Option<Layer> {
        let (path, backdrop) = (level.bg_rel_path.as_deref()?, level.backdrop.as_ref()?);
        let image = self.image(Some(path), path, &level.identifier)?;
        let size = Vec2::from_slice(&backdrop.crop_rect[2..]) * Vec2::from(backdrop.scale);
        let look = Look::of(
            &image,
            backdrop.crop_rect.map(|pixels| pixels.round() as u32),
        );
        let mut layer = Layer::new(
            "Background image",
            Some(id.join(Guid::of_label("background"))),
        );
        layer.looks.push(Look {
            size,
            offset: Vec2::from(backdrop.top_left_px) + size / 2.0,
            ..look
        });
        layer.tiles.push((IVec2::ZERO, 0));
        Some(layer)
    }

    fn layer(&mut self, stated: &file::Layer, level: Guid, place: &str) -> Layer {
        let unknown = file::LayerDefinition::default();
        let definition = self
            .definitions
            .layers
            .iter()
            .find(|it| it.uid == stated.layer_def_uid)
            .unwrap_or(&unknown);
        let mut layer = Layer::new(
            &stated.identifier,
            Some(level.join(Guid::of_name("layer", stated.layer_def_uid as u32))),
        );
        layer.offset = Vec2::new(stated.offset_x, stated.offset_y);
        layer.tint.w = if stated.visible == Some(false) {
            0.0
        } else {
            stated.opacity.unwrap_or(1.0)
        };
        layer.parallax =
            1.0 - Vec2::new(definition.parallax_factor_x, definition.parallax_factor_y);
        if definition.parallax_scaling && layer.parallax != Vec2::ONE {
            self.reading.warn(
                place,
                format!(
                    "the layer `{}` scrolls with its parallax, but is not scaled by it",
                    stated.identifier
                ),
            );
        }
        let cell = Vec2::splat(stated.grid_size.max(1) as f32);
        if stated.kind != "Entities" {
            layer.lattice = Lattice::square(cell);
        }
        if stated.kind == "IntGrid" {
            add_grid(&mut layer, stated, definition, cell);
        }
        self.add_tiles(
            &mut layer,
            stated,
            Vec2::new(definition.tile_pivot_x, definition.tile_pivot_y),
            place,
        );
        for entity in &stated.entity_instances {
            layer
                .objects
                .push(self.entity(entity, cell, &within(place, &entity.identifier)));
        }
        layer
    }

    fn add_tiles(&mut self, layer: &mut Layer, stated: &file::Layer, pivot: Vec2, place: &str) {
        let mut tiles = stated
            .auto_layer_tiles
            .iter()
            .chain(&stated.grid_tiles)
            .peekable();
        if tiles.peek().is_none() {
            return;
        }
        let Some(tileset) = self
            .definitions
            .tilesets
            .iter()
            .find(|it| Some(it.uid) == stated.tileset)
        else {
            return self.reading.error(
                place,
                "its tiles are from a tile set that the project lacks".to_owned(),
            );
        };
        let image = self.image(tileset.rel_path.as_deref(), &tileset.identifier, place);
        let (step, side) = (stated.grid_size.max(1) as f32, tileset.tile_grid_size);
        let mut numbers = HashMap::default();
        for tile in tiles {
            let cell = (Vec2::from(tile.px) / step).floor().as_ivec2();
            let centre = Vec2::from(tile.px) + pivot * (step - side as f32) + side as f32 / 2.0;
            for tag in tileset
                .enum_tags
                .iter()
                .filter(|tag| tag.tile_ids.contains(&tile.id))
            {
                layer.add_solid(
                    &tag.enum_value_id,
                    Outline::rectangle(centre, Vec2::splat(side as f32)),
                );
            }
            let Some(image) = &image else {
                continue;
            };
            let (offset, alpha) = (
                centre - layer.lattice.centre(cell),
                tile.alpha.unwrap_or(1.0),
            );
            let number = numbers
                .entry((
                    tile.src,
                    tile.flips,
                    [offset.x, offset.y, alpha].map(f32::to_bits),
                ))
                .or_insert_with(|| {
                    layer.looks.push(Look {
                        id: tile.id,
                        offset,
                        flips: [tile.flips & 1 != 0, tile.flips & 2 != 0],
                        transparency: 1.0 - alpha,
                        ..Look::of(image, [tile.src[0], tile.src[1], side, side])
                    });
                    layer.looks.len() as u32 - 1
                });
            layer.tiles.push((cell, *number));
        }
    }

    fn entity(&mut self, entity: &file::Entity, cell: Vec2, place: &str) -> Object {
        let unknown = file::EntityDefinition::default();
        let definition = self
            .definitions
            .entities
            .iter()
            .find(|it| it.uid == entity.def_uid)
            .unwrap_or(&unknown);
        let size = Vec2::new(entity.width, entity.height);
        let centre = Vec2::from(entity.px) + (0.5 - Vec2::from(entity.pivot)) * size;
        let mut sprite = Vec::new();
        if let Some(tile) = &entity.tile
            && let Some(tileset) = self
                .definitions
                .tilesets
                .iter()
                .find(|it| it.uid == tile.tileset_uid)
            && let Some(image) = self.image(tileset.rel_path.as_deref(), &tileset.identifier, place)
        {
            sprite = sprites::sprite(entity, definition, &image, tile);
        }
        Object {
            id: guid(&entity.iid),
            number: None,
            name: String::new(),
            class: entity.identifier.clone(),
            outline: Outline::rectangle(centre, size),
            sprite,
            opacity: definition.tile_opacity.unwrap_or(1.0),
            fields: self.fields(&entity.field_instances, place, &|point| {
                (point + 0.5) * cell - centre
            }),
        }
    }

    /// `locate` gives the pixels for a cell.
    fn fields(
        &mut self,
        fields: &[file::Field],
        place: &str,
        locate: &dyn Fn(Vec2) -> Vec2,
    ) -> Vec<Field> {
        let mut all = Vec::new();
        for field in fields {
            let kind = field
                .kind
                .trim_start_matches("Array<")
                .trim_end_matches('>');
            match self.value(&field.value, kind, locate) {
                Ok(value) => all.push(Field {
                    name: field.identifier.clone(),
                    class: String::new(),
                    value,
                }),
                Err(why) => self
                    .reading
                    .error(place, format!("the field `{}`: {why}", field.identifier)),
            }
        }
        all
    }

    fn value(
        &mut self,
        json: &Json,
        kind: &str,
        locate: &dyn Fn(Vec2) -> Vec2,
    ) -> Result<Value, String> {
        let number = |name| json[name].as_f64().unwrap_or_default() as f32;
        Ok(match (json, kind) {
            (Json::Null, _) => Value::Null,
            (Json::Bool(flag), _) => Value::Bool(*flag),
            (Json::Number(number), _) => Value::Number(number.to_string()),
            (Json::Array(items), _) => Value::List(
                items
                    .iter()
                    .map(|item| self.value(item, kind, locate))
                    .collect::<Result<_, _>>()?,
            ),
            (Json::String(text), "Color") => Value::Colour(colour(text).ok_or("it is no colour")?),
            (Json::String(path), "FilePath") => Value::Text(self.reading.beside(self.name, path)?),
            (Json::String(text), _) => Value::Text(text.clone()),
            (Json::Object(_), "Point") => {
                Value::Point(locate(Vec2::new(number("cx"), number("cy"))))
            }
            (Json::Object(_), "EntityRef") => {
                Value::Reference(guid(json["entityIid"].as_str().unwrap_or_default()))
            }
            (Json::Object(_), "Tile") => Value::List(
                ["x", "y", "w", "h"]
                    .map(|name| Value::Number(number(name).to_string()))
                    .to_vec(),
            ),
            (Json::Object(_), _) => return Err(format!("its type `{kind}` is not known")),
        })
    }
}

fn add_grid(
    layer: &mut Layer,
    stated: &file::Layer,
    definition: &file::LayerDefinition,
    cell: Vec2,
) {
    let named = definition
        .int_grid_values
        .iter()
        .filter_map(|it| Some((it.value, it.identifier.clone()?)));
    let grid = Grid {
        columns: stated.columns.max(1),
        values: stated.int_grid_csv.clone(),
        names: named.collect(),
    };
    for (number, value) in (0..).zip(&grid.values).filter(|(_, value)| **value != 0) {
        let centre = layer.lattice.centre(IVec2::new(
            (number % grid.columns) as i32,
            (number / grid.columns) as i32,
        ));
        let name = grid
            .names
            .get(value)
            .map_or_else(|| value.to_string(), String::clone);
        layer.add_solid(&name, Outline::rectangle(centre, cell));
    }
    layer.grid = Some(grid);
}
