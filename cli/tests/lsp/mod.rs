//! The language server, as an editor uses it. In a text, `|` is the cursor.

mod client;
mod clients;
mod levels;
mod mods;

use crate::common::Project;
use client::{Client, applied, covered, position_after};
use serde_json::{Value, json};

const RUST: &str = "/// What can be hurt.
#[derive(SceneComponent)] struct Health {
    hp: i32,
    /// The most that healing gives.
    #[bake(default = 100)] max: i32 }
#[derive(SceneComponent)] struct Aim { at: ObjectHandle, foe: Option<ObjectRef<Health>> }
#[derive(SceneComponent)] enum Shape { Ball { radius: f32 }, Point }
#[derive(SceneComponent)] struct Look { file: AssetPath }
";
const TOWER: &str = r#"Prefab(params: {"hp": 80, "team": Required}, root: (name: "tower", tag: Param("team"),
    components: [Health(hp: Param("hp"), max: 90)], children: [
    (name: "gun", position: (0, 4, 0), children: [(id: "tip", name: "muzzle")]),
    (name: "crew", children: [(name: "gunner", components: [Health(hp: 5)])]),
]))"#;
const SCENE: &str = "assets/yard.scene.ron";
const PLACED: &str = r#"id: "t", prefab: "tower", args: {"team": "red"}"#;

fn client() -> Client {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[package]\nname = \"game\"\nmetadata.scenebake.engine = \"bevy\"",
    );
    project.write("Cargo.lock", include_str!("../../../Cargo.lock"));
    project.write("src/main.rs", RUST);
    project.write("assets/tower.prefab.ron", TOWER);
    project.write("assets/big.value.ron", "250");
    project.write(
        "assets/m.gltf",
        r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{}]}"#,
    );
    let mut client = Client::of(project);
    client.open(SCENE, "Scene(objects: [])");
    client
}

fn scene(objects: &str) -> String {
    format!(
        "Scene(objects: [(name: \"Hero\", key: \"player\", components: [Health(hp: 1)]),\n{objects}])"
    )
}

fn labels(completion: &Value) -> Vec<&str> {
    completion["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["label"].as_str().unwrap())
        .collect()
}

#[test]
fn completion_offers_what_fits_in_half_typed_text() {
    let mut client = client();
    let placed = |rest: &str| format!("({PLACED}, {rest})");
    for (objects, expected) in [
        ("(components: [Health(|)])".to_owned(), "hp max"),
        ("(components: [Health(hp: , m|)])".to_owned(), "max"),
        ("(components: [Health(hp: |)])".to_owned(), "Const"),
        ("(components: [Shape(|)])".to_owned(), "Ball Point Const"),
        ("(components: [Shape(Ball(|".to_owned(), "radius"),
        ("(components: [Health(hp: Const(\"|\"))])".to_owned(), "big"),
        ("(components: [Look(file: \"|\")])".to_owned(), "m.gltf"),
        (
            "(components: [Look(file: \"m.gltf#|\")])".to_owned(),
            "Scene0 Node0",
        ),
        ("(prefab: \"|)".to_owned(), "m.gltf tower"),
        ("(prefab: \"tower\", args: {\"|\"})".to_owned(), "hp team"),
        (placed("overrides: [Remove(|)]"), "at"),
        (placed("overrides: [Patch(at: \"gun/|\")]"), "muzzle"),
        (
            placed("components: [Aim(at: \"|\")]"),
            "G:player crew gun gunner muzzle",
        ),
        (
            placed("components: [Aim(at: , foe: \"|\")]"),
            "G:player crew/ gunner",
        ),
        (
            placed("components: [Aim(foe: Name(\"|\"))]"),
            "Hero gunner tower",
        ),
        (placed("components: [Aim(at: Id(\"t/|\"))]"), "tip"),
        (
            placed("children: [(components: [Aim(at: \"../gun/m|\"), Health(hp: )])]"),
            "muzzle",
        ),
        ("() // Hea|\n".to_owned(), ""),
    ] {
        let found = client.ask("completion", SCENE, &scene(&objects));
        assert_eq!(labels(&found).join(" "), expected, "{objects}");
    }
    let found = client.ask("completion", SCENE, &scene("(components: [Hea|])"));
    let offered = labels(&found);
    assert!(offered.contains(&"PointLight") && !offered.contains(&"GlobalTransform"));
    let health = &found["items"][offered.iter().position(|it| *it == "Health").unwrap()];
    assert_eq!(
        applied(&scene("(components: [Hea])"), &json!([health["textEdit"]])),
        scene("(components: [Health(hp: )])")
    );
    client.leave();
}

#[test]
fn hover_tells_types_defaults_what_is_replaced_and_what_is_found() {
    let mut client = client();
    for (objects, expected) in [
        (
            "components: [Hea|lth(hp: 1)]",
            &["What can be hurt.", "max: i32"][..],
        ),
        (
            "components: [Health(m|ax: 1)]",
            &["max: i32", "healing", "100", "tower.prefab.ron:2:", "90"],
        ),
        (
            "overrides: [Patch(at: \"gun\", pos|ition: (0, 0, 0))]",
            &["(0, 4, 0)", "tower.prefab.ron:3:"],
        ),
        (
            "components: [Aim(at: \"gun/muz|zle\")]",
            &["Finds `tower/gun/muzzle`", "shallowest"],
        ),
        (
            "components: [DelayedCommandQueue, Health(hp: Const(\"b|ig\"))]",
            &["250"],
        ),
        ("components: [Tim|eless]", &[]),
    ] {
        let hover = client.ask("hover", SCENE, &scene(&format!("({PLACED}, {objects})")));
        let text = hover["contents"]["value"].as_str().unwrap_or_default();
        assert!(
            expected.iter().all(|part| text.contains(part))
                && text.is_empty() == expected.is_empty(),
            "{objects}: {text}"
        );
    }
    // This crate of Bevy's is one that the workspace builds, so its source is there.
    client.project.write(
        "src/main.rs",
        "#[derive(SceneComponent)] struct Pose(bevy::prelude::Transform);",
    );
    client.notify("workspace/didChangeWatchedFiles", json!({}));
    let hover = client.ask(
        "hover",
        SCENE,
        "Scene(objects: [(components: [Pose((sca|le: (1, 1, 1)))])])",
    );
    assert!(
        hover["contents"]["value"]
            .as_str()
            .unwrap()
            .contains("Scale of the entity"),
        "{hover}"
    );
}

#[test]
fn definitions_and_references_lead_to_rust_and_to_objects() {
    let mut client = client();
    for (objects, file, source, expected) in [
        ("components: [Health(m|ax: 1)]", "src/main.rs", RUST, "max"),
        ("components: [Shape(Po|int)]", "src/main.rs", RUST, "Point"),
        (
            "components: [Aim(at: \"g|un/muzzle\")]",
            "assets/tower.prefab.ron",
            TOWER,
            "(name: \"gun\"",
        ),
        (
            "overrides: [Remove(at: Id(\"ti|p\"))]",
            "assets/tower.prefab.ron",
            TOWER,
            "(id: \"tip\"",
        ),
    ] {
        let found = client.ask(
            "definition",
            SCENE,
            &scene(&format!("({PLACED}, {objects})")),
        );
        assert_eq!(found[0]["uri"], client.uri(file), "{objects}");
        assert!(
            covered(source, &found[0]["range"]).starts_with(expected),
            "{objects}"
        );
    }
    let text = scene(&format!(
        "({PLACED}, components: [Aim(at: \"muzzle\")]), (components: [Aim(at: Id(\"t/t|ip\"))])"
    ));
    let found = client.ask("references", SCENE, &text);
    let text = text.replace('|', "");
    let texts: Vec<_> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|it| covered(&text, &it["range"]))
        .collect();
    assert_eq!(texts, ["\"muzzle\"", "Id(\"t/tip\")"]);
}

#[test]
fn a_rename_is_an_edit_of_every_file_and_writes_none() {
    let mut client = client();
    let text = scene(&format!(
        "({PLACED}, components: [Aim(at: \"g|un/muzzle\")])"
    ));
    let changes = client.ask("rename", SCENE, &text)["documentChanges"].take();
    assert_eq!(
        applied(TOWER, &changes[1]["edits"]),
        TOWER.replace("\"gun\"", "\"new\"")
    );
    assert_eq!(
        applied(&text.replace('|', ""), &changes[0]["edits"]),
        text.replace("g|un", "new")
    );
    assert_eq!(client.project.read("assets/tower.prefab.ron"), TOWER);

    let text = scene(r#"(prefab: "to|wer", args: {"team": "red"})"#);
    let changes = client.ask("rename", SCENE, &text)["documentChanges"].take();
    assert_eq!(changes[2]["newUri"], client.uri("assets/new.prefab.ron"));
}

#[test]
fn diagnostics_follow_unsaved_text_other_documents_and_rust() {
    let mut client = client();
    let text = format!(
        "Scene(objects: [\r\n(name: \"😀é\", {PLACED}, components: [Aim(at: \"gun\"), Helth])])"
    );
    client.change(SCENE, json!({"text": text}));
    let range = client.diagnostics(SCENE, 1)[0]["range"].take();
    assert_eq!(covered(&text, &range), "Helth");
    client.change(SCENE, json!({"range": range, "text": "Health(max: 1)"}));
    client.diagnostics(SCENE, 0);

    client.open(
        "assets/tower.prefab.ron",
        &TOWER.replace("\"gun\"", "\"cannon\""),
    );
    assert_eq!(client.diagnostics(SCENE, 1)[0]["code"], "SB0502");
    client.notify(
        "textDocument/didClose",
        json!({"textDocument": {"uri": client.uri("assets/tower.prefab.ron")}}),
    );
    client.diagnostics(SCENE, 0);
    client.project.edit("src/main.rs", "max: i32", "most: i32");
    assert_eq!(
        client.diagnostics("assets/tower.prefab.ron", 1)[0]["code"],
        "SB0101"
    );
}

#[test]
fn quick_fixes_mend_spelling_and_add_what_is_missing() {
    let mut client = client();
    for (wrong, right) in [
        (
            "(components: [Hel|th(hp: 1)])",
            "(components: [Health(hp: 1)])",
        ),
        (
            "(components: [Hea|lth(max: 1)])",
            "(components: [Health(max: 1, hp: 0)])",
        ),
        (
            "(components: [Shape(Ba|ll)])",
            "(components: [Shape(Ball(radius: 0.0))])",
        ),
        (
            "(prefab: \"tow|er\")",
            "(prefab: \"tower\", args: {\"team\": \"\"})",
        ),
        (
            "(components: [Aim(at: \"G:pla|yr\")])",
            "(components: [Aim(at: \"G:player\")])",
        ),
    ] {
        let actions = client.ask("codeAction", SCENE, &scene(wrong));
        let edits = &actions[0]["edit"]["changes"][client.uri(SCENE)];
        assert!(edits.is_array(), "{wrong}");
        assert_eq!(
            applied(&scene(&wrong.replace('|', "")), edits),
            scene(right)
        );
    }
}

#[test]
fn a_document_has_an_outline_colours_and_a_layout() {
    let mut client = client();
    let text = scene(
        "(name:\"#fff\" ,components:[ PointLight(color: \"#f00\") ], // red|\nchildren: [\n(name: \"b\")\n])",
    );
    let symbols = client.ask("documentSymbol", SCENE, &text);
    assert_eq!(
        [
            &symbols[1]["children"][0]["name"],
            &symbols[1]["children"][1]["name"]
        ],
        ["PointLight", "b"]
    );
    let colours = client.ask("documentColor", SCENE, &text);
    assert_eq!(colours.as_array().unwrap().len(), 1);
    assert_eq!(
        colours[0]["color"],
        json!({"red": 1.0, "green": 0.0, "blue": 0.0, "alpha": 1.0})
    );
    let edits = client.ask("formatting", SCENE, &text);
    let expected = "    (name: \"#fff\", components: [PointLight(color: \"#f00\")], // red\n        children: [\n            (name: \"b\")\n        ])";
    assert_eq!(
        applied(&text.replace('|', ""), &edits),
        scene(expected) + "\n"
    );
}

#[test]
fn fmt_keeps_the_pack_and_check_writes_nothing() {
    let text = "\u{feff}Scene( objects:[\r\n\r\n(name:\"a\r\n  b\" /* c */ ,prefab:\"gun\",args:{\"mode\":Single,\"at\":\"tip\"}),\r\n  ] )";
    let project = Project::with_scene(text);
    let pack = || {
        (
            project.run("bake").status,
            std::fs::read(project.path("game.pack")).unwrap(),
        )
    };
    let before = pack();
    assert_eq!(
        (
            project.run("fmt --check").status,
            &*project.read("assets/a,b.scene.ron")
        ),
        (1, text)
    );
    assert_eq!(project.run("fmt").status, 0);
    let expected = "\u{feff}Scene(objects: [\r\n    (name: \"a\r\n  b\" /* c */, prefab: \"gun\", args: {\"mode\": Single, \"at\": \"tip\"}),\r\n])\r\n";
    assert_eq!(project.read("assets/a,b.scene.ron"), expected);
    assert_eq!((project.run("fmt --check").status, pack()), (0, before));
    project.write("assets/bad.value.ron", "( 1");
    assert_eq!(
        (
            project.run("fmt").status,
            &*project.read("assets/bad.value.ron")
        ),
        (1, "( 1")
    );
}

#[test]
fn data_resources_mixins_and_repeats_are_completed_and_found() {
    let project = Project::empty();
    project.write("Cargo.toml", crate::common::MANIFEST);
    let types = "#[derive(SceneValue)] struct Item { worth: u32, next: Option<DataRef<Item>> } #[derive(SceneValue)] struct Wind(u8);";
    project.write("src/main.rs", format!("{RUST}{types}"));
    project.write("assets/tower.prefab.ron", TOWER);
    project.write("assets/gale.data.ron", "Wind(9)");
    let (items, table) = ("assets/items.data.ron", |row: &str| {
        format!("Table(rows: {{\n\"gem\": Item(worth: 1),\n\"ore\": {row}}})")
    });
    let mut client = Client::of(project);
    client.open(items, &table("Item(worth: 2)"));
    client.open(SCENE, "Scene()");

    for (file, text, expected) in [
        (items, table("Item(|)"), "worth next"),
        (items, table("Data(|)"), "id base value"),
        (
            items,
            table("Item(worth: 2, next: \"|\")"),
            "items/gem items/ore",
        ),
        (
            SCENE,
            "Scene(resources: [Item(next: None, |)])".to_owned(),
            "worth",
        ),
        (SCENE, scene("(mixins: [\"|\"])"), "tower"),
        (
            SCENE,
            scene("Repeat(count: 2, |)"),
            "id step of seed jitter",
        ),
        (
            SCENE,
            scene("Repeat(of: [(components: [Health(|)])])"),
            "hp max",
        ),
    ] {
        let found = client.ask("completion", file, &text);
        let mut words = [labels(&found), expected.split(' ').collect()];
        for words in &mut words {
            words.sort_unstable();
        }
        assert_eq!(words[0], words[1], "{text}");
    }
    let found = client.ask(
        "definition",
        items,
        &table("Item(worth: 2, next: \"items/g|em\")"),
    );
    assert_eq!(found[0]["range"]["start"]["line"], 1, "{found}");
    type_out(
        &mut client,
        items,
        &table("Data(base: \"items/gem\", value: Item(next: \"items/gem\"))"),
    );
    type_out(
        &mut client,
        SCENE,
        r#"Scene(resources: [Wind(1)], objects: [Repeat(count: (2, 2), step: (1, 1), of: [(mixins: ["tower"])])])"#,
    );
}

const METHODS: [&str; 9] = [
    "completion",
    "hover",
    "definition",
    "references",
    "rename",
    "codeAction",
    "documentSymbol",
    "documentColor",
    "formatting",
];

/// Types a text letter by letter, and asks for everything after each.
fn type_out(client: &mut Client, file: &str, text: &str) {
    client.open(file, "");
    for (at, letter) in text.char_indices() {
        let end = position_after(&text[..at]);
        client.change(
            file,
            json!({"range": {"start": end, "end": end}, "text": letter.to_string()}),
        );
        for method in METHODS {
            let response = client.ask_at(
                method,
                file,
                &position_after(&text[..at + letter.len_utf8()]),
            );
            assert!(
                method == "rename" || response["error"].is_null(),
                "{response}"
            );
        }
    }
}

#[test]
fn no_text_and_no_order_of_messages_ends_the_server() {
    let mut client = Client::start(Project::with_scene("Scene(objects: [])"), "lsp");
    client.open(SCENE, "");
    assert_eq!(
        client.request("shutdown", Value::Null)["error"]["code"],
        -32002
    );
    client.request("initialize", Value::Null);
    client.change(SCENE, json!({"text": "never opened"}));
    for method in METHODS {
        assert_eq!(
            client.request(&format!("textDocument/{method}"), json!(7))["error"]["code"],
            -32602
        );
        assert!(
            client.ask_at(method, SCENE, &json!({"line": 9, "character": 9}))["error"].is_null()
        );
    }
    let odd = "\u{feff}#![enable(implicit_some)] Scene(objects: [(name: r#\"😀\"#, components: [Aim(at: \"é/\\\"\", mode: Burst(count: 1..2))]) /* */ ,:}'";
    type_out(&mut client, SCENE, odd);
    client.change(
        SCENE,
        json!({"text": "Scene(objects: [(children: [".repeat(5000)}),
    );
    for method in METHODS {
        client.ask_at(method, SCENE, &json!({"line": 0, "character": 1 << 30}));
    }
    client.leave();
}

#[test]
#[ignore = "it needs the corpus that SCENEBAKE_CORPUS names"]
fn every_prefix_of_some_real_documents_gets_every_answer() {
    let corpora = std::fs::read_dir(std::env::var("SCENEBAKE_CORPUS").unwrap()).unwrap();
    let mut typed = 0;
    for corpus in corpora
        .map(|entry| entry.unwrap().path())
        .filter(|it| it.join("components.rs").is_file())
    {
        let files = walkdir::WalkDir::new(corpus.join("assets"))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let is_fitting =
            |text: &String| text.contains("prefab:") && (600..2500).contains(&text.len());
        let mut texts = files.filter_map(|it| {
            Some((
                std::fs::read_to_string(it.path()).ok().filter(is_fitting)?,
                it.into_path(),
            ))
        });
        let Some((text, file)) = texts.next() else {
            continue;
        };
        let flags = format!(
            "lsp --assets {0}/assets --components {0}/components.rs",
            corpus.display()
        );
        let mut client = Client::start(Project::empty(), &flags);
        client.request("initialize", Value::Null);
        type_out(&mut client, file.to_str().unwrap(), &text);
        client.leave();
        typed += 1;
    }
    assert!(typed > 0);
}
