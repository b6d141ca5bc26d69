//! Spawning: reserve every handle, bind late references, decode whole columns, and only then change the world.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::late::{self, Surroundings};
use super::ledger::Origin;
use super::live::Live;
use super::prepare::Decoded;
use super::{
    Arguments, Found, Host, Labelled, Placement, Plan, SceneId, Spawnable, Spawned, Stage,
};
use crate::{Error, ObjectHandle, Pack, Transform, Value};
use scenebake_core::format::NONE;
use scenebake_core::rules::Hierarchy;
use scenebake_core::transform::Pose;

impl<H: Host> Stage<H> {
    /// Spawns a prefab into the active scene, or loads a scene with its layers. It is complete on return.
    ///
    /// # Errors
    /// A wrong or missing argument, a late reference that finds nothing, a key that is taken, or a damaged entry. The
    /// world is then unchanged.
    pub fn spawn<S: Spawnable>(&mut self, asset: S) -> Result<S::Objects, Error> {
        self.spawn_at(asset, Placement::default())
    }

    /// Like [`spawn`](Self::spawn), at a position, a [`Transform`] or a [`Placement`].
    pub fn spawn_at<S: Spawnable>(
        &mut self,
        mut asset: S,
        placement: impl Into<Placement>,
    ) -> Result<S::Objects, Error> {
        let placement = placement.into();
        let (pack, index) = self.locate::<S>(&asset)?;
        if pack.listing(index).is_scene {
            return self.load_scenes(asset, &pack, &pack.with_layers(index), placement, false);
        }
        let scene = placement
            .parent
            .map_or(self.active_scene(), |parent| self.scene_of(parent));
        let ledger = self.host.ledger_mut();
        let origin = Origin {
            source: None,
            root_guid: Some(ledger.fresh_guids.next()),
            scene,
        };
        let mut plans = [ledger.scratch.plan_of(&pack, index, origin, 0)?];
        self.place(&mut plans[0], &placement)?;
        self.take_arguments(&mut plans[0], true, |arguments| asset.arguments(arguments))?;
        self.check_keys(plans[0].new_keys().map(|(_, key)| &**key), &|_| false)?;
        self.prepare(&mut plans, Surroundings::STABLE, &mut asset.take_decoded())?;
        self.commit_or_undo(&mut plans);
        let [plan] = plans;
        let objects = plan.objects(false);
        self.recycle(plan);
        Ok(objects)
    }

    /// Finds an entry, and checks that it has the labels that the caller's code expects.
    pub(super) fn locate<S: Spawnable>(&self, asset: &S) -> Result<(Pack, u32), Error> {
        let (pack, index) = self.host.ledger().library.resolve(asset.asset())?;
        let entry = pack.entry(index)?;
        match S::Objects::LABELS
            .iter()
            .find(|label| entry.labelled(label).is_none())
        {
            Some(label) => Err(Error::unknown_label(
                entry.name.clone(),
                (*label).to_owned(),
            )),
            None => Ok((pack.clone(), index)),
        }
    }

    /// Decides where the entry's top objects go.
    pub(super) fn place(&self, plan: &mut Plan, placement: &Placement) -> Result<(), Error> {
        if *placement == Placement::default() {
            return Ok(());
        }
        let (live, entry, parent) = (Live(&self.host), &plan.entry, placement.parent);
        parent.map(|parent| self.alive(parent)).transpose()?;
        if parent.is_some() && entry.has_persistent {
            return Err(Error::PersistentChild);
        }
        let root = entry.tables.root;
        if plan.origin.root_guid.is_none() {
            let frame = Pose::from(placement.over(Transform::IDENTITY));
            for row in entry.tops() {
                plan.buffers.tops.push((
                    row,
                    parent,
                    (frame * entry.pose(row)).exact().ok_or(Error::Shear)?,
                ));
            }
        } else if entry.tables.moved.is_empty() {
            plan.buffers
                .tops
                .push((root, parent, placement.over(entry.look(root).transform)));
        } else {
            // Detached members keep their pose relative to the root, and go where `attach` puts them in a scene.
            let baked = entry.pose(root);
            let placed = placement.over(baked.approximate());
            let part = parent.and_then(|parent| live.part_of(parent));
            let [parent_pose, part_pose] =
                [parent, part].map(|object| object.map_or(Pose::IDENTITY, |it| live.pose(it)));
            for row in entry.tops() {
                let moved = || {
                    (parent_pose * Pose::from(placed) * entry.pose(row).relative_to(baked)?)
                        .relative_to(part_pose)?
                        .exact()
                };
                plan.buffers.tops.push(if row == root {
                    (row, parent, placed)
                } else {
                    (row, part, moved().ok_or(Error::Shear)?)
                });
            }
        }
        Ok(())
    }

    /// Has `give` state a plan's arguments. With `check_objects`, each reference in them must find a fitting object.
    pub(super) fn take_arguments(
        &mut self,
        plan: &mut Plan,
        check_objects: bool,
        give: impl FnOnce(&mut Arguments<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut fits = std::mem::take(&mut self.host.ledger_mut().scratch.fits);
        let accepts = |object, component: Option<&str>| {
            !check_objects
                || self.host.contains(object)
                    && component.is_none_or(|name| Live(&self.host).has_named(object, name))
        };
        let source = plan.origin.source.unwrap_or_default();
        let mut arguments = Arguments {
            entry: &plan.entry,
            source,
            fills: &mut plan.buffers.fills,
            fits: &mut fits,
            accepts: &accepts,
        };
        let result = give(&mut arguments).and_then(|()| arguments.finish());
        self.host.ledger_mut().scratch.fits = fits;
        result
    }

    /// Fails if a key is claimed twice, or is held by an object that does not give it up.
    pub(super) fn check_keys<'k>(
        &self,
        claims: impl Iterator<Item = &'k str>,
        gives_up: &dyn Fn(ObjectHandle) -> bool,
    ) -> Result<(), Error> {
        let (mut first, mut others) = (None, foldhash::HashSet::default());
        for key in claims.filter(|key| !key.is_empty()) {
            let repeated = first.is_some_and(|first| first == key || !others.insert(key));
            if repeated || self.by_key(key).is_some_and(|holder| !gives_up(holder)) {
                return Err(Error::DuplicateKey(key.to_owned()));
            }
            first.get_or_insert(key);
        }
        Ok(())
    }

    /// Does all that can fail. After a failure, or a panic in the game's `Default` or `From`, nothing stays reserved.
    pub(super) fn prepare(
        &mut self,
        plans: &mut [Plan],
        surroundings: Surroundings<'_>,
        ahead: &mut Decoded,
    ) -> Result<(), Error> {
        for plan in plans.iter().filter(|_| !H::REPEATS_COMPONENTS) {
            if plan
                .origin
                .source
                .is_some_and(|source| self.host.ledger().scratch.admitted.contains(&source))
            {
                continue;
            }
            if (1..plan.types().len())
                .any(|column| plan.types()[..column].contains(&plan.types()[column]))
            {
                return Err(Error::damaged("two columns have one type"));
            }
            for layout in &plan.entry.tables.layouts {
                self.host
                    .admit(&mut layout.iter().map(|&column| plan.types()[column as usize]))?;
            }
            self.host
                .ledger_mut()
                .scratch
                .admitted
                .extend(plan.origin.source);
        }
        plans
            .iter_mut()
            .for_each(|plan| self.host.reserve(&mut plan.buffers.handles));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            late::bind(&self.host, plans, surroundings)?;
            plans.iter_mut().try_for_each(|plan| plan.decode(ahead))
        }));
        if !matches!(outcome, Ok(Ok(()))) {
            for plan in plans.iter() {
                (0..plan.rows())
                    .filter(|&row| plan.is_new(row))
                    .for_each(|row| self.host.release(plan.handle(row)));
            }
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Commits a spawn. A panic in the game's code can leave an engine's entities half filled, so they go again.
    pub(super) fn commit_or_undo(&mut self, plans: &mut [Plan]) {
        let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.commit(plans, |_, _| {}))) else {
            return;
        };
        for plan in plans.iter().filter(|_| H::FINISH_FILLS) {
            (0..plan.rows())
                .rev()
                .filter(|&row| plan.is_new(row))
                .for_each(|row| self.despawn_if_alive(plan.handle(row)));
            if plan.origin.root_guid.is_none() {
                self.host
                    .ledger_mut()
                    .retain_scenes(|scene| Some(scene) != plan.origin.scene);
            }
        }
        resume_unwind(panic)
    }

    /// Inserts prepared plans. `recorded` runs when the ledger knows the objects, and before any hook does.
    pub(super) fn commit(&mut self, plans: &mut [Plan], recorded: impl FnOnce(&mut Self, &[Plan])) {
        plans.iter_mut().for_each(|plan| self.host.insert(plan));
        // Placeholders are numbered through all the plans.
        let has_placeholders =
            H::LATE_HANDLES || plans.iter().any(|plan| plan.origin.source.is_none());
        let handles: Vec<_> = plans
            .iter()
            .filter(|_| has_placeholders)
            .flat_map(|plan| &plan.buffers.handles)
            .copied()
            .collect();
        let mut map = |handle: ObjectHandle| {
            handle
                .placeholder_number()
                .and_then(|it| handles.get(it))
                .map_or(handle, |it| *it)
        };
        for plan in plans.iter_mut() {
            if has_placeholders {
                plan.map_handles(&mut map);
            }
            self.record(plan);
        }
        recorded(self, plans);
        let finished = catch_unwind(AssertUnwindSafe(|| {
            plans
                .iter_mut()
                .for_each(|plan| H::finish(self, plan, &mut map))
        }));
        if let Err(panic) = finished {
            plans
                .iter()
                .for_each(|plan| self.host.ledger_mut().leave_batch(plan.batch));
            resume_unwind(panic);
        }
    }

    fn record(&mut self, plan: &mut Plan) {
        let ledger = self.host.ledger_mut();
        plan.batch = ledger.open_batch(plan.entry.clone(), plan.origin);
        let batch = &mut ledger.batches[plan.batch as usize];
        batch.handles.extend_from_slice(&plan.buffers.handles);
        batch.fills.copy_from(&plan.buffers.fills);
        std::mem::swap(&mut batch.properties, &mut plan.properties);
        std::mem::swap(&mut batch.spawns, &mut plan.spawns);
        ledger.enter(
            plan.batch,
            (0..plan.rows())
                .filter(|&row| plan.is_new(row))
                .map(|row| (row, plan.handle(row))),
        );
        ledger.keys.extend(
            plan.new_keys()
                .map(|(row, key)| (key.clone(), plan.handle(row))),
        );
    }

    pub(super) fn recycle(&mut self, plan: Plan) {
        let ledger = self.host.ledger_mut();
        if plan.batch != NONE {
            ledger.leave_batch(plan.batch);
        }
        ledger.scratch.recycle(plan);
    }
}

impl Plan {
    pub(super) fn objects<Objects: Labelled>(&self, is_scene: bool) -> Objects {
        let handles = &self.buffers.handles;
        let root = handles
            .get(self.entry.tables.root as usize)
            .copied()
            .unwrap_or_default();
        let spawned = Spawned {
            root,
            scene: self.origin.scene.unwrap_or(SceneId::NONE),
            is_scene,
        };
        Objects::collect(&Found {
            spawned,
            entry: &self.entry,
            handles,
        })
    }

    /// Rewrites the handles in all that the plan still holds.
    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        self.buffers
            .fills
            .outside
            .objects
            .iter_mut()
            .for_each(|object| *object = map(*object));
        let referring = self
            .buffers
            .columns
            .iter_mut()
            .zip(&self.buffers.types)
            .filter(|(_, ty)| ty.has_references());
        referring.for_each(|(column, _)| column.map_handles(map));
        let values = self
            .properties
            .values_mut()
            .chain(self.spawns.values_mut())
            .flatten();
        values.for_each(|(_, value): &mut (_, Value)| crate::SceneValue::map_handles(value, map));
    }
}
