//! Handles as hecs entities, and components in hecs's columns.

use std::any::TypeId;

use hecs::{ColumnBatchBuilder, Entity, EntityRef, TypeInfo, World};

use super::{Edit, Identity, Source, convert};
use crate::column::Column;
use crate::{AnyComponent, ObjectHandle, ObjectRef, SceneComponent};

impl<T> From<ObjectRef<T>> for Entity {
    fn from(reference: ObjectRef<T>) -> Self {
        reference.handle.into()
    }
}

/// The batch of each of a column's values; `None` for one that stays.
pub type Destinations<'a> = &'a mut dyn Iterator<Item = Option<usize>>;
/// Looks at a component.
pub type Visit<'a> = &'a mut dyn FnMut(&dyn AnyComponent);
/// The entities to work on.
pub type Entities<'a> = &'a mut dyn Iterator<Item = Entity>;
/// Turns placeholders into handles.
pub type Map<'a> = &'a mut dyn FnMut(ObjectHandle) -> ObjectHandle;

/// How hecs holds one component type.
#[derive(Clone, Copy)]
pub struct Support {
    /// Which types stand for it.
    pub identity: Identity,
    /// The stored type.
    pub info: TypeInfo,
    /// Moves a column's values into batches.
    pub fill: fn(&mut dyn Column, Destinations<'_>, &[ColumnBatchBuilder]),
    /// Completes what `fill` began, once the entities exist.
    pub finish: fn(&mut World, Entities<'_>, Map<'_>),
    /// Reads it, if the entity has it.
    pub visit: fn(EntityRef<'_>, Visit<'_>),
    /// Adds or replaces it.
    pub insert: fn(&mut World, Entity, Box<dyn AnyComponent>),
    /// Removes it.
    pub remove: fn(&mut World, Entity),
    /// Changes it.
    pub edit: fn(&mut World, Entity, Edit<'_>),
}

fn fill<T: 'static, Stored: hecs::Component>(
    column: &mut dyn Column,
    to: Destinations<'_>,
    batches: &[ColumnBatchBuilder],
    store: fn(T) -> Stored,
) {
    let mut writers: Vec<_> = batches
        .iter()
        .map(ColumnBatchBuilder::writer::<Stored>)
        .collect();
    for (value, batch) in column.values_mut::<T>().iter_mut().zip(to) {
        if let Some(writer) = batch.and_then(|batch| writers[batch].as_mut()) {
            // A batch is as large as its rows, so there is room.
            value
                .take()
                .into_iter()
                .for_each(|value| _ = writer.push(store(value)));
        }
    }
}

fn edit_and_convert<T: SceneComponent, Target: From<T> + hecs::Component>(
    world: &mut World,
    entity: Entity,
    edit: impl FnOnce(&mut T),
) {
    let Ok(source) = world.query_one_mut::<&mut Source<T>>(entity) else {
        return;
    };
    edit(&mut source.0);
    convert::<T, Target>(&source.0)
        .into_iter()
        .for_each(|target| _ = world.insert_one(entity, target));
}

impl Support {
    pub(super) fn direct<T: SceneComponent>() -> Self {
        Self {
            identity: Identity {
                stored: TypeId::of::<T>(),
                inserted: TypeId::of::<T>(),
            },
            info: TypeInfo::of::<T>(),
            fill: |column, to, batches| fill::<T, T>(column, to, batches, |value| value),
            finish: |world, entities, map| {
                if T::registration().has_references() {
                    let mut values = world.view_mut::<&mut T>();
                    entities.for_each(|entity| {
                        values
                            .get_mut(entity)
                            .into_iter()
                            .for_each(|value| value.map_handles(map))
                    });
                }
            },
            visit: |entity, visit| {
                entity
                    .get::<&T>()
                    .into_iter()
                    .for_each(|value| visit(&*value))
            },
            insert: |world, entity, value| {
                value
                    .downcast::<T>()
                    .into_iter()
                    .for_each(|value| _ = world.insert_one(entity, value))
            },
            remove: |world, entity| _ = world.remove_one::<T>(entity),
            edit: |world, entity, edit| {
                world
                    .query_one_mut::<&mut T>(entity)
                    .into_iter()
                    .for_each(|value| edit(value))
            },
        }
    }

    pub(super) fn converted<T: SceneComponent, Target: From<T> + hecs::Component>() -> Self {
        Self {
            identity: Identity {
                stored: TypeId::of::<Source<T>>(),
                inserted: TypeId::of::<Target>(),
            },
            info: TypeInfo::of::<Source<T>>(),
            fill: |column, to, batches| fill::<T, _>(column, to, batches, Source),
            // The conversion must see final references.
            finish: |world, entities, map| {
                entities.for_each(|entity| {
                    edit_and_convert::<T, Target>(world, entity, |it| it.map_handles(map))
                })
            },
            visit: |entity, visit| {
                entity
                    .get::<&Source<T>>()
                    .filter(|_| entity.has::<Target>())
                    .into_iter()
                    .for_each(|source| visit(&source.0))
            },
            insert: |world, entity, value| {
                value
                    .downcast::<T>()
                    .into_iter()
                    .for_each(|value| _ = world.insert_one(entity, Source(value)));
                edit_and_convert::<T, Target>(world, entity, |_| {});
            },
            remove: |world, entity| _ = world.remove::<(Source<T>, Target)>(entity),
            edit: |world, entity, edit| {
                edit_and_convert::<T, Target>(world, entity, |value| edit(value))
            },
        }
    }
}
