//! After any rename that is accepted, every reference has the target that it had.

use std::path::Path;

use fastrand::Rng;
use scenebake::World;
use scenebake::internal::inspect;
use scenebake_analysis::{self as tools, Outline, Renaming, Session, Subject};
use scenebake_compiler::{Code, Error};
use scenebake_tests::Project;
use scenebake_tests::components::Maybe;

/// Few words, used for names, keys and labels alike, so that they collide.
const WORDS: [&str; 4] = ["a", "b", "c", "d"];

fn word(random: &mut Rng) -> &'static str {
    WORDS[random.usize(..WORDS.len())]
}

fn component(random: &mut Rng) -> String {
    let a = word(random);
    let b = word(random);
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
        if random.u8(..10) < chance {
            text += &format!("/**/ {field}: {:?},\n", word(random));
        }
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
    text += "components: [\n";
    for _ in 0..3 {
        text += &format!("/**/ {},\n", component(random));
    }
    text += "],\nchildren: [";
    let child_count = if depth == 0 { 0 } else { random.usize(1..3) };
    for _ in 0..child_count {
        text += &object(random, depth - 1, prefabs);
    }
    text + "]),\n"
}

/// Random documents, less the lines that the compiler objects to. `None` if it objects to others.
fn project(random: &mut Rng) -> Option<Project> {
    let inner = format!("Prefab(root: {})", object(random, 2, 0));
    let outer = format!("Prefab(root: {})", object(random, 2, 1));
    let objects = [object(random, 2, 2), object(random, 1, 2)].concat();
    let project = Project::new(&[]);
    let paths = [
        project.write("p0", &inner),
        project.write("p1", &outer),
        project.write("main", &format!("Scene(objects: [{objects}])")),
    ];
    while let Err(error) = project.config().jobs(1).bake() {
        let mut has_changed = false;
        for path in &paths {
            has_changed |= remove_blamed_lines(path, &error);
        }
        if !has_changed {
            return None;
        }
    }
    Some(project)
}

/// Takes out the optional lines that an error or its notes point at. Returns whether there were
/// any.
fn remove_blamed_lines(path: &Path, error: &Error) -> bool {
    let mut places = Vec::new();
    for diagnostic in &error.diagnostics {
        if !diagnostic.code.is_warning() {
            places.extend(&diagnostic.location);
            places.extend(diagnostic.notes.iter().map(|note| &note.location));
        }
    }
    places.retain(|place| Path::new(&place.file) == path);

    let text = std::fs::read_to_string(path).unwrap();
    let mut kept = String::new();
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let is_blamed = places.iter().any(|place| place.line == number);
        if !(is_blamed && line.starts_with("/**/")) {
            kept += line;
        }
    }
    std::fs::write(path, &kept).unwrap();
    kept != text
}

/// What the scene's references are in the game, and the bound ones of each prefab, by the objects'
/// numbers.
fn targets(project: &Project) -> Vec<String> {
    let pack = project.pack();
    let mut world = World::new();
    world.add_pack(&pack).unwrap();
    world.spawn("main").unwrap();
    let objects = world.objects();
    let number = |wanted| objects.iter().position(|&object| object == wanted);

    let mut targets = Vec::new();
    for (holder, Maybe(target)) in world.iter() {
        targets.push(format!(
            "{:?} to {:?}",
            number(holder),
            target.and_then(number)
        ));
    }
    for name in pack.entries() {
        let entry = inspect::entry(&pack, pack.find(name).unwrap()).unwrap();
        for component in entry.objects.iter().flat_map(|object| &object.components) {
            // A late reference is stored as its text, which a rename may change.
            let shown = format!("{component:?}");
            let is_late = shown.contains("\"late\"");
            targets.push(if is_late { "late".to_owned() } else { shown });
        }
    }
    targets
}

fn session(project: &Project) -> Session {
    Session::for_tools(project.config().jobs(1))
}

fn outline(project: &Project, entry: &str) -> Outline {
    let (outline, _) = tools::outline(&mut session(project), entry).unwrap();
    outline
}

#[derive(Debug)]
struct Rename {
    subject: Subject,
    entry: &'static str,
    object: usize,
    new: String,
    /// Whether nothing in the project has the new text yet.
    is_fresh: bool,
}

impl Rename {
    fn random(random: &mut Rng, project: &Project, round: usize) -> Self {
        let subject = [Subject::Name, Subject::Name, Subject::Key, Subject::Label][round % 4];
        let entry = ["main", "p0", "p1"][random.usize(..3)];
        let object = random.usize(..outline(project, entry).objects.len());
        let is_fresh = random.bool();
        let new = if is_fresh {
            format!("new \"é\" {round}")
        } else {
            word(random).to_owned()
        };
        Self {
            subject,
            entry,
            object,
            new,
            is_fresh,
        }
    }

    fn plan(&self, project: &Project) -> Result<Renaming, Error> {
        let object = format!("@{}", self.object);
        tools::rename_object(
            &mut session(project),
            self.subject,
            self.entry,
            &object,
            &self.new,
        )
    }

    fn assert_written(&self, project: &Project, renaming: &Renaming) {
        let object = &outline(project, self.entry).objects[self.object];
        if self.subject == Subject::Name {
            assert_eq!(object.name, self.new);
        } else if self.subject == Subject::Key {
            assert_eq!(object.key, self.new);
        }
        let comments =
            |text: &str| text.matches("// an object\n").count() + text.matches("/**/").count();
        for edit in &renaming.edits {
            assert_eq!(comments(&edit.texts[0]), comments(&edit.texts[1]));
        }
    }

    /// A fresh name can only split a list, part what one late text meant, or put a key into several
    /// instances.
    fn assert_refusal_is_explained(&self, error: &Error) {
        assert_eq!(
            error.diagnostics.last().unwrap().code,
            Code::Rename,
            "{error}"
        );
        let is_duplicate_key = error.diagnostics[0].code == Code::DuplicateKey;
        assert!(
            !self.is_fresh || is_duplicate_key || self.subject == Subject::Name,
            "{error}"
        );
    }
}

#[derive(Debug, Default)]
struct Tally {
    accepted: usize,
    refused: usize,
}

#[test]
fn an_accepted_rename_keeps_every_target_and_a_fresh_name_is_mostly_accepted() {
    let mut random = Rng::with_seed(11);
    let mut fresh = Tally::default();
    let mut colliding = Tally::default();
    let mut projects = 0;
    let mut rewritten = 0;
    while projects < 12 {
        let Some(project) = project(&mut random) else {
            continue;
        };
        projects += 1;
        let before = targets(&project);
        for round in 0..14 {
            let rename = Rename::random(&mut random, &project, round);
            let tally = if rename.is_fresh {
                &mut fresh
            } else {
                &mut colliding
            };
            match rename.plan(&project) {
                Ok(renaming) => {
                    tally.accepted += 1;
                    renaming.write(project.root(), &false.into()).unwrap();
                    rename.assert_written(&project, &renaming);
                    // One of the changes is the object's own.
                    let changes: usize = renaming.edits.iter().map(|edit| edit.count).sum();
                    rewritten += changes.saturating_sub(1);
                }
                Err(error) => {
                    tally.refused += 1;
                    rename.assert_refusal_is_explained(&error);
                }
            }
            assert_eq!(targets(&project), before, "{rename:?}");
        }
    }
    assert!(colliding.refused > 10, "{colliding:?}");
    assert!(colliding.accepted > 10, "{colliding:?}");
    assert!(fresh.accepted > fresh.refused, "{fresh:?}");
    assert!(rewritten > 40, "{rewritten}");
}

const HERO: &str = r#"Scene(objects: [Object(name: "Hero", key: "k"), Object(name: "rock")])"#;

/// Renames an object of `main`, and tells of the result: its changes by file, its warnings about
/// late references, or its refusal.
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
    let mut words = Vec::new();
    for edit in &renaming.edits {
        let file = edit.path.file_prefix().unwrap().display();
        words.push(format!("{file}×{}", edit.count));
    }
    for warning in &renaming.warnings {
        if warning.message.starts_with("when the game binds") {
            words.push("unsure".to_owned());
        }
    }
    words.join(" ")
}

#[test]
fn what_the_game_binds_is_rewritten_refused_or_warned_of() {
    let shot = |components: &str| format!("Prefab(root: Object(components: [{components}]))");
    let by_key = &*shot(r#"To("G:k")"#);
    let by_name = &*shot(r#"To(Name("Hero"))"#);
    let places = r#"Scene(objects: [Object(key: "k"), Object(prefab: "shot")])"#;
    let names =
        r#"Scene(objects: [Object(key: "k", components: [Aim(muzzle: "", bullet: "shot")])])"#;
    let unfinished = &*shot(r#"Maybe("G:k/sword"), Heals("G:k"), To("G:k/..")"#);
    let hero = r#"Prefab(root: Object(name: "Hero", key: "k"))"#;
    let inherits = r#"Scene(objects: [Object(prefab: "hero")])"#;

    let files = [("main", HERO), ("shot", unfinished)];
    assert_eq!(outcome(&files, Subject::Key, "Hero", "j"), "main×1 shot×3");

    for (main, other, expected) in [
        (places, names, "refused: SB0802"),
        (names, places, "refused: SB0502"),
        (places, HERO, "main×1 shot×1 unsure"),
        (HERO, places, "main×1 unsure"),
    ] {
        let files = [("main", main), ("other", other), ("shot", by_key)];
        assert_eq!(
            outcome(&files, Subject::Key, "G:k", "j"),
            expected,
            "{files:?}"
        );
    }

    let files = [("main", HERO), ("shot", by_name)];
    assert_eq!(
        outcome(&files, Subject::Name, "rock", "Hero"),
        "main×1 unsure"
    );
    let files = [("main", inherits), ("hero", hero), ("shot", by_name)];
    assert_eq!(outcome(&files, Subject::Name, "Hero", "x"), "main×1 unsure");
    let files = [("main", inherits), ("hero", hero), ("shot", by_key)];
    assert_eq!(outcome(&files, Subject::Key, "Hero", "j"), "hero×1 shot×1");
}

#[test]
fn an_inherited_label_changes_in_the_base_and_a_root_that_is_no_node_cannot() {
    let base = r#"Prefab(root: Object(id: "r"))"#;
    let variant = r#"Prefab(root: Object(prefab: "base", components: [To(Id("r"))]))"#;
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
    let results = [
        tools::rename_object(
            &mut session(&project),
            Subject::Name,
            "real",
            "door",
            "gate",
        ),
        tools::rename_file(&mut session(&project), "real", "moved"),
        tools::rename_file(&mut session(&project), "alias", "deeper/alias"),
    ];
    for result in results {
        let error = result.err().expect("the rename is refused");
        assert_eq!(error.diagnostics.last().unwrap().code, Code::Rename);
    }
}
