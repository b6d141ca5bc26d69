//! What hooks see and may do while Bevy takes a level batch by batch, and that each value is dropped
//! once whatever they do.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use scenebake::{Pack, SceneComponent};
use scenebake_bevy::WorldScenes;
use scenebake_tests::Project;

thread_local! {
    /// How many tokens exist.
    static TOKENS: Cell<isize> = const { Cell::new(0) };
}

/// It owns memory, so that a memory checker sees a second drop too.
struct Token(#[expect(dead_code, reason = "it is only freed")] Box<u8>);

impl Default for Token {
    fn default() -> Self {
        TOKENS.set(TOKENS.get() + 1);
        Self(Box::default())
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        TOKENS.set(TOKENS.get() - 1);
    }
}

#[derive(SceneComponent, Component)]
#[repr(align(64))]
struct Cargo {
    number: usize,
    next: Entity,
    #[bake(skip)]
    _token: Token,
}

#[derive(SceneComponent, Component)]
#[component(storage = "SparseSet")]
struct Pennant {
    #[bake(skip)]
    _token: Token,
}

#[derive(SceneComponent, Component)]
struct Weightless;

#[derive(SceneComponent)]
#[bake(into = Keg)]
struct KegSource(bool);

#[derive(Component)]
struct Keg(#[expect(dead_code, reason = "it is only dropped")] Token);

impl From<KegSource> for Keg {
    fn from(KegSource(is_lit): KegSource) -> Self {
        assert!(!is_lit, "a conversion that panics");
        Self(Token::default())
    }
}

#[derive(SceneComponent, Component)]
#[relationship(relationship_target = Crew)]
struct CrewOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = CrewOf)]
struct Crew(Vec<Entity>);

/// They are written out, and so stay loose rows, which a load sorts into runs.
const SHIPS: usize = 150;
/// A ship, its mast with a flag, and its hold.
const OBJECTS: usize = SHIPS * 4;

/// Each ship refers to the hold of the next. `extra` gives the components that a mast and a hold add.
fn fleet(extra: impl Fn(usize) -> &'static str) -> Pack {
    let mut ships = String::new();
    for number in 0..SHIPS {
        let (next, extra) = ((number + 1) % SHIPS, extra(number));
        let mast = format!(
            r#"(name: "mast", components: [{extra}], children: [(name: "flag", components: [Pennant()])])"#
        );
        let hold = format!(r#"(id: "h{number}", name: "hold", components: [Weightless, {extra}])"#);
        // Siblings of two batches, in either order.
        let children = if number % 2 == 0 {
            [mast, hold]
        } else {
            [hold, mast]
        }
        .join(",");
        ships += &format!(
            r#"(id: "s{number}", name: "ship", components: [Cargo(number: {number}, next: Id("h{next}"))], children: [{children}]),"#
        );
    }
    let project = Project::new(&[("fleet", &format!("Scene(objects: [{ships}])"))]);
    let components = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/bevy_batches.rs");
    let baked = scenebake_compiler::Config::new(project.root())
        .components(components)
        .bake();
    Pack::from_bytes(baked.unwrap().pack).unwrap()
}

fn load(world: &mut World, pack: &Pack) {
    let mut stage = world.scenes_mut();
    stage.add_pack(pack).unwrap();
    stage.load_scene("fleet").unwrap();
}

/// Checks that parents and children agree, and that no token outlives the world. Returns how many
/// objects there were.
fn check_and_drop(mut world: World) -> usize {
    let mut objects = world.query_filtered::<Entity, With<Transform>>();
    let objects: Vec<_> = objects.iter(&world).collect();
    for &entity in &objects {
        for &child in world.get::<Children>(entity).into_iter().flatten() {
            assert_eq!(world.get::<ChildOf>(child), Some(&ChildOf(entity)));
        }
        if let Some(&ChildOf(parent)) = world.get(entity) {
            let siblings = world.get::<Children>(parent).unwrap();
            assert_eq!(siblings.iter().filter(|&child| child == entity).count(), 1);
        }
        if let Some(cargo) = world.get::<Cargo>(entity) {
            assert_eq!(std::ptr::from_ref(cargo).addr() % 64, 0);
        }
    }
    assert_eq!(world.scenes().objects().len(), objects.len());
    drop(world);
    assert_eq!(TOKENS.get(), 0);
    objects.len()
}

#[test]
fn a_hook_sees_only_entities_that_exist_and_children_end_in_scene_order() {
    #[derive(Resource, Default)]
    struct Seen(usize);
    let mut world = World::new();
    world.init_resource::<Seen>();
    type Links<'a> = (Option<&'a Cargo>, Option<&'a ChildOf>, Option<&'a Children>);
    world.add_observer(
        |added: On<Add<Transform>>, links: Query<Links<'_>>, mut seen: ResMut<Seen>| {
            seen.0 += 1;
            let (_, parent, _) = links.get(added.entity).unwrap();
            assert!(parent.is_none_or(|parent| links.contains(parent.0)));
            for (cargo, _, children) in &links {
                assert!(cargo.is_none_or(|cargo| links.contains(cargo.next)));
                assert!(
                    children
                        .into_iter()
                        .flatten()
                        .all(|&child| links.contains(child))
                );
            }
        },
    );
    load(&mut world, &fleet(|_| ""));

    assert_eq!(world.resource::<Seen>().0, OBJECTS);
    for (cargo, children) in world.query::<(&Cargo, &Children)>().iter(&world) {
        let first = world.get::<Name>(children[0]).unwrap();
        assert_eq!(first.as_str(), ["mast", "hold"][cargo.number % 2]);
    }
    assert_eq!(check_and_drop(world), OBJECTS);
}

#[test]
fn a_relationship_lists_its_entities_in_scene_order() {
    let mut world = World::new();
    load(&mut world, &fleet(|_| r#"CrewOf(Id("s149"))"#));

    let stage = world.scenes();
    let mut sailors: Vec<_> = stage.objects().into_iter().map(Entity::from).collect();
    sailors.retain(|&entity| world.get::<CrewOf>(entity).is_some());
    let crew = world.get::<Crew>(stage.roots()[149].into()).unwrap();
    assert_eq!((crew.0.len(), &crew.0), (SHIPS * 2, &sailors));
    assert_eq!(check_and_drop(world), OBJECTS);
}

#[test]
fn a_hook_may_despawn_its_entity_and_those_that_are_to_come() {
    let mut world = World::new();
    world.add_observer(
        |added: On<Add<Cargo>>, all: Query<&Cargo>, mut commands: Commands| {
            let cargo = all.get(added.entity).unwrap();
            match cargo.number {
                10 => commands.entity(added.entity).despawn(),
                20 => commands.entity(cargo.next).despawn(),
                _ => {}
            }
        },
    );
    load(&mut world, &fleet(|_| "KegSource(false)"));
    // A ship with all that is on it, and the hold of another.
    assert_eq!(check_and_drop(world), OBJECTS - 5);
}

#[test]
fn a_hook_may_unload_the_scene() {
    let mut world = World::new();
    world.add_observer(
        |added: On<Add<Cargo>>, all: Query<&Cargo>, mut commands: Commands| {
            if all.get(added.entity).unwrap().number == 70 {
                commands.queue(|world: &mut World| {
                    let mut stage = world.scenes_mut();
                    stage.unload_scene(stage.scenes()[0]).unwrap();
                });
            }
        },
    );
    load(&mut world, &fleet(|_| "KegSource(false)"));
    assert_eq!(check_and_drop(world), 0);
}

#[test]
fn a_panic_in_a_hook_or_a_conversion_leaves_no_object_and_no_value() {
    for is_in_hook in [true, false] {
        let mut world = World::new();
        let is_lit = |number: usize| number == 100 && !is_in_hook;
        let pack = fleet(|number| {
            if is_lit(number) {
                "KegSource(true)"
            } else {
                "KegSource(false)"
            }
        });
        if is_in_hook {
            world.add_observer(|added: On<Add<Cargo>>, all: Query<&Cargo>| {
                assert!(
                    all.get(added.entity).unwrap().number != 100,
                    "a hook that panics"
                );
            });
        }
        assert!(catch_unwind(AssertUnwindSafe(|| load(&mut world, &pack))).is_err());

        assert!(world.scenes().scenes().is_empty());
        assert_eq!(TOKENS.get(), 0);
        // The mark that makes `ChildOf`'s hook skip an entity is gone too.
        let parent = world.scenes_mut().create("parent");
        let child = world.scenes_mut().create("child");
        world
            .entity_mut(Entity::from(child))
            .insert(ChildOf(parent.into()));
        assert_eq!(check_and_drop(world), 2);
    }
}
