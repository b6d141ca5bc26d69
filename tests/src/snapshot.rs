//! What a world holds, to show that a failure has changed none of it.

use scenebake::{Guid, ObjectHandle, SceneId, Stage, Transform, Value, View};

/// A world's scenes and objects, with their names, transforms and components.
#[derive(Debug)]
pub struct Snapshot {
    scenes: Vec<SceneId>,
    objects: Vec<ObjectState>,
}

#[derive(Debug, PartialEq)]
struct ObjectState {
    handle: ObjectHandle,
    guid: Option<Guid>,
    parent: Option<ObjectHandle>,
    scene: Option<SceneId>,
    name: String,
    key: String,
    tag: String,
    layer: Option<i32>,
    is_active: bool,
    is_part: bool,
    is_persistent: bool,
    transform: Option<Transform>,
    /// A damaged file can give a component that cannot be read back.
    components: Result<Vec<(&'static str, Value)>, String>,
}

/// The world as it is now.
pub fn snapshot<H: View>(stage: &Stage<H>) -> Snapshot {
    let mut objects = Vec::new();
    for handle in stage.objects() {
        let components = stage.component_values(handle);
        objects.push(ObjectState {
            handle,
            guid: stage.guid(handle),
            parent: stage.parent(handle),
            scene: stage.scene_of(handle),
            name: stage.name(handle).unwrap().to_string(),
            key: stage.key(handle).unwrap().to_owned(),
            tag: stage.tag(handle).unwrap().to_owned(),
            layer: stage.layer(handle),
            is_active: stage.is_active(handle),
            is_part: stage.is_part(handle),
            is_persistent: stage.is_persistent(handle),
            transform: stage.transform(handle),
            components: components.map_err(|error| error.to_string()),
        });
    }
    Snapshot {
        scenes: stage.scenes(),
        objects,
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        // A NaN is not equal to itself, but it prints the same.
        let prints_the_same = || format!("{:?}", self.objects) == format!("{:?}", other.objects);
        self.scenes == other.scenes && (self.objects == other.objects || prints_the_same())
    }
}
