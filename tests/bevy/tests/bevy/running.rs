//! Reflected components and Bevy's field types in a running game.

use std::time::Duration;

use bevy::prelude::*;
use scenebake::{Error, Pack, Save, Spawnable};
use scenebake_bevy::WorldScenes;
use scenebake_reflection::assets;
use scenebake_reflection::components::{Ammo, Blink, LikedBy, Likes, Spawner};

use crate::support::{app_with, at, bake, get, get_mut, playing, scene_of, try_bake_with};

const RED: Color = Color::srgb(1.0, 0.0, 0.0);

fn with_lamp() -> App {
    let mut app = app_with(&assets::pack().unwrap());
    app.world_mut()
        .scenes_mut()
        .spawn(assets::prefabs::LAMP)
        .unwrap();
    app
}

fn reloaded_save(app: &App) -> (App, scenebake::Report) {
    let save = Save::from_bytes(app.world().scenes().save().unwrap().as_bytes()).unwrap();
    let mut later = app_with(&app.world().scenes().packs()[0]);
    let report = later.world_mut().scenes_mut().load(&save).unwrap();
    (later, report)
}

#[test]
fn a_derived_component_holds_bevys_types() {
    let app = with_lamp();
    let blink: &Blink = get(&app, "lamp");
    assert_eq!(
        blink.period,
        Timer::from_seconds(0.25, TimerMode::Repeating)
    );
    assert_eq!(blink.icon.path().unwrap().to_string(), "textures/coin.png");
    assert_eq!(blink.colors["on"], Color::srgb(1.0, 1.0, 0.0));
    assert_eq!(blink.facing, Dir3::NEG_Z);
    assert_eq!((blink.margin, blink.inset), (None, (px(1), 2)));
    assert_eq!(blink.home, Transform::from_xyz(1.0, 2.0, 3.0));
    assert_eq!(get::<Ammo>(&app, "lamp").size, 30);
}

#[test]
fn arguments_have_their_real_types() {
    let mut app = app_with(&assets::pack().unwrap());
    let made = app
        .world_mut()
        .resource_mut::<Assets<Image>>()
        .add(Image::default());
    let period = Timer::from_seconds(2.0, TimerMode::Once);
    let lamp = assets::prefabs::LAMP
        .args()
        .tint(RED)
        .width(percent(50))
        .icon(made.clone())
        .period(period.clone());
    app.world_mut().scenes_mut().spawn(lamp).unwrap();

    assert_eq!(get::<PointLight>(&app, "lamp").color, RED);
    assert_eq!(get::<Node>(&app, "lamp/label").width, percent(50));
    assert_eq!(get::<Blink>(&app, "lamp").icon, made);
    assert_eq!(get::<Blink>(&app, "lamp").period, period);
    let material: &MeshMaterial3d<StandardMaterial> = get(&app, "lamp");
    assert_eq!(
        app.world()
            .resource::<Assets<StandardMaterial>>()
            .get(material)
            .unwrap()
            .base_color,
        RED
    );

    let wrong = app
        .world_mut()
        .scenes_mut()
        .spawn("prefabs/lamp".with("tint", 3));
    assert!(matches!(wrong, Err(Error::Argument { .. })));
}

#[test]
fn a_patch_changes_one_field_at_any_depth() {
    let pack = bake(&[
        (
            "box",
            "Prefab(root: Object(components: [Node(width: Px(1), margin: (left: Px(2)))]))",
        ),
        (
            "main",
            r#"Scene(objects: [(name: "a", prefab: "box", components: [Node(margin: (top: Px(3)))])])"#,
        ),
    ]);
    let mut app = app_with(&pack);
    app.world_mut().scenes_mut().spawn("main").unwrap();
    let margin = UiRect {
        left: px(2),
        top: px(3),
        ..default()
    };
    assert_eq!(
        *get::<Node>(&app, "a"),
        Node {
            width: px(1),
            margin,
            ..default()
        }
    );
}

#[test]
fn merges_and_constants_reach_into_bevys_values_and_assets() {
    let base = r##"Prefab(root: (components: [PointLight(color: "#ff0000"), Projection, SpotLight(),
        MeshMaterial3d(Const("steel")), Mesh3d(Cuboid(half_size: (1, 2, 3)))]))"##;
    let main = r#"Scene(objects: [(name: "plain", prefab: "base"), (name: "a", prefab: "base", components: [
        PointLight(color: Merge(blue: 1)), Projection(Merge(fov: 0.5)), SpotLight(color: Merge(red: 0)),
        MeshMaterial3d(Merge(metallic: 0.25)), Mesh3d(Merge(half_size: Merge(y: 9)))]),
        (name: "b", components: [Mesh3d(Cuboid(half_size: (1, 9, 3))), MeshMaterial3d(Const("steel"))])])"#;
    let steel = "StandardMaterial(metallic: 1, perceptual_roughness: 0.125)";
    let mut app = app_with(&bake(&[
        ("base", base),
        ("main", main),
        ("steel.value.ron", steel),
    ]));
    app.world_mut().scenes_mut().spawn("main").unwrap();

    assert_eq!(
        get::<PointLight>(&app, "a").color,
        Color::srgb(1.0, 0.0, 1.0)
    );
    assert_eq!(
        get::<SpotLight>(&app, "a").color,
        Color::linear_rgb(0.0, 1.0, 1.0)
    );
    let Projection::Perspective(lens) = get::<Projection>(&app, "a") else {
        panic!("another variant")
    };
    assert_eq!(
        (lens.fov, lens.far),
        (0.5, PerspectiveProjection::default().far)
    );
    assert_eq!(get::<Mesh3d>(&app, "a"), get::<Mesh3d>(&app, "b"));

    let handle = |path| &get::<MeshMaterial3d<StandardMaterial>>(&app, path).0;
    let material = app
        .world()
        .resource::<Assets<StandardMaterial>>()
        .get(handle("a"))
        .unwrap();
    assert_eq!(
        (material.metallic, material.perceptual_roughness),
        (0.25, 0.125)
    );
    assert_eq!(handle("plain"), handle("b"));
}

#[test]
fn a_save_keeps_what_the_game_changed() {
    let mut app = with_lamp();
    get_mut::<PointLight>(&mut app, "lamp").range = 3.0;
    get_mut::<Blink>(&mut app, "lamp")
        .period
        .tick(Duration::from_millis(100));
    *get_mut::<Visibility>(&mut app, "lamp") = Visibility::Hidden;
    let label = at(&app, "lamp/label");
    app.world_mut().entity_mut(label).remove::<Node>();

    let (later, report) = reloaded_save(&app);
    assert_eq!(report.losses, []);
    assert_eq!(get::<PointLight>(&later, "lamp").range, 3.0);
    assert_eq!(
        get::<Blink>(&later, "lamp").period.elapsed(),
        Duration::from_millis(100)
    );
    assert_eq!(get::<Visibility>(&later, "lamp"), Visibility::Hidden);
    assert_eq!(get::<Ammo>(&later, "lamp").size, 30);
    assert_eq!(get::<Likes>(&later, "lamp/label").0, at(&later, "lamp"));
    assert!(
        later
            .world()
            .get::<Node>(at(&later, "lamp/label"))
            .is_none()
    );
    assert!(
        later
            .world()
            .resource::<Assets<Mesh>>()
            .contains(get::<Mesh3d>(&later, "lamp"))
    );
}

#[test]
fn loading_into_the_same_world_takes_changes_back() {
    let mut app = with_lamp();
    let save = app.world().scenes().save().unwrap();
    get_mut::<PointLight>(&mut app, "lamp").range = 3.0;
    *get_mut::<Visibility>(&mut app, "lamp") = Visibility::Hidden;
    assert_eq!(app.world_mut().scenes_mut().load(&save).unwrap().losses, []);
    assert_eq!(
        get::<PointLight>(&app, "lamp").range,
        PointLight::default().range
    );
    assert_eq!(get::<Visibility>(&app, "lamp"), Visibility::Inherited);
}

#[test]
fn an_asset_that_the_game_made_and_dropped_is_reported() {
    let (mut app, pack) = playing(r#"(name: "a", components: [Sprite(flip_x: true)])"#);
    let made = app
        .world_mut()
        .resource_mut::<Assets<Image>>()
        .add(Image::default());
    get_mut::<Sprite>(&mut app, "a").image = made;
    let save = app.world().scenes().save().unwrap();
    drop(app);

    let mut later = app_with(&pack);
    let report = later.world_mut().scenes_mut().load(&save).unwrap();
    assert_eq!(report.losses.len(), 1);
    assert_eq!(
        (&*report.losses[0].component, &*report.losses[0].field),
        ("Sprite", "image")
    );
    assert!(get::<Sprite>(&later, "a").flip_x);
}

#[test]
fn a_clone_has_its_own_relationships() {
    let mut app = with_lamp();
    let lamp = at(&app, "lamp");
    let copy: Entity = app
        .world_mut()
        .scenes_mut()
        .clone_subtree(lamp)
        .unwrap()
        .into();
    let world = app.world();
    for root in [lamp, copy] {
        let label = world.get::<Children>(root).unwrap()[0];
        assert_eq!(
            world
                .get::<LikedBy>(root)
                .unwrap()
                .iter()
                .collect::<Vec<_>>(),
            [label]
        );
    }
    assert_eq!(world.get::<Mesh3d>(copy), world.get::<Mesh3d>(lamp));
}

#[test]
fn the_wire_carries_reflected_components_and_their_assets() {
    let (app, pack) =
        playing(r#"(name: "a", components: [Sprite(image: "textures/coin.png", flip_y: true)])"#);
    let mut bytes = Vec::new();
    app.world()
        .scenes()
        .serialize(at(&app, "a"), &mut bytes)
        .unwrap();

    let mut other = app_with(&pack);
    let mut stage = other.world_mut().scenes_mut();
    let object = stage.create("");
    assert_eq!(
        stage.deserialize(object, &bytes, &mut 0).unwrap().losses,
        []
    );
    let sprite: &Sprite = get(&other, "a");
    assert_eq!(
        (
            sprite.image.path().unwrap().to_string().as_str(),
            sprite.flip_y
        ),
        ("textures/coin.png", true)
    );
}

#[test]
fn a_reload_changes_just_the_edited_fields() {
    let objects = |intensity, liked| {
        format!(
            r#"(name: "a", components: [PointLight(intensity: {intensity}, range: 5), Likes(Name("{liked}"))]), (name: "b"), (name: "c")"#
        )
    };
    let (mut app, old) = playing(&objects(1, "b"));
    get_mut::<PointLight>(&mut app, "a").range = 9.0;
    let a = at(&app, "a");
    let added = |app: &App| {
        app.world()
            .entity(a)
            .get_change_ticks::<PointLight>()
            .unwrap()
            .added
    };
    let before = added(&app);
    app.update();

    app.world_mut()
        .scenes_mut()
        .reload(&old, &scene_of(&objects(2, "c")))
        .unwrap();
    let light: &PointLight = get(&app, "a");
    assert_eq!((light.intensity, light.range), (2.0, 9.0));
    assert_eq!(added(&app), before);
    assert_eq!(get::<LikedBy>(&app, "c").len(), 1);
    assert!(app.world().get::<LikedBy>(at(&app, "b")).is_none());
}

#[test]
fn a_reflected_component_holds_scenebakes_references() {
    let lamp = r#"(name: "b", components: [Blink(period: Once(1), icon: "textures/coin.png", colors: {}, facing: (0, 1, 0), home: ())])"#;
    let (app, pack) = playing(&format!(
        r#"(name: "a", components: [Spawner(prefab: "main", lamp: Name("b"))]), {lamp}"#
    ));
    let spawner: &Spawner = get(&app, "a");
    assert_eq!(
        (Some(spawner.prefab), Entity::from(spawner.lamp)),
        (pack.find("main"), at(&app, "b"))
    );
}

#[test]
fn a_prepared_spawn_gives_the_same() {
    let pack = assets::pack().unwrap();
    let mut app = app_with(&pack);
    let prepared = pack.prepare(assets::prefabs::LAMP).unwrap();
    app.world_mut().scenes_mut().spawn(prepared).unwrap();
    assert_eq!(get::<Likes>(&app, "lamp/label").0, at(&app, "lamp"));
    assert!(get::<Blink>(&app, "lamp").icon.path().is_some());
}

/// A pack baked for a Bevy whose `Sprite` has a field in place of `flip_y`.
fn for_other_features(sprite: &str) -> Pack {
    let folder = tempfile::tempdir().unwrap();
    let schema = folder.path().join("other.schema.ron");
    let shipped = include_str!("../../../../compiler/src/types/bevy.schema.ron");
    std::fs::write(
        &schema,
        shipped.replace(
            r#"(name: "flip_y", type: Bool"#,
            r#"(name: "sparkle", type: F64"#,
        ),
    )
    .unwrap();
    let scene = format!(r#"Scene(objects: [(name: "a", components: [{sprite}])])"#);
    Pack::from_bytes(
        try_bake_with(&[("main", &scene)], |config| config.schema(&schema))
            .unwrap()
            .pack,
    )
    .unwrap()
}

#[test]
fn only_a_field_that_the_pack_states_can_refuse_it() {
    let mut app = app_with(&for_other_features(
        "Sprite(flip_x: true, custom_size: (1, 2))",
    ));
    app.world_mut().scenes_mut().spawn("main").unwrap();
    assert_eq!(
        get::<Sprite>(&app, "a").custom_size,
        Some(Vec2::new(1.0, 2.0))
    );

    let refusal = app
        .world_mut()
        .scenes_mut()
        .add_pack(&for_other_features("Sprite(sparkle: 1)"))
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("`sparkle: f64`") && refusal.contains("feature of `bevy_sprite`"),
        "{refusal}"
    );
}

#[test]
fn a_world_without_the_type_says_what_to_turn_on() {
    let pack = scene_of("(components: [PointLight])");
    // That one world has taken it does not make it fit for another.
    drop(app_with(&pack));
    for refusal in [
        World::new().scenes_mut().add_pack(&pack),
        scenebake::World::new().add_pack(&pack),
    ] {
        assert!(
            refusal
                .unwrap_err()
                .to_string()
                .contains("`bevy_light` turned on")
        );
    }
}

#[test]
fn what_reflection_cannot_see_is_saved_through_its_form() {
    let (mut app, _) = playing(
        r#"(name: "a", components: [AnimationPlayer, Exposure(INDOOR), MeshMaterial3d(StandardMaterial)])"#,
    );
    get_mut::<AnimationPlayer>(&mut app, "a")
        .play(3.into())
        .seek_to(0.5);
    get_mut::<bevy::camera::Exposure>(&mut app, "a").ev100 = 3.0;
    let tinted = StandardMaterial {
        cull_mode: None,
        ..default()
    };
    let tinted = app
        .world_mut()
        .resource_mut::<Assets<StandardMaterial>>()
        .add(tinted);
    get_mut::<MeshMaterial3d<StandardMaterial>>(&mut app, "a").0 = tinted;

    let (later, _) = reloaded_save(&app);
    let playing = get::<AnimationPlayer>(&later, "a").playing_animations();
    assert_eq!(
        Vec::from_iter(playing.map(|(node, it)| (node.index(), it.seek_time()))),
        [(3, 0.5)]
    );
    assert_eq!(get::<bevy::camera::Exposure>(&later, "a").ev100, 3.0);
    let materials = later.world().resource::<Assets<StandardMaterial>>();
    assert_eq!(
        materials
            .get(get::<MeshMaterial3d<StandardMaterial>>(&later, "a"))
            .unwrap()
            .cull_mode,
        None
    );
}

#[test]
fn an_inline_asset_that_can_no_longer_be_made_is_reported() {
    let (app, _) = playing(r#"(name: "a", components: [Mesh3d(Cuboid), PointLight(range: 2)])"#);
    let save = app.world().scenes().save().unwrap();
    let mut later = app_with(&scene_of(""));
    later.world_mut().remove_resource::<Assets<Mesh>>();
    let report = later.world_mut().scenes_mut().load(&save).unwrap();
    assert_eq!(report.losses.len(), 1);
    assert!(report.losses[0].problem.contains("cannot be made"));
    assert_eq!(get::<PointLight>(&later, "a").range, 2.0);
}

#[test]
fn a_load_leaves_a_camera_the_size_that_its_window_has_now() {
    let (mut app, _) = playing(r#"(name: "eye", components: [Camera3d, Camera(order: 1)])"#);
    let set = |app: &mut App, order, width| {
        let mut camera = get_mut::<Camera>(app, "eye");
        camera.order = order;
        let target = camera.computed.target_info.get_or_insert_default();
        target.physical_size = UVec2::splat(width);
    };
    set(&mut app, 2, 640);
    let mut stage = app.world_mut().scenes_mut();
    for save in [stage.save().unwrap(), stage.save_changes().unwrap()] {
        set(&mut app, 3, 900);
        let report = app.world_mut().scenes_mut().load(&save).unwrap();
        assert!(report.is_empty(), "{report}");
        let camera: &Camera = get(&app, "eye");
        assert_eq!(camera.order, 2);
        assert_eq!(camera.physical_target_size(), Some(UVec2::splat(900)));
    }
}
