//! Handles as Bevy entities, and components as Bevy components.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use bevy_ecs::component::{Component, ComponentId, Mutable, StorageType};
use bevy_ecs::entity::{Entity, EntityMapper, MapEntities};
use bevy_ecs::world::{EntityRef, EntityWorldMut, World};

use super::{Converted, Direct, Edit, Identity, IsBevy, Source, convert};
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

/// Components on their way out of a column. Whoever gets this owns the values.
pub struct Moved<'a> {
    first: NonNull<u8>,
    count: usize,
    ty: TypeId,
    values: PhantomData<&'a mut ()>,
}

impl<'a> Moved<'a> {
    fn of<C: 'static>(values: &'a mut [ManuallyDrop<C>]) -> Self {
        Self {
            count: values.len(),
            first: NonNull::from(values).cast(),
            ty: TypeId::of::<C>(),
            values: PhantomData,
        }
    }

    /// Where the first value is, how many lie there side by side, and their type.
    #[inline]
    pub fn into_parts(self) -> (NonNull<u8>, usize, TypeId) {
        (self.first, self.count, self.ty)
    }
}

/// Takes over values. It is told which of the two ids from [`Support::register`] they have.
pub type Sink<'a> = &'a mut dyn FnMut(usize, Moved<'_>);

/// Looks at a component that may be missing.
pub type VisitEach<'a> = &'a mut dyn FnMut(Option<&dyn AnyComponent>);

/// How Bevy holds one component type.
#[derive(Clone, Copy)]
pub struct Support {
    /// Which types stand for it.
    pub identity: Identity,
    /// Whether the inserted type is one side of a relationship.
    pub is_relationship: bool,
    /// The ids of the stored type and of the inserted one.
    pub register: fn(&mut World) -> [ComponentId; 2],
    /// Moves the values at some of a column's indices out, each as one component or two.
    pub take: fn(&mut dyn Column, &[u32], Sink<'_>),
    /// Reads it.
    pub get: fn(EntityRef<'_>) -> Option<&dyn AnyComponent>,
    /// Reads the stored type of each entity.
    pub get_each: fn(&World, &mut dyn Iterator<Item = Entity>, VisitEach<'_>),
    /// Reads what the game's systems see of it.
    pub inserted: fn(EntityRef<'_>) -> Option<&dyn Any>,
    /// Adds the components that it requires, where those are missing.
    pub complete: fn(&mut EntityWorldMut<'_>),
    /// Adds or replaces it.
    pub insert: fn(&mut EntityWorldMut<'_>, Box<dyn AnyComponent>),
    /// Removes it.
    pub remove: fn(&mut EntityWorldMut<'_>),
    /// Changes it, in a way that hooks and change detection see.
    pub edit: fn(&mut EntityWorldMut<'_>, Edit<'_>),
}

/// The places of the two ids from [`Support::register`].
const STORED: usize = 0;
const INSERTED: usize = 1;

fn give<C: 'static>(mut values: impl ExactSizeIterator<Item = C>, which: usize, sink: Sink<'_>) {
    // A prefab's come one by one, and then need no memory.
    if values.len() == 1 {
        let mut only = values.next().map(ManuallyDrop::new);
        return sink(which, Moved::of(only.as_mut_slice()));
    }
    // All are made first, so that a panic in the game's `From` drops those before it.
    let made: Vec<C> = values.collect();
    let mut moving: Vec<_> = made.into_iter().map(ManuallyDrop::new).collect();
    sink(which, Moved::of(&mut moving));
}

fn get_each<Stored: Component>(
    world: &World,
    entities: &mut dyn Iterator<Item = Entity>,
    visit: VisitEach<'_>,
    value: impl Fn(&Stored) -> &dyn AnyComponent,
) {
    for entity in entities {
        visit(world.get::<Stored>(entity).map(&value));
    }
}

const TAKEN_ONCE: &str = "a value is taken once";

/// Bevy adds what a component requires only as it is inserted. The entity keeps the one it has.
fn complete<C: Component>(entity: &mut EntityWorldMut<'_>, copy: Option<C>) {
    if let Some(copy) = copy {
        entity.insert_if_new(copy);
    }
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
            take: |column, indices, sink| {
                let values = column.values_mut::<T>();
                let take = |&index: &u32| values[index as usize].take().expect(TAKEN_ONCE);
                give(indices.iter().map(take), STORED, sink);
            },
            get: |entity| Some(entity.get::<T>()?),
            get_each: |world, entities, visit| get_each::<T>(world, entities, visit, |value| value),
            inserted: |entity| Some(entity.get::<T>()?),
            complete: |entity| complete(entity, entity.get::<T>().map(convert::<T, T>)),
            insert: |entity, value| {
                entity.insert(value.into_registered::<T>());
            },
            remove: |entity| {
                entity.remove::<T>();
            },
            edit: |entity, edit| {
                entity.modify_component::<T, _>(|value| edit(value));
            },
        })
    }
}

impl<T: SceneComponent, Inserted: From<T> + Component> IsBevy for Converted<T, Inserted> {
    fn bevy(&self) -> Option<Support> {
        Some(Support {
            identity: Identity {
                stored: TypeId::of::<Source<T>>(),
                inserted: TypeId::of::<Inserted>(),
            },
            is_relationship: Inserted::relationship_accessor().is_some(),
            register: |world| {
                [
                    world.register_component::<Source<T>>(),
                    world.register_component::<Inserted>(),
                ]
            },
            take: Self::take,
            get: Self::get,
            get_each: |world, entities, visit| {
                get_each::<Source<T>>(world, entities, visit, |source| &source.0);
            },
            inserted: |entity| Some(entity.get::<Inserted>()?),
            complete: |entity| {
                let source = entity.get::<Source<T>>();
                complete(
                    entity,
                    source.map(|Source(value)| convert::<T, Inserted>(value)),
                );
            },
            insert: Self::insert,
            remove: |entity| {
                entity.remove::<(Source<T>, Inserted)>();
            },
            edit: Self::edit,
        })
    }
}

impl<T: SceneComponent, Inserted: From<T> + Component> Converted<T, Inserted> {
    fn take(column: &mut dyn Column, indices: &[u32], sink: Sink<'_>) {
        let values = column.values_mut::<T>();
        let converted = |&index: &u32| {
            convert::<T, Inserted>(values[index as usize].as_ref().expect(TAKEN_ONCE))
        };
        give(indices.iter().map(converted), INSERTED, sink);
        let source = |&index: &u32| Source(values[index as usize].take().expect(TAKEN_ONCE));
        give(indices.iter().map(source), STORED, sink);
    }

    fn get(entity: EntityRef<'_>) -> Option<&dyn AnyComponent> {
        let Source(value) = entity.get::<Source<T>>()?;
        // A game that removes the inserted type has removed the component.
        if !entity.contains::<Inserted>() {
            return None;
        }
        Some(value)
    }

    fn insert(entity: &mut EntityWorldMut<'_>, value: Box<dyn AnyComponent>) {
        let value = value.into_registered::<T>();
        entity.insert((convert::<T, Inserted>(&value), Source(value)));
    }

    fn edit(entity: &mut EntityWorldMut<'_>, edit: Edit<'_>) {
        let Some(mut source) = entity.get_mut::<Source<T>>() else {
            return;
        };
        let Source(value) = &mut *source;
        edit(value);
        let inserted = convert::<T, Inserted>(value);
        entity.insert(inserted);
    }
}

// So that a component with a typed reference can derive `Reflect`.
impl<T: 'static> bevy_reflect::TypePath for ObjectRef<T> {
    fn type_path() -> &'static str {
        std::any::type_name::<Self>()
    }

    fn short_type_path() -> &'static str {
        Self::type_path().trim_start_matches("scenebake::object_ref::")
    }
}
