//! Files of each format version. They never change, and every later release must read them like
//! this.

use scenebake::{Pack, Save, Spawnable, World};
use scenebake_tests::components::{Aim, AllTypes, FireMode, Health};
use scenebake_tests::{at, outline, world_of};

fn pack() -> Pack {
    Pack::from_bytes(include_bytes!("../../fixtures/v1.pack").as_slice()).unwrap()
}

fn check_yard(world: &World, hp: i32) {
    let hero = world.by_key("player").unwrap();
    let left = at(world, "Left");
    let aim = world.get::<Aim>(left).unwrap();
    let instance = world.instantiating(left).unwrap();
    assert_eq!(aim.muzzle, at(world, "Left/muzzle"));
    assert_eq!(aim.target.unwrap().handle(), hero);
    assert_eq!(aim.range, 20.0);
    assert_eq!(&aim.mode, &FireMode::Single);
    assert_eq!(
        world.asset_name(aim.bullet.unwrap()),
        Some("prefabs/bullet")
    );
    assert_eq!(world.get::<Health>(hero).unwrap().hp, hp);
    assert_eq!(instance.property("team").unwrap(), Some(2));
    assert_eq!(instance.group().property("cost").unwrap(), Some(150));
    assert_eq!(world.transform(left).unwrap().position.x, -4.0);
    assert!(world.is_persistent(hero));
    assert_eq!(world.scenes().len(), 2);
    assert_eq!(
        world.guid(aim.muzzle).unwrap().to_string(),
        "b885ea3d-fc8c-e239-5122-74a311fe5331"
    );
}

#[test]
fn a_pack_of_version_1() {
    let mut world = world_of(&pack());
    world.load_scene("scenes/yard").unwrap();
    assert_eq!(outline(&world), "Hero Left(head(muzzle) flag) Crate");
    check_yard(&world, 100);
}

#[test]
fn a_save_of_version_1() {
    let mut world = world_of(&pack());
    assert!(
        world
            .load(&Save::from_bytes(include_bytes!("../../fixtures/v1.save")).unwrap())
            .unwrap()
            .is_empty()
    );
    assert_eq!(
        outline(&world),
        "Hero Left(head(muzzle) flag) Crate Turret(head(muzzle) flag)"
    );
    assert_eq!(
        world.get::<Aim>(at(&world, "Turret")).unwrap().mode,
        FireMode::Burst { count: 3 }
    );
    check_yard(&world, 42);
}

/// Both saves are of the game that `v1.save` has, with the crate despawned.
#[test]
fn a_whole_save_and_a_save_of_changes_of_version_2() {
    let whole = include_bytes!("../../fixtures/v2.save").as_slice();
    for bytes in [whole, include_bytes!("../../fixtures/v2-changes.save")] {
        let mut world = world_of(&pack());
        assert!(
            world
                .load(&Save::from_bytes(bytes).unwrap())
                .unwrap()
                .is_empty()
        );
        assert_eq!(
            outline(&world),
            "Hero Left(head(muzzle) flag) Turret(head(muzzle) flag)"
        );
        assert_eq!(
            world.get::<Aim>(at(&world, "Turret")).unwrap().mode,
            FireMode::Burst { count: 3 }
        );
        check_yard(&world, 42);
    }
}

#[test]
fn a_pack_of_version_2() {
    let mut world =
        world_of(&Pack::from_bytes(include_bytes!("../../fixtures/v2.pack").as_slice()).unwrap());
    let red = world.spawn("flag").unwrap().root();
    let with = world.get::<Aim>(red).unwrap().bullet.unwrap();
    let blue = world.spawn(with.with("x", 5)).unwrap().root();

    assert_eq!(
        [red, blue].map(|flag| world.key(flag)),
        [Some("red"), Some("blue")]
    );
    assert_eq!(
        world
            .transform(world.children(blue)[0])
            .unwrap()
            .position
            .to_array(),
        [5.0, 2.0, 0.0]
    );
}

/// Its scene places twice a prefab that places another, which has a large value.
#[test]
fn shared_values_and_members_in_a_pack_of_version_2() {
    let mut world =
        world_of(&Pack::from_bytes(include_bytes!("../../fixtures/v2.pack").as_slice()).unwrap());
    world.load_scene("store").unwrap();
    let lengths: Vec<_> = world
        .iter::<AllTypes>()
        .map(|(_, all)| all.bytes.len())
        .collect();
    let lid = at(&world, "second/box/lid");

    assert_eq!(lengths, [2000, 2000]);
    assert_eq!(world.transform(lid).unwrap().scale.to_array(), [2.0; 3]);
    assert_eq!(
        world.guid(lid).unwrap().to_string(),
        "7ca1dde3-d2b0-3f27-7e0f-53a7239e1abe"
    );
}
