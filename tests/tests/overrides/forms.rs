//! What the random chains do not reach.

use scenebake::glam::{Quat, Vec3};
use scenebake_tests::components::*;
use scenebake_tests::{Project, at, outline, world_of};

use crate::components::{Kit, Step};
use crate::{bake, config};

const KNIGHT: &str = r#"Prefab(root: (name: "knight", components: [To("weapon"), Many(All("strap"))], children: [
    (name: "strap"), (id: "weapon", name: "weapon", position: (1, 2), tag: "old", children: [(id: "tip", name: "point")]), (name: "strap")]))"#;
const AXE: &str = r#"Prefab(root: (name: "axe", scale: 3, children: [(id: "tip", name: "edge")]))"#;

#[test]
fn a_replacement_has_the_guid_the_place_and_the_references_of_the_old_object() {
    let scenes = [
        r#"Scene(objects: [(id: "k", prefab: "knight")])"#,
        r#"Scene(objects: [(id: "k", prefab: "knight", overrides: [Replace(at: "weapon", with: (prefab: "axe"))]),
        (name: "fan", components: [To(Id("k/weapon/tip"))])])"#,
    ];
    let [old, new] =
        scenes.map(|main| world_of(&bake(&[("knight", KNIGHT), ("axe", AXE), ("main", main)])));
    let (knight, weapon) = (at(&new, "knight"), at(&new, "weapon"));

    assert_eq!(outline(&new), "knight(strap weapon(edge) strap) fan");
    assert_eq!(new.guid(weapon), old.guid(at(&old, "weapon")));
    assert_eq!(new.transform(weapon), old.transform(at(&old, "weapon")));
    assert_eq!(new.tag(weapon), Some(""));
    assert_eq!(new.get::<To>(knight).unwrap().0, weapon);
    assert_eq!(new.get::<To>(at(&new, "fan")).unwrap().0, at(&new, "edge"));
    assert_eq!(new.instance(weapon).unwrap().instantiator(), Some(knight));
}

#[test]
fn a_list_that_a_search_has_made_can_be_merged() {
    let main = r#"Scene(objects: [(prefab: "knight", components: [Many(Merge(remove: [0], append: ["point"]))])])"#;
    let world = world_of(&bake(&[("knight", KNIGHT), ("main", main)]));
    let knight = at(&world, "knight");
    assert_eq!(
        world.get::<Many>(knight).unwrap().0,
        [world.children(knight)[2], at(&world, "point")]
    );
}

#[test]
fn a_key_can_be_removed_along_with_its_object() {
    let boss = r#"Prefab(root: (name: "boss", components: [Kit(foes: {"a": 1, "b": 2})], children: [(id: "a", name: "a"), (name: "b")]))"#;
    let main = r#"Scene(objects: [(id: "x", prefab: "boss", components: [Kit(foes: Merge(remove: [Id("x/a")]))], overrides: [Remove(at: "a")])])"#;
    let world = world_of(&bake(&[("boss", boss), ("main", main)]));
    assert_eq!(
        world.get::<Kit>(at(&world, "boss")).unwrap().foes,
        [(at(&world, "b"), 2)].into()
    );
}

#[test]
fn tuples_newtypes_and_arguments_given_further_in_are_merged() {
    let base = r#"Prefab(params: {"pair": Required}, root: (name: "a", components: [Everything(integers: (1, 2, 3, 4, 5), pair: Param("pair"),
        nested: Some(None), tree: Fork([Leaf(""), Fork([])]), array: [1, 2, 3], table: {"k": ""})]))"#;
    let middle =
        r#"Prefab(root: (children: [(prefab: "base", args: {"pair": (low: 1, high: 2)})]))"#;
    let main = r#"Scene(objects: [(prefab: "middle", overrides: [Patch(at: "a", components: [Everything(integers: Merge(at: {3: 9}),
        pair: Merge(high: 7), tree: Some(Fork(Merge(at: {1: Merge(append: [Leaf("")])}))), array: Merge(z: 0))])])])"#;
    let world = world_of(&bake(&[("base", base), ("middle", middle), ("main", main)]));
    let a = at(&world, "a");
    let all = world.get::<AllTypes>(a).unwrap();
    assert_eq!((all.integers, all.array), ((1, 2, 3, 9, 5), [1, 2, 0]));
    assert_eq!(
        all.pair,
        Pair {
            low: Meters(1.0),
            high: Meters(7.0)
        }
    );
    assert_eq!(
        all.tree,
        Some(Tree::Fork(vec![
            Tree::Leaf(a),
            Tree::Fork(vec![Tree::Leaf(a)])
        ]))
    );
}

#[test]
fn a_type_with_a_variant_of_a_words_name_keeps_its_meaning() {
    let base = r#"Prefab(root: (name: "a", components: [Step(Merge(y: 1)), Step(Merge(y: 2)), Step(Merge(y: 3))]))"#;
    let main = r#"Scene(objects: [(prefab: "base", components: [Step(Const("x")), Step(With(prefab: "nothing")), Step(Merge(y: 4))])])"#;
    let pack = bake(&[
        ("base", base),
        ("main", main),
        ("stray.value.ron", "not ( RON"),
    ]);
    let world = world_of(&pack);
    let steps: Vec<_> = world.get_all::<Step>(at(&world, "a")).collect();
    assert_eq!(
        steps,
        [
            &Step::Const("x".to_owned()),
            &Step::With {
                prefab: "nothing".to_owned()
            },
            &Step::Merge { y: 4 }
        ]
    );
    assert_eq!(pack.entries().collect::<Vec<_>>(), ["base", "main"]);
}

#[test]
fn a_look_at_starts_from_the_position_that_an_argument_gives() {
    let camera =
        r#"Prefab(params: {"eye": (0, 0, 1)}, root: (name: "camera", position: Param("eye")))"#;
    let main = r#"Scene(objects: [(prefab: "camera", args: {"eye": (Const("far"), 0)}, rotation: LookAt(0, 0, 0))])"#;
    let world = world_of(&bake(&[
        ("camera", camera),
        ("main", main),
        ("far.value.ron", "5"),
    ]));
    let transform = world.transform(at(&world, "camera")).unwrap();
    assert_eq!(transform.position, Vec3::X * 5.0);
    assert!(
        transform
            .rotation
            .abs_diff_eq(Quat::from_rotation_y(90f32.to_radians()), 1e-6)
    );
}

#[test]
fn constants_that_double_each_other_are_refused_before_they_are_read() {
    let project = Project::new(&[
        (
            "main",
            r#"Scene(objects: [(components: [Everything(tree: Const("0"))])])"#,
        ),
        ("70.value.ron", "Fork([])"),
    ]);
    for level in 0..70 {
        let next = level + 1;
        project.write(
            &format!("{level}.value.ron"),
            &format!(r#"Fork([Const("{next}"), Const("{next}")])"#),
        );
    }
    assert!(
        config(&project)
            .bake()
            .unwrap_err()
            .to_string()
            .contains("`file_size` limit")
    );
}

#[test]
fn a_kept_bake_follows_each_edit_of_a_constant_and_of_a_with() {
    let project = Project::new(&[
        (
            "orc",
            r#"Prefab(params: {"hp": 1}, root: (components: [Health(hp: Param("hp"), max: Const("a"))]))"#,
        ),
        (
            "main",
            r#"Scene(objects: [(prefab: "orc"), (components: [Kit(minion: With(prefab: "orc", args: {"hp": Const("c")}))])])"#,
        ),
        ("other", "Scene()"),
        ("a.value.ron", r#"Const("b")"#),
        ("b.value.ron", "1"),
        ("c.value.ron", "2"),
    ]);
    let cached = || config(&project).cache(project.root().join(".cache"));
    let mut session = scenebake_compiler::session::Session::new(config(&project));
    let mut packs = Vec::new();
    for (file, text) in [
        ("other", "Scene( )"),
        ("b.value.ron", "33"),
        ("c.value.ron", "oops"),
        ("c.value.ron", "444"),
        ("aa.value.ron", "5"),
        ("a.value.ron", r#"Const("aa")"#),
        ("a", "Prefab(root: ())"),
        (
            "main",
            r#"Scene(objects: [(components: [Kit(minion: With(prefab: "orc", args: {"hp": 6}))])])"#,
        ),
        ("aa.value.ron", "77"),
    ] {
        project.write(file, text);
        let outcomes = [config(&project).bake(), cached().bake(), session.bake()];
        let [cold, cached, kept] = outcomes.map(|outcome| {
            outcome
                .map(|baked| baked.pack)
                .map_err(|error| error.to_string())
        });
        assert!(cold == cached && cold == kept, "after {file}");
        packs.push(cold);
    }
    packs.dedup();
    assert_eq!(packs.len(), 8);
    let again = cached().bake().unwrap();
    assert_eq!(again.reused, again.entries);
}

#[test]
fn a_merge_edits_the_argument_that_is_given_beside_it() {
    let bag = r#"Prefab(params: {"bytes": [1], "spot": (0, 0)}, root: (name: "bag", position: Param("spot"), components: [Everything(bytes: Param("bytes"))]))"#;
    let shelf = r#"Prefab(root: (children: [(prefab: "bag"), (name: "hook", position: (8, 8))]))"#;
    let edit = r#"args: {"bytes": [5], "spot": (3, 3)}, position: Merge(y: 9), components: [Everything(bytes: Merge(append: [4]))]"#;
    let main = format!(
        r#"Scene(objects: [(prefab: "bag", {edit}), (prefab: "shelf", overrides: [Patch(at: "bag", {edit}),
        Replace(at: "hook", with: (prefab: "bag", {edit}))])])"#
    );
    let world = world_of(&bake(&[("bag", bag), ("shelf", shelf), ("main", &main)]));

    assert_eq!(world.iter::<AllTypes>().count(), 3);
    for (bag, all) in world.iter::<AllTypes>() {
        assert_eq!(
            (&all.bytes[..], world.transform(bag).unwrap().position),
            (&[5, 4][..], Vec3::new(3.0, 9.0, 0.0))
        );
    }
}

#[test]
fn a_variant_can_give_a_replacement_the_ids_of_the_old_objects() {
    let swap = r#"Prefab(root: (prefab: "knight", overrides: [Replace(at: "weapon", with: (id: "weapon", children: [(id: "tip", name: "spike")]))]))"#;
    let plain = r#"Prefab(root: (prefab: "knight"))"#;
    let main = r#"Scene(objects: [(id: "k", prefab: "swap", overrides: [Patch(at: Id("tip"), tag: "sharp")])])"#;
    let [old, new] = [plain, swap]
        .map(|swap| world_of(&bake(&[("knight", KNIGHT), ("swap", swap), ("main", main)])));
    assert_eq!(new.tag(at(&new, "spike")), Some("sharp"));
    assert_eq!(new.guid(at(&new, "weapon")), old.guid(at(&old, "weapon")));
}
