//! What Bevy's own code sees. This file has both `SceneComponent` derives.

use std::path::PathBuf;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use scenebake::{Error, SceneComponent};
use scenebake_bevy::{CommandsScenes, LoadAsset, PackAsset, ScenebakePlugin, WorldScenes};
use scenebake_tests::components::{Aim, BevyLink, Health, Joint, Smoke};
use scenebake_tests::{Project, at, bake, snapshot, start};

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
    let entity = |name| Entity::from(at(&world.scenes(), name));
    assert_eq!(
        world.get::<Children>(entity("a")).unwrap()[..],
        ["b", "c", "d"].map(entity)
    );
    assert_eq!(
        world.get::<Followers>(entity("d")).unwrap().0,
        [entity("c")]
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
    let [top, inactive, target, smoking, last] =
        ["a", "b", "c", "d", "e"].map(|name| Entity::from(at(&world.scenes(), name)));
    assert_eq!(
        &world.get::<Children>(top).unwrap()[..],
        &[inactive, smoking, last][..]
    );
    assert_eq!(
        world.get::<Transform>(top).unwrap().translation,
        Vec3::new(1.0, 2.0, 0.0)
    );
    assert!(world.entity(target).contains::<Smoke>());
    assert!(world.entity(target).contains::<Disabled>());
    assert!(world.entity(top).contains::<GlobalTransform>());
    assert_eq!(Entity::from(world.get::<Joint>(top).unwrap().0), target);

    let count = world.entities().count_spawned();
    let before = snapshot(&world.scenes());
    assert!(matches!(
        world.scenes_mut().spawn("foreign"),
        Err(Error::Engine { .. })
    ));
    assert!(world.entities().count_spawned() == count);
    assert_eq!(snapshot(&world.scenes()), before);

    world.get_mut::<Name>(last).unwrap().set("renamed");
    assert_eq!(world.scenes().named("renamed").find(), Some(last.into()));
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
        commands.spawn_baked("gun");
    });
    app.update();
    let world = app.world_mut();
    let gun = Entity::from(at(&world.scenes(), "gun"));
    let clone = world
        .entity_mut(gun)
        .clone_and_spawn_with_opt_out(|cloner| {
            cloner.linked_cloning(true);
        });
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

/// A project with one prefab, and the file that its pack is written to.
struct HeroProject {
    project: Project,
    pack_file: PathBuf,
}

impl HeroProject {
    /// Its `#` would start a label in a path of Bevy's.
    const PACK_NAME: &str = "game#1.pack";

    fn new() -> Self {
        let project = Project::new(&[]);
        let pack_file = project.root().join(Self::PACK_NAME);
        let hero = Self { project, pack_file };
        assert!(hero.set_max_and_bake("10"));
        hero
    }

    /// Returns whether the bake succeeded.
    fn set_max_and_bake(&self, max: &str) -> bool {
        let prefab = format!("Prefab(root: Object(components: [Health(hp: 10, max: {max})]))");
        self.project.write("hero", &prefab);
        let Ok(baked) = self.project.config().bake() else {
            return false;
        };
        baked.write_pack(&self.pack_file).unwrap();
        true
    }

    fn app(&self, plugin: ScenebakePlugin) -> App {
        let assets = AssetPlugin {
            file_path: self.project.root().display().to_string(),
            ..default()
        };
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), assets));
        app.add_plugins(plugin);
        app
    }

    /// Plays a little, edits the prefab, calls `after_edit`, and waits for the edit to arrive.
    fn assert_an_edit_keeps_the_state(&self, app: &mut App, after_edit: impl FnOnce()) {
        update_until(app, |world| !world.scenes().packs().is_empty());
        let world = app.world_mut();
        let hero = Entity::from(world.scenes_mut().spawn("hero").unwrap().root());
        let played = Health {
            hp: 3,
            max: 10,
            hits: 7,
        };
        *world.get_mut::<Health>(hero).unwrap() = played.clone();
        world
            .entity_mut(hero)
            .insert(Transform::from_xyz(4.0, 0.0, 0.0));

        assert!(!self.set_max_and_bake("oops"));
        assert!(self.set_max_and_bake("5000"));
        after_edit();
        update_until(app, |world| world.get::<Health>(hero).unwrap().max != 10);

        let expected = Health {
            max: 5000,
            ..played
        };
        assert_eq!(app.world().get(hero), Some(&expected));
        assert_eq!(
            app.world().get::<Transform>(hero).unwrap().translation.x,
            4.0
        );
    }
}

#[test]
fn an_edit_on_disk_reaches_the_running_app_through_the_asset_server() {
    let hero = HeroProject::new();
    let mut app = hero.app(ScenebakePlugin::default());
    let server = app.world().resource::<AssetServer>().clone();
    let path = scenebake::AssetPath::new(HeroProject::PACK_NAME).unwrap();
    let handle = path.load::<PackAsset>(&server);
    let reload = || server.reload(handle.path().unwrap().clone());
    hero.assert_an_edit_keeps_the_state(&mut app, reload);
}

#[test]
fn an_edit_on_disk_reaches_the_running_app_through_a_watched_pack() {
    let hero = HeroProject::new();
    let plugin = ScenebakePlugin::default().with_watched_pack(hero.project.pack(), &hero.pack_file);
    hero.assert_an_edit_keeps_the_state(&mut hero.app(plugin), || {});
}
