//! A mod's folder in the editor.

use super::client::Client;
use super::labels;
use crate::common::Project;
use crate::mods::{AMEND, AMEND_TEXT};

#[test]
fn an_amend_is_checked_completed_and_explained_with_the_kit() {
    let project = Project::with_mods();
    std::fs::remove_dir_all(project.path("game")).unwrap();
    let mut client = Client::of(project);
    client.open(AMEND, &AMEND_TEXT.replace("most", "mots"));
    assert!(
        client.diagnostics(AMEND, 1)[0]["message"]
            .to_string()
            .contains("did you mean `most`")
    );
    for (text, expected) in [
        ("|", "Amend"),
        (r#"Amend(of: "|")"#, "ice/shard tower yard"),
        (
            r#"Amend(of: "yard", |)"#,
            "when layers extern_keys resources objects overrides",
        ),
        (
            r#"Amend(of: "tower", components: [Hp(now: 1, |)])"#,
            "most icon",
        ),
        (
            r#"Amend(of: "tower", overrides: [Remove(at: "|")])"#,
            "flag",
        ),
    ] {
        assert_eq!(
            labels(&client.ask("completion", AMEND, text)).join(" "),
            expected,
            "{text}"
        );
    }
    let hover = client.ask("hover", AMEND, &AMEND_TEXT.replace("most", "mo|st"));
    assert!(hover.to_string().contains("When it is new."), "{hover}");
    let found = client.ask("definition", AMEND, &AMEND_TEXT.replace("tower", "to|wer"));
    assert_eq!(found[0]["uri"], client.uri("kit/assets/tower.prefab.ron"));
}
