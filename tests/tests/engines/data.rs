//! Data, resources and copies of scenes.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::Duration;

use bevy_ecs::component::Component;
use scenebake::glam::Vec3;
use scenebake::prelude::*;
use scenebake::{Host, Pack, Stage};
use scenebake_tests::{Project, at, outline};

thread_local! {
    static DECODED: Cell<u32> = const { Cell::new(0) };
}

#[derive(SceneValue)]
struct Rune {
    power: u32,
    foe: Option<DataRef<Rune>>,
    summons: Option<PrefabRef>,
    /// How many were decoded before it.
    #[bake(default = DECODED.replace(DECODED.get() + 1))]
    turn: u32,
}

#[derive(SceneComponent, Component)]
struct Carved(DataRef<Rune>);

#[derive(SceneValue)]
struct Errand {
    goal: ObjectHandle,
    tries: u8,
}

const RUNES: &str = r#"Table(rows: {
    "fire": Rune(power: Const("powers/high"), foe: "runes/cold/ice", summons: "stone"),
    "cold/ice": Rune(power: 2, foe: "runes/fire"),
    "cold/snow": Data(base: "runes/cold/ice", value: Rune(power: 1)),
})"#;

fn bake(files: &[(&str, &str)]) -> Pack {
    let project = Project::new(&[
        ("runes.data.ron", RUNES),
        ("runestone.data.ron", "Rune(power: 0)"),
        ("powers.value.ron", r#"Table(rows: {"high": 9})"#),
        (
            "stone",
            r#"Prefab(params: {"rune": "runes/fire"}, root: (name: "stone", components: [Carved(Param("rune"))]))"#,
        ),
        (
            "glade",
            r#"Scene(resources: [Errand(goal: Name("well"), tries: 3)], objects: [(name: "tree"), (name: "well")])"#,
        ),
    ]);
    for (name, text) in files {
        project.write(name, text);
    }
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/data.rs");
    Pack::from_bytes(project.config().components(own).bake().unwrap().pack).unwrap()
}

pub fn data_is_listed_and_read_through_references_and_arguments(stage: &mut Stage<impl Host>) {
    stage.add_pack(&bake(&[])).unwrap();
    let runes = stage.data::<Rune>();
    let names = |folder| {
        Vec::from_iter(
            runes
                .in_folder(folder)
                .map(|rune| runes.name(rune).unwrap()),
        )
    };
    assert_eq!(
        names("runes"),
        ["runes/cold/ice", "runes/cold/snow", "runes/fire"]
    );
    assert_eq!((names("runes/cold").len(), runes.all().count()), (2, 4));
    assert!(runes.find("stone").is_none() && runes.get(DataRef::default()).is_err());

    let snow = runes.find("runes/cold/snow").unwrap();
    let fire = &runes[runes[snow].foe.unwrap()];
    assert_eq!(
        (
            runes[snow].power,
            fire.power,
            runes[fire.foe.unwrap()].power
        ),
        (1, 9, 2)
    );

    let stone = stage
        .spawn(fire.summons.unwrap().with("rune", snow))
        .unwrap()
        .root();
    let carved: Carved = stage.component_values(stone).unwrap()[0].1.to().unwrap();
    assert_eq!(carved.0, snow);
    assert!(stage.spawn("runes/fire").is_err());
}

pub fn an_entry_is_decoded_once_and_only_when_it_is_read(stage: &mut Stage<impl Host>) {
    stage.add_pack(&bake(&[])).unwrap();
    stage.spawn("stone").unwrap();
    let all: Vec<_> = stage.data::<Rune>().all().collect();
    assert_eq!(DECODED.get(), 0);

    let turns = [2, 0, 2].map(|place| stage.data()[all[place]].turn);
    assert_eq!((turns, DECODED.get()), ([0, 1, 0], 2));
}

pub fn a_resource_refers_to_its_scenes_objects_by_every_way<H: Host>(stage: &mut Stage<H>) {
    let old = bake(&[]);
    let new = bake(&[(
        "glade",
        r#"Scene(resources: [Errand(goal: Name("cave"), tries: 3)], objects: [(name: "cave"), (name: "tree")])"#,
    )]);
    let errand = |stage: &Stage<H>| {
        stage
            .resource::<Errand>()
            .map(|it| (stage.name(it.goal).unwrap().to_string(), it.tries))
    };
    stage.add_pack(&old).unwrap();

    stage.stream_scene("glade").unwrap();
    assert_eq!(errand(stage), None);
    while stage.is_streaming() {
        stage.stream(Duration::from_secs(1));
    }
    stage.resource_mut::<Errand>().unwrap().tries = 1;
    for save in [stage.save().unwrap(), stage.save_changes().unwrap()] {
        stage.unload_scene(stage.loaded("glade").unwrap()).unwrap();
        assert_eq!(errand(stage), None);
        assert!(stage.load(&save).unwrap().is_empty());
        assert_eq!(errand(stage), Some(("well".to_owned(), 1)));
    }

    assert!(stage.reload(&old, &new).unwrap().report.is_empty());
    assert_eq!(errand(stage), Some(("cave".to_owned(), 1)));
}

pub fn a_resource_is_as_it_was_left_with_its_scene(stage: &mut Stage<impl Host>) {
    stage.add_pack(&bake(&[("road", "Scene()")])).unwrap();
    stage.remember_scenes();
    stage.load_scene("glade").unwrap();
    let tree = at(stage, "tree");
    stage.resource_mut::<Errand>().unwrap().goal = tree;

    stage.change_scene("road").unwrap();
    assert!(stage.resource::<Errand>().is_none());
    stage.change_scene("glade").unwrap();
    assert_eq!(stage.resource::<Errand>().unwrap().goal, at(stage, "tree"));
}

pub fn copies_of_a_scene_are_saved_and_reloaded_each_for_itself<H: Host>(stage: &mut Stage<H>) {
    let [old, new] = ["", r#"(name: "rat")"#].map(|more| {
        let cell = format!(r#"Scene(layers: ["dust"], objects: [(name: "bed"), (id: "6f1c0b0e-0000-4000-8000-000000000001", name: "door"), {more}])"#);
        bake(&[("cell", &cell), ("dust", r#"Scene(objects: [(name: "mote")])"#)])
    });
    let guids = |stage: &Stage<H>| {
        BTreeSet::from_iter(
            stage
                .objects()
                .into_iter()
                .map(|object| stage.guid(object).unwrap()),
        )
    };
    stage.add_pack(&old).unwrap();
    stage.load_scene("cell").unwrap();
    stage.spawn_at("cell".copy(7), Vec3::X).unwrap();
    stage.load_scene("cell".copy(8)).unwrap();
    assert!(stage.load_scene("cell".copy(8)).is_err() && stage.spawn("stone".copy(1)).is_err());
    assert_eq!(guids(stage).len(), 9);

    stage.despawn(stage.roots()[3]).unwrap();
    let (before, save) = (guids(stage), stage.save_changes().unwrap());
    assert!(stage.load(&save).unwrap().is_empty());
    assert_eq!(
        (guids(stage), outline(stage).as_str()),
        (before, "bed door mote door mote bed door mote")
    );

    assert_eq!(stage.reload(&old, &new).unwrap().added, 3);
    assert!(stage.load(&save).unwrap().is_empty());
    assert_eq!(
        outline(stage),
        "bed door rat mote door rat mote bed door rat mote"
    );
    assert_eq!(stage.transform(stage.roots()[5]).unwrap().position, Vec3::X);
}
