//! The object model of `World`, and the wire format.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use scenebake::glam::Vec3;
use scenebake::prelude::*;
use scenebake::{Error, Transform};
use scenebake_tests::components::*;
use scenebake_tests::{assets, at, bake, outline, snapshot, world_of};

fn health(hp: i32) -> Health {
    Health {
        hp,
        max: 100,
        hits: 0,
    }
}

fn family() -> (World, [ObjectHandle; 3]) {
    let mut world = World::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| world.create(name));
    world.set_parent(b, a).unwrap();
    world.set_parent(c, b).unwrap();
    (world, [a, b, c])
}

#[test]
fn hierarchy_transforms_and_activity() {
    let (mut world, [a, b, c]) = family();
    let before = snapshot(&world);
    assert!(matches!(world.set_parent(a, c), Err(Error::Cycle)));
    assert!(matches!(
        world.set_persistent(b, true),
        Err(Error::PersistentChild)
    ));
    assert_eq!(snapshot(&world), before);

    world
        .set_transform(
            a,
            Transform {
                scale: Vec3::splat(2.0),
                ..Transform::at(Vec3::X)
            },
        )
        .unwrap();
    world.transform_mut(c).unwrap().position = Vec3::Y;
    assert_eq!(
        world.world_transform(c).unwrap().position,
        Vec3::new(1.0, 2.0, 0.0)
    );
    world
        .set_world_transform(b, Transform::at(Vec3::X * 3.0))
        .unwrap();
    assert_eq!(world.transform(b).unwrap().position, Vec3::X);
    world.set_active(a, false).unwrap();
    assert!(world.is_active(c));
    assert!(!world.is_active_in_world(c));
    world.set_active_in_world(c, true).unwrap();
    assert!(world.is_active(a));
    world.set_parent_in_place(c, None).unwrap();
    assert_eq!(outline(&world), "a(b) c");
    assert_eq!(
        world.transform(c).unwrap().position,
        Vec3::new(3.0, 1.0, 0.0)
    );
    world.set_prefab_type(c, "crate").unwrap();
    assert_eq!(world.prefab_type(c), Some("crate"));
    assert_eq!(world.prefab_type(a), Some(""));
}

#[test]
fn deletion_waits_for_the_end_of_the_update_and_a_stale_handle_finds_nothing() {
    let (mut world, [a, b, c]) = family();
    world.mark_for_deletion(b).unwrap();
    assert!(world.is_marked_for_deletion(c));
    assert!(!world.is_marked_for_deletion(a));
    assert!(world.contains(c));
    world.end_update();
    let reused = world.create("new");
    world.add(reused, Smoke).unwrap();
    assert!(world.name(b).is_none());
    assert!(world.get::<Smoke>(b).is_none());
    assert!(matches!(world.set_name(b, "x"), Err(Error::StaleHandle(_))));
    assert_eq!(outline(&world), "a new");
}

trait Script {
    fn points(&self) -> i32;
}

impl Script for Health {
    fn points(&self) -> i32 {
        self.hp
    }
}

scenebake::implements!(dyn Script: Health);

#[test]
fn components_by_type_and_by_trait() {
    let (mut world, [a, b, c]) = family();
    for (object, hp) in [(a, 1), (c, 3), (a, 2)] {
        world.add(object, health(hp)).unwrap();
        world.add(object, Smoke).unwrap();
    }
    assert_eq!(
        world
            .components(a)
            .map(|component| component.type_name())
            .collect::<Vec<_>>(),
        ["Health", "Smoke", "Health", "Smoke"]
    );
    assert_eq!(
        world
            .get_in_subtree::<Health>(a)
            .map(|(_, health)| health.hp)
            .collect::<Vec<_>>(),
        [1, 2, 3]
    );
    assert_eq!(
        world
            .get_all_dyn::<dyn Script>(a)
            .map(Script::points)
            .sum::<i32>(),
        3
    );
    assert!(world.get_dyn::<dyn Script>(b).is_none());
    let (first, last) = world.get_pair_mut::<Health, Health>(a, c).unwrap();
    first.hp += last.hp;
    assert!(world.get_pair_mut::<Health, Health>(a, a).is_none());
    assert_eq!(world.remove_nth::<Health>(a, 1), Some(health(2)));
    assert_eq!(world.get::<Health>(a), Some(&health(4)));
    world.remove_all(a).unwrap();
    assert_eq!(world.components(a).count(), 0);
    assert_eq!(
        world.iter::<Health>().collect::<Vec<_>>(),
        vec![(c, &health(3))]
    );
}

#[test]
fn hooks_run_once_even_when_an_update_despawns_its_own_object() {
    let mut world = World::new();
    let log = Arc::new(Mutex::new(Vec::new()));
    let attached = log.clone();
    let detached = log.clone();
    world.on_attach::<To>(move |world, _, to| {
        attached
            .lock()
            .unwrap()
            .push(format!("+{}", world.name(to.0).unwrap()));
    });
    world.on_detach::<Health>(move |_, _, health| {
        detached.lock().unwrap().push(format!("-{}", health.hp));
    });
    scenebake_tests::start(
        &mut world,
        &bake(&[(
            "main",
            r#"Scene(objects: [Object(name: "a", components: [To("b"), Health(hp: 1)],
        children: [Object(name: "b", components: [Health(hp: 2)])]), Object(active: false, components: [Health(hp: 3)])])"#,
        )]),
    );
    world.update::<Health>(|world, object, health| {
        health.hp += 10;
        assert!(matches!(world.save(), Err(Error::InUse("Health"))));
        world.despawn(object).unwrap();
    });
    assert_eq!(*log.lock().unwrap(), ["+b", "-2", "-11"]);
}

#[test]
fn a_panic_in_a_default_or_a_hook_leaves_a_usable_world() {
    let mut world = world_of(&bake(&[
        (
            "bomb",
            "Prefab(root: Object(key: \"k\", components: [Fuse()]))",
        ),
        (
            "puff",
            "Prefab(root: Object(name: \"puff\", components: [Smoke]))",
        ),
    ]));
    let before = snapshot(&world);
    assert!(catch_unwind(AssertUnwindSafe(|| world.spawn("bomb"))).is_err());
    assert_eq!(snapshot(&world), before);
    assert_eq!(world.len(), 0);
    assert_eq!(world.by_key("k"), None);
    world.on_attach::<Smoke>(|world, _, _| assert!(world.len() > 1));
    assert!(catch_unwind(AssertUnwindSafe(|| world.spawn("puff"))).is_err());
    world.spawn("puff").unwrap();
    assert_eq!(outline(&world), "puff puff");
    assert_eq!(world.iter::<Smoke>().count(), 2);
}

#[test]
fn a_prefab_ref_spawns_from_its_own_pack() {
    let pack = |name: &str| {
        bake(&[
            ("bullet", &format!("Prefab(root: Object(name: {name:?}))")),
            (
                "gun",
                r#"Prefab(root: Object(components: [Aim(muzzle: "", bullet: "bullet")]))"#,
            ),
        ])
    };
    let red = pack("red");
    let blue = pack("blue");
    let mut world = world_of(&red);
    assert!(matches!(
        world.spawn(blue.find("gun").unwrap()),
        Err(Error::UnknownAsset(_))
    ));
    world.add_pack(&blue).unwrap();
    assert!(matches!(world.spawn("gun"), Err(Error::AmbiguousAsset(_))));
    let gun = world.spawn(blue.find("gun").unwrap()).unwrap();
    let bullet = world
        .spawn(world.get::<Aim>(gun).unwrap().bullet.unwrap())
        .unwrap();
    assert_eq!(world.name(bullet), Some("blue"));
}

#[test]
fn a_scene_decoded_on_another_thread_spawns_the_same() {
    let pack = assets::pack().unwrap();
    let mut world = world_of(&pack);
    world.create("earlier");
    let prepared = std::thread::spawn(move || pack.prepare(assets::scenes::YARD))
        .join()
        .unwrap()
        .unwrap();
    let yard = world.load_scene(prepared).unwrap();
    let aim = world.get::<Aim>(yard.left).unwrap();
    assert_eq!(aim.muzzle, at(&world, "muzzle"));
    assert_eq!(aim.target.unwrap().handle(), yard.hero);
}

/// The name `a`, the tag `tg`, active, and the layer -2.
const WIRE_HEADER: &[u8] = b"\x01\0a\x02\0tg\x01\xfe\xff\xff\xff";
/// `Health(hp: 3, max: 100)`.
const WIRE_HEALTH: &[u8] = b"\x06\0Health\x04\0\0\0\x03\x06\xc8\x01";

#[test]
fn the_wire_layout_is_written() {
    let (mut world, [object, ..]) = family();
    world.set_tag(object, "tg").unwrap();
    world.set_layer(object, -2).unwrap();
    world.add(object, health(3)).unwrap();
    let mut bytes = Vec::new();
    world.serialize(object, &mut bytes).unwrap();
    assert_eq!(bytes, [WIRE_HEADER, b"\x01\0", WIRE_HEALTH].concat());

    world.set_name(object, &"n".repeat(65_536)).unwrap();
    let refused = world.serialize(object, &mut bytes);
    assert!(matches!(refused, Err(Error::Limit { limit: 65_535, .. })));
    assert_eq!(bytes.len(), 30);
}

#[test]
fn the_wire_layout_is_read_whole_or_not_at_all() {
    let (mut world, [_, object, _]) = family();
    let hit = |hp| Health {
        hits: 5,
        ..health(hp)
    };
    world.add(object, hit(9)).unwrap();
    let unknown = b"\x03\0Zap\x01\0\0\0?";
    let received = [b"xx", WIRE_HEADER, b"\x02\0", unknown, WIRE_HEALTH].concat();

    let before = snapshot(&world);
    let mut offset = 2;
    for end in 2..received.len() {
        let refused = world.deserialize(object, &received[..end], &mut offset);
        assert!(matches!(refused, Err(Error::Damaged(_))));
        assert_eq!(offset, 2);
        assert_eq!(snapshot(&world), before);
    }

    let report = world.deserialize(object, &received, &mut offset).unwrap();
    assert_eq!(offset, received.len());
    assert_eq!(report.losses.len(), 1);
    assert_eq!(report.losses[0].component, "Zap");
    assert_eq!(world.name(object), Some("a"));
    assert_eq!(world.tag(object), Some("tg"));
    assert_eq!(world.layer(object), Some(-2));
    assert_eq!(world.get(object), Some(&hit(3)));
}

#[test]
fn nothing_recurses_on_the_depth_of_the_tree() {
    let mut world = World::new();
    let leaf = world.create("leaf");
    let mut root = leaf;
    for _ in 0..50_000 {
        let parent = world.create("a");
        world.set_parent(root, parent).unwrap();
        root = parent;
    }
    assert_eq!(world.search(root, "a/a/a/leaf").unwrap(), Some(leaf));
    world.despawn(root).unwrap();
    assert!(world.is_empty());
}
