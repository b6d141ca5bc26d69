//! Saves outlive the game's versions.

use scenebake::glam::Vec3;
use scenebake::prelude::*;
use scenebake::{Save, Transform};
use scenebake_tests::components::*;
use scenebake_tests::untrusted::container;
use scenebake_tests::{at, bake, outline, world_of};

fn losses(report: &scenebake::Report) -> Vec<String> {
    report
        .losses
        .iter()
        .map(|loss| format!("{}/{}/{}", loss.object, loss.component, loss.field))
        .collect()
}

/// An earlier version of a game. Its components have names that this version knows only as aliases.
mod earlier {
    use scenebake::prelude::*;

    #[derive(SceneComponent)]
    pub struct Wagon {
        pub gone: u8,
        pub load: u8,
        pub pace: Pace,
        pub mood: Pace,
        pub next: Option<ObjectHandle>,
    }

    #[derive(SceneValue)]
    pub enum Pace {
        Slow,
        Quick { by: i32 },
    }

    #[derive(SceneComponent)]
    pub struct Relic;
}

#[derive(SceneComponent, Debug, PartialEq)]
#[bake(alias = "Wag0n")]
struct Cart {
    next: Option<ObjectHandle>,
    #[bake(default = 4)]
    wheels: u8,
    pace: Pace,
    #[bake(alias = "load")]
    cargo: f32,
    #[bake(default = Pace::Still)]
    mood: Pace,
}

#[derive(SceneValue, Debug, PartialEq)]
enum Pace {
    Still,
    #[bake(alias = "Quick")]
    Fast {
        #[bake(default)]
        boost: bool,
        by: i64,
    },
}

#[test]
fn fields_and_variants_are_matched_by_name_and_the_rest_is_reported() {
    let mut old = World::new();
    let cart = old.create("cart");
    let next = old.create("next");
    old.add(
        cart,
        earlier::Wagon {
            gone: 1,
            load: 7,
            pace: earlier::Pace::Quick { by: -2 },
            mood: earlier::Pace::Slow,
            next: Some(next),
        },
    )
    .unwrap();
    old.add(next, earlier::Relic).unwrap();
    // Both versions are in this one program, so the saved names are changed to ones that it does
    // not have.
    let save = old.save().unwrap();
    let mut blocks = container::blocks(save.as_bytes());
    for (from, to) in [(b"Wagon", b"Wag0n"), (b"Relic", b"Rel1c")] {
        let at = blocks[0]
            .windows(5)
            .position(|window| window == from)
            .unwrap();
        blocks[0][at..at + 5].copy_from_slice(to);
    }
    let mut world = World::new();
    let save = Save::from_bytes(container::seal(
        container::kind_of(save.as_bytes()),
        &blocks,
    ))
    .unwrap();
    let report = world.load(&save).unwrap();
    let expected = Cart {
        next: Some(at(&world, "next")),
        wheels: 4,
        pace: Pace::Fast {
            boost: false,
            by: -2,
        },
        cargo: 7.0,
        mood: Pace::Still,
    };
    assert_eq!(world.get(at(&world, "cart")), Some(&expected));
    assert_eq!(
        losses(&report),
        ["cart/Cart/gone", "cart/Cart/mood", "next/Rel1c/"]
    );
}

/// The targets of the object `saved`: that of its `To`, and those of its `Maybe`s.
fn targets(world: &World) -> (ObjectHandle, Vec<Option<ObjectHandle>>) {
    let holder = at(world, "saved");
    let To(required) = world.get(holder).unwrap();
    let optional = world.get_all(holder).map(|Maybe(target)| *target);
    (*required, optional.collect())
}

#[test]
fn a_reference_to_a_dead_or_unsaved_object_never_becomes_another() {
    let mut world = world_of(&bake(&[(
        "main",
        r#"Scene(objects: [Object(name: "saved", components: [To(Name("left")), Maybe(Name("left")), Maybe(Name("dead"))]),
        Object(name: "left"), Object(name: "dead")])"#,
    )]));
    world.despawn(at(&world, "dead")).unwrap();
    let saved = at(&world, "saved");
    let left = at(&world, "left");
    let save = world.save_objects([saved]).unwrap();
    assert!(world.load(&save).unwrap().is_empty());
    assert_eq!(targets(&world), (left, vec![Some(left), None]));
    let mut other = World::new();
    for _ in 0..3 {
        other.create("stranger");
    }
    assert_eq!(
        losses(&other.load(&save).unwrap()),
        ["saved/To/0", "saved/Maybe/0"]
    );
    assert_eq!(targets(&other), (ObjectHandle::DEAD, vec![None, None]));
}

#[test]
fn state_goes_back_onto_a_rearranged_level() {
    let bullet = ("bullet", r#"Prefab(root: Object(name: "bullet"))"#);
    let mut old = world_of(&bake(&[
        bullet,
        (
            "main",
            r#"Scene(objects: [Object(id: "chest", name: "chest", components: [Health(hp: 1), Smoke, Aim(muzzle: "", bullet: "bullet")]),
        Object(id: "cat", name: "cat"), Object(id: "coin", name: "coin"), Object(name: "cut", components: [Smoke])])"#,
        ),
    ]));
    old.get_mut::<Health>(at(&old, "chest")).unwrap().hp = 42;
    old.remove::<Smoke>(at(&old, "chest"));
    old.set_transform(at(&old, "cat"), Transform::at(Vec3::Y))
        .unwrap();
    old.despawn(at(&old, "coin")).unwrap();
    old.spawn("bullet").unwrap();
    let mut world = world_of(&bake(&[
        ("arrow", "Prefab(root: Object())"),
        bullet,
        (
            "main",
            r#"Scene(objects: [Object(name: "vault", children: [
        Object(id: "chest", name: "chest", position: (5, 0), components: [Health(hp: 1), Smoke, Light()])]), Object(id: "coin"), Object(id: "cat", name: "cat")])"#,
        ),
    ]));
    assert_eq!(
        losses(&world.apply_save(&old.save().unwrap()).unwrap()),
        ["cut//"]
    );
    let chest = at(&world, "chest");
    assert_eq!(outline(&world), "vault(chest) cat bullet");
    assert_eq!(world.get::<Health>(chest).unwrap().hp, 42);
    assert!(!world.has::<Smoke>(chest));
    assert!(world.has::<Light>(chest));
    assert_eq!(
        [chest, at(&world, "cat")].map(|object| world.transform(object).unwrap().position),
        [Vec3::X * 5.0, Vec3::Y]
    );
    assert_eq!(
        world.asset_name(world.get::<Aim>(chest).unwrap().bullet.unwrap()),
        Some("bullet")
    );
}
