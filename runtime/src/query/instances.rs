//! Instances of prefabs, and the groups that they form.

use scenebake_core::format::{Entry, Fills, Properties};
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::value::Dynamic;

use crate::state::{Cohort, CohortIndex, set_property};
use crate::{Error, ObjectHandle, PrefabRef, Reader, SceneValue, Spawnable, Stage, Value, View};

/// Names an instance while the world changes. A hot reload or a load of a save that remakes the
/// instance ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId {
    pub(crate) cohort: CohortIndex,
    generation: u32,
    pub(crate) index: InstanceIndex,
}

/// One placing or spawn of a prefab: its instantiator, its members and their shared properties.
pub struct Instance<'a, H> {
    stage: &'a Stage<H>,
    cohort: &'a Cohort,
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
        let member = self.ledger().objects.row_of(self.existing(member)?)?;
        self.instance_at(member.cohort_index, member.entry.member_of(member.row)?)
    }

    /// The instance whose root an object is. An object can have both this and an
    /// [`instance`](Self::instance).
    pub fn instantiating(&self, instantiator: impl Into<ObjectHandle>) -> Option<Instance<'_, H>> {
        let root = self.ledger().objects.row_of(self.existing(instantiator)?)?;
        self.instance_at(root.cohort_index, root.entry.instantiating(root.row)?)
    }

    /// An instance that still has an object.
    pub fn instance_by_id(&self, id: InstanceId) -> Option<Instance<'_, H>> {
        self.instance_at(id.cohort, id.index)
            .filter(|instance| instance.id == id && instance.is_alive())
    }

    /// A prefab's group.
    pub fn group(&self, prefab: impl Spawnable) -> Result<Group<'_, H>, Error> {
        let listed = self.ledger().packs.resolve(prefab.asset())?;
        Ok(Group {
            stage: self,
            name: listed.name(),
            prefab: Some(listed.reference()),
        })
    }

    pub(crate) fn instance_at(
        &self,
        cohort_index: CohortIndex,
        index: InstanceIndex,
    ) -> Option<Instance<'_, H>> {
        let cohort = self.ledger().objects.cohorts().get(cohort_index)?;
        let entry = cohort.entry();
        // The index of a stale id is one into another entry.
        if index.place() >= entry.tables.instances.len() {
            return None;
        }
        let id = InstanceId {
            cohort: cohort_index,
            generation: cohort.generation(),
            index,
        };
        Some(Instance {
            stage: self,
            cohort,
            entry,
            id,
        })
    }
}

impl<'a, H: View> Instance<'a, H> {
    /// Names it after this borrow of the world has ended.
    pub fn id(&self) -> InstanceId {
        self.id
    }

    /// The object that became the prefab's root, unless it was despawned.
    pub fn instantiator(&self) -> Option<ObjectHandle> {
        self.object(self.entry.instance(self.id.index).row?)
    }

    /// The members that are left, wherever they are now: those whose
    /// [`instance`](Stage::instance) this is.
    pub fn instantiated(&self) -> Vec<ObjectHandle> {
        self.members_where(|innermost| innermost == Some(self.id.index))
    }

    /// Like [`instantiated`](Self::instantiated), with the members of the instances nested in this
    /// one.
    pub fn members(&self) -> Vec<ObjectHandle> {
        self.members_where(|innermost| {
            self.entry
                .instances_from(innermost)
                .any(|outer| outer == self.id.index)
        })
    }

    fn members_where(&self, is_ours: impl Fn(Option<InstanceIndex>) -> bool) -> Vec<ObjectHandle> {
        let rows = self.entry.member_range(self.id.index).map(Row::at);
        rows.filter(|&row| is_ours(self.entry.member_of(row)))
            .filter_map(|row| self.object(row))
            .collect()
    }

    /// The prefab or variant, as it was placed.
    pub fn group(&self) -> Group<'a, H> {
        let group = self.entry.group_of(self.id.index);
        let listed = self
            .stage
            .ledger()
            .packs
            .locate(self.entry.prefabs[group.prefab as usize]);
        Group {
            stage: self.stage,
            name: listed.map_or(self.entry.text(group.name), |listed| listed.name()),
            prefab: listed.map(|listed| listed.reference()),
        }
    }

    /// Its properties: at first, the values of the prefab's parameters.
    pub fn properties(&self) -> Result<Vec<(String, Value)>, Error> {
        let cohort = self.cohort;
        match cohort.instances().properties(self.id.index) {
            Some(changed) => Ok(changed.clone()),
            None => spawned_properties(self.entry, cohort.fills(), cohort.handles(), self.id.index),
        }
    }

    /// One property, if it has it. Fails if the value does not convert to `T`.
    pub fn property<T: SceneValue>(&self, name: &str) -> Result<Option<T>, Error> {
        typed(&self.properties()?, name)
    }

    /// Whether it has the properties that an entry gives the instance at a row in any spawn.
    pub(crate) fn has_properties_of(&self, entry: &Entry, row: Row) -> bool {
        std::ptr::eq(self.entry, entry)
            && entry.instantiating(row) == Some(self.id.index)
            && entry.tables.properties.holes.is_empty()
            && self.cohort.instances().properties(self.id.index).is_none()
    }

    /// The instance that made its instantiator.
    pub(crate) fn outer(&self) -> Option<Self> {
        let outer = self.entry.instance(self.id.index).outer?;
        self.stage.instance_at(self.id.cohort, outer)
    }

    fn is_alive(&self) -> bool {
        self.instantiator().is_some() || !self.members().is_empty()
    }

    /// A row's object, unless it is dead or belongs to another load of the entry.
    fn object(&self, row: Row) -> Option<ObjectHandle> {
        let object = self.stage.existing(self.cohort.handles()[row.place()])?;
        let described = self.stage.ledger().objects.row_of(object)?;
        (described.cohort_index == self.id.cohort).then_some(object)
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
        let mut found = Vec::new();
        for (cohort_index, cohort) in self.stage.ledger().objects.cohorts().iter() {
            let indices = InstanceIndex::all(cohort.entry().tables.instances.len());
            for instance in indices.filter_map(|index| self.stage.instance_at(cohort_index, index))
            {
                let group = instance.group();
                if group.prefab.map(PrefabRef::place) == self.prefab.map(PrefabRef::place)
                    && group.name == self.name
                    && instance.is_alive()
                {
                    found.push(instance);
                }
            }
        }
        found
    }

    /// The properties that its instances share.
    pub fn properties(&self) -> Result<Vec<(String, Value)>, Error> {
        let ledger = self.stage.ledger();
        let Some(listed) = self.prefab.and_then(|prefab| ledger.packs.locate(prefab)) else {
            return Ok(Vec::new());
        };
        let mut properties = listed.entry()?.group_properties()?;
        for (name, value) in ledger.groups.get(listed.reference()) {
            set_property(&mut properties, name, value.clone());
        }
        Ok(properties)
    }

    /// One shared property, if it has it. Fails if the value does not convert to `T`.
    pub fn property<T: SceneValue>(&self, name: &str) -> Result<Option<T>, Error> {
        typed(&self.properties()?, name)
    }
}

fn typed<T: SceneValue>(properties: &Properties, name: &str) -> Result<Option<T>, Error> {
    let found = properties.iter().find(|(existing, _)| existing == name);
    found.map(|(_, value)| value.to()).transpose()
}

/// An instance's properties as they were spawned.
pub(crate) fn spawned_properties(
    entry: &Entry,
    fills: &Fills,
    handles: &[ObjectHandle],
    instance: InstanceIndex,
) -> Result<Properties, Error> {
    let mut bytes = Vec::new();
    let range = entry.property_bytes(instance);
    fills.fill_holes(entry, &entry.tables.properties, range, &mut bytes)?;
    let mut reader = Reader::new(&bytes, fills.outside.add_to(entry.links(handles)));
    reader.holder = entry.instance(instance).row.map_or(0, Row::get);
    let mut properties = Vec::new();
    for &(name, ty) in &entry.group_of(instance).parameters {
        let name = entry.text(name);
        reader.expand(name.len())?;
        let value = Dynamic::new(&entry.schema).read(entry.ty(ty), &mut reader)?;
        properties.push((name.to_string(), value));
    }
    Ok(properties)
}

/// The arguments that a spawn was given, as data.
pub(crate) fn given_arguments(entry: &Entry, fills: &Fills) -> Result<Properties, Error> {
    let links = fills.outside.add_to(entry.links(&[]));
    let mut arguments = Vec::new();
    for (parameter, given) in entry.tables.parameters.iter().zip(&fills.arguments) {
        if let Some(range) = given {
            let mut reader = Reader::new(&fills.bytes[range.clone()], links);
            let value = Dynamic::new(&entry.schema).read(entry.ty(parameter.ty), &mut reader)?;
            arguments.push((entry.text(parameter.name).to_string(), value));
        }
    }
    Ok(arguments)
}
