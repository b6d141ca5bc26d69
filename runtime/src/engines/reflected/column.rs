//! The values of one reflected type, in bulk.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use bevy_reflect::Reflect;
use scenebake_core::codec::mapped_copy;

use super::{ReflectedComponent, type_of};
use crate::column::{Column, KEPT_CAPACITY};
use crate::registry::Registration;
use crate::{AnyComponent, Error, ObjectHandle, ReadError, Reader, Writer};

/// The values of one reflected type.
pub struct ReflectedColumn {
    component: &'static Registration,
    values: Vec<Option<Held>>,
}

enum Held {
    Own(ReflectedComponent),
    /// One of many that are alike. It is copied only as it is taken, so that a level's copies pass
    /// through the same few bytes of memory one after the other.
    Repeat(Arc<ReflectedComponent>),
}

impl Held {
    fn get(&self) -> &ReflectedComponent {
        match self {
            Self::Own(own) => own,
            Self::Repeat(shared) => shared,
        }
    }

    fn get_mut(&mut self) -> &mut ReflectedComponent {
        match self {
            Self::Own(own) => own,
            Self::Repeat(shared) => {
                *self = Self::Own(copy_again(shared));
                self.get_mut()
            }
        }
    }

    fn into_own(self) -> ReflectedComponent {
        match self {
            Self::Own(own) => own,
            Self::Repeat(shared) => copy_again(&shared),
        }
    }
}

fn copy(original: &ReflectedComponent) -> Result<ReflectedComponent, Error> {
    Ok(ReflectedComponent {
        component: original.component,
        value: type_of(original.component).copy(&*original.value)?,
    })
}

fn copy_again(shared: &ReflectedComponent) -> ReflectedComponent {
    copy(shared).expect("what is shared is a copy itself")
}

/// A value that was decoded a moment ago, and that the next ones may repeat.
struct Recent<'a> {
    bytes: &'a [u8],
    /// What decoding it counted against the limit.
    expanded: usize,
    index: usize,
    /// Made for its first repeat.
    shared: Option<Arc<ReflectedComponent>>,
}

/// How many distinct values a decode remembers.
const RECENT_VALUES: usize = 16;

impl ReflectedColumn {
    pub(super) fn new(component: &'static Registration) -> Self {
        Self {
            component,
            values: Vec::new(),
        }
    }

    /// Moves a value out of a column of a reflected type.
    pub fn take_from(column: &mut dyn Column, index: usize) -> Option<Box<dyn Reflect>> {
        Some(Self::of(column).values[index].take()?.into_own().value)
    }

    fn of(column: &mut dyn Column) -> &mut Self {
        (column as &mut dyn std::any::Any)
            .downcast_mut()
            .expect("a column is found through the registration of its type")
    }

    /// Reflection is slow, so a value whose bytes were just seen is not read again. No value's
    /// bytes are the start of another's.
    fn decode_one<'a>(
        &self,
        reader: &mut Reader<'a>,
        recent: &mut VecDeque<Recent<'a>>,
    ) -> Result<Held, ReadError> {
        let rest = reader.rest;
        if let Some(same) = recent.iter_mut().find(|seen| rest.starts_with(seen.bytes)) {
            reader.read_bytes(same.bytes.len())?;
            reader.expand(same.expanded)?;
            if let Some(shared) = &same.shared {
                return Ok(Held::Repeat(shared.clone()));
            }
            let earlier = self.values[same.index].as_ref().expect("it was just made");
            let shared = same.shared.insert(copy(earlier.get())?.into());
            return Ok(Held::Repeat(shared.clone()));
        }

        let expanded = reader.expanded;
        let component = self.component;
        let value = type_of(component).read(reader)?;
        recent.truncate(RECENT_VALUES - 1);
        recent.push_front(Recent {
            bytes: &rest[..rest.len() - reader.rest.len()],
            expanded: (reader.expanded - expanded) as usize,
            index: self.values.len(),
            shared: None,
        });
        Ok(Held::Own(ReflectedComponent { component, value }))
    }
}

impl Column for ReflectedColumn {
    fn decode(&mut self, reader: &mut Reader<'_>, holders: &[u32]) -> Result<(), ReadError> {
        let has_references = self.component.has_references();
        let mut recent = VecDeque::new();
        self.values.reserve(holders.len());
        for &holder in holders {
            // A reference counts from its holder, so the same bytes are another value.
            if has_references {
                recent.clear();
            }
            reader.holder = holder;
            let value = self.decode_one(reader, &mut recent)?;
            self.values.push(Some(value));
        }
        Ok(())
    }

    fn get(&self, index: usize) -> Option<&dyn AnyComponent> {
        Some(self.values[index].as_ref()?.get())
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut dyn AnyComponent> {
        Some(self.values[index].as_mut()?.get_mut())
    }

    fn take(&mut self, index: usize) -> Option<Box<dyn AnyComponent>> {
        Some(Box::new(self.values[index].take()?.into_own()))
    }

    fn discard(&mut self, index: usize) {
        self.values[index] = None;
    }

    fn put(&mut self, index: usize, value: Box<dyn AnyComponent>) {
        if index == self.values.len() {
            self.values.push(None);
        }
        self.values[index] = Some(Held::Own(value.into_registered()));
    }

    fn append(&mut self, other: &mut dyn Column) {
        self.values.append(&mut Self::of(other).values);
    }

    fn pad(&mut self, places: usize) -> Range<usize> {
        let start = self.values.len();
        self.values.resize_with(places, || None);
        start..places
    }

    fn swap_with(&mut self, start: usize, other: &mut dyn Column, places: Range<usize>) {
        self.values[start..][..places.len()].swap_with_slice(&mut Self::of(other).values[places]);
    }

    fn compact(&mut self) {
        self.values.retain(Option::is_some);
    }

    fn clear(&mut self) {
        self.values.clear();
        self.values.shrink_to(KEPT_CAPACITY);
    }

    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        let ty = type_of(self.component);
        for held in self.values.iter_mut().flatten() {
            let write = |writer: &mut Writer<'_>| ty.write(&*held.get().value, writer);
            if let Some(mapped) = mapped_copy(write, |reader| ty.read(reader), map) {
                held.get_mut().value = mapped;
            }
        }
    }
}
