//! The plugin: it brings packs into the world, and keeps them current.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bevy_app::{App, First, Last, Plugin, PreStartup, PreUpdate};
use bevy_asset::{AssetApp, AssetId, AssetServer, Assets};
use bevy_ecs::prelude::*;
use scenebake::{Error, Pack, PackWatcher, Reloaded};

use crate::insert::gate;
use crate::pack_asset::{PackAsset, PackLoader};
use crate::{
    Arriving, SaveMessage, StreamBudget, WorldScenes, activity, export, names, save_files, stream,
};

/// Adds packs to the world: those given here at once, and `.pack` assets as they load.
#[derive(Default)]
#[must_use]
pub struct ScenebakePlugin {
    packs: Vec<(Pack, Option<PathBuf>)>,
    has_name_index: bool,
    has_gradual_streams: bool,
}

/// What happened to a pack.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub enum PackMessage {
    /// Its prefabs and scenes can be spawned from now on.
    Added(Pack),
    /// A new bake of it was carried into the game. What that lost is logged as warnings.
    Reloaded(Pack, Reloaded),
    /// It was refused, and nothing changed. The error is logged as well.
    Failed(Error),
}

#[derive(Resource)]
struct Watchers {
    all: Vec<PackWatcher>,
}

impl ScenebakePlugin {
    fn watch_packs(&self, app: &mut App) {
        let mut watchers = Vec::new();
        for (pack, file) in &self.packs {
            if let Some(file) = file {
                watchers.push(PackWatcher::new(file, pack));
            } else if pack.newest().is_some() {
                watchers.push(PackWatcher::of_sources(pack));
            }
        }
        if !watchers.is_empty() {
            app.insert_resource(Watchers { all: watchers })
                .add_systems(PreUpdate, poll_watchers);
        }
    }

    /// With a pack that is at hand, such as the embedded one. With the feature `dev` of `scenebake`,
    /// that one is reloaded whenever a source is saved.
    pub fn with_pack(mut self, pack: Pack) -> Self {
        self.packs.push((pack, None));
        self
    }

    /// Like [`with_pack`](Self::with_pack), and reloads it whenever `scenebake watch` writes
    /// `file`.
    pub fn with_watched_pack(mut self, pack: Pack, file: impl Into<PathBuf>) -> Self {
        self.packs.push((pack, Some(file.into())));
        self
    }

    /// Turns on the index that makes lookups by name take constant time. It knows at once of a
    /// `Name` that is inserted, and at the next frame of one that is changed in place.
    pub fn with_name_index(mut self) -> Self {
        self.has_name_index = true;
        self
    }

    /// Has a streamed scene's entities built over many frames, [unseen](Arriving), which leaves its
    /// last step far less to do. In return every query of the app walks archetypes in place of
    /// tables, as one with a sparse component does, and none can be iterated contiguously.
    ///
    /// An observer's queries are fixed as it is added, and would find those entities. So add this plugin before any
    /// observer, and thus before `DefaultPlugins`. Otherwise it logs a warning, and streams as it does without this.
    pub fn with_gradual_streams(mut self) -> Self {
        self.has_gradual_streams = true;
        self
    }
}

impl Plugin for ScenebakePlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<PackMessage>()
            .add_message::<SaveMessage>()
            .init_resource::<StreamBudget>()
            .add_systems(
                PreUpdate,
                (
                    save_files::finish_errands,
                    stream::advance,
                    save_files::report_returns,
                )
                    .chain(),
            );
        // The game may make a hierarchy of its own before it spawns anything of ours.
        gate::is_in_place(app.world_mut());
        if self.has_gradual_streams {
            hide_arriving(app.world_mut());
        }
        crate::forms::register_types(
            &mut app
                .world_mut()
                .get_resource_or_init::<AppTypeRegistry>()
                .write(),
        );
        if self.has_name_index {
            app.world_mut().scenes_mut().index_names();
            app.add_observer(names::note_inserted)
                .add_observer(names::note_removed)
                .add_systems(First, names::note_changed);
        }
        let mut waiting = Vec::new();
        for (pack, _) in &self.packs {
            let added = app.world_mut().scenes_mut().add_pack(pack);
            if added.is_err() && pack.file().schema().has_reflected() {
                waiting.push(pack.clone());
            } else {
                tell(
                    app.world_mut(),
                    added.map(|()| PackMessage::Added(pack.clone())),
                );
            }
        }
        app.insert_resource(Waiting { packs: waiting })
            .add_systems(PreUpdate, activity::wake_enabled)
            .add_systems(Last, activity::note_frame_end)
            // An app that is updated by hand never finishes its plugins.
            .add_systems(PreStartup, finish_setup);
        #[cfg(feature = "levels")]
        crate::levels::add_systems(app);
        #[cfg(feature = "models")]
        app.add_systems(bevy_app::SpawnScene, crate::models::systems());
        #[cfg(feature = "animation")]
        app.add_systems(
            bevy_app::PostUpdate,
            crate::animation::follow_orders.before(bevy_app::AnimationSystems),
        );
        self.watch_packs(app);
        join_asset_plugins(app);
    }

    fn finish(&self, app: &mut App) {
        join_asset_plugins(app);
    }

    fn cleanup(&self, app: &mut App) {
        finish_setup(app.world_mut());
    }
}

fn hide_arriving(world: &mut World) {
    if world.query::<&Observer>().iter(world).next().is_none() {
        world.register_disabling_component::<Arriving>();
    } else {
        log::warn!(
            "scenebake: streams are not gradual, as the app had observers already; add `ScenebakePlugin` before `DefaultPlugins`"
        );
    }
}

/// Does what needs `AssetPlugin` or `ImagePlugin`, which may come before this plugin or after it.
fn join_asset_plugins(app: &mut App) {
    #[cfg(feature = "media")]
    crate::images::note_default_sampler(app);
    if app.world().contains_resource::<AssetServer>()
        && !app.world().contains_resource::<Assets<PackAsset>>()
    {
        app.init_asset::<PackAsset>()
            .register_asset_loader(PackLoader);
        app.add_systems(
            PreUpdate,
            follow_assets.run_if(resource_changed::<Assets<PackAsset>>),
        );
    }
}

/// Packs that may need types which a later plugin registers.
#[derive(Resource)]
struct Waiting {
    packs: Vec<Pack>,
}

/// Does, once, what has to wait for all other plugins.
pub(crate) fn finish_setup(world: &mut World) {
    let Some(waiting) = world.remove_resource::<Waiting>() else {
        return;
    };
    export::export_or_compare(world);
    for pack in waiting.packs {
        let added = world.scenes_mut().add_pack(&pack);
        tell(world, added.map(|()| PackMessage::Added(pack)));
    }
    #[cfg(feature = "mods")]
    crate::mods::apply_first(world);
}

pub(crate) fn tell(world: &mut World, outcome: Result<PackMessage, Error>) {
    let message = outcome.unwrap_or_else(|error| {
        log::error!("scenebake: {error}");
        PackMessage::Failed(error)
    });
    if let PackMessage::Reloaded(pack, reloaded) = &message {
        log::info!("scenebake: reloaded `{}`", pack.name());
        for loss in &reloaded.report.losses {
            log::warn!("scenebake: {loss}");
        }
    }
    world.write_message(message);
}

fn poll_watchers(world: &mut World) {
    world.resource_scope(|world, mut watchers: Mut<Watchers>| {
        for watcher in &mut watchers.all {
            if let Some(outcome) = watcher.poll(&mut world.scenes_mut()).transpose() {
                tell(
                    world,
                    outcome.map(|reloaded| PackMessage::Reloaded(watcher.pack().clone(), reloaded)),
                );
            }
        }
    });
}

/// A pack asset that has been seen.
struct Followed {
    /// What it was when last seen.
    seen: Pack,
    /// What the world has of it, which differs after a refusal.
    accepted: Option<Pack>,
}

fn follow_assets(world: &mut World, mut followed: Local<BTreeMap<AssetId<PackAsset>, Followed>>) {
    let mut changed = Vec::new();
    for (id, PackAsset(pack)) in world.resource::<Assets<PackAsset>>().iter() {
        if followed.get(&id).is_none_or(|known| known.seen != *pack) {
            changed.push((id, pack.clone()));
        }
    }
    for (id, pack) in changed {
        let mut accepted = followed.remove(&id).and_then(|known| known.accepted);
        let outcome = add_or_reload(world, accepted.as_ref(), &pack);
        if outcome.is_ok() {
            accepted = Some(pack.clone());
        }
        followed.insert(
            id,
            Followed {
                seen: pack,
                accepted,
            },
        );
        tell(world, outcome);
    }
}

fn add_or_reload(world: &mut World, old: Option<&Pack>, new: &Pack) -> Result<PackMessage, Error> {
    let mut stage = world.scenes_mut();
    let Some(old) = old else {
        stage.add_pack(new)?;
        return Ok(PackMessage::Added(new.clone()));
    };
    let reloaded = stage.reload(old, new)?;
    Ok(PackMessage::Reloaded(new.clone(), reloaded))
}
