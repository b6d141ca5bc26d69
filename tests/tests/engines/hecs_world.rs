//! What hecs's own code sees.

use scenebake::{Error, ObjectHandle};
use scenebake_hecs::{Children, Name, Parent, Scenes};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, level, snapshot, start};

#[test]
fn entities_have_final_references_and_a_failed_spawn_leaves_none() {
    let mut world = hecs::World::new();
    let mut scenes = Scenes::default();
    let main = r#"Scene(objects: [Object(name: "a", components: [Spring(to: "b", stiffness: 2), HecsLink("b")], children: [Object(name: "b", key: "b")])])"#;
    start(
        &mut scenes.on(&mut world),
        &bake(&[
            ("main", main),
            ("twice", "Prefab(root: Object(components: [Smoke, Smoke]))"),
        ]),
    );
    let [a, b] = ["a", "b"].map(|name| hecs::Entity::from(at(&scenes.view(&world), name)));
    let (name, children, link, joint) = world
        .query_one_mut::<(&Name, &Children, &HecsLink, &Joint)>(a)
        .unwrap();
    assert_eq!(&*name.0, "a");
    assert_eq!(&children[..], &[b][..]);
    assert_eq!(link.0, b);
    assert_eq!(joint.0, ObjectHandle::from(b));
    assert_eq!(world.get::<&Parent>(b).unwrap().get(), a);
    let before = snapshot(&scenes.view(&world));
    assert!(
        matches!(scenes.on(&mut world).spawn("twice"), Err(Error::Engine { component, .. }) if component == "Smoke")
    );
    assert!(world.len() == 2);
    assert_eq!(snapshot(&scenes.view(&world)), before);

    world.despawn(b).unwrap();
    assert_eq!(scenes.view(&world).by_key("b"), None);
    assert_eq!(scenes.view(&world).children(a), vec![]);
}

#[test]
fn an_entity_that_reuses_an_id_after_a_clear_is_no_object() {
    let (mut world, mut scenes) = (hecs::World::new(), Scenes::default());
    let main = r#"Scene(objects: [(name: "hero", key: "player")])"#;
    start(
        &mut scenes.on(&mut world),
        &bake(&[("main", main), ("next", "Scene()")]),
    );
    world.clear();
    let stranger = world.spawn((Smoke,));

    assert_eq!(scenes.view(&world).by_key("player"), None);
    assert_eq!(scenes.view(&world).guid(stranger), None);
    scenes.on(&mut world).change_scene("next").unwrap();
    assert!(world.contains(stranger));
}

#[test]
fn an_index_learns_of_a_name_changed_in_place_at_a_refresh() {
    let (mut world, mut scenes) = (hecs::World::new(), Scenes::default());
    start(&mut scenes.on(&mut world), &level(r#"(name: "egg")"#));
    scenes.on(&mut world).index_names();
    let egg = at(&scenes.view(&world), "egg");

    world.get::<&mut Name>(egg.into()).unwrap().0 = "chick".into();
    assert_eq!(scenes.view(&world).named("egg").find(), None);
    scenes.on(&mut world).index_names();
    assert_eq!(scenes.view(&world).named("chick").find(), Some(egg));
}

#[test]
fn a_save_reports_once_each_conversion_whose_changes_it_cannot_see() {
    let springs = r#"(name: "a", components: [Spring(to: "", stiffness: 2)]),"#.repeat(2);
    let (mut world, mut scenes) = (hecs::World::new(), scenebake_hecs::Scenes::default());
    let stage = &mut scenes.on(&mut world);
    scenebake_tests::start(stage, &scenebake_tests::level(&springs));

    for save in [stage.save().unwrap(), stage.save_changes().unwrap()] {
        assert_eq!(scenebake_tests::losses(&save.report()), ["/Spring/"]);
    }
    assert_eq!(scenebake_tests::losses(&stage.unsaved()), ["a/Spring/"; 2]);
}
