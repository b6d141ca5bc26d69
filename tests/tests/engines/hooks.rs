//! What hooks and observers see of a save, and what becomes of the objects that they spawn.

use std::sync::{Arc, Mutex};

use bevy_ecs::prelude::{Add, Commands, On, Query};
use scenebake::{Host, ObjectHandle, Pack, Placement, Report, Stage, World};
use scenebake_bevy::WorldScenes;
use scenebake_tests::components::{Health, Smoke};
use scenebake_tests::{at, bake, outline, start};

use crate::campaigns::{hp, hurt, reopened};

fn meadow() -> Pack {
    let lawn = |name| format!(r#"(name: "{name}", components: [Health(hp: 9), Smoke]),"#);
    bake(&[
        (
            "main",
            &format!("Scene(objects: [{}{}])", lawn("east"), lawn("west")),
        ),
        ("cave", "Scene()"),
        (
            "grass",
            r#"Prefab(root: (name: "grass", components: [Health(hp: 3)]))"#,
        ),
    ])
}

/// What each run of the hook has seen: its object's health, and whether that is a return.
type Sights = Arc<Mutex<Vec<(i32, bool)>>>;

fn sow(stage: &mut Stage<impl Host>, lawn: ObjectHandle, hp: i32, sights: &Sights) {
    let sight = (hp, stage.is_restored(lawn));
    sights.lock().unwrap().push(sight);
    for _ in 0..2 {
        stage.spawn_at("grass", Placement::under(lawn)).unwrap();
    }
}

fn grass_is_there_once_with_its_state(stage: &mut Stage<impl Host>, sights: &Sights) {
    let take_sights = || std::mem::take(&mut *sights.lock().unwrap());
    stage.remember_scenes();
    start(stage, &meadow());
    assert_eq!(take_sights(), [(9, false); 2]);
    stage.despawn(at(stage, "west")).unwrap();
    stage.despawn(at(stage, "east/grass")).unwrap();
    hurt(stage, "east", 4);
    hurt(stage, "east/grass", 1);

    for way in 0..6 {
        let save = reopened(if way % 3 == 0 {
            stage.save()
        } else {
            stage.save_changes()
        });
        stage.change_scene("cave").unwrap();
        if way % 3 == 2 {
            stage.change_scene("main").unwrap();
        } else {
            assert_eq!(stage.load(&save).unwrap(), Report::default());
        }
        assert_eq!(
            (&*outline(stage), hp(stage, "east/grass")),
            ("east(grass)", 1)
        );
        assert_eq!(take_sights(), [(4, true)]);
    }
}

#[test]
fn in_world() {
    let (mut world, sights) = (World::new(), Sights::default());
    let seen = sights.clone();
    world.on_attach::<Smoke>(move |world, lawn, _| {
        sow(world, lawn, world.get::<Health>(lawn).unwrap().hp, &seen);
    });
    grass_is_there_once_with_its_state(&mut world, &sights);
}

#[test]
fn in_bevy() {
    let (mut world, sights) = (bevy_ecs::world::World::new(), Sights::default());
    let seen = sights.clone();
    world.add_observer(
        move |on: On<Add<Smoke>>, healths: Query<&Health>, mut commands: Commands| {
            let hp = healths.get(on.entity).unwrap().hp;
            let (lawn, seen) = (on.entity.into(), seen.clone());
            commands.queue(move |world: &mut bevy_ecs::world::World| {
                sow(&mut world.scenes_mut(), lawn, hp, &seen);
            });
        },
    );
    grass_is_there_once_with_its_state(&mut world.scenes_mut(), &sights);
}
