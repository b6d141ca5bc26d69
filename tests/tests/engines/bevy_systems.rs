//! Spawning and looking up from Bevy's systems.

use std::sync::Mutex;

use bevy::ecs::error::{BevyError, ErrorContext, FallbackErrorHandler};
use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use scenebake::{ObjectHandle, Spawnable};
use scenebake_bevy::{CommandsScenes, Scenes, WorldScenes};
use scenebake_tests::components::{Aim, Health};
use scenebake_tests::{assets, bake, level, start};

fn game() -> World {
    let mut world = World::new();
    start(&mut world.scenes_mut(), &assets::pack().unwrap());
    world
}

#[derive(EntityEvent)]
struct Hit(Entity);

#[test]
fn a_prefabs_root_is_there_at_once_and_takes_further_commands() {
    let mut world = game();
    let wave = |mut commands: Commands| {
        let on_hit =
            |hit: On<Hit>, mut aims: Query<&mut Aim>| aims.get_mut(hit.0).unwrap().range += 1.0;
        let mut turret = commands.spawn_prefab(assets::prefabs::TURRET.args(1).range(7.0));
        turret
            .insert(Transform::from_xyz(1.0, 0.0, 0.0))
            .observe(on_hit)
            .id()
    };
    let turret = world.run_system_once(wave).unwrap();
    world.trigger(Hit(turret));

    let aim = world.get::<Aim>(turret).unwrap();
    let stage = world.scenes();
    assert_eq!(aim.range, 8.0);
    assert_eq!(
        stage.world_transform(aim.muzzle).unwrap().position,
        Vec3::new(1.0, 1.5, 0.8)
    );
    assert_eq!(
        stage.instance(aim.muzzle).unwrap().instantiator(),
        Some(turret.into())
    );
    assert_eq!(stage.roots(), [turret.into()]);
}

#[test]
fn a_failed_spawn_takes_its_root_away_and_says_why() {
    static ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    fn note(error: BevyError, _: ErrorContext) {
        ERRORS.lock().unwrap().push(error.to_string());
    }
    let mut world = World::new();
    world.insert_resource(FallbackErrorHandler(note));
    let late = r#"Prefab(root: (components: [Aim(muzzle: "G:nobody")], children: [(name: "a")]))"#;
    let pack = bake(&[("late", late), ("hall", "Scene(objects: [()])")]);
    start(&mut world.scenes_mut(), &pack);

    for (name, why) in [
        ("late", "G:nobody"),
        ("hall", "is a scene"),
        ("lost", "no pack"),
    ] {
        let root = world.commands().spawn_prefab(name).id();
        world.flush();
        assert!(world.get_entity(root).is_err());
        let error = ERRORS.lock().unwrap().pop().unwrap();
        assert!(error.contains(why), "{error}");
    }
    // No id was handed back twice.
    let fresh: std::collections::HashSet<_> =
        (0..600).map(|_| world.spawn_empty().id().index()).collect();
    assert_eq!(fresh.len(), 600);
}

#[test]
fn names_and_texts_may_be_borrowed_and_a_place_may_be_bevys() {
    let mut world = World::new();
    let sign = r#"Prefab(params: {"motto": Required}, root: (tag: Param("motto")))"#;
    start(
        &mut world.scenes_mut(),
        &bake(&[("sign", sign), ("plain", "Prefab(root: ())")]),
    );
    let place = Transform::from_xyz(1.0, 2.0, 3.0).with_scale(Vec3::splat(2.0));
    let root = {
        let [name, parameter, motto, plain] = ["sign", "motto", "go", "plain"].map(String::from);
        let mut commands = world.commands();
        commands.spawn_baked(&plain);
        commands.spawn_baked(plain.as_str());
        commands.spawn_baked(plain);
        let sign = name.as_str().with(&parameter, motto.as_str());
        commands.spawn_prefab_at(sign, place).id()
    };
    world.flush();
    assert_eq!(world.scenes().tag(root), Some("go"));
    assert_eq!(world.get(root), Some(&place));
    assert_eq!(world.scenes().roots().len(), 4);
}

#[test]
fn a_result_converts_to_its_root_with_labels_or_without() {
    let mut world = game();
    let mut stage = world.scenes_mut();
    let turret = stage.spawn(assets::prefabs::TURRET.args(1)).unwrap();
    let bullet = stage.spawn(assets::prefabs::BULLET).unwrap();
    assert_eq!(
        [stage.name(turret), stage.name(bullet)],
        [Some("Turret"), Some("Bullet")]
    );
    assert_eq!(
        [Entity::from(turret), bullet.into()],
        [turret.root(), bullet.root()].map(Entity::from)
    );
    assert_eq!(
        hecs::Entity::from(turret),
        ObjectHandle::from(turret).into()
    );
}

#[test]
fn lookups_work_beside_mutable_queries() {
    let mut world = game();
    let yard = world.scenes_mut().spawn(assets::scenes::YARD).unwrap();
    let guid = world.scenes().guid(yard.left).unwrap();
    let head = world.scenes().search(yard.left, "head").unwrap().unwrap();
    world.scenes_mut().set_active(head, false).unwrap();

    let system = move |scenes: Scenes, mut heroes: Query<(&mut Health, &mut Transform)>| {
        let hero = scenes.by_key("player").unwrap();
        heroes.get_mut(hero).unwrap().0.hp = 3;
        let left = scenes.by_guid(guid).unwrap();
        let muzzle = scenes.search(left, "head/muzzle").unwrap().unwrap();
        assert_eq!(scenes.search_from_top("Left/muzzle").unwrap(), Some(muzzle));
        assert_eq!(
            scenes.named("muzzle").from(left).resolve(),
            Some(muzzle.into())
        );
        assert_eq!(scenes.named("Hero").having::<Aim>().find(), None);
        assert_eq!(
            scenes.named("Hero").having::<Health>().find(),
            Some(hero.into())
        );
        assert_eq!(scenes.scene_of(muzzle), scenes.loaded(assets::scenes::YARD));
        scenes
            .instance(muzzle)
            .unwrap()
            .property::<i32>("team")
            .unwrap()
    };
    assert_eq!(world.run_system_once(system).unwrap(), Some(2));
    assert_eq!(world.get::<Health>(yard.hero.into()).unwrap().hp, 3);
}

#[test]
fn the_nearest_goes_by_global_transforms() {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TransformPlugin));
    let pack = level(
        r#"(name: "pad", key: "far", position: (4, 0)),
        (position: (10, 0), scale: 2, children: [(name: "pad", key: "near", position: (-2, 0))])"#,
    );
    start(&mut app.world_mut().scenes_mut(), &pack);
    app.update();
    for (x, key) in [(4.9, "far"), (5.1, "near")] {
        let system = move |scenes: Scenes| {
            let found = scenes.named("pad").nearest_to(Vec3::X * x).find();
            scenes.key(found.unwrap()).unwrap().to_owned()
        };
        assert_eq!(app.world_mut().run_system_once(system).unwrap(), key);
    }
}
