//! A session that is kept gives what a fresh one does, and redoes only what an edit reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Code, Config, Diagnostic};
use scenebake_tests::{Project, bake};

/// The files that are edited. A prefab places only those before it, unless an edit makes a cycle.
const FILES: [&str; 8] = [
    "p0.prefab.ron",
    "p1.prefab.ron",
    "deep/p2.prefab.ron",
    "p3.prefab.ron",
    "layer.scene.ron",
    "main.scene.ron",
    "added.prefab.ron",
    "game.rs",
];
const PREFABS: [&str; 4] = ["p0", "p1", "deep/p2", "p3"];
const LAYER: usize = 4;
const MAIN: usize = 5;
/// Nothing needs it, and it sorts first, so its coming and going renumbers all the others.
const ADDED: usize = 6;
const RUST: usize = 7;

/// That of `p0`.
const ID: &str = "11111111-1111-1111-1111-111111111111";

/// Ways to define `Health`, each with other bytes or on other lines.
const GOOD_HEALTH: [&str; 4] = [
    "struct Health { hp: i32 }",
    "\n\nstruct Health { hp: i32 }",
    "struct Health { hp: f32 }",
    "struct Health { hp: i32, #[bake(default)] max: u8 }",
];
const BAD_HEALTH: [&str; 4] = [
    "struct Health { life: i32 }",
    "struct Health { hp: Unknown }",
    "\n\nstruct Health { hp: Unknown }",
    "struct Health { hp: i32",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    Good,
    Syntax,
    BrokenReference,
    Cycle,
    /// `p0` loses its id, or another document gets the same.
    Id,
    Delete,
}

const EDITS: [Edit; 8] = [
    Edit::Good,
    Edit::Good,
    Edit::Good,
    Edit::Syntax,
    Edit::BrokenReference,
    Edit::Cycle,
    Edit::Id,
    Edit::Delete,
];

fn rust(random: &mut Rng, edit: Edit) -> String {
    let definitions = if edit == Edit::Good {
        GOOD_HEALTH
    } else {
        BAD_HEALTH
    };
    let health = random.choice(definitions).unwrap();
    format!(
        "use scenebake::prelude::*;
        #[derive(SceneComponent)] struct To(ObjectHandle);
        #[derive(SceneComponent)] struct Fires(PrefabRef);
        #[derive(SceneComponent)] pub {health}"
    )
}

/// An object that is right in a document that may place the first `prefabs` prefabs.
fn good_object(random: &mut Rng, prefabs: usize) -> String {
    match random.u8(..8) {
        0..3 if prefabs > 0 => {
            let prefab = PREFABS[random.usize(..prefabs)];
            let hp = random.u8(..);
            format!(r#"Object(prefab: "{prefab}", args: {{"hp": {hp}}}),"#)
        }
        3 if prefabs > 0 => format!(r#"Object(prefab: Id("{ID}")),"#),
        4 => {
            let prefab = random.choice(PREFABS).unwrap();
            format!(r#"Object(components: [Fires("{prefab}")]),"#)
        }
        // The tie gives a warning.
        5 => r#"Object(components: [To("x")], children: [Object(name: "x"), Object(name: "x")]),"#
            .to_owned(),
        _ => format!(r#"Object(id: "l{}"),"#, random.u32(..)),
    }
}

fn document(random: &mut Rng, file: usize, edit: Edit) -> String {
    let mut objects = String::new();
    for _ in 0..3 {
        objects += &good_object(random, file.min(PREFABS.len()));
        objects += "\n";
    }
    objects += match edit {
        Edit::Syntax => "Object(name: ",
        Edit::BrokenReference if random.bool() => r#"Object(prefab: "nowhere")"#,
        Edit::BrokenReference => r#"Object(components: [To(Name("nobody"))])"#,
        Edit::Cycle => r#"Object(prefab: "p3"), Object(prefab: "p1")"#,
        _ => "",
    };

    let mut head = String::new();
    if (file == 0) != (edit == Edit::Id) {
        head += &format!(r#"id: "{ID}", "#);
    }
    if file == MAIN {
        head += r#"layers: ["layer"], "#;
    } else if file == LAYER && edit == Edit::Cycle {
        head += r#"layers: ["main"], "#;
    }
    if file == MAIN || file == LAYER {
        return format!("Scene({head}objects: [{objects}])");
    }
    let root = format!(r#"Object(components: [Health(hp: Param("hp"))], children: [{objects}])"#);
    format!(r#"Prefab({head}params: {{"hp": 1}}, root: {root})"#)
}

/// A file's text after an edit, or `None` if it is gone.
fn text(random: &mut Rng, file: usize, edit: Edit) -> Option<String> {
    match edit {
        Edit::Delete => None,
        Edit::Good if file == ADDED && random.bool() => None,
        _ if file == RUST => Some(rust(random, edit)),
        _ => Some(document(random, file, edit)),
    }
}

/// Someone who edits a project, on disk and in unsaved buffers, while a session is kept.
struct Author {
    random: Rng,
    project: Project,
    start_session: fn(Config) -> Session,
    kept: Session,
    unsaved: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// The files that may have an error.
    suspects: BTreeSet<usize>,
    /// The time to give the next file that is saved. A session trusts only times that are not
    /// recent, so without this it reads every file again.
    clock: Option<SystemTime>,
}

impl Author {
    fn new(seed: u64, start_session: fn(Config) -> Session) -> Self {
        let project = Project::new(&[]);
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        // Only on Unix can a folder be opened to set its time.
        let backdates = cfg!(unix) && seed.is_multiple_of(2);
        let mut author = Self {
            random: Rng::with_seed(seed),
            kept: start_session(config(&project)),
            project,
            start_session,
            unsaved: BTreeMap::new(),
            suspects: BTreeSet::new(),
            clock: backdates.then_some(long_ago),
        };
        for file in 0..FILES.len() {
            let text = text(&mut author.random, file, Edit::Good);
            author.save(file, text);
        }
        author.backdate(&author.path(0).with_file_name(""));
        author
    }

    fn path(&self, file: usize) -> PathBuf {
        self.project.root().join(FILES[file])
    }

    fn backdate(&mut self, path: &Path) {
        if let Some(clock) = &mut self.clock {
            *clock += Duration::from_secs(1);
            let file = std::fs::File::open(path).unwrap();
            file.set_modified(*clock).unwrap();
        }
    }

    fn save(&mut self, file: usize, text: Option<String>) {
        let path = self.path(file);
        let existed = path.exists();
        if let Some(text) = text {
            self.project.write(FILES[file], &text);
            self.backdate(&path);
        } else if existed {
            std::fs::remove_file(&path).unwrap();
        }
        if path.exists() != existed {
            self.backdate(path.parent().unwrap());
        }
    }

    fn lay_over(&mut self, file: usize, text: Option<String>) {
        let path = self.path(file);
        let bytes = text.map(String::into_bytes);
        self.kept.lay_over(&path, bytes.clone());
        self.unsaved.insert(path, bytes);
    }

    fn uncover(&mut self, file: usize) {
        let path = self.path(file);
        if self.unsaved.remove(&path).is_some() {
            self.kept.uncover(&path);
        }
    }

    /// Makes one edit, and says what it was. Errors are mended often, so that many bakes succeed.
    fn edit(&mut self) -> String {
        let mends = self.random.u8(..3) > 0;
        let (file, edit) = match self.random.choice(&self.suspects) {
            Some(&file) if mends => (file, Edit::Good),
            _ => (
                self.random.usize(..FILES.len()),
                self.random.choice(EDITS).unwrap(),
            ),
        };
        if self.unsaved.contains_key(&self.path(file)) && self.random.u8(..3) == 0 {
            self.uncover(file);
            self.suspects.insert(file);
            return format!("uncovering {}", FILES[file]);
        }

        if edit == Edit::Good {
            self.suspects.remove(&file);
        } else {
            self.suspects.insert(file);
        }
        let text = text(&mut self.random, file, edit);
        if self.random.bool() {
            self.lay_over(file, text);
            format!("{edit:?} laid over {}", FILES[file])
        } else {
            self.save(file, text);
            self.uncover(file);
            format!("{edit:?} saved to {}", FILES[file])
        }
    }

    /// A new session that sees the same files.
    fn fresh_session(&self) -> Session {
        let mut session = (self.start_session)(config(&self.project));
        for (path, bytes) in &self.unsaved {
            session.lay_over(path, bytes.clone());
        }
        session
    }
}

fn config(project: &Project) -> Config {
    Config::new(project.root())
        .components_in(project.root().join(FILES[RUST]), "crate")
        .generate_code(true)
        .jobs(2)
}

/// All that a bake gives, but for how much it has reused.
#[derive(Debug, PartialEq)]
struct Outcome {
    pack: Option<Vec<u8>>,
    code: Option<String>,
    diagnostics: Vec<Diagnostic>,
}

fn outcome(session: &mut Session) -> Outcome {
    match session.bake() {
        Ok(baked) => Outcome {
            pack: Some(baked.pack),
            code: baked.code,
            diagnostics: baked.warnings,
        },
        Err(error) => Outcome {
            pack: None,
            code: None,
            diagnostics: error.diagnostics,
        },
    }
}

#[test]
fn a_kept_session_bakes_as_a_fresh_one_after_random_edits() {
    let mut successes = 0;
    let mut codes = Vec::new();
    for seed in 0..6 {
        let mut author = Author::new(seed, Session::new);
        for turn in 0..100 {
            let edit = author.edit();
            let kept = outcome(&mut author.kept);
            let fresh = outcome(&mut author.fresh_session());
            assert_eq!(kept, fresh, "seed {seed}, turn {turn}: {edit}");
            successes += usize::from(kept.pack.is_some());
            codes.extend(kept.diagnostics.iter().map(|diagnostic| diagnostic.code));
        }
    }
    assert!((100..500).contains(&successes), "{successes}");
    for code in [
        Code::Syntax,
        Code::Unresolved,
        Code::UnknownAsset,
        Code::Cycle,
        Code::Id,
    ] {
        assert!(codes.contains(&code), "no edit gave {code}");
    }
}

/// An entry's outline as text if it has one, and the project's diagnostics.
fn outline(session: &mut Session, entry: &str) -> (Option<String>, Vec<Diagnostic>) {
    match scenebake_analysis::outline(session, entry) {
        Ok((outline, diagnostics)) => (Some(ron::to_string(&outline).unwrap()), diagnostics),
        Err(error) => (None, error.diagnostics),
    }
}

#[test]
fn a_kept_session_for_the_tools_answers_as_a_fresh_one_after_random_edits() {
    let mut outlines = 0;
    for seed in 10..14 {
        let mut author = Author::new(seed, Session::for_tools);
        for turn in 0..80 {
            let edit = author.edit();
            let context = format!("seed {seed}, turn {turn}: {edit}");
            for entry in ["main", PREFABS[turn % PREFABS.len()]] {
                let kept = outline(&mut author.kept, entry);
                let fresh = outline(&mut author.fresh_session(), entry);
                assert_eq!(kept, fresh, "{entry}, {context}");
                let (text, _) = kept;
                outlines += usize::from(text.is_some());
            }
            let fresh = outcome(&mut author.fresh_session());
            assert_eq!(outcome(&mut author.kept), fresh, "{context}");
        }
    }
    assert!(outlines > 400, "{outlines}");
}

#[test]
fn unsaved_text_bakes_as_if_it_were_on_disk() {
    let saved = [("a", "Scene()"), ("b", "Scene()")];
    let edited = "Scene(objects: [Object()])";
    let project = Project::new(&saved);
    let mut session = Session::new(project.config());
    let pack =
        |session: &mut Session| scenebake::Pack::from_bytes(session.bake().unwrap().pack).unwrap();
    assert_eq!(pack(&mut session), bake(&saved));

    let [changed, hidden, added] =
        ["a", "b", "new/c"].map(|name| project.root().join(format!("{name}.scene.ron")));
    session.lay_over(&changed, Some(edited.into()));
    session.lay_over(&hidden, None);
    session.lay_over(&added, Some(edited.into()));
    assert_eq!(
        pack(&mut session),
        bake(&[("a", edited), ("new/c", edited)])
    );

    for path in [changed, hidden, added] {
        session.uncover(&path);
    }
    assert_eq!(pack(&mut session), bake(&saved));
}

/// Five prefabs, and five scenes that place one each.
fn studio() -> Project {
    let project = Project::new(&[]);
    for number in 0..5 {
        project.write(&format!("p{number}"), "Prefab(root: Object())");
        let scene = format!(r#"Scene(objects: [Object(prefab: "p{number}")])"#);
        project.write(&format!("s{number}"), &scene);
    }
    project
}

/// A configuration that counts the documents that its bakes go through.
fn counting(config: Config) -> (Config, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let shared = count.clone();
    let config = config.on_progress(move |_, _| {
        shared.fetch_add(1, Ordering::Relaxed);
    });
    (config, count)
}

/// Makes typos in a scene of [`studio`] and mends them. `bake` returns whether it succeeded.
fn assert_typos_cost_one_scene(
    project: &Project,
    count: &AtomicUsize,
    mut bake: impl FnMut() -> bool,
) {
    let compiled = || count.swap(0, Ordering::Relaxed);
    assert!(bake());
    assert_eq!(compiled(), 10);

    // A scene goes through the passes with the prefabs that it places. One that does not parse
    // gets to none of them.
    for (object, is_right, expected) in [
        ("Object(components: [Smoek])", false, 1),
        ("Object(components: [Smoke])", true, 1),
        ("Object(components: [Smoke]", false, 0),
        ("Object(components: [Light()])", true, 1),
        (r#"Object(prefab: "p0", components: [Smoek])"#, false, 2),
        (r#"Object(prefab: "p0", components: [Smoke])"#, true, 2),
    ] {
        project.write("s0", &format!("Scene(objects: [{object}])"));
        assert_eq!(bake(), is_right, "{object}");
        assert_eq!(compiled(), expected, "{object}");
    }
    assert!(bake());
    assert_eq!(compiled(), 0);
}

#[test]
fn a_typo_compiles_only_its_scene_again_in_a_kept_session() {
    let project = studio();
    let (config, count) = counting(project.config());
    let mut session = Session::new(config);
    assert_typos_cost_one_scene(&project, &count, || session.bake().is_ok());
}

#[test]
fn a_typo_compiles_only_its_scene_again_through_the_cache_file() {
    let project = studio();
    let elsewhere = Project::new(&[]);
    let (config, count) = counting(project.config().cache(elsewhere.root().join("cache")));
    assert_typos_cost_one_scene(&project, &count, || config.bake().is_ok());
}
