//! A long game ends with the memory that it had after a tenth of its time.
//!
//! Each round has a thousand spawns and despawns, a load and a reload. `SCENEBAKE_ROUNDS` says how
//! many there are.

use std::sync::LazyLock;

use scenebake::{Host, ObjectHandle, Pack, Placement, Spawnable, Stage, World};
use scenebake_bevy::WorldScenes;
use scenebake_tests::components::Smoke;
use scenebake_tests::{Project, at, start};

use crate::LIVE_BYTES;

/// Each of so many ways to spawn or to despawn takes its turn.
const BATCHES: usize = 40;
const BATCH_SIZE: usize = 25;

/// A different bake for each round, and one to start with.
static BAKES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let rounds = std::env::var("SCENEBAKE_ROUNDS").map_or(100, |count| count.parse().unwrap());
    let room = r#"Scene(objects: [(name: "room", components: [Smoke])])"#;
    let project = Project::new(&[("room", room), ("cellar", room)]);
    let mut bakes = Vec::new();
    for round in 0..=rounds {
        let bullet = format!(
            r#"Prefab(params: {{"hp": 1}}, root: (name: "bullet", components: [Smoke, Health(hp: Param("hp"), max: {round})],
            children: [(name: "trail {round:05}", components: [To("G:gun")])]))"#
        );
        let houses = r#"(name: "house", components: [Health(hp: 1)]),"#.repeat(50);
        let main = format!(
            r#"Scene(objects: [(name: "gun", key: "gun"), (name: "street", children: [{houses}]),
            (id: "sign{round:05}", key: "sign {round:05}", prefab: "bullet")])"#
        );
        project.write("bullet", &bullet);
        project.write("main", &main);
        bakes.push(project.config().bake().unwrap().pack);
    }
    bakes
});

/// A world, with the ways of its own to despawn.
trait Game {
    fn with_stage(&mut self, step: Step<'_>);
    fn despawn_natively(&mut self, objects: &[ObjectHandle], way: usize);
}

enum Step<'a> {
    Start,
    /// Leaves in the list what the engine is to despawn.
    Play(usize, &'a mut Vec<ObjectHandle>),
    Load(usize),
    Reload(usize),
}

fn take(stage: &mut Stage<impl Host>, step: Step<'_>) {
    let pack = |round: usize| Pack::from_bytes(BAKES[round].clone()).unwrap();
    match step {
        Step::Start => {
            start(stage, &pack(0));
            for house in stage.children(at(stage, "street")) {
                stage.set_tag(house, "start").unwrap();
            }
        }
        Step::Play(batch, left) => {
            for number in 0..BATCH_SIZE {
                left.push(spawn(stage, batch % 5, batch * BATCH_SIZE + number));
            }
            despawn(stage, batch / 5 % 8, left);
        }
        Step::Load(round) => {
            load(stage, round);
            visit_the_cellar(stage, round);
        }
        Step::Reload(round) => {
            let old = stage.packs()[0].clone();
            assert_eq!(stage.reload(&old, &pack(round + 1)).unwrap().updated, 1);
        }
    }
}

fn spawn(stage: &mut Stage<impl Host>, way: usize, serial: usize) -> ObjectHandle {
    let gun = stage.by_key("gun").unwrap();
    match way {
        0 => stage.spawn("bullet").unwrap().root(),
        1 => stage
            .spawn_at("bullet".with("hp", serial as u32), Placement::under(gun))
            .unwrap()
            .root(),
        2 => stage
            .clone_subtree(stage.children(at(stage, "street"))[0])
            .unwrap(),
        3 => {
            let made = stage.create(&format!("made {serial}"));
            stage.set_key(made, &format!("key {serial}")).unwrap();
            made
        }
        _ => {
            let prepared = stage.packs()[0].prepare("bullet").unwrap();
            stage.spawn(prepared).unwrap().root()
        }
    }
}

fn despawn(stage: &mut Stage<impl Host>, way: usize, objects: &mut Vec<ObjectHandle>) {
    match way {
        0 | 1 => {
            for object in objects.drain(..) {
                match stage.instantiating(object).map(|instance| instance.id()) {
                    Some(instance) if way == 1 => stage.despawn_instance(instance).unwrap(),
                    _ => stage.despawn(object).unwrap(),
                }
            }
        }
        2..5 => {
            let scene = match way {
                2 => stage.create_scene("scratch"),
                3 => stage.load_scene("room").unwrap().scene(),
                _ => stage.load_layer("room").unwrap().scene(),
            };
            for object in objects.drain(..) {
                stage.move_to_scene(object, scene).unwrap();
            }
            stage.unload_scene(scene).unwrap();
        }
        _ => {}
    }
}

/// Each load has another house to make again.
fn load(stage: &mut Stage<impl Host>, round: usize) {
    let street = at(stage, "street");
    let house = stage.children(street)[round % 50];
    stage.set_tag(house, &format!("{round:05}")).unwrap();
    let save = match round % 4 {
        0 => stage.save_objects([street]),
        1 => stage.save_changes(),
        _ => stage.save(),
    };
    stage.despawn(house).unwrap();
    let mut report = stage.load(&save.unwrap()).unwrap();
    if round % 4 == 3 {
        let save = stage.save().unwrap();
        stage.change_scene("main").unwrap();
        report = stage.apply_save(&save).unwrap();
    }
    assert!(report.is_empty(), "{report}");
    assert_eq!(stage.objects().len(), 54);
}

/// It comes back from memory, changes and is left.
fn visit_the_cellar(stage: &mut Stage<impl Host>, round: usize) {
    let cellar = stage.load_scene("cellar").unwrap();
    let tag = |round: usize| format!("{round:05}");
    if round > 0 {
        assert_eq!(stage.tag(cellar.root()), Some(&*tag(round - 1)));
    }
    stage.set_tag(cellar.root(), &tag(round)).unwrap();
    let save = stage.save_scene_changes(cellar.scene()).unwrap();
    stage.unload_scene(cellar.scene()).unwrap();
    stage.remember_save(&save).unwrap();
}

fn soak(game: &mut impl Game) {
    let rounds = BAKES.len() - 1;
    let mut left = Vec::with_capacity(BATCH_SIZE);
    let mut held = Vec::with_capacity(rounds);
    let before = LIVE_BYTES.get();
    game.with_stage(Step::Start);
    for round in 0..rounds {
        for batch in round * BATCHES..(round + 1) * BATCHES {
            game.with_stage(Step::Play(batch, &mut left));
            game.despawn_natively(&left, batch / 5 % 8);
            left.clear();
        }
        game.with_stage(Step::Load(round));
        game.with_stage(Step::Reload(round));
        held.push(LIVE_BYTES.get() - before);
    }

    // What is held depends on the kind of the last load.
    let most = |rounds: &[isize]| *rounds.iter().max().unwrap();
    let (early, late) = (most(&held[..rounds / 10]), most(&held[rounds - 4..]));
    println!("{early} bytes after a tenth, and {late} at the end");
    // Buffers that are used again take a while to reach their sizes. A byte for each spawn is more.
    assert!(late <= early + early / 5, "{held:?}");
}

impl Game for World {
    fn with_stage(&mut self, step: Step<'_>) {
        take(self, step);
    }

    fn despawn_natively(&mut self, objects: &[ObjectHandle], way: usize) {
        if way == 5 {
            let despawn_listed = |world: &mut World, object, _: &mut Smoke| {
                if objects.contains(&object) {
                    world.despawn(object)
                } else {
                    Ok(())
                }
            };
            self.try_update(despawn_listed).unwrap();
        }
        for &object in objects {
            if self.contains(object) {
                self.mark_for_deletion(object).unwrap();
            }
        }
        self.end_update();
    }
}

impl Game for bevy_ecs::world::World {
    fn with_stage(&mut self, step: Step<'_>) {
        take(&mut self.scenes_mut(), step);
    }

    fn despawn_natively(&mut self, objects: &[ObjectHandle], way: usize) {
        for &object in objects {
            if way == 5 {
                self.commands().entity(object.into()).despawn();
            } else {
                self.despawn(object.into());
            }
        }
        self.flush();
        // Bevy does this after each frame.
        self.clear_trackers();
    }
}

impl Game for (hecs::World, scenebake_hecs::Scenes) {
    fn with_stage(&mut self, step: Step<'_>) {
        take(&mut self.1.on(&mut self.0), step);
    }

    fn despawn_natively(&mut self, objects: &[ObjectHandle], _: usize) {
        for &root in objects {
            for object in self.1.view(&self.0).subtree(root) {
                self.0.despawn(object.into()).unwrap();
            }
        }
    }
}

#[test]
fn world() {
    soak(&mut World::new());
}

#[test]
fn bevy() {
    soak(&mut bevy_ecs::world::World::new());
}

#[test]
fn hecs() {
    soak(&mut (hecs::World::new(), scenebake_hecs::Scenes::default()));
}
