//! A world's objects as plain data.

use std::collections::{BTreeMap, BTreeSet};

use scenebake::{Guid, Stage, Value, View};

#[derive(Clone, Debug, PartialEq)]
pub enum Component {
    /// A `Stats` or a `Glow`.
    Numbers([u8; 2]),
    Grudges(BTreeMap<Guid, u8>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub guid: Guid,
    pub parent: Option<Guid>,
    /// Whether it is in the second scene. It counts for a top-level object only.
    pub is_away: bool,
    pub name: String,
    pub tag: String,
    pub active: bool,
    /// Its position is on one axis, so that poses add up exactly.
    pub x: i32,
    pub components: BTreeMap<&'static str, Component>,
}

/// Siblings are in the order of the list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub objects: Vec<Object>,
}

impl State {
    pub fn of(stage: &Stage<impl View>) -> Self {
        let mut state = Self::default();
        for object in stage.objects() {
            let mut components = BTreeMap::new();
            for (name, value) in stage.component_values(object).unwrap() {
                assert!(
                    components.insert(name, component(stage, &value)).is_none(),
                    "two of {name}"
                );
            }
            // No model has such a tag, so this fails with the story of how it came about.
            let scene = stage.scene_of(object);
            let tag = scene.map_or("in no scene", |_| stage.tag(object).unwrap());
            let scene = scene.and_then(|scene| stage.scene_name(scene));
            state.objects.push(Object {
                guid: stage.guid(object).unwrap(),
                parent: stage
                    .parent(object)
                    .map(|parent| stage.guid(parent).unwrap()),
                is_away: stage.parent(object).is_none() && scene == Some("away"),
                name: stage.name(object).unwrap().to_string(),
                tag: tag.to_owned(),
                active: stage.is_active(object),
                x: stage.transform(object).unwrap().position.x as i32,
                components,
            });
        }
        state
    }

    pub fn get(&self, guid: Guid) -> Option<&Object> {
        self.objects.iter().find(|object| object.guid == guid)
    }

    pub fn get_mut(&mut self, guid: Guid) -> &mut Object {
        self.objects
            .iter_mut()
            .find(|object| object.guid == guid)
            .unwrap()
    }

    pub fn has(&self, guid: Guid) -> bool {
        self.get(guid).is_some()
    }

    pub fn guids(&self) -> BTreeSet<Guid> {
        self.objects.iter().map(|object| object.guid).collect()
    }

    pub fn children(&self, parent: Option<Guid>) -> Vec<Guid> {
        let children = self.objects.iter().filter(|object| object.parent == parent);
        children.map(|object| object.guid).collect()
    }

    pub fn subtree(&self, root: Guid) -> Vec<Guid> {
        let below = self
            .children(Some(root))
            .into_iter()
            .flat_map(|child| self.subtree(child));
        std::iter::once(root).chain(below).collect()
    }

    /// An object and its ancestors. It ends even if they form a cycle.
    pub fn lineage(&self, guid: Guid) -> Vec<&Object> {
        let lineage = std::iter::successors(self.get(guid), |object| self.get(object.parent?));
        lineage.take(self.objects.len() + 1).collect()
    }

    pub fn is_away(&self, guid: Guid) -> bool {
        self.lineage(guid).last().unwrap().is_away
    }

    /// Makes an object the last child of `parent`, or the last at the top level.
    pub fn move_to(&mut self, guid: Guid, parent: Option<Guid>, is_away: bool) {
        let place = self.objects.iter().position(|object| object.guid == guid);
        let object = self.objects.remove(place.unwrap());
        self.objects.push(Object {
            parent,
            is_away,
            ..object
        });
    }

    /// The same in scene order, without the keys whose objects are gone.
    pub fn tidied(&self) -> Self {
        let in_order = self
            .children(None)
            .into_iter()
            .flat_map(|top| self.subtree(top));
        let objects = in_order
            .map(|guid| self.get(guid).unwrap().clone())
            .collect();
        Self { objects }.with_keys_of(&self.guids())
    }

    pub fn with_keys_of(mut self, alive: &BTreeSet<Guid>) -> Self {
        for component in self
            .objects
            .iter_mut()
            .flat_map(|object| object.components.values_mut())
        {
            if let Component::Grudges(grudges) = component {
                grudges.retain(|key, _| alive.contains(key));
            }
        }
        self
    }

    /// Takes over the order of another state's top-level objects.
    pub fn order_tops_as(&mut self, other: &Self) {
        let tops = other.children(None);
        self.objects
            .sort_by_key(|object| tops.iter().position(|&top| top == object.guid));
    }
}

fn component(stage: &Stage<impl View>, value: &Value) -> Component {
    let Value::Map(pairs) = value else {
        return Component::Numbers(["a", "b"].map(|name| value.field(name).unwrap().to().unwrap()));
    };
    let mut grudges = BTreeMap::new();
    for (key, number) in pairs {
        if let Some(guid) = stage.guid(key.to::<scenebake::ObjectHandle>().unwrap()) {
            grudges.insert(guid, number.to().unwrap());
        }
    }
    Component::Grudges(grudges)
}
