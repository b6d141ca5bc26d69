//! Loading the assets of a prefab or a scene before it is spawned.

use std::any::TypeId;
use std::cell::RefCell;

use bevy_asset::{AssetServer, ReflectHandle, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;
use foldhash::HashSet;
use scenebake::{Error, Pack, Spawnable};
use scenebake_core::assets::{AssetSource, HANDLE_PATH};
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::inspect::each_reflected;

use crate::WorldScenes;
use crate::assets::{InlineKey, WorldAssets};

/// The assets of a prefab or a scene. They stay loaded for as long as this is kept.
#[derive(Clone, Debug, Default)]
pub struct EntryAssets {
    handles: Vec<UntypedHandle>,
}

impl EntryAssets {
    /// Each asset once, the inline ones too.
    pub fn handles(&self) -> &[UntypedHandle] {
        &self.handles
    }

    /// Whether each file has arrived, with all that it depends on.
    pub fn are_loaded(&self, server: &AssetServer) -> bool {
        self.files()
            .all(|file| server.is_loaded_with_dependencies(file))
    }

    /// The files that will never arrive. Bevy logs why.
    pub fn failed<'a>(
        &'a self,
        server: &'a AssetServer,
    ) -> impl Iterator<Item = &'a UntypedHandle> {
        self.files()
            .filter(|file| server.recursive_dependency_load_state(*file).is_failed())
    }

    /// Whether no file is still on its way.
    pub(crate) fn have_settled(&self, server: &AssetServer) -> bool {
        self.files().all(|file| {
            server.is_loaded_with_dependencies(file)
                || server.recursive_dependency_load_state(file).is_failed()
        })
    }

    fn files(&self) -> impl Iterator<Item = &UntypedHandle> {
        self.handles.iter().filter(|handle| handle.path().is_some())
    }
}

/// What an entry names, in its layers and in the prefabs that its components name too.
pub(crate) struct NamedAssets {
    /// Each with the path of its handle's type.
    sources: Vec<(String, AssetSource)>,
    #[cfg(feature = "models")]
    models: crate::models::Files,
}

type Search = Box<dyn FnOnce() -> Result<NamedAssets, Error> + Send>;

impl NamedAssets {
    /// The search for them, which reads all the values and needs no world.
    pub fn search<S: Spawnable>(world: &World, asset: S) -> Result<Search, Error> {
        let stage = world.scenes();
        let first = stage.prefab_ref(asset)?;
        let pack = stage
            .packs()
            .iter()
            .find(|pack| pack.name_of(first).is_some());
        let pack = pack.expect("the entry was found in one").clone();
        Ok(Box::new(move || {
            let entries = reachable_entries(&pack, first.index)?;
            Ok(Self {
                sources: named_assets(&pack, &entries)?,
                #[cfg(feature = "models")]
                models: crate::models::Files::of(&pack, &entries)?,
            })
        }))
    }

    pub fn load(self, world: &mut World) -> Result<EntryAssets, Error> {
        let mut handles = Vec::new();
        #[cfg(feature = "models")]
        handles.extend(self.models.load(world));

        let types = world.get_resource_or_init::<AppTypeRegistry>().clone();
        let assets = WorldAssets(RefCell::new(world));
        for (handle_path, source) in self.sources {
            let asset_type = asset_type(&types.read(), &handle_path)?;
            handles.push(
                assets
                    .handle(asset_type, &source)
                    .map_err(Error::WrongType)?,
            );
        }
        Ok(EntryAssets { handles })
    }
}

fn asset_type(registry: &TypeRegistry, handle_path: &str) -> Result<TypeId, Error> {
    let registered = registry
        .get_with_type_path(handle_path)
        .and_then(|ty| ty.data::<ReflectHandle>());
    // Without a schema file, the compiler knows the game's own asset by its name alone.
    let short_path = handle_path.replacen(HANDLE_PATH, "Handle<", 1);
    let handles = registered.or_else(|| ReflectedType::known_handle(handle_path, &short_path));
    handles
        .map(ReflectHandle::asset_type_id)
        .ok_or_else(|| scenebake::internal::unregistered(handle_path))
}

/// An entry, its layers and the prefabs and data that they name.
fn reachable_entries(pack: &Pack, first: u32) -> Result<Vec<u32>, Error> {
    let mut entries = Vec::new();
    let mut seen = HashSet::default();
    let mut pending = pack.file().with_layers(first);
    while let Some(index) = pending.pop() {
        if !seen.insert(index) {
            continue;
        }
        entries.push(index);
        for prefab in pack.file().entry(index)?.prefabs.iter() {
            // A scene that a component names, as a door does, is not part of this one.
            pending.extend(
                pack.file()
                    .index_of(*prefab)
                    .filter(|&named| !pack.file().listing(named).is_scene()),
            );
        }
    }
    Ok(entries)
}

/// The assets of some entries, each with the path of its handle's type.
fn named_assets(pack: &Pack, entries: &[u32]) -> Result<Vec<(String, AssetSource)>, Error> {
    let mut named = Vec::new();
    let mut seen = HashSet::default();
    for &index in entries {
        each_reflected(pack.file().entry(index)?, &mut |found| {
            if let Some(source @ (AssetSource::Path(_) | AssetSource::Inline { .. })) = found
                .asset()
                .map(|source| source.in_field(found.trail.rsplit('.').next().unwrap_or_default()))
                && !found.needs_arguments()
                && seen.insert((found.path.to_owned(), InlineKey::of(&source)))
            {
                named.push((found.path.to_owned(), source));
            }
        })?;
    }
    Ok(named)
}
