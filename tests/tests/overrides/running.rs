//! Own fields that a spawn's arguments give, and `With`, in every world.

use scenebake::glam::{Quat, Vec3};
use scenebake::{Error, Host, Pack, Spawnable, Stage, Transform};
use scenebake_bevy::WorldScenes;
use scenebake_tests::{Project, at, start};

use crate::bake;

fn flag(height: i32) -> Pack {
    let flag = format!(
        r#"Prefab(params: {{"spot": (1, 0), "turn": Euler(0, 0, 0), "size": 2, "on": true, "key": "", "team": "red", "layer": 0, "x": 0}},
        root: (name: "flag", key: Param("key"), tag: Param("team"), layer: Param("layer"), scale: Param("size"), children: [
            (name: "cloth", position: Param("spot"), rotation: Param("turn"), active: Param("on")),
            (name: "top", position: (Param("x"), {height}))]))"#
    );
    bake(&[("flag", &flag)])
}

fn check(stage: &Stage<impl Host>, height: f32) {
    let turn = Quat::from_rotation_y(1.0);
    let root = stage.by_key("blue").unwrap();
    let (cloth, top) = (at(stage, "cloth"), at(stage, "top"));
    assert_eq!(
        (stage.tag(root), stage.layer(root)),
        (Some("blue"), Some(4))
    );
    assert_eq!(
        stage.transform(root),
        Some(Transform {
            scale: Vec3::splat(3.0),
            ..Transform::at(Vec3::Y)
        })
    );
    assert_eq!(stage.transform(cloth).unwrap().position, Vec3::Z);
    assert!(
        stage
            .transform(cloth)
            .unwrap()
            .rotation
            .abs_diff_eq(turn, 1e-6)
            && !stage.is_active(cloth)
    );
    assert_eq!(
        stage.transform(top).unwrap().position,
        Vec3::new(5.0, height, 0.0)
    );
}

fn arguments_give_own_fields(stage: &mut Stage<impl Host>) {
    let (old, new) = (flag(1), flag(2));
    start(stage, &old);
    let turn = Quat::from_rotation_y(1.0);
    let request = "flag".with("spot", Vec3::Z).with("turn", turn * 2.0);
    stage
        .spawn_at(
            request
                .with("size", 3)
                .with("on", false)
                .with("key", " blue ".to_owned())
                .with("team", "blue".to_owned())
                .with("layer", 4)
                .with("x", 5),
            Vec3::Y,
        )
        .unwrap();
    let plain = stage.spawn("flag").unwrap().root();
    assert_eq!(
        (stage.tag(plain), stage.key(plain)),
        (Some("red"), Some(""))
    );
    assert!(matches!(
        stage.spawn("flag".with("key", "blue".to_owned())),
        Err(Error::DuplicateKey(_))
    ));
    assert!(matches!(
        stage.spawn("flag".with("x", f32::NAN)),
        Err(Error::Argument { .. })
    ));
    stage.despawn(plain).unwrap();

    check(stage, 1.0);
    let saves = [
        (stage.save_changes().unwrap(), 2.0),
        (stage.save().unwrap(), 1.0),
    ];
    let reloaded = stage.reload(&old, &new).unwrap();
    assert!(reloaded.report.is_empty());
    check(stage, 2.0);
    for (save, height) in saves {
        stage.despawn(at(stage, "flag")).unwrap();
        assert!(stage.load(&save).unwrap().is_empty());
        check(stage, height);
    }
}

fn nest(tag: &str) -> Pack {
    let orc = r#"Prefab(params: {"tag": Required, "layer": 1}, root: (name: "orc", tag: Param("tag"), layer: Param("layer"), children: [(name: "club")]))"#;
    let with = |tag| {
        format!(
            r#"Aim(muzzle: "", bullet: With(prefab: "orc", args: {{"tag": "{tag}", "layer": 2}}))"#
        )
    };
    let main = format!(
        r#"Scene(objects: [(name: "nest", components: [{}]), (name: "den", components: [{}])])"#,
        with(tag),
        with("cub")
    );
    bake(&[("orc", orc), ("main", &main)])
}

fn a_with_is_spawned_and_followed_like_a_variant(stage: &mut Stage<impl Host>) {
    let (old, new) = (nest("scout"), nest("chief"));
    start(stage, &old);
    let held = |stage: &Stage<_>| {
        let values = stage.component_values(at(stage, "nest")).unwrap();
        values[0]
            .1
            .to::<scenebake_tests::components::Aim>()
            .unwrap()
            .bullet
            .unwrap()
    };
    let orc = stage.spawn(held(stage)).unwrap().root();
    let strong = stage.spawn(held(stage).with("layer", 9)).unwrap().root();
    assert_eq!(
        (stage.tag(orc), stage.layer(orc), stage.layer(strong)),
        (Some("scout"), Some(2), Some(9))
    );
    let (club, save) = (stage.children(orc), stage.save_changes().unwrap());

    stage.reload(&old, &new).unwrap();
    assert_eq!(
        (stage.tag(orc), stage.layer(strong)),
        (Some("chief"), Some(9))
    );
    assert_eq!(stage.children(orc), club);
    assert_eq!(
        stage.asset_name(held(stage)),
        Some(r#"With(prefab: "orc", args: {"tag": "chief", "layer": 2})"#)
    );
    stage.despawn(orc).unwrap();
    assert!(stage.load(&save).unwrap().is_empty());
    assert_eq!(
        stage
            .named("orc")
            .every()
            .iter()
            .map(|&orc| stage.tag(orc))
            .collect::<Vec<_>>(),
        [Some("chief"); 2]
    );
}

#[test]
fn world() {
    arguments_give_own_fields(&mut scenebake::World::new());
    a_with_is_spawned_and_followed_like_a_variant(&mut scenebake::World::new());
}

#[test]
fn bevy() {
    arguments_give_own_fields(&mut bevy_ecs::world::World::new().scenes_mut());
    a_with_is_spawned_and_followed_like_a_variant(&mut bevy_ecs::world::World::new().scenes_mut());
}

#[test]
fn hecs() {
    arguments_give_own_fields(&mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()));
    a_with_is_spawned_and_followed_like_a_variant(
        &mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()),
    );
}

#[test]
fn what_attach_has_counted_on_is_for_documents_only() {
    let rig = r#"Prefab(params: {"x": 1}, root: (position: (10, 0), attach: Detached, children: [(name: "drone", position: (Param("x"), 0))]))"#;
    let project = Project::new(&[
        ("rig", rig),
        (
            "main",
            r#"Scene(objects: [(prefab: "rig", args: {"x": 2})])"#,
        ),
    ]);
    let mut world = scenebake_tests::world_of(&project.pack());
    assert_eq!(
        world.transform(at(&world, "drone")).unwrap().position.x,
        12.0
    );

    world.spawn("rig".with("x", 1)).unwrap();
    assert!(
        world
            .spawn("rig".with("x", 2))
            .unwrap_err()
            .to_string()
            .contains("`attach`")
    );
}
