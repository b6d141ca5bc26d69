//! After any rename that is accepted, every reference has the target that it had.

use fastrand::Rng;
use scenebake::World;
use scenebake::internal::inspect;
use scenebake_analysis::{self as tools, Session, Subject};
use scenebake_compiler::Code;
use scenebake_tests::Project;
use scenebake_tests::components::Maybe;

/// Few words, used for names, keys and labels alike, so that they collide.
const WORDS: [&str; 4] = ["a", "b", "c", "d"];

fn word(random: &mut Rng) -> &'static str {
    WORDS[random.usize(..WORDS.len())]
}

fn component(random: &mut Rng) -> String {
    let (a, b) = (word(random), word(random));
    match random.u8(..12) {
        0 if a == b => format!("Many(All({a:?}))"),
        1 if a == b => format!("Many(Every({a:?}))"),
        2 => format!("Maybe(Name({a:?}))"),
        3 => format!("Maybe(Nearest({a:?}))"),
        4 => format!("Maybe(Id({a:?}))"),
        5 => format!("Maybe(Id(\"{a}/{b}\"))"),
        6 => format!("Maybe(\"G:{a}\")"),
        7 => format!("Maybe(\"G:{a}/{b}\")"),
        8 => format!("Maybe(\"P:{a}/{b}\")"),
        9 => format!("Maybe(\"../{a}\")"),
        10 => format!("Maybe(\"{a}/{b}\")"),
        _ => format!("Maybe({a:?})"),
    }
}

/// Each optional part is on a line of its own, which starts with `/**/`.
fn object(random: &mut Rng, depth: u8, prefabs: usize) -> String {
    let mut text = "Object( // an object\n".to_owned();
    for (field, chance) in [("name", 8), ("id", 4), ("key", 2)] {
        text.extend(
            (random.u8(..10) < chance).then(|| format!("/**/ {field}: {:?},\n", word(random))),
        );
    }
    if prefabs > 0 && random.u8(..3) == 0 {
        text += &format!("prefab: \"p{}\", overrides: [\n", random.usize(..prefabs));
        text += &format!(
            "/**/ Patch(at: {:?}, name: {:?}),\n",
            word(random),
            word(random)
        );
        text += &format!(
            "/**/ Patch(at: Id({:?}), components: [{}]),\n],\n",
            word(random),
            component(random)
        );
    }
    text += &format!(
        "components: [\n{}],\n",
        (0..3)
            .map(|_| format!("/**/ {},\n", component(random)))
            .collect::<String>()
    );
    let children = (0..if depth == 0 { 0 } else { random.usize(1..3) })
        .map(|_| object(random, depth - 1, prefabs));
    text + "children: [" + &children.collect::<String>() + "]),\n"
}

/// Random documents, less the lines that the compiler objects to. `None` if it objects to others.
fn project(random: &mut Rng) -> Option<Project> {
    let prefab = |(name, number)| (name, format!("Prefab(root: {})", object(random, 2, number)));
    let mut files: Vec<_> = [("p0", 0), ("p1", 1)].map(prefab).into();
    files.push((
        "main",
        format!(
            "Scene(objects: [{}{}])",
            object(random, 2, 2),
            object(random, 1, 2)
        ),
    ));
    let project = Project::new(&[]);
    loop {
        let paths: Vec<_> = files
            .iter()
            .map(|(name, text)| project.write(name, text))
            .collect();
        let Err(error) = project.config().jobs(1).bake() else {
            return Some(project);
        };
        let errors = error.diagnostics.iter().filter(|it| !it.code.is_warning());
        let places: Vec<_> = errors
            .flat_map(|it| {
                it.location
                    .iter()
                    .chain(it.notes.iter().map(|note| &note.location))
            })
            .collect();
        let before = files.clone();
        for ((_, text), path) in files.iter_mut().zip(&paths) {
            let is_wrong = |number: u32, line: &str| {
                line.starts_with("/**/")
                    && places
                        .iter()
                        .any(|it| it.line == number && *path == *it.file)
            };
            *text = (1..)
                .zip(text.split_inclusive('\n'))
                .filter(|&(number, line)| !is_wrong(number, line))
                .map(|it| it.1)
                .collect();
        }
        if files == before {
            return None;
        }
    }
}

/// What the scene's references are in the game, and the bound ones of each prefab, by the objects' numbers.
fn targets(project: &Project) -> Vec<String> {
    let (pack, mut world) = (project.pack(), World::new());
    world
        .add_pack(&pack)
        .and_then(|()| world.spawn("main"))
        .unwrap();
    let objects = world.objects();
    let number = |object| objects.iter().position(|it| Some(*it) == object);
    let live = world
        .iter::<Maybe>()
        .map(|(holder, it)| format!("{:?}", (number(Some(holder)), number(it.0))));
    let entries = pack.entries().flat_map(|name| {
        inspect::entry(&pack, pack.find(name).unwrap())
            .unwrap()
            .objects
    });
    let baked = entries
        .flat_map(|object| object.components)
        .map(|it| format!("{it:?}"));
    live.chain(baked.map(|it| {
        if it.contains("\"late\"") {
            "late".to_owned()
        } else {
            it
        }
    }))
    .collect()
}

#[test]
fn an_accepted_rename_keeps_every_target_and_a_fresh_name_is_mostly_accepted() {
    let (mut random, mut counts) = (Rng::with_seed(11), [[0; 2]; 2]);
    let (mut projects, mut rewritten) = (0, 0);
    while projects < 12 {
        let Some(project) = project(&mut random) else {
            continue;
        };
        let (before, config) = (targets(&project), project.config().jobs(1));
        projects += 1;
        for round in 0..14 {
            let (entry, subject) = (
                ["main", "p0", "p1"][random.usize(..3)],
                [Subject::Name, Subject::Name, Subject::Key, Subject::Label][round % 4],
            );
            let object = random.usize(
                ..tools::outline(&mut Session::for_tools(config.clone()), entry)
                    .unwrap()
                    .0
                    .objects
                    .len(),
            );
            let (is_fresh, fresh) = (random.bool(), format!("new \"é\" {round}"));
            let new = if is_fresh { &fresh } else { word(&mut random) };
            let result = tools::rename_object(
                &mut Session::for_tools(config.clone()),
                subject,
                entry,
                &format!("@{object}"),
                new,
            );
            counts[usize::from(is_fresh)][usize::from(result.is_ok())] += 1;
            match result {
                Ok(renaming) => {
                    renaming.write().unwrap();
                    let outline = tools::outline(&mut Session::for_tools(config.clone()), entry)
                        .unwrap()
                        .0;
                    let it = &outline.objects[object];
                    assert!(
                        subject == Subject::Label || [&it.name, &it.key][subject as usize] == new
                    );
                    rewritten += renaming
                        .edits
                        .iter()
                        .map(|it| it.count)
                        .sum::<usize>()
                        .saturating_sub(1);
                    let comments = |text: &String| {
                        text.matches("// an object\n").count() + text.matches("/**/").count()
                    };
                    assert!(
                        renaming
                            .edits
                            .iter()
                            .all(|it| comments(&it.texts[0]) == comments(&it.texts[1]))
                    );
                }
                // A fresh name can only split a list, part what one late text meant, or put a key into several instances.
                Err(error) => {
                    let (first, last) = (&error.diagnostics[0], error.diagnostics.last().unwrap());
                    let is_explained = first.code == Code::DuplicateKey || subject == Subject::Name;
                    assert!(
                        last.code == Code::Rename && (is_explained || !is_fresh),
                        "{error}"
                    );
                }
            }
            assert_eq!(
                targets(&project),
                before,
                "{subject:?} of {entry} @{object} to {new}"
            );
        }
    }
    let [[refused, accepted], [fresh_refused, fresh_accepted]] = counts;
    assert!(
        refused > 10 && accepted > 10 && fresh_accepted > fresh_refused && rewritten > 40,
        "{counts:?}, {rewritten}"
    );
}

const HERO: &str = r#"Scene(objects: [Object(name: "Hero", key: "k"), Object(name: "rock")])"#;

/// Renames an object of `main`, and tells of the result: its changes by file, its warnings about late references, or its refusal.
fn outcome(files: &[(&str, &str)], subject: Subject, object: &str, new: &str) -> String {
    let project = Project::new(files);
    let renaming = match tools::rename_object(
        &mut Session::for_tools(project.config()),
        subject,
        "main",
        object,
        new,
    ) {
        Ok(renaming) => renaming,
        Err(error) => return format!("refused: {}", error.diagnostics[0].code),
    };
    let edits = renaming
        .edits
        .iter()
        .map(|it| format!("{}×{}", it.path.file_prefix().unwrap().display(), it.count));
    let warnings = renaming
        .warnings
        .iter()
        .filter(|it| it.message.starts_with("when the game binds"))
        .map(|_| "unsure".to_owned());
    edits.chain(warnings).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_the_game_binds_is_rewritten_refused_or_warned_of() {
    let shot = |components: &str| format!("Prefab(root: Object(components: [{components}]))");
    let (by_key, by_name) = (&*shot(r#"To("G:k")"#), &*shot(r#"To(Name("Hero"))"#));
    let places = r#"Scene(objects: [Object(key: "k"), Object(prefab: "shot")])"#;
    let names =
        r#"Scene(objects: [Object(key: "k", components: [Aim(muzzle: "", bullet: "shot")])])"#;
    let unfinished = &*shot(r#"Maybe("G:k/sword"), Heals("G:k"), To("G:k/..")"#);
    let (hero, inherits) = (
        r#"Prefab(root: Object(name: "Hero", key: "k"))"#,
        r#"Scene(objects: [Object(prefab: "hero")])"#,
    );
    let cases: [(&[_], _, _, _, _); 8] = [
        (
            &[("main", HERO), ("shot", unfinished)],
            Subject::Key,
            "Hero",
            "j",
            "main×1 shot×3",
        ),
        (
            &[("main", places), ("other", names), ("shot", by_key)],
            Subject::Key,
            "G:k",
            "j",
            "refused: SB0802",
        ),
        (
            &[("main", names), ("other", places), ("shot", by_key)],
            Subject::Key,
            "G:k",
            "j",
            "refused: SB0502",
        ),
        (
            &[("main", places), ("other", HERO), ("shot", by_key)],
            Subject::Key,
            "G:k",
            "j",
            "main×1 shot×1 unsure",
        ),
        (
            &[("main", HERO), ("other", places), ("shot", by_key)],
            Subject::Key,
            "G:k",
            "j",
            "main×1 unsure",
        ),
        (
            &[("main", HERO), ("shot", by_name)],
            Subject::Name,
            "rock",
            "Hero",
            "main×1 unsure",
        ),
        (
            &[("main", inherits), ("hero", hero), ("shot", by_name)],
            Subject::Name,
            "Hero",
            "x",
            "main×1 unsure",
        ),
        (
            &[("main", inherits), ("hero", hero), ("shot", by_key)],
            Subject::Key,
            "Hero",
            "j",
            "hero×1 shot×1",
        ),
    ];
    for (files, subject, object, new, expected) in cases {
        assert_eq!(outcome(files, subject, object, new), expected, "{files:?}");
    }
}

#[test]
fn an_inherited_label_changes_in_the_base_and_a_root_that_is_no_node_cannot() {
    let (base, variant) = (
        r#"Prefab(root: Object(id: "r"))"#,
        r#"Prefab(root: Object(prefab: "base", components: [To(Id("r"))]))"#,
    );
    assert_eq!(
        outcome(
            &[("base", base), ("main", variant)],
            Subject::Label,
            "Id(r)",
            "s"
        ),
        "base×1 main×1"
    );
    let two_roots =
        r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1]}], "nodes": [{}, {}]}"#;
    assert_eq!(
        outcome(&[("main.prefab.gltf", two_roots)], Subject::Name, "@0", "s"),
        "refused: SB0802"
    );
}

#[cfg(unix)]
#[test]
fn a_rename_does_not_break_a_link() {
    let scene = r#"Scene(objects: [Object(prefab: "alias", components: [To("door")])])"#;
    let project = Project::new(&[
        (
            "real",
            r#"Prefab(root: Object(children: [Object(name: "door")]))"#,
        ),
        ("main", scene),
    ]);
    std::os::unix::fs::symlink("real.prefab.ron", project.root().join("alias.prefab.ron")).unwrap();
    let config = project.config();
    let results = [
        tools::rename_object(
            &mut Session::for_tools(config.clone()),
            Subject::Name,
            "real",
            "door",
            "gate",
        ),
        tools::rename_file(&mut Session::for_tools(config.clone()), "real", "moved"),
        tools::rename_file(
            &mut Session::for_tools(config.clone()),
            "alias",
            "deeper/alias",
        ),
    ];
    assert_eq!(
        results.map(|it| it.err().map(|error| error.diagnostics.last().unwrap().code)),
        [Some(Code::Rename); 3]
    );
}
