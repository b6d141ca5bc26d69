//! The components of one type, behind a trait: where a spawn decodes them, and where `World` keeps
//! them.

use std::any::Any;
use std::ops::Range;

use crate::{AnyComponent, ObjectHandle, ReadError, Reader, SceneComponent};

/// A `Vec<Option<T>>`. A value can be moved out of any place, in safe code and in any order.
pub trait Column: Any + Send + Sync {
    /// Appends one value for each holder. After a failure, the reader's holder is the row that
    /// failed.
    fn decode(&mut self, reader: &mut Reader<'_>, holders: &[u32]) -> Result<(), ReadError>;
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
    /// Moves all of `other` to the end.
    fn append(&mut self, other: &mut dyn Column);
    /// Adds gaps until it has so many places, and returns the new ones.
    fn pad(&mut self, places: usize) -> Range<usize>;
    /// Exchanges the places from `start` on with some of another column.
    fn swap_with(&mut self, start: usize, other: &mut dyn Column, places: Range<usize>);
    /// Closes the gaps.
    fn compact(&mut self);
    /// Drops every value, and keeps the memory unless there is much of it.
    fn clear(&mut self);
    /// Rewrites the handles in every value.
    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle);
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
pub(crate) const KEPT_CAPACITY: usize = 4096;

impl<T: SceneComponent> Column for Vec<Option<T>> {
    fn decode(&mut self, reader: &mut Reader<'_>, holders: &[u32]) -> Result<(), ReadError> {
        self.reserve(holders.len());
        for &holder in holders {
            reader.holder = holder;
            self.push(Some(T::read(reader)?));
        }
        Ok(())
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

    fn append(&mut self, other: &mut dyn Column) {
        let other = other.values_mut::<T>();
        // A large buffer would not be kept for the next spawn anyway, so it is taken over whole.
        if self.is_empty() && other.len() > KEPT_CAPACITY {
            std::mem::swap(self, other);
        } else {
            Vec::append(self, other);
        }
    }

    fn pad(&mut self, places: usize) -> Range<usize> {
        let start = self.len();
        self.resize_with(places, || None);
        start..places
    }

    fn swap_with(&mut self, start: usize, other: &mut dyn Column, places: Range<usize>) {
        self[start..][..places.len()].swap_with_slice(&mut other.values_mut()[places]);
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
}
