//! Packs, saves and wire bytes: each is refused with the world unchanged, or leaves a consistent
//! world.

use std::sync::LazyLock;

use scenebake::internal::inspect;
use scenebake::{Error, Host, ObjectHandle, Pack, Save, Stage};
use scenebake_bevy::WorldScenes;

use super::{SAMPLE, files, tight_limits};
use crate::components::{Aim, Health};
use crate::{Project, snapshot, start, world_of};

/// What [`SAMPLE`] gives.
pub struct Samples {
    /// Its pack.
    pub pack: Pack,
    /// That as bytes.
    pub pack_file: Vec<u8>,
    /// A save of its scene, after some play.
    pub save: Vec<u8>,
    /// The same as a save of changes.
    pub changes: Vec<u8>,
    /// And as one of its scene's changes.
    pub scene_changes: Vec<u8>,
    /// Each of the scene's objects, serialized.
    pub wire: Vec<Vec<u8>>,
}

/// Bakes the sample, once.
pub fn samples() -> &'static Samples {
    static SAMPLES: LazyLock<Samples> = LazyLock::new(make_samples);
    &SAMPLES
}

fn make_samples() -> Samples {
    let pack_file = Project::new(&files(SAMPLE)).config().bake().unwrap().pack;
    let pack = Pack::from_bytes(pack_file.clone()).unwrap();
    let mut world = world_of(&pack);
    let mut wire = Vec::new();
    for object in world.objects() {
        wire.push(serialized(&world, object));
    }

    let car = world.spawn("car").unwrap().root();
    let made = world.create("made");
    world.set_parent(made, car).unwrap();
    world.set_owner(made, Some(1)).unwrap();
    let [first, .., last] = world.subtree(crate::at(&world, "b"))[..] else {
        panic!("it carries the van");
    };
    world.set_key(first, "changed").unwrap();
    world
        .add(
            first,
            Health {
                hp: 1,
                max: 2,
                hits: 0,
            },
        )
        .unwrap();
    world.set_parent(car, first).unwrap();
    world.despawn(last).unwrap();
    for (_, aim) in world.iter_mut::<Aim>() {
        aim.range += 1.0;
    }

    let scene = world.scenes()[0];
    Samples {
        save: world.save().unwrap().as_bytes().to_vec(),
        changes: world.save_changes().unwrap().as_bytes().to_vec(),
        scene_changes: world.save_scene_changes(scene).unwrap().as_bytes().to_vec(),
        pack,
        pack_file,
        wire,
    }
}

fn serialized<H: Host>(stage: &Stage<H>, object: ObjectHandle) -> Vec<u8> {
    let mut bytes = Vec::new();
    stage.serialize(object, &mut bytes).unwrap();
    bytes
}

/// Opens, dumps and spawns a pack, and reloads the sample with it. Returns whether it opened.
pub fn pack<H: Host>(stage: &mut Stage<H>, file: &[u8]) -> bool {
    let Ok(pack) = Pack::with_limits(file.to_vec(), tight_limits()) else {
        return false;
    };
    attempt(stage, |stage| stage.add_pack(&pack));
    for entry in pack.entries().filter_map(|name| pack.find(name)).take(8) {
        let _ = inspect::entry(&pack, entry);
        attempt(stage, |stage| stage.spawn(entry));
    }
    use_world(stage);
    attempt(stage, |stage| stage.reload(&pack, &samples().pack));
    attempt(stage, |stage| stage.reload(&samples().pack, &pack));
    use_world(stage);
    clear(stage);
    true
}

/// Opens, dumps, applies and loads a save. Returns whether it opened.
pub fn save<H: Host>(stage: &mut Stage<H>, file: &[u8]) -> bool {
    let Ok(save) = Save::with_limits(file, tight_limits()) else {
        return false;
    };
    let _ = inspect::save(&save);
    start(stage, &samples().pack);
    attempt(stage, |stage| stage.apply_save(&save));
    use_world(stage);
    attempt(stage, |stage| stage.load(&save));
    use_world(stage);
    clear(stage);
    true
}

/// Gives a pack or a save to Bevy and to hecs.
pub fn in_engines(file: &[u8]) {
    fn both<H: Host>(stage: &mut Stage<H>, file: &[u8]) {
        pack(stage, file);
        save(stage, file);
    }
    both(&mut bevy_ecs::world::World::new().scenes_mut(), file);
    both(
        &mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()),
        file,
    );
}

/// Deserializes into an object of the sample. Returns whether that succeeded.
pub fn wire<H: Host>(stage: &mut Stage<H>, bytes: &[u8]) -> bool {
    start(stage, &samples().pack);
    let object = stage.roots()[0];
    let world_before = snapshot(stage);
    let bytes_before = serialized(stage, object);
    let mut offset = 0;
    let is_accepted = stage.deserialize(object, bytes, &mut offset).is_ok();
    let bytes_after = serialized(stage, object);
    if is_accepted {
        assert!(offset <= bytes.len());
    } else {
        assert_eq!(offset, 0);
        assert_eq!(bytes_after, bytes_before);
        assert_eq!(snapshot(stage), world_before);
    }
    use_world(stage);
    is_accepted
}

/// Does something that may fail, but must then leave the world as it was.
fn attempt<H: Host, T>(
    stage: &mut Stage<H>,
    action: impl FnOnce(&mut Stage<H>) -> Result<T, Error>,
) {
    let before = snapshot(stage);
    if let Err(error) = action(stage) {
        assert_eq!(snapshot(stage), before, "after: {error}");
    }
}

/// Asks all that a game would, and checks that the answers agree with each other.
fn use_world<H: Host>(stage: &mut Stage<H>) {
    for object in stage.objects().into_iter().take(64) {
        for child in stage.children(object) {
            assert_eq!(stage.parent(child), Some(object));
        }
        if let Some(parent) = stage.parent(object) {
            assert!(stage.children(parent).contains(&object));
        }
        let key = stage.key(object).unwrap();
        assert!(key.is_empty() || stage.by_key(key) == Some(object));
        assert!(stage.by_guid(stage.guid(object).unwrap()).is_some());

        // Any answer will do, as long as there is one.
        let _ = stage.named("b").from(object).nearest().find();
        let _ = stage.search(object, "P:a/b");
        let _ = stage.world_transform(object);
        let _ = stage.component_values(object);
        let _ = stage.scene_of(object);
        if let Some(instance) = stage.instantiating(object) {
            let _ = instance.properties();
            let _ = instance.members();
            let _ = instance.group().properties();
        }
    }
    for save in [stage.save(), stage.save_changes()].into_iter().flatten() {
        Save::from_bytes(save.as_bytes()).unwrap();
    }
}

fn clear<H: Host>(stage: &mut Stage<H>) {
    for root in stage.roots() {
        stage.despawn(root).unwrap();
    }
    assert!(stage.objects().is_empty());
    assert!(stage.named("b").every().is_empty());
}
