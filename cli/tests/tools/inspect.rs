//! `inspect`.

use std::fs;

use serde_json::Value;

use super::{GATE, Project, TURRET, YARD, cell, item};

/// A field's text, what set it, and the file and line of that.
pub fn source(entry: &Value, row: usize, component: &str, field: &str) -> String {
    let list = item(&entry["value_lists"], &entry["details"][row]["values"]);
    let numbers = list.as_array().unwrap().iter();
    let value = numbers
        .map(|number| item(&entry["values"], number))
        .find(|value| value["component"] == component && value["field"] == field)
        .unwrap();
    ["/text", "/set_by", "/location/file", "/location/line"]
        .map(|pointer| cell(value, pointer))
        .join(" ")
}

#[test]
fn inspect_knows_the_line_that_set_each_value() {
    let game = Project::sample_game();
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
    let yard = &data["entries"][0];
    let cellar = &data["entries"][1];
    assert_eq!(
        source(yard, 1, "Aim", "range"),
        format!("9.0 default {TURRET} 2")
    );
    assert_eq!(
        source(yard, 4, "Aim", "range"),
        format!("6 argument {YARD} 6")
    );
    assert_eq!(
        source(yard, 4, "Aim", "head"),
        format!("\"head\" prefab {TURRET} 6")
    );
    assert_eq!(
        source(yard, 1, "Glyph", ""),
        format!("Glyph('N') instance {YARD} 5")
    );
    assert_eq!(
        source(yard, 3, "Glyph", ""),
        format!("Glyph('x') patch {YARD} 5")
    );
    assert_eq!(source(yard, 9, "Door", "open"), "false Rust default  ");
    assert_eq!(
        source(cellar, 0, "Aim", "range"),
        "30.0 variant assets/prefabs/sniper.prefab.ron 2"
    );
    assert_eq!(
        source(yard, 7, "(properties)", "guard"),
        format!("Name(\"Hero\") argument {YARD} 7")
    );
    assert_eq!(yard["details"][7]["references"][0]["object"], 0);
    game.run("bake");
    assert_eq!(
        data["pack"]["bytes"],
        fs::metadata(game.path("game.pack")).unwrap().len()
    );
    assert!(
        game.run("inspect").status == 0
            && game.read("inspector.html").starts_with("<!doctype html>")
    );
}
