//! What every world does alike.

use scenebake::glam::Vec3;
use scenebake::{Error, Host, ObjectHandle, SceneValue, Stage, Transform};
use scenebake_tests::components::*;
use scenebake_tests::{assets, at, bake, dumped, outline, snapshot, start};

/// A copy of an object's component.
pub fn read<T: scenebake::SceneComponent + SceneValue>(
    stage: &Stage<impl Host>,
    object: ObjectHandle,
) -> T {
    let values = stage.component_values(object).unwrap();
    let wanted = T::registration().name;
    let (_, value) = values.iter().find(|(name, _)| *name == wanted).unwrap();
    value.to().unwrap()
}

/// Replaces an object's component, or adds it.
pub fn write<T: scenebake::SceneComponent, H: Host>(
    stage: &mut Stage<H>,
    object: ObjectHandle,
    component: T,
) {
    if stage.has::<T>(object) {
        H::remove_component(stage, object, T::registration(), 0);
    }
    H::add_component(stage, object, Box::new(component));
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
            .map(|&child| stage.is_active_in_world(child))
            .collect::<Vec<_>>(),
        [true, true, false, true]
    );
}

pub fn layers_and_late_references_are_as_the_dump_shows(stage: &mut Stage<impl Host>) {
    let main = r#"Scene(layers: ["near", "far"], extern_keys: ["b", "nobody"], objects: [
        Object(name: "a", key: "a", components: [To("G:b/c"), Maybe("G:nobody")])])"#;
    let near = r#"Scene(layers: ["far"], extern_keys: ["a"], objects: [
        Object(key: "b", components: [To("c")], children: [
            Object(name: "c", components: [Maybe("G:a")])])])"#;
    let far = r#"Scene(objects: [Object(name: "d", position: (1, 2), components: [Smoke])])"#;
    let pack = bake(&[("main", main), ("near", near), ("far", far)]);
    dumped::spawn_and_compare(stage, &pack, "main").unwrap();
    assert_eq!(outline(stage), "a (c) d");
}

pub fn late_references_of_a_lone_prefab_are_as_the_dump_shows(stage: &mut Stage<impl Host>) {
    let main = r#"Prefab(root: Object(children: [
        Object(name: "a", components: [Maybe(Name("nobody")), Many(Every("a"))]),
        Object(name: "a", components: [Maybe(First("nobody")), Many(All("nobody"))]),
        Object(components: [Maybe(Nearest("nobody"))]),
        Object(components: [Maybe("../..")])]))"#;
    dumped::spawn_and_compare(stage, &bake(&[("main", main)]), "main").unwrap();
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
    assert_eq!(aim.muzzle, turret.muzzle);
    assert_eq!(aim.range, 3.0);
    assert_eq!(aim.target, stage.object_ref(yard.hero));
    assert_eq!(
        stage.search(None, "G:player/head/muzzle").unwrap(),
        Some(turret.muzzle)
    );
    assert_eq!(
        stage.named("flag").from(turret.muzzle).resolve(),
        Some(stage.children(turret.root())[1])
    );
    assert_eq!(stage.named("flag").count(), 2);
    assert_eq!(
        stage.by_guid(stage.guid(turret.muzzle).unwrap()),
        Some(turret.muzzle)
    );
    let instance = stage.instance(turret.muzzle).unwrap();
    assert_eq!(instance.instantiator(), Some(turret.root()));
    assert_eq!(instance.instantiated().len(), 3);
    assert_eq!(instance.group().instances().len(), 2);
    let id = instance.id();
    stage.set_property(id, "range", 8.0).unwrap();
    assert_eq!(
        stage.instance_by_id(id).unwrap().property("range").unwrap(),
        Some(8.0)
    );
    assert_eq!(read::<Aim>(stage, turret.root()).range, 3.0);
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
    let empty = snapshot(stage);
    assert!(matches!(
        stage.load_scene(CELLAR),
        Err(Error::Unresolved { .. })
    ));
    assert!(stage.objects().is_empty());
    assert!(stage.scenes().is_empty());
    assert_eq!(snapshot(stage), empty);
    let yard = stage.load_scene(YARD).unwrap();
    let before = snapshot(stage);
    assert!(matches!(
        stage.load_scene(YARD),
        Err(Error::AlreadyLoaded(_))
    ));
    assert_eq!(snapshot(stage), before);

    stage
        .move_to_scene(at(stage, "flag"), stage.loaded(PROPS).unwrap())
        .unwrap();
    stage.unload_layer(stage.loaded(PROPS).unwrap()).unwrap();
    assert_eq!(outline(stage), "Hero Left(head(muzzle))");
    stage.set_persistent(yard.hero, false).unwrap();
    let before = snapshot(stage);
    assert!(stage.change_scene(CELLAR).is_err());
    assert!(stage.contains(yard.left));
    assert_eq!(snapshot(stage), before);

    stage.set_persistent(yard.hero, true).unwrap();
    let cellar = stage.change_scene(CELLAR).unwrap();
    assert_eq!(outline(stage), "Hero Shrine");
    assert_eq!(read::<Heals>(stage, cellar.root()).0.handle(), yard.hero);
    let again = stage.change_scene(YARD).unwrap();
    assert_eq!(again.hero, yard.hero);
    assert_eq!(
        read::<Aim>(stage, again.left).target.unwrap().handle(),
        yard.hero
    );
    let before = snapshot(stage);
    assert!(matches!(
        stage.set_key(again.left, "player"),
        Err(Error::DuplicateKey(_))
    ));
    assert_eq!(snapshot(stage), before);
    stage.unload_scene(again.scene()).unwrap();
    assert_eq!(outline(stage), "Hero");
    assert_eq!(stage.scenes(), vec![]);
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
    let a = at(stage, "a");
    let c = at(stage, "c");
    assert_eq!(read::<To>(stage, a).0, c);
    assert_eq!(read::<To>(stage, c).0, a);
}

pub fn saves_and_clones(stage: &mut Stage<impl Host>) {
    start(stage, &assets::pack().unwrap());
    let yard = stage.load_scene(assets::scenes::YARD).unwrap();
    let clone = stage.clone_subtree(yard.left).unwrap();
    stage.set_name(clone, "Right").unwrap();
    stage
        .set_group_property("prefabs/turret", "cost", 9)
        .unwrap();
    let before = outline(stage);
    let guid = stage.guid(clone).unwrap();
    let save = stage.save().unwrap();

    stage.despawn(at(stage, "Left/head")).unwrap();
    stage.despawn(clone).unwrap();
    stage
        .set_transform(yard.hero, Transform::at(Vec3::ONE))
        .unwrap();
    stage
        .set_group_property("prefabs/turret", "cost", 1)
        .unwrap();
    stage.create("later");
    assert_eq!(stage.load(&save).unwrap().to_string(), "");
    assert_eq!(outline(stage), before);
    assert_eq!(stage.transform(yard.hero), Some(Transform::IDENTITY));
    assert_eq!(stage.by_guid(guid), Some(at(stage, "Right")));
    for name in ["Left", "Right"] {
        let aim = read::<Aim>(stage, at(stage, name));
        let instance = stage.instantiating(at(stage, name)).unwrap();
        assert_eq!(aim.muzzle, at(stage, &format!("{name}/muzzle")));
        assert_eq!(aim.target.unwrap().handle(), yard.hero);
        assert_eq!(instance.instantiated().len(), 3);
        assert_eq!(instance.property("target").unwrap(), Some(yard.hero));
        assert_eq!(instance.group().property("cost").unwrap(), Some(9));
    }
}

pub fn a_panic_in_a_default_or_a_conversion_leaves_a_usable_world<H: Host>(stage: &mut Stage<H>) {
    let object = |component| {
        format!(
            "Object(name: \"a\", key: \"k\", children: [Object(name: \"b\", components: [Health(hp: 1), {component}]), Object()])"
        )
    };
    let [default, from, good] = ["Fuse()", "SnappedFuse", "Smoke"]
        .map(|component| format!("Prefab(root: {})", object(component)));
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
    let bombs = if H::FINISH_FILLS {
        &["default", "from", "scene", "scene"][..]
    } else {
        &["default"]
    };
    let before = snapshot(stage);
    for &bomb in bombs {
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| stage.spawn(bomb))).is_err(),
            "{bomb}"
        );
        assert_eq!(snapshot(stage), before, "{bomb}");
        assert_eq!(stage.by_key("k"), None, "{bomb}");
    }
    stage.spawn("good").unwrap();
    assert_eq!(outline(stage), "a(b )");
    assert_eq!(read::<Health>(stage, at(stage, "G:k/b")).hp, 1);
}
