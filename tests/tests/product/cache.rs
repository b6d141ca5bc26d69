//! The same sources give the same bytes: with and without the cache, in any folder, on any number
//! of threads.

use std::path::Path;

use fastrand::Rng;
use scenebake::Pack;
use scenebake_compiler::{Baked, Code, Config, Diagnostic};
use scenebake_tests::Project;

fn object(random: &mut Rng, number: usize) -> String {
    match random.u8(..8) {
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
    }
}

/// The first five are prefabs, and each places only those before it. The others are scenes.
fn document(random: &mut Rng, number: usize) -> String {
    let objects: String = (0..3).map(|_| object(random, number)).collect();
    match number {
        0..5 => format!(
            "Prefab(params: {{\"hp\": 1}}, root: Object(components: [Health(hp: Param(\"hp\"))], children: [{objects}]))"
        ),
        5 => format!("Scene(objects: [{objects}])"),
        _ => format!("Scene(layers: [\"p5\"], objects: [{objects}])"),
    }
}

/// Flips a bit in about one of 256 bytes.
fn damage(random: &mut Rng, file: &Path) {
    let mut bytes = std::fs::read(file).unwrap_or_default();
    for byte in &mut bytes {
        *byte ^= u8::from(random.u8(..) == 0);
    }
    std::fs::write(file, bytes).unwrap();
}

fn outcome(config: Config) -> Result<Baked, Vec<Diagnostic>> {
    let baked = config.generate_code(true).bake();
    baked.map_err(|error| error.diagnostics)
}

#[test]
fn a_cached_bake_equals_a_clean_one_after_random_edits() {
    let random = &mut Rng::with_seed(1);
    let project = Project::new(&[("a.png", "")]);
    let elsewhere = Project::new(&[]);
    let cache = elsewhere.root().join("cache");
    let mut paths = Vec::new();
    for number in 0..7 {
        paths.push(project.write(&format!("p{number}"), &document(random, number)));
    }
    paths.push(project.root().join("a.png"));

    let mut reused = 0;
    let mut failures = 0;
    for turn in 0..120 {
        let path = &paths[random.usize(..8)];
        let number = random.usize(..7);
        let kept = std::fs::read(path).unwrap();
        match random.u8(..8) {
            0 => std::fs::remove_file(path).unwrap(),
            1 => damage(random, &cache),
            _ => {
                project.write(&format!("p{number}"), &document(random, number));
            }
        }
        let cached = outcome(project.config().cache(&cache).jobs(3));
        let clean = outcome(project.config().jobs(1));
        match (cached, clean) {
            (Ok(cached), Ok(clean)) => {
                reused += cached.reused;
                assert!(cached.pack == clean.pack, "turn {turn}");
                assert_eq!(cached.code, clean.code, "turn {turn}");
                assert_eq!(cached.warnings, clean.warnings, "turn {turn}");
                assert_eq!(cached.inputs, clean.inputs, "turn {turn}");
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
    assert!(reused > 200, "{reused}");
    assert!(failures > 3, "{failures}");

    for path in &paths {
        std::fs::copy(path, elsewhere.root().join(path.file_name().unwrap())).unwrap();
    }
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
    assert_eq!(errors[0].code, Code::UnknownAsset);
    assert_eq!(
        project
            .config()
            .only("none*")
            .bake()
            .unwrap_err()
            .diagnostics[0]
            .code,
        Code::Settings
    );
}
