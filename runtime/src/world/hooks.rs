//! Running the game's code with one component and the whole world in hand.
//!
//! The component is moved out for the call and put back after it, even if the call panics.

use std::sync::Arc;

use scopeguard::{ScopeGuard, guard};

use super::storage::Link;
use super::{NONE, World};
use crate::column::Column;
use crate::registry::Registration;
use crate::{AnyComponent, ObjectHandle, SceneComponent};

pub(super) type Hook = Arc<dyn Fn(&mut World, ObjectHandle, &mut dyn AnyComponent) + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Attach,
    Detach,
}

/// A component that is out of its column for a call: a `T` in an update, which so allocates
/// nothing, and a box for hooks, which do not know the type.
trait Loan: Sized {
    fn take(column: &mut dyn Column, index: usize) -> Option<Self>;
    fn put_back(self, column: &mut dyn Column, index: usize);
    fn erased(&mut self) -> &mut dyn AnyComponent;
}

struct Typed<T>(T);

impl<T: SceneComponent> Loan for Typed<T> {
    fn take(column: &mut dyn Column, index: usize) -> Option<Self> {
        column.values_mut()[index].take().map(Self)
    }

    fn put_back(self, column: &mut dyn Column, index: usize) {
        column.values_mut()[index] = Some(self.0);
    }

    fn erased(&mut self) -> &mut dyn AnyComponent {
        &mut self.0
    }
}

impl Loan for Box<dyn AnyComponent> {
    fn take(column: &mut dyn Column, index: usize) -> Option<Self> {
        column.take(index)
    }

    fn put_back(self, column: &mut dyn Column, index: usize) {
        column.put(index, self);
    }

    fn erased(&mut self) -> &mut dyn AnyComponent {
        &mut **self
    }
}

impl World {
    /// Calls `hook` for each `T` that is added from now on. In a spawn it runs when all the objects
    /// are there, in scene order, and references are final.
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

    /// Calls `update` for each `T` on an object that is active in the world, in the order in which
    /// they were added.
    ///
    /// `update` has the whole world, and may read, spawn and despawn freely. Only the one component
    /// that it is given is out of the world meanwhile. Those added during the pass wait for the
    /// next.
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
        self.pinned(|world| {
            let count = world.host.storage[store].places.len() as u32;
            for index in 0..count {
                world.update_one(Link { store, index }, &mut update)?;
            }
            Ok(())
        })
    }

    fn update_one<T: SceneComponent, E>(
        &mut self,
        link: Link,
        update: &mut impl FnMut(&mut World, ObjectHandle, &mut T) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_active = self
            .owner_of(link)
            .is_some_and(|owner| self.is_active_in_world(owner));
        if !is_active {
            return Ok(());
        }
        let result = self.lend(link, |world, object, Typed(value)| {
            update(world, object, value)
        });
        // An outer update or a hook may have the component in hand.
        result.unwrap_or(Ok(()))
    }

    fn add_hook<T: SceneComponent>(
        &mut self,
        event: Event,
        hook: impl Fn(&mut World, ObjectHandle, &mut T) + Send + Sync + 'static,
    ) {
        let erased: Hook = Arc::new(move |world, object, value| {
            let value = value
                .downcast_mut()
                .expect("a hook is kept in the store of its type");
            hook(world, object, value);
        });
        let storage = &mut self.host.storage;
        let store = storage.open(T::registration());
        match event {
            Event::Attach => storage[store].on_attach.push(erased),
            Event::Detach => storage[store].on_detach.push(erased),
        }
        storage.has_hooks = true;
    }

    /// Runs the hooks for `event` on each of these components that is still there when its turn
    /// comes.
    pub(super) fn run_hooks(&mut self, links: Vec<Link>, event: Event) {
        self.pinned(|world| {
            for link in links {
                world.run_hooks_on(link, event);
            }
        });
    }

    fn run_hooks_on(&mut self, link: Link, event: Event) {
        let store = &self.host.storage[link.store];
        let index = link.index as usize;
        let hooks = match event {
            Event::Attach => &store.on_attach,
            Event::Detach => &store.on_detach,
        };
        // A component that is lent out gets its detach hooks when it comes back.
        if hooks.is_empty() || store.places[index].detached || store.values.get(index).is_none() {
            return;
        }
        // A copy, because a hook may add hooks.
        let hooks = hooks.clone();
        self.host.storage.place(link).detached = event == Event::Detach;
        self.lend(link, |world, object, value: &mut Box<dyn AnyComponent>| {
            let maker = if event == Event::Attach {
                object
            } else {
                ObjectHandle::DEAD
            };
            let _making = world.ledger().maker().enter(maker);
            for hook in &hooks {
                hook(world, object, value.erased());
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
        self.pinned(|world| {
            world.run_hooks(vec![link], Event::Detach);
            // A hook may have removed the component, or despawned its object.
            world.owner_of(link)?;
            world.host.storage.unlink(&mut world.host.nodes, link);
            world.host.storage[link.store]
                .values
                .take(link.index as usize)
        })
    }

    /// The object that has a component; `None` once the component is removed.
    fn owner_of(&self, link: Link) -> Option<ObjectHandle> {
        let owner = self.host.storage[link.store].places[link.index as usize].owner;
        (owner != NONE).then(|| self.host.nodes.handle(owner))
    }

    /// Runs `work` while no gaps are closed, so that the links it holds stay valid.
    fn pinned<R>(&mut self, work: impl FnOnce(&mut World) -> R) -> R {
        self.host.storage.pins += 1;
        let mut world = guard(self, |world| {
            world.host.storage.unpin(&mut world.host.nodes);
        });
        work(&mut world)
    }

    /// Takes a component out for `call`. `None` if it is removed, or out already.
    fn lend<L: Loan, R>(
        &mut self,
        link: Link,
        call: impl FnOnce(&mut World, ObjectHandle, &mut L) -> R,
    ) -> Option<R> {
        let object = self.owner_of(link)?;
        let index = link.index as usize;
        let loan = L::take(&mut *self.host.storage[link.store].values, index)?;

        self.host.storage.lent.push(link);
        let mut lent = guard((self, loan), |(world, loan)| {
            drop(world.end_loan(link, loan));
        });
        let (world, loan) = &mut *lent;
        let result = call(world, object, loan);
        let (world, loan) = ScopeGuard::into_inner(lent);

        if let Some(mut removed) = world.end_loan(link, loan)
            && !world.host.storage.place(link).detached
        {
            // It was removed during the call, when its detach hooks could not reach it.
            let hooks = world.host.storage[link.store].on_detach.clone();
            for hook in &hooks {
                hook(world, object, removed.erased());
            }
        }
        Some(result)
    }

    /// Puts a lent component back, or returns it if it was removed meanwhile.
    fn end_loan<L: Loan>(&mut self, link: Link, loan: L) -> Option<L> {
        self.host.storage.lent.pop();
        if self.owner_of(link).is_none() {
            return Some(loan);
        }
        loan.put_back(
            &mut *self.host.storage[link.store].values,
            link.index as usize,
        );
        None
    }
}
