//! Gathers the components of a few rows that are alike, column by column.
//!
//! Each column is one tight loop, so the processor fetches the scattered data of many rows at once,
//! and what it writes is still in the cache when Bevy reads it.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use scenebake::host::{BatchRow, Plan, RowValues};

use super::filling::{Filling, Pass};
use super::kinds::Values;
use super::{Arriving, Parts};
use crate::activity::{Asleep, InactiveAncestor};
use crate::consumed::{Recipes, recipe};
use crate::host::to_bevy;
use crate::reflected::{Authored, ReflectedColumn, Reflection};

/// What decides an entity's components, beside the layout of its row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shape {
    pub is_new: bool,
    pub has_name: bool,
    pub has_parent: bool,
    pub has_children: bool,
    pub is_active: bool,
    /// Whether its parent is disabled.
    pub is_held: bool,
}

/// A row, with what was looked up of it.
#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub stored: BatchRow<'a>,
    pub entity: Entity,
    /// A placeholder if it has none.
    pub parent: Entity,
    /// Whether the same plan makes that.
    pub has_new_parent: bool,
    pub shape: Shape,
}

/// Where the components of some objects with one layout are in a plan's columns.
#[derive(Clone, Copy)]
pub(super) enum Sources<'a> {
    /// Those of the first object, which those of the others follow, as in a batch.
    Following(RowValues<'a>),
    /// Those of each, as for loose rows.
    Each(&'a [RowValues<'a>]),
}

impl<'a> Sources<'a> {
    /// The same without the first `count` objects.
    pub fn after(self, count: usize) -> Self {
        match self {
            Self::Following(first) => Self::Following(first.after(count)),
            Self::Each(all) => Self::Each(&all[count..]),
        }
    }

    /// The columns of the layout, each with its place there.
    pub fn columns(self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let (Self::Following(first) | Self::Each(&[first, ..])) = self else {
            unreachable!("a run has an object");
        };
        first
            .columns()
            .iter()
            .map(|&column| column as usize)
            .enumerate()
    }

    /// The index of an object's component at a place in the layout.
    #[inline(always)]
    pub fn index(self, object: usize, position: usize) -> usize {
        match self {
            Self::Following(first) => first.index_at(position) + object,
            Self::Each(all) => all[object].index_at(position),
        }
    }
}

impl Filling {
    /// Looks up a row, whose parent has been looked up already.
    #[inline(always)]
    pub(super) fn look_up<'a>(
        &mut self,
        world: &World,
        plan: &Plan,
        stored: BatchRow<'a>,
    ) -> Object<'a> {
        let row = stored.row;
        let (parent, _) = plan.place_in_world(stored);
        let parent = parent.map(Entity::from);
        let new_parent = stored.parent.filter(|&parent| plan.is_new(parent));
        let is_held = match new_parent {
            Some(parent) => self.is_disabled.get(parent.place()) == Some(&true),
            None => parent.is_some_and(|parent| world.get::<Disabled>(parent).is_some()),
        };
        let is_active = stored.header.active;
        if is_held || !is_active {
            self.is_disabled.resize(plan.row_count(), false);
            self.is_disabled[row.place()] = true;
        }
        Object {
            stored,
            entity: plan.handle(row).into(),
            parent: parent.unwrap_or(Entity::PLACEHOLDER),
            has_new_parent: new_parent.is_some(),
            shape: Shape {
                is_new: plan.is_new(row),
                has_name: !plan.entry().text(stored.header.name).is_empty(),
                has_parent: parent.is_some(),
                has_children: plan.has_new_children(row),
                is_active,
                is_held,
            },
        }
    }

    /// The objects have one shape and one layout.
    #[inline]
    pub(super) fn gather(
        &mut self,
        parts: &mut Parts,
        plan: &mut Plan,
        objects: &[Object<'_>],
        sources: Sources<'_>,
        pass: Pass,
    ) {
        parts.start(objects.len());
        self.gather_components(parts, plan, objects, sources, pass);
        if objects[0].shape.has_name && self.withholds_names == (pass == Pass::Withheld) {
            let (names, is_baked) = (&mut self.names, plan.is_baked());
            parts.push(&self.kinds.name, |index| {
                let text = plan.entry().text(objects[index].stored.header.name);
                if is_baked {
                    names.get(text)
                } else {
                    Name::new(String::from(&**text))
                }
            });
        }
        if pass != Pass::Withheld {
            self.gather_place(parts, plan, objects, pass);
            self.gather_activity(parts, objects[0].shape, pass);
        }
        parts.finish();
    }

    #[inline]
    fn gather_components(
        &mut self,
        parts: &mut Parts,
        plan: &mut Plan,
        objects: &[Object<'_>],
        sources: Sources<'_>,
        pass: Pass,
    ) {
        let mut brings_visibility = false;
        let mut has_reflected = false;
        // By object, if any has one.
        let mut recipes = Vec::new();
        for (position, column) in sources.columns() {
            let kind = self
                .kinds
                .of(plan.types()[column])
                .expect("the plan was admitted");
            brings_visibility |= kind.brings_visibility;
            has_reflected |= matches!(kind.values, Values::Reflected(_));
            if (self.is_withheld.get(column) == Some(&true)) != (pass == Pass::Withheld) {
                continue;
            }
            let values = plan.column(column);
            match &kind.values {
                Values::Derived(take, types) => {
                    self.indices.clear();
                    let indices =
                        (0..objects.len()).map(|object| sources.index(object, position) as u32);
                    self.indices.extend(indices);
                    take(values, &self.indices, &mut |which, values| {
                        parts.push_moved(&types[which], values);
                    });
                }
                Values::Reflected(ty) => {
                    let values = ReflectedColumn::of(values);
                    parts.push_boxed(ty, |index| {
                        let value = values
                            .take_value(sources.index(index, position))
                            .expect("a value is taken once");
                        if kind.is_recipe {
                            recipes.resize(objects.len(), Vec::new());
                            recipes[index].push(recipe(kind.component, &*value));
                        }
                        value
                    });
                }
            }
        }

        if !recipes.is_empty() {
            parts.push(&self.kinds.recipes, |index| {
                Recipes(std::mem::take(&mut recipes[index]))
            });
        }
        if pass == Pass::Withheld {
            return;
        }
        if !brings_visibility && let Some(visibility) = &self.kinds.visibility {
            parts.push_boxed(&visibility.ty, |_| visibility.default.default());
        }
        if has_reflected {
            self.gather_authored(parts, plan, objects[0].stored);
        }
    }

    /// Notes the reflected types of a row's layout, which all of the objects have.
    #[inline]
    fn gather_authored(&mut self, parts: &mut Parts, plan: &Plan, stored: BatchRow<'_>) {
        let (entry, row) = (plan.entry(), stored.row);
        let authored = self.authored[entry.layout_number(row)].get_or_insert_with(|| {
            let columns = entry.layout(row).iter();
            let types = columns.map(|&column| plan.types()[column as usize]);
            Authored(types.filter(|ty| ty.reflected().is_some()).collect())
        });
        parts.push(&self.kinds.authored, |_| authored.clone());
    }

    #[inline]
    fn gather_place(&self, parts: &mut Parts, plan: &Plan, objects: &[Object<'_>], pass: Pass) {
        let (kinds, shape) = (&self.kinds, objects[0].shape);
        parts.push(&kinds.transform, |index| {
            let (_, &transform) = plan.place_in_world(objects[index].stored);
            to_bevy(transform)
        });
        if shape.has_parent {
            parts.push(&kinds.child_of, |index| ChildOf(objects[index].parent));
        }
        if shape.has_children {
            parts.push(&kinds.children, |index| {
                let row = objects[index].stored.row;
                let mut children = Vec::with_capacity(plan.count_new_children(row));
                if pass == Pass::Unwatched {
                    let rows = plan.entry().children().of(row).iter();
                    children.extend(rows.map(|&child| Entity::from(plan.handle(child))));
                }
                Children::from_collection_risky(children)
            });
        }
    }

    #[inline]
    fn gather_activity(&self, parts: &mut Parts, shape: Shape, pass: Pass) {
        let kinds = &self.kinds;
        if pass == Pass::Hidden {
            parts.push(&kinds.arriving, |_| Arriving);
        }
        if shape.is_held || !shape.is_active {
            parts.push(&kinds.disabled, |_| Disabled);
            parts.push(&kinds.asleep, |_| Asleep::default());
        }
        if shape.is_held && shape.is_active {
            parts.push(&kinds.inactive_ancestor, |_| InactiveAncestor);
        }
    }
}
