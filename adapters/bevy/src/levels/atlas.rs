//! Copies the pictures of a layer's tiles into an image of its own.
//!
//! There each has a border of its outermost pixels, so nothing bleeds under any filter or anti-aliasing. Tiles of
//! several sets share a mesh, and an animation changes pixels and no mesh.

use std::sync::Arc;

use bevy_asset::{AssetId, AssetServer, Assets, Handle, RenderAssetUsages};
use bevy_color::ColorToPacked;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_image::Image;
use bevy_math::{UVec2, Vec2};
use foldhash::HashMap;
use scenebake::AssetPath;
use scenebake::level::{LevelTiles, TileFrame};
use wgpu_types::{Extent3d, TextureDimension, TextureFormat};

use crate::optional::ColorMaterial;

const BORDER: u32 = 2;
/// WebGL 2 has no more. A larger picture gets a page of its own.
const PAGE: u32 = 2048;
/// No graphics card draws a larger one.
const MOST_PIXELS: u32 = 16384 - 2 * BORDER;

#[derive(SystemParam)]
pub struct Stores<'w> {
    server: Res<'w, AssetServer>,
    images: ResMut<'w, Assets<Image>>,
    materials: ResMut<'w, Assets<ColorMaterial>>,
}

/// By the pictures in each.
#[derive(Resource, Default)]
pub struct Atlases(HashMap<Vec<Vec<TileFrame>>, Atlas>);

pub struct Atlas {
    /// It is dropped when nothing else has this.
    pub users: Arc<()>,
    sources: HashMap<AssetPath, Handle<Image>>,
    /// By picture. One that has no size, or too great a size, has none.
    slots: Vec<Option<Slot>>,
    /// The frame that each has by now.
    painted: Vec<Option<usize>>,
    /// Whether all is painted, and nothing moves.
    is_done: bool,
    pages: Vec<Page>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub page: usize,
    /// Its top left and its bottom right corner.
    pub uvs: [Vec2; 2],
    corner: UVec2,
    size: UVec2,
}

struct Page {
    size: UVec2,
    image: Handle<Image>,
    material: Handle<ColorMaterial>,
}

impl Atlases {
    /// With the slot of each look.
    pub fn atlas_for(
        &mut self,
        tiles: &LevelTiles,
        stores: &mut Stores<'_>,
    ) -> (&Atlas, Vec<Option<Slot>>) {
        let (mut pictures, mut numbers) = (Vec::new(), HashMap::default());
        for look in tiles.looks() {
            if *numbers.entry(&look.frames).or_insert(pictures.len()) == pictures.len() {
                pictures.push(look.frames.clone());
            }
        }
        let atlas = self
            .0
            .entry(pictures)
            .or_insert_with_key(|pictures| Atlas::new(pictures, stores));
        let slots = tiles
            .looks()
            .map(|look| atlas.slots[numbers[&look.frames]])
            .collect();
        (atlas, slots)
    }

    pub fn note_modified(&mut self, image: AssetId<Image>) {
        for atlas in self
            .0
            .values_mut()
            .filter(|atlas| atlas.sources.values().any(|source| source.id() == image))
        {
            atlas.painted.fill(None);
            atlas.is_done = false;
        }
    }

    pub fn paint(&mut self, stores: &mut Stores<'_>, milliseconds: u64) {
        self.0
            .retain(|_, atlas| Arc::strong_count(&atlas.users) > 1);
        for (pictures, atlas) in self.0.iter_mut().filter(|(_, atlas)| !atlas.is_done) {
            let is_settled = |source: &Handle<Image>| {
                stores.images.contains(source) || stores.server.load_state(source).is_failed()
            };
            if atlas.sources.values().all(is_settled) {
                atlas.paint(pictures, stores, milliseconds);
            }
        }
    }
}

impl Atlas {
    fn new(pictures: &[Vec<TileFrame>], stores: &mut Stores<'_>) -> Self {
        let mut sources = HashMap::default();
        for frame in pictures.iter().flatten() {
            let load = || {
                stores
                    .server
                    .load(std::path::PathBuf::from(frame.image.as_str()))
            };
            sources.entry(frame.image.clone()).or_insert_with(load);
        }
        let size_of = |frames: &Vec<TileFrame>| {
            frames.iter().fold(UVec2::ZERO, |size, frame| {
                size.max(UVec2::from_slice(&frame.source[2..]))
            })
        };
        let (slots, sizes) = pack(&Vec::from_iter(pictures.iter().map(size_of)));
        let page = |size| Page {
            size,
            image: stores.images.reserve_handle(),
            material: stores.materials.reserve_handle(),
        };
        Self {
            users: Arc::default(),
            sources,
            painted: vec![None; slots.len()],
            slots,
            is_done: false,
            pages: sizes.into_iter().map(page).collect(),
        }
    }

    pub fn material(&self, page: usize) -> &Handle<ColorMaterial> {
        &self.pages[page].material
    }

    fn paint(&mut self, pictures: &[Vec<TileFrame>], stores: &mut Stores<'_>, milliseconds: u64) {
        let mut changed = HashMap::default();
        for ((frames, slot), painted) in pictures.iter().zip(&self.slots).zip(&mut self.painted) {
            let shown = TileFrame::at(frames, milliseconds);
            if let (Some(slot), Some(number)) = (slot, shown)
                && std::mem::replace(painted, shown) != shown
                && let Some(source) = stores.images.get(&self.sources[&frames[number].image])
            {
                let page = &self.pages[slot.page];
                let image = changed.entry(slot.page).or_insert_with(|| {
                    stores
                        .images
                        .get(&page.image)
                        .cloned()
                        .unwrap_or_else(|| blank(page.size))
                });
                copy(source, &frames[number], image, slot);
            }
        }
        for (number, image) in changed {
            let page = &self.pages[number];
            // The handles are alive, so neither can fail. A material does not notice that its texture is another.
            _ = stores.images.insert(&page.image, image);
            _ = stores
                .materials
                .insert(&page.material, page.image.clone().into());
        }
        self.is_done = pictures.iter().all(|frames| frames.len() < 2);
    }
}

/// Lays pictures in rows, the tallest first. Returns their slots, and the sizes of the pages.
fn pack(sizes: &[UVec2]) -> (Vec<Option<Slot>>, Vec<UVec2>) {
    let mut order: Vec<_> = (0..sizes.len())
        .filter(|&number| sizes[number].min_element() > 0)
        .collect();
    order.sort_by_key(|&number| std::cmp::Reverse(sizes[number].y));
    let (mut slots, mut pages, mut cursor) =
        (vec![None; sizes.len()], Vec::<UVec2>::new(), UVec2::ZERO);
    for number in order {
        let size = sizes[number];
        if size.max_element() > MOST_PIXELS {
            log::error!("a level has a picture of {size} pixels, which is too large to draw");
            continue;
        }
        let room = size + 2 * BORDER;
        if cursor.x + room.x > PAGE {
            cursor = UVec2::new(0, pages.last().map_or(0, |page| page.y));
        }
        if pages.is_empty() || cursor.y + room.y > PAGE {
            pages.push(UVec2::ZERO);
            cursor = UVec2::ZERO;
        }
        let page = pages.len() - 1;
        pages[page] = pages[page].max(cursor + room);
        slots[number] = Some(Slot {
            page,
            uvs: [Vec2::ZERO; 2],
            corner: cursor + BORDER,
            size,
        });
        cursor.x += room.x;
    }
    for slot in slots.iter_mut().flatten() {
        slot.uvs = [slot.corner, slot.corner + slot.size]
            .map(|corner| corner.as_vec2() / pages[slot.page].as_vec2());
    }
    (slots, pages)
}

fn blank(size: UVec2) -> Image {
    let size = Extent3d {
        width: size.x,
        height: size.y,
        depth_or_array_layers: 1,
    };
    Image::new_fill(
        size,
        TextureDimension::D2,
        &[0; 4],
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    )
}

/// Stretches a frame over a slot and its border.
fn copy(source: &Image, frame: &TileFrame, page: &mut Image, slot: &Slot) {
    let [left, top, width, height] = frame.source;
    let is_plain = source.texture_descriptor.format == TextureFormat::Rgba8UnormSrgb;
    let plain = source
        .data
        .as_deref()
        .filter(|_| is_plain)
        .map(|bytes| bytes.as_chunks::<4>().0);
    let (source_width, page_width) = (source.width(), page.width());
    let pixel_at = |x: u32, y: u32| match plain {
        _ if x >= source_width => None,
        Some(pixels) => pixels
            .get(y as usize * source_width as usize + x as usize)
            .copied(),
        None => Some(source.get_color_at(x, y).ok()?.to_srgba().to_u8_array()),
    };
    let along = |start: u32, length: u32, room: u32| {
        (0..room + 2 * BORDER).map(move |step| {
            start.saturating_add(step.saturating_sub(BORDER).min(room - 1) * length / room)
        })
    };
    let (columns, pixels) = (
        Vec::from_iter(along(left, width, slot.size.x)),
        page.data.get_or_insert_default().as_chunks_mut::<4>().0,
    );
    for (row, y) in (slot.corner.y - BORDER..).zip(along(top, height, slot.size.y)) {
        for (pixel, &x) in pixels[(row * page_width + slot.corner.x - BORDER) as usize..]
            .iter_mut()
            .zip(&columns)
        {
            *pixel = pixel_at(x, y)
                .filter(|found| frame.colour_key.is_none_or(|key| found[..3] != key))
                .unwrap_or_default();
        }
    }
}
