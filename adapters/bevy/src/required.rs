//! Keeps what components require, when a reload or a load removes one that was stated.

use std::any::TypeId;

use bevy_ecs::prelude::*;
use scenebake::host::Registration;

use crate::host::{DERIVED, identity};
use crate::reflected;

/// If another of an entity's components requires one that was just removed, gives it the value that
/// a spawn without it would have.
pub(crate) fn replace_removed(entity: &mut EntityWorldMut<'_>, removed: &Registration) {
    if entity.is_despawned() {
        return;
    }
    let components = entity.world().components();
    let id = identity(removed).and_then(|identity| components.get_id(identity.inserted));
    let Some(id) = id.filter(|&id| !entity.contains_id(id)) else {
        return;
    };
    let infos = || {
        entity
            .archetype()
            .iter_components()
            .filter_map(|id| components.get_info(id))
    };
    let requiring = infos().filter(|info| {
        info.required_components()
            .iter_ids()
            .any(|required| required == id)
    });
    let requiring: Vec<TypeId> = requiring.filter_map(|info| info.type_id()).collect();
    if requiring.is_empty() {
        return;
    }

    let derived = DERIVED.among(infos().filter_map(|info| info.type_id()));
    let mut supports = derived
        .into_iter()
        .filter_map(|component| component.engines().bevy);
    match supports.find(|support| requiring.contains(&support.identity.inserted)) {
        Some(support) => (support.complete)(entity),
        None => reflected::complete(entity, &requiring, removed),
    }
}
