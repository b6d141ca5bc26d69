//! An object's components, by type.

use super::World;

use crate::host::ComponentsMut;
use crate::{AnyComponent, Error, ObjectHandle, SceneComponent};

impl World {
    /// An object's first `T`.
    pub fn get<T: SceneComponent>(&self, object: impl Into<ObjectHandle>) -> Option<&T> {
        self.get_all(object.into()).next()
    }

    /// An object's first `T`, to change.
    pub fn get_mut<T: SceneComponent>(
        &mut self,
        object: impl Into<ObjectHandle>,
    ) -> Option<&mut T> {
        self.get_nth_mut(object, 0)
    }

    /// An object's n-th `T`, counted from 0, to change.
    pub fn get_nth_mut<T: SceneComponent>(
        &mut self,
        object: impl Into<ObjectHandle>,
        nth: usize,
    ) -> Option<&mut T> {
        let link = self
            .host
            .links_of(object.into(), T::registration())
            .nth(nth)?;
        self.host.storage.value_mut(link)
    }

    /// The first `A` of one object and the first `B` of another, both to change. `None` if they are
    /// one component.
    pub fn get_pair_mut<A: SceneComponent, B: SceneComponent>(
        &mut self,
        a: impl Into<ObjectHandle>,
        b: impl Into<ObjectHandle>,
    ) -> Option<(&mut A, &mut B)> {
        let a = self.host.links_of(a.into(), A::registration()).next()?;
        let b = self.host.links_of(b.into(), B::registration()).next()?;
        self.host.storage.pair_mut(a, b)
    }

    /// All of an object's `T`s, in order.
    pub fn get_all<T: SceneComponent>(
        &self,
        object: impl Into<ObjectHandle>,
    ) -> impl Iterator<Item = &T> {
        self.host
            .links_of(object.into(), T::registration())
            .filter_map(|link| self.host.storage.value(link))
    }

    /// The `T`s of an object and its descendants, in scene order.
    pub fn get_in_subtree<T: SceneComponent>(
        &self,
        object: impl Into<ObjectHandle>,
    ) -> impl Iterator<Item = (ObjectHandle, &T)> {
        self.subtree(object)
            .into_iter()
            .flat_map(|object| self.get_all(object).map(move |value| (object, value)))
    }

    /// All of an object's components, in order.
    pub fn components(
        &self,
        object: impl Into<ObjectHandle>,
    ) -> impl Iterator<Item = &dyn AnyComponent> {
        self.host
            .links(object.into())
            .filter_map(|link| self.host.storage.get(link))
    }

    /// Every `T` with its object, active or not, in the order in which they were added.
    pub fn iter<T: SceneComponent>(&self) -> impl Iterator<Item = (ObjectHandle, &T)> {
        let store = self.host.storage.store(T::registration());
        let all = store
            .into_iter()
            .flat_map(|store| store.places.iter().zip(store.values.values()));
        all.filter_map(|(place, value)| {
            value
                .as_ref()
                .map(|value| (self.host.nodes.handle(place.owner), value))
        })
    }

    /// Like [`iter`](Self::iter), to change. [`update`](Self::update) gives the rest of the world
    /// as well.
    pub fn iter_mut<T: SceneComponent>(&mut self) -> impl Iterator<Item = (ObjectHandle, &mut T)> {
        let store = self.host.storage.open(T::registration());
        let store = &mut self.host.storage[store];
        let nodes = &self.host.nodes;
        let all = store.places.iter().zip(store.values.values_mut());
        all.filter_map(|(place, value)| {
            value
                .as_mut()
                .map(|value| (nodes.handle(place.owner), value))
        })
    }

    /// Adds a component after those that an object has, and runs its attach hooks.
    pub fn add<T: SceneComponent>(
        &mut self,
        object: impl Into<ObjectHandle>,
        component: T,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        ComponentsMut::add_component(self, object, Box::new(component));
        Ok(())
    }

    /// Takes out an object's first `T`, after its detach hooks.
    pub fn remove<T: SceneComponent>(&mut self, object: impl Into<ObjectHandle>) -> Option<T> {
        self.remove_nth(object, 0)
    }

    /// Takes out an object's n-th `T`, counted from 0, after its detach hooks.
    pub fn remove_nth<T: SceneComponent>(
        &mut self,
        object: impl Into<ObjectHandle>,
        nth: usize,
    ) -> Option<T> {
        self.take_component(object.into(), T::registration(), nth)?
            .downcast()
    }

    /// Removes all of an object's components, each after its detach hooks.
    pub fn remove_all(&mut self, object: impl Into<ObjectHandle>) -> Result<(), Error> {
        let object = self.alive(object)?;
        // By type and not by link, because the hooks may add and remove components.
        let types: Vec<_> = self
            .host
            .links(object)
            .map(|link| self.host.storage[link.store].component)
            .collect();
        for component in types {
            self.take_component(object, component, 0);
        }
        Ok(())
    }
}
