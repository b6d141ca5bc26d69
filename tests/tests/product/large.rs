//! Large scenes and large values, which are baked in pieces and in blocks; and the limits on them.

use std::collections::{BTreeMap, BTreeSet};

use scenebake::Limits;
use scenebake::prelude::*;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Code, Config};
use scenebake_tests::components::*;
use scenebake_tests::{Project, at, world_of};

fn joined(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

const GUARD: &str = r#"Prefab(params: {"hp": 1, "foe": Required}, root: (name: "guard", components: [Health(hp: Param("hp")), Many(All("arm"))],
    children: [(name: "arm", components: [To(Param("foe"))]), (name: "arm", components: [To("..")]), (name: "hat", children: [(name: "pin")])]))"#;

/// Many guards below one object, each with one of the kinds of override.
fn barracks(count: usize, fault: &str) -> Project {
    let guards = joined(count, |number| {
        let change = [
            "",
            r#"Patch(at: "hat", tag: "tall")"#,
            r#"Remove(at: "hat")"#,
            r#"Replace(at: "hat", with: (prefab: "cap"))"#,
            r#"Patch(at: "hat", children: [(name: "plume")])"#,
        ][number % 5];
        let (foe, fault) = (
            number * 7 % count,
            if number % 1000 == 999 { fault } else { "" },
        );
        format!(
            "(id: \"g{number}\", name: \"g{number}\", prefab: \"guard\", args: {{\"hp\": {number}, \"foe\": Id(\"g{foe}\")}}, overrides: [{change}], {fault})\n"
        )
    });
    Project::new(&[
        ("guard", GUARD),
        ("cap", r#"Prefab(root: (children: [(name: "peak")]))"#),
        (
            "main",
            &format!("Scene(objects: [(name: \"all\", children: [{guards}])])"),
        ),
    ])
}

#[test]
fn a_scene_in_many_pieces_has_what_is_written_on_any_number_of_threads() {
    let count = 12_000;
    let project = barracks(count, "");
    let [one, three] = [1, 3].map(|jobs| project.config().jobs(jobs).bake().unwrap().pack);
    assert!(one == three);

    let world = world_of(&Pack::from_bytes(&*one.leak()).unwrap());
    let guards = world.children(at(&world, "all"));
    assert_eq!(guards.len(), count);
    for (number, &guard) in guards.iter().enumerate() {
        let parts = world.children(guard);
        assert_eq!(world.get::<Health>(guard).unwrap().hp, number as i32);
        assert_eq!(world.get::<Many>(guard).unwrap().0, parts[..2]);
        assert_eq!(
            [0, 1].map(|arm| world.get::<To>(parts[arm]).unwrap().0),
            [guards[number * 7 % count], guard]
        );
        let below_hat = parts
            .get(2)
            .into_iter()
            .flat_map(|&hat| world.children(hat));
        let names: Vec<_> = below_hat
            .map(|object| world.name(object).unwrap().to_string())
            .collect();
        assert_eq!(
            names.join(" "),
            ["pin", "pin", "", "peak", "pin plume"][number % 5]
        );
    }
}

#[test]
fn each_piece_reports_its_faults_at_their_lines() {
    // The first is found as values are checked, and the second as the objects are read.
    for fault in ["layer: true", "lair: 1"] {
        let errors = barracks(4_000, fault).diagnostics();
        let lines: Vec<_> = errors
            .iter()
            .map(|error| error.location.as_ref().unwrap().line)
            .collect();
        assert_eq!(lines, [1000, 2000, 3000, 4000]);
    }
}

#[test]
fn a_large_text_reads_alike_on_any_number_of_threads_whatever_is_wrong_with_it() {
    let mut random = fastrand::Rng::with_seed(9);
    let decoys = [
        r#"(name: "a, (name: 1), ]")"#,
        "/* , (tag: 2), */ ()",
        "// , ), ]\n()",
        r##"(tag: r#", "x", "#)"##,
        "(position: (1, 2, 3), children: [(), ()])",
        "(components: [Prices({1: 2, 3: 4})])",
    ];
    let objects: Vec<_> = (0..12_000)
        .map(|_| decoys[random.usize(..decoys.len())])
        .collect();
    let clean = format!("Scene(objects: [{}])", objects.join(", "));
    for round in 0..12 {
        let mut text = clean.clone();
        if round > 0 {
            text.insert(
                random.usize(..text.len()),
                char::from(random.choice(*b"\"()[]{},:/'").unwrap()),
            );
        }
        let project = Project::new(&[("main", &text)]);
        let [one, three] = [1, 3].map(|jobs| {
            project
                .config()
                .jobs(jobs)
                .bake()
                .map(|baked| baked.pack)
                .map_err(|error| error.diagnostics)
        });
        assert!(one == three && (round > 0 || one.is_ok()), "round {round}");
    }
}

#[test]
fn merges_into_large_collections_give_what_plain_edits_do() {
    let mut random = fastrand::Rng::with_seed(5);
    let count = 3_000;
    let room = format!(
        "Prefab(root: (components: [Tiles(grid: (cells: [{}])), Prices({{{}}}), Quests(done: {{{}}}, seen: [{}])]))",
        joined(count, |it| it.to_string()),
        joined(count, |it| format!("{it}: {it}")),
        joined(count, |it| format!("\"q{it}\": 1")),
        joined(200, |it| it.to_string())
    );
    let mut files = vec![("level0".to_owned(), room)];
    let mut cells: Vec<u16> = (0..count as u16).collect();
    let mut prices: BTreeMap<u32, u32> = (0..count as u32).map(|it| (it, it)).collect();
    let mut done: BTreeMap<String, u8> = (0..count).map(|it| (format!("q{it}"), 1)).collect();
    let mut seen: BTreeSet<u8> = (0..200).collect();
    // Each variant edits what the one before has left.
    for level in 1..=12u8 {
        let (edited, removed) = (
            random.usize(..cells.len() / 2),
            random.usize(cells.len() / 2..cells.len()),
        );
        cells[edited] = 7;
        cells.remove(removed);
        cells.insert(0, level.into());
        cells.push(9);
        let [set, gone] = [0, 1].map(|odd| random.u32(..100) * 24 + u32::from(level - 1) * 2 + odd);
        prices.extend([(set, 0), (9000 + set, 1)]);
        prices.remove(&gone);
        done.insert(format!("q{set}"), 2);
        done.remove(&format!("q{gone}"));
        seen.remove(&level);
        seen.insert(200 + level);
        files.push((format!("level{level}"), format!("Prefab(root: (prefab: \"level{}\", components: [
    Tiles(grid: (cells: Merge(at: {{{edited}: 7}}, remove: [{removed}], prepend: [{level}], append: [9]))),
    Prices(Merge(at: {{{set}: 0, {}: 1}}, remove: [{gone}])),
    Quests(done: Merge(at: {{\"q{set}\": 2}}, remove: [\"q{gone}\"]), seen: Merge(remove: [{level}], append: [{}]))]))", level - 1, 9000 + set, 200 + level)));
    }
    files.push((
        "main".to_owned(),
        r#"Scene(objects: [(name: "it", prefab: "level12")])"#.to_owned(),
    ));
    let files: Vec<_> = files
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .collect();
    let world = world_of(&Project::new(&files).pack());
    let it = at(&world, "it");
    assert_eq!(world.get::<Tiles>(it).unwrap().grid.cells, cells);
    assert_eq!(world.get::<Prices>(it).unwrap().0, prices);
    let quests = world.get::<Quests>(it).unwrap();
    assert_eq!((&quests.done, &quests.seen), (&done, &seen));
}

/// Rooms with a large constant, each of which has one cell changed.
fn rooms(count: usize, value: u16) -> Project {
    let mut random = fastrand::Rng::with_seed(1);
    let cells: Vec<_> = (0..65_536).map(|_| random.u16(..100)).collect();
    let rooms = joined(count, |number| {
        format!(
            "(name: \"r{number}\", prefab: \"room\", components: [Tiles(grid: (cells: Merge(at: {{{}: {value}}})))])",
            number * 300
        )
    });
    Project::new(&[
        ("cells.value.ron", &format!("{cells:?}")),
        (
            "room",
            r#"Prefab(root: (components: [Tiles(grid: (cells: Const("cells")))]))"#,
        ),
        ("main", &format!("Scene(objects: [{rooms}])")),
    ])
}

#[test]
fn a_merge_costs_its_edit_in_the_pack_and_follows_a_reload() {
    let project = rooms(200, 1000);
    assert!(project.config().bake().unwrap().pack.len() < 2 * 65_536 + 200 * 1_200);
    let pack = project.pack();
    let mut world = world_of(&pack);
    let edited = |world: &World| {
        let cells = &world.get::<Tiles>(at(world, "r77")).unwrap().grid.cells;
        Vec::from_iter(
            cells
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, cell)| cell >= 100),
        )
    };
    assert_eq!(edited(&world), [(77 * 300, 1000)]);
    let _ = world.reload(&pack, &rooms(200, 2000).pack()).unwrap();
    assert_eq!(edited(&world), [(77 * 300, 2000)]);
}

fn refusal(config: Config) -> String {
    let errors = config.bake().unwrap_err().diagnostics;
    assert_eq!(
        errors.iter().map(|error| error.code).collect::<Vec<_>>(),
        [Code::Limit]
    );
    errors[0].message.clone()
}

/// Each prefab places the one before four times.
fn pyramid(levels: usize) -> Project {
    let project = Project::new(&[
        ("p0", "Prefab(root: (components: [Health(hp: 1)]))"),
        (
            "main",
            &format!("Scene(objects: [(prefab: \"p{levels}\")])"),
        ),
    ]);
    for level in 1..=levels {
        project.write(
            &format!("p{level}"),
            &format!(
                "Prefab(root: (children: [{}]))",
                joined(4, |_| format!("(prefab: \"p{}\")", level - 1))
            ),
        );
    }
    project
}

#[test]
fn what_would_exhaust_a_machine_is_refused_by_the_name_of_its_limit() {
    assert!(refusal(pyramid(12).config()).contains("`objects` limit"));
    let project = pyramid(6);
    let mut config = project.config();
    config.limits_mut().memory = 2 << 20;
    assert!(refusal(config).contains("`memory` limit"));

    let mut limits = Limits::default();
    limits.memory = 500_000;
    let mut world = World::new();
    world
        .add_pack(&Pack::with_limits(project.config().bake().unwrap().pack, limits).unwrap())
        .unwrap();
    assert!(
        world
            .load_scene("main")
            .unwrap_err()
            .to_string()
            .contains("memory")
    );
    assert_eq!(world.len(), 0);
}

#[test]
fn an_argument_that_a_merge_has_used_up_is_not_half_replaced() {
    let placing = |inner: &str| {
        Project::new(&[
            (
                "crate",
                r#"Prefab(params: {"cells": [1]}, root: (components: [Tiles(grid: (cells: Param("cells")))], children: [(name: "lid", components: [Tiles(grid: (cells: Param("cells")))])]))"#,
            ),
            (
                "cart",
                &format!(
                    r#"Prefab(root: (children: [(name: "load", prefab: "crate", args: {{"cells": [2]}}, components: [Tiles(grid: (cells: {inner}))])]))"#
                ),
            ),
            (
                "main",
                r#"Scene(objects: [(prefab: "cart", overrides: [Patch(at: "load", args: {"cells": [3]})])])"#,
            ),
        ])
    };
    let errors = placing("Merge(append: [9])").diagnostics();
    assert_eq!((errors.len(), errors[0].code), (1, Code::Merge));
    assert!(
        errors[0]
            .location
            .as_ref()
            .unwrap()
            .file
            .ends_with("main.scene.ron")
    );
    let world = world_of(&placing("[9]").pack());
    assert_eq!(
        ["load", "lid"].map(|name| world
            .get::<Tiles>(at(&world, name))
            .unwrap()
            .grid
            .cells
            .clone()),
        [[9], [3]]
    );
}

#[test]
fn a_load_counts_its_layers_and_what_its_values_allocate() {
    let repeated = |header: &str, component: &str| {
        format!("Scene({header} objects: [Repeat(count: 1000, of: [(components: [{component}])])])")
    };
    let project = Project::new(&[
        ("plain", &repeated("", "Health(hp: 1)")),
        (
            "layered",
            &repeated(r#"layers: ["plain"],"#, "Health(hp: 1)"),
        ),
        ("empty", &repeated("", "Prices({})")),
        ("maps", &repeated("", "Prices({1: 2})")),
    ]);
    let mut limits = Limits::default();
    limits.memory = 320_000;
    let pack = Pack::with_limits(project.config().bake().unwrap().pack, limits).unwrap();
    for (scene, fits) in [
        ("plain", true),
        ("layered", false),
        ("empty", true),
        ("maps", false),
    ] {
        let mut world = world_of(&pack);
        match world.load_scene(scene) {
            Ok(_) => assert!(fits, "{scene}"),
            Err(error) => assert!(
                !fits && error.to_string().contains("`memory`"),
                "{scene}: {error}"
            ),
        }
        assert_eq!(world.len(), if fits { 1000 } else { 0 });
    }
}

#[test]
fn an_id_as_an_argument_fills_each_kind_of_field() {
    let project = Project::new(&[
        (
            "inner",
            r#"Prefab(params: {"any": None}, root: (name: "inner"))"#,
        ),
        (
            "guard",
            r#"Prefab(params: {"foe": Required}, root: (name: "guard", components: [To(Param("foe")), Maybe(Param("foe")), Many([Param("foe")])],
            children: [(prefab: "inner", args: {"any": Param("foe")})]))"#,
        ),
        (
            "main",
            r#"Scene(objects: [(prefab: "guard", args: {"foe": Id("orc")}), (id: "orc", name: "orc")])"#,
        ),
    ]);
    let pack = project.config().bake().unwrap().pack;
    // The tools keep each argument as it is written.
    assert!(pack == Session::for_tools(project.config()).bake().unwrap().pack);

    let world = world_of(&Pack::from_bytes(pack).unwrap());
    let [guard, orc] = ["guard", "orc"].map(|name| at(&world, name));
    assert_eq!(world.get::<To>(guard).unwrap().0, orc);
    assert_eq!(world.get::<Maybe>(guard).unwrap().0, Some(orc));
    assert_eq!(world.get::<Many>(guard).unwrap().0, [orc]);
}

#[test]
fn a_parameter_nests_as_deep_as_the_value_that_it_stands_for() {
    let project = Project::new(&[(
        "lib.rs",
        "use scenebake::prelude::*;
        #[derive(SceneValue)] enum Nest { End(Option<Option<ObjectHandle>>), In(Box<Nest>) }
        #[derive(SceneComponent)] struct Deep(ObjectHandle, Nest);",
    )]);
    let config = Config::new(project.root()).components(project.root().join("lib.rs"));
    let bakes = |levels: usize, end: &str| {
        let nest = format!("{}End({end}){}", "In(".repeat(levels), ")".repeat(levels));
        project.write("a", &format!(r#"Prefab(params: {{"to": Required}}, root: (components: [Deep(Param("to"), {nest})]))"#));
        config.bake().is_ok()
    };
    for (levels, fits) in [(252, true), (253, false)] {
        assert_eq!(
            [r#"".""#, r#"Param("to")"#].map(|end| bakes(levels, end)),
            [fits; 2],
            "{levels}"
        );
    }
}

#[test]
fn nothing_is_read_past_the_limit_of_objects() {
    let project = Project::new(&[(
        "main",
        "Scene(objects: [(), (children: [(), (), (), (nmae: 1)])])",
    )]);
    let mut config = project.config();
    config.limits_mut().objects = 3;
    let errors = config.bake().unwrap_err().diagnostics;
    assert_eq!(
        Vec::from_iter(errors.iter().map(|error| error.code)),
        [Code::Limit]
    );
}
