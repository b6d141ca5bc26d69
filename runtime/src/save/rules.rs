//! What the game keeps out of its saves, and how it brings old ones up to date.

use scenebake_core::rules::Hierarchy;

use crate::registry::Registration;
use crate::{Error, Host, ObjectHandle, Report, SceneComponent, Stage, Value, View};

/// What a report says of a component with `into` whose result the game has changed.
pub(super) const DIVERGED: &str = "the game has changed what it was converted `into`, and a save holds only what it was converted from";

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
}

fn add_once(list: &mut Vec<&'static Registration>, component: &'static Registration) {
    if !list.contains(&component) {
        list.push(component);
    }
}

impl<H: View> Stage<H> {
    /// Whether saves hold an object: it has a GUID, and neither it nor an ancestor is kept out.
    pub fn is_saved(&self, object: impl Into<ObjectHandle>) -> bool {
        let object = object.into();
        self.guid(object).is_some() && !self.is_kept_out(object)
    }

    /// What a save made now would leave out of the objects and their descendants, and why.
    pub fn unsaved(&self) -> Report {
        let mut report = Report::default();
        let mut pending = self.roots();
        pending.reverse();
        while let Some(object) = pending.pop() {
            if self.keeps_itself_out(object) {
                report
                    .losses
                    .push(self.loss(object, "it is kept out of saves, with its descendants"));
                continue;
            }
            pending.extend(self.children(object).into_iter().rev());
            if self.host.is_remade(object) {
                continue;
            }
            if self.guid(object).is_none() {
                report
                    .losses
                    .push(self.loss(object, "the engine made it, and it was not adopted"));
                continue;
            }

            let mut leave_out = |component: &str, why: &str| {
                report.losses.push(self.loss(object, why).of(component, ""));
            };
            self.host.each_component(object, &mut |component| {
                let component = component.component_type();
                if !self.saves(component) {
                    leave_out(component.name, "it is kept out of saves");
                } else if self.host.has_diverged(object, component) == Some(true) {
                    leave_out(component.name, DIVERGED);
                }
            });
            self.host.each_unsaved(object, &mut leave_out);
        }
        report
    }

    /// Whether saves hold the components of a type.
    pub(super) fn saves(&self, component: &'static Registration) -> bool {
        !self.ledger().saving.unsaved.contains(&component)
    }

    /// Whether a live object or an ancestor is kept out of saves.
    pub(super) fn is_kept_out(&self, object: ObjectHandle) -> bool {
        self.live()
            .lineage(object)
            .any(|object| self.keeps_itself_out(object))
    }

    pub(super) fn keeps_itself_out(&self, object: ObjectHandle) -> bool {
        let ledger = self.ledger();
        let mut markers = ledger.saving.markers.iter();
        (ledger.objects.is_unsaved(object) && self.contains(object))
            || markers.any(|marker| self.host.has(object, marker))
    }
}
