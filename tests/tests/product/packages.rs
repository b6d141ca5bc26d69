//! The scan sees a project as Cargo does.

use scenebake_compiler::{Code, Config};
use scenebake_tests::Project;

const DOOR: &str = "#[derive(scenebake::SceneComponent)] pub struct Door { pub width: f32 }";
const OLD_DOOR: &str = "#[derive(scenebake::SceneComponent)] pub struct Door { pub old: f32 }";

/// A package with more lines in its manifest, whose one document has a `Door`.
fn game(manifest: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write(
        "Cargo.toml",
        &format!("[package]\nname = \"game\"\nversion = \"0.1.0\"\n{manifest}"),
    );
    project.write("assets/it", "Prefab(root: (components: [Door(width: 1)]))");
    project
}

fn codes(project: &Project) -> Vec<Code> {
    let found = Config::for_package(project.root())
        .unwrap()
        .bake()
        .map_or_else(|error| error.diagnostics, |baked| baked.warnings);
    found.iter().map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn a_binary_counts_only_if_cargo_finds_it() {
    let files = [("src/lib.rs", DOOR), ("src/bin/old.rs", OLD_DOOR)];
    assert_eq!(codes(&game("", &files)), [Code::AmbiguousComponent]);
    assert_eq!(codes(&game("autobins = false", &files)), []);
    assert_eq!(
        codes(&game("autobins = false\n[[bin]]\nname = \"old\"", &files)),
        [Code::AmbiguousComponent]
    );
    assert_eq!(
        codes(&game(
            "",
            &[("src/lib.rs", DOOR), ("src/bin/.old.rs", OLD_DOOR)]
        )),
        []
    );
}

#[test]
fn a_dev_dependency_is_for_examples_and_changes_nothing_of_the_game() {
    let manifest = "[dev-dependencies]\nhelper.path = \"helper\"";
    let with = |own, helpers| {
        game(
            manifest,
            &[
                (
                    "src/main.rs",
                    &format!("scenebake::include_assets!(); {own}"),
                ),
                ("examples/demo.rs", "scenebake::include_assets!();"),
                (
                    "helper/Cargo.toml",
                    "[package]\nname = \"helper\"\n[dependencies]\nscenebake = \"0.1\"",
                ),
                ("helper/src/lib.rs", helpers),
            ],
        )
    };
    assert_eq!(codes(&with("", DOOR)), [Code::LeftOut]);
    assert_eq!(codes(&with(DOOR, OLD_DOOR)), []);
}

const LOCK: &str = r#"package = [
    { name = "game", version = "0.1.0", dependencies = ["doors"] },
    { name = "doors", version = "0.1.0", source = "git+file:///doors#abc", dependencies = ["scenebake", "util"] },
    { name = "util", version = "0.1.0", source = "git+file:///doors#abc" },
    { name = "scenebake", version = "0.1.0" }]"#;
const DOORS: &str =
    "[package]\nname = \"doors\"\nversion = \"0.1.0\"\n[dependencies]\nscenebake = \"0.1\"";

#[test]
fn a_dependency_is_found_where_cargos_configuration_puts_it() {
    let with = |config, files: &[_]| {
        game(
            "[dependencies]\ndoors.git = \"file:///doors\"",
            &[
                &[
                    ("src/main.rs", ""),
                    ("Cargo.lock", LOCK),
                    (".cargo/config.toml", config),
                ],
                files,
            ]
            .concat(),
        )
    };
    let with_sibling = format!("{DOORS}\nutil.path = \"../in-its-repository\"");
    let vendored = [
        ("vendor/doors/Cargo.toml", &*with_sibling),
        ("vendor/doors/.cargo-checksum.json", "{}"),
        ("vendor/doors/src/lib.rs", DOOR),
    ];
    assert_eq!(
        codes(&with("source.all.directory = \"vendor\"", &vendored)),
        []
    );
    assert_eq!(
        codes(&with(
            "paths = [\"mine\"]",
            &[
                ("mine/doors/Cargo.toml", DOORS),
                ("mine/doors/src/lib.rs", DOOR)
            ]
        )),
        []
    );
}

#[test]
fn an_associated_constant_gives_a_length() {
    let rust = "mod sizes { pub struct Grid; impl Grid { const SIDE: usize = 1; pub const N: usize = Self::SIDE + 1; const fn f() {} } }
    impl Door { const N: usize = 3; }
    #[derive(scenebake::SceneComponent)] pub struct Door { width: f32, cells: Option<[u8; sizes::Grid::N]>, own: Option<[u8; Self::N]> }";
    let project = game("", &[("src/lib.rs", rust)]);
    project.write(
        "assets/it",
        "Prefab(root: (components: [Door(width: 1, cells: [1, 2], own: [1, 2, 3])]))",
    );
    assert_eq!(codes(&project), []);
    project.write(
        "assets/it",
        "Prefab(root: (components: [Door(width: 1, cells: [1, 2, 3])]))",
    );
    assert_eq!(codes(&project), [Code::WrongType]);
}
