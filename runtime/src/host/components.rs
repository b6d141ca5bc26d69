//! The components of an engine's objects.

use super::Registration;
use crate::{AnyComponent, Error, ObjectHandle, Stage};

/// Reads the objects' components.
pub trait Components {
    /// Whether an object has a component of a type.
    fn has(&self, object: ObjectHandle, component: &Registration) -> bool;

    /// Visits an object's scene components, in an order that is the same in every run.
    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent));

    /// The type of a component that [`each_component`](Self::each_component) misses because a
    /// callback holds it. Saving that object then fails, rather than losing the component.
    fn lent_component(&self, _object: ObjectHandle) -> Option<&'static str> {
        None
    }

    /// Whether the game has changed what a component with `into` became; `None` if nothing tells.
    fn has_diverged(&self, _object: ObjectHandle, _component: &Registration) -> Option<bool> {
        Some(false)
    }

    /// Visits what an object has that no save holds, each with its name and the reason.
    fn each_unsaved(&self, _object: ObjectHandle, _visit: &mut dyn FnMut(&str, &str)) {}

    /// The component that the engine knows by reflection under a full path or a short name.
    fn reflected(&self, _name: &str) -> Option<&'static Registration> {
        None
    }
}

/// Changes them. A method that takes the whole stage may run the game's hooks.
pub trait ComponentsMut: Components + Sized {
    /// Fails if one object cannot have these components. [`engines::admit`](super::engines::admit) does the usual checks.
    fn admit(
        &self,
        _components: &mut dyn Iterator<Item = &'static Registration>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Puts an object's components in the order of these types, and any others after them, if the
    /// host keeps an order.
    fn order_components(&mut self, _object: ObjectHandle, _types: &[&'static Registration]) {}

    /// Adds a component after the others. In an engine whose objects have one of each type, it
    /// replaces that.
    fn add_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: Box<dyn AnyComponent>,
    );

    /// Removes an object's n-th component of a type, counting from 0, if it has that many.
    fn remove_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
    );

    /// Calls `edit` on an object's n-th component of a type, if it has that many.
    fn edit_component(
        &mut self,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
        edit: &mut dyn FnMut(&mut dyn AnyComponent),
    );

    /// Does to an object's n-th component of their type what turns `old` into `new`.
    fn follow_component(
        &mut self,
        object: ObjectHandle,
        nth: usize,
        old: &dyn AnyComponent,
        new: &mut dyn AnyComponent,
    ) {
        let follow = &mut |live: &mut dyn AnyComponent| live.follow_erased(old, new);
        self.edit_component(object, old.component_type(), nth, follow);
    }
}
