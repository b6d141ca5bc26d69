//! Changes inline assets in place when their documents change, so that handles to them stay good.

use std::cell::RefCell;

use bevy_asset::UntypedHandle;
use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};
use scenebake::{Error, Guid, Pack};
use scenebake_core::assets::AssetSource;
use scenebake_core::inspect::each_reflected;

use crate::WorldScenes;
use crate::assets::{Content, InlineAssets, InlineKey, WorldAssets, note_written};

/// Where a document writes an inline asset.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Spot {
    entry: String,
    object: Guid,
    trail: String,
}

/// An inline asset that was edited.
struct Edit {
    handle: UntypedHandle,
    old: InlineKey,
    new: AssetSource,
    content: Content,
}

/// The edits of the reload that is under way.
#[derive(Resource)]
struct Edits {
    all: Vec<Edit>,
}

/// Those of a pack, but for the entries that are the same in an `other`.
fn inline_assets(pack: &Pack, other: Option<&Pack>) -> Result<Vec<(Spot, AssetSource)>, Error> {
    let (file, mut all) = (pack.file(), Vec::new());
    for index in 0..pack.entries().len() as u32 {
        if let Some(other) = other.map(Pack::file)
            && let Some(namesake) = other
                .find(&file.listing(index).name)
                .and_then(|found| other.index_of(found))
            && file.same_entry(index, other, namesake)
        {
            continue;
        }
        let entry = file.entry(index)?;
        each_reflected(entry, &mut |found| {
            if let Some(source @ AssetSource::Inline { .. }) = found.asset() {
                let spot = Spot {
                    entry: entry.name.clone(),
                    object: found
                        .row
                        .map_or(entry.tables.identity, |row| entry.guid(row, None)),
                    trail: found.trail.to_owned(),
                };
                all.push((spot, source));
            }
        })?;
    }
    Ok(all)
}

/// The inline assets that any document writes once a pack is replaced.
fn written_after(world: &World, old: &Pack, new: &Pack) -> Result<HashSet<InlineKey>, Error> {
    let scenes = world.scenes();
    let others = scenes.packs().iter().filter(|&other| other != old);
    let mut keys = HashSet::default();
    for pack in others.chain([new]) {
        for (_, source) in inline_assets(pack, None)? {
            keys.insert(InlineKey::of(&source));
        }
    }
    Ok(keys)
}

/// Has each edited asset's new text stand for its old handle. An asset that some document still
/// writes as before is not edited: those that left it get another.
pub(crate) fn begin(world: &mut World, old: &Pack, new: &Pack) -> Result<(), Error> {
    if !world.contains_resource::<InlineAssets>() {
        return Ok(());
    }
    let before: HashMap<_, _> = inline_assets(old, Some(new))?.into_iter().collect();
    let mut after = inline_assets(new, Some(old))?;
    after.retain(|(spot, new)| {
        before
            .get(spot)
            .is_some_and(|old| InlineKey::of(old) != InlineKey::of(new))
    });
    // Most edits change no asset, and then the other entries need not be opened.
    if after.is_empty() {
        return Ok(());
    }
    let mut staying = written_after(world, old, new)?;
    let mut claimed = HashSet::default();

    let assets = WorldAssets(RefCell::new(world));
    let mut all = Vec::new();
    for (spot, new) in after {
        let (Some(old), AssetSource::Inline { type_path, value }) = (before.get(&spot), &new)
        else {
            continue;
        };
        let old = InlineKey::of(old);
        let new_key = InlineKey::of(&new);
        let is_free = !staying.contains(&old)
            && !claimed.contains(&new_key)
            && assets.made(&new_key).is_none();
        let Some(handle) = assets.made(&old).filter(|_| is_free) else {
            continue;
        };
        let content = assets.content(type_path, value).map_err(Error::WrongType)?;
        if content.can_replace(&handle) {
            staying.insert(old.clone());
            claimed.insert(new_key);
            all.push(Edit {
                handle,
                old,
                new,
                content,
            });
        }
    }

    let mut inline = world.resource_mut::<InlineAssets>();
    for edit in &all {
        inline
            .made
            .insert(InlineKey::of(&edit.new), edit.handle.clone());
    }
    world.insert_resource(Edits { all });
    Ok(())
}

/// Makes the edits, or takes back what [`begin`] did.
pub(crate) fn end(world: &mut World, has_succeeded: bool) {
    let Some(edits) = world.remove_resource::<Edits>() else {
        return;
    };
    for Edit {
        handle,
        old,
        new,
        content,
    } in edits.all
    {
        let outdated = if has_succeeded {
            old
        } else {
            InlineKey::of(&new)
        };
        world.resource_mut::<InlineAssets>().made.remove(&outdated);
        if has_succeeded {
            content
                .replace(world, &handle)
                .expect("its type was compared");
            note_written(world, &handle, new);
        }
    }
}
