//! A failed spawn drops each component value that it has decoded, exactly once.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::component::Component;
use scenebake::{Error, Host, Pack, SceneComponent, Stage};
use scenebake_bevy::WorldScenes;
use scenebake_tests::{Project, snapshot};

thread_local! {
    /// How often each token has been dropped, in the order in which they were made.
    static DROPS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// Its place in [`DROPS`].
struct Token(usize);

impl Default for Token {
    fn default() -> Self {
        DROPS.with_borrow_mut(|drops| {
            drops.push(0);
            Self(drops.len() - 1)
        })
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        DROPS.with_borrow_mut(|drops| drops[self.0] += 1);
    }
}

/// Decoding one makes a token, and then panics if `fuse` is left out.
#[derive(SceneComponent, Component)]
struct Counted {
    #[bake(skip)]
    _token: Token,
    #[bake(default = panic!("a default that panics"))]
    fuse: u8,
}

/// Two objects with a `Counted` each, and a third with the given fields.
fn objects(last: &str) -> String {
    format!(
        "Object(components: [Counted(fuse: 1)], children: [
            Object(components: [Counted(fuse: 2), Smoke]), Object({last})])"
    )
}

fn pack() -> Pack {
    let project = Project::new(&[]);
    for (name, last) in [
        ("same_column", "components: [Counted()]"),
        ("later_column", "components: [Fuse()]"),
        ("conversion", "components: [Counted(fuse: 3), SnappedFuse]"),
        ("unresolved", r#"components: [To("G:nobody")]"#),
        ("twice", "components: [Smoke, Smoke]"),
        ("keyed", r#"key: "k""#),
    ] {
        project.write(name, &format!("Prefab(root: {})", objects(last)));
    }
    let layered = format!(r#"Scene(layers: ["layer"], objects: [{}])"#, objects(""));
    project.write("layered", &layered);
    project.write("layer", "Scene(objects: [Object(components: [Fuse()])])");

    let this_file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/drops.rs");
    let baked = project.config().components(this_file).bake().unwrap();
    Pack::from_bytes(baked.pack).unwrap()
}

/// Asserts that `fail` decodes some values, drops each once, and leaves the world as it was.
fn assert_drops_once<H: Host>(stage: &mut Stage<H>, case: &str, fail: impl FnOnce(&mut Stage<H>)) {
    let before = snapshot(stage);
    let made_before = DROPS.with_borrow(Vec::len);
    fail(stage);
    let drops = DROPS.with_borrow(|drops| drops[made_before..].to_vec());
    assert!(drops.len() >= 2, "{case} decoded only {}", drops.len());
    assert_eq!(drops, vec![1; drops.len()], "{case}");
    assert_eq!(snapshot(stage), before, "{case}");
}

fn assert_panic_drops_once<H: Host>(stage: &mut Stage<H>, bomb: &str) {
    assert_drops_once(stage, bomb, |stage| {
        assert!(catch_unwind(AssertUnwindSafe(|| stage.spawn(bomb))).is_err());
    });
}

pub fn a_failed_spawn_drops_each_decoded_value_once<H: Host>(stage: &mut Stage<H>) {
    let pack = pack();
    stage.add_pack(&pack).unwrap();
    let keyed = stage.spawn("keyed").unwrap().root();

    for bomb in ["same_column", "later_column", "layered"] {
        assert_panic_drops_once(stage, bomb);
    }

    // These fail before a spawn decodes anything, so only a prepared entry has values to drop.
    assert_drops_once(stage, "unresolved", |stage| {
        let spawned = stage.spawn(pack.prepare("unresolved").unwrap());
        assert!(matches!(spawned, Err(Error::Unresolved { .. })));
    });
    assert_drops_once(stage, "keyed", |stage| {
        let spawned = stage.spawn(pack.prepare("keyed").unwrap());
        assert!(matches!(spawned, Err(Error::DuplicateKey(_))));
    });
    if H::FINISH_FILLS {
        assert_drops_once(stage, "twice", |stage| {
            let spawned = stage.spawn(pack.prepare("twice").unwrap());
            assert!(matches!(spawned, Err(Error::Engine { .. })));
        });
    }

    // The values of the spawn that succeeded have lived through all that.
    assert_eq!(DROPS.with_borrow(|drops| drops[..2].to_vec()), [0, 0]);
    stage.despawn(keyed).unwrap();
    DROPS.with_borrow(|drops| assert_eq!(*drops, vec![1; drops.len()]));
}

/// Only an engine converts a component with `into`, and it does so while it fills the entities.
fn a_conversion_that_panics_leaks_nothing<H: Host>(stage: &mut Stage<H>) {
    stage.add_pack(&pack()).unwrap();
    assert_panic_drops_once(stage, "conversion");
}

#[test]
fn a_conversion_that_panics_leaks_nothing_in_hecs() {
    let mut world = hecs::World::new();
    a_conversion_that_panics_leaks_nothing(&mut scenebake_hecs::Scenes::default().on(&mut world));
}

#[test]
fn a_conversion_that_panics_leaks_nothing_in_bevy() {
    let mut world = bevy_ecs::world::World::new();
    a_conversion_that_panics_leaks_nothing(&mut world.scenes_mut());
}
