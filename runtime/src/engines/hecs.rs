//! Handles as hecs entities, and components in hecs's columns.

use std::any::{Any, TypeId};
use std::ops::Range;

use hecs::{ColumnBatchBuilder, Entity, EntityRef, TypeInfo, World};

use super::{Edit, Identity, Source, convert};
use crate::column::Column;
use crate::{AnyComponent, ObjectHandle, ObjectRef, SceneComponent};

impl<T> From<ObjectRef<T>> for Entity {
    fn from(reference: ObjectRef<T>) -> Self {
        reference.handle.into()
    }
}

/// Runs of a column's values, each with the index of its builder.
pub type Destinations<'a> = &'a [(Range<usize>, usize)];
/// Looks at a component.
pub type Visit<'a> = &'a mut dyn FnMut(&dyn AnyComponent);
/// Looks at a component that may be missing.
pub type VisitEach<'a> = &'a mut dyn FnMut(Option<&dyn AnyComponent>);
/// Looks at the source of an `into` component, and at what that became.
pub type VisitBoth<'a> = &'a mut dyn FnMut(&dyn AnyComponent, &dyn Any);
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
    /// Moves a column's values into the builders of their archetypes.
    pub fill: fn(&mut dyn Column, Destinations<'_>, &[ColumnBatchBuilder]),
    /// Completes what `fill` began, once the entities exist.
    pub finish: fn(&mut World, Entities<'_>, Map<'_>),
    /// Reads it, if the entity has it.
    pub visit: fn(EntityRef<'_>, Visit<'_>),
    /// Reads it with what it became, if the entity has it and it has `into`.
    pub visit_both: fn(EntityRef<'_>, VisitBoth<'_>),
    /// Reads the stored type of each entity.
    pub visit_each: fn(&World, Entities<'_>, VisitEach<'_>),
    /// The entities that have the stored type.
    pub holders: fn(&World) -> Vec<Entity>,
    /// Adds or replaces it.
    pub insert: fn(&mut World, Entity, Box<dyn AnyComponent>),
    /// Removes it.
    pub remove: fn(&mut World, Entity),
    /// Changes it.
    pub edit: fn(&mut World, Entity, Edit<'_>),
}

impl Support {
    pub(super) fn direct<T: SceneComponent>() -> Self {
        Self {
            identity: Identity {
                stored: TypeId::of::<T>(),
                inserted: TypeId::of::<T>(),
            },
            info: TypeInfo::of::<T>(),
            fill: |column, destinations, builders| {
                fill::<T, T>(column, destinations, builders, |value| value);
            },
            finish: map_handles::<T>,
            visit_both: |_, _| {},
            visit_each: |world, entities, visit| {
                visit_each::<T>(world, entities, visit, |value| value);
            },
            holders: holders::<T>,
            visit: |entity, visit| {
                if let Some(value) = entity.get::<&T>() {
                    visit(&*value);
                }
            },
            insert: |world, entity, value| insert(world, entity, value.into_registered::<T>()),
            remove: remove::<(T,)>,
            edit: |world, entity, edit| {
                if let Ok(value) = world.query_one_mut::<&mut T>(entity) {
                    edit(value);
                }
            },
        }
    }

    pub(super) fn converted<T: SceneComponent, Inserted: From<T> + hecs::Component>() -> Self {
        Self {
            identity: Identity {
                stored: TypeId::of::<Source<T>>(),
                inserted: TypeId::of::<Inserted>(),
            },
            info: TypeInfo::of::<Source<T>>(),
            fill: |column, destinations, builders| {
                fill::<T, _>(column, destinations, builders, Source);
            },
            // The conversion must see final references.
            finish: |world, entities, map| {
                for entity in entities {
                    edit_and_convert::<T, Inserted>(world, entity, |value| value.map_handles(map));
                }
            },
            visit: |entity, visit| {
                // A game that removes the inserted type has removed the component.
                if let Some(source) = entity.get::<&Source<T>>()
                    && entity.has::<Inserted>()
                {
                    visit(&source.0);
                }
            },
            insert: |world, entity, value| {
                insert(world, entity, Source(value.into_registered::<T>()));
                edit_and_convert::<T, Inserted>(world, entity, |_| {});
            },
            remove: remove::<(Source<T>, Inserted)>,
            visit_both: |entity, visit| {
                if let Some((source, inserted)) =
                    entity.get::<&Source<T>>().zip(entity.get::<&Inserted>())
                {
                    visit(&source.0, &*inserted);
                }
            },
            visit_each: |world, entities, visit| {
                visit_each::<Source<T>>(world, entities, visit, |source| &source.0);
            },
            holders: holders::<Source<T>>,
            edit: |world, entity, edit| {
                edit_and_convert::<T, Inserted>(world, entity, |value| edit(value));
            },
        }
    }
}

fn fill<T: 'static, Stored: hecs::Component>(
    column: &mut dyn Column,
    destinations: Destinations<'_>,
    builders: &[ColumnBatchBuilder],
    store: impl Fn(T) -> Stored,
) {
    let mut writers: Vec<_> = builders
        .iter()
        .map(ColumnBatchBuilder::writer::<Stored>)
        .collect();
    let values = column.values_mut::<T>();
    for (indices, builder) in destinations {
        let writer = writers[*builder].as_mut().expect("its layout has the type");
        for value in values[indices.clone()].iter_mut().filter_map(Option::take) {
            let pushed = writer.push(store(value));
            debug_assert!(pushed.is_ok(), "a builder has room for each of its rows");
        }
    }
}

fn visit_each<Stored: hecs::Component>(
    world: &World,
    entities: Entities<'_>,
    visit: VisitEach<'_>,
    value: impl Fn(&Stored) -> &dyn AnyComponent,
) {
    let values = world.view::<&Stored>();
    for entity in entities {
        visit(values.get(entity).map(&value));
    }
}

fn holders<Stored: hecs::Component>(world: &World) -> Vec<Entity> {
    world.query::<Entity>().with::<&Stored>().iter().collect()
}

fn map_handles<T: SceneComponent>(world: &mut World, entities: Entities<'_>, map: Map<'_>) {
    if !T::registration().has_references() {
        return;
    }
    let mut values = world.view_mut::<&mut T>();
    for entity in entities {
        if let Some(value) = values.get_mut(entity) {
            value.map_handles(map);
        }
    }
}

fn insert(world: &mut World, entity: Entity, component: impl hecs::Component) {
    // The game may have despawned the entity through hecs.
    let _ = world.insert_one(entity, component);
}

fn remove<Components: hecs::Bundle + 'static>(world: &mut World, entity: Entity) {
    // The game may have removed them through hecs.
    let _ = world.remove::<Components>(entity);
}

/// Changes the source of an `into` component, and inserts what it then converts to.
fn edit_and_convert<T: SceneComponent, Inserted: From<T> + hecs::Component>(
    world: &mut World,
    entity: Entity,
    edit: impl FnOnce(&mut T),
) {
    let Ok(Source(value)) = world.query_one_mut::<&mut Source<T>>(entity) else {
        return;
    };
    edit(value);
    let inserted = convert::<T, Inserted>(value);
    world
        .insert_one(entity, inserted)
        .expect("the entity was just found");
}
