//! The tools, on data, resources, mixins, placed scenes and `Repeat`.

use serde_json::json;

use super::inspect::source;
use super::{Project, column};

const CAMP: &str = "assets/camp.scene.ron";
const LOUD: &str = "assets/loud.prefab.ron";

fn project() -> Project {
    let game = Project::sample_game();
    game.write(
        "assets/pear.data.ron",
        r#"Data(base: "items/apple", value: Item(name: "a pear"))"#,
    );
    game.write(
        LOUD,
        r#"Prefab(mixin: true, root: (components: [Aim(range: 99)], children: [(name: "horn")]))"#,
    );
    game.write(
        "assets/tent.scene.ron",
        r#"Scene(objects: [(name: "flap", components: [Door()])])"#,
    );
    game.write(
        CAMP,
        r#"Scene(extern_keys: ["player"], resources: [Lever(door: Name("flap")), Bag(["pear"])], objects: [
(name: "guard", prefab: "prefabs/turret", mixins: ["loud"], overrides: [Patch(at: "horn", tag: "brass")]),
(name: "home", prefab: "tent"),
Repeat(count: 2, step: (1, 0), of: [(name: "basket", components: [Pickup("pear")])]),
])"#,
    );
    game
}

#[test]
fn a_dump_has_data_and_resources() {
    let game = project();
    assert_eq!(game.run("bake -o game.pack").status, 0);
    let dump = |entry| {
        serde_json::from_str::<serde_json::Value>(
            &game.run(&format!("dump game.pack {entry}")).stdout,
        )
        .unwrap()
    };
    let pear = dump("pear");
    assert_eq!(
        (&pear["type"], &pear["value"]),
        (&json!("Item"), &json!({"name": "a pear", "heals": 5}))
    );
    let camp = dump("camp");
    assert_eq!(column(&camp["resources"], "/type"), "Lever|Bag");
    assert!(
        camp["resources"][1]
            .to_string()
            .contains(r#"[{"data":"pear"}]"#),
        "{camp}"
    );
}

#[test]
fn diff_shows_a_rebalanced_entry_and_an_edited_resource() {
    let game = project();
    assert_eq!(game.run("bake -o old.pack").status, 0);
    game.edit("assets/items.data.ron", "heals: 5", "heals: 6");
    game.edit(CAMP, r#"Bag(["pear"])"#, "Bag([])");
    assert_eq!(game.run("bake -o new.pack").status, 0);
    let shown = game.run("diff old.pack new.pack").stdout;
    for words in ["items/apple", "pear", "Item.heals: 5", "Bag"] {
        assert!(shown.contains(words), "{words} in {shown}");
    }
    assert!(!shown.contains("golden_apple"), "{shown}");
}

#[test]
fn refs_lists_each_form() {
    let game = project();
    let lines = |of: &str| {
        column(
            &game.json(&format!("refs {of}"))["mentions"],
            "/location/line",
        )
    };
    assert_eq!(
        ["pear", "loud", "tent", "tent flap", "loud horn"].map(lines),
        ["1|4", "2", "3", "1", "2"]
    );
    assert_eq!(lines("items/apple").split('|').count(), 3);
}

#[test]
fn rename_rewrites_each_form_and_keeps_identities() {
    let game = project();
    let mut expected = game.read(CAMP);
    for (kind, old, new) in [
        ("name tent", "flap", "door"),
        ("name loud", "horn", "bell"),
        ("file", "pear", "fruit/pear"),
        ("file", "loud", "traits/loud"),
        ("file", "tent", "rooms/tent"),
    ] {
        let run = game.run(&format!("rename {kind} {old} {new}"));
        assert_eq!(run.status, 0, "{old}: {run:?}");
        expected = expected.replace(&format!("{old:?}"), &format!("{new:?}"));
    }
    assert_eq!(game.read(CAMP), expected);
    assert!(game.read("assets/fruit/pear.data.ron").contains("id: "));

    for step in ["items/apple items/crab", "items food"] {
        let run = game.run(&format!("rename file {step}"));
        assert_eq!(run.status, 0, "{step}: {run:?}");
    }
    assert!(
        game.read("assets/fruit/pear.data.ron")
            .contains("food/crab")
    );
    assert_eq!(game.read("assets/food.data.ron").matches("id: ").count(), 2);
    assert_eq!(game.run("check").status, 0);
}

#[test]
fn tree_and_the_inspector_say_where_values_come_from() {
    let game = project();
    assert!(
        game.run("tree camp")
            .stdout
            .starts_with("camp (scene)  [Lever, Bag]")
    );
    let data = game.json("inspect camp pear");
    let (camp, pear) = (&data["entries"][0], &data["entries"][1]);
    assert_eq!(
        source(camp, 0, "Aim", "range"),
        format!("99 prefab {LOUD} 1")
    );
    assert_eq!(
        source(pear, 0, "Item", "heals"),
        "5 data assets/items.data.ron 2"
    );
    assert_eq!(camp["resource_values"]["references"][0]["object"], 5);
}

#[test]
fn the_types_that_tiled_imports_make_a_level_that_bakes() {
    let game = Project::sample_game();
    game.edit(
        "src/main.rs",
        "pub struct Sign(pub String);",
        "pub struct Sign(pub String);\n#[derive(SceneComponent)] pub enum Side { Red, Blue }",
    );
    let types = game.json("describe --tiled");
    game.write(
        "assets/game.tiled-project",
        json!({"propertyTypes": types}).to_string(),
    );
    game.write("assets/all.levels.ron", r#"Levels(files: ["map.tmj"])"#);
    let sign =
        json!({"name": "sign", "type": "class", "propertytype": "Sign", "value": {"0": "Halt"}});
    let objects = json!([
        {"id": 1, "name": "hero", "properties": [{"name": "Health.hp", "type": "int", "value": 3}]},
        {"id": 2, "type": "prefabs/bullet", "properties": [sign, {"name": "target", "type": "object", "value": 1}]},
    ]);
    let map = json!({"orientation": "orthogonal", "tilewidth": 8, "tileheight": 8, "layers": [{"type": "objectgroup", "objects": objects}]});
    game.write("assets/map.tmj", map.to_string());

    let run = game.run("bake -o game.pack");
    assert!(
        run.status == 0 && !run.stderr.contains("warning"),
        "{run:?}"
    );
    let dump = game.run("dump game.pack all/map").stdout;
    assert!(dump.contains("Halt") && dump.contains("Bullet"), "{dump}");
    assert_eq!(
        game.json("describe --ldtk"),
        json!({"Side": ["Red", "Blue"]})
    );
}
