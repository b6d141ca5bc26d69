//! The assets that saves hold: those that the game has made, and the inline ones that it has changed.

use std::cell::RefCell;

use bevy_asset::{ReflectAsset, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_ecs::storage::SparseSetIndex;
use foldhash::HashSet;
use scenebake::host::{AssetSource, SavedAsset, SharedAsset};
use scenebake::{Guid, Value};
use scenebake_core::assets::{made_asset, note_owner, note_remade, owner_of, source_of};
use scenebake_core::codec::differ;
use scenebake_core::engines::bevy::ReflectedType;

use crate::assets::{InlineAssets, InlineKey, WorldAssets, shared};

/// These crates' assets keep their data where reflection does not even say that there is some.
const OPAQUE_CRATES: [&str; 2] = ["bevy_animation", "bevy_mesh"];

/// An asset's type and its fields, if reflection can see them.
pub(crate) fn content_of(world: &World, handle: &UntypedHandle) -> Option<(&'static str, Value)> {
    let registry = world.get_resource::<AppTypeRegistry>()?.read();
    let assets = registry.get_type_data::<ReflectAsset>(handle.type_id())?;
    let ty = ReflectedType::in_registry(&registry, handle.type_id())?;
    let krate = ty.info().type_path_table().crate_name();
    if krate.is_some_and(|name| OPAQUE_CRATES.contains(&name)) || !ty.opaque_parts().is_empty() {
        return None;
    }
    let content = ty
        .show(assets.get(world, handle)?.as_partial_reflect())
        .ok()?;
    Some((ty.info().type_path(), content))
}

fn handle_of(asset: SharedAsset) -> Option<UntypedHandle> {
    asset.downcast().ok().map(UntypedHandle::Strong)
}

/// The inline assets that are not as their documents write them, each with what those write.
fn changed_inline(world: &World) -> Vec<(UntypedHandle, Value)> {
    let Some(inline) = world.get_resource::<InlineAssets>() else {
        return Vec::new();
    };
    let mut changed = Vec::new();
    for (key, handle) in &inline.made {
        if let Some(written) = inline.written.get(&handle.id())
            && let Some((_, content)) = content_of(world, handle)
            && differ(written, &content)
        {
            changed.push((key, handle.clone(), written.clone()));
        }
    }
    changed.sort_by_key(|&(key, ..)| key);
    changed
        .into_iter()
        .map(|(_, handle, written)| (handle, written))
        .collect()
}

struct Collector<'w> {
    world: &'w World,
    seen: HashSet<Guid>,
    all: Vec<SavedAsset>,
}

impl Collector<'_> {
    fn add_made(&mut self, token: Guid) {
        if self.seen.insert(token)
            && let Some(asset) = made_asset(token)
        {
            note_owner(&asset, self.world.id().sparse_set_index());
            if let Some(handle) = handle_of(asset) {
                self.add(&AssetSource::Made(token), &handle);
            }
        }
    }

    fn add(&mut self, source: &AssetSource, handle: &UntypedHandle) {
        if let Some((type_path, content)) = content_of(self.world, handle) {
            AssetSource::each_token_in(&content, &mut |token| self.add_made(token));
            self.all.push(SavedAsset {
                source: source.to_value(),
                type_path: type_path.to_owned(),
                content,
            });
        }
    }
}

pub(crate) fn collect(world: &World, made: &[Guid]) -> Vec<SavedAsset> {
    let mut collector = Collector {
        world,
        seen: HashSet::default(),
        all: Vec::new(),
    };
    for &token in made {
        collector.add_made(token);
    }
    for (handle, _) in changed_inline(world) {
        collector.add(&source_of(&shared(handle.clone())), &handle);
    }
    collector.all
}

/// The asset of this world that a saved one is, if it still exists.
fn existing(world: &World, source: &AssetSource) -> Option<UntypedHandle> {
    match source {
        AssetSource::Made(token) => {
            let is_ours =
                |asset: &SharedAsset| owner_of(asset) == Some(world.id().sparse_set_index());
            handle_of(made_asset(*token).filter(is_ours)?)
        }
        _ => world
            .get_resource::<InlineAssets>()?
            .made
            .get(&InlineKey::of(source))
            .cloned(),
    }
}

pub(crate) fn remake(world: &mut World, saved: &SavedAsset) -> Result<SharedAsset, String> {
    let source =
        AssetSource::from_value(&saved.source).ok_or("the save does not say what it is")?;
    if let Some(handle) = existing(world, &source) {
        return Ok(shared(handle));
    }
    let assets = WorldAssets(RefCell::new(&mut *world));
    let content = assets.content(&saved.type_path, &saved.content)?;
    if let AssetSource::Made(token) = source {
        let asset = shared(content.add(world));
        note_owner(&asset, world.id().sparse_set_index());
        note_remade(token, &asset);
        return Ok(asset);
    }
    let handle = assets.inline(&source)?;
    content.replace(world, &handle)?;
    Ok(shared(handle))
}

pub(crate) fn reset(world: &mut World, saved: &[SavedAsset]) {
    let mut wanted = changed_inline(world);
    for asset in saved {
        if let Some(handle) =
            AssetSource::from_value(&asset.source).and_then(|source| existing(world, &source))
        {
            wanted.retain(|(other, _)| *other != handle);
            wanted.push((handle, asset.content.clone()));
        }
    }
    for (handle, wanted) in wanted {
        let Some((type_path, _)) =
            content_of(world, &handle).filter(|(_, now)| differ(now, &wanted))
        else {
            continue;
        };
        // It was shown in this run, or remaking it has reported why it does not fit.
        if let Ok(content) = WorldAssets(RefCell::new(&mut *world)).content(type_path, &wanted) {
            let _ = content.replace(world, &handle);
        }
    }
}
