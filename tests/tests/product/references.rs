//! Paths and names mean the same when baked and in the running game.

use scenebake::prelude::*;
use scenebake::{Error, PathError};
use scenebake_tests::components::*;
use scenebake_tests::{Project, at, bake, outline, world_of};

fn house(path: &str) -> String {
    format!(
        r#"Scene(objects: [Object(name: "hero", key: "player"), Object(name: "frame", children: [Object(name: "hinge", children: [Object(key: "door1")])]),
        Object(name: "root", children: [Object(name: "mid", children: [Object(name: "obj2"), Object(name: "me", components: [To("{path}")], children: [
            Object(name: "neck", children: [Object(name: "head", children: [Object(name: "rig", children: [Object(name: "camera")])])])])])])])"#
    )
}

#[test]
fn the_example_paths() {
    let examples = [
        ("..", "mid"),
        ("../..", "root"),
        ("G:player", "hero"),
        ("P:root", "root"),
        ("head/camera", "camera"),
        ("G:door1/P:frame", "frame"),
        ("G:door1/..", "hinge"),
        ("P:root/obj2", "obj2"),
        ("", "me"),
        (".", "me"),
        ("P:me", "me"),
        ("../obj2/", "obj2"),
    ];
    for (path, name) in examples {
        let world = world_of(&bake(&[("main", &house(path))]));
        let (me, target) = (at(&world, "me"), at(&world, name));
        assert_eq!(
            (
                world.get::<To>(me).unwrap().0,
                world.search(me, path).unwrap()
            ),
            (target, Some(target)),
            "{path}"
        );
    }
}

#[test]
fn the_invalid_paths() {
    let world = world_of(&bake(&[("main", &house(""))]));
    let invalid = [
        ("P:name/G:key", PathError::KeyNotFirst),
        ("obj/../", PathError::UpAfterName),
        ("obj/P:name", PathError::ParentNotFirst),
        ("a//b", PathError::EmptyPiece),
    ];
    for (path, rule) in invalid {
        assert!(matches!(world.search(None, path), Err(Error::Path(found)) if found == rule));
        assert_eq!(
            Project::new(&[("main", &house(path))]).diagnostics()[0].message,
            rule.to_string()
        );
    }
    for path in ["../../../..", "G:hero", "P:frame", "obj2"] {
        assert_eq!(
            world.search(at(&world, "me"), path).unwrap(),
            None,
            "{path}"
        );
    }
}

#[test]
fn the_name_rule_in_the_running_game() {
    let mut world = world_of(&bake(&[(
        "main",
        r#"Scene(objects: [Object(name: "Hint", tag: "out", position: (9, 0)), Object(name: "Hint", tag: "out2"),
        Object(name: "a", part: true, children: [Object(name: "Hint", tag: "a", components: [Health(hp: 1), Rules(other: First("Hint"), near: Name("lever"))]), Object(name: "lever")]),
        Object(name: "b", part: true, children: [Object(name: "Hint", tag: "b")]), Object(name: "x", components: [Heals(Name("Hint"))])])"#,
    )]));
    let [out, out2, a, b] = world.named(" Hint ").every()[..] else {
        panic!()
    };
    let (lever, x) = (at(&world, "lever"), at(&world, "x"));
    assert_eq!(
        (
            world.get::<Rules>(a).unwrap().other,
            world.get::<Heals>(x).unwrap().0.handle()
        ),
        (Some(out), a)
    );
    assert_eq!(
        (
            world.named("Hint").from(lever).resolve(),
            world.named("Hint").from(lever).inside_only().find()
        ),
        (Some(a), None)
    );
    assert_eq!(
        (
            world.named("Hint").from(x).ambiguous(),
            world.named("Hint").from(x).resolve()
        ),
        (vec![out, out2], None)
    );
    assert_eq!(
        (
            world.named("Hint").from(a).all(),
            world.named("Hint").from(a).skip_owner().all()
        ),
        (vec![a], vec![out, out2, b])
    );
    assert_eq!(
        (
            world.named("Hint").matching(&|it| it != a).count(),
            world.named("").count()
        ),
        (3, 0)
    );
    assert_eq!(
        world
            .search_with::<Health>(None, "Hint")
            .unwrap()
            .map(ObjectRef::handle),
        Some(a)
    );
    world.set_current_part(b).unwrap();
    assert_eq!(world.named("Hint").find(), Some(b));
    world.set_local_player(Some(7));
    world.set_owner(out2, Some(7)).unwrap();
    assert_eq!(
        (
            world.named("Hint").from(x).find(),
            world
                .named("Hint")
                .from(x)
                .nearest_to([8.0, 0.0, 0.0].into())
                .find()
        ),
        (Some(out2), Some(out))
    );
    assert!(world.is_named(a, " Hint") && !world.is_named(a, "hint"));
}

#[test]
fn a_reference_is_bound_once_and_late_ones_at_the_spawn() {
    let seeker = (
        "seeker",
        r#"Prefab(root: Object(name: "seeker", components: [To(Name("goal")), Maybe("G:camera"), Many(Every("own"))],
        children: [Object(name: "own", components: [To(Name("inner"))]), Object(name: "inner")]))"#,
    );
    let main = (
        "main",
        r#"Scene(extern_keys: ["camera"], objects: [Object(name: "goal"),
        Object(prefab: "seeker", overrides: [Patch(at: "inner", name: "renamed"), Patch(at: "own", children: [Object(name: "inner")])])])"#,
    );
    let mut world = world_of(&bake(&[seeker, main]));
    let [goal, placed, own] = ["goal", "seeker", "own"].map(|name| at(&world, name));
    assert_eq!(
        (
            world.get::<To>(own).unwrap().0,
            world.get::<To>(placed).unwrap().0,
            world.get::<Maybe>(placed).unwrap().0
        ),
        (at(&world, "renamed"), goal, None)
    );
    world.set_key(goal, "camera").unwrap();
    let spawned = world.spawn("seeker").unwrap();
    assert_eq!(
        (
            world.get::<To>(spawned).unwrap().0,
            world.get::<Maybe>(spawned).unwrap().0
        ),
        (goal, Some(goal))
    );
    assert_eq!(
        world.get::<Many>(spawned).unwrap().0,
        [own, world.children(spawned)[0]]
    );
    world.despawn(goal).unwrap();
    let before = outline(&world);
    assert!(
        matches!(world.spawn("seeker"), Err(Error::Unresolved { reference, matches: 0, .. }) if reference == "Name(\"goal\")")
    );
    assert_eq!(outline(&world), before);
}

/// A random tree in which each object states a reference, and has its text as its tag.
fn random_tree(random: &mut fastrand::Rng, depth: u32, prefabs: &[&str]) -> String {
    let name = |random: &mut fastrand::Rng| ["a", "b", "c"][random.usize(..3)];
    let (first, second) = (name(random), name(random));
    let texts = [
        first.to_owned(),
        format!("{first}/{second}"),
        format!("../{first}"),
        format!("P:{first}/{second}"),
        format!("First({first})"),
        format!("Nearest({first})"),
        format!("All({first})"),
    ];
    let text = &texts[random.usize(..texts.len())];
    let reference = text
        .split_once('(')
        .map_or(format!("{text:?}"), |(form, _)| {
            format!("{form}({first:?})")
        });
    let component = format!(
        "{}({reference})",
        if text.starts_with("All") {
            "Many"
        } else {
            "To"
        }
    );
    let body = match random.choice(prefabs).filter(|_| random.bool()) {
        Some(prefab) => format!("prefab: {prefab:?}"),
        None => {
            let children: String = (0..if depth == 0 { 0 } else { random.usize(1..4) })
                .map(|_| random_tree(random, depth - 1, prefabs))
                .collect();
            format!(
                "name: {:?}, part: {}, tag: {text:?},\n components: [{component}],\n children: [{children}]",
                name(random),
                random.u8(..6) == 0
            )
        }
    };
    format!(
        "Object(position: ({}, {}), {body}),",
        random.i8(..),
        random.i8(..)
    )
}

#[test]
fn a_baked_handle_is_the_run_time_lookup_and_stays_in_its_instance() {
    let mut compared = 0;
    for seed in 0..40 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (inner, outer) = (
            random_tree(random, 2, &[]),
            random_tree(random, 1, &["inner"]),
        );
        let scene: String = (0..5)
            .map(|_| random_tree(random, 3, &["inner", "outer"]))
            .collect();
        let project = Project::new(&[
            ("inner", &format!("Prefab(root: {inner})")),
            ("outer", &format!("Prefab(root: {outer})")),
            ("main", &format!("Scene(objects: [{scene}])")),
        ]);
        // References that find nothing are taken out.
        while let Err(error) = project.config().bake() {
            for place in error
                .diagnostics
                .iter()
                .filter(|it| !it.code.is_warning())
                .map(|it| it.location.as_ref().unwrap())
            {
                let mut lines: Vec<_> = std::fs::read_to_string(&place.file)
                    .unwrap()
                    .lines()
                    .map(str::to_owned)
                    .collect();
                lines[place.line as usize - 1].clear();
                std::fs::write(&place.file, lines.join("\n")).unwrap();
            }
        }
        let world = world_of(&project.pack());
        for object in world.objects() {
            let Some(baked) = world
                .get::<Many>(object)
                .map(|it| it.0.clone())
                .or(world.get::<To>(object).map(|it| vec![it.0]))
            else {
                continue;
            };
            let text = world.tag(object).unwrap();
            let named = |name: &'static str| world.named(name).from(object);
            let found = match text.split_once('(').map(|(form, name)| {
                (
                    form,
                    named(
                        ["a", "b", "c"]
                            .into_iter()
                            .find(|it| name.starts_with(it))
                            .unwrap(),
                    ),
                )
            }) {
                None => Vec::from_iter(world.search(object, text).unwrap()),
                Some(("First", search)) => Vec::from_iter(search.find()),
                Some(("Nearest", search)) => Vec::from_iter(search.nearest().find()),
                Some((_, search)) => search.all(),
            };
            assert_eq!(baked, found, "seed {seed}: {text}");
            if let Some(instance) = world
                .instantiating(object)
                .or(world.instance(object))
                .filter(|_| text.starts_with(['a', 'b', 'c']))
            {
                assert!(
                    instance.members().contains(&baked[0]),
                    "seed {seed}: {text} left its instance"
                );
            }
            compared += 1;
        }
    }
    assert!(compared > 1000, "{compared}");
}
