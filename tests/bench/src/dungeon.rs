//! Dungeon: rooms that nest other prefabs and patch them, with strings, lists and enums.

use std::fmt::Write;

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use scenebake::glam::Vec3;
use scenebake::{Pack, SceneComponent, SceneValue};
use scenebake_bevy::WorldScenes;
use scenebake_compiler::Config;

use crate::Size;
use crate::components::position;
use crate::measure::{Target, minima, ratio, time};

#[derive(SceneComponent, Component, Debug)]
struct Room {
    title: String,
    exits: Vec<Entity>,
}

#[derive(SceneComponent, Component, Debug)]
struct Flame {
    radius: f32,
}

#[derive(SceneValue, Debug)]
enum Item {
    Gold(u32),
    Potion { heals: u16 },
    Scroll(String),
}

#[derive(SceneComponent, Component, Debug)]
struct Loot(Vec<Item>);

#[derive(SceneComponent, Component, Debug)]
enum Lock {
    Open,
    Keyed(String),
}

#[derive(SceneValue, Debug)]
enum Mood {
    Asleep,
    Patrolling(Vec<Vec3>),
}

#[derive(SceneComponent, Component, Debug)]
struct Guard {
    mood: Mood,
    lines: Vec<String>,
    watches: Entity,
}

const PREFABS: [(&str, &str); 4] = [
    (
        "torch",
        r#"Prefab(params: {"radius": 3.0}, root: (name: "torch", children: [
            (name: "flame", position: (0, 1, 0), components: [Flame(radius: Param("radius"))])]))"#,
    ),
    (
        "chest",
        r#"Prefab(params: {"gold": 5}, root: (name: "chest", components: [Loot([Gold(Param("gold")), Potion(heals: 20)])],
            children: [(id: "lid", name: "lid", components: [Lock(Open)])]))"#,
    ),
    (
        "guard",
        r#"Prefab(params: {"watches": Required}, root: (name: "guard",
            components: [Guard(mood: Asleep, lines: ["Halt!", "Who goes there?"], watches: Param("watches"))],
            children: [(prefab: "torch", args: {"radius": 1.5})]))"#,
    ),
    (
        "room",
        r#"Prefab(params: {"title": Required, "gold": 5, "exit": Required}, root: (name: "room",
            components: [Room(title: Param("title"), exits: [Param("exit")])], children: [
            (prefab: "torch", position: (-4, 0, 0)),
            (prefab: "torch", position: (4, 0, 0)),
            (id: "chest", prefab: "chest", args: {"gold": Param("gold")},
                overrides: [Patch(at: Id("lid"), components: [Lock(Keyed("iron"))])]),
            (id: "guard", prefab: "guard", args: {"watches": Id("chest")})]))"#,
    ),
];

/// Objects in a room.
const ROOM: usize = 10;

/// What one room has of its own.
struct Plan {
    title: String,
    position: Vec3,
    gold: u32,
    exit: usize,
    route: Option<Vec<Vec3>>,
    scroll: Option<String>,
}

fn plans(count: usize) -> Vec<Plan> {
    let mut random = fastrand::Rng::with_seed(11);
    let plan = |number| Plan {
        title: format!(
            "Hall {number} of the {}",
            ["north", "south", "deep"][number % 3]
        ),
        position: position(number),
        gold: random.u32(..5000),
        exit: random.usize(..count),
        route: random
            .bool()
            .then(|| (0..random.usize(2..6)).map(position).collect()),
        scroll: (random.u8(..5) == 0).then(|| format!("spell {}", random.u8(..))),
    };
    (0..count).map(plan).collect()
}

fn bake(plans: &[Plan]) -> &'static [u8] {
    let point = |point: &Vec3| format!("({:?}, {:?}, {:?})", point.x, point.y, point.z);
    let mut rooms = String::new();
    for (number, plan) in plans.iter().enumerate() {
        let Plan {
            title, gold, exit, ..
        } = plan;
        let mut patches = String::new();
        if let Some(route) = &plan.route {
            let route = route.iter().map(point).collect::<Vec<_>>().join(", ");
            patches += &format!(
                r#"Patch(at: Id("guard"), components: [Guard(mood: Patrolling([{route}]))]),"#
            );
        }
        if let Some(scroll) = &plan.scroll {
            patches +=
                &format!(r#"Patch(at: Id("chest"), components: [Loot([Scroll({scroll:?})])]),"#);
        }
        let args = format!(r#"{{"title": {title:?}, "gold": {gold}, "exit": Id("r{exit}")}}"#);
        let place = point(&plan.position);
        rooms += &format!(
            r#"(id: "r{number}", prefab: "room", position: {place}, args: {args}, overrides: [{patches}]),"#
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    for (name, text) in PREFABS {
        write(&format!("{name}.prefab.ron"), text);
    }
    write("dungeon.scene.ron", &format!("Scene(objects: [{rooms}])"));
    let components = concat!(env!("CARGO_MANIFEST_DIR"), "/src/dungeon.rs");
    let config = Config::new(folder.path()).components(components);
    let baked = config.bake().unwrap_or_else(|error| panic!("{error}"));
    baked.pack.leak()
}

fn placed(name: &'static str, position: Vec3) -> (Name, Transform) {
    (Name::new(name), Transform::from_translation(position))
}

fn torch(parent: &mut ChildSpawner<'_>, x: f32, radius: f32) {
    let flame = (placed("flame", Vec3::Y), Flame { radius });
    parent
        .spawn(placed("torch", Vec3::new(x, 0.0, 0.0)))
        .with_child(flame);
}

fn furnish(room: &mut ChildSpawner<'_>, plan: &Plan) {
    torch(room, -4.0, 3.0);
    torch(room, 4.0, 3.0);
    let loot = match &plan.scroll {
        Some(scroll) => vec![Item::Scroll(scroll.clone())],
        None => vec![Item::Gold(plan.gold), Item::Potion { heals: 20 }],
    };
    let lid = (placed("lid", Vec3::ZERO), Lock::Keyed("iron".to_owned()));
    let chest = room
        .spawn((placed("chest", Vec3::ZERO), Loot(loot)))
        .with_child(lid)
        .id();
    let guard = Guard {
        mood: plan.route.clone().map_or(Mood::Asleep, Mood::Patrolling),
        lines: vec!["Halt!".to_owned(), "Who goes there?".to_owned()],
        watches: chest,
    };
    room.spawn((placed("guard", Vec3::ZERO), guard))
        .with_children(|guard| torch(guard, 0.0, 1.5));
}

fn by_hand(world: &mut World, plans: &[Plan]) {
    let mut rooms = Vec::with_capacity(plans.len());
    for plan in plans {
        let room = Room {
            title: plan.title.clone(),
            exits: Vec::with_capacity(1),
        };
        let mut room = world.spawn((placed("room", plan.position), room));
        rooms.push(room.with_children(|room| furnish(room, plan)).id());
    }
    for (plan, &room) in plans.iter().zip(&rooms) {
        world
            .get_mut::<Room>(room)
            .unwrap()
            .exits
            .push(rooms[plan.exit]);
    }
}

/// All that a room has, with each reference as what its target is.
fn describe(world: &World, entity: Entity, out: &mut String) {
    let object = world.entity(entity);
    let title = |room: &Entity| &world.get::<Room>(*room).unwrap().title;
    let room = object.get::<Room>().map(|room| {
        (
            &room.title,
            room.exits.iter().map(title).collect::<Vec<_>>(),
        )
    });
    let guard = object.get::<Guard>().map(|guard| {
        let is_own = world.get::<ChildOf>(guard.watches) == object.get();
        (
            &guard.mood,
            &guard.lines,
            is_own,
            world.get::<Name>(guard.watches),
        )
    });
    let own = (object.get::<Name>(), object.get::<Transform>());
    let others = (
        object.get::<Flame>(),
        object.get::<Loot>(),
        object.get::<Lock>(),
    );
    write!(out, "({own:?} {room:?} {guard:?} {others:?}").unwrap();
    for &child in object.get::<Children>().into_iter().flatten() {
        describe(world, child, out);
    }
    out.push(')');
}

fn described(world: &mut World) -> Vec<String> {
    let mut rooms = Vec::new();
    for room in world.query_filtered::<Entity, With<Room>>().iter(world) {
        let mut text = String::new();
        describe(world, room, &mut text);
        rooms.push(text);
    }
    rooms.sort();
    rooms
}

pub fn run(size: &Size) {
    compare(size.town, size.rounds * 2, Target::AtMost(0.7));
    compare(size.town / 20, size.rounds * 10, Target::None);
}

fn compare(rooms: usize, rounds: usize, target: Target) {
    let plans = plans(rooms);
    let pack = bake(&plans);
    let load = |world: &mut World| {
        let mut stage = world.scenes_mut();
        stage.add_pack(&Pack::from_bytes(pack).unwrap()).unwrap();
        stage.load_scene("dungeon").unwrap();
    };
    let [mut baked, mut written] = [World::new(), World::new()];
    load(&mut baked);
    by_hand(&mut written, &plans);
    assert!(described(&mut baked) == described(&mut written));
    drop((baked, written));

    let check = |world: &mut World, ()| {
        let objects = world.query::<&Transform>().iter(world).count();
        assert_eq!(objects, plans.len() * ROOM);
    };
    let [ours, by_hand] = minima(
        rounds,
        [&mut || time(World::new(), load, check), &mut || {
            time(World::new(), |world| by_hand(world, &plans), check)
        }],
    );
    let what = format!("A dungeon of {} objects into Bevy / by hand", rooms * ROOM);
    ratio(&what, ours, by_hand, target);
}
