//! The steps that take plans into a world, shared by spawns, saves and hot reload: first all that
//! can fail, then the changes.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Decoded, Plan, Surroundings, bind_lates};
use crate::{Error, Host, ObjectHandle, Stage};

impl<H: Host> Stage<H> {
    /// Fails if a key is claimed twice, or is held by an object that does not give it up.
    pub(crate) fn check_keys<'k>(
        &self,
        claims: impl Iterator<Item = &'k str>,
        gives_up: &dyn Fn(ObjectHandle) -> bool,
    ) -> Result<(), Error> {
        // The first key stays out of the set, so that a spawn with one key allocates nothing.
        let mut first = None;
        let mut others = foldhash::HashSet::default();
        for key in claims.filter(|key| !key.is_empty()) {
            let is_repeated = first.is_some_and(|first| first == key || !others.insert(key));
            if is_repeated || self.by_key(key).is_some_and(|object| !gives_up(object)) {
                return Err(Error::DuplicateKey(key.to_owned()));
            }
            first.get_or_insert(key);
        }
        Ok(())
    }

    /// Does the rest of what can fail. After a failure, or a panic in the game's `Default` or
    /// `From`, nothing stays reserved.
    pub(crate) fn reserve_and_decode(
        &mut self,
        plans: &mut [Plan],
        surroundings: Surroundings<'_>,
        ahead: &mut Decoded,
    ) -> Result<(), Error> {
        self.admit_all(plans)?;
        for plan in plans.iter_mut() {
            self.host.reserve(&mut plan.buffers.handles);
        }
        if plans.len() > 1 {
            link(plans);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            self.bind_and_decode(plans, surroundings, ahead)
        }));
        if !matches!(outcome, Ok(Ok(()))) {
            for plan in plans.iter() {
                for row in plan.new_rows() {
                    self.host.release(plan.handle(row));
                }
            }
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    pub(super) fn bind_and_decode(
        &mut self,
        plans: &mut [Plan],
        surroundings: Surroundings<'_>,
        ahead: &mut Decoded,
    ) -> Result<(), Error> {
        let lookups = plans.iter().map(|plan| plan.entry.tables.lates.len()).sum();
        self.with_names_indexed(lookups, |stage| {
            bind_lates(&stage.host, plans, surroundings)
        })?;
        let assets = self.host.assets();
        for plan in plans {
            plan.decode(ahead, &assets)?;
        }
        Ok(())
    }

    pub(super) fn admit_all(&mut self, plans: &[Plan]) -> Result<(), Error> {
        if !H::REPEATS_COMPONENTS {
            for plan in plans {
                self.admit(plan)?;
            }
        }
        Ok(())
    }

    /// Asks the engine, once for each entry of a pack, whether it can hold the plan's objects.
    fn admit(&mut self, plan: &Plan) -> Result<(), Error> {
        let source = plan.provenance.source;
        if source.is_some_and(|source| self.ledger().scratch.is_admitted(source)) {
            return Ok(());
        }
        let types = plan.types();
        if (1..types.len()).any(|column| types[..column].contains(&types[column])) {
            return Err(Error::damaged("two columns have one type"));
        }
        for layout in &plan.entry.tables.layouts {
            self.host
                .admit(&mut layout.iter().map(|&column| types[column as usize]))?;
        }
        if let Some(source) = source {
            self.ledger_mut().scratch.note_admitted(source);
        }
        Ok(())
    }

    /// Commits a spawn. A panic in the game's code can leave an engine's entities half filled, so
    /// they go again.
    pub(super) fn commit_or_undo(&mut self, plans: &mut [Plan]) {
        let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.commit(plans, |_, _| {}))) else {
            return self.host.spawned(&plans[0]);
        };
        if H::FINISH_FILLS {
            for plan in plans {
                self.undo(plan);
            }
        }
        resume_unwind(panic)
    }

    fn undo(&mut self, plan: &Plan) {
        for row in plan.new_rows().rev() {
            self.despawn_if_alive(plan.handle(row));
        }
        if !plan.is_prefab() {
            let loaded = plan.provenance.scene;
            self.ledger_mut()
                .scenes
                .retain(|scene| Some(scene) != loaded);
        }
    }

    /// Inserts decoded plans. `recorded` runs when the ledger knows the objects, and before any
    /// hook does. The caller [recycles](Self::recycle) the plans.
    pub(crate) fn commit(&mut self, plans: &mut [Plan], recorded: impl FnOnce(&mut Self, &[Plan])) {
        for number in 0..plans.len() {
            resolve_aliases(plans, number);
            self.host.insert(&mut plans[number]);
        }
        // A save's properties are read before its handles are reserved, whatever the host.
        let has_placeholders =
            H::LATE_HANDLES || plans.iter().any(|plan| plan.provenance.source.is_none());
        // Placeholders are numbered through all the plans.
        let mut handles = Vec::new();
        if has_placeholders {
            for plan in plans.iter() {
                handles.extend_from_slice(plan.handles());
            }
        }
        let mut map = |handle: ObjectHandle| match handle.placeholder_number() {
            Some(number) if number < handles.len() => handles[number],
            _ => handle,
        };
        for plan in plans.iter_mut() {
            if has_placeholders {
                plan.map_handles(&mut map);
            }
            self.record(plan);
        }
        recorded(self, plans);
        let finished = catch_unwind(AssertUnwindSafe(|| {
            for plan in plans.iter_mut() {
                H::finish(self, plan, &mut map);
            }
        }));
        if let Err(panic) = finished {
            // The caller will not get to recycle them.
            for plan in plans {
                self.ledger_mut().objects.leave_batch(plan.batch());
            }
            resume_unwind(panic);
        }
    }

    /// Opens a plan's batch, and gives its new objects their records and keys.
    fn record(&mut self, plan: &mut Plan) {
        let objects = &mut self.ledger_mut().objects;
        let batch = objects.open_batch(
            plan.entry.clone(),
            plan.provenance,
            plan.handles(),
            plan.fills(),
        );
        plan.batch = Some(batch);
        std::mem::swap(objects.instances_mut(batch), &mut plan.instances);
        objects.enter(batch, plan.new_rows().map(|row| (row, plan.handle(row))));
        for row in plan.newly_keyed() {
            objects.hold_key(plan.handle(row), plan.entry.key_of(row));
        }
        if let Some(names) = &mut self.ledger_mut().names {
            for row in plan.new_rows() {
                names.note(plan.handle(row), plan.name(row));
            }
        }
    }

    /// Ends a plan: leaves its batch, if it got one, and keeps its memory for the next.
    pub(crate) fn recycle(&mut self, plan: Plan) {
        let ledger = self.ledger_mut();
        if let Some(batch) = plan.batch {
            ledger.objects.leave_batch(batch);
        }
        ledger.scratch.recycle(plan.buffers);
    }
}

/// Gives the plans the handles that were reserved for each other's objects.
fn link(plans: &mut [Plan]) {
    for number in 0..plans.len() {
        resolve_aliases(plans, number);
        let mut outside = std::mem::take(&mut plans[number].buffers.fills.outside.objects);
        for object in &mut outside {
            *object = Plan::resolve(plans, *object);
        }
        plans[number].buffers.fills.outside.objects = outside;
    }
}

fn resolve_aliases(plans: &mut [Plan], number: usize) {
    for index in 0..plans[number].aliases.len() {
        let (row, placeholder) = plans[number].aliases[index];
        let object = Plan::resolve(plans, placeholder);
        plans[number].set_handle(row, object);
    }
}
