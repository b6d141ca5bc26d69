//! Inserts a plan as one column batch for each archetype. References are placeholders until the
//! entities exist: hecs fills reserved ids by scanning its free list, which takes seconds in a world
//! that has been played in.

use std::ops::Range;

use hecs::{ColumnBatchBuilder, ColumnBatchType, Entity, World};
use scenebake::host::{Batch, HandleMap, Ledger, Plan, Row, Spawning, Streaming};
use scenebake::{Stage, Transform};

use crate::{Children, Enrolled, Hecs, Inactive, Name, Parent};

impl Spawning for Hecs<&mut World, &mut Ledger> {
    const FINISH_FILLS: bool = true;

    fn insert(&mut self, plan: &mut Plan) {
        Builders::start(plan).spawn(self.world, plan);
    }

    fn finish(stage: &mut Stage<Self>, plan: &mut Plan, map: HandleMap<'_>) {
        for (column, component) in plan.types().iter().enumerate() {
            let holders = plan.entry().holders(column).iter();
            let mut entities = holders
                .map(|&row| Row::new(row))
                .filter(|&row| plan.is_new(row))
                .map(|row| plan.handle(row).into());
            (component.engines().hecs.finish)(stage.host.world, &mut entities, map);
        }
    }
}

impl Streaming for Hecs<&mut World, &mut Ledger> {
    type Built = Option<Builders>;

    fn build_apart(plan: &mut Plan, built: &mut Option<Builders>) {
        built.insert(Builders::start(plan)).fill_decoded(plan);
    }

    fn insert_built(&mut self, plan: &mut Plan, built: &mut Option<Builders>) {
        let builders = built.take().unwrap_or_else(|| Builders::start(plan));
        builders.spawn(self.world, plan);
    }
}

/// What decides an object's archetype.
#[derive(Clone, Copy, PartialEq)]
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

    fn column_types(self, plan: &Plan) -> ColumnBatchType {
        let mut ty = ColumnBatchType::new();
        ty.add::<Name>().add::<Transform>().add::<Enrolled>();
        if self.has_parent {
            ty.add::<Parent>();
        }
        if self.has_children {
            ty.add::<Children>();
        }
        if self.is_inactive {
            ty.add::<Inactive>();
        }
        for &column in &plan.entry().tables.layouts[self.layout] {
            ty.add_dynamic(plan.types()[column as usize].engines().hecs.info);
        }
        ty
    }
}

/// Rows of one batch that have one shape.
struct Run {
    /// Which of the entry's batches they are in, and where.
    batch: usize,
    places: Range<usize>,
    archetype: usize,
}

/// A plan's column batches, in the making. They need no world.
pub struct Builders {
    /// Each builder has its rows in the order of these.
    runs: Vec<Run>,
    /// By archetype.
    builders: Vec<ColumnBatchBuilder>,
    /// By column of the plan: whether its values have been moved in.
    is_filled: Vec<bool>,
}

impl Builders {
    /// With all but the scene components.
    fn start(plan: &Plan) -> Self {
        let batches: Vec<_> = plan.entry().batches().collect();
        let (runs, archetypes) = find_runs(plan, &batches);
        let start = |&(shape, count): &(Shape, u32)| shape.column_types(plan).into_batch(count);
        let builders = Self {
            runs,
            builders: archetypes.iter().map(start).collect(),
            is_filled: vec![false; plan.types().len()],
        };
        let entry = &**plan.entry();
        builders.fill(&batches, |batch, place| {
            Name(entry.text(batch.row_at(place).header.name).clone())
        });
        builders.fill(&batches, |batch, place| {
            *plan.place_in_world(batch.row_at(place)).1
        });
        builders.fill(&batches, |_, _| Inactive);
        builders.fill(&batches, |_, _| Enrolled);
        // `link` fills in these two, once the entities exist.
        builders.fill(&batches, |_, _| Parent(Entity::DANGLING));
        builders.fill(&batches, |batch, place| {
            Children::of(Vec::with_capacity(
                plan.count_new_children(Row::new(batch.rows[place])),
            ))
        });
        builders
    }

    /// Fills a column in each builder that has it.
    fn fill<T: hecs::Component>(
        &self,
        batches: &[Batch<'_>],
        value: impl Fn(&Batch<'_>, usize) -> T,
    ) {
        let mut writers: Vec<_> = self
            .builders
            .iter()
            .map(|builder| builder.writer::<T>())
            .collect();
        for run in &self.runs {
            let Some(writer) = &mut writers[run.archetype] else {
                continue;
            };
            let batch = batches[run.batch];
            for place in run.places.clone() {
                let pushed = writer.push(value(&batch, place));
                debug_assert!(pushed.is_ok(), "the builder has room for each row");
            }
        }
    }

    /// Moves in the columns that have been decoded since the last call.
    fn fill_decoded(&mut self, plan: &mut Plan) {
        let entry = plan.entry().clone();
        let batches: Vec<_> = entry.batches().collect();
        let mut destinations = vec![Vec::new(); self.is_filled.len()];
        for run in &self.runs {
            for (column, start) in batches[run.batch].values_at(run.places.start).iter() {
                destinations[column].push((start..start + run.places.len(), run.archetype));
            }
        }
        for (column, is_filled) in self.is_filled.iter_mut().enumerate() {
            if !*is_filled && plan.is_decoded(column) {
                *is_filled = true;
                let fill = plan.types()[column].engines().hecs.fill;
                fill(plan.column(column), &destinations[column], &self.builders);
            }
        }
    }

    fn spawn(mut self, world: &mut World, plan: &mut Plan) {
        self.fill_decoded(plan);
        let entry = plan.entry().clone();
        let batches: Vec<_> = entry.batches().collect();
        self.runs.sort_by_key(|run| run.archetype);
        let runs_by_archetype = self.runs.chunk_by(|a, b| a.archetype == b.archetype);
        for (runs, builder) in runs_by_archetype.zip(self.builders) {
            let complete = builder
                .build()
                .expect("each row of a layout has a value in each of its columns");
            let mut entities = world.spawn_column_batch(complete);
            for run in runs {
                let rows = &batches[run.batch].rows[run.places.clone()];
                for (&row, entity) in rows.iter().zip(&mut entities) {
                    plan.set_handle(Row::new(row), entity.into());
                }
            }
        }
        link(world, plan);
    }
}

/// The runs of a plan's new rows, and the shape and the size of each archetype.
fn find_runs(plan: &Plan, batches: &[Batch<'_>]) -> (Vec<Run>, Vec<(Shape, u32)>) {
    let (mut runs, mut archetypes) = (Vec::new(), Vec::new());
    let mut by_shape = vec![None; plan.entry().tables.layouts.len() * Shape::PER_LAYOUT];
    for (number, batch) in batches.iter().enumerate() {
        let shape_at = |place| {
            let stored = batch.row_at(place);
            plan.is_new(stored.row).then(|| Shape {
                layout: batch.layout,
                has_parent: stored.parent.is_some_and(|parent| plan.is_new(parent)),
                has_children: plan.has_new_children(stored.row),
                is_inactive: !stored.header.active,
            })
        };
        let mut end = 0;
        while end < batch.rows.len() {
            let (start, shape) = (end, shape_at(end));
            let mut later = start + 1..batch.rows.len();
            end = later
                .find(|&place| shape_at(place) != shape)
                .unwrap_or(batch.rows.len());
            let Some(shape) = shape else {
                continue;
            };
            let archetype = *by_shape[shape.number()].get_or_insert_with(|| {
                archetypes.push((shape, 0));
                archetypes.len() - 1
            });
            archetypes[archetype].1 += (end - start) as u32;
            runs.push(Run {
                batch: number,
                places: start..end,
                archetype,
            });
        }
    }
    (runs, archetypes)
}

/// Gives the new entities their parents and children.
fn link(world: &mut World, plan: &Plan) {
    // An entity under an older one changes its archetype, which has to wait for the views to go.
    let mut adoptions = Vec::new();
    let mut parents = world.view::<&mut Parent>();
    let mut lists = world.view::<&mut Children>();
    let (entry, handles) = (&**plan.entry(), plan.handles());
    let children = entry.children();
    for row in plan.new_rows() {
        let entity = Entity::from(handles[row.place()]);
        if plan.new_parent(row).is_none()
            && let Some(parent) = plan.parent(row)
        {
            adoptions.push((parent.into(), entity));
        }
        if !children.is_parent(row) {
            continue;
        }
        // It has none if all its children exist already.
        let Some(list) = lists.get_mut(entity) else {
            continue;
        };
        for &child in children.of(row).iter().filter(|&&child| plan.is_new(child)) {
            let child = Entity::from(handles[child.place()]);
            *parents.get_mut(child).expect("its shape has a parent") = Parent(entity);
            list.push(child);
        }
    }
    drop((parents, lists));
    for (parent, child) in adoptions {
        adopt(world, parent, child);
    }
}

/// Makes a live entity without a parent the last child of another, if that exists.
pub(crate) fn adopt(world: &mut World, parent: Entity, child: Entity) {
    if let Ok(mut siblings) = world.get::<&mut Children>(parent)
        && siblings.is_full()
    {
        siblings.sweep(world);
    }
    match world.query_one_mut::<Option<&mut Children>>(parent) {
        Ok(Some(siblings)) => siblings.push(child),
        Ok(None) => world
            .insert_one(parent, Children::of(vec![child]))
            .expect("it was just found"),
        Err(_) => return,
    }
    world
        .insert_one(child, Parent(parent))
        .expect("the child is alive");
}
