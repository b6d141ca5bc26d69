//! Making and unloading scenes, and moving objects between them.

use crate::state::Scene;
use crate::{Error, Host, ObjectHandle, SceneId, Stage};

impl<H: Host> Stage<H> {
    /// Makes an empty scene.
    pub fn create_scene(&mut self, name: &str) -> SceneId {
        let scenes = &mut self.ledger_mut().scenes;
        let id = scenes.new_id();
        scenes.add(Scene::empty(id, name));
        id
    }

    /// Chooses the scene that new objects go into.
    pub fn set_active_scene(&mut self, scene: SceneId) -> Result<(), Error> {
        self.loaded_scene(scene)?;
        self.ledger_mut().scenes.set_active(scene);
        Ok(())
    }

    /// Makes an object a top-level one of a scene. It keeps its local transform.
    pub fn move_to_scene(
        &mut self,
        object: impl Into<ObjectHandle>,
        scene: SceneId,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        self.loaded_scene(scene)?;
        self.detach(object)?;
        self.edit(object)?.scene = Some(scene);
        Ok(())
    }

    pub(crate) fn loaded_scene(&self, scene: SceneId) -> Result<&Scene, Error> {
        self.ledger().scenes.get(scene).ok_or(Error::StaleScene)
    }

    /// Unloads scenes, and no others.
    pub(crate) fn unload(&mut self, scenes: &[SceneId]) {
        for top in self.tops_of(scenes) {
            self.despawn_if_alive(top);
        }
        self.ledger_mut().scenes.remove(scenes);
        crate::resources::release_unloaded(self);
    }

    /// Unloads all, with the objects that are in none and are not persistent.
    pub(crate) fn unload_all(&mut self) {
        let tops: Vec<_> = self
            .tops()
            .filter(|&top| !self.is_persistent(top))
            .collect();
        for top in tops {
            self.despawn_if_alive(top);
        }
        let scenes = self.scenes();
        self.ledger_mut().scenes.remove(&scenes);
        crate::resources::release_unloaded(self);
    }
}
