//! Saves of changes, and what is kept out of saves, in every world.

use scenebake::glam::Vec3;
use scenebake::{Error, Host, Pack, Placement, Save, Spawnable, Stage};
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

pub fn a_late_reference_that_the_game_has_cleared_stays_so(stage: &mut Stage<impl Host>) {
    let wolf = r#"Prefab(root: (name: "wolf", components: [Maybe("G:hero"), Many(All("hero"))]))"#;
    start(
        stage,
        &bake(&[
            ("wolf", wolf),
            ("main", r#"Scene(objects: [(name: "hero", key: "hero")])"#),
        ]),
    );
    let calm = stage.spawn("wolf").unwrap().root();
    stage.spawn("wolf").unwrap();
    write(stage, calm, Maybe(None));
    write(stage, calm, Many(Vec::new()));
    let save = stage.save_changes().unwrap();

    quit_and_update(stage, &stage.packs()[0].clone());
    assert!(stage.load(&save).unwrap().is_empty());
    let targets = |wolf| (read::<Maybe>(stage, wolf).0, read::<Many>(stage, wolf).0);
    let [hero, calm, hunting] = stage.roots()[..] else {
        panic!("not three")
    };
    assert_eq!(
        [targets(calm), targets(hunting)],
        [(None, vec![]), (Some(hero), vec![hero])]
    );
}

pub fn a_scene_that_was_loaded_elsewhere_is_saved_and_reloaded_there(stage: &mut Stage<impl Host>) {
    let [first, second, third] = [1, 2, 3].map(|x| {
        level(&format!(
            r#"(name: "rock", position: ({x}, 0)), (name: "new {x}")"#
        ))
    });
    let x_of = |stage: &Stage<_>, name| stage.transform(at(stage, name)).unwrap().position.x;
    stage.add_pack(&first).unwrap();
    stage.spawn_at("main", Vec3::X * 100.0).unwrap();
    let save = stage.save_changes().unwrap();

    quit_and_update(stage, &second);
    assert!(stage.load(&save).unwrap().is_empty());
    assert_eq!([x_of(stage, "rock"), x_of(stage, "new 2")], [102.0, 100.0]);
    let reloaded = stage.reload(&second, &third).unwrap();
    assert_eq!([x_of(stage, "rock"), x_of(stage, "new 3")], [103.0, 100.0]);
    assert!(reloaded.report.is_empty());

    quit_and_update(stage, &third);
    let ship = stage.create("ship");
    let cabin = stage
        .spawn_at("main", Placement::under(ship))
        .unwrap()
        .scene();
    assert!(matches!(
        stage.save_scene_changes(cabin),
        Err(Error::NestedScene)
    ));
}

pub fn state_follows_an_object_that_an_update_moves_to_a_layer(stage: &mut Stage<impl Host>) {
    let objects = r#"(id: "00000000-0000-0000-0000-000000000001", name: "coin"), (id: "00000000-0000-0000-0000-000000000002", name: "door")"#;
    let version = |main, props| {
        bake(&[
            (
                "main",
                &format!(r#"Scene(layers: ["props"], objects: [{main}])"#),
            ),
            ("props", &format!("Scene(objects: [{props}])")),
        ])
    };
    start(stage, &version(objects, ""));
    stage.despawn(at(stage, "coin")).unwrap();
    stage.set_tag(at(stage, "door"), "open").unwrap();
    let save = stage.save_changes().unwrap();

    quit_and_update(stage, &version("", objects));
    assert!(stage.load(&save).unwrap().is_empty());
    let door = at(stage, "door");
    assert_eq!(
        (
            outline(stage).as_str(),
            stage.tag(door),
            stage.scene_of(door)
        ),
        ("door", Some("open"), stage.loaded("props"))
    );
}
