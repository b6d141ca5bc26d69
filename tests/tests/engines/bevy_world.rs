//! What Bevy's own code sees. This file has both `SceneComponent` derives.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use scenebake::{Error, SceneComponent};
use scenebake_bevy::{CommandsScenes, LoadAsset, PackAsset, ScenebakePlugin, WorldScenes};
use scenebake_tests::components::{Aim, BevyLink, Health, Joint, Smoke};
use scenebake_tests::{Project, at, bake, start};

#[derive(SceneComponent, Component)]
#[require(Required)]
struct Ours;

#[derive(Component, Default)]
struct Required;

#[derive(bevy::prelude::SceneComponent, Default, Clone)]
struct Theirs;

impl Theirs {
    fn scene() -> impl Scene {
        bsn! { Name::new("theirs") }
    }
}

#[test]
fn both_derives_live_in_one_file_and_required_components_come_along() {
    let pack = with_own_components("Scene(objects: [Object(name: \"a\", components: [Ours])])");
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        AssetPlugin::default(),
        bevy::scene::ScenePlugin,
    ));
    let world = app.world_mut();
    assert!(
        world
            .spawn_scene(bsn! { @Theirs })
            .unwrap()
            .contains::<Name>()
    );
    start(&mut world.scenes_mut(), &pack);
    assert!(
        world
            .entity(Entity::from(at(&world.scenes(), "a")))
            .contains::<Required>()
    );
}

#[derive(SceneComponent, Component)]
#[relationship(relationship_target = Followers)]
struct Follows(Entity);

#[derive(Component)]
#[relationship_target(relationship = Follows)]
struct Followers(Vec<Entity>);

#[test]
fn the_games_own_relationships_work_beside_the_hierarchy() {
    let scene = r#"Scene(objects: [Object(name: "a", children: [Object(name: "b"), Object(name: "c", components: [Follows("../d")]), Object(name: "d")])])"#;
    let mut world = World::new();
    start(&mut world.scenes_mut(), &with_own_components(scene));
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| Entity::from(at(&world.scenes(), name)));
    assert_eq!(
        (
            &world.get::<Children>(a).unwrap()[..],
            &world.get::<Followers>(d).unwrap().0[..]
        ),
        (&[b, c, d][..], &[c][..])
    );
}

fn with_own_components(scene: &str) -> scenebake::Pack {
    let project = Project::new(&[("main", scene)]);
    let config = project.config().components(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/engines/bevy_world.rs"
    ));
    scenebake::Pack::from_bytes(config.bake().unwrap().pack).unwrap()
}

#[test]
fn observers_see_final_references_and_objects_follow_bevys_conventions() {
    let mut world = World::new();
    world.add_observer(
        |add: On<Add<BevyLink>>, links: Query<&BevyLink>, mut commands: Commands| {
            commands
                .entity(links.get(add.entity).unwrap().0)
                .insert(Smoke);
        },
    );
    let main = r#"Scene(objects: [Object(name: "a", position: (1, 2), components: [BevyLink("c"), Spring(to: "c", stiffness: 2)],
        children: [Object(name: "b", active: false, children: [Object(name: "c")]), Object(name: "d", components: [Smoke]), Object(name: "e")])])"#;
    start(
        &mut world.scenes_mut(),
        &bake(&[
            ("main", main),
            ("foreign", "Prefab(root: Object(components: [NotForBevy]))"),
        ]),
    );
    let [a, b, c, d, e] =
        ["a", "b", "c", "d", "e"].map(|name| Entity::from(at(&world.scenes(), name)));
    assert_eq!(
        (
            &world.get::<Children>(a).unwrap()[..],
            world.get::<Transform>(a).unwrap().translation
        ),
        (&[b, d, e][..], Vec3::new(1.0, 2.0, 0.0))
    );
    assert!(
        world.entity(c).contains::<Smoke>()
            && world.entity(c).contains::<Disabled>()
            && world.entity(a).contains::<GlobalTransform>()
    );
    assert_eq!(Entity::from(world.get::<Joint>(a).unwrap().0), c);
    let count = world.entities().count_spawned();
    assert!(
        matches!(
            world.scenes_mut().spawn("foreign"),
            Err(Error::Engine { .. })
        ) && world.entities().count_spawned() == count
    );
    world.get_mut::<Name>(e).unwrap().set("renamed");
    assert_eq!(world.scenes().named("renamed").find(), Some(e.into()));
}

#[test]
fn commands_spawn_and_bevys_cloning_maps_handles() {
    let pack = bake(&[(
        "gun",
        r#"Prefab(root: Object(name: "gun", children: [Object(components: [Aim(muzzle: "..")])]))"#,
    )]);
    let mut app = App::new();
    app.add_plugins(ScenebakePlugin::default().with_pack(pack));
    app.add_systems(Startup, |mut commands: Commands| {
        commands.spawn_baked("gun")
    });
    app.update();
    let world = app.world_mut();
    let gun = Entity::from(at(&world.scenes(), "gun"));
    let clone = world
        .entity_mut(gun)
        .clone_and_spawn_with_opt_out(|cloner| _ = cloner.linked_cloning(true));
    for root in [gun, clone] {
        assert_eq!(
            world
                .get::<Aim>(world.get::<Children>(root).unwrap()[0])
                .unwrap()
                .muzzle,
            root.into()
        );
    }
}

fn update_until(app: &mut App, is_done: impl Fn(&World) -> bool) {
    for _ in 0..20_000 {
        app.update();
        if is_done(app.world()) {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    panic!("it never happened");
}

#[test]
fn an_edit_on_disk_reaches_the_running_app_and_keeps_its_state() {
    for through_asset_server in [true, false] {
        let project = Project::new(&[]);
        let file = project.root().join("game#1.pack");
        let edit = |max: &str| {
            project.write(
                "hero",
                &format!("Prefab(root: Object(components: [Health(hp: 10, max: {max})]))"),
            );
            project
                .config()
                .bake()
                .and_then(|baked| baked.write_pack(&file))
                .is_ok()
        };
        assert!(edit("10"));
        let mut app = App::new();
        app.add_plugins((
            TaskPoolPlugin::default(),
            AssetPlugin {
                file_path: project.root().display().to_string(),
                ..default()
            },
        ));
        app.add_plugins(if through_asset_server {
            ScenebakePlugin::default()
        } else {
            ScenebakePlugin::default().with_watched_pack(project.pack(), &file)
        });
        let server = app.world().resource::<AssetServer>().clone();
        let handle = through_asset_server.then(|| {
            scenebake::AssetPath::new("game#1.pack")
                .unwrap()
                .load::<PackAsset>(&server)
        });
        update_until(&mut app, |world| !world.scenes().packs().is_empty());
        let hero = Entity::from(app.world_mut().scenes_mut().spawn("hero").unwrap().root());
        *app.world_mut().get_mut::<Health>(hero).unwrap() = Health {
            hp: 3,
            max: 10,
            hits: 7,
        };
        app.world_mut()
            .entity_mut(hero)
            .insert(Transform::from_xyz(4.0, 0.0, 0.0));
        assert!(!edit("oops") && edit("5000"));
        handle
            .iter()
            .for_each(|handle| server.reload(handle.path().unwrap().clone()));
        update_until(&mut app, |world| {
            world.get::<Health>(hero).unwrap().max != 10
        });
        assert_eq!(
            (
                app.world().get(hero),
                app.world().get::<Transform>(hero).unwrap().translation.x
            ),
            (
                Some(&Health {
                    hp: 3,
                    max: 5000,
                    hits: 7
                }),
                4.0
            )
        );
    }
}
