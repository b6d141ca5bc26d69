//! The scenes and layers that are loaded.
//!
//! Invariants:
//! - No id is given out twice, and none is [`SceneId::NONE`].
//! - While a scene is loaded, there is an active one.

use std::collections::BTreeMap;

use foldhash::HashMap;

use scenebake_core::sorting;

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
    /// By rank, which rises in the order in which they were loaded.
    loaded: BTreeMap<u64, Scene>,
    ranks: HashMap<SceneId, u64>,
    /// By entry: the scene that was loaded from it.
    by_source: HashMap<(u64, u32), SceneId>,
    /// By the entry of a layer: the scenes that have it, at any depth.
    listers: HashMap<(u64, u32), Vec<SceneId>>,
    last_id: u64,
    active: Option<SceneId>,
}

impl Scenes {
    /// In the order in which they were loaded.
    pub fn all(&self) -> impl ExactSizeIterator<Item = &Scene> + Clone {
        self.loaded.values()
    }

    pub fn get(&self, id: SceneId) -> Option<&Scene> {
        self.loaded.get(self.ranks.get(&id)?)
    }

    /// Puts loaded scenes into that order.
    pub fn sort(&self, scenes: &mut [SceneId]) {
        sorting::by_key(scenes, |id| self.ranks.get(id));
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
        self.sort(&mut all);
        all
    }

    /// The loaded scenes that have a layer, at any depth.
    pub fn listing(&self, layer: &Scene) -> impl Iterator<Item = &Scene> {
        let listers = layer
            .source
            .and_then(|source| self.listers.get(&source.place()));
        listers.into_iter().flatten().filter_map(|&id| self.get(id))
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
        let next = self.loaded.last_key_value().map_or(0, |(last, _)| last + 1);
        let rank = self.ranks.get(&scene.id).copied().unwrap_or(next);
        self.take(scene.id);
        self.put(rank, scene);
    }

    /// Makes a scene the last in the order of loading.
    pub fn move_to_end(&mut self, id: SceneId) {
        let next = self.loaded.last_key_value().map_or(0, |(last, _)| last + 1);
        if let Some(scene) = self.take(id) {
            self.put(next, scene);
        }
    }

    pub fn set_placement(&mut self, id: SceneId, placement: Placement) {
        if let Some(scene) = self
            .ranks
            .get(&id)
            .and_then(|rank| self.loaded.get_mut(rank))
        {
            scene.placement = placement;
        }
    }

    fn put(&mut self, rank: u64, scene: Scene) {
        self.ranks.insert(scene.id, rank);
        if let Some(source) = scene.source {
            self.by_source.entry(source.place()).or_insert(scene.id);
        }
        for layer in scene.layers() {
            self.listers
                .entry(layer.place())
                .or_default()
                .push(scene.id);
        }
        self.loaded.insert(rank, scene);
    }

    fn take(&mut self, id: SceneId) -> Option<Scene> {
        let scene = self.loaded.remove(&self.ranks.remove(&id)?)?;
        if let Some(source) = scene
            .source
            .filter(|&source| self.with_source(source) == Some(id))
        {
            self.by_source.remove(&source.place());
        }
        for layer in scene.layers() {
            let listers = self.listers.entry(layer.place()).or_default();
            listers.retain(|&lister| lister != id);
            if listers.is_empty() {
                self.listers.remove(&layer.place());
            }
        }
        Some(scene)
    }

    /// Takes them all out, in order.
    fn take_all(&mut self) -> Vec<Scene> {
        self.ranks.clear();
        self.by_source.clear();
        self.listers.clear();
        std::mem::take(&mut self.loaded).into_values().collect()
    }

    pub fn set_active(&mut self, id: SceneId) {
        debug_assert!(self.get(id).is_some());
        self.active = Some(id);
    }

    /// Drops some. If the active one goes, the first that stays takes over.
    pub fn remove(&mut self, scenes: &[SceneId]) {
        for &id in scenes {
            self.take(id);
        }
        self.choose_active(self.active);
    }

    fn choose_active(&mut self, wanted: Option<SceneId>) {
        let first = self.all().next().map(|scene| scene.id);
        self.active = wanted
            .filter(|&wanted| self.get(wanted).is_some())
            .or(first);
    }

    /// Keeps just the scenes that stand for those of a save, in that order.
    pub fn restore(&mut self, saved: &[Option<SceneId>], active: Option<SceneId>) {
        let kept: Vec<_> = saved
            .iter()
            .flatten()
            .filter_map(|&id| self.take(id))
            .collect();
        self.take_all();
        for (rank, scene) in (0..).zip(kept) {
            self.put(rank, scene);
        }
        self.choose_active(active);
    }

    /// Lets `follow` change each source. [`follow_packs`](Self::follow_packs) has to come next.
    pub(super) fn follow_sources(&mut self, follow: &mut dyn FnMut(&mut PrefabRef)) {
        for source in self
            .loaded
            .values_mut()
            .filter_map(|scene| scene.source.as_mut())
        {
            follow(source);
        }
    }

    /// Gives each scene the name and the layers that its source has now.
    pub(super) fn follow_packs(&mut self, packs: &Packs) {
        for (rank, mut scene) in (0..).zip(self.take_all()) {
            if let Some(source) = scene.source.and_then(|source| packs.source(source)) {
                scene = Scene::of(scene.id, source, scene.placement);
            }
            self.put(rank, scene);
        }
    }
}
