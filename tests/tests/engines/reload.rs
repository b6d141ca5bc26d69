//! Hot reload, in every world.

use scenebake::glam::Vec3;
use scenebake::{Error, Host, Spawnable, Stage, Transform};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, outline, snapshot, start};

use crate::conformance::read;

pub fn only_what_changed_is_touched(stage: &mut Stage<impl Host>) {
    let old = bake(&[(
        "main",
        r#"Scene(objects: [Object(id: "p", name: "player", components: [Health(hp: 1), Smoke]), Object(name: "eaten"),
        Object(name: "room", children: [Object(name: "a"), Object(name: "cut"), Object(id: "m", name: "moved"), Object(name: "b")])])"#,
    )]);
    let new = bake(&[(
        "main",
        r#"Scene(objects: [Object(id: "p", name: "hero", key: "k", scale: 2, components: [Health(hp: 1, max: 7), To(Name("new"))],
        children: [Object(id: "m", name: "moved")]), Object(name: "eaten"), Object(name: "room", children: [Object(name: "b"), Object(name: "new"), Object(name: "a")])])"#,
    )]);
    start(stage, &old);
    let player = at(stage, "player");
    // The game moves the player, hurts it, gives it a light, and despawns something.
    let played = b"\x06\0player\x01\0t\x01\0\0\0\0\x02\0\x06\0Health\x02\0\0\0\x01\x0a\x05\0Light\x01\0\0\0\0";
    assert!(
        stage
            .deserialize(player, played, &mut 0)
            .unwrap()
            .is_empty()
    );
    stage.set_transform(player, Transform::at(Vec3::X)).unwrap();
    stage.despawn(at(stage, "eaten")).unwrap();

    let reloaded = stage.reload(&old, &new).unwrap();
    assert_eq!(outline(stage), "hero(moved) room(b new a)");
    assert_eq!(reloaded.added, 1);
    assert_eq!(reloaded.removed, 1);
    assert_eq!(stage.by_key("k"), Some(player));
    assert_eq!(stage.tag(player), Some("t"));
    assert_eq!(
        stage.transform(player),
        Some(Transform {
            scale: Vec3::splat(2.0),
            ..Transform::at(Vec3::X)
        })
    );
    assert_eq!(
        read::<Health>(stage, player),
        Health {
            hp: 5,
            max: 7,
            hits: 0
        }
    );
    assert_eq!(read::<To>(stage, player).0, at(stage, "new"));
    assert!(stage.has::<Light>(player));
    assert!(!stage.has::<Smoke>(player));
}

fn gun(range: u32, extra: &str) -> String {
    format!(
        r#"Prefab(params: {{"range": {range}}}, root: Object(name: "gun", components: [Aim(muzzle: "", range: Param("range"), bullet: "gun")], children: [{extra}]))"#
    )
}

pub fn spawned_and_saved_instances_follow_their_prefab(stage: &mut Stage<impl Host>) {
    let old = bake(&[("gun", &gun(1, ""))]);
    let new = bake(&[
        ("a", "Prefab(root: Object())"),
        ("gun", &gun(2, r#"Object(name: "sight")"#)),
    ]);
    start(stage, &old);
    let saved = stage.spawn("gun".with("range", 1)).unwrap().root();
    let save = stage.save().unwrap();
    stage.despawn(saved).unwrap();
    assert!(stage.load(&save).unwrap().is_empty());
    stage.spawn("gun").unwrap();
    stage.spawn("gun".with("range", 9)).unwrap();
    stage.reload(&old, &new).unwrap();
    assert_eq!(outline(stage), "gun(sight) gun(sight) gun(sight)");
    assert_eq!(
        stage
            .roots()
            .iter()
            .map(|&root| read::<Aim>(stage, root).range)
            .collect::<Vec<_>>(),
        [1.0, 2.0, 9.0]
    );
    assert_eq!(
        stage.instance(at(stage, "sight")).unwrap().instantiator(),
        Some(stage.roots()[0])
    );
    let from_old_reference = stage.spawn(old.find("gun").unwrap()).unwrap();
    assert_eq!(stage.children(from_old_reference).len(), 1);
}

pub fn a_clone_of_a_spawned_prefab_follows_it(stage: &mut Stage<impl Host>) {
    let [old, new] = ["old", "new"].map(|name| {
        bake(&[
            (
                "main",
                &gun(1, &format!("Object(id: \"part\", name: {name:?})")),
            ),
            ("gun", &gun(1, "")),
        ])
    });
    start(stage, &old);
    let clone = stage.clone_subtree(at(stage, "gun")).unwrap();
    stage.reload(&old, &new).unwrap();
    assert_eq!(outline(stage), "gun(new) gun(new)");
    assert_eq!(
        stage.instantiating(clone).unwrap().instantiated(),
        stage.children(clone)
    );
}

pub fn a_refused_reload_changes_nothing(stage: &mut Stage<impl Host>) {
    let old = bake(&[("main", &gun(1, "")), ("gun", &gun(1, ""))]);
    let new = bake(&[
        ("main", &gun(2, r#"Object(components: [To("G:nobody")])"#)),
        ("gun", &gun(1, "")),
    ]);
    start(stage, &old);
    let before = snapshot(stage);
    assert!(matches!(
        stage.reload(&old, &new),
        Err(Error::Unresolved { .. })
    ));
    assert_eq!(snapshot(stage), before);
    assert_eq!(outline(stage), "gun");
    assert_eq!(read::<Aim>(stage, at(stage, "gun")).range, 1.0);
    assert_eq!(stage.packs(), &[old][..]);
}
