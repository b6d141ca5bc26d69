//! Writes that are killed, meet a full disk or a read-only folder, and refusals under a memory cap.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_scenebake");
const BAKE: &str = "./program bake assets --components components.rs --cache out/cache -o out/file";
const SAVE: &str = "./program --ignored --exact faults::saves_a_world --nocapture";
const OLD: &[u8] = b"the old file";

/// A folder with a copy of a program, an empty asset folder, and an old output.
fn folder_with(program: &Path) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let prepare = "chmod 755 . && mkdir assets out && touch components.rs && cp \"$0\" program";
    assert!(
        shell(&folder, prepare)
            .arg(program)
            .status()
            .unwrap()
            .success()
    );
    fs::write(folder.path().join("out/file"), OLD).unwrap();
    folder
}

fn shell(folder: &TempDir, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(folder).args(["-c", script]);
    command
}

fn names() -> impl Iterator<Item = String> {
    (0..200).map(|number| scenebake::Guid::of_label(&number.to_string()).to_string())
}

/// Each writer, with its folder. Its output has a few thousand bytes.
fn writers() -> [(&'static str, TempDir); 2] {
    let bake = folder_with(PROGRAM.as_ref());
    let save = folder_with(&std::env::current_exe().unwrap());
    let objects: String = names()
        .map(|name| format!("Object(name: {name:?}),"))
        .collect();
    fs::write(
        bake.path().join("assets/main.scene.ron"),
        format!("Scene(objects: [{objects}])"),
    )
    .unwrap();
    [(BAKE, bake), (SAVE, save)]
}

#[test]
#[ignore = "the other tests run it as a child process"]
fn saves_a_world() {
    if Path::new("out/file").exists() {
        let mut world = scenebake::World::new();
        for name in names() {
            world.create(&name);
        }
        world
            .save()
            .unwrap()
            .write("out/file")
            .unwrap_or_else(|error| panic!("{error}"));
    }
}

fn assert_failed_and_kept(folder: &TempDir, output: &Output, cause: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains(cause), "{said}");
    assert_eq!(fs::read(folder.path().join("out/file")).unwrap(), OLD);
}

/// The kernel kills a process at the byte that `ulimit -f` allows, counted in blocks of 512.
#[test]
fn a_write_that_is_killed_at_any_block_leaves_the_old_file_and_the_next_succeeds() {
    for (writer, folder) in writers() {
        let mut blocks = 0;
        while blocks < 100 {
            let script = format!("ulimit -c 0; ulimit -f {blocks}; exec {writer}");
            let output = shell(&folder, &script).output().unwrap();
            if output.status.signal().is_none() {
                break;
            }
            assert_failed_and_kept(&folder, &output, "");
            blocks += 1;
        }
        assert!(blocks > 8);
        let dump = shell(&folder, "\"$0\" dump out/file main")
            .arg(PROGRAM)
            .output()
            .unwrap();
        assert_eq!(
            String::from_utf8(dump.stdout)
                .unwrap()
                .matches("\"guid\"")
                .count(),
            200
        );
    }
}

/// With the signal ignored, the write fails halfway, as it does on a full disk.
#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file_and_nothing_else() {
    for (writer, folder) in writers() {
        let output = shell(
            &folder,
            &format!("trap '' XFSZ; ulimit -f 2; exec {writer}"),
        )
        .output()
        .unwrap();
        assert_failed_and_kept(&folder, &output, "File too large");
        assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 1);
    }
}

#[test]
fn a_read_only_folder_is_an_error() {
    for (writer, folder) in writers() {
        let set_mode = |mode| {
            fs::set_permissions(folder.path().join("out"), fs::Permissions::from_mode(mode))
                .unwrap();
        };
        let mut command = shell(&folder, writer);
        // Permissions do not bind root.
        if folder.path().metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        set_mode(0o555);
        let output = command.output().unwrap();
        set_mode(0o755);
        assert_failed_and_kept(&folder, &output, "Permission denied");
    }
}

#[test]
fn a_limit_is_reported_within_a_gibibyte() {
    let mut doubling = vec!["Prefab(root: Object())".to_owned()];
    for inner in 0..70 {
        let children = format!("Object(prefab: \"p{inner}\"),").repeat(2);
        doubling.push(format!("Prefab(root: Object(children: [{children}]))"));
    }
    let cases = [
        ("nesting", vec!["[".repeat(1_000_000)]),
        ("objects", doubling),
        ("file_size", vec![String::new()]),
    ];
    for (limit, prefabs) in cases {
        let folder = folder_with(PROGRAM.as_ref());
        let file = |number| folder.path().join(format!("assets/p{number}.prefab.ron"));
        for (number, text) in prefabs.iter().enumerate() {
            fs::write(file(number), text).unwrap();
        }
        if limit == "file_size" {
            fs::File::create(file(0)).unwrap().set_len(2 << 30).unwrap();
        }
        let output = shell(&folder, &format!("ulimit -v 1048576; exec {BAKE} --jobs 2"))
            .output()
            .unwrap();
        assert_failed_and_kept(&folder, &output, &format!("`{limit}` limit"));
    }
}
