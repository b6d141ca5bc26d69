//! `diff`.

use super::{Project, TURRET, YARD, column};

fn edit_turret_and_yard(game: &Project) {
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
}

#[test]
fn diff_shows_what_a_prefab_edit_did_to_every_level() {
    let game = Project::sample_game();
    game.edit(
        YARD,
        "Object(name: \"exit\"",
        "Object(id: \"exit\", name: \"exit\"",
    );
    game.run("bake -o old.pack");
    let run = game.run("diff old.pack old.pack --exit-code");
    assert_eq!(run.status, 0);
    assert_eq!(run.stdout, "No entry differs.\n");
    assert_eq!(run.stderr, "");

    edit_turret_and_yard(&game);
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
    let run = game.run("diff old.pack new.pack --exit-code");
    let yard = r#"scenes/yard:
  + body/car/driver @22
  - body/car/rider @21
  > body/car/exit @21: moved from exit
  > Hero @12: moved in the order of objects
  ~ north turret @0: properties.range: 9.0 → 9.5
  ~ north turret @0: Aim.head: north turret/head → north turret
  ~ north turret @0: Aim.range: 9.0 → 9.5
  ~ south turret @3: Aim.head: south turret/head → south turret
  ~ Hero @12: components: ["Glyph","Health","Bag"] → ["Health","Glyph","Bag"]
  ~ body/car/exit @21: Exit: {"to":{"prefab":"scenes/cellar"}} → (not stated)
"#;
    assert_eq!(run.status, 1);
    assert!(run.stdout.starts_with("new: added, with 1 object\n"));
    assert!(run.stdout.ends_with(yard), "{run:?}");
    game.refuses("diff old.pack Cargo.toml", "Cargo.toml: ");
}

#[test]
fn diff_shows_a_field_of_bevys_with_no_package_around() {
    let game = Project::empty();
    game.write("parts.rs", "");
    game.write(
        "a/sun.prefab.ron",
        "Prefab(root: Object(components: [PointLight(range: 5)]))",
    );
    game.run("bake a --components parts.rs --engine bevy -o old.pack");
    game.edit("a/sun.prefab.ron", "5", "6");
    game.run("bake a --components parts.rs --engine bevy -o new.pack");
    let shown = game.run("diff old.pack new.pack").stdout;
    assert!(shown.contains("PointLight.range: 5.0 → 6.0"), "{shown}");
}
