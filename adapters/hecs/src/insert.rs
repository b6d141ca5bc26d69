//! Inserts a plan as one column batch for each archetype. References are placeholders until the entities exist.

use hecs::{ColumnBatchBuilder, ColumnBatchType, Entity, World};
use scenebake::Transform;
use scenebake::internal::Plan;

use crate::{Children, Inactive, Name, Parent};

/// What decides an object's archetype beside its layout, as bits.
const HAS_PARENT: usize = 1;
const HAS_CHILDREN: usize = 2;
const INACTIVE: usize = 4;
const TRAITS: usize = 8;

struct Batch {
    layout: usize,
    traits: usize,
    rows: Vec<u32>,
}

pub(crate) fn insert(world: &mut World, plan: &mut Plan) {
    let (layouts, child_counts) = (plan.layouts(), plan.child_counts());
    let (mut batches, mut numbers) = (
        Vec::<Batch>::new(),
        vec![None::<usize>; layouts.all().len() * TRAITS],
    );
    let mut assign = |row: u32| {
        let flags = [
            (plan.new_parent(row).is_some(), HAS_PARENT),
            (child_counts[row as usize] > 0, HAS_CHILDREN),
            (!plan.is_active(row), INACTIVE),
        ];
        let (layout, traits) = (
            layouts.index_of(row),
            flags
                .iter()
                .map(|&(has, bit)| usize::from(has) * bit)
                .sum::<usize>(),
        );
        let number = *numbers[layout * TRAITS + traits].get_or_insert_with(|| {
            batches.push(Batch {
                layout,
                traits,
                rows: Vec::new(),
            });
            batches.len() - 1
        });
        batches[number].rows.push(row);
        number
    };
    let batch_of: Vec<_> = (0..plan.rows())
        .map(|row| plan.is_new(row).then(|| assign(row)))
        .collect();

    let builders: Vec<_> = batches
        .iter()
        .map(|batch| batch.start(plan, &layouts.all()[batch.layout], &child_counts))
        .collect();
    for column in 0..plan.types().len() {
        let fill = plan.types()[column].engines().hecs.fill;
        fill(
            plan.column(column),
            &mut layouts
                .holders(column)
                .iter()
                .map(|&row| batch_of[row as usize]),
            &builders,
        );
    }
    for (batch, builder) in batches.iter().zip(builders) {
        let entities = world.spawn_column_batch(
            builder
                .build()
                .expect("each row of a layout has a value in each of its columns"),
        );
        batch
            .rows
            .iter()
            .zip(entities)
            .for_each(|(&row, entity)| plan.set_handle(row, entity.into()));
    }
    link(world, plan);
}

impl Batch {
    /// A builder with all but the scene components filled in.
    fn start(&self, plan: &Plan, columns: &[u32], child_counts: &[u32]) -> ColumnBatchBuilder {
        let mut ty = ColumnBatchType::new();
        ty.add::<Name>().add::<Transform>();
        let optional = [
            (HAS_PARENT, hecs::TypeInfo::of::<Parent>()),
            (HAS_CHILDREN, hecs::TypeInfo::of::<Children>()),
            (INACTIVE, hecs::TypeInfo::of::<Inactive>()),
        ];
        let own = optional
            .into_iter()
            .filter(|(bit, _)| self.traits & bit != 0)
            .map(|(_, info)| info);
        own.chain(
            columns
                .iter()
                .map(|&column| plan.types()[column as usize].engines().hecs.info),
        )
        .for_each(|info| _ = ty.add_dynamic(info));
        let builder = ty.into_batch(self.rows.len() as u32);
        self.fill(&builder, |row| Name(plan.name(row).clone()));
        self.fill(&builder, |row| plan.place(row).1);
        self.fill(&builder, |_| Parent(Entity::DANGLING));
        self.fill(&builder, |row| {
            Children(Vec::with_capacity(child_counts[row as usize] as usize))
        });
        self.fill(&builder, |_| Inactive);
        builder
    }

    /// Fills a column, if the batch has it.
    fn fill<T: hecs::Component>(&self, builder: &ColumnBatchBuilder, value: impl Fn(u32) -> T) {
        if let Some(mut writer) = builder.writer::<T>() {
            self.rows
                .iter()
                .for_each(|&row| _ = writer.push(value(row)));
        }
    }
}

fn link(world: &mut World, plan: &Plan) {
    let (mut tops, mut parents, mut children) = (
        Vec::new(),
        world.view::<&mut Parent>(),
        world.view::<&mut Children>(),
    );
    for row in (0..plan.rows()).filter(|&row| plan.is_new(row)) {
        let child = Entity::from(plan.handle(row));
        let Some(parent) = plan
            .new_parent(row)
            .map(|parent| Entity::from(plan.handle(parent)))
        else {
            tops.extend(plan.place(row).0.map(|parent| (parent.into(), child)));
            continue;
        };
        parents
            .get_mut(child)
            .into_iter()
            .for_each(|slot| slot.0 = parent);
        children
            .get_mut(parent)
            .into_iter()
            .for_each(|list| list.0.push(child));
    }
    drop((parents, children));
    tops.into_iter()
        .for_each(|(parent, child)| adopt(world, parent, child));
}

/// Makes an entity without a parent the last child of another, if that exists.
pub(crate) fn adopt(world: &mut World, parent: Entity, child: Entity) {
    match world.query_one_mut::<Option<&mut Children>>(parent) {
        Ok(Some(children)) => children.0.push(child),
        Ok(None) => _ = world.insert_one(parent, Children(vec![child])),
        Err(_) => return,
    }
    let _ = world.insert_one(child, Parent(parent));
}
