//! The tools, on `Merge`, `before`, `Replace`, nested arguments, `With` and `Const`.

use super::inspect::source;
use super::{Project, column};

const CART: &str = "assets/cart.prefab.ron";
const ROAD: &str = "assets/road.scene.ron";

fn project() -> Project {
    let game = Project::sample_game();
    game.edit("src/main.rs", "pub struct Sign(pub String);", "pub struct Sign(pub String);\n#[derive(SceneComponent)] pub struct Loads(pub HashMap<ObjectHandle, u8>);");
    game.write("assets/speed.value.ron", "2.5");
    game.write("assets/fast.value.ron", r#"Const("speed")"#);
    game.write(
        CART,
        r#"Prefab(params: {"to": "seat"}, root: (name: "cart", position: (1, 2), components: [Drive(velocity: (1, 0, 0)), Loads({"seat": 1})], children: [
    (name: "seat", components: [Aim(head: Param("to"), muzzle: "")]), (id: "gun", name: "gun"), (name: "guard", prefab: "prefabs/turret")]))"#,
    );
    game.write(
        ROAD,
        r#"Scene(extern_keys: ["player"], objects: [
(id: "c", prefab: "cart", position: Merge(y: 9), components: [Drive(velocity: Merge(y: Const("fast"))), Loads(Merge(remove: [Name("seat")]))],
    children: [(name: "box", before: "seat")], overrides: [
    Replace(at: Name("gun"), with: (prefab: "prefabs/turret")),
    Patch(at: "guard", args: {"range": Const("speed")})]),
(name: "a", components: [Exit(to: With(prefab: "cart", args: {"to": "gun"})), Aim(head: Name("gun"), muzzle: Id("c/gun/muzzle"))]),
(name: "b", components: [Exit(to: With(prefab: "cart", args: { "to": "gun", }))]),
])"#,
    );
    game
}

#[test]
fn rename_rewrites_each_form() {
    let game = project();
    let before = game.read(ROAD);
    for step in [
        "name cart seat bench",
        "name cart gun cannon",
        "label prefabs/turret muzzle tip",
        "file cart wagon",
        "file speed tuning/pace",
        "name prefabs/turret @0 tower",
    ] {
        let run = game.run(&format!("rename {step}"));
        assert_eq!(run.status, 0, "{step}: {run:?}");
    }

    let mut expected = before.replace("c/gun/muzzle", "c/gun/tip");
    for (old, new) in [
        ("seat", "bench"),
        ("gun", "cannon"),
        ("cart", "wagon"),
        ("speed", "tuning/pace"),
    ] {
        expected = expected.replace(&format!("{old:?}"), &format!("{new:?}"));
    }
    assert_eq!(game.read(ROAD), expected);
    assert_eq!(
        game.read("assets/fast.value.ron"),
        r#"Const("tuning/pace")"#
    );
}

#[test]
fn refs_lists_each_form() {
    let game = project();
    let mentions = |of: &str| {
        let found = &game.json(&format!("refs {of}"))["mentions"];
        format!(
            "{} {}",
            column(found, "/kind"),
            column(found, "/location/line")
        )
    };
    assert_eq!(mentions("speed"), "constant|constant 1|5");
    assert_eq!(mentions("cart"), "value|value|instance 6|7|2");
    assert_eq!(mentions("cart gun"), "reference|reference|override 6|7|4");
    assert_eq!(mentions("road gun"), "override|reference 4|6");
    // The second is the seat's `muzzle: ""`, which means itself.
    assert_eq!(
        mentions("road seat"),
        "reference|reference|override|override 1|2|2|3"
    );
}

#[test]
fn the_inspector_says_what_set_each_value_and_what_it_was_merged_into() {
    let data = project().json("inspect road");
    let road = &data["entries"][0];
    let guard = road["objects"]
        .as_array()
        .unwrap()
        .iter()
        .position(|object| object["name"] == "guard")
        .unwrap();
    assert_eq!(
        source(road, 0, "", "position"),
        format!("Merge(y: 9) instance {ROAD} 2")
    );
    assert_eq!(
        source(road, 0, "", "position.(merged into)"),
        format!("(1, 2) prefab {CART} 1")
    );
    assert_eq!(
        source(road, 0, "Drive", "velocity.(merged into)"),
        format!("(1, 0, 0) prefab {CART} 1")
    );
    assert_eq!(
        source(road, 3, "", "name"),
        format!("\"gun\" prefab {CART} 2")
    );
    assert_eq!(
        source(road, guard, "Aim", "range"),
        "2.5 constant assets/speed.value.ron 1"
    );
}

#[test]
fn diff_shows_the_values_that_a_constant_reaches() {
    let game = project();
    assert_eq!(game.run("bake -o old.pack").status, 0);
    game.write("assets/speed.value.ron", "4");
    game.edit(ROAD, r#"{ "to": "gun", }"#, r#"{"to": "guard"}"#);
    assert_eq!(game.run("bake -o new.pack").status, 0);

    let shown = game.run("diff old.pack new.pack").stdout;
    for words in ["Drive.velocity", "Aim.range: 2.5", "Exit.to", "guard"] {
        assert!(shown.contains(words), "{words} in {shown}");
    }
}
