//! The scenes and layers that are loaded.
//!
//! Invariants:
//! - No id is given out twice, and none is [`SceneId::NONE`].
//! - While a scene is loaded, there is an active one.

use super::Packs;
use crate::PrefabRef;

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
}

#[derive(Default)]
pub(crate) struct Scenes {
    loaded: Vec<Scene>,
    last_id: u64,
    active: Option<SceneId>,
}

impl Scenes {
    /// In the order in which they were loaded.
    pub fn all(&self) -> &[Scene] {
        &self.loaded
    }

    pub fn get(&self, id: SceneId) -> Option<&Scene> {
        self.loaded.iter().find(|scene| scene.id == id)
    }

    /// The scene that was loaded from an entry.
    pub fn with_source(&self, source: PrefabRef) -> Option<SceneId> {
        let scene = self
            .loaded
            .iter()
            .find(|scene| scene.source == Some(source))?;
        Some(scene.id)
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

    /// Adds a scene. The first becomes the active one.
    pub fn add(&mut self, scene: Scene) {
        debug_assert!(scene.id != SceneId::NONE && self.get(scene.id).is_none());
        self.active.get_or_insert(scene.id);
        self.loaded.push(scene);
    }

    pub fn set_active(&mut self, id: SceneId) {
        debug_assert!(self.get(id).is_some());
        self.active = Some(id);
    }

    /// Drops the other scenes. If the active one goes, the first that stays takes over.
    pub fn retain(&mut self, keep: impl Fn(SceneId) -> bool) {
        self.loaded.retain(|scene| keep(scene.id));
        if !self.active.is_some_and(keep) {
            self.active = self.loaded.first().map(|scene| scene.id);
        }
    }

    /// Keeps just the scenes that stand for those of a save, in that order.
    pub fn restore(&mut self, saved: &[Option<SceneId>], active: Option<SceneId>) {
        self.active = active;
        self.retain(|id| saved.contains(&Some(id)));
        self.loaded
            .sort_by_key(|scene| saved.iter().position(|&id| id == Some(scene.id)));
    }

    /// Gives each scene its entry's successor and that one's name. Without one, it loses its
    /// source.
    pub(super) fn follow_packs(&mut self, packs: &Packs) {
        for scene in &mut self.loaded {
            let successor = scene.source.and_then(|source| packs.locate(source));
            scene.source = successor.map(|successor| successor.reference());
            if let Some(successor) = successor {
                successor.name().clone_into(&mut scene.name);
            }
        }
    }
}
