//! Gives a capture the instances that its objects are in.

use scenebake_core::codec::PrefabName;
use scenebake_core::format::EntryInstance;
use scenebake_core::index::InstanceIndex;

use super::Capture;
use crate::save::survey::Extent;
use crate::{Error, Group, Instance, View};

impl<'a, H: View> Capture<'a, H> {
    /// Adds an instance and those around it, unless they are there, and returns its index. A clone
    /// is a member only of instances that are cloned along.
    pub(super) fn add_instance(
        &mut self,
        instance: Option<Instance<'a, H>>,
    ) -> Result<Option<InstanceIndex>, Error> {
        let is_taken = |instance: &Instance<'a, H>| {
            self.survey.extent != Extent::Clone
                || instance
                    .instantiator()
                    .is_some_and(|root| self.links.rows.contains(root))
        };
        let Some(innermost) = &instance else {
            return Ok(None);
        };
        // One that is there was added with those around it.
        if let Some(&index) = self.instances.get(&innermost.id()) {
            return Ok(Some(index));
        }
        let chain: Vec<_> = std::iter::successors(instance, Instance::outer)
            .take_while(is_taken)
            .collect();
        let mut outer = None;
        for instance in chain.iter().rev() {
            outer = Some(match self.instances.get(&instance.id()) {
                Some(&index) => index,
                None => self.add_new_instance(instance, outer)?,
            });
        }
        Ok(outer)
    }

    fn add_new_instance(
        &mut self,
        instance: &Instance<'a, H>,
        outer: Option<InstanceIndex>,
    ) -> Result<InstanceIndex, Error> {
        let group = self.add_group(&instance.group());
        // A save has its properties in the state, and none in the tables.
        let index = self.assembly.tables.add_instance(EntryInstance {
            row: None,
            outer,
            group,
            properties_end: 0,
        });
        self.instances.insert(instance.id(), index);
        self.state.properties.push(instance.properties()?);

        Ok(index)
    }

    fn add_group(&mut self, group: &Group<'a, H>) -> u32 {
        let key = (group.prefab(), group.name());
        if let Some(&number) = self.groups.get(&key) {
            return number;
        }
        let packs = &self.stage.ledger().packs;
        let lasting = group.prefab().and_then(|prefab| packs.lasting_name(prefab));
        let prefab = self.head.prefabs.len() as u32;
        self.head
            .prefabs
            .push(lasting.unwrap_or_else(|| PrefabName {
                name: group.name().to_owned(),
                ..PrefabName::default()
            }));
        let name = self.assembly.tables.string(group.name());
        let number = self.assembly.tables.add_group(name, prefab);
        self.groups.insert(key, number);
        number
    }
}
