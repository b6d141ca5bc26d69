//! The scenes and layers that are loaded.
//!
//! Invariants:
//! - No id is given out twice, and none is [`SceneId::NONE`].
//! - While a scene is loaded, there is an active one.

use foldhash::HashMap;

use super::Packs;
use crate::pack::Listed;
use crate::{Placement, PrefabRef, Transform};

/// Names a scene for as long as it is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SceneId(u64);

impl SceneId {
    /// What [`Spawned::scene`](crate::Spawned::scene) gives in a world without scenes.
    pub(crate) const NONE: Self = Self(0);
}

pub(crate) struct Scene {
    pub id: SceneId,
    pub name: String,
    /// `None` for one that the game made.
    pub source: Option<PrefabRef>,
    /// Its source, and the layers of that at any depth.
    with_layers: Vec<PrefabRef>,
    /// Where it was loaded to.
    pub placement: Placement,
}

impl Scene {
    /// One that the game made.
    pub fn empty(id: SceneId, name: &str) -> Self {
        Self {
            id,
            name: name.to_owned(),
            source: None,
            with_layers: Vec::new(),
            placement: Placement::default(),
        }
    }

    pub fn of(id: SceneId, source: Listed<'_>, placement: Placement) -> Self {
        let file = source.pack.file();
        let layers = file.with_layers(source.index).into_iter();
        Self {
            id,
            name: source.name().to_owned(),
            source: Some(source.reference()),
            with_layers: layers.map(|layer| file.reference(layer)).collect(),
            placement,
        }
    }

    /// Where it was loaded to, unless that was the origin or under an object.
    pub fn frame(&self) -> Option<Transform> {
        let is_placed = self.placement.parent.is_none() && self.placement != Placement::default();
        is_placed.then(|| self.placement.over(Transform::IDENTITY))
    }

    /// The layers that its source lists, at any depth.
    pub fn layers(&self) -> &[PrefabRef] {
        self.with_layers.get(1..).unwrap_or_default()
    }

    /// Whether `other` is this scene or one of its layers.
    pub fn includes(&self, other: &Scene) -> bool {
        let is_layer = |source: PrefabRef| {
            self.with_layers
                .iter()
                .any(|layer| layer.place() == source.place())
        };
        self.id == other.id || other.source.is_some_and(is_layer)
    }
}

#[derive(Default)]
pub(crate) struct Scenes {
    loaded: Vec<Scene>,
    /// Where each is in that list.
    places: HashMap<SceneId, usize>,
    /// By entry: the first scene that was loaded from it.
    by_source: HashMap<(u64, u32), SceneId>,
    /// By the entry of a layer: the places of the scenes that have it, at any depth.
    listers: HashMap<(u64, u32), Vec<usize>>,
    last_id: u64,
    active: Option<SceneId>,
}

impl Scenes {
    /// In the order in which they were loaded.
    pub fn all(&self) -> &[Scene] {
        &self.loaded
    }

    pub fn get(&self, id: SceneId) -> Option<&Scene> {
        Some(&self.loaded[*self.places.get(&id)?])
    }

    /// The scene that was loaded from an entry.
    pub fn with_source(&self, source: PrefabRef) -> Option<SceneId> {
        self.by_source.get(&source.place()).copied()
    }

    /// A scene, and those of its layers that are loaded, in the order in which they were.
    pub fn with_layers(&self, scene: &Scene) -> Vec<SceneId> {
        let layers = scene.with_layers.iter().skip(1);
        let mut all: Vec<_> = layers
            .filter_map(|&layer| self.with_source(layer))
            .collect();
        all.push(scene.id);
        all.sort_by_key(|id| self.places.get(id));
        all
    }

    /// The loaded scenes that have a layer, at any depth.
    pub fn listing(&self, layer: &Scene) -> impl Iterator<Item = &Scene> {
        let places = layer
            .source
            .and_then(|source| self.listers.get(&source.place()));
        places
            .into_iter()
            .flatten()
            .map(|&place| &self.loaded[place])
    }

    /// Whether two scenes are one, or one is a layer of the other, or both are layers of a third.
    pub fn are_together(&self, a: SceneId, b: SceneId) -> bool {
        if a == b {
            return true;
        }
        let (Some(a), Some(b)) = (self.get(a), self.get(b)) else {
            return false;
        };
        self.listing(a).chain([a]).any(|scene| scene.includes(b))
    }

    #[inline]
    pub fn active(&self) -> Option<SceneId> {
        debug_assert!(self.active.is_some() || self.loaded.is_empty());
        self.active
    }

    /// An id for a scene that may be added later.
    pub fn new_id(&mut self) -> SceneId {
        self.last_id += 1;
        SceneId(self.last_id)
    }

    /// Adds a scene, or replaces the one with its id. The first becomes the active one.
    pub fn add(&mut self, scene: Scene) {
        debug_assert!(scene.id != SceneId::NONE);
        self.active.get_or_insert(scene.id);
        if let Some(&place) = self.places.get(&scene.id) {
            self.loaded[place] = scene;
            return self.index_all();
        }
        self.loaded.push(scene);
        self.index(self.loaded.len() - 1);
    }

    pub fn set_placement(&mut self, id: SceneId, placement: Placement) {
        if let Some(&place) = self.places.get(&id) {
            self.loaded[place].placement = placement;
        }
    }

    fn index(&mut self, place: usize) {
        let scene = &self.loaded[place];
        self.places.insert(scene.id, place);
        if let Some(source) = scene.source {
            self.by_source.entry(source.place()).or_insert(scene.id);
        }
        for layer in scene.with_layers.iter().skip(1) {
            self.listers.entry(layer.place()).or_default().push(place);
        }
    }

    fn index_all(&mut self) {
        self.places.clear();
        self.by_source.clear();
        self.listers.clear();
        for place in 0..self.loaded.len() {
            self.index(place);
        }
    }

    pub fn set_active(&mut self, id: SceneId) {
        debug_assert!(self.get(id).is_some());
        self.active = Some(id);
    }

    /// Drops the other scenes. If the active one goes, the first that stays takes over.
    pub fn retain(&mut self, keep: impl Fn(SceneId) -> bool) {
        self.loaded.retain(|scene| keep(scene.id));
        self.index_all();
        if !self.active.is_some_and(keep) {
            self.active = self.loaded.first().map(|scene| scene.id);
        }
    }

    /// Keeps just the scenes that stand for those of a save, in that order.
    pub fn restore(&mut self, saved: &[Option<SceneId>], active: Option<SceneId>) {
        self.active = active.filter(|&active| self.get(active).is_some());
        let places: HashMap<_, _> = saved.iter().flatten().zip(0..).collect();
        self.retain(|id| places.contains_key(&id));
        self.loaded.sort_by_key(|scene| places[&scene.id]);
        self.index_all();
    }

    /// Lets `follow` change each source.
    pub(super) fn follow_sources(&mut self, follow: &mut dyn FnMut(&mut PrefabRef)) {
        for source in self
            .loaded
            .iter_mut()
            .filter_map(|scene| scene.source.as_mut())
        {
            follow(source);
        }
    }

    /// Gives each scene the name and the layers that its source has now.
    pub(super) fn follow_packs(&mut self, packs: &Packs) {
        for scene in &mut self.loaded {
            if let Some(source) = scene.source.and_then(|source| packs.source(source)) {
                *scene = Scene::of(scene.id, source, scene.placement);
            }
        }
        self.index_all();
    }
}
