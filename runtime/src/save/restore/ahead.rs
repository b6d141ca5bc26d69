//! Makes a save's changes to the objects that its sources are about to make, so that their hooks see
//! the saved values.

use scenebake_core::format::Aspects;

use super::merging::Restoration;
use crate::merge::with_parts_of;
use crate::spawn::Plan;
use crate::{Host, Stage};

impl Restoration<'_> {
    /// It does the fields of the components that stay, and the transforms of top-level objects.
    pub fn change_ahead<H: Host>(&mut self, stage: &mut Stage<H>) {
        let snapshot = self.matching.snapshot;
        if !snapshot.head.is_changes {
            return;
        }

        for row in snapshot
            .entry
            .rows()
            .filter(|&row| snapshot.entry.parent(row).is_none())
        {
            let Some((number, made)) = Plan::maker(&self.plans, self.matching.handles[row.place()])
            else {
                continue;
            };
            let aspects = self.matching.aspects(row).shared_with(Aspects::TRANSFORM);
            let saved = *self.own_plan().transform(row);
            let plan = &mut self.plans[number];
            if self.matching.changes(row).is_some()
                && self.matching.saved(row).frame.is_none()
                && plan.entry().parent(made).is_none()
            {
                plan.move_top(
                    made,
                    with_parts_of(plan.site(made).transform, aspects, saved),
                );
            }
        }

        self.deferred
            .bulk
            .map_handles(&mut |handle| Plan::resolve(&self.plans, handle));
        let mut all = std::mem::take(&mut self.deferred.changes);
        for (row, changes) in &mut all {
            let Some((number, made)) = Plan::maker(&self.plans, self.matching.handles[row.place()])
            else {
                continue;
            };
            changes.retain_mut(|change| {
                let place = self.plans[number].place_of(made, change.ty.component, change.nth);
                let Some((column, index)) = place.filter(|_| change.base.is_some()) else {
                    return true;
                };
                let Some(mut component) = self.plans[number].column(column).take(index) else {
                    return true;
                };
                self.change_fields(stage, *row, change, &mut *component);
                self.plans[number].column(column).put(index, component);
                false
            });
        }
        self.deferred.changes = all;
    }
}
