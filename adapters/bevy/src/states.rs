//! Scenes that belong to a state.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::state::{OnEnter, OnExit, States};
use scenebake::Spawnable;

use crate::WorldScenes;

/// Ties scenes to the states of an app.
pub trait AppScenes {
    /// Loads a scene on entering a state, unless it is loaded, and unloads it on leaving. It takes
    /// [`ScenebakePlugin`](crate::ScenebakePlugin). A failure goes to Bevy's error handler.
    fn add_scene_in_state<S: Spawnable + Clone + Send + Sync + 'static>(
        &mut self,
        state: impl States,
        scene: S,
    ) -> &mut Self;
}

impl AppScenes for App {
    fn add_scene_in_state<S: Spawnable + Clone + Send + Sync + 'static>(
        &mut self,
        state: impl States,
        scene: S,
    ) -> &mut Self {
        let left = scene.clone();
        self.add_systems(OnEnter(state.clone()), move |world: &mut World| {
            enter(world, scene.clone())
        })
        .add_systems(OnExit(state), move |world: &mut World| {
            leave(world, left.clone())
        })
    }
}

fn enter(world: &mut World, scene: impl Spawnable + Clone) -> Result {
    // The first state is entered before `PreStartup`.
    crate::plugin::finish_setup(world);
    let mut stage = world.scenes_mut();
    let prefab = stage.prefab_ref(scene.clone())?;
    let pack = stage
        .packs()
        .iter()
        .find(|pack| pack.name_of(prefab).is_some());
    if let Some(listing) = pack
        .map(|pack| pack.file().listing(prefab.index))
        .filter(|listing| !listing.is_scene())
    {
        return Err(format!(
            "`{}` is a prefab, and only a scene can belong to a state",
            listing.name
        )
        .into());
    }
    match stage.load_scene(scene) {
        // A save may have brought it already.
        Ok(_) | Err(scenebake::Error::AlreadyLoaded(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

fn leave(world: &mut World, scene: impl Spawnable) -> Result {
    let mut stage = world.scenes_mut();
    if let Some(loaded) = stage.loaded(scene) {
        stage.unload_scene(loaded)?;
    }
    Ok(())
}
