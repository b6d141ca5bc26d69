//! Mods that are left out, and their order.

use scenebake_compiler::Code;

use super::{Game, TOWER, YARD};

#[test]
fn the_order_is_that_of_needs_and_after_and_then_the_players() {
    let mut game = Game::usual();
    game.write("a", r#"needs: {"c": "^1.2"}"#, &[]);
    game.write("b", r#"after: ["a", "absent"]"#, &[]);
    game.write("c", r#"version: "1.3.0""#, &[]);
    game.write("d", "", &[]);
    game.turn_on(&["b", "a", "d", "c", "d"]);
    assert_eq!(game.on(), ["d", "c", "a", "b"]);
}

const FAULTY_FILES: [(&str, &str, Code); 15] = [
    (
        "x",
        "Prefab(root: (components: [Helth(hp: 1)]))",
        Code::UnknownComponent,
    ),
    (
        "x",
        "Prefab(root: (components: [Sprite(\"../../secret.png\")]))",
        Code::MissingFile,
    ),
    (
        "x",
        "Scene(objects: [Repeat(count: (9999, 9999, 9999), of: [()])])",
        Code::Limit,
    ),
    ("x.amend.ron", "Amend(", Code::Syntax),
    ("x.amend.ron", "Amend(of: \"towr\")", Code::Amend),
    (
        "x.amend.ron",
        "Amend(of: \"tower\", objects: [])",
        Code::UnknownField,
    ),
    (
        "x.amend.ron",
        "Amend(of: \"yard\", objects: 1)",
        Code::WrongType,
    ),
    (
        "x.amend.ron",
        "Amend(of: \"yard\", objects: [(id: \"ruin\")])",
        Code::Redeclared,
    ),
    (
        "x.amend.ron",
        "Amend(of: \"trinkets/gem\")",
        Code::MissingField,
    ),
    (
        "x.amend.ron",
        "Amend(of: \"trinkets/gem\", value: Health(hp: 1))",
        Code::Data,
    ),
    (
        "x.amend.ron",
        "Amend(of: \"tower\", children: [(prefab: \"tower\")])",
        Code::Cycle,
    ),
    (
        "x.amend.ron",
        "Amend(of: \"yard\", overrides: [Remove(at: Id(\"north\"))])",
        Code::RemovedTarget,
    ),
    // Only the game's own scene has an error.
    (
        "x.amend.ron",
        "Amend(of: \"tower\", args: {\"hp\": Required})",
        Code::MissingArgument,
    ),
    (
        "x.gltf",
        r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "../../secret.bin", "byteLength": 1}]}"#,
        Code::MissingFile,
    ),
    ("replace/art/herro.png", "", Code::Amend),
];

#[test]
fn a_mod_that_cannot_be_on_is_left_out_with_those_that_need_it() {
    let mut game = Game::usual();
    game.write("good", "", &[("hut", "Prefab(root: ())")]);
    game.write("user", r#"needs: {"bad": "*"}"#, &[]);
    let manifests = [
        (r#"needs: {"game": "^9"}"#, Code::Mod),
        (r#"needs: {"absent": "*"}"#, Code::Mod),
        (r#"needs: {"good": "one"}"#, Code::Mod),
        (r#"conflicts: ["good"]"#, Code::Mod),
        (r#"after: ["bad"]"#, Code::Mod),
        (r#"version: "1""#, Code::Mod),
        (r#"neds: {}"#, Code::UnknownField),
        ("(((", Code::Syntax),
    ];
    for (manifest, code) in manifests {
        game.write("bad", manifest, &[]);
        game.apply(&["good", "user", "bad"]);
        assert_eq!(
            (game.on(), game.left_out()),
            (vec!["good"], vec![("bad", code), ("user", Code::Mod)]),
            "{manifest}"
        );
    }

    for (file, text, code) in FAULTY_FILES {
        std::fs::remove_dir_all(game.folder("bad")).unwrap();
        game.write("bad", "", &[(file, text)]);
        game.apply(&["bad", "user", "good"]);
        assert_eq!(
            (game.on(), game.left_out()),
            (vec!["good"], vec![("bad", code), ("user", Code::Mod)]),
            "{text}"
        );
        assert!(game.world.packs()[0].find("good/hut").is_some());
    }
}

#[test]
fn a_mod_cannot_take_a_name_of_the_games() {
    let mut game = Game::usual();
    for name in ["art", "ART", "trinkets", "game", "..", "a/b", ""] {
        game.project
            .write("mods/m/mod.ron", &format!("Mod(name: {name:?})"));
        game.apply(&["m"]);
        assert_eq!(
            (game.on().len(), game.left_out()[0].1),
            (0, Code::Mod),
            "{name}"
        );
    }
    game.apply(&["missing"]);
    assert_eq!(game.left_out(), [("missing", Code::Mod)]);
}

#[test]
#[cfg(unix)]
fn no_link_leads_out_of_a_mod() {
    let mut game = Game::usual();
    let secret = game
        .project
        .write("secret/mod.ron", "Mod(name: \"secret\")");
    for (link, target) in [
        ("x.png", &*secret),
        ("x.value.ron", &secret),
        ("inner", secret.parent().unwrap()),
        ("mod.ron", &secret),
    ] {
        _ = std::fs::remove_dir_all(game.folder("sly"));
        game.write("sly", "", &[]);
        _ = std::fs::remove_file(game.folder("sly").join(link));
        std::os::unix::fs::symlink(target, game.folder("sly").join(link)).unwrap();
        game.apply(&["sly"]);
        assert_eq!(
            (game.left_out(), game.mods.files().count()),
            (vec![("sly", Code::Mod)], 0),
            "{link}"
        );
    }
    game.write("plain", "", &[("a.png", "")]);
    std::os::unix::fs::symlink("a.png", game.folder("plain").join("b.png")).unwrap();
    game.turn_on(&["plain"]);
    assert_eq!(game.mods.files().count(), 2);
}

#[test]
fn a_mod_keeps_what_the_games_code_names() {
    let items = r#"Table(rows: {"gem": Trinket(worth: 1, weight: 2), "opal": Trinket(worth: 1, weight: 2)})"#;
    let gate = r#"Prefab(params: {"hp": 1}, root: (components: [Health(hp: Param("hp"))], children: [(id: "Portcullis"), (id: "moss")]))"#;
    let documents = [
        ("tower", TOWER),
        ("yard", YARD),
        ("art/hero.png", ""),
        ("gate", gate),
        ("items.data.ron", items),
    ];
    let mut game = Game::with(&documents, |config, project| {
        config
            .generate_code(true)
            .components(project.write("play.rs", "fn open(gate: Gate) { gate.portcullis; }"))
    });
    let broken = [
        (
            "gate.amend.ron",
            r#"Amend(of: "gate", overrides: [Remove(at: Id("Portcullis"))])"#,
        ),
        (
            "gate.amend.ron",
            r#"Amend(of: "gate", args: {"hp": Required})"#,
        ),
        ("replace/gate", r#"Prefab(root: (id: "Portcullis"))"#),
        (
            "replace/items.data.ron",
            r#"Table(rows: {"gem": Trinket(worth: 1, weight: 2)})"#,
        ),
    ];
    for (file, text) in broken {
        _ = std::fs::remove_dir_all(game.folder("m"));
        game.write("m", "", &[(file, text)]);
        game.apply(&["m"]);
        assert_eq!(game.left_out(), [("m", Code::BrokenInterface)], "{text}");
    }
    game.write(
        "tidy",
        "",
        &[(
            "gate.amend.ron",
            r#"Amend(of: "gate", overrides: [Remove(at: Id("moss"))])"#,
        )],
    );
    game.turn_on(&["tidy"]);
}

#[test]
fn the_game_starts_even_if_its_documents_are_gone() {
    let mut game = Game::usual();
    game.write("frost", "", &[]);
    game.mods = game
        .mods
        .clone()
        .assets(game.project.root().join("nowhere"));
    game.apply(&["frost"]);
    assert_eq!(game.left_out(), [("frost", Code::Io)]);
    game.world.load_scene("yard").unwrap();
}
