//! Packs, saves and wire bytes: each is refused with the world unchanged, or leaves a consistent world.

use std::sync::LazyLock;

use scenebake::internal::inspect;
use scenebake::{Error, Guid, Host, ObjectHandle, Pack, Save, Stage};
use scenebake_bevy::WorldScenes;

use super::{SAMPLE, files, tight_limits};
use crate::{Project, start, world_of};

/// What [`SAMPLE`] gives.
pub struct Samples {
    /// Its pack.
    pub pack: Pack,
    /// That as bytes.
    pub pack_file: Vec<u8>,
    /// A save of its scene, after some play.
    pub save: Vec<u8>,
    /// Each of the scene's objects, serialized.
    pub wire: Vec<Vec<u8>>,
}

/// Bakes the sample, once.
pub fn samples() -> &'static Samples {
    static SAMPLES: LazyLock<Samples> = LazyLock::new(|| {
        let pack_file = Project::new(&files(SAMPLE)).config().bake().unwrap().pack;
        let pack = Pack::from_bytes(pack_file.clone()).unwrap();
        let mut world = world_of(&pack);
        let serialize = |object| {
            let mut bytes = Vec::new();
            world.serialize(object, &mut bytes).map(|()| bytes).unwrap()
        };
        let wire = world.objects().into_iter().map(serialize).collect();
        let (car, made) = (world.spawn("car").unwrap().root(), world.create("made"));
        world.set_parent(made, car).unwrap();
        world.set_owner(made, Some(1)).unwrap();
        Samples {
            save: world.save().unwrap().as_bytes().to_vec(),
            pack,
            pack_file,
            wire,
        }
    });
    &SAMPLES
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
    let (object, mut offset, mut before, mut after) = (stage.roots()[0], 0, Vec::new(), Vec::new());
    stage.serialize(object, &mut before).unwrap();
    let is_accepted = stage.deserialize(object, bytes, &mut offset).is_ok();
    stage.serialize(object, &mut after).unwrap();
    assert!(if is_accepted {
        offset <= bytes.len()
    } else {
        offset == 0 && before == after
    });
    use_world(stage);
    is_accepted
}

fn attempt<H: Host, T>(
    stage: &mut Stage<H>,
    action: impl FnOnce(&mut Stage<H>) -> Result<T, Error>,
) {
    let state = |stage: &Stage<H>| -> Vec<(ObjectHandle, Option<ObjectHandle>, Option<Guid>)> {
        stage
            .objects()
            .into_iter()
            .map(|it| (it, stage.parent(it), stage.guid(it)))
            .collect()
    };
    let before = state(stage);
    if let Err(error) = action(stage) {
        assert_eq!(state(stage), before, "after: {error}");
    }
}

/// Asks all that a game would, and checks that the answers agree with each other.
fn use_world<H: Host>(stage: &Stage<H>) {
    for object in stage.objects().into_iter().take(64) {
        assert!(
            stage
                .children(object)
                .iter()
                .all(|&child| stage.parent(child) == Some(object))
        );
        assert!(
            stage
                .parent(object)
                .is_none_or(|parent| stage.children(parent).contains(&object))
        );
        let key = stage.key(object).unwrap();
        assert!(key.is_empty() || stage.by_key(key) == Some(object));
        assert!(
            stage
                .guid(object)
                .and_then(|guid| stage.by_guid(guid))
                .is_some()
        );
        let _ = (
            stage.named("b").from(object).nearest().find(),
            stage.search(object, "P:a/b"),
        );
        let _ = (
            stage.world_transform(object),
            stage.component_values(object),
            stage.scene_of(object),
        );
        let _ = stage
            .instantiating(object)
            .map(|it| (it.properties(), it.members(), it.group().properties()));
    }
    if let Ok(save) = stage.save() {
        Save::from_bytes(save.as_bytes()).unwrap();
    }
}

fn clear<H: Host>(stage: &mut Stage<H>) {
    stage
        .roots()
        .into_iter()
        .for_each(|root| stage.despawn(root).unwrap());
    assert!(stage.objects().is_empty() && stage.named("b").every().is_empty());
}
