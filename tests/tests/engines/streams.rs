//! Scenes that load over several frames, in every world.

use std::time::Duration;

use scenebake::{
    Error, Host, Labelled, Loading, ObjectHandle, Pack, SceneValue, Spawnable, Stage, View,
};
use scenebake_tests::components::Health;
use scenebake_tests::{at, bake, outline, start};

const UNIT: &str = r#"Prefab(params: {"foe": Required}, root: (
    name: "unit", components: [Health(hp: 7), To(Param("foe"))],
    children: [(name: "arm", components: [Spring(to: "..", stiffness: 2)]),
               (name: "off", active: false, children: [(name: "below", components: [Many(All("arm"))])])]))"#;

/// A scene of several slices, with a layer, a persistent object, a key and a late reference.
pub fn town_with(hp: u32) -> Pack {
    let mut units = String::new();
    for number in 0..150 {
        units += &format!(
            r#"(id: "u{number}", prefab: "unit", args: {{"foe": Id("u{}")}}),"#,
            149 - number
        );
    }
    // A small scene would do without other threads.
    let long = "x".repeat(70_000);
    let town = format!(
        r#"Scene(layers: ["walls"], extern_keys: ["hero", "gate"], objects: [
            (name: "mayor", key: "mayor", persistent: true, components: [Health(hp: {hp})], children: [(name: "hat")]),
            {units} (name: "guard", tag: "{long}", components: [Maybe("G:hero"), Heals("G:gate")])])"#
    );
    bake(&[
        ("unit", UNIT),
        ("town", &town),
        (
            "walls",
            r#"Scene(objects: [(name: "gate", key: "gate", components: [Health(hp: 1)])])"#,
        ),
        (
            "main",
            r#"Scene(objects: [(name: "hero", key: "hero", components: [Health(hp: 3)])])"#,
        ),
        ("fuse", "Scene(objects: [(components: [Fuse()])])"),
        ("void", "Scene(objects: [])"),
    ])
}

/// Takes the smallest steps until there is nothing to do, and looks at the world after each that
/// leaves the load under way.
pub fn finish<H: Host, T: Labelled>(
    stage: &mut Stage<H>,
    loading: &Loading<T>,
    mut look: impl FnMut(&mut Stage<H>),
) {
    while stage.is_streaming() {
        stage.stream(Duration::ZERO);
        if loading.outcome().is_none() {
            look(stage);
        }
        std::thread::yield_now();
    }
}

/// Steps until a load has got so far. It is held meanwhile.
pub fn advance_to(stage: &mut Stage<impl Host>, loading: &Loading, progress: f32) {
    let _hold = loading.hold();
    while loading.progress() < progress && !loading.is_ready() {
        assert!(loading.outcome().is_none(), "{loading:?}");
        stage.stream(Duration::ZERO);
        std::thread::yield_now();
    }
}

/// Each object, in terms that every world shares.
fn described(stage: &Stage<impl View>) -> Vec<String> {
    let objects = stage.objects();
    let mut numbered = |object| {
        let place = objects.iter().position(|&other| other == object);
        place.map_or(object, |place| ObjectHandle::placeholder(place as u32))
    };
    let mut lines = vec![outline(stage)];
    for &object in &objects {
        let mut values = stage.component_values(object).unwrap();
        values.sort_by_key(|&(name, _)| name);
        for (_, value) in &mut values {
            value.map_handles(&mut numbered);
        }
        let scene = stage.scene_of(object).map(|scene| stage.scene_name(scene));
        let activity = (stage.is_active(object), stage.is_active_in_world(object));
        lines.push(format!(
            "{:?}",
            (
                stage.guid(object),
                stage.key(object),
                scene,
                activity,
                values
            )
        ));
    }
    lines
}

fn plainly_loaded(pack: &Pack) -> scenebake::World {
    let mut world = scenebake_tests::world_of(pack);
    world.load_scene("town").unwrap();
    world
}

pub fn a_streamed_scene_is_unseen_and_then_whole(stage: &mut Stage<impl Host>) {
    let pack = town_with(5);
    start(stage, &pack);
    let loading = stage.stream_scene("town").unwrap();
    let mut progress = vec![0.0];
    finish(stage, &loading, |stage| {
        assert_eq!(outline(stage), "hero");
        assert_eq!(stage.named("arm").count(), 0);
        assert_eq!((stage.by_key("mayor"), stage.scenes().len()), (None, 1));
        progress.push(loading.progress());
    });

    progress.dedup();
    assert!(
        progress.is_sorted() && progress.len() > 5 && progress.last() < Some(&1.0),
        "{progress:?}"
    );
    assert_eq!(loading.progress(), 1.0);
    assert!(!loading.cancel());
    let town = loading.outcome().unwrap().unwrap();
    assert_eq!(
        (town.root(), Some(town.scene())),
        (at(stage, "mayor"), stage.loaded("town"))
    );
    assert_eq!(stage.named("arm").count(), 150);
    assert_eq!(described(stage), described(&plainly_loaded(&pack)));
}

pub fn the_game_goes_on_between_the_steps(stage: &mut Stage<impl Host>) {
    let pack = town_with(5);
    start(stage, &pack);
    let hero = at(stage, "hero");
    let loading = stage.stream_scene("town").unwrap();
    let mut last = None;
    finish(stage, &loading, |stage| {
        let shot = stage.spawn("unit".with("foe", hero)).unwrap().root();
        if let Some(earlier) = last.replace(shot) {
            stage.despawn(earlier).unwrap();
        }
    });

    stage.despawn(last.unwrap()).unwrap();
    assert_eq!(described(stage), described(&plainly_loaded(&pack)));
}

pub fn a_cancelled_scene_leaves_nothing(stage: &mut Stage<impl Host>) {
    let pack = town_with(5);
    start(stage, &pack);
    for progress in [0.0, 0.1, 0.5, 1.0] {
        let loading = stage.stream_scene("town").unwrap();
        advance_to(stage, &loading, progress);
        assert!(loading.cancel());
        finish(stage, &loading, |_| {});
        assert!(matches!(loading.outcome(), Some(Err(Error::Cancelled))));
        assert_eq!(outline(stage), "hero");
    }

    stage.load_scene("town").unwrap();
    assert_eq!(described(stage), described(&plainly_loaded(&pack)));
}

pub fn the_last_step_sees_the_world_as_it_is_then(stage: &mut Stage<impl Host>) {
    start(stage, &town_with(5));
    let hero = at(stage, "hero");
    let loading = stage.stream_scene("town").unwrap();
    advance_to(stage, &loading, 1.0);
    stage.set_key(hero, "mayor").unwrap();
    finish(stage, &loading, |_| {});
    assert!(matches!(loading.outcome(), Some(Err(Error::DuplicateKey(key))) if key == "mayor"));
    assert_eq!(outline(stage), "hero");

    stage.set_key(hero, "").unwrap();
    let loading = stage.stream_scene("town").unwrap();
    let twice = stage.stream_scene("town").unwrap();
    // Both are built before either appears, so that only its last step can refuse the second.
    let holds = [loading.hold(), twice.hold()];
    advance_to(stage, &loading, 1.0);
    advance_to(stage, &twice, 1.0);
    drop(holds);
    finish(stage, &loading, |_| {});
    assert!(matches!(loading.outcome(), Some(Ok(_))));
    assert!(matches!(
        twice.outcome(),
        Some(Err(Error::AlreadyLoaded(_)))
    ));
    let values = stage.component_values(at(stage, "guard")).unwrap();
    let (_, maybe) = values.iter().find(|(name, _)| *name == "Maybe").unwrap();
    assert_eq!(
        maybe.to::<scenebake_tests::components::Maybe>().unwrap().0,
        None
    );
}

pub fn streams_appear_in_order_unless_one_is_held(stage: &mut Stage<impl Host>) {
    start(stage, &town_with(5));
    stage.load_scene("town").unwrap();
    let change = stage.stream_scene_change("town").unwrap();
    let hold = change.hold();
    let passing = stage.stream_scene("void").unwrap();
    while passing.outcome().is_none() {
        stage.stream(Duration::ZERO);
    }
    assert!(change.outcome().is_none());
    stage.unload_scene(stage.loaded("void").unwrap()).unwrap();

    // Without the mayor the change has to start again, while the small scene stands ready.
    advance_to(stage, &change, 1.0);
    let following = stage.stream_scene("void").unwrap();
    advance_to(stage, &following, 1.0);
    stage.despawn(at(stage, "mayor")).unwrap();
    drop(hold);
    // Without a pause, so that some steps find the change waiting for its threads.
    while change.outcome().is_none() {
        assert!(following.outcome().is_none());
        stage.stream(Duration::ZERO);
    }
    finish(stage, &following, |_| {});
    assert!(stage.loaded("town").is_some() && stage.loaded("void").is_some());
}

pub fn a_stream_starts_again_after_a_reload(stage: &mut Stage<impl Host>) {
    let (old, new) = (town_with(5), town_with(6));
    start(stage, &old);
    let loading = stage.stream_scene("town").unwrap();
    advance_to(stage, &loading, 0.5);
    stage.reload(&old, &new).unwrap();
    finish(stage, &loading, |stage| assert_eq!(outline(stage), "hero"));

    assert_eq!(described(stage), described(&plainly_loaded(&new)));
}

pub fn a_scene_change_keeps_the_old_one_until_the_last_step(stage: &mut Stage<impl Host>) {
    let pack = town_with(5);
    start(stage, &pack);
    stage.load_scene("town").unwrap();
    let mayor = at(stage, "mayor");
    let before = outline(stage);
    let mut plain = plainly_loaded(&pack);
    plain.change_scene("town").unwrap();

    let loading = stage.stream_scene_change("town").unwrap();
    finish(stage, &loading, |stage| assert_eq!(outline(stage), before));
    assert_eq!(at(stage, "mayor"), mayor);
    assert_eq!(described(stage), described(&plain));

    // The mayor was not built, as he was there, and is now due after all.
    let loading = stage.stream_scene_change("town").unwrap();
    advance_to(stage, &loading, 1.0);
    stage.despawn(mayor).unwrap();
    finish(stage, &loading, |_| {});
    assert!(stage.has::<Health>(at(stage, "mayor")));
    assert_eq!(stage.named("hat").count(), 1);
}

pub fn a_stream_fails_as_a_load_does(stage: &mut Stage<impl Host>) {
    start(stage, &town_with(5));
    assert!(matches!(
        stage.stream_scene("nowhere"),
        Err(Error::UnknownAsset(_))
    ));
    assert!(matches!(
        stage.stream_scene("unit"),
        Err(Error::UnknownAsset(_))
    ));
    assert!(matches!(
        stage.stream_scene("town".with("size", 1)),
        Err(Error::Argument { .. })
    ));

    let loading = stage.stream_scene("fuse").unwrap();
    let steps = std::panic::AssertUnwindSafe(|| finish(stage, &loading, |_| {}));
    assert!(std::panic::catch_unwind(steps).is_err());
    assert!(matches!(loading.outcome(), Some(Err(Error::Cancelled))));

    let loading = stage.stream_scene("void").unwrap();
    finish(stage, &loading, |_| {});
    assert_eq!(
        Some(loading.outcome().unwrap().unwrap().scene()),
        stage.loaded("void")
    );
    assert_eq!(outline(stage), "hero");
}

#[test]
fn no_update_or_hook_of_a_world_meets_a_hidden_object() {
    let mut world = scenebake_tests::world_of(&town_with(5));
    world.on_attach::<Health>(|world, _, health| health.hits = world.len() as u32);
    let loading = world.stream_scene("town").unwrap();
    finish(&mut world, &loading, |world| {
        let mut updated = 0;
        world.update::<Health>(|_, _, _| updated += 1);
        assert_eq!(
            (updated, world.iter::<Health>().count(), world.len()),
            (1, 1, 1)
        );
    });

    assert_eq!(world.len(), 605);
    assert_eq!(
        world
            .iter::<Health>()
            .filter(|(_, health)| health.hits == 605)
            .count(),
        152
    );
}

pub fn small_scenes_share_one_budget<H: Host>(stage: &mut Stage<H>) {
    let names: Vec<_> = (0..25).map(|number| format!("s{number}")).collect();
    let texts = names
        .iter()
        .map(|name| format!("Scene(objects: [(name: {name:?})])"));
    let texts: Vec<_> = texts.collect();
    let files = names
        .iter()
        .zip(&texts)
        .map(|(name, text)| (&**name, &**text));
    start(stage, &bake(&files.collect::<Vec<_>>()));
    for name in &names {
        stage.stream_scene(name).unwrap();
    }

    stage.stream(Duration::MAX);
    assert!(!stage.is_streaming());
    assert_eq!(outline(stage), names.join(" "));
}
