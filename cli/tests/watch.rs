//! `watch`: what wakes it, and what does not.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::common::{MANIFEST, Project};

const SCENE: &str = "assets/a,b.scene.ron";

/// The program, running until this is dropped.
struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(project: &Project, arguments: &str) -> Self {
        let mut child = project.command(arguments).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            for line in stderr.lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        Self { child, lines }
    }

    #[track_caller]
    fn wait_for(&self, text: &str) -> String {
        loop {
            let line = self
                .lines
                .recv_timeout(Duration::from_secs(60))
                .expect(text);
            if line.contains(text) {
                return line;
            }
        }
    }

    /// Also lets it come to rest, so that only an event can wake it.
    #[track_caller]
    fn assert_silent(&self) {
        let line = self.lines.recv_timeout(Duration::from_millis(500));
        assert!(line.is_err(), "{line:?}");
    }

    /// Skips what is left of a report, and lets it come to rest.
    fn settle(&self) {
        while self.lines.recv_timeout(Duration::from_millis(300)).is_ok() {}
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn scene_with(objects: usize) -> String {
    format!("Scene(objects: [{}])", "Object(),".repeat(objects))
}

fn entry_count(project: &Project) -> usize {
    project.dump("game.pack")["entries"]
        .as_array()
        .unwrap()
        .len()
}

#[test]
fn it_bakes_on_a_change_and_keeps_the_last_good_pack() {
    let project = Project::with_scene("Scene()");
    let watch = Watch::start(&project, "watch");
    watch.wait_for("2 entries");
    project.write("assets/new.scene.ron", "Scene(");
    watch.wait_for("SB0003");
    assert_eq!(entry_count(&project), 2);
    project.write("assets/new.scene.ron", "Scene()");
    watch.wait_for("3 entries");
    assert_eq!(entry_count(&project), 3);
}

#[test]
fn it_sees_each_way_of_saving() {
    let project = Project::with_scene("Scene()");
    let watch = Watch::start(&project, "watch --no-cache");
    watch.wait_for(" 2 objects");
    watch.settle();

    project.write("assets/.saving", scene_with(1));
    fs::rename(project.path("assets/.saving"), project.path(SCENE)).unwrap();
    assert!(!watch.wait_for(" 3 objects").contains("cache"));
    watch.settle();

    fs::rename(project.path(SCENE), project.path("assets/backup~")).unwrap();
    project.write(SCENE, scene_with(2));
    watch.wait_for(" 4 objects");
    watch.settle();

    project.write(SCENE, scene_with(3));
    watch.wait_for(" 5 objects");
}

#[test]
fn the_last_of_many_edits_is_baked() {
    let project = Project::with_scene("Scene()");
    let watch = Watch::start(&project, "watch");
    // The pauses vary, so that some edits come during a bake.
    for step in 0..=12 {
        project.write(SCENE, scene_with(5000 + step));
        std::thread::sleep(Duration::from_millis(10 * step as u64));
    }
    watch.wait_for(" 5014 objects");
}

#[test]
fn it_sees_folders_that_come_later() {
    let project = Project::with_scene("Scene()");
    let watch = Watch::start(&project, "watch art/levels");
    watch.wait_for("does not exist");
    watch.settle();
    fs::create_dir(project.path("art")).unwrap();
    watch.settle();
    project.write("art/levels/deep/one.scene.ron", "Scene()");
    watch.wait_for("1 entry");
    watch.settle();
    project.write("art/levels/deep/two.scene.ron", "Scene()");
    watch.wait_for("2 entries");
}

#[test]
fn it_follows_the_manifest_and_the_components() {
    let project = Project::with_scene("Scene()");
    let watch = Watch::start(&project, "watch");
    watch.wait_for("baked game.pack");
    watch.settle();
    project.write("Cargo.toml", MANIFEST.replace("game", "other"));
    watch.wait_for("baked other.pack");
    watch.settle();
    project.edit("src/main.rs", "struct Aim", "struct Gone");
    watch.wait_for("error");
}

#[cfg(unix)]
#[test]
fn it_sees_through_a_link() {
    let project = Project::with_scene("Scene()");
    project.write("shared/real", "Scene()");
    std::os::unix::fs::symlink("../shared/real", project.path("assets/link.scene.ron")).unwrap();
    let watch = Watch::start(&project, "watch");
    watch.wait_for(" 2 objects");
    watch.settle();
    project.write("shared/real", scene_with(1));
    watch.wait_for(" 3 objects");
}

#[test]
fn its_own_files_do_not_wake_it() {
    let project = Project::with_scene("Scene()");
    let outputs = "-o assets/out/game.pack --cache assets/cache --depfile assets/deps";
    let watch = Watch::start(&project, &format!("watch {outputs}"));
    watch.wait_for(" 2 objects");
    watch.assert_silent();
    project.write("assets/.saving", scene_with(1));
    watch.assert_silent();
    fs::rename(project.path("assets/.saving"), project.path(SCENE)).unwrap();
    watch.wait_for(" 3 objects");
    watch.assert_silent();
}

#[test]
fn a_deleted_pack_is_written_again() {
    let project = Project::with_scene("Scene()");
    let pack = project.path("out/game.pack");
    let watch = Watch::start(&project, "watch -o out/game.pack");
    watch.wait_for("baked");
    let bytes = fs::read(&pack).unwrap();
    watch.assert_silent();

    fs::rename(project.path("out"), project.path("moved")).unwrap();
    watch.wait_for("baked");
    assert_eq!(fs::read(&pack).unwrap(), bytes);
    watch.assert_silent();

    fs::remove_file(&pack).unwrap();
    watch.wait_for("baked");
    assert_eq!(fs::read(&pack).unwrap(), bytes);
    watch.assert_silent();
}
