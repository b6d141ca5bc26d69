//! Instances of prefabs, and the groups that they form.

use super::ledger::{Batch, Properties};
use super::{Host, Spawnable, Stage, View};
use crate::{Error, ObjectHandle, PrefabRef, Reader, SceneValue, Value};
use scenebake_core::format::{Entry, Fills, NONE};
use scenebake_core::value::Dynamic;

/// Names an instance while the world changes. A hot reload or a load of a save that remakes the instance ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId {
    pub(super) batch: u32,
    generation: u32,
    pub(super) index: u32,
}

/// One placing or spawn of a prefab: its instantiator, its members and their shared properties.
pub struct Instance<'a, H> {
    stage: &'a Stage<H>,
    batch: &'a Batch,
    entry: &'a Entry,
    id: InstanceId,
}

/// A prefab, as what all its instances have in common.
pub struct Group<'a, H> {
    stage: &'a Stage<H>,
    name: &'a str,
    prefab: Option<PrefabRef>,
}

impl<H: View> Stage<H> {
    /// The innermost instance that made an object.
    pub fn instance(&self, member: impl Into<ObjectHandle>) -> Option<Instance<'_, H>> {
        let (batch, entry, row) = self.host.ledger().row_of(self.existing(member)?)?;
        self.instance_at(batch, entry.rows[row as usize].instance)
    }

    /// The instance whose root an object is. An object can have both this and an [`instance`](Self::instance).
    pub fn instantiating(&self, instantiator: impl Into<ObjectHandle>) -> Option<Instance<'_, H>> {
        let (batch, entry, row) = self.host.ledger().row_of(self.existing(instantiator)?)?;
        self.instance_at(batch, entry.instantiating[row as usize])
    }

    /// An instance that still has an object.
    pub fn instance_by_id(&self, id: InstanceId) -> Option<Instance<'_, H>> {
        self.instance_at(id.batch, id.index)
            .filter(|instance| instance.id == id && instance.is_alive())
    }

    /// A prefab's group.
    pub fn group(&self, prefab: impl Spawnable) -> Result<Group<'_, H>, Error> {
        let (pack, index) = self.host.ledger().library.resolve(prefab.asset())?;
        Ok(Group {
            stage: self,
            name: &pack.listing(index).name,
            prefab: Some(pack.reference(index)),
        })
    }

    pub(super) fn instance_at(&self, number: u32, index: u32) -> Option<Instance<'_, H>> {
        let batch = self.host.ledger().batches.get(number as usize)?;
        let entry = batch
            .entry
            .as_deref()
            .filter(|entry| index != NONE && (index as usize) < entry.tables.instances.len())?;
        Some(Instance {
            stage: self,
            batch,
            entry,
            id: InstanceId {
                batch: number,
                generation: batch.generation,
                index,
            },
        })
    }
}

impl<H: Host> Stage<H> {
    /// Sets or adds a property of an instance. No component changes.
    pub fn set_property(
        &mut self,
        instance: InstanceId,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let mut properties = self
            .instance_by_id(instance)
            .ok_or(Error::StaleInstance)?
            .properties()?;
        set(&mut properties, name, value.into());
        self.host.ledger_mut().batches[instance.batch as usize]
            .properties
            .insert(instance.index, properties);
        Ok(())
    }

    /// Sets or adds a property that all instances of a prefab share.
    pub fn set_group_property(
        &mut self,
        prefab: impl Spawnable,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let prefab = self.prefab_ref(prefab)?;
        set(
            self.host
                .ledger_mut()
                .group_properties
                .entry(prefab)
                .or_default(),
            name,
            value.into(),
        );
        Ok(())
    }

    /// Despawns an instantiator and all the members, wherever they are now, each with its descendants.
    pub fn despawn_instance(&mut self, instance: InstanceId) -> Result<(), Error> {
        let instance = self.instance_by_id(instance).ok_or(Error::StaleInstance)?;
        let objects: Vec<_> = instance
            .instantiator()
            .into_iter()
            .chain(instance.members())
            .collect();
        objects
            .into_iter()
            .for_each(|object| self.despawn_if_alive(object));
        Ok(())
    }
}

pub(super) fn set(properties: &mut Properties, name: &str, value: Value) {
    match properties.iter_mut().find(|(existing, _)| existing == name) {
        Some((_, slot)) => *slot = value,
        None => properties.push((name.to_owned(), value)),
    }
}

fn typed<T: SceneValue>(properties: &Properties, name: &str) -> Result<Option<T>, Error> {
    properties
        .iter()
        .find(|(existing, _)| existing == name)
        .map(|(_, value)| value.to())
        .transpose()
}

/// An instance's properties as they were spawned.
pub(super) fn spawned_properties(
    entry: &Entry,
    fills: &Fills,
    handles: &[ObjectHandle],
    instance: u32,
) -> Result<Properties, Error> {
    let stored = entry.tables.instances[instance as usize];
    let mut bytes = Vec::new();
    fills.splice(
        entry,
        &entry.tables.properties,
        entry.property_bytes(instance),
        &mut bytes,
    )?;
    let mut reader = Reader::new(&bytes, fills.outside.add_to(entry.links(handles)));
    reader.holder = stored.row.unwrap_or(0);
    let read = |&(name, ty): &(u32, u32)| {
        reader.expand(entry.text(name).len())?;
        Ok((
            entry.text(name).to_string(),
            Dynamic::new(&entry.schema).read(entry.ty(ty), &mut reader)?,
        ))
    };
    entry.tables.groups[stored.group as usize]
        .parameters
        .iter()
        .map(read)
        .collect()
}

impl<'a, H: View> Instance<'a, H> {
    /// Names it after this borrow of the world has ended.
    pub fn id(&self) -> InstanceId {
        self.id
    }

    /// The object that became the prefab's root, unless it was despawned.
    pub fn instantiator(&self) -> Option<ObjectHandle> {
        self.object(self.entry.tables.instances[self.id.index as usize].row?)
    }

    /// The members that are left, wherever they are now: those whose [`instance`](Stage::instance) this is.
    pub fn instantiated(&self) -> Vec<ObjectHandle> {
        let rows = self
            .entry
            .member_range(self.id.index)
            .filter(|&row| self.entry.rows[row as usize].instance == self.id.index);
        rows.filter_map(|row| self.object(row)).collect()
    }

    /// Like [`instantiated`](Self::instantiated), with the members of the instances nested in this one.
    pub fn members(&self) -> Vec<ObjectHandle> {
        let is_member = |&row: &u32| {
            self.entry
                .instances_from(self.entry.rows[row as usize].instance)
                .any(|it| it == self.id.index)
        };
        self.entry
            .member_range(self.id.index)
            .filter(is_member)
            .filter_map(|row| self.object(row))
            .collect()
    }

    /// The prefab or variant, as it was placed.
    pub fn group(&self) -> Group<'a, H> {
        let stored = &self.entry.tables.groups
            [self.entry.tables.instances[self.id.index as usize].group as usize];
        let prefab = self
            .stage
            .host
            .ledger()
            .library
            .current(self.entry.prefabs[stored.prefab as usize]);
        let name = prefab
            .and_then(|prefab| self.stage.asset_name(prefab))
            .unwrap_or(self.entry.text(stored.name));
        Group {
            stage: self.stage,
            name,
            prefab,
        }
    }

    /// Its properties: at first, the values of the prefab's parameters.
    pub fn properties(&self) -> Result<Vec<(String, Value)>, Error> {
        match self.batch.properties.get(&self.id.index) {
            Some(changed) => Ok(changed.clone()),
            None => spawned_properties(
                self.entry,
                &self.batch.fills,
                &self.batch.handles,
                self.id.index,
            ),
        }
    }

    /// One property, if it has it. Fails if the value does not convert to `T`.
    pub fn property<T: SceneValue>(&self, name: &str) -> Result<Option<T>, Error> {
        typed(&self.properties()?, name)
    }

    /// The arguments that it was given, if the game spawned it.
    pub(super) fn spawn_arguments(&self) -> Result<Option<Properties>, Error> {
        let is_root =
            self.entry.tables.instances[self.id.index as usize].row == Some(self.entry.tables.root);
        if self.batch.origin.root_guid.is_some() && is_root {
            return super::arguments::given(self.entry, &self.batch.fills).map(Some);
        }
        Ok(self.batch.spawns.get(&self.id.index).cloned())
    }

    /// The instance that made its instantiator.
    pub(super) fn outer(&self) -> Option<Self> {
        self.stage.instance_at(
            self.id.batch,
            self.entry.tables.instances[self.id.index as usize].outer?,
        )
    }

    fn is_alive(&self) -> bool {
        self.instantiator().is_some() || !self.members().is_empty()
    }

    /// A row's object, unless it is dead or belongs to another load of the entry.
    fn object(&self, row: u32) -> Option<ObjectHandle> {
        let object = self.stage.existing(self.batch.handles[row as usize])?;
        self.stage
            .host
            .ledger()
            .row_of(object)
            .is_some_and(|(batch, ..)| batch == self.id.batch)
            .then_some(object)
    }
}

impl<'a, H: View> Group<'a, H> {
    /// The prefab's asset name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The prefab, unless the instance comes from a save and no pack has its prefab any more.
    pub fn prefab(&self) -> Option<PrefabRef> {
        self.prefab
    }

    /// The instances of the prefab that still have an object.
    pub fn instances(&self) -> Vec<Instance<'a, H>> {
        let stage = self.stage;
        let all = stage
            .host
            .ledger()
            .open_batches()
            .flat_map(|(batch, _, entry)| {
                (0..entry.tables.instances.len() as u32)
                    .filter_map(move |index| stage.instance_at(batch, index))
            });
        let is_ours = |group: Group<'_, H>| group.prefab == self.prefab && group.name == self.name;
        all.filter(|instance| is_ours(instance.group()) && instance.is_alive())
            .collect()
    }

    /// The properties that its instances share.
    pub fn properties(&self) -> Result<Vec<(String, Value)>, Error> {
        let ledger = self.stage.host.ledger();
        let Some((pack, index)) = self.prefab.and_then(|prefab| ledger.library.locate(prefab))
        else {
            return Ok(Vec::new());
        };
        let mut properties = crate::inspect::group_properties(pack.entry(index)?)?;
        let changed = ledger
            .group_properties
            .get(&pack.reference(index))
            .into_iter()
            .flatten();
        changed.for_each(|(name, value)| set(&mut properties, name, value.clone()));
        Ok(properties)
    }

    /// One shared property, if it has it. Fails if the value does not convert to `T`.
    pub fn property<T: SceneValue>(&self, name: &str) -> Result<Option<T>, Error> {
        typed(&self.properties()?, name)
    }
}
