//! The kit, the program in a mod's folder, and add-ons that are baked ahead of time.

use crate::common::{Project, Run};

pub const AMEND: &str = "frost/tower.amend.ron";
pub const AMEND_TEXT: &str =
    r#"Amend(of: "tower", components: [Hp(most: 9)], children: [(prefab: "ice/shard")])"#;

impl Project {
    /// A game in `game`, its kit, and two mods of which `frost` needs `ice`.
    pub fn with_mods() -> Self {
        let project = Self::empty();
        for (file, text) in [
            (
                "game/Cargo.toml",
                "[package]\nname = \"game\"\nversion = \"1.5.0\"",
            ),
            (
                "game/src/main.rs",
                "#[derive(SceneComponent)] struct Hp { now: u8, /** When it is new. */ most: u8, icon: AssetPath }",
            ),
            ("game/assets/heart.png", "secret art"),
            (
                "game/assets/tower.prefab.ron",
                r#"Prefab(root: (name: "tower", components: [Hp(now: 1, most: 2, icon: "heart.png")], children: [(name: "flag")]))"#,
            ),
            (
                "game/assets/yard.scene.ron",
                r#"Scene(objects: [(prefab: "tower")])"#,
            ),
            (
                "frost/mod.ron",
                r#"Mod(name: "frost", needs: {"game": "^1.4", "ice": "*"})"#,
            ),
            (AMEND, AMEND_TEXT),
            (
                "frost/yard.amend.ron",
                r#"Amend(of: "yard", objects: [(name: "yeti")], overrides: [Patch(at: "tower/flag", tag: "x")])"#,
            ),
            ("ice/mod.ron", r#"Mod(name: "ice")"#),
            ("ice/shard.prefab.ron", r#"Prefab(root: (name: "shard"))"#),
        ] {
            project.write(file, text);
        }
        assert_eq!(project.run_in("game", "kit -o ../kit").status, 0);
        project
    }

    fn run_in(&self, folder: &str, arguments: &str) -> Run {
        Run::of(self.command(arguments).current_dir(self.path(folder)))
    }
}

#[test]
fn a_modder_needs_only_the_kit() {
    let project = Project::with_mods();
    std::fs::remove_dir_all(project.path("game")).unwrap();
    assert!(!project.path("kit/assets/heart.png").exists());
    let tree = project.run_in("frost", "tree yard");
    let places = ["tower", "flag", "shard", "yeti"].map(|name| tree.stdout.find(name));
    assert!(
        places[0].is_some() && places.is_sorted(),
        "{}{}",
        tree.stdout,
        tree.stderr
    );
    for command in [
        "check",
        "describe",
        "refs tower",
        "find yard yeti",
        "fmt",
        "inspect",
    ] {
        let run = project.run_in("frost", command);
        assert_eq!(run.status, 0, "{command}: {}", run.stderr);
    }
    for command in ["check frost", "check --mod frost"] {
        assert!(
            project
                .run(command)
                .stderr
                .starts_with("checked: 3 entries"),
            "{command}"
        );
    }
    let listed = project.run_in("frost", "describe").stdout;
    assert!(
        listed.ends_with("--prefab ice/shard\n--prefab tower\n"),
        "{listed}"
    );
    for command in [
        "rename name tower flag banner",
        "rename file ice/shard ice/spike",
        "pin",
    ] {
        assert_eq!(project.run_in("frost", command).status, 1, "{command}");
    }
    assert_eq!(
        project.read("kit/assets/yard.scene.ron"),
        r#"Scene(objects: [(prefab: "tower")])"#
    );
}

#[test]
fn a_fault_is_at_its_place_in_the_mod_or_in_the_kit() {
    let project = Project::with_mods();
    project.write(AMEND, AMEND_TEXT.replace("most", "mots"));
    let run = project.run_in("frost", "check");
    assert!(
        run.status == 1 && run.stderr.contains("tower.amend.ron:1:36"),
        "{}",
        run.stderr
    );
    project.write("kit/scenebake.kit", "scenebake kit 9.0.0 game\n");
    assert!(
        project
            .run_in("frost", "check")
            .stderr
            .contains("use the version of scenebake that the line names")
    );
}

#[test]
fn a_misplaced_file_gets_a_warning_with_its_fix() {
    let project = Project::with_mods();
    for file in ["a.ammend.ron", "b.amend.ron.txt", "heart.png", "cover.png"] {
        project.write(format!("frost/{file}"), "");
    }
    let shown = project.run_in("frost", "check").stderr;
    assert_eq!(
        shown.matches("nothing uses this file").count(),
        3,
        "{shown}"
    );
    assert!(
        shown.contains("`replace/heart.png`") && !shown.contains("cover.png"),
        "{shown}"
    );
}

#[test]
fn a_kit_takes_the_place_of_an_older_kit_and_of_nothing_else() {
    let project = Project::with_mods();
    std::fs::remove_file(project.path("game/assets/yard.scene.ron")).unwrap();
    assert_eq!(project.run_in("game", "kit -o ../kit").status, 0);
    assert!(!project.path("kit/assets/yard.scene.ron").exists());
    for folder in [".", "..", "../ice", "assets/kit"] {
        assert_eq!(
            project.run_in("game", &format!("kit -o {folder}")).status,
            1,
            "{folder}"
        );
    }
    assert!(project.path("game/assets/tower.prefab.ron").exists());
}

#[test]
fn add_ons_are_baked_ahead_of_time_and_strictly() {
    let project = Project::with_mods();
    let run = project.run_in("game", "bake --mod ../frost --mod ../ice --depfile game.d");
    assert_eq!(run.status, 0, "{}", run.stderr);
    let yard = project.run_in("game", "dump game.pack yard").stdout;
    assert!(
        yard.contains("shard") && yard.contains("yeti") && yard.contains("\"most\":9"),
        "{yard}"
    );
    for input in ["main.rs", "tower.prefab.ron", "tower.amend.ron", "mod.ron"] {
        assert!(project.read("game/game.d").contains(input), "{input}");
    }
    let run = project.run_in("game", "bake --mod ../frost");
    assert!(
        run.status == 1 && run.stderr.contains("needs `ice` *, which is not on"),
        "{}",
        run.stderr
    );
}
