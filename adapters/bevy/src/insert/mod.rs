//! Makes a plan's entities, each with all its components at once.

mod filling;
pub(crate) mod gate;
mod gathering;
mod hidden;
mod kinds;
mod parts;
mod shared_names;
mod siblings;
mod slots;

use std::ops::Range;

use bevy_ecs::prelude::*;
pub use filling::Filling;
pub use hidden::Arriving;
pub(crate) use kinds::NO_HOOK;
pub(crate) use parts::{PartType, Parts};
use scenebake::host::{HandleMap, KEPT_CAPACITY, Plan, Row, Spawning, Streaming, Tree};
use scenebake::{ObjectHandle, Stage};

use crate::host::{Bevy, Records};
use crate::{SpawnComplete, assets, converted};

/// Above this many entities, reserved ids are sorted, so that writes to Bevy's tables stay
/// sequential. Smaller spawns fit in the cache either way.
const FEW_ENTITIES: usize = 4096;

impl Spawning for Bevy<&mut World> {
    const FINISH_FILLS: bool = true;

    /// Bevy keeps much by an entity's id, so the ids rise in the order in which the rows are spawned.
    fn reserve(&mut self, plan: &mut Plan, places: Range<usize>) {
        let entry = plan.entry().clone();
        let rows = &entry.stored_order()[places];
        let count = if rows.len() == plan.row_count() {
            plan.rows().filter(|&row| plan.lacks_handle(row)).count()
        } else {
            rows.iter()
                .filter(|&&row| plan.lacks_handle(Row::new(row)))
                .count()
        };
        let fresh = self.world.entity_allocator().alloc_many(count as u32);
        let is_rising = give_entities(plan, rows, fresh);
        // Freed ids come back in any order.
        if !is_rising && count == rows.len() && count > FEW_ENTITIES {
            let mut sorted: Vec<_> = rows
                .iter()
                .map(|&row| Entity::from(plan.handle(Row::new(row))))
                .collect();
            sorted.sort_unstable_by_key(|entity| entity.index_u32());
            give_entities(plan, rows, sorted.into_iter());
        }
    }

    fn release(&mut self, handle: ObjectHandle) {
        // The root that a command has made is that command's to take back.
        if !self.contains(handle) {
            self.world.entity_allocator_mut().free(handle.into());
        }
    }

    /// Spawning an entity runs its hooks, so that waits until the ledger knows of it.
    fn insert(&mut self, _: &mut Plan) {}

    #[inline]
    fn make_unfinished(&mut self) {
        let Some(mut records) = self.world.get_resource_mut::<Records>() else {
            return;
        };
        // From the back, so that each is the last of the empty ones when it leaves them.
        for object in records.ledger.take_unfinished().into_iter().rev() {
            spawn_if_reserved(self.world, object.into());
        }
    }

    fn make_early(&mut self, object: ObjectHandle) {
        spawn_if_reserved(self.world, object.into());
    }

    fn finish(stage: &mut Stage<Self>, plan: &mut Plan, _: HandleMap<'_>) {
        let world = &mut *stage.host.world;
        let kept = world.resource_mut::<Records>().filling.take();
        let mut filling = kept
            .filter(|filling| filling.is_of(world))
            .unwrap_or_else(|| Box::new(Filling::new(world)));
        filling.fill_all(world, plan);
        if plan.row_count() > KEPT_CAPACITY {
            filling.shrink();
        }
        if let Some(mut records) = world.get_resource_mut::<Records>() {
            records.filling = Some(filling);
        }
        settle(world, plan);
    }

    fn spawned(&mut self, plan: &Plan) {
        // By now the new scene holds the inline assets that it shares with the last one.
        if !plan.is_prefab() {
            assets::release_unused(self.world);
        }
        if let Some(root) = plan.root().filter(|&root| self.contains(root)) {
            let _making = self.ledger().maker().enter(root);
            self.world.trigger(SpawnComplete {
                entity: root.into(),
            });
            self.world.flush();
        }
    }
}

impl Streaming for Bevy<&mut World> {
    /// `None` unless the world builds its streams gradually.
    type Built = Option<Box<Filling>>;

    /// The entry works this out when it is first asked, which should not be in the last step.
    fn build_apart(plan: &mut Plan, _: &mut Self::Built) {
        plan.entry().children();
    }

    fn hide(&mut self, plan: &mut Plan, built: &mut Self::Built, rows: Range<usize>) {
        hidden::hide(self.world, plan, built, rows);
    }

    fn discard(&mut self, plan: &Plan, _: &mut Self::Built, rows: Range<usize>) {
        hidden::discard(self.world, plan, rows);
    }

    fn finish_built(
        stage: &mut Stage<Self>,
        plan: &mut Plan,
        built: &mut Self::Built,
        map: HandleMap<'_>,
    ) {
        let Some(filling) = built else {
            return Self::finish(stage, plan, map);
        };
        hidden::reveal(stage.host.world, plan, filling);
        settle(stage.host.world, plan);
    }
}

/// Does what is left once a plan's entities have all their components.
#[inline]
fn settle(world: &mut World, plan: &Plan) {
    converted::settle(world, plan.types().iter().copied());
    #[cfg(feature = "models")]
    crate::models::mark_pending(world, plan);
}

/// Makes an empty entity at an id of a spawn, unless one is there or a hook has despawned it.
fn spawn_if_reserved(world: &mut World, entity: Entity) {
    let _ = world.spawn_empty_at(entity);
}

/// There is an entity for each row, or for each that lacks one. Returns whether their ids rise.
fn give_entities(
    plan: &mut Plan,
    rows: &[u32],
    mut entities: impl ExactSizeIterator<Item = Entity>,
) -> bool {
    let is_for_all = entities.len() == rows.len();
    let (mut is_rising, mut last) = (true, 0);
    for row in rows.iter().map(|&row| Row::new(row)) {
        if (is_for_all || plan.lacks_handle(row))
            && let Some(entity) = entities.next()
        {
            is_rising &= std::mem::replace(&mut last, entity.index_u32()) <= entity.index_u32();
            plan.set_handle(row, entity.into());
        }
    }
    is_rising
}
