//! The parts of LDtk's JSON that are read. Fields have come and gone since 1.0, so any may be missing.

use serde::Deserialize;

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct World {
    pub json_version: Option<String>,
    pub identifier: String,
    pub world_layout: Option<String>,
    pub levels: Vec<Level>,
    /// Of the project, which is its one world unless it has these.
    pub worlds: Vec<World>,
    pub defs: Definitions,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Definitions {
    pub layers: Vec<LayerDefinition>,
    pub entities: Vec<EntityDefinition>,
    pub tilesets: Vec<Tileset>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct LayerDefinition {
    pub uid: i64,
    pub int_grid_values: Vec<GridValue>,
    pub parallax_factor_x: f32,
    pub parallax_factor_y: f32,
    pub parallax_scaling: bool,
    pub tile_pivot_x: f32,
    pub tile_pivot_y: f32,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct GridValue {
    pub value: u32,
    pub identifier: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct EntityDefinition {
    pub uid: i64,
    pub identifier: String,
    pub field_defs: Vec<FieldDefinition>,
    pub tile_render_mode: Option<String>,
    pub tile_opacity: Option<f32>,
    /// Top, right, bottom and left.
    pub nine_slice_borders: Vec<u32>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct FieldDefinition {
    pub identifier: String,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Tileset {
    pub uid: i64,
    pub identifier: String,
    pub rel_path: Option<String>,
    pub tile_grid_size: u32,
    pub enum_tags: Vec<Tag>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Tag {
    pub enum_value_id: String,
    pub tile_ids: Vec<u32>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Level {
    pub identifier: String,
    pub iid: String,
    pub world_x: f32,
    pub world_y: f32,
    pub px_wid: f32,
    pub px_hei: f32,
    #[serde(rename = "__bgColor")]
    pub colour: String,
    pub bg_rel_path: Option<String>,
    #[serde(rename = "__bgPos")]
    pub backdrop: Option<Backdrop>,
    pub external_rel_path: Option<String>,
    pub field_instances: Vec<Field>,
    pub layer_instances: Option<Vec<Layer>>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Backdrop {
    pub top_left_px: [f32; 2],
    pub scale: [f32; 2],
    pub crop_rect: [f32; 4],
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Layer {
    #[serde(rename = "__identifier")]
    pub identifier: String,
    #[serde(rename = "__type")]
    pub kind: String,
    #[serde(rename = "__cWid")]
    pub columns: u32,
    #[serde(rename = "__gridSize")]
    pub grid_size: i32,
    #[serde(rename = "__opacity")]
    pub opacity: Option<f32>,
    #[serde(rename = "__pxTotalOffsetX")]
    pub offset_x: f32,
    #[serde(rename = "__pxTotalOffsetY")]
    pub offset_y: f32,
    #[serde(rename = "__tilesetDefUid")]
    pub tileset: Option<i64>,
    pub layer_def_uid: i64,
    pub visible: Option<bool>,
    pub int_grid_csv: Vec<u32>,
    pub auto_layer_tiles: Vec<Tile>,
    pub grid_tiles: Vec<Tile>,
    pub entity_instances: Vec<Entity>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Tile {
    pub px: [f32; 2],
    pub src: [u32; 2],
    #[serde(rename = "f")]
    pub flips: u8,
    #[serde(rename = "t")]
    pub id: u32,
    #[serde(rename = "a")]
    pub alpha: Option<f32>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Entity {
    #[serde(rename = "__identifier")]
    pub identifier: String,
    #[serde(rename = "__pivot")]
    pub pivot: [f32; 2],
    #[serde(rename = "__tile")]
    pub tile: Option<TileRectangle>,
    pub iid: String,
    pub def_uid: i64,
    pub px: [f32; 2],
    pub width: f32,
    pub height: f32,
    pub field_instances: Vec<Field>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct TileRectangle {
    pub tileset_uid: i64,
    pub x: u32,
    pub y: u32,
    pub w: u32,
    pub h: u32,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Field {
    #[serde(rename = "__identifier")]
    pub identifier: String,
    #[serde(rename = "__type")]
    pub kind: String,
    #[serde(rename = "__value")]
    pub value: serde_json::Value,
}
