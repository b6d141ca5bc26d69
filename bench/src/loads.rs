//! From bytes in memory to a linked world, which is then checked.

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
    let unit = stage
        .add_pack(&pack)
        .map(|()| pack.find("unit").unwrap())
        .unwrap();
    positions.iter().fold(first, |previous, &position| {
        stage
            .spawn_at(unit.with("target", previous), position)
            .unwrap()
            .root()
    });
}

fn is_linked(stage: &Stage<impl View>, unit: ObjectHandle, aim: &Aim) -> bool {
    stage.parent(aim.muzzle).and_then(|body| stage.parent(body)) == Some(unit)
        && stage.has::<Health>(aim.target)
}

pub fn check(world: &World, instances: usize) {
    assert_eq!(
        (
            world.iter::<Mesh>().count(),
            world
                .iter::<Aim>()
                .filter(|(unit, aim)| is_linked(world, *unit, aim))
                .count()
        ),
        (instances * 6, instances)
    );
}

/// Returns the chart.
pub fn run(size: &Size) -> String {
    let (count, bytes) = (size.town, baked_town(size.town));
    let positions: Vec<_> = (0..count).map(position).collect();
    let [world, columns] = into_world(size, bytes, &positions);
    let [hecs, hecs_format] = into_hecs(size, bytes, &positions);
    let [bevy, by_hand, bsn, postcard, ron] = into_bevy(size, bytes, &positions);
    row(
        "Pack size of town",
        &format!("{} bytes", bytes.len()),
        bytes.len() as f64 / (count * 10) as f64,
        " an object",
        Target::AtMost(8.0),
    );
    let bars = [
        ("Bevy DynamicWorld, RON", ron),
        ("Bevy DynamicWorld, postcard", postcard),
        ("Bevy bsn!", bsn),
        ("Bevy by hand", by_hand),
        ("scenebake into Bevy", bevy),
        ("hecs column format, postcard", hecs_format),
        ("scenebake into hecs", hecs),
        ("Vec columns, postcard", columns),
        ("scenebake into World", world),
    ];
    chart(
        &format!("Loading {} objects, in ms (logarithmic)", count * 10),
        &bars,
    )
}

fn into_world(size: &Size, bytes: &'static [u8], positions: &[Vec3]) -> [f64; 2] {
    let (count, columns) = (
        size.town,
        postcard::to_allocvec(&Columns::town(positions)).unwrap(),
    );
    let checked = |world: &mut World, ()| check(world, count);
    let first = time(World::new(), |world| load(world, bytes), checked);
    let played = || {
        let mut world = World::new();
        let mut objects: Vec<_> = (0..count * 20).map(|_| world.create("old")).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut objects);
        objects[..count * 10]
            .iter()
            .for_each(|&object| world.despawn(object).unwrap());
        world
    };
    let prepared = || {
        let (mut world, pack) = (World::new(), Pack::from_bytes(bytes).unwrap());
        world.add_pack(&pack).unwrap();
        (
            world,
            Some(
                std::thread::spawn(move || pack.prepare("town").unwrap())
                    .join()
                    .unwrap(),
            ),
        )
    };
    let with_target = || {
        let mut world = World::new();
        let target = world.create("target");
        world
            .add(target, Health::default())
            .map(|()| (world, target))
            .unwrap()
    };
    let [ours, plain, with_lookup, played, inserting, each] = minima(
        size.rounds * 3,
        [
            &mut || time(World::new(), |world| load(world, bytes), checked),
            &mut || {
                time(
                    (),
                    |()| postcard::from_bytes::<Columns>(&columns).unwrap(),
                    |(), town| {
                        assert!(
                            town.aims.len() == count
                                && town
                                    .aims
                                    .iter()
                                    .all(|(_, aim)| town.names[aim.muzzle as usize] == "muzzle")
                        )
                    },
                )
            },
            &mut || {
                time(
                    World::new(),
                    |world| (load(world, bytes), world.named("muzzle").count()).1,
                    |_, found| assert_eq!(found, count),
                )
            },
            &mut || time(played(), |world| load(world, bytes), checked),
            &mut || {
                time(
                    prepared(),
                    |(world, town)| world.load_scene(town.take().unwrap()).unwrap(),
                    |(world, _), _| check(world, count),
                )
            },
            &mut || {
                time(
                    with_target(),
                    |(world, first)| spawn_each(world, bytes, positions, *first),
                    |(world, _), ()| check(world, count),
                )
            },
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
        each * 1e3 / count as f64,
        " µs each",
        Target::None,
    );
    [ours, plain]
}

fn into_hecs(size: &Size, bytes: &'static [u8], positions: &[Vec3]) -> [f64; 2] {
    let (count, stored) = (size.town, Columns::town(positions).into_hecs_format());
    let checked = |(world, scenes): &mut (hecs::World, scenebake_hecs::Scenes), ()| {
        let linked = world
            .query::<(hecs::Entity, &Aim)>()
            .iter()
            .filter(|(unit, aim)| is_linked(&scenes.view(world), (*unit).into(), aim))
            .count();
        assert_eq!((world.len() as usize, linked), (count * 10, count));
    };
    let [ours, theirs] = minima(
        size.rounds * 3,
        [
            &mut || {
                time(
                    Default::default(),
                    |(world, scenes): &mut (_, scenebake_hecs::Scenes)| {
                        load(&mut scenes.on(world), bytes)
                    },
                    checked,
                )
            },
            &mut || {
                time(
                    (),
                    |()| column_peers::load_hecs(&stored),
                    |(), world| {
                        let mut aims = world.query::<&column_peers::Aim<hecs::Entity>>();
                        assert_eq!(
                            (
                                world.len() as usize,
                                aims.iter()
                                    .filter(|aim| world.get::<&Health>(aim.target).is_ok())
                                    .count()
                            ),
                            (count * 10, count)
                        );
                    },
                )
            },
        ],
    );
    ratio(
        "Town into hecs / hecs's column format",
        ours,
        theirs,
        Target::AtMost(1.0),
    );
    [ours, theirs]
}

fn into_bevy(size: &Size, bytes: &'static [u8], positions: &[Vec3]) -> [f64; 5] {
    use bevy_ecs::world::World;
    let (count, snapshots) = (size.town, bevy_peers::Snapshots::new(positions));
    let checked = |world: &mut World, ()| bevy_peers::check(world, count);
    let each = |world: &mut World| {
        let first = world.spawn(Health::default()).id();
        spawn_each(&mut world.scenes_mut(), bytes, positions, first.into());
    };
    let [ours, by_hand, bsn, each] = minima(
        size.rounds * 2,
        [
            &mut || {
                time(
                    World::new(),
                    |world| load(&mut world.scenes_mut(), bytes),
                    checked,
                )
            },
            &mut || {
                time(
                    World::new(),
                    |world| bevy_peers::by_hand(world, positions),
                    checked,
                )
            },
            &mut || {
                time(
                    bevy_peers::scene_app(),
                    |app| bevy_peers::by_bsn(app.world_mut(), positions),
                    |app, ()| checked(app.world_mut(), ()),
                )
            },
            &mut || time(World::new(), each, checked),
        ],
    );
    let [postcard, ron] = minima(
        1,
        [
            &mut || {
                time(
                    World::new(),
                    |world| {
                        snapshots.load(
                            world,
                            &mut postcard::Deserializer::from_bytes(&snapshots.postcard),
                        )
                    },
                    |world, _| checked(world, ()),
                )
            },
            &mut || {
                time(
                    World::new(),
                    |world| {
                        snapshots.load(
                            world,
                            &mut ron::Deserializer::from_str(&snapshots.ron).unwrap(),
                        )
                    },
                    |world, _| checked(world, ()),
                )
            },
        ],
    );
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
    [ours, by_hand, bsn, postcard, ron]
}
