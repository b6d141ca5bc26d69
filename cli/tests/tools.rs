//! `tree`, `find`, `refs`, `rename`, `diff` and `inspect`, on a copy of the sample game.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

const YARD: &str = "assets/scenes/yard.scene.ron";
const GATE: &str = "assets/prefabs/gate.prefab.ron";
const TURRET: &str = "assets/prefabs/turret.prefab.ron";

struct Game(tempfile::TempDir);

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                [(path.clone(), fs::read(path).unwrap())].into()
            }
        })
        .collect()
}

impl Game {
    fn new() -> Self {
        let (game, checkout) = (
            Self(tempfile::tempdir().unwrap()),
            Path::new(env!("CARGO_MANIFEST_DIR")).join(".."),
        );
        game.write("Cargo.toml", "[package]\nname = \"game\"");
        game.write(
            "src/main.rs",
            fs::read(checkout.join("demo/src/components.rs")).unwrap(),
        );
        files_under(&checkout.join("assets"))
            .into_iter()
            .for_each(|(path, bytes)| game.write(path.strip_prefix(&checkout).unwrap(), bytes));
        game
    }

    fn write(&self, file: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.0.path().join(&file).parent().unwrap()).unwrap();
        fs::write(self.0.path().join(file), bytes).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "{old}");
        self.write(file, self.read(file).replace(old, new));
    }

    /// The exit status, stdout and stderr. In an argument, `+` is a space.
    fn run(&self, arguments: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scenebake"));
        let output = command
            .current_dir(&self.0)
            .args(arguments.split(' ').map(|it| it.replace('+', " ")))
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn json(&self, arguments: &str) -> Value {
        let (_, json, said) = self.run(&format!("{arguments} --json"));
        serde_json::from_str(&json).expect(&said)
    }

    /// Asserts that a command fails with these words, and changes no file.
    fn refuses(&self, arguments: &str, words: &str) {
        let (before, (status, _, said)) = (files_under(self.0.path()), self.run(arguments));
        assert!(
            status == 1 && said.contains(words) && files_under(self.0.path()) == before,
            "{said}"
        );
    }
}

/// The values at a JSON pointer in each item of a list, with `|` between them.
fn column(list: &Value, pointer: &str) -> String {
    let cell = |item: &Value| {
        item.pointer(pointer).map_or(String::new(), |it| {
            it.as_str().map_or(it.to_string(), str::to_owned)
        })
    };
    list.as_array()
        .unwrap()
        .iter()
        .map(cell)
        .collect::<Vec<_>>()
        .join("|")
}

#[test]
fn tree_shows_what_is_baked() {
    let game = Game::new();
    game.run("bake");
    let (tree, dump): (_, Value) = (
        game.json("tree scenes/yard"),
        serde_json::from_str(&game.run("dump game.pack scenes/yard").1).unwrap(),
    );
    for pointer in ["/name", "/guid", "/parent"] {
        assert_eq!(
            column(&tree["objects"], pointer),
            column(&dump["objects"], pointer)
        );
    }
    let text = game.run(&format!("tree {YARD}")).1;
    let lines = [
        "├─ Hero @0  Id(player)  G:player  [Glyph, Health]\n",
        "├─ Darts @13  <prefabs/minigame>  (part)\n",
        "│  └─ car @20  <prefabs/car>\n",
    ];
    assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    game.refuses("tree scenes/yrad", "did you mean `scenes/yard`?");
}

#[test]
fn tree_flags_each_object_that_an_error_is_about() {
    let game = Game::new();
    game.edit(GATE, "Door()", "Door(opne: true)");
    game.edit(TURRET, "\"head/muzzle\"", "\"head/muzle\"");
    game.edit(
        YARD,
        "args: {\"range\": 6}",
        "args: {\"range\": 6}, overrides: [Remove(at: \"none\")], add_components: [Lever(door: Name(\"door\"))]",
    );
    game.write("assets/unreadable.scene.ron", "Scene(");
    let tree = game.json("tree scenes/yard");
    let codes = |object: &Value| {
        let numbers = object["diagnostics"].as_array().into_iter().flatten();
        numbers
            .map(|it| {
                format!(
                    " {}",
                    tree["diagnostics"][it.as_u64().unwrap() as usize]["code"]
                        .as_str()
                        .unwrap()
                )
            })
            .collect::<String>()
    };
    let flagged = tree["objects"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| !codes(it).is_empty());
    assert_eq!(
        flagged
            .map(|it| format!("{}{}", it["name"].as_str().unwrap(), codes(it)))
            .collect::<Vec<_>>(),
        [
            "north turret SB0502",
            "south turret SB0401 SB0503 SB0502",
            "door SB0101",
            "door SB0101"
        ]
    );
    let (status, text, said) = game.run("tree scenes/yard");
    assert!(
        status == 0
            && text.contains("│  ! error[SB0503]: several objects answer to `door`")
            && said.contains("5 errors"),
        "{text}{said}"
    );
    game.refuses("tree unreadable", "SB0003");

    game.write("assets/prefabs/car.prefab.ron", "Prefab(");
    game.edit(
        "assets/prefabs/minigame.prefab.ron",
        "name: \"booth\"",
        "prefab: \"prefabs/minigame\"",
    );
    let (_, text, _) = game.run("tree scenes/yard");
    assert!(
        text.contains("<prefabs/car>\n│  ! error[SB0003]")
            && text.matches("! error[SB0303]").count() == 2,
        "{text}"
    );
    assert!(
        game.run("tree scenes/yard_props --json")
            .2
            .starts_with("{\"severity\":\"error\"")
    );
}

#[test]
fn find_says_what_a_text_means_and_why() {
    let game = Game::new();
    let cases = [
        (
            "scenes/yard Name(door) --from east+gate/lever",
            "found",
            "east gate/door",
            "the instance `east gate` (@10)",
        ),
        (
            "scenes/yard Name(\"door\")",
            "ambiguous",
            "west gate/door|east gate/door",
            "the whole entry",
        ),
        (
            "scenes/yard Nearest(Hint) --from exit",
            "found",
            "Cards/Hint",
            "the nearest is",
        ),
        (
            "scenes/yard All(Hint) --from Darts/booth",
            "found",
            "Darts/Hint",
            "which has 1",
        ),
        (
            "scenes/yard muzzle",
            "tied",
            "north turret/head/muzzle|south turret/head/muzzle",
            "is as shallow",
        ),
        (
            "scenes/yard P:south+turret/head --from @6",
            "found",
            "south turret/head",
            "the nearest `south turret` upward",
        ),
        ("scenes/yard car/body", "found", "car/body", "shallowest"),
        (
            "scenes/yard Id(player) --having Door",
            "missing",
            "",
            "lacks the component",
        ),
        ("scenes/yard G:Hero", "missing", "", "is a name, not a key"),
        (
            "scenes/yard Name(lever) --from @8 --skip-owner",
            "found",
            "east gate/lever",
            "the whole entry",
        ),
        ("scenes/cellar G:player", "late", "", "extern_keys"),
        (
            "prefabs/gate ../x --from gate",
            "late",
            "",
            "leaves the prefab",
        ),
    ];
    for (question, outcome, paths, words) in cases {
        let (answer, (status, text, _)) = (
            game.json(&format!("find {question}")),
            game.run(&format!("find {question}")),
        );
        assert_eq!(
            (&answer["outcome"], column(&answer["matches"], "/path")),
            (&json!(outcome), paths.to_owned())
        );
        assert!(
            text.contains(words) && (status == 1) == matches!(outcome, "missing" | "ambiguous"),
            "{text}"
        );
    }
    game.refuses(
        "find scenes/yard x --from door",
        "`west gate/door` (@9), `east gate/door` (@12)",
    );
    game.refuses("find scenes/yard a/..", "SB0801");
}

#[test]
fn refs_lists_references_and_placements() {
    let game = Game::new();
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
            ["/kind", "/entry", "/holder/path"].map(|it| column(mentions, it)),
            [kinds, entries, holders],
            "{what}"
        );
    }
    assert_eq!(
        game.run("refs scenes/yard_props").1,
        format!("{YARD}:2:14: layer \"scenes/yard_props\" in scenes/yard\n")
    );
}

#[test]
fn rename_changes_just_what_meant_it_and_keeps_the_layout() {
    let game = Game::new();
    let other = r#"Scene(objects: [Object(name: "door"), Object(components: [Lever(door: "G:g/door")]),
        Object(key: "g", prefab: "prefabs/gate", overrides: [Patch(at: /* door */ "door", tag: "door")])])"#;
    game.write(
        "assets/other.scene.ron",
        format!("\u{feff}{}", other.replace('\n', "\r\n")),
    );
    let (gate, other, before) = (
        game.read(GATE),
        game.read("assets/other.scene.ron"),
        files_under(game.0.path()),
    );
    let (_, diff, said) = game.run("rename name scenes/yard east+gate/door Tür --dry-run");
    assert!(
        diff.contains("\n+        Object(name: \"Tür\",")
            && said.contains("GUIDs change")
            && files_under(game.0.path()) == before
    );
    let result = game.json("rename name scenes/yard east+gate/door Tür");
    assert_eq!(
        (
            column(&result["edits"], "/changes"),
            column(&result["guids"], "/entry")
        ),
        (
            "2|2".into(),
            "other|prefabs/gate|scenes/yard|scenes/yard".into()
        )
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
    let game = Game::new();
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
        assert_eq!(game.run(&format!("rename {step}")).0, 0, "{step}");
    }
    assert!(
        game.read(YARD).contains("Id(\"w/e\")")
            && game
                .read(YARD)
                .contains("Object(name: \"west\", id: \"w\", prefab")
    );
    assert!(
        game.read(TURRET).contains("\"G:hero\"")
            && game
                .read("assets/guns/far.prefab.ron")
                .starts_with("// A variant")
    );
    assert_eq!(game.json("find scenes/cellar G:hero")["outcome"], "late");
    assert_eq!(
        column(&game.json("refs guns/far")["mentions"], "/location/node"),
        "sniper"
    );

    // With the id that the warning offers, a move changes no GUID.
    let said = game.run("rename file prefabs/gate gate -n").2;
    game.edit(
        GATE,
        "Prefab(",
        &format!(
            "Prefab({},",
            said.split('`').find(|it| it.starts_with("id: ")).unwrap()
        ),
    );
    assert_eq!(
        game.json("rename file prefabs/gate gate")["guids"],
        json!([])
    );
}

#[test]
fn a_refused_rename_changes_no_file() {
    let game = Game::new();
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
fn diff_shows_what_a_prefab_edit_did_to_every_level() {
    let game = Game::new();
    game.edit(
        YARD,
        "Object(name: \"exit\"",
        "Object(id: \"exit\", name: \"exit\"",
    );
    game.run("bake -o old.pack");
    assert_eq!(
        game.run("diff old.pack old.pack --exit-code"),
        (0, "No entry differs.\n".into(), String::new())
    );
    game.edit(TURRET, "9.0", "9.5");
    game.edit(
        YARD,
        "Glyph('@'), Health(hp: 100)",
        "Health(hp: 100), Glyph('@')",
    );
    game.edit(TURRET, "head: \"head\"", "head: \"\"");
    game.edit(
        YARD,
        "Object(name: \"rider\"",
        "Object(id: \"exit\", name: \"exit\", position: (34, 3), components: [Glyph('>')]), Object(name: \"driver\"",
    );
    let text = game.read(YARD);
    let mut lines: Vec<_> = text
        .lines()
        .filter(|line| !line.contains("Exit("))
        .collect();
    lines[3..8].rotate_left(1);
    game.write(YARD, lines.join("\n"));
    game.write("assets/new.prefab.ron", "Prefab(root: Object())");
    game.run("bake -o new.pack");
    let diff = game.json("diff old.pack new.pack");
    assert_eq!(
        column(&diff["entries"], "/entry"),
        "new|prefabs/sniper|prefabs/turret|scenes/cellar|scenes/yard"
    );
    assert_eq!(
        diff["entries"][3]["changed"][0]["fields"][0]["new"]["path"],
        "sniper"
    );
    let (status, text, _) = game.run("diff old.pack new.pack --exit-code");
    let yard = r#"scenes/yard:
  + body/car/driver @22
  - body/car/rider @21
  > body/car/exit @21: moved from exit
  > Hero @12: moved in the order of objects
  ~ north turret @0: properties.range: 9.0 → 9.5
  ~ north turret @0: Aim.head: north turret/head → north turret
  ~ north turret @0: Aim.range: 9.0 → 9.5
  ~ south turret @3: Aim.head: south turret/head → south turret
  ~ Hero @12: components: ["Glyph","Health"] → ["Health","Glyph"]
  ~ body/car/exit @21: Exit: {"to":{"prefab":"scenes/cellar"}} → (not stated)
"#;
    assert!(
        status == 1 && text.starts_with("new: added, with 1 object\n") && text.ends_with(yard),
        "{text}"
    );
    game.refuses("diff old.pack Cargo.toml", "Cargo.toml: ");
}

#[test]
fn inspect_knows_the_line_that_set_each_value() {
    let game = Game::new();
    game.edit(
        YARD,
        "position: (10, 0)",
        "components: [Glyph('N')], overrides: [Patch(at: \"muzzle\", components: [Glyph('x')])]",
    );
    game.edit(GATE, "Prefab(", "Prefab(params: {\"guard\": None},");
    game.edit(
        YARD,
        "position: (5, 1)",
        "args: {\"guard\": Name(\"Hero\")}",
    );
    let data = game.json("inspect scenes/yard scenes/cellar");
    let source = |entry: usize, object: usize, component: &str, field: &str| {
        let entry = &data["entries"][entry];
        let list = entry["value_lists"]
            [entry["details"][object]["values"].as_u64().unwrap() as usize]
            .as_array()
            .unwrap();
        let mut values = list
            .iter()
            .map(|it| &entry["values"][it.as_u64().unwrap() as usize]);
        let value = values
            .find(|it| it["component"] == component && it["field"] == field)
            .unwrap();
        ["/text", "/set_by", "/location/file", "/location/line"]
            .map(|it| column(&json!([value]), it))
            .join(" ")
    };
    assert_eq!(
        source(0, 1, "Aim", "range"),
        format!("9.0 default {TURRET} 2")
    );
    assert_eq!(source(0, 4, "Aim", "range"), format!("6 argument {YARD} 6"));
    assert_eq!(
        source(0, 4, "Aim", "head"),
        format!("\"head\" prefab {TURRET} 6")
    );
    assert_eq!(
        source(0, 1, "Glyph", ""),
        format!("Glyph('N') instance {YARD} 5")
    );
    assert_eq!(
        source(0, 3, "Glyph", ""),
        format!("Glyph('x') patch {YARD} 5")
    );
    assert_eq!(source(0, 9, "Door", "open"), " Rust default  ");
    assert_eq!(
        source(1, 0, "Aim", "range"),
        "30.0 variant assets/prefabs/sniper.prefab.ron 2"
    );
    assert_eq!(
        source(0, 7, "(properties)", "guard"),
        format!("Name(\"Hero\") argument {YARD} 7")
    );
    assert_eq!(
        data["entries"][0]["details"][7]["references"][0]["object"],
        0
    );
    game.run("bake");
    assert_eq!(
        data["pack"]["bytes"],
        fs::metadata(game.0.path().join("game.pack")).unwrap().len()
    );
    assert!(
        game.run("inspect").0 == 0 && game.read("inspector.html").starts_with("<!doctype html>")
    );
}

#[test]
fn the_manuals_examples_are_true() {
    let blocks = include_str!("../../docs/tools.md")
        .split("```console\n")
        .skip(1);
    let examples: Vec<_> = blocks
        .flat_map(|block| {
            block
                .split_once("```")
                .unwrap()
                .0
                .split("$ scenebake ")
                .skip(1)
        })
        .collect();
    for (command, output) in examples.iter().map(|it| it.split_once('\n').unwrap()) {
        let unquoted = command.split('\'').enumerate().map(|(at, it)| {
            if at % 2 == 1 {
                it.replace(' ', "+")
            } else {
                it.to_owned()
            }
        });
        assert_eq!(Game::new().run(&unquoted.collect::<String>()).1, output);
    }
    assert!(examples.len() > 4);
}
