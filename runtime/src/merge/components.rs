//! Copying, replacing and updating an object's components.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::{AnyComponent, Error, Host, ObjectHandle, Stage, View};

pub(crate) type Components = Vec<Box<dyn AnyComponent>>;

/// Which of an object's components one is: the n-th of a type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    type_index: usize,
    nth: usize,
}

fn ranked(components: Components) -> impl Iterator<Item = (Rank, Box<dyn AnyComponent>)> {
    let mut counts = HashMap::<usize, usize>::default();
    components.into_iter().map(move |component| {
        let type_index = component.component_type().index();
        let count = counts.entry(type_index).or_default();
        let rank = Rank {
            type_index,
            nth: *count,
        };
        *count += 1;
        (rank, component)
    })
}

impl<H: View> Stage<H> {
    pub(crate) fn copy_components(&self, object: ObjectHandle) -> Result<Components, Error> {
        let mut copies = Vec::new();
        self.try_each_component(object, |component| {
            copies.push(component.duplicate()?);
            Ok(())
        })?;
        Ok(copies)
    }
}

impl<H: Host> Stage<H> {
    /// Does to an object's components what turns `old` into `new`, field by field.
    pub(crate) fn follow_components(
        &mut self,
        object: ObjectHandle,
        old: Components,
        new: Components,
    ) {
        let gone = self.update_ranked(object, old, new);
        // The last of a type goes first, so that the others keep their ranks.
        for (rank, component) in gone.into_iter().rev() {
            if self.host.contains(object) {
                H::remove_component(self, object, component.component_type(), rank.nth);
            }
        }
    }

    /// Like [`follow_components`](Self::follow_components), but those that only `old` has stay.
    pub(crate) fn update_components(
        &mut self,
        object: ObjectHandle,
        old: Components,
        new: Components,
    ) {
        self.update_ranked(object, old, new);
    }

    /// Adds and edits components, and returns those that only `old` has.
    fn update_ranked(
        &mut self,
        object: ObjectHandle,
        old: Components,
        new: Components,
    ) -> BTreeMap<Rank, Box<dyn AnyComponent>> {
        let mut unmatched: BTreeMap<_, _> = ranked(old).collect();
        for (rank, mut new) in ranked(new) {
            if !self.host.contains(object) {
                break;
            }
            let Some(old) = unmatched.remove(&rank) else {
                H::add_component(self, object, new);
                continue;
            };
            if old.differs(&*new) {
                self.host
                    .follow_component(object, rank.nth, &*old, &mut *new);
            }
        }
        unmatched
    }

    /// Replaces all of a live object's components.
    pub(crate) fn replace_components(&mut self, object: ObjectHandle, new: Components) {
        let mut types = Vec::new();
        self.host.each_component(object, &mut |component| {
            types.push(component.component_type());
        });
        for component in types {
            if self.host.contains(object) {
                H::remove_component(self, object, component, 0);
            }
        }
        for component in new {
            if self.host.contains(object) {
                H::add_component(self, object, component);
            }
        }
    }
}
