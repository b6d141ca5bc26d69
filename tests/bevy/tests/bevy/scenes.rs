//! The scenes in `assets/scenes`, which are like Bevy's examples, against the same spawned by hand.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use avian3d::prelude::*;
use bevy::camera::Viewport;
use bevy::light::NotShadowCaster;
use bevy::post_process::bloom::Bloom;
use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy::time::TimeUpdateStrategy;
use scenebake_bevy::{ScenebakePlugin, WorldScenes};
use scenebake_reflection::{assets, headless, start};

use crate::support::{components_of, get};

/// Spawns objects as a game would by hand, and remembers them in order.
struct Hand<'w> {
    world: &'w mut World,
    spawned: Vec<Entity>,
}

impl Hand<'_> {
    fn spawn(&mut self, name: &'static str, bundle: impl Bundle) -> Entity {
        let mut entity = self.world.spawn((Name::new(name), bundle));
        entity.insert_if_new((Transform::IDENTITY, Visibility::Inherited));
        self.spawned.push(entity.id());
        entity.id()
    }

    fn mesh(&self, shape: impl Into<Mesh>) -> Handle<Mesh> {
        self.add(shape.into())
    }

    fn add<A: Asset>(&self, asset: A) -> Handle<A> {
        self.world.resource::<AssetServer>().add(asset)
    }

    fn load<A: Asset>(&self, path: &'static str) -> Handle<A> {
        self.world.resource::<AssetServer>().load(path)
    }
}

fn game() -> App {
    let mut app = headless("assets");
    // The pack comes before the plugin whose components it has.
    app.add_plugins((
        ScenebakePlugin::default().with_pack(assets::pack().unwrap()),
        PhysicsPlugins::default(),
    ));
    start(&mut app);
    app
}

fn assert_same(scene: &str, by_hand: impl FnOnce(&mut Hand<'_>)) {
    let mut baked = game();
    baked
        .world_mut()
        .scenes_mut()
        .spawn(format!("scenes/{scene}").as_str())
        .unwrap();
    let objects = baked.world().scenes().objects();

    let mut app = game();
    let mut hand = Hand {
        world: app.world_mut(),
        spawned: Vec::new(),
    };
    by_hand(&mut hand);
    // This moves the added assets into their `Assets`.
    bevy::asset::handle_internal_asset_events(hand.world);
    hand.world.flush();

    assert_eq!(objects.len(), hand.spawned.len());
    for (object, &entity) in objects.into_iter().zip(&hand.spawned) {
        let (ours, theirs) = (
            components_of(baked.world(), object.into()),
            components_of(hand.world, entity),
        );
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_eq!(ours, theirs);
        }
        assert_eq!(ours.len(), theirs.len());
    }
}

fn hex(text: &str) -> Color {
    Srgba::hex(text).unwrap().into()
}

#[test]
fn basic_3d() {
    assert_same("basic_3d", |hand| {
        let white = hand.add(StandardMaterial {
            base_color: hex("fff"),
            ..default()
        });
        let flat = Transform::from_rotation(Quat::from_rotation_x(-FRAC_PI_2));
        hand.spawn(
            "base",
            (
                Mesh3d(hand.mesh(Circle::new(4.0))),
                MeshMaterial3d(white),
                flat,
            ),
        );
        let wood = hand.add(StandardMaterial {
            base_color: Color::srgb_u8(124, 144, 255),
            base_color_texture: Some(hand.load("textures/wood.png")),
            ..default()
        });
        hand.spawn(
            "cube",
            (
                Mesh3d(hand.mesh(Cuboid::new(1.0, 1.0, 1.0))),
                MeshMaterial3d(wood),
                Transform::from_xyz(0.0, 0.5, 0.0),
            ),
        );
        hand.spawn(
            "light",
            (
                PointLight {
                    shadow_maps_enabled: true,
                    ..default()
                },
                Transform::from_xyz(4.0, 8.0, 4.0),
            ),
        );
        hand.spawn(
            "camera",
            (
                Camera3d::default(),
                Transform::from_xyz(-2.5, 4.5, 9.0).looking_at(Vec3::ZERO, Vec3::Y),
            ),
        );
    });
}

#[test]
fn lights() {
    assert_same("lights", |hand| {
        let turned = Quat::from_euler(EulerRot::YXZ, 30f32.to_radians(), -50f32.to_radians(), 0.0);
        let sun = DirectionalLight {
            illuminance: 8000.0,
            color: Color::linear_rgb(1.0, 0.5, 0.25),
            ..default()
        };
        hand.spawn("sun", (sun, Transform::from_rotation(turned)));
        let spot = SpotLight {
            color: hex("0f0"),
            inner_angle: 0.6,
            outer_angle: 0.8,
            ..default()
        };
        hand.spawn(
            "spot",
            (
                spot,
                Transform::from_xyz(0.0, 4.0, 0.0).looking_at(Vec3::ZERO, Vec3::Y),
            ),
        );
        let lamp = hand.spawn(
            "lamp",
            PointLight {
                intensity: 100_000.0,
                color: hex("f00"),
                ..default()
            },
        );
        let glow = hand.add(StandardMaterial {
            emissive: LinearRgba::rgb(4.0, 0.0, 0.0),
            ..default()
        });
        hand.spawn(
            "bulb",
            (
                Mesh3d(hand.mesh(Sphere::new(0.1))),
                MeshMaterial3d(glow),
                NotShadowCaster,
                ChildOf(lamp),
            ),
        );
    });
}

#[test]
fn cameras() {
    assert_same("cameras", |hand| {
        hand.spawn(
            "wide",
            (
                Camera3d::default(),
                Projection::from(PerspectiveProjection {
                    fov: 1.0,
                    ..default()
                }),
                Camera {
                    order: 1,
                    clear_color: hex("000").into(),
                    ..default()
                },
                Bloom {
                    intensity: 0.3,
                    ..default()
                },
                DistanceFog {
                    color: hex("8888"),
                    falloff: FogFalloff::Linear {
                        start: 5.0,
                        end: 20.0,
                    },
                    ..default()
                },
                Msaa::Off,
            ),
        );
        let viewport = Viewport {
            physical_size: UVec2::new(320, 200),
            depth: 0.0..0.5,
            ..default()
        };
        hand.spawn(
            "flat",
            (
                Camera2d,
                Camera {
                    viewport: Some(viewport),
                    ..default()
                },
            ),
        );
    });
}

#[test]
fn materials() {
    assert_same("materials", |hand| {
        let glass = hand.add(StandardMaterial {
            base_color: hex("ffffff80"),
            alpha_mode: AlphaMode::Blend,
            ..default()
        });
        hand.spawn(
            "glass",
            (
                Mesh3d(hand.mesh(Torus::new(0.75, 1.25))),
                MeshMaterial3d(glass),
            ),
        );
        let leaf = hand.add(StandardMaterial {
            alpha_mode: AlphaMode::Mask(0.25),
            metallic: 1.0,
            unlit: true,
            ..default()
        });
        hand.spawn(
            "leaf",
            (
                Mesh3d(hand.mesh(Plane3d {
                    normal: Dir3::Z,
                    ..default()
                })),
                MeshMaterial3d(leaf),
            ),
        );
        hand.spawn(
            "hidden",
            (Mesh3d(hand.mesh(Capsule3d::default())), Visibility::Hidden),
        );
    });
}

#[test]
fn models() {
    assert_same("models", |hand| {
        let material =
            MeshMaterial3d::<StandardMaterial>(hand.load("models/triangle.gltf#Material0/std"));
        hand.spawn(
            "part",
            (
                Mesh3d(hand.load("models/triangle.gltf#Mesh0/Primitive0")),
                material,
            ),
        );
        hand.spawn(
            "whole",
            (
                WorldAssetRoot(hand.load("models/triangle.gltf#Scene0")),
                Transform::from_scale(Vec3::splat(2.0)),
            ),
        );
    });
}

#[test]
fn sprites() {
    assert_same("sprites", |hand| {
        let coin = Sprite {
            image: hand.load("textures/coin.png"),
            custom_size: Some(Vec2::splat(32.0)),
            flip_x: true,
            ..default()
        };
        hand.spawn("coin", (coin, Transform::from_xyz(10.0, 20.0, 0.0)));
        let wood = Sprite::from_image(hand.load("textures/wood.png"));
        hand.spawn(
            "strip",
            (
                Sprite {
                    rect: Some(Rect::new(0.0, 0.0, 1.0, 2.0)),
                    color: hex("f008"),
                    ..wood.clone()
                },
                Anchor::TOP_LEFT,
            ),
        );
        hand.spawn(
            "tiles",
            Sprite {
                image_mode: SpriteImageMode::Tiled {
                    tile_x: true,
                    tile_y: false,
                    stretch_value: 0.5,
                },
                ..wood
            },
        );
    });
}

#[test]
fn shapes_2d() {
    assert_same("shapes_2d", |hand| {
        let green = hand.add(ColorMaterial {
            color: Color::hsl(120.0, 0.9, 0.7),
            ..default()
        });
        hand.spawn(
            "disc",
            (Mesh2d(hand.mesh(Circle::new(50.0))), MeshMaterial2d(green)),
        );
        let wood = hand.add(ColorMaterial::from(hand.load::<Image>("textures/wood.png")));
        hand.spawn(
            "hexagon",
            (
                Mesh2d(hand.mesh(RegularPolygon::new(50.0, 6))),
                MeshMaterial2d(wood),
                Transform::from_xyz(100.0, 0.0, 0.0),
            ),
        );
    });
}

#[test]
fn text() {
    assert_same("text", |hand| {
        let score = hand.spawn(
            "score",
            (
                Text::new("Score: "),
                TextColor(hex("fff")),
                TextFont::from_font_size(42.0),
                TextShadow::default(),
            ),
        );
        hand.spawn(
            "value",
            (TextSpan::new("0"), TextColor(hex("ffd700")), ChildOf(score)),
        );
        hand.spawn(
            "sign",
            (
                Text2d::new("Exit"),
                TextLayout {
                    justify: Justify::Center,
                    ..default()
                },
            ),
        );
    });
}

#[test]
fn flex() {
    assert_same("flex", |hand| {
        let column = Node {
            width: percent(100),
            flex_direction: FlexDirection::Column,
            justify_content: JustifyContent::SpaceBetween,
            margin: UiRect::left(px(8)),
            ..default()
        };
        let root = hand.spawn("root", (column, BackgroundColor(hex("0008"))));
        let node = Node {
            width: px(150),
            border: UiRect::top(px(5)),
            ..default()
        };
        let button = hand.spawn(
            "button",
            (
                node,
                BorderColor {
                    top: hex("fff"),
                    ..default()
                },
                ZIndex(2),
                ChildOf(root),
            ),
        );
        hand.spawn(
            "icon",
            (
                ImageNode::new(hand.load("textures/coin.png")),
                ChildOf(button),
            ),
        );
    });
}

#[test]
fn grid() {
    assert_same("grid", |hand| {
        let grid = hand.spawn(
            "grid",
            Node {
                display: Display::Grid,
                grid_template_columns: RepeatedGridTrack::flex(4, 1.0),
                row_gap: px(12),
                ..default()
            },
        );
        let cell = Node {
            grid_column: GridPlacement::span(2),
            aspect_ratio: Some(1.0),
            ..default()
        };
        hand.spawn(
            "cell",
            (
                cell,
                Outline {
                    width: px(1),
                    color: hex("f00"),
                    ..default()
                },
                ChildOf(grid),
            ),
        );
    });
}

#[test]
fn physics() {
    assert_same("physics", |hand| {
        hand.spawn(
            "floor",
            (
                RigidBody::Static,
                ColliderConstructor::Cuboid {
                    x_length: 8.0,
                    y_length: 1.0,
                    z_length: 8.0,
                },
            ),
        );
        let ball = (
            RigidBody::Dynamic,
            ColliderConstructor::Sphere { radius: 0.5 },
            Restitution::new(0.1),
        );
        hand.spawn(
            "ball",
            (
                ball,
                LinearVelocity(Vec3::NEG_Y),
                Transform::from_xyz(0.0, 3.0, 0.0),
            ),
        );
    });
}

#[test]
fn the_ball_comes_to_rest_on_the_floor_also_after_a_save() {
    let mut first = game();
    first
        .world_mut()
        .scenes_mut()
        .spawn(assets::scenes::PHYSICS)
        .unwrap();
    // By now avian has replaced each `ColliderConstructor` with a collider.
    first.update();
    let mut second = game();
    let report = second
        .world_mut()
        .scenes_mut()
        .load(&first.world().scenes().save().unwrap())
        .unwrap();
    assert_eq!(report.losses, []);

    for mut app in [first, second] {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            50,
        )));
        for _ in 0..60 {
            app.update();
        }
        let height = get::<Transform>(&app, "ball").translation.y;
        assert!((height - 1.0).abs() < 0.05, "{height}");
    }
}

#[test]
fn the_guides_scenes_bake_and_spawn() {
    let blocks = concat!(
        include_str!("../../../../docs/reflection.md"),
        include_str!("../../../../docs/forms.md")
    )
    .split("```ron\n")
    .skip(1);
    let mut objects = 0;
    for block in blocks {
        let (scene, _) = block.split_once("```").unwrap();
        let mut app = game();
        let mut stage = app.world_mut().scenes_mut();
        stage
            .add_pack(&crate::support::bake(&[("guide", scene)]))
            .unwrap();
        stage.spawn("guide").unwrap();
        objects += stage.objects().len();
    }
    assert_eq!(objects, 12);
}
