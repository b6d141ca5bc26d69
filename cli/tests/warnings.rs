//! The levels of warnings, and floods of diagnostics.

use crate::common::{MANIFEST, Project};

/// It has SB0507, which the first release had, and SB0411, which it did not.
fn project(settings: &str) -> Project {
    let project = Project::with_scene(
        r#"Scene(objects: [(name: "a", children: [(name: "b"), (name: "b")], components: [Aim(at: "b", mode: Single)])])"#,
    );
    project.write(
        "Cargo.toml",
        format!("{MANIFEST}[package.metadata.scenebake]\n{settings}"),
    );
    project.edit("src/main.rs", "count: f32", "#[bake(default)] count: f32");
    project.write(
        "assets/base.prefab.ron",
        r#"Prefab(root: (components: [Aim(at: "", mode: Burst(count: 2))]))"#,
    );
    project.write(
        "assets/more.prefab.ron",
        r#"Prefab(root: (prefab: "base", components: [Aim(mode: Burst())]))"#,
    );
    project
}

#[test]
fn a_warning_is_allowed_or_denied_by_its_code() {
    for (settings, flags, status, codes) in [
        ("", "", 0, "SB0507 SB0411"),
        ("", " --deny-warnings", 1, "SB0507 SB0411"),
        ("deny-warnings = true", " --allow SB0507", 1, "SB0411"),
        ("deny = ['sb0411']", " --allow SB0507", 1, "SB0411"),
        ("deny = ['SB0411']", " --allow SB0411", 0, "SB0507"),
        ("allow = ['SB0507']", " --deny all", 1, "SB0411"),
        ("allow = ['SB0507']", " --deny SB0507", 1, "SB0507 SB0411"),
        ("deny = ['all']", " --allow SB0507,SB0411", 0, ""),
        ("allow = ['SB0502']", "", 1, "SB0006"),
        ("allow = ['SB0507']\ndeny = ['SB0507']", "", 1, "SB0006"),
        ("", " --allow SB0502", 2, ""),
        ("", " --deny SB9999", 2, ""),
    ] {
        let run = project(settings).run(&format!("check{flags}"));
        let shown: Vec<_> = run
            .stderr
            .match_indices("[SB")
            .map(|(at, _)| &run.stderr[at + 1..at + 7])
            .collect();
        assert_eq!(
            (run.status, &*shown.join(" ")),
            (status, codes),
            "{settings}{flags}"
        );
    }
    assert!(
        project("")
            .run("check --deny-warnings")
            .stderr
            .ends_with("2 denied warnings\n")
    );
}

#[test]
fn a_flood_is_cut_off_with_a_count_unless_it_is_json() {
    let project = project("");
    project.write(
        "assets/z.scene.ron",
        format!("Scene(objects: [{}])", "(layer: true),\n".repeat(3000)),
    );

    for format in ["human", "github"] {
        let shown = project
            .run(&format!("check --message-format {format}"))
            .stderr;
        assert_eq!(shown.matches("SB0104").count(), 20);
        assert!(
            shown.contains("and 2980 more errors and 2 more warnings")
                && shown.ends_with("3000 errors\n"),
            "{shown}"
        );
    }
    assert_eq!(
        project
            .run("check --message-format json")
            .stderr
            .lines()
            .count(),
        3002
    );
}
