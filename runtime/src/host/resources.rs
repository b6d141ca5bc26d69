//! What an engine holds beside its objects, and saves can hold too.

use std::any::Any;

use super::Registration;
use crate::{AnyComponent, Error};

/// Reads the resources. An engine that has none implements no method.
pub trait Resources {
    /// Whether the engine keeps the resources of a type that scenes set. The ledger keeps all others, and the methods
    /// that take a type are not called for those.
    fn holds_resource(&self, _ty: &Registration) -> bool {
        false
    }

    /// A resource with one of the derives.
    fn resource(&self, _ty: &Registration) -> Option<&dyn Any> {
        None
    }

    /// A copy of a resource's stored fields.
    fn copy_resource(
        &self,
        _ty: &'static Registration,
    ) -> Result<Option<Box<dyn AnyComponent>>, Error> {
        Ok(None)
    }

    /// Visits the resources that a save of the whole world holds, in an order that is the same in
    /// every run.
    fn each_resource(&self, _visit: &mut dyn FnMut(&dyn AnyComponent)) {}

    /// Likewise for the resources that are saved apart from the world, as settings.
    fn each_setting(&self, _visit: &mut dyn FnMut(&dyn AnyComponent)) {}

    /// The names of the resources that saves hold, and that the world does not have now.
    fn absent_resources(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Changes them.
pub trait ResourcesMut {
    /// A resource with one of the derives.
    fn resource_mut(&mut self, _ty: &Registration) -> Option<&mut dyn Any> {
        None
    }

    /// Puts a value in the place of a resource, or nothing, and returns what was there.
    fn swap_resource(
        &mut self,
        _ty: &'static Registration,
        _new: Option<Box<dyn AnyComponent>>,
    ) -> Option<Box<dyn AnyComponent>> {
        None
    }

    /// Removes a resource that saves hold, if the world has one of that name.
    fn remove_resource(&mut self, _name: &str) {}

    /// Gives a resource its saved value. Returns false if saves are not meant to hold it.
    fn restore_resource(&mut self, _value: Box<dyn AnyComponent>) -> bool {
        false
    }
}
