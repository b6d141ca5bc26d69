//! What happens where the game and the source have both changed a level, in every world.

use scenebake::glam::Vec3;
use scenebake::{Host, Pack, Report, Save, Stage, Transform};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, level, losses, outline, start};

use crate::conformance::{read, write};

pub fn health(hp: i32, max: i32) -> Health {
    Health { hp, max, hits: 0 }
}

fn world_x(stage: &Stage<impl Host>, path: &str) -> f32 {
    stage.world_transform(at(stage, path)).unwrap().position.x
}

fn despawn(stage: &mut Stage<impl Host>, path: &str) {
    stage.despawn(at(stage, path)).unwrap();
}

/// Leaves a world that has no objects, and an update of its only pack.
pub fn quit_and_update(stage: &mut Stage<impl Host>, new: &Pack) {
    for root in stage.roots() {
        stage.despawn(root).unwrap();
    }
    while let Some(&scene) = stage.scenes().first() {
        stage.unload_scene(scene).unwrap();
    }
    stage.reload(&stage.packs()[0].clone(), new).unwrap();
}

/// Saves, enters the level of an update, and applies the save.
fn apply_after_update(stage: &mut Stage<impl Host>, new: &Pack) -> Report {
    let save = Save::from_bytes(stage.save().unwrap().as_bytes()).unwrap();
    quit_and_update(stage, new);
    stage.load_scene("main").unwrap();
    stage.apply_save(&save).unwrap()
}

pub fn a_passenger_outlives_a_boat_that_the_source_removes(stage: &mut Stage<impl Host>) {
    let pier = |boat| {
        level(&format!(
            r#"(name: "pier", position: (10, 0), children: [{boat}]), (name: "cat", position: (1, 0))"#
        ))
    };
    let (old, new) = (pier(r#"(name: "boat", position: (4, 0))"#), pier(""));
    start(stage, &old);
    stage
        .set_parent(at(stage, "cat"), at(stage, "boat"))
        .unwrap();

    let reloaded = stage.reload(&old, &new).unwrap();
    assert_eq!(outline(stage), "pier(cat)");
    assert_eq!(world_x(stage, "cat"), 15.0);
    assert!(reloaded.report.is_empty());
}

pub fn a_reload_wins_a_conflict_and_reports_the_field(stage: &mut Stage<impl Host>) {
    let version = |max| {
        level(&format!(
            r#"(name: "orc", components: [Health(hp: 1, max: {max})]), (name: "dead", tag: "{max}")"#
        ))
    };
    let (old, new) = (version(10), version(20));
    start(stage, &old);
    write(stage, at(stage, "orc"), health(5, 15));
    despawn(stage, "dead");

    let reloaded = stage.reload(&old, &new).unwrap();
    assert_eq!(outline(stage), "orc");
    assert_eq!(read::<Health>(stage, at(stage, "orc")), health(5, 20));
    assert_eq!(losses(&reloaded.report), ["orc/Health/max"]);
}

pub fn a_reload_copes_with_dead_keys_and_keeps_prefab_refs_equal(stage: &mut Stage<impl Host>) {
    let version = |range| {
        let main = format!(
            r#"Scene(objects: [(name: "a"), (name: "b"), (name: "tower", components: [
            Everything(weights: {{Name("a"): 1, Name("b"): 2}}), Aim(muzzle: "", bullet: "shell", range: {range})])])"#
        );
        bake(&[("main", &main), ("shell", "Prefab(root: ())")])
    };
    let (old, new) = (version(1), version(2));
    start(stage, &old);
    let shell = stage.prefab_ref("shell").unwrap();
    despawn(stage, "a");
    despawn(stage, "b");

    stage.reload(&old, &new).unwrap();
    let aim = read::<Aim>(stage, at(stage, "tower"));
    assert_eq!((aim.range, aim.bullet), (2.0, Some(shell)));
    assert_eq!(stage.prefab_ref("shell").unwrap(), shell);
}

pub fn a_scene_follows_its_file_again_after_a_bake_without_it(stage: &mut Stage<impl Host>) {
    let [old, new] = ["old", "new"].map(|name| level(&format!(r#"(id: "a", name: "{name}")"#)));
    let without = bake(&[("other", "Scene()")]);
    start(stage, &old);

    let reloaded = stage.reload(&old, &without).unwrap();
    assert_eq!(losses(&reloaded.report), ["main//"]);
    stage.reload(&without, &new).unwrap();
    assert_eq!(outline(stage), "new");
    assert!(stage.loaded("main").is_some());
}

pub fn a_saved_hero_follows_his_prefab_beyond_his_scene(stage: &mut Stage<impl Host>) {
    let [old, new] = ["old", "new"].map(|name| {
        bake(&[
            ("hero", &format!(r#"Prefab(root: (name: "{name}"))"#)),
            (
                "main",
                r#"Scene(objects: [(id: "h", prefab: "hero", persistent: true)])"#,
            ),
            ("next", "Scene()"),
        ])
    });
    start(stage, &old);
    stage.change_scene("next").unwrap();
    let save = stage.save().unwrap();
    despawn(stage, "old");

    assert!(stage.load(&save).unwrap().is_empty());
    stage.reload(&old, &new).unwrap();
    assert_eq!(outline(stage), "new");
}

pub fn a_save_keeps_places_and_objects_that_the_level_regroups(stage: &mut Stage<impl Host>) {
    start(
        stage,
        &level(
            r#"(id: "b", name: "barrel", position: (50, 0)), (id: "p", name: "pot"), (id: "c", name: "coin")"#,
        ),
    );
    stage
        .set_transform(at(stage, "barrel"), Transform::at(Vec3::X * 53.0))
        .unwrap();
    despawn(stage, "pot");

    let new = level(
        r#"(name: "cellar", position: (50, 0), children: [(id: "b", name: "barrel")]),
        (id: "p", name: "pot", position: (7, 0), children: [(id: "c", name: "coin")])"#,
    );
    assert!(apply_after_update(stage, &new).is_empty());
    assert_eq!(world_x(stage, "barrel"), 53.0);
    assert_eq!(world_x(stage, "coin"), 7.0);
    assert_eq!(stage.search(None, "pot").unwrap(), None);
}

pub fn what_an_old_save_never_had_is_not_taken_for_despawned(stage: &mut Stage<impl Host>) {
    start(stage, &level(r#"(name: "well")"#));
    let old_save = stage.save().unwrap();
    let new = level(r#"(name: "well"), (name: "bucket")"#);
    quit_and_update(stage, &new);
    assert!(stage.load(&old_save).unwrap().is_empty());
    assert_eq!(outline(stage), "well");

    assert!(apply_after_update(stage, &new).is_empty());
    assert_eq!(outline(stage), "well bucket");
}

pub fn a_save_keeps_the_scene_that_an_object_was_moved_to(stage: &mut Stage<impl Host>) {
    start(
        stage,
        &bake(&[
            ("main", r#"Scene(objects: [(name: "key")])"#),
            ("bag", "Scene()"),
        ]),
    );
    let (main, bag) = (
        stage.loaded("main").unwrap(),
        stage.load_scene("bag").unwrap().scene(),
    );
    stage.move_to_scene(at(stage, "key"), bag).unwrap();
    let save = stage.save().unwrap();
    despawn(stage, "key");
    stage.unload_scene(main).unwrap();
    stage.load_scene("main").unwrap();

    assert!(stage.apply_save(&save).unwrap().is_empty());
    assert_eq!(stage.scene_of(at(stage, "key")), Some(bag));
}

pub fn state_that_may_have_gone_to_a_namesake_is_reported(stage: &mut Stage<impl Host>) {
    start(
        stage,
        &level(r#"(name: "chest", position: (1, 0), components: [Health(hp: 1)])"#),
    );
    write(stage, at(stage, "chest"), health(0, 100));

    let new = level(
        r#"(name: "chest", position: (9, 0)), (name: "chest", position: (1, 0), components: [Health(hp: 1)])"#,
    );
    let report = apply_after_update(stage, &new);
    assert_eq!(losses(&report), ["chest//"]);
    assert!(report.to_string().contains("has no `id`"), "{report}");
}

pub fn a_despawned_placement_that_may_be_back_is_reported(stage: &mut Stage<impl Host>) {
    let [old, new] = ["urn", "vase"].map(|name| {
        bake(&[
            ("pot", &format!(r#"Prefab(root: (name: "{name}"))"#)),
            (
                "main",
                r#"Scene(objects: [(prefab: "pot"), (name: "floor")])"#,
            ),
        ])
    });
    start(stage, &old);
    despawn(stage, "urn");

    assert_eq!(losses(&apply_after_update(stage, &new)), ["urn//"]);
}

pub fn late_references_are_bound_again_when_their_layer_is_back(stage: &mut Stage<impl Host>) {
    let main = r#"Scene(layers: ["town"], extern_keys: ["inn"], objects: [(name: "sign", components: [To("G:inn")])])"#;
    start(
        stage,
        &bake(&[
            ("main", main),
            ("town", r#"Scene(objects: [(name: "inn", key: "inn")])"#),
        ]),
    );
    stage.unload_layer(stage.loaded("town").unwrap()).unwrap();
    assert_eq!(stage.rebind().unwrap().losses.len(), 1);

    stage.load_layer("town").unwrap();
    assert!(stage.rebind().unwrap().is_empty());
    assert_eq!(read::<To>(stage, at(stage, "sign")).0, at(stage, "inn"));
}

pub fn a_rebind_leaves_what_the_game_has_made_of_a_value(stage: &mut Stage<impl Host>) {
    let scout =
        r#"(components: [Everything(tree: Fork([Leaf("G:inn"), Leaf("G:inn"), Leaf("G:inn")]))])"#;
    let main = format!(r#"Scene(layers: ["town"], extern_keys: ["inn"], objects: [{scout}])"#);
    start(
        stage,
        &bake(&[
            ("main", &main),
            ("town", r#"Scene(objects: [(name: "inn", key: "inn")])"#),
        ]),
    );
    let scout = stage.roots()[0];
    let route = |inn| {
        Some(Tree::Fork(vec![
            Tree::Leaf(inn),
            Tree::Leaf(scout),
            Tree::Fork(Vec::new()),
        ]))
    };
    write(
        stage,
        scout,
        AllTypes {
            tree: route(at(stage, "inn")),
            ..AllTypes::default()
        },
    );

    stage.unload_layer(stage.loaded("town").unwrap()).unwrap();
    stage.load_layer("town").unwrap();
    assert!(stage.rebind().unwrap().is_empty());
    assert_eq!(read::<AllTypes>(stage, scout).tree, route(at(stage, "inn")));
}

pub fn a_property_that_both_sides_have_changed_is_reported(stage: &mut Stage<impl Host>) {
    let [old, new] = [1, 2].map(|team| {
        bake(&[(
            "unit",
            &format!(r#"Prefab(params: {{"team": {team}}}, root: (name: "unit"))"#),
        )])
    });
    start(stage, &old);
    let unit = stage.spawn("unit").unwrap();
    stage
        .set_property(stage.instantiating(unit).unwrap().id(), "team", 9)
        .unwrap();

    let reloaded = stage.reload(&old, &new).unwrap();
    assert_eq!(losses(&reloaded.report), ["unit//team"]);
}
