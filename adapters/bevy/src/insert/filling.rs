//! Spawns a plan's entities, batch by batch.

use std::cell::Cell;
use std::ops::Range;

use bevy_ecs::entity::SpawnError;
use bevy_ecs::prelude::*;
use bevy_ecs::world::WorldId;
use scenebake::ObjectHandle;
use scenebake::host::{Batch, BatchRow, Maker, Plan, RowValues};

use super::gate::{self, Listed};
use super::gathering::{Object, Sources};
use super::kinds::Kinds;
use super::shared_names::SharedNames;
use super::siblings::Siblings;
use super::slots::Slots;
use super::{Parts, spawn_if_reserved};
use crate::host::Records;
use crate::reflected::Authored;

/// The components of so many rows fit a processor's first cache.
const CHUNK: usize = 128;
/// So many runs wait at most.
const MOST_RUNS: usize = 16;
/// In a plan with fewer rows, asking whether anything watches it would cost more than it saves.
const FEW_ROWS: usize = 256;

thread_local! {
    /// Kept from one spawn to the next. A hook that spawns meanwhile gets another.
    static RUNS: Cell<Vec<Run>> = const { Cell::new(Vec::new()) };
}

/// Which of an entity's components are inserted, and what can notice that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// All. Hooks and observers run in between, so whatever an entity names must exist by then.
    Watched,
    /// All, and no code of the game's can look before the last. So `Children` are complete at once.
    Unwatched,
    /// Those that a stream does not withhold, and what hides the entity.
    Hidden,
    Withheld,
}

/// Rows whose components are gathered, and whose entities are not spawned yet.
///
/// Reading a value just after it was written stalls a processor until all its earlier writes are
/// done, and those to Bevy's tables are slow. So even loose rows wait here for a few others.
struct Queue<'a> {
    pass: Pass,
    objects: Vec<Object<'a>>,
    /// So many of the objects are in runs.
    gathered: usize,
    /// The values of the others, if those are loose rows, which then have one layout.
    loose: Vec<RowValues<'a>>,
    runs: Vec<Run>,
    /// So many of the runs are in use.
    used: usize,
}

/// Rows of one batch that have one shape.
#[derive(Default)]
struct Run {
    parts: Parts,
    /// Which of the queue's objects they are.
    objects: Range<usize>,
    /// How many rows are left in the batch, with these.
    coming: usize,
}

impl Queue<'_> {
    fn new(plan: &Plan, pass: Pass) -> Self {
        Self {
            pass,
            objects: Vec::with_capacity(plan.row_count().min(CHUNK * 2)),
            gathered: 0,
            loose: Vec::new(),
            runs: RUNS.take(),
            used: 0,
        }
    }
}

/// Spawns the entities of a plan. A world keeps it for its next spawn.
pub struct Filling {
    world: WorldId,
    pub(super) kinds: Kinds,
    slots: Slots,
    pub(super) names: SharedNames,
    siblings: Siblings,
    has_gate: bool,
    /// The ledger's, which is told whose hooks run.
    maker: Maker,
    pub(super) withholds_names: bool,
    /// The columns that a stream withholds, by number. It is empty otherwise.
    pub(super) is_withheld: Vec<bool>,
    /// Those of the values that are being taken out of a column.
    pub(super) indices: Vec<u32>,
    /// By row, for those that are done. It is empty until one is disabled.
    pub(super) is_disabled: Vec<bool>,
    /// By layout: its reflected components, once a row has had it.
    pub(super) authored: Vec<Option<Authored>>,
}

impl Filling {
    pub(super) fn new(world: &mut World) -> Self {
        Self {
            world: world.id(),
            has_gate: false,
            maker: Records::ledger_of(world.get_resource()).maker().clone(),
            kinds: Kinds::new(world),
            slots: Slots::new(world),
            names: SharedNames::default(),
            siblings: Siblings::default(),
            withholds_names: false,
            is_withheld: Vec::new(),
            indices: Vec::new(),
            is_disabled: Vec::new(),
            authored: Vec::new(),
        }
    }

    pub(super) fn is_of(&self, world: &World) -> bool {
        self.world == world.id()
    }

    /// Lets go of the lists that have an item for each row.
    pub(super) fn shrink(&mut self) {
        self.is_disabled = Vec::new();
        self.siblings = Siblings::default();
    }

    pub(super) fn start(&mut self, world: &mut World, plan: &Plan) {
        self.has_gate = self.has_gate || gate::is_in_place(world);
        self.kinds.look_for_visibility(world);
        for component in plan.types() {
            self.kinds.learn(world, component);
        }
        self.is_disabled.clear();
        self.authored.clear();
        self.authored
            .resize(plan.entry().tables.layouts.len(), None);
    }

    /// Spawns all of a plan, parents first.
    pub(super) fn fill_all(&mut self, world: &mut World, plan: &mut Plan) {
        self.start(world, plan);
        let pass = self.choose_pass(world, plan);
        self.siblings.start(plan, pass == Pass::Watched);
        if pass == Pass::Watched {
            // A hook may look for any of these.
            for row in plan.newly_keyed() {
                spawn_if_reserved(world, plan.handle(row).into());
            }
        }

        if self.kinds.of_plan(plan).any(|kind| kind.is_relationship) {
            // A relationship lists its entities as they come, and such a list cannot be sorted.
            return self.fill_rows(world, plan, 0..plan.row_count(), pass);
        }
        let entry = plan.entry().clone();
        let mut queue = Queue::new(plan, pass);
        for batch in entry.batches() {
            self.queue_batch(world, plan, &mut queue, batch);
        }
        self.gather_loose(world, plan, &mut queue);
        self.spawn_queued(world, &mut queue);
        RUNS.set(queue.runs);
        self.siblings.put_in_order(world, plan);
    }

    /// Fills some rows in scene order.
    pub(super) fn fill_rows(
        &mut self,
        world: &mut World,
        plan: &mut Plan,
        rows: Range<usize>,
        pass: Pass,
    ) {
        let entry = plan.entry().clone();
        let mut queue = Queue::new(plan, pass);
        for (stored, values) in entry.rows_in(rows) {
            self.queue_loose(world, plan, &mut queue, stored, values);
        }
        self.gather_loose(world, plan, &mut queue);
        self.spawn_queued(world, &mut queue);
        RUNS.set(queue.runs);
    }

    fn choose_pass(&mut self, world: &mut World, plan: &Plan) -> Pass {
        if plan.row_count() < FEW_ROWS || !plan.is_all_new() || !self.has_gate {
            return Pass::Watched;
        }
        // The commands that are waiting would otherwise run after the first entity.
        world.flush();
        // A hook of an earlier plan may have used the entities, and a command may have made the root.
        let is_untouched =
            |&object: &ObjectHandle| world.entities().check_can_spawn_at(object.into()).is_ok();
        if self.kinds.are_watched(world, plan) || !plan.handles().iter().all(is_untouched) {
            return Pass::Watched;
        }
        Pass::Unwatched
    }

    #[inline]
    fn queue_batch<'a>(
        &mut self,
        world: &mut World,
        plan: &mut Plan,
        queue: &mut Queue<'a>,
        batch: Batch<'a>,
    ) {
        let count = batch.rows.len();
        if count == 1 {
            return self.queue_loose(world, plan, queue, batch.row_at(0), batch.values_at(0));
        }
        self.gather_loose(world, plan, queue);
        for start in (0..count).step_by(CHUNK) {
            let places = start..count.min(start + CHUNK);
            let objects = places.map(|place| self.look_up(world, plan, batch.row_at(place)));
            queue.objects.extend(objects);
            let sources = Sources::Following(batch.values_at(start));
            self.gather_queued(world, plan, queue, sources, count + batch.later - start);
        }
    }

    #[inline]
    fn queue_loose<'a>(
        &mut self,
        world: &mut World,
        plan: &mut Plan,
        queue: &mut Queue<'a>,
        stored: BatchRow<'a>,
        values: RowValues<'a>,
    ) {
        let last = queue.objects.last();
        let is_other = last.is_some_and(|last| last.stored.header.layout != stored.header.layout);
        if is_other || queue.loose.len() == CHUNK {
            self.gather_loose(world, plan, queue);
        }
        queue.objects.push(self.look_up(world, plan, stored));
        queue.loose.push(values);
    }

    fn gather_loose(&mut self, world: &mut World, plan: &mut Plan, queue: &mut Queue<'_>) {
        let mut loose = std::mem::take(&mut queue.loose);
        self.gather_queued(world, plan, queue, Sources::Each(&loose), loose.len());
        loose.clear();
        queue.loose = loose;
    }

    /// Makes runs of the objects that are in none yet, and spawns all if they are enough. `coming`
    /// counts those objects and the ones like them that follow.
    #[inline]
    fn gather_queued(
        &mut self,
        world: &mut World,
        plan: &mut Plan,
        queue: &mut Queue<'_>,
        sources: Sources<'_>,
        coming: usize,
    ) {
        let mut done = 0;
        while let [first, others @ ..] = &queue.objects[queue.gathered..] {
            let alike = 1 + others
                .iter()
                .take_while(|other| other.shape == first.shape)
                .count();
            self.queue_run(
                world,
                plan,
                queue,
                alike,
                sources.after(done),
                coming - done,
            );
            done += alike;
        }
        if queue.used >= MOST_RUNS || queue.objects.len() >= CHUNK / 2 {
            self.spawn_queued(world, queue);
        }
    }

    /// Gathers the components of the next `count` objects.
    #[inline]
    fn queue_run(
        &mut self,
        world: &mut World,
        plan: &mut Plan,
        queue: &mut Queue<'_>,
        count: usize,
        sources: Sources<'_>,
        coming: usize,
    ) {
        let objects = queue.gathered..queue.gathered + count;
        queue.gathered = objects.end;
        if !queue.objects[objects.start].shape.is_new {
            return;
        }
        if queue.pass == Pass::Watched {
            self.spawn_targets(world, plan, &queue.objects[..objects.end], count, sources);
        }
        if queue.used == queue.runs.len() {
            queue.runs.push(Run::default());
        }
        let run = &mut queue.runs[queue.used];
        queue.used += 1;
        self.gather(
            &mut run.parts,
            plan,
            &queue.objects[objects.clone()],
            sources,
            queue.pass,
        );
        (run.objects, run.coming) = (objects, coming);
    }

    /// Makes the entities that the last `count` of the queued objects refer to exist, if only empty,
    /// before a hook can look.
    #[inline]
    fn spawn_targets(
        &self,
        world: &mut World,
        plan: &mut Plan,
        queued: &[Object<'_>],
        count: usize,
        sources: Sources<'_>,
    ) {
        for (position, column) in sources.columns() {
            if !plan.types()[column].has_references() {
                continue;
            }
            for place in 0..count {
                let in_time = &queued[..=queued.len() - count + place];
                plan.column(column)
                    .each_handle(sources.index(place, position), &mut |target| {
                        let entity = Entity::from(target);
                        // An id that the ledger does not know is somebody else's to spawn.
                        if world.entities().check_can_spawn_at(entity).is_ok()
                            && !in_time.iter().rev().any(|object| object.entity == entity)
                            && Records::ledger_of(world.get_resource()).knows(target)
                        {
                            spawn_if_reserved(world, entity);
                        }
                    });
            }
        }
    }

    fn spawn_queued(&mut self, world: &mut World, queue: &mut Queue<'_>) {
        let outer_maker = self.maker.get();
        for run in &mut queue.runs[..queue.used] {
            let objects = &queue.objects[run.objects.clone()];
            if queue.pass == Pass::Withheld {
                complete(world, objects, &mut run.parts, &self.maker);
                continue;
            }
            self.slots
                .find(world, &mut run.parts, objects.len(), run.coming);
            for object in objects {
                if queue.pass == Pass::Unwatched && object.stored.parent.is_some() {
                    let _listed = Listed::mark(world, object.entity);
                    run.parts.spawn_next(world, object.entity);
                } else {
                    self.maker.set(object.entity.into());
                    self.spawn_carefully(world, &mut run.parts, object, queue.pass);
                }
            }
        }
        self.maker.set(outer_maker);
        queue.objects.clear();
        (queue.gathered, queue.used) = (0, 0);
    }

    /// Spawns the next entity, whatever hooks have done to it or to its parent by now.
    #[inline(always)]
    fn spawn_carefully(
        &mut self,
        world: &mut World,
        parts: &mut Parts,
        object: &Object<'_>,
        pass: Pass,
    ) {
        let entity = object.entity;
        let exists = match world.entities().check_can_spawn_at(entity) {
            Ok(()) => false,
            Err(SpawnError::AlreadySpawned) => true,
            Err(SpawnError::Invalid(_)) => return parts.skip_next(world),
        };
        let mut except = Vec::new();
        let mut may_list = self.has_gate;
        if exists {
            let existing = world.entity(entity);
            // A new list would lose the children that a hook has given it.
            if existing.contains_id(self.kinds.children.id()) {
                except.push(self.kinds.children.id());
            }
            // Replacing a `ChildOf` takes it out of the list of that parent, which may be this one.
            may_list &= !existing.contains_id(self.kinds.child_of.id());
        }

        let mut _listed = None;
        if object.shape.has_parent {
            if pass != Pass::Hidden {
                self.siblings.note(object.stored, object.parent);
            }
            if may_list && let Some(mut siblings) = world.get_mut::<Children>(object.parent) {
                siblings.collection_mut_risky().push(entity);
                _listed = Some(Listed::mark(world, entity));
            } else if !world.entities().contains_spawned(object.parent) {
                if object.has_new_parent {
                    // A hook has despawned its parent, which takes all its descendants along.
                    spawn_if_reserved(world, entity);
                    world.despawn(entity);
                    return parts.skip_next(world);
                }
                except.push(self.kinds.child_of.id());
            }
        }
        if exists || !except.is_empty() {
            spawn_if_reserved(world, entity);
            parts.insert_next(&mut world.entity_mut(entity), &except);
        } else {
            parts.spawn_next(world, entity);
        }
    }
}

/// Gives entities that exist their withheld components.
fn complete(world: &mut World, objects: &[Object<'_>], parts: &mut Parts, maker: &Maker) {
    for object in objects {
        maker.set(object.entity.into());
        match world.get_entity_mut(object.entity) {
            Ok(mut entity) => parts.insert_next(&mut entity, &[]),
            // A hook has despawned it.
            Err(_) => parts.skip_next(world),
        }
    }
}
