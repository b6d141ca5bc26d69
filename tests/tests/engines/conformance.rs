//! What every world does alike.

use scenebake::glam::Vec3;
use scenebake::{Error, Host, ObjectHandle, SceneValue, Stage, Transform};
use scenebake_tests::components::*;
use scenebake_tests::{assets, at, bake, dumped, outline, start};

/// A copy of an object's component.
pub fn read<T: scenebake::SceneComponent + SceneValue>(
    stage: &Stage<impl Host>,
    object: ObjectHandle,
) -> T {
    stage
        .component_values(object)
        .unwrap()
        .iter()
        .find(|it| it.0 == T::registration().name)
        .unwrap()
        .1
        .to()
        .unwrap()
}

pub fn spawns_what_the_dump_shows(stage: &mut Stage<impl Host>) {
    let scene = r#"Scene(objects: [Object(name: "a", active: false, position: (1, 2), components: [Many(Every("b")), Spring(to: "b", stiffness: 2)], children: [
        Object(name: "z"), Object(name: "b", components: [BevyLink(".."), HecsLink("..")]), Object(active: false), Object(name: "y", components: [Everything(table: {"k": "../b"})])])])"#;
    dumped::spawn_and_compare(stage, &bake(&[("main", scene)]), "main").unwrap();
    assert!(!stage.is_active_in_world(at(stage, "b")));
    stage.set_active(at(stage, "a"), true).unwrap();
    assert_eq!(
        stage
            .children(at(stage, "a"))
            .iter()
            .map(|&it| stage.is_active_in_world(it))
            .collect::<Vec<_>>(),
        [true, true, false, true]
    );
}

pub fn arguments_lookups_and_instances(stage: &mut Stage<impl Host>) {
    start(stage, &assets::pack().unwrap());
    let yard = stage.load_scene(assets::scenes::YARD).unwrap();
    let turret = stage
        .spawn_at(
            assets::prefabs::TURRET.args(5).range(3.0).target(yard.hero),
            scenebake::Placement::under(yard.hero),
        )
        .unwrap();
    let aim: Aim = read(stage, turret.root());
    assert_eq!(
        (aim.muzzle, aim.range, aim.target),
        (turret.muzzle, 3.0, stage.object_ref(yard.hero))
    );
    assert_eq!(
        stage.search(None, "G:player/head/muzzle").unwrap(),
        Some(turret.muzzle)
    );
    assert_eq!(
        stage.named("flag").from(turret.muzzle).resolve(),
        Some(stage.children(turret.root())[1])
    );
    assert_eq!(
        (
            stage.named("flag").count(),
            stage.by_guid(stage.guid(turret.muzzle).unwrap())
        ),
        (2, Some(turret.muzzle))
    );
    let instance = stage.instance(turret.muzzle).unwrap();
    assert_eq!(
        (
            instance.instantiator(),
            instance.instantiated().len(),
            instance.group().instances().len()
        ),
        (Some(turret.root()), 3, 2)
    );
    let id = instance.id();
    stage.set_property(id, "range", 8.0).unwrap();
    assert_eq!(
        (
            stage.instance_by_id(id).unwrap().property("range").unwrap(),
            read::<Aim>(stage, turret.root()).range
        ),
        (Some(8.0), 3.0)
    );
    stage.despawn_instance(id).unwrap();
    assert!(matches!(
        stage.despawn_instance(id),
        Err(Error::StaleInstance)
    ));
    assert_eq!(outline(stage), "Hero Left(head(muzzle) flag) Crate");
}

pub fn scenes_layers_and_persistence(stage: &mut Stage<impl Host>) {
    use assets::scenes::{CELLAR, PROPS, YARD};
    start(stage, &assets::pack().unwrap());
    assert!(
        matches!(stage.load_scene(CELLAR), Err(Error::Unresolved { .. }))
            && stage.objects().is_empty()
            && stage.scenes().is_empty()
    );
    let yard = stage.load_scene(YARD).unwrap();
    assert!(matches!(
        stage.load_scene(YARD),
        Err(Error::AlreadyLoaded(_))
    ));
    stage
        .move_to_scene(at(stage, "flag"), stage.loaded(PROPS).unwrap())
        .unwrap();
    stage.unload_layer(stage.loaded(PROPS).unwrap()).unwrap();
    assert_eq!(outline(stage), "Hero Left(head(muzzle))");
    stage.set_persistent(yard.hero, false).unwrap();
    assert!(stage.change_scene(CELLAR).is_err() && stage.contains(yard.left));
    stage.set_persistent(yard.hero, true).unwrap();
    let cellar = stage.change_scene(CELLAR).unwrap();
    assert_eq!(
        (
            outline(stage),
            read::<Heals>(stage, cellar.root()).0.handle()
        ),
        ("Hero Shrine".into(), yard.hero)
    );
    let again = stage.change_scene(YARD).unwrap();
    assert_eq!(
        (
            again.hero,
            read::<Aim>(stage, again.left).target.unwrap().handle()
        ),
        (yard.hero, yard.hero)
    );
    assert!(matches!(
        stage.set_key(again.left, "player"),
        Err(Error::DuplicateKey(_))
    ));
    stage.unload_scene(again.scene()).unwrap();
    assert_eq!((outline(stage), stage.scenes()), ("Hero".into(), vec![]));
}

pub fn layers_bind_late_references_to_each_other(stage: &mut Stage<impl Host>) {
    let main = r#"Scene(layers: ["more"], extern_keys: ["b"], objects: [Object(name: "a", key: "a", components: [To("G:b/c")])])"#;
    start(
        stage,
        &bake(&[
            ("main", main),
            (
                "more",
                r#"Scene(extern_keys: ["a"], objects: [Object(key: "b", children: [Object(name: "c", components: [To("G:a")])])])"#,
            ),
        ]),
    );
    let (a, c) = (at(stage, "a"), at(stage, "c"));
    assert_eq!((read::<To>(stage, a).0, read::<To>(stage, c).0), (c, a));
}

pub fn saves_and_clones(stage: &mut Stage<impl Host>) {
    start(stage, &assets::pack().unwrap());
    let yard = stage.load_scene(assets::scenes::YARD).unwrap();
    let clone = stage.clone_subtree(yard.left).unwrap();
    stage.set_name(clone, "Right").unwrap();
    stage
        .set_group_property("prefabs/turret", "cost", 9)
        .unwrap();
    let (before, guid, save) = (
        outline(stage),
        stage.guid(clone).unwrap(),
        stage.save().unwrap(),
    );
    stage
        .despawn(at(stage, "Left/head"))
        .and_then(|()| stage.despawn(clone))
        .unwrap();
    stage
        .set_transform(yard.hero, Transform::at(Vec3::ONE))
        .unwrap();
    stage
        .set_group_property("prefabs/turret", "cost", 1)
        .unwrap();
    stage.create("later");
    assert_eq!(stage.load(&save).unwrap().to_string(), "");
    assert_eq!(
        (
            outline(stage),
            stage.transform(yard.hero),
            stage.by_guid(guid)
        ),
        (before, Some(Transform::IDENTITY), Some(at(stage, "Right")))
    );
    for name in ["Left", "Right"] {
        let (aim, instance) = (
            read::<Aim>(stage, at(stage, name)),
            stage.instantiating(at(stage, name)).unwrap(),
        );
        assert_eq!(
            (aim.muzzle, aim.target.unwrap().handle()),
            (at(stage, &format!("{name}/muzzle")), yard.hero)
        );
        assert_eq!(
            (
                instance.instantiated().len(),
                instance.property("target").unwrap(),
                instance.group().property("cost").unwrap()
            ),
            (3, Some(yard.hero), Some(9))
        );
    }
}

pub fn a_panic_in_a_default_or_a_conversion_leaves_a_usable_world<H: Host>(stage: &mut Stage<H>) {
    let object = |component| {
        format!(
            "Object(name: \"a\", key: \"k\", children: [Object(name: \"b\", components: [Health(hp: 1), {component}]), Object()])"
        )
    };
    let [default, from, good] =
        ["Fuse()", "SnappedFuse", "Smoke"].map(|it| format!("Prefab(root: {})", object(it)));
    let scene = format!("Scene(objects: [{}])", object("SnappedFuse"));
    start(
        stage,
        &bake(&[
            ("default", &default),
            ("from", &from),
            ("scene", &scene),
            ("good", &good),
        ]),
    );
    // Only an engine converts a component with `into`.
    let (bombs, before) = (
        if H::FINISH_FILLS {
            &["default", "from", "scene", "scene"][..]
        } else {
            &["default"]
        },
        stage.objects(),
    );
    for &bomb in bombs {
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| stage.spawn(bomb))).is_err(),
            "{bomb}"
        );
        assert_eq!(
            (&stage.objects(), stage.by_key("k")),
            (&before, None),
            "{bomb}"
        );
    }
    stage.spawn("good").unwrap();
    assert_eq!(
        (outline(stage), read::<Health>(stage, at(stage, "G:k/b")).hp),
        ("a(b )".into(), 1)
    );
}
