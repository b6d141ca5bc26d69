//! The values of one reflected type, in bulk.

use std::collections::VecDeque;

use bevy_reflect::Reflect;
use scenebake::host::{Column, KEPT_CAPACITY, Registration};
use scenebake::{AnyComponent, Error, ObjectHandle, ReadError, Reader, Writer};
use scenebake_core::codec::mapped_copy;
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::format::Outside;

use super::types::{ReflectedComponent, type_of};

/// The values of one reflected type.
pub(crate) struct ReflectedColumn {
    component: &'static Registration,
    ty: &'static ReflectedType,
    values: Vec<Option<Held>>,
    /// The values that are repeated.
    shared: Vec<ReflectedComponent>,
}

enum Held {
    Own(ReflectedComponent),
    /// One of many that are alike. It is copied only as it is taken, so that a level's copies pass
    /// through the same few bytes of memory one after the other.
    Repeat(usize),
}

#[inline]
fn copy(ty: &ReflectedType, original: &ReflectedComponent) -> Result<ReflectedComponent, Error> {
    Ok(ReflectedComponent {
        component: original.component,
        value: ty.copy(&*original.value)?,
    })
}

/// A value that was decoded a moment ago, and that the next ones may repeat.
struct Recent<'a> {
    bytes: &'a [u8],
    /// What decoding it counted against the limit.
    expanded: usize,
    index: usize,
    /// Made for its first repeat.
    shared: Option<usize>,
}

/// How many distinct values a decode remembers.
const RECENT_VALUES: usize = 16;

impl ReflectedColumn {
    pub(super) fn new(component: &'static Registration) -> Self {
        Self {
            component,
            ty: type_of(component),
            values: Vec::new(),
            shared: Vec::new(),
        }
    }

    /// Moves a value out.
    #[inline]
    pub fn take_value(&mut self, index: usize) -> Option<Box<dyn Reflect>> {
        Some(self.take_own(index)?.value)
    }

    #[inline]
    fn take_own(&mut self, index: usize) -> Option<ReflectedComponent> {
        Some(match self.values[index].take()? {
            Held::Own(own) => own,
            Held::Repeat(shared) => {
                copy(self.ty, &self.shared[shared]).expect("what is shared is a copy itself")
            }
        })
    }

    fn get_held<'a>(&'a self, held: &'a Held) -> &'a ReflectedComponent {
        match held {
            Held::Own(own) => own,
            Held::Repeat(shared) => &self.shared[*shared],
        }
    }

    fn share(&mut self, value: ReflectedComponent) -> usize {
        self.shared.push(value);
        self.shared.len() - 1
    }

    /// A column of a reflected type.
    pub fn of(column: &mut dyn Column) -> &mut Self {
        (column as &mut dyn std::any::Any)
            .downcast_mut()
            .expect("a column is found through the registration of its type")
    }

    /// Reflection is slow, so a value whose bytes were just seen is not read again. No value's
    /// bytes are the start of another's.
    fn decode_one<'a>(
        &mut self,
        reader: &mut Reader<'a>,
        recent: &mut VecDeque<Recent<'a>>,
    ) -> Result<Held, ReadError> {
        let rest = reader.rest;
        if let Some(same) = recent.iter_mut().find(|seen| rest.starts_with(seen.bytes)) {
            reader.read_bytes(same.bytes.len())?;
            reader.expand(same.expanded)?;
            if let Some(shared) = same.shared {
                return Ok(Held::Repeat(shared));
            }
            let earlier = self.values[same.index].as_ref().expect("it was just made");
            let shared = self.share(copy(self.ty, self.get_held(earlier))?);
            same.shared = Some(shared);
            return Ok(Held::Repeat(shared));
        }

        let expanded = reader.expanded;
        let component = self.component;
        let value = self.ty.read(reader)?;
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
    fn decode(
        &mut self,
        reader: &mut Reader<'_>,
        holders: &[u32],
        is_constant: bool,
    ) -> Result<(), ReadError> {
        let has_references = self.component.has_references();
        let mut recent = VecDeque::new();
        if is_constant
            && !has_references
            && let [first, others @ ..] = holders
        {
            reader.holder = *first;
            let (start, expanded) = (reader.rest.len(), reader.expanded);
            let value = self.decode_one(reader, &mut recent)?;
            let each = (start - reader.rest.len()) + (reader.expanded - expanded) as usize;
            reader.expand(each.saturating_mul(others.len()))?;
            let shared = self.share(copy(self.ty, self.get_held(&value))?);
            self.values.push(Some(value));
            self.values
                .extend(others.iter().map(|_| Some(Held::Repeat(shared))));
            return Ok(());
        }
        reader.read_run(holders, is_constant, |reader| {
            // A reference counts from its holder, so the same bytes are another value.
            if has_references {
                recent.clear();
            }
            let value = self.decode_one(reader, &mut recent)?;
            self.values.push(Some(value));
            Ok(())
        })
    }

    fn reserve(&mut self, more: usize) {
        self.values.reserve(more);
    }

    fn places(&self) -> usize {
        self.values.len()
    }

    fn get(&self, index: usize) -> Option<&dyn AnyComponent> {
        Some(self.get_held(self.values[index].as_ref()?))
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut dyn AnyComponent> {
        let own = self.take_own(index)?;
        match self.values[index].insert(Held::Own(own)) {
            Held::Own(own) => Some(own),
            Held::Repeat(_) => None,
        }
    }

    fn take(&mut self, index: usize) -> Option<Box<dyn AnyComponent>> {
        Some(Box::new(self.take_own(index)?))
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

    fn take_over(&mut self, start: usize, other: &mut dyn Column, indices: &[u32]) {
        self.pad(self.values.len().max(start + indices.len()));
        let other = Self::of(other);
        for (place, &index) in self.values[start..].iter_mut().zip(indices) {
            *place = other.take_own(index as usize).map(Held::Own);
        }
    }

    fn pad(&mut self, places: usize) {
        self.values.resize_with(places, || None);
    }

    fn compact(&mut self) {
        self.values.retain(Option::is_some);
    }

    fn clear(&mut self) {
        self.shared.clear();
        self.values.clear();
        self.values.shrink_to(KEPT_CAPACITY);
    }

    fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        let ty = self.ty;
        // Values with references are never repeats.
        for held in self.values.iter_mut().flatten() {
            let Held::Own(own) = held else {
                continue;
            };
            let write = |writer: &mut Writer<'_>| ty.write(&*own.value, writer);
            if let Some(mapped) = mapped_copy(write, |reader| ty.read(reader), map) {
                own.value = mapped;
            }
        }
    }

    fn each_handle(&mut self, index: usize, visit: &mut dyn FnMut(ObjectHandle)) {
        let Some(held) = &self.values[index] else {
            return;
        };
        let mut outside = Outside::default();
        self.get_held(held)
            .write_erased(&mut Writer::copying(&mut Vec::new(), &mut outside));
        for handle in outside.objects {
            visit(handle);
        }
    }
}
