//! What instances and their groups have that their entries do not say.
//!
//! Invariant: group properties are filed under the prefab as the world's packs have it now.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_core::format::Properties;
use scenebake_core::index::InstanceIndex;

use super::Packs;
use crate::{ObjectHandle, PrefabRef, SceneValue, Value};

/// Sets a property, or adds it at the end.
pub(crate) fn set_property(properties: &mut Properties, name: &str, value: Value) {
    match properties.iter_mut().find(|(existing, _)| existing == name) {
        Some((_, old)) => *old = value,
        None => properties.push((name.to_owned(), value)),
    }
}

/// The state of one batch's instances.
#[derive(Default)]
pub(crate) struct InstanceState {
    /// All the properties of each instance for which they are no longer those of the entry.
    properties: HashMap<InstanceIndex, Properties>,
    /// In a batch from a save: the instances that the game had spawned, with their arguments.
    spawns: HashMap<InstanceIndex, Properties>,
}

impl InstanceState {
    /// The state that a save has. `properties` is by instance.
    pub fn saved(properties: Vec<Properties>, spawns: Vec<(InstanceIndex, Properties)>) -> Self {
        debug_assert!(
            spawns
                .iter()
                .all(|(instance, _)| instance.place() < properties.len())
        );
        Self {
            properties: InstanceIndex::all(properties.len())
                .zip(properties)
                .collect(),
            spawns: spawns.into_iter().collect(),
        }
    }

    /// An instance's properties, unless they are those of the entry.
    pub fn properties(&self, instance: InstanceIndex) -> Option<&Properties> {
        self.properties.get(&instance)
    }

    pub fn set_properties(&mut self, instance: InstanceIndex, properties: Properties) {
        self.properties.insert(instance, properties);
    }

    /// Gives an instance the properties of the entry again.
    pub fn reset_properties(&mut self, instance: InstanceIndex) {
        self.properties.remove(&instance);
    }

    /// The arguments of a saved instance, if the game had spawned it.
    pub fn spawn_arguments(&self, instance: InstanceIndex) -> Option<&Properties> {
        self.spawns.get(&instance)
    }

    /// The saved instances that the game had spawned, in order, with their arguments.
    pub fn spawns(&self) -> BTreeMap<InstanceIndex, &Properties> {
        self.spawns
            .iter()
            .map(|(&instance, arguments)| (instance, arguments))
            .collect()
    }

    pub fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        for properties in self.properties.values_mut().chain(self.spawns.values_mut()) {
            for (_, value) in properties {
                value.map_handles(map);
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.properties.clear();
        self.spawns.clear();
    }
}

/// The group properties that the game has set. They go over those of the prefab.
#[derive(Default)]
pub(crate) struct GroupProperties {
    by_prefab: BTreeMap<PrefabRef, Properties>,
}

impl GroupProperties {
    pub fn get(&self, prefab: PrefabRef) -> &[(String, Value)] {
        self.by_prefab.get(&prefab).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (PrefabRef, &Properties)> {
        self.by_prefab
            .iter()
            .map(|(&prefab, properties)| (prefab, properties))
    }

    pub fn set(&mut self, prefab: PrefabRef, name: &str, value: Value) {
        set_property(self.by_prefab.entry(prefab).or_default(), name, value);
    }

    pub fn set_all(&mut self, prefab: PrefabRef, properties: Properties) {
        self.by_prefab.insert(prefab, properties);
    }

    pub fn clear(&mut self) {
        self.by_prefab.clear();
    }

    /// Files them under the prefabs' successors, and drops those of prefabs that are gone.
    pub(super) fn follow_packs(&mut self, packs: &Packs) {
        for (prefab, properties) in std::mem::take(&mut self.by_prefab) {
            if let Some(current) = packs.current(prefab) {
                self.by_prefab.insert(current, properties);
            }
        }
    }
}
