//! Draws the levels of The Lantern Wood with macroquad, from scenebake's own `World`. The arrow keys scroll.

use std::collections::HashMap;

use macroquad::prelude::*;
use scenebake::level::{LevelStreamer, LevelTiles};
use scenebake::{AssetPath, SceneComponent, World};

scenebake::include_assets!();

/// A rectangle of an image, which is drawn at its object.
#[derive(SceneComponent)]
struct Figure {
    image: AssetPath,
    source: [u32; 4],
    tint: [f32; 4],
}

/// One thing to draw. As in scenebake, y points up.
struct Quad<'w> {
    centre: [f32; 3],
    image: &'w AssetPath,
    source: [u32; 4],
    tint: [f32; 4],
    how: DrawTextureParams,
}

fn quads(world: &World, milliseconds: u64) -> Vec<Quad<'_>> {
    let place = |object| world.world_transform(object).unwrap_or_default().position;
    let mut quads = Vec::new();
    for (layer, tiles) in world.iter::<LevelTiles>() {
        for tile in tiles.tiles() {
            let (look, [red, green, blue, alpha]) = (tile.look, tiles.tint);
            let Some(frame) = look.frame_at(milliseconds) else {
                continue;
            };
            quads.push(Quad {
                centre: (place(layer) + tile.centre.extend(0.0)).to_array(),
                image: &frame.image,
                source: frame.source,
                tint: [red, green, blue, alpha * look.alpha],
                how: DrawTextureParams {
                    dest_size: Some(look.size.to_array().into()),
                    rotation: -look.rotation.to_radians(),
                    flip_x: look.flip_x,
                    flip_y: look.flip_y,
                    ..Default::default()
                },
            });
        }
    }
    for (object, figure) in world.iter::<Figure>() {
        quads.push(Quad {
            centre: place(object).to_array(),
            image: &figure.image,
            source: figure.source,
            tint: figure.tint,
            how: DrawTextureParams::default(),
        });
    }
    quads.sort_by(|a, b| a.centre[2].total_cmp(&b.centre[2]));
    quads
}

#[macroquad::main("The Lantern Wood")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.add_pack(&assets::pack()?)?;
    let mut streamer = LevelStreamer::new(assets::WOOD, 250.0);
    let mut textures = HashMap::new();
    // In macroquad y points down.
    let mut eye = vec2(160.0, 100.0);
    set_default_filter_mode(FilterMode::Nearest);
    loop {
        let axis = |less, more| f32::from(is_key_down(more)) - f32::from(is_key_down(less));
        eye += vec2(
            axis(KeyCode::Left, KeyCode::Right),
            axis(KeyCode::Up, KeyCode::Down),
        ) * 120.0
            * get_frame_time();
        streamer.follow(&mut world, [eye.x, -eye.y].into())?;
        world.stream(std::time::Duration::from_millis(2));

        // Each pixel of the level takes three by three of the screen's.
        let zoom = 6.0 / vec2(screen_width(), screen_height());
        set_camera(&Camera2D {
            target: eye.round(),
            zoom,
            ..Default::default()
        });
        for mut quad in quads(&world, (get_time() * 1000.0) as u64) {
            if !textures.contains_key(quad.image) {
                let texture = load_texture(&format!("assets/{}", quad.image)).await?;
                textures.insert(quad.image.clone(), texture);
            }
            let [left, top, width, height] = quad.source.map(|pixels| pixels as f32);
            quad.how.source = Some(Rect::new(left, top, width, height));
            let corner = vec2(quad.centre[0], -quad.centre[1])
                - quad.how.dest_size.unwrap_or(vec2(width, height)) / 2.0;
            draw_texture_ex(
                &textures[quad.image],
                corner.x,
                corner.y,
                quad.tint.into(),
                quad.how,
            );
        }
        next_frame().await;
    }
}
