//! Files of each format version. They never change, and every later release must read them like this.

use scenebake::{Pack, Save, World};
use scenebake_tests::components::{Aim, FireMode, Health};
use scenebake_tests::{at, outline, world_of};

fn pack() -> Pack {
    Pack::from_bytes(include_bytes!("../../fixtures/v1.pack").as_slice()).unwrap()
}

fn check_yard(world: &World, hp: i32) {
    let (hero, left) = (world.by_key("player").unwrap(), at(world, "Left"));
    let (aim, instance) = (
        world.get::<Aim>(left).unwrap(),
        world.instantiating(left).unwrap(),
    );
    assert_eq!(
        (
            aim.muzzle,
            aim.target.unwrap().handle(),
            aim.range,
            &aim.mode
        ),
        (at(world, "Left/muzzle"), hero, 20.0, &FireMode::Single)
    );
    assert_eq!(
        (
            world.asset_name(aim.bullet.unwrap()),
            world.get::<Health>(hero).unwrap().hp
        ),
        (Some("prefabs/bullet"), hp)
    );
    assert_eq!(
        (
            instance.property("team").unwrap(),
            instance.group().property("cost").unwrap()
        ),
        (Some(2), Some(150))
    );
    assert_eq!(
        (
            world.transform(left).unwrap().position.x,
            world.is_persistent(hero),
            world.scenes().len()
        ),
        (-4.0, true, 2)
    );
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
