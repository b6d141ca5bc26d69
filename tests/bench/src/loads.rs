//! From bytes in memory to a linked world, which is then checked.

use bevy_ecs::world::World as BevyWorld;
use scenebake::glam::Vec3;
use scenebake::prelude::*;
use scenebake::{Host, Stage, View};
use scenebake_bevy::WorldScenes;

use crate::column_peers::{self, Columns};
use crate::components::{Aim, Health, Mesh, position};
use crate::measure::{Target, chart, minima, ratio, row, time};
use crate::{Size, bakes, bevy_peers, flat_peer, play, streaming, workloads};

pub fn baked_town(instances: usize) -> &'static [u8] {
    workloads::config(workloads::town(instances).path())
        .bake()
        .unwrap()
        .pack
        .leak()
}

pub fn load(stage: &mut Stage<impl Host>, bytes: &'static [u8]) {
    stage.add_pack(&Pack::from_bytes(bytes).unwrap()).unwrap();
    stage.load_scene("town").unwrap();
}

fn spawn_each(
    stage: &mut Stage<impl Host>,
    bytes: &'static [u8],
    positions: &[Vec3],
    first: ObjectHandle,
) {
    let pack = Pack::from_bytes(bytes).unwrap();
    stage.add_pack(&pack).unwrap();
    let unit = pack.find("unit").unwrap();
    let mut previous = first;
    for &position in positions {
        let spawned = stage.spawn_at(unit.with("target", previous), position);
        previous = spawned.unwrap().root();
    }
}

fn is_linked(stage: &Stage<impl View>, unit: ObjectHandle, aim: &Aim) -> bool {
    stage.parent(aim.muzzle).and_then(|body| stage.parent(body)) == Some(unit)
        && stage.has::<Health>(aim.target)
}

pub fn check(world: &World, instances: usize) {
    assert_eq!(world.iter::<Mesh>().count(), instances * 6);
    assert_eq!(
        world
            .iter::<Aim>()
            .filter(|(unit, aim)| is_linked(world, *unit, aim))
            .count(),
        instances
    );
}

/// The workload, in each form that a contestant starts from.
struct Town {
    instances: usize,
    pack: &'static [u8],
    positions: Vec<Vec3>,
}

/// A bar of the chart: a contestant and its milliseconds.
type Bar = (&'static str, f64);

/// Returns the chart.
pub fn run(size: &Size) -> String {
    let town = Town::bake(size.town);
    let world = into_world(&town, size.rounds);
    let hecs = into_hecs(&town, size.rounds);
    let bevy = into_bevy(&town, size.rounds);

    for group in ["drawn", "village", "dungeon", "streams", "first"] {
        run_group(size, group);
    }

    let objects = town.instances * 10;
    let bytes = town.pack.len();
    row(
        "Pack size of town",
        &format!("{bytes} bytes"),
        bytes as f64 / objects as f64,
        " an object",
        Target::AtMost(8.0),
    );
    let title = format!("Loading {objects} objects, in ms (logarithmic)");
    chart(&title, &[bevy, hecs, world].concat())
}

pub fn run_group(size: &Size, group: &str) {
    match group {
        "world" => drop(into_world(&Town::bake(size.town), size.rounds)),
        "hecs" => drop(into_hecs(&Town::bake(size.town), size.rounds)),
        "bevy" => drop(beside_by_hand(&Town::bake(size.town), size.rounds)),
        "drawn" => crate::drawn::run(size),
        "village" => crate::village::run(size),
        "dungeon" => crate::dungeon::run(size),
        "streams" => streams(&Town::bake(size.town), size.rounds),
        "first" => first_loads(size),
        _ => panic!("there are no loads `{group}`"),
    }
}

/// The contestants. Each does one run, checks it, and returns its milliseconds.
impl Town {
    fn bake(instances: usize) -> Self {
        Self {
            instances,
            pack: baked_town(instances),
            positions: (0..instances).map(position).collect(),
        }
    }

    fn time_load(&self, world: World) -> f64 {
        time(
            world,
            |world| load(world, self.pack),
            |world, ()| check(world, self.instances),
        )
    }

    fn time_load_and_lookup(&self) -> f64 {
        let work = |world: &mut World| {
            load(world, self.pack);
            world.named("muzzle").count()
        };
        time(World::new(), work, |_, found| {
            assert_eq!(found, self.instances);
        })
    }

    fn time_load_after_prepare(&self) -> f64 {
        let mut world = World::new();
        let pack = Pack::from_bytes(self.pack).unwrap();
        world.add_pack(&pack).unwrap();
        let preparing = std::thread::spawn(move || pack.prepare("town").unwrap());
        let prepared = preparing.join().unwrap();
        time(
            world,
            |world| world.load_scene(prepared).unwrap(),
            |world, _| check(world, self.instances),
        )
    }

    fn time_spawning_each(&self) -> f64 {
        let mut world = World::new();
        let target = world.create("target");
        world.add(target, Health::default()).unwrap();
        time(
            world,
            |world| spawn_each(world, self.pack, &self.positions, target),
            |world, ()| check(world, self.instances),
        )
    }

    fn time_plain_columns(&self, file: &[u8]) -> f64 {
        let first = std::hint::black_box(1000);
        let check = |(): &mut (), town: flat_peer::Columns| {
            let (units, aims) = &town.aims;
            assert_eq!(aims.len(), self.instances);
            let parent = |id: u32| town.parents[(id - first) as usize];
            for (&unit, &(_, muzzle, _)) in units.iter().zip(aims) {
                assert_eq!(&*town.names[(muzzle - first) as usize], "muzzle");
                assert_eq!(parent(parent(muzzle)), unit);
            }
        };
        time((), |()| flat_peer::load(file, first), check)
    }

    fn time_load_into_hecs(&self) -> f64 {
        let check = |(world, scenes): &mut (hecs::World, scenebake_hecs::Scenes), ()| {
            let mut aims = world.query::<(hecs::Entity, &Aim)>();
            let linked = aims
                .iter()
                .filter(|(unit, aim)| is_linked(&scenes.view(world), (*unit).into(), aim));
            assert_eq!(linked.count(), self.instances);
            assert_eq!(world.len() as usize, self.instances * 10);
        };
        time(
            (hecs::World::new(), scenebake_hecs::Scenes::default()),
            |(world, scenes)| load(&mut scenes.on(world), self.pack),
            check,
        )
    }

    fn time_hecs_peer(&self, load: impl FnOnce() -> hecs::World) -> f64 {
        let check = |(): &mut (), world: hecs::World| {
            let mut aims = world.query::<&column_peers::Aim<hecs::Entity>>();
            let linked = aims
                .iter()
                .filter(|aim| world.get::<&Health>(aim.target).is_ok());
            assert_eq!(linked.count(), self.instances);
            assert_eq!(world.len() as usize, self.instances * 10);
        };
        time((), |()| load(), check)
    }

    fn time_in_bevy<T>(&self, fill: impl FnOnce(&mut BevyWorld) -> T) -> f64 {
        time(BevyWorld::new(), fill, |world, _| {
            bevy_peers::check(world, self.instances);
        })
    }

    fn time_in_played_bevy(&self, fill: impl FnOnce(&mut BevyWorld)) -> f64 {
        time(play::played(self.instances * 10), fill, |world, ()| {
            bevy_peers::check(world, self.instances);
        })
    }

    fn time_spawning_each_into_bevy(&self) -> f64 {
        self.time_in_bevy(|world| {
            let first = world.spawn(Health::default()).id();
            spawn_each(
                &mut world.scenes_mut(),
                self.pack,
                &self.positions,
                first.into(),
            );
        })
    }

    fn time_bsn(&self) -> f64 {
        time(
            bevy_peers::scene_app(),
            |app| bevy_peers::by_bsn(app.world_mut(), &self.positions),
            |app, ()| bevy_peers::check(app.world_mut(), self.instances),
        )
    }
}

fn into_world(town: &Town, rounds: usize) -> Vec<Bar> {
    let file = flat_peer::write(&town.positions);
    let [ours, plain, with_lookup, inserting, each] = minima(
        rounds * 3,
        [
            &mut || town.time_load(World::new()),
            &mut || town.time_plain_columns(&file),
            &mut || town.time_load_and_lookup(),
            &mut || town.time_load_after_prepare(),
            &mut || town.time_spawning_each(),
        ],
    );
    ratio(
        "Town into `World` / columns decoded from a flat file",
        ours,
        plain,
        Target::AtMost(2.0),
    );
    ratio(
        "… with the first name lookup",
        with_lookup,
        plain,
        Target::None,
    );
    ratio(
        "… the main thread's share after `prepare`",
        inserting,
        ours,
        Target::None,
    );
    row(
        "One prefab with an argument, again and again, into `World`",
        &format!("{each:.1} ms"),
        each * 1e3 / town.instances as f64,
        " µs each",
        Target::None,
    );
    vec![
        ("Vec columns from a flat file", plain),
        ("scenebake into World", ours),
    ]
}

fn into_hecs(town: &Town, rounds: usize) -> Vec<Bar> {
    let columns = Columns::town(&town.positions);
    let stored = columns.clone().into_hecs_format();
    let [ours, batches, theirs] = minima(
        rounds * 3,
        [
            &mut || town.time_load_into_hecs(),
            &mut || town.time_hecs_peer(|| column_peers::by_batches(&columns)),
            &mut || town.time_hecs_peer(|| column_peers::load_hecs(&stored)),
        ],
    );
    ratio(
        "Town into hecs / column batches by hand",
        ours,
        batches,
        Target::AtMost(1.5),
    );
    ratio(
        "Town into hecs / hecs's column format",
        ours,
        theirs,
        Target::AtMost(1.0),
    );
    vec![
        ("hecs column format, postcard", theirs),
        ("hecs column batches", batches),
        ("scenebake into hecs", ours),
    ]
}

/// Returns the times of scenebake, of `with_children`, of `spawn_batch`, and of spawning each prefab.
fn beside_by_hand(town: &Town, rounds: usize) -> [f64; 4] {
    let ours = |world: &mut BevyWorld| load(&mut world.scenes_mut(), town.pack);
    let by_hand = |world: &mut BevyWorld| bevy_peers::by_hand(world, &town.positions);
    let [ours, by_hand, batches, each, played, played_by_hand] = minima(
        rounds * 2,
        [
            &mut || town.time_in_bevy(ours),
            &mut || town.time_in_bevy(by_hand),
            &mut || town.time_in_bevy(|world| bevy_peers::by_batches(world, &town.positions)),
            &mut || town.time_spawning_each_into_bevy(),
            &mut || town.time_in_played_bevy(ours),
            &mut || town.time_in_played_bevy(by_hand),
        ],
    );
    let what = "Town into Bevy / `with_children` by hand";
    ratio(what, ours, by_hand, Target::AtMost(0.55));
    ratio("… / `spawn_batch` by hand", ours, batches, Target::None);
    let what = "… into a played world / by hand into the same";
    ratio(what, played, played_by_hand, Target::AtMost(0.7));
    let what = "One prefab with an argument, again and again, into Bevy / by hand";
    ratio(what, each, by_hand, Target::AtMost(1.0));
    [ours, by_hand, batches, each]
}

fn streams(town: &Town, rounds: usize) {
    let by_hand = &mut || town.time_in_bevy(|world| bevy_peers::by_hand(world, &town.positions));
    streaming::run(town.pack, town.instances, rounds, by_hand);
}

fn into_bevy(town: &Town, rounds: usize) -> Vec<Bar> {
    let [ours, by_hand, batches, each] = beside_by_hand(town, rounds);
    let snapshots = bevy_peers::Snapshots::new(&town.positions);
    let from_postcard = |world: &mut BevyWorld| {
        let mut bytes = postcard::Deserializer::from_bytes(&snapshots.postcard);
        snapshots.load(world, &mut bytes)
    };
    let from_ron = |world: &mut BevyWorld| {
        let mut text = ron::Deserializer::from_str(&snapshots.ron).unwrap();
        snapshots.load(world, &mut text)
    };
    let mut played = BevyWorld::new();
    bevy_peers::by_hand(&mut played, &town.positions);
    let is_whole = |(): &mut (), saved: Vec<u8>| assert_eq!(saved.len(), snapshots.postcard.len());
    let [bsn, postcard, ron, saving] = minima(
        rounds,
        [
            &mut || town.time_bsn(),
            &mut || town.time_in_bevy(from_postcard),
            &mut || town.time_in_bevy(from_ron),
            &mut || time((), |()| snapshots.save(&played), is_whole),
        ],
    );
    ratio("`bsn!` / that", bsn, each, Target::None);
    for (what, theirs) in [
        ("from RON", ron),
        ("from postcard", postcard),
        ("to postcard", saving),
    ] {
        let what = format!("`DynamicWorld` {what} / town into Bevy");
        ratio(&what, theirs, ours, Target::None);
    }
    vec![
        ("Bevy DynamicWorld, RON", ron),
        ("Bevy DynamicWorld, postcard", postcard),
        ("Bevy bsn!", bsn),
        ("Bevy with_children", by_hand),
        ("Bevy spawn_batch", batches),
        ("scenebake into Bevy", ours),
    ]
}

/// Compares the medians of new processes.
fn first_loads(size: &Size) {
    let folder = workloads::town(size.town);
    bakes::spawn("clean", folder.path(), 2);
    let median = |task| {
        let once = |_| bakes::spawn(task, folder.path(), 1).milliseconds;
        let mut times: Vec<_> = (0..size.rounds * 3).map(once).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    for (what, ours, peer, target) in [
        (
            "Bevy / by hand",
            "load into Bevy",
            "load by hand",
            Target::AtMost(0.8),
        ),
        (
            "hecs / column batches",
            "load into hecs",
            "load batches",
            Target::None,
        ),
        (
            "`World` / decoded columns",
            "load",
            "load columns",
            Target::None,
        ),
    ] {
        ratio(
            &format!("A process's first load of town into {what}"),
            median(ours),
            median(peer),
            target,
        );
    }
}

/// What a new process does with a town that has been baked.
pub fn time_first(task: &str, assets: &std::path::Path) -> f64 {
    let source = std::fs::read_to_string(assets.join("town.scene.ron"))
        .unwrap()
        .leak();
    let instances = source.matches("prefab:").count();
    let town = Town {
        instances,
        pack: std::fs::read(assets.join(".pack")).unwrap().leak(),
        positions: (0..instances).map(position).collect(),
    };
    match task {
        "load" => town.time_load(World::new()),
        "load columns" => town.time_plain_columns(&flat_peer::write(&town.positions)),
        "load into hecs" => town.time_load_into_hecs(),
        "load batches" => {
            let columns = Columns::town(&town.positions);
            town.time_hecs_peer(|| column_peers::by_batches(&columns))
        }
        "load into Bevy" => town.time_in_bevy(|world| load(&mut world.scenes_mut(), town.pack)),
        "load by hand" => town.time_in_bevy(|world| bevy_peers::by_hand(world, &town.positions)),
        _ => panic!("there is no task `{task}`"),
    }
}
