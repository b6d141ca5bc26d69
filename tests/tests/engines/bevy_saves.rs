//! Saves and reloads, as Bevy's own code sees them.

use bevy::prelude::*;
use scenebake::{Pack, SceneComponent};
use scenebake_bevy::{CommandsScenes, SaveMessage, SaveRules, ScenebakePlugin, WorldScenes};
use scenebake_tests::components::{Health, Joint};
use scenebake_tests::{Project, at, losses, start};

#[derive(SceneComponent, Component)]
#[require(Plating)]
struct Truck;

#[derive(SceneComponent, Component, Default, Debug, PartialEq)]
struct Plating(u8);

#[derive(Resource, Reflect, Debug, PartialEq)]
struct Score {
    points: u32,
    leader: Entity,
}

#[derive(Component, Reflect, Debug, PartialEq)]
struct Poisoned(u8);

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Hovered;

fn level(objects: &str) -> Pack {
    let project = Project::new(&[("main", &format!("Scene(objects: [{objects}])"))]);
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/bevy_saves.rs");
    Pack::from_bytes(project.config().components(own).bake().unwrap().pack).unwrap()
}

/// A world in which a level is loaded, and its object `a`.
fn playing(pack: &Pack) -> (World, Entity) {
    let mut world = World::new();
    start(&mut world.scenes_mut(), pack);
    let entity = at(&world.scenes(), "a").into();
    (world, entity)
}

#[test]
fn a_component_that_stays_is_changed_and_not_added() {
    let [old, new] =
        [1, 2].map(|hp| level(&format!(r#"(name: "a", components: [Health(hp: {hp})])"#)));
    let (mut world, a) = playing(&old);
    world.get_mut::<Health>(a).unwrap().hits = 4;
    let save = world.scenes().save().unwrap();

    for hp in [2, 1] {
        world.clear_trackers();
        if hp == 2 {
            world.scenes_mut().reload(&old, &new).unwrap();
        } else {
            assert!(world.scenes_mut().load(&save).unwrap().is_empty());
        }
        let health = world.entity(a).get_ref::<Health>().unwrap();
        assert_eq!((health.hp, health.hits), (hp, 4));
        assert!(health.is_changed() && !health.is_added());
    }
}

#[test]
fn a_required_component_that_the_source_stops_stating_gets_its_default() {
    let [old, new] = ["Plating(9)", ""]
        .map(|plating| level(&format!(r#"(name: "a", components: [Truck, {plating}])"#)));
    let (mut world, a) = playing(&old);
    world.scenes_mut().reload(&old, &new).unwrap();
    assert_eq!(world.get(a), Some(&Plating(0)));
}

#[test]
fn a_change_to_what_a_component_became_is_reported() {
    let [old, new] = [1, 2].map(|stiffness| {
        level(&format!(
            r#"(name: "a", components: [Spring(to: "", stiffness: {stiffness})])"#
        ))
    });
    let (mut world, a) = playing(&old);
    assert!(world.scenes().save().unwrap().report().is_empty());
    world.get_mut::<Joint>(a).unwrap().1 = 9.0;

    assert_eq!(
        losses(&world.scenes().save().unwrap().report()),
        ["a/Spring/"]
    );
    let reloaded = world.scenes_mut().reload(&old, &new).unwrap();
    assert_eq!(losses(&reloaded.report), ["a/Spring/"]);
    assert_eq!(world.get::<Joint>(a).unwrap().1, 2.0);
}

#[test]
fn an_object_under_a_plain_entity_stays_there() {
    let (mut world, sword) = playing(&level(r#"(name: "a", position: (1, 0))"#));
    let hand = world
        .spawn(Transform::from_xyz(5.0, 0.0, 0.0))
        .add_child(sword)
        .id();
    let saves = [
        world.scenes().save().unwrap(),
        world.scenes_mut().save_changes().unwrap(),
    ];

    for save in saves {
        let report = world.scenes_mut().load(&save).unwrap();
        assert!(report.is_empty(), "{report}");
        assert_eq!(world.get::<ChildOf>(sword).unwrap().parent(), hand);
        assert_eq!(
            world.scenes().world_transform(sword).unwrap().position.x,
            6.0
        );
    }
}

#[test]
fn chosen_resources_and_components_are_saved_and_the_others_listed() {
    let pack = level(r#"(name: "a")"#);
    let (mut world, a) = playing(&pack);
    world.save_resource::<Score>().save_component::<Poisoned>();
    world
        .resource::<AppTypeRegistry>()
        .write()
        .register::<Hovered>();
    world.insert_resource(Score {
        points: 7,
        leader: a,
    });
    world.entity_mut(a).insert((Poisoned(3), Hovered));
    assert_eq!(losses(&world.scenes().unsaved()), ["a/Hovered/"]);

    for save in [
        world.scenes().save().unwrap(),
        world.scenes_mut().save_changes().unwrap(),
    ] {
        let mut later = World::new();
        later.spawn_empty();
        later.save_resource::<Score>().save_component::<Poisoned>();
        later.scenes_mut().add_pack(&pack).unwrap();
        assert!(later.scenes_mut().load(&save).unwrap().is_empty());

        let a = at(&later.scenes(), "a").into();
        assert_eq!(
            later.resource::<Score>(),
            &Score {
                points: 7,
                leader: a
            }
        );
        assert_eq!(later.get(a), Some(&Poisoned(3)));
        assert!(!later.entity(a).contains::<Hovered>());
    }
}

#[test]
fn a_resource_that_was_absent_at_the_save_is_removed() {
    let (mut world, a) = playing(&level(r#"(name: "a")"#));
    let save = world.save_resource::<Score>().scenes().save().unwrap();
    world.insert_resource(Score {
        points: 1,
        leader: a,
    });
    assert!(world.scenes_mut().load(&save).unwrap().is_empty());
    assert!(!world.contains_resource::<Score>());
}

#[test]
fn an_index_learns_of_a_name_changed_in_place_at_the_next_frame() {
    let mut app = App::new();
    app.add_plugins(ScenebakePlugin::default().with_name_index());
    let egg = app.world_mut().spawn(Name::new("egg")).id();
    let find = |app: &App, name| app.world().scenes().named(name).find().map(Entity::from);
    assert_eq!(find(&app, "egg"), Some(egg));

    app.world_mut().get_mut::<Name>(egg).unwrap().set("chick");
    assert_eq!(find(&app, "egg"), None);
    app.update();
    assert_eq!(find(&app, "chick"), Some(egg));
}

#[derive(SceneComponent, Component)]
#[relationship(relationship_target = Shelf)]
struct OnShelf(Entity);

#[derive(Component)]
#[relationship_target(relationship = OnShelf)]
struct Shelf(Vec<Entity>);

#[test]
fn a_relationship_keeps_its_order() {
    let book = |name| format!(r#"(name: "{name}", components: [OnShelf("..")]),"#);
    let pack = level(&format!(
        r#"(name: "a", children: [{}])"#,
        ["x", "y", "z"].map(book).concat()
    ));
    let (mut world, shelf) = playing(&pack);
    let first: Entity = at(&world.scenes(), "a/x").into();
    world
        .entity_mut(first)
        .remove::<OnShelf>()
        .insert(OnShelf(shelf));

    for save in [world.scenes().save(), world.scenes_mut().save_changes()] {
        let mut later = World::new();
        later.scenes_mut().add_pack(&pack).unwrap();
        assert!(later.scenes_mut().load(&save.unwrap()).unwrap().is_empty());
        let books = later.get::<Shelf>(at(&later.scenes(), "a").into()).unwrap();
        let names: Vec<_> = books
            .iter()
            .map(|book| later.get::<Name>(book).unwrap().as_str())
            .collect();
        assert_eq!(names, ["y", "z", "x"]);
    }
}

#[derive(Resource, Reflect, Debug, PartialEq)]
struct Volume(u8);

fn next_message(app: &mut App) -> SaveMessage {
    loop {
        app.update();
        if let Some(message) = app
            .world_mut()
            .resource_mut::<Messages<SaveMessage>>()
            .drain()
            .next()
        {
            return message;
        }
        std::thread::yield_now();
    }
}

#[test]
fn commands_keep_a_slot_and_the_settings_in_files_of_their_own() {
    let folder = tempfile::tempdir().unwrap();
    let [slot, settings, missing] =
        ["slot", "settings", "missing"].map(|name| folder.path().join(name));
    let mut app = App::new();
    app.add_plugins(ScenebakePlugin::default())
        .insert_resource(Volume(3));
    app.world_mut().save_setting::<Volume>();
    start(
        &mut app.world_mut().scenes_mut(),
        &level(r#"(name: "a", components: [Health(hp: 1)])"#),
    );
    let a = at(&app.world().scenes(), "a").into();
    let state = |app: &App| {
        (
            app.world().get::<Health>(a).unwrap().hp,
            app.world().resource::<Volume>().0,
        )
    };
    let run = |app: &mut App, command: &dyn Fn(&mut Commands)| {
        command(&mut app.world_mut().commands());
        app.world_mut().flush();
        next_message(app)
    };

    let saved = run(&mut app, &|commands| commands.save_game(&slot));
    assert!(matches!(saved, SaveMessage::Saved(file, report) if file == slot && report.is_empty()));
    run(&mut app, &|commands| commands.save_settings(&settings));
    app.world_mut().get_mut::<Health>(a).unwrap().hp = 2;
    app.insert_resource(Volume(7));

    let failed = run(&mut app, &|commands| commands.load_save(&missing));
    assert!(matches!(failed, SaveMessage::Failed(file, _) if file == missing));
    assert_eq!(state(&app), (2, 7));
    let loaded = run(&mut app, &|commands| commands.load_save(&slot));
    assert!(matches!(loaded, SaveMessage::Loaded(_, report) if report.is_empty()));
    assert_eq!(state(&app), (1, 7));
    run(&mut app, &|commands| commands.load_save(&settings));
    assert_eq!(state(&app), (1, 3));
}
