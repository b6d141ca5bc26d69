//! What an engine holds beside its objects, and saves can hold too.

use crate::AnyComponent;

/// Reads the resources. An engine that has none implements no method.
pub trait Resources {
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
    /// Removes a resource that saves hold, if the world has one of that name.
    fn remove_resource(&mut self, _name: &str) {}

    /// Gives a resource its saved value. Returns false if saves are not meant to hold it.
    fn restore_resource(&mut self, _value: Box<dyn AnyComponent>) -> bool {
        false
    }
}
