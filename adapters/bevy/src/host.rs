//! Bevy's world as a host. Names, transforms and the hierarchy are Bevy's own, so the game may change them directly.

use std::any::TypeId;
use std::ops::{ControlFlow, Deref};
use std::sync::LazyLock;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use scenebake::internal::engines::{self, Edit, StoredTypes};
use scenebake::internal::{Ledger, Plan, Registration, Visitor};
use scenebake::{AnyComponent, Error, Host, ObjectHandle, Stage, View};

/// Bevy's world, lent to a [`Stage`].
pub struct Bevy<W>(pub(crate) W);

/// Marks an active object that has `Disabled` only because an ancestor is inactive.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct InactiveAncestor;

#[derive(Resource, Default)]
struct Records(Ledger);

pub(crate) fn to_bevy(transform: scenebake::Transform) -> Transform {
    Transform {
        translation: transform.position,
        rotation: transform.rotation,
        scale: transform.scale,
    }
}

impl<W: Deref<Target = World>> View for Bevy<W> {
    type Name<'a>
        = &'a str
    where
        W: 'a;

    fn ledger(&self) -> &Ledger {
        static EMPTY: LazyLock<Ledger> = LazyLock::new(Ledger::default);
        self.0
            .get_resource::<Records>()
            .map_or_else(|| &*EMPTY, |records| &records.0)
    }

    fn contains(&self, object: ObjectHandle) -> bool {
        self.0.entities().contains_spawned(object.into())
    }

    fn name(&self, object: ObjectHandle) -> &str {
        self.0
            .get::<Name>(object.into())
            .map_or("", |name| name.trim())
    }

    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle> {
        Some(self.0.get::<ChildOf>(object.into())?.parent().into())
            .filter(|&parent| self.contains(parent))
    }

    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle> {
        let children = self.0.get::<Children>(object.into()).into_iter().flatten();
        children
            .map(|&child| child.into())
            .filter(|&child| self.contains(child))
            .collect()
    }

    fn transform(&self, object: ObjectHandle) -> scenebake::Transform {
        let Transform {
            translation,
            rotation,
            scale,
        } = self
            .0
            .get::<Transform>(object.into())
            .copied()
            .unwrap_or_default();
        scenebake::Transform {
            position: translation,
            rotation,
            scale,
        }
    }

    fn is_active(&self, object: ObjectHandle) -> bool {
        self.0.get::<Disabled>(object.into()).is_none()
            || self.0.get::<InactiveAncestor>(object.into()).is_some()
    }

    fn has(&self, object: ObjectHandle, component: &Registration) -> bool {
        let both = self
            .0
            .get_entity(Entity::from(object))
            .ok()
            .zip(component.engines().bevy);
        both.is_some_and(|(entity, support)| entity.contains_type_id(support.identity.inserted))
    }

    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent)) {
        static TYPES: LazyLock<StoredTypes> =
            LazyLock::new(|| StoredTypes::new(|it| Some(it.engines().bevy?.identity)));
        let Ok(entity) = self.0.get_entity(Entity::from(object)) else {
            return;
        };
        let types = entity
            .archetype()
            .iter_components()
            .filter_map(|id| self.0.components().get_info(id)?.type_id());
        TYPES
            .among(types)
            .iter()
            .filter_map(|component| (component.engines().bevy?.get)(entity))
            .for_each(visit);
    }

    // A `Name` can be changed in place, which no hook sees, so there is no index.
    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        let Some(mut names) = self
            .0
            .try_query_filtered::<(Entity, &Name), Allow<Disabled>>()
        else {
            return ControlFlow::Continue(());
        };
        names
            .iter(&self.0)
            .filter(|(_, it)| it.trim() == name)
            .try_for_each(|(entity, _)| visit(entity.into()))
    }
}

impl Bevy<&mut World> {
    fn with(&mut self, object: ObjectHandle, change: impl FnOnce(&mut EntityWorldMut<'_>)) {
        if let Ok(mut entity) = self.0.get_entity_mut(Entity::from(object)) {
            change(&mut entity);
        }
    }

    /// Gives an object its own flag, and passes what that changes down its subtree.
    fn spread_activity(&mut self, object: ObjectHandle, active: bool) {
        let is_disabled =
            |world: &World, object: ObjectHandle| world.get::<Disabled>(object.into()).is_some();
        let mut pending = vec![(object, active)];
        while let Some((object, active)) = pending.pop() {
            let (was_disabled, is_held) = (
                is_disabled(self.0, object),
                self.parent(object)
                    .is_some_and(|it| is_disabled(self.0, it)),
            );
            self.with(object, |entity| {
                _ = if active && is_held {
                    entity.insert(InactiveAncestor)
                } else {
                    entity.remove::<InactiveAncestor>()
                }
            });
            if was_disabled == (active && !is_held) {
                self.with(object, |entity| {
                    _ = if was_disabled {
                        entity.remove::<Disabled>()
                    } else {
                        entity.insert(Disabled)
                    }
                });
                pending.extend(
                    self.children(object)
                        .into_iter()
                        .map(|child| (child, self.is_active(child))),
                );
            }
        }
    }
}

impl Host for Bevy<&mut World> {
    const FINISH_FILLS: bool = true;

    fn ledger_mut(&mut self) -> &mut Ledger {
        &mut self.0.get_resource_or_init::<Records>().into_inner().0
    }

    fn admit(
        &self,
        components: &mut dyn Iterator<Item = &'static Registration>,
    ) -> Result<(), Error> {
        let built_in = [
            TypeId::of::<Name>(),
            TypeId::of::<Transform>(),
            TypeId::of::<ChildOf>(),
            TypeId::of::<Children>(),
            TypeId::of::<Disabled>(),
        ];
        let missing = "it, or the type of its `into`, must derive Bevy's `Component`";
        engines::admit(components, &built_in, |component| {
            component
                .engines()
                .bevy
                .map(|it| it.identity)
                .ok_or(missing)
        })
    }

    fn reserve(&mut self, handles: &mut [ObjectHandle]) {
        let count = handles
            .iter()
            .filter(|handle| handle.placeholder_number().is_some())
            .count();
        let wanted = handles
            .iter_mut()
            .filter(|handle| handle.placeholder_number().is_some());
        wanted
            .zip(self.0.entity_allocator().alloc_many(count as u32))
            .for_each(|(handle, entity)| *handle = entity.into());
    }

    fn release(&mut self, handle: ObjectHandle) {
        self.0.entity_allocator_mut().free(handle.into());
    }

    /// Every entity exists before any gets a component, so a hook can use what its references name.
    fn insert(&mut self, plan: &mut Plan) {
        (0..plan.rows())
            .filter(|&row| plan.is_new(row))
            .for_each(|row| _ = self.0.spawn_empty_at(plan.handle(row).into()));
    }

    fn finish(
        stage: &mut Stage<Self>,
        plan: &mut Plan,
        _: &mut dyn FnMut(ObjectHandle) -> ObjectHandle,
    ) {
        crate::insert::fill(stage.host.0, plan);
    }

    fn create(&mut self) -> ObjectHandle {
        self.0.spawn(Transform::IDENTITY).id().into()
    }

    fn despawn(stage: &mut Stage<Self>, object: ObjectHandle) {
        // Children first, as Bevy's own despawn recurses.
        for object in stage.subtree(object).into_iter().rev() {
            let _ = stage.host.0.try_despawn(object.into());
            stage.host.ledger_mut().forget(object);
        }
    }

    fn set_name(&mut self, object: ObjectHandle, name: &str) {
        self.with(object, |entity| {
            _ = if name.is_empty() {
                entity.remove::<Name>()
            } else {
                entity.insert(Name::new(name.to_owned()))
            }
        });
    }

    fn set_parent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) {
        let active = self.is_active(object);
        self.with(object, |entity| _ = entity.remove::<ChildOf>());
        parent.into_iter().for_each(|parent| {
            self.with(object, |entity| _ = entity.insert(ChildOf(parent.into())))
        });
        self.spread_activity(object, active);
    }

    fn set_transform(&mut self, object: ObjectHandle, transform: scenebake::Transform) {
        self.with(object, |entity| _ = entity.insert(to_bevy(transform)));
    }

    fn set_active(&mut self, object: ObjectHandle, active: bool) {
        self.spread_activity(object, active);
    }

    fn add_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: Box<dyn AnyComponent>,
    ) {
        if let Some(support) = component.component_type().engines().bevy {
            stage
                .host
                .with(object, |entity| (support.insert)(entity, component));
        }
    }

    fn remove_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: &'static Registration,
        _: usize,
    ) {
        component
            .engines()
            .bevy
            .into_iter()
            .for_each(|support| stage.host.with(object, support.remove));
    }

    fn edit_component(
        &mut self,
        object: ObjectHandle,
        component: &'static Registration,
        _: usize,
        edit: Edit<'_>,
    ) {
        if let Some(support) = component.engines().bevy {
            self.with(object, |entity| (support.edit)(entity, edit));
        }
    }
}
