//! What must not allocate, or not much.

use scenebake::glam::Vec3;
use scenebake::{Host, ObjectHandle, Save, Stage, World};
use scenebake_bevy::WorldScenes;
use scenebake_tests::components::{AllTypes, Many, Prices, Tiles};
use scenebake_tests::{assets, at, level, start, world_of};

use crate::{allocations, peak_bytes};

/// `turrets` is empty, and has room for a hundred roots, each with its muzzle.
fn spawn_find_and_despawn(
    world: &mut World,
    hero: ObjectHandle,
    turrets: &mut Vec<[ObjectHandle; 2]>,
) {
    for team in 0..100 {
        let request = assets::prefabs::TURRET.args(team).range(3.0).target(hero);
        let turret = world.spawn_at(request, Vec3::X).unwrap();
        turrets.push([turret.root(), turret.muzzle]);
    }
    let [first, _] = turrets[0];
    let [root, muzzle] = turrets[7];
    assert_eq!(world.named(" muzzle").from(root).find(), Some(muzzle));
    assert_eq!(
        world.named("Hero").from(muzzle).nearest().find(),
        Some(hero)
    );
    assert_eq!(world.named("Turret").find(), Some(first));
    assert_eq!(world.named("flag").matching(&|_| true).count(), 101);
    for [root, _] in turrets.drain(..) {
        world.despawn(root).unwrap();
    }
}

#[test]
fn lookups_and_warm_spawns_allocate_nothing() {
    let mut world = world_of(&assets::pack().unwrap());
    let yard = world.load_scene(assets::scenes::YARD).unwrap();
    assert!(allocations(|| assert_eq!(world.named("muzzle").count(), 1)) > 0);
    let mut turrets = Vec::with_capacity(100);
    // The first rounds grow the world's buffers.
    for _ in 0..3 {
        spawn_find_and_despawn(&mut world, yard.hero, &mut turrets);
    }
    let round = || spawn_find_and_despawn(&mut world, yard.hero, &mut turrets);
    assert_eq!(allocations(round), 0);
}

fn look_up_among_namesakes(stage: &mut Stage<impl Host>) {
    let houses = r#"(name: "house"),"#.repeat(2000);
    start(
        stage,
        &level(&format!(
            r#"(name: "street", children: [{houses}]), (name: "well")"#
        )),
    );
    let (first, well) = (stage.children(at(stage, "street"))[0], at(stage, "well"));

    for _ in ["without an index", "with one"] {
        let look_up = || {
            assert_eq!(stage.named("house").find(), Some(first));
            assert_eq!(
                stage.named("house").from(well).nearest().find(),
                Some(first)
            );
            assert_eq!(stage.named("well").from(first).find(), Some(well));
        };
        look_up();
        assert_eq!(allocations(look_up), 0);
        stage.index_names();
    }
}

#[test]
fn warm_lookups_in_engines_allocate_nothing() {
    look_up_among_namesakes(&mut bevy_ecs::world::World::new().scenes_mut());
    look_up_among_namesakes(&mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()));
}

#[test]
fn a_long_list_takes_a_few_times_its_size_to_save_load_and_clone() {
    const SIZE: usize = 1 << 20;
    let mut world = World::new();
    let image = world.create("image");
    let bytes = (0..SIZE).map(|index| index as u8).collect();
    world
        .add(
            image,
            AllTypes {
                bytes,
                ..AllTypes::default()
            },
        )
        .unwrap();

    let peak = peak_bytes(|| {
        let save = world.save().unwrap();
        assert!(world.load(&save).unwrap().is_empty());
        assert!(World::new().load(&save).unwrap().is_empty());
        world.clone_subtree(image).unwrap();
    });
    assert!(peak < 12 * SIZE as isize, "{peak}");
}

#[test]
fn a_large_list_or_map_takes_a_few_times_its_size_to_load() {
    const COUNT: usize = 100_000;
    let pack =
        level(r#"(name: "map", components: [Tiles(grid: (cells: [])), Many([]), Prices({})])"#);
    let fillings: [fn(&mut World, ObjectHandle); 3] = [
        |world, map| {
            world.get_mut::<Prices>(map).unwrap().0 =
                (0..COUNT as u32).map(|key| (key, key)).collect();
        },
        |world, map| {
            world.get_mut::<Tiles>(map).unwrap().grid.cells =
                (0..COUNT).map(|cell| cell as u16).collect();
        },
        |world, map| world.get_mut::<Many>(map).unwrap().0 = vec![map; COUNT],
    ];
    for fill in fillings {
        let mut world = world_of(&pack);
        let map = at(&world, "map");
        let own = peak_bytes(|| fill(&mut world, map));
        for save in [world.save().unwrap(), world.save_changes().unwrap()] {
            let (save, mut later) = (Save::from_bytes(save.as_bytes()).unwrap(), World::new());
            later.add_pack(&pack).unwrap();
            let peak = peak_bytes(|| assert!(later.load(&save).unwrap().is_empty()));
            println!("{peak} bytes for {own}");
            // A change is held as it was saved and as it was fitted, each with a list of its references.
            assert!(peak <= 5 * own);
        }
    }
}
