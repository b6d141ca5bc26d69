//! Observers, states, sound, animations, and the parts and colliders of models.

use avian3d::prelude::*;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use scenebake::Pack;
use scenebake_bevy::{
    AppScenes, CommandsScenes, PlayAnimation, SaveRules, ScenebakePlugin, WorldScenes,
};
use scenebake_reflection::components::{Poke, Pokes};
use scenebake_reflection::{headless, start};

use crate::models::{below, of_the_sample, update_until};
use crate::support::{app_with, at, bake, get, get_mut, playing, scene_of};

/// An app with physics, which finds the 3D game's files.
fn game(pack: &Pack) -> App {
    let mut app = headless(of_the_sample("").to_str().unwrap());
    app.add_plugins((
        PhysicsPlugins::default(),
        ScenebakePlugin::default().with_pack(pack.clone()),
    ));
    start(&mut app);
    app
}

fn game_of(objects: &str) -> (App, Pack) {
    let pack = scene_of(objects);
    let mut app = game(&pack);
    app.add_systems(
        Update,
        (|mut commands: Commands| commands.spawn_baked("main")).run_if(run_once),
    )
    .update();
    (app, pack)
}

fn all_below<'a, C: Component>(app: &'a App, path: &str) -> Vec<&'a C> {
    below(app, at(app, path))
        .into_iter()
        .filter_map(|entity| app.world().get(entity))
        .collect()
}

#[test]
fn an_observer_is_attached_once_whatever_follows() {
    let button =
        r#"Prefab(params: {"action": count}, root: (components: [Observers([Param("action")])]))"#;
    let level = |object: &str| {
        bake(&[
            ("button", button),
            (
                "main",
                &format!(r#"Scene(objects: [(name: "a", {object})])"#),
            ),
        ])
    };
    let poke = |app: &mut App| {
        let entity = at(app, "a");
        app.insert_resource(Pokes(0))
            .world_mut()
            .trigger(Poke(entity));
        app.world().resource::<Pokes>().0
    };
    let packs = [
        r#"prefab: "button", args: {"action": count_tens}"#,
        "components: [Observers([count, count_tens, count])]",
        "",
    ]
    .map(level);
    let mut app = app_with(&packs[0]);
    let observers = |app: &mut App| {
        app.world_mut()
            .query::<&Observer>()
            .iter(app.world())
            .count()
    };
    let before = observers(&mut app);
    app.world_mut().scenes_mut().spawn("main").unwrap();
    assert_eq!(poke(&mut app), 10);

    let saves = [
        app.world().scenes().save().unwrap(),
        app.world_mut().scenes_mut().save_changes().unwrap(),
    ];
    for save in &saves {
        let mut later = app_with(&packs[0]);
        for app in [&mut app, &mut later] {
            assert!(app.world_mut().scenes_mut().load(save).unwrap().is_empty());
            assert_eq!(poke(app), 10);
        }
    }
    for (pair, expected) in packs.windows(2).zip([11, 0]) {
        assert!(
            app.world_mut()
                .scenes_mut()
                .reload(&pair[0], &pair[1])
                .unwrap()
                .report
                .is_empty()
        );
        assert_eq!(poke(&mut app), expected);
    }
    assert_eq!(observers(&mut app), before);
}

#[test]
fn a_scene_comes_and_goes_with_its_state() {
    #[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    enum Screen {
        #[default]
        Title,
        Playing,
    }
    let pack = bake(&[
        (
            "title",
            r#"Scene(objects: [(name: "menu", components: [Node])])"#,
        ),
        ("level", r#"Scene(objects: [(name: "hero")])"#),
    ]);
    let mut app = headless("assets");
    app.add_plugins(ScenebakePlugin::default().with_pack(pack))
        .init_state::<Screen>();
    app.add_scene_in_state(Screen::Title, "title")
        .add_scene_in_state(Screen::Playing, "level");
    start(&mut app);
    for (next, expected) in [
        (Screen::Playing, "menu"),
        (Screen::Title, "hero"),
        (Screen::Playing, "menu"),
    ] {
        app.update();
        let stage = app.world().scenes();
        assert_eq!(
            Vec::from_iter(stage.objects().into_iter().filter_map(|it| stage.name(it))),
            [expected]
        );
        app.world_mut()
            .resource_mut::<NextState<Screen>>()
            .set(next);
    }
}

#[test]
#[ignore = "it needs a sound device"]
fn an_inactive_object_is_silent_and_then_goes_on() {
    let sound = r#"AudioPlayer("sounds/pickup.ogg"), PlaybackSettings(LOOP)"#;
    let (mut app, _) = game_of(&format!(
        r#"(name: "a", children: [(name: "loud", components: [{sound}]), (name: "paused", components: [{sound}])])"#
    ));
    update_until(&mut app, |app| all_below::<AudioSink>(app, "a").len() == 2);
    get::<AudioSink>(&app, "a/paused").pause();
    for (active, expected) in [(false, [true, true]), (true, [false, true])] {
        let entity = at(&app, "a");
        app.world_mut()
            .scenes_mut()
            .set_active(entity, active)
            .unwrap();
        app.update();
        assert_eq!(
            ["a/loud", "a/paused"].map(|path| get::<AudioSink>(&app, path).is_paused()),
            expected
        );
    }
}

#[test]
fn an_animation_plays_and_a_save_holds_how_far_it_has_come() {
    let (mut app, pack) = game_of(
        r#"(name: "a", prefab: "models/knight.glb", components: [PlayAnimation(clip: "models/knight.glb#Animation1", repeat: true, speed: 0)])"#,
    );
    let playing = |app: &App| -> Vec<_> {
        let players = all_below::<AnimationPlayer>(app, "a").into_iter();
        players
            .flat_map(|player| player.playing_animations().map(|(_, it)| it.seek_time()))
            .collect()
    };
    update_until(&mut app, |app| playing(app) == [0.0]);
    for (_, animation) in get_mut::<AnimationPlayer>(&mut app, "a/rig").playing_animations_mut() {
        animation.seek_to(0.25);
    }
    for save in [
        app.world().scenes().save().unwrap(),
        app.world_mut().scenes_mut().save_changes().unwrap(),
    ] {
        let mut later = game(&pack);
        assert!(
            later
                .world_mut()
                .scenes_mut()
                .load(&save)
                .unwrap()
                .is_empty()
        );
        update_until(&mut later, |app| !all_below::<Mesh3d>(app, "a").is_empty());
        assert_eq!(
            (
                playing(&later),
                all_below::<AnimationGraphHandle>(&later, "a").len()
            ),
            (vec![0.25], 1)
        );
    }

    app.update();
    let other = app
        .world()
        .resource::<AssetServer>()
        .load("models/knight.glb#Animation0");
    get_mut::<PlayAnimation>(&mut app, "a").clip = other;
    app.update();
    assert_eq!(playing(&app), [0.0]);
    let entity = at(&app, "a");
    app.world_mut().entity_mut(entity).remove::<PlayAnimation>();
    app.update();
    assert!(playing(&app).is_empty());
}

#[test]
fn a_part_of_a_model_is_placed_patched_by_number_and_repainted_by_name() {
    let (mut app, _) = game_of(
        r##"(name: "a", prefab: "models/lever.glb#handle", overrides: [Patch(at: Id("Node1"), name: "tip")]),
        (name: "b", prefab: "models/lever.glb#Node1"),
        (name: "c", prefab: "models/lever.glb#Scene0", components: [Materials({"4a5268": StandardMaterial(metallic: 0.75)})])"##,
    );
    update_until(&mut app, |app| {
        ["a", "b", "c"].map(|path| all_below::<Mesh3d>(app, path).len()) == [2, 1, 4]
    });
    assert_eq!(get::<Transform>(&app, "a").translation, Vec3::ZERO);
    assert!((get::<Transform>(&app, "a/tip").translation.y - 0.75).abs() < 1e-5);
    let materials = app.world().resource::<Assets<StandardMaterial>>();
    let is_repainted = |material: &&MeshMaterial3d<StandardMaterial>| {
        materials
            .get(*material)
            .is_some_and(|it| it.metallic == 0.75)
    };
    assert_eq!(
        all_below(&app, "c")
            .into_iter()
            .filter(is_repainted)
            .count(),
        1
    );
}

#[test]
fn a_model_gets_its_colliders_also_after_a_load() {
    let (app, pack) = game_of(
        r#"(name: "a", prefab: "models/lever.glb", components: [RigidBody(Static), ColliderConstructorHierarchy(default_constructor: TrimeshFromMesh)])"#,
    );
    let mut apps = vec![app];
    for _ in 0..2 {
        let app = apps.last_mut().unwrap();
        update_until(app, |app| all_below::<Collider>(app, "a").len() == 4);
        assert!(app.world().get::<WorldAssetRoot>(at(app, "a")).is_none());
        let (save, mut later) = (app.world().scenes().save().unwrap(), game(&pack));
        assert!(
            later
                .world_mut()
                .scenes_mut()
                .load(&save)
                .unwrap()
                .is_empty()
        );
        apps.push(later);
    }
}

#[test]
fn an_edit_of_a_consumed_component_is_made_anew() {
    let ball = |radius: u32| {
        format!(r#"(name: "a", components: [ColliderConstructor(Sphere(radius: {radius}))])"#)
    };
    let old = scene_of(&ball(1));
    let mut app = game(&old);
    app.world_mut()
        .consumed::<ColliderConstructor, Collider>()
        .scenes_mut()
        .spawn("main")
        .unwrap();
    app.update();
    assert!(
        app.world_mut()
            .scenes_mut()
            .reload(&old, &scene_of(&ball(2)))
            .unwrap()
            .report
            .is_empty()
    );
    app.update();
    assert_eq!(
        get::<Collider>(&app, "a").shape().as_ball().unwrap().radius,
        2.0
    );
}

#[test]
fn an_inactive_node_takes_no_room_and_comes_back() {
    let (mut app, _) = playing(
        r#"(components: [Camera2d]), (name: "row", components: [Node(width: 300)], children: [
            (name: "first", components: [Node(width: 100)]), (name: "second", components: [Node(width: 100)]),
        ])"#,
    );
    for (active, middle) in [(true, 150.0), (false, 50.0), (true, 150.0)] {
        let first = at(&app, "row/first");
        app.world_mut()
            .scenes_mut()
            .set_active(first, active)
            .unwrap();
        assert_eq!(app.world().get::<Disabled>(first).is_none(), active);
        app.update();
        assert_eq!(
            get::<UiGlobalTransform>(&app, "row/second").translation.x,
            middle
        );
    }
}

#[test]
fn what_bevy_adds_by_itself_is_not_called_unsaved() {
    let (mut app, _) = game_of(
        r#"(name: "a", prefab: "models/knight.glb", components: [PlayAnimation(clip: "models/knight.glb#Animation1"), Observers([count])]),
        (components: [Camera3d]), (components: [PointLight]), (components: [DirectionalLight(shadow_maps_enabled: true)]),
        (components: [Mesh3d(Cuboid), MeshMaterial3d(StandardMaterial)]), (components: [Sprite]), (components: [Text("a")])"#,
    );
    update_until(&mut app, |app| {
        !all_below::<AnimationGraphHandle>(app, "a").is_empty()
    });
    app.update();
    let unsaved = app.world().scenes().unsaved();
    // A camera has components that Bevy neither reflects nor names, for which there is one line.
    assert!(
        unsaved.losses.len() <= 1 && !unsaved.to_string().contains("component `"),
        "{unsaved}"
    );
}
