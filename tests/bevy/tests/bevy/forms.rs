//! Each form gives what Bevy's own constant or constructor does, and a patch edits that by field.

use avian3d::prelude::Collider;
use bevy::audio::Volume;
use bevy::camera::visibility::RenderLayers;
use bevy::camera::{CameraOutputMode, Exposure};
use bevy::color::palettes::css;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler};
use bevy::prelude::*;
use bevy::render::render_resource::{BlendState, Face};
use bevy::sprite::Anchor;
use bevy::sprite_render::Material2dPlugin;
use scenebake_bevy::{ScenebakePlugin, WorldScenes};
use scenebake_reflection::components::{Damage, Gait, Gauge, Water};
use scenebake_reflection::{headless, start};

use crate::models::update_until;
use crate::support::{app_with, at, bake, get, playing, scene_of, show};

/// What a prefab writes, what a patch does, and what must come of the two.
type Case = (&'static str, &'static str, Box<dyn Reflect>);

fn case(written: &'static str, patch: &'static str, expected: impl Reflect) -> Case {
    (written, patch, Box::new(expected))
}

fn assert_all(cases: Vec<Case>) {
    let mut documents = Vec::new();
    let mut objects = String::new();
    for (number, (written, patch, _)) in cases.iter().enumerate() {
        documents.push((
            format!("p{number}"),
            format!("Prefab(root: (components: [{written}]))"),
        ));
        objects += &format!(r#"(name: "{number}", prefab: "p{number}", components: [{patch}]),"#);
    }
    documents.push(("main".to_owned(), format!("Scene(objects: [{objects}])")));
    documents.push(("gap.value.ron".to_owned(), "All(3)".to_owned()));
    documents.push(("corner.value.ron".to_owned(), "TOP_LEFT".to_owned()));
    let pack = bake(&Vec::from_iter(
        documents.iter().map(|(name, text)| (&**name, &**text)),
    ));
    let (mut app, mut later) = (app_with(&pack), app_with(&pack));
    app.world_mut().scenes_mut().spawn("main").unwrap();
    let report = later
        .world_mut()
        .scenes_mut()
        .load(&app.world().scenes().save().unwrap())
        .unwrap();
    assert!(report.is_empty(), "{report}");

    for app in [app, later] {
        let world = app.world();
        for (number, (written, patch, expected)) in cases.iter().enumerate() {
            let found = world
                .get_reflect(
                    at(&app, &number.to_string()),
                    expected.reflect_type_info().type_id(),
                )
                .unwrap();
            assert_eq!(
                show(world, found.as_partial_reflect()),
                show(world, expected.as_partial_reflect()),
                "{written} {patch}"
            );
        }
    }
}

#[test]
#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
fn constants_are_bevys() {
    let zoomed = |scale, far| {
        Projection::from(OrthographicProjection {
            scale,
            far,
            ..OrthographicProjection::default_2d()
        })
    };
    assert_all(vec![
        case("Anchor(BOTTOM_CENTER)", "", Anchor::BOTTOM_CENTER),
        case(
            "Anchor(BOTTOM_CENTER)",
            "Anchor(Merge(x: 0.25))",
            Anchor(vec2(0.25, -0.5)),
        ),
        case(r#"Anchor(Const("corner"))"#, "", Anchor::TOP_LEFT),
        case(
            "PlaybackSettings(LOOP)",
            "PlaybackSettings(speed: 2)",
            PlaybackSettings::LOOP.with_speed(2.0),
        ),
        case(
            "PlaybackSettings(speed: 2)",
            "PlaybackSettings(DESPAWN)",
            PlaybackSettings::DESPAWN,
        ),
        case(
            "PlaybackSettings(LOOP(volume: 0.5))",
            "",
            PlaybackSettings::LOOP.with_volume(Volume::Linear(0.5)),
        ),
        case("Pickable(IGNORE)", "", Pickable::IGNORE),
        case(
            "BackgroundColor(WHITE)",
            "BackgroundColor(Merge(alpha: 0.5))",
            BackgroundColor(Color::WHITE.with_alpha(0.5)),
        ),
        case(
            "TextColor(TOMATO(alpha: 0.5))",
            "",
            TextColor(css::TOMATO.with_alpha(0.5).into()),
        ),
        case(
            "Projection(Orthographic2d(scale: 0.5))",
            "",
            zoomed(0.5, 1000.0),
        ),
        case(
            "Projection(Orthographic2d(scale: 0.5))",
            "Projection(Merge(far: 9))",
            zoomed(0.5, 9.0),
        ),
        case(
            "Projection(Orthographic2d(scale: 0.5))",
            "Projection(Orthographic2d(Merge(far: 9)))",
            zoomed(0.5, 9.0),
        ),
        case(
            "RenderLayers([1, 3])",
            "",
            RenderLayers::from_layers(&[1, 3]),
        ),
        case(
            "RenderLayers([1])",
            "RenderLayers([])",
            RenderLayers::none(),
        ),
        case("RenderLayers", "", RenderLayers::default()),
        case(
            "TextFont(weight: BOLD, font_size: 22)",
            "",
            TextFont::from_font_size(22.0).with_font_weight(FontWeight::BOLD),
        ),
    ]);
}

#[test]
#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
fn shorthands_are_bevys_constructors() {
    let padded = |padding| Node {
        padding,
        ..default()
    };
    assert_all(vec![
        case("Node(padding: All(8))", "", padded(UiRect::all(px(8)))),
        case(
            "Node(padding: All(8))",
            "Node(padding: (left: 2))",
            padded(UiRect::all(px(8)).with_left(px(2))),
        ),
        case(
            "Node(padding: (left: 2))",
            "Node(padding: Vertical(1))",
            padded(UiRect::vertical(px(1))),
        ),
        case(
            "Node(padding: Axes(8, Percent(5)))",
            "",
            padded(UiRect::axes(px(8), percent(5))),
        ),
        case("Node(padding: Auto)", "", padded(UiRect::AUTO)),
        case(
            r#"Node(padding: Const("gap"))"#,
            "",
            padded(UiRect::all(px(3))),
        ),
        case(
            "Node(width: 8, border_radius: All(12))",
            "",
            Node {
                width: px(8),
                border_radius: BorderRadius::all(px(12)),
                ..default()
            },
        ),
        case(
            "Node(grid_template_columns: [Repeat(3, Flex(1)), 20, Auto, Fr(2)], grid_row: Span(2), grid_column: Start(3))",
            "",
            Node {
                grid_template_columns: vec![
                    RepeatedGridTrack::flex(3, 1.0),
                    GridTrack::px(20.0),
                    GridTrack::auto(),
                    GridTrack::fr(2.0),
                ],
                grid_row: GridPlacement::span(2),
                grid_column: GridPlacement::start(3),
                ..default()
            },
        ),
        case(
            "BorderColor(BLACK)",
            "BorderColor(top: WHITE)",
            BorderColor {
                top: Color::WHITE,
                ..BorderColor::all(Color::BLACK)
            },
        ),
        case(
            "Outline(2, 1, WHITE)",
            "",
            Outline::new(px(2), px(1), Color::WHITE),
        ),
        case(
            "TextLayout(Center)",
            "",
            TextLayout::justify(Justify::Center),
        ),
        case(
            "UiTransform(rotation: Degrees(30), translation: (4, 5))",
            "",
            UiTransform {
                rotation: Rot2::degrees(30.0),
                ..UiTransform::from_xy(px(4), px(5))
            },
        ),
        case(
            "BackgroundGradient([Angled(1, [WHITE, (BLACK, Percent(40))])])",
            "",
            BackgroundGradient::from(LinearGradient::new(
                1.0,
                vec![Color::WHITE.into(), ColorStop::percent(Color::BLACK, 40.0)],
            )),
        ),
    ]);
}

#[test]
fn a_game_adds_forms_of_its_own() {
    let damage = |least, most| Damage { least, most };
    assert_all(vec![
        case("Damage(SCRATCH)", "Damage(most: 4)", damage(1, 4)),
        case("Damage(Exactly(3))", "", damage(3, 3)),
        case("Damage(Dice(count: 2, sides: 6))", "", damage(2, 12)),
        case(
            "Damage(Dice(count: 2, sides: 6))",
            "Damage(least: 5)",
            damage(5, 12),
        ),
        case(
            "Damage(least: 7, most: 8)",
            "Damage(Dice(count: 1, sides: 4))",
            damage(1, 4),
        ),
        case(
            "TextColor(BRAND)",
            "",
            TextColor(Color::srgb(0.25, 0.5, 1.0)),
        ),
        case("Fuel(0.5)", "", Gauge(0.5_f32)),
    ]);
}

#[test]
fn a_parameter_may_stand_in_a_form_and_take_one() {
    let prefab = r#"Prefab(params: {"gap": 1, "layers": [2], "rect": All(4)}, root: (components: [
        Node(padding: All(Param("gap")), margin: Param("rect")), RenderLayers(Param("layers")),
    ]))"#;
    let scene = r#"Scene(objects: [(name: "a", prefab: "p", args: {"gap": Percent(5), "layers": [1, 3]})])"#;
    let mut app = app_with(&bake(&[("p", prefab), ("main", scene)]));
    app.world_mut().scenes_mut().spawn("main").unwrap();
    let node: &Node = get(&app, "a");
    assert_eq!(
        (node.padding, node.margin),
        (UiRect::all(percent(5)), UiRect::all(px(4)))
    );
    assert_eq!(
        get::<RenderLayers>(&app, "a"),
        &RenderLayers::from_layers(&[1, 3])
    );
}

#[test]
fn what_reflection_cannot_see_is_written_and_reloaded() {
    let objects = |ev100: u32, face: &str, radius: u32| {
        format!(
            r#"(name: "a", components: [
                Exposure(ev100: {ev100}), Camera(output_mode: Write(blend_state: ALPHA_BLENDING, clear_color: None)), Gait(node: 4),
                MeshMaterial3d(StandardMaterial(cull_mode: {face})), Collider(Sphere(radius: {radius})),
            ])"#
        )
    };
    let seen = |app: &App| {
        let material = app
            .world()
            .resource::<Assets<StandardMaterial>>()
            .get(get::<MeshMaterial3d<StandardMaterial>>(app, "a"));
        (
            get::<Exposure>(app, "a").ev100,
            material.unwrap().cull_mode,
            get::<Collider>(app, "a").shape().as_ball().unwrap().radius,
        )
    };
    let (mut app, old) = playing(&objects(3, "Front", 2));
    assert_eq!(seen(&app), (3.0, Some(Face::Front), 2.0));
    assert_eq!(get::<Gait>(&app, "a").node.index(), 4);
    assert!(matches!(
        get::<Camera>(&app, "a").output_mode,
        CameraOutputMode::Write {
            blend_state: Some(BlendState::ALPHA_BLENDING),
            ..
        }
    ));

    let new = scene_of(&objects(5, "None", 1));
    assert!(
        app.world_mut()
            .scenes_mut()
            .reload(&old, &new)
            .unwrap()
            .report
            .is_empty()
    );
    assert_eq!(seen(&app), (5.0, None, 1.0));
    let mut later = app_with(&new);
    assert!(
        later
            .world_mut()
            .scenes_mut()
            .load(&app.world().scenes().save().unwrap())
            .unwrap()
            .is_empty()
    );
    assert_eq!(seen(&later), (5.0, None, 1.0));
}

#[test]
fn a_grid_is_an_atlas_that_a_merge_can_edit() {
    let prefab = "Prefab(root: (components: [Sprite(texture_atlas: (layout: Grid(cell: (32, 16), columns: 6, rows: 2, padding: (1, 2))))]))";
    let scene = r#"Scene(objects: [(name: "a", prefab: "p", components: [Sprite(texture_atlas: Merge(layout: Merge(rows: 3), index: 17))])])"#;
    let mut app = app_with(&bake(&[("p", prefab), ("main", scene)]));
    app.world_mut().scenes_mut().spawn("main").unwrap();
    let atlas = get::<Sprite>(&app, "a").texture_atlas.as_ref().unwrap();
    let layout = app
        .world()
        .resource::<Assets<TextureAtlasLayout>>()
        .get(&atlas.layout);
    assert_eq!(
        layout,
        Some(&TextureAtlasLayout::from_grid(
            uvec2(32, 16),
            6,
            3,
            Some(uvec2(1, 2)),
            None
        ))
    );
}

#[test]
fn one_file_is_loaded_with_the_settings_of_each_use() {
    let uses = [
        r#"(name: "a", components: [Sprite(image: Image(path: "textures/wood.png", sampler: Nearest, address_mode: Repeat))])"#,
        r#"(name: "b", components: [Sprite("textures/wood.png")])"#,
        r#"(name: "c", components: [Mesh3d(Cuboid), MeshMaterial3d(StandardMaterial(normal_map_texture: "textures/wood.png"))])"#,
    ];
    for first in 0..uses.len() {
        let (app, pack) = playing(&[&uses[first..], &uses[..first]].concat().join(","));
        let mut later = app_with(&pack);
        assert!(
            later
                .world_mut()
                .scenes_mut()
                .load(&app.world().scenes().save().unwrap())
                .unwrap()
                .is_empty()
        );
        for mut app in [app, later] {
            let materials = app.world().resource::<Assets<StandardMaterial>>();
            let normal = materials
                .get(get::<MeshMaterial3d<StandardMaterial>>(&app, "c"))
                .unwrap()
                .normal_map_texture
                .clone();
            let handles = [
                get::<Sprite>(&app, "a").image.clone(),
                get::<Sprite>(&app, "b").image.clone(),
                normal.unwrap(),
            ];
            update_until(&mut app, |app| {
                handles
                    .iter()
                    .all(|image| app.world().resource::<AssetServer>().is_loaded(image))
            });

            let [nearest, plain, normal] = handles
                .each_ref()
                .map(|image| app.world().resource::<Assets<Image>>().get(image).unwrap());
            let ImageSampler::Descriptor(sampler) = &nearest.sampler else {
                panic!("it has no sampler")
            };
            assert_eq!(
                (sampler.mag_filter, sampler.address_mode_v),
                (ImageFilterMode::Nearest, ImageAddressMode::Repeat)
            );
            assert_eq!(plain.sampler, ImageSampler::Default);
            assert_eq!(
                [nearest, plain, normal].map(|image| image.texture_descriptor.format.is_srgb()),
                [true, true, false]
            );
            let mesh = app
                .world()
                .resource::<Assets<Mesh>>()
                .get(get::<Mesh3d>(&app, "c"))
                .unwrap();
            assert!(mesh.contains_attribute(Mesh::ATTRIBUTE_TANGENT));
        }
    }
}

#[test]
fn a_games_material_needs_only_its_inline_value() {
    let mut app = headless("assets");
    let pack = scene_of(r#"(name: "a", components: [MeshMaterial2d(Water(depth: 3))])"#);
    app.add_plugins((
        ScenebakePlugin::default().with_pack(pack),
        Material2dPlugin::<Water>::default(),
    ));
    start(&mut app);
    app.world_mut().scenes_mut().spawn("main").unwrap();
    assert_eq!(
        app.world()
            .resource::<Assets<Water>>()
            .get(get::<MeshMaterial2d<Water>>(&app, "a"))
            .unwrap()
            .depth,
        3.0
    );
}
