//! Gives spawned entities their components, with one archetype move for each.
#![allow(
    unsafe_code,
    reason = "Bevy has no safe way to insert, at once, types that are known only at run time"
)]

use std::alloc::Layout;

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::bundle::{BundleScratch, BundleWriter};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::relationship::RelationshipHookMode;
use bevy_transform::components::Transform;
use scenebake::internal::Plan;
use scenebake::internal::engines::bevy::Support;

use crate::host::{InactiveAncestor, to_bevy};

thread_local! {
    /// Kept from one spawn to the next. A hook that spawns meanwhile gets a new one.
    static SCRATCH: std::cell::Cell<BundleScratch> = std::cell::Cell::default();
}

/// The id of `C` in the world that is being filled.
struct Registered<C>(ComponentId, std::marker::PhantomData<C>);

impl<C: Component> Registered<C> {
    fn new(world: &mut World) -> Self {
        Self(world.register_component::<C>(), std::marker::PhantomData)
    }

    fn push(&self, writer: &mut BundleWriter<'_>, value: Option<C>) {
        let Some(value) = value else { return };
        // SAFETY: the pointer is to a `C`, whose id and layout these are.
        OwningPtr::make(value, |pointer| unsafe {
            writer.push_component_by_id(self.0, pointer, Layout::new::<C>())
        });
    }
}

/// Bevy cannot tell of a required component whether it is a relationship until both of its sides are registered.
fn may_bring_relationship(world: &mut World, support: Support) -> bool {
    let [_, inserted] = (support.register)(world);
    let info = world.components().get_info(inserted);
    support.is_relationship
        || info.is_some_and(|it| it.required_components().iter_ids().next().is_some())
}

pub(crate) fn fill(world: &mut World, plan: &mut Plan) {
    let (name, transform, child_of, children) = (
        Registered::new(world),
        Registered::<Transform>::new(world),
        Registered::new(world),
        Registered::new(world),
    );
    let (disabled, held) = (Registered::new(world), Registered::new(world));
    // The plan was admitted, so each type in a layout has support. With it goes the column's next value.
    let mut columns: Vec<_> = plan
        .types()
        .iter()
        .map(|it| {
            it.engines()
                .bevy
                .map(|it| (it.take, (it.register)(world), 0))
        })
        .collect();
    let (layouts, child_counts, mut scratch) =
        (plan.layouts(), plan.child_counts(), SCRATCH.take());
    let is_related: Vec<_> = plan
        .types()
        .iter()
        .map(|it| {
            it.engines()
                .bevy
                .is_some_and(|it| may_bring_relationship(world, it))
        })
        .collect();
    let mut is_disabled = vec![false; plan.rows() as usize];
    for row in 0..plan.rows() {
        let (parent, local) = plan.place(row);
        // A hook may have despawned either.
        let id = Entity::from(plan.handle(row));
        let archetype = world
            .entities()
            .get_spawned(id)
            .ok()
            .filter(|_| plan.is_new(row))
            .map(|location| location.archetype_id);
        let mut above = parent.and_then(|parent| world.get_entity_mut(Entity::from(parent)).ok());
        let parent = above.as_ref().map(EntityWorldMut::id);
        let is_held = plan.new_parent(row).map_or_else(
            || above.as_ref().is_some_and(|it| it.contains_id(disabled.0)),
            |it| is_disabled[it as usize],
        );
        is_disabled[row as usize] = is_held || !plan.is_active(row);
        // `ChildOf`'s own hook goes through the command queue, which is a fifth of a load. Skipping it skips those of
        // all relationships, so an entity that has another, or may have a parent already, takes the slow way.
        let is_plain = archetype == Some(ArchetypeId::EMPTY)
            && !layouts
                .of(row)
                .iter()
                .any(|&column| is_related[column as usize]);
        let siblings = above
            .as_mut()
            .filter(|_| is_plain)
            .and_then(|above| above.get_mut_by_id(children.0).ok());
        // SAFETY: the id is that of `Children`.
        let is_listed = siblings
            .map(|it| {
                unsafe { it.with_type::<Children>() }
                    .collection_mut_risky()
                    .push(id)
            })
            .is_some();
        let mut entity = archetype.map(|_| world.entity_mut(id));
        let mut writer = scratch.writer();
        for &column in layouts.of(row) {
            let Some((take, ids, next)) = &mut columns[column as usize] else {
                continue;
            };
            if entity.is_some() {
                // SAFETY: `take` hands over a value of the type that `register` gave this id for, with its layout.
                take(
                    plan.column(column as usize),
                    *next,
                    &mut |which, pointer, layout| unsafe {
                        writer.push_component_by_id(ids[which], pointer, layout)
                    },
                );
            }
            *next += 1;
        }
        let Some(entity) = &mut entity else { continue };
        name.push(
            &mut writer,
            Some(plan.name(row))
                .filter(|name| !name.is_empty())
                .map(|name| Name::new(String::from(&**name))),
        );
        transform.push(&mut writer, Some(to_bevy(local)));
        child_of.push(&mut writer, parent.map(ChildOf));
        // An earlier hook may have given it children, which a new list would lose.
        let count = Some(child_counts[row as usize] as usize)
            .filter(|&count| count > 0 && !entity.contains_id(children.0));
        children.push(
            &mut writer,
            count.map(<Children as RelationshipTarget>::with_capacity),
        );
        disabled.push(&mut writer, is_disabled[row as usize].then_some(Disabled));
        held.push(
            &mut writer,
            (is_held && plan.is_active(row)).then_some(InactiveAncestor),
        );
        let mode = if is_listed {
            RelationshipHookMode::Skip
        } else {
            RelationshipHookMode::Run
        };
        // SAFETY: every id that was pushed is from this entity's world.
        unsafe { writer.write_with_relationship_hook_insert_mode(entity, mode) };
    }
    SCRATCH.set(scratch);
}
