//! Loading a scene over several frames, with one command.

use std::time::Duration;

use bevy_asset::AssetServer;
use bevy_ecs::prelude::*;
use scenebake::internal::Job;
use scenebake::{Error, Hold, Loading, Spawnable};

use crate::WorldScenes;
use crate::ahead::{EntryAssets, NamedAssets};

/// How long each frame works on the scenes that are being streamed. At first it is 2 ms.
#[derive(Resource, Clone, Copy, Debug)]
pub struct StreamBudget(pub Duration);

impl Default for StreamBudget {
    fn default() -> Self {
        Self(Duration::from_millis(2))
    }
}

/// How [`stream_scene`](crate::CommandsScenes::stream_scene) brings a scene.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Streaming {
    replaces: bool,
    waits_for_assets: bool,
}

impl Streaming {
    /// Beside the scenes that are loaded, and as soon as it can.
    pub fn new() -> Self {
        Self::default()
    }

    /// In place of every object that is not persistent, as `change_scene` does.
    pub fn replacing(mut self) -> Self {
        self.replaces = true;
        self
    }

    /// Only once each of its [assets](crate::LoadAhead::load_assets) has arrived or has failed.
    pub fn after_assets(mut self) -> Self {
        self.waits_for_assets = true;
        self
    }
}

/// The loads that commands have started, until they end.
#[derive(Resource, Default)]
struct Commanded(Vec<Followed>);

struct Followed {
    loading: Loading,
    /// Set for as long as it waits for its assets.
    hold: Option<Hold>,
    search: Option<Job<Result<NamedAssets, Error>>>,
    assets: EntryAssets,
}

pub(crate) fn start<S: Spawnable>(
    world: &mut World,
    scene: S,
    how: Streaming,
    loading: &Loading<S::Objects>,
) -> Result<(), Error> {
    let mut followed = Followed {
        loading: loading.unlabelled(),
        hold: None,
        search: None,
        assets: EntryAssets::default(),
    };
    world
        .scenes_mut()
        .start_stream(&scene, how.replaces, loading)?;
    if how.waits_for_assets {
        followed.search = Some(Job::start(NamedAssets::search(world, scene)?));
        followed.hold = Some(loading.hold());
    }
    world.get_resource_or_init::<Commanded>().0.push(followed);
    Ok(())
}

/// The plugin's system. The failure of a command's load goes to Bevy's error handler.
pub(crate) fn advance(world: &mut World) -> Result {
    if world.scenes().is_streaming() {
        let StreamBudget(budget) = *world.get_resource_or_init();
        world.scenes_mut().stream(budget);
    }
    let Some(mut commanded) = world.get_resource_mut::<Commanded>() else {
        return Ok(());
    };
    let mut going_on = Vec::new();
    let mut failure = None;
    for mut followed in std::mem::take(&mut commanded.0) {
        if let Err(error) = followed.wait_for_assets(world) {
            followed.loading.fail(error);
        }
        match followed.loading.outcome() {
            Some(Ok(_) | Err(Error::Cancelled)) => {}
            Some(Err(error)) if failure.is_none() => failure = Some(error),
            // A second failure is told in the next frame.
            Some(Err(_)) | None => going_on.push(followed),
        }
    }
    world.resource_mut::<Commanded>().0.append(&mut going_on);
    failure.map_or(Ok(()), |error| Err(error.into()))
}

impl Followed {
    fn wait_for_assets(&mut self, world: &mut World) -> Result<(), Error> {
        if let Some(search) = self.search.take_if(|search| search.is_finished()) {
            self.assets = search.finish()?.load(world)?;
        }
        if self.hold.is_some() && self.search.is_none() {
            let server = world.get_resource::<AssetServer>();
            if server.is_none_or(|server| self.assets.have_settled(server)) {
                self.hold = None;
            }
        }
        Ok(())
    }
}
