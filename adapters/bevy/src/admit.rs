//! Checks, when a pack is added, that the game has all that it uses of reflected types. Bevy's
//! Cargo features add and remove fields, so what the pack does not state may differ.

use bevy_asset::AssetServer;
use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;
use scenebake::{Error, Pack, TypeIndex, Value};
use scenebake_core::assets::{AssetSource, HANDLE_PATH};
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::inspect::{Use, each_reflected};
use scenebake_core::schema::{Body, Fields, Schema, Type, difference};

use crate::assets::inline_type;
use crate::forms::asset_form;

pub(crate) fn admit_pack(world: &World, pack: &Pack) -> Result<(), Error> {
    let schema = pack.file().schema();
    if !schema.has_reflected() {
        return Ok(());
    }
    let types = world
        .get_resource::<AppTypeRegistry>()
        .cloned()
        .unwrap_or_default();
    let registry = types.read();
    // Reading every entry takes time, so it is done only if something may be amiss.
    if !may_misfit(world, &registry, schema) {
        return Ok(());
    }

    for index in 0..pack.entries().len() as u32 {
        let entry = pack.file().entry(index)?;
        let mut outcome = Ok(());
        each_reflected(entry, &mut |found| {
            if outcome.is_ok() {
                outcome = check(world, &registry, schema, &found, &entry.name);
            }
        })?;
        outcome?;
    }
    Ok(())
}

fn game_type(registry: &TypeRegistry, path: &str) -> Option<&'static ReflectedType> {
    let registered = registry.get_with_type_path(path);
    let found = registered.and_then(|ty| ReflectedType::in_registry(registry, ty.type_id()));
    found
        .or_else(|| asset_form(path).map(|form| (form.source)()))
        .or_else(|| ReflectedType::known_holding(path))
}

fn may_misfit(world: &World, registry: &TypeRegistry, schema: &Schema) -> bool {
    for ty in (0..schema.types.len() as u32).map(TypeIndex) {
        let Some(path) = schema.reflected_path(ty) else {
            continue;
        };
        if let Some(asset) = path
            .strip_prefix(HANDLE_PATH)
            .and_then(|rest| rest.strip_suffix('>'))
        {
            let may_be_inline = schema.find_reflected(asset).is_some() || asset.ends_with("::Mesh");
            if !world.contains_resource::<AssetServer>()
                || (may_be_inline && inline_type(world, registry, asset).is_err())
            {
                return true;
            }
        }
        if asset_form(path).is_some_and(|form| !(form.is_set_up)(world)) {
            return true;
        }
        let game = game_type(registry, path).and_then(|game| game.part(path));
        if game.is_none_or(|(game, current)| difference(schema, ty, game, current).is_some()) {
            return true;
        }
    }
    false
}

fn check(
    world: &World,
    registry: &TypeRegistry,
    pack: &Schema,
    found: &Use<'_>,
    entry: &str,
) -> Result<(), Error> {
    let refuse = |problem: String| {
        let problem = format!("`{entry}` has it in `{}`, but {problem}", found.trail);
        Err(Error::type_mismatch(found.path.to_owned(), problem))
    };
    match found.asset() {
        Some(AssetSource::Inline { type_path, .. }) => {
            return inline_type(world, registry, &type_path).map(drop);
        }
        Some(AssetSource::Path(_)) if !world.contains_resource::<AssetServer>() => {
            return refuse("the game has no `AssetServer`; add `AssetPlugin`".to_owned());
        }
        _ => {}
    }

    // If the game lacks the type, then it lacks the field or the component too, which says more.
    let Some((game, ty)) = game_type(registry, found.path).and_then(|game| game.part(found.path))
    else {
        return Ok(());
    };
    let Type::Named(current) = &game[ty] else {
        return Ok(());
    };
    let Some(lacking) = lacking(
        pack,
        &found.definition.body,
        game,
        &current.body,
        found.value,
    ) else {
        return Ok(());
    };
    let home = found.path.split("::").next().unwrap_or(found.path);
    refuse(format!(
        "the game's type has no {lacking}; turn on the Cargo feature of `{home}` that adds it{}, \
         or export the game's schema again",
        feature_for(&lacking).map_or(String::new(), |feature| format!(" (Bevy's `{feature}`)"))
    ))
}

/// What a value states that the game's type does not have.
fn lacking(
    pack: &Schema,
    packed: &Body,
    game: &Schema,
    current: &Body,
    value: &Value,
) -> Option<String> {
    let (packed, current, value) = match (packed, current, value) {
        (Body::Struct(packed), Body::Struct(current), _) => (packed, current, value),
        (Body::Enum(packed), Body::Enum(current), Value::Variant(name, content)) => {
            let Some(current) = current.iter().find(|variant| variant.names.name == *name) else {
                return Some(format!("variant `{name}`"));
            };
            let packed = packed.iter().find(|variant| variant.names.name == *name)?;
            (&packed.fields, &current.fields, &**content)
        }
        // It is omitted, or an argument.
        (Body::Enum(_), Body::Enum(_), _) => return None,
        _ => return Some("such form".to_owned()),
    };
    for field in &packed.list {
        let name = &field.names.name;
        let ty = pack.spell(field.ty);
        let is_same = |other: &scenebake_core::schema::Field| {
            other.names.name == *name && game.spell(other.ty) == ty
        };
        if is_stated(packed, name, value) && !current.list.iter().any(is_same) {
            return Some(format!("field `{name}: {ty}`"));
        }
    }
    None
}

fn is_stated(fields: &Fields, name: &str, value: &Value) -> bool {
    match value {
        Value::Struct(stated) if fields.newtype().is_some() => !stated.is_empty(),
        Value::Struct(_) => value.field(name).is_some(),
        _ => true,
    }
}

/// The feature of Bevy that adds a field to `StandardMaterial`.
fn feature_for(field: &str) -> Option<&'static str> {
    let features = [
        ("transmission", "pbr_transmission_textures"),
        ("thickness", "pbr_transmission_textures"),
        ("clearcoat", "pbr_multi_layer_material_textures"),
        ("anisotropy", "pbr_anisotropy_texture"),
        ("specular", "pbr_specular_textures"),
    ];
    let found = features.into_iter().find(|(word, _)| field.contains(word));
    found.map(|(_, feature)| feature)
}
