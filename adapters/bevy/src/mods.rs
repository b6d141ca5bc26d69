//! Mods in an app: their pack, and their files as Bevy's assets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use bevy_app::{App, Plugin};
use bevy_asset::io::{
    AssetReader, AssetReaderError, AssetSourceBuilder, AssetSourceBuilders, AssetSourceId,
    ErasedAssetReader, PathStream, Reader, VecReader,
};
use bevy_asset::{AssetPath, AssetServer};
use bevy_ecs::prelude::*;
use scenebake::Mods;

use crate::plugin::tell;
use crate::{PackMessage, WorldScenes};

/// Turns mods on as the app starts, and has Bevy load their files. Add it before `DefaultPlugins`, and add
/// [`ScenebakePlugin`](crate::ScenebakePlugin) with the game's pack as usual.
#[must_use]
pub struct ModsPlugin {
    mods: Mods,
    folders: Vec<PathBuf>,
    file_path: String,
}

/// What became of the mods that were last asked for.
#[derive(Resource)]
pub struct ActiveMods {
    mods: Mods,
    files: Files,
    /// Those to start with, until all plugins have registered their types.
    first: Vec<PathBuf>,
}

/// Where the mods have each of their asset paths. Nothing else is ever read from their folders.
type Files = Arc<RwLock<BTreeMap<PathBuf, PathBuf>>>;

impl std::ops::Deref for ActiveMods {
    type Target = Mods;

    fn deref(&self) -> &Mods {
        &self.mods
    }
}

impl ModsPlugin {
    /// With the generated `assets::mods()`, and the folders of the mods to start with.
    pub fn new(mods: Mods, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            mods,
            folders: folders.into_iter().collect(),
            file_path: bevy_asset::AssetPlugin::default().file_path,
        }
    }

    /// For a game that would set the `file_path` of Bevy's `AssetPlugin`, which this takes the place of.
    pub fn with_file_path(mut self, folder: impl Into<String>) -> Self {
        self.file_path = folder.into();
        self
    }
}

impl Plugin for ModsPlugin {
    fn build(&self, app: &mut App) {
        assert!(
            !app.world().contains_resource::<AssetServer>(),
            "`ModsPlugin` has to be added before `DefaultPlugins`, as Bevy's asset sources are fixed from then on"
        );
        let files = Files::default();
        let mut sources = app
            .world_mut()
            .get_resource_or_init::<AssetSourceBuilders>();
        if sources.get_mut(AssetSourceId::Default).is_none() {
            sources.insert(
                AssetSourceId::Default,
                AssetSourceBuilder::platform_default(&self.file_path, None),
            );
        }
        let source = sources
            .get_mut(AssetSourceId::Default)
            .expect("it was just added");
        let mut own_reader = std::mem::replace(
            &mut source.reader,
            Box::new(|| unreachable!("it is replaced at once")),
        );
        let shared = files.clone();
        source.reader = Box::new(move || {
            Box::new(WithMods {
                game: own_reader(),
                files: shared.clone(),
            })
        });
        app.insert_resource(ActiveMods {
            mods: self.mods.clone(),
            files,
            first: self.folders.clone(),
        });
    }
}

/// Turning mods on and off through `Commands`.
pub trait CommandsMods {
    /// Has the running game use just the mods in these folders. [`ActiveMods`] and a [`PackMessage`] say what came of it.
    fn set_mods(&mut self, folders: impl IntoIterator<Item = PathBuf>);
}

impl CommandsMods for Commands<'_, '_> {
    fn set_mods(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        let folders: Vec<_> = folders.into_iter().collect();
        self.queue(move |world: &mut World| -> Result {
            if !world.contains_resource::<ActiveMods>() {
                return Err("`set_mods` needs `ModsPlugin`".into());
            }
            apply(world, folders);
            Ok(())
        });
    }
}

pub(crate) fn apply_first(world: &mut World) {
    let first = world
        .get_resource_mut::<ActiveMods>()
        .map(|mut active| std::mem::take(&mut active.first));
    if let Some(folders) = first.filter(|folders| !folders.is_empty()) {
        apply(world, folders);
    }
}

fn apply(world: &mut World, folders: Vec<PathBuf>) {
    let (mut mods, files) = {
        let active = world.resource::<ActiveMods>();
        (active.mods.clone(), active.files.clone())
    };
    // The reload starts to load what the new objects name, so the reader has to know those files by then.
    let before = files.read().unwrap_or_else(PoisonError::into_inner).clone();
    let mut serve = |mods: &Mods| {
        *files.write().unwrap_or_else(PoisonError::into_inner) = mods
            .files()
            .map(|(file, path)| (file.into(), path.into()))
            .collect();
    };
    let outcome = mods.apply_with(&mut world.scenes_mut(), folders, &mut serve);
    let after = files.read().unwrap_or_else(PoisonError::into_inner).clone();
    if let Some(server) = world.get_resource::<AssetServer>() {
        let differing = after
            .keys()
            .chain(before.keys().filter(|file| !after.contains_key(*file)));
        for file in differing.filter(|&file| before.get(file) != after.get(file)) {
            let is_gone =
                !after.contains_key(file) && mods_own(file, world.resource::<ActiveMods>());
            if !is_gone {
                server.reload(AssetPath::from(file.clone()));
            }
        }
    }
    for left_out in mods.left_out() {
        log::error!("scenebake: {left_out}");
    }
    for warning in mods.warnings() {
        log::warn!("scenebake: {warning}");
    }
    world.resource_mut::<ActiveMods>().mods = mods;
    tell(
        world,
        outcome.map(|(pack, reloaded)| PackMessage::Reloaded(pack, reloaded)),
    );
}

/// Whether a file is one that a mod adds, and not one of the game's.
fn mods_own(file: &Path, mods: &Mods) -> bool {
    mods.on().iter().any(|it| file.starts_with(&it.name))
}

/// Bevy's default source, with the mods' files over the game's.
struct WithMods {
    game: Box<dyn ErasedAssetReader>,
    files: Files,
}

impl WithMods {
    /// `None` unless a mod has the file.
    fn read_from_mod(&self, file: &Path) -> Option<Result<Box<dyn Reader>, AssetReaderError>> {
        let path = self
            .files
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(file)?
            .clone();
        Some(
            std::fs::read(path)
                .map(|bytes| Box::new(VecReader::new(bytes)) as _)
                .map_err(Into::into),
        )
    }
}

impl AssetReader for WithMods {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        match self.read_from_mod(path) {
            Some(found) => found.map(|reader| reader as Box<dyn Reader + 'a>),
            None => self.game.read(path).await,
        }
    }

    async fn read_meta<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        match self.read_from_mod(&path.with_added_extension("meta")) {
            Some(found) => found.map(|reader| reader as Box<dyn Reader + 'a>),
            None => self.game.read_meta(path).await,
        }
    }

    async fn read_directory<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<PathStream>, AssetReaderError> {
        self.game.read_directory(path).await
    }

    async fn is_directory<'a>(&'a self, path: &'a Path) -> Result<bool, AssetReaderError> {
        self.game.is_directory(path).await
    }
}
