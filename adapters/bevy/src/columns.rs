//! Shows a save many entities at once. What entities of one archetype have in common is worked out
//! only once.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use bevy_ecs::archetype::Archetype;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use foldhash::HashMap;
use scenebake::host::{Outline, Registration};
use scenebake::{AnyComponent, ObjectHandle, Writer};

use crate::host::{DERIVED, from_bevy, identity};
use crate::reflected::{self, Authored, ReflectedComponent, Reflection, Visibility, methods};
use crate::saving::{Chosen, built_in};
use crate::{activity, converted};

type OwnFields<'a> = (
    Option<&'a Name>,
    &'a Transform,
    Option<&'a ChildOf>,
    Option<&'a Children>,
    Option<&'a Authored>,
    Has<Disabled>,
);

pub(crate) fn each_outline(
    world: &World,
    objects: &[ObjectHandle],
    mut visit: impl FnMut(usize, Outline<'_>),
) {
    let Some(state) = world.try_query::<OwnFields<'_>>() else {
        return;
    };
    let (query, visibility) = (
        state.query_manual(world),
        world.get_resource::<Visibility>(),
    );
    #[cfg(feature = "animation")]
    let has_players = world
        .component_id::<bevy_animation::AnimationPlayer>()
        .is_some();
    let (mut known, mut children) = (HashMap::default(), Vec::new());
    for (place, &object) in objects.iter().enumerate() {
        let (Ok(fields), Ok(entity)) = (
            query.get(object.into()),
            world.get_entity(Entity::from(object)),
        ) else {
            continue;
        };
        let (name, &transform, parent, listed, authored, is_disabled) = fields;
        // The objects of one layout share their list of authored components.
        let key = (
            entity.location().archetype_id,
            authored.map(|authored| Arc::as_ptr(&authored.0).addr()),
        );
        let Some(types) = known
            .entry(key)
            .or_insert_with(|| saved_types(world, entity.archetype(), authored))
        else {
            continue;
        };
        if visibility.is_some_and(|visibility| {
            !types.contains(&visibility.component) && visibility.set_by_game(entity).is_some()
        }) {
            continue;
        }
        #[cfg(feature = "animation")]
        if has_players
            && crate::animation::busy_player(world, entity)
                .is_some_and(|player| !types.contains(&player))
        {
            continue;
        }
        children.clear();
        children.extend(
            listed
                .into_iter()
                .flatten()
                .map(|&child| ObjectHandle::from(child)),
        );
        let outline = Outline {
            name: name.map_or("", Name::as_str),
            parent: parent.map(|parent| parent.parent().into()),
            children: &children,
            transform: from_bevy(transform),
            is_active: !is_disabled || activity::is_active(world, entity),
            types,
        };
        visit(place, outline);
    }
}

fn types_in(world: &World, archetype: &Archetype) -> impl Iterator<Item = std::any::TypeId> {
    archetype
        .iter_components()
        .filter_map(|id| world.components().get_info(id)?.type_id())
}

/// `None` if an authored component is missing, as the entity may keep it as a recipe.
fn saved_types(
    world: &World,
    archetype: &Archetype,
    authored: Option<&Authored>,
) -> Option<Vec<&'static Registration>> {
    let has = |component: &Registration| {
        let id =
            identity(component).and_then(|identity| world.components().get_id(identity.inserted));
        id.is_some_and(|id| archetype.contains(id))
    };
    let mut types = DERIVED.among(types_in(world, archetype));
    for &component in authored.into_iter().flat_map(|authored| &*authored.0) {
        types.push(has(component).then_some(component)?);
    }
    for &component in world
        .get_resource::<Chosen>()
        .into_iter()
        .flat_map(|chosen| &chosen.components)
    {
        if has(component) && !types.contains(&component) {
            types.push(component);
        }
    }
    Some(types)
}

pub(crate) fn each_value(
    world: &World,
    component: &'static Registration,
    objects: impl Iterator<Item = ObjectHandle>,
    mut visit: impl FnMut(Option<&dyn AnyComponent>),
) {
    let mut entities = objects.map(Entity::from);
    if component.reflected().is_none() {
        return match component.engines().bevy {
            Some(support) => (support.get_each)(world, &mut entities, &mut visit),
            None => entities.for_each(|_| visit(None)),
        };
    }
    let mut recent = Recent::default();
    for entity in entities {
        let entity = world.get_entity(entity).ok();
        visit(entity.and_then(|entity| recent.copy_of(world, component, entity)));
    }
}

/// A reflected value that is written once, however many entities have it.
struct Repeated {
    value: Box<dyn AnyComponent>,
    bytes: OnceLock<Vec<u8>>,
}

impl AnyComponent for Repeated {
    fn component_type(&self) -> &'static Registration {
        self.value.component_type()
    }

    fn write_erased(&self, writer: &mut Writer<'_>) {
        if let Some(bytes) = self.bytes.get() {
            return writer.out.extend_from_slice(bytes);
        }
        let start = writer.out.len();
        self.value.write_erased(writer);
        self.bytes.get_or_init(|| writer.out[start..].to_vec());
    }

    fn differs(&self, other: &dyn AnyComponent) -> bool {
        self.value.differs(other)
    }

    fn follow_erased(&mut self, old: &dyn AnyComponent, new: &mut dyn AnyComponent) {
        self.bytes.take();
        self.value.follow_erased(old, new);
    }
}

/// The last few distinct values of a reflected type. Comparing is far quicker than writing.
#[derive(Default)]
struct Recent(VecDeque<Repeated>);

impl Recent {
    const KEPT: usize = 16;

    fn copy_of(
        &mut self,
        world: &World,
        component: &'static Registration,
        entity: EntityRef<'_>,
    ) -> Option<&dyn AnyComponent> {
        let live = methods(component).component.reflect(entity)?;
        // How a reference is written may depend on its holder.
        self.0.truncate(if component.has_references() {
            0
        } else {
            Self::KEPT
        });
        let is_same = |seen: &Repeated| {
            let copy = seen.value.downcast_ref::<ReflectedComponent>();
            copy.is_some_and(|copy| {
                live.reflect_partial_eq(copy.value.as_partial_reflect()) == Some(true)
            })
        };
        let place = self.0.iter().position(is_same).unwrap_or_else(|| {
            let mut value = ReflectedComponent::copy_of(component, live);
            if let Some(copy) = value.downcast_mut() {
                reflected::forget_measurements(world, copy);
            }
            self.0.push_front(Repeated {
                value,
                bytes: OnceLock::new(),
            });
            0
        });
        Some(&self.0[place])
    }
}

pub(crate) fn each_referring(
    world: &World,
    visit: &mut dyn FnMut(ObjectHandle, &dyn AnyComponent),
) {
    for archetype in world
        .archetypes()
        .iter()
        .filter(|archetype| !archetype.is_empty())
    {
        let derived = DERIVED.among(types_in(world, archetype));
        let entities = || {
            archetype
                .entities()
                .iter()
                .map(|entity| world.entity(entity.id()))
        };
        for component in derived
            .iter()
            .filter(|component| component.has_references())
        {
            for entity in entities() {
                converted::visit_current(entity, component, &mut |value| {
                    visit(entity.id().into(), value);
                });
            }
        }

        let is_referring = |ty| {
            !built_in().contains(&ty)
                && reflected::in_use(ty).is_some_and(Registration::has_references)
        };
        if !types_in(world, archetype).any(is_referring) {
            continue;
        }
        for entity in entities() {
            for copy in reflected::copies(world, entity, &derived)
                .iter()
                .filter(|copy| copy.component_type().has_references())
            {
                visit(entity.id().into(), &**copy);
            }
        }
    }
}
