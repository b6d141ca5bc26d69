//! Every field type and attribute, from a document to a component.

use scenebake::glam::{IVec2, Quat, Vec3};
use scenebake::prelude::*;
use scenebake::{Error, Value};
use scenebake_tests::components::*;
use scenebake_tests::{Project, at, bake, dumped, world_of};

fn scene(components: &str) -> String {
    format!(
        r#"Scene(objects: [Object(name: "it", components: [{components}], children: [Object(name: "a"), Object(name: "b")])])"#
    )
}

/// What the `Everything` of the next test must come out as.
fn expected(a: ObjectHandle, b: ObjectHandle, turn: Quat) -> AllTypes {
    AllTypes {
        flag: true,
        integers: (-128, 65535, -9_000_000_000, u128::MAX, 7),
        float: 0.001,
        letter: 'é',
        text: "a\n\"b\"".into(),
        shared: "raw".into(),
        bytes: vec![1, 255],
        array: [1, 2, 3],
        nested: Some(None),
        table: [("x".into(), a)].into(),
        weights: [(b, 2)].into(),
        vectors: (Vec3::new(1.0, 2.5, 3.0), IVec2::new(4, -5)),
        turn,
        length: Meters(2.0),
        pair: Pair {
            low: Meters(1.0),
            high: Meters(3.0),
        },
        heat: Celsius(21.5),
        r#type: 1,
        hidden: 9,
        tree: Some(Tree::Fork(vec![
            Tree::Leaf(a),
            Tree::Boxed(Tree::Leaf(b).into()),
        ])),
    }
}

#[test]
fn every_field_type_arrives_and_references_are_found_at_any_depth() {
    let pack = bake(&[(
        "main",
        &scene(
            r##"Everything(
        flag: true, integers: (-128, 0xff_ff, -9_000_000_000, 340282366920938463463374607431768211455, 7), float: 1e-3,
        letter: '\u{e9}', text: "a\n\"b\"", shared: r#"raw"#, bytes: b"\x01\xff", array: (1, 2, 3), nested: Some(None),
        table: {"x": "a"}, weights: {"b": 2}, vectors: ([1, 2.5, 3], (4, -5)), turn: Euler(0, 90, 0), length: 2,
        pair: (low: Meters(1), high: (3)), tree: Fork([Leaf("a"), Boxed(Leaf(Name("b")))]), heat: 21.5, r#type: 1, shown: 9,
    ), Faction(Guild("smiths")), Lamp(power: 2), Smoke, Health(hp: 5)"##,
        ),
    )]);
    let mut world = world_of(&pack);
    let [holder, a, b] = ["it", "a", "b"].map(|name| at(&world, name));
    assert_eq!(
        world.get::<Faction>(holder),
        Some(&Faction::Guild("smiths".into()))
    );
    assert_eq!(world.get::<Light>(holder).unwrap().intensity, 2.0);
    assert_eq!(
        world.get::<Health>(holder),
        Some(&Health {
            hp: 5,
            max: 100,
            hits: 0
        })
    );
    let all = world.get_mut::<AllTypes>(holder).unwrap();
    let turn = all.turn;
    assert!(turn.abs_diff_eq(Quat::from_rotation_y(90f32.to_radians()), 1e-6));
    assert_eq!(*all, expected(a, b, turn));
    assert_eq!(Value::of(all).unwrap().to::<AllTypes>().unwrap(), *all);
    all.map_handles(&mut |handle| if handle == a { b } else { a });
    assert_eq!(*all, expected(b, a, turn));
    dumped::spawn_and_compare(&mut World::new(), &pack, "main").unwrap();
}

/// What a text in one field of `Everything` arrives as. `None` if it does not bake.
fn read_field<T>(field: &str, text: &str, get: impl Fn(&AllTypes) -> T) -> Option<T> {
    let project = Project::new(&[("main", &scene(&format!("Everything({field}: {text})")))]);
    let baked = project.config().bake().ok()?;
    let world = world_of(&Pack::from_bytes(baked.pack).unwrap());
    let (_, all) = world.iter::<AllTypes>().next().unwrap();
    Some(get(all))
}

#[test]
fn literals_are_accepted_and_read_as_the_ron_crate_does() {
    let numbers = [
        "1", "-1.", "+.5", "1_0.2_5", "1e3", "1E-2", "inf", "-inf", "1.2.3", "1e", "--1", ".",
        "1f64", "1x",
    ];
    for text in numbers {
        let ours = read_field("float", text, |all| all.float);
        assert_eq!(ours, ron::from_str::<f64>(text).ok(), "{text}");
    }
    for text in [
        r#""\x41\u{1F600}\0""#,
        "r##\"a\"#b\"##",
        "\"a\\\n   b\"",
        r#""\q""#,
        r#""\u{d800}""#,
        "/* a /* b */ */ \"c\" // d\n",
        "'a'",
    ] {
        let ours = read_field("text", text, |all| all.text.clone());
        assert_eq!(ours, ron::from_str::<String>(text).ok(), "{text}");
    }
}

#[test]
fn a_pack_for_other_definitions_is_refused_with_the_difference() {
    let cases = [
        (
            "struct Health { hp: u8, #[bake(default)] max: i32 }",
            "the field `Health.hp` has `u8` in the pack and `i32` in the game",
        ),
        (
            "struct Health { hp: i32 }",
            "the field `Health.max` is only in the game",
        ),
        (
            "struct Health { #[bake(default)] max: i32, hp: i32 }",
            "the fields of `Health` are in another order",
        ),
    ];
    for (definition, expected) in cases {
        let project = Project::new(&[
            ("main", &scene("Health(hp: 1)")),
            ("old.rs", &format!("#[derive(SceneComponent)] {definition}")),
        ]);
        let baked = scenebake_compiler::Config::new(project.root())
            .components(project.root().join("old.rs"))
            .bake()
            .unwrap();
        let error = World::new()
            .add_pack(&Pack::from_bytes(baked.pack).unwrap())
            .unwrap_err();
        assert!(
            matches!(&error, Error::TypeMismatch { component, difference, .. } if component == "Health" && difference == expected),
            "{error}"
        );
    }
}

mod shadowed {
    #![allow(dead_code, non_camel_case_types)]
    struct Result;
    struct Option;
    struct Some;
    struct Ok;
    struct Default;
    struct str;

    #[derive(scenebake::SceneComponent, Debug, PartialEq)]
    pub enum Shadowed {
        A,
        B(#[bake(skip)] u8, #[bake(default = 3)] u8),
        C {
            #[bake(as = f32)]
            heat: super::Celsius,
        },
    }
}

#[test]
fn the_derive_works_where_the_prelude_is_shadowed() {
    use shadowed::Shadowed;
    assert_eq!(
        Value::of(&Shadowed::B(1, 2))
            .unwrap()
            .to::<Shadowed>()
            .unwrap(),
        Shadowed::B(0, 2)
    );
    assert_eq!(
        Value::Variant("B".into(), Value::Unit.into())
            .to::<Shadowed>()
            .unwrap(),
        Shadowed::B(0, 3)
    );
}

#[test]
fn a_large_value_that_instances_share_is_stored_once() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<_> = (0..70_000).map(|_| random.u8(..128)).collect();
    let forms = [
        format!(
            r#"Prefab(root: (components: [Everything(bytes: {noise:?}, table: {{"me": "."}})]))"#
        ),
        format!(
            r#"Prefab(params: {{"data": {noise:?}}}, root: (components: [Everything(bytes: Param("data"))]))"#
        ),
    ];
    for prefab in forms {
        let scene = format!("Scene(objects: [{}])", r#"(prefab: "blob"),"#.repeat(20));
        let project = scenebake_tests::Project::new(&[("blob", &prefab), ("main", &scene)]);
        let bytes = project.config().bake().unwrap().pack;
        // The prefab's entry has it too.
        assert!(bytes.len() < noise.len() * 5 / 2, "{}", bytes.len());

        let pack = scenebake::Pack::from_bytes(bytes).unwrap();
        let world = scenebake_tests::world_of(&pack);
        assert_eq!(
            world
                .iter::<AllTypes>()
                .filter(|(_, all)| all.bytes == noise)
                .count(),
            20
        );
        let shown =
            scenebake_core::inspect::entry(pack.file(), pack.find("main").unwrap()).unwrap();
        let (_, value) = &shown.objects[19].components[0];
        assert_eq!(
            value.field("bytes").unwrap().to::<Vec<u8>>().unwrap(),
            noise
        );
    }
}
