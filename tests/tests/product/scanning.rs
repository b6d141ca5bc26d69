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
