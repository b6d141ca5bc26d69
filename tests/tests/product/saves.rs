//! Saves outlive the game's versions.

use scenebake::glam::Vec3;
use scenebake::prelude::*;
use scenebake::{Save, Transform, Value};
use scenebake_tests::components::*;
use scenebake_tests::untrusted::container;
use scenebake_tests::{at, bake, level, losses, outline, start, world_of};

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

    #[derive(SceneComponent)]
    pub struct Route(pub Vec<Pace>);

    #[derive(SceneComponent)]
    pub struct Purse {
        pub gold: u32,
        pub silver: u32,
    }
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

/// Both versions are in this one program, so the saved names are changed to ones that it does not
/// have. Each keeps its length.
fn renamed(save: &Save, names: &[(&str, &str)]) -> Save {
    let mut blocks = container::blocks(save.as_bytes());
    for (from, to) in names {
        let mut windows = blocks[0].windows(from.len());
        let at = windows
            .position(|window| window == from.as_bytes())
            .unwrap();
        blocks[0][at..at + from.len()].copy_from_slice(to.as_bytes());
    }
    Save::from_bytes(container::seal(
        container::kind_of(save.as_bytes()),
        &blocks,
    ))
    .unwrap()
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
    let save = renamed(
        &old.save().unwrap(),
        &[("Wagon", "Wag0n"), ("Relic", "Rel1c")],
    );
    let mut world = World::new();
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

#[derive(SceneComponent)]
#[bake(alias = "R0ute")]
struct Journey(Vec<Pace>);

#[test]
fn a_variant_that_is_gone_costs_its_item_and_not_the_list() {
    let mut old = World::new();
    let mule = old.create("mule");
    let quick = |by| earlier::Pace::Quick { by };
    old.add(
        mule,
        earlier::Route(vec![quick(1), earlier::Pace::Slow, quick(2)]),
    )
    .unwrap();

    let mut world = World::new();
    let report = world
        .load(&renamed(&old.save().unwrap(), &[("Route", "R0ute")]))
        .unwrap();
    let Journey(paces) = world.get(at(&world, "mule")).unwrap();
    assert_eq!(paces, &[1, 2].map(|by| Pace::Fast { boost: false, by }));
    assert_eq!(report.losses.len(), 1);
    assert!(report.to_string().contains("Slow"), "{report}");
}

#[derive(SceneComponent)]
#[bake(alias = "Pur5e")]
struct Wealth {
    #[bake(default)]
    coins: u32,
}

#[test]
fn a_migration_mends_what_names_cannot_and_its_error_is_reported() {
    let mut old = World::new();
    for (name, gold) in [("rich", 3), ("absurd", u32::MAX)] {
        let owner = old.create(name);
        old.add(owner, earlier::Purse { gold, silver: 4 }).unwrap();
    }
    let save = renamed(&old.save().unwrap(), &[("Purse", "Pur5e")]);

    let mut world = World::new();
    world.on_migrate("Pur5e", |purse| {
        let count = |name| purse.field(name).unwrap().to::<u16>();
        let coins = count("gold")? * 10 + count("silver")?;
        Ok(Value::Struct(vec![("coins".to_owned(), coins.into())]))
    });
    let report = world.load(&save).unwrap();
    assert_eq!(world.get::<Wealth>(at(&world, "rich")).unwrap().coins, 34);
    assert_eq!(
        losses(&report),
        [
            "absurd/Wealth/",
            "absurd/Wealth/gold",
            "absurd/Wealth/silver"
        ]
    );
}

#[test]
fn a_load_attaches_nothing_that_is_there_and_brings_back_nothing_doomed() {
    let mut world = World::new();
    world.on_attach::<Health>(|world, _, _| _ = world.create("bar"));
    start(
        &mut world,
        &level(r#"(name: "orc", components: [Health(hp: 3)]), (name: "arrow")"#),
    );
    let orc = at(&world, "orc");
    world.mark_for_deletion(at(&world, "arrow")).unwrap();

    for save in [world.save().unwrap(), world.save_changes().unwrap()] {
        *world.get_mut(orc).unwrap() = Health {
            hp: 1,
            max: 100,
            hits: 2,
        };
        assert!(world.load(&save).unwrap().is_empty());
        assert_eq!(outline(&world), "orc bar");
        assert_eq!(
            world.get(orc),
            Some(&Health {
                hp: 3,
                max: 100,
                hits: 2
            })
        );
    }
}

#[test]
fn hooks_see_the_saved_state_of_what_a_save_of_changes_makes() {
    let pack = bake(&[("orc", "Prefab(root: (components: [Health(hp: 9)]))")]);
    let mut world = world_of(&pack);
    let orc = world.spawn_at("orc", Vec3::X).unwrap().root();
    world.get_mut::<Health>(orc).unwrap().hp = 4;

    let mut later = world_of(&pack);
    later.on_attach::<Health>(|world, orc, health| {
        health.hits = health.hp as u32 * 10 + world.transform(orc).unwrap().position.x as u32;
    });
    assert!(
        later
            .load(&world.save_changes().unwrap())
            .unwrap()
            .is_empty()
    );
    assert_eq!(later.iter::<Health>().next().unwrap().1.hits, 41);
}

#[test]
fn a_migration_mends_the_argument_of_a_spawn() {
    // A parameter that reaches no field takes any value, and so stands for the earlier type.
    let old = bake(&[("gun", r#"Prefab(params: {"mode": Required}, root: ())"#)]);
    let new = bake(&[(
        "gun",
        r#"Prefab(params: {"mode": Required}, root: (components: [Aim(muzzle: "", mode: Param("mode"))]))"#,
    )]);
    let mut world = world_of(&old);
    world.spawn("gun".with("mode", 3)).unwrap();

    let mut later = world_of(&new);
    later.on_migrate("FireMode", |count| {
        Value::of(&FireMode::Burst { count: count.to()? })
    });
    assert!(
        later
            .load(&world.save_changes().unwrap())
            .unwrap()
            .is_empty()
    );
    assert_eq!(
        later.iter::<Aim>().next().unwrap().1.mode,
        FireMode::Burst { count: 3 }
    );
}

#[test]
fn a_migration_sees_an_argument_that_still_fits_if_its_type_has_changed() {
    let pack = bake(&[(
        "gun",
        r#"Prefab(params: {"mode": Required}, root: (components: [Aim(muzzle: "", mode: Param("mode"))]))"#,
    )]);
    let mut world = world_of(&pack);
    world
        .spawn("gun".with("mode", FireMode::Burst { count: 3 }))
        .unwrap();

    for save in [world.save().unwrap(), world.save_changes().unwrap()] {
        let older = renamed(&save, &[("Single", "S1ngle")]);
        for (save, count) in [(save, 3), (older, 30)] {
            let mut later = world_of(&pack);
            later.on_migrate("FireMode", |mode| match mode.to()? {
                FireMode::Burst { count } => Value::of(&FireMode::Burst { count: count * 10 }),
                single @ FireMode::Single => Value::of(&single),
            });
            assert!(later.load(&save).unwrap().is_empty());
            let (gun, aim) = later.iter::<Aim>().next().unwrap();
            let property = later.instantiating(gun).unwrap().property("mode").unwrap();
            assert_eq!(aim.mode, FireMode::Burst { count });
            assert_eq!(property, Some(FireMode::Burst { count }));
        }
    }
}

#[test]
fn a_migration_sees_a_property_that_the_game_has_set() {
    let pack = bake(&[(
        "gun",
        r#"Prefab(params: {"mode": Single}, root: (components: [Aim(muzzle: "", mode: Param("mode"))]))"#,
    )]);
    let mut world = world_of(&pack);
    let gun = world.spawn("gun").unwrap();
    world
        .set_property(world.instantiating(gun).unwrap().id(), "mode", 3)
        .unwrap();

    let mut later = world_of(&pack);
    later.on_migrate("FireMode", |count| {
        Value::of(&FireMode::Burst { count: count.to()? })
    });
    assert!(
        later
            .load(&world.save_changes().unwrap())
            .unwrap()
            .is_empty()
    );
    let property = later
        .instantiating(later.roots()[0])
        .unwrap()
        .property("mode");
    assert_eq!(property.unwrap(), Some(FireMode::Burst { count: 3 }));
}

#[test]
fn a_load_restores_the_parts_of_an_item_that_its_set_does_not_compare() {
    #[derive(SceneValue, Debug)]
    struct Buff {
        id: u8,
        time_left: u8,
    }
    impl PartialEq for Buff {
        fn eq(&self, other: &Self) -> bool {
            self.id == other.id
        }
    }
    impl Eq for Buff {}
    impl std::hash::Hash for Buff {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            self.id.hash(state);
        }
    }
    #[derive(SceneComponent)]
    struct Buffs(std::collections::HashSet<Buff>);

    let buffs = |time_left| Buffs([Buff { id: 1, time_left }].into());
    let mut world = World::new();
    let hero = world.create("hero");
    world.add(hero, buffs(9)).unwrap();
    let save = world.save().unwrap();
    *world.get_mut(hero).unwrap() = buffs(2);

    assert!(world.load(&save).unwrap().is_empty());
    let restored = world.get::<Buffs>(hero).unwrap().0.iter().next().unwrap();
    assert_eq!(restored.time_left, 9);
}

#[derive(SceneComponent)]
struct Terrain(Box<[[u32; 512]; 512]>);

#[test]
fn an_array_in_a_box_never_passes_through_the_stack() {
    let heights = vec![[7; 512]; 512].into_boxed_slice().try_into().unwrap();
    let mut world = World::new();
    let land = world.create("land");
    world.add(land, Terrain(heights)).unwrap();

    let small_stack = std::thread::Builder::new().stack_size(512 * 1024);
    let save = world.save().unwrap();
    let corner = small_stack.spawn(move || {
        let mut later = World::new();
        assert!(later.load(&save).unwrap().is_empty());
        later.get::<Terrain>(at(&later, "land")).unwrap().0[511][511]
    });
    assert_eq!(corner.unwrap().join().unwrap(), 7);
}

#[test]
fn a_migration_of_an_object_moves_fields_to_other_components() {
    let mut old = World::new();
    let miner = old.create("miner");
    old.add(miner, earlier::Purse { gold: 7, silver: 3 })
        .unwrap();
    old.add(miner, Smoke).unwrap();

    for save in [old.save().unwrap(), old.save_changes().unwrap()] {
        let mut world = World::new();
        world.on_migrate_object("Pur5e", |components| {
            let (_, purse) = components.remove(
                components
                    .iter()
                    .position(|(name, _)| name == "Pur5e")
                    .unwrap(),
            );
            for (from, component, to) in
                [("gold", "Health", "hp"), ("silver", "Light", "intensity")]
            {
                let field = (to.to_owned(), purse.field(from).unwrap().clone());
                components.push((component.to_owned(), Value::Struct(vec![field])));
            }
            Ok(())
        });
        let report = world.load(&renamed(&save, &[("Purse", "Pur5e")])).unwrap();
        assert!(report.is_empty(), "{report}");
        let miner = at(&world, "miner");
        assert_eq!(world.get::<Health>(miner).unwrap().hp, 7);
        assert_eq!(world.get::<Light>(miner).unwrap().intensity, 3.0);
        assert!(world.has::<Smoke>(miner) && !world.has::<Wealth>(miner));
    }
}
