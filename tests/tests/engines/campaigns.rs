//! Saves of games with several scenes, across updates that move and rename things, in every world.

use std::collections::BTreeMap;
use std::time::Duration;

use scenebake::{Error, Host, ObjectHandle, Pack, Placement, Report, Save, Spawnable, Stage};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, level, losses, outline, start};

use crate::conformance::{read, write};
use crate::merges::{health, quit_and_update};

fn scene(objects: &str) -> String {
    format!("Scene(objects: [{objects}])")
}

pub fn reopened(save: Result<Save, Error>) -> Save {
    Save::from_bytes(save.unwrap().as_bytes()).unwrap()
}

/// Saves the changes, quits, and loads them with another pack.
fn load_with(stage: &mut Stage<impl Host>, update: &Pack) -> Report {
    let save = reopened(stage.save_changes());
    quit_and_update(stage, update);
    stage.load(&save).unwrap()
}

pub fn hp(stage: &Stage<impl Host>, path: &str) -> i32 {
    read::<Health>(stage, at(stage, path)).hp
}

pub fn hurt(stage: &mut Stage<impl Host>, path: &str, hp: i32) {
    write(stage, at(stage, path), health(hp, 100));
}

fn monster(name: &str) -> String {
    format!(
        r#"Prefab(params: {{"hp": 1}}, root: (name: "{name}", components: [Health(hp: Param("hp"))],
        children: [(name: "arm", prefab: "limb")]))"#
    )
}

/// A cave with a `With` for each prefab and argument.
fn waves(list: &[(&str, i32)]) -> Pack {
    let with =
        |(name, hp): &(&str, i32)| format!(r#"With(prefab: "{name}", args: {{"hp": {hp}}}),"#);
    let list: String = list.iter().map(with).collect();
    let limb = r#"Prefab(root: (children: [(name: "claw", components: [Health(hp: 9)])]))"#;
    bake(&[
        ("limb", limb),
        ("goblin", &monster("goblin")),
        ("dragon", &monster("dragon")),
        (
            "main",
            &scene(&format!(r#"(name: "cave", components: [Waves([{list}])])"#)),
        ),
    ])
}

pub fn a_spawn_of_a_with_follows_only_what_is_plainly_its_edit(stage: &mut Stage<impl Host>) {
    let old = waves(&[("goblin", 5), ("goblin", 9), ("dragon", 900)]);
    let updates = [
        (waves(&[("goblin", 6), ("goblin", 9), ("dragon", 900)]), 6),
        (waves(&[("dragon", 900), ("goblin", 6), ("goblin", 9)]), 5),
        (waves(&[("goblin", 9), ("dragon", 900)]), 5),
        (waves(&[("goblin", 7), ("goblin", 6), ("goblin", 9)]), 5),
        (waves(&[]), 5),
    ];
    stage.add_pack(&old).unwrap();
    for (update, expected) in updates {
        quit_and_update(stage, &old);
        stage.load_scene("main").unwrap();
        stage
            .spawn(read::<Waves>(stage, at(stage, "cave")).0[0])
            .unwrap();
        hurt(stage, "goblin/arm/claw", 2);
        let save = reopened(stage.save_changes());

        stage.reload(&old, &update).unwrap();
        assert_eq!(outline(stage), "cave goblin(arm(claw))");
        assert_eq!(hp(stage, "goblin"), expected);

        quit_and_update(stage, &update);
        assert_eq!(stage.load(&save).unwrap(), Report::default());
        assert_eq!(outline(stage), "cave goblin(arm(claw))");
        assert_eq!(
            [hp(stage, "goblin"), hp(stage, "goblin/arm/claw")],
            [expected, 2]
        );
    }
}

pub fn a_document_that_is_renamed_or_gains_an_id_keeps_its_saves(stage: &mut Stage<impl Host>) {
    let version = |name: &str, id: &str| {
        let objects = r#"(id: "g", name: "gem"), (id: "w", name: "well"),
            (id: "o", name: "orc", components: [Health(hp: 9), Maybe(None)])"#;
        bake(&[(name, &format!("Scene({id} objects: [{objects}])"))])
    };
    let old = version("main", "");
    let id_of_its_name = format!(r#"id: "{}","#, scenebake::Guid::of_document("main"));
    let another_id = r#"id: "0b8f6c1e-5a37-4d21-9c40-7e2a1f3b6d55","#;
    stage.add_pack(&old).unwrap();
    for update in [
        version("moved", &id_of_its_name),
        version("main", another_id),
    ] {
        quit_and_update(stage, &old);
        stage.load_scene("main").unwrap();
        stage.despawn(at(stage, "gem")).unwrap();
        hurt(stage, "orc", 2);
        write(stage, at(stage, "orc"), Maybe(Some(at(stage, "well"))));

        assert_eq!(load_with(stage, &update), Report::default());
        assert_eq!((outline(stage).as_str(), hp(stage, "orc")), ("well orc", 2));
        assert_eq!(
            read::<Maybe>(stage, at(stage, "orc")).0,
            Some(at(stage, "well"))
        );
    }
}

pub fn a_new_layer_is_loaded_and_one_that_the_game_unloaded_is_not(stage: &mut Stage<impl Host>) {
    let orc =
        r#"(id: "7d1c2a90-33be-4f0a-8a11-5b9e0c4d2f61", name: "orc", components: [Health(hp: 9)])"#;
    let intro = ("intro", &*scene(r#"(name: "title")"#));
    let old = bake(&[
        (
            "main",
            &format!(r#"Scene(layers: ["intro"], objects: [{orc}])"#),
        ),
        intro,
    ]);
    let new = bake(&[
        ("main", r#"Scene(layers: ["intro", "foes"])"#),
        (
            "foes",
            &format!(r#"Scene(layers: ["loot"], objects: [{orc}])"#),
        ),
        ("loot", &scene(r#"(name: "gem")"#)),
        intro,
    ]);
    start(stage, &old);
    stage.unload_layer(stage.loaded("intro").unwrap()).unwrap();
    hurt(stage, "orc", 2);

    assert_eq!(load_with(stage, &new), Report::default());
    assert_eq!((outline(stage).as_str(), hp(stage, "orc")), ("orc gem", 2));
    assert_eq!(stage.scene_of(at(stage, "orc")), stage.loaded("foes"));
}

pub fn a_scene_that_was_left_may_become_a_layer(stage: &mut Stage<impl Host>) {
    let home = (
        "home",
        &*scene(r#"(name: "hero", persistent: true, components: [Health(hp: 9)])"#),
    );
    start(stage, &bake(&[("main", "Scene()"), home]));
    let left = stage.load_scene("home").unwrap().scene();
    stage.unload_scene(left).unwrap();
    hurt(stage, "hero", 2);

    let update = bake(&[("main", r#"Scene(layers: ["home"])"#), home]);
    assert_eq!(load_with(stage, &update), Report::default());
    assert_eq!((outline(stage).as_str(), hp(stage, "hero")), ("hero", 2));
}

pub fn a_with_follows_its_prefab_when_that_is_renamed(stage: &mut Stage<impl Host>) {
    let version = |name: &str| {
        let with = format!(r#"With(prefab: "{name}", args: {{"hp": 5}})"#);
        let id = r#"Prefab(id: "0b8f6c1e-5a37-4d21-9c40-7e2a1f3b6d55", "#;
        bake(&[
            ("limb", "Prefab(root: ())"),
            (name, &monster("goblin").replace("Prefab(", id)),
            (
                "main",
                &scene(&format!(
                    r#"(name: "cave", components: [Waves([{with}])]), (name: "hero")"#
                )),
            ),
        ])
    };
    start(stage, &version("goblin"));
    write(
        stage,
        at(stage, "hero"),
        read::<Waves>(stage, at(stage, "cave")),
    );

    assert_eq!(load_with(stage, &version("imp")), Report::default());
    let [kept, listed] = ["hero", "cave"].map(|name| read::<Waves>(stage, at(stage, name)).0);
    assert_eq!(kept, listed);
}

pub fn a_required_argument_may_have_objects_for_keys(stage: &mut Stage<impl Host>) {
    let boss = r#"Prefab(params: {"foes": Required}, root: (name: "boss", components: [Threat(Param("foes"))]))"#;
    let pack = bake(&[("main", &scene(r#"(name: "hero")"#)), ("boss", boss)]);
    start(stage, &pack);
    let foes = |stage: &Stage<_>| BTreeMap::from([(at(stage, "hero"), 3u8)]);
    stage.spawn("boss".with("foes", foes(stage))).unwrap();

    assert_eq!(load_with(stage, &pack), Report::default());
    assert_eq!(read::<Threat>(stage, at(stage, "boss")).0, foes(stage));
}

pub fn an_update_reaches_a_scene_under_an_object(stage: &mut Stage<impl Host>) {
    let version = |cabin: &str| {
        let ship = scene(r#"(name: "ship", position: (5, 0, 0), children: [(name: "mast")])"#);
        bake(&[("main", &ship), ("cabin", &scene(cabin))])
    };
    start(
        stage,
        &version(r#"(id: "b", name: "bed", position: (1, 0, 0))"#),
    );
    let deck = Placement::under(at(stage, "ship")).at([10.0, 0.0, 0.0].into());
    stage.spawn_at("cabin", deck).unwrap();

    for x in [2, 3] {
        let cabin =
            format!(r#"(id: "b", name: "bed", position: ({x}, 0, 0)), (id: "l", name: "lamp")"#);
        assert_eq!(load_with(stage, &version(&cabin)), Report::default());
        let quick = reopened(stage.save_changes());
        assert_eq!(stage.load(&quick).unwrap(), Report::default());
        assert_eq!(outline(stage), "ship(mast bed lamp)");
        let bed = stage.world_transform(at(stage, "ship/bed")).unwrap();
        assert_eq!(bed.position.x, 15.0 + x as f32);
    }
}

pub fn a_conflict_costs_only_its_key_its_fields_or_its_item(stage: &mut Stage<impl Host>) {
    let main = (
        "main",
        &*scene(r#"(name: "hero", components: [Waves([])])"#),
    );
    let item = "Prefab(root: ())";
    let old = bake(&[
        main,
        (
            "horse",
            r#"Prefab(root: (name: "horse", components: [Health(hp: 4, max: 5)]))"#,
        ),
        ("banana", item),
        ("sword", item),
    ]);
    let horse = r#"Prefab(params: {"max": Required},
        root: (name: "horse", key: "steed", components: [Health(hp: 4, max: Param("max"))]))"#;
    let new = bake(&[main, ("horse", horse), ("sword", item)]);
    start(stage, &old);
    stage.spawn("horse").unwrap();
    stage.spawn("horse").unwrap();
    let bag = ["banana", "sword"].map(|name| old.find(name).unwrap());
    write(stage, at(stage, "hero"), Waves(bag.into()));

    let report = load_with(stage, &new);
    assert_eq!(
        losses(&report),
        ["horse//max", "horse//max", "horse//key", "hero/Waves/0"]
    );
    assert_eq!(outline(stage), "hero horse horse");
    let horses = &stage.roots()[1..];
    assert_eq!(
        [stage.key(horses[0]), stage.key(horses[1])],
        [Some("steed"), Some("")]
    );
    assert_eq!(read::<Health>(stage, horses[1]), health(4, 0));
    assert_eq!(
        read::<Waves>(stage, at(stage, "hero")).0,
        [new.find("sword").unwrap()]
    );
}

pub fn maps_and_sets_merge_by_key(stage: &mut Stage<impl Host>) {
    let version = |done: &str, seen: &str| {
        level(&format!(
            r#"(name: "log", components: [Quests(done: {{{done}}}, seen: [{seen}])])"#
        ))
    };
    let old = version(r#""a": 0, "b": 0, "c": 0"#, "1, 2");
    let new = version(r#""a": 0, "b": 5, "d": 0"#, "2, 3");
    let quests = |done: &[(&str, u8)], seen: &[u8]| Quests {
        done: done
            .iter()
            .map(|&(name, step)| (name.to_owned(), step))
            .collect(),
        seen: seen.iter().copied().collect(),
    };
    start(stage, &old);
    let played = quests(&[("a", 1), ("b", 0), ("c", 0), ("e", 1)], &[1, 9]);
    write(stage, at(stage, "log"), played);
    let save = reopened(stage.save_changes());
    let merged = quests(&[("a", 1), ("b", 5), ("d", 0), ("e", 1)], &[3, 9]);

    assert_eq!(stage.reload(&old, &new).unwrap().report, Report::default());
    assert_eq!(read::<Quests>(stage, at(stage, "log")), merged);
    let clash = stage.reload(&new, &version(r#""a": 2"#, "2, 3")).unwrap();
    assert_eq!(losses(&clash.report), ["log/Quests/done"]);

    quit_and_update(stage, &new);
    assert_eq!(stage.load(&save).unwrap(), Report::default());
    assert_eq!(read::<Quests>(stage, at(stage, "log")), merged);
}

pub fn a_number_beside_a_tile_map_is_saved_without_the_map(stage: &mut Stage<impl Host>) {
    let cells = |seed: u32| (0..5000u32).map(move |n| (n.wrapping_mul(n + seed) % 65521) as u16);
    let version = |seed| {
        let cells: String = cells(seed).map(|cell| format!("{cell},")).collect();
        level(&format!(
            r#"(name: "map", components: [Tiles(grid: (cells: [{cells}]))])"#
        ))
    };
    start(stage, &version(1));
    let mut tiles = read::<Tiles>(stage, at(stage, "map"));
    (tiles.time, tiles.grid.scroll) = (1.5, 7);
    write(stage, at(stage, "map"), tiles);
    let size = stage.save_changes().unwrap().as_bytes().len();
    assert!(size < 600, "{size}");

    assert_eq!(load_with(stage, &version(2)), Report::default());
    let tiles = read::<Tiles>(stage, at(stage, "map"));
    assert_eq!((tiles.time, tiles.grid.scroll), (1.5, 7));
    assert!(cells(2).eq(tiles.grid.cells));
}

pub fn a_late_reference_is_saved_with_whatever_it_has(stage: &mut Stage<impl Host>) {
    let pack = bake(&[
        ("main", "Scene()"),
        ("boss", r#"Prefab(root: (name: "boss", key: "boss"))"#),
        (
            "imp",
            r#"Prefab(root: (name: "imp", components: [To("G:boss"), Maybe("G:boss")]))"#,
        ),
    ]);
    start(stage, &pack);
    let first = stage.spawn("boss").unwrap().root();
    let imp = stage.spawn("imp").unwrap().root();
    write(stage, imp, Maybe(Some(imp)));
    stage.despawn(first).unwrap();
    stage.spawn("boss").unwrap();

    assert_eq!(load_with(stage, &pack), Report::default());
    let imp = at(stage, "imp");
    assert_eq!(read::<Maybe>(stage, imp).0, Some(imp));
    assert!(!stage.contains(read::<To>(stage, imp).0));
}

pub fn a_level_that_comes_back_finds_what_it_had_missed(stage: &mut Stage<impl Host>) {
    let main = r#"Scene(extern_keys: ["gate"], objects: [(name: "lever", components: [Maybe("G:gate")])])"#;
    start(
        stage,
        &bake(&[
            ("main", main),
            ("east", &scene(r#"(name: "gate", key: "gate")"#)),
        ]),
    );
    let save = reopened(stage.save_scene_changes(stage.scenes()[0]));
    stage.change_scene("east").unwrap();
    stage.load_scene("main").unwrap();

    assert_eq!(stage.apply_save(&save).unwrap(), Report::default());
    assert_eq!(
        read::<Maybe>(stage, at(stage, "lever")).0,
        stage.by_key("gate")
    );
}

pub fn saves_of_scenes_apply_in_any_order(stage: &mut Stage<impl Host>) {
    let west = r#"(name: "well"), (name: "cart", children: [(name: "wheel", components: [Health(hp: 9)])])"#;
    let pack = bake(&[
        ("main", &scene(west)),
        ("east", &scene(r#"(name: "mill")"#)),
    ]);
    start(stage, &pack);
    let east = stage.load_scene("east").unwrap().scene();
    stage.move_to_scene(at(stage, "cart"), east).unwrap();
    hurt(stage, "cart/wheel", 2);
    let saves = [stage.scenes()[0], east].map(|scene| reopened(stage.save_scene_changes(scene)));

    for order in [[0, 1], [1, 0]] {
        stage.change_scene("main").unwrap();
        let east = stage.load_scene("east").unwrap().scene();
        for number in order {
            assert_eq!(stage.apply_save(&saves[number]).unwrap(), Report::default());
        }
        assert_eq!(stage.objects().len(), 4);
        assert_eq!(stage.scene_of(at(stage, "cart")), Some(east));
        assert_eq!(hp(stage, "cart/wheel"), 2);
    }
}

pub fn a_persistent_object_that_died_stays_dead_and_one_that_lives_stays(
    stage: &mut Stage<impl Host>,
) {
    let pack = level(
        r#"(name: "hero", persistent: true), (name: "dog", persistent: true), (name: "tree")"#,
    );
    start(stage, &pack);
    stage.despawn(at(stage, "dog")).unwrap();
    let save = reopened(stage.save_scene_changes(stage.scenes()[0]));

    quit_and_update(stage, &pack);
    stage.load_scene("main").unwrap();
    assert_eq!(stage.apply_save(&save).unwrap(), Report::default());
    assert_eq!(outline(stage), "hero tree");
}

pub fn a_load_ends_the_streams_that_were_under_way(stage: &mut Stage<impl Host>) {
    start(
        stage,
        &bake(&[
            ("main", &scene(r#"(name: "bones")"#)),
            ("town", &scene(r#"(name: "well")"#)),
        ]),
    );
    let save = reopened(stage.save_changes());
    let loading = stage.stream_scene_change("town").unwrap();

    assert_eq!(stage.load(&save).unwrap(), Report::default());
    while stage.is_streaming() {
        stage.stream(Duration::from_millis(5));
    }
    assert_eq!(outline(stage), "bones");
    assert!(matches!(loading.outcome(), Some(Err(Error::Cancelled))));
}

pub fn an_argument_outlives_a_reload_without_its_parameter(stage: &mut Stage<impl Host>) {
    let version = |name: &str| {
        let root = format!(r#"(name: "orc", components: [Health(hp: Param("{name}"))])"#);
        bake(&[(
            "orc",
            &format!(r#"Prefab(params: {{"{name}": 1}}, root: {root})"#),
        )])
    };
    let [old, slip, worse] = ["hp", "hpp", "hppp"].map(version);
    start(stage, &old);
    stage.spawn("orc".with("hp", 50)).unwrap();
    stage.reload(&old, &slip).unwrap();
    assert_eq!(hp(stage, "orc"), 1);
    stage.reload(&slip, &worse).unwrap();
    stage.reload(&worse, &old).unwrap();
    assert_eq!(hp(stage, "orc"), 50);
}

pub fn the_live_keys_of_a_map_cross_the_wire(stage: &mut Stage<impl Host>) {
    start(
        stage,
        &level(r#"(name: "boss"), (name: "copy"), (name: "a"), (name: "b"), (name: "c")"#),
    );
    let foes: [ObjectHandle; 3] = ["a", "b", "c"].map(|name| at(stage, name));
    write(
        stage,
        at(stage, "boss"),
        Threat(foes.into_iter().zip(1..).collect()),
    );
    stage.despawn(foes[0]).unwrap();
    stage.despawn(foes[1]).unwrap();
    let mut bytes = Vec::new();
    stage.serialize(at(stage, "boss"), &mut bytes).unwrap();

    let copy = at(stage, "copy");
    let report = stage.deserialize(copy, &bytes, &mut 0).unwrap();
    assert_eq!(losses(&report), ["boss/Threat/"]);
    assert_eq!(read::<Threat>(stage, copy).0, [(foes[2], 3)].into());
}

pub fn a_reload_follows_layers_and_objects_that_move_between_them(stage: &mut Stage<impl Host>) {
    let orc =
        r#"(id: "0b8f6c1e-5a37-4d21-9c40-7e2a1f3b6d55", name: "orc", components: [Health(hp: 9)])"#;
    let old = bake(&[("main", &scene(&format!(r#"(name: "well"), {orc}"#)))]);
    let new = bake(&[
        (
            "main",
            r#"Scene(layers: ["foes"], objects: [(name: "well")])"#,
        ),
        ("foes", &scene(&format!(r#"{orc}, (name: "imp")"#))),
    ]);
    start(stage, &old);
    hurt(stage, "orc", 2);
    let handle = at(stage, "orc");
    for (from, to, expected, home) in [
        (&old, &new, "well orc imp", "foes"),
        (&new, &old, "well orc", "main"),
    ] {
        assert_eq!(stage.reload(from, to).unwrap().report, Report::default());
        assert_eq!(
            (&*outline(stage), at(stage, "orc"), hp(stage, "orc")),
            (expected, handle, 2)
        );
        assert_eq!(stage.scene_of(handle), stage.loaded(home));
    }
}
