//! The plugin: it brings packs into the world, and keeps them current.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_asset::{AssetApp, AssetId, AssetServer, Assets};
use bevy_ecs::prelude::*;
use scenebake::{Error, Pack, PackWatcher, Reloaded};

use crate::WorldScenes;
use crate::assets::{PackAsset, PackLoader};

/// Adds packs to the world: those given here at once, and `.pack` assets as they load. Add it after `AssetPlugin`.
#[derive(Default)]
#[must_use]
pub struct ScenebakePlugin {
    packs: Vec<(Pack, Option<PathBuf>)>,
}

/// What happened to a pack.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub enum PackMessage {
    /// Its prefabs and scenes can be spawned from now on.
    Added(Pack),
    /// A new bake of it was carried into the game.
    Reloaded(Pack, Reloaded),
    /// It was refused, and nothing changed. The error is logged as well.
    Failed(Error),
}

#[derive(Resource)]
struct Watchers(Vec<PackWatcher>);

impl ScenebakePlugin {
    /// With a pack that is at hand, such as the embedded one.
    pub fn with_pack(mut self, pack: Pack) -> Self {
        self.packs.push((pack, None));
        self
    }

    /// Like [`with_pack`](Self::with_pack), and reloads it whenever `scenebake watch` writes `file`.
    pub fn with_watched_pack(mut self, pack: Pack, file: impl Into<PathBuf>) -> Self {
        self.packs.push((pack, Some(file.into())));
        self
    }
}

impl Plugin for ScenebakePlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<PackMessage>();
        for (pack, _) in &self.packs {
            let added = app.world_mut().scenes_mut().add_pack(pack);
            tell(
                app.world_mut(),
                added.map(|()| PackMessage::Added(pack.clone())),
            );
        }
        let watchers: Vec<_> = self
            .packs
            .iter()
            .filter_map(|(pack, file)| Some(PackWatcher::new(file.as_ref()?, pack)))
            .collect();
        if !watchers.is_empty() {
            app.insert_resource(Watchers(watchers))
                .add_systems(PreUpdate, poll_files);
        }
        if app.world().contains_resource::<AssetServer>() {
            app.init_asset::<PackAsset>()
                .register_asset_loader(PackLoader);
            app.add_systems(
                PreUpdate,
                follow_assets.run_if(resource_changed::<Assets<PackAsset>>),
            );
        }
    }
}

fn tell(world: &mut World, outcome: Result<PackMessage, Error>) {
    world.write_message(
        outcome
            .inspect_err(|error| log::error!("scenebake: {error}"))
            .unwrap_or_else(PackMessage::Failed),
    );
}

fn poll_files(world: &mut World) {
    world.resource_scope(|world, mut watchers: Mut<Watchers>| {
        for watcher in &mut watchers.0 {
            if let Some(outcome) = watcher.poll(&mut world.scenes_mut()).transpose() {
                tell(
                    world,
                    outcome.map(|reloaded| PackMessage::Reloaded(watcher.pack().clone(), reloaded)),
                );
            }
        }
    });
}

/// For each asset: the pack that it was when last seen, and the one that the world has, which differs after a refusal.
type Followed = BTreeMap<AssetId<PackAsset>, (Pack, Option<Pack>)>;

fn follow_assets(world: &mut World, mut followed: Local<Followed>) {
    let assets = world
        .resource::<Assets<PackAsset>>()
        .iter()
        .map(|(id, asset)| (id, asset.0.clone()));
    let changed: Vec<_> = assets
        .filter(|(id, pack)| followed.get(id).is_none_or(|(seen, _)| seen != pack))
        .collect();
    for (id, pack) in changed {
        let current = followed.remove(&id).and_then(|(_, current)| current);
        let outcome = match &current {
            Some(old) => world
                .scenes_mut()
                .reload(old, &pack)
                .map(|reloaded| PackMessage::Reloaded(pack.clone(), reloaded)),
            None => world
                .scenes_mut()
                .add_pack(&pack)
                .map(|()| PackMessage::Added(pack.clone())),
        };
        followed.insert(
            id,
            (
                pack.clone(),
                if outcome.is_ok() { Some(pack) } else { current },
            ),
        );
        tell(world, outcome);
    }
}
