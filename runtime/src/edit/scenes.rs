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

    /// Despawns a scene's objects, but for the persistent ones, and those of the layers that no
    /// other scene lists.
    pub fn unload_scene(&mut self, scene: SceneId) -> Result<(), Error> {
        let scenes = &self.ledger().scenes;
        let mut leaving = scenes.with_layers(self.loaded_scene(scene)?);
        let mut staying: Vec<_> = scenes.all().iter().collect();
        staying.retain(|other| !leaving.contains(&other.id));
        let is_needed = |layer| staying.iter().any(|other| other.includes(layer));
        leaving.retain(|&layer| !scenes.get(layer).is_some_and(is_needed));
        // The scene itself goes even if another lists it.
        leaving.push(scene);
        self.unload(&|owner| owner.is_some_and(|owner| leaving.contains(&owner)));
        Ok(())
    }

    /// Unloads one scene or layer, and leaves the layers that it lists.
    pub fn unload_layer(&mut self, layer: SceneId) -> Result<(), Error> {
        self.loaded_scene(layer)?;
        self.unload(&|owner| owner == Some(layer));
        Ok(())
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
        let ledger = self.ledger();
        let is_gone = |scene: Option<SceneId>| {
            is_leaving(scene.filter(|&scene| ledger.scenes.get(scene).is_some()))
        };
        let mut leaving = ledger.objects.of_scenes(&is_gone);
        leaving.retain(|&object| {
            self.contains(object) && self.is_top(object) && !self.is_persistent(object)
        });
        for top in leaving {
            self.despawn_if_alive(top);
        }
        self.ledger_mut()
            .scenes
            .retain(|scene| !is_leaving(Some(scene)));
    }
}
