//! Baking documents on the spot, and comparing values by reflection.

use std::path::Path;

use bevy::asset::{ReflectAsset, ReflectHandle, UntypedHandle};
use bevy::prelude::*;
use bevy::reflect::{ReflectRef, TypeRegistry};
use scenebake::Pack;
use scenebake_bevy::{ScenebakePlugin, WorldScenes};
use scenebake_compiler::{Baked, Config, Error};
use scenebake_reflection::{headless, start};

/// Bakes documents beside this package's textures and models, with its components.
pub fn try_bake(documents: &[(&str, &str)]) -> Result<Baked, Error> {
    try_bake_with(documents, |config| config)
}

pub fn try_bake_with(
    documents: &[(&str, &str)],
    change: impl FnOnce(Config) -> Config,
) -> Result<Baked, Error> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = tempfile::tempdir().unwrap();
    for file in [
        "textures/wood.png",
        "textures/coin.png",
        "models/triangle.gltf",
    ] {
        let copy = folder.path().join(file);
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(package.join("assets").join(file), copy).unwrap();
    }
    std::fs::write(folder.path().join("any.asset"), "").unwrap();
    for file in ["sounds/pickup.ogg", "models/knight.glb", "models/lever.glb"] {
        let copy = folder.path().join(file);
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(crate::models::of_the_sample(file), copy).unwrap();
    }
    for (name, text) in documents {
        let kind = if text.starts_with("Scene") {
            "scene"
        } else {
            "prefab"
        };
        let file = if name.contains('.') {
            name.to_string()
        } else {
            format!("{name}.{kind}.ron")
        };
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    change(Config::for_package(package).unwrap().assets(folder.path())).bake()
}

pub fn bake(documents: &[(&str, &str)]) -> Pack {
    let baked = try_bake(documents).unwrap_or_else(|error| panic!("{error}"));
    Pack::from_bytes(baked.pack).unwrap()
}

/// A started app with a pack.
pub fn app_with(pack: &Pack) -> App {
    let mut app = headless("assets");
    app.add_plugins(ScenebakePlugin::default());
    start(&mut app);
    app.world_mut().scenes_mut().add_pack(pack).unwrap();
    app
}

/// An app in which a scene with these objects is loaded.
pub fn playing(objects: &str) -> (App, Pack) {
    let pack = scene_of(objects);
    let mut app = app_with(&pack);
    app.world_mut().scenes_mut().spawn("main").unwrap();
    (app, pack)
}

pub fn scene_of(objects: &str) -> Pack {
    bake(&[("main", &format!("Scene(objects: [{objects}])"))])
}

/// The object at a path from the top.
pub fn at(app: &App, path: &str) -> Entity {
    let stage = app.world().scenes();
    let mut candidates = stage.roots();
    let mut found = None;
    for name in path.split('/') {
        let object = candidates
            .into_iter()
            .find(|&object| stage.name(object) == Some(name))
            .expect(path);
        candidates = stage.children(object);
        found = Some(object);
    }
    found.unwrap().into()
}

pub fn get<'a, C: Component>(app: &'a App, path: &str) -> &'a C {
    app.world().get(at(app, path)).expect(path)
}

pub fn get_mut<'a, C: Component<Mutability = bevy::ecs::component::Mutable>>(
    app: &'a mut App,
    path: &str,
) -> Mut<'a, C> {
    let entity = at(app, path);
    app.world_mut().get_mut(entity).expect(path)
}

/// A value as text, in which an asset is its path or its content, an entity is its name, and a float
/// has four decimals.
pub fn show(world: &World, value: &dyn PartialReflect) -> String {
    let registry = world.resource::<AppTypeRegistry>().read();
    show_with(world, &registry, value)
}

fn show_with(world: &World, registry: &TypeRegistry, value: &dyn PartialReflect) -> String {
    if let Some(number) = value.try_downcast_ref::<f32>() {
        return format!("{:.4}", (number * 1e4).round() / 1e4 + 0.0);
    }
    if let Some(&entity) = value.try_downcast_ref::<Entity>() {
        return format!("{:?}", world.get::<Name>(entity).map(Name::as_str));
    }
    if let Some(whole) = value.try_as_reflect()
        && let Some(handles) =
            registry.get_type_data::<ReflectHandle>(whole.reflect_type_info().type_id())
    {
        return show_asset(
            world,
            registry,
            &handles.downcast_handle_untyped(whole.as_any()).unwrap(),
        );
    }

    let show = |part| show_with(world, registry, part);
    let mut parts: Vec<_> = match value.reflect_ref() {
        ReflectRef::Struct(fields) => (0..fields.field_len())
            .map(|index| show(fields.field_at(index).unwrap()))
            .collect(),
        ReflectRef::TupleStruct(fields) => fields.iter_fields().map(show).collect(),
        ReflectRef::Tuple(fields) => fields.iter_fields().map(show).collect(),
        ReflectRef::List(items) => items.iter().map(show).collect(),
        ReflectRef::Array(items) => items.iter().map(show).collect(),
        ReflectRef::Set(items) => items.iter().map(show).collect(),
        ReflectRef::Map(map) => map
            .iter()
            .map(|(key, item)| show(key) + ": " + &show(item))
            .collect(),
        ReflectRef::Enum(fields) => {
            let parts: Vec<_> = fields
                .iter_fields()
                .map(|field| show(field.value()))
                .collect();
            return format!("{}({})", fields.variant_name(), parts.join(", "));
        }
        _ => return format!("{value:?}"),
    };
    if matches!(value.reflect_ref(), ReflectRef::Map(_) | ReflectRef::Set(_)) {
        parts.sort();
    }
    format!("({})", parts.join(", "))
}

fn show_asset(world: &World, registry: &TypeRegistry, handle: &UntypedHandle) -> String {
    if let Some(path) = handle.path() {
        return path.to_string();
    }
    if let UntypedHandle::Uuid { uuid, .. } = handle {
        return uuid.to_string();
    }
    let assets = registry
        .get_type_data::<ReflectAsset>(handle.type_id())
        .unwrap();
    let asset = assets.get(world, handle).unwrap();
    match asset.downcast_ref::<Mesh>() {
        Some(mesh) => format!(
            "{:?}",
            mesh.attribute(Mesh::ATTRIBUTE_POSITION)
                .unwrap()
                .as_float3()
        ),
        None => show_with(world, registry, asset.as_partial_reflect()),
    }
}

/// Each reflected component of an entity, by name.
pub fn components_of(world: &World, entity: Entity) -> Vec<(&'static str, String)> {
    let registry = world.resource::<AppTypeRegistry>().read();
    let mut all = Vec::new();
    for (ty, component) in registry.iter_with_data::<ReflectComponent>() {
        if let Some(value) = component.reflect(world.entity(entity)) {
            let name = ty.type_info().type_path_table().short_path();
            all.push((
                name,
                show_with(world, &registry, value.as_partial_reflect()),
            ));
        }
    }
    all.sort();
    all
}
