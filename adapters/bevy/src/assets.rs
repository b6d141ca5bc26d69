//! The assets that documents name: files are loaded, and inline ones are made once.

use std::any::TypeId;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use bevy_asset::{Asset, AssetServer, Assets, Handle, ReflectAsset, UntypedAssetId, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, TypeRegistry};
use foldhash::HashMap;
use scenebake::{AssetPath, Error, Value};
use scenebake_core::assets::{AssetLinks, AssetSource, SharedAsset, note_source, split_label};
use scenebake_core::codec::encode;
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::format::Outside;
use scenebake_core::value::Fitter;

use crate::forms::{AssetForm, asset_form};
use crate::saved_assets::content_of;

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
pub(crate) fn bevy_path(text: &str) -> bevy_asset::AssetPath<'static> {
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
    /// Whether the shapes have tangents. Those take a while to work out, so that waits for a material that needs them.
    #[cfg(feature = "shapes")]
    have_tangents: bool,
}

/// Notes that an inline asset has just been given what its document writes.
pub(crate) fn note_written(world: &mut World, handle: &UntypedHandle, source: AssetSource) {
    #[cfg(feature = "shapes")]
    provide_tangents(
        world,
        Some(handle),
        matches!(&source, AssetSource::Inline { value, .. } if has_relief(value)),
    );
    note_source(&shared(handle.clone()), source);
    if let Some((_, content)) = content_of(world, handle) {
        world
            .get_resource_or_init::<InlineAssets>()
            .written
            .insert(handle.id(), content);
    }
}

/// Whether a material, or one that it extends, has a texture that needs tangents.
#[cfg(feature = "shapes")]
fn has_relief(material: &Value) -> bool {
    let textures = [
        "normal_map_texture",
        "clearcoat_normal_texture",
        "anisotropy_texture",
        "depth_map",
    ];
    textures
        .iter()
        .any(|name| matches!(material.field(name), Some(Value::Some(_))))
        || material.field("base").is_some_and(has_relief)
}

/// Gives a new shape its tangents if the others have them, and all shapes if they are needed from now on.
#[cfg(feature = "shapes")]
fn provide_tangents(world: &mut World, new: Option<&UntypedHandle>, are_needed: bool) {
    let mut inline = world.get_resource_or_init::<InlineAssets>();
    let mut lacking = Vec::new();
    if are_needed && !std::mem::replace(&mut inline.have_tangents, true) {
        lacking.extend(inline.made.values().cloned());
    }
    lacking.extend(new.filter(|_| inline.have_tangents).cloned());
    for asset in lacking {
        crate::forms::shapes::add_tangents(world, &asset);
    }
}

/// Lets go of the inline assets that nothing uses.
pub(crate) fn release_unused(world: &mut World) {
    #[cfg(feature = "media")]
    crate::images::forget_unloaded(world);
    if let Some(mut inline) = world.get_resource_mut::<InlineAssets>() {
        let is_used = |handle: &UntypedHandle| matches!(handle, UntypedHandle::Strong(shared) if Arc::strong_count(shared) > 1);
        let InlineAssets { made, written, .. } = &mut *inline;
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

/// Stores an asset in place of another, or else as a new one.
type Store = Box<dyn FnOnce(&mut World, Option<&UntypedHandle>) -> UntypedHandle + Send + Sync>;

/// The content of an inline asset, on its way into its `Assets`.
pub(crate) struct Content {
    /// That of the assets which it can replace.
    asset_type: Option<TypeId>,
    store: Store,
}

impl Content {
    pub fn of<A: Asset>(asset: A) -> Self {
        let store: Store = Box::new(|world, old| {
            let mut assets = world.resource_mut::<Assets<A>>();
            let handle = old
                .cloned()
                .unwrap_or_else(|| assets.reserve_handle().untyped());
            assets
                .insert(handle.id().typed(), asset)
                .expect("a strong handle keeps its place among the assets");
            handle
        });
        Self {
            asset_type: Some(TypeId::of::<A>()),
            store,
        }
    }

    fn reflected(asset: Box<dyn Reflect>, assets: ReflectAsset) -> Self {
        let asset_type = Some(asset.reflect_type_info().type_id());
        let store: Store = Box::new(move |world, old| {
            let handle = old
                .cloned()
                .unwrap_or_else(|| assets.add(world, asset.as_partial_reflect()));
            if old.is_some() {
                assets
                    .insert(world, &handle, asset.as_partial_reflect())
                    .expect("a strong handle keeps its place among the assets");
            }
            // Bevy has stored a copy by reflection, which lacks what that cannot see.
            let stored = assets.get_mut(world, &handle).expect("it was just stored");
            stored.set(asset).expect("it was made from this value");
            handle
        });
        Self { asset_type, store }
    }

    /// One that comes from a file, and so replaces none.
    #[cfg(feature = "media")]
    pub fn loaded(load: impl FnOnce(&mut World) -> UntypedHandle + Send + Sync + 'static) -> Self {
        Self {
            asset_type: None,
            store: Box::new(|world, _| load(world)),
        }
    }

    pub fn add(self, world: &mut World) -> UntypedHandle {
        (self.store)(world, None)
    }

    pub fn can_replace(&self, handle: &UntypedHandle) -> bool {
        self.asset_type == Some(handle.type_id()) && handle.path().is_none()
    }

    /// Fails if the handle is to another type of asset.
    pub fn replace(self, world: &mut World, handle: &UntypedHandle) -> Result<(), String> {
        if !self.can_replace(handle) {
            return Err("it has become another type of asset".to_owned());
        }
        (self.store)(world, Some(handle));
        Ok(())
    }
}

/// How a value that a document writes becomes an asset.
pub(crate) enum Maker {
    Form(&'static AssetForm),
    /// It is one.
    Reflected(ReflectAsset),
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
        let world = &mut **self.0.borrow_mut();
        #[cfg(feature = "media")]
        if asset_type == TypeId::of::<bevy_image::Image>()
            && let Some(image) = crate::images::plain_again(world, path)
        {
            return Ok(image.untyped());
        }
        // A model's material may have a normal map.
        #[cfg(feature = "shapes")]
        provide_tangents(world, None, path.ends_with("/std"));
        load_file(world.get_resource(), asset_type, path)
    }

    pub fn content(&self, type_path: &str, data: &Value) -> Result<Content, String> {
        let (ty, maker) =
            find_inline_type(&self.0.borrow(), type_path).map_err(|error| error.to_string())?;
        let value = ty.build(data, self).map_err(|error| error.to_string())?;
        match maker {
            Maker::Reflected(assets) => Ok(Content::reflected(value, assets)),
            // Bevy asserts what it needs of a shape, such as three sides for a polygon.
            Maker::Form(form) => catch_unwind(AssertUnwindSafe(|| (form.make)(value)))
                .map_err(|_| format!("no asset can be made of this `{type_path}`")),
        }
    }
}

impl AssetLinks for WorldAssets<'_> {
    fn asset(&self, asset_type: TypeId, source: &AssetSource) -> Result<SharedAsset, String> {
        self.handle(asset_type, source).map(shared)
    }
}

/// Loads files for values that are decoded while the world is shared.
pub(crate) struct FileLoader(pub Option<AssetServer>);

impl AssetLinks for FileLoader {
    fn asset(&self, asset_type: TypeId, source: &AssetSource) -> Result<SharedAsset, String> {
        match source {
            AssetSource::Path(path) => load_file(self.0.as_ref(), asset_type, path).map(shared),
            _ => Err("this asset needs settings; write it as `Image(path: …)`".to_owned()),
        }
    }
}

fn load_file(
    server: Option<&AssetServer>,
    asset_type: TypeId,
    path: &str,
) -> Result<UntypedHandle, String> {
    let Some(server) = server else {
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
) -> Result<(&'static ReflectedType, Maker), Error> {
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
) -> Result<(&'static ReflectedType, Maker), Error> {
    let found = if let Some(form) = asset_form(type_path) {
        (form.is_set_up)(world).then(|| ((form.source)(), Maker::Form(form)))
    } else {
        let registration = registry
            .get_with_type_path(type_path)
            .ok_or_else(|| scenebake::internal::unregistered(type_path))?;
        let is_set_up = |assets: &&ReflectAsset| {
            let resource = world
                .components()
                .get_valid_id(assets.assets_resource_type_id());
            resource.is_some_and(|resource| world.contains_resource_by_id(resource))
        };
        let maker = registration
            .data::<ReflectAsset>()
            .filter(is_set_up)
            .cloned()
            .map(Maker::Reflected);
        ReflectedType::in_registry(registry, registration.type_id()).zip(maker)
    };
    let advice = "this world has no reflected `Assets` to put it in; add the asset's plugin, or call `init_asset` and \
        `register_asset_reflect`; a shape takes the feature `shapes` of `scenebake-bevy`";
    found.ok_or_else(|| Error::type_mismatch(type_path.to_owned(), advice.to_owned()))
}
