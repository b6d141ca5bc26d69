//! How the compiler finds types in Rust source.

use scenebake::Pack;
use scenebake_compiler::{Code, Config};
use scenebake_tests::components::Health;
use scenebake_tests::{Project, world_of};

#[test]
fn names_resolve_through_modules_imports_aliases_and_other_packages() {
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\n[workspace.dependencies]\nparts = { path = \"parts\" }"),
        ("parts/Cargo.toml", "[package]\nname = \"parts\"\n[dependencies]\nscenebake = \"0.1\""),
        ("parts/src/lib.rs", "mod hidden { #[derive(scenebake::SceneValue)] pub enum Kind { A } } pub use hidden::*;"),
        ("game/Cargo.toml", "[package]\nname = \"game\"\n[package.metadata.scenebake]\nassets = \"data\"\n[dependencies]\nparts.workspace = true"),
        ("game/src/main.rs", "fn main() { let _ = ('}', \"mod no;\", r#\"{\"#); oops }\n#[path = \"x/y.rs\"] mod far; mod a { pub mod b; }\n#[cfg(test)] mod tests { #[derive(SceneComponent)] struct Gun; }"),
        ("game/src/x/y.rs", "pub(crate) type Ammo<T> = Vec<T>; #[derive(scenebake::SceneValue)] pub(crate) struct Size(u8);"),
        ("game/src/a/b.rs", "use scenebake::SceneComponent as Baked; use crate::far::{self, Ammo as Belt}; use bevy::prelude::*;
            #[derive(Baked)] struct Gun { belt: Belt<super::super::far::Size>, kind: parts::Kind }\n#[derive(SceneComponent)] struct Gun2;"),
        ("game/data/gun", r#"Prefab(params: {"belt": [1], "kind": A}, root: Object(components: [Gun(belt: Param("belt"), kind: Param("kind"))]))"#),
    ]);
    let config = Config::for_package(project.root().join("game"))
        .unwrap()
        .generate_code(true);
    let code = config.bake().unwrap().code.unwrap();
    assert!(
        code.contains("value: ::std::vec::Vec<crate::far::Size>"),
        "{code}"
    );
    assert!(code.contains("value: ::parts::Kind"), "{code}");
    project.write(
        "game/data/bevys",
        "Prefab(root: Object(components: [Gun2]))",
    );
    assert_eq!(
        config.bake().unwrap_err().diagnostics[0].code,
        Code::UnknownComponent
    );
    project.write(
        "game/Cargo.toml",
        "[package]\nname = \"game\"\n[package.metadata.scenebake]\nasets = \"data\"",
    );
    let Err(error) = Config::for_package(project.root().join("game")) else {
        panic!("a misspelt setting was accepted")
    };
    assert_eq!(error.diagnostics[0].code, Code::Settings);
    assert_eq!(error.diagnostics[0].location.as_ref().unwrap().line, 4);
}

#[test]
fn the_schema_file_covers_what_scanning_cannot_see() {
    let scene = r#"Scene(objects: [Object(components: [Health(hp: 3), Everything(tree: Boxed(Leaf("")), pair: (low: 1, high: 2))])])"#;
    let project = Project::new(&[
        ("main", scene),
        (
            "lib.rs",
            "#[cfg(feature = \"x\")] #[derive(SceneComponent)] struct Health; make!(Everything);",
        ),
    ]);
    let config = Config::new(project.root()).components(project.root().join("lib.rs"));
    let schema = project.root().join("schema.ron");
    let errors = config.bake().unwrap_err().diagnostics;
    assert!(errors.len() == 2, "{errors:?}");
    assert!(
        errors
            .iter()
            .all(|error| error.hints[0].contains("SCENEBAKE_EXPORT=1")),
        "{errors:?}"
    );
    scenebake::export_schema(&schema).unwrap();
    let pack = Pack::from_bytes(config.schema(schema).bake().unwrap().pack).unwrap();
    assert_eq!(world_of(&pack).iter::<Health>().next().unwrap().1.hp, 3);
    assert_eq!(&pack, &project.pack());
}

#[test]
fn a_wrong_setting_is_an_error_at_its_place() {
    for (setting, column, words) in [
        ("asets = \"data\"", 1, "did you mean `assets`?"),
        ("assets = 1", 10, "a string"),
        ("embed = \"no\"", 9, "`true` or `false`"),
        ("engine = \"Bevy\"", 10, "`\"bevy\"` or `\"hecs\"`"),
        ("crates = \"parts\"", 10, "a list"),
        ("allow = [1]", 10, "a string"),
        ("deny = [\"all\", \"SB9\"]", 16, "no warning"),
        ("components = [\"a.rs\", { path = \"b.rs\" }]", 23, "module"),
        ("limits = { objects = -1 }", 22, "not negative"),
        ("limits = { things = 1 }", 12, "no limit named `things`"),
        ("name = ", 8, ""),
    ] {
        let manifest =
            format!("[package]\nname = \"game\"\n[package.metadata.scenebake]\n{setting}\n");
        let project = Project::new(&[("Cargo.toml", &manifest)]);
        let Err(error) = Config::for_package(project.root()) else {
            panic!("{setting} was accepted")
        };
        let fault = &error.diagnostics[0];
        let place = fault.location.as_ref().unwrap();
        assert_eq!(
            (fault.code, place.line, place.column),
            (Code::Settings, 4, column),
            "{fault}"
        );
        assert!(fault.message.contains(words), "{fault}");
    }
}

#[test]
fn a_damaged_schema_file_is_an_error_at_its_line() {
    let whole = "Schema(version: 3, types: [\n(path: \"a::A\", name: \"A\", component: true, body: Struct(Tuple([\n(name: \"0\", type: Array(Signed(8), 2))])))])";
    for (old, new, line) in [
        ("version: 3", "version: 99, news: 1", 1),
        ("component: true", "component: 1", 2),
        ("component: true,", "", 2),
        ("Struct", "Union", 2),
        ("Signed(8)", "Signed(800)", 3),
        ("Signed(8), 2", "Signed(8)", 3),
        ("type:", "tipe:", 3),
        ("Array(Signed(8), 2)", "Map(Bool: F32)", 3),
        ("name: \"0\",", "<<<<<<< HEAD", 3),
    ] {
        let project = Project::new(&[("main", "Scene(objects: [(components: [A((1, 2))])])")]);
        let config = Config::new(project.root()).schema(project.write("types.schema", whole));
        config.bake().unwrap();
        project.write("types.schema", &whole.replace(old, new));
        let error = config.bake().unwrap_err();
        let fault = error
            .diagnostics
            .iter()
            .find(|fault| fault.code == Code::Settings)
            .unwrap();
        assert_eq!(fault.location.as_ref().unwrap().line, line, "{fault}");
    }
}
