//! What differs between editors and between projects: abilities, paths and what is on disk.

use std::fs;

use serde_json::{Value, json};

use super::client::{Client, applied, covered};
use crate::common::{MANIFEST, Project};

const SCENE: &str = "assets/a,b.scene.ron";
const GUN: &str = "assets/gun.prefab.ron";
const PLACES_A_GUN: &str = r#"Scene(objects: [(key: "camera"),
    (prefab: "gun", args: {"mode": Single}, overrides: [Patch(at: "tip", active: false)])])"#;
const BROKEN: &str = "Scene(objects: [(components: [Aimm])])";

fn client_with(capabilities: Value) -> Client {
    let mut client = Client::start(Project::with_scene(PLACES_A_GUN), "lsp");
    client.request("initialize", json!({"capabilities": capabilities}));
    client.open(SCENE, PLACES_A_GUN);
    client
}

#[test]
fn a_plain_client_gets_plain_edits_flat_symbols_and_no_markdown() {
    let mut client =
        client_with(json!({"textDocument": {"hover": {"contentFormat": ["plaintext"]}}}));
    let edit = client.ask("rename", SCENE, &PLACES_A_GUN.replace("tip", "t|ip"));
    assert_eq!(
        applied(PLACES_A_GUN, &edit["changes"][client.uri(SCENE)]),
        PLACES_A_GUN.replace("tip", "new")
    );
    assert!(edit["changes"][client.uri(GUN)].is_array() && edit["documentChanges"].is_null());

    let symbols = client.ask("documentSymbol", SCENE, &format!("|{PLACES_A_GUN}"));
    assert_eq!(
        [&symbols[2]["name"], &symbols[2]["containerName"]],
        ["tip", "gun"]
    );
    assert!(covered(PLACES_A_GUN, &symbols[2]["location"]["range"]).starts_with("Patch("));

    let hover = client.ask("hover", SCENE, &PLACES_A_GUN.replace("active", "act|ive"));
    assert_eq!(hover["contents"]["kind"], "plaintext");
    assert!(
        hover["contents"]["value"]
            .as_str()
            .unwrap()
            .starts_with("active: bool\n")
    );
}

#[test]
fn a_client_that_cannot_move_files_is_told_of_the_command() {
    let mut client =
        client_with(json!({"workspace": {"workspaceEdit": {"documentChanges": true}}}));
    let response = client.ask_at("rename", SCENE, &json!({"line": 1, "character": 15}));
    let message = response["error"]["message"].as_str().unwrap();
    assert!(message.contains("scenebake rename file"), "{message}");
}

#[test]
fn code_actions_are_of_the_kinds_that_were_asked_for() {
    let mut client = Client::of(Project::with_scene(BROKEN));
    client.open(SCENE, BROKEN);
    for (kind, count) in [
        ("quickfix", 1),
        ("source.organizeImports", 0),
        ("refactor", 0),
    ] {
        let params = json!({
            "textDocument": {"uri": client.uri(SCENE)},
            "range": {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}},
            "context": {"diagnostics": [], "only": [kind]},
        });
        let actions = client.request("textDocument/codeAction", params)["result"].take();
        assert_eq!(actions.as_array().unwrap().len(), count, "{kind}");
    }
}

#[cfg(unix)]
#[test]
fn files_are_named_through_the_link_that_the_client_uses() {
    let project = Project::with_scene("Scene()");
    project.write("assets/bad.scene.ron", BROKEN);
    std::os::unix::fs::symlink(project.path("assets"), project.path("link")).unwrap();
    let uri = |file: &str| format!("file://{}", project.path(file).display());
    let [scene, linked, direct] = [
        "link/a,b.scene.ron",
        "link/bad.scene.ron",
        "assets/bad.scene.ron",
    ]
    .map(uri);
    let mut client = Client::of(project);
    client.open_uri(&scene, "Scene()");
    client.diagnostics_of_uri(&linked, 1);

    // Under another name, the same file leaves nothing behind under the old one.
    client.open_uri(&direct, BROKEN);
    client.diagnostics_of_uri(&linked, 0);
    client.diagnostics_of_uri(&direct, 1);
}

#[test]
fn a_folder_that_is_made_again_is_still_watched() {
    let project = Project::with_scene("Scene()");
    let file = "assets/more/bad.scene.ron";
    project.write(file, BROKEN);
    let mut client = Client::of(project);
    client.open(SCENE, "Scene()");
    for _ in 0..2 {
        client.diagnostics(file, 1);
        fs::remove_dir_all(client.project.path("assets/more")).unwrap();
        client.project.write(file, "Scene()");
        client.diagnostics(file, 0);
        client.project.write(file, BROKEN);
    }
    client.diagnostics(file, 1);
}

#[test]
fn rust_that_goes_and_comes_back_is_seen() {
    let mut client = Client::of(Project::with_scene("Scene()"));
    client.open(SCENE, "Scene()");
    client.diagnostics(SCENE, 0);
    let [here, away] = ["src", "away"].map(|folder| client.project.path(folder));
    fs::rename(&here, &away).unwrap();
    let uri = loop {
        let mut notice = client.notice("textDocument/publishDiagnostics");
        if notice["diagnostics"] != json!([]) {
            break notice["uri"].take();
        }
    };
    fs::rename(&away, &here).unwrap();
    client.diagnostics_of_uri(uri.as_str().unwrap(), 0);
}

#[test]
fn the_schema_file_is_seen_as_it_comes_and_goes() {
    let scene = "Scene(objects: [(components: [Foreign])])";
    let mut client = Client::of(Project::with_scene(scene));
    client.open(SCENE, scene);
    client.diagnostics(SCENE, 1);
    client.project.write(
        "scenebake.schema.ron",
        r#"Schema(version: 2, types: [(path: "x::Foreign", name: "Foreign", component: true, body: Struct(Unit([])))])"#,
    );
    client.diagnostics(SCENE, 0);
    fs::remove_file(client.project.path("scenebake.schema.ron")).unwrap();
    client.diagnostics(SCENE, 1);
}

#[test]
fn assets_outside_their_package_are_served() {
    let project = Project::empty();
    project.write("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]");
    for (name, assets) in [("client", "../../art"), ("server", "../../assets")] {
        let manifest = MANIFEST.replace("game", name);
        project.write(
            format!("crates/{name}/Cargo.toml"),
            format!("{manifest}metadata.scenebake.assets = \"{assets}\""),
        );
        project.write(format!("crates/{name}/src/main.rs"), "");
    }
    project.write(SCENE, BROKEN);
    let mut client = Client::of(project);
    client.open(SCENE, BROKEN);
    client.diagnostics(SCENE, 1);

    client.open("elsewhere/lost.scene.ron", BROKEN);
    let message = client.notice("window/showMessage")["message"].take();
    assert!(message.as_str().unwrap().contains("lost.scene.ron"));
}

#[test]
fn opening_a_file_as_it_was_baked_tells_of_that_file_alone() {
    let project = Project::with_scene("Scene()");
    let files = ["assets/x.scene.ron", "assets/y.scene.ron"];
    for file in files {
        project.write(file, BROKEN);
    }
    let mut client = Client::of(project);
    client.open(SCENE, "Scene()");
    client.diagnostics(files[1], 1);
    // A bake would tell of every open file again.
    for file in files {
        client.open(file, BROKEN);
        let notice = client.notice("textDocument/publishDiagnostics");
        assert_eq!(notice["uri"], client.uri(file));
        assert_eq!(covered(BROKEN, &notice["diagnostics"][0]["range"]), "Aimm");
    }
}

#[test]
fn each_of_many_references_on_one_line_has_its_place() {
    let holders = r#"(name: "é😀", components: [Aim(at: Name("x"), mode: Single)]),"#.repeat(50);
    let text = format!("Scene(objects: [(name: \"|x\"), {holders}])");
    let mut client = client_with(Value::Null);
    let found = client.ask("references", SCENE, &text);
    let (found, text) = (found.as_array().unwrap(), text.replace('|', ""));
    assert_eq!(found.len(), 50);
    assert_eq!(covered(&text, &found[0]["range"]), "Name(\"x\")");
    assert_eq!(covered(&text, &found[49]["range"]), "Name(\"x\")");
}
