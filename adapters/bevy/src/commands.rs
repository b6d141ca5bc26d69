//! Spawning, saving and loading from systems.

use std::path::PathBuf;

use bevy_ecs::prelude::*;
use scenebake::{Loading, Placement, Spawnable};

use crate::{Streaming, WorldScenes, save_files};

/// Spawning, saving and loading through `Commands`. A failed spawn goes to Bevy's error handler.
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

    /// Saves the game's [changes](scenebake::Stage::save_changes), and has another thread write them
    /// to a file. A [`SaveMessage`](crate::SaveMessage) says what came of it. Like the next two, it takes
    /// [`ScenebakePlugin`](crate::ScenebakePlugin).
    fn save_game(&mut self, file: impl Into<PathBuf>);

    /// Like [`save_game`](Self::save_game), for the [settings](crate::SaveRules::save_setting).
    fn save_settings(&mut self, file: impl Into<PathBuf>);

    /// Has another thread read a save of either kind, and loads that in a later `PreUpdate`.
    fn load_save(&mut self, file: impl Into<PathBuf>);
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

    fn save_game(&mut self, file: impl Into<PathBuf>) {
        let file = file.into();
        self.queue(move |world: &mut World| {
            let save = world.scenes_mut().save_changes();
            save_files::write(world, file, save);
        });
    }

    fn save_settings(&mut self, file: impl Into<PathBuf>) {
        let file = file.into();
        self.queue(move |world: &mut World| {
            let save = world.scenes().save_settings();
            save_files::write(world, file, save);
        });
    }

    fn load_save(&mut self, file: impl Into<PathBuf>) {
        let file = file.into();
        self.queue(move |world: &mut World| save_files::read(world, file));
    }
}
