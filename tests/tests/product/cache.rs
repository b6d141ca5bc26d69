//! The same sources give the same bytes: with and without the cache, in any folder, on any number of threads.

use scenebake::Pack;
use scenebake_compiler::Config;
use scenebake_tests::Project;

fn document(random: &mut fastrand::Rng, number: usize) -> String {
    let mut object = || match random.u8(..8) {
        0..3 if number > 0 => {
            format!(
                "Object(prefab: \"p{}\", args: {{\"hp\": {}}}),",
                random.usize(..number.min(5)),
                random.u8(..)
            )
        }
        3 => format!(
            "Object(components: [Aim(muzzle: \"\", bullet: \"p{}\")]),",
            random.usize(..5)
        ),
        4 => "Object(components: [Sprite(\"a.png\")]),".to_owned(),
        5 => {
            "Object(components: [To(\"x\")], children: [Object(name: \"x\"), Object(name: \"x\")]),"
                .to_owned()
        }
        _ => format!("Object(id: \"l{}\"),", random.u32(..)),
    };
    let objects = [object(), object(), object()].concat();
    match number {
        0..5 => format!(
            "Prefab(params: {{\"hp\": 1}}, root: Object(components: [Health(hp: Param(\"hp\"))], children: [{objects}]))"
        ),
        5 => format!("Scene(objects: [{objects}])"),
        _ => format!("Scene(layers: [\"p5\"], objects: [{objects}])"),
    }
}

#[test]
fn a_cached_bake_equals_a_clean_one_after_random_edits() {
    let (random, project, elsewhere) = (
        &mut fastrand::Rng::with_seed(1),
        Project::new(&[("a.png", "")]),
        Project::new(&[]),
    );
    let cache = elsewhere.root().join("cache");
    let mut paths: Vec<_> = (0..7)
        .map(|number| project.write(&format!("p{number}"), &document(random, number)))
        .collect();
    paths.push(project.root().join("a.png"));
    let outcome = |config: Config| {
        config
            .generate_code(true)
            .bake()
            .map_err(|error| error.diagnostics)
    };
    let (mut reused, mut failures) = (0, 0);
    for turn in 0..120 {
        let (path, number) = (&paths[random.usize(..8)], random.usize(..7));
        let kept = std::fs::read(path).unwrap();
        match random.u8(..8) {
            0 => std::fs::remove_file(path).unwrap(),
            1 => std::fs::write(
                &cache,
                std::fs::read(&cache)
                    .unwrap_or_default()
                    .iter()
                    .map(|byte| byte ^ u8::from(random.u8(..) == 0))
                    .collect::<Vec<_>>(),
            )
            .unwrap(),
            _ => _ = project.write(&format!("p{number}"), &document(random, number)),
        }
        match (
            outcome(project.config().cache(&cache).jobs(3)),
            outcome(project.config().jobs(1)),
        ) {
            (Ok(cached), Ok(clean)) => {
                reused += cached.reused;
                assert!(
                    (cached.pack, cached.code, cached.warnings, cached.inputs)
                        == (clean.pack, clean.code, clean.warnings, clean.inputs),
                    "turn {turn}"
                );
            }
            (cached, clean) => {
                assert_eq!(cached.err(), clean.err(), "turn {turn}");
                failures += 1;
            }
        }
        if !path.exists() {
            std::fs::write(path, kept).unwrap();
        }
    }
    assert!(reused > 200 && failures > 3, "{reused} {failures}");
    paths.iter().for_each(|path| {
        _ = std::fs::copy(path, elsewhere.root().join(path.file_name().unwrap())).unwrap()
    });
    assert_eq!(elsewhere.pack(), project.pack());
}

#[test]
fn only_bakes_what_matches_with_all_that_it_needs() {
    let project = Project::new(&[
        (
            "levels/a",
            r#"Scene(layers: ["b"], objects: [Object(prefab: "gun")])"#,
        ),
        ("levels/deep/c", "Scene()"),
        ("b", "Scene()"),
        (
            "gun",
            r#"Prefab(root: Object(components: [Aim(muzzle: "", bullet: "shot")]))"#,
        ),
        ("shot", "Prefab(root: Object())"),
        ("broken", "Prefab("),
    ]);
    let entries = |glob| {
        Pack::from_bytes(project.config().only(glob).bake().unwrap().pack)
            .unwrap()
            .entries()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        [entries("levels/*"), entries("**/c"), entries("**/?")],
        [
            "b gun levels/a shot",
            "levels/deep/c",
            "b gun levels/a levels/deep/c shot"
        ]
    );
    project.write(
        "by_id",
        r#"Prefab(root: Object(prefab: Id("11111111-1111-1111-1111-111111111111")))"#,
    );
    let errors = project
        .config()
        .only("by_id")
        .bake()
        .unwrap_err()
        .diagnostics;
    assert_eq!(errors[0].code, scenebake_compiler::Code::UnknownAsset);
    assert_eq!(
        project
            .config()
            .only("none*")
            .bake()
            .unwrap_err()
            .diagnostics[0]
            .code,
        scenebake_compiler::Code::Settings
    );
}
