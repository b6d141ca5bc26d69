//! Changing the properties of instances and groups, and despawning instances.

use crate::state::set_property;
use crate::{Error, Host, InstanceId, Spawnable, Stage, Value};

impl<H: Host> Stage<H> {
    /// Sets or adds a property of an instance. No component changes.
    pub fn set_property(
        &mut self,
        instance: InstanceId,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let current = self.instance_by_id(instance).ok_or(Error::StaleInstance)?;
        let mut properties = current.properties()?;
        set_property(&mut properties, name, value.into());
        let instances = self.ledger_mut().objects.instances_mut(instance.cohort);
        instances.set_properties(instance.index, properties);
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
        self.ledger_mut().groups.set(prefab, name, value.into());
        Ok(())
    }

    /// Despawns an instantiator and all the members, wherever they are now, each with its
    /// descendants.
    pub fn despawn_instance(&mut self, instance: InstanceId) -> Result<(), Error> {
        let instance = self.instance_by_id(instance).ok_or(Error::StaleInstance)?;
        let instantiator = instance.instantiator();
        let members = instance.members();
        for object in instantiator.into_iter().chain(members) {
            self.despawn_if_alive(object);
        }
        Ok(())
    }
}
