//! The components of one type, behind a trait: where a spawn decodes them, and where `World` keeps
//! them.

use std::any::Any;

use crate::{AnyComponent, ObjectHandle, ReadError, Reader, SceneComponent};

/// A `Vec<Option<T>>`. A value can be moved out of any place, in safe code and in any order.
pub trait Column: Any + Send + Sync {
    /// Appends one value for each holder. With `is_constant`, the same bytes give them all. After a
    /// failure, the reader's holder is the row that failed.
    fn decode(
        &mut self,
        reader: &mut Reader<'_>,
        holders: &[u32],
        is_constant: bool,
    ) -> Result<(), ReadError>;
    /// Makes room for so many more values.
    fn reserve(&mut self, more: usize);
    /// How many places there are, with a value or without.
    fn places(&self) -> usize;
    /// The value at `index`.
    fn get(&self, index: usize) -> Option<&dyn AnyComponent>;
    /// The value at `index`.
    fn get_mut(&mut self, index: usize) -> Option<&mut dyn AnyComponent>;
    /// Moves a value out.
    fn take(&mut self, index: usize) -> Option<Box<dyn AnyComponent>>;
    /// Drops a value.
    fn discard(&mut self, index: usize);
    /// Puts a value in a place that exists, or in the next one.
    fn put(&mut self, index: usize, value: Box<dyn AnyComponent>);
    /// Moves the values at some indices of another column to the places from `start` on, which are
    /// gaps or come next. No index is there twice.
    fn take_over(&mut self, start: usize, other: &mut dyn Column, indices: &[u32]);
    /// Adds gaps until it has so many places.
    fn pad(&mut self, places: usize);
    /// Closes the gaps.
    fn compact(&mut self);
    /// Drops every value, and keeps the memory unless there is much of it.
    fn clear(&mut self);
    /// Rewrites the handles in every value.
    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle);
    /// Visits the handles in the value at `index`.
    fn each_handle(&mut self, index: usize, visit: &mut dyn FnMut(ObjectHandle));
}

impl dyn Column {
    /// The values of a column of `T`.
    #[inline]
    pub fn values<T: 'static>(&self) -> &Vec<Option<T>> {
        (self as &dyn Any)
            .downcast_ref()
            .expect("a column is found through the registration of its type")
    }

    /// The values of a column of `T`.
    #[inline]
    pub fn values_mut<T: 'static>(&mut self) -> &mut Vec<Option<T>> {
        (self as &mut dyn Any)
            .downcast_mut()
            .expect("a column is found through the registration of its type")
    }
}

/// Buffers with room for more values than this are not kept for the next spawn.
pub const KEPT_CAPACITY: usize = 4096;

impl<T: SceneComponent> Column for Vec<Option<T>> {
    fn decode(
        &mut self,
        reader: &mut Reader<'_>,
        holders: &[u32],
        is_constant: bool,
    ) -> Result<(), ReadError> {
        reader.read_run(holders, is_constant, |reader| {
            self.push(Some(T::read(reader)?));
            Ok(())
        })
    }

    fn reserve(&mut self, more: usize) {
        Vec::reserve(self, more);
    }

    fn places(&self) -> usize {
        self.len()
    }

    fn get(&self, index: usize) -> Option<&dyn AnyComponent> {
        Some(self[index].as_ref()?)
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut dyn AnyComponent> {
        Some(self[index].as_mut()?)
    }

    fn take(&mut self, index: usize) -> Option<Box<dyn AnyComponent>> {
        Some(Box::new(self[index].take()?))
    }

    fn discard(&mut self, index: usize) {
        drop(self[index].take());
    }

    fn put(&mut self, index: usize, value: Box<dyn AnyComponent>) {
        if index == self.len() {
            self.push(None);
        }
        self[index] = Some(value.into_registered());
    }

    fn take_over(&mut self, start: usize, other: &mut dyn Column, indices: &[u32]) {
        let other = other.values_mut::<T>();
        // A large buffer would not be kept for the next spawn anyway, so it is taken over whole.
        let is_whole = indices.len() == other.len() && indices.is_sorted();
        if self.is_empty() && other.len() > KEPT_CAPACITY && is_whole {
            return std::mem::swap(self, other);
        }
        let values = indices.iter().map(|&index| other[index as usize].take());
        if start == self.len() {
            return self.extend(values);
        }
        for (place, value) in self[start..].iter_mut().zip(values) {
            *place = value;
        }
    }

    fn pad(&mut self, places: usize) {
        self.resize_with(places, || None);
    }

    fn compact(&mut self) {
        self.retain(Option::is_some);
    }

    fn clear(&mut self) {
        Vec::clear(self);
        if self.capacity() > KEPT_CAPACITY {
            *self = Vec::new();
        }
    }

    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        for value in self.iter_mut().flatten() {
            value.map_handles(map);
        }
    }

    fn each_handle(&mut self, index: usize, visit: &mut dyn FnMut(ObjectHandle)) {
        if let Some(value) = &mut self[index] {
            value.map_handles(&mut |handle| {
                visit(handle);
                handle
            });
        }
    }
}
