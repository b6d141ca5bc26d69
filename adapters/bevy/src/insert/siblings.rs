//! Keeps `Children` in scene order, though batches bring siblings in another.

use bevy_ecs::prelude::*;
use scenebake::host::{BatchRow, Plan};

use crate::host::Records;

/// Notes the parents whose children have come out of order.
#[derive(Default)]
pub(super) struct Siblings {
    /// By the row of a parent: the number of its last child so far.
    last_children: Vec<u32>,
    /// The same for the rows that have no parent in the plan.
    last_top: u32,
    disordered: Vec<Entity>,
}

impl Siblings {
    /// With `lists_all` false, only rows without a parent in the plan will be noted.
    pub fn start(&mut self, plan: &Plan, lists_all: bool) {
        self.last_children.clear();
        if lists_all {
            self.last_children.resize(plan.row_count(), 0);
        }
        self.last_top = 0;
    }

    /// Is told that a row is about to become the last child of `parent`.
    #[inline]
    pub fn note(&mut self, stored: BatchRow<'_>, parent: Entity) {
        let row = stored.row;
        let last = match stored.parent {
            Some(parent) => &mut self.last_children[parent.place()],
            None => &mut self.last_top,
        };
        if row.get() < *last && self.disordered.last() != Some(&parent) {
            self.disordered.push(parent);
        }
        *last = row.get().max(*last);
    }

    /// Sorts the plan's entities within those parents' lists. Any others keep their places.
    pub fn put_in_order(&mut self, world: &mut World, plan: &Plan) {
        self.disordered.sort_unstable();
        self.disordered.dedup();
        let (mut places, mut rows) = (Vec::new(), Vec::new());
        for parent in self.disordered.drain(..) {
            let ledger = Records::ledger_of(world.get_resource());
            let children = world.get::<Children>(parent).into_iter().flatten();
            for (place, &child) in children.enumerate() {
                if let Some(row) = plan.new_row_of(ledger, child.into()) {
                    places.push(place);
                    rows.push(row);
                }
            }
            rows.sort_unstable();
            // A hook may have despawned the parent.
            if let Some(mut children) = world.get_mut::<Children>(parent) {
                let children = children.collection_mut_risky();
                for (place, row) in places.drain(..).zip(rows.drain(..)) {
                    children[place] = plan.handle(row).into();
                }
            }
        }
    }
}
