//! What an `Amend` and a file under `replace/` do.

use scenebake_tests::components::{Health, Light, Many, Prices, To};
use scenebake_tests::{at, outline};

use super::Game;
use super::types::{Climate, Trinket};

fn health(game: &Game, path: &str) -> (i32, i32) {
    let health = game.world.get::<Health>(at(&game.world, path)).unwrap();
    (health.hp, health.max)
}

#[test]
fn every_copy_changes_and_the_level_still_wins() {
    let mut game = Game::usual();
    let amend = r#"Amend(of: "tower", args: {"hp": 20}, components: [Health(max: 200)], children: [(prefab: "frost/icicle")],
        overrides: [Patch(at: "flag", components: [Health(hp: 5, max: 6)])])"#;
    game.write(
        "frost",
        "",
        &[
            ("tower.amend.ron", amend),
            ("icicle", r#"Prefab(root: (name: "flag"))"#),
        ],
    );
    game.turn_on(&["frost"]);
    game.world.load_scene("yard").unwrap();
    assert_eq!(
        outline(&game.world),
        "ruin north(flag door flag) south(flag door flag) hero"
    );
    assert_eq!(
        [health(&game, "north"), health(&game, "south")],
        [(20, 200), (7, 200)]
    );
    assert_eq!(
        [health(&game, "north/flag"), health(&game, "south/flag")],
        [(5, 6), (2, 6)]
    );
    // The game's own search sees what the mod has added.
    assert_eq!(
        game.world
            .get::<Many>(at(&game.world, "north/door"))
            .unwrap()
            .0
            .len(),
        2
    );
    let pack = &game.world.packs()[0];
    assert_eq!(
        Vec::from_iter(pack.entries()),
        [
            "frost/icicle",
            "tower",
            "trinkets/gem",
            "trinkets/opal",
            "yard"
        ]
    );
    assert_eq!(Vec::from_iter(pack.mods()), [("frost", "0.0.0")]);
}

#[test]
fn a_scene_keeps_its_references_resources_and_persistent_objects() {
    let mut game = Game::usual();
    let amend = r#"Amend(of: "yard", when: ["hd"], layers: ["frost/snow"], resources: [Climate(wind: 9)],
        objects: [(name: "yeti", components: [To(Id("north/flag"))])], overrides: [Remove(at: Id("ruin"))])"#;
    game.write(
        "frost",
        "",
        &[
            ("yard.amend.ron", amend),
            ("snow", r#"Scene(objects: [(name: "snow")])"#),
        ],
    );
    game.write("hd", "", &[]);
    game.turn_on(&["frost"]);
    game.world.load_scene("yard").unwrap();
    assert_eq!(
        outline(&game.world),
        "ruin north(flag door) south(flag door) hero"
    );

    game.turn_on(&["frost", "hd"]);
    let world = &game.world;
    assert_eq!(
        outline(world),
        "north(flag door) south(flag door) hero yeti snow"
    );
    for holder in ["hero", "yeti"] {
        assert_eq!(
            world.get::<To>(at(world, holder)).unwrap().0,
            at(world, "north/flag")
        );
    }
    assert_eq!(
        world.resource::<Climate>(),
        Some(&Climate {
            rain: 1,
            wind: 9,
            shelter: Some(at(world, "north"))
        })
    );
    assert!(world.is_persistent(at(world, "hero")));
}

#[test]
fn data_and_constants_are_patched_by_field() {
    let mut game = Game::new(&[
        (
            "trinkets.data.ron",
            r#"Table(rows: {"gem": Trinket(worth: 1, weight: 2), "opal": Data(base: "trinkets/gem", value: Trinket(weight: Const("sizes/big")))})"#,
        ),
        ("sizes.value.ron", r#"Table(rows: {"big": 9})"#),
        (
            "glow.value.ron",
            "Light(intensity: 1, color: (r: 0.5, g: 0.25))",
        ),
        (
            "main",
            r#"Scene(objects: [(name: "lamp", components: [Const("glow")])])"#,
        ),
    ]);
    game.write(
        "rich",
        "",
        &[
            (
                "gem.amend.ron",
                r#"Amend(of: "trinkets/gem", value: Trinket(worth: 5))"#,
            ),
            ("big.amend.ron", r#"Amend(of: "sizes/big", value: 30)"#),
            (
                "glow.amend.ron",
                r#"Amend(of: "glow", value: Light(color: Merge(g: 1)))"#,
            ),
        ],
    );
    game.write(
        "dim",
        "",
        &[(
            "glow.amend.ron",
            r#"Amend(of: "glow", value: (intensity: 0.5))"#,
        )],
    );
    game.turn_on(&["rich", "dim"]);
    assert_eq!(game.warnings(), [""; 0]);
    game.world.load_scene("main").unwrap();
    let data = game.world.data::<Trinket>();
    for (name, weight) in [("trinkets/gem", 2), ("trinkets/opal", 30)] {
        assert_eq!(data[data.find(name).unwrap()], Trinket { worth: 5, weight });
    }
    let light = game.world.get::<Light>(at(&game.world, "lamp")).unwrap();
    assert_eq!(
        (light.intensity, light.color.r, light.color.g),
        (0.5, 0.5, 1.0)
    );
}

#[test]
fn a_fault_in_the_amend_of_a_constant_has_its_place() {
    let lamp = r#"Prefab(root: (components: [Const("glow")]))"#;
    let mut game = Game::new(&[("glow.value.ron", "Light(intensity: 1)"), ("lamp", lamp)]);
    game.write(
        "dim",
        "",
        &[(
            "glow.amend.ron",
            "Amend(of: \"glow\",\n value: (intensity: \"low\"))",
        )],
    );
    game.apply(&["dim"]);
    let place = game.mods.left_out()[0].why[0].location.clone().unwrap();
    assert!(
        place.file.ends_with("dim/glow.amend.ron") && (place.line, place.column) == (2, 21),
        "{place}"
    );
}

#[test]
fn mixins_variants_and_placed_scenes_are_amended_in_place() {
    let mut game = Game::new(&[
        ("tower", super::TOWER),
        (
            "tough",
            r#"Prefab(mixin: true, root: (components: [Health(max: 70)], children: [(name: "plate")]))"#,
        ),
        (
            "keep",
            r#"Prefab(id: "0e0e0e0e-0000-4000-8000-000000000001", root: (prefab: "tower", name: "keep", mixins: ["tough"]))"#,
        ),
        (
            "room",
            r#"Scene(objects: [(name: "bed"), (prefab: Id("0e0e0e0e-0000-4000-8000-000000000001"))])"#,
        ),
        (
            "main",
            r#"Scene(objects: [(name: "wing", prefab: "room")])"#,
        ),
    ]);
    game.world.load_scene("main").unwrap();
    let paths = ["wing/bed", "wing/keep", "wing/keep/door", "wing/keep/plate"];
    let before = paths.map(|path| at(&game.world, path));
    game.write(
        "a",
        "",
        &[
            (
                "1.amend.ron",
                r#"Amend(of: "tough", components: [Health(hp: 3)])"#,
            ),
            ("2.amend.ron", r#"Amend(of: "keep", mixins: ["a/lit"])"#),
            (
                "3.amend.ron",
                r#"Amend(of: "room", objects: [(name: "rug")])"#,
            ),
            (
                "lit",
                r#"Prefab(mixin: true, root: (children: [(name: "torch")]))"#,
            ),
        ],
    );
    game.write(
        "b",
        "",
        &[("keep.amend.ron", r#"Amend(of: "keep", mixins: ["a/lit"])"#)],
    );
    game.turn_on(&["a", "b"]);
    assert_eq!(
        outline(&game.world),
        "wing(bed keep(flag door plate torch torch) rug)"
    );
    assert_eq!(health(&game, "wing/keep"), (3, 70));
    assert_eq!(paths.map(|path| at(&game.world, path)), before);
}

#[test]
fn what_a_mod_adds_has_the_same_guids_whichever_other_mods_are_on() {
    let mut game = Game::usual();
    for name in ["a", "b"] {
        let objects = format!(
            r#"(id: "boss", tag: "{name}"), (name: "imp", tag: "{name}", components: [To(Id("boss"))]), Repeat(count: 2, of: [(tag: "{name}")])"#
        );
        let more = format!(
            r#"Amend(of: "yard", when: ["b"], objects: [(name: "imp", tag: "{name} more")])"#
        );
        game.write(
            name,
            "",
            &[
                (
                    "yard.amend.ron",
                    &format!(r#"Amend(of: "yard", objects: [{objects}])"#),
                ),
                ("more.amend.ron", &more),
            ],
        );
    }
    game.world.load_scene("yard").unwrap();
    let guids_of_a = |game: &mut Game, mods: &[&str]| {
        game.turn_on(mods);
        let mut own = game.world.roots();
        own.retain(|&object| game.world.tag(object) == Some("a"));
        assert_eq!(game.world.get::<To>(own[1]).unwrap().0, own[0]);
        Vec::from_iter(own.into_iter().map(|object| game.world.guid(object)))
    };
    let alone = guids_of_a(&mut game, &["a"]);
    assert_eq!(alone.len(), 4);
    assert_eq!(guids_of_a(&mut game, &["b", "a"]), alone);
    assert_eq!(guids_of_a(&mut game, &["a", "b"]), alone);
    assert_eq!(game.world.roots().len(), 4 + 2 * 5);
}

#[test]
fn unrelated_mods_that_change_one_thing_are_both_named() {
    let mut game = Game::new(&[(
        "shop",
        r#"Prefab(root: (name: "shop", components: [Health(hp: 1), Prices({1: 1})], children: [(id: "sign", name: "sign")]))"#,
    )]);
    let amend = |fields: &str| format!(r#"Amend(of: "shop", {fields})"#);
    let cases = [
        (
            "components: [Health(hp: 2)]",
            "components: [Health(hp: 3)]",
            Some("`Health.hp`"),
        ),
        (
            "components: [Health(hp: 2)]",
            "components: [Health(hp: 2, max: 3)]",
            None,
        ),
        (
            "components: [Prices(Merge(at: {2: 1}))]",
            "components: [Prices(Merge(at: {3: 1}))]",
            None,
        ),
        (
            "components: [Prices(Merge(at: {2: 1}))]",
            "components: [Prices({})]",
            Some("`Prices.2`"),
        ),
        (
            r#"overrides: [Patch(at: "sign", tag: "x")]"#,
            r#"overrides: [Patch(at: Id("sign"), tag: "y")]"#,
            Some("`tag`"),
        ),
        (
            r#"overrides: [Patch(at: "sign", tag: "x")]"#,
            r#"overrides: [Remove(at: "sign")]"#,
            Some("`tag`"),
        ),
    ];
    for (first, second, field) in cases {
        game.write("a", "", &[("shop.amend.ron", &amend(first))]);
        game.write("b", "", &[("shop.amend.ron", &amend(second))]);
        game.turn_on(&["a", "b"]);
        assert_eq!(
            game.warnings(),
            Vec::from_iter(field.map(|field| format!("the mods `a` and `b` both change {field}"))),
            "{second}"
        );
        game.write("b", r#"after: ["a"]"#, &[]);
        game.turn_on(&["b", "a"]);
        assert_eq!((game.on(), game.warnings()), (vec!["a", "b"], Vec::new()));
    }
}

#[test]
fn so_are_those_that_replace_what_another_changes() {
    let mut game = Game::new(&[
        ("shop", "Prefab(root: ())"),
        ("rate.value.ron", "1"),
        ("logo.png", ""),
    ]);
    game.write(
        "c",
        "",
        &[
            ("rate.amend.ron", r#"Amend(of: "rate", value: 2)"#),
            ("replace/logo.png", "c"),
            ("shop.amend.ron", r#"Amend(of: "shop", tag: "c")"#),
        ],
    );
    let shop = "Prefab(root: (name: \"stall\", components: [Prices({7: 7})]))";
    game.write(
        "d",
        "",
        &[
            ("rate.amend.ron", r#"Amend(of: "rate", value: 3)"#),
            ("replace/logo.png", "d"),
            ("replace/shop", shop),
        ],
    );
    game.turn_on(&["c", "d"]);
    assert_eq!(
        game.warnings(),
        [
            "the mod `c` amends `shop`, which the mod `d` replaces",
            "the mods `c` and `d` both change this",
            "the mod `d` replaces `logo.png`, which comes from the mod `c`",
        ]
    );
    let root = game.world.spawn("shop").unwrap().root();
    assert_eq!(
        (
            game.world.get::<Prices>(root).unwrap().0[&7],
            game.world.tag(root)
        ),
        (7, Some("c"))
    );
    let (_, logo) = game
        .mods
        .files()
        .find(|&(file, _)| file == "logo.png")
        .unwrap();
    assert_eq!(std::fs::read(logo).unwrap(), b"d");
}

#[test]
fn an_override_whose_target_a_mod_has_removed_is_dropped() {
    let main = r#"Scene(objects: [(prefab: "wall", overrides: [Patch(at: "tower/door", tag: "x"), Patch(at: Id("tower/flag"), tag: "y")])])"#;
    let mut game = Game::new(&[
        ("tower", super::TOWER),
        (
            "wall",
            r#"Prefab(root: (name: "wall", children: [(id: "tower", prefab: "tower")]))"#,
        ),
        ("main", main),
    ]);
    game.write(
        "bare",
        "",
        &[(
            "tower.amend.ron",
            r#"Amend(of: "tower", overrides: [Remove(at: "door")])"#,
        )],
    );
    game.turn_on(&["bare"]);
    assert_eq!(
        game.warnings(),
        ["this override of the game is left out, as the mod `bare` has taken its target away"]
    );
    game.world.load_scene("main").unwrap();
    assert_eq!(outline(&game.world), "wall(tower(flag))");
    assert_eq!(game.world.tag(at(&game.world, "flag")), Some("y"));

    // Its own mistakes stay errors.
    game.write(
        "bare",
        "",
        &[(
            "hut",
            r#"Prefab(root: (prefab: "tower", overrides: [Remove(at: "dor")]))"#,
        )],
    );
    game.apply(&["bare"]);
    assert_eq!(
        game.left_out(),
        [("bare", scenebake_compiler::Code::OverrideTarget)]
    );
}

#[test]
fn a_level_is_amended_and_a_mod_brings_its_own() {
    let map = |name: &str, image: &str| {
        format!(
            r#"<map orientation="orthogonal" width="1" height="1" tilewidth="2" tileheight="2">
        <tileset firstgid="1" name="set" tilewidth="2" tileheight="2"><image source="{image}" width="2" height="2"/></tileset>
        <layer id="1" name="ground" width="1" height="1"><data encoding="csv">1</data></layer>
        <objectgroup id="2" name="things"><object id="1" name="{name}" x="1" y="1"/></objectgroup></map>"#
        )
    };
    let mut game = Game::new(&[
        ("all.levels.ron", r#"Levels(files: ["cave.tmx"])"#),
        ("cave.tmx", &map("rock", "set.png")),
        ("set.png", ""),
    ]);
    game.write("deep", "", &[
        ("cave.amend.ron", r#"Amend(of: "all/cave", overrides: [Patch(at: "things", children: [(name: "bat")])])"#),
        ("more.levels.ron", r#"Levels(files: ["deep/pit.tmx"])"#),
        ("pit.tmx", &map("spike", "../set.png")),
    ]);
    game.turn_on(&["deep"]);
    game.world.load_scene("all/cave").unwrap();
    game.world.load_scene("deep/more/pit").unwrap();
    assert_eq!(
        outline(&game.world),
        "cave(ground things(rock bat)) pit(ground things(spike))"
    );
}
