//! Components that Bevy knows by reflection, as components like any other.

use std::any::TypeId;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock};

use bevy_ecs::reflect::ReflectComponent;
use bevy_reflect::{Reflect, ReflectFromPtr, TypeRegistration, TypeRegistry};
use foldhash::HashMap;
use scenebake_core::codec::{encode_with, mapped_copy};
use scenebake_core::engines::bevy::ReflectedType;

use crate::column::{Column, KEPT_CAPACITY};
use crate::registry::{ComponentType, Registration};
use crate::{
    AnyComponent, Error, ObjectHandle, ReadError, Reader, SchemaBuilder, TypeIndex, Writer,
};

/// A reflected component type.
pub struct Reflected {
    /// How its values are stored.
    pub ty: &'static ReflectedType,
    /// How an entity holds it.
    pub component: ReflectComponent,
    /// Reads a pointer to one.
    pub from_pointer: ReflectFromPtr,
}

impl Registration {
    /// That of a type in Bevy's registry, if it is a component.
    pub fn of_reflected(registry: &TypeRegistry, ty: &TypeRegistration) -> Option<&'static Self> {
        // A program has only so many types, so they are kept for ever.
        static KNOWN: LazyLock<RwLock<HashMap<TypeId, &'static Registration>>> =
            LazyLock::new(RwLock::default);

        let component = ty.data::<ReflectComponent>()?;
        let from_pointer = ty.data::<ReflectFromPtr>()?;
        let reflected = ReflectedType::in_registry(registry, ty.type_id())?;
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        Some(known.entry(ty.type_id()).or_insert_with(|| {
            let methods = Box::leak(Box::new(Reflected {
                ty: reflected,
                component: component.clone(),
                from_pointer: from_pointer.clone(),
            }));
            let name = ty.type_info().type_path_table().short_path();
            Box::leak(Box::new(Self::with_methods(name, methods, None)))
        }))
    }

    /// The type, if it is a reflected one.
    pub fn reflected(&self) -> Option<&'static Reflected> {
        (self.methods as &dyn std::any::Any).downcast_ref()
    }
}

impl ComponentType for Reflected {
    fn path(&self) -> &'static str {
        self.ty.info().type_path()
    }

    fn describe(&self, schema: &mut SchemaBuilder) -> TypeIndex {
        self.ty.describe(schema)
    }

    fn new_column(&self, component: &'static Registration) -> Box<dyn Column> {
        Box::new(ReflectedColumn {
            component,
            values: Vec::new(),
        })
    }

    fn read(
        &self,
        component: &'static Registration,
        reader: &mut Reader<'_>,
    ) -> Result<Box<dyn AnyComponent>, ReadError> {
        let value = self.ty.read(reader)?;
        Ok(Box::new(ReflectedComponent { component, value }))
    }
}

fn type_of(component: &Registration) -> &'static ReflectedType {
    let reflected = component.reflected();
    reflected.expect("it was made for a reflected type").ty
}

/// A value of a reflected component type.
pub struct ReflectedComponent {
    component: &'static Registration,
    /// It has the very type, and is no dynamic stand-in.
    pub value: Box<dyn Reflect>,
}

impl ReflectedComponent {
    /// A copy of what an entity holds. If it cannot be copied, writing the result fails.
    pub fn copy_of(component: &'static Registration, live: &dyn Reflect) -> Box<dyn AnyComponent> {
        match type_of(component).copy(live) {
            Ok(value) => Box::new(Self { component, value }),
            Err(error) => Box::new(Uncopied { component, error }),
        }
    }

    /// The value in a component that has a reflected type.
    pub fn unwrap(component: Box<dyn AnyComponent>) -> Box<dyn Reflect> {
        component.into_registered::<Self>().value
    }
}

impl AnyComponent for ReflectedComponent {
    fn component_type(&self) -> &'static Registration {
        self.component
    }

    fn write_erased(&self, writer: &mut Writer<'_>) {
        type_of(self.component).write(&*self.value, writer);
    }

    fn differs(&self, other: &dyn AnyComponent) -> bool {
        other.component_type() != self.component
            || encode_with(|writer| self.write_erased(writer))
                != encode_with(|writer| other.write_erased(writer))
    }

    fn follow_erased(&mut self, old: &dyn AnyComponent, new: &mut dyn AnyComponent) {
        if let (Some(old), Some(new)) = (old.downcast_ref::<Self>(), new.downcast_ref::<Self>()) {
            type_of(self.component).follow(&mut *self.value, &*old.value, &*new.value);
        }
    }
}

/// Stands for a component that could not be copied, so that a save fails rather than loses it.
struct Uncopied {
    component: &'static Registration,
    error: Error,
}

impl AnyComponent for Uncopied {
    fn component_type(&self) -> &'static Registration {
        self.component
    }

    fn write_erased(&self, writer: &mut Writer<'_>) {
        writer.fail(self.error.clone());
    }

    fn differs(&self, _: &dyn AnyComponent) -> bool {
        true
    }

    fn follow_erased(&mut self, _: &dyn AnyComponent, _: &mut dyn AnyComponent) {}
}

/// The values of one reflected type.
pub struct ReflectedColumn {
    component: &'static Registration,
    values: Vec<Option<ReflectedComponent>>,
}

/// A value that was decoded a moment ago, and that the next ones may repeat.
struct Recent<'a> {
    bytes: &'a [u8],
    /// What decoding it counted against the limit.
    expanded: usize,
    index: usize,
}

/// How many distinct values a decode remembers.
const RECENT_VALUES: usize = 16;

impl ReflectedColumn {
    /// Moves a value out of a column of a reflected type.
    pub fn take_from(column: &mut dyn Column, index: usize) -> Option<Box<dyn Reflect>> {
        Some(Self::of(column).values[index].take()?.value)
    }

    fn of(column: &mut dyn Column) -> &mut Self {
        (column as &mut dyn std::any::Any)
            .downcast_mut()
            .expect("a column is found through the registration of its type")
    }

    /// Reflection is slow, so a value whose bytes were just seen is copied instead. No value's
    /// bytes are the start of another's.
    fn decode_one<'a>(
        &self,
        reader: &mut Reader<'a>,
        recent: &mut VecDeque<Recent<'a>>,
    ) -> Result<Box<dyn Reflect>, ReadError> {
        let ty = type_of(self.component);
        let rest = reader.rest;
        if let Some(same) = recent.iter().find(|seen| rest.starts_with(seen.bytes)) {
            reader.read_bytes(same.bytes.len())?;
            reader.expand(same.expanded)?;
            let earlier = self.values[same.index].as_ref().expect("it was just made");
            return Ok(ty.copy(&*earlier.value)?);
        }

        let expanded = reader.expanded;
        let value = ty.read(reader)?;
        recent.truncate(RECENT_VALUES - 1);
        recent.push_front(Recent {
            bytes: &rest[..rest.len() - reader.rest.len()],
            expanded: (reader.expanded - expanded) as usize,
            index: self.values.len(),
        });
        Ok(value)
    }
}

impl Column for ReflectedColumn {
    fn decode(&mut self, reader: &mut Reader<'_>, holders: &[u32]) -> Result<(), ReadError> {
        let component = self.component;
        let has_references = component.has_references();
        let mut recent = VecDeque::new();
        self.values.reserve(holders.len());
        for &holder in holders {
            // A reference counts from its holder, so the same bytes are another value.
            if has_references {
                recent.clear();
            }
            reader.holder = holder;
            let value = self.decode_one(reader, &mut recent)?;
            self.values
                .push(Some(ReflectedComponent { component, value }));
        }
        Ok(())
    }

    fn get(&self, index: usize) -> Option<&dyn AnyComponent> {
        Some(self.values[index].as_ref()?)
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut dyn AnyComponent> {
        Some(self.values[index].as_mut()?)
    }

    fn take(&mut self, index: usize) -> Option<Box<dyn AnyComponent>> {
        Some(Box::new(self.values[index].take()?))
    }

    fn discard(&mut self, index: usize) {
        self.values[index] = None;
    }

    fn put(&mut self, index: usize, value: Box<dyn AnyComponent>) {
        if index == self.values.len() {
            self.values.push(None);
        }
        self.values[index] = Some(value.into_registered());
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
        for ReflectedComponent { value, .. } in self.values.iter_mut().flatten() {
            let write = |writer: &mut Writer<'_>| ty.write(&**value, writer);
            if let Some(mapped) = mapped_copy(write, |reader| ty.read(reader), map) {
                *value = mapped;
            }
        }
    }
}
