//! From bytes in memory to a linked world, which is then checked.

use bevy_ecs::world::World as BevyWorld;
use scenebake::glam::Vec3;
use scenebake::prelude::*;
use scenebake::{Host, Stage, View};
use scenebake_bevy::WorldScenes;

use crate::column_peers::{self, Columns};
use crate::components::{Aim, Health, Mesh, position};
use crate::measure::{Target, chart, minima, ratio, row, time};
use crate::{Size, bevy_peers, workloads};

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
    let town = Town {
        instances: size.town,
        pack: baked_town(size.town),
        positions: (0..size.town).map(position).collect(),
    };
    let world = into_world(&town, size.rounds);
    let hecs = into_hecs(&town, size.rounds);
    let bevy = into_bevy(&town, size.rounds);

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

/// The contestants. Each does one run, checks it, and returns its milliseconds.
impl Town {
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

    fn time_load_after_despawns(&self) -> f64 {
        self.time_load(played_world(self.instances * 10))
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

    fn time_plain_columns(&self, stored: &[u8]) -> f64 {
        let check = |(): &mut (), town: Columns| {
            assert_eq!(town.aims.len(), self.instances);
            for (_, aim) in &town.aims {
                assert_eq!(town.names[aim.muzzle as usize], "muzzle");
            }
        };
        time((), |()| postcard::from_bytes(stored).unwrap(), check)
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

    fn time_hecs_format(&self, stored: &[u8]) -> f64 {
        let check = |(): &mut (), world: hecs::World| {
            let mut aims = world.query::<&column_peers::Aim<hecs::Entity>>();
            let linked = aims
                .iter()
                .filter(|aim| world.get::<&Health>(aim.target).is_ok());
            assert_eq!(linked.count(), self.instances);
            assert_eq!(world.len() as usize, self.instances * 10);
        };
        time((), |()| column_peers::load_hecs(stored), check)
    }

    fn time_in_bevy<T>(&self, fill: impl FnOnce(&mut BevyWorld) -> T) -> f64 {
        time(BevyWorld::new(), fill, |world, _| {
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

/// A world in which so many objects were despawned in a random order, and as many are left.
fn played_world(despawns: usize) -> World {
    let mut world = World::new();
    let mut objects: Vec<_> = (0..despawns * 2).map(|_| world.create("old")).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut objects);
    for &object in &objects[..despawns] {
        world.despawn(object).unwrap();
    }
    world
}

fn into_world(town: &Town, rounds: usize) -> Vec<Bar> {
    let columns = postcard::to_allocvec(&Columns::town(&town.positions)).unwrap();
    let first = town.time_load(World::new());
    let [ours, plain, with_lookup, played, inserting, each] = minima(
        rounds * 3,
        [
            &mut || town.time_load(World::new()),
            &mut || town.time_plain_columns(&columns),
            &mut || town.time_load_and_lookup(),
            &mut || town.time_load_after_despawns(),
            &mut || town.time_load_after_prepare(),
            &mut || town.time_spawning_each(),
        ],
    );
    ratio(
        "Town into `World` / plain `Vec` columns",
        ours,
        plain,
        Target::AtMost(1.5),
    );
    ratio(
        "… with the first name lookup",
        with_lookup,
        plain,
        Target::None,
    );
    ratio(
        "… the process's first load / a warm one",
        first,
        ours,
        Target::None,
    );
    ratio(
        "… after as many random despawns / fresh",
        played,
        ours,
        Target::AtMost(2.0),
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
        ("Vec columns, postcard", plain),
        ("scenebake into World", ours),
    ]
}

fn into_hecs(town: &Town, rounds: usize) -> Vec<Bar> {
    let stored = Columns::town(&town.positions).into_hecs_format();
    let mut load_ours = || town.time_load_into_hecs();
    let mut load_theirs = || town.time_hecs_format(&stored);
    let [ours, theirs] = minima(rounds * 3, [&mut load_ours, &mut load_theirs]);
    ratio(
        "Town into hecs / hecs's column format",
        ours,
        theirs,
        Target::AtMost(1.0),
    );
    vec![
        ("hecs column format, postcard", theirs),
        ("scenebake into hecs", ours),
    ]
}

fn into_bevy(town: &Town, rounds: usize) -> Vec<Bar> {
    let snapshots = bevy_peers::Snapshots::new(&town.positions);
    let [ours, by_hand, bsn, each] = minima(
        rounds * 2,
        [
            &mut || town.time_in_bevy(|world| load(&mut world.scenes_mut(), town.pack)),
            &mut || town.time_in_bevy(|world| bevy_peers::by_hand(world, &town.positions)),
            &mut || town.time_bsn(),
            &mut || town.time_spawning_each_into_bevy(),
        ],
    );
    let [postcard, ron] = time_snapshots(town, &snapshots);
    ratio(
        "`DynamicWorld` from RON / town into Bevy",
        ron,
        ours,
        Target::AtLeast(25.0),
    );
    ratio(
        "`DynamicWorld` from postcard / town into Bevy",
        postcard,
        ours,
        Target::AtLeast(10.0),
    );
    ratio("`bsn!` / town into Bevy", bsn, ours, Target::AtLeast(2.0));
    ratio(
        "Town into Bevy / `with_children` by hand",
        ours,
        by_hand,
        Target::AtMost(1.25),
    );
    ratio(
        "`bsn!` / one prefab with an argument, again and again",
        bsn,
        each,
        Target::AtLeast(1.5),
    );
    vec![
        ("Bevy DynamicWorld, RON", ron),
        ("Bevy DynamicWorld, postcard", postcard),
        ("Bevy bsn!", bsn),
        ("Bevy by hand", by_hand),
        ("scenebake into Bevy", ours),
    ]
}

/// The milliseconds from postcard and from RON. They are slow, and get one round.
fn time_snapshots(town: &Town, snapshots: &bevy_peers::Snapshots) -> [f64; 2] {
    let from_postcard = |world: &mut BevyWorld| {
        let mut bytes = postcard::Deserializer::from_bytes(&snapshots.postcard);
        snapshots.load(world, &mut bytes)
    };
    let from_ron = |world: &mut BevyWorld| {
        let mut text = ron::Deserializer::from_str(&snapshots.ron).unwrap();
        snapshots.load(world, &mut text)
    };
    let mut postcard = || town.time_in_bevy(from_postcard);
    let mut ron = || town.time_in_bevy(from_ron);
    minima(1, [&mut postcard, &mut ron])
}
