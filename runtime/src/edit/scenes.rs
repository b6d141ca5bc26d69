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

    /// Unloads scenes. `is_leaving` is asked about `None` for the objects that are in no scene.
    pub(crate) fn unload(&mut self, is_leaving: &dyn Fn(Option<SceneId>) -> bool) {
        for top in self.tops_of(is_leaving) {
            self.despawn_if_alive(top);
        }
        self.ledger_mut()
            .scenes
            .retain(|scene| !is_leaving(Some(scene)));
    }
}
