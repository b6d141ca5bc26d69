//! What hecs's own code sees.

use scenebake::{Error, ObjectHandle};
use scenebake_hecs::{Children, Name, Parent, Scenes};
use scenebake_tests::components::*;
use scenebake_tests::{at, bake, start};

#[test]
fn entities_have_final_references_and_a_failed_spawn_leaves_none() {
    let (mut world, mut scenes) = (hecs::World::new(), Scenes::default());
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
    assert_eq!(
        (&*name.0, &children[..], link.0, joint.0),
        ("a", &[b][..], b, ObjectHandle::from(b))
    );
    assert_eq!(world.get::<&Parent>(b).unwrap().get(), a);
    assert!(
        matches!(scenes.on(&mut world).spawn("twice"), Err(Error::Engine { component, .. }) if component == "Smoke")
            && world.len() == 2
    );
    world.despawn(b).unwrap();
    assert_eq!(
        (
            scenes.view(&world).by_key("b"),
            scenes.view(&world).children(a)
        ),
        (None, vec![])
    );
}
