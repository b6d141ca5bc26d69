//! What instances and their groups have that their entries do not say.
//!
//! Invariant: group properties are filed under the prefab as the world's packs have it now.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_core::format::Properties;
use scenebake_core::index::InstanceIndex;

use super::Packs;
use crate::{Guid, ObjectHandle, PrefabRef, SceneValue, Value};

/// Sets a property, or adds it at the end.
pub(crate) fn set_property(properties: &mut Properties, name: &str, value: Value) {
    match properties.iter_mut().find(|(existing, _)| existing == name) {
        Some((_, old)) => *old = value,
        None => properties.push((name.to_owned(), value)),
    }
}

/// The state of one cohort's instances.
#[derive(Default)]
pub(crate) struct InstanceState {
    /// All the properties of each instance for which they are no longer those of the entry.
    properties: HashMap<InstanceIndex, Properties>,
    /// In a cohort from a save: where its objects come from.
    pub origins: Vec<Origin>,
}

/// A scene that was loaded, or a prefab that was spawned, before a save was made.
pub(crate) struct Origin {
    pub source: PrefabRef,
    /// The GUID of a spawned prefab's root.
    pub root_guid: Option<Guid>,
    pub arguments: Properties,
}

impl InstanceState {
    /// The state that a save has. `properties` is by instance.
    pub fn saved(properties: Vec<Properties>, origins: Vec<Origin>) -> Self {
        Self {
            properties: InstanceIndex::all(properties.len())
                .zip(properties)
                .collect(),
            origins,
        }
    }

    /// An instance's properties, unless they are those of the entry.
    pub fn properties(&self, instance: InstanceIndex) -> Option<&Properties> {
        self.properties.get(&instance)
    }

    /// The instances whose properties are not those of the entry.
    pub fn changed(&self) -> impl Iterator<Item = InstanceIndex> {
        self.properties.keys().copied()
    }

    pub fn set_properties(&mut self, instance: InstanceIndex, properties: Properties) {
        self.properties.insert(instance, properties);
    }

    /// Gives an instance the properties of the entry again.
    pub fn reset_properties(&mut self, instance: InstanceIndex) {
        self.properties.remove(&instance);
    }

    pub fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        let arguments = self.origins.iter_mut().map(|origin| &mut origin.arguments);
        for properties in self.properties.values_mut().chain(arguments) {
            for (_, value) in properties {
                value.map_handles(map);
            }
        }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::default();
    }
}

/// The group properties that the game has set. They go over those of the prefab.
#[derive(Default)]
pub(crate) struct GroupProperties {
    /// By a prefab's place, as two packs of one name have equal references.
    by_prefab: BTreeMap<(u64, u32), (PrefabRef, Properties)>,
}

impl GroupProperties {
    pub fn get(&self, prefab: PrefabRef) -> &[(String, Value)] {
        self.by_prefab
            .get(&prefab.place())
            .map_or(&[], |(_, properties)| properties)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(PrefabRef, Properties)> {
        self.by_prefab.values()
    }

    pub fn set(&mut self, prefab: PrefabRef, name: &str, value: Value) {
        let (_, properties) = self
            .by_prefab
            .entry(prefab.place())
            .or_insert((prefab, Vec::new()));
        set_property(properties, name, value);
    }

    pub fn set_all(&mut self, prefab: PrefabRef, properties: Properties) {
        self.by_prefab.insert(prefab.place(), (prefab, properties));
    }

    pub fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        for (_, properties) in self.by_prefab.values_mut() {
            properties.map_handles(map);
        }
    }

    pub fn clear(&mut self) {
        self.by_prefab.clear();
    }

    /// Files them under the prefabs' successors. Those of a prefab that is gone wait for its return.
    pub(super) fn follow_packs(&mut self, packs: &Packs) {
        for (prefab, properties) in std::mem::take(&mut self.by_prefab).into_values() {
            self.set_all(packs.current(prefab).unwrap_or(prefab), properties);
        }
    }
}
