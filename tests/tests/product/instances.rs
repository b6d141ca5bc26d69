//! Patches, parameters, variants, `attach` and GUIDs.

use scenebake::glam::{Quat, Vec3};
use scenebake::prelude::*;
use scenebake::{Error, Guid, Value};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, outline, snapshot, world_of};

const LAMP: (&str, &str) = (
    "lamp",
    r#"Prefab(params: {"color": (r: 1, g: 2), "power": 1}, properties: {"cost": 5}, root: Object(
    name: "lamp", key: "lamp", components: [Light(color: Param("color"), intensity: Param("power")), Light(intensity: 7), Many(All("bulb"))],
    children: [Object(id: "first", name: "bulb", components: [Smoke]), Object(name: "arm", children: [Object(name: "bulb")])]))"#,
);

/// The intensity, red and green of each of an object's lights.
fn lights(world: &World, path: &str) -> Vec<(f32, f32, f32)> {
    world
        .get_all::<Light>(at(world, path))
        .map(|light| (light.intensity, light.color.r, light.color.g))
        .collect()
}

#[test]
fn patches_merge_remove_and_append() {
    let world = world_of(&bake(&[
        LAMP,
        (
            "main",
            r#"Scene(objects: [Object(prefab: "lamp", key: "",
        components: [Light(color: (g: 9)), Light(color: (r: 3)), Light(intensity: 4)], add_components: [Light()],
        overrides: [Remove(at: "arm"), Patch(at: Id("first"), name: " glow ", remove_components: ["Smoke"], children: [Object(name: "moth")])],
        children: [Object(name: "note")])])"#,
        ),
    ]));
    let lamp = at(&world, "lamp");
    let glow = at(&world, "glow");
    assert_eq!(outline(&world), "lamp(glow(moth) note)");
    assert_eq!(
        lights(&world, "lamp"),
        [
            (1.0, 0.0, 9.0),
            (7.0, 3.0, 0.0),
            (4.0, 0.0, 0.0),
            (0.0, 0.0, 0.0)
        ]
    );
    assert_eq!(&world.get::<Many>(lamp).unwrap().0, &vec![glow]);
    assert!(!world.has::<Smoke>(glow));
    assert_eq!(world.by_key("lamp"), None);
    assert_eq!(world.instantiating(lamp).unwrap().instantiated(), [glow]);
}

#[test]
fn parameters_pass_through_levels_and_stay_open_for_the_game() {
    let post = (
        "post",
        r#"Prefab(params: {"green": 5, "note": "hi"}, root: Object(name: "post", children: [
        Object(prefab: "lamp", key: "", args: {"color": (r: 8, g: Param("green"))})]))"#,
    );
    let main = (
        "main",
        r#"Scene(objects: [Object(prefab: "post", args: {"green": 6, "note": 3},
        overrides: [Patch(at: "lamp", components: [Light(color: (r: 0.5))])])])"#,
    );
    let mut world = world_of(&bake(&[LAMP, post, main]));
    assert_eq!(lights(&world, "post/lamp")[0], (1.0, 0.5, 6.0));
    assert_eq!(
        world
            .instantiating(at(&world, "post"))
            .unwrap()
            .properties()
            .unwrap(),
        [
            ("green".into(), Value::F32(6.0)),
            ("note".into(), Value::Int(3))
        ]
    );
    let root = world
        .spawn("post".with("green", 2.0).with("note", true))
        .unwrap()
        .root();
    let lamp = world.children(root)[0];
    assert_eq!(
        world.get::<Light>(lamp).unwrap().color,
        Color { r: 8.0, g: 2.0 }
    );
    assert_eq!(
        world
            .instantiating(lamp)
            .unwrap()
            .property("color")
            .unwrap(),
        Some(Color { r: 8.0, g: 2.0 })
    );
    assert_eq!(
        world.instance(lamp).unwrap().property("note").unwrap(),
        Some(true)
    );
    let before = snapshot(&world);
    assert!(
        matches!(world.spawn("post".with("gren", 1)), Err(Error::Argument { parameter, .. }) if parameter == "gren")
    );
    assert!(
        matches!(world.spawn("post".with("green", "x".to_owned())), Err(Error::Argument { problem, .. }) if problem.contains("`f32`"))
    );
    assert_eq!(snapshot(&world), before);
}

#[test]
fn a_variant_is_one_instance_with_its_bases_ids_parameters_and_properties() {
    let tall = (
        "tall",
        r#"Prefab(params: {"boost": 3}, properties: {"size": 2}, root: Object(prefab: "lamp", args: {"power": Param("boost")},
        children: [Object(name: "pole", components: [To(Id("first"))])]))"#,
    );
    let main = (
        "main",
        r#"Scene(objects: [Object(id: "t", prefab: "tall", key: "", args: {"boost": 4}), Object(name: "x", components: [To(Id("t/first"))])])"#,
    );
    let mut world = world_of(&bake(&[LAMP, tall, main]));
    let instance = world.instantiating(at(&world, "lamp")).unwrap();
    assert_eq!(instance.group().name(), "tall");
    assert_eq!(instance.instantiated().len(), 4);
    assert_eq!(lights(&world, "lamp")[0].0, 4.0);
    assert_eq!(
        instance.group().properties().unwrap(),
        [("cost".into(), 5.into()), ("size".into(), 2.into())]
    );
    assert_eq!(
        ["pole", "x"].map(|holder| world.get::<To>(at(&world, holder)).unwrap().0),
        [at(&world, "bulb"); 2]
    );
    let spawned = world.spawn("tall".with("boost", 9)).unwrap();
    assert_eq!(world.get::<Light>(spawned).unwrap().intensity, 9.0);
    assert_eq!(
        world.labelled(spawned, "first"),
        Some(world.children(spawned)[0])
    );
}

#[test]
fn attach_keeps_world_poses_and_a_spawn_equals_a_placing() {
    let car = (
        "car",
        r#"Prefab(root: Object(name: "car", attach: CarriedBy("body"), components: [Maybe("../near")], children: [
        Object(name: "body", position: (1, 0, 0)), Object(name: "wheel", position: (0, 0, 2))]))"#,
    );
    let yard = |car: &str| {
        format!(
            r#"Scene(objects: [Object(name: "game", part: true, position: (0, 5, 0), children: [
        Object(name: "lot", scale: 2, children: [Object(name: "near"), {car}])])])"#
        )
    };
    let placed = world_of(&bake(&[
        car,
        (
            "main",
            &yard(r#"Object(prefab: "car", position: (3, 0, 0), rotation: Euler(0, 90, 0))"#),
        ),
    ]));
    let mut spawned = world_of(&bake(&[car, ("main", &yard(""))]));
    let place = Placement::under(at(&spawned, "lot"))
        .at(Vec3::X * 3.0)
        .rotated(Quat::from_rotation_y(90f32.to_radians()));
    spawned.spawn_at("car", place).unwrap();
    for mut world in [placed, spawned] {
        assert_eq!(outline(&world), "game(lot(near) body(car) wheel)");
        for (name, position) in [
            ("car", [6.0, 5.0, 0.0]),
            ("body", [6.0, 5.0, -2.0]),
            ("wheel", [10.0, 5.0, 0.0]),
        ] {
            assert!(
                world
                    .world_transform(at(&world, name))
                    .unwrap()
                    .position
                    .abs_diff_eq(position.into(), 1e-4),
                "{name}"
            );
        }
        assert_eq!(
            world.get::<Maybe>(at(&world, "car")).unwrap().0,
            Some(at(&world, "near"))
        );
        let decoy = world.create("body");
        world.set_parent(decoy, at(&world, "near")).unwrap();
        assert_eq!(
            world.named("body").from(at(&world, "wheel")).resolve(),
            world.parent(at(&world, "car"))
        );
        world
            .despawn_instance(world.instance(at(&world, "wheel")).unwrap().id())
            .unwrap();
        assert_eq!(outline(&world), "game(lot(near(body)))");
    }
}

#[test]
fn guids_survive_edits_elsewhere_and_moves() {
    const UUID: &str = "0A0B0C0D-0000-4000-8000-00000000000F";
    let guids = |file: &str, extra: &str, name: &str| {
        let scene = format!(
            r#"Scene(id: "{UUID}", objects: [{extra} Object(id: "{{{UUID}}}", name: "fixed"), Object(name: "plain"),
            Object(id: "a", name: "{name}", prefab: "lamp", key: "a"), Object(prefab: "lamp")])"#
        );
        let mut world = world_of(&bake(&[LAMP, (file, &scene)]));
        world.load_scene(file).unwrap();
        let guids = ["fixed", "plain", "G:a", "G:a/bulb", "G:lamp/bulb"]
            .map(|path| world.guid(at(&world, path)).unwrap());
        for guid in guids {
            assert_eq!(world.guid(world.by_guid(guid).unwrap()), Some(guid));
        }
        guids
    };
    let before = guids("one", "", "old");
    assert_eq!(
        before,
        guids("moved/two", r#"Object(name: "new"),"#, "renamed")
    );
    assert_eq!(before[0], Guid::parse(UUID).unwrap());
    assert_eq!(before[0].to_string(), UUID.to_lowercase());
    assert_ne!(before[3], before[4]);
}
