//! Placing glTF files that are no documents. `tests/bevy` tests how they are drawn.

use scenebake::{GltfMesh, Pack};
use scenebake_analysis::{Session, pin};
use scenebake_compiler::{Code, Engine};
use scenebake_tests::{Project, at, outline, world_of};

const FOX: &str = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "meshes": [{}], "buffers": [{"uri": "fox%20data.bin"}],
"nodes": [{"name": "hip", "translation": [0, 1, 0], "children": [1, 2], "extras": {"prefab": "nothing", "componets": "?"}},
    {"name": "head"}, {"mesh": 0}]}"#;

fn placing(object: &str) -> Project {
    let scene = format!("Scene(objects: [\n{object}])");
    Project::new(&[
        ("main", &scene),
        ("zoo/Fox.gltf", FOX),
        ("zoo/broken.glb", "glTF?"),
    ])
}

#[test]
fn a_models_nodes_are_members_under_a_root_of_its_own() {
    let project = placing(
        r#"(name: "fox", prefab: "zoo/Fox.gltf", position: (5, 0), components: [Aim(muzzle: "head/hat")],
            overrides: [Patch(at: "head", children: [(name: "hat")])])"#,
    );
    assert!(project.diagnostics().is_empty());
    let world = world_of(&project.pack());
    assert_eq!(outline(&world), "fox(hip(head(hat) GltfNode2))");
    let hat = world.world_transform(at(&world, "hat")).unwrap();
    assert_eq!(hat.position.to_array(), [5.0, 1.0, 0.0]);
    let mesh = world.get::<GltfMesh>(at(&world, "GltfNode2")).unwrap();
    assert_eq!(mesh.file.as_str(), "zoo/Fox.gltf");
}

#[test]
fn only_a_model_that_is_placed_or_named_as_a_prefab_is_baked() {
    let entries = |object| {
        let project = placing(object);
        let source = project.write(
            "skin.rs",
            "#[derive(SceneComponent)] struct Skin(AssetPath);",
        );
        let baked = project.config().components(source).bake().unwrap();
        let pack = Pack::from_bytes(baked.pack).unwrap();
        pack.entries().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        entries(r#"(tag: "zoo/Fox.gltf", components: [Skin("zoo/broken.glb")])"#),
        "main"
    );
    assert_eq!(
        entries(r#"(components: [Aim(muzzle: "", bullet: "zoo/Fox.gltf")])"#),
        "main zoo/Fox.gltf"
    );
}

#[test]
fn mistakes_are_errors_of_the_bake() {
    for (object, file, text) in [
        (
            r#"(prefab: "zoo/Fox.gltf", overrides: [Remove(at: "haed")])"#,
            "main.scene.ron:2",
            "`head`",
        ),
        (
            r#"(prefab: "zoo/Fox")"#,
            "main.scene.ron:2",
            "`zoo/Fox.gltf`",
        ),
        (
            r#"(prefab: "zoo/Fox.gltf#Mesh0")"#,
            "main.scene.ron:2",
            "a label places a scene or a node",
        ),
        (
            r#"(prefab: "zoo/fox.gltf")"#,
            "main.scene.ron:2",
            "`zoo/Fox.gltf`",
        ),
        (
            r#"(prefab: "zoo/broken.glb")"#,
            "broken.glb",
            "no glTF 2 file",
        ),
        (
            r#"(components: [Aim(muzzle: "", bullet: "zoo/broken.glb")])"#,
            "broken.glb",
            "no glTF 2 file",
        ),
    ] {
        let diagnostics = placing(object).diagnostics();
        let [only] = &diagnostics[..] else {
            panic!("{object}: {diagnostics:?}");
        };
        let shown = only.to_string();
        assert!(shown.contains(file) && shown.contains(text), "{shown}");
    }
}

#[test]
fn a_session_follows_a_model_and_the_files_that_bevy_will_need_for_it() {
    let project = placing(r#"(prefab: "zoo/Fox.gltf", overrides: [Remove(at: "head")])"#);
    let mut session = Session::new(project.config().engine(Engine::Bevy));
    let error = session.bake().unwrap_err();
    assert_eq!(error.diagnostics[0].code, Code::MissingFile);
    assert!(error.diagnostics[0].message.contains("`fox data.bin`"));

    let buffer = project.write("zoo/fox data.bin", "");
    assert!(session.bake().unwrap().inputs.contains(&buffer));
    project.write("zoo/Fox.gltf", &FOX.replace("head", "skull"));
    assert!(
        session
            .bake()
            .unwrap_err()
            .to_string()
            .contains("main.scene.ron:2")
    );
}

#[test]
fn pinning_a_project_leaves_its_models_alone() {
    let project = placing(r#"(prefab: "zoo/Fox.gltf")"#);
    let mut session = Session::for_tools(project.config());
    assert_eq!(pin(&mut session, &[]).unwrap().edits.len(), 1);
    let refusal = pin(&mut session, &["zoo/Fox.gltf".to_owned()])
        .err()
        .unwrap();
    assert!(refusal.to_string().contains("a model is not changed"));
}
