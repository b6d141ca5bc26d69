//! Gives spawned entities their components, with one archetype move for each.
#![allow(
    unsafe_code,
    reason = "Bevy has no safe way to insert, at once, types that are known only at run time"
)]

mod hidden;
mod kinds;
mod shared_names;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::bundle::{BundleScratch, BundleWriter};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipHookMode;
pub use hidden::Arriving;
pub(crate) use hidden::{discard, hide};
use kinds::{Kind, Kinds, Values};
use scenebake::host::engines::reflected::ReflectedColumn;
use scenebake::host::{Layouts, Plan, Registration, Row};
use shared_names::SharedNames;

use crate::activity::{InactiveAncestor, Unseen};
use crate::host::{Records, to_bevy};
use crate::reflected::{Authored, Recipes, recipe};

/// Lists by row that are longer than this are not kept for the next spawn.
const KEPT_ROWS: usize = 4096;

thread_local! {
    /// Kept from one entity to the next. A hook that spawns meanwhile gets a new one.
    static SCRATCH: std::cell::Cell<Option<Box<BundleScratch>>> = const { std::cell::Cell::new(None) };
}

/// Which of an entity's components are inserted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    All,
    /// Those that a stream does not withhold, and what hides the entity.
    Hidden,
    Withheld,
}

/// Moves the values of one of a plan's columns out, in order.
struct Cursor {
    kind: Kind,
    next: usize,
    is_withheld: bool,
}

/// What a new entity has to know of its parent.
#[derive(Default)]
struct Above {
    /// `None` also if a hook has despawned it.
    parent: Option<Entity>,
    is_disabled: bool,
    /// Whether the entity is among its `Children` already.
    has_listed: bool,
}

/// Fills the entities of a plan, row by row. A world keeps it for its next spawn.
pub(crate) struct Filling {
    kinds: Kinds,
    names: SharedNames,
    withholds_names: bool,
    /// Set while there is a plan.
    layouts: Option<Layouts>,
    /// By column. The plan was admitted, so only one that no row uses can lack it.
    cursors: Vec<Option<Cursor>>,
    /// By row.
    child_counts: Vec<u32>,
    /// By row, for those that are done.
    is_disabled: Vec<bool>,
    /// By layout: its reflected components, once a row has had it.
    authored: Vec<Option<Authored>>,
}

pub(crate) fn fill(world: &mut World, plan: &mut Plan) {
    if let Some(filling) = plan.take_built() {
        return hidden::reveal(world, plan, filling);
    }
    let kept = world.resource_mut::<Records>().filling.take();
    let mut filling = kept.unwrap_or_else(|| Box::new(Filling::new(world)));
    filling.start(world, plan);
    for row in plan.rows() {
        filling.fill_row(world, plan, row, Pass::All);
    }
    filling.layouts = None;
    if plan.row_count() <= KEPT_ROWS
        && let Some(mut records) = world.get_resource_mut::<Records>()
    {
        records.filling = Some(filling);
    }
}

impl Filling {
    fn new(world: &mut World) -> Self {
        Self {
            kinds: Kinds::new(world),
            names: SharedNames::default(),
            withholds_names: false,
            layouts: None,
            cursors: Vec::new(),
            child_counts: Vec::new(),
            is_disabled: Vec::new(),
            authored: Vec::new(),
        }
    }

    fn start(&mut self, world: &mut World, plan: &Plan) {
        self.kinds.look_for_visibility(world);
        self.cursors.clear();
        for component in plan.types() {
            self.cursors
                .push(self.kinds.of(world, component).map(|kind| Cursor {
                    kind,
                    next: 0,
                    is_withheld: false,
                }));
        }
        plan.count_children(&mut self.child_counts);
        self.is_disabled.clear();
        self.is_disabled.resize(plan.row_count(), false);
        let layouts = self.layouts.insert(plan.layouts());
        self.authored.clear();
        self.authored.resize(layouts.all().len(), None);
    }

    fn fill_row(&mut self, world: &mut World, plan: &mut Plan, row: Row, pass: Pass) {
        let id = Entity::from(plan.handle(row));
        // A hook may have despawned it.
        let archetype = match world.entities().get_spawned(id) {
            Ok(location) if plan.is_new(row) => location.archetype_id,
            _ => return self.skip_row(world, plan, row, pass),
        };

        let mut scratch = SCRATCH.take().unwrap_or_default();
        let mut writer = scratch.writer();
        // The game's `From` runs in here.
        let pushed = catch_unwind(AssertUnwindSafe(|| {
            self.push_components(&mut writer, plan, row, pass)
        }));
        let may_have_relationship = match pushed {
            Ok(may_have_relationship) => may_have_relationship,
            Err(panic) => {
                // SAFETY: every id that was pushed is from this world, and nothing was written.
                unsafe { scratch.manual_drop(world.components()) };
                resume_unwind(panic)
            }
        };
        if self.withholds_names == (pass == Pass::Withheld) {
            self.push_name(&mut writer, plan, row);
        }

        let mut above = Above::default();
        if pass != Pass::Withheld {
            // `ChildOf`'s own hook goes through the command queue, which is a fifth of a load. Skipping
            // it skips those of all relationships, so an entity that has another, or may have a parent
            // already, takes the slow way. It is listed only now, so that a panic leaves no id behind.
            let is_plain = archetype == ArchetypeId::EMPTY && !may_have_relationship;
            above = self.meet_parent(world, plan, row, is_plain);
        }
        let mut entity = world.entity_mut(id);
        if pass != Pass::Withheld {
            self.push_place(&mut writer, plan, row, &entity, &above);
            self.push_activity(&mut writer, plan, row, &above, pass);
        }
        let mode = if above.has_listed {
            RelationshipHookMode::Skip
        } else {
            RelationshipHookMode::Run
        };
        if !writer.is_empty() {
            // SAFETY: every id that was pushed is from this entity's world.
            unsafe { writer.write_with_relationship_hook_insert_mode(&mut entity, mode) };
        }
        SCRATCH.set(Some(scratch));
    }

    /// Leaves a row's components in their columns.
    fn skip_row(&mut self, world: &mut World, plan: &Plan, row: Row, pass: Pass) {
        if pass != Pass::Withheld {
            self.meet_parent(world, plan, row, false);
        }
        for &column in plan.layouts().of(row) {
            if let Some(cursor) = &mut self.cursors[column as usize] {
                cursor.next += 1;
            }
        }
    }

    /// Looks at a row's parent, and lists a plain row among its `Children` if it has those.
    #[inline]
    fn meet_parent(&mut self, world: &mut World, plan: &Plan, row: Row, is_plain: bool) -> Above {
        let parent = plan.parent(row);
        let mut parent = parent.and_then(|parent| world.get_entity_mut(Entity::from(parent)).ok());
        let is_disabled = match plan.new_parent(row) {
            Some(parent) => self.is_disabled[parent.place()],
            None => parent
                .as_ref()
                .is_some_and(|parent| parent.contains_id(self.kinds.disabled.id)),
        };
        self.is_disabled[row.place()] = is_disabled || !plan.is_active(row);
        let mut has_listed = false;
        if is_plain
            && let Some(parent) = &mut parent
            && let Ok(siblings) = parent.get_mut_by_id(self.kinds.children.id)
        {
            // SAFETY: the id is that of `Children`.
            let mut siblings = unsafe { siblings.with_type::<Children>() };
            siblings
                .collection_mut_risky()
                .push(plan.handle(row).into());
            has_listed = true;
        }
        Above {
            parent: parent.as_ref().map(EntityWorldMut::id),
            is_disabled,
            has_listed,
        }
    }

    /// Returns whether one of them may be, or bring, a relationship.
    #[inline]
    fn push_components(
        &mut self,
        writer: &mut BundleWriter<'_>,
        plan: &mut Plan,
        row: Row,
        pass: Pass,
    ) -> bool {
        let layouts = self.layouts.as_ref().expect("it was started");
        let mut brings_visibility = false;
        let mut has_reflected = false;
        let mut may_have_relationship = false;
        let mut recipes = Vec::new();
        for &column in layouts.of(row) {
            let cursor = self.cursors[column as usize]
                .as_mut()
                .expect("the plan was admitted");
            let (kind, index) = (&cursor.kind, cursor.next);
            cursor.next += 1;
            brings_visibility |= kind.brings_visibility;
            has_reflected |= matches!(kind.values, Values::Reflected(_));
            if cursor.is_withheld != (pass == Pass::Withheld) {
                continue;
            }
            may_have_relationship |= kind.may_bring_relationship;
            let values = plan.column(column as usize);
            match kind.values {
                Values::Derived(take, ids) => take(values, index, &mut |which, pointer, layout| {
                    // SAFETY: `take` hands over a value of the type that `register` gave this id for,
                    // with its layout.
                    unsafe { writer.push_component_by_id(ids[which], pointer, layout) };
                }),
                Values::Reflected(id) => {
                    let value =
                        ReflectedColumn::take_from(values, index).expect("a value is taken once");
                    if kind.is_recipe {
                        recipes.extend(recipe(kind.component, &*value));
                    }
                    id.push(writer, value);
                }
            }
        }

        if !recipes.is_empty() {
            self.kinds.recipes.push(writer, Recipes(recipes));
        }
        if pass != Pass::Withheld {
            if !brings_visibility && let Some(visibility) = &self.kinds.visibility {
                visibility.id.push(writer, visibility.default.default());
            }
            if has_reflected {
                self.push_authored(writer, row);
            }
        }
        may_have_relationship
    }

    fn push_authored(&mut self, writer: &mut BundleWriter<'_>, row: Row) {
        let layouts = self.layouts.as_ref().expect("it was started");
        let authored = self.authored[layouts.index_of(row)].get_or_insert_with(|| {
            let cursors = layouts
                .of(row)
                .iter()
                .filter_map(|&column| self.cursors[column as usize].as_ref());
            let mut reflected: Vec<&'static Registration> =
                cursors.map(|cursor| cursor.kind.component).collect();
            reflected.retain(|component| component.reflected().is_some());
            Authored(reflected.into())
        });
        self.kinds.authored.push(writer, authored.clone());
    }

    #[inline]
    fn push_name(&mut self, writer: &mut BundleWriter<'_>, plan: &Plan, row: Row) {
        let text = plan.name(row);
        if text.is_empty() {
            return;
        }
        let name = if plan.is_baked() {
            self.names.get(text)
        } else {
            Name::new(String::from(&**text))
        };
        self.kinds.name.push(writer, name);
    }

    #[inline]
    fn push_place(
        &self,
        writer: &mut BundleWriter<'_>,
        plan: &Plan,
        row: Row,
        entity: &EntityWorldMut<'_>,
        above: &Above,
    ) {
        let ids = &self.kinds;
        ids.transform.push(writer, to_bevy(*plan.transform(row)));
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
    }

    #[inline]
    fn push_activity(
        &self,
        writer: &mut BundleWriter<'_>,
        plan: &Plan,
        row: Row,
        above: &Above,
        pass: Pass,
    ) {
        let ids = &self.kinds;
        let is_disabled = self.is_disabled[row.place()];
        if pass == Pass::Hidden {
            ids.arriving.push(writer, Arriving);
        }
        if is_disabled {
            ids.disabled.push(writer, Disabled);
            ids.unseen.push(writer, Unseen);
        }
        if above.is_disabled && plan.is_active(row) {
            ids.inactive_ancestor.push(writer, InactiveAncestor);
        }
    }
}
