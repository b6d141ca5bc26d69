//! What Blender's own widgets and other add-ons write into glTF files.

use scenebake::glam::Vec3;
use scenebake_compiler::Code;
use scenebake_tests::components::*;
use scenebake_tests::{Project, at, world_of};

const LAMP: &str = r#"Prefab(params: {"power": 1, "target": None, "tag": 5}, root: (components: [
    Light(intensity: Param("power")), Maybe(Param("target")), Health(hp: Param("tag"))]))"#;

/// A scene of top-level nodes, with more members for the file and for its scene.
fn scene(nodes: &[&str], in_file: &str, in_scene: &str) -> Project {
    let tops: Vec<_> = (0..nodes.len()).collect();
    let text = format!(
        r#"{{"asset": {{"version": "2.0"}}, {in_file} "scenes": [{{{in_scene} "nodes": {tops:?}}}], "nodes": [{}]}}"#,
        nodes.join(",")
    );
    Project::new(&[("main.scene.gltf", &text), ("lamp", LAMP)])
}

fn warnings(project: &Project) -> Vec<String> {
    let mut messages = Vec::new();
    for found in project.diagnostics() {
        assert_eq!(found.code, Code::Unread, "{found:?}");
        messages.push(found.message);
    }
    messages
}

#[test]
fn properties_with_dots_are_fields_and_picked_objects_are_references() {
    let project = scene(
        &[
            r#"{"name": "gun", "extras": {"Aim.muzzle": {"name": "hero", "type": "Object"}, "Aim.range": 3,
                "Aim.mode": "Burst", "Aim.mode.Burst.count": 4, "Light.color.g": 0.5, "Smoke": ""}}"#,
            r#"{"name": "hero", "extras": {"name": "knight", "Health.hp": 7.0, "Faction": "Orc"}}"#,
        ],
        "",
        "",
    );
    assert_eq!(warnings(&project), [""; 0]);
    let world = world_of(&project.pack());
    let [gun, hero] = ["gun", "knight"].map(|name| at(&world, name));
    let aim = world.get::<Aim>(gun).unwrap();
    assert_eq!(
        (aim.muzzle, aim.range, &aim.mode),
        (hero, 3.0, &FireMode::Burst { count: 4 })
    );
    assert_eq!(
        world.get::<Light>(gun).unwrap().color,
        Color { r: 0.0, g: 0.5 }
    );
    assert!(world.get::<Smoke>(gun).is_some());
    assert_eq!(world.get::<Health>(hero).unwrap().hp, 7);
    assert_eq!(world.get::<Faction>(hero), Some(&Faction::Orc));
}

#[test]
fn properties_are_arguments_and_ron_wins_over_them() {
    let project = scene(
        &[
            r#"{"name": "a", "extras": {"prefab": "lamp", "power": 2.5, "tag": "lit", "other": 1,
                "target": {"name": "b", "type": "Object"}}}"#,
            r#"{"name": "b", "extras": {"prefab": "lamp", "power": 2.5, "args": "\"power\": 9"}}"#,
            r#"{"name": "c", "extras": {"Health.hp": 1, "components": "Health(hp: 2)"}}"#,
        ],
        "",
        "",
    );
    let world = world_of(&project.pack());
    let [a, b, c] = ["a", "b", "c"].map(|name| at(&world, name));
    assert_eq!(
        [a, b].map(|lamp| world.get::<Light>(lamp).unwrap().intensity),
        [2.5, 9.0]
    );
    assert_eq!(world.get::<Maybe>(a).unwrap().0, Some(b));
    assert_eq!(world.tag(a), Some("lit"));
    assert_eq!([a, c].map(|it| world.get::<Health>(it).unwrap().hp), [5, 2]);
}

#[test]
fn a_misfit_is_an_error_and_only_another_tools_unknown_name_a_warning() {
    for (extras, is_unknown_name) in [
        (r#""Helth.hp": 1"#, true),
        (r#""prefab": "lamp", "reach": 9"#, true),
        (r#""Health.hp": "much""#, false),
        (r#""Health.max": 1"#, false),
        (r#""To": {"name": "gone", "type": "Object"}"#, false),
        (r#""prefab": "lamp", "power": "much""#, false),
    ] {
        let node = format!(r#"{{"name": "a", "extras": {{{extras}}}}}"#);
        let foreign = scene(&[&node], "", "");
        let own = scene(&[&node], "", r#""extras": {"scenebake_add_on": 1},"#);
        let mut refused = vec![&own];
        if is_unknown_name {
            assert_eq!(warnings(&foreign).len(), 1, "{extras}");
            assert_eq!(world_of(&foreign.pack()).len(), 1);
        } else {
            refused.push(&foreign);
        }
        for project in refused {
            let errors = project.config().bake().expect_err(extras).diagnostics;
            assert_eq!(
                errors[0].location.as_ref().unwrap().node.as_deref(),
                Some("a")
            );
        }
    }
}

#[test]
fn components_are_read_as_skein_and_blenvy_write_them() {
    let project = scene(
        &[
            r#"{"name": "a", "mesh": 0, "extensions": {"BEVY_skein": {"components": [
                {"game::Health": {"hp": 1, "max": 2}}, {"game::Smoke": {}}]}}}"#,
            r#"{"name": "b", "extras": {"skein": [{"game::Health": {"hp": 3, "max": 4}}, {"game::Faction": "Orc"}]}}"#,
            r#"{"name": "c", "extras": {"bevy_components": "{\"game::Health\": \"(hp: 5, max: 6)\", \"game::Smoke\": \"()\"}"}}"#,
            r#"{"name": "d", "extras": {"Health": "(hp: 7, max: 8)", "Faction": "Guild(\"ink\")"}}"#,
        ],
        r#""meshes": [{"primitives": [{"attributes": {}, "material": 0}]}],
           "materials": [{"extras": {"skein": [{"game::Faction": {"Guild": "paint"}}]}}],"#,
        "",
    );
    assert_eq!(warnings(&project), [""; 0]);
    let world = world_of(&project.pack());
    let objects = ["a", "b", "c", "d"].map(|name| at(&world, name));
    let health = objects.map(|it| world.get::<Health>(it).map(|it| (it.hp, it.max)).unwrap());
    assert_eq!(health, [(1, 2), (3, 4), (5, 6), (7, 8)]);
    assert_eq!(
        objects.map(|it| world.get::<Smoke>(it).is_some()),
        [true, false, true, false]
    );
    let guild = |name: &str| Faction::Guild(name.to_owned());
    assert_eq!(
        objects.map(|it| world.get::<Faction>(it)),
        [
            Some(&guild("paint")),
            Some(&Faction::Orc),
            None,
            Some(&guild("ink"))
        ]
    );
}

#[test]
fn nothing_that_a_file_means_is_dropped_in_silence() {
    for (in_file, expected) in [
        (
            r#""materials": [{"extras": {"components": "Smoke"}}],"#,
            "materials",
        ),
        (
            r#""animations": [{"channels": [], "samplers": [], "extras": {"Smoke": ""}}],"#,
            "animations",
        ),
        (
            r#""extensionsRequired": ["KHR_node_visibility", "KHR_texture_transform"],"#,
            "`KHR_node_visibility`",
        ),
    ] {
        let found = warnings(&scene(&["{}"], in_file, ""));
        assert!(found.len() == 1 && found[0].contains(expected), "{found:?}");
    }
}

#[test]
fn a_collection_instance_is_where_blender_shows_it() {
    let file = |nodes: &str| {
        format!(
            r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}], "nodes": [{nodes}]}}"#
        )
    };
    let root = r#"{"name": "hut", "translation": [100, 0, 0]}"#;
    let instance = r#"{"name": "placed", "translation": [-93, 0, 0], "children": [1], "extras": {"prefab": "hut", "children": ""}}"#;
    let project = Project::new(&[
        ("hut.prefab.gltf", &file(root)),
        ("main.scene.gltf", &file(&format!("{instance}, {root}"))),
    ]);
    let world = world_of(&project.pack());
    assert_eq!(
        world.transform(at(&world, "placed")).unwrap().position,
        Vec3::X * 7.0
    );
}

#[test]
fn files_are_taken_as_the_specification_says() {
    let json = br#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"children":[1.0]},{"name":"b"}]}"#;
    let mut glb = b"glTF\x02\0\0\0\0\0\0\0".to_vec();
    let mut padded = json.to_vec();
    padded.resize(json.len().next_multiple_of(4), b' ');
    for (kind, data) in [(b"JSON", &padded[..]), (b"XTRA", b"1234")] {
        glb.extend((data.len() as u32).to_le_bytes());
        glb.extend(kind);
        glb.extend(data);
    }
    let length = glb.len() as u32;
    glb[8..12].copy_from_slice(&length.to_le_bytes());
    let project = Project::new(&[]);
    std::fs::write(project.root().join("main.prefab.glb"), glb).unwrap();
    assert_eq!(world_of(&project.pack()).len(), 2);

    let old = r#"{"asset": {"version": "1.0"}, "nodes": {"a": {}}}"#;
    let found = Project::new(&[("main.prefab.gltf", old)]).diagnostics();
    assert!(found[0].message.contains("its version is 1.0"), "{found:?}");
}

#[test]
fn a_flag_that_is_off_and_a_value_that_is_left_over_add_nothing() {
    let project = scene(
        &[
            r#"{"name": "a", "extras": {"Smoke": false, "Everything.tree": "None", "Everything.tree.Fork": []}}"#,
        ],
        "",
        "",
    );
    let world = world_of(&project.pack());
    assert!(world.get::<Smoke>(at(&world, "a")).is_none());
    assert!(
        world
            .get::<AllTypes>(at(&world, "a"))
            .unwrap()
            .tree
            .is_none()
    );
}

#[test]
fn a_null_for_a_number_names_its_node() {
    let errors = scene(&[r#"{"name": "a", "translation": [0, null, 0]}"#], "", "").diagnostics();
    assert!(errors[0].message.contains("the node `a`"), "{errors:?}");
}

#[test]
fn the_components_of_a_placed_model_are_not_dropped_in_silence() {
    let model = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"name": "a", "extras": {"components": "Smoke"}}]}"#;
    let project = Project::new(&[
        ("tree.gltf", model),
        ("main", r#"Scene(objects: [(prefab: "tree.gltf")])"#),
    ]);
    assert_eq!(warnings(&project).len(), 1);
}

#[test]
fn a_flood_of_warnings_hides_no_error() {
    let mut nodes = vec![r#"{"extras": {"Helth.hp": 1}}"#; 21_000];
    nodes.push(r#"{"extras": {"Health.hp": "much"}}"#);
    let found = scene(&nodes, "", "").diagnostics();
    assert!(
        found
            .iter()
            .any(|diagnostic| diagnostic.code == Code::WrongType)
    );
}
