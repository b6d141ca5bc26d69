//! `rename`.

use serde_json::json;

use super::{GATE, Project, TURRET, YARD, column};

#[test]
fn rename_changes_just_what_meant_it_and_keeps_the_layout() {
    let game = Project::sample_game();
    let other = r#"Scene(objects: [Object(name: "door"), Object(components: [Lever(door: "G:g/door")]),
        Object(key: "g", prefab: "prefabs/gate", overrides: [Patch(at: /* door */ "door", tag: "door")])])"#;
    game.write(
        "assets/other.scene.ron",
        format!("\u{feff}{}", other.replace('\n', "\r\n")),
    );
    let gate = game.read(GATE);
    let other = game.read("assets/other.scene.ron");
    let before = game.files();

    let run = game.run("rename name scenes/yard east+gate/door Tür --dry-run");
    assert!(run.stdout.contains("\n+        Object(name: \"Tür\","));
    assert!(run.stderr.contains("GUIDs change"));
    assert!(game.files() == before);

    let result = game.json("rename name scenes/yard east+gate/door Tür");
    assert_eq!(column(&result["edits"], "/changes"), "2|2");
    assert_eq!(
        column(&result["guids"], "/entry"),
        "other|prefabs/gate|scenes/yard|scenes/yard"
    );
    assert_eq!(
        game.read(GATE),
        gate.replace("Name(\"door\")", "Name(\"Tür\")")
            .replace("name: \"door\"", "name: \"Tür\"")
    );
    assert_eq!(
        game.read("assets/other.scene.ron"),
        other
            .replace("g/door", "g/Tür")
            .replace("*/ \"door\"", "*/ \"Tür\"")
    );
}

#[test]
fn rename_a_key_a_label_and_a_file() {
    let game = Project::sample_game();
    game.edit(
        YARD,
        "Exit(to: \"scenes/cellar\")",
        "Lever(door: Id(\"w/d\"))",
    );
    game.edit(YARD, "name: \"west gate\"", "id: \"w\"");
    game.refuses(
        "rename key scenes/yard Hero hero",
        "needs a project without errors",
    );
    game.edit(
        GATE,
        "Object(name: \"door\"",
        "Object(id: \"d\", name: \"door\"",
    );
    for step in [
        "label scenes/yard Id(w/d) e",
        "key scenes/yard Hero hero",
        "name scenes/yard Id(w) west",
        "file prefabs/sniper guns/far",
    ] {
        assert_eq!(game.run(&format!("rename {step}")).status, 0, "{step}");
    }
    let yard = game.read(YARD);
    assert!(yard.contains("Id(\"w/e\")"));
    assert!(yard.contains("Object(name: \"west\", id: \"w\", prefab"));
    assert!(game.read(TURRET).contains("\"G:hero\""));
    let moved = game.read("assets/guns/far.prefab.ron");
    assert!(moved.starts_with("// A variant"));
    assert_eq!(game.json("find scenes/cellar G:hero")["outcome"], "late");
    assert_eq!(
        column(&game.json("refs guns/far")["mentions"], "/location/node"),
        "sniper"
    );
}

#[test]
fn a_move_writes_the_id_that_keeps_every_guid() {
    let game = Project::sample_game();
    assert_eq!(
        game.json("rename file prefabs/gate gate")["guids"],
        json!([])
    );
    let id = scenebake::Guid::of_document("prefabs/gate");
    assert!(
        game.read("assets/gate.prefab.ron")
            .contains(&format!("id: \"{id}\""))
    );

    // A new document of the old name would have that id too.
    game.write(GATE, "Prefab(root: ())");
    game.refuses("pin", "gate");
}

#[test]
fn a_refused_rename_changes_no_file() {
    let game = Project::sample_game();
    game.edit(
        YARD,
        "Glyph('>'), Exit",
        "Lever(door: First(\"door\")), Exit",
    );
    game.edit(
        YARD,
        "position: (10, 0)",
        "children: [Object(name: \"hatch\", components: [Door()])]",
    );
    game.refuses(
        "rename name scenes/yard hatch door",
        "would find something else in `scenes/yard`",
    );
    game.refuses(
        "rename name prefabs/car body a/b",
        "would cause these errors",
    );
    game.refuses("rename key scenes/yard exit player", "SB0110");
    game.refuses("rename file prefabs/car prefabs/gate", "exists already");
    game.refuses("rename file prefabs/car prefabs/Gate", "letter case");
    game.refuses("rename file prefabs/car ../car", "no asset name");
    // The move comes last, and fails after the documents were written.
    game.write("assets/taken", "a file");
    game.refuses("rename file prefabs/turret taken/turret", "cannot write");
}

#[test]
fn after_pin_a_level_can_be_rearranged_and_no_guid_changes() {
    let game = Project::sample_game();
    game.write(
        "assets/shed.scene.ron",
        r#"Scene(objects: [(name: "box"), /* second */ (name: "box", children: [(name: "lid")]),
        (prefab: "prefabs/gate", overrides: [Patch(at: "door", children: [(name: "knob")])])])"#,
    );
    let guids = || column(&game.json("tree shed")["objects"], "/guid");
    let (before, files) = (guids(), game.files());
    assert!(
        game.run("pin --dry-run")
            .stdout
            .contains("+++ assets/shed.scene.ron")
    );
    assert!(game.files() == files);

    assert_eq!(column(&game.json("pin shed")["edits"], "/changes"), "6");
    assert_eq!(game.json("pin")["guids"], json!([]));
    assert_eq!(game.json("pin")["edits"], json!([]));
    assert!(game.read("assets/shed.scene.ron").contains("/* second */"));
    for step in ["shed @0 crate", "shed lid top", "prefabs/gate door hatch"] {
        assert_eq!(game.run(&format!("rename name {step}")).status, 0, "{step}");
    }
    assert_eq!(guids(), before);
    game.refuses("pin nowhere", "nowhere");
}
