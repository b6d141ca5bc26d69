//! The assets that documents name: files are loaded, and inline ones are made once.

use std::any::TypeId;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use bevy_asset::{Asset, AssetServer, Handle, ReflectAsset, UntypedAssetId, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, TypeRegistry};
use foldhash::HashMap;
use scenebake::{AssetPath, Error, Value};
use scenebake_core::assets::{AssetLinks, AssetSource, SharedAsset, note_inline, split_label};
use scenebake_core::codec::encode;
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::format::Outside;
use scenebake_core::value::Fitter;

use crate::saved_assets::content_of;
use crate::shapes;

/// Loads the file that an [`AssetPath`] names. scenebake's asset root must be Bevy's.
pub trait LoadAsset {
    /// As in `sprite.image.load(&asset_server)`.
    fn load<A: Asset>(&self, server: &AssetServer) -> Handle<A>;
}

impl LoadAsset for AssetPath {
    fn load<A: Asset>(&self, server: &AssetServer) -> Handle<A> {
        server.load(bevy_path(self.as_str()))
    }
}

/// Bevy's own parser would take any `#` in a file's name for the start of a label.
fn bevy_path(text: &str) -> bevy_asset::AssetPath<'static> {
    let (source, rest) = match text.split_once("://") {
        Some((source, rest)) => (Some(source), rest),
        None => (None, text),
    };
    let (file, label) = split_label(rest);
    let mut path = bevy_asset::AssetPath::from(PathBuf::from(file));
    if let Some(label) = label {
        path = path.with_label(label.to_owned());
    }
    match source {
        Some(source) => path.with_source(source.to_owned()),
        None => path,
    }
}

/// An inline asset as it is written, in bytes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InlineKey(Vec<u8>);

impl InlineKey {
    pub fn of(source: &AssetSource) -> Self {
        Self(encode(&source.to_value()))
    }
}

/// The inline assets that have been made. They outlive their objects, so that a prefab which is
/// spawned again and again does not make its mesh each time.
#[derive(Resource, Default)]
pub(crate) struct InlineAssets {
    pub made: HashMap<InlineKey, UntypedHandle>,
    /// What each had in it when it was made, if a save can hold that.
    pub written: HashMap<UntypedAssetId, Value>,
}

/// Notes that an inline asset has just been given what its document writes.
pub(crate) fn note_written(world: &mut World, handle: &UntypedHandle, source: AssetSource) {
    note_inline(&shared(handle.clone()), source);
    if let Some((_, content)) = content_of(world, handle) {
        world
            .get_resource_or_init::<InlineAssets>()
            .written
            .insert(handle.id(), content);
    }
}

/// Lets go of the inline assets that nothing uses.
pub(crate) fn release_unused(world: &mut World) {
    if let Some(mut inline) = world.get_resource_mut::<InlineAssets>() {
        let is_used = |handle: &UntypedHandle| matches!(handle, UntypedHandle::Strong(shared) if Arc::strong_count(shared) > 1);
        let InlineAssets { made, written } = &mut *inline;
        for (_, unused) in made.extract_if(|_, handle| !is_used(handle)) {
            written.remove(&unused.id());
        }
    }
}

pub(crate) fn shared(handle: UntypedHandle) -> SharedAsset {
    match handle {
        UntypedHandle::Strong(shared) => shared,
        UntypedHandle::Uuid { .. } => unreachable!("a loaded or added asset has a strong handle"),
    }
}

/// A world, lent to the values that are being decoded. An inline asset may name further assets.
pub(crate) struct WorldAssets<'w>(pub RefCell<&'w mut World>);

/// The content of an inline asset, and the way into its `Assets`.
pub(crate) struct Content {
    pub value: Box<dyn Reflect>,
    assets: ReflectAsset,
}

impl Content {
    pub fn add(self, world: &mut World) -> UntypedHandle {
        let handle = self.assets.add(world, self.value.as_partial_reflect());
        self.move_in(world, &handle);
        handle
    }

    /// Fails if the handle is to another type of asset.
    pub fn replace(self, world: &mut World, handle: &UntypedHandle) -> Result<(), String> {
        if self.value.reflect_type_info().type_id() != handle.type_id() {
            return Err("it has become another type of asset".to_owned());
        }
        let inserted = self
            .assets
            .insert(world, handle, self.value.as_partial_reflect());
        inserted.expect("a strong handle keeps its place among the assets");
        self.move_in(world, handle);
        Ok(())
    }

    /// Bevy has stored a copy by reflection, which lacks what that cannot see, such as a mesh's vertices.
    fn move_in(self, world: &mut World, handle: &UntypedHandle) {
        let stored = self
            .assets
            .get_mut(world, handle)
            .expect("it was just stored");
        stored.set(self.value).expect("it was made from this value");
    }
}

impl WorldAssets<'_> {
    pub fn handle(
        &self,
        asset_type: TypeId,
        source: &AssetSource,
    ) -> Result<UntypedHandle, String> {
        match source {
            AssetSource::Path(path) => self.load(asset_type, path),
            _ => self.inline(source),
        }
    }

    pub fn inline(&self, source: &AssetSource) -> Result<UntypedHandle, String> {
        let AssetSource::Inline { type_path, value } = source else {
            return Err("the asset is not one to load or to make".to_owned());
        };
        let key = InlineKey::of(source);
        if let Some(made) = self.made(&key) {
            return Ok(made);
        }
        let content = self.content(type_path, value)?;
        let world = &mut **self.0.borrow_mut();
        let handle = content.add(world);
        note_written(world, &handle, source.clone());
        world
            .get_resource_or_init::<InlineAssets>()
            .made
            .insert(key, handle.clone());
        Ok(handle)
    }

    pub fn made(&self, key: &InlineKey) -> Option<UntypedHandle> {
        let world = self.0.borrow();
        world.get_resource::<InlineAssets>()?.made.get(key).cloned()
    }

    fn load(&self, asset_type: TypeId, path: &str) -> Result<UntypedHandle, String> {
        let world = self.0.borrow();
        let Some(server) = world.get_resource::<AssetServer>() else {
            return Err(format!("loading `{path}` takes Bevy's `AssetPlugin`"));
        };
        // Bevy panics for a type of asset that was not set up, and has no way to ask beforehand.
        let load = || {
            server
                .load_builder()
                .load_erased(asset_type, bevy_path(path))
        };
        let handle = catch_unwind(AssertUnwindSafe(load)).map_err(|_| {
            format!("the type of `{path}` is not set up; add its plugin, or call `init_asset`")
        })?;
        match handle {
            UntypedHandle::Strong(_) => Ok(handle),
            UntypedHandle::Uuid { .. } => Err(format!("Bevy refuses to load `{path}`")),
        }
    }

    pub fn content(&self, type_path: &str, data: &Value) -> Result<Content, String> {
        let (ty, assets) =
            find_inline_type(&self.0.borrow(), type_path).map_err(|error| error.to_string())?;
        let value = ty.build(data, self).map_err(|error| error.to_string())?;
        Ok(Content {
            value: shapes::to_asset(value)?,
            assets,
        })
    }
}

impl AssetLinks for WorldAssets<'_> {
    fn asset(&self, asset_type: TypeId, source: &AssetSource) -> Result<SharedAsset, String> {
        self.handle(asset_type, source).map(shared)
    }
}

/// Fails if an inline asset no longer fits its type, as one from an old save may not.
pub(crate) fn check(world: &World, source: &AssetSource) -> Result<(), Error> {
    let AssetSource::Inline { type_path, value } = source else {
        return Ok(());
    };
    let (ty, _) = find_inline_type(world, type_path)?;
    let (schema, ty) = ty
        .part(type_path)
        .ok_or_else(|| scenebake::internal::unregistered(type_path))?;
    Outside::pass(
        |writer| Fitter::write_whole(schema, ty, value, writer),
        |_| Ok(()),
    )
}

fn find_inline_type(
    world: &World,
    type_path: &str,
) -> Result<(&'static ReflectedType, ReflectAsset), Error> {
    let types = world
        .get_resource::<AppTypeRegistry>()
        .cloned()
        .unwrap_or_default();
    inline_type(world, &types.read(), type_path)
}

/// The type that an inline asset is written as, and the assets that it goes into.
pub(crate) fn inline_type(
    world: &World,
    registry: &TypeRegistry,
    type_path: &str,
) -> Result<(&'static ReflectedType, ReflectAsset), Error> {
    let unregistered = || scenebake::internal::unregistered(type_path);

    let (ty, asset_type) = match shapes::find(type_path) {
        Some(shape) => shape,
        None => {
            let id = registry
                .get_with_type_path(type_path)
                .ok_or_else(unregistered)?
                .type_id();
            (
                ReflectedType::in_registry(registry, id).ok_or_else(unregistered)?,
                id,
            )
        }
    };

    let is_set_up = |assets: &&ReflectAsset| {
        let resource = world
            .components()
            .get_valid_id(assets.assets_resource_type_id());
        resource.is_some_and(|resource| world.contains_resource_by_id(resource))
    };
    match registry.get_type_data::<ReflectAsset>(asset_type).filter(is_set_up) {
        Some(assets) => Ok((ty, assets.clone())),
        None => Err(Error::type_mismatch(
            type_path.to_owned(),
            "this world has no reflected `Assets` to put it in; add the asset's plugin, or call \
             `init_asset` and `register_asset_reflect`; a shape takes the feature `shapes` of `scenebake-bevy`"
                .to_owned(),
        )),
    }
}
