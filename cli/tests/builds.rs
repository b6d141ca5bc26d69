//! The program among other programs: build engines, CI, and whatever interrupts it.

use std::process::{Child, Command, Stdio};

use crate::common::{Project, Run};

#[cfg(unix)]
#[test]
fn make_bakes_again_just_when_an_input_changes_or_goes() {
    let project = Project::with_scene("Scene(objects: [])");
    for name in ["bob's", "a&b", "why?", "plain"] {
        project.write(
            format!("assets/{name}.prefab.ron"),
            "Prefab(root: Object())",
        );
    }
    let program = env!("CARGO_BIN_EXE_scenebake");
    let recipe =
        format!("{program} bake assets --components src -o $@ --depfile out/d && touch $@");
    project.write(
        "Makefile",
        format!("out/pack:\n\t{recipe}\n-include out/d\n"),
    );
    let bakes = || {
        let output = Command::new("make")
            .current_dir(project.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).contains("--depfile")
    };
    assert!(bakes());
    assert!(!bakes());
    for name in ["bob's", "a&b", "why?", "plain"] {
        let file = format!("assets/{name}.prefab.ron");
        // File times advance in steps of some milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(20));
        project.write(&file, "Prefab(root: Object(name: \"new\"))");
        assert!(bakes() && !bakes(), "{name}");
        std::fs::remove_file(project.path(&file)).unwrap();
        assert!(bakes() && !bakes(), "{name}");
    }
}

#[test]
fn annotations_have_paths_from_the_root_of_the_repository() {
    let project = Project::empty();
    project.write(".git/HEAD", "");
    project.write("games/one/Cargo.toml", "[package]\nname = \"one\"");
    project.write("games/one/assets/a.scene.ron", "Scene(oops: 1)");
    let mut command = project.command("check --message-format github");
    let run = Run::of(command.current_dir(project.path("games/one")));
    assert!(
        run.stderr.contains("file=games/one/assets/a.scene.ron,"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_game_is_found_among_default_members_given_by_a_glob() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"crates/*\"]\ndefault-members = [\"crates/*\"]",
    );
    project.write(
        "crates/game/Cargo.toml",
        "[package]\nname = \"game\"\n[package.metadata.scenebake]",
    );
    project.write("crates/game/src/main.rs", "");
    project.write("crates/game/assets/a.scene.ron", "Scene(oops: 1)");
    assert!(
        project
            .run("check")
            .stderr
            .contains("crates/game/assets/a.scene.ron")
    );
}

/// Interrupts a rename of many files as soon as the first has changed, and checks that the next
/// command finds all of them changed or none.
#[cfg(unix)]
fn interrupt_rename(stop: impl Fn(&mut Child)) {
    const FILES: usize = 400;
    let project = Project::with_scene("Scene(objects: [])");
    project.write("assets/old.prefab.ron", "Prefab(root: Object())");
    let user = |number: usize| format!("assets/user{number:03}.prefab.ron");
    for number in 0..FILES {
        project.write(user(number), "Prefab(root: Object(prefab: \"old\"))");
    }
    let options = "--assets assets --components src";
    let mut rename = project.command(&format!("rename file old new {options}"));
    let mut child = rename
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !project.read(&user(0)).contains("new") && child.try_wait().unwrap().is_none() {}
    stop(&mut child);
    child.wait().unwrap();

    let next = project.run("check assets --components src");
    assert_eq!(next.status, 0, "{}", next.stderr);
    let changed = (0..FILES)
        .filter(|&it| project.read(&user(it)).contains("new"))
        .count();
    assert_eq!(
        changed,
        if project.path("assets/new.prefab.ron").exists() {
            FILES
        } else {
            0
        }
    );
    assert_eq!(
        std::fs::read_dir(project.path("assets")).unwrap().count(),
        FILES + 3
    );
}

#[cfg(unix)]
#[test]
fn a_rename_changes_all_files_or_none_on_ctrl_c_and_after_a_kill() {
    interrupt_rename(|child| {
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap();
    });
    interrupt_rename(|child| child.kill().unwrap());
}
