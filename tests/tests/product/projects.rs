//! What depends on the project around a document: the target, the features, and other files.

use scenebake_compiler::{Code, Config, Diagnostic};
use scenebake_tests::Project;

fn package(rust: &str, components: &str) -> (Project, Config) {
    let manifest =
        "[package]\nname = \"game\"\n[features]\ndefault = [\"small\"]\nsmall = []\nbig = []";
    let project = Project::new(&[
        ("Cargo.toml", manifest),
        ("src/main.rs", &format!("use scenebake::prelude::*; {rust}")),
        (
            "assets/it",
            &format!("Prefab(root: Object(components: [{components}]))"),
        ),
    ]);
    let config = Config::for_package(project.root()).unwrap();
    (project, config)
}

fn errors(config: &Config) -> Vec<Diagnostic> {
    config
        .bake()
        .err()
        .map_or(Vec::new(), |error| error.diagnostics)
}

fn codes(config: &Config) -> Vec<Code> {
    errors(config).iter().map(|error| error.code).collect()
}

#[test]
fn cfg_follows_the_features_and_the_target() {
    let rust = r#"
        #[cfg(any(feature = "big", target_family = "wasm"))] use f64 as Size;
        #[cfg(not(any(feature = "big", target_family = "wasm")))] use u8 as Size;
        #[cfg(feature = "small")] #[derive(SceneComponent)] struct Crate(Size);"#;
    let (_project, config) = package(rust, "Crate(0.5)");
    assert_eq!(codes(&config), [Code::WrongType]);
    assert_eq!(codes(&config.clone().feature("big")), []);
    assert_eq!(codes(&config.clone().target("wasm32-unknown-unknown")), []);
    assert_eq!(
        codes(&config.clone().default_features(false)),
        [Code::UnknownComponent]
    );
    assert!(codes(&config.clone().feature("bgi")).contains(&Code::Settings));
    assert!(codes(&config.target("no-such-target")).contains(&Code::Settings));
}

#[test]
fn a_cfg_that_a_build_script_may_set_is_refused_unless_it_changes_nothing() {
    let rust = "#[cfg(mine)] use f64 as Size; #[cfg(not(mine))] use u8 as Size;
        #[derive(SceneComponent)] struct Crate(Size);
        #[derive(SceneComponent)] struct Cached { #[cfg(mine)] #[bake(skip)] cache: Cache }";
    assert_eq!(codes(&package(rust, "Crate(1)").1), [Code::UnreadableType]);
    assert_eq!(codes(&package(rust, "Cached").1), []);
}

#[test]
fn defaults_of_type_parameters_casts_and_namespaces_are_followed() {
    let rust =
        "const N: u16 = 258; mod a { pub fn b() {} } mod c { pub mod b { pub type N = bool; } }
        use a::b; use c::*; use b::N;
        #[derive(SceneComponent)] struct Span<T = f32> { from: T }
        #[derive(SceneComponent)] struct Row([N; N as u8 as usize], Span);";
    let (_project, config) = package(rust, "Span(from: 0.5), Row([true, false], (from: 1.5))");
    assert_eq!(errors(&config), []);
}

#[test]
fn bevys_types_are_known_by_their_paths() {
    let rust = "mod prelude { pub use bevy::prelude::*; pub use bevy::platform::collections::*; }
        #[derive(SceneComponent)] struct Pose(prelude::Transform, prelude::HashMap<u8, u8>);";
    let (project, config) = package(rust, "");
    let prefab = r#"Prefab(params: {"a": Required, "b": {}}, root: Object(components: [Pose(Param("a"), Param("b"))]))"#;
    project.write("assets/it", prefab);
    let code = config.generate_code(true).bake().unwrap().code.unwrap();
    assert!(
        code.contains("bevy::Transform") && code.contains("bevy::HashMap"),
        "{code}"
    );
}

#[test]
fn keys_that_come_out_equal_through_a_default_are_refused() {
    let rust = "#[derive(SceneValue)] struct Cell { #[bake(default)] x: u8, y: u8, #[bake(default = far())] z: u8 }
        #[derive(SceneComponent)] struct Grid(std::collections::HashMap<Cell, u8>);";
    let of_keys = |keys: &str| errors(&package(rust, &format!("Grid({{{keys}}})")).1);
    assert_eq!(
        of_keys("(x: 0, y: 1): 1, (y: 1): 2")[0].message,
        "this key, `(y: 1)`, is given twice"
    );
    assert_eq!(
        of_keys("(x: 1, y: 1): 1, (y: 1): 2, (y: 2, z: 1): 3, (y: 2, z: 2): 4"),
        []
    );
    assert_eq!(
        of_keys("(y: 1, z: 5): 1, (y: 1): 2")[0].hints,
        ["state `z` in both"]
    );
}

#[test]
fn an_extern_key_that_nothing_has_is_a_warning() {
    let project = Project::new(&[
        (
            "main",
            r#"Scene(extern_keys: ["player", "playr"], objects: [])"#,
        ),
        ("hero", r#"Prefab(root: Object(key: "player"))"#),
    ]);
    let warnings = project.config().bake().unwrap().warnings;
    assert_eq!(warnings.len(), 1);
    assert_eq!(warnings[0].code, Code::UnknownKey);
    assert!(project.config().deny_warnings(true).bake().is_err());
    assert_eq!(warnings[0].hints, ["did you mean `player`?"]);
}

#[test]
fn file_names_match_in_either_unicode_form() {
    let pack = |on_disk: &str, written: &str| {
        let scene =
            format!(r#"Scene(objects: [Object(prefab: "{written}", tag: Const("{written}"))])"#);
        let constant = format!("{on_disk}.value.ron");
        Project::new(&[
            ("main", &scene),
            (on_disk, "Prefab(root: Object())"),
            (&constant, "\"door\""),
        ])
        .pack()
    };
    let (composed, decomposed) = ("t\u{fc}r", "tu\u{308}r");
    assert_eq!(pack(decomposed, composed), pack(composed, composed));
    assert_eq!(pack(composed, decomposed), pack(composed, composed));
}

#[test]
fn a_document_with_an_examples_component_is_left_out_of_the_games_pack_with_a_warning() {
    let (project, config) = package("include_assets!();", "Demo");
    project.write(
        "examples/demo.rs",
        "#[derive(scenebake::SceneComponent)] struct Demo;",
    );
    let baked = config.bake().unwrap();
    assert_eq!((baked.entries, baked.warnings[0].code), (0, Code::LeftOut));
}
