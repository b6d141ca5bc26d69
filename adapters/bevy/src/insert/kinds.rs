//! What a world's components are to a spawn, worked out once for each type.

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::{ADD, ComponentHook, INSERT};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use scenebake::host::engines::bevy::Sink;
use scenebake::host::{Column, Plan, Registration};

use super::{Arriving, PartType};
use crate::activity::{Asleep, InactiveAncestor};
use crate::consumed::{Recipes, is_consumed};
use crate::reflected::{Authored, Reflection, Visibility};

/// The components that hold an object's own fields, and how one world holds the scene components.
pub(super) struct Kinds {
    pub name: PartType,
    pub transform: PartType,
    pub child_of: PartType,
    pub children: PartType,
    pub disabled: PartType,
    pub arriving: PartType,
    pub inactive_ancestor: PartType,
    pub asleep: PartType,
    pub authored: PartType,
    pub recipes: PartType,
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
    pub is_relationship: bool,
    pub is_recipe: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Values {
    /// With the stored type and the inserted one.
    Derived(fn(&mut dyn Column, &[u32], Sink<'_>), [PartType; 2]),
    Reflected(PartType),
}

impl Kinds {
    pub fn new(world: &mut World) -> Self {
        Self {
            name: PartType::of::<Name>(world),
            transform: PartType::of::<Transform>(world),
            child_of: PartType::of::<ChildOf>(world),
            children: PartType::of::<Children>(world),
            disabled: PartType::of::<Disabled>(world),
            arriving: PartType::of::<Arriving>(world),
            inactive_ancestor: PartType::of::<InactiveAncestor>(world),
            asleep: PartType::of::<Asleep>(world),
            authored: PartType::of::<Authored>(world),
            recipes: PartType::of::<Recipes>(world),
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

    /// Works out how the world holds a type, unless that is known.
    #[inline]
    pub fn learn(&mut self, world: &mut World, component: &'static Registration) {
        let index = component.index();
        if self.known.len() <= index {
            self.known.resize(index + 1, None);
        }
        if self.known[index].is_none() {
            self.known[index] = self.find(world, component);
        }
    }

    /// A type that was [learnt](Self::learn). `None` if an entity cannot hold it.
    #[inline]
    pub fn of(&self, component: &Registration) -> Option<&Kind> {
        self.known[component.index()].as_ref()
    }

    /// Those of a plan's columns. It was admitted, so only one that no row uses can lack its kind.
    pub fn of_plan<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = &'a Kind> {
        plan.types()
            .iter()
            .filter_map(|component| self.of(component))
    }

    /// Whether a hook or an observer may run as entities with these components are spawned, other
    /// than the hook of `ChildOf`.
    pub fn are_watched(&self, world: &World, plan: &Plan) -> bool {
        let has_observers = |event| {
            world
                .observers()
                .try_get_observers(event)
                .is_some_and(|observers| {
                    !(observers.global_observers().is_empty()
                        && observers.component_observers().is_empty()
                        && observers.entity_observers().is_empty())
                })
        };
        let own = [
            &self.name,
            &self.transform,
            &self.children,
            &self.disabled,
            &self.inactive_ancestor,
        ];
        let visibility = self.visibility.iter().map(|visibility| &visibility.ty);
        let mut ids: Vec<_> = own
            .into_iter()
            .chain(visibility)
            .map(PartType::id)
            .collect();
        ids.extend(self.of_plan(plan).map(|kind| kind.inserted));
        let mut required = required_by(world, self.child_of.id());
        required.extend(ids.iter().flat_map(|&id| required_by(world, id)));
        // A hook can be added to `ChildOf` beside the gate.
        let child_of = world.components().get_info(self.child_of.id());
        has_observers(ADD)
            || has_observers(INSERT)
            || child_of.is_some_and(|info| info.hooks().clone().try_on_add(NO_HOOK).is_none())
            || ids
                .iter()
                .chain(&required)
                .any(|&id| runs_on_insertion(world, id))
    }

    fn find(&self, world: &mut World, component: &'static Registration) -> Option<Kind> {
        let (values, inserted, is_relationship) = if let Some(reflected) = component.reflected() {
            let ty = reflected.part_type(world);
            // Bevy cannot tell whether it is a relationship until both of its sides are registered,
            // but such a one has a reference and a hook.
            let may_relate = component.has_references() && runs_on_insertion(world, ty.id());
            (Values::Reflected(ty), ty.id(), may_relate)
        } else {
            let support = component.engines().bevy?;
            let ids @ [_, inserted] = (support.register)(world);
            (
                Values::Derived(support.take, ids.map(|id| PartType::with_id(world, id))),
                inserted,
                support.is_relationship,
            )
        };
        let required = required_by(world, inserted);
        let visibility = self
            .visibility
            .as_ref()
            .map(|visibility| visibility.ty.id());
        Some(Kind {
            component,
            values,
            inserted,
            brings_visibility: visibility
                .is_some_and(|id| id == inserted || required.contains(&id)),
            is_relationship,
            is_recipe: is_consumed(world, component),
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

/// Bevy tells whether a hook is set only by refusing another, such as this one.
pub(crate) const NO_HOOK: ComponentHook = |_, _| {};

/// Whether a component has a hook that runs as an entity gets it.
fn runs_on_insertion(world: &World, id: ComponentId) -> bool {
    let info = world.components().get_info(id);
    let mut hooks = info.map(|info| info.hooks().clone()).unwrap_or_default();
    hooks.try_on_add(NO_HOOK).is_none() || hooks.try_on_insert(NO_HOOK).is_none()
}
