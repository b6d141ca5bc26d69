//! Paths and names mean the same when baked and in the running game.

use fastrand::Rng;
use scenebake::prelude::*;
use scenebake::{Error, PathError};
use scenebake_tests::components::*;
use scenebake_tests::{Project, at, bake, snapshot, world_of};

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
        let me = at(&world, "me");
        let target = at(&world, name);
        assert_eq!(world.get::<To>(me).unwrap().0, target, "{path}");
        assert_eq!(world.search(me, path).unwrap(), Some(target), "{path}");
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

/// Four objects named `Hint`: two outside any part, and one in each of two parts.
fn hints() -> World {
    world_of(&bake(&[(
        "main",
        r#"Scene(objects: [Object(name: "Hint", tag: "out", position: (9, 0)), Object(name: "Hint", tag: "out2"),
        Object(name: "a", part: true, children: [Object(name: "Hint", tag: "a", components: [Health(hp: 1), Rules(other: First("Hint"), near: Name("lever"))]), Object(name: "lever")]),
        Object(name: "b", part: true, children: [Object(name: "Hint", tag: "b")]), Object(name: "x", components: [Heals(Name("Hint"))])])"#,
    )]))
}

#[test]
fn the_name_rule_in_the_running_game() {
    let mut world = hints();
    let [out, out2, a, b] = world.named(" Hint ").every()[..] else {
        panic!("not four hints")
    };
    let lever = at(&world, "lever");
    let x = at(&world, "x");
    assert_eq!(world.get::<Rules>(a).unwrap().other, Some(out));
    assert_eq!(world.get::<Heals>(x).unwrap().0.handle(), a);
    assert_eq!(world.named("Hint").from(lever).resolve(), Some(a));
    assert_eq!(world.named("Hint").from(lever).inside_only().find(), None);
    assert_eq!(world.named("Hint").from(x).ambiguous(), vec![out, out2]);
    assert_eq!(world.named("Hint").from(x).resolve(), None);
    assert_eq!(world.named("Hint").from(a).all(), vec![a]);
    assert_eq!(
        world.named("Hint").from(a).skip_owner().all(),
        vec![out, out2, b]
    );
    assert_eq!(world.named("Hint").matching(&|it| it != a).count(), 3);
    assert_eq!(world.named("").count(), 0);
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
    assert_eq!(world.named("Hint").from(x).find(), Some(out2));
    assert_eq!(
        world
            .named("Hint")
            .from(x)
            .nearest_to([8.0, 0.0, 0.0].into())
            .find(),
        Some(out)
    );
    assert!(world.is_named(a, " Hint"));
    assert!(!world.is_named(a, "hint"));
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
    assert_eq!(world.get::<To>(own).unwrap().0, at(&world, "renamed"));
    assert_eq!(world.get::<To>(placed).unwrap().0, goal);
    assert_eq!(world.get::<Maybe>(placed).unwrap().0, None);
    world.set_key(goal, "camera").unwrap();
    let spawned = world.spawn("seeker").unwrap();
    assert_eq!(world.get::<To>(spawned).unwrap().0, goal);
    assert_eq!(world.get::<Maybe>(spawned).unwrap().0, Some(goal));
    assert_eq!(
        world.get::<Many>(spawned).unwrap().0,
        [own, world.children(spawned)[0]]
    );
    world.despawn(goal).unwrap();
    let before = snapshot(&world);
    assert!(
        matches!(world.spawn("seeker"), Err(Error::Unresolved { reference, matches: 0, .. }) if reference == "Name(\"goal\")")
    );
    assert_eq!(snapshot(&world), before);
}

const NAMES: [&str; 3] = ["a", "b", "c"];

fn random_name(random: &mut Rng) -> &'static str {
    NAMES[random.usize(..NAMES.len())]
}

/// A path, or a search by name such as `First(a)`.
fn random_reference(random: &mut Rng) -> String {
    let first = random_name(random);
    let second = random_name(random);
    match random.usize(..7) {
        0 => first.to_owned(),
        1 => format!("{first}/{second}"),
        2 => format!("../{first}"),
        3 => format!("P:{first}/{second}"),
        4 => format!("First({first})"),
        5 => format!("Nearest({first})"),
        _ => format!("All({first})"),
    }
}

/// The form and the name in a text such as `First(a)`. `None` for a path.
fn as_search(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(')')?.split_once('(')
}

/// A random tree in which each object states a reference, and has its text as its tag.
fn random_tree(random: &mut Rng, depth: u32, prefabs: &[&str]) -> String {
    let text = random_reference(random);
    let component = match as_search(&text) {
        None => format!("To({text:?})"),
        Some(("All", name)) => format!("Many(All({name:?}))"),
        Some((form, name)) => format!("To({form}({name:?}))"),
    };
    let body = if let Some(prefab) = random.choice(prefabs)
        && random.bool()
    {
        format!("prefab: {prefab:?}")
    } else {
        let child_count = if depth == 0 { 0 } else { random.usize(1..4) };
        let mut children = String::new();
        for _ in 0..child_count {
            children += &random_tree(random, depth - 1, prefabs);
        }
        let name = random_name(random);
        let is_part = random.u8(..6) == 0;
        // The component has a line of its own, so that it can be taken out.
        format!(
            "name: {name:?}, part: {is_part}, tag: {text:?},
            components: [{component}],
            children: [{children}]"
        )
    };
    let x = random.i8(..);
    let y = random.i8(..);
    format!("Object(position: ({x}, {y}), {body}),")
}

/// A scene with two levels of prefabs, less the references that find nothing.
fn random_project(random: &mut Rng) -> Project {
    let inner = random_tree(random, 2, &[]);
    let outer = random_tree(random, 1, &["inner"]);
    let mut scene = String::new();
    for _ in 0..5 {
        scene += &random_tree(random, 3, &["inner", "outer"]);
    }
    let project = Project::new(&[
        ("inner", &format!("Prefab(root: {inner})")),
        ("outer", &format!("Prefab(root: {outer})")),
        ("main", &format!("Scene(objects: [{scene}])")),
    ]);
    while let Err(error) = project.config().bake() {
        for diagnostic in error.diagnostics {
            if !diagnostic.code.is_warning() {
                clear_line(&diagnostic.location.unwrap());
            }
        }
    }
    project
}

fn clear_line(place: &scenebake_compiler::Location) {
    let text = std::fs::read_to_string(&place.file).unwrap();
    let mut lines: Vec<_> = text.lines().collect();
    lines[place.line as usize - 1] = "";
    std::fs::write(&place.file, lines.join("\n")).unwrap();
}

/// `None` if the holder's reference was taken out.
fn baked_targets(world: &World, holder: ObjectHandle) -> Option<Vec<ObjectHandle>> {
    if let Some(Many(targets)) = world.get(holder) {
        return Some(targets.clone());
    }
    let To(target) = world.get(holder)?;
    Some(vec![*target])
}

fn look_up(world: &World, holder: ObjectHandle, text: &str) -> Vec<ObjectHandle> {
    let Some((form, name)) = as_search(text) else {
        return Vec::from_iter(world.search(holder, text).unwrap());
    };
    let search = world.named(name).from(holder);
    match form {
        "First" => Vec::from_iter(search.find()),
        "Nearest" => Vec::from_iter(search.nearest().find()),
        _ => search.all(),
    }
}

#[test]
fn a_baked_handle_is_the_run_time_lookup_and_stays_in_its_instance() {
    let mut compared = 0;
    for seed in 0..40 {
        let world = world_of(&random_project(&mut Rng::with_seed(seed)).pack());
        for holder in world.objects() {
            let Some(baked) = baked_targets(&world, holder) else {
                continue;
            };
            let text = world.tag(holder).unwrap();
            assert_eq!(baked, look_up(&world, holder, text), "seed {seed}: {text}");

            let goes_down = NAMES.iter().any(|name| text.starts_with(name));
            let instance = world.instantiating(holder).or(world.instance(holder));
            if goes_down && let Some(instance) = instance {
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
