//! Saves of changes, and what is kept out of saves, in every world.

use scenebake::{Host, Pack, Save, Spawnable, Stage};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, level, losses, outline, start};

use crate::conformance::{read, write};
use crate::merges::{health, quit_and_update};

pub fn the_size_follows_the_changes_and_not_the_level(stage: &mut Stage<impl Host>) {
    let mut sizes = Vec::new();
    stage.add_pack(&level("")).unwrap();
    for count in [10, 2000] {
        quit_and_update(
            stage,
            &level(&r#"(name: "tree", components: [Health(hp: 9)]),"#.repeat(count)),
        );
        stage.load_scene("main").unwrap();
        let trees = stage.roots();
        write(stage, trees[3], health(1, 100));
        stage.despawn(trees[5]).unwrap();
        sizes.push(stage.save_changes().unwrap().as_bytes().len());
    }
    assert!(sizes[1] <= sizes[0] + 16 && sizes[1] < 500, "{sizes:?}");
}

fn orcs(max: i32) -> Pack {
    let orc = format!(
        r#"Prefab(params: {{"hp": 5}}, root: (name: "orc", components: [Health(hp: Param("hp"), max: {max})]))"#
    );
    bake(&[
        ("orc", &orc),
        (
            "main",
            r#"Scene(objects: [(id: "a", prefab: "orc"), (id: "b", prefab: "orc")])"#,
        ),
    ])
}

pub fn untouched_values_follow_an_update(stage: &mut Stage<impl Host>) {
    start(stage, &orcs(10));
    stage.spawn("orc".with("hp", 7)).unwrap();
    let hurt = stage.spawn("orc").unwrap().root();
    write(stage, hurt, health(2, 10));
    write(stage, stage.roots()[0], health(1, 10));
    write(stage, stage.roots()[1], health(5, 11));
    let save = Save::from_bytes(stage.save_changes().unwrap().as_bytes()).unwrap();

    quit_and_update(stage, &orcs(20));
    assert!(stage.load(&save).unwrap().is_empty());
    let loaded: Vec<Health> = stage.roots().iter().map(|&orc| read(stage, orc)).collect();
    assert_eq!(
        loaded,
        [health(1, 20), health(5, 11), health(7, 20), health(2, 20)]
    );
}

pub fn a_changed_object_that_an_update_removes_stays_gone_and_is_reported(
    stage: &mut Stage<impl Host>,
) {
    start(
        stage,
        &level(r#"(name: "hut"), (name: "shed"), (name: "barn")"#),
    );
    stage.set_tag(at(stage, "shed"), "burnt").unwrap();
    let save = stage.save_changes().unwrap();

    quit_and_update(stage, &level(r#"(name: "hut")"#));
    assert_eq!(losses(&stage.load(&save).unwrap()), ["shed//"]);
    assert_eq!(outline(stage), "hut");
}

pub fn a_level_is_as_it_was_left_and_the_hero_as_he_is(stage: &mut Stage<impl Host>) {
    let main = r#"Scene(objects: [(name: "hero", key: "hero", persistent: true, components: [Health(hp: 9)]),
        (name: "door", components: [To("G:hero")]), (name: "coin")])"#;
    let torch = r#"Prefab(root: (name: "torch"))"#;
    start(
        stage,
        &bake(&[("main", main), ("cave", "Scene()"), ("torch", torch)]),
    );
    let hero = at(stage, "hero");
    stage.despawn(at(stage, "coin")).unwrap();
    stage.set_tag(at(stage, "door"), "open").unwrap();
    stage.spawn("torch").unwrap();
    let left = stage
        .save_scene_changes(stage.loaded("main").unwrap())
        .unwrap();

    stage.change_scene("cave").unwrap();
    write(stage, hero, health(3, 100));
    stage.change_scene("main").unwrap();
    assert!(stage.apply_save(&left).unwrap().is_empty());

    assert_eq!(outline(stage), "hero door torch");
    assert_eq!(stage.tag(at(stage, "door")), Some("open"));
    assert_eq!(read::<To>(stage, at(stage, "door")).0, hero);
    assert_eq!(read::<Health>(stage, hero).hp, 3);
}

pub fn what_is_kept_out_is_neither_saved_nor_touched(stage: &mut Stage<impl Host>) {
    start(
        stage,
        &level(r#"(name: "lamp", components: [Light(intensity: 1), Health(hp: 1)])"#),
    );
    stage.never_save::<Light>();
    stage.never_save_objects_with::<Smoke>();
    let (menu, puff) = (stage.create("menu"), stage.create("puff"));
    let button = stage.create("button");
    stage.set_parent(button, menu).unwrap();
    stage.set_saved(menu, false).unwrap();
    write(stage, puff, Smoke);
    assert!(!stage.is_saved(button));
    assert_eq!(
        losses(&stage.unsaved()),
        ["lamp/Light/", "menu//", "puff//"]
    );

    let saves = [stage.save().unwrap(), stage.save_changes().unwrap()];
    stage.despawn(puff).unwrap();
    let lamp = at(stage, "lamp");
    for save in saves {
        write(
            stage,
            lamp,
            Light {
                intensity: 8.0,
                ..Light::default()
            },
        );
        write(stage, lamp, health(0, 100));
        assert!(stage.load(&save).unwrap().is_empty());
        assert_eq!(outline(stage), "lamp menu(button)");
        assert_eq!(read::<Light>(stage, lamp).intensity, 8.0);
        assert_eq!(read::<Health>(stage, lamp).hp, 1);
    }
}

pub fn what_is_left_of_an_instance_outlives_its_regrouping(stage: &mut Stage<impl Host>) {
    let version = |children| {
        bake(&[
            (
                "car",
                &format!(r#"Prefab(root: (name: "car", children: [{children}]))"#),
            ),
            ("main", r#"Scene(objects: [(prefab: "car")])"#),
        ])
    };
    start(
        stage,
        &version(r#"(name: "wheel", children: [(id: "n", name: "nut")])"#),
    );
    stage.detach(at(stage, "wheel")).unwrap();
    stage.despawn(at(stage, "car")).unwrap();
    let save = stage.save_changes().unwrap();

    quit_and_update(
        stage,
        &version(r#"(name: "wheel"), (id: "n", name: "nut")"#),
    );
    assert!(stage.load(&save).unwrap().is_empty());
    assert_eq!(stage.named("nut").count(), 1);
}
