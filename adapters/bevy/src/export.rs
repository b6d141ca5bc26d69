//! Exporting the game's reflected types, and noticing that the exported file is stale.

use std::path::{Path, PathBuf};

use bevy_asset::ReflectAsset;
use bevy_ecs::prelude::*;
use bevy_ecs::reflect::ReflectResource;
use bevy_ecs::relationship::RelationshipAccessor;
use bevy_reflect::{ReflectKind, TypeRegistry};
use scenebake::host::Registration;
use scenebake::internal::{describe_derived, write_schema};
use scenebake::{Error, SchemaBuilder};
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::schema::file_text;

use crate::forms::{ADDED, Forms, SHIPPED, register_types};
use crate::host::DERIVED;
use crate::reflected::Reflection;
use crate::relationships;

/// Writes the game's derived types, and the reflected ones that are not
/// Bevy's own, to the file that the compiler reads: `scenebake.schema.ron` beside `Cargo.toml`.
/// An unchanged file is left alone. Commit it.
///
/// Call it when all plugins have been added. With [`ScenebakePlugin`](crate::ScenebakePlugin),
/// `SCENEBAKE_EXPORT=1 cargo run` does the same.
pub fn export_schema(world: &World, path: impl AsRef<Path>) -> Result<(), Error> {
    write_schema(path.as_ref(), &schema_text(world))
}

/// What [`export_schema`] writes, for a test that the committed file is current.
pub fn schema_text(world: &World) -> String {
    let mut builder = SchemaBuilder::default();
    let mut components = describe_derived(&mut builder);
    components.extend(describe(world, &mut builder, &|path| !is_bevys_own(path)));
    ADDED.describe(&mut builder);
    if let Some(types) = world.get_resource::<AppTypeRegistry>() {
        ADDED.describe_converted(&types.read(), &mut builder);
        describe_data_types(&types.read(), &mut builder);
    }
    file_text(&builder, &components)
}

/// Adds the structs and enums that are neither Bevy's nor generic, as any of them may be the type of data.
fn describe_data_types(registry: &TypeRegistry, builder: &mut SchemaBuilder) {
    for ty in registry.iter() {
        let path = ty.type_info().type_path();
        let has_fields = matches!(
            ty.type_info().kind(),
            ReflectKind::Struct | ReflectKind::TupleStruct | ReflectKind::Enum
        );
        if has_fields
            && !is_bevys_own(path)
            && !path.contains('<')
            && !ty.contains::<ReflectComponent>()
            && let Some(reflected) = ReflectedType::in_registry(registry, ty.type_id())
        {
            reflected.describe(builder);
        }
    }
}

/// The schema of Bevy's own types, which ships with the compiler. Their constants and shorthands need crates that
/// the adapter does without, so the caller has those.
#[doc(hidden)]
pub fn bevy_schema_text(world: &World, shorthands: &Forms) -> String {
    let mut builder = SchemaBuilder::default();
    let components = describe(world, &mut builder, &is_bevys_own);
    SHIPPED.describe(&mut builder);
    shorthands.describe(&mut builder);
    for ty in scenebake_core::engines::bevy::field_types() {
        ty.describe(&mut builder);
    }
    file_text(&builder, &components)
}

/// Adds the reflected components and assets whose paths are wanted, and returns the components.
fn describe(
    world: &World,
    builder: &mut SchemaBuilder,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Vec<scenebake::TypeIndex> {
    let types = world
        .get_resource::<AppTypeRegistry>()
        .cloned()
        .unwrap_or_default();
    register_types(&mut types.write());
    let registry = types.read();
    // Only a world can tell a relationship's side, and the game's is not to be changed.
    let mut probe = World::new();
    let mut components = Vec::new();
    for ty in registry.iter() {
        if !is_wanted(ty.type_info().type_path()) || DERIVED.contains(ty.type_id()) {
            continue;
        }
        if let Some(component) = Registration::of_reflected(&registry, ty) {
            let index = component.describe(builder);
            if ty.contains::<ReflectResource>() {
                builder.traits.entry(index).or_default().is_resource = true;
                continue;
            }
            let reflected = component.reflected().expect("it was found by reflection");
            components.push((
                index,
                reflected.component.register_component(&mut probe),
                component,
            ));
        }
        if ty.contains::<ReflectAsset>()
            && let Some(asset) = ReflectedType::in_registry(&registry, ty.type_id())
        {
            let index = asset.describe(builder);
            builder.traits.entry(index).or_default().is_asset = true;
        }
    }
    // The side is known once both are registered.
    let node = registry
        .get_with_type_path("bevy_ui::ui_node::Node")
        .and_then(|ty| ty.data::<ReflectComponent>());
    let node = node.map(|node| node.register_component(&mut probe));
    for &(index, id, component) in &components {
        let is_exclusive = relationships::is_exclusive(&mut probe, id, component);
        let info = probe.components().get_info(id).expect("it is registered");
        let traits = builder.traits.entry(index).or_default();
        traits.is_computed = matches!(
            info.relationship_accessor(),
            Some(RelationshipAccessor::RelationshipTarget { .. })
        );
        traits.is_exclusive = is_exclusive;
        traits.is_ui = info
            .required_components()
            .iter_ids()
            .chain([id])
            .any(|id| Some(id) == node);
    }
    components.into_iter().map(|(index, ..)| index).collect()
}

/// The crates whose types are in the schema that ships with the compiler.
const BEVYS_CRATES: &str = "alloc core std glam smallvec bevy_a11y bevy_animation bevy_anti_alias \
    bevy_app bevy_asset bevy_audio bevy_camera bevy_color bevy_core_pipeline bevy_ecs bevy_gizmos \
    bevy_gizmos_render bevy_gltf bevy_image bevy_input bevy_input_focus bevy_light bevy_material \
    bevy_math bevy_mesh bevy_pbr bevy_picking bevy_platform bevy_post_process bevy_render \
    bevy_scene bevy_shape bevy_sprite bevy_sprite_render bevy_state bevy_text bevy_time \
    bevy_transform bevy_ui bevy_ui_render bevy_ui_widgets bevy_window bevy_winit \
    bevy_world_serialization scenebake_bevy";

/// Whether a type and all its arguments are from those crates.
fn is_bevys_own(type_path: &str) -> bool {
    let paths = type_path.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':'));
    let mut homes = paths.filter_map(|path| path.split_once("::"));
    homes.all(|(home, _)| BEVYS_CRATES.split(' ').any(|known| known == home))
}

/// Under `cargo run`, exports the schema and ends the process if asked to, or else warns if the file is stale. The build
/// script says where the file is.
pub(crate) fn export_or_compare(world: &World) {
    let Some(path) = std::env::var_os("SCENEBAKE_SCHEMA").map(PathBuf::from) else {
        return;
    };
    if std::env::var_os("SCENEBAKE_EXPORT").is_some_and(|value| !value.is_empty() && value != "0") {
        // The pack of such a build is empty, so none of the game's systems may run.
        if let Err(error) = export_schema(world, &path) {
            eprintln!("scenebake: {error}");
            std::process::exit(1);
        }
        eprintln!("scenebake: exported {}", path.display());
        std::process::exit(0);
    } else if let Ok(file) = std::fs::read_to_string(&path)
        && !file.lines().eq(schema_text(world).lines())
    {
        log::warn!(
            "scenebake: {} is stale; run the game with SCENEBAKE_EXPORT=1",
            path.display()
        );
    }
}
