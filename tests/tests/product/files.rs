//! Files as people save them, the limits, and the manual's documents.

use scenebake_compiler::{Code, Config};
use scenebake_tests::{Project, bake, world_of};

const CLEAN: &str = "Scene(\n    objects: [Object(name: \"Tür\", tag: \"two\nlines\")],\n)\n";

#[test]
fn ordinary_variations_give_the_same_pack() {
    let variations = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace("    ", "\t"),
        format!("{} // end", CLEAN.trim_end()),
        format!("#![enable(implicit_some)]\n{CLEAN}"),
        CLEAN.replace(':', " /* c */ : // d\n"),
    ];
    let clean = bake(&[("größe/main", CLEAN)]);
    for text in variations {
        let project = Project::new(&[
            ("größe/main", &text),
            ("größe/.#main", "junk"),
            ("größe/main.scene.ron~", "junk"),
            (".git/x.scene.ron", "junk"),
        ]);
        #[cfg(unix)]
        std::os::unix::fs::symlink(project.root(), project.root().join("größe/loop")).unwrap();
        assert_eq!(project.pack(), clean, "{text}");
    }
}

#[test]
fn what_cannot_be_read_names_its_cause() {
    let project = Project::new(&[]);
    for (bytes, cause) in [
        (b"\xff\xfeS\0c\0".as_slice(), "UTF-16"),
        (
            b"Scene(objects: [Object(name: \"T\xfcr\")])",
            "legacy code page",
        ),
    ] {
        std::fs::write(project.root().join("main.scene.ron"), bytes).unwrap();
        assert!(project.diagnostics()[0].message.contains(cause));
    }
    let missing = &Config::new(project.root().join("none"))
        .bake()
        .unwrap_err()
        .diagnostics[0];
    assert!(missing.code == Code::Io);
    assert!(missing.message.contains("does not exist"));
}

/// Prefabs of which each places the one before it `times` times.
fn chain(count: usize, times: usize) -> Project {
    let project = Project::new(&[("p0", "Prefab(root: Object())")]);
    for number in 1..count {
        let children = format!("Object(prefab: \"p{}\"),", number - 1).repeat(times);
        let prefab = format!("Prefab(root: Object(children: [{children}]))");
        project.write(&format!("p{number}"), &prefab);
    }
    project
}

#[test]
fn a_refusal_names_its_limit() {
    let value = format!(
        "Prefab(root: Object(components: [Everything(tree: {}Leaf(\"\"){})]))",
        "Boxed(".repeat(300),
        ")".repeat(300)
    );
    let cases = [
        (Project::new(&[("a", &"[".repeat(1_000_000))]), "nesting"),
        (chain(70, 2), "objects"),
        (chain(300, 1), "instance_depth"),
        (Project::new(&[("a", &value)]), "value depth"),
    ];
    for (project, limit) in cases {
        let [only] = &project.diagnostics()[..] else {
            panic!("not one for {limit}")
        };
        assert!(only.code == Code::Limit, "{only}");
        assert!(only.message.contains(&format!("`{limit}` limit")), "{only}");
    }
}

#[test]
fn the_deepest_that_is_allowed_bakes_loads_and_saves_on_a_test_threads_stack() {
    let value = format!(
        "Object(components: [Everything(tree: {}Leaf(\"\"){})])",
        "Boxed(".repeat(253),
        ")".repeat(253)
    );
    let mut world = world_of(&bake(&[(
        "main",
        &format!(
            "Prefab(root: {}{value}{})",
            "Object(children: [".repeat(800),
            "])".repeat(800)
        ),
    )]));
    assert!(world.load(&world.save().unwrap()).unwrap().is_empty());
    assert!(world.len() == 801);
}

/// A file grows as the page goes on, so a block has some of its lines, in order.
#[test]
fn the_tutorial_shows_the_files_of_its_example() {
    let page = include_str!("../../../docs/tutorial.md");
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/tutorial");
    let mut blocks = 0;
    for block in page.split("```").skip(1).step_by(2) {
        let Some((_, file)) = block.split_once("\n// ") else {
            continue;
        };
        let (name, text) = file.trim_start_matches("in ").split_once('\n').unwrap();
        let file = std::fs::read_to_string(format!("{example}/{name}")).unwrap();
        let mut lines = file.lines();
        for line in text.lines() {
            assert!(lines.any(|own| own.trim() == line.trim()), "{name}: {line}");
        }
        blocks += 1;
    }
    assert_eq!(blocks, 8);
}

/// A code block that starts with a comment is the file that the comment names.
fn bake_page(page: &str) -> scenebake::Pack {
    let project = Project::new(&[]);
    for block in page.split("```").skip(1).step_by(2) {
        if let Some((_, file)) = block.split_once('\n')
            && let Some((name, text)) = file
                .strip_prefix("// ")
                .and_then(|file| file.split_once('\n'))
        {
            project.write(name, text);
        }
    }
    let baked = Config::new(project.root().join("assets"))
        .components(project.root().join("src/components.rs"))
        .deny_warnings(true)
        .bake()
        .unwrap();
    scenebake::Pack::from_bytes(baked.pack).unwrap()
}

fn contents(pack: &scenebake::Pack, entry: &str) -> Vec<scenebake_core::inspect::Object> {
    scenebake_core::inspect::entry(pack.file(), pack.find(entry).unwrap())
        .unwrap()
        .objects
}

#[test]
fn the_data_page_bakes() {
    let pack = bake_page(include_str!("../../../docs/data.md"));
    let entries: Vec<_> = pack.entries().collect();
    assert_eq!(
        entries,
        [
            "items/gem",
            "items/ruby",
            "moon",
            "spells/fire",
            "spells/inferno"
        ]
    );
}

#[test]
fn the_composition_page_bakes() {
    let pack = bake_page(include_str!("../../../docs/composition.md"));
    let lord = contents(&pack, "fire_lord");
    let components = format!("{:?}", lord[0].components);
    for value in ["Int(500)", "Int(1)", "axe", "crown", "Int(9)"] {
        assert!(components.contains(value), "{value} in {components}");
    }
    assert_eq!((lord[0].transform.scale.x, &*lord[1].name), (2.0, "flame"));
    assert_eq!(
        [contents(&pack, "jail").len(), contents(&pack, "farm").len()],
        [5, 100]
    );
}

#[test]
fn the_language_page_bakes() {
    let pack = bake_page(include_str!("../../../docs/language.md"));
    assert_eq!(
        contents(&pack, "vault")[1].transform.position.to_array(),
        [2.0, 4.0, 1.0]
    );
    let keep = scenebake_core::inspect::entry(pack.file(), pack.find("keep").unwrap()).unwrap();
    let (_, loot) = &keep.objects[0].components[3];
    let items = format!("{:?}", loot.field("items").unwrap());
    assert!(
        items.contains("Key") && items.contains("Int(50)") && !items.contains("Gem"),
        "{items}"
    );
    assert_eq!(
        keep.objects[1].transform.position.to_array(),
        [0.0, 7.0, 1.0]
    );
}

#[test]
fn a_carriage_return_alone_ends_a_comment() {
    let pack = |end: &str| {
        Project::new(&[(
            "it.prefab.ron",
            &format!("// A door.{end}Prefab(root: (name: \"door\")){end}"),
        )])
        .config()
        .bake()
        .unwrap()
        .pack
    };
    assert_eq!(pack("\r"), pack("\n"));
}
