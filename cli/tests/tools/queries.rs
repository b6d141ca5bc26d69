//! `tree`, `find` and `refs`.

use serde_json::{Value, json};

use super::{GATE, Project, TURRET, YARD, cell, column, item};

#[test]
fn tree_shows_what_is_baked() {
    let game = Project::sample_game();
    game.run("bake");
    let tree = game.json("tree scenes/yard");
    let dump = game.dump("game.pack scenes/yard");
    for pointer in ["/name", "/guid", "/parent"] {
        assert_eq!(
            column(&tree["objects"], pointer),
            column(&dump["objects"], pointer)
        );
    }
    let text = game.run(&format!("tree {YARD}")).stdout;
    let lines = [
        "├─ Hero @0  Id(player)  G:player  [Glyph, Health, Bag]\n",
        "├─ Darts @13  <prefabs/minigame>  (part)\n",
        "│  └─ car @20  <prefabs/car>\n",
    ];
    assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    game.refuses("tree scenes/yrad", "did you mean `scenes/yard`?");
}

/// The name of each object that has diagnostics, with their codes.
fn flagged_objects(tree: &Value) -> Vec<String> {
    let mut flagged = Vec::new();
    for object in tree["objects"].as_array().unwrap() {
        let mut words = vec![cell(object, "/name")];
        for number in object["diagnostics"].as_array().into_iter().flatten() {
            words.push(cell(item(&tree["diagnostics"], number), "/code"));
        }
        if words.len() > 1 {
            flagged.push(words.join(" "));
        }
    }
    flagged
}

#[test]
fn tree_flags_each_object_that_an_error_is_about() {
    let game = Project::sample_game();
    game.edit(GATE, "Door()", "Door(opne: true)");
    game.edit(TURRET, "\"head/muzzle\"", "\"head/muzle\"");
    game.edit(
        YARD,
        "args: {\"range\": 6}",
        "args: {\"range\": 6}, overrides: [Remove(at: \"none\")], add_components: [Lever(door: Name(\"door\"))]",
    );
    game.write("assets/unreadable.scene.ron", "Scene(");
    let tree = game.json("tree scenes/yard");
    assert_eq!(
        flagged_objects(&tree),
        [
            "north turret SB0502",
            "south turret SB0401 SB0503 SB0502",
            "door SB0101",
            "door SB0101"
        ]
    );
    let run = game.run("tree scenes/yard");
    let flag = "│  ! error[SB0503]: several objects answer to `door`";
    assert!(run.status == 0 && run.stdout.contains(flag), "{run:?}");
    assert!(run.stderr.contains("5 errors"), "{run:?}");
    game.refuses("tree unreadable", "SB0003");

    game.write("assets/prefabs/car.prefab.ron", "Prefab(");
    game.edit(
        "assets/prefabs/minigame.prefab.ron",
        "name: \"booth\"",
        "prefab: \"prefabs/minigame\"",
    );
    let text = game.run("tree scenes/yard").stdout;
    assert!(
        text.contains("<prefabs/car>\n│  ! error[SB0003]")
            && text.matches("! error[SB0303]").count() == 2,
        "{text}"
    );
    assert!(
        game.run("tree scenes/yard_props --json")
            .stderr
            .starts_with("{\"severity\":\"error\"")
    );
}

/// Asserts the outcome, the paths of the matches, and some words of the explanation.
#[track_caller]
fn assert_finds(game: &Project, question: &str, outcome: &str, paths: &str, words: &str) {
    let answer = game.json(&format!("find {question}"));
    assert_eq!(answer["outcome"], outcome);
    assert_eq!(column(&answer["matches"], "/path"), paths);
    let run = game.run(&format!("find {question}"));
    assert!(run.stdout.contains(words), "{run:?}");
    assert_eq!(run.status == 1, matches!(outcome, "missing" | "ambiguous"));
}

#[test]
fn find_says_what_a_text_finds_and_why() {
    let game = Project::sample_game();
    let finds = |text: &str, path: &str, words: &str| {
        assert_finds(&game, &format!("scenes/yard {text}"), "found", path, words);
    };
    finds(
        "Name(door) --from east+gate/lever",
        "east gate/door",
        "the instance `east gate` (@10)",
    );
    finds("Nearest(Hint) --from exit", "Cards/Hint", "the nearest is");
    finds("All(Hint) --from Darts/booth", "Darts/Hint", "which has 1");
    finds(
        "P:south+turret/head --from @6",
        "south turret/head",
        "the nearest `south turret` upward",
    );
    finds("car/body", "car/body", "shallowest");
    finds(
        "Name(lever) --from @8 --skip-owner",
        "east gate/lever",
        "the whole entry",
    );
}

#[test]
fn find_says_why_a_text_has_no_one_target() {
    let game = Project::sample_game();
    let doors = "west gate/door|east gate/door";
    assert_finds(
        &game,
        "scenes/yard Name(\"door\")",
        "ambiguous",
        doors,
        "the whole entry",
    );
    let muzzles = "north turret/head/muzzle|south turret/head/muzzle";
    assert_finds(
        &game,
        "scenes/yard muzzle",
        "tied",
        muzzles,
        "is as shallow",
    );
    assert_finds(
        &game,
        "scenes/yard Id(player) --having Door",
        "missing",
        "",
        "lacks the component",
    );
    assert_finds(
        &game,
        "scenes/yard G:Hero",
        "missing",
        "",
        "is a name, not a key",
    );
    assert_finds(&game, "scenes/cellar G:player", "late", "", "extern_keys");
    assert_finds(
        &game,
        "prefabs/gate ../x --from gate",
        "late",
        "",
        "leaves the prefab",
    );
    game.refuses(
        "find scenes/yard x --from door",
        "`west gate/door` (@9), `east gate/door` (@12)",
    );
    game.refuses("find scenes/yard a/..", "SB0801");
}

#[test]
fn find_agrees_with_the_bake_on_a_nearest_field() {
    let project = Project::with_scene(
        r#"Scene(objects: [
            Object(name: "x", position: (9, 0)),
            Object(name: "x", position: (2, 0)),
            Object(name: "holder", components: [Seek(to: Name("x"))]),
        ])"#,
    );
    let seek = "#[derive(SceneComponent)] struct Seek { #[bake(nearest)] to: ObjectHandle }";
    project.write("src/lib.rs", seek);
    assert_eq!(project.run("bake --deny-warnings").status, 0);
    let baked = &project.dump("game.pack a,b")["objects"][2]["components"][0]["value"];
    assert_eq!(baked["to"], json!({"object": 1}));

    let question = "find a,b Name(x) --from holder";
    assert_eq!(project.json(question)["outcome"], "ambiguous");
    let answer = project.json(&format!("{question} --nearest"));
    assert_eq!(answer["outcome"], "found");
    assert_eq!(column(&answer["matches"], "/index"), "1");
}

#[test]
fn find_agrees_with_the_bake_that_every_in_a_prefab_is_late() {
    let project = Project::with_scene("Scene()");
    project.write(
        "src/lib.rs",
        "#[derive(SceneComponent)] struct Seek { #[bake(inside_only)] to: Vec<ObjectHandle> }",
    );
    project.write(
        "assets/box.prefab.ron",
        r#"Prefab(root: Object(name: "holder", components: [Seek(to: Every("x"))],
            children: [Object(name: "x")]))"#,
    );
    assert_eq!(project.run("bake").status, 0);
    let baked = &project.dump("game.pack box")["objects"][0]["components"][0]["value"];
    assert!(baked["to"]["late"].is_string(), "{baked}");

    let answer = project.json(r#"find box Every("x") --from holder --inside-only"#);
    assert_eq!(answer["outcome"], "late");
}

#[test]
fn refs_lists_references_and_placements() {
    let game = Project::sample_game();
    game.edit(
        YARD,
        "position: (5, 1)",
        "overrides: [Patch(at: \"door\", tag: \"x\")]",
    );
    let cases = [
        (
            "scenes/yard G:player",
            "late|reference|reference",
            "scenes/cellar|scenes/yard|scenes/yard",
            "sniper|north turret|south turret",
        ),
        (
            "scenes/yard west+gate/door",
            "reference|override",
            "scenes/yard|scenes/yard",
            "west gate/lever|",
        ),
        (
            "scenes/yard east+gate/door",
            "reference",
            "scenes/yard",
            "east gate/lever",
        ),
        (
            "prefabs/gate door",
            "reference|override",
            "prefabs/gate|scenes/yard",
            "gate/lever|",
        ),
        ("prefabs/car body", "carrier", "prefabs/car", "car"),
        ("prefabs/sniper", "instance", "scenes/cellar", ""),
        ("scenes/yard_props", "layer", "scenes/yard", ""),
        ("scenes/cellar", "value", "scenes/yard", ""),
    ];
    for (what, kinds, entries, holders) in cases {
        let mentions = &game.json(&format!("refs {what}"))["mentions"];
        assert_eq!(
            ["/kind", "/entry", "/holder/path"].map(|pointer| column(mentions, pointer)),
            [kinds, entries, holders],
            "{what}"
        );
    }
    assert_eq!(
        game.run("refs scenes/yard_props").stdout,
        format!("{YARD}:2:14: layer \"scenes/yard_props\" in scenes/yard\n")
    );
}
