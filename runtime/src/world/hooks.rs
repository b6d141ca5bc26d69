//! Running the game's code with one component and the whole world in hand.
//!
//! The component is moved out for the call and put back after it, even if the call panics.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use super::World;
use super::storage::Link;
use crate::column::Column;
use crate::registry::Registration;
use crate::{AnyComponent, ObjectHandle, SceneComponent};
use scenebake_core::format::NONE;

pub(super) type Hook = Arc<dyn Fn(&mut World, ObjectHandle, &mut dyn AnyComponent) + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Attach,
    Detach,
}

impl World {
    /// Calls `hook` for each `T` that is added from now on. In a spawn it runs when all the objects are there, in
    /// scene order, and references are final.
    pub fn on_attach<T: SceneComponent>(
        &mut self,
        hook: impl Fn(&mut World, ObjectHandle, &mut T) + Send + Sync + 'static,
    ) {
        self.add_hook(Event::Attach, hook);
    }

    /// Calls `hook` once for each `T` that is about to be removed, or despawned with its object.
    pub fn on_detach<T: SceneComponent>(
        &mut self,
        hook: impl Fn(&mut World, ObjectHandle, &mut T) + Send + Sync + 'static,
    ) {
        self.add_hook(Event::Detach, hook);
    }

    /// Calls `update` for each `T` on an object that is active in the world, in the order in which they were added.
    ///
    /// `update` has the whole world, and may read, spawn and despawn freely. Only the one component that it is given
    /// is out of the world meanwhile. Those added during the pass wait for the next.
    pub fn update<T: SceneComponent>(
        &mut self,
        mut update: impl FnMut(&mut World, ObjectHandle, &mut T),
    ) {
        let Ok(()) = self.try_update::<T, std::convert::Infallible>(|world, object, value| {
            update(world, object, value);
            Ok(())
        });
    }

    /// Like [`update`](Self::update), up to the first error.
    pub fn try_update<T: SceneComponent, E>(
        &mut self,
        mut update: impl FnMut(&mut World, ObjectHandle, &mut T) -> Result<(), E>,
    ) -> Result<(), E> {
        let store = self.host.storage.open(T::registration());
        let result = self.pinned(|world| {
            (0..world.host.storage[store].places.len()).try_for_each(|index| {
                let (link, mut result) = (
                    Link {
                        store,
                        index: index as u32,
                    },
                    Ok(()),
                );
                if world
                    .owner_of(link)
                    .is_some_and(|owner| world.is_active_in_world(owner))
                {
                    let take = |column: &mut dyn Column| column.values_mut::<T>()[index].take();
                    let put = |column: &mut dyn Column, value| {
                        column.values_mut::<T>()[index] = Some(value)
                    };
                    world.lend(
                        link,
                        take,
                        put,
                        |value| value,
                        |world, object, value| result = update(world, object, value),
                    );
                }
                result
            })
        });
        self.host.storage.tidy(&mut self.host.nodes, store);
        result
    }

    fn add_hook<T: SceneComponent>(
        &mut self,
        event: Event,
        hook: impl Fn(&mut World, ObjectHandle, &mut T) + Send + Sync + 'static,
    ) {
        let storage = &mut self.host.storage;
        let store = storage.open(T::registration());
        let hooks = if event == Event::Attach {
            &mut storage[store].on_attach
        } else {
            &mut storage[store].on_detach
        };
        hooks.push(Arc::new(move |world, object, value| {
            value
                .downcast_mut()
                .into_iter()
                .for_each(|it| hook(world, object, it))
        }));
        storage.has_hooks = true;
    }

    pub(super) fn run_hooks(&mut self, links: Vec<Link>, event: Event) {
        self.pinned(|world| {
            for link in links {
                let (store, index) = (&world.host.storage[link.store], link.index as usize);
                let hooks = if event == Event::Attach {
                    &store.on_attach
                } else {
                    &store.on_detach
                };
                // A component that is lent out gets its detach hooks when it comes back.
                if hooks.is_empty()
                    || store.places[index].detached
                    || store.values.get(index).is_none()
                {
                    continue;
                }
                let hooks = hooks.clone();
                world.host.storage.place(link).detached = event == Event::Detach;
                let call = |world: &mut World, object, value: &mut Box<dyn AnyComponent>| {
                    hooks
                        .iter()
                        .for_each(|hook| hook(world, object, &mut **value));
                };
                world.lend(
                    link,
                    |column| column.take(index),
                    |column, value| column.put(index, value),
                    |value| &mut **value,
                    call,
                );
            }
        });
    }

    /// Runs an object's n-th component of a type through its detach hooks, and takes it out.
    pub(super) fn take_component(
        &mut self,
        object: ObjectHandle,
        component: &Registration,
        nth: usize,
    ) -> Option<Box<dyn AnyComponent>> {
        let link = self.host.links_of(object, component).nth(nth)?;
        let taken = self.pinned(|world| {
            world.run_hooks(vec![link], Event::Detach);
            world.owner_of(link)?;
            world.host.storage.unlink(&mut world.host.nodes, link);
            world.host.storage[link.store]
                .values
                .take(link.index as usize)
        });
        self.host.storage.tidy(&mut self.host.nodes, link.store);
        taken
    }

    fn owner_of(&self, link: Link) -> Option<ObjectHandle> {
        let owner = self.host.storage[link.store].places[link.index as usize].owner;
        (owner != NONE).then(|| self.host.nodes.handle(owner))
    }

    fn pinned<R>(&mut self, work: impl FnOnce(&mut World) -> R) -> R {
        self.host.storage.pins += 1;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        self.host.storage.pins -= 1;
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn lend<V>(
        &mut self,
        link: Link,
        take: impl FnOnce(&mut dyn Column) -> Option<V>,
        put: impl FnOnce(&mut dyn Column, V),
        erase: fn(&mut V) -> &mut dyn AnyComponent,
        call: impl FnOnce(&mut World, ObjectHandle, &mut V),
    ) {
        let Some(object) = self.owner_of(link) else {
            return;
        };
        let Some(mut value) = take(&mut *self.host.storage[link.store].values) else {
            return;
        };
        self.host.storage.lent.push(link);
        let outcome = catch_unwind(AssertUnwindSafe(|| call(self, object, &mut value)));
        self.host.storage.lent.pop();
        if self.owner_of(link).is_some() {
            put(&mut *self.host.storage[link.store].values, value);
        } else if outcome.is_ok() && !self.host.storage.place(link).detached {
            let hooks = self.host.storage[link.store].on_detach.clone();
            hooks
                .iter()
                .for_each(|hook| hook(self, object, erase(&mut value)));
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }
}
