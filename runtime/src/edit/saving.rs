//! What the game says about its saves.

use crate::registry::Registration;
use crate::{Error, Host, ObjectHandle, SceneComponent, Stage, Value};

impl<H: Host> Stage<H> {
    /// Says whether saves hold an object and its descendants, as they do at first. A load leaves
    /// one that they do not hold as it is, unless it takes away its parent or its scene.
    pub fn set_saved(
        &mut self,
        object: impl Into<ObjectHandle>,
        is_saved: bool,
    ) -> Result<(), Error> {
        self.edit(object)?.unsaved = !is_saved;
        Ok(())
    }

    /// Keeps out of saves each object that has a `T`, as [`set_saved`](Self::set_saved) does. So a
    /// prefab can say that it is an effect.
    pub fn never_save_objects_with<T: SceneComponent>(&mut self) {
        self.never_save_objects_having(T::registration());
    }

    /// Keeps each `T` out of saves. A load leaves those that objects have as they are.
    pub fn never_save<T: SceneComponent>(&mut self) {
        self.never_save_component(T::registration());
    }

    /// For an adapter's reflected types.
    #[doc(hidden)]
    pub fn never_save_objects_having(&mut self, component: &'static Registration) {
        add_once(&mut self.ledger_mut().saving.markers, component);
    }

    /// For an adapter's reflected types.
    #[doc(hidden)]
    pub fn never_save_component(&mut self, component: &'static Registration) {
        add_once(&mut self.ledger_mut().saving.unsaved, component);
    }

    /// Has `migration` rewrite each saved value of a struct or an enum, at any depth, if the save
    /// defines that type otherwise than the game does now. `type_name` is the name in the save.
    ///
    /// Its result is fitted to the present type by name, like any saved value, so it only has to
    /// mend what names and aliases cannot. It sees every older shape. An error is reported, and the
    /// value is then fitted as it was saved. A second call for a name replaces the first.
    pub fn on_migrate(
        &mut self,
        type_name: &str,
        migration: impl Fn(&Value) -> Result<Value, Error> + Send + Sync + 'static,
    ) {
        let migrations = &mut self.ledger_mut().saving.migrations;
        migrations.insert(type_name.to_owned(), Box::new(migration));
    }

    /// Has `migration` rewrite the saved components of each object that has a `component`, if the
    /// game defines that otherwise than the save does, or no longer has it. So a field can move to
    /// another component.
    ///
    /// It is given each component's name in the save with its value, after the migrations of
    /// [`on_migrate`](Self::on_migrate), and may change, add and remove them. A save of changes
    /// has only the components that the game had changed, and the source supplies the fields that an
    /// added one lacks. An error is reported, and the components are then fitted as they were saved.
    pub fn on_migrate_object(
        &mut self,
        component: &str,
        migration: impl Fn(&mut Vec<(String, Value)>) -> Result<(), Error> + Send + Sync + 'static,
    ) {
        let migrations = &mut self.ledger_mut().saving.object_migrations;
        migrations.insert(component.to_owned(), Box::new(migration));
    }
}

fn add_once(list: &mut Vec<&'static Registration>, component: &'static Registration) {
    if !list.contains(&component) {
        list.push(component);
    }
}
