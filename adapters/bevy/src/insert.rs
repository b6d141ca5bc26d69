//! Gives spawned entities their components, with one archetype move for each.
#![allow(
    unsafe_code,
    reason = "Bevy has no safe way to insert, at once, types that are known only at run time"
)]

use std::alloc::Layout;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::bundle::{BundleScratch, BundleWriter};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::relationship::RelationshipHookMode;
use bevy_transform::components::Transform;
use scenebake::host::engines::bevy::Support;
use scenebake::host::engines::reflected::ReflectedColumn;
use scenebake::host::{Layouts, Plan, Registration, Row};

use crate::activity::{InactiveAncestor, Unseen};
use crate::host::to_bevy;
use crate::reflected::{Authored, Recipes, ReflectedId, Visibility, recipe};

thread_local! {
    /// Kept from one spawn to the next. A hook that spawns meanwhile gets a new one.
    static SCRATCH: std::cell::Cell<BundleScratch> = std::cell::Cell::default();
}

/// The id of `C` in the world that is being filled.
struct TypedId<C> {
    id: ComponentId,
    component: PhantomData<C>,
}

impl<C: Component> TypedId<C> {
    fn new(world: &mut World) -> Self {
        Self {
            id: world.register_component::<C>(),
            component: PhantomData,
        }
    }

    fn push(&self, writer: &mut BundleWriter<'_>, value: C) {
        // SAFETY: the pointer is to a `C`, whose id and layout these are.
        OwningPtr::make(value, |pointer| unsafe {
            writer.push_component_by_id(self.id, pointer, Layout::new::<C>());
        });
    }
}

/// The components that hold an object's own fields.
struct BuiltIn {
    name: TypedId<Name>,
    transform: TypedId<Transform>,
    child_of: TypedId<ChildOf>,
    children: TypedId<Children>,
    disabled: TypedId<Disabled>,
    inactive_ancestor: TypedId<InactiveAncestor>,
    unseen: TypedId<Unseen>,
    authored: TypedId<Authored>,
    recipes: TypedId<Recipes>,
    visibility: Option<Visibility>,
}

impl BuiltIn {
    fn new(world: &mut World) -> Self {
        Self {
            name: TypedId::new(world),
            transform: TypedId::new(world),
            child_of: TypedId::new(world),
            children: TypedId::new(world),
            disabled: TypedId::new(world),
            inactive_ancestor: TypedId::new(world),
            unseen: TypedId::new(world),
            authored: TypedId::new(world),
            recipes: TypedId::new(world),
            visibility: Visibility::of(world),
        }
    }
}

/// Moves the values of one of a plan's columns out, in order.
struct Cursor {
    component: &'static Registration,
    values: Values,
    /// Whether it is `Visibility` or requires it, perhaps with another value than the default.
    brings_visibility: bool,
    may_bring_relationship: bool,
    next: usize,
}

enum Values {
    /// With the ids of the stored type and of the inserted one.
    Derived(Support, [ComponentId; 2]),
    Reflected(ReflectedId),
}

impl Cursor {
    fn new(
        world: &mut World,
        component: &'static Registration,
        visibility: Option<ComponentId>,
    ) -> Option<Self> {
        let (values, inserted, is_relationship) = if let Some(reflected) = component.reflected() {
            let id = ReflectedId::new(world, reflected);
            (Values::Reflected(id), id.id, component.has_references())
        } else {
            let support = component.engines().bevy?;
            let ids @ [_, inserted] = (support.register)(world);
            (
                Values::Derived(support, ids),
                inserted,
                support.is_relationship,
            )
        };
        // Bevy cannot tell of a required component whether it is a relationship until both of
        // its sides are registered.
        let info = world.components().get_info(inserted);
        let required = || {
            info.into_iter()
                .flat_map(|info| info.required_components().iter_ids())
        };
        let requires = required().next().is_some();
        let brings_visibility = required()
            .chain([inserted])
            .any(|id| Some(id) == visibility);
        Some(Self {
            component,
            values,
            brings_visibility,
            may_bring_relationship: is_relationship || requires,
            next: 0,
        })
    }
}

/// A cursor for each column. The plan was admitted, so only one that no row uses can lack it.
fn cursors(world: &mut World, plan: &Plan, built_in: &BuiltIn) -> Vec<Option<Cursor>> {
    let visibility = built_in
        .visibility
        .as_ref()
        .map(|visibility| visibility.id.id);
    plan.types()
        .iter()
        .map(|component| Cursor::new(world, component, visibility))
        .collect()
}

/// What a new entity has to know of its parent.
struct Above {
    /// `None` also if a hook has despawned it.
    parent: Option<Entity>,
    is_disabled: bool,
    /// Whether the entity is among its `Children` already.
    has_listed: bool,
}

/// Fills the entities of one plan, row by row.
struct Filler<'a> {
    plan: &'a mut Plan,
    layouts: Layouts,
    built_in: BuiltIn,
    cursors: Vec<Option<Cursor>>,
    /// By row.
    child_counts: Vec<u32>,
    /// By row, for those that are done.
    is_disabled: Vec<bool>,
    /// The reflected components of the row that is being filled.
    reflected: Vec<&'static Registration>,
    /// The last list of those, which the next rows are likely to share.
    authored: Option<Authored>,
}

pub(crate) fn fill(world: &mut World, plan: &mut Plan) {
    let built_in = BuiltIn::new(world);
    let mut filler = Filler {
        layouts: plan.layouts(),
        cursors: cursors(world, plan, &built_in),
        built_in,
        child_counts: plan.child_counts(),
        is_disabled: vec![false; plan.row_count()],
        reflected: Vec::new(),
        authored: None,
        plan,
    };
    let mut scratch = SCRATCH.take();
    for row in filler.plan.rows() {
        filler.fill_row(world, &mut scratch, row);
    }
    SCRATCH.set(scratch);
}

impl Filler<'_> {
    fn fill_row(&mut self, world: &mut World, scratch: &mut BundleScratch, row: Row) {
        let id = Entity::from(self.plan.handle(row));
        // A hook may have despawned it.
        let archetype = match world.entities().get_spawned(id) {
            Ok(location) if self.plan.is_new(row) => Some(location.archetype_id),
            _ => None,
        };
        // `ChildOf`'s own hook goes through the command queue, which is a fifth of a load. Skipping
        // it skips those of all relationships, so an entity that has another, or may have a parent
        // already, takes the slow way.
        let is_plain = archetype == Some(ArchetypeId::EMPTY) && !self.may_have_relationship(row);
        if archetype.is_none() {
            self.meet_parent(world, row, false);
            self.skip_components(row);
            return;
        }

        let mut writer = scratch.writer();
        // The game's `From` runs in here.
        if let Err(panic) =
            catch_unwind(AssertUnwindSafe(|| self.push_components(&mut writer, row)))
        {
            // SAFETY: every id that was pushed is from this world, and nothing was written.
            unsafe { scratch.manual_drop(world.components()) };
            resume_unwind(panic);
        }
        // Only now is it listed, so that a panic above leaves no id behind.
        let above = self.meet_parent(world, row, is_plain);
        let mut entity = world.entity_mut(id);
        self.push_built_in(
            &mut writer,
            row,
            &entity,
            to_bevy(self.plan.site(row).transform),
            &above,
        );
        let mode = if above.has_listed {
            RelationshipHookMode::Skip
        } else {
            RelationshipHookMode::Run
        };
        // SAFETY: every id that was pushed is from this entity's world.
        unsafe { writer.write_with_relationship_hook_insert_mode(&mut entity, mode) };
    }

    fn may_have_relationship(&self, row: Row) -> bool {
        self.layouts.of(row).iter().any(|&column| {
            let cursor = self.cursors[column as usize].as_ref();
            cursor.is_some_and(|cursor| cursor.may_bring_relationship)
        })
    }

    /// Looks at a row's parent, and lists a plain row among its `Children` if it has those.
    fn meet_parent(&mut self, world: &mut World, row: Row, is_plain: bool) -> Above {
        let parent = self.plan.site(row).parent;
        let mut parent = parent.and_then(|parent| world.get_entity_mut(Entity::from(parent)).ok());
        let is_disabled = match self.plan.new_parent(row) {
            Some(parent) => self.is_disabled[parent.place()],
            None => parent
                .as_ref()
                .is_some_and(|parent| parent.contains_id(self.built_in.disabled.id)),
        };
        self.is_disabled[row.place()] = is_disabled || !self.plan.is_active(row);
        let mut has_listed = false;
        if is_plain
            && let Some(parent) = &mut parent
            && let Ok(siblings) = parent.get_mut_by_id(self.built_in.children.id)
        {
            // SAFETY: the id is that of `Children`.
            let mut siblings = unsafe { siblings.with_type::<Children>() };
            siblings
                .collection_mut_risky()
                .push(self.plan.handle(row).into());
            has_listed = true;
        }
        Above {
            parent: parent.as_ref().map(EntityWorldMut::id),
            is_disabled,
            has_listed,
        }
    }

    /// Leaves a row's components in their columns.
    fn skip_components(&mut self, row: Row) {
        for &column in self.layouts.of(row) {
            if let Some(cursor) = &mut self.cursors[column as usize] {
                cursor.next += 1;
            }
        }
    }

    fn push_components(&mut self, writer: &mut BundleWriter<'_>, row: Row) {
        let mut visibility = self.built_in.visibility.as_ref();
        let mut recipes = Vec::new();
        for &column in self.layouts.of(row) {
            let cursor = self.cursors[column as usize]
                .as_mut()
                .expect("the plan was admitted");
            let values = self.plan.column(column as usize);
            match &cursor.values {
                Values::Derived(support, ids) => {
                    (support.take)(values, cursor.next, &mut |which, pointer, layout| {
                        // SAFETY: `take` hands over a value of the type that `register` gave this id for,
                        // with its layout.
                        unsafe { writer.push_component_by_id(ids[which], pointer, layout) };
                    });
                }
                Values::Reflected(id) => {
                    let value = ReflectedColumn::take_from(values, cursor.next)
                        .expect("a value is taken once");
                    recipes.extend(recipe(cursor.component, &*value));
                    id.push(writer, value);
                    self.reflected.push(cursor.component);
                }
            }
            cursor.next += 1;
            visibility.take_if(|_| cursor.brings_visibility);
        }

        if let Some(visibility) = visibility {
            visibility.id.push(writer, visibility.default.default());
        }
        if !self.reflected.is_empty() {
            self.authored.take_if(|last| *last.0 != *self.reflected);
            let authored = self
                .authored
                .get_or_insert_with(|| Authored(self.reflected.as_slice().into()));
            self.built_in.authored.push(writer, authored.clone());
            self.reflected.clear();
        }
        if !recipes.is_empty() {
            self.built_in.recipes.push(writer, Recipes(recipes));
        }
    }

    fn push_built_in(
        &self,
        writer: &mut BundleWriter<'_>,
        row: Row,
        entity: &EntityWorldMut<'_>,
        transform: Transform,
        above: &Above,
    ) {
        let ids = &self.built_in;
        let name = self.plan.name(row);
        if !name.is_empty() {
            ids.name.push(writer, Name::new(String::from(&**name)));
        }
        ids.transform.push(writer, transform);
        if let Some(parent) = above.parent {
            ids.child_of.push(writer, ChildOf(parent));
        }
        // An earlier hook may have given it children, which a new list would lose.
        let count = self.child_counts[row.place()] as usize;
        if count > 0 && !entity.contains_id(ids.children.id) {
            ids.children.push(
                writer,
                <Children as RelationshipTarget>::with_capacity(count),
            );
        }
        if self.is_disabled[row.place()] {
            ids.disabled.push(writer, Disabled);
            ids.unseen.push(writer, Unseen);
        }
        if above.is_disabled && self.plan.is_active(row) {
            ids.inactive_ancestor.push(writer, InactiveAncestor);
        }
    }
}
