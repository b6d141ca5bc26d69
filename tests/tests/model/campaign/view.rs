//! A world's objects in terms that mean the same in another run.

use std::collections::{BTreeMap, BTreeSet};

use scenebake::{Guid, Host, ObjectHandle, Stage, Transform};

use super::Engine;

#[derive(Clone, Debug, PartialEq)]
struct Object {
    name: String,
    key: String,
    prefab: String,
    is_active: bool,
    is_persistent: bool,
    /// Empty for what outlives its scene, or has none.
    scene: String,
    parent: Option<Guid>,
    /// Among the children of its parent, or the tops of its scene.
    after: Option<Guid>,
    transform: Transform,
    /// As on the wire, which has the GUID of an object that a reference waits for.
    components: BTreeMap<String, Vec<u8>>,
    stock: Vec<Guid>,
}

#[derive(Clone, Default)]
pub struct View(BTreeMap<Guid, Object>);

pub fn bare(name: &str) -> String {
    name.replace("moved/", "")
}

fn components_of(stage: &Stage<impl Host>, object: ObjectHandle) -> BTreeMap<String, Vec<u8>> {
    fn take<'a>(rest: &mut &'a [u8], width: usize) -> &'a [u8] {
        let length = rest
            .split_off(..width)
            .unwrap()
            .iter()
            .rev()
            .fold(0, |length, &byte| length << 8 | usize::from(byte));
        rest.split_off(..length).unwrap()
    }
    let mut bytes = Vec::new();
    stage.serialize(object, &mut bytes).unwrap();
    let mut rest = &bytes[..];
    let _name_and_tag = [take(&mut rest, 2), take(&mut rest, 2)];
    rest = &rest[7..];
    let mut components = BTreeMap::new();
    while !rest.is_empty() {
        let name = String::from_utf8(take(&mut rest, 2).to_vec()).unwrap();
        assert!(
            components
                .insert(name, take(&mut rest, 4).to_vec())
                .is_none()
        );
    }
    // That names its bake.
    components.entry("Breeds".to_owned()).and_modify(Vec::clear);
    components
}

impl View {
    pub fn of(engine: &mut impl Engine) -> Self {
        let shop = engine.with(|stage| stage.named("shop").find());
        let stock = shop.map_or(Vec::new(), |shop| engine.stock(shop));
        engine.with(|stage| {
            let guid = |object| stage.guid(object).unwrap();
            let (mut view, mut last_siblings) = (Self::default(), BTreeMap::new());
            for top in stage.roots() {
                let scene = stage.scene_of(top).filter(|_| !stage.is_persistent(top));
                let scene = scene.map_or(String::new(), |scene| {
                    bare(stage.scene_name(scene).unwrap())
                });
                for object in stage.subtree(top) {
                    let parent = stage.parent(object).map(guid);
                    let after = last_siblings.insert((parent, scene.clone()), guid(object));
                    let described = Object {
                        name: stage.name(object).unwrap().to_string(),
                        key: stage.key(object).unwrap().to_owned(),
                        prefab: bare(stage.prefab_type(object).unwrap()),
                        is_active: stage.is_active(object),
                        is_persistent: stage.is_persistent(object),
                        scene: scene.clone(),
                        parent,
                        after: after.filter(|_| parent.is_some() || !scene.is_empty()),
                        transform: stage.transform(object).unwrap(),
                        components: components_of(stage, object),
                        stock: stock
                            .iter()
                            .copied()
                            .filter(|_| Some(object) == shop)
                            .map(guid)
                            .collect(),
                    };
                    if let Some(twin) = view.0.insert(guid(object), described) {
                        view.0.insert(
                            guid(object),
                            Object {
                                name: format!("{} twice", twin.name),
                                ..twin
                            },
                        );
                    }
                }
            }
            view
        })
    }

    pub fn take_scene(&mut self, scene: &str) -> Self {
        Self(
            self.0
                .extract_if(.., |_, object| object.scene == scene)
                .collect(),
        )
    }

    pub fn add(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    /// Takes on trust what a scene that has never been loaded brings.
    pub fn add_first_visit(&mut self, now: &Self, scene: &str) {
        for (guid, object) in &now.0 {
            if object.scene == scene || (object.name == "hero" && scene == "yard") {
                self.0.entry(*guid).or_insert_with(|| object.clone());
            }
        }
    }

    /// A change of scene takes away what is in none and is not persistent.
    pub fn follow_sceneless(&mut self, now: &Self) {
        let top_of = |mut guid| {
            while let Some(parent) = self.0[&guid].parent {
                guid = parent;
            }
            &self.0[&guid]
        };
        let is_loose = |&guid: &Guid| top_of(guid).scene.is_empty() && !top_of(guid).is_persistent;
        let gone: BTreeSet<_> = self
            .0
            .keys()
            .copied()
            .filter(|guid| is_loose(guid) && !now.0.contains_key(guid))
            .collect();
        self.0.retain(|guid, _| !gone.contains(guid));
    }

    pub fn clear_key(&mut self, guid: Guid) {
        self.0.get_mut(&guid).unwrap().key.clear();
    }

    pub fn differences(&self, expected: &Self) -> Vec<String> {
        let all: BTreeSet<_> = self.0.keys().chain(expected.0.keys()).collect();
        let differing = all
            .into_iter()
            .filter(|guid| self.0.get(guid) != expected.0.get(guid));
        differing
            .map(|guid| {
                format!(
                    "{guid} is {:?}, not {:?}",
                    self.0.get(guid),
                    expected.0.get(guid)
                )
            })
            .collect()
    }
}
