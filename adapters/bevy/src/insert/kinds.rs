//! What a world's components are to a spawn, worked out once for each type.

use std::alloc::Layout;
use std::marker::PhantomData;

use bevy_ecs::bundle::BundleWriter;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::OwningPtr;
use bevy_transform::components::Transform;
use scenebake::host::engines::bevy::Sink;
use scenebake::host::{Column, Registration};

use super::Arriving;
use crate::activity::{InactiveAncestor, Unseen};
use crate::reflected::{Authored, Recipes, ReflectedId, Visibility, is_recipe};

/// The id of `C` in the world that is being filled.
pub(super) struct TypedId<C> {
    pub id: ComponentId,
    component: PhantomData<C>,
}

impl<C: Component> TypedId<C> {
    fn new(world: &mut World) -> Self {
        Self {
            id: world.register_component::<C>(),
            component: PhantomData,
        }
    }

    #[inline]
    pub fn push(&self, writer: &mut BundleWriter<'_>, value: C) {
        // SAFETY: the pointer is to a `C`, whose id and layout these are.
        OwningPtr::make(value, |pointer| unsafe {
            writer.push_component_by_id(self.id, pointer, Layout::new::<C>());
        });
    }
}

/// The components that hold an object's own fields, and how one world holds the scene components.
pub(super) struct Kinds {
    pub name: TypedId<Name>,
    pub transform: TypedId<Transform>,
    pub child_of: TypedId<ChildOf>,
    pub children: TypedId<Children>,
    pub disabled: TypedId<Disabled>,
    pub arriving: TypedId<Arriving>,
    pub inactive_ancestor: TypedId<InactiveAncestor>,
    pub unseen: TypedId<Unseen>,
    pub authored: TypedId<Authored>,
    pub recipes: TypedId<Recipes>,
    pub visibility: Option<Visibility>,
    /// By the index of their type.
    known: Vec<Option<Kind>>,
}

/// How a world holds one scene component.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub component: &'static Registration,
    pub values: Values,
    /// The id of what the game's systems see.
    pub inserted: ComponentId,
    /// Whether it is `Visibility` or requires it, perhaps with another value than the default.
    pub brings_visibility: bool,
    pub may_bring_relationship: bool,
    pub is_recipe: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Values {
    /// With the ids of the stored type and of the inserted one.
    Derived(fn(&mut dyn Column, usize, Sink<'_>), [ComponentId; 2]),
    Reflected(ReflectedId),
}

impl Kinds {
    pub fn new(world: &mut World) -> Self {
        Self {
            name: TypedId::new(world),
            transform: TypedId::new(world),
            child_of: TypedId::new(world),
            children: TypedId::new(world),
            disabled: TypedId::new(world),
            arriving: TypedId::new(world),
            inactive_ancestor: TypedId::new(world),
            unseen: TypedId::new(world),
            authored: TypedId::new(world),
            recipes: TypedId::new(world),
            visibility: None,
            known: Vec::new(),
        }
    }

    /// The plugin that brings `Visibility` may come after the first spawn.
    pub fn look_for_visibility(&mut self, world: &mut World) {
        if self.visibility.is_none()
            && let Some(found) = Visibility::of(world)
        {
            self.visibility = Some(found);
            self.known.clear();
        }
    }

    /// `None` if an entity cannot hold it.
    pub fn of(&mut self, world: &mut World, component: &'static Registration) -> Option<Kind> {
        let index = component.index();
        if self.known.len() <= index {
            self.known.resize(index + 1, None);
        }
        if self.known[index].is_none() {
            self.known[index] = self.find(world, component);
        }
        self.known[index]
    }

    fn find(&self, world: &mut World, component: &'static Registration) -> Option<Kind> {
        let (values, inserted, is_relationship) = if let Some(reflected) = component.reflected() {
            let id = ReflectedId::new(world, reflected);
            (Values::Reflected(id), id.id, component.has_references())
        } else {
            let support = component.engines().bevy?;
            let ids @ [_, inserted] = (support.register)(world);
            (
                Values::Derived(support.take, ids),
                inserted,
                support.is_relationship,
            )
        };
        let required = required_by(world, inserted);
        let visibility = self.visibility.as_ref().map(|visibility| visibility.id.id);
        Some(Kind {
            component,
            values,
            inserted,
            brings_visibility: visibility
                .is_some_and(|id| id == inserted || required.contains(&id)),
            // Bevy cannot tell of a required component whether it is a relationship until both of
            // its sides are registered, but such a one has a hook.
            may_bring_relationship: is_relationship
                || required.iter().any(|&id| has_insert_hook(world, id)),
            is_recipe: component.reflected().is_some() && is_recipe(component),
        })
    }
}

/// The components that come with one, at any depth.
pub(super) fn required_by(world: &World, id: ComponentId) -> Vec<ComponentId> {
    let info = world.components().get_info(id);
    info.map_or(Vec::new(), |info| {
        info.required_components().iter_ids().collect()
    })
}

/// Bevy tells whether a hook is set only by refusing another.
fn has_insert_hook(world: &World, id: ComponentId) -> bool {
    let info = world.components().get_info(id);
    info.is_some_and(|info| info.hooks().clone().try_on_insert(|_, _| {}).is_none())
}
