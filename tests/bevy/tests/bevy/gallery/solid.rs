//! Materials, lights, animation and physics.

use avian3d::prelude::*;
use bevy::camera::Exposure;
use bevy::color::palettes::css::*;
use bevy::image::{ImageAddressMode, ImageLoaderSettings, ImageSampler, ImageSamplerDescriptor};
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use bevy::world_serialization::WorldInstanceReady;

use super::{Exhibit, exhibit};

#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
pub(super) fn materials() -> Vec<Exhibit> {
    vec![
        exhibit!(
            "bumps",
            r#"(position: (1, 1, 2), rotation: LookAt(0, 0, 0), components: [Camera3d]),
            (position: (2, 1, 2), components: [PointLight]),
            (components: [Mesh3d(Cuboid), MeshMaterial3d(StandardMaterial(normal_map_texture: "bumps.png"))])"#,
            |world, server| {
                world.spawn((
                    Camera3d::default(),
                    Transform::from_xyz(1.0, 1.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y),
                ));
                world.spawn((PointLight::default(), Transform::from_xyz(2.0, 1.0, 2.0)));
                let bumps = server
                    .load_builder()
                    .with_settings(|it: &mut ImageLoaderSettings| it.is_srgb = false)
                    .load("bumps.png");
                let mesh = world.add_asset(
                    Mesh::from(Cuboid::default())
                        .with_generated_tangents()
                        .unwrap(),
                );
                let material = world.add_asset::<StandardMaterial>(StandardMaterial {
                    normal_map_texture: Some(bumps),
                    ..default()
                });
                world.spawn((Mesh3d(mesh), MeshMaterial3d(material)));
            }
        ),
        exhibit!(
            "inside",
            r#"(position: (1, 1, 2), rotation: LookAt(0, 0, 0), components: [Camera3d]),
            (components: [Mesh3d(Cuboid), MeshMaterial3d(StandardMaterial(
                base_color_texture: Image(path: "tiled.png", address_mode: Repeat),
                uv_transform: (translation: (0.5, 0.5)), unlit: true, cull_mode: Front,
            ))])"#,
            |world, server| {
                world.spawn((
                    Camera3d::default(),
                    Transform::from_xyz(1.0, 1.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y),
                ));
                let repeat = |it: &mut ImageLoaderSettings| {
                    it.sampler = ImageSampler::Descriptor(
                        ImageSamplerDescriptor::linear()
                            .set_address_mode(ImageAddressMode::Repeat)
                            .clone(),
                    );
                };
                let material = world.add_asset::<StandardMaterial>(StandardMaterial {
                    base_color_texture: Some(
                        server
                            .load_builder()
                            .with_settings(repeat)
                            .load("tiled.png"),
                    ),
                    uv_transform: Affine2::from_translation(Vec2::splat(0.5)),
                    unlit: true,
                    cull_mode: Some(Face::Front),
                    ..default()
                });
                let mesh = world.add_asset(Cuboid::default());
                world.spawn((Mesh3d(mesh), MeshMaterial3d(material)));
            }
        ),
    ]
}

#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
pub(super) fn lights() -> Vec<Exhibit> {
    vec![
        exhibit!(
            "shadow",
            r#"(position: (0, 4, 5), rotation: LookAt(0, 0, 0), components: [Camera3d, Exposure(OVERCAST)]),
            (position: (2, 3, 1), rotation: LookAt(0, 0, 0), components: [DirectionalLight(shadow_maps_enabled: true)]),
            (components: [Mesh3d(Plane3d(half_size: (2, 2))), MeshMaterial3d(StandardMaterial)]),
            (prefab: "gate.glb", scale: 0.5)"#,
            |world, server| {
                world.spawn((
                    Camera3d::default(),
                    Exposure::OVERCAST,
                    Transform::from_xyz(0.0, 4.0, 5.0).looking_at(Vec3::ZERO, Vec3::Y),
                ));
                world.spawn((
                    DirectionalLight {
                        shadow_maps_enabled: true,
                        ..default()
                    },
                    Transform::from_xyz(2.0, 3.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
                ));
                let floor = (
                    Mesh3d(world.add_asset(Plane3d::new(Vec3::Y, Vec2::splat(2.0)))),
                    MeshMaterial3d(world.add_asset::<StandardMaterial>(Color::WHITE)),
                );
                world.spawn(floor);
                world.spawn((
                    WorldAssetRoot(server.load("gate.glb#Scene0")),
                    Transform::from_scale(Vec3::splat(0.5)),
                ));
            }
        ),
        // The camera carries the wall, which therefore stays when the lamps go out.
        exhibit!(
            "lamps",
            r#"(components: [Camera3d], children: [(position: (0, 0, -2), components: [Mesh3d(Rectangle), MeshMaterial3d(StandardMaterial)])]),
            (position: (0.5, 0, -1), components: [PointLight(color: LIME, intensity: 9000)]),
            (components: [SpotLight(color: RED, outer_angle: 0.1)]),
            (components: [DirectionalLight(color: BLUE)])"#,
            |world, _| {
                let wall = (
                    Mesh3d(world.add_asset(Rectangle::default())),
                    MeshMaterial3d(world.add_asset::<StandardMaterial>(Color::WHITE)),
                );
                world
                    .spawn(Camera3d::default())
                    .with_child((wall, Transform::from_xyz(0.0, 0.0, -2.0)));
                world.spawn((
                    PointLight {
                        color: LIME.into(),
                        intensity: 9000.0,
                        ..default()
                    },
                    Transform::from_xyz(0.5, 0.0, -1.0),
                ));
                world.spawn(SpotLight {
                    color: RED.into(),
                    outer_angle: 0.1,
                    ..default()
                });
                world.spawn(DirectionalLight {
                    color: BLUE.into(),
                    ..default()
                });
            }
        ),
        exhibit!(
            "sky",
            r#"(components: [Camera3d, Skybox(image: Image(path: "sky.png", cube: true), brightness: 900)]),
            (position: (0, 0, -3), components: [Mesh3d(Sphere), MeshMaterial3d(StandardMaterial(emissive: RED))])"#,
            |world, _| {
                let faces = (0..96_u8).flat_map(|place| [place / 4 * 10, place % 4 * 60, 200, 255]);
                let image = Some(world.add_asset(super::cube(faces.collect())));
                world.spawn((
                    Camera3d::default(),
                    bevy::light::Skybox {
                        image,
                        brightness: 900.0,
                        ..default()
                    },
                ));
                let material = world.add_asset::<StandardMaterial>(StandardMaterial {
                    emissive: LinearRgba::RED,
                    ..default()
                });
                let mesh = world.add_asset(Sphere::default());
                world.spawn((
                    Mesh3d(mesh),
                    MeshMaterial3d(material),
                    Transform::from_xyz(0.0, 0.0, -3.0),
                ));
            }
        ),
    ]
}

#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
pub(super) fn motion() -> Vec<Exhibit> {
    vec![
        exhibit!(
            "running",
            r#"(position: (3, 1, 0), rotation: LookAt(0, 0.8, 0), components: [Camera3d, AmbientLight(brightness: 2000)]),
            (prefab: "knight.glb", components: [PlayAnimation(clip: "knight.glb#Animation1", repeat: true)])"#,
            |world, server| {
                let light = AmbientLight {
                    brightness: 2000.0,
                    ..default()
                };
                world.spawn((
                    Camera3d::default(),
                    light,
                    Transform::from_xyz(3.0, 1.0, 0.0).looking_at(Vec3::Y * 0.8, Vec3::Y),
                ));
                let (graph, node) = AnimationGraph::from_clip(server.load("knight.glb#Animation1"));
                let graph = world.add_asset(graph);
                let play = move |_: On<WorldInstanceReady>,
                                 mut players: Query<(Entity, &mut AnimationPlayer)>,
                                 mut commands: Commands| {
                    for (entity, mut player) in &mut players {
                        player.play(node).repeat();
                        commands
                            .entity(entity)
                            .insert(AnimationGraphHandle(graph.clone()));
                    }
                };
                world
                    .spawn(WorldAssetRoot(server.load("knight.glb#Scene0")))
                    .observe(play);
            }
        ),
        exhibit!(
            "falling",
            r#"(position: (0, 2, 7), components: [Camera3d, AmbientLight(brightness: 2000)]),
            (prefab: "gate.glb", components: [RigidBody(Static), ColliderConstructorHierarchy(default_constructor: ConvexHullFromMesh)]),
            (position: (0, 3.5, 0), components: [
                RigidBody(Dynamic), GravityScale(9), ColliderConstructor(Sphere(radius: 0.5)),
                Mesh3d(Sphere), MeshMaterial3d(StandardMaterial(base_color: RED)),
            ])"#,
            |world, server| {
                world.spawn((
                    Camera3d::default(),
                    AmbientLight {
                        brightness: 2000.0,
                        ..default()
                    },
                    Transform::from_xyz(0.0, 2.0, 7.0),
                ));
                let hulls =
                    ColliderConstructorHierarchy::new(ColliderConstructor::ConvexHullFromMesh);
                world.spawn((
                    WorldAssetRoot(server.load("gate.glb#Scene0")),
                    RigidBody::Static,
                    hulls,
                ));
                let ball = (
                    Mesh3d(world.add_asset(Sphere::default())),
                    MeshMaterial3d(world.add_asset::<StandardMaterial>(Color::from(RED))),
                );
                world.spawn((
                    ball,
                    RigidBody::Dynamic,
                    GravityScale(9.0),
                    Collider::sphere(0.5),
                    Transform::from_xyz(0.0, 3.5, 0.0),
                ));
            }
        ),
    ]
}
