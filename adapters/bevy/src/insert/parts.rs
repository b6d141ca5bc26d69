//! The components of a few entities, gathered in columns so that Bevy gets each entity in one step.
#![allow(
    unsafe_code,
    reason = "Bevy has no safe way to insert, at once, types that are known only at run time"
)]

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use bevy_ecs::component::{ComponentId, StorageType};
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::world::WorldId;
use bevy_reflect::Reflect;
use bumpalo::Bump;
use scenebake::host::engines::bevy::Moved;

use super::slots::SlotType;

/// A component type, as one world has it. Only that world fills in the fields, so they agree.
#[derive(Clone, Copy)]
pub(crate) struct PartType {
    world: WorldId,
    id: ComponentId,
    ty: Option<TypeId>,
    layout: Layout,
    storage: StorageType,
    drop: Option<unsafe fn(OwningPtr<'_>)>,
}

impl PartType {
    pub fn of<C: Component>(world: &mut World) -> Self {
        let id = world.register_component::<C>();
        Self::with_id(world, id)
    }

    /// # Panics
    /// If the world has not registered the id.
    pub fn with_id(world: &World, id: ComponentId) -> Self {
        let info = world.components().get_info(id).expect("it is registered");
        Self {
            world: world.id(),
            id,
            ty: info.type_id(),
            layout: info.layout(),
            storage: info.storage_type(),
            drop: info.drop(),
        }
    }

    pub fn id(&self) -> ComponentId {
        self.id
    }

    pub fn type_id(&self) -> Option<TypeId> {
        self.ty
    }
}

/// One column of [`Parts`].
pub(super) struct Part {
    pub storage: StorageType,
    start: NonNull<u8>,
    size: usize,
    /// How many values have been written.
    filled: usize,
    drop: Option<unsafe fn(OwningPtr<'_>)>,
}

impl Part {
    #[inline(always)]
    fn place(&self, index: usize) -> *mut u8 {
        self.start.as_ptr().wrapping_add(index * self.size)
    }

    /// # Safety
    /// The caller must own the value at `index`, and give it up.
    #[inline(always)]
    pub unsafe fn value<'a>(&self, index: usize) -> OwningPtr<'a> {
        // SAFETY: a value is there, and the caller may give it away.
        unsafe { OwningPtr::new(NonNull::new_unchecked(self.place(index))) }
    }

    /// # Safety
    /// As for [`value`](Self::value).
    unsafe fn drop_value(&self, index: usize) {
        if let Some(drop) = self.drop {
            // SAFETY: this is the `drop` of the value's type.
            unsafe { drop(self.value(index)) };
        }
    }
}

/// A column for each component of some entities of one world. The entities are handed over in order.
///
/// The columns outlast their values, as the next entities mostly have the same ones.
///
/// Invariant: each of `parts` has room in `memory` for `room` values of the type that `world` has
/// for the id at the same place in `ids`. It owns those from `next` up to its `filled`.
#[derive(Default)]
pub(crate) struct Parts {
    world: Option<WorldId>,
    ids: Vec<ComponentId>,
    parts: Vec<Part>,
    room: usize,
    /// How many entities there are, and how many columns they have been given.
    count: usize,
    columns: usize,
    /// Whether every column has a value for each entity.
    is_complete: bool,
    next: usize,
    memory: Bump,
    /// How many columns that has held since it was empty.
    allocated: usize,
    /// The slot that `world` has bound to `ids`, if that is known.
    pub(super) slot: Option<&'static SlotType>,
}

impl Parts {
    /// Drops the values that it has, and starts on so many entities.
    #[inline]
    pub fn start(&mut self, count: usize) {
        /// So many columns that were replaced may stay in its memory.
        const MOST_REPLACED: usize = 32;
        if !self.is_complete || self.next < self.count {
            self.drop_columns(0);
        }
        if count > self.room || self.allocated > self.parts.len() + MOST_REPLACED {
            self.drop_columns(0);
            self.memory.reset();
            self.allocated = 0;
            self.room = self.room.max(count);
        }
        for part in &mut self.parts {
            part.filled = 0;
        }
        (self.count, self.columns, self.is_complete, self.next) = (count, 0, false, 0);
    }

    /// Drops the columns from one on, with the values that are left in them.
    #[cold]
    fn drop_columns(&mut self, first: usize) {
        self.slot = None;
        self.ids.truncate(first);
        for part in self.parts.drain(first..) {
            for index in self.next..part.filled {
                // SAFETY: by the invariant it is ours, and the column is out of the list.
                unsafe { part.drop_value(index) };
            }
        }
    }

    pub fn is_of(&self, world: &World) -> bool {
        self.world == Some(world.id()) && !self.parts.is_empty()
    }

    pub fn ids(&self) -> &[ComponentId] {
        &self.ids
    }

    /// The next column, which has no values yet.
    #[inline(always)]
    fn add_column(&mut self, ty: &PartType) -> &mut Part {
        let column = self.columns;
        assert!(!self.is_complete);
        if self.ids.get(column) != Some(&ty.id) || self.world != Some(ty.world) {
            self.replace_columns(ty);
        }
        self.columns += 1;
        &mut self.parts[column]
    }

    /// Puts a new column in the place of the next one and of all after it.
    #[inline(never)]
    fn replace_columns(&mut self, ty: &PartType) {
        assert!(self.columns == 0 || self.world == Some(ty.world));
        self.drop_columns(self.columns);
        let size = ty.layout.size().checked_mul(self.room);
        let layout = size.and_then(|size| Layout::from_size_align(size, ty.layout.align()).ok());
        let start = self.memory.alloc_layout(layout.expect("they are few"));
        self.allocated += 1;
        self.world = Some(ty.world);
        self.ids.push(ty.id);
        self.parts.push(Part {
            storage: ty.storage,
            start,
            size: ty.layout.size(),
            filled: 0,
            drop: ty.drop,
        });
    }

    /// Says that all columns have been added.
    #[inline]
    pub fn finish(&mut self) {
        if self.parts.len() > self.columns {
            self.drop_columns(self.columns);
        }
        self.is_complete = self.parts.iter().all(|part| part.filled == self.count);
    }

    /// Adds a column, with the value that `value` gives for the index of each entity.
    #[inline(always)]
    pub fn push<C: Component>(&mut self, ty: &PartType, mut value: impl FnMut(usize) -> C) {
        assert!(ty.ty == Some(TypeId::of::<C>()));
        let count = self.count;
        let part = self.add_column(ty);
        for index in 0..count {
            // SAFETY: the column is one of `C`, and has room for `count`.
            unsafe { part.start.cast::<C>().add(index).write(value(index)) };
            part.filled = index + 1;
        }
    }

    /// Like [`push`](Self::push), for a type that is known only by reflection.
    #[inline]
    pub fn push_boxed(&mut self, ty: &PartType, mut value: impl FnMut(usize) -> Box<dyn Reflect>) {
        let count = self.count;
        let part = self.add_column(ty);
        for index in 0..count {
            let boxed = value(index);
            assert!(ty.ty == Some((&*boxed as &dyn Any).type_id()));
            let pointer = Box::into_raw(boxed);
            // SAFETY: the column has the value's type, and room for it. The value moves there, so its
            // box is then freed without dropping it.
            unsafe {
                part.place(index)
                    .copy_from_nonoverlapping(pointer.cast(), part.size);
                drop(Box::from_raw(pointer as *mut ManuallyDrop<dyn Reflect>));
            }
            part.filled = index + 1;
        }
    }

    /// Adds a column whose values are at hand.
    #[inline]
    pub fn push_moved(&mut self, ty: &PartType, values: Moved<'_>) {
        let (first, count, actual) = values.into_parts();
        assert!(ty.ty == Some(actual) && count == self.count);
        let part = self.add_column(ty);
        // SAFETY: the column has the values' type and room for them, and they are ours to move.
        unsafe {
            part.place(0)
                .copy_from_nonoverlapping(first.as_ptr(), part.size * count);
        }
        part.filled = count;
    }

    /// Gives up the values of the next entity, and returns their index in the columns. They stay
    /// where they are for as long as the result is borrowed.
    ///
    /// # Panics
    /// If they are of another world, or not [finished](Self::finish).
    #[inline(always)]
    pub(super) fn give_up_next(&mut self, world: WorldId) -> (&[ComponentId], &[Part], usize) {
        let index = self.next;
        assert!(self.world == Some(world) || self.parts.is_empty());
        assert!(self.is_complete && index < self.count);
        // It counts first: a hook may panic once Bevy has the values, which must not be dropped again.
        self.next += 1;
        (&self.ids, &self.parts, index)
    }

    /// Drops the values of the next entity.
    pub(super) fn skip_next(&mut self, world: &World) {
        let (_, parts, index) = self.give_up_next(world.id());
        for part in parts {
            // SAFETY: it was just given up to us.
            unsafe { part.drop_value(index) };
        }
    }

    /// Adds the values of the next entity to one that exists, or replaces those that it has. Those
    /// with the ids in `except` are dropped.
    pub fn insert_next(&mut self, entity: &mut EntityWorldMut<'_>, except: &[ComponentId]) {
        let (all_ids, parts, index) = self.give_up_next(entity.world().id());
        let mut ids = Cow::Borrowed(all_ids);
        for (id, part) in all_ids
            .iter()
            .zip(parts)
            .filter(|(id, _)| except.contains(id))
        {
            ids.to_mut().retain(|other| other != id);
            // SAFETY: it was just given up to us, and is left out below.
            unsafe { part.drop_value(index) };
        }
        let kept = all_ids
            .iter()
            .zip(parts)
            .filter(|(id, _)| !except.contains(id));
        if !ids.is_empty() {
            // SAFETY: they were given up to us, and each has the type of its id in the entity's world.
            unsafe { entity.insert_by_ids(&ids, kept.map(|(_, part)| part.value(index))) };
        }
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        self.drop_columns(0);
    }
}
