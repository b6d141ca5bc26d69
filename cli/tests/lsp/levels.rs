//! A `.levels.ron` file in the editor.

use super::client::{Client, applied, covered};
use super::labels;
use crate::common::Project;
use crate::tools::levels::{LEVELS, LEVELS_TEXT};

fn client() -> Client {
    let mut client = Client::of(Project::with_levels());
    client.open(LEVELS, LEVELS_TEXT);
    client
}

#[test]
fn its_fields_files_and_prefabs_are_completed() {
    let mut client = client();
    for (text, expected) in [
        ("|", "Levels"),
        (
            "Levels(files: [], |)",
            "prefabs cells ignore pixels_per_unit id",
        ),
        ("Levels(files: [\"|\"])", "maps/cave.ldtk maps/yard.tmj"),
        ("Levels(cells: {\"rock\": \"|\"})", "chest mob"),
    ] {
        let completion = client.ask("completion", LEVELS, text);
        let mut labels = labels(&completion);
        labels.retain(|label| !label.starts_with("world/") && *label != "start");
        assert_eq!(labels.join(" "), expected, "{text}");
    }
}

#[test]
fn its_names_are_explained_followed_mended_and_renamed() {
    let mut client = client();
    let at = |word: &str| LEVELS_TEXT.replacen(word, &format!("{}|{}", &word[..2], &word[2..]), 1);
    let hover = client.ask("hover", LEVELS, &at("prefabs"));
    assert!(hover["contents"]["value"].to_string().contains("each type"));
    for (word, file) in [
        ("\"mob", "assets/mob.prefab.ron"),
        ("maps/yard", "assets/maps/yard.tmj"),
    ] {
        assert_eq!(
            client.ask("definition", LEVELS, &at(word))[0]["uri"],
            client.uri(file)
        );
    }
    let found = client.ask("references", LEVELS, &at("\"mob"));
    assert_eq!(found[0]["uri"], client.uri("assets/maps/yard.tmj"));
    assert_eq!(found[1]["uri"], client.uri(LEVELS));
    assert_eq!(covered(LEVELS_TEXT, &found[1]["range"]), "\"mob\"");

    let changes = client.ask("rename", LEVELS, &at("\"mob"))["documentChanges"].take();
    assert_eq!(
        applied(LEVELS_TEXT, &changes[0]["edits"]),
        LEVELS_TEXT.replace("\"mob", "\"new")
    );

    let wrong = LEVELS_TEXT.replace("\"mob", "\"mo|bb");
    let actions = client.ask("codeAction", LEVELS, &wrong);
    let edits = &actions[0]["edit"]["changes"][client.uri(LEVELS)];
    assert_eq!(applied(&wrong.replace('|', ""), edits), LEVELS_TEXT);
}
