//! The program, as a user or a build engine runs it.

use std::fs;

use crate::common::{Project, Run};
use serde_json::{Value, json};

const PLACES_A_GUN: &str = r#"Scene(objects: [Object(
    prefab: "gun",
    args: {"mode": Burst(count: 0.1), "at": "tip"},
    components: [Aim(next: "gun")],
)])"#;

fn large_project() -> Project {
    Project::with_scene(&format!("Scene(objects: [{}])", "Object(),".repeat(2000)))
}

#[test]
fn check_writes_nothing_and_bake_uses_its_cache() {
    let project = Project::with_scene(PLACES_A_GUN);
    assert_eq!(project.run("check").status, 0);
    assert!(!project.path("game.pack").exists());
    let said = project.run("bake").stderr;
    assert!(said.starts_with("baked game.pack: 2 entries, 4 objects"));
    assert!(project.run("bake").stderr.contains("(2 from the cache)"));
    assert!(!project.run("bake --no-cache").stderr.contains("cache"));
    assert_eq!(project.run("bake --wrong").status, 2);
}

#[test]
fn an_entry_is_dumped() {
    let project = Project::with_scene(PLACES_A_GUN);
    project.run("bake");
    let objects = &project.dump("game.pack a,b")["objects"];
    let at = json!({"object": 1});
    let mode = json!({"Burst": {"count": 0.1}});
    assert_eq!(
        objects[0]["components"],
        json!([{"type": "Aim", "value": {"at": at, "mode": mode, "next": {"prefab": "gun"}}}])
    );
    assert_eq!(objects[0]["properties"], json!({"mode": mode, "at": at}));
    assert_eq!(objects[1]["instantiator"], 0);
    assert_eq!(
        project.dump("game.pack gun")["objects"][0]["components"][0]["value"],
        json!({"at": {"late": "G:camera"}, "mode": {"param": "mode"}})
    );
    assert_eq!(project.run("dump game.pack none").status, 1);
    assert_eq!(project.run("dump Cargo.toml a").status, 1);
}

#[test]
fn a_save_is_dumped() {
    let project = Project::empty();
    let mut world = scenebake::World::new();
    let hero = world.create("hero");
    world.save().unwrap().write(project.path("slot")).unwrap();
    assert_eq!(
        project.dump("slot")["objects"][0]["guid"],
        world.guid(hero).unwrap().to_string()
    );
}

#[test]
fn a_save_of_changes_tells_the_saved_value_from_that_of_the_source() {
    let project = Project::empty();
    project.write(
        "slot",
        include_bytes!("../../tests/fixtures/v2-changes.save"),
    );
    assert_eq!(
        project.dump("slot")["objects"][0]["components"],
        json!([{"type": "Health", "value": {"hp": 42, "max": 100}, "source_value": {"hp": 100, "max": 100}}])
    );
}

#[test]
fn a_code_is_explained() {
    let text = Project::empty().run("explain sb0502").stdout;
    assert!(text.starts_with("SB0502 Unresolved: "));
}

#[test]
fn at_a_workspaces_root_the_default_member_is_checked() {
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let run = Run::of(Project::empty().command("check").current_dir(checkout));
    assert!(run.stderr.starts_with("checked: 11 entries"), "{run:?}");
}

/// Two members that bake, `crates/game` and `tools/editor`, and `crates/util`, which does not.
fn workspace(default_members: &str) -> Project {
    let project = Project::empty();
    let members = r#"members = ["crates/*", "tools/*"]"#;
    project.write(
        "Cargo.toml",
        format!("[workspace]\n{members}\n{default_members}"),
    );
    for (folder, name) in [("crates", "game"), ("tools", "editor")] {
        let manifest = format!("[package]\nname = \"{name}\"\n[package.metadata.scenebake]");
        project.write(format!("{folder}/{name}/Cargo.toml"), manifest);
        project.write(format!("{folder}/{name}/src/main.rs"), "");
        project.write(format!("{folder}/{name}/assets/a.scene.ron"), "Scene()");
    }
    project.write("crates/util/Cargo.toml", "[package]\nname = \"util\"");
    project.write("crates/util/src/lib.rs", "");
    project
}

#[test]
fn default_members_are_read_as_cargo_reads_them() {
    for spelling in [
        r#"default-members = ["crates/*"]"#,
        "  'default-members' = ['./crates/game/']",
    ] {
        let project = workspace(spelling);
        let run = project.run("bake");
        assert!(
            run.stderr.starts_with("baked crates/game/game.pack:"),
            "{run:?}"
        );
        let run = Run::of(project.command("bake").current_dir(project.path("tools")));
        assert!(
            run.stderr.starts_with("baked ../crates/game/game.pack:"),
            "{run:?}"
        );
    }
    let run = workspace("").run("bake");
    assert!(run.stderr.contains("has no `[package]`"), "{run:?}");
}

#[test]
fn a_package_that_cargo_cannot_load_is_baked() {
    let project = workspace(r#"default-members = ["crates/game"]"#);
    fs::remove_dir_all(project.path("crates/game/src")).unwrap();
    let run = Run::of(
        project
            .command("bake")
            .current_dir(project.path("crates/game")),
    );
    assert_eq!(run.status, 0, "{run:?}");
    let run = project.run("bake");
    assert!(
        run.status == 1 && run.stderr.contains("no targets specified"),
        "{run:?}"
    );
}

#[test]
fn message_formats_and_denied_warnings() {
    let project = Project::with_scene(
        r#"Scene(objects: [Object(components: [Aim(at: "5%", mode: Single)],
            children: [Object(name: "5%"), Object(name: "5%")])])"#,
    );
    let run = project.run("check --message-format github");
    let start = "::warning file=assets/a%2Cb.scene.ron,line=1,col=45,title=SB0507::\
        `5%25` matches several objects at the same depth%0Anote: ";
    assert!(run.status == 0 && run.stderr.starts_with(start), "{run:?}");

    let run = project.run("bake --deny-warnings --message-format json");
    let diagnostic: Value = serde_json::from_str(&run.stderr).unwrap();
    assert_eq!(run.status, 1);
    assert_eq!(
        diagnostic["location"],
        json!({"file": "assets/a,b.scene.ron", "line": 1, "column": 45})
    );
    assert!(!project.path("game.pack").exists());
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let project = large_project();
    project.run("bake");
    let mut child = project.command("dump game.pack a,b").spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn bakes_at_once_over_one_cache_all_give_the_right_pack() {
    let project = large_project();
    project.run("bake --no-cache -o clean.pack");
    let clean = fs::read(project.path("clean.pack")).unwrap();
    let mut bakes = Vec::new();
    for number in 0..4 {
        let arguments = format!("bake --cache shared -o {number}.pack");
        bakes.push(project.command(&arguments).spawn().unwrap());
    }
    for (number, bake) in bakes.into_iter().enumerate() {
        assert!(bake.wait_with_output().unwrap().status.success());
        let baked = fs::read(project.path(format!("{number}.pack"))).unwrap();
        assert_eq!(baked, clean);
    }
}

#[test]
fn every_command_takes_the_asset_root_as_a_flag() {
    let project = Project::with_scene("Scene(objects: [])");
    project.write("art/one.scene.ron", "Scene(objects: [(), ()])");
    for command in ["check", "bake"] {
        let run = project.run(&format!("{command} --assets art"));
        assert!(run.stderr.contains("1 entry, 2 objects"), "{run:?}");
        assert_eq!(
            project.run(&format!("{command} art --assets art")).status,
            2
        );
    }
}
