//! The ways in which LDtk fits a tile to an entity.

use scenebake_core::glam::Vec2;

use super::file::{Entity, EntityDefinition, TileRectangle};
use crate::import::levels::level::Look;

/// More pieces along one axis than any picture of an entity needs.
const MOST_PIECES: usize = 512;

/// A piece along one axis: where it starts in the entity, and its start and length in the tile.
type Piece = (f32, u32, u32);

/// The pieces of an entity's picture, from its centre.
pub fn sprite(
    entity: &Entity,
    definition: &EntityDefinition,
    image: &str,
    tile: &TileRectangle,
) -> Vec<Look> {
    let (size, pivot) = (
        Vec2::new(entity.width, entity.height),
        Vec2::from(entity.pivot),
    );
    let whole = Look::of(image, [tile.x, tile.y, tile.w, tile.h]);
    let fit = size / whole.size;
    let aligned = |look: Look, scale: Vec2| Look {
        size: look.size * scale,
        offset: (pivot - 0.5) * (size - look.size * scale),
        ..look
    };
    let cropped = |scale: f32| {
        let shown = (size / scale).min(whole.size).round();
        let start = (pivot * (whole.size - shown)).as_uvec2();
        let source = [
            tile.x.saturating_add(start.x),
            tile.y.saturating_add(start.y),
            shown.x as u32,
            shown.y as u32,
        ];
        aligned(Look::of(image, source), Vec2::splat(scale))
    };
    let [top, right, bottom, left] = match definition.tile_render_mode.as_deref() {
        _ if tile.w == 0 || tile.h == 0 => return Vec::new(),
        Some("Stretch") => return vec![aligned(whole.clone(), fit)],
        Some("FullSizeUncropped") => return vec![aligned(whole.clone(), Vec2::ONE)],
        Some("FullSizeCropped") => return vec![cropped(1.0)],
        Some("Cover") => return vec![cropped(fit.max_element())],
        Some("Repeat") => [0; 4],
        Some("NineSlice") => definition
            .nine_slice_borders
            .first_chunk()
            .copied()
            .unwrap_or_default(),
        _ => return vec![aligned(whole.clone(), Vec2::splat(fit.min_element()))],
    };

    let mut looks = Vec::new();
    for (y, from_y, height) in pieces(size.y, tile.h, [top, bottom]) {
        for (x, from_x, width) in pieces(size.x, tile.w, [left, right]) {
            let look = Look::of(
                image,
                [
                    tile.x.saturating_add(from_x),
                    tile.y.saturating_add(from_y),
                    width,
                    height,
                ],
            );
            looks.push(Look {
                offset: Vec2::new(x, y) + (look.size - size) / 2.0,
                ..look
            });
        }
    }
    looks
}

/// The two borders of a tile, and its middle again and again between them.
fn pieces(length: f32, tile: u32, [first, last]: [u32; 2]) -> Vec<Piece> {
    let (middle, end) = (
        tile.saturating_sub(first).saturating_sub(last),
        length - last as f32,
    );
    let mut pieces = vec![(0.0, 0, first), (end, tile.saturating_sub(last), last)];
    let starts = (0..MOST_PIECES).map(|number| first as f32 + number as f32 * middle as f32);
    pieces.extend(
        starts
            .take_while(|&start| start < end)
            .map(|start| (start, first, middle.min((end - start) as u32))),
    );
    pieces.retain(|&(_, _, length)| length > 0);
    pieces
}
