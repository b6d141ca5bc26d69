//! What the random chains do not reach of mixins, repeats and placed scenes.

use scenebake::glam::Vec3;
use scenebake::{Guid, World};
use scenebake_tests::components::*;
use scenebake_tests::{at, outline, world_of};

use crate::bake;

const ORC: &str = r#"Prefab(root: (name: "orc", position: (0, 0, 5), components: [Health(hp: 10, max: 10)], children: [(id: "axe", name: "axe")]))"#;
const BOSS: &str = r#"Prefab(mixin: true, params: {"max": 500}, root: (name: "boss", scale: 2, components: [Health(max: Param("max")), To("crown")],
    children: [(id: "crown", name: "crown")]))"#;
const BURNING: &str =
    r#"Prefab(root: (components: [Smoke, Light(intensity: 3)], children: [(name: "flame")]))"#;

fn world_with(objects: &str) -> World {
    let main = format!("Scene(objects: [{objects}])");
    world_of(&bake(&[
        ("orc", ORC),
        ("boss", BOSS),
        ("burning", BURNING),
        ("main", &main),
    ]))
}

fn placed(world: &World) -> Vec<(Guid, String, Vec3)> {
    let describe = |object| {
        (
            world.guid(object).unwrap(),
            world.name(object).unwrap().to_owned(),
            world.transform(object).unwrap().position,
        )
    };
    world.roots().into_iter().map(describe).collect()
}

#[test]
fn mixins_come_between_the_prefab_and_the_objects_own_patch() {
    let world = world_with(
        r#"(id: "o", prefab: "orc", mixins: ["burning", "boss"], args: {"max": 900}, position: (1, 2), components: [Light(color: (r: 1))],
        overrides: [Patch(at: Id("crown"), tag: "gold")]), (name: "fan", components: [To(Id("o/crown"))])"#,
    );
    let (orc, crown) = (at(&world, "orc"), at(&world, "crown"));
    let (health, light) = (
        world.get::<Health>(orc).unwrap(),
        world.get::<Light>(orc).unwrap(),
    );
    let transform = world.transform(orc).unwrap();

    assert_eq!(outline(&world), "orc(axe flame crown) fan");
    assert_eq!(
        (health.hp, health.max, light.intensity, light.color.r),
        (10, 900, 3.0, 1.0)
    );
    assert_eq!(
        (transform.position, transform.scale),
        (Vec3::new(1.0, 2.0, 5.0), Vec3::splat(2.0))
    );
    assert_eq!(world.tag(crown), Some("gold"));
    assert!(world.iter::<To>().all(|(_, to)| to.0 == crown));
}

#[test]
fn an_object_without_a_prefab_completes_its_mixin() {
    let world = world_with(r#"(name: "idol", mixins: ["boss"], components: [Health(hp: 1)])"#);
    let health = world.get::<Health>(at(&world, "idol")).unwrap();
    assert_eq!(
        (outline(&world).as_str(), health.hp, health.max),
        ("idol(crown)", 1, 500)
    );
}

#[test]
fn members_keep_their_guids_when_mixins_are_added_or_reordered() {
    let guids = |mixins: &str, name| {
        let world = world_with(&format!(r#"(id: "o", prefab: "orc", mixins: [{mixins}])"#));
        world.guid(at(&world, name))
    };
    assert_eq!(guids("", "axe"), guids(r#""boss""#, "axe"));
    assert_eq!(
        guids(r#""boss", "burning""#, "flame"),
        guids(r#""burning", "boss""#, "flame")
    );
}

#[test]
fn a_mixin_cannot_be_spawned() {
    let error = world_with("").spawn("boss").unwrap_err();
    assert!(error.to_string().contains("boss"), "{error}");
}

#[test]
fn each_placement_of_a_scene_has_its_own_objects() {
    let cell = r#"Scene(objects: [(id: "door", name: "door"), (name: "lever", components: [To(Id("door"))])])"#;
    let main = r#"Scene(objects: [(name: "a", prefab: "cell"), (name: "b", prefab: "cell", overrides: [Patch(at: Id("door"), tag: "stuck")])])"#;
    let world = world_of(&bake(&[("cell", cell), ("main", main)]));

    assert_eq!(outline(&world), "a(door lever) b(door lever)");
    for (room, tag) in [("a", ""), ("b", "stuck")] {
        let door = world
            .get::<To>(at(&world, &format!("{room}/lever")))
            .unwrap()
            .0;
        assert_eq!(
            (door, world.tag(door)),
            (at(&world, &format!("{room}/door")), Some(tag))
        );
    }
}

#[test]
fn a_plain_count_follows_the_whole_step() {
    let world = world_with(r#"Repeat(count: 3, step: (1, 2, 3), of: [(prefab: "orc")])"#);
    let positions: Vec<_> = placed(&world)
        .into_iter()
        .map(|(.., position)| position.to_array())
        .collect();
    assert_eq!(
        positions,
        [[0.0, 0.0, 5.0], [1.0, 2.0, 8.0], [2.0, 4.0, 11.0]]
    );
}

#[test]
fn a_larger_count_keeps_the_earlier_copies_as_they_were() {
    let forest = |count: &str, seed: u8| {
        placed(&world_with(&format!(
            r#"Repeat(count: {count}, step: (10, 0, 10), seed: {seed}, jitter: (2, 0, 2), of: [(name: "oak"), (name: "fir")])"#
        )))
    };
    let (small, large) = (forest("(2, 1, 2)", 1), forest("(5, 1, 4)", 1));

    assert_eq!(large.len(), 20);
    assert!(small.iter().all(|copy| large.contains(copy)));
    assert_ne!(small, forest("(2, 1, 2)", 2));
    // These are a part of the format.
    let pinned: Vec<_> = small
        .iter()
        .map(|(_, name, position)| format!("{name} {position}"))
        .collect();
    assert_eq!(
        pinned,
        [
            "oak [-0.97802615, 0, -1.4185436]",
            "oak [10.26433, 0, -1.8757725]",
            "oak [-0.052541733, 0, 9.26737]",
            "fir [10.143396, 0, 9.630533]"
        ]
    );
}
