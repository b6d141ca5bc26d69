//! The components of an engine's objects.

use super::{Registration, Tree};
use crate::{AnyComponent, Error, ObjectHandle, Stage, Transform};

/// All that an engine stores of an object, but for its components' values.
pub struct Outline<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its parent, which may be dead.
    pub parent: Option<ObjectHandle>,
    /// Its children in order, of which some may be dead.
    pub children: &'a [ObjectHandle],
    /// Relative to its parent.
    pub transform: Transform,
    /// Its own flag.
    pub is_active: bool,
    /// The types that [`each_component`](Components::each_component) visits.
    pub types: &'a [&'static Registration],
}

/// Reads the objects' components.
pub trait Components: Tree {
    /// Whether the order of an object's components is the game's to choose.
    const KEEPS_ORDER: bool = false;

    /// Whether an object has a component of a type.
    fn has(&self, object: ObjectHandle, component: &Registration) -> bool;

    /// Visits an object's scene components, in an order that is the same in every run.
    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent));

    /// Visits those of some objects that are alive, each with its place in the list. A save compares
    /// them with their sources, and looks more closely at any that is left out here.
    fn each_outline(&self, _objects: &[ObjectHandle], _visit: impl FnMut(usize, Outline<'_>)) {}

    /// Visits each object's first component of a type without `into`, or `None` if it has none or is dead.
    fn each_value(
        &self,
        component: &'static Registration,
        objects: impl Iterator<Item = ObjectHandle>,
        mut visit: impl FnMut(Option<&dyn AnyComponent>),
    ) {
        for object in objects {
            let mut is_found = false;
            if self.contains(object) {
                self.each_component(object, &mut |value| {
                    if value.component_type() == component
                        && !std::mem::replace(&mut is_found, true)
                    {
                        visit(Some(value));
                    }
                });
            }
            if !is_found {
                visit(None);
            }
        }
    }

    /// Visits all components in the world whose types [have references](Registration::has_references).
    fn each_referring(&self, visit: &mut dyn FnMut(ObjectHandle, &dyn AnyComponent)) {
        for object in self
            .ledger()
            .objects
            .handles()
            .filter(|&object| self.contains(object))
        {
            self.each_component(object, &mut |value| {
                if value.component_type().has_references() {
                    visit(object, value);
                }
            });
        }
    }

    /// Visits each list that the engine keeps of the objects whose components of one type name one
    /// target. It is given that type, and the list. A member whose component is
    /// [followed](ComponentsMut::follow_component) has to become the last.
    fn each_relationship(&self, _visit: &mut dyn FnMut(&'static Registration, &[ObjectHandle])) {}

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

    /// Any type that the engine knows by reflection under a full path, as that of data.
    fn reflected_data(&self, _path: &str) -> Option<super::DataType> {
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
