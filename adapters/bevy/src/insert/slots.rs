//! Spawns an entity straight into its archetype, which Bevy does only for a bundle *type*.
//!
//! Bevy asks a bundle type for its component ids once for each world. So each type of a fixed pool,
//! a *slot*, can be bound at run time to one list of components, for the life of a world. Required
//! components, hooks and observers remain Bevy's own code.
#![allow(unsafe_code, reason = "`Bundle` is an unsafe trait")]

use std::any::TypeId;
use std::cell::Cell;
use std::mem::MaybeUninit;

use bevy_ecs::bundle::DynamicBundle;
use bevy_ecs::component::{ComponentId, Components, ComponentsRegistrator, StorageType};
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::{MovingPtr, OwningPtr};
use bevy_ecs::world::WorldId;
use foldhash::HashMap;

use super::parts::{Part, Parts};

thread_local! {
    /// The ids for the slot that is being bound.
    static BINDING: Cell<Option<Vec<ComponentId>>> = const { Cell::new(None) };
}

/// Owns the value at an index of some columns, which have the types that it is bound to.
struct Slot<const N: usize>(*const [Part], usize);

// SAFETY: it points at components, which are `Send`, and lives only within one call of `spawn_at`.
unsafe impl<const N: usize> Send for Slot<N> {}
// SAFETY: nothing can be reached through a shared reference to it.
unsafe impl<const N: usize> Sync for Slot<N> {}

// SAFETY: `Parts::spawn_next` makes a slot only of values whose ids are those that its world has for it.
unsafe impl<const N: usize> Bundle for Slot<N> {
    fn component_ids(
        _: &mut ComponentsRegistrator<'_>,
    ) -> impl Iterator<Item = ComponentId> + use<N> {
        BINDING.take().expect("a slot is bound first").into_iter()
    }

    fn get_component_ids(_: &Components) -> impl Iterator<Item = Option<ComponentId>> {
        std::iter::once(None)
    }
}

impl<const N: usize> DynamicBundle for Slot<N> {
    type Effect = ();

    #[inline]
    unsafe fn get_components(
        slot: MovingPtr<'_, Self>,
        take: &mut impl FnMut(StorageType, OwningPtr<'_>),
    ) {
        let Slot(parts, index) = slot.read();
        // SAFETY: the columns outlive the spawn, and each of the slot's values is given away once.
        unsafe {
            for part in &*parts {
                take(part.storage, part.value(index));
            }
        }
    }

    unsafe fn apply_effect(_: MovingPtr<'_, MaybeUninit<Self>>, _: &mut EntityWorldMut<'_>) {}
}

/// The functions of one slot type.
pub(super) struct SlotType {
    type_id: fn() -> TypeId,
    register: fn(&mut World),
    /// The columns must have the types that the world has bound the slot to, and the caller must own
    /// their values at the index.
    spawn_at: unsafe fn(&mut World, Entity, &[Part], usize),
}

impl SlotType {
    const fn of<const N: usize>() -> Self {
        Self {
            type_id: TypeId::of::<Slot<N>>,
            register: |world| {
                world.register_bundle::<Slot<N>>();
            },
            spawn_at: |world, entity, parts, index| {
                let spawned = world.spawn_at(entity, Slot::<N>(parts, index));
                assert!(spawned.is_ok(), "the id is reserved, and not spawned yet");
            },
        }
    }

    fn bound_ids<'w>(&self, world: &'w World) -> Option<&'w [ComponentId]> {
        let bundle = world.bundles().get_id((self.type_id)())?;
        Some(world.bundles().get(bundle)?.explicit_components())
    }
}

macro_rules! pool {
    ($($number:literal)*) => { [$(SlotType::of::<$number>()),*] };
}

/// Each slot adds to the time that this crate takes to compile.
static POOL: [SlotType; 64] = pool!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
    32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
);

/// How many entities a list of components must have to get the slot with a number. A slot is never
/// free again, so the later ones wait for larger batches.
fn entities_needed(slot: usize) -> usize {
    32 << (slot / 8)
}

/// What is known of a list of components that entities have been spawned with.
struct Usage {
    /// It is bound to that list.
    slot: Option<&'static SlotType>,
    entities: usize,
}

/// What is known of the slots of one world. Several may exist for a world, as the bindings
/// themselves are Bevy's.
pub(super) struct Slots {
    world: WorldId,
    usages: HashMap<Vec<ComponentId>, Usage>,
    /// So many of the first slots are known to be bound.
    bound: usize,
}

impl Slots {
    pub fn new(world: &World) -> Self {
        Self {
            world: world.id(),
            usages: HashMap::default(),
            bound: 0,
        }
    }

    /// Gives some parts their slot, if they deserve one. They are of `count` entities, and `coming` counts those
    /// and the ones like them that follow.
    #[inline]
    pub fn find(&mut self, world: &mut World, parts: &mut Parts, count: usize, coming: usize) {
        assert!(world.id() == self.world, "slots are bound for one world");
        if parts.slot.is_none() && parts.is_of(world) {
            parts.slot = self.slot_for(world, parts.ids(), count, coming);
        }
    }

    fn slot_for(
        &mut self,
        world: &mut World,
        ids: &[ComponentId],
        count: usize,
        coming: usize,
    ) -> Option<&'static SlotType> {
        let usage = match self.usages.get_mut(ids) {
            Some(usage) => usage,
            None => self.usages.entry(ids.to_vec()).or_insert(Usage {
                slot: bound_to(world, ids),
                entities: 0,
            }),
        };
        let is_due =
            self.bound < POOL.len() && usage.entities + coming >= entities_needed(self.bound);
        if usage.slot.is_none() && is_due {
            usage.slot = bind(world, ids, &mut self.bound);
        }
        usage.entities = usage.entities.saturating_add(count);
        usage.slot
    }
}

impl Parts {
    /// Spawns the next entity at a reserved id: through its slot, if [that was found](Slots::find).
    #[inline(always)]
    pub(super) fn spawn_next(&mut self, world: &mut World, entity: Entity) {
        let Some(slot) = self.slot else {
            let spawned = world.spawn_empty_at(entity);
            return self.insert_next(
                &mut spawned.expect("the id is reserved, and not spawned yet"),
                &[],
            );
        };
        let (_, parts, index) = self.give_up_next(world.id());
        // SAFETY: the parts are of this world, which has bound the slot to their ids, and they have
        // given up the values.
        unsafe { (slot.spawn_at)(world, entity, parts, index) };
    }
}

fn bound_to(world: &World, ids: &[ComponentId]) -> Option<&'static SlotType> {
    let mut bound = POOL
        .iter()
        .map_while(|slot| Some((slot, slot.bound_ids(world)?)));
    bound.find(|&(_, own)| own == ids).map(|(slot, _)| slot)
}

/// Binds the first free slot, if there is one, and counts those that are bound.
fn bind(world: &mut World, ids: &[ComponentId], bound: &mut usize) -> Option<&'static SlotType> {
    if bound_to(world, ids).is_none()
        && let Some(free) = POOL.iter().find(|slot| slot.bound_ids(world).is_none())
    {
        BINDING.set(Some(ids.to_vec()));
        (free.register)(world);
    }
    *bound = POOL
        .iter()
        .filter(|slot| slot.bound_ids(world).is_some())
        .count();
    bound_to(world, ids)
}
