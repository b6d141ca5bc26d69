//! Lookups by name among several scenes and players, in every world.

use scenebake::{Host, Stage};
use scenebake_tests::{at, bake, level, start};

pub fn a_holder_prefers_its_own_scene_with_its_layers(stage: &mut Stage<impl Host>) {
    let main = r#"Scene(objects: [(name: "gate", key: "far"), (name: "bell")])"#;
    let fort = r#"Scene(layers: ["walls"], objects: [(name: "lever")])"#;
    let walls = r#"Scene(objects: [(name: "gate", key: "near")])"#;
    start(
        stage,
        &bake(&[("main", main), ("fort", fort), ("walls", walls)]),
    );
    let fort = stage.load_scene("fort").unwrap().scene();
    let lever = at(stage, "lever");

    for _ in ["without an index", "with one"] {
        assert_eq!(stage.named("gate").from(lever).find(), stage.by_key("near"));
        assert_eq!(stage.named("gate").find(), stage.by_key("far"));
        assert_eq!(
            stage.named("gate").in_scene(fort).find(),
            stage.by_key("near")
        );
        assert_eq!(
            stage.named("bell").from(lever).find(),
            Some(at(stage, "bell"))
        );
        assert_eq!(stage.named("bell").in_scene(fort).find(), None);
        stage.index_names();
    }
}

pub fn a_search_can_ignore_the_local_player(stage: &mut Stage<impl Host>) {
    start(stage, &level(r#"(name: "flag"), (name: "flag")"#));
    let flags = stage.roots();
    stage.set_owner(flags[1], Some(2)).unwrap();
    stage.set_local_player(Some(2));

    assert_eq!(stage.named("flag").all(), [flags[1]]);
    assert_eq!(stage.named("flag").ignoring_local_player().all(), flags);
}

pub fn an_index_follows_spawns_renames_and_despawns(stage: &mut Stage<impl Host>) {
    stage.index_names();
    start(stage, &level(r#"(name: "egg"), (name: "nest")"#));
    let egg = stage.named("egg").find().unwrap();

    stage.set_name(egg, "chick").unwrap();
    assert_eq!(stage.named("egg").find(), None);
    assert_eq!(stage.named("chick").find(), Some(egg));
    stage.despawn(egg).unwrap();
    assert_eq!(stage.named("chick").find(), None);
}
