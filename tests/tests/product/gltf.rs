//! glTF documents: those that `tests/blender/export.py` made with Blender, and small ones written here.

use scenebake::GltfMesh;
use scenebake::glam::{Quat, Vec3};
use scenebake_analysis::{self as tools, Session, Subject};
use scenebake_compiler::{Code, Diagnostic};
use scenebake_tests::components::*;
use scenebake_tests::untrusted::{GLTF_SAMPLE, source};
use scenebake_tests::{Project, at, dumped, outline, world_of};

fn exported(folder: &str) -> Project {
    let project = Project::new(&[]);
    for file in std::fs::read_dir(format!("{}/blender/{folder}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
        .flatten()
    {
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
    let (inn, turned) = (at("G:inn"), world.transform(at("hut.001")).unwrap());
    // Blender's z is glTF's y.
    assert_eq!(
        world.transform(inn).unwrap().position,
        Vec3::new(1.0, 3.0, -2.0)
    );
    assert!(
        turned
            .rotation
            .abs_diff_eq(Quat::from_rotation_y(90f32.to_radians()), 1e-6)
            && turned.scale == Vec3::splat(2.0)
    );
    assert_eq!(
        [inn, at("shed")].map(|it| world.get::<Light>(it).unwrap().intensity),
        [5.0, 1.0]
    );
    assert_eq!(
        (
            world.tag(at("hut.001/door")),
            world.is_active_in_world(at("hut.001"))
        ),
        (Some("locked"), false)
    );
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
    let mesh = |path| {
        world
            .get::<GltfMesh>(at(path))
            .map(|it| (it.file.as_str(), it.index, it.name.as_str()))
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
    let (pack, mut bevy) = (project.pack(), bevy_ecs::world::World::new());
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
    let place = |it: &Diagnostic| {
        it.location
            .as_ref()
            .unwrap()
            .to_string()
            .split_once(", ")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(
        found
            .iter()
            .map(|it| (it.code, place(it)))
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
    assert_eq!(
        (world.roots().len(), a.position, a.scale, b.position),
        (
            1,
            Vec3::new(5.0, 6.0, 7.0),
            Vec3::splat(2.0),
            Vec3::new(1.0, 2.0, 0.0)
        )
    );
}

#[test]
fn a_wrong_file_gets_one_error_that_names_the_cause() {
    let file = |text| Project::new(&[("main.prefab.glb", text)]);
    let extras = |extras: &str| {
        with_nodes(
            "0, 1",
            &format!(r#"{{"name": "a", "extras": {extras}}}, {{"name": "b"}}"#),
        )
    };
    let cases = [
        (
            file("version https://git-lfs.github.com/spec/v1"),
            Code::Gltf,
            "git lfs pull",
        ),
        (file("glTF\x02\0\0\0\x01\0\0\0"), Code::Gltf, "length"),
        (
            file(r#"{"asset": {"version": "1.0"}}"#),
            Code::Gltf,
            "version is 1.0",
        ),
        (
            with_nodes("0", r#"{"extensions": {"EXT_mesh_gpu_instancing": {}}}"#),
            Code::Gltf,
            "GPU instances",
        ),
        (
            extras(r#"{"params": ""}"#),
            Code::StrayProperty,
            "belongs on the scene",
        ),
        (
            with_nodes(
                "0, 1",
                r#"{"name": "d"}, {"children": [2], "extras": {"components": "To(\"d\")"}}, {"name": "d.001"}"#,
            ),
            Code::Unresolved,
            "`d.001`",
        ),
        (with_nodes("7", ""), Code::Gltf, "no node 7"),
        (
            with_nodes("0", r#"{"name": "a", "children": [0]}"#),
            Code::Gltf,
            "its own ancestor",
        ),
        (
            with_nodes("0", r#"{"mesh": 0}"#),
            Code::Gltf,
            "`#0` has a mesh",
        ),
        (
            with_nodes("0", r#"{"matrix": [1,1,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]}"#),
            Code::Gltf,
            "shear",
        ),
        (
            with_nodes("0", r#"{"name": "a", "rotation": [0, 0, 0, 0]}"#),
            Code::Transform,
            "node `a`",
        ),
        (
            extras(r#"{"components": "Health(hp: 1"}"#),
            Code::Syntax,
            "property `components`:1:1",
        ),
        (
            extras(r#"{"components": "Smoke], name: [1"}"#),
            Code::Syntax,
            "the end of the property",
        ),
        (
            extras(r#"{"components": "Smoke /* open"}"#),
            Code::Syntax,
            "property `components`",
        ),
        (
            extras(r#"{"args": ""}"#),
            Code::Misplaced,
            "node `a`, property `args`",
        ),
    ];
    for (project, code, words) in cases {
        let [only] = &project.diagnostics()[..] else {
            panic!("not one for {words}")
        };
        assert!(
            only.code == code && only.to_string().contains(words),
            "{only}"
        );
    }
}

#[test]
fn a_damaged_file_bakes_and_loads_or_is_refused() {
    let (sample, mut random) = (GLTF_SAMPLE.as_bytes(), fastrand::Rng::with_seed(3));
    assert!(source::gltf(sample));
    let mut damaged = || {
        let place = random.usize(..sample.len());
        [
            &sample[..place],
            &[b"019a\"[] "[random.usize(..8)]],
            &sample[place + 1..],
        ]
        .concat()
    };
    assert!((5..75).contains(&(0..80).filter(|_| source::gltf(&damaged())).count()));
}

#[test]
fn a_rename_rewrites_the_json_and_keeps_the_buffer() {
    let project = exported("good");
    let (config, read) = (project.config(), || {
        std::fs::read(project.root().join("village.scene.glb")).unwrap()
    });
    let before = read();
    let steps = [
        (Subject::Name, "village", "hut.001", "mill"),
        (Subject::Label, "hut", "door", "front"),
        (Subject::Key, "village", "tree", "oak"),
    ];
    for (subject, entry, object, new) in steps {
        let renaming = tools::rename_object(
            &mut Session::for_tools(config.clone()),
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
                .any(|it| it.code == Code::RenameEffect && it.message.contains("next export"))
        );
        renaming.write().unwrap();
    }
    tools::rename_file(&mut Session::for_tools(config.clone()), "hut", "house")
        .unwrap()
        .write()
        .unwrap();
    let mut world = world_of(&project.pack());
    world.spawn("village").unwrap();
    assert_eq!(
        (
            world.get::<To>(at(&world, "sign")).unwrap().0,
            world.tag(at(&world, "mill/door"))
        ),
        (at(&world, "mill"), Some("locked"))
    );
    assert_eq!(
        (
            at(&world, "G:oak"),
            world
                .get::<GltfMesh>(at(&world, "shed"))
                .unwrap()
                .file
                .as_str()
        ),
        (at(&world, "tree"), "house.prefab.gltf")
    );
    let buffer = |file: &[u8]| {
        file[20 + u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize..].to_vec()
    };
    assert!(
        buffer(&before) == buffer(&read()) && buffer(&before).len() > 50 && read().len() % 4 == 0
    );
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
        (
            world.transform(at(&world, "a")),
            world.iter::<Smoke>().count()
        ),
        (Some(scenebake::Transform::IDENTITY), 0)
    );
    assert!(world.loaded("more/props").is_some());
}

#[test]
fn copies_that_a_property_names_alike_keep_their_guids_when_one_goes() {
    let nodes = ["chest", "chest.001", "chest.002"]
        .map(|name| format!(r#"{{"name": "{name}", "extras": {{"name": "chest"}}}}"#));
    let [all, fewer] = ["0, 1, 2", "1, 2"].map(|top| {
        let objects = tools::outline(
            &mut Session::for_tools(with_nodes(top, &nodes.join(",")).config()),
            "main",
        )
        .unwrap()
        .0
        .objects;
        Vec::from_iter(objects.into_iter().map(|it| (it.name, it.guid)))
    });
    assert_eq!((&all[2..], all[2].0.as_str()), (&fewer[1..], "chest"));
}
