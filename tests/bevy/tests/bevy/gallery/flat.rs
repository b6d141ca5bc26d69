//! Sprites, shapes, layers and sound.

use bevy::audio::Volume;
use bevy::camera::visibility::RenderLayers;
use bevy::color::palettes::css::*;
use bevy::image::{ImageLoaderSettings, ImageSampler};
use bevy::prelude::*;
use bevy::sprite::Anchor;

use super::{Exhibit, exhibit};

#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
pub(super) fn sprites() -> Vec<Exhibit> {
    vec![
        exhibit!(
            "anchors",
            r#"(components: [Camera2d]),
            (scale: 4, components: [Sprite("sheet.png"), Anchor(BOTTOM_CENTER)]),
            (scale: 3, components: [Sprite(image: "sheet.png", flip_x: true, color: GOLD), Anchor(TOP_LEFT)])"#,
            |world, server| {
                world.spawn(Camera2d);
                let sprite = Sprite::from_image(server.load("sheet.png"));
                world.spawn((
                    sprite.clone(),
                    Anchor::BOTTOM_CENTER,
                    Transform::from_scale(Vec3::splat(4.0)),
                ));
                world.spawn((
                    Sprite {
                        flip_x: true,
                        color: GOLD.into(),
                        ..sprite
                    },
                    Anchor::TOP_LEFT,
                    Transform::from_scale(Vec3::splat(3.0)),
                ));
            }
        ),
        exhibit!(
            "sheet",
            r#"(components: [Camera2d, Projection(Orthographic2d(scale: 0.05))]),
            (components: [Sprite(
                image: Image(path: "sharp.png", sampler: Nearest),
                texture_atlas: (layout: Grid(cell: (4, 4), columns: 4, rows: 2), index: 6),
            )])"#,
            |world, server| {
                world.spawn((
                    Camera2d,
                    Projection::from(OrthographicProjection {
                        scale: 0.05,
                        ..OrthographicProjection::default_2d()
                    }),
                ));
                let nearest =
                    |settings: &mut ImageLoaderSettings| settings.sampler = ImageSampler::nearest();
                let image = server
                    .load_builder()
                    .with_settings(nearest)
                    .load("sharp.png");
                let layout = world.add_asset(TextureAtlasLayout::from_grid(
                    UVec2::splat(4),
                    4,
                    2,
                    None,
                    None,
                ));
                world.spawn(Sprite::from_atlas_image(
                    image,
                    TextureAtlas { layout, index: 6 },
                ));
            }
        ),
        exhibit!(
            "slices",
            r#"(components: [Camera2d]),
            (components: [Sprite(image: "sheet.png", custom_size: (120, 70), image_mode: Sliced(
                border: 3, center_scale_mode: Tile(stretch_value: 1), sides_scale_mode: Stretch, max_corner_scale: 1,
            ))])"#,
            |world, server| {
                world.spawn(Camera2d);
                let slicer = TextureSlicer {
                    border: BorderRect::all(3.0),
                    center_scale_mode: SliceScaleMode::Tile { stretch_value: 1.0 },
                    ..default()
                };
                world.spawn(Sprite {
                    image: server.load("sheet.png"),
                    custom_size: Some(vec2(120.0, 70.0)),
                    image_mode: SpriteImageMode::Sliced(slicer),
                    ..default()
                });
            }
        ),
    ]
}

#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
pub(super) fn layers() -> Vec<Exhibit> {
    vec![
        exhibit!(
            "shapes",
            r#"(components: [Camera2d, Camera(clear_color: NAVY)]),
            (position: (-30, 0), components: [Mesh2d(Circle(radius: 30)), MeshMaterial2d(ColorMaterial(color: TOMATO))]),
            (position: (30, 0, 1), components: [Mesh2d(Rhombus(half_diagonals: (40, 20))), MeshMaterial2d(ColorMaterial(color: AQUA))])"#,
            |world, _| {
                world.spawn((
                    Camera2d,
                    Camera {
                        clear_color: Color::from(NAVY).into(),
                        ..default()
                    },
                ));
                let [tomato, aqua] = [TOMATO, AQUA].map(|color| {
                    MeshMaterial2d(world.add_asset::<ColorMaterial>(Color::from(color)))
                });
                let (circle, rhombus) = (
                    world.add_asset(Circle::new(30.0)),
                    world.add_asset(Rhombus::new(80.0, 40.0)),
                );
                world.spawn((Mesh2d(circle), tomato, Transform::from_xyz(-30.0, 0.0, 0.0)));
                world.spawn((Mesh2d(rhombus), aqua, Transform::from_xyz(30.0, 0.0, 1.0)));
            }
        ),
        exhibit!(
            "layers",
            r#"(components: [Camera2d, RenderLayers([1])]),
            (position: (50, 0), components: [Camera2d, Camera(order: 1, clear_color: None), RenderLayers([2, 3])]),
            (components: [Sprite(color: RED, custom_size: (150, 150))]),
            (components: [Sprite(color: LIME, custom_size: (30, 60)), RenderLayers([1, 3])])"#,
            |world, _| {
                world.spawn((Camera2d, RenderLayers::layer(1)));
                let over = Camera {
                    order: 1,
                    clear_color: ClearColorConfig::None,
                    ..default()
                };
                world.spawn((
                    Camera2d,
                    over,
                    RenderLayers::from_layers(&[2, 3]),
                    Transform::from_xyz(50.0, 0.0, 0.0),
                ));
                world.spawn(Sprite::from_color(RED, vec2(150.0, 150.0)));
                world.spawn((
                    Sprite::from_color(LIME, vec2(30.0, 60.0)),
                    RenderLayers::from_layers(&[1, 3]),
                ));
            }
        ),
        exhibit!(
            "sound",
            r#"(components: [Camera2d, SpatialListener]),
            (components: [
                Sprite(color: TEAL, custom_size: (40, 40)),
                AudioPlayer("wind.ogg"), PlaybackSettings(LOOP(spatial: true, volume: 0.5)),
            ])"#,
            |world, server| {
                world.spawn((Camera2d, SpatialListener::default()));
                let settings = PlaybackSettings::LOOP
                    .with_spatial(true)
                    .with_volume(Volume::Linear(0.5));
                world.spawn((
                    Sprite::from_color(TEAL, vec2(40.0, 40.0)),
                    AudioPlayer::new(server.load("wind.ogg")),
                    settings,
                ));
            }
        ),
    ]
}
