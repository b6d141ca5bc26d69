//! glTF documents: those that `tests/blender/export.py` made with Blender, and small ones written
//! here.

use scenebake::GltfMesh;
use scenebake::glam::{Quat, Vec3};
use scenebake_analysis::{self as tools, Session, Subject};
use scenebake_compiler::{Code, Diagnostic};
use scenebake_tests::components::*;
use scenebake_tests::untrusted::{GLTF_SAMPLE, source};
use scenebake_tests::{Project, at, dumped, outline, world_of};

fn exported(folder: &str) -> Project {
    let project = Project::new(&[]);
    let folder = format!("{}/blender/{folder}", env!("CARGO_MANIFEST_DIR"));
    for file in std::fs::read_dir(folder).unwrap() {
        let file = file.unwrap();
        std::fs::copy(file.path(), project.root().join(file.file_name())).unwrap();
    }
    project
}

fn with_nodes(top: &str, nodes: &str) -> Project {
    let text = format!(
        r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [{top}]}}], "nodes": [{nodes}]}}"#
    );
    Project::new(&[("main.prefab.gltf", &text)])
}

#[test]
fn a_level_from_blender_places_prefabs_and_binds_references() {
    let mut world = world_of(&exported("good").pack());
    world.spawn("village").unwrap();
    assert_eq!(
        outline(&world),
        "hut(door lever) hut.001(door lever) sign tree(trunk(crown)) tree.001(trunk(crown)) shed(door lever)"
    );
    let at = |path| at(&world, path);
    let inn = at("G:inn");
    let turned = world.transform(at("hut.001")).unwrap();
    // Blender's z is glTF's y.
    assert_eq!(
        world.transform(inn).unwrap().position,
        Vec3::new(1.0, 3.0, -2.0)
    );
    assert!(
        turned
            .rotation
            .abs_diff_eq(Quat::from_rotation_y(90f32.to_radians()), 1e-6)
    );
    assert!(turned.scale == Vec3::splat(2.0));
    assert_eq!(
        [inn, at("shed")].map(|hut| world.get::<Light>(hut).unwrap().intensity),
        [5.0, 1.0]
    );
    assert_eq!(world.tag(at("hut.001/door")), Some("locked"));
    assert!(!world.is_active_in_world(at("hut.001")));
    for (holder, target) in [
        ("shed/lever", "shed/door"),
        ("tree.001/trunk", "tree.001/crown"),
        ("sign", "hut.001"),
    ] {
        assert_eq!(world.get::<To>(at(holder)).unwrap().0, at(target));
    }
    assert_eq!(
        world.get::<Many>(at("sign")).unwrap().0,
        [at("tree/crown"), at("tree.001/crown")]
    );
}

#[test]
fn a_node_with_a_mesh_names_it_in_its_file() {
    let mut world = world_of(&exported("good").pack());
    world.spawn("village").unwrap();
    let at = |path| at(&world, path);
    let mesh = |path| {
        world
            .get::<GltfMesh>(at(path))
            .map(|mesh| (mesh.file.as_str(), mesh.index, mesh.name.as_str()))
    };
    assert_eq!(
        [mesh("shed/door"), mesh("tree/trunk"), mesh("sign")],
        [
            Some(("hut.prefab.gltf", 0, "Door")),
            Some(("village.scene.glb", 1, "Trunk")),
            None
        ]
    );
}

#[test]
fn ron_patches_it_and_every_world_holds_it() {
    let project = exported("good");
    let patch = r#"Patch(at: "door", name: "gate", components: [GltfMesh(name: "Gate")])"#;
    project.write(
        "main",
        &format!(r#"Prefab(root: Object(prefab: "hut", overrides: [{patch}]))"#),
    );
    let pack = project.pack();
    let mut bevy = bevy_ecs::world::World::new();
    let world = world_of(&pack);
    assert_eq!(
        world
            .get::<GltfMesh>(world.get::<To>(at(&world, "lever")).unwrap().0)
            .unwrap()
            .name,
        "Gate"
    );
    dumped::spawn_and_compare(
        &mut scenebake_bevy::WorldScenes::scenes_mut(&mut bevy),
        &pack,
        "main",
    )
    .unwrap();
    assert_eq!(bevy.query::<&GltfMesh>().iter(&bevy).count(), 2);
    dumped::spawn_and_compare(
        &mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()),
        &pack,
        "main",
    )
    .unwrap();
}

#[test]
fn a_diagnostic_names_the_node_and_the_property() {
    let found = exported("bad").diagnostics();
    let place = |diagnostic: &Diagnostic| {
        let location = diagnostic.location.as_ref().unwrap().to_string();
        let (_file, within) = location.split_once(", ").unwrap();
        within.to_owned()
    };
    assert_eq!(
        found
            .iter()
            .map(|diagnostic| (diagnostic.code, place(diagnostic)))
            .collect::<Vec<_>>(),
        [
            (Code::StrayProperty, "node `lamp`:1:1".to_owned()),
            (
                Code::Unresolved,
                "node `lever`, property `components`:2:6".to_owned()
            ),
            (Code::StrayProperty, "node `rock`:1:1".to_owned())
        ]
    );
    assert!(found[1].to_string().contains("did you mean `crate.001`?"));
}

#[test]
fn a_matrix_is_a_transform_and_several_roots_get_one() {
    let nodes = r#"{"name": "a", "matrix": [2,0,0,0, 0,2,0,0, 0,0,2,0, 5,6,7,1]}, {"name": "b \"é\"", "extras": {"position": [1, 2], "layer": 3.0}}"#;
    let world = world_of(&with_nodes("0, 1", nodes).pack());
    let [a, b] = ["a", "b \"é\""].map(|name| world.transform(at(&world, name)).unwrap());
    assert_eq!(world.roots().len(), 1);
    assert_eq!(a.position, Vec3::new(5.0, 6.0, 7.0));
    assert_eq!(a.scale, Vec3::splat(2.0));
    assert_eq!(b.position, Vec3::new(1.0, 2.0, 0.0));
}

#[track_caller]
fn assert_one_diagnostic(project: Project, code: Code, words: &str) {
    let [only] = &project.diagnostics()[..] else {
        panic!("not one for {words}")
    };
    assert_eq!(only.code, code, "{only}");
    assert!(only.to_string().contains(words), "{only}");
}

#[test]
fn a_wrong_file_gets_one_error_that_names_the_cause() {
    for (text, words) in [
        ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("glTF\x02\0\0\0\x01\0\0\0", "length"),
        (r#"{"asset": {"version": "1.0"}}"#, "version is 1.0"),
    ] {
        let project = Project::new(&[("main.prefab.glb", text)]);
        assert_one_diagnostic(project, Code::Gltf, words);
    }
}

#[test]
fn a_wrong_node_gets_one_error_that_names_the_cause() {
    for (node, words) in [
        (
            r#"{"extensions": {"EXT_mesh_gpu_instancing": {}}}"#,
            "GPU instances",
        ),
        (r#"{"name": "a", "children": [0]}"#, "its own ancestor"),
        (r#"{"mesh": 0}"#, "`#0` has a mesh"),
        (
            r#"{"matrix": [1,1,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]}"#,
            "shear",
        ),
    ] {
        assert_one_diagnostic(with_nodes("0", node), Code::Gltf, words);
    }
    assert_one_diagnostic(with_nodes("7", ""), Code::Gltf, "no node 7");

    let unturnable = r#"{"name": "a", "rotation": [0, 0, 0, 0]}"#;
    assert_one_diagnostic(with_nodes("0", unturnable), Code::Transform, "node `a`");

    let numbered = r#"{"name": "d"}, {"children": [2], "extras": {"components": "To(\"d\")"}},
        {"name": "d.001"}"#;
    assert_one_diagnostic(with_nodes("0, 1", numbered), Code::Unresolved, "`d.001`");
}

#[test]
fn a_wrong_property_gets_one_error_that_names_the_cause() {
    for (extras, code, words) in [
        (
            r#"{"params": ""}"#,
            Code::StrayProperty,
            "belongs on the scene",
        ),
        (
            r#"{"components": "Health(hp: 1"}"#,
            Code::Syntax,
            "property `components`:1:1",
        ),
        (
            r#"{"components": "Smoke], name: [1"}"#,
            Code::Syntax,
            "the end of the property",
        ),
        (
            r#"{"components": "Smoke /* open"}"#,
            Code::Syntax,
            "property `components`",
        ),
        (
            r#"{"args": ""}"#,
            Code::Misplaced,
            "node `a`, property `args`",
        ),
    ] {
        let nodes = format!(r#"{{"name": "a", "extras": {extras}}}, {{"name": "b"}}"#);
        assert_one_diagnostic(with_nodes("0, 1", &nodes), code, words);
    }
}

#[test]
fn a_damaged_file_bakes_and_loads_or_is_refused() {
    let sample = GLTF_SAMPLE.as_bytes();
    let mut random = fastrand::Rng::with_seed(3);
    assert!(source::gltf(sample));
    let mut baked = 0;
    for _ in 0..80 {
        let mut damaged = sample.to_vec();
        let place = random.usize(..sample.len());
        damaged[place] = b"019a\"[] "[random.usize(..8)];
        baked += usize::from(source::gltf(&damaged));
    }
    assert!((5..75).contains(&baked), "{baked}");
}

/// What a `.glb` file has after its JSON.
fn buffer(file: &[u8]) -> &[u8] {
    let json_length = u32::from_le_bytes(file[12..16].try_into().unwrap());
    &file[20 + json_length as usize..]
}

#[test]
fn a_rename_rewrites_the_json_and_keeps_the_buffer() {
    let project = exported("good");
    let read = || std::fs::read(project.root().join("village.scene.glb")).unwrap();
    let before = read();
    let steps = [
        (Subject::Name, "village", "hut.001", "mill"),
        (Subject::Label, "hut", "door", "front"),
        (Subject::Key, "village", "tree", "oak"),
    ];
    for (subject, entry, object, new) in steps {
        let renaming = tools::rename_object(
            &mut Session::for_tools(project.config()),
            subject,
            entry,
            object,
            new,
        )
        .unwrap();
        assert!(
            renaming
                .warnings
                .iter()
                .any(|warning| warning.code == Code::RenameEffect
                    && warning.message.contains("next export"))
        );
        renaming.write(project.root(), &false.into()).unwrap();
    }
    tools::rename_file(&mut Session::for_tools(project.config()), "hut", "house")
        .unwrap()
        .write(project.root(), &false.into())
        .unwrap();
    let mut world = world_of(&project.pack());
    world.spawn("village").unwrap();
    assert_eq!(
        world.get::<To>(at(&world, "sign")).unwrap().0,
        at(&world, "mill")
    );
    assert_eq!(world.tag(at(&world, "mill/door")), Some("locked"));
    assert_eq!(at(&world, "G:oak"), at(&world, "tree"));
    assert_eq!(
        world
            .get::<GltfMesh>(at(&world, "shed"))
            .unwrap()
            .file
            .as_str(),
        "house.prefab.gltf"
    );

    assert!(buffer(&before) == buffer(&read()));
    assert!(buffer(&before).len() > 50);
    assert!(read().len() % 4 == 0);
}

#[test]
fn a_node_at_the_origin_puts_its_prefab_there_and_other_scenes_do_not_matter() {
    let level = r#"{"asset": {"version": "2.0"}, "nodes": [{"name": "a", "extras": {"prefab": "box", "remove_components": "Smoke, Light"}}],
        "scenes": [{"nodes": [0], "extras": {"layers": "more/props"}}, {"name": "empty"}], "animations": [{"channels": [{"target": {}}]}]}"#;
    let prefab = "Prefab(root: Object(position: (3, 0), rotation: Euler(0, 9, 0), scale: 2, components: [Smoke, Light()]))";
    let empty = r#"{"asset": {"version": "2.0"}, "scenes": [{}]}"#;
    let world = world_of(
        &Project::new(&[
            ("main.scene.gltf", level),
            ("box", prefab),
            ("more/props.scene.gltf", empty),
        ])
        .pack(),
    );
    assert_eq!(
        world.transform(at(&world, "a")),
        Some(scenebake::Transform::IDENTITY)
    );
    assert_eq!(world.iter::<Smoke>().count(), 0);
    assert!(world.loaded("more/props").is_some());
}

#[test]
fn copies_that_a_property_names_alike_keep_their_guids_when_one_goes() {
    let nodes = ["chest", "chest.001", "chest.002"]
        .map(|name| format!(r#"{{"name": "{name}", "extras": {{"name": "chest"}}}}"#));
    let [all, fewer] = ["0, 1, 2", "1, 2"].map(|top| {
        let project = with_nodes(top, &nodes.join(","));
        let mut session = Session::for_tools(project.config());
        let (outline, _) = tools::outline(&mut session, "main").unwrap();
        let objects = outline.objects;
        Vec::from_iter(objects.into_iter().map(|object| (object.name, object.guid)))
    });
    assert_eq!(&all[2..], &fewer[1..]);
    assert_eq!(all[2].0.as_str(), "chest");
}

#[test]
fn properties_take_every_form_of_an_override() {
    let nodes = r#"{"name": "post", "children": [1], "extras": {"prefab": "tower", "tag": "Const(\"team\")", "position": "Merge(y: 9)",
        "before": "another tool's", "components": "Aim(muzzle: \"\", bullet: With(prefab: \"tower\"))",
        "overrides": "Replace(at: Name(\"roof\"), with: (components: [Smoke]))"}}, {"name": "flag", "extras": {"before": "roof"}}"#;
    let project = with_nodes("0", nodes);
    project.write(
        "tower",
        r#"Prefab(root: (position: (1, 2), children: [(name: "roof")]))"#,
    );
    project.write("team.value.ron", r#""red""#);

    let mut world = world_of(&project.pack());
    let post = at(&world, "post");
    assert_eq!(
        (world.tag(post), world.transform(post).unwrap().position),
        (Some("red"), Vec3::new(1.0, 9.0, 0.0))
    );
    assert!(world.has::<Smoke>(at(&world, "roof")));
    world
        .spawn(world.get::<Aim>(post).unwrap().bullet.unwrap())
        .unwrap();
    assert_eq!(outline(&world), "post(flag roof) (roof)");

    project.write(
        "tower",
        r#"Prefab(params: {"x": 1}, root: (children: [(name: "roof")]))"#,
    );
    let file = project.root().join("main.prefab.gltf");
    std::fs::write(
        &file,
        std::fs::read_to_string(&file)
            .unwrap()
            .replace(r#"\"tower\"))"#, r#"\"tower\", args: {\"y\": 1}))"#),
    )
    .unwrap();
    assert_one_diagnostic(
        project,
        Code::UnknownParameter,
        "node `post`, property `components`",
    );
}
