//! Handles as Bevy entities, and components as Bevy components.

use std::alloc::Layout;
use std::any::TypeId;

use bevy_ecs::component::{Component, ComponentId, Mutable, StorageType};
use bevy_ecs::entity::{Entity, EntityMapper, MapEntities};
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::world::{EntityRef, EntityWorldMut, World};

use super::{Converted, Direct, Identity, IsBevy, Source, convert};
use crate::column::Column;
use crate::{AnyComponent, ObjectRef, SceneComponent};

impl<T> From<ObjectRef<T>> for Entity {
    fn from(reference: ObjectRef<T>) -> Self {
        reference.handle.into()
    }
}

impl<T> MapEntities for ObjectRef<T> {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        self.handle.map_entities(mapper);
    }
}

impl<T: Send + Sync + 'static> Component for Source<T> {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

/// Takes over a value. It is told which of the two ids from [`Support::register`] that value has.
pub type Sink<'a> = &'a mut dyn FnMut(usize, OwningPtr<'_>, Layout);

/// How Bevy holds one component type.
#[derive(Clone, Copy)]
pub struct Support {
    /// Which types stand for it.
    pub identity: Identity,
    /// Whether the inserted type is one side of a relationship.
    pub is_relationship: bool,
    /// The ids of the stored type and of the inserted one.
    pub register: fn(&mut World) -> [ComponentId; 2],
    /// Moves a column's value out, as one component or two.
    pub take: fn(&mut dyn Column, usize, Sink<'_>),
    /// Reads it.
    pub get: fn(EntityRef<'_>) -> Option<&dyn AnyComponent>,
    /// Adds or replaces it.
    pub insert: fn(&mut EntityWorldMut<'_>, Box<dyn AnyComponent>),
    /// Removes it.
    pub remove: fn(&mut EntityWorldMut<'_>),
    /// Changes it, in a way that hooks and change detection see.
    pub edit: fn(&mut EntityWorldMut<'_>, super::Edit<'_>),
}

fn give<C>(value: C, which: usize, sink: Sink<'_>) {
    OwningPtr::make(value, |pointer| sink(which, pointer, Layout::new::<C>()));
}

impl<T: SceneComponent + Component> IsBevy for Direct<T> {
    fn bevy(&self) -> Option<Support> {
        Some(Support {
            identity: Identity {
                stored: TypeId::of::<T>(),
                inserted: TypeId::of::<T>(),
            },
            is_relationship: T::relationship_accessor().is_some(),
            register: |world| [world.register_component::<T>(); 2],
            take: |column, index, sink| {
                column.values_mut::<T>()[index]
                    .take()
                    .into_iter()
                    .for_each(|value| give(value, 0, sink))
            },
            get: |entity| Some(entity.get::<T>()?),
            insert: |entity, value| {
                value
                    .downcast::<T>()
                    .into_iter()
                    .for_each(|value| _ = entity.insert(value))
            },
            remove: |entity| _ = entity.remove::<T>(),
            edit: |entity, edit| _ = entity.modify_component::<T, _>(|value| edit(value)),
        })
    }
}

impl<T: SceneComponent, Target: From<T> + Component> IsBevy for Converted<T, Target> {
    fn bevy(&self) -> Option<Support> {
        Some(Support {
            identity: Identity {
                stored: TypeId::of::<Source<T>>(),
                inserted: TypeId::of::<Target>(),
            },
            is_relationship: Target::relationship_accessor().is_some(),
            register: |world| {
                [
                    world.register_component::<Source<T>>(),
                    world.register_component::<Target>(),
                ]
            },
            take: |column, index, sink| {
                let Some(value) = column.values_mut::<T>()[index].take() else {
                    return;
                };
                convert::<T, Target>(&value)
                    .into_iter()
                    .for_each(|target| give(target, 1, sink));
                give(Source(value), 0, sink);
            },
            get: |entity| {
                Some(
                    &entity
                        .get::<Source<T>>()
                        .filter(|_| entity.contains::<Target>())?
                        .0,
                )
            },
            insert: |entity, value| {
                let both = value
                    .downcast::<T>()
                    .and_then(|value| Some((convert::<T, Target>(&value)?, Source(value))));
                both.into_iter().for_each(|both| _ = entity.insert(both));
            },
            remove: |entity| _ = entity.remove::<(Source<T>, Target)>(),
            edit: |entity, edit| {
                let Some(mut source) = entity.get_mut::<Source<T>>() else {
                    return;
                };
                edit(&mut source.0);
                convert::<T, Target>(&source.0)
                    .into_iter()
                    .for_each(|target| _ = entity.insert(target));
            },
        })
    }
}
