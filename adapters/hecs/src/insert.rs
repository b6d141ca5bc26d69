//! Inserts a plan as one column batch for each archetype. References are placeholders until the
//! entities exist.

use hecs::{ColumnBatchBuilder, ColumnBatchType, Entity, World};
use scenebake::Transform;
use scenebake::host::{Layouts, Plan, Row};

use crate::{Children, Enrolled, Inactive, Name, Parent};

/// What decides an object's archetype.
#[derive(Clone, Copy)]
struct Shape {
    layout: usize,
    has_parent: bool,
    has_children: bool,
    is_inactive: bool,
}

impl Shape {
    /// How many shapes share a layout.
    const PER_LAYOUT: usize = 8;

    /// A number that no other shape has.
    fn number(self) -> usize {
        let flags = usize::from(self.has_parent)
            | usize::from(self.has_children) << 1
            | usize::from(self.is_inactive) << 2;
        self.layout * Self::PER_LAYOUT + flags
    }
}

/// The new rows that have one shape.
struct Archetype {
    shape: Shape,
    rows: Vec<Row>,
}

/// A plan's column batches, in the making. They need no world.
struct Batches {
    archetypes: Vec<Archetype>,
    /// By archetype.
    builders: Vec<ColumnBatchBuilder>,
    /// By row: the place of its archetype, or [`KEPT`].
    archetype_of: Vec<u32>,
}

/// In place of the archetype of a row that is not new.
const KEPT: u32 = u32::MAX;

impl Batches {
    /// With all but the scene components.
    fn start(plan: &Plan) -> Self {
        let layouts = plan.layouts();
        let child_counts = plan.child_counts();
        let (archetypes, archetype_of) = sort_rows(plan, &layouts, &child_counts);
        let start = |archetype: &Archetype| archetype.start(plan, &layouts, &child_counts);
        let batches = Self {
            builders: archetypes.iter().map(start).collect(),
            archetypes,
            archetype_of,
        };
        batches.fill_all(|row| Name(plan.name(row).clone()));
        batches.fill_all(|row| *plan.transform(row));
        batches
    }

    /// Fills a column that every archetype has. It goes by row, as the entry lies in memory.
    fn fill_all<T: hecs::Component>(&self, value: impl Fn(Row) -> T) {
        let mut writers: Vec<_> = self
            .builders
            .iter()
            .map(|builder| builder.writer::<T>().expect("each has the column"))
            .collect();
        for (row, &place) in self.archetype_of.iter().enumerate() {
            if place != KEPT {
                let pushed = writers[place as usize].push(value(Row::at(row)));
                debug_assert!(pushed.is_ok(), "the builder has room for each row");
            }
        }
    }

    /// Moves in the columns that a stream has decoded ahead, or else the others.
    fn fill(&self, plan: &mut Plan, ahead: bool) {
        let layouts = plan.layouts();
        for column in 0..plan.types().len() {
            if plan.is_decoded_ahead(column) != ahead {
                continue;
            }
            let fill = plan.types()[column].engines().hecs.fill;
            let mut destinations = layouts.holders(column).map(|row| {
                let place = self.archetype_of[row.place()];
                (place != KEPT).then_some(place as usize)
            });
            fill(plan.column(column), &mut destinations, &self.builders);
        }
    }
}

pub(crate) fn build_apart(plan: &mut Plan) {
    let batches = Batches::start(plan);
    batches.fill(plan, true);
    plan.keep_built(Box::new(batches));
}

pub(crate) fn insert(world: &mut World, plan: &mut Plan) {
    let batches = plan
        .take_built()
        .map_or_else(|| Batches::start(plan), |built| *built);
    batches.fill(plan, false);
    for (archetype, builder) in batches.archetypes.iter().zip(batches.builders) {
        let batch = builder
            .build()
            .expect("each row of a layout has a value in each of its columns");
        for (&row, entity) in archetype.rows.iter().zip(world.spawn_column_batch(batch)) {
            plan.set_handle(row, entity.into());
        }
    }
    link(world, plan);
}

/// The archetypes of a plan, and for each row that is new the place of its own among them.
fn sort_rows(plan: &Plan, layouts: &Layouts, child_counts: &[u32]) -> (Vec<Archetype>, Vec<u32>) {
    let mut archetypes = Vec::new();
    let mut by_shape = vec![None; layouts.all().len() * Shape::PER_LAYOUT];
    let mut archetype_of = Vec::with_capacity(plan.row_count());
    for row in plan.rows() {
        if !plan.is_new(row) {
            archetype_of.push(KEPT);
            continue;
        }
        let shape = Shape {
            layout: layouts.index_of(row),
            has_parent: plan.new_parent(row).is_some(),
            has_children: child_counts[row.place()] > 0,
            is_inactive: !plan.is_active(row),
        };
        let place = *by_shape[shape.number()].get_or_insert_with(|| {
            archetypes.push(Archetype {
                shape,
                rows: Vec::new(),
            });
            archetypes.len() - 1
        });
        archetypes[place].rows.push(row);
        archetype_of.push(place as u32);
    }
    (archetypes, archetype_of)
}

impl Archetype {
    /// A builder that still lacks the names, the transforms and the scene components.
    fn start(&self, plan: &Plan, layouts: &Layouts, child_counts: &[u32]) -> ColumnBatchBuilder {
        let mut ty = ColumnBatchType::new();
        ty.add::<Name>().add::<Transform>().add::<Enrolled>();
        if self.shape.has_parent {
            ty.add::<Parent>();
        }
        if self.shape.has_children {
            ty.add::<Children>();
        }
        if self.shape.is_inactive {
            ty.add::<Inactive>();
        }
        for &column in &layouts.all()[self.shape.layout] {
            ty.add_dynamic(plan.types()[column as usize].engines().hecs.info);
        }
        let builder = ty.into_batch(self.rows.len() as u32);
        // `link` fills in these two, once the entities exist.
        self.fill(&builder, |_| Parent(Entity::DANGLING));
        self.fill(&builder, |row| {
            Children(Vec::with_capacity(child_counts[row.place()] as usize))
        });
        self.fill(&builder, |_| Inactive);
        self.fill(&builder, |_| Enrolled);
        builder
    }

    /// Fills a column, if the builder has it.
    fn fill<T: hecs::Component>(&self, builder: &ColumnBatchBuilder, value: impl Fn(Row) -> T) {
        let Some(mut writer) = builder.writer::<T>() else {
            return;
        };
        for &row in &self.rows {
            let pushed = writer.push(value(row));
            debug_assert!(pushed.is_ok(), "the builder has room for each row");
        }
    }
}

/// Gives the new entities their parents and children.
fn link(world: &mut World, plan: &Plan) {
    // An entity under an older one changes its archetype, which has to wait for the views to go.
    let mut adoptions = Vec::new();
    let mut parents = world.view::<&mut Parent>();
    let mut children = world.view::<&mut Children>();
    for row in plan.new_rows() {
        let child = Entity::from(plan.handle(row));
        if let Some(parent) = plan.new_parent(row) {
            let parent = Entity::from(plan.handle(parent));
            *parents.get_mut(child).expect("its shape has a parent") = Parent(parent);
            let Children(siblings) = children.get_mut(parent).expect("its shape has children");
            siblings.push(child);
        } else if let Some(parent) = plan.parent(row) {
            adoptions.push((parent.into(), child));
        }
    }
    drop(parents);
    drop(children);
    for (parent, child) in adoptions {
        adopt(world, parent, child);
    }
}

/// Makes a live entity without a parent the last child of another, if that exists.
pub(crate) fn adopt(world: &mut World, parent: Entity, child: Entity) {
    if let Ok(mut siblings) = world.get::<&mut Children>(parent)
        && siblings.0.len() == siblings.0.capacity()
    {
        siblings.sweep(world);
    }
    match world.query_one_mut::<Option<&mut Children>>(parent) {
        Ok(Some(Children(siblings))) => siblings.push(child),
        Ok(None) => world
            .insert_one(parent, Children(vec![child]))
            .expect("it was just found"),
        Err(_) => return,
    }
    world
        .insert_one(child, Parent(parent))
        .expect("the child is alive");
}
