//! Files of each format version. They never change, and every later release must read them like
//! this.

use scenebake::level::LevelTiles;
use scenebake::{Pack, Save, Spawnable, World};
use scenebake_tests::components::{Aim, AllTypes, FireMode, Health};
use scenebake_tests::{Project, at, outline, world_of};

use crate::mods::types::{Climate, Trinket};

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

fn world_of_version_3() -> World {
    world_of(&Pack::from_bytes(include_bytes!("../../fixtures/v3.pack").as_slice()).unwrap())
}

/// A mod has added a wall of a hundred towers to the yard, which are stored in batches.
fn check_wall(world: &World) {
    let towers = world.children(at(world, "wall"));
    assert_eq!(
        (
            towers.len(),
            world.transform(towers[99]).unwrap().position.x
        ),
        (100, 198.0)
    );
    assert_eq!(
        world.guid(towers[99]).unwrap().to_string(),
        "6f11e6c3-f430-9bcc-1334-e38d70d56326"
    );
    assert_eq!(
        world.resource::<Climate>().unwrap().shelter,
        Some(at(world, "north"))
    );
}

#[test]
fn a_pack_of_version_3() {
    let mut world = world_of_version_3();
    world.load_scene("yard").unwrap();
    world.load_scene("all/cave").unwrap();
    check_wall(&world);
    assert_eq!(
        Vec::from_iter(world.packs()[0].mods()),
        [("frost", "1.2.0")]
    );
    assert_eq!(
        world
            .get::<LevelTiles>(at(&world, "ground"))
            .unwrap()
            .tiles()
            .count(),
        2
    );
    let data = world.data::<Trinket>();
    assert_eq!(
        data[data.find("trinkets/gem").unwrap()],
        Trinket {
            worth: 1,
            weight: 2
        }
    );
}

#[test]
fn a_whole_save_and_a_save_of_changes_of_version_3() {
    let whole = include_bytes!("../../fixtures/v3.save").as_slice();
    for bytes in [whole, include_bytes!("../../fixtures/v3-changes.save")] {
        let (mut world, save) = (world_of_version_3(), Save::from_bytes(bytes).unwrap());
        assert_eq!(Vec::from_iter(save.mods()), [("frost", "1.2.0")]);
        assert!(world.load(&save).unwrap().is_empty());
        check_wall(&world);
        assert_eq!(world.named("ruin").find(), None);
        assert_eq!(world.get::<Health>(at(&world, "north")).unwrap().hp, 3);
        assert_eq!(world.resource::<Climate>().unwrap().rain, 7);
        assert_eq!(
            world
                .get::<LevelTiles>(at(&world, "ground"))
                .unwrap()
                .tiles()
                .count(),
            1
        );
    }
}

#[test]
fn a_schema_file_of_each_version() {
    let friction = "Friction(dynamic_coefficient: 0.5, static_coefficient: 0.5, combine_rule: Max)";
    for (version, component) in [
        (1, r#"Figure(file: "a.glb", index: 3, name: "")"#),
        (2, friction),
        (3, friction),
    ] {
        let project = Project::new(&[("a.glb", "")]);
        let config = project.config().schema(format!(
            "{}/fixtures/v{version}.schema.ron",
            env!("CARGO_MANIFEST_DIR")
        ));
        project.write(
            "main",
            &format!("Prefab(root: (components: [{component}]))"),
        );
        assert_eq!(config.bake().unwrap().objects, 1);
        project.write(
            "main",
            &format!(
                "Prefab(root: (components: [{}]))",
                component.replacen(": ", "s: ", 1)
            ),
        );
        assert!(
            config
                .bake()
                .unwrap_err()
                .to_string()
                .contains("did you mean"),
            "{version}"
        );
    }
}
