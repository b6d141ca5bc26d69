//! Gives the objects that exist their saved components.

use std::mem::take;

use foldhash::HashMap;
use scenebake_core::format::Aspects;
use scenebake_core::index::Row;

use super::merging::Restoration;
use super::migrate::{ComponentChange, live_copy};
use crate::merge;
use crate::merge::{Components, REMOVED, ranked, redirected};
use crate::registry::{self, Registration};
use crate::save::rules::is_saved_type;
use crate::save::values::Fitting;
use crate::save::values::build_fitted;
use crate::spawn::Plan;
use crate::{AnyComponent, Host, ObjectHandle, SceneValue, Stage};

/// Whether a name in a save means a type.
fn is_called(component: &'static Registration, name: &str) -> bool {
    name == component.name || registry::named_or_renamed(name).contains(&component)
}

/// Has an object refer, where its source's components do, to the objects that were made again.
fn refer_to_made<H: Host>(
    stage: &mut Stage<H>,
    object: ObjectHandle,
    given: Components,
    made: &HashMap<ObjectHandle, Row>,
) {
    let mut without = |handle| {
        made.get(&handle)
            .map_or(handle, |row| ObjectHandle::gone(row.get()))
    };
    for (rank, mut new) in ranked(given) {
        if let Some(old) = redirected(&*new, &mut without)
            && stage.contains(object)
        {
            stage
                .host
                .follow_component(object, rank.nth, &*old, &mut *new);
        }
    }
}

impl Restoration<'_> {
    pub fn merge_components<H: Host>(&mut self, stage: &mut Stage<H>) {
        let own = self.plans.len() - 1;
        self.deferred
            .bulk
            .map_handles(&mut |handle| Plan::resolve(&self.plans, handle));
        let changes = take(&mut self.deferred.changes).into_iter();
        let mut changed: HashMap<_, _> = changes
            .map(|(row, changes)| (self.plans[own].handle(row), (row, changes)))
            .collect();

        // An object that is set back gets its source's components and the changes in one step.
        for number in 0..own {
            let plan = &self.plans[number];
            let surviving = merge::surviving_rows(stage, plan);
            let made = plan.new_rows().filter(|_| !surviving.is_empty());
            let made: HashMap<_, _> = made.map(|row| (plan.handle(row), row)).collect();
            for row in surviving {
                let object = self.plans[number].handle(row);
                let mut given = self.plans[number].take_components(row);
                if self.aspects[number][row.place()] != Aspects::NONE {
                    given.retain(|component| is_saved_type(stage, component.component_type()));
                    if let Some((row, changes)) = changed.remove(&object) {
                        self.make_changes(stage, row, changes, &mut given);
                    }
                    self.set_components(stage, object, given, &|_| false, true);
                } else if !self.matching.untouched.contains(&object) {
                    refer_to_made(stage, object, given, &made);
                }
            }
        }

        for row in merge::surviving_rows(stage, &self.plans[own]) {
            let object = self.plans[own].handle(row);
            let follows_source =
                self.matching.snapshot.head.is_changes && self.matching.changes(row).is_some();
            if let Some((row, changes)) = changed.remove(&object) {
                self.change_in_place(stage, row, changes);
            } else if !self.matching.is_ignored(row) && !follows_source {
                // A level's object keeps what it has gained since the save.
                let changes = self.matching.changes(row);
                let is_gained = |component| {
                    changes.is_some_and(|changes| {
                        !changes
                            .removed
                            .iter()
                            .any(|name| is_called(component, name))
                    })
                };
                let wanted = self.plans[own].take_components(row);
                self.set_components(stage, object, wanted, &is_gained, true);
            }
        }
    }

    fn change_in_place<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        row: Row,
        changes: Vec<ComponentChange>,
    ) {
        let object = self.own_plan().handle(row);
        let has_removals = self
            .matching
            .changes(row)
            .is_some_and(|changes| !changes.removed.is_empty());
        if (changes.is_empty() && !has_removals) || !stage.contains(object) {
            return;
        }
        match merge::copy_components(stage, object) {
            Ok(mut wanted) => {
                self.make_changes(stage, row, changes, &mut wanted);
                self.set_components(stage, object, wanted, &|_| false, false);
            }
            Err(error) => self.losses.of_object(
                Some(row),
                &format!("its components are not restored: {error}"),
            ),
        }
    }

    /// Does to the components of a row's source what the game had done to them.
    fn make_changes<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        row: Row,
        changes: Vec<ComponentChange>,
        components: &mut Components,
    ) {
        for name in self
            .matching
            .changes(row)
            .iter()
            .flat_map(|changes| &changes.removed)
        {
            if let Some(last) = components
                .iter()
                .rposition(|component| is_called(component.component_type(), name))
            {
                components.remove(last);
            }
        }

        for mut change in changes {
            let ty = change.ty.component;
            let mut of_type = components
                .iter_mut()
                .filter(|component| component.component_type() == ty);
            match (of_type.nth(change.nth), change.base.is_some()) {
                (Some(current), true) => {
                    self.change_fields(stage, row, &mut change, &mut **current);
                }
                (None, true) => self.losses.add(Some(row), ty.name, "", REMOVED),
                (Some(current), false) => {
                    if let Some(saved) =
                        self.saved_component(stage, row, &mut change, Some(&**current))
                    {
                        *current = saved;
                    }
                }
                (None, false) => {
                    components.extend(self.saved_component(stage, row, &mut change, None));
                }
            }
        }
    }

    /// Gives a source's component the fields that the game had changed.
    pub fn change_fields<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        row: Row,
        change: &mut ComponentChange,
        current: &mut dyn AnyComponent,
    ) {
        let Some(mut saved) = self.saved_component(stage, row, change, Some(current)) else {
            return;
        };
        change
            .base
            .map_handles(&mut |handle| Plan::resolve(&self.plans, handle));
        let fitting = |value| Fitting {
            ty: change.ty,
            value,
            current: Some(current),
            bulk: &self.deferred.bulk,
        };
        let base = change
            .base
            .as_ref()
            .and_then(|base| build_fitted(stage, fitting(base), &mut Vec::new()));
        if let Some(base) = base.or_else(|| current.duplicate().ok()) {
            current.follow_erased(&*base, &mut *saved);
        }
    }

    /// A component as it was saved, as far as that fits the game's type.
    fn saved_component<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        row: Row,
        change: &mut ComponentChange,
        current: Option<&dyn AnyComponent>,
    ) -> Option<Box<dyn AnyComponent>> {
        change
            .value
            .map_handles(&mut |handle| Plan::resolve(&self.plans, handle));
        // A handle that works is not given up for one that does not.
        let live = Fitting::has_lost_asset(&change.value)
            .then(|| live_copy(stage, self.matching.existing(stage, row)?, change))
            .flatten();
        let fitting = Fitting {
            ty: change.ty,
            value: &change.value,
            current: live.as_deref().or(current),
            bulk: &self.deferred.bulk,
        };
        let mut misfits = Vec::new();
        let saved = build_fitted(stage, fitting, &mut misfits);
        self.losses
            .of_fields(Some(row), change.ty.component.name, misfits);
        saved
    }

    /// Gives an object these components. Of its others, those stay that `stays` accepts, and those
    /// that no save holds.
    fn set_components<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        object: ObjectHandle,
        wanted: Components,
        stays: &dyn Fn(&'static Registration) -> bool,
        reconverts: bool,
    ) {
        if !stage.contains(object) {
            return;
        }
        let order: Vec<_> = wanted
            .iter()
            .map(|component| component.component_type())
            .collect();
        let stays = |component| stays(component) || !is_saved_type(stage, component);
        match merge::steps_to(stage, object, wanted, &stays, reconverts) {
            Ok(steps) => merge::take_steps(stage, object, steps),
            Err(error) => {
                let problem = format!("its components are not restored: {error}");
                return self
                    .losses
                    .report
                    .losses
                    .push(merge::loss_of(stage, object, &problem));
            }
        }
        if stage.contains(object) {
            stage.host.order_components(object, &order);
        }
    }
}
