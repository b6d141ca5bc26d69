//! The program, as a user or a build engine runs it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const COMPONENTS: &str =
    "#[derive(SceneComponent)] struct Aim { at: ObjectHandle, spare: Option<u8>, mode: Mode, next: Option<PrefabRef> }
    #[derive(SceneValue)] enum Mode { Single, Burst { count: f32 } }";
const GUN: &str = r#"Prefab(params: {"mode": Required, "at": "G:camera"}, root: Object(components: [Aim(at: Param("at"), mode: Param("mode"))], children: [Object(name: "tip")]))"#;

fn project(scene: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("Cargo.toml", "[package]\nname = \"game\""),
        ("src/main.rs", COMPONENTS),
        ("assets/gun.prefab.ron", GUN),
        ("assets/a,b.scene.ron", scene),
    ];
    for (name, text) in files {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn command(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scenebake"));
    command
        .current_dir(folder)
        .args(arguments.split(' '))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// The exit status, stdout and stderr.
fn run(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let output = command(folder, arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn dump(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_str(&run(folder, &format!("dump {arguments}")).1).unwrap()
}

#[test]
fn bake_check_and_dump() {
    let folder = project(
        r#"Scene(objects: [Object(prefab: "gun", args: {"mode": Burst(count: 0.1), "at": "tip"}, components: [Aim(next: "gun")])])"#,
    );
    assert_eq!(
        (
            run(&folder, "check").0,
            folder.path().join("game.pack").exists()
        ),
        (0, false)
    );
    assert!(
        run(&folder, "bake")
            .2
            .starts_with("baked game.pack: 2 entries, 4 objects")
    );
    assert!(
        run(&folder, "bake").2.contains("(2 from the cache)")
            && !run(&folder, "bake --no-cache").2.contains("cache")
    );
    let (scene, prefab) = (
        dump(&folder, "game.pack a,b"),
        dump(&folder, "game.pack gun"),
    );
    let (at, mode) = (json!({"object": 1}), json!({"Burst": {"count": 0.1}}));
    assert_eq!(
        scene["objects"][0]["components"],
        json!([{"type": "Aim", "value": {"at": at, "mode": mode, "next": {"prefab": "gun"}}}])
    );
    assert_eq!(
        (
            &scene["objects"][0]["properties"],
            &scene["objects"][1]["instantiator"]
        ),
        (&json!({"mode": mode, "at": at}), &json!(0))
    );
    assert_eq!(
        prefab["objects"][0]["components"][0]["value"],
        json!({"at": {"late": "G:camera"}, "mode": {"param": "mode"}})
    );
    assert_eq!(
        [
            run(&folder, "dump game.pack none").0,
            run(&folder, "dump Cargo.toml a").0,
            run(&folder, "bake --wrong").0
        ],
        [1, 1, 2]
    );
    assert!(
        run(&folder, "explain sb0502")
            .1
            .starts_with("SB0502 Unresolved: ")
    );
}

#[test]
fn at_a_workspaces_root_the_default_member_is_checked() {
    let output = Command::new(env!("CARGO_BIN_EXE_scenebake"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .arg("check")
        .output();
    assert!(
        String::from_utf8(output.unwrap().stderr)
            .unwrap()
            .starts_with("checked: 9 entries")
    );
}

#[test]
fn a_save_is_dumped() {
    let (folder, mut world) = (project("Scene()"), scenebake::World::new());
    let hero = world.create("hero");
    world
        .save()
        .unwrap()
        .write(folder.path().join("slot"))
        .unwrap();
    assert_eq!(
        dump(&folder, "slot")["objects"][0]["guid"],
        world.guid(hero).unwrap().to_string()
    );
}

#[test]
fn message_formats_and_denied_warnings() {
    let folder = project(
        r#"Scene(objects: [Object(components: [Aim(at: "5%", mode: Single)], children: [Object(name: "5%"), Object(name: "5%")])])"#,
    );
    let (status, _, github) = run(&folder, "check --message-format github");
    let start = "::warning file=assets/a%2Cb.scene.ron,line=1,col=45,title=SB0507::`5%25` matches several objects at the same depth%0Anote: ";
    assert!(status == 0 && github.starts_with(start), "{github}");
    let (status, _, text) = run(&folder, "bake --deny-warnings --message-format json");
    let json: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        (
            status,
            &json["location"],
            folder.path().join("game.pack").exists()
        ),
        (
            1,
            &json!({"file": "assets/a,b.scene.ron", "line": 1, "column": 45}),
            false
        )
    );
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = project(&format!("Scene(objects: [{}])", "Object(),".repeat(2000)));
    run(&folder, "bake");
    let mut child = command(&folder, "dump game.pack a,b").spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn watch_bakes_on_a_change_and_keeps_the_last_good_pack() {
    let folder = project("Scene()");
    let mut watch = Running(command(&folder, "watch").spawn().unwrap());
    let (sender, lines) = std::sync::mpsc::channel();
    let stderr = BufReader::new(watch.0.stderr.take().unwrap());
    std::thread::spawn(move || {
        stderr
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    let wait_for = |text: &str| {
        while !lines
            .recv_timeout(std::time::Duration::from_secs(60))
            .unwrap()
            .contains(text)
        {}
    };
    wait_for("2 entries");
    for (text, said, entries) in [("Scene(", "SB0003", 2), ("Scene()", "3 entries", 3)] {
        std::fs::write(folder.path().join("assets/new.scene.ron"), text).unwrap();
        wait_for(said);
        assert_eq!(
            dump(&folder, "game.pack")["entries"]
                .as_array()
                .unwrap()
                .len(),
            entries
        );
    }
}

#[test]
fn bakes_at_once_over_one_cache_all_give_the_right_pack() {
    let folder = project(&format!("Scene(objects: [{}])", "Object(),".repeat(2000)));
    run(&folder, "bake --no-cache -o clean.pack");
    let bakes: Vec<_> = (0..4)
        .map(|number| {
            command(&folder, &format!("bake --cache shared -o {number}.pack"))
                .spawn()
                .unwrap()
        })
        .collect();
    for (number, bake) in bakes.into_iter().enumerate() {
        assert!(bake.wait_with_output().unwrap().status.success());
        let [baked, clean] = [&format!("{number}.pack"), "clean.pack"]
            .map(|file| std::fs::read(folder.path().join(file)).unwrap());
        assert_eq!(baked, clean);
    }
}
