//! What Bevy's own transform, visibility and state plugins expect of spawned entities.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use scenebake_bevy::{CommandsScenes, SpawnComplete, WorldScenes};

use crate::support::{app_with, at, get, get_mut, playing, scene_of};

#[derive(Resource, Default)]
struct Count(usize);

fn frames(app: &mut App) {
    for _ in 0..3 {
        app.update();
    }
}

#[test]
fn an_object_that_is_activated_later_is_drawn_in_its_place_and_added_once() {
    for by_hand in [false, true] {
        let (mut app, _) = playing(
            r#"(name: "a", active: false, position: (5, 0, 0), components: [PointLight], children: [(name: "b", position: (0, 1, 0))])"#,
        );
        app.init_resource::<Count>().add_systems(
            Update,
            |added: Query<(), Added<PointLight>>, mut count: ResMut<Count>| {
                count.0 += added.count()
            },
        );
        frames(&mut app);
        let a = at(&app, "a");
        if by_hand {
            app.world_mut()
                .entity_mut(a)
                .remove_recursive::<Children, Disabled>();
        } else {
            app.world_mut().scenes_mut().set_active(a, true).unwrap();
        }
        app.update();
        assert_eq!(
            get::<GlobalTransform>(&app, "a/b").translation(),
            Vec3::new(5.0, 1.0, 0.0)
        );
        assert!(get::<InheritedVisibility>(&app, "a/b").get());

        for active in [false, true] {
            app.world_mut().scenes_mut().set_active(a, active).unwrap();
            frames(&mut app);
        }
        assert_eq!(app.world().resource::<Count>().0, 1);
    }
}

#[test]
fn hiding_a_root_hides_all_under_it() {
    let (mut app, _) = playing(
        r#"(name: "a", children: [(name: "b", children: [(name: "c", components: [Mesh3d(Cuboid)])])])"#,
    );
    app.update();
    assert!(get::<InheritedVisibility>(&app, "a/b/c").get());
    *get_mut::<Visibility>(&mut app, "a") = Visibility::Hidden;
    app.update();
    assert!(!get::<InheritedVisibility>(&app, "a/b/c").get());
}

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Game,
    Menu,
}

#[test]
fn a_scene_that_a_state_despawned_is_loaded_again() {
    let mut app = app_with(&scene_of(
        r#"(name: "menu", key: "menu", children: [(name: "play")])"#,
    ));
    app.init_state::<Screen>()
        .add_systems(OnEnter(Screen::Menu), |mut commands: Commands| {
            commands.spawn_baked("main")
        });
    app.add_observer(|spawn: On<SpawnComplete>, mut commands: Commands| {
        commands
            .entity(spawn.entity)
            .insert(DespawnOnExit(Screen::Menu));
    });
    for (screen, objects) in [(Screen::Menu, 2), (Screen::Game, 0), (Screen::Menu, 2)] {
        app.world_mut()
            .resource_mut::<NextState<Screen>>()
            .set(screen);
        frames(&mut app);
        assert_eq!(app.world().scenes().objects().len(), objects);
    }
    assert_eq!(app.world().scenes().scenes().len(), 1);
    assert!(matches!(
        app.world_mut().scenes_mut().spawn("main"),
        Err(scenebake::Error::AlreadyLoaded(_))
    ));
}

#[test]
fn a_child_taken_from_an_inactive_parent_is_active_just_when_it_is_enabled() {
    let (mut app, _) = playing(r#"(name: "a", active: false, children: [(name: "b")])"#);
    let b = at(&app, "a/b");
    app.world_mut().entity_mut(b).remove::<ChildOf>();
    let answers = |app: &App| {
        (
            app.world().scenes().is_active_in_world(b),
            app.world().get::<Disabled>(b).is_none(),
        )
    };
    assert_eq!(answers(&app), (false, false));
    app.world_mut().scenes_mut().set_active(b, true).unwrap();
    assert_eq!(answers(&app), (true, true));
}

#[test]
fn an_event_shows_the_whole_spawn() {
    let mut app = app_with(&scene_of(
        r#"(children: [(children: [(components: [PointLight])]), ()])"#,
    ));
    app.init_resource::<Count>().add_observer(
        |spawn: On<SpawnComplete>, children: Query<&Children>, mut count: ResMut<Count>| {
            count.0 += children.iter_descendants(spawn.entity).count();
        },
    );
    app.world_mut().scenes_mut().spawn("main").unwrap();
    assert_eq!(app.world().resource::<Count>().0, 3);
}

#[test]
fn a_required_or_mirrored_visibility_stands() {
    let (mut app, _) =
        playing(r#"(name: "a", components: [Lurking]), (name: "b", components: [Concealed])"#);
    for name in ["a", "b"] {
        let object = at(&app, name);
        let copy = app.world_mut().scenes_mut().clone_subtree(object).unwrap();
        for entity in [object, copy.into()] {
            assert_eq!(app.world().get(entity), Some(&Visibility::Hidden));
        }
    }
}

#[test]
fn the_wire_hides_an_object_and_shows_it_again() {
    let (mut app, _) = playing(r#"(name: "a")"#);
    let (mut other, _) = playing(r#"(name: "a")"#);
    for visibility in [Visibility::Hidden, Visibility::Inherited] {
        app.update();
        *get_mut(&mut app, "a") = visibility;
        let mut bytes = Vec::new();
        app.world()
            .scenes()
            .serialize(at(&app, "a"), &mut bytes)
            .unwrap();
        let object = at(&other, "a");
        assert_eq!(
            other
                .world_mut()
                .scenes_mut()
                .deserialize(object, &bytes, &mut 0)
                .unwrap()
                .losses,
            []
        );
        assert_eq!(*get::<Visibility>(&other, "a"), visibility);
    }
}

#[test]
fn a_scene_of_persistent_objects_is_not_loaded_twice() {
    let (mut app, _) = playing("(persistent: true)");
    assert!(matches!(
        app.world_mut().scenes_mut().spawn("main"),
        Err(scenebake::Error::AlreadyLoaded(_))
    ));
}
