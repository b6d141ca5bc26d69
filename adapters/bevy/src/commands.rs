//! Spawning from systems.

use bevy_ecs::prelude::*;
use scenebake::{Loading, Placement, Spawnable};

use crate::{Streaming, WorldScenes};

/// Spawning through `Commands`. A failure goes to Bevy's error handler.
pub trait CommandsScenes {
    /// Spawns a prefab or loads a scene.
    fn spawn_baked<S: Spawnable + Send>(&mut self, asset: S) {
        self.spawn_baked_then(asset, Placement::default(), |_, _| {});
    }

    /// Spawns at a place, and calls `then` with the objects.
    fn spawn_baked_then<S: Spawnable + Send>(
        &mut self,
        asset: S,
        placement: impl Into<Placement>,
        then: impl FnOnce(&mut World, S::Objects) + Send + 'static,
    );

    /// Spawns a prefab, and gives its root at once, as `Commands::spawn` does. If the spawn fails,
    /// that entity is despawned.
    ///
    /// Commands on the root run after the spawn is complete, so they win over the prefab, and an
    /// observer that is added so is too late for [`SpawnComplete`](crate::SpawnComplete).
    fn spawn_prefab<S: Spawnable + Send>(&mut self, prefab: S) -> EntityCommands<'_> {
        self.spawn_prefab_at(prefab, Placement::default())
    }

    /// Like [`spawn_prefab`](Self::spawn_prefab), at a place. Unlike a `Transform` that is inserted
    /// afterwards, it counts for `Nearest` and moves detached members.
    fn spawn_prefab_at<S: Spawnable + Send>(
        &mut self,
        prefab: S,
        placement: impl Into<Placement>,
    ) -> EntityCommands<'_>;

    /// Loads a scene over the next frames, each of which gives it the
    /// [`StreamBudget`](crate::StreamBudget). It appears whole in a `PreUpdate`. It takes
    /// [`ScenebakePlugin`](crate::ScenebakePlugin).
    ///
    /// The result has its progress, and can cancel it. The load goes on if that is dropped.
    fn stream_scene<S: Spawnable + Send>(
        &mut self,
        scene: S,
        how: Streaming,
    ) -> Loading<S::Objects>;
}

impl CommandsScenes for Commands<'_, '_> {
    fn spawn_baked_then<S: Spawnable + Send>(
        &mut self,
        asset: S,
        placement: impl Into<Placement>,
        then: impl FnOnce(&mut World, S::Objects) + Send + 'static,
    ) {
        let placement = placement.into();
        let asset = asset.into_owned();
        self.queue(move |world: &mut World| -> Result {
            let objects = world.scenes_mut().spawn_at(asset, placement)?;
            then(world, objects);
            Ok(())
        });
    }

    fn spawn_prefab_at<S: Spawnable + Send>(
        &mut self,
        prefab: S,
        placement: impl Into<Placement>,
    ) -> EntityCommands<'_> {
        let placement = placement.into();
        let prefab = prefab.into_owned();
        let root = self.spawn_empty().id();
        self.queue(move |world: &mut World| -> Result {
            let spawned = world
                .scenes_mut()
                .spawn_onto(root.into(), prefab, placement);
            if spawned.is_err() {
                world.despawn(root);
            }
            spawned?;
            Ok(())
        });
        self.entity(root)
    }

    fn stream_scene<S: Spawnable + Send>(
        &mut self,
        scene: S,
        how: Streaming,
    ) -> Loading<S::Objects> {
        let scene = scene.into_owned();
        let loading = Loading::pending();
        let ours = loading.clone();
        self.queue(move |world: &mut World| -> Result {
            let started = crate::stream::start(world, scene, how, &ours);
            if let Err(error) = &started {
                ours.fail(error.clone());
            }
            Ok(started?)
        });
        loading
    }
}
