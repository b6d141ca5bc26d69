//! The module that this package's `build.rs` generates.

use scenebake::Error;
use scenebake::glam::IVec2;
use scenebake_tests::components::*;
use scenebake_tests::{Project, assets, snapshot, world_of};

#[test]
fn constants_arguments_and_labels() {
    let mut world = world_of(&assets::pack().unwrap());
    let hero = world.load_scene(assets::scenes::YARD).unwrap().hero;
    let turret = world
        .spawn(
            assets::prefabs::TURRET
                .args(7)
                .target(hero)
                .mode(FireMode::Burst { count: 2 }),
        )
        .unwrap();
    let aim = world.get::<Aim>(turret.root()).unwrap();
    assert_eq!(aim.muzzle, turret.muzzle);
    assert_eq!(aim.range, 20.0);
    assert_eq!(&aim.mode, &FireMode::Burst { count: 2 });
    assert_eq!(aim.target.unwrap().handle(), hero);
    assert_eq!(
        world
            .instantiating(turret.root())
            .unwrap()
            .property("team")
            .unwrap(),
        Some(7)
    );
    world.despawn(hero).unwrap();
    let before = snapshot(&world);
    for wrong in [turret.muzzle, hero] {
        assert!(matches!(
            world.spawn(assets::prefabs::TURRET.args(1).target(wrong)),
            Err(Error::Argument { .. })
        ));
    }
    assert!(
        matches!(world.spawn(assets::prefabs::TURRET.untyped()), Err(Error::Argument { parameter, .. }) if parameter == "team")
    );
    assert_eq!(snapshot(&world), before);
}

#[test]
fn any_name_becomes_an_identifier() {
    let mut world = world_of(&assets::pack().unwrap());
    let odd = world
        .spawn(
            assets::odd_names::_3_TYPE
                .args()
                .r#fn(4)
                .max_hp(8)
                .self_("me")
                .args(IVec2::ONE),
        )
        .unwrap();
    assert_eq!(
        world.children(odd.root()),
        [
            odd.r#type,
            odd._2nd_door,
            odd.塔,
            odd.root,
            odd.unnamed_22_60_2a
        ]
    );
    assert_eq!(
        world.get(odd.root()),
        Some(&Health {
            hp: 4,
            max: 8,
            hits: 0
        })
    );
    let module = world.spawn(assets::odd_names::MOD).unwrap();
    let folder = world.spawn(assets::ODD_NAMES).unwrap();
    assert_eq!(module.crate_, module.root());
    assert_eq!(folder.башня, folder.root());
}

#[test]
fn code_does_not_grow_with_objects_or_with_very_many_labels() {
    let code = |count: usize, field: &str| {
        let objects: String = (0..count)
            .map(|number| format!("Object({field}: \"o{number}\"),"))
            .collect();
        Project::new(&[("main", &format!("Scene(objects: [{objects}])"))])
            .config()
            .generate_code(true)
            .bake()
            .unwrap()
            .code
            .unwrap()
    };
    assert_eq!(code(1, "name"), code(1000, "name"));
    assert!(code(256, "id").contains("pub o255:"));
    assert!(code(257, "id").contains("Asset<::scenebake::Labels>"));
    assert_eq!(code(257, "id"), code(1000, "id"));
}
