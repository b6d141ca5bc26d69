//! Values that a save cannot take from the source: rolled defaults, and what an `into` component became.

use std::sync::atomic::{AtomicU8, Ordering};

use bevy_ecs::prelude::Component;
use scenebake::{Host, Pack, Report, SceneComponent, Stage};
use scenebake_bevy::WorldScenes;
use scenebake_tests::{Project, at, start};

use crate::campaigns::reopened;
use crate::conformance::read;
use crate::merges::quit_and_update;

static ROLLS: AtomicU8 = AtomicU8::new(0);

#[derive(SceneComponent, Component)]
struct Bark {
    size: u8,
    #[bake(default = ROLLS.fetch_add(1, Ordering::Relaxed))]
    tint: u8,
}

/// Stands for another crate's component.
#[derive(Component)]
struct Motor {
    speed: f32,
    power: f32,
}

#[derive(SceneComponent)]
#[bake(into = Motor)]
struct MotorDef {
    speed: f32,
    power: f32,
}

impl From<MotorDef> for Motor {
    fn from(MotorDef { speed, power }: MotorDef) -> Self {
        Self { speed, power }
    }
}

impl From<&Motor> for MotorDef {
    fn from(&Motor { speed, power }: &Motor) -> Self {
        Self { speed, power }
    }
}

fn version(number: u8) -> Pack {
    let tree = format!(r#"(name: "tree", components: [Bark(size: {number})]),"#).repeat(5);
    let car = format!(r#"(name: "car", components: [MotorDef(speed: 1, power: {number})])"#);
    let project = Project::new(&[("main", &format!("Scene(objects: [{tree}{car}])"))]);
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/conversions.rs");
    Pack::from_bytes(project.config().components(own).bake().unwrap().pack).unwrap()
}

/// Saves the changes, and loads them with the second version.
fn update(stage: &mut Stage<impl Host>) {
    let save = reopened(stage.save_changes());
    quit_and_update(stage, &version(2));
    assert_eq!(stage.load(&save).unwrap(), Report::default());
}

pub fn a_rolled_default_outlives_a_load_and_a_reload(stage: &mut Stage<impl Host>) {
    let barks = |stage: &Stage<_>| {
        let barks = stage
            .named("tree")
            .every()
            .into_iter()
            .map(|tree| read::<Bark>(stage, tree));
        barks.map(|bark| (bark.size, bark.tint)).collect::<Vec<_>>()
    };
    start(stage, &version(1));
    let rolled = barks(stage);
    let with_size = |size| {
        rolled
            .iter()
            .map(|&(_, tint)| (size, tint))
            .collect::<Vec<_>>()
    };
    update(stage);
    assert_eq!(barks(stage), with_size(2));
    stage.reload(&version(2), &version(3)).unwrap();
    assert_eq!(barks(stage), with_size(3));
}

#[test]
fn bevy_saves_what_converts_back() {
    let mut world = bevy_ecs::world::World::new();
    start(&mut world.scenes_mut(), &version(1));
    let car = at(&world.scenes(), "car");
    world.get_mut::<Motor>(car.into()).unwrap().speed = 9.0;
    update(&mut world.scenes_mut());
    let motor = world
        .get::<Motor>(at(&world.scenes(), "car").into())
        .unwrap();
    assert_eq!((motor.speed, motor.power), (9.0, 2.0));
}

#[test]
fn hecs_saves_and_clones_what_converts_back() {
    let (mut world, mut scenes) = (hecs::World::new(), scenebake_hecs::Scenes::default());
    start(&mut scenes.on(&mut world), &version(1));
    let car = at(&scenes.view(&world), "car");
    world.get::<&mut Motor>(car.into()).unwrap().speed = 9.0;
    scenes.on(&mut world).clone_subtree(car).unwrap();
    update(&mut scenes.on(&mut world));
    let mut motors: Vec<_> = world
        .query_mut::<&Motor>()
        .into_iter()
        .map(|motor| (motor.speed, motor.power))
        .collect();
    motors.sort_by(|a, b| a.1.total_cmp(&b.1));
    assert_eq!(motors, [(9.0, 1.0), (9.0, 2.0)]);
}
