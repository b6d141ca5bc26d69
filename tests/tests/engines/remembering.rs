//! Scenes that come back as they were left, and references that wait for them, in every world.

use std::time::Duration;

use scenebake::glam::Vec3;
use scenebake::{Error, Host, Pack, Placement, Report, Save, Stage, Transform};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, losses, outline};

use crate::campaigns::{hp, hurt, reopened};
use crate::conformance::{read, write};
use crate::merges::quit_and_update;

/// Two levels that share a layer. `cellar` is what the second has beside its vat.
fn campaign(cellar: &str) -> Pack {
    let yard = r#"Scene(layers: ["sky"], objects: [(id: "h", name: "hero", persistent: true, components: [Maybe(None)]),
        (id: "g", name: "gem"), (id: "o", name: "orc", position: (1, 0, 0), components: [Health(hp: 9)])])"#;
    bake(&[
        ("yard", yard),
        (
            "cellar",
            &format!(
                r#"Scene(layers: ["sky"], objects: [(id: "v", name: "vat", components: [Health(hp: 5)]), {cellar}])"#
            ),
        ),
        (
            "sky",
            r#"Scene(objects: [(id: "c", name: "clock", components: [Health(hp: 0)])])"#,
        ),
    ])
}

/// Loads the yard, takes its gem and hurts its orc.
fn play_the_yard(stage: &mut Stage<impl Host>, pack: &Pack) {
    stage.add_pack(pack).unwrap();
    stage.load_scene("yard").unwrap();
    stage.despawn(at(stage, "gem")).unwrap();
    hurt(stage, "orc", 2);
}

fn finish_streams(stage: &mut Stage<impl Host>) {
    while stage.is_streaming() {
        stage.stream(Duration::from_secs(1));
    }
}

pub fn a_scene_is_as_it_was_left_until_it_is_forgotten(stage: &mut Stage<impl Host>) {
    stage.remember_scenes();
    play_the_yard(stage, &campaign(""));
    assert!(!stage.is_restored(at(stage, "orc")));
    stage.change_scene("cellar").unwrap();
    assert!(stage.is_remembered("yard") && !stage.is_remembered("cellar"));

    stage.stream_scene_change("yard").unwrap();
    finish_streams(stage);
    assert_eq!((&*outline(stage), hp(stage, "orc")), ("hero orc clock", 2));
    assert!(stage.is_restored(at(stage, "orc")));
    assert_eq!(stage.take_return_report(), Report::default());

    stage.change_scene("cellar").unwrap();
    stage.forget_scene("yard").unwrap();
    stage.change_scene("yard").unwrap();
    assert_eq!(
        (&*outline(stage), hp(stage, "orc")),
        ("hero gem orc clock", 9)
    );
}

pub fn one_save_holds_a_campaign_across_an_update(stage: &mut Stage<impl Host>) {
    stage.remember_scenes();
    play_the_yard(
        stage,
        &campaign(r#"(id: "r", name: "rat", components: [Health(hp: 5)])"#),
    );
    stage.change_scene("cellar").unwrap();
    hurt(stage, "vat", 1);
    hurt(stage, "rat", 1);
    stage.change_scene("yard").unwrap();
    let save = reopened(stage.save_changes());

    quit_and_update(stage, &campaign(r#"(id: "b", name: "bat")"#));
    stage.forget_scene("cellar").unwrap();
    assert_eq!(stage.load(&save).unwrap(), Report::default());
    assert_eq!((&*outline(stage), hp(stage, "orc")), ("hero orc clock", 2));
    stage.change_scene("cellar").unwrap();
    assert_eq!(
        (&*outline(stage), hp(stage, "vat")),
        ("hero vat bat clock", 1)
    );
    assert_eq!(losses(&stage.take_return_report()), ["rat//"]);
}

pub fn a_shared_layer_goes_on_while_a_scene_is_away(stage: &mut Stage<impl Host>) {
    stage.remember_scenes();
    play_the_yard(stage, &campaign(""));
    stage.load_scene("cellar").unwrap();
    hurt(stage, "clock", 1);
    stage.unload_scene(stage.loaded("yard").unwrap()).unwrap();
    hurt(stage, "clock", 2);
    stage.load_scene("yard").unwrap();
    assert_eq!([hp(stage, "clock"), hp(stage, "orc")], [2, 2]);
}

pub fn a_scene_comes_back_where_the_game_wants_it(stage: &mut Stage<impl Host>) {
    stage.remember_scenes();
    play_the_yard(stage, &campaign(""));
    stage
        .set_transform(at(stage, "orc"), Transform::at(Vec3::Y))
        .unwrap();
    stage.unload_scene(stage.loaded("yard").unwrap()).unwrap();
    stage.spawn_at("yard", Transform::at(Vec3::Z)).unwrap();
    assert_eq!(
        stage.transform(at(stage, "orc")).unwrap().position,
        Vec3::Y + Vec3::Z
    );

    stage.unload_scene(stage.loaded("yard").unwrap()).unwrap();
    let ship = stage.create("ship");
    stage.spawn_at("yard", Placement::under(ship)).unwrap();
    assert_eq!(outline(stage), "hero ship(orc clock)");
    assert_eq!(hp(stage, "ship/orc"), 2);
}

pub fn a_scene_is_streamed_with_its_save(stage: &mut Stage<impl Host>) {
    play_the_yard(stage, &campaign(""));
    let save = reopened(stage.save_scene_changes(stage.loaded("yard").unwrap()));
    assert!(matches!(
        stage.remember_save(&save),
        Err(Error::AlreadyLoaded(_))
    ));
    let whole: Save = stage.save_changes().unwrap();
    assert!(matches!(
        stage.remember_save(&whole),
        Err(Error::NotASceneSave)
    ));

    stage.change_scene("cellar").unwrap();
    stage.remember_save(&save).unwrap();
    stage.stream_scene("yard").unwrap();
    finish_streams(stage);
    assert_eq!(
        (&*outline(stage), hp(stage, "orc")),
        ("hero vat clock orc", 2)
    );
}

pub fn a_reference_waits_for_its_scene_across_a_save(stage: &mut Stage<impl Host>) {
    let pack = campaign("");
    play_the_yard(stage, &pack);
    write(stage, at(stage, "hero"), Maybe(Some(at(stage, "orc"))));
    stage.change_scene("cellar").unwrap();
    let target = |stage: &Stage<_>| read::<Maybe>(stage, at(stage, "hero")).0.unwrap();
    assert!(!stage.contains(target(stage)));
    let save = reopened(stage.save_changes());

    quit_and_update(stage, &pack);
    assert_eq!(stage.load(&save).unwrap(), Report::default());
    stage.change_scene("yard").unwrap();
    assert_eq!(target(stage), at(stage, "orc"));
}
